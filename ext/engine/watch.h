/* Change capture for snapshot views, which only need to know whether any source was written. */
#ifndef MV_ENGINE_WATCH_H
#define MV_ENGINE_WATCH_H

#include "sql/schema.h"
#include "store/database.h"

typedef struct mv_watch {
  mv_database *database;
  const char *schema;
  int64_t view;
  const mv_table *const *sources; /* tables, and SQL views, which get no triggers */
  size_t source_count;
} mv_watch;

/* NULL if the triggers have seen every write since they were installed, and else the reason. The
 * answer holds until the schema epoch moves. Reads only. */
const char *mv_watch_inspect(const mv_watch *watch, mv_arena *arena, mv_status *status);

/* Replaces the triggers, and leaves the watch changed. */
bool mv_watch_install(const mv_watch *watch, mv_status *status);

/* Needs no sources. Destroys no b-tree. */
bool mv_watch_remove(const mv_watch *watch, mv_status *status);

/* Whether a source was written since the last reset. */
bool mv_watch_changed(const mv_watch *watch, mv_status *status);
bool mv_watch_reset(const mv_watch *watch, mv_status *status);

#endif
