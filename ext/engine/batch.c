#include "engine/work.h"

#include "engine/builder.h"
#include "engine/key_range.h"
#include "engine/snapshot.h"

enum { BATCH_ROWS = 32768, MOST_BATCH_SHARDS = 256 };

int64_t mv_batch_shards(const mv_view *view) {
  int64_t shards = view->capture.shard_rows > 0 ? BATCH_ROWS / view->capture.shard_rows : 1;
  return shards < 1 ? 1 : shards > MOST_BATCH_SHARDS ? MOST_BATCH_SHARDS : shards;
}

typedef struct computer {
  mv_shard_test due;
  mv_batch *batch;
  mv_work *work;
  mv_builder *builder;
  bool lags;
  mv_instant lag, newest;
} computer;

static bool is_recent(const computer *self, mv_instant instant) {
  return self->lags && mv_before(self->newest, mv_instant_add(instant, self->lag));
}

/* A stale shard's span is from when it was last read, which is enough to leave it alone. */
static bool is_due(const mv_shard_test *test, const mv_entry *entry) {
  const computer *self = (const computer *)test;
  const mv_shard_test *postponed = self->work->postponed;
  if (!entry->changed && !entry->unbuilt)
    return false;
  if (entry->level)
    return true;
  if (mv_span_is_timed(&entry->span) && is_recent(self, entry->span.last))
    return false;
  return !postponed || !postponed->passes(postponed, entry);
}

static void note_time(computer *self, const mv_time_span *span) {
  if (mv_span_is_timed(span))
    self->newest = mv_later(self->newest, span->last);
}

static void set_bounds(computer *self, mv_value after, mv_value last) {
  (void)MV_PUSH(self->batch->bounds, ((mv_range){after, last}), self->batch->tree.status);
}

/* The keys above `after` up to the next shard, if there is one, pass to that shard. */
static void pass_on(computer *self, mv_value after) {
  mv_entry next = mv_tree_after(&self->batch->tree, after, nullptr);
  if (next.shards)
    set_bounds(self, after, next.last);
  else
    self->batch->lowers_tail = true;
}

static mv_value start_of(computer *self, const mv_entry *shard) {
  return mv_tree_before(&self->batch->tree, shard->last, nullptr).last;
}

/* Counts no further than to what makes a shard overfull. */
static mv_cut measure(computer *self, const mv_entry *shard) {
  mv_tree *tree = &self->batch->tree;
  if (shard->written.least.type == MV_NULL)
    return (mv_cut){shard->last, shard->base_rows, false};
  return mv_cut_range(self->batch->view, (mv_range){start_of(self, shard), shard->last},
                      2 * self->batch->view->capture.shard_rows + 1, &tree->arena, tree->status);
}

static void split(computer *self, const mv_entry *shard) {
  mv_tree *tree = &self->batch->tree;
  mv_range rest = {start_of(self, shard), shard->last};
  mv_tree_remove(tree, shard->last);
  while (mv_ok(tree->status)) {
    mv_cut cut = mv_cut_range(self->batch->view, rest, self->batch->view->capture.shard_rows,
                              &tree->arena, tree->status);
    if (!cut.rows)
      break;
    mv_tree_put(tree, (mv_entry){.last = cut.last,
                                 .base_rows = cut.rows,
                                 .changed = shard->changed,
                                 .unbuilt = shard->unbuilt});
    set_bounds(self, rest.after, cut.last);
    rest.after = cut.last;
  }
  pass_on(self, rest.after);
}

/* Neighbouring shards that are to become one. */
typedef struct region {
  mv_value after, end; /* the keys that they cover */
  mv_cut rows;         /* the greatest key that exists, and the count */
} region;

static bool take_neighbour(computer *self, region *into, bool before) {
  mv_tree *tree = &self->batch->tree;
  int64_t full = self->batch->view->capture.shard_rows;
  mv_entry first = mv_tree_after(tree, into->after, nullptr);
  mv_entry neighbour =
      before ? mv_tree_before(tree, first.last, nullptr) : mv_tree_after(tree, into->end, nullptr);
  if (2 * into->rows.rows > full || !neighbour.shards || neighbour.held)
    return false;
  mv_cut more = measure(self, &neighbour);
  if (!more.rows || into->rows.rows + more.rows > full)
    return false;
  into->rows.rows += more.rows;
  if (before) {
    into->after = start_of(self, &neighbour);
  } else {
    into->end = neighbour.last;
    into->rows.last = more.last;
  }
  return mv_ok(tree->status);
}

static void replace(computer *self, const region *old, const mv_built *built) {
  mv_tree *tree = &self->batch->tree;
  int64_t seconds = built->span.last.seconds - built->span.first.seconds;
  int shards = 0;
  for (mv_entry next; (next = mv_tree_after(tree, old->after, nullptr)).shards &&
                      !mv_key_is_after(&next.last, &old->end);
       shards++)
    mv_tree_remove(tree, next.last);
  mv_tree_put(tree,
              (mv_entry){.last = old->rows.last,
                         .base_rows = self->batch->view->definition->filter ? old->rows.rows
                                                                            : built->span.rows,
                         .cell_count = built->cell_count,
                         .extent = seconds < MV_MOST_EXTENT ? seconds : MV_MOST_EXTENT,
                         .cells = mv_tree_stage(tree, built->block),
                         .span = mv_tree_keep_span(tree, built->span)});
  bool shrank = mv_key_is_after(&old->end, &old->rows.last);
  if (shards > 1 || shrank)
    set_bounds(self, old->after, old->rows.last);
  if (shrank)
    pass_on(self, old->rows.last);
}

