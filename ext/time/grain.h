/* Durations, and the buckets that they cut time into. */
#ifndef MV_TIME_GRAIN_H
#define MV_TIME_GRAIN_H

#include "time/zone.h"

typedef enum mv_grain_kind {
  MV_GRAIN_NONE,
  MV_GRAIN_FIXED, /* `length`, counted from 1970-01-01 */
  MV_GRAIN_WEEKS, /* `length`, counted from Monday 1970-01-05 */
  MV_GRAIN_MONTHS /* `months`, counted from January 1970 */
} mv_grain_kind;

typedef struct mv_grain {
  mv_grain_kind kind;
  mv_instant length; /* of months, their mean length */
  int64_t months;
} mv_grain;

/* From text such as `5m` or `1 Day`, or a number of seconds. A grain is longer than zero. */
bool mv_grain_parse(const mv_value *value, mv_grain *grain, mv_status *status);

/* The same forms, and zero. */
bool mv_duration_parse(const mv_value *value, mv_instant *duration, mv_status *status);

/* The shortest text that parses to this grain. */
void mv_put_grain(mv_buffer *buffer, const mv_grain *grain);

/* The instants from `from` up to, and not with, `to`. */
typedef struct mv_interval {
  mv_instant from, to;
} mv_interval;

#define MV_ALL_TIME ((mv_interval){MV_DAWN, MV_DUSK})

static inline bool mv_interval_holds(const mv_interval *interval, mv_instant instant) {
  return !mv_before(instant, interval->from) && mv_before(instant, interval->to);
}

/* The bucket that holds a readable instant. In every zone the buckets of a grain tile time: each
 * instant of the result gives the same result, and `to` is the `from` of the next. */
mv_interval mv_bucket_of(const mv_grain *grain, const mv_zone *zone, mv_instant instant);

#endif
