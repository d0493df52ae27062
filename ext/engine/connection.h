/* What mview keeps for one SQLite connection. Each module and function that points to it holds a
 * reference, since SQLite destroys those in no useful order. */
#ifndef MV_ENGINE_CONNECTION_H
#define MV_ENGINE_CONNECTION_H

#include "engine/numbers.h"
#include "store/block_cache.h"

typedef struct mv_connection {
  int references;
  sqlite3 *handle;
  mv_database *database;
  mv_registry registry;
  mv_sqlite_numbers numbers;
  mv_block_cache cache;
  MV_LIST(struct mv_schema *) schemas; /* engine/schema.h */
  struct mv_feed *feed;                /* engine/feed.h: the innermost scan of raw rows */
  bool creating;                       /* a view is being checked for the first time */
  struct mv_upkeep *upkeep;            /* engine/upkeep.h */
} mv_connection;

/* Comes with one reference. NULL on failure. */
mv_connection *mv_connection_open(sqlite3 *handle, mv_status *status);

mv_connection *mv_connection_retain(mv_connection *connection);

/* Takes a void pointer, to serve as a destructor for SQLite. */
void mv_connection_release(void *pointer);

typedef MV_LIST(const char *) mv_names;

/* The connection's schemas, in the order in which SQLite looks for a table. */
mv_names mv_schema_names(mv_connection *connection, mv_arena *arena, mv_status *status);

#endif
