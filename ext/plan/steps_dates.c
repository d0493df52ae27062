/* Follows SQLite's date functions through their modifiers. A modifier that SQLite rejects makes
 * every result NULL, so it does no harm to accept too much here. */
#include "plan/steps_compiler.h"

#include "sql/expr.h"
#include "time/cursor.h"

#include <math.h>

typedef mv_steps_compiler compiler;

/* A call of a date function, as far as it has been followed. */
typedef struct date_call {
  const mv_expr *expr;
  size_t time;     /* its operand that is the time; modifiers come after */
  mv_value format; /* as strftime() would be given it */
  mv_field field;  /* the finest that shows in the result */
  bool lost;       /* the moment decides the result, but is not the one that it shows */
} date_call;

typedef enum modifier_kind { UNKNOWN, READING, SHIFT, MONTHS, LOCAL, START, WEEKDAY } modifier_kind;

typedef struct modifier {
  modifier_kind kind;
  int64_t number;
} modifier;

static mv_field field_of(uint8_t letter) {
  static const char *const letters[] = {[MV_FIELD_SECOND] = "STs",  [MV_FIELD_MINUTE] = "MR",
                                        [MV_FIELD_HOUR] = "HIklpP", [MV_FIELD_DAY] = "deFjwuWUVGg",
                                        [MV_FIELD_MONTH] = "m",     [MV_FIELD_YEAR] = "Y%"};
  for (mv_field field = MV_FIELD_SECOND; letter && field <= MV_FIELD_YEAR; field++) {
    if (strchr(letters[field], letter))
      return field;
  }
  return MV_FIELD_MILLISECOND;
}

static bool open_call(const compiler *self, const mv_expr *expr, date_call *call) {
  static const char *const formats[][2] = {{"date", "%Y-%m-%d"}, {"datetime", "%Y-%m-%d %H:%M:%S"},
                                           {"time", "%H:%M:%S"}, {"unixepoch", "%s"},
                                           {"julianday", "%J"},  {"strftime", nullptr}};
  size_t i = 0;
  while (i < MV_COUNT(formats) && !mv_steps_is_call(self, expr, formats[i][0]))
    i++;
  if (i == MV_COUNT(formats))
    return false;
  *call = (date_call){expr, !formats[i][1], mv_string(formats[i][1]), MV_FIELD_YEAR, false};
  mv_argument format = {.plain = call->format};
  if (expr->operands.count <= call->time ||
      (call->time &&
       !mv_steps_constant(self, mv_operand(expr, 0), mv_string("%Y-%m-%d %H"), &format)))
    return false;
  call->format = format.plain;
  mv_bytes text = mv_value_bytes(&call->format);
  for (size_t at = 0; at + 1 < text.size; at++) {
    mv_field field = text.data[at] == '%' ? field_of(text.data[++at]) : MV_FIELD_YEAR;
    call->field = field < call->field ? field : call->field;
  }
  return call->format.type == MV_TEXT;
}

static bool has_format(const date_call *call, const char *format) {
  mv_value text = mv_string(format);
  return mv_value_identical(&call->format, &text);
}

