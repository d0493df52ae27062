#include "engine/snapshot.h"

#include "base/hash.h"

enum { BLOCK_BYTES = 256 << 10 };

/* SQLite's clock, so that a VFS can set it. */
static int64_t milliseconds_now(const mv_view *view, mv_status *status) {
  mv_statement now = mv_prepare_text(view->connection->database, status,
                                     "SELECT round((julianday('now') - 2440587.5) * 86400000)");
  int64_t milliseconds = mv_step(&now) ? mv_column_integer(&now, 0) : 0;
  mv_finish(&now);
  return milliseconds;
}

bool mv_snapshot_is_current(const mv_view *view, const mv_state *state, mv_status *status) {
  mv_watch watch = mv_view_watch(view);
  return state->root.count && !state->outdated && !mv_watch_changed(&watch, status) &&
         mv_ok(status);
}

bool mv_snapshot_is_usable(const mv_view *view, const mv_state *state, mv_status *status) {
  mv_instant limit = state->options.max_staleness;
  if (state->root.count && mv_before((mv_instant){}, limit)) {
    double age = (double)milliseconds_now(view, status) - (double)state->built_at;
    if (age >= 0 && age < (double)limit.seconds * 1e3 + limit.nanoseconds / 1e6)
      return mv_ok(status);
  }
  return mv_snapshot_is_current(view, state, status);
}

typedef struct reading {
  mv_tree_walk walk;
  mv_stored_rows *rows;
  mv_value *row;
} reading;

static void read_block(mv_tree_walk *walk, const mv_entry *entry, mv_value, const mv_entries *) {
  reading *self = (reading *)walk;
  mv_block *block =
      entry->level ? nullptr : mv_block_load(&walk->store, entry->cells, walk->status);
  if (!block)
    return;
  mv_reader reader = mv_unseal(block->bytes, MV_BLOCK_ROWS);
  while (mv_reader_check(&reader, walk->status) && reader.left) {
    for (int i = 0; i < self->rows->rows.width; i++)
      self->row[i] = mv_get_value(&reader);
    mv_rows_add(self->rows, self->row);
  }
  mv_cache_unpin(walk->store.cache, block, true);
}

static bool read_stored(mv_view *view, const mv_state *state, mv_stored_rows *rows, mv_arena *arena,
                        mv_status *status) {
  *rows = mv_stored_rows_of((int)view->definition->outputs.count, arena, status);
  reading self = {{read_block, mv_view_blocks(view, false), status},
                  rows,
                  MV_NEW(arena, mv_value, rows->rows.width, status)};
  mv_walk_tree(&self.walk, &state->root, (mv_value){});
  if (status->code != MV_DAMAGED)
    return mv_ok(status);
  view->damaged = true;
  mv_status_clear(status);
  return false;
}

bool mv_snapshot_load(mv_view *view, const mv_state *state, mv_stored_rows *rows, mv_arena *arena,
                      mv_status *status) {
  return mv_snapshot_is_usable(view, state, status) &&
         read_stored(view, state, rows, arena, status);
}

/* The same for the same rows in any order, since a new index may change that. Reals count by their
 * first digits only: the last ones of a sum depend on the order, and on SQLite's version. */
static uint64_t digest(mv_rows *rows) {
  uint64_t total = rows->count;
  for (size_t row = 0; row < rows->count; row++) {
    uint64_t hash = 0;
    for (int i = 0; i < rows->width; i++) {
      mv_value value = rows->at(rows, row, i);
      if (value.type == MV_REAL)
        value.integer >>= 29;
      hash = mv_hash_value(hash, &value);
    }
    total += hash;
  }
  return total;
}

bool mv_snapshot_matches(mv_view *view, const mv_state *state, mv_status *status) {
  mv_arena arena = {};
  mv_stored_rows stored;
  bool sound = read_stored(view, state, &stored, &arena, status);
  mv_stored_rows live = mv_stored_rows_of(stored.rows.width, &arena, status);
  mv_statement select =
      mv_prepare_text(view->connection->database, status, view->definition->snapshot_sql);
  mv_rows_add_all(&live, &select);
  bool same = mv_finish(&select) && sound && digest(&stored.rows) == digest(&live.rows);
  sqlite3_free(stored.values.items);
  sqlite3_free(live.values.items);
  mv_arena_free(&arena);
  return same;
}

void mv_snapshot_survey(const mv_view *view, mv_status *status) {
  mv_watch watch = mv_view_watch(view);
  mv_record_store records = mv_view_records(view);
  if (mv_watch_changed(&watch, status) &&
      mv_record_set(&records, view->id, MV_RECORD_OUTDATED, mv_integer(1), status))
    mv_watch_reset(&watch, status);
}

static void add_block(mv_tree *tree, mv_buffer *bytes, int64_t rows) {
  mv_seal(bytes);
  if (mv_buffer_check(bytes, tree->status))
    mv_tree_put(tree, (mv_entry){.last = mv_integer(tree->root.entry.shards),
                                 .base_rows = rows,
                                 .span = {.rows = rows},
                                 .cells = mv_tree_stage(tree, mv_buffer_bytes(bytes))});
  bytes->size = 1;
}

void mv_snapshot_compute(mv_batch *batch, const mv_state *state, mv_work *work) {
  const mv_view *view = batch->view;
  mv_tree *tree = &batch->tree;
  if (work->allowance <= 0 || (state->root.count && !state->outdated))
    return;
  for (mv_entry old; (old = mv_tree_after(tree, (mv_value){}, nullptr)).shards;)
    mv_tree_remove(tree, old.last);
  batch->built_at = milliseconds_now(view, tree->status);
  mv_buffer bytes = {};
  int64_t rows = 0;
  mv_put_byte(&bytes, MV_BLOCK_ROWS);
  mv_statement select =
      mv_prepare_text(view->connection->database, tree->status, view->definition->snapshot_sql);
  for (; mv_step(&select); rows++) {
    if (bytes.size > BLOCK_BYTES) {
      add_block(tree, &bytes, rows);
      rows = 0;
    }
    for (int i = 0; i < (int)view->definition->outputs.count; i++) {
      mv_value value = mv_column_value(&select, i);
      mv_put_value(&bytes, &value);
    }
  }
  if (mv_finish(&select))
    add_block(tree, &bytes, rows);
  mv_buffer_free(&bytes);
  work->allowance--;
  work->built++;
}

void mv_snapshot_applied(const mv_batch *batch, mv_status *status) {
  mv_record_store records = mv_view_records(batch->view);
  mv_record_set(&records, batch->view->id, MV_RECORD_BUILT_AT, mv_integer(batch->built_at), status);
  mv_record_set(&records, batch->view->id, MV_RECORD_OUTDATED, mv_integer(0), status);
}
