/* When times are shuffled every shard meets every window, and a short window is read faster through
 * the table's own index on its time column. So is one over shards that are not built. */
#ifndef MV_ENGINE_TIME_INDEX_H
#define MV_ENGINE_TIME_INDEX_H

#include "engine/view.h"
#include "plan/window.h"

/* Conditions for mv_question, which may change the window's parameters; none if the partials are
 * the cheaper way. The window has its sieve. They live in the arena. */
mv_names mv_index_conditions(const mv_view *view, const mv_state *state, mv_window *window,
                             mv_arena *arena, mv_status *status);

/* These two are for a slicer whose sieve is exact, and bounds the time column. */

/* The rows that pass the sieve, counted up to `most`; which is also the answer without an index. */
int64_t mv_count_sieved(const mv_view *view, const mv_slicer *slicer, int64_t most,
                        mv_status *status);

/* Whether the sieve, as the only condition of mv_question, is cheaper than the partials. */
bool mv_sieve_is_cheaper(const mv_view *view, const mv_state *state, mv_slicer *slicer,
                         mv_status *status);

#endif
