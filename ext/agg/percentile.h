/* approx_percentile: a DDSketch (Masson, Rim and Lee, 2019) whose bins are never collapsed.
 *
 * The paper's bins are powers of one ratio. Here a value's bin is the value itself, rounded to
 * seven significant bits. That takes no logarithm, is the same on every machine, errs by at most
 * 1/128, and is exact for whole numbers up to 128, for zero and for the infinities.
 *
 *   key = sign * | exponent + 64: 12 bits | rounded fraction: 6 bits |       0 for zero
 *
 * The added 64 makes room for subnormal numbers. Keys are in the order of their values.
 *
 *   cell = ascending(keys) integers(counts) */
#ifndef MV_AGG_PERCENTILE_H
#define MV_AGG_PERCENTILE_H

#include "agg/aggregate.h"

extern const mv_partial_kind mv_percentile_partial;

/* The bins of a sketch in ascending order. Release `keys` with sqlite3_free(). */
typedef struct mv_bins {
  int64_t *keys, *counts;
  size_t count; /* 0 on failure */
} mv_bins;

mv_bins mv_percentile_bins(const void *state, mv_status *status);

/* The number that stands for all those in a bin. */
double mv_bin_value(int64_t key);

bool mv_check_fraction(const mv_value *parameter, mv_status *status);

/* The least value that has at least the fraction of all values at or below it. */
mv_finalizer mv_finalize_approx_percentile;

#endif
