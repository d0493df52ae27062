/* Windows as users write them: the pieces, the arguments, and what the planner pushes down. */
#include "support/sql.h"

#define ROWS(count)                                                                                \
  "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT " #count ") "

static sqlite3 *open_sample(void) {
  sqlite3 *db = open_loaded(":memory:");
  run(db, "CREATE TABLE t(id INTEGER PRIMARY KEY, ts INTEGER, k TEXT COLLATE NOCASE, g INTEGER, "
          "v);" ROWS(600) "INSERT INTO t(ts, k, g, v) SELECT i * 7, CASE i %% 4 WHEN 0 THEN 'a' "
                          "WHEN 1 THEN 'b' "
                          "WHEN 2 THEN '05' END, i %% 3, i %% 11 FROM n;"
                          "CREATE VIRTUAL TABLE s USING mview((SELECT k, g, count(*) AS n, sum(v) "
                          "AS total FROM t "
                          "GROUP BY k, g), time = ts, time_bucket = 60, shard_rows = 8);"
                          "CREATE TABLE o(bucket, k TEXT COLLATE NOCASE, g INTEGER, n, total);"
                          "INSERT INTO o SELECT ts / 600 * 600, k, g, count(*), sum(v) FROM t "
                          "WHERE ts >= 100 AND ts < 4000 GROUP BY 1, 2, 3");
  assert_partials_used(db, "s");
  return db;
}

/* Shards of four hours from 22:00 on, so that the fourth spans 10:00 to 14:00. */
static void assert_pieces_from_11_22(int seconds_per_row) {
  sqlite3 *db = open_loaded(":memory:");
  int hour = 3600 / seconds_per_row;
  run(db,
      "CREATE TABLE t(id INTEGER PRIMARY KEY, ts TEXT, v);"
      "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT %d) "
      "INSERT INTO t(ts, v) SELECT datetime('2024-02-29 22:00', (i * %d) || ' seconds'), 1 FROM n;"
      "CREATE VIRTUAL TABLE s USING mview((SELECT sum(v) AS n FROM t), time = ts, "
      "time_bucket = '1h', shard_rows = %d, upkeep = manual);"
      "UPDATE t SET v = 2 WHERE ts = '2024-03-01 23:00:00';"
      "INSERT INTO t(ts, v) VALUES ('2024-03-02 06:10:00', 1)",
      32 * hour, seconds_per_row, 4 * hour);
  char *expected =
      sqlite3_mprintf("'partial_bucket'|'2024-03-01 11:22:00'|'2024-03-01 12:00:00'|1|%d;"
                      "'buckets'|'2024-03-01 12:00:00'|'2024-03-01 14:00:00'|1|%d;"
                      "'materialized'|'2024-03-01 14:00:00'|'2024-03-01 22:00:00'|2|%d;"
                      "'raw'|'2024-03-01 22:00:00'|'2024-03-02 02:00:00'|1|%d;"
                      "'materialized'|'2024-03-02 02:00:00'|'2024-03-02 06:00:00'|1|%d;"
                      "'raw'|'2024-03-02 06:00:00'|'2024-03-02 07:00:00'|0|1",
                      hour * 38 / 60, 2 * hour, 8 * hour, 4 * hour, 4 * hour);
  assert_rows(db, expected, "SELECT * FROM mview_explain('s', '2024-03-01 11:22', NULL)");
  assert_same_rows(db, "SELECT * FROM s('2024-03-01 11:22', NULL)",
                   "SELECT sum(v) FROM t WHERE ts >= '2024-03-01 11:22'");
  sqlite3_free(expected);
  close_database(db);
}

static void a_window_from_11_22_falls_into_the_four_pieces(void **state) {
  assert_pieces_from_11_22(60);
  assert_pieces_from_11_22(1);
}

