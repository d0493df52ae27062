#include "time/rule.h"

#include "time/calendar.h"
#include "time/cursor.h"

/* RFC 8536 lets a change lie up to a week from its day. */
enum { MOST_OFFSET_HOURS = 24, MOST_CHANGE_HOURS = 167, THURSDAY = 4 };

static bool read_number(mv_cursor *cursor, int least, int most, int *number) {
  *number = (int)mv_cursor_digits(cursor, most + 1);
  return *number >= least && *number <= most;
}

static bool skip_name(mv_cursor *cursor) {
  if (!mv_cursor_take(cursor, '<'))
    return mv_cursor_word(cursor).size > 0;
  while (!mv_cursor_done(cursor) && *cursor->at != '>')
    cursor->at++;
  return mv_cursor_take(cursor, '>');
}

static bool read_time(mv_cursor *cursor, int most_hours, int32_t *time) {
  int sign = mv_cursor_sign(cursor) < 0 ? -1 : 1;
  int hours = 0;
  int minutes = 0;
  int seconds = 0;
  bool valid = read_number(cursor, 0, most_hours, &hours) &&
               (!mv_cursor_take(cursor, ':') || read_number(cursor, 0, 59, &minutes)) &&
               (!mv_cursor_take(cursor, ':') || read_number(cursor, 0, 59, &seconds));
  *time = sign * (hours * MV_HOUR + minutes * MV_MINUTE + seconds);
  return valid;
}

static bool read_offset(mv_cursor *cursor, int32_t *offset) {
  bool valid = read_time(cursor, MOST_OFFSET_HOURS, offset);
  *offset = -*offset;
  return valid;
}

static bool read_day(mv_cursor *cursor, mv_rule_change *change) {
  if (mv_cursor_take(cursor, 'M')) {
    change->kind = MV_RULE_WEEKDAY;
    return read_number(cursor, 1, 12, &change->month) && mv_cursor_take(cursor, '.') &&
           read_number(cursor, 1, 5, &change->week) && mv_cursor_take(cursor, '.') &&
           read_number(cursor, 0, 6, &change->day);
  }
  bool common = mv_cursor_take(cursor, 'J');
  change->kind = common ? MV_RULE_COMMON_DAY : MV_RULE_DAY;
  return read_number(cursor, common, 365, &change->day);
}

static bool read_change(mv_cursor *cursor, mv_rule_change *change) {
  change->time = 2 * MV_HOUR;
  return mv_cursor_take(cursor, ',') && read_day(cursor, change) &&
         (!mv_cursor_take(cursor, '/') || read_time(cursor, MOST_CHANGE_HOURS, &change->time));
}

bool mv_rule_parse(mv_bytes text, mv_rule *rule) {
  *rule = (mv_rule){};
  mv_cursor cursor = mv_cursor_trimmed(text);
  if (!skip_name(&cursor) || !read_offset(&cursor, &rule->standard))
    return false;
  if (mv_cursor_done(&cursor))
    return true;
  rule->has_summer = true;
  rule->summer = rule->standard + MV_HOUR;
  return skip_name(&cursor) &&
         (mv_cursor_peek(&cursor) == ',' || read_offset(&cursor, &rule->summer)) &&
         read_change(&cursor, &rule->start) && read_change(&cursor, &rule->end) &&
         mv_cursor_done(&cursor);
}

static int64_t change_day(const mv_rule_change *change, int64_t year) {
  if (change->kind == MV_RULE_WEEKDAY) {
    int64_t first = mv_days_of((mv_date){year, change->month, 1});
    int64_t day = mv_floor_modulo(change->day - THURSDAY - first, 7) + (change->week - 1) * 7L;
    return first + (day < mv_days_in_month(year, change->month) ? day : day - 7);
  }
  int64_t day = mv_days_of((mv_date){year, 1, 1}) + change->day;
  if (change->kind == MV_RULE_COMMON_DAY && !(change->day > 31 + 28 && mv_is_leap_year(year)))
    day--;
  return day;
}

int64_t mv_rule_change_time(const mv_rule_change *change, int64_t year) {
  return change_day(change, year) * MV_DAY + change->time;
}
