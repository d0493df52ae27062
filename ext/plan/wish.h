/* The view that would serve a SELECT, for the advisor. */
#ifndef MV_PLAN_WISH_H
#define MV_PLAN_WISH_H

#include "plan/needs.h"
#include "plan/steps.h"

/* Each expression reads the base table alone, and has no parameter or subquery. */
typedef struct mv_wish {
  bool timed;   /* the SELECT compares or buckets the time column, and does not need it as a key */
  mv_pace pace; /* a time_bucket that divides its `alignment` is never cut by the grouping */
  mv_exprs keys;
  mv_exprs calls;   /* aggregates, with any FILTER; every view counts its rows anyway */
  mv_exprs filters; /* conditions that may be the view's WHERE, or else need keys */
} mv_wish;

/* `time` is the column, as in mv_expr.column, that the view would have as its time, or
 * MV_COLUMN_UNKNOWN for none. Try each column that holds times, and keep the smallest view. */
mv_wish mv_wish_of(const mv_needs *needs, int time, mv_unit unit, const mv_planner *planner);

#endif
