#include "engine/tree.h"

#include "engine/tier.h"

static mv_tree_node *new_node(mv_tree *tree, mv_entry entry) {
  mv_tree_node *node = MV_NEW(&tree->arena, mv_tree_node, 1, tree->status);
  if (node)
    node->entry = entry;
  return node;
}

static bool insert_child(mv_tree *tree, mv_tree_node *parent, size_t index, mv_tree_node *child) {
  if (!child || !MV_ARENA_PUSH(&tree->arena, parent->children, child, tree->status))
    return false;
  mv_tree_node **items = parent->children.items;
  memmove(items + index + 1, items + index,
          (parent->children.count - 1 - index) * sizeof(mv_tree_node *));
  items[index] = child;
  return true;
}

static void remove_children(mv_tree_node *parent, size_t index, size_t count) {
  mv_tree_node **items = parent->children.items;
  parent->children.count -= count;
  memmove(items + index, items + index + count,
          (parent->children.count - index) * sizeof(mv_tree_node *));
}

static void read_children(mv_tree *tree, mv_tree_node *node, mv_bytes directory) {
  directory.data =
      (const uint8_t *)mv_arena_copy(&tree->arena, directory.data, directory.size, tree->status);
  if (!directory.data)
    return;
  mv_entries entries = mv_get_directory(directory, node->entry.level, &tree->arena, tree->status);
  for (size_t i = 0; i < entries.count; i++)
    insert_child(tree, node, node->children.count, new_node(tree, entries.items[i]));
  if (!entries.count && node != &tree->root)
    mv_fail_damaged(tree->status);
}

static bool load(mv_tree *tree, mv_tree_node *node) {
  if (!node->loaded) {
    mv_block *block = mv_block_load(&tree->store, node->entry.children, tree->status);
    if (block)
      read_children(tree, node, block->bytes);
    mv_cache_unpin(tree->store.cache, block, false); /* an edit would leave it there unused */
    node->loaded = true;
  }
  return mv_ok(tree->status);
}

/* Brings a tier's entry in line with its children. It keeps its blocks. */
static void sum_up(mv_tree_node *node) {
  mv_entry total = {
      .level = node->entry.level, .cells = node->entry.cells, .children = node->entry.children};
  for (size_t i = 0; i < node->children.count; i++)
    mv_entry_add(&total, &node->children.items[i]->entry);
  node->entry = total;
}

bool mv_tree_open(mv_tree *tree, mv_block_store store, mv_bytes root, mv_status *status) {
  *tree = (mv_tree){
      .store = store, .status = status, .root = {.entry = {.level = MV_MAX_LEVEL}, .loaded = true}};
  if (root.size && !mv_seal_holds(root))
    mv_fail_damaged(status);
  if (root.size && mv_ok(status))
    read_children(tree, &tree->root, root);
  sum_up(&tree->root);
  return mv_ok(status);
}

void mv_tree_close(mv_tree *tree) {
  for (size_t i = 0; i < tree->staged.count; i++)
    mv_cache_unpin(tree->store.cache, tree->staged.items[i].block, false);
  sqlite3_free(tree->staged.items);
  sqlite3_free(tree->garbage.items);
  mv_buffer_free(&tree->sealed_root);
  mv_arena_free(&tree->arena);
  *tree = (mv_tree){};
}

static void discard(mv_tree *tree, mv_reference *reference) {
  if (reference->id)
    (void)MV_PUSH(tree->garbage, reference->id, tree->status);
  *reference = (mv_reference){};
}

/* Something below the node has changed, so its blocks no longer hold. */
static void touch(mv_tree *tree, mv_tree_node *node) {
  discard(tree, &node->entry.cells);
  discard(tree, &node->entry.children);
  for (size_t i = node->children.count; i-- > 0;) {
    if (!node->children.items[i]->entry.shards)
      remove_children(node, i, 1);
  }
  sum_up(node);
  tree->edited = true;
}

static const mv_entry *find(mv_tree *tree, mv_tree_node *node, const mv_value *key, bool before,
                            const mv_shard_test *test) {
  static const mv_value open_end = {};
  size_t count = load(tree, node) ? node->children.count : 0;
  for (size_t step = 0; step < count; step++) {
    size_t i = before ? count - 1 - step : step;
    mv_tree_node *child = node->children.items[i];
    /* A tier starts above its left neighbour's last key. */
    const mv_value *edge = &child->entry.last;
    if (before && child->entry.level)
      edge = i ? &node->children.items[i - 1]->entry.last : &open_end;
    bool reaches =
        before ? key->type == MV_NULL || mv_key_is_after(key, edge) : mv_key_is_after(edge, key);
    if (!reaches || (test && !test->passes(test, &child->entry)))
      continue;
    const mv_entry *found =
        child->entry.level ? find(tree, child, key, before, test) : &child->entry;
    if (found)
      return found;
  }
  return nullptr;
}

