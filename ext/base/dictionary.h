/* Numbers byte strings 0, 1, 2... in the order in which they are first seen. */
#ifndef MV_BASE_DICTIONARY_H
#define MV_BASE_DICTIONARY_H

#include "base/buffer.h"

static constexpr uint32_t MV_NONE = UINT32_MAX;

/* All zeros is empty. */
typedef struct mv_dictionary {
  mv_buffer bytes;      /* the entries, end to end */
  MV_LIST(size_t) ends; /* where each one ends */
  struct mv_dictionary_slot *slots;
  size_t slot_count; /* a power of two, or 0 */
} mv_dictionary;

/* The entry's number, which is the former count if it is new. MV_NONE on failure. */
uint32_t mv_dictionary_add(mv_dictionary *dictionary, mv_bytes entry, mv_status *status);

/* Starts fetching the memory that adding this entry will need, if the dictionary is large. */
void mv_dictionary_expect(const mv_dictionary *dictionary, mv_bytes entry);

/* MV_NONE if it is not there. */
uint32_t mv_dictionary_find(const mv_dictionary *dictionary, mv_bytes entry);

static inline size_t mv_dictionary_count(const mv_dictionary *dictionary) {
  return dictionary->ends.count;
}

/* Valid until the next entry is added. */
static inline mv_bytes mv_dictionary_entry(const mv_dictionary *dictionary, size_t number) {
  size_t start = number ? dictionary->ends.items[number - 1] : 0;
  return (mv_bytes){dictionary->bytes.data + start, dictionary->ends.items[number] - start};
}

/* Forgets the entries and keeps the memory. */
void mv_dictionary_clear(mv_dictionary *dictionary);

void mv_dictionary_free(mv_dictionary *dictionary);

#endif
