/* Runs a program at the ends of a span. */
#include "plan/operation.h"

#include <math.h>
#include <stdckdint.h>

static constexpr double JULIAN_LIMIT = 5373484.499999;

/* The years 100 to 9899, whose moments all versions of SQLite treat alike. */
static constexpr int64_t FIRST_MOMENT = -59011459200000;
static constexpr int64_t LAST_MOMENT = 250246627200000;

/* Equal offsets at both ends of a longer time do not show that the clock was left alone. */
static constexpr int64_t STEADY_CLOCK = 8 * MV_DAY_MILLISECONDS;

/* One end of a span. What is not known of all the span's rows is NULL or false. */
typedef struct point {
  mv_value value;  /* what a comparison sees */
  mv_value number; /* what arithmetic sees */
  bool is_iso;
  mv_instant instant; /* of ISO text */
  bool has_moment;
  int64_t moment;
} point;

typedef struct run {
  const mv_steps *steps;
  uint32_t forms;
  int64_t first_local, last_local; /* the moments that 'localtime' was applied to */
  mv_signature *signature;
  point at;
} run;

int64_t mv_truncate_moment(int64_t moment, mv_field field) {
  if (field == MV_FIELD_MILLISECOND)
    return moment;
  if (field <= MV_FIELD_DAY)
    return moment - mv_floor_modulo(moment, mv_field_seconds(field) * 1000);
  mv_date date = mv_date_of(mv_floor_divide(moment, MV_DAY_MILLISECONDS));
  return mv_days_of((mv_date){date.year, field == MV_FIELD_YEAR ? 1 : date.month, 1}) *
         MV_DAY_MILLISECONDS;
}

static bool emit(run *self, int64_t word) {
  if (self->signature->count == MV_MAX_SIGNATURE)
    return false;
  self->signature->words[self->signature->count++] = word;
  return true;
}

static bool set_number(run *self, mv_value number) {
  self->at = (point){.value = number, .number = number};
  return number.type == MV_INTEGER || isfinite(number.real);
}

static bool to_integer(const mv_value *number, int64_t *integer) {
  if (number->type == MV_REAL && !(fabs(number->real) < 0x1p62))
    return false;
  *integer = number->type == MV_REAL ? (int64_t)number->real : number->integer;
  return true;
}

/* An integer that overflows turns into a real in SQLite, and has no signature here. */
MV_INLINE bool calculate(mv_opcode code, int64_t *number, int64_t operand) {
  if (code == MV_DO_ADD)
    return !ckd_add(number, *number, operand);
  if (code == MV_DO_SUBTRACT)
    return !ckd_sub(number, *number, operand);
  if (code == MV_DO_MULTIPLY)
    return !ckd_mul(number, *number, operand);
  if (operand == 0 || *number == INT64_MIN)
    return false;
  *number = code == MV_DO_DIVIDE ? *number / operand : *number - *number % operand;
  return true;
}

static bool remainder_of(run *self, const mv_value *left, const mv_value *right) {
  int64_t dividend, divisor;
  if (!to_integer(left, &dividend) || !to_integer(right, &divisor) || divisor <= 0)
    return false;
  bool whole = left->type == MV_INTEGER && right->type == MV_INTEGER;
  int64_t rest = dividend % divisor;
  return emit(self, dividend / divisor) &&
         set_number(self, whole ? mv_integer(rest) : mv_real((double)rest));
}

static bool arithmetic(run *self, const mv_operation *operation) {
  const mv_value *left = &self->at.number, *right = &operation->value;
  if (!mv_is_number(left))
    return false;
  int64_t integer;
  switch (operation->code) {
  case MV_DO_TO_INTEGER:
    return to_integer(left, &integer) && set_number(self, mv_integer(integer));
  case MV_DO_TO_REAL:
    return set_number(self, mv_real(mv_value_double(left)));
  case MV_DO_FLOOR:
    return set_number(self, left->type == MV_REAL ? mv_real(floor(left->real)) : *left);
  case MV_DO_CEILING:
    return set_number(self, left->type == MV_REAL ? mv_real(ceil(left->real)) : *left);
  case MV_DO_ROUND: {
    double real = mv_value_double(left);
    return fabs(real) < 0x1p50 &&
           set_number(self, mv_real((double)(int64_t)(real + (real < 0 ? -0.5 : 0.5))));
  }
  case MV_DO_REMAINDER:
    return remainder_of(self, left, right);
  default:
    break;
  }
  if (left->type == MV_INTEGER && right->type == MV_INTEGER) {
    integer = left->integer;
    return calculate(operation->code, &integer, right->integer) &&
           set_number(self, mv_integer(integer));
  }
  double a = mv_value_double(left), b = mv_value_double(right);
  if (operation->code == MV_DO_ROUND_DOWN || (operation->code == MV_DO_DIVIDE && b == 0))
    return false;
  return set_number(self, mv_real(operation->code == MV_DO_ADD        ? a + b
                                  : operation->code == MV_DO_SUBTRACT ? a - b
                                  : operation->code == MV_DO_MULTIPLY ? a * b
                                                                      : a / b));
}