static void filters_on_groups_and_buckets_keep_their_meaning(void **state) {
  static const char *const filters[] = {
      "k = 'A'",
      "k = 'A' COLLATE BINARY",
      "k = 5",
      "k = CAST(5 AS INTEGER)",
      "k IN ('B', '05', NULL)",
      "k > 'A'",
      "k < CAST(6 AS INTEGER)",
      "k IS NULL",
      "k NOT NULL",
      "k = NULL",
      "g = '1'",
      "g = 1.0",
      "g IN (SELECT '2')",
      "g <= 'x'",
      "g BETWEEN 1 AND 1.5",
      "(g, k) > (1, 'a')",
      "bucket = 600",
      "bucket = 601",
      "bucket >= 601 AND bucket < 2400",
      "bucket <= 1200.5",
      "bucket > '600'",
      "bucket < '1970-01-01'",
      "bucket IN (0, 1800)",
      "k = 'a' OR g = 1",
      "k = 'a' OR bucket > 3000",
      "bucket >= 0 AND n = 7 AND (bucket < 700 OR bucket > 2000)",
  };
  sqlite3 *db = open_sample();
  for (size_t i = 0; i < sizeof filters / sizeof *filters; i++) {
    char *sql = sqlite3_mprintf("SELECT bucket, * FROM s(100, 4000, '10m') WHERE %s", filters[i]);
    char *oracle = sqlite3_mprintf("SELECT * FROM o WHERE %s", filters[i]);
    assert_same_rows(db, sql, oracle);
    sqlite3_free(sql);
    sqlite3_free(oracle);
  }
  close_database(db);
}

/* A filter that is pushed down never meets the group whose sum overflows, or the row that fails. */
static void filters_are_pushed_down(void **state) {
  sqlite3 *db = open_loaded(":memory:");
  run(db, "CREATE TABLE t(ts, k TEXT, v); INSERT INTO t VALUES (0, 'a', 1), (60, 'a', 2);"
          "CREATE VIRTUAL TABLE s USING mview((SELECT k, sum(abs(v)) AS n FROM t GROUP BY k "
          "HAVING n > 0), time = ts, time_bucket = 60, upkeep = manual);"
          "INSERT INTO t VALUES (120, 'b', 9223372036854775807), (121, 'b', 1)");
  assert_error(db, "integer overflow", "SELECT * FROM s");
  assert_rows(db, "'a'|3", "SELECT * FROM s WHERE k = 'a'");
  assert_rows(db, "0|1;60|2", "SELECT bucket, n FROM s(NULL, NULL, 60) WHERE bucket < 119");
  close_database(db);
}

static void arguments_work_in_where_and_in_joins(void **state) {
  sqlite3 *db = open_sample();
  run(db, "CREATE TABLE w(a, b); INSERT INTO w VALUES (100, 4000), (5, 50), (100, 4000);"
          "CREATE TABLE names(k TEXT); INSERT INTO names VALUES ('A'), ('none'), ('b'), ('05')");
  assert_same_rows(
      db,
      "SELECT bucket, * FROM s WHERE window_grain = 600 AND window_to = 4000 AND window_from = 100",
      "SELECT * FROM o");
  assert_same_rows(
      db, "SELECT w.rowid, sum(n) FROM s, w WHERE window_from = a AND window_to = b GROUP BY 1",
      "SELECT w.rowid, count(*) FROM w, t WHERE ts >= a AND ts < b GROUP BY 1");
  assert_same_rows(
      db, "SELECT names.k, sum(n) FROM names LEFT JOIN s(100, 4000) ON s.k = names.k GROUP BY 1",
      "SELECT names.k, sum(n) FROM names LEFT JOIN o ON o.k = names.k GROUP BY 1");
  assert_same_rows(
      db,
      "SELECT window_from, sum(n) FROM s WHERE (window_from = 0 AND window_to = 70) OR "
      "(window_from = 700 AND window_to = 1400) GROUP BY 1",
      "VALUES (0, 10), (700, 100)");
  assert_same_rows(
      db,
      "SELECT count(*) FROM s WHERE (window_from = 0 AND k = 'a') OR (window_from = 0 AND g = 1)",
      "SELECT count(*) FROM (SELECT 1 FROM t WHERE k = 'a' OR g = 1 GROUP BY k, g)");
  assert_same_rows(db, "SELECT bucket, k FROM s(100, 4000, 600) ORDER BY k, bucket, g",
                   "SELECT bucket, k FROM o ORDER BY k, bucket, g");
  close_database(db);
}

