/* The tree of a view. Its leaves are shards and its inner nodes are tiers; a directory lists the
 * children of one node in key order. An entry covers the keys after its left neighbour's `last` up
 * to its own, so the entries tile the key space below the tail.
 *
 *   directory = block of: varint(count) spans count * entry
 *   entry     = value(last) byte(level) byte(settled) reference(cells) reference(children)
 *               varint(base rows) varint(cells) varint(extent)
 *               varint(shards) varint(changed) varint(unbuilt) varint(held)
 *               value(least written key) value(greatest written key)
 *   reference = varint(id) [u64(checksum), unless the id is 0] */
#ifndef MV_FORMAT_DIRECTORY_H
#define MV_FORMAT_DIRECTORY_H

#include "format/seal.h"
#include "format/span.h"

enum {
  MV_FAN_OUT = 16,
  MV_MAX_LEVEL = 16, /* 16^16 shards are more than there are rowids */
};

static constexpr int64_t MV_MOST_EXTENT = (int64_t)1 << 43;

/* The keys from `least` to `greatest`, both included. NULLs make it empty. */
typedef struct mv_keys {
  mv_value least, greatest;
} mv_keys;

typedef MV_LIST(mv_keys) mv_key_list;

/* The keys above `after` up to `last`. NULL leaves an end open. */
typedef struct mv_range {
  mv_value after, last;
} mv_range;

typedef struct mv_entry {
  mv_value last;
  int level;             /* 0 for a shard */
  bool settled;          /* no tier here or below is current and still waits for its cells */
  mv_reference cells;    /* a changed shard keeps them for their zones; a stale tier has none */
  mv_reference children; /* of a tier */
  int64_t base_rows;     /* also those that WHERE rejects, when last counted */
  int64_t cell_count;    /* in the shards, when last built */
  int64_t extent; /* the seconds that the shards span, added up: more than `span` if they overlap */
  int64_t shards;
  int64_t changed; /* shards written to since they were built */
  int64_t unbuilt;
  int64_t held;      /* unbuilt, and left so until a rebuild: WITH NO DATA */
  mv_keys written;   /* of a shard, since it was last counted */
  mv_time_span span; /* when last built */
} mv_entry;

typedef MV_LIST(mv_entry) mv_entries;

static inline bool mv_entry_is_current(const mv_entry *entry) {
  return !entry->changed && !entry->unbuilt && !entry->held;
}

/* Widens `into`. */
void mv_keys_merge(mv_keys *into, const mv_keys *from);

/* Whether `key`, which is not NULL, lies beyond the lower bound `after`. */
static inline bool mv_key_is_after(const mv_value *key, const mv_value *after) {
  return mv_value_compare(key, after, nullptr) > 0;
}

/* Adds an entry's counts and span to those of its parent. */
void mv_entry_add(mv_entry *total, const mv_entry *next);

void mv_put_directory(mv_buffer *buffer, const mv_entry *entries, size_t count);

/* The entries live in the arena and borrow from the block. Each has a level below `level_limit`. */
mv_entries mv_get_directory(mv_bytes block, int level_limit, mv_arena *arena, mv_status *status);

#endif
