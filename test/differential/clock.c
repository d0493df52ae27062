#include "differential/world.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static constexpr double JULIAN_1970 = 2440587.5;
static constexpr int64_t WEEK = (int64_t)7 * DAY;

static const grain grains[] = {{"1s", SECOND, 0, true},
                               {"7s", 7 * SECOND, 0, false},
                               {"30 seconds", 30 * SECOND, 0, true},
                               {"1m", MINUTE, 0, true},
                               {"90", 90 * SECOND, 0, true},
                               {"5m", 5 * MINUTE, 0, true},
                               {"13m", 13 * MINUTE, 0, false},
                               {"30m", 30 * MINUTE, 0, true},
                               {"1h", HOUR, 0, true},
                               {"5h", 5 * HOUR, 0, false},
                               {"6h", 6 * HOUR, 0, false},
                               {"1d", DAY, 0, true},
                               {"2d", 2 * DAY, 0, true},
                               {"1w", WEEK, 0, true},
                               {"1mo", 0, 1, true},
                               {"3mo", 0, 3, true},
                               {"1y", 0, 12, true}};

static int64_t round_down(int64_t number, int64_t step) {
  return number - (number % step + step) % step;
}

int grain_number(const grain *grain) {
  return (int)(grain - grains);
}

const grain *pick_grain(world *w, int64_t near, bool zoned) {
  int64_t count = (int64_t)MV_COUNT(grains), at = 0;
  while (grains[at].length && grains[at].length < near)
    at++;
  at += BELOW(7) - 2;
  at = at < 0 ? 0 : at >= count ? count - 1 : at;
  while (zoned && !grains[at].on_any_clock)
    at++;
  return &grains[at];
}

/* The world's zone is the process's. */
static struct tm fields_of(int64_t instant, bool zoned) {
  time_t seconds = round_down(instant, SECOND) / SECOND;
  struct tm fields;
  (zoned ? localtime_r : gmtime_r)(&seconds, &fields);
  return fields;
}

int64_t bucket_start(int64_t instant, const grain *grain, bool zoned) {
  struct tm now = fields_of(instant, zoned);
  int64_t offset = now.tm_gmtoff * SECOND;
  if (grain->length && grain->length < DAY)
    return round_down(instant + offset, grain->length) - offset;
  struct tm start = {.tm_year = 70, .tm_mday = 1, .tm_isdst = -1};
  if (grain->months) {
    start.tm_mon = (int)round_down((now.tm_year - 70) * 12 + now.tm_mon, grain->months);
  } else {
    int64_t origin = grain->length == WEEK ? 4 * DAY : 0;
    start.tm_mday += (int)((round_down(instant + offset - origin, grain->length) + origin) / DAY);
  }
  return (zoned ? mktime : timegm)(&start) * SECOND;
}

static const double per_millisecond[] = {0.001, 1, 1000, 1000000};

const char *unit_name(const world *w) {
  return (const char *[]){"s", "ms", "us", "ns", "julian"}[w->shape.unit];
}

static const char *as_number(world *w, int64_t instant) {
  if (w->shape.unit == UNIT_JULIAN)
    return text(w, "%!.16g", (double)instant / DAY + JULIAN_1970);
  if (w->shape.unit != UNIT_S)
    return text(w, "%lld", instant * (sqlite3_int64)per_millisecond[w->shape.unit]);
  return instant % SECOND ? text(w, "%.3f", (double)instant / SECOND)
                          : text(w, "%lld", (sqlite3_int64)instant / SECOND);
}

static const char *formatted(world *w, int64_t instant, const char *format) {
  struct tm fields = fields_of(instant, false);
  char buffer[40];
  strftime(buffer, sizeof buffer, format, &fields);
  return text(w, "%s", buffer);
}

static const char *as_text(world *w, int64_t instant) {
  static const struct {
    const char *suffix;
    int minutes;
  } offsets[] = {{"", 0},         {"", 0},         {"Z", 0}, {"+02", 120},
                 {"-0330", -210}, {"+10:00", 600}, {" ", 0}, {" +0100 CET m=+1.5", 60}};
  size_t which = CHANCE(50) ? 0 : (size_t)BELOW(MV_COUNT(offsets));
  int64_t shown = instant + offsets[which].minutes * MINUTE;
  int fraction = (int)(instant - round_down(instant, SECOND));
  const char *clock = formatted(w, shown, ONE_OF("%F %H:%M", "%FT%H:%M"));
  if (instant % MINUTE || CHANCE(70))
    clock = text(w, "%s%s", clock, formatted(w, shown, ":%S"));
  if (fraction)
    clock = text(w, "%s.%03d%s", clock, fraction, ONE_OF("", "000", "000000"));
  return text(w, "'%s%s'", clock, offsets[which].suffix);
}

