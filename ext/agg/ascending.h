/* Lists of integers in ascending order, stored as the gaps between them.
 *
 *   ascending = 0 | 1 signed(first) | varint(count) signed(first) integers(gaps)
 *
 * The first gap is 0 and the others are not, so a gap takes at least a bit. A damaged count
 * therefore cannot make a reader do more work than there are bits. */
#ifndef MV_AGG_ASCENDING_H
#define MV_AGG_ASCENDING_H

#include "base/packed.h"

/* Of fewer than 2^32 integers. A radix sort, or a merge if they are a few ascending runs. */
bool mv_sort_integers(int64_t *integers, size_t count, mv_status *status);

/* No two may be equal. The array is used for the gaps, and then put back. */
void mv_put_ascending(mv_buffer *out, int64_t *integers, size_t count);

typedef struct mv_ascending {
  size_t count; /* 0 if the reader has failed */
  size_t index;
  uint64_t latest;
  mv_integers gaps;
} mv_ascending;

mv_ascending mv_get_ascending(mv_reader *reader);

/* Call it `count` times. Damaged bytes may give any integers, in any order. */
static inline int64_t mv_ascending_next(mv_ascending *list) {
  list->latest += (uint64_t)mv_integer_at(&list->gaps, list->index++);
  return (int64_t)list->latest;
}

#endif
