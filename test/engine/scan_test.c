/* The paths that only full-sized shards take: slices, zones, the tail in memory, the time index and
 * portions. A function in each view's WHERE counts the rows that are read raw. */
#include "support/sql.h"

enum { START = 1704067200, ROWS = 60000, SECONDS = 180000 };

static int64_t raw_rows;

static void count_raw_row(sqlite3_context *call, int argc, sqlite3_value **argv) {
  raw_rows++;
  sqlite3_result_int(call, 1);
}

typedef struct sample {
  sqlite3 *db, *writer;
  const char *time; /* the stored form of the seconds `s` */
  uint64_t seed;
} sample;

/* `seconds` is of the row number i and a hash h. */
static sample open_sample(const char *seconds, const char *time, const char *index) {
  const char *path = scratch_path("scan.db");
  sample self = {open_loaded(path), open_plain(path), time, 7};
  sqlite3_create_function(self.db, "counted", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr,
                          count_raw_row, nullptr, nullptr);
  run(self.db,
      "CREATE TABLE t(id INTEGER PRIMARY KEY, ts, s, k TEXT, v); %s;"
      "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT %d) "
      "INSERT INTO t(ts, s, k, v) SELECT %s, s, 'host-' || (h %% 23), h %% 1000 FROM "
      "(SELECT %d + %s AS s, h FROM (SELECT i, i * 2654435761 %% 4294967291 * 48271 %% 2147483647 "
      "AS h FROM n));"
      "CREATE VIRTUAL TABLE by_key USING mview((SELECT k, count(*) AS n, sum(v), max(v) FROM t "
      "WHERE counted(v) GROUP BY k), time = ts, shard_rows = 2000, upkeep = manual);"
      "CREATE VIRTUAL TABLE large USING mview((SELECT id, k FROM t WHERE counted(v) AND v > 300), "
      "time = ts, upkeep = manual)",
      index, ROWS, time, START, seconds);
  return self;
}

static void close_sample(const sample *self) {
  assert_rows(self->db, "",
              "SELECT * FROM mview_check('by_key') UNION ALL SELECT * FROM mview_check('large')");
  close_database(self->db);
  close_database(self->writer);
}

static void add_rows(const sample *self, sqlite3 *db, int count, int seconds) {
  run(db,
      "INSERT INTO t(ts, s, k, v) SELECT %s, s, k, v FROM (SELECT %d + id AS s, k, v FROM t LIMIT "
      "%d)",
      self->time, START + seconds, count);
}

/* Returns the rows that the view read raw. */
static int64_t compare(const sample *self, const char *view, const char *plain, int from,
                       int length) {
  char *sql = sqlite3_mprintf(view, START + from, START + from + length);
  char *oracle = sqlite3_mprintf(plain, START + from, START + from + length);
  raw_rows = 0;
  assert_same_rows(self->db, sql, oracle);
  sqlite3_free(sql);
  sqlite3_free(oracle);
  return raw_rows;
}

#define IN_WINDOW " FROM t WHERE s >= %d AND s < %d "

static int64_t compare_totals(const sample *self, int from, int length) {
  return compare(self, "SELECT * FROM by_key(%d, %d)",
                 "SELECT k, count(*), sum(v), max(v)" IN_WINDOW "GROUP BY k", from, length);
}

static void compare_random_windows(sample *self) {
  static const int lengths[] = {50, 700, 9000, 100000};
  for (int i = 0; i < 8; i++) {
    int from = (int)random_below(&self->seed, SECONDS);
    int length = lengths[i % 4];
    compare_totals(self, from, length);
    compare(self, "SELECT n FROM by_key(%d, %d, '20m') WHERE k IN ('host-0', 'host-9')",
            "SELECT count(*)" IN_WINDOW "AND k IN ('host-0', 'host-9') GROUP BY s / 1200, k", from,
            length);
    compare(self, "SELECT * FROM large(%d, %d)", "SELECT id, k" IN_WINDOW "AND v > 300", from,
            length);
  }
}

