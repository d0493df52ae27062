/* When the base table's own indexes answer a SELECT better than a view does. */
#ifndef MV_PLAN_INDEX_CHOICE_H
#define MV_PLAN_INDEX_CHOICE_H

#include "plan/match.h"

/* One stored block of a view. All zeros if none is large enough to judge by. */
typedef struct mv_sample {
  int64_t base_rows, groups, cells;
  const int64_t *distinct; /* for each key that leads an index, its values; else 0 */
} mv_sample;

/* Whether an index, or the rowid, is in the order of this column. */
bool mv_leads_index(const mv_expr *column);

/* Whether the expressions include all of some unique key of their table. */
bool mv_hold_unique_key(const mv_exprs *exprs, const mv_table *table);

/* A reason to leave the SELECT alone, or NULL. `bucket` is the view's, in seconds. */
const char *mv_index_is_better(const mv_match *match, const mv_sample *sample, int64_t bucket,
                               const mv_planner *planner);

#endif
