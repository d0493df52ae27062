/* Views on connections that may not write, that trust nothing, or that give SQL another meaning. */
#include "support/shared_file.h"

#define KEYED "(id INTEGER PRIMARY KEY, ts, k, v, u UNIQUE)"

static sqlite3 *open_with(const shared_file *file, const char *parameters) {
  char *uri = sqlite3_mprintf("file:%s?%s", file->path, parameters);
  sqlite3 *db = open_loaded(uri);
  sqlite3_free(uri);
  return db;
}

static void reads_never_write(void **state) {
  static const char *const modes[] = {"mode=ro", "immutable=1"};
  shared_file file = shared_file_open(KEYED);
  run(file.plain,
      "UPDATE t SET v = 0 WHERE id = 7; INSERT INTO t(ts, k, v) SELECT ts, k, v FROM t");
  for (int i = 0; i < 2; i++) {
    sqlite3 *reader = open_with(&file, modes[i]);
    assert_view_trusted(reader);
    assert_error(reader, "readonly", "SELECT * FROM mview_refresh('m')");
    assert_true(sqlite3_get_autocommit(reader));
    assert_view_trusted(reader);
    close_database(reader);
  }

  run(file.plain, "BEGIN IMMEDIATE; DELETE FROM t");
  assert_view_trusted(file.loaded);
  run(file.plain, "ROLLBACK; CREATE UNIQUE INDEX by_time ON t(ts, u)");
  sqlite3 *reader = open_with(&file, "mode=ro");
  assert_view_exact(reader);
  assert_rows(reader, "'broken'", "SELECT state FROM mview_list()");
  close_database(reader);
  shared_file_close(&file);
}

static void harden(sqlite3 *db) {
  sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  static const int off[] = {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_DQS_DDL,
                            SQLITE_DBCONFIG_DQS_DML, SQLITE_DBCONFIG_ENABLE_VIEW};
  for (size_t i = 0; i < sizeof off / sizeof *off; i++)
    sqlite3_db_config(db, off[i], 0, nullptr);
}

static void hardened_connections_do_everything(void **state) {
  shared_file file = shared_file_open(KEYED);
  harden(file.plain);
  harden(file.loaded);
  run(file.plain, "REPLACE INTO t(ts, k, v, u) VALUES (100, 'a', 1, 7)");
  run(file.loaded, "DELETE FROM t WHERE id = 20");
  assert_view_trusted(file.loaded);
  run(file.loaded, "SELECT * FROM mview_create('second', 'SELECT max(u) FROM t');"
                   "SELECT * FROM mview_rebuild('m')");
  assert_rows(file.loaded, "40", "SELECT * FROM second");
  run(file.loaded, "SELECT * FROM mview_drop('second')");
  assert_view_trusted(file.loaded);
  run(file.loaded, "DROP TABLE m");
  shared_file_close(&file);
}

static void count_call(sqlite3_context *context, int count, sqlite3_value **arguments) {
  ++*(int *)sqlite3_user_data(context);
  sqlite3_result_value(context, arguments[0]);
}

static void define(sqlite3 *db, const char *name, int flags, int *calls) {
  assert_int_equal(sqlite3_create_function(db, name, 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC | flags,
                                           calls, count_call, nullptr, nullptr),
                   SQLITE_OK);
}

static void a_stored_definition_has_the_rights_of_a_stored_view(void **state) {
  shared_file file = shared_file_open(KEYED);
  int calls = 0;
  define(file.loaded, "effect", SQLITE_INNOCUOUS, &calls);
  run(file.loaded, "CREATE VIRTUAL TABLE calling USING mview((SELECT sum(effect(v)) FROM t))");
  run(file.plain, "UPDATE t SET v = 1");

  for (int direct_only = 0; direct_only < 2; direct_only++) {
    sqlite3 *wary = open_loaded(file.path);
    calls = 0;
    define(wary, "effect", direct_only ? SQLITE_DIRECTONLY : 0, &calls);
    run(wary, "PRAGMA trusted_schema = %d", direct_only);
    assert_error(wary, "effect", "SELECT * FROM calling");
    assert_error(wary, "effect", "SELECT * FROM mview_rebuild('calling')");
    run(wary, "INSERT INTO t(ts, k, v) SELECT ts, k, v FROM t");
    assert_view_exact(wary);
    assert_int_equal(calls, 0);
    close_database(wary);
  }
  assert_rows(file.loaded, "160", "SELECT * FROM calling");
  shared_file_close(&file);
}

static void stored_sql_cannot_manage_views(void **state) {
  shared_file file = shared_file_open(KEYED);
  run(file.plain, "CREATE VIEW dropping AS SELECT * FROM mview_drop('m')");
  assert_error(file.loaded, "mview_drop", "SELECT * FROM dropping");
  assert_view_trusted(file.loaded);
  shared_file_close(&file);
}

static void partials_serve_only_the_meaning_that_built_them(void **state) {
  shared_file file = shared_file_open(KEYED);
  run(file.loaded, "CREATE VIRTUAL TABLE liked USING mview((SELECT count(*), max(upper(k)) FROM t "
                   "WHERE k LIKE 'A'))");
  assert_rows(file.loaded, "13|'A'", "SELECT * FROM liked");

  sqlite3 *other = open_loaded(file.path);
  assert_rows(other, "13|'A'", "SELECT * FROM liked");
  run(other, "PRAGMA case_sensitive_like = ON");
  assert_rows(other, "0|NULL", "SELECT * FROM liked");
  run(other, "UPDATE t SET v = 0, ts = ts + 1, k = k || ''; PRAGMA case_sensitive_like = OFF");
  assert_rows(other, "13|'A'", "SELECT * FROM liked");
  int calls = 0;
  define(other, "upper", SQLITE_INNOCUOUS, &calls);
  run(other, "INSERT INTO t(k) SELECT k FROM t");
  assert_rows(other, "26|'a'", "SELECT * FROM liked");
  close_database(other);

  assert_rows(file.loaded, "26|'A'", "SELECT * FROM liked");
  run(file.loaded, "SELECT * FROM mview_refresh()");
  assert_partials_used(file.loaded, "liked");
  assert_rows(file.loaded, "26|'A'", "SELECT * FROM liked");
  shared_file_close(&file);
}

static void a_file_works_under_any_schema_name(void **state) {
  shared_file file = shared_file_open(KEYED);
  sqlite3 *host = open_loaded(":memory:");
  run(host, "ATTACH %Q AS \"the file\"; REPLACE INTO t(ts, k, v, u) VALUES (100, 'a', 1, 7)",
      file.path);
  assert_view_trusted(host);
  run(host, "CREATE TEMP TABLE t(ts, k, v); SELECT * FROM mview_rebuild('m'); DROP TABLE temp.t");
  assert_view_trusted(host);
  run(host, "DETACH \"the file\"");
  close_database(host);
  assert_view_trusted(file.loaded);
  shared_file_close(&file);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(reads_never_write),
      cmocka_unit_test(hardened_connections_do_everything),
      cmocka_unit_test(a_stored_definition_has_the_rights_of_a_stored_view),
      cmocka_unit_test(stored_sql_cannot_manage_views),
      cmocka_unit_test(partials_serve_only_the_meaning_that_built_them),
      cmocka_unit_test(a_file_works_under_any_schema_name),
  };
  return cmocka_run_group_tests_name("connections", tests, nullptr, nullptr);
}
