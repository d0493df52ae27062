#include "api/view_table.h"

#include "api/virtual_table.h"
#include "base/hash.h"
#include "engine/check.h"
#include "engine/lifecycle.h"
#include "engine/upkeep.h"

uint64_t mv_output_names(const mv_definition *definition) {
  uint64_t hash = 1;
  for (size_t i = 0; i < definition->outputs.count; i++)
    hash = mv_hash_text(hash, definition->outputs.items[i].name);
  return hash;
}

int mv_view_table_fail(mv_view_table *table, mv_status *status) {
  mv_status_prefix(status, table->name);
  return mv_report(&table->base.zErrMsg, status);
}

static int view_disconnect(sqlite3_vtab *base) {
  mv_view_table *table = (mv_view_table *)base;
  mv_connection_release(table->connection);
  mv_arena_free(&table->arena);
  sqlite3_free(base->zErrMsg);
  sqlite3_free(table);
  return SQLITE_OK;
}

static void note_order(mv_view_table *table, const mv_definition *definition, mv_status *status) {
  if (definition->kind == MV_VIEW_SNAPSHOT)
    return;
  table->order = MV_NEW(&table->arena, int, definition->outputs.count, status);
  for (size_t i = 0; table->order && i < definition->outputs.count; i++) {
    int source = definition->outputs.items[i].source;
    table->order[i] = source <= (int)definition->groups.count ? source : -1;
  }
  table->sorted = definition->kind == MV_VIEW_AGGREGATE && !definition->finish;
  table->buckets_always = definition->own_grain.kind;
}

/* A view with a fault is connected all the same, so that it can tell of that and be dropped. */
static void declare(mv_view_table *table, const mv_view *view, mv_status *status) {
  static const char nothing[] = MV_WINDOW_COLUMNS ", problem)";
  sqlite3 *db = table->connection->handle;
  const char *declaration = view->declaration;
  if (!declaration || strncmp(declaration, MV_WINDOW_COLUMNS, strlen(MV_WINDOW_COLUMNS)) != 0)
    declaration = nothing;
  int code = sqlite3_declare_vtab(db, declaration);
  if (code == SQLITE_ERROR && !mv_ok(&view->fault))
    code = sqlite3_declare_vtab(db, declaration = nothing);
  if (code != SQLITE_OK)
    mv_fail_sqlite(db, code, status);
  sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS);
  table->declaration = mv_arena_copy(&table->arena, declaration, strlen(declaration), status);
  table->first_output = MV_WINDOW_ARGUMENTS + mv_declaration_has_bucket(declaration);
  if (mv_ok(&view->fault)) {
    table->names = mv_output_names(view->definition);
    note_order(table, view->definition, status);
  }
}

static int open_table(mv_connection *connection, const char *const *argv, bool creating,
                      sqlite3_vtab **result, char **error) {
  mv_status status = {};
  mv_view_table *table = mv_allocate(sizeof *table, &status);
  if (!table)
    return SQLITE_NOMEM;
  table->connection = mv_connection_retain(connection);
  /* A failure below can roll the transaction back, and SQLite then frees `argv`. */
  table->schema = mv_arena_copy(&table->arena, argv[1], strlen(argv[1]), &status);
  table->name = mv_arena_copy(&table->arena, argv[2], strlen(argv[2]), &status);
  sqlite3_int64 last_rowid = sqlite3_last_insert_rowid(connection->handle);
  if (creating && mv_ok(&status))
    mv_on_create(connection, table->schema, table->name, &status);
  sqlite3_set_last_insert_rowid(connection->handle, last_rowid);
  mv_view *view =
      mv_ok(&status) ? mv_view_open(connection, table->schema, table->name, &status) : nullptr;
  if (view)
    declare(table, view, &status);
  mv_view_release(view);
  if (mv_ok(&status)) {
    *result = &table->base;
    return SQLITE_OK;
  }
  if (table->name)
    mv_status_prefix(&status, table->name);
  view_disconnect(&table->base);
  return mv_report(error, &status);
}

static int view_create(sqlite3 *, void *connection, int, const char *const *argv,
                       sqlite3_vtab **result, char **error) {
  return open_table(connection, argv, true, result, error);
}

static int view_connect(sqlite3 *, void *connection, int, const char *const *argv,
                        sqlite3_vtab **result, char **error) {
  return open_table(connection, argv, false, result, error);
}