mv_entry mv_tree_before(mv_tree *tree, mv_value key, const mv_shard_test *test) {
  const mv_entry *found = find(tree, &tree->root, &key, true, test);
  return found ? *found : (mv_entry){};
}

mv_entry mv_tree_after(mv_tree *tree, mv_value key, const mv_shard_test *test) {
  const mv_entry *found = find(tree, &tree->root, &key, false, test);
  return found ? *found : (mv_entry){};
}

/* An entry of no shards removes the one that ends at its key. */
static void put(mv_tree *tree, mv_tree_node *node, const mv_entry *shard) {
  if (!load(tree, node))
    return;
  size_t i = 0;
  while (i < node->children.count &&
         mv_key_is_after(&shard->last, &node->children.items[i]->entry.last))
    i++;
  mv_tree_node *child = i < node->children.count ? node->children.items[i] : nullptr;
  if (child && child->entry.level) {
    put(tree, child, shard);
  } else if (child && !mv_key_is_after(&child->entry.last, &shard->last)) {
    if (child->entry.cells.id != shard->cells.id)
      discard(tree, &child->entry.cells);
    child->entry = *shard;
  } else {
    insert_child(tree, node, i, new_node(tree, *shard));
  }
  touch(tree, node);
}

void mv_tree_put(mv_tree *tree, mv_entry shard) {
  shard.shards = 1;
  shard.settled = true;
  put(tree, &tree->root, &shard);
}

void mv_tree_remove(mv_tree *tree, mv_value last) {
  put(tree, &tree->root, &(mv_entry){.last = last});
}

static bool mark_shard(mv_entry *shard, const mv_keys *keys) {
  mv_keys before = shard->written;
  mv_keys_merge(&shard->written, keys);
  shard->changed = !shard->unbuilt && !shard->held;
  return !mv_value_identical(&before.least, &shard->written.least) ||
         !mv_value_identical(&before.greatest, &shard->written.greatest);
}

static bool mark(mv_tree *tree, mv_tree_node *node, const mv_keys *keys) {
  bool changed = false;
  for (size_t i = 0; load(tree, node) && i < node->children.count; i++) {
    mv_tree_node *child = node->children.items[i];
    if (mv_key_is_after(&keys->least, &child->entry.last))
      continue;
    changed |= child->entry.level ? mark(tree, child, keys) : mark_shard(&child->entry, keys);
    if (!mv_key_is_after(&keys->greatest, &child->entry.last))
      break;
  }
  if (changed)
    touch(tree, node);
  return changed;
}

void mv_tree_mark(mv_tree *tree, const mv_keys *keys) {
  mark(tree, &tree->root, keys);
}

mv_reference mv_tree_stage(mv_tree *tree, mv_bytes bytes) {
  if (!bytes.size || !mv_ok(tree->status))
    return (mv_reference){};
  if (!tree->next_id)
    tree->next_id = mv_blocks_next_id(&tree->store, tree->status);
  if (!MV_RESERVE(tree->staged, tree->staged.count + 1, tree->status))
    return (mv_reference){};
  mv_block *block = mv_block_stage(&tree->store, bytes, tree->status);
  if (!block)
    return (mv_reference){};
  tree->staged.items[tree->staged.count++] = (mv_staged_block){tree->next_id, block};
  return (mv_reference){tree->next_id++, mv_checksum(bytes)};
}

mv_time_span mv_tree_keep_span(mv_tree *tree, mv_time_span span) {
  span.least = mv_value_keep(span.least, &tree->arena, tree->status);
  span.greatest = mv_value_keep(span.greatest, &tree->arena, tree->status);
  return span;
}

/* A new tier over the first MV_FAN_OUT children of `from` that start at `index`. */
static mv_tree_node *take_children(mv_tree *tree, mv_tree_node *from, size_t index) {
  mv_tree_node *tier =
      new_node(tree, (mv_entry){.level = from->children.items[index]->entry.level + 1});
  for (size_t i = 0; tier && i < MV_FAN_OUT; i++)
    insert_child(tree, tier, tier->children.count, from->children.items[index + i]);
  if (!tier || !mv_ok(tree->status))
    return nullptr;
  remove_children(from, index, MV_FAN_OUT);
  tier->loaded = true;
  touch(tree, tier);
  return tier;
}

static void split_overfull(mv_tree *tree, mv_tree_node *node) {
  for (size_t i = 0; i < node->children.count && mv_ok(tree->status); i++) {
    mv_tree_node *child = node->children.items[i];
    if (!child->entry.level || child->entry.children.id)
      continue;
    split_overfull(tree, child);
    while (child->children.count > 2 * (size_t)MV_FAN_OUT &&
           insert_child(tree, node, i, take_children(tree, child, 0)))
      i++;
    sum_up(child);
  }
}

