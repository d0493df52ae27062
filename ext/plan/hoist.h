/* Takes the constants out of an expression, so that the statement works them out and hands them to
 * the route. A parameter has no affinity and no collation, so a constant with either stays in place
 * where that would matter. */
#ifndef MV_PLAN_HOIST_H
#define MV_PLAN_HOIST_H

#include "plan/needs.h"

/* How many constants would be taken out, or -1 if what is left would still read anything but the
 * base table's row. */
int mv_hoist_count(const mv_expr *expr, const mv_from *base);

/* A copy with ?N in place of each constant, which is item N - 1 of `constants`. Parts that equal
 * one of `kept` stay whole. NULL on failure. */
const mv_expr *mv_hoist(const mv_expr *expr, const mv_from *base, const mv_exprs *kept,
                        mv_exprs *constants, const mv_planner *planner);

#endif
