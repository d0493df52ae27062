#include "support/testing.h"
#include "time/calendar.h"
#include "time/zone.h"

#include <stdlib.h>

static void put_big_endian(mv_buffer *file, int64_t number, int size) {
  while (size--)
    mv_put_byte(file, (uint8_t)((uint64_t)number >> 8 * size));
}

/* Offset 0 until the second 1000, and then one hour. */
static void put_block(mv_buffer *file, char version, int time_size) {
  static const int counts[] = {0, 0, 0, 1, 2, 1};
  char header[20] = {'T', 'Z', 'i', 'f', version};
  mv_put(file, header, sizeof header);
  for (size_t i = 0; i < MV_COUNT(counts); i++)
    put_big_endian(file, counts[i], 4);
  put_big_endian(file, 1000, time_size);
  mv_put_byte(file, 1);
  put_big_endian(file, 0, 6);
  put_big_endian(file, (int64_t)MV_HOUR << 16, 6);
  mv_put_byte(file, 0);
}

/* Version 1 without a rule. */
static mv_buffer file_with(const char *rule) {
  mv_buffer file = {};
  put_block(&file, rule ? '4' : 0, 4);
  if (rule) {
    put_block(&file, '4', 8);
    mv_put_format(&file, "\n%s\n", rule);
  }
  return file;
}

static const mv_zone *decode(const char *rule, mv_arena *arena) {
  mv_status status = {};
  mv_buffer file = file_with(rule);
  const mv_zone *zone = mv_zone_decode(mv_buffer_bytes(&file), arena, &status);
  mv_buffer_free(&file);
  return zone;
}

static int64_t seconds_of(const char *text) {
  mv_value value = mv_string(text);
  return mv_time_read(&value, MV_UNIT_SECONDS).instant.seconds;
}

static void assert_change(const char *rule, const char *time, int before, int after) {
  mv_arena arena = {};
  const mv_zone *zone = decode(rule, &arena);
  assert_non_null(zone);
  assert_int_equal(mv_zone_span_at(zone, seconds_of(time) - 1).offset, before * MV_HOUR);
  assert_int_equal(mv_zone_span_at(zone, seconds_of(time)).offset, after * MV_HOUR);
  mv_arena_free(&arena);
}

static void follows_each_kind_of_rule(void **state) {
  assert_change(nullptr, "1000", 0, 1);
  assert_change("", "1000", 0, 1);
  assert_change("CET-1", "2024-03-31 01:00", 1, 1);
  assert_change("CET-1CEST,M3.5.0,M10.5.0/3", "2024-03-31 01:00", 1, 2);
  assert_change("CET-1CEST,M3.5.0,M10.5.0/3", "8024-10-27 01:00", 2, 1);
  assert_change("IST-1GMT0,M10.5.0,M3.5.0/1", "2024-10-27 01:00", 1, 0);
  assert_change("<+01>-1<+03>-3,M3.5.0/-25:30,M10.1.4/50", "2024-03-29 21:30", 1, 3);
  assert_change("AAA-1BBB,J60/0,J300", "2024-02-29 23:00", 1, 2);
  assert_change("AAA-1BBB,59/0,300", "2024-02-28 23:00", 1, 2);
  assert_change("AAA0BBB,0/0,J365/25", "3000-01-01 00:00", 1, 1);
}

static void refuses_damaged_files(void **state) {
  mv_arena arena = {};
  mv_status status = {};
  assert_null(decode("CET", &arena));
  assert_null(decode("CET-1CEST", &arena));
  assert_null(decode("CET-1CEST,M13.5.0,M10.5.0", &arena));
  mv_buffer file = file_with("CET-1");
  for (size_t size = 0; size < file.size; size++)
    assert_null(mv_zone_decode((mv_bytes){file.data, size}, &arena, &status));
  mv_buffer_free(&file);
  mv_arena_free(&arena);
}

static void assert_load_fails(const char *name, const char *fragment) {
  mv_arena arena = {};
  mv_status status = {};
  assert_null(mv_zone_load(name, &arena, &status));
  assert_non_null(strstr(mv_status_text(&status), fragment));
  mv_status_clear(&status);
  mv_arena_free(&arena);
}

static void finds_zones_by_name_alone(void **state) {
  mv_arena arena = {};
  mv_status status = {};
  assert_int_equal(mv_zone_span_at(mv_zone_load("america/NEW_york", &arena, &status), 0).offset,
                   -5 * MV_HOUR);
  mv_arena_free(&arena);
  assert_load_fails("Mars/Olympus", "'Mars/Olympus' is not in");
  assert_load_fails("Europe", "is not in");
  assert_load_fails("leapseconds", "damaged");
  static const char *const no_names[] = {
      "",          "../zoneinfo/Europe/Berlin",         "+02:00",
      "localtime", "/usr/share/zoneinfo/Europe/Berlin", "Europe\\Berlin"};
  for (size_t i = 0; i < MV_COUNT(no_names); i++)
    assert_load_fails(no_names[i], "not an IANA name");
}

static void only_utc_needs_no_file(void **state) {
  mv_arena arena = {};
  mv_status status = {};
  setenv("TZDIR", "/nowhere", 1);
  assert_load_fails("Europe/Berlin", "is not in /nowhere");
  assert_null(mv_zone_load("utc", &arena, &status));
  assert_true(mv_ok(&status));
  unsetenv("TZDIR");
}

/* `expected` is a time, or part of the error. */
static void assert_bound(const char *zone_name, const char *text, const char *expected) {
  mv_arena arena = {};
  mv_status status = {};
  mv_value value = mv_string(text);
  mv_instant instant;
  const mv_zone *zone = mv_zone_load(zone_name, &arena, &status);
  char room[MV_TIME_TEXT_SIZE];
  if (mv_bound_read(&value, MV_UNIT_UNSTATED, zone, &instant, &status))
    assert_string_equal(mv_instant_text(instant, room).data, expected);
  else
    assert_non_null(strstr(mv_status_text(&status), expected));
  mv_status_clear(&status);
  mv_arena_free(&arena);
}

static void a_date_alone_is_local_midnight(void **state) {
  assert_bound("Europe/Berlin", "2024-07-01", "2024-06-30 22:00:00");
  assert_bound("Europe/Berlin", "2024-07-01 00:00", "2024-07-01 00:00:00");
  assert_bound("America/Sao_Paulo", "2018-11-04", "2018-11-04 03:00:00");
  assert_bound("America/Havana", "2023-11-05", "2023-11-05 04:00:00");
  assert_bound("Pacific/Apia", "2011-12-30", "2011-12-30 10:00:00");
}

static void refuses_doubtful_bounds(void **state) {
  assert_bound("UTC", "86400", "1970-01-02 00:00:00");
  assert_bound("UTC", "2024", "'2024' could be a date or a number");
  assert_bound("UTC", " 20240301", "could be a date or a number");
  assert_bound("UTC", "", "pass NULL");
  assert_bound("UTC", "yesterday", "'yesterday' is neither");
  assert_bound("UTC", "1704067200000", "time_unit");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(follows_each_kind_of_rule),      cmocka_unit_test(refuses_damaged_files),
      cmocka_unit_test(finds_zones_by_name_alone),      cmocka_unit_test(only_utc_needs_no_file),
      cmocka_unit_test(a_date_alone_is_local_midnight), cmocka_unit_test(refuses_doubtful_bounds),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
