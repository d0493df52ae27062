#include "format/span.h"

void mv_span_merge(mv_time_span *into, const mv_time_span *from) {
  if (mv_span_is_timed(from)) {
    bool fresh = !mv_span_is_timed(into);
    into->first = fresh ? from->first : mv_earlier(into->first, from->first);
    into->last = fresh ? from->last : mv_later(into->last, from->last);
    if (fresh || mv_value_compare(&from->least, &into->least, nullptr) < 0)
      into->least = from->least;
    if (fresh || mv_value_compare(&from->greatest, &into->greatest, nullptr) > 0)
      into->greatest = from->greatest;
  }
  into->forms |= from->forms;
  into->rows = (int64_t)((uint64_t)into->rows + (uint64_t)from->rows);
}

const mv_interval *mv_positions_find(const mv_positions *positions, mv_instant position) {
  size_t low = 0;
  size_t high = positions->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (mv_before(position, positions->items[middle].to))
      high = middle;
    else
      low = middle + 1;
  }
  return low < positions->count ? &positions->items[low] : nullptr;
}

bool mv_positions_meet(const mv_positions *positions, mv_instant first, mv_instant last) {
  if (!positions)
    return true;
  const mv_interval *next = mv_positions_find(positions, first);
  return next && !mv_before(last, next->from);
}

bool mv_positions_meet_rows(const mv_positions *positions, uint32_t forms, mv_instant first,
                            mv_instant last) {
  for (uint32_t form = 1; form <= MV_FORM_UNREADABLE; form <<= 1) {
    mv_instant position = mv_position(form, first);
    if (forms & form && mv_positions_meet(positions, position, position))
      return true;
  }
  return forms & MV_FORMS_TIMED && mv_positions_meet(positions, first, last);
}

enum { INTEGER_LANES = 6, VALUE_LANES = 2 };

void mv_put_spans(mv_buffer *buffer, const mv_time_span *spans, size_t stride, size_t count) {
  mv_value *values = sqlite3_malloc64(
      count * (VALUE_LANES * sizeof(mv_value) + INTEGER_LANES * sizeof(int64_t)) + 1);
  if (!values) {
    buffer->failed = true;
    return;
  }
  int64_t *integers = (int64_t *)(values + VALUE_LANES * count);
  const mv_time_span *times = nullptr;
  for (size_t i = count; i-- > 0;) {
    const mv_time_span *span = (const mv_time_span *)((const char *)spans + i * stride);
    /* An untimed span repeats its neighbour's times, which keeps the arrays narrow. */
    if (!times || mv_span_is_timed(span))
      times = span;
    const int64_t lanes[INTEGER_LANES] = {span->forms,
                                          span->rows,
                                          times->first.seconds,
                                          times->first.nanoseconds,
                                          times->last.seconds - times->first.seconds,
                                          times->last.nanoseconds};
    for (size_t lane = 0; lane < INTEGER_LANES; lane++)
      integers[lane * count + i] = lanes[lane];
    values[i] = times->least;
    values[count + i] = times->greatest;
  }
  for (size_t lane = 0; lane < INTEGER_LANES; lane++)
    mv_put_integers(buffer, integers + lane * count, count);
  for (size_t lane = 0; lane < VALUE_LANES; lane++)
    mv_put_values(buffer, values + lane * count, count);
  sqlite3_free(values);
}

mv_spans mv_get_spans(mv_reader *reader, size_t count) {
  mv_spans spans;
  spans.forms = mv_get_integers(reader, count);
  spans.rows = mv_get_integers(reader, count);
  spans.first_seconds = mv_get_integers(reader, count);
  spans.first_nanoseconds = mv_get_integers(reader, count);
  spans.seconds = mv_get_integers(reader, count);
  spans.last_nanoseconds = mv_get_integers(reader, count);
  spans.least = mv_get_values(reader, count);
  spans.greatest = mv_get_values(reader, count);
  return spans;
}

static mv_instant instant_of(int64_t seconds, int64_t nanoseconds) {
  return (mv_instant){mv_clamp_seconds(seconds),
                      nanoseconds < 0 || nanoseconds > 999999999 ? 0 : (int32_t)nanoseconds};
}

static mv_instant first_at(const mv_spans *spans, size_t index) {
  return instant_of(mv_integer_at(&spans->first_seconds, index),
                    mv_integer_at(&spans->first_nanoseconds, index));
}

mv_time_span mv_span_at(const mv_spans *spans, size_t index) {
  mv_time_span span = {.forms = (uint32_t)mv_integer_at(&spans->forms, index),
                       .rows = mv_integer_at(&spans->rows, index),
                       .first = first_at(spans, index),
                       .least = mv_value_at(&spans->least, index),
                       .greatest = mv_value_at(&spans->greatest, index)};
  uint64_t last = (uint64_t)span.first.seconds + (uint64_t)mv_integer_at(&spans->seconds, index);
  span.last = mv_later(span.first,
                       instant_of((int64_t)last, mv_integer_at(&spans->last_nanoseconds, index)));
  return span;
}

mv_instant mv_position_at(const mv_spans *spans, size_t index) {
  return mv_position((uint32_t)mv_integer_at(&spans->forms, index), first_at(spans, index));
}
