#include "engine/work.h"

#include "engine/key_range.h"
#include "engine/snapshot.h"

bool mv_discard_partials(const mv_block_store *store, mv_status *status) {
  mv_record_store records = {store->database, store->schema};
  return mv_record_set(&records, store->view, store->history ? MV_RECORD_HISTORY : MV_RECORD_ROOT,
                       (mv_value){}, status) &&
         mv_blocks_clear(store, status);
}

/* Needs no definition, so it also serves the views that this connection cannot read. */
static void fold_into(const mv_view *surveyed, const mv_record *record, const mv_key_list *marks,
                      mv_status *status) {
  mv_block_store store = mv_view_blocks(surveyed, false);
  store.view = mv_record_integer(record, MV_RECORD_ID);
  mv_status folding = {};
  mv_tree tree;
  mv_tree_open(&tree, store, mv_record_bytes(record, MV_RECORD_ROOT), &folding);
  for (size_t i = 0; i < marks->count; i++)
    mv_tree_mark(&tree, &marks->items[i]);
  /* Even if nothing changes, a batch that was computed before these writes must not be applied. */
  tree.edited = true;
  if (mv_tree_seal(&tree, nullptr))
    mv_tree_store(&tree);
  mv_tree_close(&tree);
  if (folding.code == MV_DAMAGED)
    mv_discard_partials(&store, status);
  else
    mv_status_move(status, &folding);
  mv_status_clear(&folding);
}

/* Marks are shared, so every view of the table takes note before they are cleared. */
static void fold_marks(const mv_view *view, mv_arena *arena, mv_status *status) {
  mv_key_list marks = mv_view_marks(view, false, arena, status);
  if (!marks.count)
    return;
  mv_record_store store = mv_view_records(view);
  mv_records records =
      mv_records_find(&store, MV_RECORD_CAPTURE, mv_integer(view->capture_id), arena, status);
  for (size_t i = 0; i < records.count && mv_ok(status); i++) {
    if (mv_record_is_readable(&records.items[i], status))
      fold_into(view, &records.items[i], &marks, status);
  }
  mv_shard_store shards = mv_view_shards(view);
  if (mv_ok(status))
    mv_marks_clear(&shards, status);
}

/* The next shard of the tail. It ends where another view's does, if that makes a fair shard. */
static mv_cut next_cut(const mv_view *view, mv_value after, mv_arena *arena, mv_status *status) {
  int64_t full = view->capture.shard_rows;
  mv_shard_store shards = mv_view_shards(view);
  mv_value bound = mv_shards_next(&shards, after, arena, status);
  mv_cut own = mv_cut_range(view, (mv_range){.after = after}, full, arena, status);
  if (bound.type != MV_NULL && !mv_value_identical(&bound, &own.last) &&
      mv_shards_next(&shards, bound, arena, status).type != MV_NULL) {
    mv_cut shared = mv_cut_range(view, (mv_range){after, bound}, 2 * full + 1, arena, status);
    if (2 * shared.rows > full && shared.rows <= 2 * full)
      return (mv_cut){shared.last, shared.rows, true};
  }
  return own;
}

/* Counting a shard's rows takes a sixth of the time of building it. After a shard whose rowids have
 * no gap, the next few are taken to have none. Building finds out, where it sees every row. */
static mv_cut guess_cut(const mv_view *view, mv_tree *tree, const mv_entry *last, int *guesses) {
  enum { MOST_GUESSES = 8, LEAST_ROWS = 1024 };
  int64_t full = view->capture.shard_rows;
  if (!view->capture.key_is_rowid || view->definition->filter || full < LEAST_ROWS ||
      last->base_rows != full || last->last.integer > INT64_MAX - full ||
      ++*guesses % (MOST_GUESSES + 1) == 0)
    return (mv_cut){};
  mv_value start = mv_tree_before(tree, last->last, nullptr).last;
  if (start.type == MV_NULL ||
      (uint64_t)last->last.integer - (uint64_t)start.integer != (uint64_t)full)
    return (mv_cut){};
  mv_range end = {mv_integer(last->last.integer + full - 1), mv_integer(last->last.integer + full)};
  bool exists = mv_cut_range(view, end, 1, &tree->arena, tree->status).full;
  return exists ? (mv_cut){end.last, full, true} : (mv_cut){};
}

