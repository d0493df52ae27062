/* Sets of byte strings. The members lie end to end in memory just as they are stored, and all but
 * the smallest sets have a hash table of their places. Unlike base/dictionary.h it numbers nothing,
 * which saves a cache miss in each look-up.
 *
 *   set  = sized(list)
 *   list = each member, sized */
#ifndef MV_AGG_STRING_SET_H
#define MV_AGG_STRING_SET_H

#include "base/buffer.h"

/* All zeros is empty, and it may be moved with memcpy. */
typedef struct mv_string_set {
  struct mv_strings *strings;
} mv_string_set;

void mv_string_set_add(mv_string_set *set, mv_bytes member, mv_status *status);
size_t mv_string_set_count(const mv_string_set *set);

/* The members in the order in which they came. Valid until the next one is added. */
mv_bytes mv_string_set_list(const mv_string_set *set);

/* Returns true to keep a member out of the set. */
typedef bool mv_string_claim(void *context, mv_bytes member, mv_status *status);

/* Adds the members of a list, which is untrusted. `claim` may be NULL. */
void mv_string_set_add_list(mv_string_set *set, mv_bytes list, mv_string_claim *claim,
                            void *context, mv_status *status);

/* Leaves it empty. */
void mv_string_set_free(mv_string_set *set);

#endif