static void every_order_of_times_stays_exact_under_writes(void **state) {
  static const char *const orders[] = {"i * 3", "i * 3 - iif(h % 50, h % 40, h % 9000)",
                                       "h % 180000"};
  static const char *const times[] = {"s", "datetime(s, 'unixepoch')"};
  for (int i = 0; i < 6; i++) {
    sample self =
        open_sample(orders[i / 2], times[i % 2], i > 2 ? "CREATE INDEX t_ts ON t(ts)" : "");
    assert_partials_used(self.db, "by_key");
    add_rows(&self, self.writer, 300, 90000);
    compare_random_windows(&self);
    run(self.writer,
        "UPDATE t SET v = v + 1 WHERE id %% 9001 = 0; DELETE FROM t WHERE id %% 13001 = 0;"
        "UPDATE t SET (ts, s) = (SELECT ts, s FROM t WHERE id = 30000) WHERE id %% 7001 = 0");
    compare_random_windows(&self);
    run(self.db, "SELECT * FROM mview_refresh");
    close_sample(&self);
  }
}

static void an_edge_reads_a_slice_and_not_its_bucket(void **state) {
  sample self = open_sample("i / 2", "s", "");
  /* An hour has 7,200 rows, a shard 2,000, and a slice 368. */
  assert_in_range(compare_totals(&self, 1234, 20000), 1, 2 * (368 + 80));
  close_sample(&self);
}

static void the_order_of_a_scan_changes_no_partial(void **state) {
  sample self = open_sample("i / 2", "s", "");
  run(self.db, "PRAGMA reverse_unordered_selects = ON");
  assert_rows(self.db, "", "SELECT * FROM mview_check('by_key')");
  run(self.db, "SELECT * FROM mview_rebuild('by_key'); PRAGMA reverse_unordered_selects = OFF");
  assert_in_range(compare_totals(&self, 1234, 20000), 1, 2 * (368 + 80));
  close_sample(&self);
}

static void the_first_time_decides_the_form_of_buckets_in_any_order_of_scan(void **state) {
  static const char *const shapes[] = {"", "WITHOUT ROWID"};
  for (int i = 0; i < 4; i++) {
    sqlite3 *db = open_loaded(":memory:");
    run(db,
        "CREATE TABLE t(id INTEGER PRIMARY KEY, ts) %s; INSERT INTO t VALUES (1, '1970-01-02'), "
        "(2, 86401); CREATE VIRTUAL TABLE v USING mview((SELECT count(*) FROM t), time = ts);"
        "PRAGMA reverse_unordered_selects = %d",
        shapes[i / 2], i % 2);
    assert_rows(db, "'1970-01-02 00:00:00'|2", "SELECT bucket, * FROM v(NULL, NULL, '1d')");
    assert_partials_used(db, "v");
    close_database(db);
  }
}

static void only_several_fractions_pass_for_a_spreadsheets_days(void **state) {
  static const char *const columns[] = {"(45352.46), (45353), ('45353.5')", "(45352.46), (45353.5)",
                                        "('38971'), ('38972'), (38973.0)",
                                        "(45352.46), (45353.5), (60000)"};
  const char *create = "CREATE VIRTUAL TABLE v USING mview((SELECT count(*) FROM t), time = ts)";
  for (int i = 0; i < 4; i++) {
    sqlite3 *db = open_loaded(":memory:");
    run(db, "CREATE TABLE t(ts); INSERT INTO t VALUES %s", columns[i]);
    if (i == 0) {
      assert_error(db, "a spreadsheet's day numbers", "%s", create);
    } else {
      run(db, "%s", create);
      assert_same_rows(db, "SELECT * FROM v(0, 86400)", "SELECT count(*) FROM t");
      assert_partials_used(db, "v");
    }
    close_database(db);
  }
}

static void a_changed_shard_is_read_only_where_it_may_matter(void **state) {
  sample self = open_sample("i * 3", "s", "");
  run(self.writer, "UPDATE t SET ts = %d, s = %d WHERE id = 50000", START + 10, START + 10);
  assert_int_equal(compare_totals(&self, 0, 3600), 1);
  close_sample(&self);
}

static void a_changed_shard_keeps_the_slices_that_were_not_written_to(void **state) {
  sample self = open_sample("i / 2", "s", "");
  run(self.writer, "UPDATE t SET v = 5000 WHERE id = 3000");
  assert_in_range(compare_totals(&self, 0, SECONDS), 1, 2 * (368 + 80));
  close_sample(&self);
}

