/* Retired history. The table `copy` keeps every row, and is the oracle. */
#include "support/events.h"
#include "support/sample.h"

#include <stdio.h>
#include <stdlib.h>

/* 100 rows over 1000 seconds, of which the first 30 are retired. */
static sqlite3 *retired(void **state) {
  sqlite3 *db = ((events *)*state)->db;
  add_events(db, 100);
  run(db, "CREATE TABLE copy AS SELECT * FROM e");
  create_events_view(db, "m", "");
  assert_rows(db, "'e'|300|30", "SELECT * FROM mview_retire('e', 345)");
  assert_rows(db, "300|70", "SELECT min(ts), count(*) FROM e");
  return db;
}

static void assert_history(sqlite3 *db) {
  assert_events_view(db, "m", "copy");
  assert_same_rows(db, "SELECT bucket, * FROM m(120, 555, 120)",
                   "SELECT ts / 120 * 120, k, count(*), sum(v) FROM copy "
                   "WHERE ts >= 120 AND ts < 555 GROUP BY 1, 2");
}

static void outlives_refresh_rebuild_vacuum_and_renames(void **state) {
  sqlite3 *db = retired(state);
  static const char *const steps[] = {
      "SELECT * FROM mview_refresh",
      "SELECT * FROM mview_rebuild('m')",
      "VACUUM",
      "SELECT * FROM mview_retire('e', 300)",
      "SELECT * FROM mview_retire('e', 2000)",
      "ALTER TABLE m RENAME TO other; ALTER TABLE other RENAME TO m",
      "ALTER TABLE e RENAME v TO w; ALTER TABLE e RENAME TO f",
      "SELECT * FROM mview_rebuild('m')"};
  for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
    run(db, "%s", steps[i]);
    assert_events_view(db, "m", "copy");
  }
  assert_shards(db, "m", "RR");
}

static void outlives_dump_and_restore(void **state) {
  retired(state);
  const char *path = scratch_path("restored.db");
  char *command = sqlite3_mprintf("sqlite3 %s .dump | sqlite3 %s", ((events *)*state)->path, path);
  assert_int_equal(system(command), 0);
  sqlite3_free(command);
  sqlite3 *db = open_loaded(path);
  assert_same_rows(db, "SELECT * FROM m", "SELECT k, count(*), sum(v) FROM copy GROUP BY k");
  run(db, "SELECT * FROM mview_refresh");
  assert_history(db);
  close_database(db);
}

static void outlives_a_migration_and_the_table(void **state) {
  sqlite3 *db = retired(state);
  sqlite3 *plain = ((events *)*state)->plain;
  run(plain,
      "CREATE TABLE n(id INTEGER PRIMARY KEY, more, v, k, ts);"
      "INSERT INTO n SELECT id, 0, v, k, ts FROM e; DROP TABLE e; ALTER TABLE n RENAME TO e");
  assert_rows(db, "100", "SELECT sum(n) FROM m");
  run(db, "SELECT * FROM mview_refresh");
  assert_history(db);
  run(plain, "DROP TABLE e");
  assert_same_rows(db, "SELECT * FROM m",
                   "SELECT k, count(*), sum(v) FROM copy WHERE ts < 300 GROUP BY k");
  assert_rows(db, "0|6;60|6", "SELECT bucket, sum(n) FROM m(0, 120, 60) GROUP BY 1");
  assert_shards(db, "m", "R");
  assert_rows(db, "'broken'", "SELECT state FROM mview_list");
  assert_error(db, "no such table", "SELECT * FROM mview_rebuild('m')");
  run(plain, "CREATE TABLE e AS SELECT * FROM copy WHERE ts >= 300");
  run(db, "SELECT * FROM mview_refresh");
  assert_history(db);
}

static void late_rows_add_to_it(void **state) {
  sqlite3 *db = retired(state);
  run(db, "INSERT INTO e(ts, k, v) VALUES (130, 1, 1000), (-5, 7, 1);"
          "INSERT INTO copy SELECT * FROM e WHERE id > 100");
  assert_history(db);
  assert_rows(db, "2", "SELECT rows FROM mview_retire('e', 300)");
  assert_history(db);
}

static void a_cut_bucket_is_an_error_that_names_bounds(void **state) {
  sqlite3 *db = retired(state);
  assert_error(db, "(60) or '1970-01-01 00:02:00' (120)", "SELECT * FROM m(75, NULL)");
  assert_error(db, "(240) or '1970-01-01 00:05:00' (300)", "SELECT * FROM m(NULL, 265)");
  assert_error(db, "multiple of 1m", "SELECT bucket, * FROM m(0, 600, 90)");
  assert_rows(db, "29", "SELECT sum(n) FROM m(60, 345)");
}

