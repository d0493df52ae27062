/* Any text as a definition, after one of a few beginnings that the first byte picks. The SQL that
 * is made from it must stay one statement that calls nothing forbidden. */
#include "api/time_bucket.h"
#include "sql/parse.h"
#include "store/catalog.h"
#include "view/definition.h"

#include <assert.h>

static sqlite3 *db;
static mv_catalog *catalog;

static int forbid(void *, int action, const char *, const char *second, const char *,
                  const char *) {
  assert(action != SQLITE_FUNCTION ||
         (!mv_same_name(second, "random") && !mv_same_name(second, "load_extension")));
  return SQLITE_OK;
}

/* The catalog remembers each name that it is asked for, so it is made again from time to time. */
static void open_catalog(void) {
  enum { RUNS_PER_CATALOG = 10000 };
  static mv_database *database;
  static mv_arena arena;
  static unsigned runs;
  mv_status status = {};
  if (!db) {
    sqlite3_open(":memory:", &db);
    sqlite3_exec(db,
                 "CREATE TABLE t(id INTEGER PRIMARY KEY, ts, k TEXT COLLATE NOCASE, v REAL);"
                 "CREATE TABLE l(k TEXT PRIMARY KEY, n INT) WITHOUT ROWID;"
                 "CREATE VIEW w AS SELECT k, v + 1 AS x FROM t",
                 nullptr, nullptr, nullptr);
    mv_register_time_bucket(db);
    sqlite3_set_authorizer(db, forbid, nullptr);
    database = mv_database_open(db, &status);
  }
  if (runs++ % RUNS_PER_CATALOG == 0) {
    mv_arena_free(&arena);
    catalog = mv_catalog_open(database, &arena, &status);
  }
  assert(mv_ok(&status));
}

static void check_sql(const char *sql, mv_arena *arena) {
  if (!sql)
    return;
  mv_status status = {};
  const mv_query *query = mv_parse(sql, arena, &status);
  assert(query ? !*query->tail : strstr(status.message, "more than") != nullptr);
  mv_status_clear(&status);
  sqlite3_stmt *statement;
  sqlite3_prepare_v2(db, sql, -1, &statement, nullptr);
  sqlite3_finalize(statement);
}

static void check_definition(const mv_definition *definition, mv_arena *arena, mv_status *status) {
  const char *table = definition->base ? definition->base->name : nullptr;
  for (size_t i = 0; i < definition->inputs.count; i++)
    check_sql(mv_arena_printf(arena, status, "SELECT %s FROM %s AS b WHERE %s",
                              definition->inputs.items[i].sql, table,
                              definition->filter ? definition->filter : "1"),
              arena);
  check_sql(definition->join[0], arena);
  check_sql(definition->join[1], arena);
  check_sql(definition->finish, arena);
  check_sql(definition->snapshot_sql, arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char *const frames[] = {"%s",
                                       "SELECT %s",
                                       "SELECT %s FROM t",
                                       "SELECT %s FROM t GROUP BY k",
                                       "SELECT %s FROM t LEFT JOIN l ON l.k = t.k GROUP BY n",
                                       "SELECT k, count(*) FROM t %s",
                                       "SELECT * FROM %s",
                                       "WITH c AS (SELECT %s"};
  if (!size)
    return 0;
  open_catalog();
  mv_arena arena = {};
  mv_status status = {};
  mv_definition_source source = {
      .schema = "main",
      .select = mv_arena_printf(&arena, &status, frames[data[0] / 2 % MV_COUNT(frames)],
                                mv_arena_copy(&arena, data + 1, size - 1, &status)),
      .options = mv_options_default(),
      .catalog = catalog};
  source.options.snapshot = data[0] % 2;
  const mv_definition *definition = mv_definition_analyze(&source, &arena, &status);
  if (definition)
    check_definition(definition, &arena, &status);
  else
    assert(status.code == SQLITE_ERROR && status.message);
  mv_status_clear(&status);
  mv_arena_free(&arena);
  return 0;
}
