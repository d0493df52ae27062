#include "agg/string_set.h"

#include "base/hash.h"

enum {
  MOST_UNHASHED = 8,
  LONGEST_SIZE = 5, /* of the varint before a member */
  BATCH = 64,       /* members whose cache misses overlap */
};

/* Open addressing with linear probing, at most half full. SQLite allocates less than 2 GB at once,
 * so every size fits 32 bits. */
typedef struct slot {
  uint32_t hash;
  uint32_t place; /* in `bytes`, plus one, so that 0 is a free slot */
} slot;

struct mv_strings {
  slot *slots;
  uint32_t slot_count; /* a power of two, or 0 */
  uint32_t count;
  uint32_t size, capacity;
  uint8_t bytes[];
};

mv_bytes mv_string_set_list(const mv_string_set *set) {
  const struct mv_strings *self = set->strings;
  return self ? (mv_bytes){self->bytes, self->size} : (mv_bytes){};
}

size_t mv_string_set_count(const mv_string_set *set) {
  return set->strings ? set->strings->count : 0;
}

static inline bool is_at(const struct mv_strings *self, size_t offset, mv_bytes member) {
  mv_reader reader = mv_reader_of((mv_bytes){self->bytes + offset, self->size - offset});
  return mv_bytes_equal(mv_get_sized(&reader), member);
}

static void put_slot(slot *slots, uint32_t count, slot entry) {
  uint32_t at = entry.hash & (count - 1);
  while (slots[at].place)
    at = (at + 1) & (count - 1);
  slots[at] = entry;
}

static bool grow_slots(mv_string_set *set, mv_status *status) {
  struct mv_strings *self = set->strings;
  uint32_t count = self->slots ? self->slot_count * 2 : 4 * MOST_UNHASHED;
  slot *slots = mv_allocate(count * sizeof *slots, status);
  if (!slots)
    return false;
  for (mv_reader members = mv_reader_of(mv_string_set_list(set)); !self->slots && members.left;) {
    uint32_t place = (uint32_t)(members.at - self->bytes) + 1;
    put_slot(slots, count, (slot){(uint32_t)mv_hash(mv_get_sized(&members)), place});
  }
  for (size_t i = 0; self->slots && i < self->slot_count; i++) {
    if (self->slots[i].place)
      put_slot(slots, count, self->slots[i]);
  }
  sqlite3_free(self->slots);
  self->slots = slots;
  self->slot_count = count;
  return true;
}

/* NULL on failure. */
static struct mv_strings *with_room(mv_string_set *set, size_t more, mv_status *status) {
  if (set->strings && more <= set->strings->capacity - set->strings->size)
    return set->strings;
  struct mv_strings before = set->strings ? *set->strings : (struct mv_strings){};
  uint64_t capacity = (uint64_t)before.size * 2 + more;
  struct mv_strings *self = sqlite3_realloc64(set->strings, sizeof *self + capacity);
  if (!self) {
    mv_fail_memory(status);
    return nullptr;
  }
  before.capacity = (uint32_t)capacity;
  *self = before;
  set->strings = self;
  return self;
}

static void append(mv_string_set *set, mv_bytes member, uint32_t hash, mv_status *status) {
  struct mv_strings *self = with_room(set, LONGEST_SIZE + member.size + 1, status);
  if (!self)
    return;
  if (self->count >= MOST_UNHASHED && self->count * 2 >= self->slot_count &&
      !grow_slots(set, status))
    return;
  if (self->slots)
    put_slot(self->slots, self->slot_count, (slot){hash, self->size + 1});
  /* With the room that was reserved, this buffer never grows. */
  mv_buffer bytes = {self->bytes, self->size, self->capacity, false};
  mv_put_sized(&bytes, member);
  self->size = (uint32_t)bytes.size;
  self->count++;
}

static inline bool contains(const mv_string_set *set, mv_bytes member, uint32_t hash) {
  const struct mv_strings *self = set->strings;
  if (self && self->slots) {
    uint32_t mask = self->slot_count - 1;
    for (uint32_t at = hash & mask; self->slots[at].place; at = (at + 1) & mask) {
      if (self->slots[at].hash == hash && is_at(self, self->slots[at].place - 1, member))
        return true;
    }
    return false;
  }
  for (mv_reader members = mv_reader_of(mv_string_set_list(set)); members.left;) {
    if (mv_bytes_equal(mv_get_sized(&members), member))
      return true;
  }
  return false;
}

void mv_string_set_add(mv_string_set *set, mv_bytes member, mv_status *status) {
  uint32_t hash = (uint32_t)mv_hash(member);
  if (!contains(set, member, hash))
    append(set, member, hash, status);
}

/* A look-up in a large set misses the cache twice: for the slot, and for the bytes. Asking for
 * those of a whole batch first lets the misses overlap. */
static void add_batch(mv_string_set *set, const mv_bytes *members, size_t count,
                      mv_status *status) {
  const struct mv_strings *self = set->strings;
  const slot *slots = self ? self->slots : nullptr;
  uint32_t hashes[BATCH];
  for (size_t i = 0; i < count; i++) {
    hashes[i] = (uint32_t)mv_hash(members[i]);
    if (slots)
      __builtin_prefetch(&slots[hashes[i] & (self->slot_count - 1)]);
  }
  for (size_t i = 0; slots && i < count; i++)
    __builtin_prefetch(self->bytes + slots[hashes[i] & (self->slot_count - 1)].place);
  for (size_t i = 0; i < count; i++) {
    if (!contains(set, members[i], hashes[i]))
      append(set, members[i], hashes[i], status);
  }
}

void mv_string_set_add_list(mv_string_set *set, mv_bytes list, mv_string_claim *claim,
                            void *context, mv_status *status) {
  for (mv_reader reader = mv_reader_of(list); reader.left && mv_ok(status);) {
    mv_bytes members[BATCH];
    size_t count = 0;
    while (count < BATCH && reader.left && !reader.failed) {
      members[count] = mv_get_sized(&reader);
      count += !claim || !claim(context, members[count], status);
    }
    if (mv_reader_check(&reader, status))
      add_batch(set, members, count, status);
  }
}

void mv_string_set_free(mv_string_set *set) {
  if (set->strings)
    sqlite3_free(set->strings->slots);
  sqlite3_free(set->strings);
  set->strings = nullptr;
}
