#include "base/dictionary.h"

#include "base/hash.h"

/* Open addressing with linear probing, at most half full. */
struct mv_dictionary_slot {
  uint32_t hash;
  uint32_t number; /* plus one, so that 0 is a free slot */
};

MV_INLINE struct mv_dictionary_slot *probe(const mv_dictionary *dictionary, mv_bytes entry,
                                           uint32_t hash) {
  size_t mask = dictionary->slot_count - 1;
  for (size_t i = hash & mask;; i = (i + 1) & mask) {
    struct mv_dictionary_slot *slot = &dictionary->slots[i];
    if (!slot->number || (slot->hash == hash &&
                          mv_bytes_equal(mv_dictionary_entry(dictionary, slot->number - 1), entry)))
      return slot;
  }
}

static bool grow(mv_dictionary *dictionary, mv_status *status) {
  size_t count = dictionary->slot_count ? dictionary->slot_count * 2 : 16;
  struct mv_dictionary_slot *slots = mv_allocate(count * sizeof *slots, status);
  if (!slots)
    return false;
  for (size_t i = 0; i < dictionary->slot_count; i++) {
    if (!dictionary->slots[i].number)
      continue;
    size_t at = dictionary->slots[i].hash & (count - 1);
    while (slots[at].number)
      at = (at + 1) & (count - 1);
    slots[at] = dictionary->slots[i];
  }
  sqlite3_free(dictionary->slots);
  dictionary->slots = slots;
  dictionary->slot_count = count;
  return true;
}

uint32_t mv_dictionary_add(mv_dictionary *dictionary, mv_bytes entry, mv_status *status) {
  if (dictionary->ends.count * 2 >= dictionary->slot_count && !grow(dictionary, status))
    return MV_NONE;
  uint32_t hash = (uint32_t)mv_hash(entry);
  struct mv_dictionary_slot *slot = probe(dictionary, entry, hash);
  if (!slot->number) {
    mv_put(&dictionary->bytes, entry.data, entry.size);
    if (!mv_buffer_check(&dictionary->bytes, status) ||
        !MV_PUSH(dictionary->ends, dictionary->bytes.size, status))
      return MV_NONE;
    *slot = (struct mv_dictionary_slot){hash, (uint32_t)dictionary->ends.count};
  }
  return slot->number - 1;
}

void mv_dictionary_expect(const mv_dictionary *dictionary, mv_bytes entry) {
  enum { CACHED_SLOTS = 1 << 16 };
  if (dictionary->slot_count > CACHED_SLOTS)
    __builtin_prefetch(&dictionary->slots[(uint32_t)mv_hash(entry) & (dictionary->slot_count - 1)]);
}

uint32_t mv_dictionary_find(const mv_dictionary *dictionary, mv_bytes entry) {
  if (!dictionary->slot_count)
    return MV_NONE;
  return probe(dictionary, entry, (uint32_t)mv_hash(entry))->number - 1;
}

void mv_dictionary_clear(mv_dictionary *dictionary) {
  dictionary->bytes.size = 0;
  dictionary->ends.count = 0;
  if (dictionary->slots)
    memset(dictionary->slots, 0, dictionary->slot_count * sizeof *dictionary->slots);
}

void mv_dictionary_free(mv_dictionary *dictionary) {
  mv_buffer_free(&dictionary->bytes);
  sqlite3_free(dictionary->ends.items);
  sqlite3_free(dictionary->slots);
  *dictionary = (mv_dictionary){};
}
