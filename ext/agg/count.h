/* count(*) and count(x). The state is a uint64_t.
 *
 *   column = integers(count) */
#ifndef MV_AGG_COUNT_H
#define MV_AGG_COUNT_H

#include "agg/aggregate.h"

extern const mv_partial_kind mv_rows_partial;  /* count(*) */
extern const mv_partial_kind mv_count_partial; /* count(x) */

mv_finalizer mv_finalize_count;

#endif
