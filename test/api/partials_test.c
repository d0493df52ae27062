/* mview_partials against plain SQL. Tiny shards make many stretches. */
#include "support/sql.h"

#define PARTIALS                                                                                   \
  "SELECT bucket, day, keys ->> '$.k.text', partials ->> '$.rows.count', "                         \
  "CAST(partials ->> '$.sum_x.integer' AS INTEGER) FROM mview_partials('v')"
#define ORACLE(table)                                                                              \
  "SELECT datetime(ts / 420 * 420, 'unixepoch'), date(ts / 420 * 420, 'unixepoch'), k, count(*), " \
  "sum(x) FROM " table " GROUP BY 1, 3"

static sqlite3 *open_filled(const char *options) {
  sqlite3 *db = open_loaded(":memory:");
  run(db,
      "CREATE TABLE t(ts INTEGER, k TEXT, x INTEGER);"
      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) "
      "INSERT INTO t SELECT iif(i %% 50, i * 211, NULL), char(97 + i %% 3), i FROM n;"
      "CREATE VIRTUAL TABLE v USING mview((SELECT k, sum(x) FROM t GROUP BY k), shard_rows = 4%s)",
      options);
  return db;
}

static void covers_changed_shards_the_tail_and_history(void **state) {
  sqlite3 *db = open_filled(", time = ts, time_bucket = '7m', upkeep = manual, "
                            "materialized_only = true");
  run(db, "UPDATE t SET ts = ts + 90000 WHERE x %% 77 = 0; INSERT INTO t VALUES (5, 'z', 1)");
  assert_partials_used(db, "v");
  assert_same_rows(db, PARTIALS, ORACLE("t"));
  run(db, "CREATE TABLE kept AS SELECT * FROM t; SELECT * FROM mview_retire('t', 100000)");
  assert_true(query_integer(db, "SELECT count(*) FROM t") < 600);
  assert_same_rows(db, PARTIALS, ORACLE("kept"));
  close_database(db);
}

static void days_follow_the_zone(void **state) {
  sqlite3 *db = open_filled(", time = ts, time_zone = 'Asia/Tokyo'");
  assert_same_rows(db,
                   "SELECT day, sum(partials ->> '$.rows.count') FROM mview_partials('v') "
                   "GROUP BY 1",
                   "SELECT date(ts, 'unixepoch', '+9 hours'), count(*) FROM t GROUP BY 1");
  run(db, "INSERT INTO t VALUES ('soon', 'a', 1)");
  assert_error(db, "'soon'", PARTIALS);
  close_database(db);
}

static void a_view_without_time_has_a_row_for_each_group(void **state) {
  sqlite3 *db = open_filled("");
  assert_same_rows(db, PARTIALS, "SELECT NULL, NULL, k, count(*), sum(x) FROM t GROUP BY k");
  assert_rows(db, "'k'|'key'|'k';'sum(x)'|'sum'|'sum_x'",
              "SELECT name, kind, source FROM mview_partials_layout('v') WHERE role = 'result'");
  close_database(db);
}

static void other_kinds_are_refused(void **state) {
  sqlite3 *db = open_filled("");
  run(db, "CREATE TABLE l(k TEXT PRIMARY KEY, name);"
          "CREATE VIRTUAL TABLE r USING mview((SELECT x FROM t));"
          "CREATE VIRTUAL TABLE s USING mview((SELECT group_concat(x) FROM t), snapshot = true);"
          "CREATE VIRTUAL TABLE j USING mview("
          "(SELECT name, count(*) FROM t JOIN l USING (k) GROUP BY name))");
  assert_error(db, "r: a row view", "SELECT * FROM mview_partials('r')");
  assert_error(db, "s: a snapshot view", "SELECT * FROM mview_partials('s')");
  assert_error(db, "groups by the join key", "SELECT * FROM mview_partials('j')");
  assert_error(db, "needs the name", "SELECT * FROM mview_partials");
  close_database(db);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(covers_changed_shards_the_tail_and_history),
      cmocka_unit_test(days_follow_the_zone),
      cmocka_unit_test(a_view_without_time_has_a_row_for_each_group),
      cmocka_unit_test(other_kinds_are_refused),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
