#include "engine/partials.h"

#include "agg/json.h"
#include "engine/cell_stage.h"
#include "engine/partials_layout.h"
#include "engine/scan.h"
#include "time/calendar.h"
#include "view/analysis.h"

/* Each stretch reads again all the rows that have no partials. Stretches grow with those, so that
 * the time stays linear. */
enum { MOST_RAW_PASSES = 16, CENSUS_SECONDS = 3600 };

static void drop_stretch(mv_partials *self) {
  mv_cell_rows_free(&self->cells);
  mv_cell_table_free(&self->table);
  mv_window_free(&self->window);
  mv_arena_free(&self->stretch_arena);
  self->cells = (mv_cell_rows){};
  self->table = (mv_cell_table){};
  self->window = (mv_window){};
  self->row = 0;
}

/* Fills the table from the window: with every key and partial, or with only the count of rows. The
 * state is read each time, as this connection may have refreshed the view since the last. */
static bool scan(mv_partials *self, bool counts_only) {
  const mv_definition *definition = self->view->definition;
  mv_state state;
  if (!mv_state_read(self->view, &state, &self->stretch_arena, self->status))
    return false;
  const int *rows = &definition->analysis->rows_partial;
  mv_source source = {self->view, &state, {nullptr, counts_only ? rows : nullptr}};
  mv_question question = {.sources = &source,
                          .source_count = 1,
                          .key_count = counts_only ? 0 : (int)definition->keys.count,
                          .partial_count = counts_only ? 1 : (int)definition->partials.count,
                          .slicer = &self->window.slicer,
                          .with_history = true};
  return mv_source_open_table(&source, question.key_count, question.partial_count, &self->table,
                              &self->stretch_arena, self->status) &&
         mv_scan(&question, &self->table);
}

static void sort_cells(mv_partials *self) {
  self->cells = (mv_cell_rows){.table = &self->table, .arena = &self->stretch_arena};
  mv_cell_rows_open(&self->cells);
  mv_sort_by_bucket(&self->cells, self->view, &self->window, true);
}

/* NULL for rows without a time. */
static const mv_instant *bucket_of_cell(const mv_partials *self, uint32_t cell) {
  if (!self->window.grain.kind)
    return nullptr;
  const mv_window_slot *slot = &self->window.slots.items[self->table.cells.items[cell].slot];
  return slot->form == MV_BUCKET_NULL ? nullptr : &slot->bucket.from;
}

/* The rows in the shards that have partials. */
static int64_t materialized_rows(const mv_entries *entries) {
  int64_t rows = 0;
  for (size_t i = 0; i < entries->count; i++) {
    const mv_entry *entry = &entries->items[i];
    int64_t current = entry->shards - entry->changed - entry->unbuilt - entry->held;
    rows += entry->shards > 0 ? entry->span.rows / entry->shards * current : 0;
  }
  return rows;
}

static uint64_t rows_of_cell(const mv_partials *self, uint32_t cell) {
  return *(const uint64_t *)mv_cell_state(&self->table.columns[0], cell);
}

static uint64_t stretch_rows(mv_partials *self) {
  mv_state state;
  if (!mv_state_read(self->view, &state, &self->stretch_arena, self->status))
    return 0;
  mv_entries history = mv_state_history(&state, &self->stretch_arena, self->status);
  uint64_t total = 0;
  for (uint32_t cell = 0; cell < self->table.cells.count; cell++)
    total += rows_of_cell(self, cell);
  uint64_t stored =
      (uint64_t)materialized_rows(&state.root) + (uint64_t)materialized_rows(&history);
  uint64_t share = total > stored ? (total - stored) / MOST_RAW_PASSES : 0;
  uint64_t least = (uint64_t)self->view->options.shard_rows * MV_STRETCH_SHARDS;
  return share > least ? share : least;
}

/* Adds the starts of the stretches after the first. */
static void cut_time(mv_partials *self, mv_grain grain) {
  const mv_view *view = self->view;
  mv_grain coarse = grain;
  while (coarse.length.seconds < CENSUS_SECONDS)
    coarse.length = mv_instant_add(coarse.length, coarse.length);
  self->window = mv_window_of(view->unit, view->zone, coarse, MV_BUCKET_TEXT);
  if (!scan(self, true))
    return;
  sort_cells(self);
  if (!mv_ok(self->status))
    return;
  uint64_t limit = stretch_rows(self);
  uint64_t rows = 0;
  for (size_t i = 0; i < self->cells.rows.count && mv_ok(self->status); i++) {
    const mv_instant *start = bucket_of_cell(self, self->cells.order[i]);
    if (start && rows >= limit) {
      (void)MV_PUSH(self->starts, mv_bucket_of(&grain, view->zone, *start).from, self->status);
      rows = 0;
    }
    rows += rows_of_cell(self, self->cells.order[i]);
  }
}

