#include "time/iso.h"

#include "time/calendar.h"
#include "time/cursor.h"

enum {
  DATE_SIZE = 10,
  PLAIN_SIZE = 19,
  NOT_DIGITS = 100, /* too large for any field */
  SQLITE_LARGEST_OFFSET_HOURS = 14
};

static inline int digit_pair(const uint8_t *at) {
  unsigned tens = at[0] - (unsigned)'0';
  unsigned ones = at[1] - (unsigned)'0';
  return tens < 10 && ones < 10 ? (int)(tens * 10 + ones) : NOT_DIGITS;
}

static inline int take_pair(mv_cursor *cursor) {
  if (cursor->end - cursor->at < 2)
    return NOT_DIGITS;
  cursor->at += 2;
  return digit_pair(cursor->at - 2);
}

/* Reads eight bytes at once. They must be digits where `pattern` has a 0, and equal it elsewhere.
 * Each byte of `pairs` becomes the number that its digit and the next one make. */
static inline bool read_pairs(const uint8_t *at, const char pattern[8], uint64_t *pairs) {
  const uint64_t ones = 0x0101010101010101;
  uint64_t values = 0;
  uint64_t expected = 0;
  memcpy(&values, at, 8);
  memcpy(&expected, pattern, 8);
  values ^= expected;
  *pairs = values * 10 + (values >> 8);
  /* Of the bytes in patterns, only 0 is even and has bit 1 clear. */
  uint64_t largest = (~(expected | expected >> 1) & ones) * 9;
  return !((values | (values + 0x7f * ones - largest)) & 0x80 * ones);
}

static inline int pair_at(uint64_t pairs, int position) {
  return (uint8_t)(pairs >> 8 * position);
}

static inline bool read_date(const uint8_t *at, int64_t *seconds) {
  uint64_t pairs = 0;
  if (!read_pairs(at, "0000-00-", &pairs))
    return false;
  mv_date date = {pair_at(pairs, 0) * 100 + pair_at(pairs, 2), pair_at(pairs, 5),
                  digit_pair(at + 8)};
  if (date.month < 1 || date.month > 12 || date.day < 1 ||
      (date.day > 28 && date.day > mv_days_in_month(date.year, date.month)))
    return false;
  *seconds = mv_days_of(date) * MV_DAY;
  return true;
}

static bool read_separator(mv_cursor *cursor, mv_time *time) {
  if (mv_cursor_take(cursor, ' '))
    time->form |= MV_FORM_SPACE;
  else if (mv_cursor_take(cursor, 'T'))
    time->form |= MV_FORM_T;
  else if (mv_cursor_take(cursor, 't'))
    time->form |= MV_FORM_IRREGULAR;
  else
    return false;
  while (mv_cursor_take(cursor, ' '))
    time->form |= MV_FORM_IRREGULAR;
  return true;
}

static bool read_fraction(mv_cursor *cursor, mv_time *time) {
  if (mv_cursor_take(cursor, ','))
    time->form |= MV_FORM_IRREGULAR;
  else if (!mv_cursor_take(cursor, '.'))
    return true;
  time->form |= MV_FORM_FRACTION;
  int32_t weight = MV_BILLION;
  for (; mv_cursor_at_digit(cursor); cursor->at++) {
    weight /= 10;
    time->instant.nanoseconds += (*cursor->at - '0') * weight;
  }
  if (weight == 0)
    time->form |= MV_FORM_IRREGULAR;
  return weight != MV_BILLION;
}

/* Adds the time of day. */
static bool read_clock(mv_cursor *cursor, mv_time *time, bool *leap_second) {
  int hour = take_pair(cursor);
  if (!mv_cursor_take(cursor, ':'))
    return false;
  int minute = take_pair(cursor);
  int second = 0;
  if (mv_cursor_take(cursor, ':')) {
    second = take_pair(cursor);
    if (!read_fraction(cursor, time))
      return false;
  } else {
    time->form |= MV_FORM_MINUTES;
  }
  int seconds = hour * MV_HOUR + minute * MV_MINUTE + second;
  time->instant.seconds += seconds;
  *leap_second = second == 60;
  if (hour >= 24) {
    time->form |= MV_FORM_IRREGULAR;
    return seconds == MV_DAY && time->instant.nanoseconds == 0;
  }
  return minute < 60 && second <= 60;
}

/* What follows the sign of an offset. */
static bool read_offset_digits(mv_cursor *cursor, int sign, mv_time *time) {
  const uint8_t *start = cursor->at;
  int fields[3] = {take_pair(cursor), 0, 0};
  for (int i = 1; i < 3 && (mv_cursor_take(cursor, ':') || mv_cursor_at_digit(cursor)); i++)
    fields[i] = take_pair(cursor);
  int offset = fields[0] * MV_HOUR + fields[1] * MV_MINUTE + fields[2];
  time->instant.seconds -= (int64_t)sign * offset;
  if (cursor->at - start != 5 || fields[0] > SQLITE_LARGEST_OFFSET_HOURS || (sign < 0 && !offset))
    time->form |= MV_FORM_IRREGULAR;
  else
    time->form |= offset ? MV_FORM_OFFSET : MV_FORM_UTC_MARK;
  return fields[0] < 24 && fields[1] < 60 && fields[2] < 60;
}

static bool read_offset(mv_cursor *cursor, mv_time *time) {
  if (mv_cursor_take(cursor, 'Z')) {
    time->form |= MV_FORM_UTC_MARK;
    return true;
  }
  int sign = mv_cursor_sign(cursor);
  if (sign)
    return read_offset_digits(cursor, sign, time);
  time->form |= MV_FORM_IRREGULAR;
  mv_bytes word = mv_cursor_word(cursor);
  return mv_word_is(word, "Z") || mv_word_is(word, "UTC") || mv_word_is(word, "GMT");
}

