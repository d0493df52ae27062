#include "api/cells.h"

#include "api/table_function.h"
#include "view/cells.h"

typedef struct cells_table {
  sqlite3_vtab base;
  bool wide;
} cells_table;

typedef struct cells_cursor {
  sqlite3_vtab_cursor base;
  mv_rows *rows;
  size_t row;
} cells_cursor;

static int cells_connect(sqlite3 *db, void *unused, int argc, const char *const *argv,
                         sqlite3_vtab **result, char **error) {
  (void)unused, (void)argc, (void)error;
  bool wide = sqlite3_stricmp(argv[0], MV_CELLS_FUNCTION) != 0;
  mv_status status = {0};
  mv_buffer sql = {0};
  mv_put_text(&sql, "CREATE TABLE x(");
  mv_put_cells_columns(&sql, wide);
  mv_put_text(&sql, ", source HIDDEN)");
  int code = mv_buffer_text(&sql, &status) ? sqlite3_declare_vtab(db, (const char *)sql.data)
                                           : SQLITE_NOMEM;
  mv_buffer_free(&sql);
  cells_table *table = code == SQLITE_OK ? mv_allocate(sizeof *table, &status) : NULL;
  if (!table)
    return code == SQLITE_OK ? SQLITE_NOMEM : code;
  table->wide = wide;
  sqlite3_vtab_config(db, SQLITE_VTAB_DIRECTONLY);
  *result = &table->base;
  return SQLITE_OK;
}

static int cells_disconnect(sqlite3_vtab *table) {
  sqlite3_free(table);
  return SQLITE_OK;
}

static int cells_best_index(sqlite3_vtab *table, sqlite3_index_info *plan) {
  int source = mv_cells_column_count(((const cells_table *)table)->wide);
  plan->orderByConsumed =
      plan->nOrderBy == 1 && plan->aOrderBy->iColumn < 0 && !plan->aOrderBy->desc;
  plan->estimatedRows = 1000;
  plan->estimatedCost = 1000;
  for (int i = 0; i < plan->nConstraint; i++) {
    const struct sqlite3_index_constraint *constraint = &plan->aConstraint[i];
    if (constraint->iColumn == source && constraint->usable &&
        constraint->op == SQLITE_INDEX_CONSTRAINT_EQ) {
      plan->aConstraintUsage[i].argvIndex = 1;
      plan->aConstraintUsage[i].omit = 1;
      return SQLITE_OK;
    }
  }
  return SQLITE_CONSTRAINT;
}

static int cells_open(sqlite3_vtab *table, sqlite3_vtab_cursor **result) {
  (void)table;
  mv_status status = {0};
  *result = mv_allocate(sizeof(cells_cursor), &status);
  return status.code;
}

static int cells_close(sqlite3_vtab_cursor *cursor) {
  sqlite3_free(cursor);
  return SQLITE_OK;
}

static int cells_filter(sqlite3_vtab_cursor *base, int number, const char *text, int argc,
                        sqlite3_value **argv) {
  (void)number, (void)text, (void)argc;
  cells_cursor *cursor = (cells_cursor *)base;
  cursor->rows = sqlite3_value_pointer(argv[0], MV_ROWS_POINTER);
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
  bool wide = ((const cells_table *)base->pVtab)->wide;
  mv_rows *rows = cursor->rows;
  int index = column < mv_cells_column_count(wide) ? mv_cells_value_of(column, wide) : rows->width;
  mv_value value = index < rows->width ? rows->at(rows, cursor->row, index) : (mv_value){0};
  mv_value_result(context, &value);
  return rows->status->code;
}

static int cells_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid) {
  *rowid = (sqlite3_int64)((const cells_cursor *)cursor)->row;
  return SQLITE_OK;
}

static const sqlite3_module cells_module = {.xConnect = cells_connect,
                                            .xBestIndex = cells_best_index,
                                            .xDisconnect = cells_disconnect,
                                            .xOpen = cells_open,
                                            .xClose = cells_close,
                                            .xFilter = cells_filter,
                                            .xNext = cells_next,
                                            .xEof = cells_eof,
                                            .xColumn = cells_column,
                                            .xRowid = cells_rowid};

int mv_register_cells(sqlite3 *db) {
  int code = sqlite3_create_module(db, MV_CELLS_FUNCTION, &cells_module, NULL);
  return code == SQLITE_OK
             ? sqlite3_create_module(db, MV_CELLS_FUNCTION "_wide", &cells_module, NULL)
             : code;
}
