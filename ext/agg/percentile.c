#include "agg/percentile.h"

#include "agg/ascending.h"
#include "agg/cells.h"
#include "agg/describe.h"
#include "agg/number.h"

#include <float.h>

enum {
  FRACTION_BITS = 6,
  DROPPED_BITS = 52 - FRACTION_BITS,
  HEADROOM = 64,
  LOWEST_NORMAL_KEY = (HEADROOM + 1) << FRACTION_BITS,
  INFINITE_KEY = (HEADROOM + 2047) << FRACTION_BITS,
};

typedef struct bin {
  int64_t key;
  uint64_t count; /* 0 in a free slot */
} bin;

/* Open addressing with linear probing, at most three quarters full. */
typedef struct sketch {
  bin *slots;
  uint32_t used;
  uint32_t slot_bits; /* there are 2^slot_bits slots, unless it is 0 */
} sketch;

static int64_t key_of(double value) {
  double size = fabs(value);
  bool subnormal = size < DBL_MIN;
  int64_t bits = mv_real(subnormal ? size * 0x1p64 : size).integer;
  int64_t key = (bits + ((int64_t)1 << (DROPPED_BITS - 1))) >> DROPPED_BITS;
  key += subnormal ? 0 : HEADROOM << FRACTION_BITS;
  key -= key == INFINITE_KEY && size <= DBL_MAX;
  return value < 0 ? -key : key;
}

double mv_bin_value(int64_t key) {
  int64_t size = key < 0 ? -key : key;
  double value = size < LOWEST_NORMAL_KEY
                     ? mv_integer(size << DROPPED_BITS).real * 0x1p-64
                     : mv_integer((size - (HEADROOM << FRACTION_BITS)) << DROPPED_BITS).real;
  return key < 0 ? -value : value;
}

static size_t slot_count(const sketch *self) {
  return self->slot_bits ? (size_t)1 << self->slot_bits : 0;
}

/* Multiplying by the golden ratio spreads a run of keys evenly, so few of them collide. */
static inline bin *probe(const sketch *self, int64_t key) {
  size_t at = (size_t)((uint64_t)key * 0x9e3779b97f4a7c15 >> (64 - self->slot_bits));
  while (self->slots[at].count && self->slots[at].key != key)
    at = (at + 1) & (slot_count(self) - 1);
  return &self->slots[at];
}

static bool grow(sketch *self, size_t needed, mv_status *status) {
  sketch grown = {.used = self->used, .slot_bits = 1};
  while (needed * 4 > slot_count(&grown) * 3)
    grown.slot_bits++;
  grown.slots = mv_allocate(slot_count(&grown) * sizeof *grown.slots, status);
  if (!grown.slots)
    return false;
  for (size_t i = 0; i < slot_count(self); i++) {
    if (self->slots[i].count)
      *probe(&grown, self->slots[i].key) = self->slots[i];
  }
  sqlite3_free(self->slots);
  *self = grown;
  return true;
}

static inline bool reserve(sketch *self, size_t needed, mv_status *status) {
  return needed * 4 <= slot_count(self) * 3 || grow(self, needed, status);
}

static inline void add(sketch *self, int64_t key, uint64_t count, mv_status *status) {
  bin *slot = self->slots ? probe(self, key) : nullptr;
  if (!slot || !slot->count) {
    if (!reserve(self, (size_t)self->used + 1, status))
      return;
    self->used++;
    slot = probe(self, key);
    slot->key = key;
  }
  /* No table has this many rows. Stopping here keeps a slot from ever looking free again. */
  uint64_t sum = slot->count + count;
  slot->count = sum < INT64_MAX ? sum : INT64_MAX;
}

static void step(const mv_agg_context *context, void *state, const mv_value *arguments) {
  mv_value number = mv_number_of(context, arguments);
  if (number.type != MV_NULL && !isnan(mv_value_double(&number)))
    add(state, key_of(mv_value_double(&number)), 1, context->status);
}

static void merge(const mv_agg_context *context, void *into, const void *from) {
  const sketch *other = from;
  if (!reserve(into, other->used, context->status))
    return;
  for (size_t i = 0; i < slot_count(other); i++) {
    if (other->slots[i].count)
      add(into, other->slots[i].key, other->slots[i].count, context->status);
  }
}

mv_bins mv_percentile_bins(const void *state, mv_status *status) {
  const sketch *self = state;
  int64_t *keys = self->used ? mv_allocate(2 * sizeof *keys * self->used, status) : nullptr;
  if (!keys)
    return (mv_bins){};
  mv_bins bins = {keys, keys + self->used, 0};
  for (size_t i = 0; i < slot_count(self); i++) {
    keys[bins.count] = self->slots[i].key;
    bins.count += self->slots[i].count > 0;
  }
  if (!mv_sort_integers(keys, bins.count, status))
    bins.count = 0;
  for (size_t i = 0; i < bins.count; i++)
    bins.counts[i] = (int64_t)probe(self, keys[i])->count;
  return bins;
}

static void encode_cell(const mv_agg_context *context, void *state, mv_buffer *out) {
  mv_bins bins = mv_percentile_bins(state, context->status);
  if (bins.count) {
    mv_put_ascending(out, bins.keys, bins.count);
    mv_put_integers(out, bins.counts, bins.count);
  }
  sqlite3_free(bins.keys);
}

static void decode_cell(const mv_agg_context *context, mv_reader *cell, void *into) {
  mv_ascending keys = mv_get_ascending(cell);
  const mv_integers counts = mv_get_integers(cell, keys.count);
  if (cell->failed || !reserve(into, keys.count, context->status))
    return;
  for (size_t i = 0; i < keys.count; i++) {
    int64_t key = mv_ascending_next(&keys);
    int64_t count = mv_integer_at(&counts, i);
    if (key < -INFINITE_KEY || key > INFINITE_KEY || count <= 0) {
      cell->failed = true;
      return;
    }
    add(into, key, (uint64_t)count, context->status);
  }
}

static void release(const mv_partial_kind *, void *state) {
  sqlite3_free(((sketch *)state)->slots);
}

bool mv_check_fraction(const mv_value *parameter, mv_status *status) {
  if (mv_is_number(parameter) && mv_value_double(parameter) >= 0 && mv_value_double(parameter) <= 1)
    return true;
  return mv_fail(status, "the fraction of approx_percentile() must be a number from 0 to 1; "
                         "write 0.95 for the 95th percentile");
}

mv_value mv_finalize_approx_percentile(const mv_agg_context *context, void *state,
                                       const mv_value *parameter, mv_arena *) {
  mv_bins bins = mv_percentile_bins(state, context->status);
  double total = 0;
  for (size_t i = 0; i < bins.count; i++)
    total += (double)bins.counts[i];
  mv_value result = {};
  double reached = 0;
  for (size_t i = 0; i < bins.count && result.type == MV_NULL; i++) {
    reached += (double)bins.counts[i];
    /* Not reached >= fraction * total, by which 0.07 of 100 values would be more than 7. */
    if (reached / total >= mv_value_double(parameter))
      result = mv_real(mv_bin_value(bins.keys[i]));
  }
  sqlite3_free(bins.keys);
  return result;
}

const mv_partial_kind mv_percentile_partial = {
    .name = "ddsketch",
    .size = sizeof(sketch),
    .argument_count = 1,
    .collated_argument = -1,
    .step = step,
    .merge = merge,
    .encode = mv_encode_cells,
    .decode = mv_decode_cells,
    .release = release,
    .describe = mv_describe_percentile,
    .encode_cell = encode_cell,
    .decode_cell = decode_cell,
};