static bool is_moment(int64_t moment) {
  return moment >= FIRST_MOMENT && moment < LAST_MOMENT;
}

static bool set_moment(run *self, int64_t moment) {
  self->at = (point){.has_moment = true, .moment = moment};
  return is_moment(moment);
}

static bool time_bucket(run *self, mv_time_bucket *bucket) {
  mv_time time = self->at.is_iso ? (mv_time){self->at.instant, MV_FORM_ISO}
                                 : mv_time_read(&self->at.number, bucket->unit);
  if (!(time.form & MV_FORMS_TIMED))
    return false;
  if (!mv_interval_holds(&bucket->recent, time.instant))
    bucket->recent = mv_bucket_of(&bucket->grain, bucket->zone, time.instant);
  mv_instant start = bucket->recent.from;
  if (!self->at.is_iso)
    return set_number(self, mv_instant_number(start, bucket->unit));
  if (!set_moment(self, start.seconds * 1000) || start.nanoseconds)
    return false;
  self->at.is_iso = true;
  self->at.instant = start;
  self->at.value = mv_instant_text(start, self->signature->room);
  return true;
}

/* SQLite's own arithmetic, which rounds to the millisecond. */
static bool read_moment(run *self, mv_number_reading reading) {
  if (self->at.has_moment)
    return (reading == MV_READ_PLAIN || reading == MV_READ_EITHER) &&
           set_moment(self, self->at.moment);
  if (!mv_is_number(&self->at.number))
    return false;
  double number = mv_value_double(&self->at.number);
  bool julian = number >= 0 && number <= JULIAN_LIMIT;
  if (reading == MV_READ_EITHER && !emit(self, number < 0 ? -1 : !julian))
    return false;
  double milliseconds = reading == MV_READ_UNIX || (reading == MV_READ_EITHER && !julian)
                            ? number * 1000.0 + (double)MV_JULIAN_AT_1970
                            : number * (double)MV_DAY_MILLISECONDS;
  return fabs(milliseconds) < 0x1p52 &&
         set_moment(self, (int64_t)(milliseconds + 0.5) - MV_JULIAN_AT_1970);
}

static bool to_local(run *self) {
  int64_t moment = self->at.moment;
  self->first_local = moment < self->first_local ? moment : self->first_local;
  self->last_local = moment > self->last_local ? moment : self->last_local;
  if (self->last_local - self->first_local > STEADY_CLOCK)
    return false;
  mv_clock *clock = self->steps->clock;
  int64_t offset = clock->local_offset(clock, mv_floor_divide(moment, 1000));
  /* Some versions look up the nearest second. */
  if (moment % 1000 && clock->local_offset(clock, mv_floor_divide(moment, 1000) + 1) != offset)
    return false;
  return emit(self, offset) && set_moment(self, moment + offset * 1000);
}

static bool to_digits(run *self, int64_t seconds) {
  char *room = self->signature->room;
  sqlite3_snprintf(MV_TIME_TEXT_SIZE, room, "%lld", (long long)seconds);
  self->at = (point){.value = mv_string(room), .number = mv_integer(seconds)};
  return seconds >= 0 && emit(self, self->at.value.size);
}

