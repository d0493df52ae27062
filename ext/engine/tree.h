/* Editing a view's tree. Only the nodes that are touched are loaded, and nothing is written before
 * mv_tree_store(), so the work can be done outside the write lock.
 *
 * The tree is copied on write: new blocks are stored, then the root that points to them, and then
 * the old blocks are deleted. Whichever of those writes is the last to succeed, the view is sound.
 */
#ifndef MV_ENGINE_TREE_H
#define MV_ENGINE_TREE_H

#include "engine/view.h"

typedef struct mv_tree_node {
  mv_entry entry;
  MV_LIST(struct mv_tree_node *) children;
  bool loaded;
} mv_tree_node;

typedef struct mv_staged_block {
  int64_t id;
  mv_block *block;
} mv_staged_block;

typedef struct mv_tree {
  mv_block_store store;
  mv_status *status;
  mv_arena arena; /* also for the keys of the shards that are put in */
  mv_tree_node root;
  bool edited;
  int64_t next_id;
  MV_LIST(mv_staged_block) staged;
  MV_LIST(int64_t) garbage;
  mv_buffer sealed_root;
} mv_tree;

/* `root` is a stored directory, or empty. Close the tree in any case. */
bool mv_tree_open(mv_tree *tree, mv_block_store store, mv_bytes root, mv_status *status);
void mv_tree_close(mv_tree *tree);

/* Says whether a shard, or a tier that may hold one, is looked for. */
typedef struct mv_shard_test {
  bool (*passes)(const struct mv_shard_test *self, const mv_entry *entry);
} mv_shard_test;

/* The last shard that ends below `key` (NULL: the last of all), and the first that ends above it
 * (NULL: the first of all). A NULL test passes all. `shards` is 0 in the result if there is none.
 */
mv_entry mv_tree_before(mv_tree *tree, mv_value key, const mv_shard_test *test);
mv_entry mv_tree_after(mv_tree *tree, mv_value key, const mv_shard_test *test);

/* Adds a shard, or replaces the one that ends at the same key. Its values must outlive the tree. */
void mv_tree_put(mv_tree *tree, mv_entry shard);
void mv_tree_remove(mv_tree *tree, mv_value last);

/* Notes a write in each shard that the keys reach into. */
void mv_tree_mark(mv_tree *tree, const mv_keys *keys);

/* A block to be stored with the tree. Empty bytes give no reference. */
mv_reference mv_tree_stage(mv_tree *tree, mv_bytes bytes);

/* A span whose values are in the tree's arena. */
mv_time_span mv_tree_keep_span(mv_tree *tree, mv_time_span span);

/* Ends the editing: forms tiers and, given the view, makes the cells that they lack. */
bool mv_tree_seal(mv_tree *tree, mv_view *view);

/* Writes a sealed tree, if it was edited. */
bool mv_tree_store(mv_tree *tree);

/* Calls back for every entry below `entries` in key order, tiers before their children. A tier gets
 * those too. The walk ends when the status turns bad. */
typedef struct mv_tree_walk {
  void (*visit)(struct mv_tree_walk *self, const mv_entry *entry, mv_value after,
                const mv_entries *children);
  mv_block_store store;
  mv_status *status;
} mv_tree_walk;

void mv_walk_tree(mv_tree_walk *walk, const mv_entries *entries, mv_value after);

#endif
