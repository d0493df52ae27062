#include "time/instant.h"

#include "time/calendar.h"
#include "time/cursor.h"
#include "time/iso.h"

#include <math.h>

/* As in SQLite, Julian days run from 4714 BC to the end of 9999. */
static constexpr double JULIAN_LIMIT = 5373484.5;

enum { DIGITS_THAT_ALWAYS_FIT = 18 }; /* in an int64 */

static const struct {
  const char *name, *long_name;
  int32_t nanoseconds;
} units[] = {
    [MV_UNIT_UNSTATED] = {"s", "seconds", MV_BILLION},
    [MV_UNIT_DOUBTED] = {"s", "seconds", MV_BILLION},
    [MV_UNIT_SECONDS] = {"s", "seconds", MV_BILLION},
    [MV_UNIT_MILLISECONDS] = {"ms", "milliseconds", 1000000},
    [MV_UNIT_MICROSECONDS] = {"us", "microseconds", 1000},
    [MV_UNIT_NANOSECONDS] = {"ns", "nanoseconds", 1},
    [MV_UNIT_JULIAN] = {"julian", "julianday", MV_BILLION},
};

static const mv_time unreadable = {.form = MV_FORM_UNREADABLE};

mv_instant mv_instant_add(mv_instant a, mv_instant b) {
  int32_t nanoseconds = a.nanoseconds + b.nanoseconds;
  int32_t carry = nanoseconds >= MV_BILLION;
  return (mv_instant){a.seconds + b.seconds + carry, nanoseconds - carry * MV_BILLION};
}

mv_instant mv_instant_subtract(mv_instant a, mv_instant b) {
  int32_t nanoseconds = a.nanoseconds - b.nanoseconds;
  int32_t borrow = nanoseconds < 0;
  return (mv_instant){a.seconds - b.seconds - borrow, nanoseconds + borrow * MV_BILLION};
}

mv_instant mv_just_after(mv_instant instant) {
  return mv_instant_add(instant, (mv_instant){0, 1});
}

mv_instant mv_just_before(mv_instant instant) {
  return mv_instant_subtract(instant, (mv_instant){0, 1});
}

bool mv_unit_parse(mv_bytes name, mv_unit *unit, mv_status *status) {
  for (mv_unit each = MV_UNIT_SECONDS; each <= MV_UNIT_JULIAN; each++) {
    if (mv_word_is(name, units[each].name) || mv_word_is(name, units[each].long_name)) {
      *unit = each;
      return true;
    }
  }
  mv_value text = mv_text(name.data, name.size);
  return mv_fail_value(status, "the time unit", &text, "is unknown; use s, ms, us, ns or julian");
}

const char *mv_unit_name(mv_unit unit) {
  return units[unit].name;
}

static inline mv_instant split(int64_t count, int32_t in_second) {
  return (mv_instant){mv_floor_divide(count, in_second),
                      (int32_t)mv_floor_modulo(count, in_second) * (MV_BILLION / in_second)};
}

/* Each division is by a constant, which compiles to a multiplication. */
static inline mv_instant whole_units(int64_t count, mv_unit unit) {
  switch (unit) {
  case MV_UNIT_MILLISECONDS:
    return split(count, 1000);
  case MV_UNIT_MICROSECONDS:
    return split(count, 1000000);
  case MV_UNIT_NANOSECONDS:
    return split(count, MV_BILLION);
  default:
    return (mv_instant){count, 0};
  }
}

/* `count` units and then `nanoseconds` more, which are at most one unit and may be negative. */
static inline mv_time counted_time(int64_t count, int32_t nanoseconds, mv_unit unit,
                                   uint32_t form) {
  int64_t limit = unit == MV_UNIT_UNSTATED ? MV_UNSTATED_LIMIT : MV_SECONDS_LIMIT;
  mv_instant instant = whole_units(count, unit);
  if (unit == MV_UNIT_DOUBTED || instant.seconds <= -limit || instant.seconds >= limit)
    return unreadable;
  if (nanoseconds)
    instant = mv_instant_add(instant, split(nanoseconds, MV_BILLION));
  return (mv_time){instant, form};
}

static mv_time julian_time(double days, uint32_t form) {
  if (!(days >= 0 && days < JULIAN_LIMIT))
    return unreadable;
  /* SQLite's own arithmetic, so that both agree on the millisecond. */
  int64_t milliseconds = (int64_t)(days * (double)MV_DAY_MILLISECONDS + 0.5);
  return (mv_time){split(milliseconds - MV_JULIAN_AT_1970, 1000), form};
}

