#include "store/block_cache.h"

/* The budget holds the shards of some fifteen million rows with a hundred groups. */
enum { BUDGET = 16 << 20, CHAINS = 2048 };

static void unlink_block(mv_block_cache *cache, mv_block *block) {
  *(block->newer ? &block->newer->older : &cache->newest) = block->older;
  *(block->older ? &block->older->newer : &cache->oldest) = block->newer;
}

static mv_block *pin_as_newest(mv_block_cache *cache, mv_block *block) {
  block->newer = nullptr;
  block->older = cache->newest;
  *(cache->newest ? &cache->newest->newer : &cache->oldest) = block;
  cache->newest = block;
  block->pins++;
  return block;
}

static void drop(mv_block_cache *cache, mv_block *block) {
  mv_block **link = &cache->chains[block->key % CHAINS];
  while (*link != block)
    link = &(*link)->next;
  *link = block->next;
  unlink_block(cache, block);
  cache->bytes -= sizeof *block + block->bytes.size + block->entries.count * sizeof(mv_entry);
  sqlite3_free(block->entries.items);
  sqlite3_free(block);
}

mv_block *mv_cache_find(mv_block_cache *cache, uint64_t key) {
  mv_block *block = cache->chains ? cache->chains[key % CHAINS] : nullptr;
  while (block && block->key != key)
    block = block->next;
  if (!block)
    return nullptr;
  unlink_block(cache, block);
  return pin_as_newest(cache, block);
}

mv_block *mv_cache_add(mv_block_cache *cache, uint64_t key, mv_bytes bytes, mv_status *status) {
  for (mv_block *block = cache->oldest; block && cache->bytes + bytes.size > BUDGET;) {
    mv_block *newer = block->newer;
    if (!block->pins)
      drop(cache, block);
    block = newer;
  }
  if (!cache->chains)
    cache->chains = mv_allocate(CHAINS * sizeof(mv_block *), status);
  mv_block *block = cache->chains ? sqlite3_malloc64(sizeof *block + bytes.size) : nullptr;
  if (!block) {
    mv_fail_memory(status);
    return nullptr;
  }
  *block = (mv_block){.bytes = {memcpy(block + 1, bytes.data, bytes.size), bytes.size},
                      .key = key,
                      .next = cache->chains[key % CHAINS]};
  cache->chains[key % CHAINS] = block;
  cache->bytes += sizeof *block + bytes.size;
  return pin_as_newest(cache, block);
}

mv_entries mv_cached_entries(mv_block_cache *cache, mv_block *block, int level_limit,
                             mv_status *status) {
  if (!block->entries.count) {
    mv_arena arena = {};
    mv_entries read = mv_get_directory(block->bytes, MV_MAX_LEVEL, &arena, status);
    size_t size = read.count * sizeof *read.items;
    if (size && MV_RESERVE(block->entries, read.count, status)) {
      memcpy(block->entries.items, read.items, size);
      block->entries.count = read.count;
      cache->bytes += size;
    }
    mv_arena_free(&arena);
  }
  for (size_t i = 0; i < block->entries.count; i++) {
    if (block->entries.items[i].level >= level_limit)
      mv_fail_damaged(status);
  }
  return mv_ok(status) ? block->entries : (mv_entries){};
}

void mv_cache_unpin(mv_block_cache *cache, mv_block *block, bool keep) {
  if (block && --block->pins == 0 && (!keep || block->bytes.size > BUDGET / 2))
    drop(cache, block);
}

void mv_cache_free(mv_block_cache *cache) {
  while (cache->oldest)
    drop(cache, cache->oldest);
  sqlite3_free(cache->chains);
  cache->chains = nullptr;
}
