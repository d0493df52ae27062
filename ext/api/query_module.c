/* mview_query: a table of one query's rows, rewritten each time that it is read. The query runs
 * with the rights of top-level SQL, so it may be only in temp, where no file can bring it. */
#include "api/rewriting.h"

#include "api/virtual_table.h"
#include "sql/parse.h"
#include "sql/resolve.h"
#include "sql/typing.h"

#define FORM "CREATE VIRTUAL TABLE temp.NAME USING mview_query((SELECT ...))"

typedef struct query_table {
  mv_virtual_table common;
  mv_rewriter *rewriter;
  mv_arena arena;
  const char *sql; /* NULL in a file's table, which can only be dropped */
  bool stepping;
} query_table;

typedef struct query_cursor {
  sqlite3_vtab_cursor base;
  sqlite3_stmt *statement; /* NULL after the last row */
  sqlite3_int64 row;
} query_cursor;

/* In parentheses, as a string, or bare and cut at its commas. */
static const char *read_query(int count, const char *const *arguments, mv_arena *arena,
                              mv_status *status) {
  mv_token first = mv_token_first(count ? arguments[0] : "");
  mv_token last = mv_token_is(first, "(") ? mv_token_closing(first) : first;
  bool alone = count == 1 && mv_token_next(last).kind == MV_TOKEN_END;
  if (alone && mv_token_is(last, ")"))
    return mv_arena_copy(arena, first.text + 1, (size_t)(last.text - first.text) - 1, status);
  if (alone && first.kind == MV_TOKEN_STRING)
    return mv_token_unquote(first, arena, status);
  mv_buffer text = {};
  for (int i = 0; i < count; i++)
    mv_put_format(&text, "%s%s", i ? ", " : "", arguments[i]);
  return mv_buffer_finish(&text, arena, status);
}

static sqlite3_stmt *prepare_query(const query_table *self, mv_status *status) {
  sqlite3 *handle = self->rewriter->connection->handle;
  sqlite3_stmt *statement = nullptr;
  const char *tail = "";
  bool is_query = mv_starts_as_query(self->sql);
  int code = is_query ? sqlite3_prepare_v2(handle, self->sql, -1, &statement, &tail) : SQLITE_OK;
  if (code != SQLITE_OK)
    mv_fail_sqlite(handle, code, status);
  else if (!is_query || !sqlite3_stmt_readonly(statement) || !mv_is_blank(tail))
    mv_fail(status, "mview_query takes one SELECT: " FORM);
  else if (sqlite3_bind_parameter_count(statement))
    mv_fail(status,
            "nothing can bind a parameter of mview_query; write its value, or use mview_rewrite()");
  return statement;
}

static const char *declaration_of(query_table *self, mv_status *status) {
  sqlite3_stmt *statement = prepare_query(self, status);
  mv_name_list taken = {};
  mv_buffer sql = {};
  self->common.width = sqlite3_column_count(statement);
  for (int i = 0; i < self->common.width && mv_ok(status); i++) {
    const char *name = sqlite3_column_name(statement, i),
               *type = sqlite3_column_decltype(statement, i);
    if (name || mv_fail_memory(status))
      mv_put_format(&sql, "%s\"%w\" %s", i ? ", " : "CREATE TABLE x(",
                    mv_unique_name(&taken, name, &self->arena, status),
                    type && *type
                        ? mv_affinity_name(mv_affinity_of_type((mv_span){type, strlen(type)}))
                        : "");
  }
  mv_put_text(&sql, ")");
  sqlite3_finalize(statement);
  return mv_buffer_finish(&sql, &self->arena, status);
}

static int disconnect_query(sqlite3_vtab *table) {
  query_table *self = (query_table *)table;
  mv_rewriter_release(self->rewriter);
  mv_arena_free(&self->arena);
  sqlite3_free(self);
  return SQLITE_OK;
}

static int refuse_place(char **error) {
  mv_status status = {};
  mv_fail(&status, "an mview_query table must be temporary: " FORM);
  return mv_report(error, &status);
}

static void stop(sqlite3_vtab_cursor *cursor) {
  query_cursor *self = (query_cursor *)cursor;
  sqlite3_finalize(self->statement);
  self->statement = nullptr;
}

