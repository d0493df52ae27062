/* Cutting time into buckets.
 *
 * A grain puts marks on the face of a clock, and a bucket starts wherever the zone's clock reaches
 * a mark or jumps over one. A clock that is set back reaches some marks twice:
 *
 *   clock   00:00   01:00   02:00   02:00   03:00   04:00   05:00   06:00
 *   1h      |       |       |       |       |       |       |       |
 *   2h      |               |                       |               |
 *
 * They count twice only for a grain that fits in the repeated time, and never for whole days.
 * Whether an instant starts a bucket depends on that instant alone, so buckets tile time. */
#include "time/grain.h"

#include "time/calendar.h"

enum { FIRST_MONDAY = 4 * MV_DAY };

static mv_instant month_start(int64_t months) {
  mv_date date = {1970 + mv_floor_divide(months, 12), (int)mv_floor_modulo(months, 12) + 1, 1};
  return (mv_instant){mv_days_of(date) * MV_DAY, 0};
}

/* How far an instant lies past a multiple of a length below ten years. */
static mv_instant fractional_excess(mv_instant instant, mv_instant length) {
  int64_t divisor = length.seconds * MV_BILLION + length.nanoseconds;
  int64_t rest = instant.seconds;
  if (rest > -INT64_MAX / MV_BILLION && rest < INT64_MAX / MV_BILLION) {
    rest *= MV_BILLION;
  } else {
    for (int digit = 0; digit < 9; digit++)
      rest = rest % divisor * 10;
  }
  rest = mv_floor_modulo(rest + instant.nanoseconds, divisor);
  return (mv_instant){rest / MV_BILLION, (int32_t)(rest % MV_BILLION)};
}

/* The marks around a reading of the clock. */
static mv_interval marks_around(const mv_grain *grain, mv_instant clock) {
  if (grain->kind == MV_GRAIN_MONTHS) {
    mv_date date = mv_date_of(mv_floor_divide(clock.seconds, MV_DAY));
    int64_t months = (date.year - 1970) * 12 + date.month - 1;
    months -= mv_floor_modulo(months, grain->months);
    return (mv_interval){month_start(months), month_start(months + grain->months)};
  }
  if (grain->length.nanoseconds) {
    mv_instant from = mv_instant_subtract(clock, fractional_excess(clock, grain->length));
    return (mv_interval){from, mv_instant_add(from, grain->length)};
  }
  int64_t origin = grain->kind == MV_GRAIN_WEEKS ? FIRST_MONDAY : 0;
  int64_t from = clock.seconds - mv_floor_modulo(clock.seconds - origin, grain->length.seconds);
  return (mv_interval){{from, 0}, {from + grain->length.seconds, 0}};
}

static mv_instant shifted(mv_instant instant, int32_t seconds) {
  return (mv_instant){instant.seconds + seconds, instant.nanoseconds};
}

/* The earliest reading of the clock whose mark starts a bucket in this span. It is before the
 * span's own first reading if the clock jumped ahead, and after it if repeated marks don't count.
 */
static mv_instant first_counted(const mv_grain *grain, const mv_zone *zone, mv_zone_span span) {
  int32_t before = mv_zone_span_at(zone, span.from - 1).offset;
  bool whole_days = grain->kind == MV_GRAIN_MONTHS ||
                    (!grain->length.nanoseconds && grain->length.seconds % MV_DAY == 0);
  bool repeats = !whole_days && !mv_before((mv_instant){before - span.offset, 0}, grain->length);
  return (mv_instant){span.from + (repeats ? span.offset : before), 0};
}

/* A mark that was jumped over starts its bucket at the jump. */
static mv_instant instant_of_mark(mv_instant mark, mv_zone_span span) {
  return mv_later(shifted(mark, -span.offset), (mv_instant){span.from, 0});
}

static mv_instant local_start(const mv_grain *grain, const mv_zone *zone, mv_instant instant) {
  for (;;) {
    mv_zone_span span = mv_zone_span_at(zone, instant.seconds);
    mv_instant mark = marks_around(grain, shifted(instant, span.offset)).from;
    if (!mv_before(mark, first_counted(grain, zone, span)))
      return instant_of_mark(mark, span);
    instant = mv_just_before((mv_instant){span.from, 0});
  }
}

static mv_instant local_end(const mv_grain *grain, const mv_zone *zone, mv_instant instant) {
  mv_zone_span span = mv_zone_span_at(zone, instant.seconds);
  mv_instant passed = shifted(instant, span.offset);
  for (;;) {
    passed = mv_later(passed, mv_just_before(first_counted(grain, zone, span)));
    mv_instant end = instant_of_mark(marks_around(grain, passed).to, span);
    if (end.seconds < span.to)
      return end;
    span = mv_zone_span_at(zone, span.to);
    passed = MV_DAWN;
  }
}

mv_interval mv_bucket_of(const mv_grain *grain, const mv_zone *zone, mv_instant instant) {
  if (grain->kind == MV_GRAIN_NONE)
    return MV_ALL_TIME;
  if (!zone)
    return marks_around(grain, instant);
  /* Most buckets lie far from any change of the clock. */
  mv_zone_span span = mv_zone_span_at(zone, instant.seconds);
  mv_interval marks = marks_around(grain, shifted(instant, span.offset));
  mv_interval bucket = {shifted(marks.from, -span.offset), shifted(marks.to, -span.offset)};
  if (bucket.from.seconds < span.from + 2L * MV_OFFSET_LIMIT || bucket.to.seconds >= span.to)
    return (mv_interval){local_start(grain, zone, instant), local_end(grain, zone, instant)};
  return bucket;
}
