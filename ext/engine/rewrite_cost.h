/* What it costs to answer from a view, as a share of the cost of reading its table. Tables grow, so
 * only ratios count. */
#ifndef MV_ENGINE_REWRITE_COST_H
#define MV_ENGINE_REWRITE_COST_H

#include "engine/rewriter.h"

/* Of a view without shards, 1. */
double mv_unbuilt_share(const mv_state *state);

/* Brings the candidates of a schema up to date, if the database may have been written. */
void mv_examine(mv_schema_notes *notes, mv_candidate *const *candidates, size_t count,
                mv_status *status);

/* Whether one view can stand in for the shards that another has not built. */
bool mv_reads_same_rows(const mv_view *a, const mv_view *b);

/* The least that any query costs. `rivals` are the views that may serve the same query. */
double mv_least_cost(const mv_candidate *candidate, mv_candidate *const *rivals, size_t count);

/* What a query's use of time adds to that. */
double mv_time_cost(const mv_candidate *candidate, const mv_match *match);

#endif
