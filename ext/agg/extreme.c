#include "agg/extreme.h"

#include "agg/describe.h"
#include "agg/lane.h"

typedef enum direction { LEAST = -1, GREATEST = 1 } direction;

static void let_go(mv_value *held) {
  if (mv_has_bytes(held))
    sqlite3_free((void *)held->data);
  *held = (mv_value){};
}

/* Replaces a value that owns its bytes with a copy of another. */
static void hold(mv_value *held, const mv_value *value, mv_status *status) {
  if (!mv_has_bytes(value)) {
    let_go(held);
    *held = *value;
    return;
  }
  uint8_t *room = mv_has_bytes(held) ? (uint8_t *)held->data : nullptr;
  if (!room || held->size != value->size)
    room = sqlite3_realloc64(room, (uint64_t)value->size + 1);
  if (!room) {
    mv_fail_memory(status);
    return;
  }
  if (value->size)
    memcpy(room, value->data, value->size);
  *held = (mv_value){.type = value->type, .size = value->size, .data = room};
}

/* Positive if `value`, which is not NULL, lies beyond `best`; zero if they tie. */
static int lead_of(const mv_value *value, const mv_value *best, const mv_collation *collation,
                   direction way) {
  if (best->type == MV_NULL)
    return 1;
  int order = mv_value_compare(value, best, collation);
  return ((order > 0) - (order < 0)) * way;
}

static void offer_any(const mv_agg_context *context, mv_value *best, mv_value value,
                      direction way) {
  if (value.type != MV_NULL && lead_of(&value, best, context->collation, way) > 0)
    hold(best, &value, context->status);
}

/* Numbers of one type take no branch that depends on their order. */
static inline void offer(const mv_agg_context *context, mv_value *best, mv_value value,
                         direction way) {
  if (value.type == MV_INTEGER && best->type == MV_INTEGER) {
    bool better = way == LEAST ? value.integer < best->integer : value.integer > best->integer;
    best->integer = better ? value.integer : best->integer;
  } else if (value.type == MV_REAL && best->type == MV_REAL) {
    bool better = way == LEAST ? value.real < best->real : value.real > best->real;
    best->integer = better ? value.integer : best->integer;
  } else if (best->type == MV_NULL && mv_is_number(&value)) {
    *best = value;
  } else {
    offer_any(context, best, value, way);
  }
}

static void step_min(const mv_agg_context *context, void *state, const mv_value *arguments) {
  offer(context, state, *arguments, LEAST);
}

static void step_max(const mv_agg_context *context, void *state, const mv_value *arguments) {
  offer(context, state, *arguments, GREATEST);
}

/* A state is a value, so merging one is adding a row. */
static void merge(const mv_agg_context *context, void *into, const void *from) {
  context->kind->step(context, into, from);
}

static void encode(const mv_agg_context *context, void *states, const uint32_t *order, size_t count,
                   mv_buffer *out) {
  mv_put_nullable_lane(out, &(mv_cells){states, sizeof(mv_value), order, count}, 0);
  mv_buffer_check(out, context->status);
}

static inline void decode(const mv_agg_context *context, mv_bytes column, size_t count,
                          mv_gather cells, mv_value *restrict best, direction way) {
  mv_reader reader = mv_reader_of(column);
  const mv_nullable lane = mv_get_nullable(&reader, count);
  if (!mv_reader_check(&reader, context->status))
    return;
  const mv_integers numbers = lane.values.integers;
  const double divisor = lane.values.divisor;
  bool full = mv_lane_is(&lane.present, 1);
  if (full && lane.values.layout == MV_VALUES_INTEGER) {
    for (size_t i = 0; i < cells.count; i++)
      offer(context, &best[cells.into[i]], mv_integer(mv_integer_at(&numbers, cells.from[i])), way);
  } else if (full && lane.values.layout == MV_VALUES_DECIMAL) {
    for (size_t i = 0; i < cells.count; i++) {
      double real = (double)mv_integer_at(&numbers, cells.from[i]) / divisor;
      offer(context, &best[cells.into[i]], mv_real(real), way);
    }
  } else {
    for (size_t i = 0; i < cells.count; i++)
      offer(context, &best[cells.into[i]], mv_nullable_at(&lane, cells.from[i]), way);
  }
}

static void decode_min(const mv_agg_context *context, mv_bytes column, size_t count,
                       const mv_gather *gather, void *states) {
  decode(context, column, count, *gather, states, LEAST);
}

