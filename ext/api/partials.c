#include "api/partials.h"

#include "api/management.h"
#include "base/hash.h"
#include "engine/partials.h"
#include "engine/partials_layout.h"

typedef struct partials_table {
  sqlite3_vtab base;
  mv_connection *connection;
} partials_table;

typedef struct partials_cursor {
  sqlite3_vtab_cursor base;
  mv_status status;
  mv_partials partials;
  mv_value name;
  uint64_t rowid;
} partials_cursor;

static int partials_connect(sqlite3 *db, void *connection, int argc, const char *const *argv,
                            sqlite3_vtab **result, char **error) {
  (void)argc, (void)argv;
  int code = sqlite3_declare_vtab(db, "CREATE TABLE x(" MV_PARTIAL_COLUMNS ", arg_name HIDDEN)");
  if (code != SQLITE_OK)
    return code;
  mv_status status = {0};
  partials_table *table = mv_allocate(sizeof *table, &status);
  if (table)
    table->connection = connection;
  *result = (sqlite3_vtab *)table;
  return mv_report(error, &status);
}

static int partials_disconnect(sqlite3_vtab *table) {
  sqlite3_free(table);
  return SQLITE_OK;
}

static int partials_best_index(sqlite3_vtab *table, sqlite3_index_info *plan) {
  (void)table;
  int code = SQLITE_OK;
  plan->estimatedCost = 1e9;
  for (int i = 0; i < plan->nConstraint; i++) {
    const struct sqlite3_index_constraint *constraint = &plan->aConstraint[i];
    if (constraint->iColumn != MV_PARTIAL_WIDTH || constraint->op != SQLITE_INDEX_CONSTRAINT_EQ)
      continue;
    if (constraint->usable) {
      plan->aConstraintUsage[i] = (struct sqlite3_index_constraint_usage){1, 1};
      return SQLITE_OK;
    }
    code = SQLITE_CONSTRAINT;
  }
  return code;
}

static int partials_open(sqlite3_vtab *table, sqlite3_vtab_cursor **result) {
  (void)table;
  mv_status status = {0};
  *result = mv_allocate(sizeof(partials_cursor), &status);
  return status.code;
}

static void clear(partials_cursor *cursor) {
  mv_partials_free(&cursor->partials);
  mv_view_release(cursor->partials.view);
  mv_status_clear(&cursor->status);
  cursor->partials = (mv_partials){.status = &cursor->status};
}

static int partials_close(sqlite3_vtab_cursor *cursor) {
  clear((partials_cursor *)cursor);
  sqlite3_free(cursor);
  return SQLITE_OK;
}

static int report(partials_cursor *cursor) {
  if (cursor->partials.view)
    mv_status_prefix(&cursor->status, cursor->partials.view->name);
  return mv_report(&cursor->base.pVtab->zErrMsg, &cursor->status);
}

static int partials_filter(sqlite3_vtab_cursor *base, int number, const char *text, int argc,
                           sqlite3_value **argv) {
  (void)number, (void)text;
  partials_cursor *cursor = (partials_cursor *)base;
  mv_partials *partials = &cursor->partials;
  mv_value name = {0};
  clear(cursor);
  if (argc && !mv_value_read(argv[0], &name))
    return SQLITE_NOMEM;
  if (name.type != MV_TEXT || memchr(name.data, 0, name.size))
    mv_fail(&cursor->status, "mview_partials needs the name of a view, as text: "
                             "SELECT * FROM mview_partials('sales')");
  cursor->name = mv_value_keep(name, &partials->arena, &cursor->status);
  /* A multi-index OR drops repeated rowids, so other views must give other ones. */
  cursor->rowid = mv_hash_value(0, &name) >> 2;
  if (mv_ok(&cursor->status))
    partials->view = mv_view_find(((partials_table *)base->pVtab)->connection,
                                  (const char *)cursor->name.data, &cursor->status);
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
                                               .xBestIndex = partials_best_index,
                                               .xDisconnect = partials_disconnect,
                                               .xOpen = partials_open,
                                               .xClose = partials_close,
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
  int code = mv_register_table_function(connection, &layout, NULL, NULL);
  if (code != SQLITE_OK)
    return code;
  return sqlite3_create_module_v2(connection->handle, "mview_partials", &partials_module,
                                  mv_connection_retain(connection), mv_connection_release);
}
