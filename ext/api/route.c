/* The route (plan/route_call.h) as a table-valued function. It runs SQL from its arguments, so no
 * stored view or trigger may call it. */
#include "api/rewriting.h"

#include "api/virtual_table.h"
#include "engine/route.h"
#include "view/cells.h"

typedef struct route_cursor {
  sqlite3_vtab_cursor base;
  mv_route route;
  size_t row;
} route_cursor;

static void clear(sqlite3_vtab_cursor *cursor) {
  mv_route_free(&((route_cursor *)cursor)->route);
  ((route_cursor *)cursor)->row = 0;
}

static int connect_route(sqlite3 *handle, void *rewriter, int, const char *const *argv,
                         sqlite3_vtab **result, char **) {
  bool wide = sqlite3_stricmp(argv[0], MV_ROUTE_FUNCTION) != 0;
  const mv_virtual_table table = {.owner = rewriter,
                                  .width = mv_cells_column_count(wide),
                                  .argument_count = MV_ROUTE_CALL_ARGUMENTS,
                                  .direct_only = true,
                                  .cost = 1e4,
                                  .rows = 1000,
                                  .cursor_size = sizeof(route_cursor),
                                  .clear = clear};
  mv_buffer columns = {};
  mv_put_cells_columns(&columns, wide);
  for (int i = 0; i < table.argument_count; i++)
    mv_put_format(&columns, ", mview_argument_%d HIDDEN", i);
  return mv_virtual_connect(handle, &table, &columns, result);
}

/* The errors are those of the original query, so they are passed on as they are. */
static int filter(sqlite3_vtab_cursor *cursor, int, const char *, int argc, sqlite3_value **argv) {
  route_cursor *self = (route_cursor *)cursor;
  clear(cursor);
  mv_route_run(&self->route, mv_table_of_cursor(cursor)->owner, argv, (size_t)argc);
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
  int width = mv_table_of_cursor(cursor)->width;
  mv_route *route = &self->route;
  if (index >= width)
    return SQLITE_OK;
  mv_value value = mv_route_value(route, self->row, (size_t)mv_cells_value_of(index, width));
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
                                      .xBestIndex = mv_virtual_best_index,
                                      MV_VIRTUAL_METHODS,
                                      .xFilter = filter,
                                      .xNext = next,
                                      .xEof = at_end,
                                      .xColumn = column,
                                      .xRowid = rowid};

static void pack_values(sqlite3_context *call, int argc, sqlite3_value **argv) {
  mv_buffer packed = {};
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

static void check_value(sqlite3_context *call, int, sqlite3_value **argv) {
  mv_value value = {};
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
  int code = sqlite3_create_function(rewriter->connection->handle, MV_VALUES_FUNCTION, -1,
                                     SQLITE_UTF8 | SQLITE_DIRECTONLY, nullptr, pack_values, nullptr,
                                     nullptr);
  if (code == SQLITE_OK)
    code = sqlite3_create_function(rewriter->connection->handle, MV_CHECK_FUNCTION, 1,
                                   SQLITE_UTF8 | SQLITE_DIRECTONLY, nullptr, check_value, nullptr,
                                   nullptr);
  for (size_t i = 0; i < MV_COUNT(names) && code == SQLITE_OK; i++)
    code = sqlite3_create_module_v2(rewriter->connection->handle, names[i], &module,
                                    mv_rewriter_retain(rewriter), mv_rewriter_release);
  return code;
}
