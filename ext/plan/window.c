#include "plan/window.h"

static uint32_t index_slot(mv_window *self, const mv_window_slot *slot, mv_status *status) {
  const int64_t name[] = {slot->bucket.from.seconds,
                          (int64_t)slot->bucket.from.nanoseconds * 4 + slot->form};
  return mv_dictionary_add(&self->index, (mv_bytes){(const uint8_t *)name, sizeof name}, status);
}

/* A bucket after all others is new, so the index catches up with the slots only when time goes
 * back.
 */
static uint32_t slot_of(mv_window *self, mv_window_slot slot, mv_status *status) {
  uint32_t number = (uint32_t)self->slots.count;
  if (!number || mv_before(self->latest, slot.bucket.from)) {
    self->latest = slot.bucket.from;
  } else {
    while (mv_dictionary_count(&self->index) < number && mv_ok(status))
      index_slot(self, &self->slots.items[mv_dictionary_count(&self->index)], status);
    number = mv_ok(status) ? index_slot(self, &slot, status) : MV_NONE;
  }
  if (number == MV_NONE || (number == self->slots.count && !MV_PUSH(self->slots, slot, status)))
    return MV_OUTSIDE;
  return number;
}

static uint32_t timed_slot(mv_window *self, mv_instant instant, mv_bucket_form form,
                           mv_status *status) {
  if (self->recent < self->slots.count) {
    const mv_window_slot *recent = &self->slots.items[self->recent];
    if (recent->form == form && mv_interval_holds(&recent->bucket, instant))
      return self->recent;
  }
  mv_window_slot slot = {mv_bucket_of(&self->grain, self->zone, instant), form};
  return self->recent = slot_of(self, slot, status);
}

static uint32_t untimed_slot(mv_window *self, uint32_t form, mv_status *status) {
  if (form == MV_FORM_UNREADABLE && !self->keeps_untimed_apart &&
      (self->bounded || self->grain.kind))
    return MV_UNREADABLE;
  if (self->bounded)
    return MV_OUTSIDE;
  if (!self->grain.kind)
    return 0;
  mv_instant position = mv_position(self->keeps_untimed_apart ? form : 0, MV_DAWN);
  return slot_of(self, (mv_window_slot){{position, position}, MV_BUCKET_NULL}, status);
}

static mv_bucket_form bucket_form(const mv_window *self, uint32_t forms) {
  return self->form ? self->form : forms & MV_FORM_ISO ? MV_BUCKET_TEXT : MV_BUCKET_NUMBER;
}

static void intersect(mv_interval *into, mv_interval with) {
  *into = (mv_interval){mv_later(into->from, with.from), mv_earlier(into->to, with.to)};
}

static uint32_t place(mv_slicer *slicer, const mv_time *time, const mv_value *, mv_status *status) {
  mv_window *self = (mv_window *)slicer;
  if (!(time->form & MV_FORMS_TIMED)) {
    slicer->lease = (mv_lease){time->form, INT64_MIN, INT64_MAX};
    return untimed_slot(self, time->form, status);
  }
  mv_bucket_form form = bucket_form(self, time->form);
  mv_interval alike = self->wanted[form];
  uint32_t slot = MV_OUTSIDE;
  if (mv_before(time->instant, alike.from))
    alike = (mv_interval){MV_DAWN, alike.from};
  else if (!mv_before(time->instant, alike.to))
    alike = (mv_interval){alike.to, MV_DUSK};
  else if (!self->grain.kind)
    slot = 0;
  else if ((slot = timed_slot(self, time->instant, form, status)) != MV_OUTSIDE)
    intersect(&alike, self->slots.items[slot].bucket);
  slicer->lease =
      (mv_lease){time->form, alike.from.seconds + (alike.from.nanoseconds > 0), alike.to.seconds};
  return slot;
}

static bool mixes_forms(const mv_window *self, uint32_t forms) {
  return !self->form && self->grain.kind && forms & MV_FORM_ISO && forms & MV_FORMS_NUMERIC;
}

static mv_interval wanted(mv_slicer *slicer, const mv_time_span *span) {
  const mv_window *self = (const mv_window *)slicer;
  return self
      ->wanted[mixes_forms(self, span->forms) ? MV_BUCKET_NULL : bucket_form(self, span->forms)];
}

static uint32_t judge_timed(mv_window *self, const mv_time_span *span, mv_status *status) {
  mv_interval interval = wanted(&self->slicer, span);
  if (mv_before(span->last, interval.from) || !mv_before(span->first, interval.to) ||
      !mv_before(interval.from, interval.to))
    return MV_OUTSIDE;
  if (mv_before(span->first, interval.from) || !mv_before(span->last, interval.to) ||
      mixes_forms(self, span->forms))
    return MV_CUT;
  if (!self->grain.kind)
    return 0;
  uint32_t slot = timed_slot(self, span->first, bucket_form(self, span->forms), status);
  return mv_ok(status) && mv_before(span->last, self->slots.items[slot].bucket.to) ? slot : MV_CUT;
}

static uint32_t judge(mv_slicer *slicer, const mv_time_span *span, mv_status *status) {
  mv_window *self = (mv_window *)slicer;
  uint32_t verdict = mv_span_is_timed(span) ? judge_timed(self, span, status) : MV_NONE;
  for (uint32_t form = 1; form <= MV_FORM_UNREADABLE; form <<= 1) {
    if (!(span->forms & form))
      continue;
    uint32_t slot = untimed_slot(self, form, status);
    verdict = slot != MV_UNREADABLE && (verdict == MV_NONE || verdict == slot) ? slot : MV_CUT;
  }
  return verdict == MV_NONE ? MV_OUTSIDE : verdict;
}