static void build(computer *self, mv_entry shard, mv_cut rows) {
  mv_tree *tree = &self->batch->tree;
  region merged = {start_of(self, &shard), shard.last, rows};
  while (shard.written.least.type != MV_NULL &&
         (take_neighbour(self, &merged, true) || take_neighbour(self, &merged, false))) {
  }
  if (!self->builder)
    self->builder = mv_builder_open(self->batch->view, nullptr, tree->status);
  if (!self->builder)
    return;
  mv_built built = mv_build(self->builder, (mv_range){merged.after, merged.end});
  note_time(self, &built.span);
  self->work->allowance--;
  self->work->met_unreadable_time |= (built.span.forms & MV_FORM_UNREADABLE) != 0;
  if (mv_span_is_timed(&built.span) && is_recent(self, built.span.last)) {
    shard.span = mv_tree_keep_span(tree, built.span);
    mv_tree_put(tree, shard);
    return;
  }
  replace(self, &merged, &built);
  self->work->built++;
  if (shard.written.least.type != MV_NULL && self->work->rebuilt)
    self->work->rebuilt(self->work, &merged.rows.last);
}

static void compute_shards(computer *self, const mv_state *state) {
  mv_view *view = self->batch->view;
  mv_tree *tree = &self->batch->tree;
  self->lag = state->options.min_lag;
  self->lags = self->work->minds_lag && view->definition->time_input >= 0 &&
               mv_before((mv_instant){}, self->lag);
  if (self->lags) {
    mv_time last = mv_time_of_last_row(view, tree->status);
    self->newest = last.form & MV_FORMS_TIMED ? last.instant : MV_DAWN;
    note_time(self, &tree->root.entry.span);
  }
  int64_t floor = self->work->allowance - mv_batch_shards(view);
  for (int step = 0; step < 2 * MOST_BATCH_SHARDS && mv_ok(tree->status); step++) {
    if (self->work->allowance <= 0 || self->work->allowance <= floor)
      break;
    mv_entry shard = mv_tree_before(tree, (mv_value){}, &self->due);
    if (!shard.shards)
      break;
    mv_cut rows = measure(self, &shard);
    if (rows.full) {
      split(self, &shard);
    } else if (rows.rows) {
      build(self, shard, rows);
    } else {
      mv_value after = start_of(self, &shard);
      mv_tree_remove(tree, shard.last);
      pass_on(self, after);
    }
  }
}

bool mv_batch_compute(mv_batch *batch, mv_view *view, mv_work *work, mv_status *status) {
  mv_arena arena = {};
  mv_state state;
  mv_state_read(view, &state, &arena, status);
  *batch = (mv_batch){.view = view, .generation = state.generation};
  if (mv_tree_open(&batch->tree, mv_view_blocks(view, false), state.stored_root, status) &&
      !state.problem) {
    computer self = {.due = {is_due}, .batch = batch, .work = work};
    if (view->definition->kind == MV_VIEW_SNAPSHOT)
      mv_snapshot_compute(batch, &state, work);
    else
      compute_shards(&self, &state);
    mv_builder_close(self.builder);
    mv_tree_seal(&batch->tree, view->definition->kind == MV_VIEW_SNAPSHOT ? nullptr : view);
  }
  mv_arena_free(&arena);
  return mv_ok(status) && batch->tree.edited;
}

/* Writes above the last shard of every view need no marks. */
static void lower_tail(const mv_view *view, mv_arena *arena, mv_status *status) {
  mv_record_store store = mv_view_records(view);
  mv_records records =
      mv_records_find(&store, MV_RECORD_CAPTURE, mv_integer(view->capture_id), arena, status);
  mv_value tail = {};
  for (size_t i = 0; i < records.count; i++) {
    mv_bytes root = mv_record_bytes(&records.items[i], MV_RECORD_ROOT);
    if (!mv_record_is_readable(&records.items[i], status) || !mv_seal_holds(root))
      continue;
    mv_entries entries = mv_get_directory(root, MV_MAX_LEVEL, arena, status);
    if (entries.count && mv_key_is_after(&entries.items[entries.count - 1].last, &tail))
      tail = entries.items[entries.count - 1].last;
  }
  mv_shard_store shards = mv_view_shards(view);
  if (mv_ok(status))
    mv_shards_truncate(&shards, tail, status);
}

bool mv_batch_apply(mv_batch *batch, mv_status *status) {
  mv_view *view = batch->view;
  mv_arena arena = {};
  mv_state state;
  bool current =
      mv_state_read(view, &state, &arena, status) && state.generation == batch->generation;
  if (current) {
    mv_shard_store shards = mv_view_shards(view);
    for (size_t i = 0; i < batch->bounds.count && mv_ok(status); i++)
      mv_shards_put(&shards, batch->bounds.items[i].after, batch->bounds.items[i].last, status);
    mv_tree_store(&batch->tree);
    if (batch->lowers_tail)
      lower_tail(view, &arena, status);
    if (view->definition->kind == MV_VIEW_SNAPSHOT)
      mv_snapshot_applied(batch, status);
  }
  mv_arena_free(&arena);
  return current && mv_ok(status);
}

void mv_batch_close(mv_batch *batch) {
  mv_tree_close(&batch->tree);
  sqlite3_free(batch->bounds.items);
}

/* A shard is built right after it is cut, while its pages are still in SQLite's cache. */
bool mv_materialize(mv_view *view, mv_work *work, mv_status *status) {
  for (bool more = true; more && mv_ok(status);) {
    int64_t most = mv_batch_shards(view);
    more = mv_survey(view, work, most < work->allowance ? most : work->allowance, false, status);
    mv_batch batch;
    if (mv_batch_compute(&batch, view, work, status))
      more |= mv_batch_apply(&batch, status);
    mv_batch_close(&batch);
    more &= work->allowance > 0 && !(work->stops_at_unreadable_time && work->met_unreadable_time);
  }
  return mv_ok(status);
}
