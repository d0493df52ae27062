#include "support/sql.h"

static int open_database(void **state) {
  *state = open_loaded(":memory:");
  return 0;
}

static int release_database(void **state) {
  return sqlite3_close(*state);
}

static void gives_text_for_text_and_numbers_for_numbers(void **state) {
  assert_rows(*state, "'2024-03-01 10:00:00'|3600|3600|3600|0.5|NULL|NULL|NULL",
              "SELECT time_bucket('1h', '2024-03-01T11:22:00+01:00'), time_bucket('1h', 4000),"
              " time_bucket(3600, 4000.5), time_bucket('1h', '4000'), time_bucket('500ms', 0.7),"
              " time_bucket('1h', NULL), time_bucket('1h', ''), time_bucket(NULL, 1)");
}

static void takes_a_zone_and_a_unit(void **state) {
  assert_rows(*state, "'2024-06-30 22:00:00'|1704067200000|2460310.5",
              "SELECT time_bucket('1d', '2024-07-01 12:00', 'Europe/Berlin'),"
              " time_bucket('1d', 1704067200123, NULL, 'ms'),"
              " time_bucket('1d', 2460310.9, 'UTC', 'julian')");
}

static void arguments_may_change_with_each_row(void **state) {
  assert_rows(*state, "86400;54000;88200",
              "SELECT time_bucket(column1, 90000, column2) FROM (VALUES ('1d', 'UTC'),"
              " ('1d', 'Asia/Tokyo'), ('1h', 'Asia/Kolkata'))");
}

static void names_what_it_cannot_read(void **state) {
  assert_error(*state, "mview: time_bucket: the time '2024-02-30' is neither",
               "SELECT time_bucket('1d', '2024-02-30')");
  assert_error(*state, "fourth argument", "SELECT time_bucket('1d', 1704067200123)");
  assert_error(*state, "ambiguous", "SELECT time_bucket('1M', 0)");
  assert_error(*state, "'Berlin' is not in", "SELECT time_bucket('1d', 0, 'Berlin')");
  assert_error(*state, "not an IANA name", "SELECT time_bucket('1d', 0, 2)");
  assert_error(*state, "use s, ms", "SELECT time_bucket('1d', 0, 'UTC', 'days')");
}

static void works_in_an_untrusted_schema(void **state) {
  run(*state, "PRAGMA trusted_schema = OFF; CREATE TABLE t(ts, day AS (time_bucket('1d', ts)));"
              "CREATE INDEX hours ON t(time_bucket('1h', ts)); INSERT INTO t VALUES (90001)");
  assert_rows(*state, "86400", "SELECT day FROM t WHERE time_bucket('1h', ts) = 90000");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(gives_text_for_text_and_numbers_for_numbers),
      cmocka_unit_test(takes_a_zone_and_a_unit),
      cmocka_unit_test(arguments_may_change_with_each_row),
      cmocka_unit_test(names_what_it_cannot_read),
      cmocka_unit_test(works_in_an_untrusted_schema),
  };
  return cmocka_run_group_tests(tests, open_database, release_database);
}