/* Whether the rest of the text only names the zone. */
static bool is_zone_name(mv_cursor rest) {
  if (mv_cursor_take(&rest, '['))
    return !mv_cursor_done(&rest) && rest.end[-1] == ']';
  if (!mv_cursor_skip_spaces(&rest))
    return false;
  /* Go writes the offset again for a zone that has no abbreviation. Two letters are AM or PM. */
  if (mv_cursor_sign(&rest) ? mv_cursor_digits(&rest, 0) < 0 : mv_cursor_word(&rest).size < 3)
    return false;
  mv_decimal monotonic;
  if (mv_cursor_skip_spaces(&rest) && !(mv_cursor_take(&rest, 'm') && mv_cursor_take(&rest, '=') &&
                                        mv_cursor_decimal(&rest, &monotonic)))
    return false;
  return mv_cursor_done(&rest);
}

static bool read_zone(mv_cursor cursor, mv_time *time) {
  if (mv_cursor_peek(&cursor) == ' ' && mv_cursor_skip_spaces(&cursor))
    time->form |= MV_FORM_IRREGULAR;
  if (!read_offset(&cursor, time))
    return false;
  if (mv_cursor_done(&cursor))
    return true;
  time->form |= MV_FORM_IRREGULAR;
  return is_zone_name(cursor);
}

/* A leap second ends a UTC day, and belongs to it. */
static bool place_leap_second(mv_time *time) {
  bool ends_day = time->instant.seconds % MV_DAY == 0;
  time->instant = (mv_instant){time->instant.seconds - 1, MV_BILLION - 1};
  time->form |= MV_FORM_IRREGULAR;
  return ends_day;
}

static bool read_time(mv_cursor cursor, mv_time *time) {
  if (cursor.end - cursor.at < DATE_SIZE || !read_date(cursor.at, &time->instant.seconds))
    return false;
  cursor.at += DATE_SIZE;
  if (mv_cursor_done(&cursor)) {
    time->form |= MV_FORM_DATE_ONLY;
    return true;
  }
  bool leap_second = false;
  return read_separator(&cursor, time) && read_clock(&cursor, time, &leap_second) &&
         (mv_cursor_done(&cursor) || read_zone(cursor, time)) &&
         (!leap_second || place_leap_second(time));
}

/* Most stored text is `YYYY-MM-DD HH:MM:SS`, which needs no cursor. */
static inline bool read_plain(const uint8_t *at, int64_t *seconds) {
  uint64_t pairs = 0;
  if (!read_pairs(at + DATE_SIZE + 1, "00:00:00", &pairs) || pair_at(pairs, 0) > 23 ||
      pair_at(pairs, 3) > 59 || pair_at(pairs, 6) > 59 || !read_date(at, seconds))
    return false;
  *seconds += pair_at(pairs, 0) * MV_HOUR + pair_at(pairs, 3) * MV_MINUTE + pair_at(pairs, 6);
  return true;
}

static mv_time read_any(mv_bytes text) {
  const mv_time unreadable = {.form = MV_FORM_UNREADABLE};
  if (text.size < DATE_SIZE)
    return unreadable;
  mv_time time = {.form = MV_FORM_ISO};
  mv_cursor cursor = {text.data, text.data + text.size};
  if (cursor.at[0] <= ' ' || cursor.end[-1] <= ' ') {
    cursor = mv_cursor_trimmed(text);
    time.form |= MV_FORM_IRREGULAR;
  }
  return read_time(cursor, &time) ? time : unreadable;
}

mv_time mv_iso_read(mv_bytes text) {
  int64_t seconds = 0;
  if (text.size == PLAIN_SIZE && (text.data[DATE_SIZE] == ' ' || text.data[DATE_SIZE] == 'T') &&
      read_plain(text.data, &seconds))
    return (mv_time){{seconds, 0},
                     MV_FORM_ISO | (text.data[DATE_SIZE] == ' ' ? MV_FORM_SPACE : MV_FORM_T)};
  return read_any(text);
}

static char *put_digits(char *at, char before, int64_t number, int width) {
  if (before)
    *at++ = before;
  for (int i = width; i--; number /= 10)
    at[i] = (char)('0' + number % 10);
  return at + width;
}

mv_value mv_instant_text(mv_instant instant, char room[MV_TIME_TEXT_SIZE]) {
  mv_date date = mv_date_of(mv_floor_divide(instant.seconds, MV_DAY));
  int64_t clock = mv_floor_modulo(instant.seconds, MV_DAY);
  int64_t year = date.year < 0 ? -date.year : date.year;
  int width = 4;
  for (int64_t rest = year / 10000; rest; rest /= 10)
    width++;
  char *at = put_digits(room, date.year < 0 ? '-' : 0, year, width);
  at = put_digits(at, '-', date.month, 2);
  at = put_digits(at, '-', date.day, 2);
  at = put_digits(at, ' ', clock / MV_HOUR, 2);
  at = put_digits(at, ':', clock / MV_MINUTE % 60, 2);
  at = put_digits(at, ':', clock % 60, 2);
  if (instant.nanoseconds) {
    /* In groups of three digits, so that milliseconds look as SQLite writes them. */
    at = put_digits(at, '.', instant.nanoseconds, 9);
    while (memcmp(at - 3, "000", 3) == 0)
      at -= 3;
  }
  *at = 0;
  return mv_text(room, (size_t)(at - room));
}
