/* Collations by name. SQLite has no call that compares under one, so for any but its three own, and
 * for BINARY in a UTF-16 database, a statement is asked. */
#ifndef MV_ENGINE_COLLATION_H
#define MV_ENGINE_COLLATION_H

#include "store/database.h"

/* The result lives in the arena, and its later failures go to `status`. NULL is BINARY. */
const mv_collation *mv_collation_named(mv_database *database, const char *name, mv_arena *arena,
                                       mv_status *status);

#endif
