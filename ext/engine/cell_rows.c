#include "engine/cell_rows.h"

#include "format/key_order.h"

enum { LOOK_AHEAD = 9, CACHED_ROWS = 4096 };

static mv_cell_rows *owner(mv_rows *rows) {
  return (mv_cell_rows *)((char *)rows - offsetof(mv_cell_rows, rows));
}

static mv_value finalize(const mv_cell_rows *self, const mv_measure *measure, void *state) {
  const mv_agg_context *context = &self->table->columns[measure->partial].context;
  if (measure->aggregate)
    return measure->aggregate->finalize(context, state, &measure->parameter, self->arena);
  mv_buffer bytes = {};
  mv_put_state(context, state, &bytes);
  mv_value blob = {};
  if (mv_buffer_check(&bytes, context->status))
    blob = mv_value_keep(mv_blob(mv_buffer_bytes(&bytes)), self->arena, context->status);
  mv_buffer_free(&bytes);
  return blob;
}

/* Sorted cells lie all over memory. Each step needs what the one before fetched some rows ago. */
MV_INLINE void look_ahead(const mv_cell_rows *self, size_t row) {
  const mv_cell_table *table = self->table;
  const uint32_t *order = self->order + row;
  for (int i = 0; i < table->column_count; i++)
    __builtin_prefetch(mv_cell_state(&table->columns[i], order[LOOK_AHEAD]));
  __builtin_prefetch(&table->cells.items[order[LOOK_AHEAD]]);
  __builtin_prefetch(
      &table->groups.ends.items[table->cells.items[order[LOOK_AHEAD * 2 / 3]].group]);
  __builtin_prefetch(
      mv_dictionary_entry(&table->groups, table->cells.items[order[LOOK_AHEAD / 3]].group).data);
}

static mv_value value_at(mv_rows *rows, size_t row, int column) {
  mv_cell_rows *self = owner(rows);
  if (row != self->last_row && rows->count > CACHED_ROWS && self->order &&
      row + LOOK_AHEAD < rows->count)
    look_ahead(self, row);
  self->last_row = row;
  const mv_cell_table *table = self->table;
  uint32_t cell = self->order ? self->order[row] : (uint32_t)row;
  if (column < self->slot_width)
    return self
        ->slot_values[table->cells.items[cell].slot * (size_t)self->slot_width + (size_t)column];
  column -= self->slot_width;
  if (column < table->key_count) {
    mv_reader key =
        mv_reader_of(mv_dictionary_entry(&table->groups, table->cells.items[cell].group));
    while (column-- > 0)
      mv_get_value(&key);
    return mv_get_value(&key);
  }
  const mv_measure *measure = &self->measures[column - table->key_count];
  if (measure->partial < 0)
    return (mv_value){};
  return finalize(self, measure, mv_cell_state(&table->columns[measure->partial], cell));
}

void mv_cell_rows_open(mv_cell_rows *self) {
  self->rows = (mv_rows){self->table->cells.count,
                         self->slot_width + self->table->key_count + self->measure_count, value_at,
                         self->table->status};
}

void mv_cell_rows_sort(mv_cell_rows *self, const uint32_t *slot_ranks, size_t slot_count,
                       const mv_collation *const *collations, bool merge) {
  const mv_cell_table *table = self->table;
  uint32_t *ranks = mv_key_ranks(&table->groups, table->key_count, collations, table->status);
  uint32_t *by_key =
      ranks ? mv_cells_by_rank(table, nullptr, true, ranks, table->recent.count) : nullptr;
  self->order = by_key ? mv_cells_by_rank(table, by_key, false, slot_ranks, slot_count) : nullptr;
  size_t count = 0;
  for (size_t i = 0; self->order && i < table->cells.count; i++) {
    const mv_cell *cell = &table->cells.items[self->order[i]];
    const mv_cell *previous =
        merge && count ? &table->cells.items[self->order[count - 1]] : nullptr;
    if (previous && previous->slot == cell->slot && ranks[previous->group] == ranks[cell->group])
      mv_merge_cells(table, self->order[count - 1], self->order[i]);
    else
      self->order[count++] = self->order[i];
  }
  self->rows.count = count;
  sqlite3_free(by_key);
  sqlite3_free(ranks);
}

void mv_cell_rows_repeat(mv_cell_rows *self) {
  MV_LIST(uint32_t) order = {};
  mv_status *status = self->table->status;
  int first_measure = self->slot_width + self->table->key_count;
  for (size_t row = 0; row < self->rows.count; row++) {
    for (int64_t left = value_at(&self->rows, row, first_measure).integer;
         left > 0 && MV_PUSH(order, self->order[row], status); left--) {
    }
  }
  sqlite3_free(self->order);
  self->order = order.items;
  self->rows.count = order.count;
}

mv_value mv_cell_rows_empty(const mv_cell_rows *self, int index) {
  const mv_measure *measure = &self->measures[index];
  if (measure->partial < 0)
    return (mv_value){};
  const mv_agg_context *context = &self->table->columns[measure->partial].context;
  void *state = mv_arena_allocate(self->arena, context->kind->size, context->status);
  if (!state)
    return (mv_value){};
  mv_value value = mv_value_keep(finalize(self, measure, state), self->arena, context->status);
  mv_release_state(context->kind, state);
  return value;
}

void mv_cell_rows_free(mv_cell_rows *self) {
  sqlite3_free(self->order);
  self->order = nullptr;
}
