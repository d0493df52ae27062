/* One round of background upkeep, on a connection that does nothing else. Each step of
 * engine/work.h is a transaction of its own, so the write lock is held for milliseconds. */
#ifndef MV_ENGINE_SUPERVISOR_H
#define MV_ENGINE_SUPERVISOR_H

#include "engine/connection.h"

typedef struct mv_round {
  mv_connection *connection;
  bool surveys; /* look for new work, and not only go on with what is known */
  bool quiet;   /* nobody has written lately, so a tail that fills no shard is worth building */

  /* Called after each write transaction, to give other writers their turn. Returns whether to go
   * on: an interrupt that comes between two statements is lost. */
  bool (*give_way)(struct mv_round *self);
  /* `error` is NULL, or why the view cannot be kept up. */
  void (*report)(struct mv_round *self, const char *view, int64_t built, int64_t left,
                 const char *error);
} mv_round;

/* Does a little for each view of the main schema. Returns whether it did anything, so that there
 * may be more. The status gets what concerns the whole database, such as its being busy. */
bool mv_supervise(mv_round *round, mv_status *status);

#endif
