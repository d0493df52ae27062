#include "store/blocks.h"

#include "base/hash.h"

static constexpr int64_t SERIALS = (int64_t)1 << 40;

/* With the schema in the key, one attached file cannot pass a block off as another's. */
static uint64_t cache_key(const mv_block_store *store, uint64_t checksum) {
  return mv_hash_text(checksum, store->schema);
}

static int64_t first_id(const mv_block_store *store) {
  return (2 * store->view + store->history) * SERIALS;
}

/* A statement with the store's first and last ids as ?1 and ?2. */
static mv_statement prepare(const mv_block_store *store, const char *format, mv_status *status) {
  mv_statement statement = mv_prepare(store->database, status, format, store->schema);
  mv_bind(&statement, 1, mv_integer(first_id(store)));
  mv_bind(&statement, 2, mv_integer(first_id(store) + SERIALS - 1));
  return statement;
}

mv_block *mv_block_load(const mv_block_store *store, mv_reference reference, mv_status *status) {
  uint64_t key = cache_key(store, reference.checksum);
  mv_block *block = mv_ok(status) ? mv_cache_find(store->cache, key) : nullptr;
  if (block)
    return block;
  mv_statement select =
      mv_prepare(store->database, status, "SELECT data FROM \"%w\"._mview_blocks WHERE id = ?1",
                 store->schema);
  mv_bind(&select, 1, mv_integer(reference.id));
  mv_value data = mv_step(&select) ? mv_column_value(&select, 0) : (mv_value){};
  mv_bytes bytes = mv_value_bytes(&data);
  if (mv_checksum(bytes) == reference.checksum && mv_seal_holds(bytes))
    block = mv_cache_add(store->cache, key, bytes, status);
  else
    mv_fail_damaged(status);
  mv_finish(&select);
  return block;
}

mv_entries mv_children_load(const mv_block_store *store, const mv_entry *tier, mv_block **pinned,
                            mv_status *status) {
  *pinned = tier->level ? mv_block_load(store, tier->children, status) : nullptr;
  return *pinned ? mv_cached_entries(store->cache, *pinned, tier->level, status) : (mv_entries){};
}

mv_block *mv_block_stage(const mv_block_store *store, mv_bytes bytes, mv_status *status) {
  return mv_cache_add(store->cache, cache_key(store, mv_checksum(bytes)), bytes, status);
}

static int64_t select_integer(const mv_block_store *store, const char *format, mv_status *status) {
  mv_statement select = prepare(store, format, status);
  int64_t result = mv_step(&select) ? mv_column_integer(&select, 0) : 0;
  mv_finish(&select);
  return result;
}

int64_t mv_blocks_next_id(const mv_block_store *store, mv_status *status) {
  return 1 + select_integer(store,
                            "SELECT coalesce((SELECT max(id) FROM \"%w\"._mview_blocks "
                            "WHERE id BETWEEN ?1 AND ?2), ?1)",
                            status);
}

/* INSERT ... SELECT gets a statement journal, so that a full disk undoes only this statement and
 * not the transaction that upkeep is a guest in. */
bool mv_block_write(const mv_block_store *store, int64_t id, mv_bytes bytes, mv_status *status) {
  mv_statement insert = mv_prepare(store->database, status,
                                   "INSERT INTO \"%w\"._mview_blocks SELECT ?1, ?2", store->schema);
  mv_bind(&insert, 1, mv_integer(id));
  mv_bind(&insert, 2, mv_blob(bytes));
  return mv_run(&insert);
}

bool mv_block_delete(const mv_block_store *store, int64_t id, mv_status *status) {
  mv_statement delete = prepare(
      store, "DELETE FROM \"%w\"._mview_blocks WHERE id BETWEEN max(?1, ?3) AND min(?2, ?3)",
      status);
  mv_bind(&delete, 3, mv_integer(id));
  return mv_run(&delete);
}

bool mv_blocks_clear(const mv_block_store *store, mv_status *status) {
  mv_statement delete =
      prepare(store, "DELETE FROM \"%w\"._mview_blocks WHERE id BETWEEN abs(?1) AND ?2", status);
  return mv_run(&delete);
}

int64_t mv_blocks_size(const mv_block_store *store, mv_status *status) {
  return select_integer(
      store, "SELECT sum(length(data)) FROM \"%w\"._mview_blocks WHERE id BETWEEN ?1 AND ?2",
      status);
}
