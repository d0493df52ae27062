/* Advised views are few and small, and the rewriter uses them for the queries that they came from.
 */
#include "support/allocator.h"
#include "support/rewriting.h"

/* A row every 20 seconds, with its time in three forms. */
static sqlite3 *open_events(const char *path, int rows) {
  sqlite3 *db = open_loaded(path);
  run(db,
      "CREATE TABLE e(id INTEGER PRIMARY KEY, ts INTEGER, ms INTEGER, at TEXT, host TEXT, "
      "  status INT, user INT, token TEXT, cpu REAL);"
      "CREATE INDEX e_user ON e(user); CREATE TABLE hosts(host TEXT PRIMARY KEY, rack);"
      "WITH RECURSIVE i(i, t) AS (SELECT 1, 1700000000 UNION ALL SELECT i + 1, t + 20 FROM i "
      "  LIMIT %d) INSERT INTO e SELECT i, t, t * 1000 + i %% 999, datetime(t, 'unixepoch'), "
      "  'h' || (i %% 5), 200 + i %% 3 * 100, i * 7919 %% 3001, 'k' || i, i * 31 %% 997 / 8.0 FROM "
      "i;"
      "INSERT INTO hosts SELECT DISTINCT host, host > 'h2' FROM e",
      rows);
  return db;
}

static void create_advised(sqlite3 *db, const char *workload) {
  run(db, "CREATE TEMP TABLE advice AS SELECT * FROM mview_advise(%Q)", workload);
  sqlite3_stmt *all;
  sqlite3_prepare_v2(db, "SELECT group_concat(ddl, ';') FROM advice", -1, &all, nullptr);
  assert_int_equal(sqlite3_step(all), SQLITE_ROW);
  char *script = sqlite3_mprintf("%s", sqlite3_column_text(all, 0));
  sqlite3_finalize(all);
  run(db, "%s", script);
  sqlite3_free(script);
}

static const char *const dashboard[] = {
    "SELECT ts / 3600 * 3600, host, avg(cpu) FROM e WHERE ts >= 1700003333 GROUP BY 1, 2",
    "SELECT date(ts, 'unixepoch') d, max(cpu) FROM e WHERE host = 'h1' GROUP BY d",
    "SELECT host, count(*) FROM e GROUP BY host",
    "SELECT rack, sum(cpu) FROM hosts JOIN e USING (host) WHERE ts < 1700200000 GROUP BY rack",
    "SELECT ms / 7200000, count(*) FILTER (WHERE status = 400) FROM e GROUP BY 1",
    "WITH d AS (SELECT date(at), count(DISTINCT user) FROM e GROUP BY 1) SELECT * FROM d",
    "SELECT DISTINCT status FROM e ORDER BY 1",
    "SELECT host, avg(cpu) FROM e WHERE cpu > 100 GROUP BY host",
};

enum { DASHBOARD_SIZE = sizeof dashboard / sizeof *dashboard };

static void assert_dashboard_is_served(sqlite3 *db) {
  for (size_t i = 0; i < DASHBOARD_SIZE; i++)
    assert_routed(db, nullptr, dashboard[i]);
}

static void a_workload_gets_a_few_views_that_serve_it(void **) {
  sqlite3 *db = open_events(":memory:", 17000);
  char *workload = sqlite3_mprintf(".mode box\n-- a; comment\nDELETE FROM e WHERE at = ';'");
  for (size_t i = 0; i < DASHBOARD_SIZE; i++)
    workload = sqlite3_mprintf("%z;\n%s", workload, dashboard[i]);
  create_advised(db, workload);
  assert_in_range(query_integer(db, "SELECT count(*) FROM advice"), 3, 4);
  assert_rows(db, "8|1", "SELECT sum(queries), min(estimated_speedup) > 2 FROM advice");
  assert_rows(db, "1", "SELECT count(*) FROM advice WHERE ddl LIKE '%%time_unit=''ms''%%'");
  assert_rows(db, "",
              "SELECT name, bytes, estimated_bytes FROM advice JOIN mview_list() USING "
              "(name) WHERE bytes NOT BETWEEN estimated_bytes / 3 AND estimated_bytes * 3");
  assert_dashboard_is_served(db);
  assert_rows(db, "", "SELECT ddl FROM mview_advise(%Q)", workload);
  sqlite3_free(workload);
  close_database(db);
}

static void nothing_is_advised_that_would_not_help(void **) {
  static const char *const queries[] = {
      "SELECT token, count(*) FROM e GROUP BY token",
      "SELECT ts, sum(cpu) FROM e GROUP BY ts",
      "SELECT count(*) FROM e WHERE user = 5",
      "SELECT count(*) FROM e WHERE id = ?",
      "SELECT * FROM e WHERE cpu > 124",
      "SELECT host, group_concat(token) FROM e GROUP BY host",
      "SELECT sum(json(token)) FROM e",
      "SELECT sum(load_extension(token)) FROM e",
      "",
  };
  sqlite3 *db = open_events(":memory:", 3000);
  for (size_t i = 0; i < sizeof queries / sizeof *queries; i++)
    assert_rows(db, "", "SELECT ddl FROM mview_advise(%Q)", queries[i]);
  assert_error(db, "no such table: nope",
               "SELECT * FROM mview_advise('SELECT count(*) FROM nope')");
  close_database(db);
}

