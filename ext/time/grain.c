/* Durations as text.
 *
 *   duration = number | unit | (number unit)+        90, day, 1.5h, 1 hour 30 minutes */
#include "time/grain.h"

#include "time/calendar.h"
#include "time/cursor.h"

/* Each is longer than any use, and bounds the arithmetic in bucket.c. */
static constexpr int64_t LONGEST = (int64_t)10000 * MV_MEAN_YEAR;
static constexpr int64_t LONGEST_FRACTIONAL = (int64_t)10 * MV_MEAN_YEAR;

#define UNIT_NAMES "ns, us, ms, s, m (minutes), h, d, w, mo (months), q or y"
static const char malformed[] = "is not valid; write a number and a unit, like '15m' or '1 day'. "
                                "The units are " UNIT_NAMES;
static const char too_long[] = "is longer than 10,000 years; use a shorter one";
static const char too_fine[] = "is finer than a nanosecond; use fewer digits";
static const char negative[] = "is negative; use a positive one";

typedef struct duration_unit {
  const char *names[4]; /* those of two letters or more also take a plural s */
  mv_grain one;
} duration_unit;

/* From long to short, as mv_put_grain() tries them. */
static const duration_unit duration_units[] = {
    {{"y", "yr", "year"}, {MV_GRAIN_MONTHS, {MV_MEAN_YEAR, 0}, 12}},
    {{"mo", "mon", "month"}, {MV_GRAIN_MONTHS, {MV_MEAN_MONTH, 0}, 1}},
    {{"q", "quarter"}, {MV_GRAIN_MONTHS, {3L * MV_MEAN_MONTH, 0}, 3}},
    {{"w", "wk", "week"}, {MV_GRAIN_WEEKS, {MV_WEEK, 0}, 0}},
    {{"d", "day"}, {MV_GRAIN_FIXED, {MV_DAY, 0}, 0}},
    {{"h", "hr", "hour"}, {MV_GRAIN_FIXED, {MV_HOUR, 0}, 0}},
    {{"m", "min", "minute"}, {MV_GRAIN_FIXED, {MV_MINUTE, 0}, 0}},
    {{"s", "sec", "second"}, {MV_GRAIN_FIXED, {1, 0}, 0}},
    {{"ms", "msec", "millisecond"}, {MV_GRAIN_FIXED, {0, 1000000}, 0}},
    {{"us", "usec", "microsecond"}, {MV_GRAIN_FIXED, {0, 1000}, 0}},
    {{"ns", "nsec", "nanosecond"}, {MV_GRAIN_FIXED, {0, 1}, 0}},
};

static const mv_grain *find_unit(mv_bytes word) {
  bool plural = word.size > 2 && (word.data[word.size - 1] | 0x20) == 's';
  word.size -= plural;
  for (size_t i = 0; i < MV_COUNT(duration_units); i++) {
    for (const char *const *name = duration_units[i].names; *name; name++) {
      if (mv_word_is(word, *name))
        return &duration_units[i].one;
    }
  }
  return nullptr;
}

/* Each function that gives text gives NULL, or what is wrong. */
static const char *multiply(const mv_grain *unit, const mv_decimal *count, mv_grain *product) {
  if (count->negative)
    return negative;
  if (count->huge || count->whole > INT64_MAX ||
      (unit->length.seconds && count->whole > (uint64_t)(LONGEST / unit->length.seconds)))
    return too_long;
  int64_t whole = (int64_t)count->whole;
  int64_t billionths = (int64_t)count->fraction / MV_BILLION;
  int64_t below_second = billionths * unit->length.nanoseconds;
  if (count->fraction % MV_BILLION || below_second % MV_BILLION)
    return too_fine;
  if (billionths * unit->months % MV_BILLION)
    return "is not a whole number of months; use days instead";
  int64_t nanoseconds = whole % MV_BILLION * unit->length.nanoseconds +
                        billionths * unit->length.seconds + below_second / MV_BILLION;
  int64_t seconds = whole * unit->length.seconds + whole / MV_BILLION * unit->length.nanoseconds;
  *product = (mv_grain){unit->kind == MV_GRAIN_WEEKS && billionths ? MV_GRAIN_FIXED : unit->kind,
                        {seconds + nanoseconds / MV_BILLION, (int32_t)(nanoseconds % MV_BILLION)},
                        whole * unit->months + billionths * unit->months / MV_BILLION};
  return nullptr;
}

