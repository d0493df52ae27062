#include "plan/time_slicer.h"

#include "time/calendar.h"

/* Rows of one kind: timed, or all with the same time. `sample` is the time of one of them. */
typedef struct rows {
  const mv_time_span *span;
  const mv_value *sample;
  bool alike; /* each has that very time */
} rows;

/* Numbers the value in the scratch buffer. */
static uint32_t number_value(mv_time_slicer *self, mv_time_term *term) {
  return mv_buffer_check(&self->scratch, self->status)
             ? mv_dictionary_add(&term->values, mv_buffer_bytes(&self->scratch), self->status)
             : MV_NONE;
}

static uint32_t ask(mv_time_slicer *self, size_t index, const mv_value *time) {
  self->scratch.size = 0;
  self->evaluate(self, index, time, &self->scratch);
  return number_value(self, &self->terms[index]);
}

static uint32_t answer(mv_time_slicer *self, size_t index, const mv_signature *signature,
                       const mv_value *sample) {
  mv_time_term *term = &self->terms[index];
  if (term->steps.computes && index >= self->condition_count) {
    bool trusted = !term->steps.doubtful || term->confirmed;
    uint32_t asked = trusted ? MV_NONE : ask(self, index, sample);
    self->scratch.size = 0;
    mv_steps_put_value(&term->steps, signature, &self->scratch);
    if (trusted)
      return number_value(self, term);
    term->confirmed =
        asked != MV_NONE && !self->scratch.failed &&
        mv_bytes_equal(mv_dictionary_entry(&term->values, asked), mv_buffer_bytes(&self->scratch));
    return asked;
  }
  mv_bytes words = {(const uint8_t *)signature->words, signature->count * sizeof(int64_t)};
  uint32_t seen = mv_dictionary_add(&term->signatures, words, self->status);
  if (seen == term->answers.count) {
    uint32_t value = ask(self, index, sample);
    (void)MV_PUSH(term->answers, value, self->status);
  }
  return mv_ok(self->status) ? term->answers.items[seen] : MV_NONE;
}

/* The number of the one value that a term has for the rows, or MV_NONE. */
static uint32_t value_of(mv_time_slicer *self, size_t index, const rows *some) {
  mv_time_term *term = &self->terms[index];
  mv_signature signature;
  if (!mv_steps_sign(&term->steps, some->span, &signature))
    return some->alike ? ask(self, index, some->sample) : MV_NONE;
  bool same = term->recent_count == signature.count + 1;
  for (size_t i = 0; i < signature.count; i++) {
    same &= term->recent_words[i] == signature.words[i];
    term->recent_words[i] = signature.words[i];
  }
  term->recent_count = signature.count + 1;
  if (!same)
    term->recent = answer(self, index, &signature, some->sample);
  return term->recent;
}

/* 0 if all the rows meet a condition, MV_OUTSIDE if none does, and else MV_CUT. */
static uint32_t test(mv_time_slicer *self, size_t index, const rows *some) {
  const mv_time_term *term = &self->terms[index];
  mv_signature signature;
  if (term->steps.decides && mv_steps_sign(&term->steps, some->span, &signature))
    return signature.truth ? 0 : MV_OUTSIDE;
  uint32_t value = term->steps.decides && !some->alike ? MV_NONE : value_of(self, index, some);
  if (value == MV_NONE)
    return MV_CUT;
  return mv_dictionary_entry(&term->values, value).data[0] == MV_NULL ? MV_OUTSIDE : 0;
}

/* Whether a value that is not NULL lies past one end of the range. */
MV_INLINE bool is_past(const mv_value_range *range, int end, const mv_value *value) {
  const mv_value *bound = &range->ends[end];
  if (bound->type == MV_NULL)
    return false;
  int order = value->type == MV_INTEGER && bound->type == MV_INTEGER
                  ? (value->integer > bound->integer) - (value->integer < bound->integer)
                  : mv_value_compare(value, bound, nullptr);
  return order ? (order > 0) == end : range->open[end];
}

MV_INLINE uint32_t test_range(const mv_value_range *range, const mv_time_span *span) {
  if (span->least.type == MV_NULL)
    return MV_OUTSIDE;
  if (!is_past(range, 0, &span->least) && !is_past(range, 1, &span->greatest))
    return 0;
  return is_past(range, 0, &span->greatest) || is_past(range, 1, &span->least) ? MV_OUTSIDE
                                                                               : MV_CUT;
}

static uint32_t test_all(mv_time_slicer *self, const rows *some) {
  uint32_t verdict = self->range_count ? test_range(&self->range, some->span) : 0;
  if (self->range_count == self->condition_count)
    return verdict;
  for (size_t i = 0; i < self->condition_count && verdict != MV_OUTSIDE && mv_ok(self->status);
       i++) {
    uint32_t outcome = self->terms[i].in_range ? 0 : test(self, i, some);
    verdict = outcome ? outcome : verdict;
  }
  return mv_ok(self->status) ? verdict : MV_CUT;
}