static bool has_rows_after(const mv_view *view, mv_value key, mv_tree *tree) {
  return mv_cut_range(view, (mv_range){.after = key}, 1, &tree->arena, tree->status).rows > 0;
}

/* How many rows the tail lacks at least to fill a shard, as far as its rowids tell. */
static int64_t rows_lacking(const mv_view *view, mv_tree *tree, const mv_entry *last) {
  uint64_t full = (uint64_t)view->capture.shard_rows;
  if (!view->capture.key_is_rowid || last->base_rows < view->capture.shard_rows)
    return 0;
  mv_value top = mv_last_key(view, &tree->arena, tree->status);
  uint64_t most = (uint64_t)top.integer - (uint64_t)last->last.integer;
  return mv_key_is_after(&top, &last->last) && most < full ? (int64_t)(full - most) : 0;
}

/* A last shard that is not full takes in the first rows of the tail, so that refreshing often does
 * not leave a trail of small shards. */
static bool add_shard(const mv_view *view, mv_work *work, mv_tree *tree, bool held, int *guesses) {
  int64_t full = view->capture.shard_rows;
  mv_entry last = mv_tree_before(tree, (mv_value){}, nullptr);
  mv_value after = last.last;
  if (!work->to_last_row && (work->rows_to_fill = rows_lacking(view, tree, &last)))
    return false;
  bool grows =
      last.shards && !last.held && last.base_rows < full && has_rows_after(view, last.last, tree);
  mv_cut cut = {};
  if (grows) {
    after = mv_tree_before(tree, last.last, nullptr).last;
    cut = mv_cut_range(view, (mv_range){.after = after}, full, &tree->arena, tree->status);
    grows = mv_key_is_after(&cut.last, &last.last);
  }
  if (!grows) {
    after = last.last;
    cut = guess_cut(view, tree, &last, guesses);
    if (!cut.rows)
      cut = next_cut(view, after, &tree->arena, tree->status);
  }
  work->rows_to_fill = full - cut.rows - (!cut.rows && last.base_rows < full ? last.base_rows : 0);
  if (!cut.rows || (!cut.full && !work->to_last_row))
    return false;
  bool was_built = grows && !last.unbuilt;
  if (grows)
    mv_tree_remove(tree, last.last);
  mv_tree_put(tree, (mv_entry){.last = cut.last,
                               .base_rows = cut.rows,
                               .changed = was_built,
                               .unbuilt = !was_built && !held,
                               .held = !was_built && held});
  mv_shard_store shards = mv_view_shards(view);
  return mv_ok(tree->status) && mv_shards_put(&shards, after, cut.last, tree->status);
}

bool mv_survey(mv_view *view, mv_work *work, int64_t most, bool held, mv_status *status) {
  if (view->definition->kind == MV_VIEW_SNAPSHOT) {
    mv_snapshot_survey(view, status);
    return false;
  }
  mv_arena arena = {};
  mv_state state;
  mv_tree tree;
  int64_t added = 0;
  int guesses = 0;
  fold_marks(view, &arena, status);
  mv_state_read(view, &state, &arena, status);
  mv_tree_open(&tree, mv_view_blocks(view, false), state.stored_root, status);
  while (added < most && mv_ok(status) && add_shard(view, work, &tree, held, &guesses))
    added++;
  if (added && mv_tree_seal(&tree, nullptr))
    mv_tree_store(&tree);
  mv_tree_close(&tree);
  mv_arena_free(&arena);
  return added && mv_ok(status);
}
