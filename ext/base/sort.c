#include "base/sort.h"

#include <string.h>

typedef struct sorter {
  mv_index_order *compare;
  void *context;
  uint32_t *spare;
} sorter;

static void merge_sort(const sorter *self, uint32_t *items, size_t count) {
  if (count < 2)
    return;
  size_t half = count / 2;
  merge_sort(self, items, half);
  merge_sort(self, items + half, count - half);
  if (self->compare(self->context, items[half - 1], items[half]) <= 0)
    return;
  memcpy(self->spare, items, half * sizeof *items);
  for (size_t left = 0, right = half, out = 0; left < half; out++) {
    if (right < count && self->compare(self->context, self->spare[left], items[right]) > 0)
      items[out] = items[right++];
    else
      items[out] = self->spare[left++];
  }
}

uint32_t *mv_sorted_indexes(size_t count, mv_index_order *compare, void *context,
                            mv_status *status) {
  uint32_t *items = mv_allocate((count + count / 2) * sizeof *items, status);
  if (!items)
    return nullptr;
  for (size_t i = 0; i < count; i++)
    items[i] = (uint32_t)i;
  merge_sort(&(sorter){compare, context, items + count}, items, count);
  return items;
}
