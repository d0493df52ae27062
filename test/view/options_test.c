#include "support/syntax.h"

static bool parse(plain *self, mv_options *options, const char *text, mv_options_place place) {
  return mv_options_parse(options, text, place, &self->arena, &self->status);
}

static const char *text_of(plain *self, const mv_options *options, mv_options_place place) {
  mv_buffer out = {};
  mv_put_options(&out, options, place);
  return mv_buffer_finish(&out, &self->arena, &self->status);
}

static void values_are_bare_or_quoted_and_print_back(void **state) {
  plain *self = *state;
  mv_options options = mv_options_default();
  assert_true(parse(self, &options,
                    " TIME = [at, or so], Time_Bucket=15 minutes /* c */, time_unit=\"ms\", "
                    "time_zone=Etc/GMT+5, shard_rows='2', with_data=DEFERRED, upkeep=manual,\n"
                    "materialized_only=1, min_lag=0, max_staleness=90, rewrite=off, "
                    "comment='it''s, (so', if_not_exists=TRUE, ",
                    MV_IN_CREATE));
  assert_string_equal(options.time, "at, or so");
  assert_int_equal(options.time_bucket.length.seconds, 900);
  assert_true(options.if_not_exists && options.manual_upkeep && !options.rewrite);
  const char *text = text_of(self, &options, MV_IN_DEFINITION);
  assert_string_equal(text,
                      "time='at, or so', time_bucket='15m', time_unit='ms', time_zone='Etc/GMT+5', "
                      "shard_rows=2, with_data=deferred, materialized_only=true, upkeep=manual, "
                      "min_lag='0', max_staleness='90s', rewrite=false, comment='it''s, (so'");
  mv_options again = mv_options_default();
  assert_true(parse(self, &again, text, MV_IN_DEFINITION));
  assert_string_equal(text_of(self, &again, MV_IN_DEFINITION), text);
}

static void altering_keeps_the_rest(void **state) {
  plain *self = *state;
  mv_options options = mv_options_default();
  assert_true(parse(self, &options, "time=ts, rewrite=false", MV_IN_DEFINITION));
  assert_true(parse(self, &options, "rewrite=true, discard_history=true", MV_IN_ALTER));
  assert_true(options.discard_history);
  assert_string_equal(text_of(self, &options, MV_IN_ALTER), "rewrite=true");
  assert_string_equal(text_of(self, &options, MV_IN_DEFINITION), "time='ts', rewrite=true");
  assert_true(parse(self, &options, "min_lag=88833.333w", MV_IN_ALTER));
  assert_string_equal(text_of(self, &options, MV_IN_ALTER),
                      "min_lag='53726399798.400000000s', rewrite=true");
}

static void a_mistake_lists_what_is_valid_and_changes_nothing(void **state) {
  static const char *const cases[][2] = {
      {"rewrite=false, tme=ts", "unknown option tme; the options here are time, time_bucket, "},
      {"if_not_exists=true", "no place"},
      {"time", "time = value"},
      {"time=", "time: the value is missing"},
      {"time=ts time_bucket=1h", "a comma"},
      {"comment='open", "quotes"},
      {"time=a, TIME=b", "twice"},
      {"with_data=later", "true, false or deferred"},
      {"upkeep=never", "auto or manual"},
      {"snapshot=2", "true or false"},
      {"shard_rows=1", "from 2 to"},
      {"shard_rows=99999999999999999999", "from 2 to"},
      {"shard_rows=2.5", "whole number"},
      {"time_unit=days", "julian"},
      {"time_bucket=1M", "time_bucket: "},
      {"min_lag=-1", "min_lag: "},
  };
  plain *self = *state;
  mv_options options = mv_options_default();
  for (size_t i = 0; i < MV_COUNT(cases); i++) {
    assert_false(parse(self, &options, cases[i][0], MV_IN_DEFINITION));
    assert_failed(self, cases[i][1]);
  }
  assert_false(parse(self, &options, "time=ts", MV_IN_ALTER));
  assert_failed(self, "only a new view can have another time; the options here are materialized");
  assert_true(options.rewrite && !options.given);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      PLAIN_TEST(values_are_bare_or_quoted_and_print_back),
      PLAIN_TEST(altering_keeps_the_rest),
      PLAIN_TEST(a_mistake_lists_what_is_valid_and_changes_nothing),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
