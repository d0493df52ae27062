/* A cell table as rows: [the slot's values..., keys..., measures...]. Measures are finalized as
 * they are read, so one that is never read costs nothing and raises no error. */
#ifndef MV_ENGINE_CELL_ROWS_H
#define MV_ENGINE_CELL_ROWS_H

#include "engine/rows.h"
#include "format/cell_table.h"
#include "view/definition.h"

/* Zero it, set the members down to `arena`, and open it. Failures go to the table's status. */
typedef struct mv_cell_rows {
  mv_cell_table *table;
  const mv_value *slot_values; /* `slot_width` for each slot */
  int slot_width;
  const mv_measure *measures; /* `partial` is a column of the table, or -1 to read NULL */
  int measure_count;
  mv_arena *arena;

  mv_rows rows;
  size_t last_row;
  uint32_t *order; /* the cell of each row; NULL while they are in the table's order */
} mv_cell_rows;

void mv_cell_rows_open(mv_cell_rows *self);

/* Orders the rows by their slots' ranks and then by their keys. With `merge`, cells whose keys SQL
 * takes for equal become one. */
void mv_cell_rows_sort(mv_cell_rows *self, const uint32_t *slot_ranks, size_t slot_count,
                       const mv_collation *const *collations, bool merge);

/* Repeats each row as often as its first measure says. The rows must be sorted. */
void mv_cell_rows_repeat(mv_cell_rows *self);

/* A measure over no rows. */
mv_value mv_cell_rows_empty(const mv_cell_rows *self, int index);

void mv_cell_rows_free(mv_cell_rows *self);

#endif
