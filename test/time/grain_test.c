#include "support/testing.h"
#include "time/grain.h"

static void assert_grain(mv_value value, const char *shortest) {
  mv_status status = {};
  mv_grain grain;
  mv_buffer text = {};
  if (!mv_grain_parse(&value, &grain, &status))
    fail_msg("%s", mv_status_text(&status));
  mv_put_grain(&text, &grain);
  assert_string_equal(mv_buffer_text(&text, &status), shortest);
  mv_buffer_free(&text);
}

static void assert_refused(mv_value value, const char *fragment) {
  mv_status status = {};
  mv_grain grain;
  assert_false(mv_grain_parse(&value, &grain, &status));
  if (!strstr(mv_status_text(&status), fragment))
    fail_msg("%s", mv_status_text(&status));
  mv_status_clear(&status);
}

static void reads_grains_as_people_write_them(void **state) {
  static const char *const cases[][2] = {{"30s", "30s"},
                                         {"5m", "5m"},
                                         {"1H", "1h"},
                                         {"1 Day", "1d"},
                                         {" 15 minutes ", "15m"},
                                         {"7d", "7d"},
                                         {"2 WEEKS", "2w"},
                                         {"3mo", "3mo"},
                                         {"1MO", "1mo"},
                                         {"12 months", "1y"},
                                         {"quarter", "3mo"},
                                         {"hour", "1h"},
                                         {"3600", "1h"},
                                         {"0.25", "250ms"},
                                         {"1.5h", "90m"},
                                         {"0.5y", "6mo"},
                                         {"1.5w", "252h"},
                                         {"1h30m", "90m"},
                                         {"1 year 6 mons", "18mo"},
                                         {"1w 1d", "8d"},
                                         {"100MS", "100ms"},
                                         {"1.5ms", "1500us"},
                                         {"1ns", "1ns"},
                                         {"2000000000 ns", "2s"},
                                         {"10000y", "10000y"}};
  for (size_t i = 0; i < MV_COUNT(cases); i++)
    assert_grain(mv_string(cases[i][0]), cases[i][1]);
  assert_grain(mv_integer(86400), "1d");
  assert_grain(mv_real(0.1), "100ms");
}

static void refuses_a_bad_grain_with_its_cause(void **state) {
  static const char *const cases[][2] = {{"1M", "'1M' is ambiguous"},
                                         {"", "like '15m'"},
                                         {"1 fortnight", "The units are"},
                                         {"1h30", "not valid"},
                                         {"1,5h", "not valid"},
                                         {"h h", "not valid"},
                                         {"0s", "zero"},
                                         {"-1h", "negative"},
                                         {"1.5mo", "whole number of months"},
                                         {"1mo 1d", "mixes"},
                                         {"0.5ns", "finer"},
                                         {"10001y", "10,000 years"},
                                         {"9000y 9000y", "10,000 years"},
                                         {"1e30", "10,000 years"},
                                         {"4000d 1ms", "whole seconds"}};
  for (size_t i = 0; i < MV_COUNT(cases); i++)
    assert_refused(mv_string(cases[i][0]), cases[i][1]);
  assert_refused(mv_integer(0), "zero");
  assert_refused(mv_integer(INT64_MIN), "negative");
  assert_refused(mv_integer(INT64_MAX), "10,000 years");
  assert_refused(mv_string(nullptr), "not valid");
}

static void a_duration_may_be_zero(void **state) {
  mv_status status = {};
  mv_instant duration = {1, 1};
  mv_value value = mv_string("0");
  assert_true(mv_duration_parse(&value, &duration, &status));
  assert_true(mv_same_instant(duration, (mv_instant){0, 0}));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(reads_grains_as_people_write_them),
      cmocka_unit_test(refuses_a_bad_grain_with_its_cause),
      cmocka_unit_test(a_duration_may_be_zero),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
