/* The blocks of all the views of a schema.
 *
 *   _mview_blocks(id, data)      id = (2 * view + is history) * 2^40 + a serial number
 *
 * So a view's partials are one range of ids, and its retired history another. */
#ifndef MV_STORE_BLOCKS_H
#define MV_STORE_BLOCKS_H

#include "format/seal.h"
#include "store/block_cache.h"
#include "store/database.h"

typedef struct mv_block_store {
  mv_database *database;
  mv_block_cache *cache;
  const char *schema;
  int64_t view;
  bool history;
} mv_block_store;

/* Pinned in the cache. A block that is missing or fails its checksum is damage. NULL on failure. */
mv_block *mv_block_load(const mv_block_store *store, mv_reference reference, mv_status *status);

/* The children of a tier. They last while `*pinned`, which may be NULL, stays pinned. */
mv_entries mv_children_load(const mv_block_store *store, const mv_entry *tier, mv_block **pinned,
                            mv_status *status);

/* Pins a block that is not stored yet, so that it can be loaded already. */
mv_block *mv_block_stage(const mv_block_store *store, mv_bytes bytes, mv_status *status);

/* An id above those of all the store's blocks. */
int64_t mv_blocks_next_id(const mv_block_store *store, mv_status *status);

bool mv_block_write(const mv_block_store *store, int64_t id, mv_bytes bytes, mv_status *status);
bool mv_block_delete(const mv_block_store *store, int64_t id, mv_status *status);
bool mv_blocks_clear(const mv_block_store *store, mv_status *status);

/* The bytes of all the store's blocks. */
int64_t mv_blocks_size(const mv_block_store *store, mv_status *status);

#endif
