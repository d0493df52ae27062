#include "support/testing.h"
#include "time/grain.h"

static mv_grain grain_of(const char *text) {
  mv_status status = {};
  mv_value value = mv_string(text);
  mv_grain grain;
  assert_true(mv_grain_parse(&value, &grain, &status));
  return grain;
}

static const mv_zone *zone_of(const char *name, mv_arena *arena) {
  mv_status status = {};
  const mv_zone *zone = mv_zone_load(name, arena, &status);
  assert_true(mv_ok(&status));
  return zone;
}

static mv_instant instant_of(const char *text) {
  mv_value value = mv_string(text);
  mv_time time = mv_time_read(&value, MV_UNIT_SECONDS);
  assert_true(time.form & MV_FORMS_TIMED);
  return time.instant;
}

static void assert_bucket(const char *zone, const char *grain_text, const char *time,
                          const char *from, const char *to) {
  mv_arena arena = {};
  mv_grain grain = grain_of(grain_text);
  mv_interval bucket = mv_bucket_of(&grain, zone_of(zone, &arena), instant_of(time));
  char found[MV_TIME_TEXT_SIZE];
  char wanted[MV_TIME_TEXT_SIZE];
  assert_string_equal(mv_instant_text(bucket.from, found).data,
                      mv_instant_text(instant_of(from), wanted).data);
  assert_string_equal(mv_instant_text(bucket.to, found).data,
                      mv_instant_text(instant_of(to), wanted).data);
  mv_arena_free(&arena);
}

static void rounds_down_from_1970(void **state) {
  assert_bucket("UTC", "60", "-61", "-120", "-60");
  assert_bucket("UTC", "60", "-60", "-60", "0");
  assert_bucket("UTC", "7m", "1000", "840", "1260");
  assert_bucket("UTC", "300ms", "-0.1", "-0.3", "0");
  assert_bucket("UTC", "700ms", "700000000001", "700000000000.7", "700000000001.4");
  assert_bucket("UTC", "700ms", "-700000000001", "-700000000001.4", "-700000000000.7");
  assert_bucket("UTC", "1w", "1970-01-01", "1969-12-29", "1970-01-05");
  assert_bucket("UTC", "7d", "1970-01-06", "1970-01-01", "1970-01-08");
  assert_bucket("UTC", "1mo", "2024-02-29 23:59", "2024-02-01", "2024-03-01");
  assert_bucket("UTC", "3mo", "1969-11-15", "1969-10-01", "1970-01-01");
  assert_bucket("UTC", "4y", "2024-06-01", "2022-01-01", "2026-01-01");
}

static void a_repeated_hour_stays_two_hours(void **state) {
  assert_bucket("Europe/Berlin", "1h", "2024-10-27 00:15", "2024-10-27 00:00", "2024-10-27 01:00");
  assert_bucket("Europe/Berlin", "1h", "2024-10-27 01:15", "2024-10-27 01:00", "2024-10-27 02:00");
}

static void longer_buckets_stretch_and_shrink(void **state) {
  assert_bucket("Europe/Berlin", "6h", "2024-10-27 01:15", "2024-10-27 00:00+02",
                "2024-10-27 06:00+01");
  assert_bucket("Europe/Berlin", "2h", "2024-10-27 01:15", "2024-10-27 02:00+02",
                "2024-10-27 04:00+01");
  assert_bucket("Europe/Berlin", "6h", "2024-03-31 01:15", "2024-03-31 00:00+01",
                "2024-03-31 06:00+02");
  assert_bucket("Europe/Berlin", "1mo", "2024-03-31 21:59", "2024-03-01 00:00+01",
                "2024-04-01 00:00+02");
  assert_bucket("Asia/Kathmandu", "1h", "2024-01-01 00:00", "2024-01-01 05:00+05:45",
                "2024-01-01 06:00+05:45");
  assert_bucket("Australia/Lord_Howe", "1h", "2024-04-06 15:10", "2024-04-07 01:00+11",
                "2024-04-07 02:00+10:30");
}

static void a_day_starts_at_its_first_instant(void **state) {
  /* No midnight, two midnights, and a day that was skipped. */
  assert_bucket("America/Sao_Paulo", "1d", "2018-11-04 12:00", "2018-11-04 01:00-02",
                "2018-11-05 00:00-02");
  assert_bucket("America/Havana", "1d", "2023-11-05 00:30-05", "2023-11-05 00:00-04",
                "2023-11-06 00:00-05");
  assert_bucket("Pacific/Apia", "1d", "2011-12-29 23:00-10", "2011-12-29 00:00-10",
                "2011-12-31 00:00+14");
}

static void summer_time_goes_on_for_ever(void **state) {
  assert_bucket("America/New_York", "1d", "2100-03-14 12:00", "2100-03-14 00:00-05",
                "2100-03-15 00:00-04");
  assert_bucket("Australia/Sydney", "1d", "9999-04-04 03:00", "9999-04-04 00:00+11",
                "9999-04-05 00:00+10");
}

static void assert_tiles(const mv_grain *grain, const mv_zone *zone, mv_instant instant) {
  mv_interval bucket = mv_bucket_of(grain, zone, instant);
  assert_true(mv_interval_holds(&bucket, instant));
  assert_true(mv_same_instant(mv_bucket_of(grain, zone, bucket.from).to, bucket.to));
  assert_true(
      mv_same_instant(mv_bucket_of(grain, zone, mv_just_before(bucket.to)).from, bucket.from));
  assert_true(mv_same_instant(mv_bucket_of(grain, zone, bucket.to).from, bucket.to));
}

static void buckets_tile_time(void **state) {
  static const char *const zones[] = {"UTC",
                                      "Europe/Dublin",
                                      "America/St_Johns",
                                      "America/Juneau",
                                      "Pacific/Apia",
                                      "Pacific/Kwajalein",
                                      "Pacific/Chatham",
                                      "Antarctica/Troll",
                                      "Africa/Casablanca",
                                      "Africa/Monrovia"};
  static const char *const grains[] = {"1ns", "700ms", "7m",  "30m", "45m", "1h",  "90m", "2h",
                                       "7h",  "1d",    "25h", "3d",  "1w",  "1mo", "5y"};
  uint64_t seed = 4;
  for (size_t z = 0; z < MV_COUNT(zones); z++) {
    mv_arena arena = {};
    const mv_zone *zone = zone_of(zones[z], &arena);
    for (int i = 0; i < 10000; i++) {
      mv_grain grain = grain_of(RANDOM_PICK(&seed, grains));
      int64_t reach = i % 8 ? 5000000000 : MV_SECONDS_LIMIT;
      int64_t seconds = random_below(&seed, 2 * reach) - reach;
      int64_t change = mv_zone_span_at(zone, seconds).to;
      int64_t distance = i % 2 ? 7200 : 100000;
      if (change < MV_SECONDS_LIMIT)
        seconds = change + random_below(&seed, 2 * distance) - distance;
      assert_tiles(&grain, zone, (mv_instant){seconds, (int32_t)random_below(&seed, 1000000000)});
    }
    mv_arena_free(&arena);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(rounds_down_from_1970),
      cmocka_unit_test(a_repeated_hour_stays_two_hours),
      cmocka_unit_test(longer_buckets_stretch_and_shrink),
      cmocka_unit_test(a_day_starts_at_its_first_instant),
      cmocka_unit_test(summer_time_goes_on_for_ever),
      cmocka_unit_test(buckets_tile_time),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
