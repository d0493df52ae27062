/* Two SQL aggregates with which join views and rewritten queries aggregate cells again.
 *
 *   mview_merge(aggregate, argument_count, collation, state [, parameter])
 *   mview_repeat(aggregate, collation, n, arguments... [, parameter])
 *
 * `aggregate` is a name such as 'avg' or 'count distinct', and `argument_count` counts the
 * arguments of its call, the parameter included. `collation` is a name, or NULL for BINARY. These
 * three are read from a group's first row.
 *
 * mview_merge merges blobs from mv_put_state(), and finalizes. A NULL state stands for no rows.
 * mview_repeat aggregates each row as if it came n times; a NULL n is 0.
 *
 * SQLite passes no arguments to a function whose group has no row at all, which happens only
 * without GROUP BY or under FILTER. Both then give NULL. To get the aggregate's own result for no
 * rows, supply one row with a NULL state or n. */
#ifndef MV_API_REGROUP_H
#define MV_API_REGROUP_H

#include "agg/aggregate.h"
#include "store/database.h"

int mv_register_regrouping(mv_database *database, const mv_registry *registry);

#endif
