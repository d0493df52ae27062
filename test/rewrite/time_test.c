/* The ways in which people write time, each answered from stored buckets. */
#include "support/sales.h"

#include <stdlib.h>
#include <time.h>

static int open_fixture(void **state) {
  sqlite3 *db = *state = open_sales(":memory:", 20000);
  run(db, "CREATE VIRTUAL TABLE by_number USING mview((SELECT count(*) AS n FROM sales), time=ts);"
          "CREATE VIRTUAL TABLE by_text USING mview((SELECT count(*) AS n FROM sales), time=at)");
  return 0;
}

static int close_fixture(void **state) {
  close_database(*state);
  return 0;
}

static void check_each(sqlite3 *db, const char *format, const char *const *parts) {
  for (; *parts; parts++) {
    char *sql = sqlite3_mprintf(format, *parts);
    assert_spares_rows(db, sql);
    sqlite3_free(sql);
  }
}

static void groupings_use_the_buckets(void **state) {
  check_each(*state, "SELECT %s, count(*) FROM sales GROUP BY 1",
             (const char *[]){"ts / 7200 * 7200",
                              "ts - ts % 21600",
                              "CAST(ts / 86400.0 AS INT) * 86400",
                              "(ts + 18000) / 86400",
                              "round(ts / 86400.0) * 86400",
                              "round((1710000000 - ts) / 86400.0)",
                              "ceil((ts + 0.5) / 86400)",
                              "ts / 3600 % 24",
                              "ts % 86400 / 3600",
                              "date(ts, 'unixepoch')",
                              "date(ts, 'unixepoch', 'localtime')",
                              "date(ts * 1000 / 1000, 'unixepoch', '-5 hours')",
                              "datetime(ts / 86400 * 86400, 'unixepoch')",
                              "time_bucket('1w', ts)",
                              "time_bucket('1d', at, 'Europe/Berlin')",
                              "date(at)",
                              "date(at, 'start of month', '+1 month', '-1 day')",
                              "date(at, '-6 days', 'weekday 0')",
                              "strftime('%Y-%W', at)",
                              "CAST(strftime('%w', at, '+02:00') AS INT)",
                              "strftime('%H', datetime(at, 'localtime'))",
                              "datetime(at, 'localtime', 'start of day', 'utc')",
                              "datetime(strftime('%Y-%m-%d %H:00', at))",
                              "substr(at, 1, 10)",
                              "substr(at, 12, 2)",
                              "strftime('%s', at) / 86400",
                              "unixepoch(at) / 86400",
                              "CAST(julianday(at) AS INT)",
                              "CASE WHEN at < '2024-03-09' THEN 'old' END",
                              nullptr});
}

static void conditions_use_the_buckets(void **state) {
  check_each(*state, "SELECT count(*) FROM sales WHERE %s",
             (const char *[]){"ts > 1709300001",
                              "1709300001 <= ts AND ts < '1711300001'",
                              "ts BETWEEN 1709300001.5 AND unixepoch('2024-04-01', '-90 minutes')",
                              "ts NOT BETWEEN 1709300001 AND 1709900001",
                              "ts <> 1709300001",
                              "ts / 60 > 28488333",
                              "ts > (SELECT max(id) FROM sales) + 1709300001",
                              "ts < 1709300001 OR ts > 1711300001",
                              "at >= datetime('2024-03-20', '-7 days')",
                              "at < '2024-03-20T'",
                              "at > datetime('now', '-1000 years')",
                              "at IS NOT NULL",
                              "date(at) = '2024-03-10'",
                              "date(at, 'localtime') BETWEEN '2024-03-09' AND '2024-03-11'",
                              "date(ts, 'unixepoch') IN ('2024-03-10', '2024-03-12')",
                              "datetime(at) >= '2024-03-10 11:22:33'",
                              "strftime('%Y-%m', at) = '2024-04'",
                              "strftime('%s', at) > strftime('%s', '2024-03-10 11:22')",
                              "at LIKE '2024-03-1%'",
                              "substr(at, 1, 7) = '2024-03'",
                              "strftime('%w', at) IN ('0', '6')",
                              nullptr});
}

static void widths_and_formats_may_be_parameters(void **state) {
  const char *widths[] = {
      "3600", "1000", "0", "-7200", "'86400'", "3600.0", "NULL", "'wide'", "9223372036854775807"};
  for (size_t i = 0; i < sizeof widths / sizeof *widths; i++)
    assert_routed_with(*state, "by_number",
                       "SELECT ts / :w * :w, count(*) FROM sales WHERE ts < 1709400000 GROUP BY 1",
                       widths[i]);
  const char *formats[] = {"'%Y-%m'", "'%M'", "'%f'", "''", "NULL", "5"};
  for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
    assert_routed_with(
        *state, "by_text",
        "SELECT strftime(?, at), count(*) FROM sales WHERE at < '2024-03-03' GROUP BY 1",
        formats[i]);
}

static void dates_are_printed_as_sqlite_prints_them(void **state) {
  check_each(*state, "SELECT %s, count(*) FROM sales GROUP BY 1",
             (const char *[]){"strftime('%d.%m.%Y %Hh', at, 'localtime')",
                              "strftime('%Y%Y%%', ts, 'unixepoch')",
                              "strftime('%Y\u5e74%m', ts, 'unixepoch', '-1 day')",
                              "date(ts - 50000000000, 'unixepoch')", "date(at, '+1day')",
                              "unixepoch(at, '+1day') / 86400", nullptr});
}

