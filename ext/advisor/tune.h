/* Acting on advice, and on the history that it comes from. */
#ifndef MV_ADVISOR_TUNE_H
#define MV_ADVISOR_TUNE_H

#include "advisor/advice.h"
#include "advisor/history.h"
#include "advisor/tune_options.h"

/* Advice on a script or, if that is NULL, on the saved history together with the connection's. */
mv_advice mv_advise_on(mv_connection *connection, const mv_history *history, const char *script,
                       mv_arena *arena, mv_status *status);

typedef struct mv_tune_step {
  const char *name;
  const char *action; /* "created", "dropped" or "skipped" */
  int64_t bytes;
  const char *detail; /* the statement that made it, or the reason */
} mv_tune_step;

typedef MV_LIST(mv_tune_step) mv_tune_steps;

/* All or nothing. On success the history has been saved, and is empty. The steps live in the arena.
 */
mv_tune_steps mv_tune(mv_connection *connection, mv_history *history,
                      const mv_tune_options *options, mv_arena *arena, mv_status *status);

#endif
