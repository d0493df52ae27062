/* What all the views of one base table share: the bounds of its shards, and the marks that its
 * triggers leave on them. `base` is the id of the table's capture.
 *
 *   _mview_tables(id, shard_rows, tail, key_index)
 *       `tail` is the greatest bound, or NULL. `key_index` names the index that mview made, if any.
 *   _mview_shards(base, last)
 *       A shard is the keys after one bound up to the next.
 *   _mview_marks(base, whole, last, least, greatest)
 *       With whole = 0, the keys written in the shard that ends at `last`. Each capture also has
 *       one row with whole = 1, which shows that nobody has emptied the table. It holds NULLs, or
 *       every key after a write that may have replaced any row.
 *
 * Shard keys compare as SQL values under BINARY, and are never NULL. Each write to a key up to the
 * tail lies within some mark. Below every key is the least int64 for rowids, and else -Inf. */
#ifndef MV_STORE_SHARDS_H
#define MV_STORE_SHARDS_H

#include "format/directory.h"
#include "store/keys.h"

typedef struct mv_shard_store {
  mv_database *database;
  const char *schema;
  int64_t base;
} mv_shard_store;

/* Appends the marks in no certain order; they may overlap. The list lives in the arena. Fails with
 * MV_DAMAGED if the capture's rows were deleted; inspecting it again then finds the problem. */
bool mv_marks_read(const mv_shard_store *store, mv_key_list *marks, mv_arena *arena,
                   mv_status *status);
/* Whether any table of the schema has a mark. */
bool mv_any_marks(mv_database *database, const char *schema, mv_status *status);

bool mv_marks_clear(const mv_shard_store *store, mv_status *status);

/* The least bound above `after`, or NULL if there is none. A NULL `after` is below every key. */
mv_value mv_shards_next(const mv_shard_store *store, mv_value after, mv_arena *arena,
                        mv_status *status);

/* Makes (after, last] one shard, and moves the tail up if it ends beyond it. Whatever prefix of
 * its writes succeeds, no key that was below the tail escapes marking. */
bool mv_shards_put(const mv_shard_store *store, mv_value after, mv_value last, mv_status *status);

/* Moves the tail down to `last`, or removes every shard if that is NULL. */
bool mv_shards_truncate(const mv_shard_store *store, mv_value last, mv_status *status);

#endif