/* The modifier takes numbers alone. */
static void text_and_numbers_of_one_day_may_differ(void **state) {
  sqlite3 *db = open_loaded(":memory:");
  run(db, "CREATE TABLE t(at); INSERT INTO t VALUES (2460311.0), ('2024-01-01 18:00'), "
          "(2460312.0), ('2024-01-02 18:00');"
          "CREATE VIRTUAL TABLE v USING mview((SELECT count(*) AS n FROM t), time=at, "
          "time_unit=julian)");
  assert_routed(db, "v", "SELECT date(at, 'julianday'), count(*) FROM t GROUP BY 1");
  close_database(db);
}

static void bounds_in_text_take_the_affinity_of_the_column(void **state) {
  const char *bounds[] = {"'1709300001'|'1711300001.5'", "' 1709300001 '|'soon'",
                          "'1.7093e9'|x'00'", "1709300001|NULL", "1711300001|1709300001"};
  for (size_t i = 0; i < sizeof bounds / sizeof *bounds; i++) {
    assert_routed_with(*state, "by_number",
                       "SELECT count(*) FROM sales WHERE ts > ?1 AND ts <= ?2 AND ts >= ?1",
                       bounds[i]);
    assert_routed_with(*state, "by_text", "SELECT count(*) FROM sales WHERE at BETWEEN ? AND ?",
                       bounds[i]);
  }
}

static void what_changes_within_every_bucket_is_left_alone(void **state) {
  assert_left_alone(*state, "may change within every bucket",
                    "SELECT ts, count(*) FROM sales GROUP BY ts");
  assert_left_alone(*state, "may change within every bucket",
                    "SELECT datetime(at), count(*) FROM sales GROUP BY 1");
  assert_left_alone(*state, "may change within every bucket",
                    "SELECT count(*) FROM sales WHERE length(at) = 19");
}

static void odd_times_are_no_error(void **state) {
  sqlite3 *db = *state;
  run(db, "BEGIN; UPDATE sales SET at = CASE id %% 4 WHEN 0 THEN '' WHEN 1 THEN 'soon' WHEN 2 THEN "
          "x'00' END WHERE id %% 999 = 0");
  for (int refreshed = 0; refreshed < 2; refreshed++) {
    assert_routed(
        db, "by_text",
        "SELECT date(at), count(*) FROM sales WHERE at > '2024-04' OR at IS NULL GROUP BY 1");
    assert_routed(db, "by_text", "SELECT substr(at, 1, 7), count(*) FROM sales GROUP BY 1");
    run(db, "SELECT * FROM mview_refresh()");
  }
  run(db, "CREATE INDEX by_at ON sales(at)");
  assert_routed(db, "by_text",
                "SELECT count(*) FROM sales WHERE time_bucket('1d', at) > '2024-03-05' AND at "
                "BETWEEN '2024-03' AND '2024-04'");
  run(db, "ROLLBACK");
}

static void digits_in_a_text_column_use_the_buckets(void **state) {
  run(*state,
      "CREATE TABLE imported(ts TEXT); INSERT INTO imported SELECT ts FROM sales;"
      "CREATE VIRTUAL TABLE by_digits USING mview((SELECT count(*) AS n FROM imported), time=ts)");
  assert_spares_rows(*state,
                     "SELECT ts / 86400, count(*) FROM imported WHERE ts > 1709300001 GROUP BY 1");
}

static void a_table_keyed_by_time_is_read_only_at_the_edges(void **state) {
  const char *tables[] = {"(ts INTEGER PRIMARY KEY, shop)",
                          "(ts INT, shop, PRIMARY KEY (shop, ts)) WITHOUT ROWID"};
  for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
    run(*state,
        "CREATE TABLE keyed%s; INSERT INTO keyed SELECT ts, shop FROM sales;"
        "CREATE VIRTUAL TABLE by_key USING mview((SELECT count(*) AS n FROM keyed), time=ts)",
        tables[i]);
    assert_spares_rows(*state,
                       "SELECT count(*) FROM keyed WHERE ts BETWEEN 1709300001 AND 1712600001");
    run(*state, "DROP TABLE by_key; DROP TABLE keyed");
  }
}

static void identity(sqlite3_context *call, int argc, sqlite3_value **argv) {
  sqlite3_result_value(call, argv[0]);
}

static void an_application_may_replace_a_date_function(void **state) {
  sqlite3 *db = open_sales(":memory:", 100);
  run(db, "CREATE VIRTUAL TABLE by_text USING mview((SELECT count(*) AS n FROM sales), time=at)");
  const char *sql = "SELECT date(at), count(*) FROM sales GROUP BY 1";
  assert_routed(db, "by_text", sql);
  assert_int_equal(sqlite3_create_function(db, "date", -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                           nullptr, identity, nullptr, nullptr),
                   SQLITE_OK);
  assert_left_alone(db, "may change within every bucket", sql);
  close_database(db);
}

int main(void) {
  setenv("TZ", "EST5EDT,M3.2.0,M11.1.0", 1);
  tzset();
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(groupings_use_the_buckets),
      cmocka_unit_test(conditions_use_the_buckets),
      cmocka_unit_test(widths_and_formats_may_be_parameters),
      cmocka_unit_test(dates_are_printed_as_sqlite_prints_them),
      cmocka_unit_test(text_and_numbers_of_one_day_may_differ),
      cmocka_unit_test(bounds_in_text_take_the_affinity_of_the_column),
      cmocka_unit_test(what_changes_within_every_bucket_is_left_alone),
      cmocka_unit_test(odd_times_are_no_error),
      cmocka_unit_test(digits_in_a_text_column_use_the_buckets),
      cmocka_unit_test(a_table_keyed_by_time_is_read_only_at_the_edges),
      cmocka_unit_test(an_application_may_replace_a_date_function),
  };
  return cmocka_run_group_tests(tests, open_fixture, close_fixture);
}
