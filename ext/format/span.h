/* What is known of the times of some rows: enough to tell, by comparing, whether a window takes
 * them all, none or some.
 *
 *   spans = integers(forms) integers(rows)
 *           integers(first second) integers(first nanosecond)
 *           integers(last second - first second) integers(last nanosecond)
 *           values(least) values(greatest) */
#ifndef MV_FORMAT_SPAN_H
#define MV_FORMAT_SPAN_H

#include "base/packed.h"
#include "time/grain.h"

/* All zeros is the span of no rows. */
typedef struct mv_time_span {
  uint32_t forms; /* the union of the rows' MV_FORM_ bits */
  int64_t rows;
  /* The rest covers the readable times only, and means something only with MV_FORMS_TIMED. */
  mv_instant first, last;
  mv_value least, greatest; /* as stored, in SQLite's BINARY order */
} mv_time_span;

static inline bool mv_span_is_timed(const mv_time_span *span) {
  return span->forms & MV_FORMS_TIMED;
}

/* Buckets and rows are ordered by position. That is the first instant, but NULL, '' and unreadable
 * times each have a bucket to themselves, at a position before all instants. */
static inline mv_instant mv_position(uint32_t form, mv_instant first) {
  return form & MV_FORMS_TIMED ? first : (mv_instant){MV_DAWN.seconds + form, 0};
}

/* Widens `into`, which then may borrow the values of `from`. */
void mv_span_merge(mv_time_span *into, const mv_time_span *from);

/* Sets of positions, as intervals in order that do not overlap. NULL is the set of all. */
typedef MV_LIST(mv_interval) mv_positions;

/* The first interval that ends after the position, or NULL. The set is not NULL. */
const mv_interval *mv_positions_find(const mv_positions *positions, mv_instant position);

bool mv_positions_meet(const mv_positions *positions, mv_instant first, mv_instant last);

/* Whether rows of these forms, timed from `first` to `last`, may have a position in the set. */
bool mv_positions_meet_rows(const mv_positions *positions, uint32_t forms, mv_instant first,
                            mv_instant last);

typedef struct mv_spans {
  mv_integers forms, rows, first_seconds, first_nanoseconds, seconds, last_nanoseconds;
  mv_values least, greatest;
} mv_spans;

/* Span i is at `stride` * i bytes from `spans`. */
void mv_put_spans(mv_buffer *buffer, const mv_time_span *spans, size_t stride, size_t count);
mv_spans mv_get_spans(mv_reader *reader, size_t count);

/* Borrows from the array. Whatever the bytes hold, the instants are in range and in order. */
mv_time_span mv_span_at(const mv_spans *spans, size_t index);
mv_instant mv_position_at(const mv_spans *spans, size_t index);

static inline int64_t mv_clamp_seconds(int64_t seconds) {
  return seconds < -MV_SECONDS_LIMIT  ? -MV_SECONDS_LIMIT
         : seconds > MV_SECONDS_LIMIT ? MV_SECONDS_LIMIT
                                      : seconds;
}

#endif