static void a_bad_window_gets_an_error_that_names_the_cause(void **state) {
  sqlite3 *db = open_sample();
  run(db, "CREATE VIRTUAL TABLE timeless USING mview((SELECT count(*) FROM t))");
  assert_error(db, "FROM s(from, to", "SELECT * FROM s WHERE window_from > 5");
  assert_error(db, "FROM s(from, to", "SELECT * FROM s WHERE window_to + 0 = 5");
  assert_error(db, "bucket needs a grain", "SELECT bucket FROM s(0, 5)");
  assert_error(db, "no such column: ts", "SELECT * FROM s WHERE ts > 5");
  assert_error(db, "window_from", "SELECT * FROM s('yesterday', NULL)");
  assert_error(db, "'2024'", "SELECT * FROM s(NULL, '2024')");
  assert_error(db, "1M", "SELECT * FROM s(NULL, NULL, '1M')");
  assert_error(db, "needs both bounds", "SELECT * FROM s(0, NULL, 60, 'empty')");
  assert_error(db, "'previous'", "SELECT * FROM s(0, 100, 60, 'zero')");
  assert_error(db, "more than 5000000 rows", "SELECT * FROM s(0, 4000000000, 1, 'empty')");
  assert_error(db, "no time column", "SELECT * FROM timeless(0, 5)");
  assert_error(db, "write to its base table", "DELETE FROM s");
  run(db, "UPDATE t SET ts = 'soon' WHERE id = 40");
  assert_error(db, "rowid 40, the time 'soon'", "SELECT * FROM s(0, 5)");
  assert_rows(db, "600", "SELECT sum(n) FROM s");
  close_database(db);
}

static void a_failed_creation_leaves_the_database_as_it_was(void **state) {
  static const char *const cases[][2] = {
      {"SELECT count(*) FROM t", "in parentheses"},
      {"(SELECT sum(random()) FROM t)", "random()"},
      {"(SELECT k, v, count(*) FROM t GROUP BY k)", "GROUP BY"},
      {"(SELECT count(*) FROM missing)", "missing"},
      {"(SELECT count(*) FROM t), time = nothing_here", "nothing_here"},
      {"(SELECT count(*) FROM t), tyme = ts", "time_bucket"},
      {"(SELECT count(*) FROM t), time = k", "at rowid 1, the time 'a'"},
      {"(SELECT count(*) FROM t), time = ts, time_zone = 'Mars/Olympus'", "Mars/Olympus"},
      {"(SELECT count(*) FROM t), shard_rows = 9", "shard_rows"},
      {"(SELECT sum(abs(-9223372036854775807 - g)) FROM t)", "integer overflow"},
  };
  sqlite3 *db = open_sample();
  const char *everything =
      "SELECT sql FROM sqlite_master UNION ALL SELECT hex(root) FROM _mview_views "
      "UNION ALL SELECT count(*) FROM _mview_blocks";
  char *before = query_text(db, everything);
  for (size_t i = 0; i < 2 * (sizeof cases / sizeof *cases); i++) {
    run(db, i % 2 ? "BEGIN" : "");
    assert_error(db, cases[i / 2][1], "CREATE VIRTUAL TABLE bad USING mview(%s)", cases[i / 2][0]);
    run(db, i % 2 ? "COMMIT" : "");
    assert_rows(db, before, everything);
  }
  assert_error(db, "one SELECT",
               "SELECT * FROM mview_create('bad', 'SELECT count(*) FROM t; DROP TABLE t')");
  assert_error(db, "parentheses",
               "SELECT * FROM mview_create('bad', 'SELECT count(*) FROM t), time = (ts')");
  assert_rows(db, before, everything);
  run(db, "DROP TABLE s");
  assert_rows(db, "'t';'o'", "SELECT name FROM sqlite_master");
  sqlite3_free(before);
  close_database(db);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_window_from_11_22_falls_into_the_four_pieces),
      cmocka_unit_test(filters_on_groups_and_buckets_keep_their_meaning),
      cmocka_unit_test(filters_are_pushed_down),
      cmocka_unit_test(arguments_work_in_where_and_in_joins),
      cmocka_unit_test(a_bad_window_gets_an_error_that_names_the_cause),
      cmocka_unit_test(a_failed_creation_leaves_the_database_as_it_was),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
