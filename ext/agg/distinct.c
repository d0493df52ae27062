#include "agg/distinct.h"

#include "agg/cells.h"
#include "agg/decimal_key.h"
#include "agg/describe.h"
#include "agg/equality.h"
#include "agg/sum.h"
#include "base/sort.h"

enum {
  INTEGERS = 1,
  DECIMALS = 2,
  REALS = 4,
  PATTERN = 8,
  TEXTS = 16,
  BLOBS = 32,
  WHOLE_REALS = 64
};

static void step(const mv_agg_context *context, void *state, const mv_value *arguments) {
  mv_distinct *set = state;
  mv_value value = mv_whole_form(arguments);
  set->whole_reals |= value.type != arguments->type;
  int64_t key;
  if (value.type == MV_INTEGER)
    mv_integer_set_add(&set->integers, value.integer, context->status);
  else if (value.type == MV_REAL && mv_key_of_decimal(value.real, &key))
    mv_integer_set_add(&set->decimals, key, context->status);
  else if (value.type == MV_REAL)
    mv_integer_set_add(&set->reals, value.integer, context->status);
  else if (value.type == MV_TEXT)
    mv_text_set_add(&set->texts, mv_value_bytes(&value), context->status);
  else if (value.type == MV_BLOB)
    mv_string_set_add(&set->blobs, mv_value_bytes(&value), context->status);
}

static void merge(const mv_agg_context *context, void *into, const void *from) {
  mv_distinct *set = into;
  const mv_distinct *other = from;
  mv_integer_set_merge(&set->integers, &other->integers, context->status);
  mv_integer_set_merge(&set->decimals, &other->decimals, context->status);
  mv_integer_set_merge(&set->reals, &other->reals, context->status);
  mv_text_set_merge(&set->texts, &other->texts, context->status);
  mv_string_set_add_list(&set->blobs, mv_string_set_list(&other->blobs), nullptr, nullptr,
                         context->status);
  set->whole_reals |= other->whole_reals;
}

static void encode_cell(const mv_agg_context *context, void *state, mv_buffer *out) {
  mv_distinct *set = state;
  int parts = (mv_integer_set_is_empty(&set->integers) ? 0 : INTEGERS) |
              (mv_integer_set_is_empty(&set->decimals) ? 0 : DECIMALS) |
              (mv_integer_set_is_empty(&set->reals) ? 0 : REALS) |
              (set->texts.pattern ? PATTERN : 0) | (set->texts.others.strings ? TEXTS : 0) |
              (set->blobs.strings ? BLOBS : 0) | (set->whole_reals ? WHOLE_REALS : 0);
  if (parts)
    mv_put_byte(out, (uint8_t)parts);
  if (parts & INTEGERS)
    mv_integer_set_encode(&set->integers, out, context->status);
  if (parts & DECIMALS)
    mv_integer_set_encode(&set->decimals, out, context->status);
  if (parts & REALS)
    mv_integer_set_encode(&set->reals, out, context->status);
  mv_text_set_encode(&set->texts, out, context->status);
  if (parts & BLOBS)
    mv_put_sized(out, mv_string_set_list(&set->blobs));
}

static void decode_cell(const mv_agg_context *context, mv_reader *cell, void *into) {
  mv_distinct *set = into;
  uint8_t parts = mv_get_byte(cell);
  cell->failed |= parts >= 2 * WHOLE_REALS;
  set->whole_reals |= (parts & WHOLE_REALS) != 0;
  if (parts & INTEGERS)
    mv_integer_set_decode(&set->integers, cell, context->status);
  if (parts & DECIMALS)
    mv_integer_set_decode(&set->decimals, cell, context->status);
  if (parts & REALS)
    mv_integer_set_decode(&set->reals, cell, context->status);
  mv_text_set_decode(&set->texts, cell, parts & PATTERN, parts & TEXTS, context->status);
  if (parts & BLOBS)
    mv_string_set_add_list(&set->blobs, mv_get_sized(cell), nullptr, nullptr, context->status);
}

static void release(const mv_partial_kind *, void *state) {
  mv_distinct *set = state;
  mv_integer_set_free(&set->integers);
  mv_integer_set_free(&set->decimals);
  mv_integer_set_free(&set->reals);
  mv_text_set_free(&set->texts);
  mv_string_set_free(&set->blobs);
}

