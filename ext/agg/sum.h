/* sum, total and avg, which share one partial. Integers add exactly, in 128 bits. Reals add apart
 * from them, and the rounding error of each addition is kept (Knuth's two-sum).
 *
 *   column = integers(count) integers(low) integers(carry) integers(inexact) reals
 *
 * The integers' sum is low + carry * 2^64, with both signed, so the carry is nearly always zero. */
#ifndef MV_AGG_SUM_H
#define MV_AGG_SUM_H

#include "agg/aggregate.h"

typedef struct mv_sum {
  uint64_t count;     /* of values that are not NULL */
  uint64_t low, high; /* the integers' sum, in two's complement */
  uint64_t inexact;   /* 1 if some value was not an integer */
  double real, error;
} mv_sum;

extern const mv_partial_kind mv_sum_partial;

/* Adds any value, as sum() does. */
void mv_sum_add(const mv_agg_context *context, mv_sum *sum, const mv_value *value);

/* The sum of the reals alone. NaN if it holds both infinities. */
double mv_sum_of_reals(const mv_sum *sum);

mv_finalizer mv_finalize_sum, mv_finalize_total, mv_finalize_avg;

#endif
