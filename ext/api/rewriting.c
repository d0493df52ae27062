#include "api/rewriting.h"

#include "api/table_function.h"
#include "mview.h"

/* mview_prepare() finds a connection's rewriter by calling mview_rewrite() with such a pointer. */
#define REWRITE_POINTER "mview_rewrite"
#define LOCATOR "SELECT mview_rewrite(?) /* for mview_prepare */"

static void answer(sqlite3_context *call, sqlite3_value *input, const mv_rewrite *rewrite) {
  int code = rewrite->status->code & 0xff;
  if (code == SQLITE_NOMEM)
    sqlite3_result_error_nomem(call);
  else if (code == SQLITE_INTERRUPT)
    sqlite3_result_error_code(call, code);
  else if (rewrite->rewritten)
    sqlite3_result_text(call, rewrite->rewritten, -1, SQLITE_TRANSIENT);
  else
    sqlite3_result_value(call, input);
}

static void rewrite_function(sqlite3_context *call, int, sqlite3_value **argv) {
  mv_rewriter **wanted = sqlite3_value_pointer(argv[0], REWRITE_POINTER);
  if (wanted) {
    *wanted = sqlite3_user_data(call);
    return;
  }
  mv_arena arena = {};
  mv_status status = {};
  mv_rewrite rewrite = {.arena = &arena, .status = &status};
  if (sqlite3_value_type(argv[0]) == SQLITE_TEXT) {
    rewrite.sql = (const char *)sqlite3_value_text(argv[0]);
    if (rewrite.sql)
      mv_rewrite_run(sqlite3_user_data(call), &rewrite);
    else
      mv_fail_memory(&status);
  }

  answer(call, argv[0], &rewrite);
  mv_status_clear(&status);
  mv_arena_free(&arena);
}

static mv_rewriter *ask_locator(sqlite3_stmt *locator) {
  mv_rewriter *rewriter = nullptr;
  if (sqlite3_bind_pointer(locator, 1, (void *)&rewriter, REWRITE_POINTER, nullptr) == SQLITE_OK)
    sqlite3_step(locator);
  sqlite3_reset(locator);
  sqlite3_clear_bindings(locator);
  return rewriter;
}

/* Preparing the locator costs a fifth of what mview_prepare() adds to a query. So one is left in
 * the cache of statements, where it is found among the connection's. NULL without mview. */
static mv_rewriter *find_rewriter(sqlite3 *db, mv_status *status) {
  enum { MOST_SEARCHED = 100 };
  sqlite3_stmt *locator = nullptr;
  for (int i = 0; i < MOST_SEARCHED && (locator = sqlite3_next_stmt(db, locator)); i++) {
    const char *sql = sqlite3_sql(locator);
    if (sql && strcmp(sql, LOCATOR) == 0)
      return ask_locator(locator);
  }
  sqlite3_prepare_v2(db, LOCATOR, -1, &locator, nullptr);
  mv_rewriter *rewriter = locator ? ask_locator(locator) : nullptr;
  sqlite3_finalize(locator);
  if (rewriter) {
    mv_statement kept = mv_prepare_text(rewriter->connection->database, status, LOCATOR);
    mv_finish(&kept);
  }
  return mv_ok(status) ? rewriter : nullptr;
}

/* The routed statement, or NULL. Whatever goes wrong here, the original may still do. */
static sqlite3_stmt *prepare_routed(sqlite3 *db, mv_rewrite *rewrite) {
  mv_rewriter *rewriter = find_rewriter(db, rewrite->status);
  if (rewriter)
    mv_rewrite_run(rewriter, rewrite);
  if (mv_ok(rewrite->status))
    return rewrite->statement;
  sqlite3_finalize(rewrite->statement);
  return nullptr;
}

static size_t first_statement_size(const char *sql) {
  if (!strchr(sql, ';'))
    return strlen(sql);
  mv_token token = mv_token_first(sql);
  while (token.kind != MV_TOKEN_END && !mv_token_is(token, ";"))
    token = mv_token_next(token);
  return (size_t)(token.text - sql) + token.size;
}

int mview_prepare(sqlite3 *db, const char *sql, int size, unsigned int flags,
                  sqlite3_stmt **statement, const char **tail) {
  if (!db || !sql || !statement)
    return sqlite3_prepare_v3(db, sql, size, flags, statement, tail);
  mv_arena arena = {};
  mv_status status = {};
  sqlite3_mutex_enter(sqlite3_db_mutex(db));
  const char *end = size < 0 ? nullptr : memchr(sql, 0, (size_t)size);
  const char *text = size < 0 || end ? sql : mv_arena_copy(&arena, sql, (size_t)size, &status);
  size_t used = text && mv_starts_as_query(text) ? first_statement_size(text) : 0;
  mv_rewrite rewrite = {used ? mv_arena_copy(&arena, text, used, &status) : nullptr, &arena,
                        &status, .prepares = true, .prepare_flags = flags};
  *statement = rewrite.sql ? prepare_routed(db, &rewrite) : nullptr;
  if (tail)
    *tail = sql + used;
  int code = *statement ? SQLITE_OK : sqlite3_prepare_v3(db, sql, size, flags, statement, tail);
  sqlite3_mutex_leave(sqlite3_db_mutex(db));
  mv_status_clear(&status);
  mv_arena_free(&arena);
  return code;
}

static void why(mv_function_call *call) {
  mv_rewrite rewrite = {mv_text_argument(call, 0), call->arena, call->status,
                        .explains = call->rows};
  if (rewrite.sql)
    mv_rewrite_run(call->user, &rewrite);
}

static void stats(mv_function_call *call) {
  mv_rewrite_stats_list(&((mv_rewriter *)call->user)->stats, call->rows);
}

static const mv_table_function functions[] = {
    {"mview_why", "view TEXT, used INTEGER, reason TEXT", {"sql"}, 1, MV_FUNCTION_RUNS_SQL, why},
    {"mview_stats", "metric TEXT, detail TEXT, value", {nullptr}, 0, MV_FUNCTION_READS, stats},
};

int mv_register_rewriting(mv_connection *connection, mv_query_observer *observer) {
  mv_status status = {};
  mv_rewriter *rewriter = mv_rewriter_open(connection, observer, &status);
  mv_status_clear(&status);
  if (!rewriter)
    return SQLITE_NOMEM;
  int code = sqlite3_create_function_v2(
      connection->handle, "mview_rewrite", 1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
      mv_rewriter_retain(rewriter), rewrite_function, nullptr, nullptr, mv_rewriter_release);
  for (size_t i = 0; i < MV_COUNT(functions) && code == SQLITE_OK; i++)
    code = mv_register_table_function(connection, &functions[i], mv_rewriter_retain(rewriter),
                                      mv_rewriter_release);
  if (code == SQLITE_OK)
    code = mv_register_route(rewriter);
  if (code == SQLITE_OK)
    code = mv_register_query_module(rewriter);
  mv_rewriter_release(rewriter);
  return code;
}
