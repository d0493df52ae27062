#include "format/key_order.h"

#include "base/sort.h"

/* Keys are sorted by a number that orders most of them, and compared only where those tie. */
typedef struct sort_item {
  uint64_t prefix;
  uint32_t key;
} sort_item;

typedef struct sorter {
  const mv_dictionary *keys;
  int width;
  const mv_collation *const *collations;
  const sort_item *run; /* the items that indexes refer to */
} sorter;

enum { FEWEST_FOR_RADIX = 512 };

static int compare_items(void *context, uint32_t a, uint32_t b) {
  const sorter *self = context;
  if (self->run[a].prefix != self->run[b].prefix)
    return self->run[a].prefix < self->run[b].prefix ? -1 : 1;
  mv_reader left = mv_reader_of(mv_dictionary_entry(self->keys, self->run[a].key));
  mv_reader right = mv_reader_of(mv_dictionary_entry(self->keys, self->run[b].key));
  int order = 0;
  for (int i = 0; i < self->width && !order; i++) {
    mv_value values[] = {mv_get_value(&left), mv_get_value(&right)};
    order = mv_value_compare(&values[0], &values[1], self->collations[i]);
  }
  return order;
}

static mv_value first_value(const sorter *self, size_t key) {
  mv_reader reader = mv_reader_of(mv_dictionary_entry(self->keys, key));
  return self->width ? mv_get_value(&reader) : (mv_value){};
}

/* How many bytes all the texts start with alike, as "sensor-" or a date might. */
static size_t shared_start(const sorter *self, size_t count) {
  mv_value first = {};
  for (size_t key = 0; key < count && (first.type != MV_TEXT || first.size); key++) {
    mv_value text = first_value(self, key);
    if (text.type != MV_TEXT)
      continue;
    first = first.type == MV_TEXT ? first : text;
    uint32_t size = 0;
    while (size < first.size && size < text.size && first.data[size] == text.data[size])
      size++;
    first.size = size;
  }
  return first.size;
}

/* Two bits for the kind of value, and then the start of what orders those of a kind. */
static uint64_t prefix_of(const sorter *self, const mv_value *value, size_t shared) {
  const uint64_t sign = (uint64_t)1 << 63;
  uint64_t bits = 0;
  if (mv_is_number(value)) {
    /* Adding zero makes one value of the two zeros. */
    bits = (uint64_t)mv_real(mv_value_double(value) + 0.0).integer;
    return (uint64_t)1 << 62 | (bits & sign ? ~bits : bits | sign) >> 2;
  }
  if (value->type != MV_TEXT)
    return value->type == MV_NULL ? 0 : UINT64_MAX;
  for (size_t i = shared; !self->collations[0] && i < shared + 8; i++)
    bits = bits << 8 | (i < value->size ? value->data[i] : 0);
  return sign | bits >> 2;
}

/* Least significant byte first. Returns whichever of the two arrays has the result. */
static sort_item *radix_sort(sort_item *items, sort_item *spare, size_t count) {
  uint64_t differing = 0;
  for (size_t i = 0; i < count; i++)
    differing |= items[i].prefix ^ items[0].prefix;
  for (int shift = 0; shift < 64; shift += 8) {
    if (!(differing >> shift & 0xff))
      continue;
    size_t starts[257] = {};
    for (size_t i = 0; i < count; i++)
      starts[(items[i].prefix >> shift & 0xff) + 1]++;
    for (size_t byte = 1; byte < 256; byte++)
      starts[byte] += starts[byte - 1];
    for (size_t i = 0; i < count; i++)
      spare[starts[items[i].prefix >> shift & 0xff]++] = items[i];
    sort_item *sorted = spare;
    spare = items;
    items = sorted;
  }
  return items;
}

/* Ranks a run of items from `rank` on. Returns the next rank. */
static uint32_t rank_run(sorter *self, const sort_item *run, size_t count, uint32_t rank,
                         uint32_t *ranks, mv_status *status) {
  self->run = run;
  uint32_t *order = count > 1 ? mv_sorted_indexes(count, compare_items, self, status) : nullptr;
  ranks[run[order ? order[0] : 0].key] = rank;
  for (size_t i = 1; order && i < count; i++)
    ranks[run[order[i]].key] = rank += compare_items(self, order[i - 1], order[i]) != 0;
  sqlite3_free(order);
  return rank + 1;
}

uint32_t *mv_key_ranks(const mv_dictionary *keys, int width, const mv_collation *const *collations,
                       mv_status *status) {
  size_t count = mv_dictionary_count(keys);
  sorter self = {keys, width, collations, nullptr};
  uint32_t *ranks = mv_allocate(count * sizeof *ranks, status);
  sort_item *memory = mv_allocate(2 * count * sizeof *memory, status);
  if (ranks && memory) {
    size_t shared = shared_start(&self, count);
    for (uint32_t key = 0; key < count; key++) {
      mv_value value = first_value(&self, key);
      memory[key] = (sort_item){prefix_of(&self, &value, shared), key};
    }
    bool few = count < FEWEST_FOR_RADIX;
    const sort_item *items = few ? memory : radix_sort(memory, memory + count, count);
    uint32_t rank = 0;
    for (size_t first = 0, end = 0; first < count && mv_ok(status); first = end) {
      while (++end < count && (few || items[end].prefix == items[first].prefix)) {
      }
      rank = rank_run(&self, items + first, end - first, rank, ranks, status);
    }
  }
  sqlite3_free(memory);
  if (mv_ok(status))
    return ranks;
  sqlite3_free(ranks);
  return nullptr;
}
