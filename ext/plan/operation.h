/* The operations of plan/steps.h, shared by its compiler and its interpreter. Each changes one
 * point in time, which is a stored value, a number, or a moment as SQLite's date functions hold it:
 * in milliseconds. Each keeps the order of points, or reverses it, as long as all the words emitted
 * so far stay the same. */
#ifndef MV_PLAN_OPERATION_H
#define MV_PLAN_OPERATION_H

#include "plan/steps.h"
#include "time/calendar.h"

typedef enum mv_opcode {
  MV_DO_LOAD,

  /* On a number, with `value`. */
  MV_DO_ADD,
  MV_DO_SUBTRACT,
  MV_DO_MULTIPLY,
  MV_DO_DIVIDE,
  MV_DO_REMAINDER,  /* emits the quotient */
  MV_DO_ROUND_DOWN, /* x - x % value */
  MV_DO_TO_INTEGER,
  MV_DO_TO_REAL,
  MV_DO_FLOOR,
  MV_DO_CEILING,
  MV_DO_ROUND,
  MV_DO_TIME_BUCKET, /* `bucket` */

  /* To a moment, on it, and back. */
  MV_DO_MOMENT,   /* `number` is an mv_number_reading */
  MV_DO_SHIFT,    /* by `number` */
  MV_DO_LOCAL,    /* emits the offset */
  MV_DO_TRUNCATE, /* `number` is an mv_field */
  MV_DO_WEEKDAY,  /* on to weekday `number` */
  MV_DO_CLAMP,    /* from `number` to `limit` */
  MV_DO_UNMARKED, /* gives up on text with a zone mark, which modifiers such as 'utc' remember */
  MV_DO_SECONDS,
  MV_DO_DIGITS, /* the seconds as text; emits its length */
  MV_DO_JULIAN,

  /* These only emit, but for the first, which also cuts stored text to `number` characters. */
  MV_DO_PREFIX,
  MV_DO_EMIT_VALUE,
  MV_DO_EMIT_MOMENT,
  MV_DO_COMPARE /* with `value`; `number` has a bit for each mv_outcome that makes it true */
} mv_opcode;

typedef enum mv_number_reading {
  MV_READ_PLAIN, /* as MV_READ_JULIAN, but text is read too */
  MV_READ_JULIAN,
  MV_READ_UNIX,
  MV_READ_EITHER
} mv_number_reading;

typedef enum mv_field {
  MV_FIELD_MILLISECOND,
  MV_FIELD_SECOND,
  MV_FIELD_MINUTE,
  MV_FIELD_HOUR,
  MV_FIELD_DAY,
  MV_FIELD_MONTH,
  MV_FIELD_YEAR
} mv_field;

typedef enum mv_outcome { MV_BELOW = 1, MV_LEVEL = 2, MV_ABOVE = 4 } mv_outcome;

typedef struct mv_time_bucket {
  mv_grain grain;
  const mv_zone *zone;
  mv_unit unit;
  mv_interval recent;
} mv_time_bucket;

typedef struct mv_operation {
  mv_opcode code;
  int64_t number, limit;
  mv_value value;
  mv_time_bucket *bucket;
} mv_operation;

/* Of months and years, the mean. */
static inline int64_t mv_field_seconds(mv_field field) {
  static const int64_t lengths[] = {1, 1, MV_MINUTE, MV_HOUR, MV_DAY, MV_MEAN_MONTH, MV_MEAN_YEAR};
  return lengths[field];
}

/* The letters of strftime() that mv_steps_put_value() prints, and the longest format. */
#define MV_PRINTED_LETTERS "YmdHMS"
enum { MV_LONGEST_FORMAT = 64 };

/* The start of the second, the day or the like that holds a moment. */
int64_t mv_truncate_moment(int64_t moment, mv_field field);

#endif