static const char *read_term(mv_cursor *cursor, bool first, mv_grain *term) {
  mv_decimal count = {.whole = 1};
  bool counted = !mv_cursor_at_letter(cursor);
  if (counted && !mv_cursor_decimal(cursor, &count))
    return malformed;
  mv_cursor_skip_spaces(cursor);
  mv_bytes word = mv_cursor_word(cursor);
  mv_cursor_skip_spaces(cursor);
  if ((!counted || !word.size) && !(first && mv_cursor_done(cursor)))
    return malformed;
  if (word.size == 1 && word.data[0] == 'M')
    return "is ambiguous; write m for minutes, or mo for months";
  const mv_grain *unit = find_unit(word.size ? word : (mv_bytes){(const uint8_t *)"s", 1});
  return unit ? multiply(unit, &count, term) : malformed;
}

static const char *read_text(mv_bytes text, mv_grain *sum) {
  mv_cursor cursor = mv_cursor_trimmed(text);
  const char *fault = read_term(&cursor, true, sum);
  while (!fault && !mv_cursor_done(&cursor) && sum->length.seconds <= LONGEST) {
    mv_grain term = {};
    fault = read_term(&cursor, false, &term);
    if (!fault && (term.kind == MV_GRAIN_MONTHS) != (sum->kind == MV_GRAIN_MONTHS))
      fault = "mixes months with units of a fixed length; use one or the other";
    *sum = (mv_grain){term.kind == sum->kind ? term.kind : MV_GRAIN_FIXED,
                      mv_instant_add(sum->length, term.length), sum->months + term.months};
  }
  return fault;
}

static const char *read_number(const mv_value *value, mv_grain *grain) {
  mv_time time = mv_time_read(value, MV_UNIT_SECONDS);
  *grain = (mv_grain){MV_GRAIN_FIXED, time.instant, 0};
  if (mv_value_double(value) < 0)
    return negative;
  return time.form & MV_FORMS_TIMED ? nullptr : too_long;
}

static const char *read_duration(const mv_value *value, mv_grain *grain) {
  *grain = (mv_grain){};
  const char *fault = malformed;
  if (mv_is_number(value))
    fault = read_number(value, grain);
  else if (value->type == MV_TEXT)
    fault = read_text(mv_value_bytes(value), grain);
  return !fault && grain->length.seconds > LONGEST ? too_long : fault;
}

bool mv_grain_parse(const mv_value *value, mv_grain *grain, mv_status *status) {
  mv_grain read;
  const char *fault = read_duration(value, &read);
  if (!fault && !read.length.seconds && !read.length.nanoseconds)
    fault = "is zero; use a longer one, like '1s'";
  if (!fault && read.length.nanoseconds && read.length.seconds >= LONGEST_FRACTIONAL)
    fault = "is ten years or more and has a fraction of a second; use whole seconds";
  if (fault)
    return mv_fail_value(status, "the grain", value, fault);
  *grain = read;
  return true;
}

bool mv_duration_parse(const mv_value *value, mv_instant *duration, mv_status *status) {
  mv_grain read;
  const char *fault = read_duration(value, &read);
  if (fault)
    return mv_fail_value(status, "the duration", value, fault);
  *duration = read.length;
  return true;
}

void mv_put_grain(mv_buffer *buffer, const mv_grain *grain) {
  bool fractional = grain->length.nanoseconds != 0;
  int64_t length = grain->length.seconds;
  if (fractional)
    length = length * MV_BILLION + grain->length.nanoseconds;
  for (size_t i = 0; i < MV_COUNT(duration_units); i++) {
    const mv_grain *unit = &duration_units[i].one;
    int64_t size = fractional ? unit->length.nanoseconds : unit->length.seconds;
    if (unit->kind == grain->kind && size && length % size == 0) {
      mv_put_format(buffer, "%lld%s", (long long)(length / size), duration_units[i].names[0]);
      return;
    }
  }
}