static void decode_max(const mv_agg_context *context, mv_bytes column, size_t count,
                       const mv_gather *gather, void *states) {
  decode(context, column, count, *gather, states, GREATEST);
}

static void release(const mv_partial_kind *, void *state) {
  let_go(state);
}

mv_value mv_finalize_extreme(const mv_agg_context *, void *state, const mv_value *, mv_arena *) {
  return *(const mv_value *)state;
}

const mv_partial_kind mv_min_partial = {
    .name = "min",
    .size = sizeof(mv_value),
    .argument_count = 1,
    .step = step_min,
    .merge = merge,
    .encode = encode,
    .decode = decode_min,
    .release = release,
    .describe = mv_describe_extreme,
};

const mv_partial_kind mv_max_partial = {
    .name = "max",
    .size = sizeof(mv_value),
    .argument_count = 1,
    .step = step_max,
    .merge = merge,
    .encode = encode,
    .decode = decode_max,
    .release = release,
    .describe = mv_describe_extreme,
};

static bool wins_tie(const mv_value *value, const mv_value *best, direction way) {
  if (value->type == MV_NULL)
    return false;
  int lead = lead_of(value, best, nullptr, way);
  if (!lead && value->type != best->type)
    lead = ((int)value->type - (int)best->type) * way;
  else if (!lead && value->type == MV_REAL) /* the two zeros */
    lead = ((value->integer > best->integer) - (value->integer < best->integer)) * way;
  return lead > 0;
}

static void offer_row(const mv_agg_context *context, mv_arg_extreme *best, const mv_value *value,
                      const mv_value *by) {
  if (by->type == MV_NULL)
    return;
  direction way = context->kind == &mv_arg_min_partial ? LEAST : GREATEST;
  int lead = lead_of(by, &best->by, nullptr, way);
  if (lead > 0 || (lead == 0 && wins_tie(value, &best->value, way))) {
    hold(&best->by, by, context->status);
    hold(&best->value, value, context->status);
  }
}

static void step_arg(const mv_agg_context *context, void *state, const mv_value *arguments) {
  offer_row(context, state, &arguments[0], &arguments[1]);
}

static void merge_arg(const mv_agg_context *context, void *into, const void *from) {
  const mv_arg_extreme *other = from;
  offer_row(context, into, &other->value, &other->by);
}

static void encode_arg(const mv_agg_context *context, void *states, const uint32_t *order,
                       size_t count, mv_buffer *out) {
  const mv_cells cells = {states, sizeof(mv_arg_extreme), order, count};
  mv_put_nullable_lane(out, &cells, offsetof(mv_arg_extreme, by));
  mv_put_nullable_lane(out, &cells, offsetof(mv_arg_extreme, value));
  mv_buffer_check(out, context->status);
}

static void decode_arg(const mv_agg_context *context, mv_bytes column, size_t count,
                       const mv_gather *gather, void *states) {
  mv_reader reader = mv_reader_of(column);
  const mv_nullable bys = mv_get_nullable(&reader, count);
  const mv_nullable values = mv_get_nullable(&reader, count);
  if (!mv_reader_check(&reader, context->status))
    return;
  for (size_t i = 0; i < gather->count; i++) {
    mv_value by = mv_nullable_at(&bys, gather->from[i]);
    mv_value value = mv_nullable_at(&values, gather->from[i]);
    offer_row(context, (mv_arg_extreme *)states + gather->into[i], &value, &by);
  }
}

static void release_arg(const mv_partial_kind *, void *state) {
  mv_arg_extreme *best = state;
  let_go(&best->by);
  let_go(&best->value);
}

mv_value mv_finalize_arg_extreme(const mv_agg_context *, void *state, const mv_value *,
                                 mv_arena *) {
  return ((const mv_arg_extreme *)state)->value;
}

const mv_partial_kind mv_arg_min_partial = {
    .name = "arg_min",
    .size = sizeof(mv_arg_extreme),
    .argument_count = 2,
    .collated_argument = -1,
    .step = step_arg,
    .merge = merge_arg,
    .encode = encode_arg,
    .decode = decode_arg,
    .release = release_arg,
    .describe = mv_describe_arg_extreme,
};

const mv_partial_kind mv_arg_max_partial = {
    .name = "arg_max",
    .size = sizeof(mv_arg_extreme),
    .argument_count = 2,
    .collated_argument = -1,
    .step = step_arg,
    .merge = merge_arg,
    .encode = encode_arg,
    .decode = decode_arg,
    .release = release_arg,
    .describe = mv_describe_arg_extreme,
};
