/* Shard keys on their way out of SQL and back. BINARY orders text by its bytes in the database's
 * encoding, so a key's text stays in that encoding, and then compares in C as it does in SQL. */
#ifndef MV_STORE_KEYS_H
#define MV_STORE_KEYS_H

#include "store/database.h"

/* The key lives in the arena. */
mv_value mv_column_key(mv_database *database, mv_statement *statement, int column, mv_arena *arena);

void mv_bind_key(mv_database *database, mv_statement *statement, int parameter, mv_value key);

/* The key as any other value, for showing. */
mv_value mv_key_value(mv_database *database, mv_value key, mv_arena *arena, mv_status *status);

#endif