static bool change_moment(run *self, const mv_operation *operation) {
  int64_t moment = self->at.moment, number = operation->number;
  switch (operation->code) {
  case MV_DO_SHIFT:
    return set_moment(self, moment + number);
  case MV_DO_LOCAL:
    return to_local(self);
  case MV_DO_TRUNCATE:
    return set_moment(self, mv_truncate_moment(moment, (mv_field)number));
  case MV_DO_WEEKDAY: {
    enum { WEEKDAY_OF_1970 = 4 };
    int64_t weekday = mv_floor_divide(moment, MV_DAY_MILLISECONDS) + WEEKDAY_OF_1970;
    return set_moment(self, moment + mv_floor_modulo(number - weekday, 7) * MV_DAY_MILLISECONDS);
  }
  case MV_DO_CLAMP:
    return set_moment(self, moment < number             ? number
                            : moment > operation->limit ? operation->limit
                                                        : moment);
  case MV_DO_UNMARKED:
    return !(self->forms & (MV_FORM_UTC_MARK | MV_FORM_OFFSET));
  case MV_DO_SECONDS:
    return set_number(self, mv_integer(mv_floor_divide(moment, 1000)));
  case MV_DO_DIGITS:
    return to_digits(self, mv_floor_divide(moment, 1000));
  default:
    return set_number(self,
                      mv_real((double)(moment + MV_JULIAN_AT_1970) / (double)MV_DAY_MILLISECONDS));
  }
}

/* Characters are bytes as long as they are ASCII. */
static bool cut_to_prefix(run *self, int64_t length) {
  mv_value text = self->at.value;
  if (text.type != MV_TEXT)
    return false;
  text.size = text.size < length ? text.size : (uint32_t)length;
  self->at = (point){.value = text};
  for (uint32_t i = 0; i < text.size; i++) {
    if (text.data[i] == 0 || text.data[i] >= 0x80)
      return false;
  }
  return true;
}

static bool emit_value(run *self) {
  const mv_value *value = &self->at.value;
  if (value->type != MV_TEXT)
    return mv_is_number(value) && emit(self, value->type) && emit(self, value->integer);
  bool fits = emit(self, -(int64_t)value->size);
  for (uint32_t i = 0; fits && i < value->size; i += 8) {
    int64_t word = 0;
    memcpy(&word, value->data + i, value->size - i < 8 ? value->size - i : 8);
    fits = emit(self, word);
  }
  return fits;
}

/* The word tells apart only those outcomes that the truth changes between. */
static bool compare(run *self, const mv_operation *operation) {
  if (self->at.value.type == MV_NULL)
    return false;
  int order = mv_value_compare(&self->at.value, &operation->value, nullptr);
  mv_outcome outcome = order < 0 ? MV_BELOW : order > 0 ? MV_ABOVE : MV_LEVEL;
  int64_t wanted = operation->number;
  bool truth = wanted & outcome;
  self->signature->truth &= truth;
  return emit(self, !(wanted & MV_BELOW) == !(wanted & MV_ABOVE) && wanted ? outcome : truth);
}

static bool perform(run *self, const mv_operation *operation, const point *start) {
  switch (operation->code) {
  case MV_DO_LOAD:
    self->at = *start;
    return true;
  case MV_DO_TIME_BUCKET:
    return time_bucket(self, operation->bucket);
  case MV_DO_MOMENT:
    return read_moment(self, (mv_number_reading)operation->number);
  case MV_DO_PREFIX:
    return cut_to_prefix(self, operation->number);
  case MV_DO_EMIT_VALUE:
    return emit_value(self);
  case MV_DO_EMIT_MOMENT:
    return emit(self, self->at.moment);
  case MV_DO_COMPARE:
    return compare(self, operation);
  default:
    return operation->code < MV_DO_MOMENT ? arithmetic(self, operation)
                                          : change_moment(self, operation);
  }
}

static bool sign_point(run *self, const point *start, mv_signature *signature) {
  self->signature = signature;
  signature->count = 0;
  signature->truth = true;
  for (size_t i = 0; i < self->steps->operations.count; i++) {
    if (!perform(self, &self->steps->operations.items[i], start))
      return false;
  }
  signature->value = self->at.value;
  return true;
}

/* Versions of SQLite round a fraction up, down, or just below its decimal value. */
static point iso_point(const mv_time_span *span, bool last) {
  mv_instant instant = last ? span->last : span->first;
  int64_t fraction = instant.nanoseconds / 1000000;
  if (instant.nanoseconds)
    fraction += last ? instant.nanoseconds % 1000000 >= 400000 : -(fraction > 0);
  return (point){.value = last ? span->greatest : span->least,
                 .is_iso = true,
                 .instant = instant,
                 .has_moment = !(span->forms & MV_FORM_IRREGULAR),
                 .moment = instant.seconds * 1000 + fraction};
}

