/* Upkeep at commit. The triggers call printf() with no arguments, which we override; it draws one
 * of the schema's views into the transaction, and that view's xSync then materializes what has
 * filled or changed, inside the same commit. */
#ifndef MV_ENGINE_UPKEEP_H
#define MV_ENGINE_UPKEEP_H

#include "engine/connection.h"

typedef struct mv_upkeep mv_upkeep;

mv_upkeep *mv_upkeep_open(mv_connection *connection, mv_status *status);
void mv_upkeep_free(mv_upkeep *self);

/* The zero-argument printf(). Its user data is the connection. Stored SQL can call it, so it only
 * asks for upkeep, and only in a transaction that writes already. */
void mv_upkeep_request(sqlite3_context *call, int argc, sqlite3_value **argv);

/* For xSync. It fails only if SQLite has rolled the transaction back. */
int mv_upkeep_commit(mv_upkeep *self);

void mv_upkeep_end(mv_upkeep *self, bool committed);

/* For when a view was created, altered or repaired: what upkeep has learnt may not hold. */
void mv_upkeep_reconsider(mv_upkeep *self);

#endif
