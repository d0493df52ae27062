#include "support/sql.h"
#include "time/calendar.h"
#include "time/instant.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum { NEW_YEAR = 1704067200, TEN = NEW_YEAR + 36000 }; /* 2024-01-01, and 10:00 that day */

static mv_time read_text(const char *text, mv_unit unit) {
  mv_value value = mv_string(text);
  return mv_time_read(&value, unit);
}

static mv_time read_value(mv_value value, mv_unit unit) {
  return mv_time_read(&value, unit);
}

static void assert_instant(mv_time time, int64_t seconds, int32_t nanoseconds) {
  assert_true(time.form & MV_FORMS_TIMED);
  assert_int_equal(time.instant.seconds, seconds);
  assert_int_equal(time.instant.nanoseconds, nanoseconds);
}

static void reads_iso_text_and_tells_its_form(void **state) {
  static const struct {
    const char *text;
    int64_t seconds;
    int32_t nanoseconds;
    uint32_t form;
  } cases[] = {
      {"2024-01-01", NEW_YEAR, 0, MV_FORM_DATE_ONLY},
      {"2024-01-01 10:00", TEN, 0, MV_FORM_SPACE | MV_FORM_MINUTES},
      {"2024-01-01T10:00:07", TEN + 7, 0, MV_FORM_T},
      {"2024-01-01 10:00:00.5", TEN, 500000000, MV_FORM_SPACE | MV_FORM_FRACTION},
      {"2024-01-01T10:00:00.123456789Z", TEN, 123456789,
       MV_FORM_T | MV_FORM_FRACTION | MV_FORM_UTC_MARK},
      {"2024-01-01T10:00:00+00:00", TEN, 0, MV_FORM_T | MV_FORM_UTC_MARK},
      {"2024-01-01T10:00-03:30", TEN + 12600, 0, MV_FORM_T | MV_FORM_MINUTES | MV_FORM_OFFSET},
      {"1969-12-31 23:59:59.75", -1, 750000000, MV_FORM_SPACE | MV_FORM_FRACTION},
      {"2000-02-29", 951782400, 0, MV_FORM_DATE_ONLY},
      {"0000-01-01", -62167219200, 0, MV_FORM_DATE_ONLY},
      {"9999-12-31 23:59:59", 253402300799, 0, MV_FORM_SPACE},
  };
  for (size_t i = 0; i < MV_COUNT(cases); i++) {
    mv_time time = read_text(cases[i].text, MV_UNIT_DOUBTED);
    assert_instant(time, cases[i].seconds, cases[i].nanoseconds);
    assert_int_equal(time.form, MV_FORM_ISO | cases[i].form);
  }
}

static void reads_irregular_text(void **state) {
  static const char *const ten_oclock[] = {
      " 2024-01-01 10:00:00 ",
      "2024-01-01 10:00:00\r\n",
      "2024-01-01  10:00",
      "2024-01-01t10:00:00z",
      "2024-01-01 12:00:00+02",
      "2024-01-01 12:00:00+0200",
      "2024-01-01 12:00:00 +02:00",
      "2024-01-01 10:53:28+00:53:28",
      "2024-01-01 10:00:00-00:00",
      "2024-01-02 01:00:00+15:00",
      "2024-01-01 10:00:00,000",
      "2024-01-01 10:00:00.0000000009",
      "2024-01-01 10:00:00 UTC",
      "2024-01-01 10:00:00 +0000 UTC",
      "2024-01-01 11:00:00 +0100 CET m=+1.5",
      "2024-01-01 13:30:00 +0330 +0330 m=-0.000012",
      "2024-01-01T11:00+01:00[Europe/Paris]",
      "2023-12-31 24:00:00-10:00",
  };
  for (size_t i = 0; i < MV_COUNT(ten_oclock); i++) {
    mv_time time = read_text(ten_oclock[i], MV_UNIT_UNSTATED);
    assert_instant(time, TEN, 0);
    assert_true(time.form & MV_FORM_IRREGULAR);
  }
  assert_instant(read_text("2016-12-31T23:59:60Z", MV_UNIT_UNSTATED), 1483228799, 999999999);
}