/* Arithmetic treats integers and reals differently, so each kind gets its own two ends. */
static size_t number_points(const mv_time_span *span, point *points) {
  uint32_t kinds = span->forms & (MV_FORM_INTEGER | MV_FORM_REAL);
  if (span->least.type == span->greatest.type &&
      kinds == (span->least.type == MV_INTEGER ? MV_FORM_INTEGER : MV_FORM_REAL)) {
    points[0].number = span->least;
    points[1].number = span->greatest;
    return 2;
  }
  double least = mv_value_double(&span->least), greatest = mv_value_double(&span->greatest);
  if (!(least > -0x1p53 && greatest < 0x1p53))
    return 2;
  const mv_value ends[] = {mv_real(least), mv_real(greatest), mv_integer((int64_t)ceil(least)),
                           mv_integer((int64_t)floor(greatest))};
  size_t count = 0;
  for (size_t i = kinds & MV_FORM_REAL ? 0 : 2; i < (kinds & MV_FORM_INTEGER ? 4U : 2U); i++)
    points[count++] = (point){.value = ends[i], .number = ends[i]};
  return count;
}

static size_t points_of(const mv_time_span *span, mv_unit unit, point points[4]) {
  uint32_t kinds = span->forms & MV_FORMS_TIMED;
  if (kinds == MV_FORM_ISO) {
    points[0] = iso_point(span, false);
    points[1] = iso_point(span, true);
    return 2;
  }
  points[0] = (point){.value = span->least};
  points[1] = (point){.value = span->greatest};
  if (kinds == MV_FORM_NUMERIC_TEXT && !(span->forms & MV_FORM_IRREGULAR) &&
      unit != MV_UNIT_JULIAN) {
    points[0].number = mv_instant_number(span->first, unit);
    points[1].number = mv_instant_number(span->last, unit);
  }
  return kinds && mv_is_number(&span->least) && mv_is_number(&span->greatest)
             ? number_points(span, points)
             : 2;
}

/* A program that is `integral` needs none of a point but one integer. */
MV_INLINE bool run_on_integer(const mv_steps *steps, int64_t *number) {
  const mv_operation *last = &steps->operations.items[steps->operations.count - 1];
  for (const mv_operation *operation = steps->operations.items + 1; operation < last; operation++) {
    mv_opcode code = operation->code;
    if (code <= MV_DO_ROUND_DOWN && !calculate(code, number, operation->value.integer))
      return false;
    if (code < MV_DO_MOMENT)
      continue;
    if (code == MV_DO_TRUNCATE)
      *number = mv_truncate_moment(*number, (mv_field)operation->number);
    else if (code == MV_DO_SHIFT)
      *number += operation->number;
    else if (!calculate(MV_DO_MULTIPLY, number, 1000))
      return false;
    if (!is_moment(*number))
      return false;
  }
  return true;
}

static bool sign_integers(const mv_steps *steps, int64_t least, int64_t greatest,
                          mv_signature *signature) {
  if (!run_on_integer(steps, &least) || !run_on_integer(steps, &greatest))
    return false;
  signature->count = 0;
  if (steps->operations.items[steps->operations.count - 1].code == MV_DO_EMIT_VALUE)
    signature->words[signature->count++] = MV_INTEGER;
  signature->words[signature->count++] = least;
  signature->value = mv_integer(least);
  return least == greatest;
}

bool mv_steps_sign(const mv_steps *steps, const mv_time_span *span, mv_signature *signature) {
  if (!steps->known)
    return false;
  if (steps->integral && (span->forms & MV_FORMS_TIMED) == MV_FORM_INTEGER &&
      span->least.type == MV_INTEGER && span->greatest.type == MV_INTEGER)
    return sign_integers(steps, span->least.integer, span->greatest.integer, signature);
  point points[4];
  size_t count = points_of(span, steps->unit, points);
  if (span->rows == 1 && !(span->forms & MV_FORM_FRACTION))
    count = 1;
  run self = {
      .steps = steps, .forms = span->forms, .first_local = LAST_MOMENT, .last_local = FIRST_MOMENT};
  if (!sign_point(&self, &points[0], signature))
    return false;
  for (size_t i = 1; i < count; i++) {
    mv_signature other;
    if (!sign_point(&self, &points[i], &other) || other.count != signature->count ||
        memcmp(other.words, signature->words, other.count * sizeof *other.words) != 0)
      return false;
  }
  return true;
}