static void is_kept_from_a_drop_until_discarded(void **state) {
  sqlite3 *db = retired(state);
  assert_error(db, "discard_history=true", "SELECT * FROM mview_drop('m')");
  assert_error(db, "", "DROP TABLE m");
  assert_history(db);
  run(db, "SELECT * FROM mview_alter('m', 'discard_history=true')");
  assert_events_view(db, "m", "e");
  run(db, "DROP TABLE m");
  assert_rows(db, "0", "SELECT count(*) FROM sqlite_master WHERE name GLOB '_mview*'");
}

static void a_later_view_and_the_rewriter_have_none(void **state) {
  sqlite3 *db = retired(state);
  const char *sql = "SELECT k, count(*), sum(v) FROM e GROUP BY k";
  sqlite3_stmt *rewrite = nullptr;
  sqlite3_prepare_v2(db, "SELECT mview_rewrite(?)", -1, &rewrite, nullptr);
  sqlite3_bind_text(rewrite, 1, sql, -1, SQLITE_STATIC);
  assert_int_equal(sqlite3_step(rewrite), SQLITE_ROW);
  assert_string_not_equal((const char *)sqlite3_column_text(rewrite, 0), sql);
  assert_same_rows(db, (const char *)sqlite3_column_text(rewrite, 0), sql);
  sqlite3_finalize(rewrite);
  create_events_view(db, "later", "");
  assert_events_view(db, "later", "e");
}

static void refuses_and_deletes_nothing(void **state) {
  sqlite3 *db = ((events *)*state)->db;
  static const char *const obstacles[][2] = {
      {"(SELECT v FROM e UNION SELECT 1), snapshot = true", "snapshot"},
      {"(SELECT count(*) FROM e)", "no time column"},
      {"(SELECT count(*) FROM e), time = v", "another time column"},
      {"(SELECT count(*) FROM e), time = ts, time_unit = ms", "another time column or unit"},
      {"(SELECT count(*) FROM o JOIN e ON e.id = o.x), time = x", "as a lookup"},
      {"(SELECT count(*) FROM e), time = ts, time_bucket = '1d', time_zone = 'Asia/Kolkata'",
       "share no bucket boundary"}};
  add_events(db, 100);
  run(db, "CREATE TABLE o(x INTEGER); UPDATE e SET ts = ts + 1700000000;"
          "INSERT INTO e(ts) VALUES (NULL)");
  assert_error(db, "no view", "SELECT * FROM mview_retire('e', 1800000000)");
  run(db, "CREATE VIRTUAL TABLE m USING mview((SELECT count(*) FROM e), time = ts)");
  assert_error(db, "no such table", "SELECT * FROM mview_retire('nothing', 1)");
  assert_error(db, "yesterday", "SELECT * FROM mview_retire('e', 'yesterday')");
  assert_error(db, "before", "SELECT * FROM mview_retire('e', NULL)");
  for (size_t i = 0; i < sizeof obstacles / sizeof *obstacles; i++) {
    run(db, "CREATE VIRTUAL TABLE x USING mview(%s)", obstacles[i][0]);
    assert_error(db, obstacles[i][1], "SELECT * FROM mview_retire('e', 1800000000)");
    run(db, "DROP TABLE x");
  }
  run(db,
      "CREATE TRIGGER guard BEFORE DELETE ON e WHEN old.id = 7 BEGIN SELECT raise(IGNORE); END");
  assert_error(db, "a trigger kept", "SELECT * FROM mview_retire('e', 1800000000)");
  run(db, "DROP TRIGGER guard; PRAGMA foreign_keys = ON;"
          "CREATE TABLE child(id REFERENCES e); INSERT INTO child VALUES (7)");
  assert_error(db, "FOREIGN KEY", "SELECT * FROM mview_retire('e', 1800000000)");
  assert_rows(db, "101|101", "SELECT count(*), (SELECT * FROM m) FROM e");
  run(db, "DELETE FROM child");
  assert_rows(db, "100", "SELECT rows FROM mview_retire('e', 1800000000)");
  assert_rows(db, "1|101", "SELECT count(*), (SELECT * FROM m) FROM e");
}

