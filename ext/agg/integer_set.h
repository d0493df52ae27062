/* Sets of 64-bit integers, after Roaring bitmaps (Chambi, Lemire, Kaser and Godin, 2016).
 *
 * The integers are cut into pages of 65,536. A page with many members is a bitmap. Unlike Roaring,
 * the members of all other pages share one loose list, so a set that is sparse over all of int64
 * pays nothing per page. Adding appends to that list; when it is full it is tidied: sorted, rid of
 * repeats, and searched for pages that have grown dense.
 *
 *   set  = ascending(loose members) ascending(page numbers) a page for each number
 *   page = sized(8192 bytes of bitmap, low bit first) | sized(512 to 8191 steps)
 *
 * Steps start just below the page. A byte n below 255 moves up by n + 1, onto a member; 255 moves
 * up by 255, onto none. */
#ifndef MV_AGG_INTEGER_SET_H
#define MV_AGG_INTEGER_SET_H

#include "base/packed.h"

/* All zeros is empty, and it may be moved with memcpy. */
typedef struct mv_integer_set {
  union {
    int64_t *loose;
    int64_t only; /* while the capacity is 0, one member needs no allocation */
  };
  uint32_t loose_count; /* repeats included, until it is tidied */
  uint32_t capacity;
  struct mv_pages *pages;
} mv_integer_set;

void mv_integer_set_add(mv_integer_set *set, int64_t member, mv_status *status);
void mv_integer_set_merge(mv_integer_set *into, const mv_integer_set *from, mv_status *status);

static inline bool mv_integer_set_is_empty(const mv_integer_set *set) {
  return !set->loose_count && !set->pages;
}

/* Tidies the set, and returns the number of its members. */
size_t mv_integer_set_count(mv_integer_set *set, mv_status *status);

/* In no order. A member comes only once if the set has not changed since it was counted. */
void mv_integer_set_each(const mv_integer_set *set, void (*visit)(void *context, int64_t member),
                         void *context);

void mv_integer_set_encode(mv_integer_set *set, mv_buffer *out, mv_status *status);

/* Adds the members of a stored set. MV_PACKED_SLACK bytes must follow the reader's. */
void mv_integer_set_decode(mv_integer_set *into, mv_reader *reader, mv_status *status);

/* Leaves it empty. */
void mv_integer_set_free(mv_integer_set *set);

#endif