static void small_and_odd_tables_get_advice(void **) {
  sqlite3 *db = open_events(":memory:", 40);
  run(db, "ATTACH ':memory:' AS \"o'x\"; CREATE TABLE fresh(ts, k, v);"
          "CREATE TABLE \"o'x\".\"a \"\"b\"(bucket, \"order\", PRIMARY KEY (bucket, \"order\")) "
          "  WITHOUT ROWID; INSERT INTO \"a \"\"b\" SELECT host, ts FROM e");
  const char *odd = "SELECT bucket, count(*) FROM \"a \"\"b\" WHERE \"order\" > 5 GROUP BY 1";
  const char *empty = "SELECT ts / 60, sum(v) FROM fresh WHERE k = 'a' GROUP BY 1";
  char *workload = sqlite3_mprintf("%s; %s; %s", dashboard[2], odd, empty);
  create_advised(db, workload);
  run(db, "INSERT INTO fresh SELECT ts / 100, 'a', cpu FROM e; SELECT * FROM mview_refresh()");
  assert_routed(db, nullptr, dashboard[2]);
  assert_routed(db, nullptr, odd);
  assert_routed(db, nullptr, empty);
  sqlite3_free(workload);
  close_database(db);
}

static void a_table_keyed_by_series_is_judged_in_time_order(void **) {
  sqlite3 *db = open_events(":memory:", 30000);
  run(db, "CREATE TABLE m(host, ts, cpu, PRIMARY KEY (host, ts)) WITHOUT ROWID;"
          "INSERT INTO m SELECT host, 1700000000 + id / 5 * 60, cpu FROM e");
  const char *query = "SELECT ts, max(cpu) FROM m GROUP BY ts";
  create_advised(db, query);
  assert_rows(db, "5.0", "SELECT round(estimated_speedup) FROM advice");
  assert_routed(db, nullptr, query);
  close_database(db);
}

static void ask(sqlite3 *db, const char *query) {
  run(db, "SELECT mview_rewrite(%Q)", query);
}

static void tuning_saves_shapes_and_makes_views(void **) {
  const char *path = scratch_path("tuned.db");
  sqlite3 *db = open_events(path, 6000);
  for (size_t i = 0; i < DASHBOARD_SIZE - 1; i++)
    ask(db, dashboard[i]);
  ask(db, "SELECT count(*) FROM e WHERE host = 'secret' /* secret */");
  ask(db, "SELECT count(*) FROM e WHERE host = \"secret\"");
  assert_rows(db, "0", "SELECT count(*) FROM sqlite_master WHERE name LIKE '_mview%%'");
  assert_rows(db, "'skipped'", "SELECT DISTINCT action FROM mview_tune('budget=0')");
  assert_rows(db, "9|0",
              "SELECT sum(queries), sum(shape GLOB '*secret*' OR shape GLOB '*1700*') "
              "FROM _mview_history");
  close_database(db);

  db = open_loaded(path);
  assert_rows(db, "'created'", "SELECT DISTINCT action FROM mview_tune('budget=1.5 MB')");
  for (size_t i = 0; i < DASHBOARD_SIZE - 1; i++)
    assert_routed(db, nullptr, dashboard[i]);
  assert_rows(db, "", "SELECT * FROM mview_tune('cooldown=0')");
  assert_rows(db, "", "SELECT * FROM mview_tune('cooldown=0')");
  close_database(db);
}

static void the_budget_holds_over_several_calls(void **) {
  sqlite3 *db = open_events(":memory:", 6000);
  for (size_t i = 0; i < DASHBOARD_SIZE; i++)
    ask(db, dashboard[i]);
  int64_t budget = query_integer(db, "SELECT sum(estimated_bytes) * 2 / 3 FROM mview_advise()");
  for (int i = 0; i < 2; i++) {
    assert_true(query_integer(db, "SELECT sum(action = 'skipped') FROM mview_tune('budget=%lld')",
                              (long long)budget));
    assert_in_range(query_integer(db, "SELECT sum(bytes) FROM mview_list()"), 1, budget);
  }
  assert_error(db, "budget, cooldown", "SELECT * FROM mview_tune('size=1')");
  assert_error(db, "50MB", "SELECT * FROM mview_tune('budget=lots')");
  close_database(db);
}

static void tune_for(sqlite3 *db, const char *query) {
  assert_rows(db, "'created'", "SELECT action FROM mview_tune('workload=' || quote(%Q))", query);
}

