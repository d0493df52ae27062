/* Reading the ends of a window. */
#include "time/cursor.h"
#include "time/zone.h"

/* The first instant at which the zone's clock shows this time or a later one. */
static int64_t first_reaching(const mv_zone *zone, int64_t local) {
  mv_zone_span span = mv_zone_span_at(zone, local - MV_OFFSET_LIMIT);
  while (span.to + span.offset <= local)
    span = mv_zone_span_at(zone, span.to);
  return local - span.offset > span.from ? local - span.offset : span.from;
}

/* '2024' and '20240301' are numbers, but whoever typed them meant a year and a date. */
static bool looks_like_date(const mv_value *value) {
  if (value->type != MV_TEXT)
    return false;
  mv_cursor cursor = mv_cursor_trimmed(mv_value_bytes(value));
  const uint8_t *start = cursor.at;
  return mv_cursor_digits(&cursor, 0) == 0 && mv_cursor_done(&cursor) &&
         (cursor.at - start == 4 || cursor.at - start == 8);
}

bool mv_bound_read(const mv_value *value, mv_unit unit, const mv_zone *zone, mv_instant *instant,
                   mv_status *status) {
  if (looks_like_date(value))
    return mv_fail_value(status, "the window bound", value,
                         "could be a date or a number; write a date like '2024-03-01', or pass "
                         "the number without quotes");
  mv_time time = mv_time_read(value, unit);
  if (time.form & MV_FORMS_UNTIMED)
    return mv_fail_value(status, "the window bound", value,
                         "is empty; pass NULL to leave that end open");
  if (time.form & MV_FORM_UNREADABLE)
    return mv_fail_value(status, "the window bound", value, mv_time_fault(value, unit));
  *instant = time.instant;
  if (time.form & MV_FORM_DATE_ONLY)
    instant->seconds = first_reaching(zone, instant->seconds);
  return true;
}
