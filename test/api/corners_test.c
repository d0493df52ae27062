/* The smallest inputs on which incremental aggregates are known to go wrong. */
#include "support/sql.h"

static int set_up(void **state) {
  *state = open_loaded(":memory:");
  run(*state, "CREATE TABLE t(id INTEGER PRIMARY KEY, ts, k, v)");
  return 0;
}

static int tear_down(void **state) {
  close_database(*state);
  return 0;
}

static void create_with(sqlite3 *db, const char *select, const char *options) {
  run(db,
      "CREATE VIRTUAL TABLE m USING mview((%s), time = ts, shard_rows = 2, upkeep = manual, %s)",
      select, options);
}

static void create(sqlite3 *db, const char *select) {
  create_with(db, select, "time_bucket = '60s'");
}

static void insert(sqlite3 *db, const char *columns, const char *rows) {
  run(db, "INSERT INTO t(%s) VALUES %s", columns, rows);
}

static void refresh(sqlite3 *db) {
  run(db, "SELECT * FROM mview_refresh('m')");
}

/* The answer is the same before and after a refresh, which leaves it to the partials. */
static void assert_answer(sqlite3 *db, const char *expected, const char *sql) {
  assert_rows(db, expected, "%s", sql);
  refresh(db);
  assert_partials_used(db, "m");
  assert_rows(db, expected, "%s", sql);
}

static void buckets_round_down_before_1970(void **state) {
  create(*state, "SELECT count(*) FROM t");
  insert(*state, "ts", "(-61), (-60), (-1), (0)");
  assert_answer(*state, "-120|1;-60|2;0|1", "SELECT bucket, * FROM m(NULL, NULL, 60)");
}

static void an_update_on_the_edge_of_the_last_bucket_shows(void **state) {
  insert(*state, "ts, v", "(0, 1), (30, 1), (60, 1)");
  create(*state, "SELECT sum(v) FROM t");
  run(*state, "UPDATE t SET v = 8 WHERE ts = 60");
  assert_answer(*state, "0|2;60|8", "SELECT bucket, * FROM m(NULL, NULL, 60)");
}

static void a_row_far_ahead_hides_no_later_insert(void **state) {
  insert(*state, "ts, v", "(10, 1), (4e9, 1)");
  create(*state, "SELECT sum(v) FROM t");
  insert(*state, "ts, v", "(20, 2)");
  assert_answer(*state, "3", "SELECT * FROM m(NULL, 60)");
}

static void the_repeated_hour_is_two_buckets(void **state) {
  create_with(*state, "SELECT count(*) FROM t", "time_zone = 'Europe/Berlin'");
  insert(*state, "ts", "('2024-10-27 00:15Z'), ('2024-10-27 01:15Z')");
  assert_answer(*state, "'2024-10-27 00:00:00'|1;'2024-10-27 01:00:00'|1",
                "SELECT bucket, * FROM m(NULL, NULL, '1h')");
}

static void a_month_cuts_a_stored_week(void **state) {
  create_with(*state, "SELECT count(*) FROM t", "time_bucket = '1w'");
  insert(*state, "ts", "('2024-01-31'), ('2024-02-01')");
  assert_answer(*state, "'2024-01-01 00:00:00'|1;'2024-02-01 00:00:00'|1",
                "SELECT bucket, * FROM m(NULL, NULL, '1mo')");
}

static void null_keys_and_null_sums_merge(void **state) {
  insert(*state, "k, v", "(NULL, 1), ('a', NULL)");
  create(*state, "SELECT k, sum(v) FROM t GROUP BY k");
  insert(*state, "k, v", "(NULL, 2), ('a', 5)");
  assert_answer(*state, "NULL|3;'a'|5", "SELECT * FROM m");
}

static void an_emptied_group_vanishes_and_returns(void **state) {
  insert(*state, "k", "('a'), ('a'), ('b')");
  create(*state, "SELECT k, count(*) FROM t GROUP BY k");
  run(*state, "DELETE FROM t WHERE id = 1");
  assert_answer(*state, "'a'|1;'b'|1", "SELECT * FROM m");
  run(*state, "DELETE FROM t WHERE id = 2");
  assert_answer(*state, "'b'|1", "SELECT * FROM m");
  insert(*state, "k", "('a')");
  assert_answer(*state, "'a'|1;'b'|1", "SELECT * FROM m");
}

