/* Rows in memory, read in any order: what one stage of a query hands to the next. */
#ifndef MV_ENGINE_ROWS_H
#define MV_ENGINE_ROWS_H

#include "store/database.h"

typedef struct mv_rows {
  size_t count;
  int width;
  /* Valid as long as the rows. A failure goes to the status that the rows were made with. */
  mv_value (*at)(struct mv_rows *self, size_t row, int column);
  mv_status *status;
} mv_rows;

/* Rows that are simply stored. */
typedef struct mv_stored_rows {
  mv_rows rows;
  mv_arena *arena;
  MV_LIST(mv_value) values;
} mv_stored_rows;

/* Text and blobs are copied to the arena. Release the rest with sqlite3_free(values.items). */
mv_stored_rows mv_stored_rows_of(int width, mv_arena *arena, mv_status *status);
void mv_rows_add(mv_stored_rows *self, const mv_value *values);

/* Adds every row of a statement. */
void mv_rows_add_all(mv_stored_rows *self, mv_statement *statement);

/* Binds rows to the argument of MV_CELLS_FUNCTION. They must outlive the statement's use. */
#define MV_ROWS_POINTER "mview_rows"
void mv_bind_rows(mv_statement *statement, int parameter, mv_rows *rows);

#endif
