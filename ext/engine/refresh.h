/* Refreshing and rebuilding on request, and telling how far a view has come. Call the two that
 * write inside mv_atomically(). */
#ifndef MV_ENGINE_REFRESH_H
#define MV_ENGINE_REFRESH_H

#include "engine/schema.h"
#include "engine/work.h"

/* Repairs the view if it has a problem. Returns it as it is then, with a reference of its own. */
mv_view *mv_heal(mv_view *view, mv_status *status);

/* Returns the count of shards built. `most` is INT64_MAX for no bound. */
int64_t mv_refresh(mv_view *view, int64_t most, mv_status *status);
int64_t mv_rebuild(mv_view *view, mv_status *status);

typedef struct mv_progress {
  int64_t shards;       /* with those that the tail would fill */
  int64_t stale_shards; /* of those */
  int64_t held;         /* of the stale ones: only a rebuild builds these */
  bool partial_tail;    /* the tail has more rows, which fill no shard */
} mv_progress;

mv_progress mv_progress_of(const mv_view *view, const mv_state *state, mv_status *status);

/* What a refresh without a bound would build. */
static inline int64_t mv_shards_left(const mv_progress *progress) {
  return progress->stale_shards - progress->held + progress->partial_tail;
}

/* The view's tree with the marks folded in, in memory only. Close it in any case. */
bool mv_tree_open_marked(mv_tree *tree, const mv_view *view, const mv_state *state,
                         mv_status *status);

/* Reads every block of the partials or the history, past the cache. Returns whether all are sound.
 */
bool mv_blocks_are_sound(const mv_view *view, const mv_entries *root, bool history,
                         mv_status *status);

#endif
