/* Sets of byte strings. The members lie end to end in memory just as they are stored, and all but
 * the smallest sets have a hash table of their places. Unlike base/dictionary.h it numbers nothing,
 * which saves a cache miss in each look-up.
 *
 *   set = varint(count) count * sized */
#ifndef MV_AGG_STRING_SET_H
#define MV_AGG_STRING_SET_H

#include "base/buffer.h"

/* All zeros is empty, and it may be moved with memcpy. */
typedef struct mv_string_set {
  struct mv_strings *strings;
} mv_string_set;

void mv_string_set_add(mv_string_set *set, mv_bytes member, mv_status *status);
void mv_string_set_merge(mv_string_set *into, const mv_string_set *from, mv_status *status);
size_t mv_string_set_count(const mv_string_set *set);

/* Read each member with mv_get_sized(), in the order in which they came. Valid until the next one
 * is added. */
mv_reader mv_string_set_members(const mv_string_set *set);

void mv_string_set_encode(const mv_string_set *set, mv_buffer *out);

/* Adds the members of a stored set. */
void mv_string_set_decode(mv_string_set *into, mv_reader *reader, mv_status *status);

/* Leaves it empty. */
void mv_string_set_free(mv_string_set *set);

#endif