/* '+3 days', '-5.5 hours' or '+05:30'. Only shifts by whole seconds are followed. */
static modifier read_shift(mv_bytes text) {
  static const struct {
    const char *name;
    int64_t seconds;
  } units[] = {{"second", 1},   {"minute", MV_MINUTE}, {"hour", MV_HOUR},
               {"day", MV_DAY}, {"month", 0},          {"year", 0}};
  mv_cursor cursor = {text.data, text.data + text.size};
  mv_decimal amount;
  if (!mv_cursor_decimal(&cursor, &amount) || amount.huge || amount.whole > 1000000000)
    return (modifier){};
  int64_t sign = amount.negative ? -1000 : 1000, whole = (int64_t)amount.whole;
  if (mv_cursor_take(&cursor, ':')) {
    int64_t minutes = mv_cursor_digits(&cursor, 60);
    bool valid = minutes >= 0 && minutes < 60 && whole < 24 && mv_cursor_done(&cursor);
    return (modifier){valid ? SHIFT : UNKNOWN, valid ? sign * (whole * 60 + minutes) * 60 : 0};
  }
  mv_cursor_skip_spaces(&cursor);
  mv_bytes word = mv_cursor_word(&cursor);
  word.size -= word.size && (word.data[word.size - 1] | 0x20) == 's';
  /* Quarters are exact in SQLite's arithmetic too. */
  const uint64_t quarter = MV_DECIMAL_SCALE / 4;
  for (size_t i = 0; i < MV_COUNT(units) && mv_cursor_done(&cursor); i++) {
    int64_t seconds = units[i].seconds;
    if (mv_word_is(word, units[i].name) && !(amount.fraction % quarter) &&
        (!amount.fraction || seconds > 1))
      return (modifier){seconds ? SHIFT : MONTHS,
                        sign *
                            (whole * seconds + (int64_t)(amount.fraction / quarter) * seconds / 4)};
  }
  return (modifier){};
}

static modifier modifier_at(const compiler *self, const date_call *call, size_t index) {
  static const struct {
    const char *text;
    modifier meaning;
  } words[] = {
      {"unixepoch", {READING, MV_READ_UNIX}},   {"julianday", {READING, MV_READ_JULIAN}},
      {"auto", {READING, MV_READ_EITHER}},      {"localtime", {LOCAL, 0}},
      {"start of day", {START, MV_FIELD_DAY}},  {"start of month", {START, MV_FIELD_MONTH}},
      {"start of year", {START, MV_FIELD_YEAR}}};
  mv_argument given;
  if (index >= call->expr->operands.count ||
      !mv_steps_constant(self, mv_operand(call->expr, index), mv_string("+1 hour"), &given) ||
      given.plain.type != MV_TEXT)
    return (modifier){};
  mv_bytes text = mv_value_bytes(&given.plain);
  for (size_t i = 0; i < MV_COUNT(words); i++) {
    if (mv_word_is(text, words[i].text))
      return words[i].meaning;
  }
  enum { DAY_AT = sizeof "weekday" };
  if (text.size == DAY_AT + 1 && mv_word_is((mv_bytes){text.data, DAY_AT}, "weekday ") &&
      text.data[DAY_AT] >= '0' && text.data[DAY_AT] <= '6')
    return (modifier){WEEKDAY, text.data[DAY_AT] - '0'};
  return read_shift(text);
}

static bool truncate_to(compiler *self, mv_field field) {
  mv_steps_coarsen(self, (double)mv_field_seconds(field));
  return mv_steps_add(self, (mv_operation){.code = MV_DO_TRUNCATE, .number = field});
}

/* Whether the modifiers from this one on only move between days, and keep or clear the time. */
static bool moves_by_days(const compiler *self, const date_call *call, size_t index) {
  for (; index < call->expr->operands.count; index++) {
    modifier next = modifier_at(self, call, index);
    if (next.kind != MONTHS && next.kind != START && next.kind != WEEKDAY &&
        (next.kind != SHIFT || next.number % MV_DAY_MILLISECONDS))
      return false;
  }
  return true;
}

/* Stops at a modifier that is not followed. The moment so far must then decide the result. */
static bool stop_at(compiler *self, date_call *call, size_t index) {
  for (size_t i = index; i < call->expr->operands.count; i++) {
    mv_argument ignored;
    if (!mv_steps_constant(self, mv_operand(call->expr, i), (mv_value){}, &ignored))
      return false;
  }
  call->lost = true;
  if (moves_by_days(self, call, index))
    return truncate_to(self, call->field < MV_FIELD_DAY ? call->field : MV_FIELD_DAY);
  return self->grain > 1 && mv_steps_add(self, (mv_operation){.code = MV_DO_UNMARKED});
}