static int connect_query(sqlite3 *handle, void *rewriter, int argc, const char *const *argv,
                         sqlite3_vtab **table, char **error) {
  mv_status status = {};
  query_table *self = mv_allocate(sizeof *self, &status);
  if (!self)
    return mv_report(error, &status);
  /* Costly, so that it is read once, in the outer loop of a join. */
  self->common = (mv_virtual_table){
      .cost = 1e9, .rows = 100, .cursor_size = sizeof(query_cursor), .clear = stop};
  self->rewriter = mv_rewriter_retain(rewriter);
  if (mv_same_name(argv[1], "temp"))
    self->sql = read_query(argc - 3, argv + 3, &self->arena, &status);
  const char *declaration = self->sql ? declaration_of(self, &status) : "CREATE TABLE x(refused)";
  int code = mv_ok(&status) ? sqlite3_declare_vtab(handle, declaration) : SQLITE_OK;
  if (code != SQLITE_OK)
    mv_fail_sqlite(handle, code, &status);
  if (mv_ok(&status)) {
    *table = &self->common.base;
    return SQLITE_OK;
  }
  disconnect_query(&self->common.base);
  mv_status_prefix(&status, argv[2]);
  return mv_report(error, &status);
}

static int create_query(sqlite3 *handle, void *rewriter, int argc, const char *const *argv,
                        sqlite3_vtab **table, char **error) {
  return mv_same_name(argv[1], "temp") ? connect_query(handle, rewriter, argc, argv, table, error)
                                       : refuse_place(error);
}

static int next(sqlite3_vtab_cursor *cursor) {
  query_cursor *self = (query_cursor *)cursor;
  query_table *table = (query_table *)cursor->pVtab;
  mv_status status = {};
  table->stepping = true;
  int code = sqlite3_step(self->statement);
  table->stepping = false;
  self->row++;
  if (code != SQLITE_ROW && code != SQLITE_DONE)
    mv_fail_sqlite(table->rewriter->connection->handle, code, &status);
  if (code != SQLITE_ROW)
    stop(cursor);
  return mv_ok(&status) ? SQLITE_OK : mv_report(&cursor->pVtab->zErrMsg, &status);
}

static int filter(sqlite3_vtab_cursor *cursor, int, const char *, int, sqlite3_value **) {
  query_cursor *self = (query_cursor *)cursor;
  query_table *table = (query_table *)cursor->pVtab;
  stop(cursor);
  self->row = 0;
  if (!table->sql)
    return refuse_place(&cursor->pVtab->zErrMsg);
  mv_status status = {};
  mv_arena arena = {};
  mv_rewrite rewrite = {.sql = table->sql, .arena = &arena, .status = &status, .prepares = true};
  if (table->stepping)
    mv_fail(&status, "an mview_query table reads itself; drop it");
  else
    mv_rewrite_run(table->rewriter, &rewrite);
  mv_arena_free(&arena);
  self->statement =
      rewrite.statement || !mv_ok(&status) ? rewrite.statement : prepare_query(table, &status);
  if (mv_ok(&status) && sqlite3_column_count(self->statement) != table->common.width)
    mv_fail(&status, "the columns of an mview_query table have changed; create it again");
  return mv_ok(&status) ? next(cursor) : mv_report(&cursor->pVtab->zErrMsg, &status);
}

static int at_end(sqlite3_vtab_cursor *cursor) {
  return !((query_cursor *)cursor)->statement;
}

static int column(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int index) {
  sqlite3_result_value(context, sqlite3_column_value(((query_cursor *)cursor)->statement, index));
  return SQLITE_OK;
}

static int rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *id) {
  *id = ((query_cursor *)cursor)->row;
  return SQLITE_OK;
}

static const sqlite3_module module = {.xCreate = create_query,
                                      .xConnect = connect_query,
                                      .xBestIndex = mv_virtual_best_index,
                                      .xDisconnect = disconnect_query,
                                      .xDestroy = disconnect_query,
                                      .xOpen = mv_virtual_open,
                                      .xClose = mv_virtual_close,
                                      .xFilter = filter,
                                      .xNext = next,
                                      .xEof = at_end,
                                      .xColumn = column,
                                      .xRowid = rowid};

int mv_register_query_module(mv_rewriter *rewriter) {
  return sqlite3_create_module_v2(rewriter->connection->handle, "mview_query", &module,
                                  mv_rewriter_retain(rewriter), mv_rewriter_release);
}