static void only_its_own_unused_views_are_dropped(void **) {
  sqlite3 *db = open_events(":memory:", 2000);
  run(db, "CREATE TABLE old AS SELECT ts, cpu FROM e;"
          "CREATE VIRTUAL TABLE mine USING mview((SELECT max(user) FROM e))");
  tune_for(db, "SELECT host, count(*) FROM e GROUP BY 1");
  tune_for(db, "SELECT status, count(*) FROM e GROUP BY 1");
  tune_for(db, "SELECT sum(cpu) FROM e");
  tune_for(db, "SELECT ts / 3600, sum(cpu) FROM old GROUP BY 1");
  run(db, "SELECT * FROM mview_retire('old', 1700020000);"
          "SELECT * FROM mview_alter('e_totals', 'comment=adopted')");
  ask(db, "SELECT host, count(*) FROM e GROUP BY 1");
  assert_rows(db, "", "SELECT * FROM mview_tune()");

  ask(db, "SELECT host, count(*) FROM e GROUP BY 1");
  run(db, "BEGIN");
  assert_rows(db, "'e_by_status'|'dropped'", "SELECT name, action FROM mview_tune('cooldown=0')");
  run(db, "ROLLBACK");
  assert_rows(db, "5", "SELECT count(*) FROM mview_list()");

  ask(db, "SELECT 1");
  assert_rows(db, "'e_by_host'|'dropped';'e_by_status'|'dropped'",
              "SELECT name, action FROM mview_tune('cooldown=0')");
  assert_rows(db, "3", "SELECT count(*) FROM mview_list()");
  close_database(db);
}

static void a_view_that_cannot_be_made_is_skipped(void **) {
  sqlite3 *db = open_events(":memory:", 20000);
  run(db, "UPDATE e SET ts = 'soon' WHERE id = 4500");
  ask(db, dashboard[0]);
  ask(db, dashboard[4]);
  assert_rows(db, "'created'|0;'skipped'|1",
              "SELECT action, detail LIKE '%%soon%%' FROM mview_tune() ORDER BY 1");
  assert_rows(db, "1|1", "SELECT count(*), (SELECT count(*) FROM _mview_views) FROM mview_list()");
  close_database(db);
}

static void any_allocation_may_fail(void **) {
  sqlite3 *db = open_events(":memory:", 12);
  for (int64_t count = 0, failed = true; failed; count += 1 + count / 100) {
    ask(db, "SELECT count(*) FROM e WHERE ts > 1700000100");
    fail_allocation_after(count, false);
    int code = sqlite3_exec(db, "SELECT * FROM mview_tune()", nullptr, nullptr, nullptr);
    failed = stop_failing_allocations();
    assert_true(code == SQLITE_OK || (failed && code == SQLITE_NOMEM));
    /* Memory can also run out for the report of work that is done. */
    int64_t views = query_integer(db, "SELECT count(*) FROM mview_list()");
    assert_in_range(views, code == SQLITE_OK, 1);
    if (!views)
      continue;
    assert_rows(db, "'fresh'", "SELECT state FROM mview_list JOIN _mview_tuned USING (name)");
    run(db, "CREATE TEMP TABLE n AS SELECT name FROM mview_list(); "
            "SELECT * FROM mview_drop((SELECT name FROM n)); DROP TABLE n");
  }
  close_database(db);
}

static void queries_as_orms_write_them_get_plain_views(void **state) {
  const char *queries[] = {
      "SELECT date(at), count(*) FROM e WHERE gone IS NULL AND at IS NOT NULL GROUP BY 1",
      "SELECT sum(CASE WHEN host = ? THEN cpu ELSE ? END) FROM e",
      "SELECT count(DISTINCT id) FROM e WHERE host = ?",
      "SELECT count(*) FROM (SELECT DISTINCT status FROM e)"};
  const char *views[] = {"%time=''at''%", "%host, count(*), sum(cpu) FROM%",
                         "%host, count(*) FROM%", "%status, count(*) FROM%"};
  sqlite3 *db = open_events(":memory:", 5000);
  run(db, "ALTER TABLE e ADD gone; UPDATE e SET gone = at WHERE id %% 10 = 0");
  for (size_t i = 0; i < sizeof queries / sizeof *queries; i++)
    assert_rows(db, "1", "SELECT ddl LIKE '%s' FROM mview_advise(%Q)", views[i], queries[i]);
  close_database(db);
}

int main(void) {
  install_failing_allocator();
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_workload_gets_a_few_views_that_serve_it),
      cmocka_unit_test(nothing_is_advised_that_would_not_help),
      cmocka_unit_test(queries_as_orms_write_them_get_plain_views),
      cmocka_unit_test(small_and_odd_tables_get_advice),
      cmocka_unit_test(a_table_keyed_by_series_is_judged_in_time_order),
      cmocka_unit_test(tuning_saves_shapes_and_makes_views),
      cmocka_unit_test(the_budget_holds_over_several_calls),
      cmocka_unit_test(only_its_own_unused_views_are_dropped),
      cmocka_unit_test(a_view_that_cannot_be_made_is_skipped),
      cmocka_unit_test(any_allocation_may_fail),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