static void a_failed_statement_leaves_no_trace(void **state) {
  insert(*state, "v", "(5)");
  create_with(*state, "SELECT count(*), sum(v) FROM t", "comment = ''");
  run(*state, "SELECT * FROM mview_alter('m', 'upkeep = auto')");
  assert_error(*state, "UNIQUE", "INSERT INTO t(id, v) VALUES (2, 100), (1, 100)");
  insert(*state, "v", "(1)");
  assert_answer(*state, "2|6", "SELECT * FROM m");
}

static void sums_keep_their_type(void **state) {
  create(*state, "SELECT k, sum(v), total(v) = 0, typeof(total(v)) FROM t GROUP BY k");
  insert(*state, "k, v", "('big', 9007199254740993), ('none', NULL), ('big', 2), ('none', NULL)");
  assert_answer(*state, "'big'|9007199254740995|0|'real';'none'|NULL|1|'real'", "SELECT * FROM m");
}

static void a_row_deleted_before_the_view_is_not_in_it(void **state) {
  insert(*state, "v", "(1), (2)");
  run(*state, "DELETE FROM t WHERE v = 2");
  create(*state, "SELECT sum(v) FROM t");
  assert_answer(*state, "1", "SELECT * FROM m");
}

static void retired_rows_outlive_refresh_and_rebuild(void **state) {
  insert(*state, "ts, v", "(10, 1), (70, 2)");
  create(*state, "SELECT sum(v) FROM t");
  run(*state, "SELECT * FROM mview_retire('t', 60)");
  assert_rows(*state, "70", "SELECT ts FROM t");
  assert_answer(*state, "3", "SELECT * FROM m");
  run(*state, "SELECT * FROM mview_rebuild('m')");
  assert_answer(*state, "3", "SELECT * FROM m");
}

static void retired_text_and_numbers_stay_apart_under_time_bucket(void **state) {
  insert(*state, "ts, v", "(10, 1), ('1970-01-01 00:00:20', 2), (30, 4), (70, 8)");
  create(*state, "SELECT time_bucket(60, ts) AS minute, sum(v) FROM t GROUP BY minute");
  run(*state, "SELECT * FROM mview_retire('t', 60)");
  assert_answer(*state, "0|5;60|8;'1970-01-01 00:00:00'|2", "SELECT * FROM m");
}

static void a_reused_rowid_is_a_new_row(void **state) {
  insert(*state, "v", "(1), (2), (4)");
  create(*state, "SELECT count(*), sum(v) FROM t");
  run(*state, "DELETE FROM t WHERE id = 3");
  insert(*state, "v", "(8)");
  assert_int_equal(sqlite3_last_insert_rowid(*state), 3);
  assert_answer(*state, "3|11", "SELECT * FROM m");
}

static void text_values_count_as_in_sqlite(void **state) {
  create(*state, "SELECT round(avg(v), 4), max(v) FROM t");
  insert(*state, "v", "('21.5'), ('unavailable'), ('9')");
  assert_answer(*state, "10.1667|'unavailable'", "SELECT * FROM m");
}

static void a_summed_blob_is_text_in_the_encoding_of_the_database(void **state) {
  sqlite3 *db = open_loaded(":memory:");
  run(db, "PRAGMA encoding = 'UTF-16le'; CREATE TABLE t(ts, v)");
  insert(db, "v", "(x'37'), (x'31003200')");
  create(db, "SELECT total(v) FROM t");
  assert_same_rows(db, "SELECT * FROM m", "SELECT total(v) FROM t");
  assert_partials_used(db, "m");
  close_database(db);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(buckets_round_down_before_1970),
      TEST(an_update_on_the_edge_of_the_last_bucket_shows),
      TEST(a_row_far_ahead_hides_no_later_insert),
      TEST(the_repeated_hour_is_two_buckets),
      TEST(a_month_cuts_a_stored_week),
      TEST(null_keys_and_null_sums_merge),
      TEST(an_emptied_group_vanishes_and_returns),
      TEST(a_failed_statement_leaves_no_trace),
      TEST(sums_keep_their_type),
      TEST(a_row_deleted_before_the_view_is_not_in_it),
      TEST(retired_rows_outlive_refresh_and_rebuild),
      TEST(retired_text_and_numbers_stay_apart_under_time_bucket),
      TEST(a_reused_rowid_is_a_new_row),
      TEST(text_values_count_as_in_sqlite),
      cmocka_unit_test(a_summed_blob_is_text_in_the_encoding_of_the_database),
  };
  return cmocka_run_group_tests_name("corners", tests, nullptr, nullptr);
}
