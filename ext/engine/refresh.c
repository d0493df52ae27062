#include "engine/refresh.h"

#include "engine/install.h"
#include "engine/key_range.h"
#include "engine/snapshot.h"

static void verify_block(mv_tree_walk *walk, const mv_entry *entry, mv_value, const mv_entries *) {
  if (entry->cells.id)
    mv_cache_unpin(walk->store.cache, mv_block_load(&walk->store, entry->cells, walk->status),
                   false);
}

bool mv_blocks_are_sound(const mv_view *view, const mv_entries *root, bool history,
                         mv_status *status) {
  mv_block_cache cache = {};
  mv_status reading = {};
  mv_tree_walk walk = {verify_block, mv_view_blocks(view, history), &reading};
  walk.store.cache = &cache;
  mv_walk_tree(&walk, root, (mv_value){});
  mv_cache_free(&cache);
  bool sound = mv_ok(&reading);
  if (reading.code != MV_DAMAGED)
    mv_status_move(status, &reading);
  mv_status_clear(&reading);
  return sound;
}

mv_view *mv_heal(mv_view *view, mv_status *status) {
  mv_arena arena = {};
  mv_state state;
  if (mv_view_require(view, status) && mv_state_read(view, &state, &arena, status) &&
      !state.foreign) {
    if (state.problem || (view->damaged && !mv_blocks_are_sound(view, &state.root, false, status)))
      mv_repair(view, status);
    else if (view->capture.outdated)
      mv_renew_triggers(view, status);
    view->damaged = false;
  }
  mv_arena_free(&arena);
  return mv_view_reopen(view, status);
}

static int64_t materialize(mv_view *view, int64_t most, mv_status *status) {
  mv_arena arena = {};
  mv_state state;
  mv_work work = {.allowance = most, .to_last_row = true};
  if (view && mv_state_read(view, &state, &arena, status) && !state.problem) {
    /* To build the newest shards first, all must be known. */
    while (most != INT64_MAX && mv_survey(view, &work, 1024, false, status)) {
    }
    mv_materialize(view, &work, status);
  }
  mv_arena_free(&arena);
  return work.built;
}

int64_t mv_refresh(mv_view *view, int64_t most, mv_status *status) {
  mv_view *healed = mv_heal(view, status);
  int64_t built = materialize(healed, most, status);
  if (healed && status->code == MV_DAMAGED) {
    mv_status_clear(status);
    mv_repair(healed, status);
    mv_view *repaired = mv_view_reopen(healed, status);
    built = materialize(repaired, most, status);
    mv_view_release(repaired);
  }
  mv_view_release(healed);
  return built;
}

int64_t mv_rebuild(mv_view *view, mv_status *status) {
  mv_repair(view, status);
  mv_view *repaired = mv_view_reopen(view, status);
  int64_t built = repaired ? mv_refresh(repaired, INT64_MAX, status) : 0;
  mv_view_release(repaired);
  return built;
}

bool mv_tree_open_marked(mv_tree *tree, const mv_view *view, const mv_state *state,
                         mv_status *status) {
  mv_bytes root = state->root.count ? state->stored_root : (mv_bytes){};
  if (!mv_tree_open(tree, mv_view_blocks(view, false), root, status) || !root.size)
    return mv_ok(status);
  mv_key_list marks = mv_view_marks(view, false, &tree->arena, status);
  for (size_t i = 0; i < marks.count; i++)
    mv_tree_mark(tree, &marks.items[i]);
  return mv_ok(status);
}

mv_progress mv_progress_of(const mv_view *view, const mv_state *state, mv_status *status) {
  if (!mv_ok(&view->fault))
    return (mv_progress){};
  if (view->definition->kind == MV_VIEW_SNAPSHOT)
    return (mv_progress){.shards = 1, .stale_shards = !mv_snapshot_is_current(view, state, status)};
  mv_tree tree;
  mv_tree_open_marked(&tree, view, state, status);
  const mv_entry *all = &tree.root.entry;
  int64_t full = view->problem ? view->options.shard_rows : view->capture.shard_rows;
  int64_t tail =
      mv_count_rows(view, view->problem ? nullptr : &(mv_range){.after = all->last}, status);
  mv_progress progress = {all->shards + tail / full,
                          all->changed + all->unbuilt + all->held + tail / full, all->held,
                          tail % full != 0};
  mv_tree_close(&tree);
  return progress;
}