/* A move to a weekday keeps the order of days, but not that of the times within them. */
static bool follow_weekday(compiler *self, date_call *call, size_t index, int64_t weekday) {
  if (call->field < MV_FIELD_DAY || !moves_by_days(self, call, index))
    return stop_at(self, call, index);
  mv_steps_shift(self, MV_DAY);
  mv_steps_coarsen(self, MV_WEEK);
  return truncate_to(self, MV_FIELD_DAY) &&
         mv_steps_add(self, (mv_operation){.code = MV_DO_WEEKDAY, .number = weekday});
}

static bool follow_modifier(compiler *self, date_call *call, size_t index) {
  modifier next = modifier_at(self, call, index);
  switch (next.kind) {
  case SHIFT:
    mv_steps_shift(self, (double)next.number / 1000);
    return mv_steps_add(self, (mv_operation){.code = MV_DO_SHIFT, .number = next.number});
  case LOCAL:
    /* Versions differ on what a second 'localtime' does. */
    for (size_t i = call->time + 1; i < index; i++) {
      if (modifier_at(self, call, i).kind == LOCAL)
        return false;
    }
    mv_steps_shift(self, MV_HOUR);
    return mv_steps_add(self, (mv_operation){.code = MV_DO_LOCAL});
  case START:
    return truncate_to(self, (mv_field)next.number);
  case WEEKDAY:
    return follow_weekday(self, call, index, next.number);
  default:
    return stop_at(self, call, index);
  }
}

/* Leads to the moment that the result shows, cut to its finest field, unless the call is `lost`. */
static bool follow_call(compiler *self, date_call *call) {
  const mv_expr *time = mv_operand(call->expr, call->time);
  modifier first = modifier_at(self, call, call->time + 1);
  size_t index = call->time + 1 + (first.kind == READING);
  date_call inner;
  if (open_call(self, time, &inner) &&
      (has_format(&inner, "%Y-%m-%d") || has_format(&inner, "%Y-%m-%d %H:%M:%S"))) {
    if (first.kind == READING || !follow_call(self, &inner) || inner.lost)
      return false;
  } else if (!mv_steps_follow(self, time) ||
             !mv_steps_add(self, (mv_operation){.code = MV_DO_MOMENT,
                                                .number = first.kind == READING ? first.number
                                                                                : MV_READ_PLAIN})) {
    return false;
  }
  self->from_dates = true;
  if (self->input->unit == MV_UNIT_JULIAN && self->grain == 1)
    self->phase = 0;
  for (; index < call->expr->operands.count && !call->lost; index++) {
    if (!follow_modifier(self, call, index))
      return false;
  }
  return call->lost || truncate_to(self, call->field);
}

bool mv_steps_follow_date(compiler *self, const mv_expr *expr) {
  date_call call;
  if (!open_call(self, expr, &call))
    return false;
  bool julian = mv_is_call(expr, "julianday");
  if (!(julian || has_format(&call, "%s")) || !follow_call(self, &call) || call.lost)
    return false;
  self->scale = julian ? MV_DAY : 1;
  self->integral = !julian;
  mv_steps_shift(self, julian ? MV_DAY / 2.0 : 0);
  mv_opcode code = julian ? MV_DO_JULIAN : call.time ? MV_DO_DIGITS : MV_DO_SECONDS;
  return mv_steps_add(self, (mv_operation){.code = code});
}

/* How far a bound is written as the format would write some moment. Earlier moments than the
 * `stretch` that it stands for give lesser text, and later ones greater. */
typedef struct agreement {
  mv_field field; /* the last one in common */
  bool final;     /* what follows decides alike for all the moments of the stretch */
  int64_t first, last;
} agreement;

static bool read_field(mv_cursor *bound, int width, int least, int greatest, int *number) {
  int read = 0;
  for (int i = 0; i < width; i++, bound->at++) {
    if (!mv_cursor_at_digit(bound))
      return false;
    read = read * 10 + (*bound->at - '0');
  }
  if (read >= least && read <= greatest)
    *number = read;
  return read >= least && read <= greatest;
}