const char *stored_time(world *w, int64_t instant) {
  /* Eighths of a second are exact as doubles. */
  instant = round_down(instant, w->shape.form == FORM_NUMBER || CHANCE(50) ? SECOND : 125);
  if (w->shape.form == FORM_TEXT || (w->shape.form == FORM_MIXED && CHANCE(50)))
    return CHANCE(3) ? formatted(w, instant, "'%F'") : as_text(w, instant);
  return text(w, w->shape.form == FORM_MIXED && CHANCE(20) ? "'%s'" : "%s", as_number(w, instant));
}

const char *bound_time(world *w, int64_t instant, bool zoned) {
  if (instant == NO_TIME)
    return "NULL";
  struct tm local = fields_of(instant, zoned);
  if (instant % SECOND == 0 && !local.tm_hour && !local.tm_min && !local.tm_sec && CHANCE(70))
    return formatted(w, instant + local.tm_gmtoff * SECOND, "'%F'");
  return CHANCE(50) ? as_text(w, instant) : as_number(w, instant);
}

const char *bucket_time(world *w, int64_t instant) {
  return w->shape.form == FORM_TEXT ? formatted(w, instant, "'%F %T'") : as_number(w, instant);
}

int64_t any_instant(world *w) {
  int64_t margin = 5 * w->shape.step;
  return round_down(w->shape.origin - margin + BELOW(w->now - w->shape.origin + 2 * margin),
                    CHANCE(70) ? SECOND : 125);
}

/* Reads what as_text() writes. */
static int64_t parse_text(const char *at) {
  struct tm fields = {};
  at = strptime(at, "%Y-%m-%d", &fields);
  if (!at)
    return NO_TIME;
  if (*at)
    at = strptime(at + 1, "%H:%M", &fields);
  double seconds = 0;
  char *end = nullptr;
  if (*at == ':') {
    seconds = strtod(at + 1, &end);
    at = end;
  }
  struct tm zone = {};
  strptime(at, " %z", &zone);
  return (timegm(&fields) - zone.tm_gmtoff) * SECOND + llround(seconds * SECOND);
}

static void instant_function(sqlite3_context *context, int count, sqlite3_value **arguments) {
  const world *w = sqlite3_user_data(context);
  int type = sqlite3_value_type(arguments[0]);
  const char *text = type == SQLITE_TEXT ? (const char *)sqlite3_value_text(arguments[0]) : nullptr;
  char *end = nullptr;
  double number = text ? strtod(text, &end) : sqlite3_value_double(arguments[0]);
  int64_t instant = NO_TIME;
  if (text && (end == text || *end))
    instant = parse_text(text);
  else if (type != SQLITE_NULL)
    instant = llround(w->shape.unit == UNIT_JULIAN ? (number - JULIAN_1970) * DAY
                                                   : number / per_millisecond[w->shape.unit]);
  if (instant != NO_TIME)
    sqlite3_result_int64(context, instant);
}

static void bucket_function(sqlite3_context *context, int count, sqlite3_value **arguments) {
  if (sqlite3_value_type(arguments[0]) == SQLITE_NULL)
    return;
  const grain *grain = &grains[sqlite3_value_int(arguments[1])];
  bool zoned = sqlite3_value_int(arguments[2]);
  int64_t start = bucket_start(sqlite3_value_int64(arguments[0]), grain, zoned);
  bool wants_next = sqlite3_user_data(context) != nullptr;
  int64_t length = grain->length ? grain->length : (int64_t)grain->months * 30 * DAY;
  sqlite3_result_int64(context,
                       wants_next ? bucket_start(start + length * 3 / 2, grain, zoned) : start);
}

void add_clock_functions(world *w, sqlite3 *db) {
  setenv("TZ", w->shape.zone, 1);
  tzset();
  int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
  sqlite3_create_function(db, "instant", 1, flags, w, instant_function, nullptr, nullptr);
  sqlite3_create_function(db, "bucket_start", 3, flags, nullptr, bucket_function, nullptr, nullptr);
  sqlite3_create_function(db, "bucket_after", 3, flags, w, bucket_function, nullptr, nullptr);
}
