/* Partials in memory. A cell holds the states of one group in one slot; what a slot stands for
 * (a bucket, or the whole window) is the caller's business. Groups are told apart by the exact
 * bytes of their keys: a key is its values end to end, as mv_put_value() writes them. */
#ifndef MV_FORMAT_CELL_TABLE_H
#define MV_FORMAT_CELL_TABLE_H

#include "agg/aggregate.h"
#include "base/dictionary.h"

typedef struct mv_cell {
  uint32_t slot, group;
} mv_cell;

typedef struct mv_group_cells {
  uint32_t slot, cell; /* the last one used */
  uint32_t unused;     /* the group has no cell in this slot or a later one */
} mv_group_cells;

typedef struct mv_cell_column {
  mv_agg_context context;
  uint8_t *states; /* one for each cell */
} mv_cell_column;

typedef struct mv_cell_table {
  mv_status *status;
  int key_count;
  int column_count;
  mv_cell_column *columns;
  mv_dictionary groups;
  MV_LIST(mv_cell) cells;
  uint64_t clearings; /* each of which numbers the groups anew */

  /* Finding a cell. Rows come in rough time order, so it is usually its group's last, or new. The
   * index catches up with the cells only when it is needed. */
  MV_LIST(mv_group_cells) recent;
  mv_dictionary index;
} mv_cell_table;

/* The caller then sets each column's context. Release it with mv_cell_table_free() in any case. */
bool mv_cell_table_open(mv_cell_table *table, int key_count, int column_count, mv_status *status);

/* Forgets the cells and keeps the memory. */
void mv_cell_table_clear(mv_cell_table *table);
void mv_cell_table_free(mv_cell_table *table);

/* These add what they do not find, and return MV_NONE on failure. */
uint32_t mv_group_of(mv_cell_table *table, mv_bytes key);
uint32_t mv_cell_search(mv_cell_table *table, uint32_t slot, uint32_t group);

static inline uint32_t mv_cell_of(mv_cell_table *table, uint32_t slot, uint32_t group) {
  const mv_group_cells *recent = &table->recent.items[group];
  return recent->slot == slot ? recent->cell : mv_cell_search(table, slot, group);
}

static inline void *mv_cell_state(const mv_cell_column *column, uint32_t cell) {
  return column->states + cell * column->context.kind->size;
}

void mv_merge_cells(const mv_cell_table *table, uint32_t into, uint32_t from);

/* The cells in order of their slots' ranks, which are below `rank_count`, and otherwise in the
 * order of `cells` (NULL for their own). With `by_group`, the ranks are those of their groups.
 * Release with sqlite3_free(). NULL on failure. */
uint32_t *mv_cells_by_rank(const mv_cell_table *table, const uint32_t *cells, bool by_group,
                           const uint32_t *ranks, size_t rank_count);

#endif
