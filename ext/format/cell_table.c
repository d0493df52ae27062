#include "format/cell_table.h"

bool mv_cell_table_open(mv_cell_table *table, int key_count, int column_count, mv_status *status) {
  *table = (mv_cell_table){.status = status, .key_count = key_count};
  table->columns = mv_allocate((size_t)column_count * sizeof *table->columns, status);
  table->column_count = table->columns ? column_count : 0;
  return table->columns != nullptr;
}

static void release_states(const mv_cell_table *table) {
  for (int i = 0; i < table->column_count && table->cells.count; i++) {
    const mv_partial_kind *kind = table->columns[i].context.kind;
    for (uint32_t cell = 0; kind->release && cell < table->cells.count; cell++)
      kind->release(kind, mv_cell_state(&table->columns[i], cell));
  }
}

void mv_cell_table_clear(mv_cell_table *table) {
  release_states(table);
  for (int i = 0; i < table->column_count && table->cells.count; i++)
    memset(table->columns[i].states, 0, table->cells.count * table->columns[i].context.kind->size);
  table->cells.count = table->recent.count = 0;
  table->clearings++;
  mv_dictionary_clear(&table->groups);
  mv_dictionary_clear(&table->index);
}

void mv_cell_table_free(mv_cell_table *table) {
  release_states(table);
  for (int i = 0; i < table->column_count; i++)
    sqlite3_free(table->columns[i].states);
  sqlite3_free(table->columns);
  sqlite3_free(table->cells.items);
  sqlite3_free(table->recent.items);
  mv_dictionary_free(&table->groups);
  mv_dictionary_free(&table->index);
  *table = (mv_cell_table){};
}

uint32_t mv_group_of(mv_cell_table *table, mv_bytes key) {
  uint32_t group = mv_dictionary_add(&table->groups, key, table->status);
  if (group < table->recent.count)
    return group;
  const mv_group_cells none = {MV_NONE, MV_NONE, 0};
  return group != MV_NONE && MV_PUSH(table->recent, none, table->status) ? group : MV_NONE;
}

/* The states beyond the last cell are kept zeroed. */
static bool grow(mv_cell_table *table) {
  size_t old = table->cells.capacity;
  size_t capacity = old ? old + old / 2 : 128;
  for (int i = 0; i < table->column_count; i++) {
    mv_cell_column *column = &table->columns[i];
    size_t size = column->context.kind->size;
    uint8_t *states = sqlite3_realloc64(column->states, capacity * size);
    if (!states)
      return mv_fail_memory(table->status);
    memset(states + old * size, 0, (capacity - old) * size);
    column->states = states;
  }
  mv_cell *cells = sqlite3_realloc64(table->cells.items, capacity * sizeof *cells);
  if (!cells)
    return mv_fail_memory(table->status);
  table->cells.items = cells;
  table->cells.capacity = capacity;
  return true;
}

static uint32_t add_cell(mv_cell_table *table, mv_cell cell) {
  if (table->cells.count == table->cells.capacity && !grow(table))
    return MV_NONE;
  table->cells.items[table->cells.count] = cell;
  return (uint32_t)table->cells.count++;
}

static uint32_t index_cell(mv_cell_table *table, const mv_cell *cell) {
  return mv_dictionary_add(&table->index, (mv_bytes){(const uint8_t *)cell, sizeof *cell},
                           table->status);
}

/* The cell's number, which is the count of cells if it is new. */
static uint32_t look_up_cell(mv_cell_table *table, mv_cell cell) {
  for (size_t i = mv_dictionary_count(&table->index); i < table->cells.count; i++) {
    if (index_cell(table, &table->cells.items[i]) == MV_NONE)
      return MV_NONE;
  }
  return index_cell(table, &cell);
}

uint32_t mv_cell_search(mv_cell_table *table, uint32_t slot, uint32_t group) {
  mv_group_cells *recent = &table->recent.items[group];
  mv_cell cell = {slot, group};
  uint32_t found = slot < recent->unused ? look_up_cell(table, cell) : (uint32_t)table->cells.count;
  if (found == table->cells.count)
    found = add_cell(table, cell);
  *recent = (mv_group_cells){slot, found, slot < recent->unused ? recent->unused : slot + 1};
  return found;
}

void mv_merge_cells(const mv_cell_table *table, uint32_t into, uint32_t from) {
  for (int i = 0; i < table->column_count; i++) {
    const mv_cell_column *column = &table->columns[i];
    column->context.kind->merge(&column->context, mv_cell_state(column, into),
                                mv_cell_state(column, from));
  }
}

uint32_t *mv_cells_by_rank(const mv_cell_table *table, const uint32_t *cells, bool by_group,
                           const uint32_t *ranks, size_t rank_count) {
  size_t count = table->cells.count;
  uint32_t *sorted = mv_allocate((count + rank_count + 1) * sizeof *sorted, table->status);
  if (!sorted)
    return nullptr;
  uint32_t *starts = sorted + count;
  const mv_cell *all = table->cells.items;
  for (size_t i = 0; i < count; i++)
    starts[ranks[by_group ? all[i].group : all[i].slot] + 1]++;
  for (size_t rank = 1; rank < rank_count; rank++)
    starts[rank] += starts[rank - 1];
  for (uint32_t i = 0; i < count; i++) {
    uint32_t cell = cells ? cells[i] : i;
    sorted[starts[ranks[by_group ? all[cell].group : all[cell].slot]]++] = cell;
  }
  return sorted;
}
