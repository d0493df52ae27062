#include "engine/view.h"

#include "base/sort.h"
#include "engine/schema.h"

static void read_root(const mv_view *view, const mv_record *record, mv_state *state,
                      mv_arena *arena, mv_status *status) {
  if (mv_record_integer(record, MV_RECORD_SIGNATURE) != (int64_t)view->signature) {
    state->problem = "what it reads has changed its meaning since it was built";
    return;
  }
  if (mv_record_integer(record, MV_RECORD_ENVIRONMENT) != (int64_t)view->environment) {
    state->problem = "this connection gives its SQL another meaning than it was built with (PRAGMA "
                     "case_sensitive_like, or a replaced function); mview_rebuild adopts that one";
    state->foreign = true;
    return;
  }
  if (view->censored) {
    state->problem = "this connection's authorizer hides a column that it reads";
    state->foreign = true;
    return;
  }
  if (!state->stored_root.size)
    return;
  mv_status reading = {};
  if (mv_seal_holds(state->stored_root))
    state->root = mv_get_directory(state->stored_root, MV_MAX_LEVEL, arena, &reading);
  else
    mv_fail_damaged(&reading);
  if (reading.code == MV_DAMAGED)
    state->problem = MV_DAMAGE_PROBLEM;
  else
    mv_status_move(status, &reading);
  mv_status_clear(&reading);
}

static void read_options(const mv_view *view, const char *altered, mv_state *state, mv_arena *arena,
                         mv_status *status) {
  mv_status reading = {};
  if (!mv_options_parse(&state->options, altered, MV_IN_ALTER, arena, &reading)) {
    state->options = view->options;
    state->options_lost = true;
    state->problem = "the options that mview_alter stored are damaged; mview_rebuild forgets them";
  }
  if (mv_failure_is_passing(&reading))
    mv_status_move(status, &reading);
  mv_status_clear(&reading);
}

/* Gives it a root that reads as damaged. */
static void lose_history(mv_state *state) {
  state->history = (mv_bytes){(const uint8_t *)"lost", 4};
  state->history_fits = true;
}

bool mv_state_read(const mv_view *view, mv_state *state, mv_arena *arena, mv_status *status) {
  *state = (mv_state){.options = view->options, .problem = view->problem};
  mv_record_store records = mv_view_records(view);
  if (view->newer_format)
    return mv_ok(status);
  mv_record record = {};
  if (view->id)
    record = mv_record_find(&records, MV_RECORD_ID, mv_integer(view->id), arena, status);
  if (!mv_record_integer(&record, MV_RECORD_ID)) {
    if (view->home->has_blocks && mv_has_stray_history(&records, view->home->has_records, status))
      lose_history(state);
    state->problem = mv_ok(&view->fault) ? MV_MISSING_PROBLEM : mv_status_text(&view->fault);
    return mv_ok(status);
  }
  if (!mv_record_is_readable(&record, status))
    return false;
  const char *altered = mv_record_text(&record, MV_RECORD_OPTIONS);
  if (altered)
    read_options(view, altered, state, arena, status);
  state->generation = mv_record_integer(&record, MV_RECORD_GENERATION);
  state->history = mv_record_bytes(&record, MV_RECORD_HISTORY);
  if (mv_record_has_history(&record) && (!state->history.size || !view->home->has_blocks))
    lose_history(state);
  state->history_fits |=
      !state->history.size || !view->definition ||
      mv_record_integer(&record, MV_RECORD_LAYOUT) == (int64_t)mv_view_layout(view);
  state->stored_root = mv_record_bytes(&record, MV_RECORD_ROOT);
  state->outdated = mv_record_integer(&record, MV_RECORD_OUTDATED);
  state->built_at = mv_record_integer(&record, MV_RECORD_BUILT_AT);
  if (!mv_ok(&view->fault))
    state->problem = mv_status_text(&view->fault);
  if (!state->problem && mv_ok(status))
    read_root(view, &record, state, arena, status);
  return mv_ok(status);
}

void mv_blame_history(mv_status *status) {
  if (status->code != MV_DAMAGED)
    return;
  mv_status_clear(status);
  mv_fail(status, "its retired history is damaged; restore the file from a backup, or give the "
                  "history up with mview_alter(name, 'discard_history=true')");
}

mv_entries mv_state_history(const mv_state *state, mv_arena *arena, mv_status *status) {
  if (!state->history.size || !mv_ok(status))
    return (mv_entries){};
  if (!state->history_fits)
    mv_fail(status, "its retired history was kept with other columns or another version of an "
                    "aggregate than it has now; change those back to read it");
  if (!mv_seal_holds(state->history))
    mv_fail_damaged(status);
  mv_entries root = mv_get_directory(state->history, MV_MAX_LEVEL, arena, status);
  mv_blame_history(status);
  return root;
}

static int compare_marks(void *marks, uint32_t a, uint32_t b) {
  return mv_value_compare(&((mv_keys *)marks)[a].least, &((mv_keys *)marks)[b].least, nullptr);
}

static bool has_row_minus_one(const mv_view *view, mv_status *status) {
  mv_statement probe = mv_prepare(view->connection->database, status,
                                  "SELECT 1 FROM \"%w\".\"%w\" AS b WHERE b.\"%w\" = -1",
                                  view->schema, view->definition->base->name, view->capture.key);
  bool found = mv_step(&probe);
  mv_finish(&probe);
  return found;
}

mv_key_list mv_view_marks(const mv_view *view, bool for_reading, mv_arena *arena,
                          mv_status *status) {
  mv_key_list keys = {};
  mv_key_list marks = {};
  mv_shard_store shards = mv_view_shards(view);
  mv_marks_read(&shards, &marks, arena, status);
  if (for_reading && view->capture.key_is_rowid && has_row_minus_one(view, status))
    (void)MV_ARENA_PUSH(arena, marks, ((mv_keys){mv_integer(-1), mv_integer(-1)}), status);
  uint32_t *order =
      marks.count ? mv_sorted_indexes(marks.count, compare_marks, marks.items, status) : nullptr;
  for (size_t i = 0; order && i < marks.count; i++) {
    mv_keys mark = marks.items[order[i]];
    if (keys.count && !mv_key_is_after(&mark.least, &keys.items[keys.count - 1].greatest))
      mv_keys_merge(&keys.items[keys.count - 1], &mark);
    else
      (void)MV_ARENA_PUSH(arena, keys, mark, status);
  }
  sqlite3_free(order);
  return keys;
}