/* The nanoseconds in the fraction of a real below 2^52: those of the shortest decimal that gives
 * this real, or if there is none, rounded down. Both lie nearer to it than to any other real that
 * is a nanosecond away, which keeps the order. */
static int32_t real_fraction(double real, int64_t whole, int32_t unit_nanoseconds) {
  double fraction = real - (double)whole;
  int32_t steps = unit_nanoseconds;
  /* At most one decimal with steps this coarse gives the real, so any shorter one is that one. */
  while (steps > 1 && fabs(real) * steps >= 0x1p52)
    steps /= 10;
  for (;; steps *= 10) {
    int32_t nearest = (int32_t)(fraction * steps + copysign(0.5, fraction));
    double back = fabs(real) * steps < 0x1p53 ? (double)(whole * steps + nearest) / steps
                                              : (double)whole + (double)nearest / steps;
    if (back == real)
      return nearest * (unit_nanoseconds / steps);
    if (steps == unit_nanoseconds)
      return nearest - (back > real);
  }
}

static mv_time real_time(double real, mv_unit unit) {
  if (unit == MV_UNIT_JULIAN)
    return julian_time(real, MV_FORM_REAL);
  if (!(real >= -0x1p63 && real < 0x1p63))
    return unreadable;
  int64_t whole = (int64_t)real;
  int32_t rest = (double)whole == real ? 0 : real_fraction(real, whole, units[unit].nanoseconds);
  return counted_time(whole, rest, unit, MV_FORM_REAL);
}

static bool read_numeric_text(mv_bytes text, mv_decimal *decimal) {
  mv_cursor cursor = mv_cursor_trimmed(text);
  return mv_cursor_decimal(&cursor, decimal) && mv_cursor_done(&cursor);
}

static uint32_t numeric_text_form(mv_bytes text) {
  mv_cursor cursor = {text.data, text.data + text.size};
  mv_cursor_digits(&cursor, 0);
  bool plain = mv_cursor_done(&cursor) && text.size <= DIGITS_THAT_ALWAYS_FIT;
  return MV_FORM_NUMERIC_TEXT | (plain ? 0 : MV_FORM_IRREGULAR);
}

static mv_time decimal_time(const mv_decimal *decimal, mv_unit unit, uint32_t form) {
  if (decimal->huge || decimal->whole > (uint64_t)INT64_MAX + decimal->negative)
    return unreadable;
  if (unit == MV_UNIT_JULIAN) {
    double days = (double)decimal->whole + (double)decimal->fraction / (double)MV_DECIMAL_SCALE;
    return julian_time(decimal->negative ? -days : days, form);
  }
  int64_t nanosecond = MV_DECIMAL_SCALE / units[unit].nanoseconds;
  int64_t fraction = decimal->negative ? -(int64_t)decimal->fraction : (int64_t)decimal->fraction;
  return counted_time((int64_t)(decimal->negative ? 0 - decimal->whole : decimal->whole),
                      (int32_t)mv_floor_divide(fraction, nanosecond), unit, form);
}

static mv_time text_time(mv_bytes text, mv_unit unit) {
  if (text.size == 0)
    return (mv_time){.form = MV_FORM_EMPTY};
  /* No number has a dash after four bytes and another after seven. */
  bool dashed = text.size > 7 && text.data[4] == '-' && text.data[7] == '-';
  mv_decimal decimal;
  if (!dashed && read_numeric_text(text, &decimal))
    return decimal_time(&decimal, unit, numeric_text_form(text));
  return mv_iso_read(text);
}

mv_time mv_time_read_any(const mv_value *value, mv_unit unit) {
  switch (value->type) {
  case MV_NULL:
    return (mv_time){.form = MV_FORM_NULL};
  case MV_INTEGER:
    if (unit == MV_UNIT_JULIAN)
      return julian_time((double)value->integer, MV_FORM_INTEGER);
    return counted_time(value->integer, 0, unit, MV_FORM_INTEGER);
  case MV_REAL:
    return real_time(value->real, unit);
  case MV_TEXT:
    return text_time(mv_value_bytes(value), unit);
  default:
    return unreadable;
  }
}

bool mv_looks_julian(const mv_value *value) {
  mv_time time = mv_time_read(value, MV_UNIT_JULIAN);
  int64_t year = 1970 + time.instant.seconds / MV_MEAN_YEAR;
  return (time.form & MV_FORMS_NUMERIC) && year >= 1000 && year <= 3000;
}

