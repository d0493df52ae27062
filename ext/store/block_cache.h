/* Blocks whose checksums have been verified, kept in memory. A block is looked up by its checksum,
 * so no write or rollback can make an entry wrong. */
#ifndef MV_STORE_BLOCK_CACHE_H
#define MV_STORE_BLOCK_CACHE_H

#include "format/directory.h"

typedef struct mv_block {
  mv_bytes bytes;
  mv_entries entries; /* of a directory, once they have been read */
  uint64_t key;
  int pins;
  struct mv_block *next; /* with the same low bits of the key */
  struct mv_block *newer, *older;
} mv_block;

/* All zeros is empty. */
typedef struct mv_block_cache {
  mv_block **chains;
  mv_block *newest, *oldest;
  size_t bytes;
} mv_block_cache;

/* Both pin the block, which then stays until it is unpinned. Adding copies the bytes. */
mv_block *mv_cache_find(mv_block_cache *cache, uint64_t key);
mv_block *mv_cache_add(mv_block_cache *cache, uint64_t key, mv_bytes bytes, mv_status *status);

/* The entries of a pinned block, which last as long as it does. Each is below `level_limit`. */
mv_entries mv_cached_entries(mv_block_cache *cache, mv_block *block, int level_limit,
                             mv_status *status);

/* Without `keep`, a block that nobody else has pinned is dropped at once. Accepts NULL. */
void mv_cache_unpin(mv_block_cache *cache, mv_block *block, bool keep);

void mv_cache_free(mv_block_cache *cache);

#endif