static void shards_keep_their_size_where_rowids_get_gaps(void **state) {
  sqlite3 *db = open_loaded(":memory:");
  run(db,
      "CREATE TABLE t(id INTEGER PRIMARY KEY); WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL "
      "SELECT i + 1 FROM n LIMIT 60000) INSERT INTO t SELECT iif(i < 5120, i, i * 2 - 5120) FROM n;"
      "CREATE VIRTUAL TABLE v USING mview((SELECT count(*), sum(id) FROM t), shard_rows = 1024)");
  assert_same_rows(db, "SELECT * FROM v", "SELECT count(*), sum(id) FROM t");
  assert_rows(db, "60000|1|0",
              "SELECT sum(rows), sum(rows < 1024) <= 9, sum(state <> 'materialized') FROM "
              "mview_shards('v')");
  close_database(db);
}

static void a_write_finds_its_shard_without_a_scan(void **state) {
  sample self = open_sample("i * 3", "s", "");
  sqlite3_stmt *update = nullptr;
  sqlite3_prepare_v2(self.writer, "UPDATE t SET v = v + 1 WHERE id = 30000", -1, &update, nullptr);
  assert_int_equal(sqlite3_step(update), SQLITE_DONE);
  assert_int_equal(sqlite3_stmt_status(update, SQLITE_STMTSTATUS_FULLSCAN_STEP, 0), 0);
  sqlite3_finalize(update);
  assert_rows(self.db, "1", "SELECT stale_shards FROM mview_list('by_key')");
  close_sample(&self);
}

static void queries_between_writes_share_the_tail(void **state) {
  sample self = open_sample("i * 3", "s", "");
  add_rows(&self, self.writer, 500, SECONDS);
  assert_int_equal(compare_totals(&self, 0, 2 * SECONDS), 500);
  assert_int_equal(compare_totals(&self, 0, 2 * SECONDS), 500);
  assert_int_equal(compare_totals(&self, 3600, 2 * SECONDS), 0);
  run(self.writer, "UPDATE t SET v = 5000 WHERE id = %d", ROWS + 7);
  for (int i = 0; i < 3; i++)
    compare_totals(&self, 0, 2 * SECONDS);
  run(self.db, "BEGIN; DELETE FROM t WHERE id = %d", ROWS + 7);
  for (int i = 0; i < 3; i++)
    assert_int_equal(compare_totals(&self, 0, 2 * SECONDS), 499);
  run(self.db, "ROLLBACK");
  compare_totals(&self, 0, 2 * SECONDS);
  run(self.db, "DELETE FROM t WHERE id = %d", ROWS + 8);
  assert_int_equal(compare_totals(&self, 0, 2 * SECONDS), 499);
  close_sample(&self);
}

static void a_short_window_over_shuffled_times_uses_the_index(void **state) {
  for (int text = 0; text < 2; text++) {
    sample self = open_sample("h % 180000", text ? "datetime(s, 'unixepoch')" : "s",
                              "CREATE INDEX t_ts ON t(ts)");
    assert_in_range(compare_totals(&self, 5000, 600), 150, 300);
    close_sample(&self);
  }
}

static void a_view_of_rows_reads_no_further_than_its_limit(void **state) {
  sample self = open_sample("i * 3", "s", "");
  add_rows(&self, self.writer, 500, SECONDS);
  assert_int_equal(compare(&self, "SELECT * FROM large(%d, %d) LIMIT 5",
                           "SELECT id, k" IN_WINDOW "AND v > 300 LIMIT 5", 0, 2 * SECONDS),
                   0);
  assert_int_equal(compare(&self, "SELECT * FROM large(%d, %d)",
                           "SELECT id, k" IN_WINDOW "AND v > 300", 0, 2 * SECONDS),
                   500);
  close_sample(&self);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_order_of_times_stays_exact_under_writes),
      cmocka_unit_test(an_edge_reads_a_slice_and_not_its_bucket),
      cmocka_unit_test(the_order_of_a_scan_changes_no_partial),
      cmocka_unit_test(the_first_time_decides_the_form_of_buckets_in_any_order_of_scan),
      cmocka_unit_test(only_several_fractions_pass_for_a_spreadsheets_days),
      cmocka_unit_test(a_changed_shard_is_read_only_where_it_may_matter),
      cmocka_unit_test(a_changed_shard_keeps_the_slices_that_were_not_written_to),
      cmocka_unit_test(shards_keep_their_size_where_rowids_get_gaps),
      cmocka_unit_test(a_write_finds_its_shard_without_a_scan),
      cmocka_unit_test(queries_between_writes_share_the_tail),
      cmocka_unit_test(a_short_window_over_shuffled_times_uses_the_index),
      cmocka_unit_test(a_view_of_rows_reads_no_further_than_its_limit),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
