/* The table-valued functions through which SQL reads rows that the engine holds in memory.
 *
 * A virtual table's columns have fixed affinities, and a group must compare as its expression did.
 * So value i of a row can be read as column b<i> (BLOB affinity) and, for the first few, also as
 * t<i> (TEXT), n<i> (NUMERIC) and r<i> (REAL). Declaring many columns is slow, so each function
 * comes in two widths; the wide one has the suffix "_wide". */
#ifndef MV_VIEW_CELLS_H
#define MV_VIEW_CELLS_H

/* Its one argument is a pointer that only the engine can bind. */
#define MV_CELLS_FUNCTION "mview_cells"

enum {
  MV_NARROW_TYPED = 8,
  MV_NARROW_VALUES = 32,
  MV_WIDE_TYPED = 130,
  MV_WIDE_VALUES = 1200,
};

#endif
