#include "agg/sum.h"

#include "agg/describe.h"
#include "agg/lane.h"
#include "agg/number.h"

#include <math.h>

static inline uint64_t sign_of(uint64_t low) {
  return 0 - (low >> 63);
}

static inline void add_wide(mv_sum *sum, uint64_t low, uint64_t high) {
  sum->low += low;
  sum->high += high + (sum->low < low);
}

static inline void add_real(mv_sum *sum, double real) {
  double rounded = sum->real + real;
  double added = rounded - sum->real;
  sum->error += (sum->real - (rounded - added)) + (real - added);
  sum->real = rounded;
}

static inline void add_number(mv_sum *sum, const mv_value *number) {
  if (number->type == MV_INTEGER) {
    add_wide(sum, (uint64_t)number->integer, sign_of((uint64_t)number->integer));
    sum->count++;
  } else if (number->type == MV_REAL) {
    add_real(sum, number->real);
    sum->inexact = 1;
    sum->count++;
  }
}

void mv_sum_add(const mv_agg_context *context, mv_sum *sum, const mv_value *value) {
  mv_value number = mv_number_of(context, value);
  add_number(sum, &number);
}

/* The error of an infinite sum is NaN, and means nothing. */
double mv_sum_of_reals(const mv_sum *sum) {
  return isfinite(sum->error) ? sum->real + sum->error : sum->real;
}

static void step(const mv_agg_context *context, void *state, const mv_value *arguments) {
  if (mv_has_bytes(arguments))
    mv_sum_add(context, state, arguments);
  else
    add_number(state, arguments);
}

static void merge(const mv_agg_context *, void *into, const void *from) {
  mv_sum *sum = into;
  const mv_sum *other = from;
  sum->count += other->count;
  add_wide(sum, other->low, other->high);
  sum->inexact |= other->inexact;
  add_real(sum, other->real);
  sum->error += other->error;
}

static int64_t count_of(const void *state) {
  return (int64_t)((const mv_sum *)state)->count;
}

static int64_t low_of(const void *state) {
  return (int64_t)((const mv_sum *)state)->low;
}

static int64_t carry_of(const void *state) {
  const mv_sum *sum = state;
  return (int64_t)(sum->high - sign_of(sum->low));
}

static int64_t inexact_of(const void *state) {
  return (int64_t)((const mv_sum *)state)->inexact;
}

static double real_of(const void *state) {
  return mv_sum_of_reals(state);
}

static void encode(const mv_agg_context *context, void *states, const uint32_t *order, size_t count,
                   mv_buffer *out) {
  const mv_cells cells = {states, sizeof(mv_sum), order, count};
  mv_put_integer_lane(out, &cells, count_of);
  mv_put_integer_lane(out, &cells, low_of);
  mv_put_integer_lane(out, &cells, carry_of);
  mv_put_integer_lane(out, &cells, inexact_of);
  mv_put_real_lane(out, &cells, real_of);
  mv_buffer_check(out, context->status);
}

/* Lanes and gathers come by value, so that these loops keep them in registers. */
static void gather_integers(mv_integers counts, mv_integers lows, mv_gather cells,
                            mv_sum *restrict sums) {
  for (size_t i = 0; i < cells.count; i++) {
    mv_sum *sum = &sums[cells.into[i]];
    uint64_t low = (uint64_t)mv_integer_at(&lows, cells.from[i]);
    sum->count += (uint64_t)mv_integer_at(&counts, cells.from[i]);
    add_wide(sum, low, sign_of(low));
  }
}

static void gather_reals(mv_integers counts, mv_reals reals, mv_gather cells,
                         mv_sum *restrict sums) {
  for (size_t i = 0; i < cells.count; i++) {
    mv_sum *sum = &sums[cells.into[i]];
    sum->count += (uint64_t)mv_integer_at(&counts, cells.from[i]);
    sum->inexact = 1;
    add_real(sum, mv_real_at(&reals, cells.from[i]));
  }
}

static void decode(const mv_agg_context *context, mv_bytes column, size_t count,
                   const mv_gather *gather, void *states) {
  mv_reader reader = mv_reader_of(column);
  const mv_integers counts = mv_get_integers(&reader, count);
  const mv_integers lows = mv_get_integers(&reader, count);
  const mv_integers carries = mv_get_integers(&reader, count);
  const mv_integers inexact = mv_get_integers(&reader, count);
  const mv_reals reals = mv_get_reals(&reader, count);
  if (!mv_reader_check(&reader, context->status))
    return;
  bool no_carry = mv_lane_is(&carries, 0);
  if (no_carry && mv_lane_is(&inexact, 0)) {
    gather_integers(counts, lows, *gather, states);
    return;
  }
  if (no_carry && mv_lane_is(&lows, 0) && mv_lane_is(&inexact, 1)) {
    gather_reals(counts, reals, *gather, states);
    return;
  }
  for (size_t i = 0; i < gather->count; i++) {
    uint32_t from = gather->from[i];
    uint64_t low = (uint64_t)mv_integer_at(&lows, from);
    const mv_sum cell = {.count = (uint64_t)mv_integer_at(&counts, from),
                         .low = low,
                         .high = (uint64_t)mv_integer_at(&carries, from) + sign_of(low),
                         .inexact = mv_integer_at(&inexact, from) != 0,
                         .real = mv_real_at(&reals, from)};
    merge(context, (mv_sum *)states + gather->into[i], &cell);
  }
}

static double total_of(const mv_sum *sum) {
  mv_sum all = *sum;
  add_real(&all, (double)carry_of(sum) * 0x1p64);
  /* In two halves, as a double has no room for 64 bits. */
  int64_t lowest = low_of(sum) % ((int64_t)1 << 32);
  add_real(&all, (double)(low_of(sum) - lowest));
  add_real(&all, (double)lowest);
  return mv_sum_of_reals(&all);
}

mv_value mv_finalize_total(const mv_agg_context *, void *state, const mv_value *, mv_arena *) {
  return mv_real_or_null(total_of(state));
}

mv_value mv_finalize_sum(const mv_agg_context *context, void *state, const mv_value *parameter,
                         mv_arena *arena) {
  const mv_sum *sum = state;
  if (!sum->count)
    return (mv_value){};
  if (sum->inexact)
    return mv_finalize_total(context, state, parameter, arena);
  if (!carry_of(sum))
    return mv_integer(low_of(sum));
  mv_fail(context->status, "integer overflow");
  return (mv_value){};
}

mv_value mv_finalize_avg(const mv_agg_context *, void *state, const mv_value *, mv_arena *) {
  const mv_sum *sum = state;
  return sum->count ? mv_real_or_null(total_of(sum) / (double)sum->count) : (mv_value){};
}

const mv_partial_kind mv_sum_partial = {
    .name = "sum",
    .size = sizeof(mv_sum),
    .argument_count = 1,
    .collated_argument = -1,
    .step = step,
    .merge = merge,
    .encode = encode,
    .decode = decode,
    .describe = mv_describe_sum,
};
