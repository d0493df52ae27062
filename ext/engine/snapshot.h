/* Snapshot views: the whole result, stored in order. Each leaf of the view's tree is one block.
 *
 *   rows = block of: the rows' values, end to end */
#ifndef MV_ENGINE_SNAPSHOT_H
#define MV_ENGINE_SNAPSHOT_H

#include "engine/rows.h"
#include "engine/work.h"

/* Whether the stored result is the SELECT's. */
bool mv_snapshot_is_current(const mv_view *view, const mv_state *state, mv_status *status);

/* Whether it is current, or young enough for max_staleness. */
bool mv_snapshot_is_usable(const mv_view *view, const mv_state *state, mv_status *status);

/* Returns whether the stored result was usable and sound, and is now in `rows`. */
bool mv_snapshot_load(mv_view *view, const mv_state *state, mv_stored_rows *rows, mv_arena *arena,
                      mv_status *status);

/* Whether the stored result, which is current, has the rows that a new one would. */
bool mv_snapshot_matches(mv_view *view, const mv_state *state, mv_status *status);

/* A snapshot's share of the three steps of engine/work.h. */
void mv_snapshot_survey(const mv_view *view, mv_status *status);
void mv_snapshot_compute(mv_batch *batch, const mv_state *state, mv_work *work);
void mv_snapshot_applied(const mv_batch *batch, mv_status *status);

#endif