bool mv_looks_like_serial(const mv_value *value) {
  enum { FIRST_OF_1990 = 32874, FIRST_OF_2060 = 58441 };
  mv_time time = mv_time_read(value, MV_UNIT_SECONDS);
  return (time.form & MV_FORMS_NUMERIC) && time.instant.seconds >= FIRST_OF_1990 &&
         time.instant.seconds < FIRST_OF_2060;
}

static const char *number_fault(const mv_value *value, mv_unit unit) {
  static const char *const advice[] = {
      [MV_UNIT_MILLISECONDS] = "is too large for seconds; for milliseconds, set time_unit to 'ms'",
      [MV_UNIT_MICROSECONDS] = "is too large for seconds; for microseconds, set time_unit to 'us'",
      [MV_UNIT_NANOSECONDS] = "is too large for seconds; for nanoseconds, set time_unit to 'ns'"};
  if (unit == MV_UNIT_DOUBTED && mv_looks_like_serial(value))
    return "is in a column that looks like a spreadsheet's day numbers; store (day - 25569) * "
           "86400 instead, or set time_unit to 's' if they are seconds";
  if (unit == MV_UNIT_DOUBTED)
    return "is in a column that looks like Julian days; set time_unit to 'julian', or to 's' if "
           "they are seconds";
  if (unit == MV_UNIT_JULIAN)
    return "is not a Julian day from 0 to 5373484; correct it, or change time_unit";
  for (mv_unit finer = MV_UNIT_MILLISECONDS; finer <= MV_UNIT_NANOSECONDS; finer++) {
    mv_time time = mv_time_read(value, finer);
    if (unit == MV_UNIT_UNSTATED && (time.form & MV_FORMS_TIMED) &&
        time.instant.seconds > -MV_UNSTATED_LIMIT && time.instant.seconds < MV_UNSTATED_LIMIT)
      return advice[finer];
  }
  return "is out of range; correct it, or change time_unit";
}

const char *mv_time_fault(const mv_value *value, mv_unit unit) {
  mv_decimal decimal;
  if (value->type == MV_BLOB)
    return "is a blob; use ISO 8601 text or a number";
  if (mv_is_number(value) || read_numeric_text(mv_value_bytes(value), &decimal))
    return number_fault(value, unit);
  if (mv_word_is(mv_value_bytes(value), "now"))
    return "is not a fixed time; write datetime('now')";
  return "is neither a number nor a valid ISO 8601 time; write it like '2024-03-01' or "
         "'2024-03-01 11:22:33+01:00'";
}

bool mv_fail_value(mv_status *status, const char *subject, const mv_value *value,
                   const char *fault) {
  mv_buffer quoted = {};
  mv_put_quoted(&quoted, value);
  const char *text = mv_buffer_text(&quoted, status);
  if (text)
    mv_fail(status, "%s %s %s", subject, text, fault);
  mv_buffer_free(&quoted);
  return false;
}

/* Whether seconds * in_second + part, where part is below in_second, fits in 64 bits. */
static bool count_units(int64_t seconds, int64_t in_second, int64_t part, int64_t *count) {
  if (seconds >= 0 ? seconds > (INT64_MAX - part) / in_second
                   : seconds + 1 < (INT64_MIN + (in_second - part)) / in_second)
    return false;
  *count = (int64_t)((uint64_t)seconds * (uint64_t)in_second + (uint64_t)part);
  return true;
}

mv_value mv_instant_number(mv_instant instant, mv_unit unit) {
  if (unit == MV_UNIT_JULIAN) {
    double milliseconds = (double)instant.seconds * 1000 + (double)MV_JULIAN_AT_1970;
    return mv_real((milliseconds + instant.nanoseconds / 1e6) / (double)MV_DAY_MILLISECONDS);
  }
  /* One division of exact numbers gives the real that the decimal digits would. */
  int32_t size = units[unit].nanoseconds;
  int32_t steps = 1;
  while (instant.nanoseconds % (size / steps))
    steps *= 10;
  int64_t count = 0;
  int32_t step = size / steps;
  bool fits = count_units(instant.seconds, MV_BILLION / step, instant.nanoseconds / step, &count);
  if (fits && steps == 1)
    return mv_integer(count);
  if (fits && fabs((double)count) < 0x1p53)
    return mv_real((double)count / steps);
  return mv_real((double)instant.seconds * (1e9 / size) + (double)instant.nanoseconds / size);
}