/* By now SQLite has deleted the view from sqlite_master, so it is known by its record alone. SQLite
 * shows no message of xDestroy, so that goes to its log. */
static int view_destroy(sqlite3_vtab *base) {
  mv_view_table *table = (mv_view_table *)base;
  mv_status status = {};
  if (!mv_on_drop(table->connection, table->schema, table->name, &status)) {
    sqlite3_log(status.code, "mview: %s: %s", table->name, mv_status_text(&status));
    return mv_view_table_report(table, &status);
  }
  /* It may be the one that upkeep drew into the transaction. */
  mv_upkeep_end(table->connection->upkeep, true);
  return view_disconnect(base);
}

static int view_rename(sqlite3_vtab *base, const char *name) {
  mv_view_table *table = (mv_view_table *)base;
  mv_status status = {};
  mv_on_rename(table->connection, table->schema, table->name, name, &status);
  return mv_view_table_report(table, &status);
}

/* Only there so that a statement can draw the view into a transaction. */
static int view_update(sqlite3_vtab *base, int, sqlite3_value **, sqlite3_int64 *rowid) {
  mv_status status = {};
  *rowid = 0;
  mv_fail(&status, "a view cannot be modified; write to its base table");
  return mv_view_table_report((mv_view_table *)base, &status);
}

static int view_begin(sqlite3_vtab *) {
  return SQLITE_OK;
}

static int view_sync(sqlite3_vtab *table) {
  return mv_upkeep_commit(((mv_view_table *)table)->connection->upkeep);
}

static int view_commit(sqlite3_vtab *table) {
  mv_upkeep_end(((mv_view_table *)table)->connection->upkeep, true);
  return SQLITE_OK;
}

static int view_rollback(sqlite3_vtab *table) {
  mv_upkeep_end(((mv_view_table *)table)->connection->upkeep, false);
  return SQLITE_OK;
}

static int view_integrity(sqlite3_vtab *base, const char *schema, const char *name, int quick,
                          char **error) {
  mv_view_table *table = (mv_view_table *)base;
  mv_status status = {};
  mv_arena arena = {};
  mv_view *view = mv_view_open(table->connection, schema, name, &status);
  mv_names problems = {};
  if (view)
    problems = mv_check(view, quick ? MV_CHECK_BLOCKS : MV_CHECK_PARTIALS, &arena, &status);
  if (problems.count && mv_ok(&status))
    *error = sqlite3_mprintf("mview: %s.%s: %s", schema, name, problems.items[0]);
  mv_view_release(view);
  mv_arena_free(&arena);
  return mv_view_table_report(table, &status);
}

/* xIntegrity came with SQLite 3.44, and the headers that we are built with may be older than the
 * library that loads us. A library that is older still never looks past the members that it knows.
 */
typedef struct module_with_integrity {
  sqlite3_module module;
#if SQLITE_VERSION_NUMBER < 3044000
  int (*integrity)(sqlite3_vtab *, const char *, const char *, int, char **);
#endif
} module_with_integrity;

static const module_with_integrity view_module = {
    .module.iVersion = 4,
    .module.xCreate = view_create,
    .module.xConnect = view_connect,
    .module.xBestIndex = mv_view_best_index,
    .module.xDisconnect = view_disconnect,
    .module.xDestroy = view_destroy,
    .module.xOpen = mv_view_cursor_open,
    .module.xClose = mv_view_cursor_close,
    .module.xFilter = mv_view_cursor_filter,
    .module.xNext = mv_view_cursor_next,
    .module.xEof = mv_view_cursor_eof,
    .module.xColumn = mv_view_cursor_column,
    .module.xRowid = mv_view_cursor_rowid,
    .module.xUpdate = view_update,
    .module.xBegin = view_begin,
    .module.xSync = view_sync,
    .module.xCommit = view_commit,
    .module.xRollback = view_rollback,
    .module.xRename = view_rename,
#if SQLITE_VERSION_NUMBER < 3044000
    .integrity = view_integrity,
#else
    .module.xIntegrity = view_integrity,
#endif
};

int mv_register_views(mv_connection *connection) {
  return sqlite3_create_module_v2(connection->handle, "mview", &view_module.module,
                                  mv_connection_retain(connection), mv_connection_release);
}