static uint32_t slot_of(mv_time_slicer *self, const rows *some) {
  uint32_t verdict = test_all(self, some);
  if (verdict || !self->expression_count)
    return verdict;
  self->numbers.size = 0;
  for (size_t i = 0; i < self->expression_count; i++) {
    uint32_t value = value_of(self, self->condition_count + i, some);
    if (value == MV_NONE)
      return MV_CUT;
    if (self->expression_count == 1)
      return value;
    mv_put(&self->numbers, &value, sizeof value);
  }
  uint32_t slot =
      mv_buffer_check(&self->numbers, self->status)
          ? mv_dictionary_add(&self->slots, mv_buffer_bytes(&self->numbers), self->status)
          : MV_NONE;
  return slot == MV_NONE ? MV_CUT : slot;
}

static uint32_t judge(mv_slicer *slicer, const mv_time_span *span, mv_status *) {
  mv_time_slicer *self = (mv_time_slicer *)slicer;
  if (!self->condition_count && !self->expression_count)
    return 0;
  if (span->forms & MV_FORM_UNREADABLE)
    return MV_CUT;
  uint32_t verdict = MV_NONE;
  if (mv_span_is_timed(span)) {
    /* An integer and a real can be equal without being the same. */
    bool alike = mv_value_identical(&span->least, &span->greatest) &&
                 (~span->forms & (MV_FORM_INTEGER | MV_FORM_REAL));
    verdict = slot_of(self, &(rows){span, &span->least, alike});
  }
  for (uint32_t form = MV_FORM_NULL; form <= MV_FORM_EMPTY && verdict != MV_CUT; form <<= 1) {
    if (!(span->forms & form))
      continue;
    mv_value time = mv_string(form == MV_FORM_NULL ? nullptr : "");
    const mv_time_span untimed = {.forms = form, .rows = 1, .least = time, .greatest = time};
    uint32_t slot = slot_of(self, &(rows){&untimed, &time, true});
    verdict = verdict == MV_NONE || verdict == slot ? slot : MV_CUT;
  }
  return verdict == MV_NONE ? MV_OUTSIDE : verdict;
}

/* The seconds on whose multiples the stored values can be parted as the instants are, or 0. */
static int64_t resolution_of(uint32_t forms) {
  if (!(forms & (MV_FORM_ISO | MV_FORM_NUMERIC_TEXT)))
    return 1;
  uint32_t shapes = forms & (MV_FORM_DATE_ONLY | MV_FORM_SPACE | MV_FORM_T);
  if (forms & (MV_FORMS_NUMERIC | MV_FORM_OFFSET | MV_FORM_IRREGULAR) ||
      (shapes != MV_FORM_SPACE && shapes != MV_FORM_T))
    return 0;
  return forms & MV_FORM_MINUTES ? MV_MINUTE : 1;
}

/* A value between those of the rows before this second and those of the rest. */
static mv_value divider(const mv_time_slicer *self, uint32_t forms, int64_t second, bool above,
                        char room[MV_TIME_TEXT_SIZE]) {
  if (!(forms & MV_FORM_ISO))
    return mv_instant_number((mv_instant){second, 0}, self->unit);
  mv_value text = mv_instant_text((mv_instant){second - !above, 0}, room);
  room[sizeof "YYYY-MM-DD" - 1] = forms & MV_FORM_T ? 'T' : ' ';
  text.size -= forms & MV_FORM_MINUTES ? 3 : 0;
  if (!above)
    room[text.size++] = '~';
  return text;
}

/* Narrows a span to its rows from this second on, or to those before it. */
static void part_at(const mv_time_slicer *self, mv_time_span *span, int64_t second, bool above,
                    char room[MV_TIME_TEXT_SIZE]) {
  *(above ? &span->least : &span->greatest) = divider(self, span->forms, second, above, room);
  *(above ? &span->first : &span->last) = (mv_instant){second - !above, above ? 0 : MV_BILLION - 1};
}

static bool is_unwanted(mv_time_slicer *self, const mv_time_span *span, int64_t second,
                        bool above) {
  char room[MV_TIME_TEXT_SIZE];
  mv_time_span part = *span;
  part_at(self, &part, second, above, room);
  return test_all(self, &(rows){&part, above ? &span->greatest : &span->least, false}) ==
         MV_OUTSIDE;
}

/* A real stands for its instant only roughly. */
static int64_t slack_of(const mv_time_slicer *self, uint32_t forms) {
  return (forms & MV_FORM_REAL) || self->unit == MV_UNIT_JULIAN;
}

/* Bisects for the second that parts off the most unwanted rows at one end. */
static mv_instant wanted_end(mv_time_slicer *self, const mv_time_span *span, int64_t step,
                             bool above) {
  int64_t low = mv_floor_divide(span->first.seconds, step) + 1;
  int64_t high = mv_floor_divide(span->last.seconds, step);
  mv_instant end = above ? MV_DUSK : MV_DAWN;
  if (low > high || !is_unwanted(self, span, (above ? high : low) * step, above))
    return end;
  /* A bound that is written as the times are spares the search. */
  mv_time bound = mv_time_read(&self->range.ends[above], self->unit);
  int64_t guess = mv_floor_divide(bound.instant.seconds, step) + above;
  if (bound.form & span->forms & MV_FORMS_TIMED && self->range_count == self->condition_count &&
      guess >= low && guess <= high && is_unwanted(self, span, guess * step, above))
    return (mv_instant){guess * step, 0};
  while (low <= high) {
    int64_t middle = low + (high - low) / 2;
    bool unwanted = is_unwanted(self, span, middle * step, above);
    if (unwanted)
      end = (mv_instant){middle * step, 0};
    if (unwanted == above)
      high = middle - 1;
    else
      low = middle + 1;
  }
  return end;
}