static void rounds_down_to_a_boundary_of_every_view(void **state) {
  sqlite3 *db = ((events *)*state)->db;
  add_events(db, 100);
  run(db, "CREATE TABLE copy AS SELECT * FROM e");
  create_events_view(db, "m", "with_data=false");
  run(db, "CREATE VIRTUAL TABLE x USING mview((SELECT time_bucket(100, ts) b, max(v) FROM e "
          "GROUP BY b), upkeep = manual)");
  run(db, "BEGIN");
  assert_rows(db, "600|60", "SELECT retired_before, rows FROM mview_retire('e', 890)");
  run(db, "ROLLBACK");
  assert_events_view(db, "m", "e");
  assert_rows(db, "300|30", "SELECT retired_before, rows FROM mview_retire('e', 599)");
  assert_history(db);
  assert_same_rows(db, "SELECT * FROM x", "SELECT ts / 100 * 100, max(v) FROM copy GROUP BY 1");
}

static void row_and_join_views_keep_it_too(void **state) {
  sqlite3 *db = ((events *)*state)->db;
  create_sample(db);
  assert_rows(db, "18", "SELECT rows FROM mview_retire('t', " SAMPLE_RETIRABLE ")");
  assert_sample_sound(db);
  run(db, "UPDATE kinds SET label = 'first' WHERE k = 'c'; SELECT * FROM mview_rebuild('kept')");
  assert_sample_sound(db);
}

/* Of a view, only partials may stay behind: the file's other pages must stop growing. */
static void a_year_with_one_week_of_raw_rows(void **state) {
  const events *self = *state;
  sqlite3 *db = self->db;
  int per_day = is_soaking() ? 10000 : 60;
  int64_t others = 0;
  int64_t partials = 0;
  run(db,
      "ATTACH %Q AS full; PRAGMA full.synchronous = OFF; CREATE TABLE full.copy(ts, k, v);"
      "CREATE VIRTUAL TABLE m USING mview((SELECT k, count(*), sum(v), max(v) FROM e GROUP BY k),"
      "time = ts, time_bucket = '1d', shard_rows = %d)",
      scratch_path("full.db"), per_day / 3);
  for (int day = 0; day < 365; day++) {
    run(db,
        "BEGIN; WITH RECURSIVE s(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s LIMIT %d) "
        "INSERT INTO e(ts, k, v) SELECT 1672531200 + %d * 86400 + n * 86400 / %d, n %% 20, "
        "(n + %d) * 7919 %% 1000 FROM s;"
        "INSERT INTO copy SELECT ts, k, v FROM e WHERE id > (SELECT max(id) - %d FROM e);"
        "SELECT * FROM mview_retire('e', 1672531200 + (%d - 6) * 86400); COMMIT",
        per_day, day, per_day, day, per_day, day);
    partials = query_integer(db, "SELECT bytes FROM mview_list");
    if (day == 30)
      others = 4096 * query_integer(db, "PRAGMA page_count") - partials;
  }
  int64_t size = 4096 * query_integer(db, "PRAGMA page_count");
  print_message("%d rows: file %lld bytes, of which partials %lld (the rest on day 30: %lld); "
                "full copy %lld\n",
                365 * per_day, (long long)size, (long long)partials, (long long)others,
                4096 * (long long)query_integer(db, "PRAGMA full.page_count"));
  assert_in_range(size, partials, others + others / 10 + partials + partials / 2);
  assert_int_equal(query_integer(db, "SELECT count(*) FROM e"), 7 * per_day);
  assert_same_rows(
      db, "SELECT bucket, * FROM m(NULL, NULL, '1d')",
      "SELECT ts / 86400 * 86400, k, count(*), sum(v), max(v) FROM copy GROUP BY 1, 2");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      EVENTS_TEST(outlives_refresh_rebuild_vacuum_and_renames),
      EVENTS_TEST(outlives_dump_and_restore),
      EVENTS_TEST(outlives_a_migration_and_the_table),
      EVENTS_TEST(late_rows_add_to_it),
      EVENTS_TEST(a_cut_bucket_is_an_error_that_names_bounds),
      EVENTS_TEST(is_kept_from_a_drop_until_discarded),
      EVENTS_TEST(a_later_view_and_the_rewriter_have_none),
      EVENTS_TEST(refuses_and_deletes_nothing),
      EVENTS_TEST(rounds_down_to_a_boundary_of_every_view),
      EVENTS_TEST(row_and_join_views_keep_it_too),
      EVENTS_TEST(a_year_with_one_week_of_raw_rows),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