static void refuses_what_is_no_time(void **state) {
  static const char *const texts[] = {"2024-02-30",
                                      "2023-02-29",
                                      "1900-02-29",
                                      "2024-04-31",
                                      "2024-13-01",
                                      "2024-00-10",
                                      "2024-01-00",
                                      "2024-1-1",
                                      "01/02/2024",
                                      "2024-01",
                                      "2024-01-01T",
                                      "2024-01-01 10",
                                      "2024-01-01 25:00",
                                      "2024-01-01 24:01",
                                      "2024-01-01 23:60",
                                      "2024-01-01 10:00:60",
                                      "2024-01-01 10:00:00.",
                                      "2024-01-01 10:00.5",
                                      "2024-01-01 10:00 PM",
                                      "2024-01-01 10:00 CET",
                                      "2024-01-01 10:00 +01 PM",
                                      "2024-01-01 10:00+1",
                                      "2024-01-01 10:00+24:00",
                                      "2024-01-01 10:00 GMT+0100",
                                      "2024-01-01 10:00Z+01",
                                      "10:00:00",
                                      "now",
                                      " ",
                                      "-",
                                      ".",
                                      "1e",
                                      "1,5",
                                      "1 2",
                                      "0x10",
                                      "inf",
                                      "NaN"};
  for (size_t i = 0; i < MV_COUNT(texts); i++) {
    if (read_text(texts[i], MV_UNIT_SECONDS).form != MV_FORM_UNREADABLE)
      fail_msg("read %s", texts[i]);
  }
  assert_int_equal(read_value(mv_text("2024-01-01\0", 11), MV_UNIT_SECONDS).form,
                   MV_FORM_UNREADABLE);
  assert_int_equal(read_value(mv_blob((mv_bytes){}), MV_UNIT_SECONDS).form, MV_FORM_UNREADABLE);
  assert_int_equal(read_text("", MV_UNIT_SECONDS).form, MV_FORM_EMPTY);
  assert_int_equal(read_text(nullptr, MV_UNIT_SECONDS).form, MV_FORM_NULL);
}

static void no_byte_of_plain_text_may_be_of_another_kind(void **state) {
  static const char plain[] = "2024-01-01 10:00:00";
  for (size_t at = 0; at < strlen(plain); at++) {
    for (int byte = 0; byte < 256; byte++) {
      char text[sizeof plain];
      memcpy(text, plain, sizeof plain);
      text[at] = (char)byte;
      text[strlen(plain)] = 'Z'; /* which takes the general path */
      mv_time quick = read_value(mv_text(text, strlen(plain)), MV_UNIT_SECONDS);
      mv_time general = read_value(mv_text(text, sizeof text), MV_UNIT_SECONDS);
      if (quick.form == MV_FORM_UNREADABLE || (quick.form & MV_FORM_IRREGULAR))
        continue;
      assert_true(byte == plain[at] || (at == 10 && byte == 'T') ||
                  (isdigit(byte) && isdigit(plain[at])));
      assert_int_equal(general.form, quick.form | MV_FORM_UTC_MARK);
      assert_instant(general, quick.instant.seconds, 0);
    }
  }
}

static void reads_numbers_in_each_unit(void **state) {
  assert_instant(read_value(mv_integer(-1), MV_UNIT_MILLISECONDS), -1, 999000000);
  assert_instant(read_value(mv_integer(1500001), MV_UNIT_MICROSECONDS), 1, 500001000);
  assert_instant(read_value(mv_integer(INT64_MAX), MV_UNIT_NANOSECONDS), 9223372036, 854775807);
  assert_instant(read_value(mv_integer(INT64_MIN), MV_UNIT_NANOSECONDS), -9223372037, 145224192);
  assert_instant(read_value(mv_real(1704067200.1), MV_UNIT_UNSTATED), NEW_YEAR, 100000000);
  assert_instant(read_value(mv_real(1704067200000.1), MV_UNIT_MILLISECONDS), NEW_YEAR, 100000);
  assert_instant(read_value(mv_real(59.9999999999), MV_UNIT_SECONDS), 59, 999999999);
  assert_instant(read_value(mv_real(-1e-300), MV_UNIT_SECONDS), -1, 999999999);
  assert_instant(read_value(mv_real(2460310.5), MV_UNIT_JULIAN), NEW_YEAR, 0);
  assert_instant(read_text("2460310.9166666665", MV_UNIT_JULIAN), TEN, 0);
  assert_instant(read_text(" +1.7040672e9 ", MV_UNIT_UNSTATED), NEW_YEAR, 0);
  assert_instant(read_text("1704067200.123456789", MV_UNIT_UNSTATED), NEW_YEAR, 123456789);
  assert_instant(read_text("-.25", MV_UNIT_UNSTATED), -1, 750000000);
  assert_instant(read_text("-1e-999999999999", MV_UNIT_UNSTATED), -1, 999999999);
  assert_instant(read_text("0e999999999999", MV_UNIT_UNSTATED), 0, 0);
  assert_instant(read_text("-9223372036854775808", MV_UNIT_NANOSECONDS), -9223372037, 145224192);
}

