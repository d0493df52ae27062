#include "format/key_order.h"

#include "base/sort.h"

typedef struct sorter {
  const mv_dictionary *keys;
  int width;
  const mv_collation *const *collations;
  mv_value *firsts; /* the first value of each key, which mostly decides */
} sorter;

static int compare_keys(void *context, uint32_t a, uint32_t b) {
  const sorter *self = context;
  int order =
      self->width ? mv_value_compare(&self->firsts[a], &self->firsts[b], self->collations[0]) : 0;
  if (order || self->width < 2)
    return order;
  mv_reader left = mv_reader_of(mv_dictionary_entry(self->keys, a));
  mv_reader right = mv_reader_of(mv_dictionary_entry(self->keys, b));
  for (int i = 0; i < self->width && !order; i++) {
    mv_value values[] = {mv_get_value(&left), mv_get_value(&right)};
    order = i ? mv_value_compare(&values[0], &values[1], self->collations[i]) : 0;
  }
  return order;
}

uint32_t *mv_key_ranks(const mv_dictionary *keys, int width, const mv_collation *const *collations,
                       mv_status *status) {
  size_t count = mv_dictionary_count(keys);
  sorter self = {keys, width, collations, mv_allocate(count * sizeof(mv_value), status)};
  for (size_t i = 0; self.firsts && width && i < count; i++) {
    mv_reader key = mv_reader_of(mv_dictionary_entry(keys, i));
    self.firsts[i] = mv_get_value(&key);
  }
  uint32_t *order = self.firsts ? mv_sorted_indexes(count, compare_keys, &self, status) : NULL;
  uint32_t *ranks = order ? mv_allocate(count * sizeof *ranks, status) : NULL;
  for (size_t i = 1; ranks && i < count; i++)
    ranks[order[i]] = ranks[order[i - 1]] + (compare_keys(&self, order[i - 1], order[i]) != 0);
  sqlite3_free(order);
  sqlite3_free(self.firsts);
  return ranks;
}
