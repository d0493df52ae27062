#include "advisor/tune_options.h"

#include <math.h>

enum { MICROSECONDS = 1000000 };

/* The bytes in a unit, or 0 if it is none. */
static double size_of_unit(const char *unit) {
  static const char *const names[][3] = {{"", "B", "bytes"},
                                         {"K", "KB", "KiB"},
                                         {"M", "MB", "MiB"},
                                         {"G", "GB", "GiB"},
                                         {"T", "TB", "TiB"}};
  for (size_t power = 0; power < MV_COUNT(names); power++)
    for (size_t form = 0; form < MV_COUNT(names[0]); form++)
      if (mv_same_name(unit, names[power][form]))
        return pow(form == 2 ? 1024 : 1000, (double)power);
  return 0;
}

static void read_budget(const char *value, int64_t *budget, mv_status *status) {
  double number = 0, divisor = 1;
  const char *at = value;
  for (; *at >= '0' && *at <= '9'; at++)
    number = number * 10 + (*at - '0');
  bool has_digits = at > value;
  if (*at == '.') {
    for (at++; *at >= '0' && *at <= '9'; at++) {
      divisor *= 10;
      number += (*at - '0') / divisor;
    }
  }
  double unit = size_of_unit(at + strspn(at, " "));
  if (has_digits && unit > 0)
    *budget = (int64_t)fmin(round(number * unit), 0x1p60);
  else
    mv_fail(status, "'%!.60q' is not valid; use a number of bytes, or a size such as 50MB", value);
}

static void read_cooldown(const char *value, int64_t *cooldown, mv_status *status) {
  const int64_t longest = (int64_t)1 << 40;
  mv_value text = mv_string(value);
  mv_instant length = {};
  if (mv_duration_parse(&text, &length, status))
    *cooldown = (length.seconds < longest ? length.seconds : longest) * MICROSECONDS +
                length.nanoseconds / 1000;
}

static void read_option(mv_tune_options *options, const char *name, const char *value,
                        mv_status *status) {
  if (mv_same_name(name, "budget")) {
    read_budget(value, &options->budget, status);
  } else if (mv_same_name(name, "cooldown")) {
    read_cooldown(value, &options->cooldown, status);
  } else if (mv_same_name(name, "workload")) {
    options->workload = value;
  } else if (mv_same_name(name, "with_data")) {
    options->deferred = mv_same_name(value, "deferred");
    if (!options->deferred && !mv_same_name(value, "true"))
      mv_fail(status, "'%!.60q' is not valid; use true or deferred", value);
  } else {
    mv_fail(status, "unknown option; the options here are budget, cooldown, workload, with_data");
  }
}

mv_tune_options mv_tune_options_parse(const char *text, mv_arena *arena, mv_status *status) {
  mv_tune_options options = {.budget = -1, .cooldown = (int64_t)7 * 86400 * MICROSECONDS};
  for (mv_token token = mv_token_first(text ? text : "");
       token.kind != MV_TOKEN_END && mv_ok(status); token = mv_token_next(token)) {
    if (mv_token_is(token, ","))
      continue;
    const char *name = mv_token_unquote(token, arena, status);
    const char *value = mv_take_option_value(&token, arena, status);
    if (mv_ok(status))
      read_option(&options, name, value, status);
    if (name)
      mv_status_prefix(status, name);
  }
  return options;
}
