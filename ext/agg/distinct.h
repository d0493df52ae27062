/* count, sum, total and avg with DISTINCT, which share one partial: the set of the values.
 *
 * Text keeps its exact bytes, and the collation is applied only when the set is finalized.
 *
 *   cell = byte(parts) [set(integers)] [set(decimals)] [set(reals)]
 *          [pattern] [set(other texts)] [set(blobs)]
 *
 * Bits 0 to 5 of `parts` say which of those follow, and bit 6 is `whole_reals`. */
#ifndef MV_AGG_DISTINCT_H
#define MV_AGG_DISTINCT_H

#include "agg/aggregate.h"
#include "agg/integer_set.h"
#include "agg/text_set.h"

typedef struct mv_distinct {
  mv_integer_set integers; /* with the reals that equal an integer */
  mv_integer_set decimals; /* as in agg/decimal_key.h */
  mv_integer_set reals;    /* the bits of the other reals */
  mv_text_set texts;
  mv_string_set blobs;
  bool whole_reals; /* some of the integers came as reals, so that their sum is a real */
} mv_distinct;

extern const mv_partial_kind mv_distinct_partial;

mv_finalizer mv_finalize_count_distinct, mv_finalize_sum_distinct, mv_finalize_total_distinct,
    mv_finalize_avg_distinct;

#endif
