/* Whether one condition on a table's rows makes another true. The answer errs towards no. */
#ifndef MV_PLAN_IMPLICATION_H
#define MV_PLAN_IMPLICATION_H

#include "sql/expr.h"

/* Whether `conclusion` is true of each row that all the `premises` are true of. They may be from
 * different statements, and read the one table only. */
bool mv_implies(const mv_exprs *premises, const mv_expr *conclusion);

/* Whether an expression is NULL for no row. */
bool mv_is_never_null(const mv_expr *expr, const mv_exprs *premises);

#endif
