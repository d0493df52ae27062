#include "api/partials.h"

#include "api/management.h"
#include "base/hash.h"
#include "engine/partials.h"
#include "engine/partials_layout.h"

typedef struct partials_cursor {
  sqlite3_vtab_cursor base;
  mv_status status;
  mv_partials partials;
  mv_value name;
  uint64_t rowid;
} partials_cursor;

static void clear(sqlite3_vtab_cursor *base) {
  partials_cursor *cursor = (partials_cursor *)base;
  mv_partials_free(&cursor->partials);
  mv_view_release(cursor->partials.view);
  mv_status_clear(&cursor->status);
  cursor->partials = (mv_partials){.status = &cursor->status};
}

static int partials_connect(sqlite3 *db, void *connection, int, const char *const *,
                            sqlite3_vtab **result, char **) {
  const mv_virtual_table table = {.owner = connection,
                                  .width = MV_PARTIAL_WIDTH,
                                  .argument_count = 1,
                                  .cost = 1e9,
                                  .rows = 1000,
                                  .cursor_size = sizeof(partials_cursor),
                                  .clear = clear};
  mv_buffer columns = {};
  mv_put_text(&columns, MV_PARTIAL_COLUMNS ", arg_name HIDDEN");
  return mv_virtual_connect(db, &table, &columns, result);
}

static int report(partials_cursor *cursor) {
  if (cursor->partials.view)
    mv_status_prefix(&cursor->status, cursor->partials.view->name);
  return mv_report(&cursor->base.pVtab->zErrMsg, &cursor->status);
}

static int partials_filter(sqlite3_vtab_cursor *base, int, const char *, int argc,
                           sqlite3_value **argv) {
  partials_cursor *cursor = (partials_cursor *)base;
  mv_partials *partials = &cursor->partials;
  mv_value name = {};
  clear(base);
  if (argc && !mv_value_read(argv[0], &name))
    return SQLITE_NOMEM;
  if (name.type != MV_TEXT || memchr(name.data, 0, name.size))
    mv_fail(&cursor->status, "mview_partials needs the name of a view, as text: "
                             "SELECT * FROM mview_partials('sales')");
  cursor->name = mv_value_keep(name, &partials->arena, &cursor->status);
  /* A multi-index OR drops repeated rowids, so other views must give other ones. */
  cursor->rowid = mv_hash_value(0, &name) >> 2;
  if (mv_ok(&cursor->status))
    partials->view = mv_view_find(mv_table_of_cursor(base)->owner, (const char *)cursor->name.data,
                                  &cursor->status);
  if (partials->view)
    mv_partials_open(partials);
  return report(cursor);
}

static int partials_next(sqlite3_vtab_cursor *base) {
  partials_cursor *cursor = (partials_cursor *)base;
  cursor->rowid++;
  mv_partials_next(&cursor->partials);
  return report(cursor);
}

static int partials_eof(sqlite3_vtab_cursor *cursor) {
  return mv_partials_ended(&((partials_cursor *)cursor)->partials);
}

static int partials_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
  partials_cursor *cursor = (partials_cursor *)base;
  mv_value value = column < MV_PARTIAL_WIDTH
                       ? mv_partials_value(&cursor->partials, (mv_partial_column)column)
                       : cursor->name;
  mv_value_result(context, &value);
  return report(cursor);
}

static int partials_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid) {
  *rowid = (sqlite3_int64)((partials_cursor *)cursor)->rowid;
  return SQLITE_OK;
}

static const sqlite3_module partials_module = {.xConnect = partials_connect,
                                               .xBestIndex = mv_virtual_best_index,
                                               MV_VIRTUAL_METHODS,
                                               .xFilter = partials_filter,
                                               .xNext = partials_next,
                                               .xEof = partials_eof,
                                               .xColumn = partials_column,
                                               .xRowid = partials_rowid};

static void list_layout(mv_function_call *call, mv_view *view) {
  mv_list_layout(view, call->rows, call->status);
}

static void run_layout(mv_function_call *call) {
  mv_with_named_view(call, list_layout);
}

int mv_register_partials(mv_connection *connection) {
  static const mv_table_function layout = {"mview_partials_layout", MV_LAYOUT_COLUMNS, {"name"}, 1,
                                           MV_FUNCTION_READS,       run_layout};
  int code = mv_register_table_function(connection, &layout, nullptr, nullptr);
  if (code != SQLITE_OK)
    return code;
  return sqlite3_create_module_v2(connection->handle, "mview_partials", &partials_module,
                                  mv_connection_retain(connection), mv_connection_release);
}
