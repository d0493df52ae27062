#include "agg/count.h"

#include "agg/describe.h"
#include "agg/lane.h"

static void step_row(const mv_agg_context *, void *state, const mv_value *) {
  ++*(uint64_t *)state;
}

static void step_value(const mv_agg_context *, void *state, const mv_value *arguments) {
  *(uint64_t *)state += arguments->type != MV_NULL;
}

static void merge(const mv_agg_context *, void *into, const void *from) {
  *(uint64_t *)into += *(const uint64_t *)from;
}

static int64_t count_of(const void *state) {
  return *(const int64_t *)state;
}

static void encode(const mv_agg_context *context, void *states, const uint32_t *order, size_t count,
                   mv_buffer *out) {
  mv_put_integer_lane(out, &(mv_cells){states, sizeof(uint64_t), order, count}, count_of);
  mv_buffer_check(out, context->status);
}

static void decode(const mv_agg_context *context, mv_bytes column, size_t count,
                   const mv_gather *gather, void *states) {
  mv_reader reader = mv_reader_of(column);
  const mv_integers lane = mv_get_integers(&reader, count);
  if (!mv_reader_check(&reader, context->status))
    return;
  const mv_gather cells = *gather;
  uint64_t *restrict counts = states;
  for (size_t i = 0; i < cells.count; i++)
    counts[cells.into[i]] += (uint64_t)mv_integer_at(&lane, cells.from[i]);
}

mv_value mv_finalize_count(const mv_agg_context *, void *state, const mv_value *, mv_arena *) {
  return mv_integer(count_of(state));
}

const mv_partial_kind mv_rows_partial = {
    .name = "rows",
    .size = sizeof(uint64_t),
    .collated_argument = -1,
    .step = step_row,
    .merge = merge,
    .encode = encode,
    .decode = decode,
    .describe = mv_describe_count,
};

const mv_partial_kind mv_count_partial = {
    .name = "count",
    .size = sizeof(uint64_t),
    .argument_count = 1,
    .collated_argument = -1,
    .step = step_value,
    .merge = merge,
    .encode = encode,
    .decode = decode,
    .describe = mv_describe_count,
};
