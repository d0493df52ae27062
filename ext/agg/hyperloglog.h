/* approx_count_distinct: HyperLogLog with 2^14 registers, whose standard error is 0.81%.
 *
 * The estimator is the improved one of Ertl, "New cardinality estimation algorithms for HyperLogLog
 * sketches" (2017), which needs no table of biases. Its correction for full registers is left out:
 * with 64 bits of hash, that takes some 2^60 values. Small sketches are sparse at a higher
 * precision, as in HyperLogLog++ (Heule, Nunkesser and Hall, 2013), and so nearly exact.
 *
 *   hash  | register: 14 bits | 12 bits | 38 bits |
 *   code  | register: 14 bits | 12 bits | leading zeros of those 38: 6 bits |
 *
 * A register holds the most leading zeros that the last 50 bits of its hashes had, plus one. A
 * sketch is the set of its codes until there are more than 4096, whatever the order of merging.
 *
 *   cell = 0 ascending(codes) | 1 a byte for each register */
#ifndef MV_AGG_HYPERLOGLOG_H
#define MV_AGG_HYPERLOGLOG_H

#include "agg/aggregate.h"

static constexpr int MV_REGISTER_BITS = 14;
static constexpr int MV_REGISTERS = 1 << MV_REGISTER_BITS;

extern const mv_partial_kind mv_hyperloglog_partial;

/* Fills in MV_REGISTERS bytes, for a sparse sketch too. */
void mv_hyperloglog_registers(const void *state, uint8_t *registers);

/* The codes of a sparse sketch in ascending order; none for a dense one, or on failure. Release
 * with sqlite3_free(). */
int64_t *mv_hyperloglog_codes(void *state, size_t *count, mv_status *status);

mv_finalizer mv_finalize_approx_count_distinct;

#endif