/* The root's levels never rise from left to right. The last shard may still grow, so it stays out.
 */
static void form_tiers(mv_tree *tree) {
  mv_tree_node *root = &tree->root;
  for (size_t i = 0; i + MV_FAN_OUT <= root->children.count && mv_ok(tree->status);) {
    int level = root->children.items[i]->entry.level;
    bool full = root->children.items[i + MV_FAN_OUT - 1]->entry.level == level &&
                (level || i + MV_FAN_OUT < root->children.count) && level + 1 < MV_MAX_LEVEL;
    if (full && insert_child(tree, root, i, take_children(tree, root, i)))
      i = i < MV_FAN_OUT ? 0 : i - MV_FAN_OUT + 1;
    else
      i++;
  }
}

static void seal_tier(mv_tree *tree, mv_tree_node *node, mv_view *view);

/* Returns the node's entries as they are to be stored. */
static mv_entries seal_children(mv_tree *tree, mv_tree_node *node, mv_view *view) {
  mv_entries entries = {};
  for (size_t i = 0; load(tree, node) && i < node->children.count; i++) {
    mv_tree_node *child = node->children.items[i];
    if (child->entry.level && (!child->entry.children.id || (view && !child->entry.settled)))
      seal_tier(tree, child, view);
    (void)MV_ARENA_PUSH(&tree->arena, entries, child->entry, tree->status);
  }
  return entries;
}

static void seal_tier(mv_tree *tree, mv_tree_node *node, mv_view *view) {
  mv_entries children = seal_children(tree, node, view);
  if (!mv_ok(tree->status))
    return;
  touch(tree, node);
  mv_entry *entry = &node->entry;
  entry->settled = view || !mv_entry_is_current(entry);
  for (size_t i = 0; i < children.count; i++)
    entry->settled &= children.items[i].settled;
  mv_buffer bytes = {};
  mv_put_directory(&bytes, children.items, children.count);
  if (mv_buffer_check(&bytes, tree->status))
    entry->children = mv_tree_stage(tree, mv_buffer_bytes(&bytes));
  bytes.size = 0;
  if (view && mv_entry_is_current(entry) && mv_ok(tree->status))
    mv_put_tier(&bytes, view, &tree->store, &children, nullptr, tree->status);
  entry->cells = mv_tree_stage(tree, mv_buffer_bytes(&bytes));
  mv_buffer_free(&bytes);
}

bool mv_tree_seal(mv_tree *tree, mv_view *view) {
  split_overfull(tree, &tree->root);
  form_tiers(tree);
  mv_entries root = seal_children(tree, &tree->root, view);
  if (tree->edited && root.count && mv_ok(tree->status))
    mv_put_directory(&tree->sealed_root, root.items, root.count);
  return mv_buffer_check(&tree->sealed_root, tree->status);
}

/* Upkeep goes on after a failure, and blocks that no root points to would stay for ever. */
static void unstore(mv_tree *tree) {
  mv_status status = {};
  if (sqlite3_txn_state(mv_database_handle(tree->store.database), tree->store.schema) !=
      SQLITE_TXN_WRITE)
    return;
  for (size_t i = 0; i < tree->staged.count; i++)
    mv_block_delete(&tree->store, tree->staged.items[i].id, &status);
  mv_status_clear(&status);
}

bool mv_tree_store(mv_tree *tree) {
  if (!tree->edited || !mv_ok(tree->status))
    return mv_ok(tree->status);
  for (size_t i = 0; i < tree->staged.count; i++)
    mv_block_write(&tree->store, tree->staged.items[i].id, tree->staged.items[i].block->bytes,
                   tree->status);
  mv_record_store records = {tree->store.database, tree->store.schema};
  mv_record_set(&records, tree->store.view,
                tree->store.history ? MV_RECORD_HISTORY : MV_RECORD_ROOT,
                mv_blob(mv_buffer_bytes(&tree->sealed_root)), tree->status);
  if (tree->status->code == SQLITE_FULL)
    unstore(tree);
  for (size_t i = 0; i < tree->garbage.count; i++)
    mv_block_delete(&tree->store, tree->garbage.items[i], tree->status);
  return mv_ok(tree->status);
}

void mv_walk_tree(mv_tree_walk *walk, const mv_entries *entries, mv_value after) {
  for (size_t i = 0; i < entries->count && mv_ok(walk->status); i++) {
    const mv_entry *entry = &entries->items[i];
    mv_block *block;
    mv_entries children = mv_children_load(&walk->store, entry, &block, walk->status);
    if (mv_ok(walk->status))
      walk->visit(walk, entry, after, &children);
    mv_walk_tree(walk, &children, after);
    mv_cache_unpin(walk->store.cache, block, true);
    after = entry->last;
  }
}
