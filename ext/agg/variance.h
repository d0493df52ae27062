/* var_pop, var_samp, stddev_pop and stddev_samp, which share one partial.
 *
 * Rows are added by Welford's update, and states merge by that of Chan, Golub and LeVeque. The mean
 * is kept as a distance from the first value, so large values that lie close together lose no
 * digits to their size, even integers that no double can tell apart.
 *
 *   column = integers(count) reals(origin) reals(offset) reals(squares) */
#ifndef MV_AGG_VARIANCE_H
#define MV_AGG_VARIANCE_H

#include "agg/aggregate.h"

typedef struct mv_moments {
  uint64_t count;
  double origin, offset; /* the mean is their sum */
  double squares;        /* of the distances from the mean; NaN if some value is infinite */
} mv_moments;

extern const mv_partial_kind mv_moments_partial;

mv_finalizer mv_finalize_var_pop, mv_finalize_var_samp, mv_finalize_stddev_pop,
    mv_finalize_stddev_samp;

#endif