static void numeric_text_is_regular_only_as_plain_digits(void **state) {
  static const char *const irregular[] = {"-1", "+1", " 1", "1.0", "1e3", "1704067200000000000"};
  for (size_t i = 0; i < MV_COUNT(irregular); i++)
    assert_int_equal(read_text(irregular[i], MV_UNIT_NANOSECONDS).form,
                     MV_FORM_NUMERIC_TEXT | MV_FORM_IRREGULAR);
  assert_int_equal(read_text("1704067200", MV_UNIT_UNSTATED).form, MV_FORM_NUMERIC_TEXT);
}

static void assert_fault(mv_value value, mv_unit unit, const char *fragment) {
  assert_int_equal(mv_time_read(&value, unit).form, MV_FORM_UNREADABLE);
  assert_non_null(strstr(mv_time_fault(&value, unit), fragment));
}

static void explains_numbers_out_of_range(void **state) {
  assert_instant(read_value(mv_integer(99999999999), MV_UNIT_UNSTATED), 99999999999, 0);
  assert_instant(read_value(mv_integer(100000000000), MV_UNIT_SECONDS), 100000000000, 0);
  assert_fault(mv_integer(100000000000), MV_UNIT_UNSTATED, "time_unit to 'ms'");
  assert_fault(mv_string("1704067200000000"), MV_UNIT_UNSTATED, "time_unit to 'us'");
  assert_fault(mv_real(1.7e18), MV_UNIT_UNSTATED, "time_unit to 'ns'");
  assert_fault(mv_real(2460310.5), MV_UNIT_DOUBTED, "time_unit to 'julian'");
  assert_fault(mv_integer(NEW_YEAR), MV_UNIT_JULIAN, "not a Julian day");
  assert_fault(mv_integer(INT64_MAX), MV_UNIT_SECONDS, "out of range");
  assert_fault(mv_integer(INT64_MIN), MV_UNIT_MILLISECONDS, "out of range");
  assert_fault(mv_real(INFINITY), MV_UNIT_NANOSECONDS, "out of range");
  assert_fault(mv_real(-INFINITY), MV_UNIT_UNSTATED, "out of range");
  assert_fault(mv_string("1e999"), MV_UNIT_SECONDS, "out of range");
  mv_value julian = mv_real(2460310.5);
  mv_value seconds = mv_integer(NEW_YEAR);
  assert_true(mv_looks_julian(&julian));
  assert_false(mv_looks_julian(&seconds));
  mv_value serial = mv_string("45352.46");
  assert_true(mv_looks_like_serial(&serial));
  assert_false(mv_looks_like_serial(&seconds) || mv_looks_julian(&serial));
  assert_fault(serial, MV_UNIT_DOUBTED, "a spreadsheet's day numbers");
  assert_fault(mv_string("Now"), MV_UNIT_UNSTATED, "datetime('now')");
}

static void a_real_is_the_instant_that_its_digits_say(void **state) {
  uint64_t seed = 1;
  for (int i = 0; i < 100000; i++) {
    mv_unit unit = (mv_unit)(MV_UNIT_SECONDS + random_below(&seed, 3));
    int decimals = 1 + (int)random_below(&seed, 9 - 3 * (unit - MV_UNIT_SECONDS));
    int64_t whole = random_below(&seed, (int64_t)pow(10, (int)random_below(&seed, 16 - decimals)));
    char text[48];
    sqlite3_snprintf(sizeof text, text, "%s%lld.%0*lld", i % 2 ? "-" : "", whole, decimals,
                     random_below(&seed, (int64_t)pow(10, decimals)));
    double real = strtod(text, nullptr);
    mv_instant instant = read_text(text, unit).instant;
    assert_instant(read_value(mv_real(real), unit), instant.seconds, instant.nanoseconds);
    mv_value back = mv_instant_number(instant, unit);
    assert_true(mv_value_double(&back) == real);
    assert_int_equal(back.type, real == floor(real) ? MV_INTEGER : MV_REAL);
  }
}

static void neighbouring_reals_keep_their_order(void **state) {
  uint64_t seed = 2;
  for (int i = 0; i < 200000; i++) {
    double low = ldexp((double)(random_next(&seed) >> 11), (int)random_below(&seed, 70) - 75);
    low = (i % 3 ? low : round(low * 1000) / 1000) * (i % 2 ? -1 : 1);
    double high = nextafter(low, INFINITY);
    mv_instant first = read_value(mv_real(low), MV_UNIT_SECONDS).instant;
    mv_instant second = read_value(mv_real(high), MV_UNIT_SECONDS).instant;
    assert_false(mv_before(second, first));
    assert_true(high - low <= 1e-9 || mv_before(first, second));
    assert_int_equal(first.seconds, (int64_t)floor(low));
  }
}

