/* The table-valued functions through which SQL reads rows that the engine holds in memory.
 *
 * A virtual table's columns have fixed affinities, and a group must compare as its expression did.
 * So value i of a row can be read as column b<i> (BLOB affinity) and, for the first few, also as
 * t<i> (TEXT), n<i> (NUMERIC) and r<i> (REAL). Declaring many columns is slow, so each function
 * comes in two widths; the wide one has the suffix "_wide". */
#ifndef MV_VIEW_CELLS_H
#define MV_VIEW_CELLS_H

#include "sql/tree.h"

/* Its one argument is a pointer that only the engine can bind. */
#define MV_CELLS_FUNCTION "mview_cells"

enum {
  MV_NARROW_TYPED = 8,
  MV_NARROW_VALUES = 32,
  MV_WIDE_TYPED = 130,
  MV_WIDE_VALUES = 1200,
};

/* "b0, b1, ..., t0 TEXT, ..., n0 NUMERIC, ..., r0 REAL, ...", to declare the function with. */
void mv_put_cells_columns(mv_buffer *out, bool wide);

/* How many columns that is. */
int mv_cells_column_count(bool wide);

/* Which value of a row one of so many columns gives. */
static inline int mv_cells_value_of(int column, int column_count) {
  if (column_count > MV_WIDE_VALUES)
    return column < MV_WIDE_VALUES ? column : (column - MV_WIDE_VALUES) % MV_WIDE_TYPED;
  return column < MV_NARROW_VALUES ? column : (column - MV_NARROW_VALUES) % MV_NARROW_TYPED;
}

/* The column that gives value `index` with this affinity; `table` qualifies it unless it is NULL.
 * From MV_WIDE_TYPED on, values have no affinity. It binds as a sign does. */
void mv_put_cells_column(mv_buffer *out, const char *table, size_t index, mv_affinity affinity);

/* A call of the function, given without its suffix, in the width that these typings need. */
void mv_put_cells_call(mv_buffer *out, const char *function, const char *arguments,
                       const mv_typing *typings, size_t count);

/* A subquery over such a call. Column v<i> is value i, with the affinity and collation of
 * typings[i] as a table's column would have them. `position` is the function's rowid, which must
 * rise from row to row. */
void mv_put_cells_subquery(mv_buffer *out, const char *function, const char *arguments,
                           const mv_typing *typings, size_t count);

#endif
