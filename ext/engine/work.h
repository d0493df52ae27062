/* Materializing a view, in three steps that refresh, upkeep and the supervisor all share.
 *
 *   survey   writes: folds the marks into the trees, and cuts the tail into unbuilt shards
 *   compute  only reads: builds some stale shards, newest first, and the tiers above them
 *   apply    writes: stores that, unless the view's record has changed meanwhile
 *
 * Other writers may come between the steps. After the survey their writes leave marks, which stay
 * until the next survey, so whatever is applied is read raw where they wrote. */
#ifndef MV_ENGINE_WORK_H
#define MV_ENGINE_WORK_H

#include "engine/tree.h"

typedef struct mv_work {
  int64_t allowance; /* of shards to build; it goes down */
  bool to_last_row;  /* also make a shard of a tail that does not fill one */
  bool minds_lag;
  bool stops_at_unreadable_time;
  /* Says which stale shards to leave for now; it sees shards only. May be NULL. */
  const mv_shard_test *postponed;
  /* Told of each changed shard that is built again. May be NULL. */
  void (*rebuilt)(struct mv_work *self, const mv_value *last);

  int64_t built;
  int64_t rows_to_fill; /* how many more rows would fill the next shard, as of the last survey */
  bool met_unreadable_time;
} mv_work;

/* As many shards as one batch takes: a few milliseconds' worth. */
int64_t mv_batch_shards(const mv_view *view);

/* Adds at most `most` shards, as `held` ones if so asked. Returns whether it added any. The view
 * has no problem. */
bool mv_survey(mv_view *view, mv_work *work, int64_t most, bool held, mv_status *status);

typedef struct mv_batch {
  mv_view *view;
  int64_t generation;
  mv_tree tree;
  MV_LIST(mv_range) bounds; /* the shards whose ranges have changed */
  bool lowers_tail;
  int64_t built_at; /* of a snapshot */
} mv_batch;

/* Returns whether there is anything to apply. Close the batch in any case. */
bool mv_batch_compute(mv_batch *batch, mv_view *view, mv_work *work, mv_status *status);

/* Returns whether it was stored. */
bool mv_batch_apply(mv_batch *batch, mv_status *status);
void mv_batch_close(mv_batch *batch);

/* All three steps, until the allowance or the work runs out. */
bool mv_materialize(mv_view *view, mv_work *work, mv_status *status);

/* Throws the view's partials away, but not its history. */
bool mv_discard_partials(const mv_block_store *store, mv_status *status);

#endif
