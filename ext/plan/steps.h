/* Proves that an expression on the time column has one value over all the rows of a span.
 *
 * Around each use of the column there is a part that never decreases, or never increases, with
 * time: ts / 3600, the day that date() prints, the outcome of ts >= ?. Those parts are compiled to
 * a program that turns a time into a few words, its signature. Two times with one signature give
 * the expression one value, and so does every time between them. SQLite then has to evaluate the
 * expression only once for each signature.
 *
 *   date(ts / 1000, 'unixepoch', '-5 hours')     load, divide, moment, shift, truncate, emit
 *
 * A program gives no signature wherever it cannot be sure of SQLite's answer. */
#ifndef MV_PLAN_STEPS_H
#define MV_PLAN_STEPS_H

#include "format/span.h"
#include "sql/tree.h"

/* The value of a parameter: as it is, and as numeric affinity would leave it, and as text affinity
 * would if the time column has that. */
typedef struct mv_argument {
  mv_value plain, numeric, text;
} mv_argument;

/* What a program needs to know of the world. Failures go to a status of the maker's choice. */
typedef struct mv_clock {
  /* The seconds that 'localtime' adds at this second. */
  int64_t (*local_offset)(struct mv_clock *self, int64_t seconds);
  /* False if there is no such zone. It lasts as long as the clock. */
  bool (*zone)(struct mv_clock *self, mv_bytes name, const mv_zone **zone);
} mv_clock;

typedef struct mv_steps_input {
  const mv_from *base; /* every column of it in the expression is the time column */
  mv_unit unit;
  mv_catalog *catalog;
  /* Without a clock the program is only planned: parameters are guessed, and it cannot be run. */
  mv_clock *clock;
  const mv_argument *arguments; /* ?1 is the first */
  size_t argument_count;
} mv_steps_input;

enum { MV_MAX_SIGNATURE = 48 };

typedef struct mv_signature {
  size_t count;
  int64_t words[MV_MAX_SIGNATURE];
  bool truth;     /* if the program `decides` */
  mv_value value; /* for mv_steps_put_value(); it may borrow from `room` */
  char room[MV_TIME_TEXT_SIZE];
} mv_signature;

/* Estimates, in seconds: how long a value usually lasts, and a length whose multiples hold all the
 * times at which it changes. Both are 0 if it changes at a few times only, as a range does. */
typedef struct mv_pace {
  int64_t width, alignment;
} mv_pace;

/* Makes it the pace of both values together. */
void mv_pace_merge(mv_pace *into, mv_pace from);

typedef struct mv_steps {
  MV_LIST(struct mv_operation) operations;
  mv_unit unit;
  mv_clock *clock;
  bool known;      /* every use of the column is within a part that the program follows */
  bool decides;    /* the signature says whether the expression is true */
  bool computes;   /* the signature gives its value */
  bool doubtful;   /* ...unless SQLite rejects a modifier, and gives NULL for every time */
  bool integral;   /* it has one part, which turns an integer into an integer or a moment */
  mv_value format; /* that a computed value is a moment printed with; else NULL */
  mv_pace pace;
} mv_steps;

/* The program lives in the arena. */
mv_steps mv_steps_compile(const mv_expr *expr, const mv_steps_input *input, mv_arena *arena,
                          mv_status *status);

/* Whether stored buckets can spare any raw rows. */
static inline bool mv_steps_are_coarse(const mv_steps *steps) {
  return steps->known && steps->pace.width != 1;
}

/* The one signature of all the span's timed rows. False if there is none. */
bool mv_steps_sign(const mv_steps *steps, const mv_time_span *span, mv_signature *signature);

/* Appends, as mv_put_value() would, the value of a program that `computes`. */
void mv_steps_put_value(const mv_steps *steps, const mv_signature *signature, mv_buffer *out);

/* The stored values between two ends. An end that is NULL is not there. */
typedef struct mv_value_range {
  mv_value ends[2]; /* the lower, and the upper */
  bool open[2];     /* the end itself is left out */
} mv_value_range;

/* If the program is a condition that only bounds the stored value, narrows the range to that. */
bool mv_steps_narrow(const mv_steps *steps, mv_value_range *range);

#endif