static bool agree(mv_bytes format_text, mv_bytes bound_text, agreement *common) {
  static const struct {
    char letter;
    int width, least, greatest;
  } fields[] = {{'Y', 4, 200, 9800}, {'m', 2, 1, 12}, {'d', 2, 1, 31},
                {'H', 2, 0, 23},     {'M', 2, 0, 59}, {'S', 2, 0, 59}};
  mv_cursor format = {format_text.data, format_text.data + format_text.size};
  mv_cursor bound = {bound_text.data, bound_text.data + bound_text.size};
  int parts[] = {0, 1, 1, 0, 0, 0};
  size_t count = 0;
  while (!mv_cursor_done(&format) && !mv_cursor_done(&bound) && count < MV_COUNT(fields)) {
    if (!mv_cursor_take(&format, '%')) {
      if (!mv_cursor_take(&bound, (char)*format.at++)) {
        common->final = true;
        break;
      }
      continue;
    }
    int greatest = count == 2 ? mv_days_in_month(parts[0], parts[1]) : fields[count].greatest;
    if (!mv_cursor_take(&format, fields[count].letter) ||
        !read_field(&bound, fields[count].width, fields[count].least, greatest, &parts[count]))
      break;
    count++;
    common->final = mv_cursor_done(&bound);
  }
  if (!count)
    return false;
  common->field = (mv_field)(MV_FIELD_YEAR + 1 - count);
  int64_t days = mv_days_of((mv_date){parts[0], parts[1], parts[2]});
  common->first = (((days * 24 + parts[3]) * 60 + parts[4]) * 60 + parts[5]) * 1000;
  common->last =
      mv_truncate_moment(common->first + mv_field_seconds(common->field) * 1500, common->field);
  return true;
}

/* Far from the bound the clock's offset does not matter, and must not show in the signature. */
static void clamp_before_local(compiler *self, const agreement *common) {
  size_t count = self->steps.operations.count;
  mv_operation *end = self->steps.operations.items + count;
  if (count < 2 || end[-2].code != MV_DO_LOCAL || end[-1].code != MV_DO_TRUNCATE)
    return;
  const mv_operation local = end[-2], truncation = end[-1];
  int64_t margin = (mv_field_seconds((mv_field)truncation.number) + 2 * MV_DAY) * 1000;
  end[-2] = (mv_operation){
      .code = MV_DO_CLAMP, .number = common->first - margin, .limit = common->last + margin};
  end[-1] = local;
  mv_steps_add(self, truncation);
}

static bool is_printable(const date_call *call) {
  mv_bytes text = mv_value_bytes(&call->format);
  for (size_t at = 0; at < text.size; at++) {
    bool is_field = text.data[at] == '%';
    at += is_field;
    if (at == text.size || !text.data[at] || text.data[at] >= 0x80 ||
        (is_field && !strchr(MV_PRINTED_LETTERS, text.data[at])))
      return false;
  }
  return !call->lost && text.size <= MV_LONGEST_FORMAT;
}

bool mv_steps_pin_date(compiler *self, const mv_expr *expr, const mv_expr *bound) {
  date_call call;
  if (!open_call(self, expr, &call) || !follow_call(self, &call))
    return false;
  self->format = is_printable(&call) ? call.format : (mv_value){};
  if (!bound)
    return mv_steps_emit(self, MV_DO_EMIT_MOMENT);
  mv_argument given;
  agreement common = {};
  if (call.lost || !mv_steps_constant(self, bound, mv_string("2000"), &given) ||
      given.plain.type != MV_TEXT ||
      !agree(mv_value_bytes(&call.format), mv_value_bytes(&given.plain), &common))
    return false;
  clamp_before_local(self, &common);
  return mv_steps_add(self, (mv_operation){.code = MV_DO_CLAMP,
                                           .number = common.first - 1,
                                           .limit = common.last}) &&
         (!common.final || truncate_to(self, common.field)) &&
         mv_steps_add(self, (mv_operation){.code = MV_DO_EMIT_MOMENT});
}