typedef struct tally {
  const mv_agg_context *context;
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

static void take_decimal(void *self, int64_t key) {
  take(self, mv_real(mv_decimal_of_key(key)));
}

static void take_real(void *self, int64_t bits) {
  take(self, mv_real(mv_integer(bits).real));
}

static void take_integers(tally *self, mv_integer_set *set, void (*take_one)(void *, int64_t)) {
  size_t count = mv_integer_set_count(set, self->context->status);
  if (self->adding)
    mv_integer_set_each(set, take_one, self);
  else
    self->sum.count += count;
}

static void take_strings(tally *self, mv_reader members, size_t count, mv_type type) {
  if (!self->adding) {
    self->sum.count += count;
    return;
  }
  while (members.left) {
    mv_value value = mv_blob(mv_get_sized(&members));
    value.type = type;
    take(self, value);
  }
}

static void take_string_set(tally *self, const mv_string_set *set, mv_type type) {
  take_strings(self, mv_reader_of(mv_string_set_list(set)), mv_string_set_count(set), type);
}

/* Texts that NOCASE or RTRIM holds equal fold to the same bytes, and add the same number. */
static void take_folded(tally *self, mv_reader members) {
  mv_status *status = self->context->status;
  mv_string_set folded = {};
  mv_buffer room = {};
  while (members.left && mv_ok(status)) {
    mv_bytes text = mv_get_sized(&members);
    room.size = 0;
    mv_buffer_extend(&room, text.size);
    if (mv_buffer_check(&room, status))
      mv_string_set_add(&folded, mv_folded_text(self->context->collation, text, room.data), status);
  }
  take_string_set(self, &folded, MV_TEXT);
  mv_string_set_free(&folded);
  mv_buffer_free(&room);
}

typedef struct collated {
  const mv_collation *collation;
  mv_bytes *texts;
} collated;

static int collate(const collated *list, uint32_t a, uint32_t b) {
  return list->collation->compare(list->collation, list->texts[a], list->texts[b]);
}

/* Equal texts go by their bytes, so the one that stands for them does not depend on arrival. */
static int text_order(void *context, uint32_t a, uint32_t b) {
  const collated *list = context;
  int order = collate(list, a, b);
  return order ? order : mv_bytes_compare(list->texts[a], list->texts[b]);
}

static void take_sorted(tally *self, mv_reader members, size_t count) {
  mv_status *status = self->context->status;
  collated list = {self->context->collation, mv_allocate(count * sizeof(mv_bytes), status)};
  if (!list.texts)
    return;
  for (size_t i = 0; i < count; i++)
    list.texts[i] = mv_get_sized(&members);
  uint32_t *order = mv_sorted_indexes(count, text_order, &list, status);
  for (size_t i = 0; order && i < count; i++) {
    if (!i || collate(&list, order[i - 1], order[i]) != 0)
      take(self, mv_text(list.texts[order[i]].data, list.texts[order[i]].size));
  }
  sqlite3_free(order);
  sqlite3_free(list.texts);
}

static void take_texts(tally *self, mv_text_set *texts) {
  const mv_collation *collation = self->context->collation;
  mv_status *status = self->context->status;
  size_t count = mv_text_set_count(texts, status);
  bool folds = collation == &mv_nocase || collation == &mv_rtrim;
  bool all_differ = !collation || count < 2;
  mv_buffer room = {};
  mv_reader members = {};
  if (self->adding || !all_differ)
    members = mv_text_set_members(texts, &room, status);
  if (all_differ)
    take_strings(self, members, count, MV_TEXT);
  else if (folds)
    take_folded(self, members);
  else if (mv_ok(status))
    take_sorted(self, members, count);
  mv_buffer_free(&room);
}

static mv_sum take_all(const mv_agg_context *context, mv_distinct *set, bool adding) {
  tally self = {context, adding, {.inexact = set->whole_reals}};
  take_integers(&self, &set->integers, take_integer);
  take_integers(&self, &set->decimals, take_decimal);
  take_integers(&self, &set->reals, take_real);
  take_texts(&self, &set->texts);
  take_string_set(&self, &set->blobs, MV_BLOB);
  return self.sum;
}

mv_value mv_finalize_count_distinct(const mv_agg_context *context, void *state, const mv_value *,
                                    mv_arena *) {
  return mv_integer((int64_t)take_all(context, state, false).count);
}

static mv_value finalize_as(mv_finalizer *finalize, const mv_agg_context *context,
                            mv_distinct *set) {
  mv_sum sum = take_all(context, set, true);
  return finalize(context, &sum, nullptr, nullptr);
}

mv_value mv_finalize_sum_distinct(const mv_agg_context *context, void *state, const mv_value *,
                                  mv_arena *) {
  return finalize_as(mv_finalize_sum, context, state);
}

mv_value mv_finalize_total_distinct(const mv_agg_context *context, void *state, const mv_value *,
                                    mv_arena *) {
  return finalize_as(mv_finalize_total, context, state);
}

mv_value mv_finalize_avg_distinct(const mv_agg_context *context, void *state, const mv_value *,
                                  mv_arena *) {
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
