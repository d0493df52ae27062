/* Points in time, and reading them from SQL values. */
#ifndef MV_TIME_INSTANT_H
#define MV_TIME_INSTANT_H

#include "base/value.h"

/* Since 1970 in UTC. Two parts, because an int64 of nanoseconds ends in the year 2262. */
typedef struct mv_instant {
  int64_t seconds;
  int32_t nanoseconds; /* 0 to 999,999,999, also before 1970 */
} mv_instant;

/* Every readable time lies within this many seconds of 1970, so sums of a few cannot overflow. */
static constexpr int64_t MV_SECONDS_LIMIT = (int64_t)1 << 50;

/* Before and after every readable time and every bucket boundary. */
#define MV_DAWN ((mv_instant){-4 * MV_SECONDS_LIMIT, 0})
#define MV_DUSK ((mv_instant){4 * MV_SECONDS_LIMIT, 0})

static inline bool mv_before(mv_instant a, mv_instant b) {
  return a.seconds < b.seconds || (a.seconds == b.seconds && a.nanoseconds < b.nanoseconds);
}

static inline bool mv_same_instant(mv_instant a, mv_instant b) {
  return a.seconds == b.seconds && a.nanoseconds == b.nanoseconds;
}

static inline mv_instant mv_earlier(mv_instant a, mv_instant b) {
  return mv_before(a, b) ? a : b;
}

static inline mv_instant mv_later(mv_instant a, mv_instant b) {
  return mv_before(a, b) ? b : a;
}

mv_instant mv_instant_add(mv_instant a, mv_instant b);
mv_instant mv_instant_subtract(mv_instant a, mv_instant b);

/* One nanosecond on, and one back. */
mv_instant mv_just_after(mv_instant instant);
mv_instant mv_just_before(mv_instant instant);

/* How numbers are read. */
typedef enum mv_unit {
  MV_UNIT_UNSTATED, /* seconds; those that plainly are not (1e11 and beyond) are unreadable */
  MV_UNIT_DOUBTED,  /* unstated, in a column that looked like days: all are unreadable */
  MV_UNIT_SECONDS,
  MV_UNIT_MILLISECONDS,
  MV_UNIT_MICROSECONDS,
  MV_UNIT_NANOSECONDS,
  MV_UNIT_JULIAN
} mv_unit;

/* From `s`, `ms`, `us`, `ns` or `julian`. */
bool mv_unit_parse(mv_bytes name, mv_unit *unit, mv_status *status);
const char *mv_unit_name(mv_unit unit);

/* How a time is written. A time has exactly one of the bits up to MV_FORM_ISO; ISO text adds bits
 * that describe it. The union over some rows tells what holds for all of them. These are stored. */
enum {
  MV_FORM_NULL = 1 << 0,
  MV_FORM_EMPTY = 1 << 1, /* '' */
  MV_FORM_UNREADABLE = 1 << 2,
  MV_FORM_INTEGER = 1 << 3,
  MV_FORM_REAL = 1 << 4,
  MV_FORM_NUMERIC_TEXT = 1 << 5,
  MV_FORM_ISO = 1 << 6,
  MV_FORM_DATE_ONLY = 1 << 7,  /* no time of day */
  MV_FORM_SPACE = 1 << 8,      /* one space between date and time */
  MV_FORM_T = 1 << 9,          /* 'T' between date and time */
  MV_FORM_MINUTES = 1 << 10,   /* a time of day without seconds */
  MV_FORM_FRACTION = 1 << 11,  /* a fraction of a second */
  MV_FORM_UTC_MARK = 1 << 12,  /* ends in Z or +00:00 */
  MV_FORM_OFFSET = 1 << 13,    /* an offset that is not zero, as +HH:MM or -HH:MM */
  MV_FORM_IRREGULAR = 1 << 14, /* anything else that we read: padding, +02, Go's suffix, 24:00.
                                  SQLite's date functions may read it otherwise, or not at all.
                                  Also numeric text that is not just 1 to 18 digits */
  MV_FORMS_UNTIMED = MV_FORM_NULL | MV_FORM_EMPTY,
  MV_FORMS_NUMERIC = MV_FORM_INTEGER | MV_FORM_REAL | MV_FORM_NUMERIC_TEXT,
  MV_FORMS_TIMED = MV_FORMS_NUMERIC | MV_FORM_ISO
};

typedef struct mv_time {
  mv_instant instant; /* only with one of MV_FORMS_TIMED */
  uint32_t form;
} mv_time;

/* Without a stated unit, a number of this size (the year 5138) is taken for a mistake. */
static constexpr int64_t MV_UNSTATED_LIMIT = 100000000000;

/* mv_time_read() without its inlined common case. */
mv_time mv_time_read_any(const mv_value *value, mv_unit unit);

/* Reads a stored time. Numbers keep their order, and two reals more than a nanosecond apart stay
 * apart; 1704067200.1 is the instant that its digits say. Julian days round to the millisecond. */
static inline mv_time mv_time_read(const mv_value *value, mv_unit unit) {
  if (value->type == MV_INTEGER && (unit == MV_UNIT_UNSTATED || unit == MV_UNIT_SECONDS) &&
      value->integer > -MV_UNSTATED_LIMIT && value->integer < MV_UNSTATED_LIMIT)
    return (mv_time){{value->integer, 0}, MV_FORM_INTEGER};
  return mv_time_read_any(value, unit);
}

/* Whether a number is a Julian day of the years 1000 to 3000. */
bool mv_looks_julian(const mv_value *value);

/* Whether it is a spreadsheet's day number from 1990 to 2059. As seconds, either is in January or
 * February 1970, which is how a column earns MV_UNIT_DOUBTED. */
bool mv_looks_like_serial(const mv_value *value);

/* Why `value` is unreadable and what to do about it, to follow "the time X " in a message. */
const char *mv_time_fault(const mv_value *value, mv_unit unit);

/* Fails with "SUBJECT VALUE FAULT", where the value is quoted. Returns false. */
bool mv_fail_value(mv_status *status, const char *subject, const mv_value *value,
                   const char *fault);

/* An integer if the instant is a whole number of units, and else a real. Julian days are real. */
mv_value mv_instant_number(mv_instant instant, mv_unit unit);

/* `YYYY-MM-DD HH:MM:SS` in UTC, and a fraction if there is one. The result borrows `room`. */
enum { MV_TIME_TEXT_SIZE = 48 };
mv_value mv_instant_text(mv_instant instant, char room[MV_TIME_TEXT_SIZE]);

#endif