static mv_interval wanted(mv_slicer *slicer, const mv_time_span *span) {
  mv_time_slicer *self = (mv_time_slicer *)slicer;
  int64_t step = resolution_of(span->forms);
  if (!self->condition_count || !mv_span_is_timed(span) || !step)
    return MV_ALL_TIME;
  mv_interval kept = {wanted_end(self, span, step, false), wanted_end(self, span, step, true)};
  int64_t slack = slack_of(self, span->forms);
  kept.from.seconds -= slack;
  kept.to.seconds += slack;
  return kept;
}

/* Judges the seconds around a row as if they were a span. The reach grows while that succeeds. */
static void offer_lease(mv_time_slicer *self, const mv_time *time, const mv_value *stored,
                        uint32_t slot) {
  enum { LONGEST_REACH = 1 << 20 };
  /* The years 1000 to 9000, so that all the text has four digits for them. */
  const int64_t earliest = -30610224000, latest = 221845392000;
  int64_t step = resolution_of(time->form), second = time->instant.seconds;
  if (!step || second < earliest || second > latest)
    return;
  int64_t slack = slack_of(self, time->form), start = mv_floor_divide(second, step);
  int64_t first = (start - self->reach / 8 - slack) * step,
          end = (start + self->reach + 1 + slack) * step;
  char rooms[2][MV_TIME_TEXT_SIZE];
  mv_time_span around = {.forms = time->form, .rows = 2};
  part_at(self, &around, first, true, rooms[0]);
  part_at(self, &around, end, false, rooms[1]);
  bool holds = slot_of(self, &(rows){&around, stored, false}) == slot;
  if (holds)
    self->slicer.lease = (mv_lease){time->form, first + slack, end - slack};
  self->reach = !holds                        ? self->reach / 4
                : self->reach < LONGEST_REACH ? self->reach * 2 + 1
                                              : self->reach;
}

static uint32_t place(mv_slicer *slicer, const mv_time *time, const mv_value *values, mv_status *) {
  mv_time_slicer *self = (mv_time_slicer *)slicer;
  const mv_time_span span = {time->form, 1, time->instant, time->instant, values[0], values[0]};
  uint32_t slot = slot_of(self, &(rows){&span, values, true});
  if (slot == MV_CUT)
    return MV_OUTSIDE;
  /* Where rows are shuffled, a lease would cost more than it saves. */
  if (time->form & MV_FORMS_UNTIMED || !(self->condition_count + self->expression_count))
    slicer->lease = (mv_lease){time->form, INT64_MIN, INT64_MAX};
  else if (slot == self->last_slot && time->form & MV_FORMS_TIMED)
    offer_lease(self, time, values, slot);
  self->last_slot = slot;
  return slot;
}

void mv_time_slicer_open(mv_time_slicer *slicer) {
  slicer->slicer.judge = judge;
  slicer->slicer.wanted = wanted;
  slicer->slicer.place = place;
  for (size_t i = 0; i < slicer->condition_count; i++) {
    slicer->terms[i].in_range = mv_steps_narrow(&slicer->terms[i].steps, &slicer->range);
    slicer->range_count += slicer->terms[i].in_range;
  }
}

size_t mv_time_slot_count(const mv_time_slicer *slicer) {
  if (slicer->expression_count == 1)
    return mv_dictionary_count(&slicer->terms[slicer->condition_count].values);
  return slicer->expression_count ? mv_dictionary_count(&slicer->slots) : 1;
}

mv_value mv_time_slot_value(const mv_time_slicer *slicer, size_t slot, size_t expression) {
  uint32_t number = (uint32_t)slot;
  if (slicer->expression_count > 1)
    memcpy(&number, mv_dictionary_entry(&slicer->slots, slot).data + expression * sizeof number,
           sizeof number);
  const mv_time_term *term = &slicer->terms[slicer->condition_count + expression];
  mv_reader reader = mv_reader_of(mv_dictionary_entry(&term->values, number));
  return mv_get_value(&reader);
}

void mv_time_slicer_free(mv_time_slicer *slicer) {
  for (size_t i = 0; slicer->terms && i < slicer->condition_count + slicer->expression_count; i++) {
    mv_dictionary_free(&slicer->terms[i].values);
    mv_dictionary_free(&slicer->terms[i].signatures);
    sqlite3_free(slicer->terms[i].answers.items);
  }
  mv_dictionary_free(&slicer->slots);
  mv_buffer_free(&slicer->numbers);
  mv_buffer_free(&slicer->scratch);
}
