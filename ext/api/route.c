/* The route (plan/route_call.h) as a table-valued function. It runs SQL from its arguments, so no
 * stored view or trigger may call it. */
#include "api/rewriting.h"

#include "api/table_function.h"
#include "engine/route.h"
#include "view/cells.h"

typedef struct route_table {
  sqlite3_vtab base;
  mv_rewriter *rewriter;
  bool wide;
  int columns; /* before the arguments */
} route_table;

typedef struct route_cursor {
  sqlite3_vtab_cursor base;
  mv_route route;
  size_t row;
} route_cursor;

static int connect_route(sqlite3 *handle, void *rewriter, int argc, const char *const *argv,
                         sqlite3_vtab **table, char **error) {
  (void)argc;
  bool wide = sqlite3_stricmp(argv[0], MV_ROUTE_FUNCTION) != 0;
  mv_status status = {0};
  mv_buffer sql = {0};
  mv_put_text(&sql, "CREATE TABLE x(");
  mv_put_cells_columns(&sql, wide);
  for (int i = 0; i < MV_ROUTE_CALL_ARGUMENTS; i++)
    mv_put_format(&sql, ", mview_argument_%d HIDDEN", i);
  mv_put_text(&sql, ")");
  const char *declaration = mv_buffer_text(&sql, &status);
  int code = declaration ? sqlite3_declare_vtab(handle, declaration) : SQLITE_OK;
  mv_buffer_free(&sql);
  if (code != SQLITE_OK)
    mv_fail_sqlite(handle, code, &status);
  route_table *self = mv_ok(&status) ? mv_allocate(sizeof *self, &status) : NULL;
  if (!self)
    return mv_report(error, &status);
  sqlite3_vtab_config(handle, SQLITE_VTAB_DIRECTONLY);
  *self = (route_table){.rewriter = mv_rewriter_retain(rewriter),
                        .wide = wide,
                        .columns = mv_cells_column_count(wide)};
  *table = &self->base;
  return SQLITE_OK;
}

static int disconnect_route(sqlite3_vtab *table) {
  mv_rewriter_release(((route_table *)table)->rewriter);
  sqlite3_free(table);
  return SQLITE_OK;
}

static int best_index(sqlite3_vtab *table, sqlite3_index_info *plan) {
  for (int i = 0; i < plan->nConstraint; i++) {
    const struct sqlite3_index_constraint *constraint = &plan->aConstraint[i];
    int argument = constraint->iColumn - ((route_table *)table)->columns;
    if (argument < 0 || constraint->op != SQLITE_INDEX_CONSTRAINT_EQ)
      continue;
    if (!constraint->usable)
      return SQLITE_CONSTRAINT;
    plan->aConstraintUsage[i].argvIndex = argument + 1;
    plan->aConstraintUsage[i].omit = true;
  }
  plan->estimatedCost = 1e4;
  plan->estimatedRows = 1000;
  return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor) {
  mv_status status = {0};
  *cursor = mv_allocate(sizeof(route_cursor), &status);
  return *cursor ? SQLITE_OK : mv_report(&table->zErrMsg, &status);
}

static int close_cursor(sqlite3_vtab_cursor *cursor) {
  mv_route_free(&((route_cursor *)cursor)->route);
  sqlite3_free(cursor);
  return SQLITE_OK;
}

/* The errors are those of the original query, so they are passed on as they are. */
static int filter(sqlite3_vtab_cursor *cursor, int plan, const char *text, int argc,
                  sqlite3_value **argv) {
  (void)plan, (void)text;
  route_cursor *self = (route_cursor *)cursor;
  mv_route_free(&self->route);
  self->row = 0;
  mv_route_run(&self->route, ((route_table *)cursor->pVtab)->rewriter, argv, (size_t)argc);
  const mv_status *status = &self->route.status;
  if (!mv_ok(status)) {
    sqlite3_free(cursor->pVtab->zErrMsg);
    cursor->pVtab->zErrMsg = sqlite3_mprintf("%s", mv_status_text(status));
  }
  return status->code;
}

static int next(sqlite3_vtab_cursor *cursor) {
  ((route_cursor *)cursor)->row++;
  return SQLITE_OK;
}

static int at_end(sqlite3_vtab_cursor *cursor) {
  const route_cursor *self = (route_cursor *)cursor;
  return self->row >= self->route.cells.rows.count;
}

static int column(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int index) {
  route_cursor *self = (route_cursor *)cursor;
  const route_table *table = (route_table *)cursor->pVtab;
  mv_route *route = &self->route;
  if (index >= table->columns)
    return SQLITE_OK;
  mv_value value = mv_route_value(route, self->row, (size_t)mv_cells_value_of(index, table->wide));
  if (mv_ok(&route->status))
    mv_value_result(context, &value);
  else
    sqlite3_result_error(context, mv_status_text(&route->status), -1);
  return route->status.code;
}

static int rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *id) {
  *id = (sqlite3_int64)((route_cursor *)cursor)->row;
  return SQLITE_OK;
}

static const sqlite3_module module = {.xConnect = connect_route,
                                      .xBestIndex = best_index,
                                      .xDisconnect = disconnect_route,
                                      .xOpen = open_cursor,
                                      .xClose = close_cursor,
                                      .xFilter = filter,
                                      .xNext = next,
                                      .xEof = at_end,
                                      .xColumn = column,
                                      .xRowid = rowid};

static void pack_values(sqlite3_context *call, int argc, sqlite3_value **argv) {
  mv_buffer packed = {0};
  for (int i = 0; i < argc && !packed.failed; i++) {
    mv_value value;
    if (mv_value_read(argv[i], &value))
      mv_put_value(&packed, &value);
    else
      packed.failed = true;
  }
  if (packed.failed)
    sqlite3_result_error_nomem(call);
  else
    sqlite3_result_blob64(call, packed.data, packed.size, SQLITE_TRANSIENT);
  mv_buffer_free(&packed);
}

static void check_value(sqlite3_context *call, int argc, sqlite3_value **argv) {
  (void)argc;
  mv_value value = {0};
  mv_bytes message;
  if (sqlite3_value_type(argv[0]) == SQLITE_BLOB && !mv_value_read(argv[0], &value))
    sqlite3_result_error_nomem(call);
  else if (mv_is_fault(&value, &message))
    sqlite3_result_error(call, (const char *)message.data, (int)message.size);
  else
    sqlite3_result_value(call, argv[0]);
}

int mv_register_route(mv_rewriter *rewriter) {
  static const char *const names[] = {MV_ROUTE_FUNCTION, MV_ROUTE_FUNCTION "_wide"};
  int code =
      sqlite3_create_function(rewriter->connection->handle, MV_VALUES_FUNCTION, -1,
                              SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL, pack_values, NULL, NULL);
  if (code == SQLITE_OK)
    code = sqlite3_create_function(rewriter->connection->handle, MV_CHECK_FUNCTION, 1,
                                   SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL, check_value, NULL, NULL);
  for (size_t i = 0; i < MV_COUNT(names) && code == SQLITE_OK; i++)
    code = sqlite3_create_module_v2(rewriter->connection->handle, names[i], &module,
                                    mv_rewriter_retain(rewriter), mv_rewriter_release);
  return code;
}
