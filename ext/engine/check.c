#include "engine/check.h"

#include "engine/builder.h"
#include "engine/refresh.h"
#include "engine/snapshot.h"
#include "engine/tier.h"

/* Building is deterministic, so a block is checked by making it again and comparing checksums. The
 * rows go into the stored block's own buckets, since a zone's rules may have changed meanwhile. */
typedef struct checker {
  mv_tree_walk walk;
  mv_slicer slicer;
  mv_cell_block stored;
  mv_view *view;
  mv_builder *builder;
  mv_key_list marks;
  size_t next_mark;
  mv_names problems;
  mv_arena *arena;
} checker;

static uint32_t place_as_stored(mv_slicer *slicer, const mv_time *time, const mv_value *,
                                mv_status *) {
  const checker *self = (const checker *)((char *)slicer - offsetof(checker, slicer));
  uint32_t next =
      mv_bucket_search(&self->stored, mv_just_after(mv_position(time->form, time->instant)));
  return next ? next - 1 : 0;
}

static void put_key(checker *self, mv_buffer *text, mv_value key) {
  key = mv_key_value(self->walk.store.database, key, self->arena, self->walk.status);
  mv_put_quoted(text, &key);
}

static void report(checker *self, const mv_entry *entry, mv_value after, const char *what) {
  mv_buffer text = {};
  mv_put_format(&text, "the partials of the %s ", entry->level ? "tier" : "shard");
  if (after.type != MV_NULL) {
    mv_put_text(&text, "after key ");
    put_key(self, &text, after);
    mv_put_text(&text, " and ");
  }
  mv_put_text(&text, "up to key ");
  put_key(self, &text, entry->last);
  mv_put_format(&text, " %s; mview_rebuild makes them again", what);
  const char *problem = mv_buffer_finish(&text, self->arena, self->walk.status);
  (void)MV_ARENA_PUSH(self->arena, self->problems, problem, self->walk.status);
}

static bool is_marked(checker *self, const mv_value *after, const mv_value *last) {
  const mv_keys *marks = self->marks.items;
  while (self->next_mark < self->marks.count &&
         !mv_key_is_after(&marks[self->next_mark].greatest, after))
    self->next_mark++;
  return self->next_mark < self->marks.count &&
         !mv_key_is_after(&marks[self->next_mark].least, last);
}

static bool matches(checker *self, const mv_entry *entry, mv_value after,
                    const mv_entries *children) {
  if (!entry->level) {
    mv_built built = mv_build(self->builder, (mv_range){after, entry->last});
    return mv_checksum(built.block) == entry->cells.checksum;
  }
  mv_buffer block = {};
  mv_put_tier(&block, self->view, &self->walk.store, children, &self->slicer, self->walk.status);
  bool same = mv_checksum(mv_buffer_bytes(&block)) == entry->cells.checksum;
  mv_buffer_free(&block);
  return same;
}

static void check_entry(mv_tree_walk *walk, const mv_entry *entry, mv_value after,
                        const mv_entries *children) {
  checker *self = (checker *)walk;
  bool in_use = mv_entry_is_current(entry) &&
                (entry->level ? entry->cells.id != 0 : !is_marked(self, &after, &entry->last));
  mv_block *block =
      entry->cells.id ? mv_block_load(&walk->store, entry->cells, walk->status) : nullptr;
  self->stored.bucket_count = 0;
  if (block)
    mv_get_cell_block(block->bytes, &self->stored, walk->status);
  bool differs = in_use && mv_ok(walk->status) && !matches(self, entry, after, children);
  mv_cache_unpin(walk->store.cache, block, false);
  if (walk->status->code == MV_DAMAGED) {
    mv_status_clear(walk->status);
    self->view->damaged = true;
    report(self, entry, after, "are damaged");
  } else if (differs && mv_ok(walk->status)) {
    report(self, entry, after,
           entry->level ? "differ from those below" : "differ from the base table");
  }
}

static void check_tree(checker *self, const mv_state *state, mv_status *status) {
  mv_block_cache cache = {};
  self->walk = (mv_tree_walk){check_entry, mv_view_blocks(self->view, false), status};
  self->walk.store.cache = &cache;
  self->marks = mv_view_marks(self->view, true, self->arena, status);
  self->builder = mv_builder_open_sliced(self->view, &self->slicer, status);
  mv_walk_tree(&self->walk, &state->root, (mv_value){});
  mv_builder_close(self->builder);
  mv_cache_free(&cache);
  if (status->code == MV_DAMAGED) {
    mv_status_clear(status);
    self->view->damaged = true;
    (void)MV_ARENA_PUSH(self->arena, self->problems, MV_DAMAGE_PROBLEM, status);
  }
}

static const char *block_problem(mv_view *view, const mv_state *state, bool run_snapshot,
                                 mv_status *status) {
  if (!mv_blocks_are_sound(view, &state->root, false, status)) {
    view->damaged = true;
    return MV_DAMAGE_PROBLEM;
  }
  if (run_snapshot && mv_snapshot_is_current(view, state, status) &&
      !mv_snapshot_matches(view, state, status))
    return "its stored result differs from that of its SELECT; mview_rebuild makes it again";
  return nullptr;
}

static const char *history_problem(const mv_view *view, const mv_state *state, mv_arena *arena,
                                   mv_status *status) {
  mv_status reading = {};
  mv_entries history = mv_state_history(state, arena, &reading);
  if (history.count && !mv_blocks_are_sound(view, &history, true, &reading))
    mv_fail_damaged(&reading);
  mv_blame_history(&reading);
  const char *problem = nullptr;
  if (mv_failure_is_passing(&reading))
    mv_status_move(status, &reading);
  else if (!mv_ok(&reading))
    problem = mv_arena_printf(arena, status, "%s", mv_status_text(&reading));
  mv_status_clear(&reading);
  return problem;
}

mv_names mv_check(mv_view *view, mv_check_depth depth, mv_arena *arena, mv_status *status) {
  checker self = {.slicer = {.place = place_as_stored}, .view = view, .arena = arena};
  mv_state state;
  if (!mv_state_read(view, &state, arena, status))
    return self.problems;
  const char *problems[] = {history_problem(view, &state, arena, status), nullptr};
  if (!mv_ok(&view->fault) || state.problem) {
    problems[1] = state.problem ? state.problem : mv_status_text(&view->fault);
    problems[1] = depth == MV_CHECK_TRUST || strcmp(problems[1], MV_DAMAGE_PROBLEM) == 0
                      ? problems[1]
                      : nullptr;
  } else if (depth == MV_CHECK_BLOCKS || view->definition->kind == MV_VIEW_SNAPSHOT) {
    problems[1] = block_problem(view, &state, depth != MV_CHECK_BLOCKS, status);
  } else {
    check_tree(&self, &state, status);
  }
  for (size_t i = 0; i < MV_COUNT(problems); i++) {
    if (problems[i])
      (void)MV_ARENA_PUSH(arena, self.problems, problems[i], status);
  }
  return self.problems;
}
