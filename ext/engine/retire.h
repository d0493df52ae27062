/* Retiring: old raw rows are deleted, and each view of their table keeps their partials in a second
 * tree, its history. The keys of that tree are serial numbers, and nothing ever rebuilds it. */
#ifndef MV_ENGINE_RETIRE_H
#define MV_ENGINE_RETIRE_H

#include "engine/schema.h"

#define MV_OLDER_FUNCTION "mview_older"

typedef struct mv_retired {
  const char *table;
  mv_value before; /* as rounded, and written as the views' buckets are */
  int64_t rows;
} mv_retired;

/* All or nothing. The result lives in the arena. */
mv_retired mv_retire(mv_connection *connection, mv_qualified_name name, const mv_value *before,
                     mv_arena *arena, mv_status *status);

/* mview_older(a pointer that only mv_retire() can bind, time). */
void mv_older(sqlite3_context *call, int argc, sqlite3_value **argv);

#endif
