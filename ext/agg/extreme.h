/* min and max, and arg_min and arg_max.
 *
 * The state of min or max is an mv_value that owns its bytes. Of values that compare equal (1 and
 * 1.0, or 'a' and 'A' under NOCASE) it keeps the first that it meets, as SQLite does.
 *
 *   min, max         = nullable
 *   arg_min, arg_max = nullable(by) nullable(value) */
#ifndef MV_AGG_EXTREME_H
#define MV_AGG_EXTREME_H

#include "agg/aggregate.h"

/* Rows with a NULL `by` are ignored. Of rows that tie on it, arg_min keeps the least value and
 * arg_max the greatest, with an integer below an equal real; a NULL value loses every tie. So the
 * result does not depend on the order of the rows. Text compares by its bytes, because a view must
 * equal the plain-SQL form, to which SQLite shows no collation. Both values own their bytes. */
typedef struct mv_arg_extreme {
  mv_value by, value;
} mv_arg_extreme;

extern const mv_partial_kind mv_min_partial, mv_max_partial;
extern const mv_partial_kind mv_arg_min_partial, mv_arg_max_partial;

mv_finalizer mv_finalize_extreme, mv_finalize_arg_extreme;

#endif
