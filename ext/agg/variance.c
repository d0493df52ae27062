#include "agg/variance.h"

#include "agg/describe.h"
#include "agg/lane.h"
#include "agg/number.h"

static inline void combine(mv_moments *into, const mv_moments *from) {
  if (!into->count)
    *into = *from;
  else if (from->count) {
    double distance = (from->origin - into->origin) + (from->offset - into->offset);
    double before = (double)(int64_t)into->count;
    into->count += from->count;
    double shift = distance * ((double)(int64_t)from->count / (double)(int64_t)into->count);
    into->squares += from->squares + distance * shift * before;
    /* Finite values may lie further apart than a double reaches. Then the squares are infinite, and
     * must stay so. */
    into->offset += isfinite(shift) ? shift : 0;
  }
}

static void step(const mv_agg_context *context, void *state, const mv_value *arguments) {
  mv_value number = mv_number_of(context, arguments);
  if (number.type == MV_REAL) {
    combine(state, &(mv_moments){1, number.real, 0, isfinite(number.real) ? 0 : (double)NAN});
  } else if (number.type == MV_INTEGER) {
    /* A double holds 53 bits, so the last eleven of a larger integer go into the offset. */
    bool large = number.integer > (int64_t)1 << 53 || number.integer < -((int64_t)1 << 53);
    int64_t last = large ? number.integer % (1 << 11) : 0;
    combine(state, &(mv_moments){1, (double)(number.integer - last), (double)last, 0});
  }
}

static void merge(const mv_agg_context *, void *into, const void *from) {
  combine(into, from);
}

static int64_t count_of(const void *state) {
  return (int64_t)((const mv_moments *)state)->count;
}

static double origin_of(const void *state) {
  return ((const mv_moments *)state)->origin;
}

static double offset_of(const void *state) {
  return ((const mv_moments *)state)->offset;
}

static double squares_of(const void *state) {
  return ((const mv_moments *)state)->squares;
}

static void encode(const mv_agg_context *context, void *states, const uint32_t *order, size_t count,
                   mv_buffer *out) {
  const mv_cells cells = {states, sizeof(mv_moments), order, count};
  mv_put_integer_lane(out, &cells, count_of);
  mv_put_real_lane(out, &cells, origin_of);
  mv_put_real_lane(out, &cells, offset_of);
  mv_put_real_lane(out, &cells, squares_of);
  mv_buffer_check(out, context->status);
}

static void decode(const mv_agg_context *context, mv_bytes column, size_t count,
                   const mv_gather *gather, void *states) {
  mv_reader reader = mv_reader_of(column);
  const mv_integers counts = mv_get_integers(&reader, count);
  const mv_reals origins = mv_get_reals(&reader, count);
  const mv_reals offsets = mv_get_reals(&reader, count);
  const mv_reals squares = mv_get_reals(&reader, count);
  if (!mv_reader_check(&reader, context->status))
    return;
  for (size_t i = 0; i < gather->count; i++) {
    uint32_t from = gather->from[i];
    const mv_moments cell = {(uint64_t)mv_integer_at(&counts, from), mv_real_at(&origins, from),
                             mv_real_at(&offsets, from), mv_real_at(&squares, from)};
    combine((mv_moments *)states + gather->into[i], &cell);
  }
}

/* NaN if there are too few values. A sample loses one degree of freedom. */
static double variance(const mv_moments *moments, uint64_t lost) {
  return moments->count > lost ? moments->squares / (double)(moments->count - lost) : (double)NAN;
}

mv_value mv_finalize_var_pop(const mv_agg_context *, void *state, const mv_value *, mv_arena *) {
  return mv_real_or_null(variance(state, 0));
}

mv_value mv_finalize_var_samp(const mv_agg_context *, void *state, const mv_value *, mv_arena *) {
  return mv_real_or_null(variance(state, 1));
}

mv_value mv_finalize_stddev_pop(const mv_agg_context *, void *state, const mv_value *, mv_arena *) {
  return mv_real_or_null(sqrt(variance(state, 0)));
}

mv_value mv_finalize_stddev_samp(const mv_agg_context *, void *state, const mv_value *,
                                 mv_arena *) {
  return mv_real_or_null(sqrt(variance(state, 1)));
}

const mv_partial_kind mv_moments_partial = {
    .name = "moments",
    .size = sizeof(mv_moments),
    .argument_count = 1,
    .collated_argument = -1,
    .step = step,
    .merge = merge,
    .encode = encode,
    .decode = decode,
    .describe = mv_describe_moments,
};
