/* The first stage of a query: from a request to the view's cells, as rows in order. */
#ifndef MV_ENGINE_CELL_STAGE_H
#define MV_ENGINE_CELL_STAGE_H

#include "engine/cell_rows.h"
#include "engine/request.h"
#include "engine/scan.h"

typedef struct mv_cell_stage {
  mv_cell_table table;
  mv_cell_rows cells; /* [bucket, keys..., measures...] */
  mv_value more;      /* the shard key after which rows are still to come, or NULL */
} mv_cell_stage;

/* Takes the rows above the shard key `after`. A view of rows that needs no later stage takes only
 * some, so that memory stays small and a LIMIT is quick. Release the stage, which starts zeroed, in
 * any case. */
void mv_cell_stage_run(mv_cell_stage *stage, mv_view *view, const mv_state *state,
                       const mv_request *request, mv_reading *reading, mv_value after,
                       mv_arena *arena, mv_status *status);
/* Orders open rows by the window's buckets and then by the view's keys. With `merge`, cells whose
 * keys SQL takes for equal become one. */
void mv_sort_by_bucket(mv_cell_rows *cells, const mv_view *view, const mv_window *window,
                       bool merge);

void mv_cell_stage_free(mv_cell_stage *stage);

/* The hint as a constraint on the key that its output shows, if it can be one. */
bool mv_hint_constraint(const mv_view *view, const mv_hint *hint, mv_constraint *constraint,
                        mv_arena *arena, mv_status *status);

#endif