static void integers_come_back_unchanged(void **state) {
  static const int64_t counts[] = {INT64_MIN, INT64_MIN + 1, -1001, -1, 0, 999, INT64_MAX};
  for (size_t i = 0; i < MV_COUNT(counts); i++) {
    for (mv_unit unit = MV_UNIT_MICROSECONDS; unit <= MV_UNIT_NANOSECONDS; unit++) {
      mv_value back = mv_instant_number(read_value(mv_integer(counts[i]), unit).instant, unit);
      assert_int_equal(back.type, MV_INTEGER);
      assert_int_equal(back.integer, counts[i]);
    }
  }
  assert_int_equal(mv_instant_number((mv_instant){-9223372037, 0}, MV_UNIT_NANOSECONDS).type,
                   MV_REAL);
}

static void agrees_with_sqlite_on_text_and_julian_days(void **state) {
  sqlite3 *db = open_plain(":memory:");
  sqlite3_stmt *statement = nullptr;
  sqlite3_prepare_v2(db, "SELECT datetime(?1, 'unixepoch'), julianday(?1, 'unixepoch')", -1,
                     &statement, nullptr);
  uint64_t seed = 3;
  for (int i = 0; i < 50000; i++) {
    /* From the year 400: before it, older SQLite has a leap day in the year 300. */
    mv_instant instant = {random_below(&seed, 302900000000) - 49500000000, 0};
    sqlite3_bind_int64(statement, 1, instant.seconds);
    assert_int_equal(sqlite3_step(statement), SQLITE_ROW);
    const char *text = (const char *)sqlite3_column_text(statement, 0);
    double days = sqlite3_column_double(statement, 1);
    char room[MV_TIME_TEXT_SIZE];
    assert_string_equal((const char *)mv_instant_text(instant, room).data, text);
    assert_instant(read_text(text, MV_UNIT_UNSTATED), instant.seconds, 0);
    assert_instant(read_value(mv_real(days), MV_UNIT_JULIAN), instant.seconds, 0);
    assert_true(mv_instant_number(instant, MV_UNIT_JULIAN).real == days);
    sqlite3_reset(statement);
  }
  sqlite3_finalize(statement);
  close_database(db);
}

static void each_day_follows_the_one_before(void **state) {
  mv_date date = {-400, 1, 1};
  for (int64_t days = mv_days_of(date); date.year < 2400; days++) {
    mv_date found = mv_date_of(days);
    assert_true(found.year == date.year && found.month == date.month && found.day == date.day);
    assert_int_equal(mv_days_of(date), days);
    if (++date.day > mv_days_in_month(date.year, date.month))
      date = (mv_date){date.year + date.month / 12, date.month % 12 + 1, 1};
  }
}

static void writes_fractions_and_distant_years(void **state) {
  char room[MV_TIME_TEXT_SIZE];
  mv_instant_text((mv_instant){-1, 500000000}, room);
  assert_string_equal(room, "1969-12-31 23:59:59.500");
  mv_instant_text((mv_instant){0, 10}, room);
  assert_string_equal(room, "1970-01-01 00:00:00.000000010");
  mv_instant_text((mv_instant){-62167219201, 0}, room);
  assert_string_equal(room, "-0001-12-31 23:59:59");
  mv_instant_text((mv_instant){253402300800, 0}, room);
  assert_string_equal(room, "10000-01-01 00:00:00");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(reads_iso_text_and_tells_its_form),
      cmocka_unit_test(reads_irregular_text),
      cmocka_unit_test(refuses_what_is_no_time),
      cmocka_unit_test(no_byte_of_plain_text_may_be_of_another_kind),
      cmocka_unit_test(reads_numbers_in_each_unit),
      cmocka_unit_test(numeric_text_is_regular_only_as_plain_digits),
      cmocka_unit_test(explains_numbers_out_of_range),
      cmocka_unit_test(a_real_is_the_instant_that_its_digits_say),
      cmocka_unit_test(neighbouring_reals_keep_their_order),
      cmocka_unit_test(integers_come_back_unchanged),
      cmocka_unit_test(agrees_with_sqlite_on_text_and_julian_days),
      cmocka_unit_test(each_day_follows_the_one_before),
      cmocka_unit_test(writes_fractions_and_distant_years),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