mv_window mv_window_of(mv_unit unit, const mv_zone *zone, mv_grain grain, mv_bucket_form form) {
  return (mv_window){.slicer = {.judge = judge, .wanted = wanted, .place = place},
                     .unit = unit,
                     .zone = zone,
                     .grain = grain,
                     .form = form,
                     .wanted = {MV_ALL_TIME, MV_ALL_TIME, MV_ALL_TIME}};
}

void mv_window_bound(mv_window *window, mv_interval interval) {
  window->bounded |= mv_before(MV_DAWN, interval.from) || mv_before(interval.to, MV_DUSK);
  for (size_t form = 0; form < MV_COUNT(window->wanted); form++)
    intersect(&window->wanted[form], interval);
}

/* Bucket text sorts as its instants do in the years 0 to 9999. So text that starts as a bucket's
 * would, with a date or with a date and a time, sorts within that day or that second. */
static bool text_lies_within(const mv_value *text, mv_interval *interval) {
  static const struct {
    uint32_t size, form;
    int64_t seconds;
  } prefixes[] = {{19, MV_FORM_SPACE, 1}, {10, MV_FORM_DATE_ONLY, 86400}};
  for (size_t i = 0; i < MV_COUNT(prefixes); i++) {
    if (text->size < prefixes[i].size)
      continue;
    mv_value prefix = mv_text(text->data, prefixes[i].size);
    mv_time time = mv_time_read(&prefix, MV_UNIT_SECONDS);
    if (time.form == (MV_FORM_ISO | prefixes[i].form)) {
      *interval = (mv_interval){time.instant, {time.instant.seconds + prefixes[i].seconds, 0}};
      return true;
    }
  }
  return false;
}

void mv_window_narrow(mv_window *window, mv_comparison comparison, const mv_value *value) {
  mv_interval near;
  mv_time time = mv_is_number(value) ? mv_time_read(value, window->unit) : (mv_time){};
  /* A real stands for its bucket's start only roughly. */
  int64_t slack = value->type == MV_REAL || window->unit == MV_UNIT_JULIAN;
  if (time.form & MV_FORMS_TIMED)
    near = (mv_interval){{time.instant.seconds - slack, 0}, {time.instant.seconds + 1 + slack, 0}};
  else if (value->type != MV_TEXT || !text_lies_within(value, &near))
    return;
  mv_interval kept = MV_ALL_TIME;
  if (comparison == MV_EQUAL || comparison == MV_GREATER || comparison == MV_GREATER_OR_EQUAL)
    kept.from = mv_bucket_of(&window->grain, window->zone, near.from).from;
  if (comparison == MV_EQUAL || comparison == MV_LESS || comparison == MV_LESS_OR_EQUAL)
    kept.to = mv_bucket_of(&window->grain, window->zone, mv_just_before(near.to)).to;
  intersect(&window->wanted[value->type == MV_TEXT ? MV_BUCKET_TEXT : MV_BUCKET_NUMBER], kept);
}

/* Sets two bounds between which every number is a readable time from `first` to `last` seconds,
 * give or take one. Where that cannot be had, nothing lies between them. */
static void sieve_between(const mv_window *window, int64_t first, int64_t last, mv_value *bounds) {
  /* Within reach of every unit: nanoseconds end in 2262. */
  const int64_t reach = 9000000000;
  first = first < -reach ? -reach : first;
  last = last > reach ? reach : last;
  bool readable = first <= last;
  for (int end = 0; readable && end < 2; end++) {
    bounds[end] = mv_instant_number((mv_instant){end ? last : first, 0}, window->unit);
    readable = mv_time_read(&bounds[end], window->unit).form & MV_FORMS_TIMED;
  }
  if (!readable) {
    bounds[0] = mv_integer(1);
    bounds[1] = mv_integer(0);
  }
}

void mv_window_add_sieve(mv_window *window, const char *time, mv_arena *arena, mv_status *status) {
  if (!window->bounded)
    return;
  const mv_interval *kept = &window->wanted[MV_BUCKET_NULL];
  sieve_between(window, kept->to.seconds + 2, INT64_MAX, window->sieve_bounds);
  sieve_between(window, INT64_MIN, kept->from.seconds - 2, window->sieve_bounds + 2);
  enum { P = MV_SLICER_PARAMETER };
  window->slicer.sieve =
      mv_arena_printf(arena, status, "+%s NOT BETWEEN ?%d AND ?%d AND +%s NOT BETWEEN ?%d AND ?%d",
                      time, P, P + 1, time, P + 2, P + 3);
  window->slicer.parameters = window->sieve_bounds;
  window->slicer.parameter_count = MV_COUNT(window->sieve_bounds);
}

mv_value mv_bucket_value(mv_instant start, mv_bucket_form form, mv_unit unit, mv_arena *arena,
                         mv_status *status) {
  char room[MV_TIME_TEXT_SIZE];
  if (form == MV_BUCKET_TEXT)
    return mv_value_keep(mv_instant_text(start, room), arena, status);
  return form == MV_BUCKET_NUMBER ? mv_instant_number(start, unit) : (mv_value){};
}

void mv_window_clear(mv_window *window) {
  window->slots.count = 0;
  mv_dictionary_clear(&window->index);
}

void mv_window_free(mv_window *window) {
  sqlite3_free(window->slots.items);
  mv_dictionary_free(&window->index);
}