static void read_stretch(mv_partials *self) {
  const mv_view *view = self->view;
  const mv_instant *ends = &self->starts.items[self->next_stretch];
  drop_stretch(self);
  self->window = mv_window_of(view->unit, view->zone, mv_partial_grain(view), MV_BUCKET_TEXT);
  mv_window_bound(&self->window, (mv_interval){ends[0], ends[1]});
  if (self->next_stretch++ == 0)
    self->window.bounded = false; /* so that the rows without a time are in the first stretch */
  else
    mv_window_add_sieve(&self->window,
                        view->definition->inputs.items[view->definition->time_input].sql,
                        &self->stretch_arena, self->status);
  if (scan(self, false))
    sort_cells(self);
}

static void find_row(mv_partials *self) {
  while (mv_partials_ended(self) && self->next_stretch + 1 < self->starts.count &&
         mv_ok(self->status))
    read_stretch(self);
}

void mv_partials_open(mv_partials *self) {
  const mv_view *view = self->view;
  mv_database *database = view->connection->database;
  self->names = mv_partial_names(view, &self->arena, self->status);
  if (!self->names)
    return;
  self->reader =
      mv_prepare(database, self->status, "SELECT 1 FROM \"%w\".sqlite_master", view->schema);
  mv_step(&self->reader);
  mv_grain grain = mv_partial_grain(view);
  if (MV_PUSH(self->starts, MV_DAWN, self->status) && grain.kind && mv_ok(self->status))
    cut_time(self, grain);
  drop_stretch(self);
  if (MV_PUSH(self->starts, MV_DUSK, self->status))
    find_row(self);
}

void mv_partials_next(mv_partials *self) {
  self->row++;
  find_row(self);
}

/* Where a clock is set back across midnight, the dates must still ascend. */
static void put_day(mv_buffer *out, const mv_zone *zone, mv_instant instant) {
  const mv_grain day = {.kind = MV_GRAIN_FIXED, .length = {MV_DAY, 0}};
  int64_t start = mv_bucket_of(&day, zone, instant).from.seconds;
  char room[MV_TIME_TEXT_SIZE];
  mv_value text = mv_instant_text(
      (mv_instant){start + (zone ? mv_zone_span_at(zone, start).offset : 0), 0}, room);
  mv_put(out, text.data, text.size - strlen(" 00:00:00"));
}

static void put_keys(mv_partials *self) {
  mv_rows *rows = &self->cells.rows;
  for (int i = 0; i < self->table.key_count; i++) {
    mv_value key = rows->at(rows, self->row, i);
    /* JSON cannot hold such text, and replacing its bytes would make one group of several. */
    if (key.type == MV_TEXT && !mv_is_utf8(mv_value_bytes(&key)))
      key.type = MV_BLOB;
    mv_put_format(&self->text, "%s\"%s\":", i ? "," : "", self->names[i]);
    mv_put_json_value(&self->text, &key);
  }
}

static void put_states(mv_partials *self, uint32_t cell) {
  for (int i = 0; i < self->table.column_count; i++) {
    const mv_cell_column *column = &self->table.columns[i];
    mv_put_format(&self->text, "%s\"%s\":", i ? "," : "", self->names[self->table.key_count + i]);
    column->context.kind->describe(&column->context, mv_cell_state(column, cell), &self->text);
  }
}

mv_value mv_partials_value(mv_partials *self, mv_partial_column column) {
  uint32_t cell = self->cells.order[self->row];
  const mv_instant *start = bucket_of_cell(self, cell);
  self->text.size = 0;
  if (column >= MV_PARTIAL_KEYS) {
    mv_put_byte(&self->text, '{');
    if (column == MV_PARTIAL_KEYS)
      put_keys(self);
    else
      put_states(self, cell);
    mv_put_byte(&self->text, '}');
  } else if (start && column == MV_PARTIAL_DAY) {
    put_day(&self->text, self->view->zone, *start);
  } else if (start) {
    char room[MV_TIME_TEXT_SIZE];
    mv_value text = mv_instant_text(*start, room);
    mv_put(&self->text, text.data, text.size);
  }
  bool present = mv_buffer_check(&self->text, self->status) && self->text.size;
  return present ? mv_text(self->text.data, self->text.size) : (mv_value){};
}

void mv_partials_free(mv_partials *self) {
  drop_stretch(self);
  if (self->reader.status)
    mv_finish(&self->reader);
  sqlite3_free(self->starts.items);
  mv_buffer_free(&self->text);
  mv_arena_free(&self->arena);
}
