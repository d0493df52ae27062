/* The smallest inputs on which other systems' rewrites have gone wrong. */
#include "support/rewriting.h"

static sqlite3 *open_with(const char *type, const char *rows, const char *view) {
  sqlite3 *db = open_loaded(":memory:");
  run(db, "CREATE TABLE t(id INTEGER PRIMARY KEY, ts %s, k, v); INSERT INTO t(ts, k, v) VALUES %s",
      type, rows);
  run(db,
      "CREATE VIRTUAL TABLE w USING mview((%s), time=ts, time_bucket=60, shard_rows=2, "
      "upkeep=manual)",
      view);
  assert_partials_used(db, "w");
  return db;
}

static void assert_answer(sqlite3 *db, const char *sql, const char *rows) {
  assert_routed(db, "w", sql);
  char *text = rewritten(db, sql);
  assert_rows(db, rows, "%s", text);
  sqlite3_free(text);
}

static void check(const char *type, const char *rows, const char *view, const char *sql,
                  const char *answer) {
  sqlite3 *db = open_with(type, rows, view);
  assert_answer(db, sql, answer);
  close_database(db);
}

#define COUNTS "SELECT k, count(*) AS n, sum(v) AS total FROM t GROUP BY k"

static void an_empty_window_has_one_row(void **state) {
  check("", "(1, 'a', 1), (2, 'a', 2)", COUNTS, "SELECT count(*), sum(v) FROM t WHERE ts > 100",
        "0|NULL");
}

static void counting_rows_is_not_counting_values(void **state) {
  check("", "(1, 'a', NULL), (2, 'a', 4)", "SELECT count(v) AS n FROM t",
        "SELECT count(*), count(v) FROM t", "2|1");
}

static void the_having_of_a_view_hides_nothing(void **state) {
  check("", "(1, 'a', 1), (2, 'a', 1), (3, 'b', 1)", COUNTS " HAVING count(*) > 1",
        "SELECT k, count(*) FROM t GROUP BY k", "'a'|2;'b'|1");
}

static void an_instant_is_not_its_bucket(void **state) {
  check("", "(60, 'a', 1), (70, 'a', 1)", COUNTS, "SELECT count(*) FROM t WHERE ts = 60", "1");
}

static void the_tail_joins_the_stored_group(void **state) {
  sqlite3 *db = open_with("", "(1, 'a', 1), (2, 'a', 1)", COUNTS);
  run(db, "INSERT INTO t(ts, k, v) VALUES (3, 'a', 1)");
  assert_answer(db, "SELECT k, count(*) FROM t GROUP BY k", "'a'|3");
  close_database(db);
}

static void division_is_a_bucket_only_of_integers_and_rounds_to_zero(void **state) {
  check("INTEGER", "(1000, 'a', 1), (1000.5, 'a', 1), (1001, 'a', 1)", COUNTS,
        "SELECT ts/600*600, count(*) FROM t GROUP BY 1", "600|2;1000.5|1");
  check("INTEGER", "(-60, 'a', 1), (-1, 'a', 1), (1, 'a', 1)", COUNTS,
        "SELECT ts/60*60, count(*) FROM t GROUP BY 1", "-60|1;0|2");
}

static void text_times_compare_as_text(void **state) {
  check("", "('2015-09-12T00:00:01Z', 'a', 1)", COUNTS,
        "SELECT count(*) FROM t WHERE ts >= '2015-09-12 23:00:00'", "1");
}

static void a_prefix_ignores_the_offset_and_date_does_not(void **state) {
  check("", "('2024-06-10 01:31:25+10:00', 'a', 1)", COUNTS,
        "SELECT date(ts), substr(ts, 1, 10), count(*) FROM t GROUP BY 1, 2",
        "'2024-06-09'|'2024-06-10'|1");
}

static void affinity_turns_a_bound_into_a_number(void **state) {
  check("datetime", "('2013-06-01 00:00:00', 'a', 1)", COUNTS,
        "SELECT k, count(*) FROM t WHERE ts < '2014' GROUP BY k", "");
}

static void group_by_means_the_column_and_not_the_alias(void **state) {
  sqlite3 *db =
      open_with("", "('2024-01-01 10:00:00', 'a', 1), ('2024-01-01 10:00:01', 'a', 1)", COUNTS);
  assert_left_alone(db, "may change within every bucket",
                    "SELECT date(ts) AS ts, count(*) FROM t GROUP BY ts");
  assert_answer(db, "SELECT date(ts) AS ts, count(*) FROM t GROUP BY 1", "'2024-01-01'|2");
  close_database(db);
}

static void dates_round_to_the_millisecond(void **state) {
  check("", "(86399.5, 'a', 1), (86399.9996, 'a', 1)", COUNTS,
        "SELECT date(ts, 'unixepoch'), count(*) FROM t GROUP BY 1",
        "'1970-01-01'|1;'1970-01-02'|1");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_empty_window_has_one_row),
      cmocka_unit_test(counting_rows_is_not_counting_values),
      cmocka_unit_test(the_having_of_a_view_hides_nothing),
      cmocka_unit_test(an_instant_is_not_its_bucket),
      cmocka_unit_test(the_tail_joins_the_stored_group),
      cmocka_unit_test(division_is_a_bucket_only_of_integers_and_rounds_to_zero),
      cmocka_unit_test(text_times_compare_as_text),
      cmocka_unit_test(a_prefix_ignores_the_offset_and_date_does_not),
      cmocka_unit_test(affinity_turns_a_bound_into_a_number),
      cmocka_unit_test(group_by_means_the_column_and_not_the_alias),
      cmocka_unit_test(dates_round_to_the_millisecond),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
