#include "agg/distinct.h"

#include "agg/cells.h"
#include "agg/describe.h"
#include "agg/equality.h"
#include "agg/sum.h"
#include "base/sort.h"

enum { INTEGERS = 1, REALS = 2, TEXTS = 4, BLOBS = 8, WHOLE_REALS = 16, ALL_PARTS = 31 };

static void step(const mv_agg_context *context, void *state, const mv_value *arguments) {
  mv_distinct *set = state;
  mv_value value = mv_whole_form(arguments);
  set->whole_reals |= value.type != arguments->type;
  if (mv_is_number(&value))
    mv_integer_set_add(value.type == MV_INTEGER ? &set->integers : &set->reals, value.integer,
                       context->status);
  else if (mv_has_bytes(&value))
    mv_string_set_add(value.type == MV_TEXT ? &set->texts : &set->blobs, mv_value_bytes(&value),
                      context->status);
}

static void merge(const mv_agg_context *context, void *into, const void *from) {
  mv_distinct *set = into;
  const mv_distinct *other = from;
  mv_integer_set_merge(&set->integers, &other->integers, context->status);
  mv_integer_set_merge(&set->reals, &other->reals, context->status);
  mv_string_set_merge(&set->texts, &other->texts, context->status);
  mv_string_set_merge(&set->blobs, &other->blobs, context->status);
  set->whole_reals |= other->whole_reals;
}

static void encode_cell(const mv_agg_context *context, void *state, mv_buffer *out) {
  mv_distinct *set = state;
  int parts = (mv_integer_set_is_empty(&set->integers) ? 0 : INTEGERS) |
              (mv_integer_set_is_empty(&set->reals) ? 0 : REALS) |
              (set->texts.strings ? TEXTS : 0) | (set->blobs.strings ? BLOBS : 0) |
              (set->whole_reals ? WHOLE_REALS : 0);
  if (parts)
    mv_put_byte(out, (uint8_t)parts);
  if (parts & INTEGERS)
    mv_integer_set_encode(&set->integers, out, context->status);
  if (parts & REALS)
    mv_integer_set_encode(&set->reals, out, context->status);
  if (parts & TEXTS)
    mv_string_set_encode(&set->texts, out);
  if (parts & BLOBS)
    mv_string_set_encode(&set->blobs, out);
}

static void decode_cell(const mv_agg_context *context, mv_reader *cell, void *into) {
  mv_distinct *set = into;
  uint8_t parts = mv_get_byte(cell);
  cell->failed |= parts > ALL_PARTS;
  set->whole_reals |= (parts & WHOLE_REALS) != 0;
  if (parts & INTEGERS)
    mv_integer_set_decode(&set->integers, cell, context->status);
  if (parts & REALS)
    mv_integer_set_decode(&set->reals, cell, context->status);
  if (parts & TEXTS)
    mv_string_set_decode(&set->texts, cell, context->status);
  if (parts & BLOBS)
    mv_string_set_decode(&set->blobs, cell, context->status);
}

static void release(const mv_partial_kind *kind, void *state) {
  (void)kind;
  mv_distinct *set = state;
  mv_integer_set_free(&set->integers);
  mv_integer_set_free(&set->reals);
  mv_string_set_free(&set->texts);
  mv_string_set_free(&set->blobs);
}

typedef struct tally {
  const mv_agg_context *context;
  const mv_distinct *set;
  bool adding; /* or only counting */
  mv_sum sum;
} tally;

static void take(tally *self, mv_value value) {
  if (self->adding)
    mv_sum_add(self->context, &self->sum, &value);
  else
    self->sum.count++;
}

static void take_integer(void *self, int64_t integer) {
  take(self, mv_integer(integer));
}

static void take_real(void *self, int64_t bits) {
  take(self, mv_real(mv_integer(bits).real));
}

static int collate(const tally *self, uint32_t a, uint32_t b) {
  const mv_collation *collation = self->context->collation;
  const mv_string_set *texts = &self->set->texts;
  return collation->compare(collation, mv_string_set_at(texts, a), mv_string_set_at(texts, b));
}

/* Equal texts go by their bytes, so the one that stands for them does not depend on arrival. */
static int text_order(void *context, uint32_t a, uint32_t b) {
  const tally *self = context;
  const mv_string_set *texts = &self->set->texts;
  int order = collate(self, a, b);
  return order ? order : mv_bytes_compare(mv_string_set_at(texts, a), mv_string_set_at(texts, b));
}

static void take_strings(tally *self) {
  const mv_distinct *set = self->set;
  size_t count = mv_string_set_count(&set->texts);
  uint32_t *order = NULL;
  if (self->context->collation && count > 1)
    order = mv_sorted_indexes(count, text_order, self, self->context->status);
  for (size_t i = 0; i < count; i++) {
    if (order && i && collate(self, order[i - 1], order[i]) == 0)
      continue;
    mv_bytes text = mv_string_set_at(&set->texts, order ? order[i] : i);
    take(self, mv_text(text.data, text.size));
  }
  sqlite3_free(order);
  for (size_t i = 0; i < mv_string_set_count(&set->blobs); i++)
    take(self, mv_blob(mv_string_set_at(&set->blobs, i)));
}

static size_t count_numbers(mv_distinct *set, mv_status *status) {
  return mv_integer_set_count(&set->integers, status) + mv_integer_set_count(&set->reals, status);
}

mv_value mv_finalize_count_distinct(const mv_agg_context *context, void *state,
                                    const mv_value *parameter, mv_arena *arena) {
  (void)parameter, (void)arena;
  tally counted = {context, state, .sum.count = count_numbers(state, context->status)};
  take_strings(&counted);
  return mv_integer((int64_t)counted.sum.count);
}

static mv_value finalize_as(mv_finalizer *finalize, const mv_agg_context *context,
                            mv_distinct *set) {
  tally added = {context, set, .adding = true, .sum.inexact = set->whole_reals};
  count_numbers(set, context->status);
  mv_integer_set_each(&set->integers, take_integer, &added);
  mv_integer_set_each(&set->reals, take_real, &added);
  take_strings(&added);
  return finalize(context, &added.sum, NULL, NULL);
}

mv_value mv_finalize_sum_distinct(const mv_agg_context *context, void *state,
                                  const mv_value *parameter, mv_arena *arena) {
  (void)parameter, (void)arena;
  return finalize_as(mv_finalize_sum, context, state);
}

mv_value mv_finalize_total_distinct(const mv_agg_context *context, void *state,
                                    const mv_value *parameter, mv_arena *arena) {
  (void)parameter, (void)arena;
  return finalize_as(mv_finalize_total, context, state);
}

mv_value mv_finalize_avg_distinct(const mv_agg_context *context, void *state,
                                  const mv_value *parameter, mv_arena *arena) {
  (void)parameter, (void)arena;
  return finalize_as(mv_finalize_avg, context, state);
}

const mv_partial_kind mv_distinct_partial = {
    .name = "distinct",
    .size = sizeof(mv_distinct),
    .argument_count = 1,
    .step = step,
    .merge = merge,
    .encode = mv_encode_cells,
    .decode = mv_decode_cells,
    .release = release,
    .describe = mv_describe_distinct,
    .encode_cell = encode_cell,
    .decode_cell = decode_cell,
};
