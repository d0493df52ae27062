/* Sets of texts. Many columns of text are one pattern with a number in it: 'user-17', 'INV-0042-B',
 * or the plain digits of an imported file. So a set takes a pattern from the first of its members
 * that has a digit, and keeps those that fit the pattern as integers, which merge as bitmaps.
 *
 *   pattern = sized(prefix) sized(suffix) set(numbers)
 *
 * A text fits if it is the prefix, 1 to 18 digits, and the suffix. Its number is those digits in
 * bijective base ten, which tells '7' from '007' and leaves no gaps. No text that fits is among the
 * others. Sets of different patterns still merge, a member at a time. */
#ifndef MV_AGG_TEXT_SET_H
#define MV_AGG_TEXT_SET_H

#include "agg/string_set.h"

/* All zeros is empty, and it may be moved with memcpy. */
typedef struct mv_text_set {
  struct mv_pattern *pattern; /* NULL until a member has a digit */
  mv_string_set others;
} mv_text_set;

void mv_text_set_add(mv_text_set *set, mv_bytes text, mv_status *status);
void mv_text_set_merge(mv_text_set *into, const mv_text_set *from, mv_status *status);

/* These two tidy the set. The list is for mv_get_sized(), and lies in the set or in `room`. */
size_t mv_text_set_count(mv_text_set *set, mv_status *status);
mv_reader mv_text_set_members(mv_text_set *set, mv_buffer *room, mv_status *status);

/* Appends the pattern and then the set of the others, each only if the set has it. */
void mv_text_set_encode(mv_text_set *set, mv_buffer *out, mv_status *status);

/* Adds the members of a stored set. MV_PACKED_SLACK bytes must follow the reader's. */
void mv_text_set_decode(mv_text_set *into, mv_reader *reader, bool has_pattern, bool has_others,
                        mv_status *status);

/* Leaves it empty. */
void mv_text_set_free(mv_text_set *set);

#endif
