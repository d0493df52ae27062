#include "api/cells.h"

#include "api/virtual_table.h"
#include "engine/rows.h"
#include "view/cells.h"

typedef struct cells_cursor {
  sqlite3_vtab_cursor base;
  mv_rows *rows;
  size_t row;
} cells_cursor;

static int cells_connect(sqlite3 *db, void *, int, const char *const *argv, sqlite3_vtab **result,
                         char **) {
  bool wide = sqlite3_stricmp(argv[0], MV_CELLS_FUNCTION) != 0;
  const mv_virtual_table table = {.width = mv_cells_column_count(wide),
                                  .argument_count = 1,
                                  .direct_only = true,
                                  .cost = 1000,
                                  .rows = 1000,
                                  .cursor_size = sizeof(cells_cursor)};
  mv_buffer columns = {};
  mv_put_cells_columns(&columns, wide);
  mv_put_text(&columns, ", source HIDDEN");
  return mv_virtual_connect(db, &table, &columns, result);
}

static int cells_best_index(sqlite3_vtab *table, sqlite3_index_info *plan) {
  plan->orderByConsumed =
      plan->nOrderBy == 1 && plan->aOrderBy->iColumn < 0 && !plan->aOrderBy->desc;
  return mv_virtual_best_index(table, plan);
}

static int cells_filter(sqlite3_vtab_cursor *base, int, const char *, int argc,
                        sqlite3_value **argv) {
  cells_cursor *cursor = (cells_cursor *)base;
  cursor->rows = argc ? sqlite3_value_pointer(argv[0], MV_ROWS_POINTER) : nullptr;
  cursor->row = 0;
  return SQLITE_OK;
}

static int cells_next(sqlite3_vtab_cursor *cursor) {
  ((cells_cursor *)cursor)->row++;
  return SQLITE_OK;
}

static int cells_eof(sqlite3_vtab_cursor *base) {
  const cells_cursor *cursor = (const cells_cursor *)base;
  return !cursor->rows || cursor->row >= cursor->rows->count;
}

/* The owner of the rows has the message of a failure. */
static int cells_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
  const cells_cursor *cursor = (const cells_cursor *)base;
  int width = mv_table_of_cursor(base)->width;
  mv_rows *rows = cursor->rows;
  int index = column < width ? mv_cells_value_of(column, width) : rows->width;
  mv_value value = index < rows->width ? rows->at(rows, cursor->row, index) : (mv_value){};
  mv_value_result(context, &value);
  return rows->status->code;
}

static int cells_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid) {
  *rowid = (sqlite3_int64)((const cells_cursor *)cursor)->row;
  return SQLITE_OK;
}

static const sqlite3_module cells_module = {.xConnect = cells_connect,
                                            .xBestIndex = cells_best_index,
                                            MV_VIRTUAL_METHODS,
                                            .xFilter = cells_filter,
                                            .xNext = cells_next,
                                            .xEof = cells_eof,
                                            .xColumn = cells_column,
                                            .xRowid = cells_rowid};

int mv_register_cells(sqlite3 *db) {
  int code = sqlite3_create_module(db, MV_CELLS_FUNCTION, &cells_module, nullptr);
  return code == SQLITE_OK
             ? sqlite3_create_module(db, MV_CELLS_FUNCTION "_wide", &cells_module, nullptr)
             : code;
}
