/* Finds the ordered parts of an expression: arithmetic, prefixes and comparisons. */
#include "plan/steps_compiler.h"

#include "sql/expr.h"
#include "sql/typing.h"

#include <math.h>

enum { LONGEST_PREFIX = 64 };

typedef mv_steps_compiler compiler;

bool mv_steps_add(compiler *self, mv_operation operation) {
  return MV_ARENA_PUSH(self->arena, self->steps.operations, operation, self->status);
}

static int64_t common_divisor(int64_t a, int64_t b) {
  return b ? common_divisor(b, a % b) : a;
}

static int64_t whole_seconds(double seconds) {
  seconds = fabs(seconds);
  return seconds < 1e12 ? llround(seconds) : 0;
}

void mv_steps_coarsen(compiler *self, double seconds) {
  int64_t grain = whole_seconds(seconds);
  self->grain = grain > self->grain ? grain : self->grain;
}

void mv_steps_shift(compiler *self, double seconds) {
  self->phase = common_divisor(self->phase, whole_seconds(seconds));
}

void mv_pace_merge(mv_pace *into, mv_pace from) {
  if (from.width && (!into->width || from.width < into->width))
    into->width = from.width;
  into->alignment = common_divisor(into->alignment, from.alignment);
}

static void note_width(compiler *self, int64_t width) {
  int64_t alignment = common_divisor(self->phase, width % MV_MEAN_MONTH ? width : MV_DAY);
  mv_pace_merge(&self->steps.pace, (mv_pace){width, alignment});
}

bool mv_steps_emit(compiler *self, mv_opcode code) {
  note_width(self, self->grain);
  return mv_steps_add(self, (mv_operation){.code = code});
}

static bool reads_time(const compiler *self, const mv_expr *expr) {
  return mv_expr_sources(expr, self->input->base->core) >> self->input->base->index & 1;
}

bool mv_steps_constant(const compiler *self, const mv_expr *expr, mv_value guess,
                       mv_argument *constant) {
  const mv_steps_input *input = self->input;
  if (input->clock) {
    bool given = expr->kind == MV_EXPR_PARAMETER && (size_t)expr->number <= input->argument_count;
    if (given)
      *constant = input->arguments[expr->number - 1];
    return given;
  }
  mv_value value;
  if (!mv_expr_literal(expr, &value))
    value = guess;
  *constant = (mv_argument){value, mv_is_number(&value) ? value : guess, value};
  return !reads_time(self, expr);
}

bool mv_steps_is_call(const compiler *self, const mv_expr *expr, const char *name) {
  if (!mv_is_call(expr, name))
    return false;
  mv_catalog *catalog = self->input->catalog;
  const mv_function *function =
      catalog->function(catalog, name, (int)expr->operands.count, self->status);
  if (!function)
    return false;
  /* Ours is told from an application's by its flags. */
  return strcmp(name, "time_bucket") == 0 ? function->innocuous && function->deterministic
                                          : function->built_in;
}

static bool load(compiler *self, const mv_expr *column) {
  static const double scales[] = {[MV_UNIT_MILLISECONDS] = 1e-3,
                                  [MV_UNIT_MICROSECONDS] = 1e-6,
                                  [MV_UNIT_NANOSECONDS] = 1e-9,
                                  [MV_UNIT_JULIAN] = MV_DAY};
  mv_unit unit = self->input->unit;
  self->scale = unit > MV_UNIT_SECONDS ? scales[unit] : 1;
  self->grain = 1;
  self->phase = unit == MV_UNIT_JULIAN ? MV_DAY / 2 : 0;
  self->integral = unit != MV_UNIT_JULIAN && mv_expr_typing(column).affinity != MV_AFFINITY_REAL;
  self->cyclic = self->from_dates = false;
  return mv_steps_add(self, (mv_operation){.code = MV_DO_LOAD});
}

static bool apply(compiler *self, mv_opcode code, const mv_expr *operand) {
  mv_argument constant;
  double guess = code == MV_DO_DIVIDE && self->scale < 1 ? 1 / self->scale : 1;
  if (!mv_steps_constant(self, operand, mv_integer((int64_t)(guess * MV_HOUR)), &constant) ||
      !mv_is_number(&constant.numeric))
    return false;
  double size = fabs(mv_value_double(&constant.numeric));
  self->integral &= constant.numeric.type == MV_INTEGER;
  if (code == MV_DO_ADD || code == MV_DO_SUBTRACT) {
    mv_steps_shift(self, size * self->scale);
  } else if (code == MV_DO_MULTIPLY || code == MV_DO_DIVIDE) {
    self->scale *= code == MV_DO_DIVIDE || size == 0 ? size : 1 / size;
    mv_steps_coarsen(self, code == MV_DO_DIVIDE && self->integral ? self->scale : 0);
  } else if (code == MV_DO_ROUND_DOWN) {
    mv_steps_coarsen(self, self->integral ? size * self->scale : 0);
  } else {
    self->cyclic = true;
    mv_steps_shift(self, size * self->scale);
  }
  return mv_steps_add(self, (mv_operation){.code = code, .value = constant.numeric});
}

static bool follow_operator(compiler *self, const mv_expr *expr, mv_opcode code) {
  const mv_expr *left = mv_operand(expr, 0), *right = mv_operand(expr, 1);
  if (code == MV_DO_SUBTRACT && right->kind == MV_EXPR_REMAINDER &&
      mv_expr_equal(left, mv_operand(right, 0)))
    return mv_steps_follow(self, left) && apply(self, MV_DO_ROUND_DOWN, mv_operand(right, 1));
  if (reads_time(self, left))
    return mv_steps_follow(self, left) && apply(self, code, right);
  if (code == MV_DO_DIVIDE || code == MV_DO_REMAINDER || !mv_steps_follow(self, right))
    return false;
  if (code != MV_DO_SUBTRACT)
    return apply(self, code, left);
  return mv_steps_add(self, (mv_operation){.code = MV_DO_MULTIPLY, .value = mv_integer(-1)}) &&
         apply(self, MV_DO_ADD, left);
}

static bool follow_conversion(compiler *self, const mv_expr *expr, mv_opcode code) {
  if (!mv_steps_follow(self, mv_operand(expr, 0)))
    return false;
  mv_steps_coarsen(self, code == MV_DO_TO_REAL ? 0 : self->scale);
  mv_steps_shift(self, code == MV_DO_ROUND && !self->integral ? self->scale / 2 : 0);
  self->integral =
      code == MV_DO_TO_INTEGER || (code != MV_DO_TO_REAL && code != MV_DO_ROUND && self->integral);
  return mv_steps_add(self, (mv_operation){.code = code});
}

static bool follow_time_bucket(compiler *self, const mv_expr *call) {
  enum { GRAIN, TIME, ZONE, UNIT, ARGUMENTS };
  mv_argument given[ARGUMENTS] = {};
  if (call->operands.count > ARGUMENTS || !mv_steps_follow(self, mv_operand(call, TIME)))
    return false;
  for (size_t i = 0; i < call->operands.count; i++) {
    mv_value guess = mv_string(i == GRAIN ? "1h" : nullptr);
    if (i != TIME && !mv_steps_constant(self, mv_operand(call, i), guess, &given[i]))
      return false;
  }
  mv_time_bucket *bucket = MV_NEW(self->arena, mv_time_bucket, 1, self->status);
  mv_clock *clock = self->input->clock;
  const mv_value *zone = &given[ZONE].plain, *unit = &given[UNIT].plain;
  mv_status refusal = {};
  bool valid =
      bucket && given[GRAIN].plain.type != MV_NULL &&
      mv_grain_parse(&given[GRAIN].plain, &bucket->grain, &refusal) &&
      (unit->type == MV_NULL || mv_unit_parse(mv_value_bytes(unit), &bucket->unit, &refusal)) &&
      (zone->type == MV_NULL || !clock ||
       (zone->type == MV_TEXT && clock->zone(clock, mv_value_bytes(zone), &bucket->zone)));
  mv_status_clear(&refusal);
  if (!valid)
    return false;
  mv_steps_coarsen(self, (double)bucket->grain.length.seconds);
  mv_steps_shift(self, zone->type != MV_NULL                  ? MV_HOUR
                       : bucket->grain.kind == MV_GRAIN_FIXED ? 0
                                                              : MV_DAY);
  return mv_steps_add(self, (mv_operation){.code = MV_DO_TIME_BUCKET, .bucket = bucket});
}

static bool take_prefix(compiler *self, const mv_expr *text, int64_t length) {
  /* Where the fields of YYYY-MM-DD HH:MM end, and their first digits. */
  static const struct {
    int64_t length, seconds;
  } ends[] = {{5, MV_MEAN_YEAR}, {8, MV_MEAN_MONTH}, {11, MV_DAY},    {12, 2 * MV_HOUR},
              {14, MV_HOUR},     {15, 600},          {17, MV_MINUTE}, {18, 10}};
  if (text->kind != MV_EXPR_COLUMN || length > LONGEST_PREFIX || !mv_steps_follow(self, text))
    return false;
  for (size_t i = 0; i < MV_COUNT(ends); i++)
    mv_steps_coarsen(self, length <= ends[i].length ? (double)ends[i].seconds : 0);
  return mv_steps_add(self, (mv_operation){.code = MV_DO_PREFIX, .number = length});
}

/* Leads to the prefix that the result is the end of. With `whole`, it must be all of it. */
static bool follow_substr(compiler *self, const mv_expr *call, bool whole) {
  mv_argument start, length;
  if (!(mv_steps_is_call(self, call, "substr") || mv_steps_is_call(self, call, "substring")) ||
      call->operands.count != 3 ||
      !mv_steps_constant(self, mv_operand(call, 1), mv_integer(1), &start) ||
      !mv_steps_constant(self, mv_operand(call, 2), mv_integer(13), &length) ||
      start.plain.type != MV_INTEGER || length.plain.type != MV_INTEGER)
    return false;
  int64_t from = start.plain.integer, count = length.plain.integer;
  return from >= 0 && from <= (whole ? 1 : LONGEST_PREFIX) && count > 0 &&
         count <= LONGEST_PREFIX && take_prefix(self, mv_operand(call, 0), from + count - 1);
}

bool mv_steps_follow(compiler *self, const mv_expr *expr) {
  switch (expr->kind) {
  case MV_EXPR_COLUMN:
    return expr->source == self->input->base && load(self, expr);
  case MV_EXPR_PLUS:
    return mv_steps_follow(self, mv_operand(expr, 0));
  case MV_EXPR_ADD:
    return follow_operator(self, expr, MV_DO_ADD);
  case MV_EXPR_SUBTRACT:
    return follow_operator(self, expr, MV_DO_SUBTRACT);
  case MV_EXPR_MULTIPLY:
    return follow_operator(self, expr, MV_DO_MULTIPLY);
  case MV_EXPR_DIVIDE:
    return follow_operator(self, expr, MV_DO_DIVIDE);
  case MV_EXPR_REMAINDER:
    return follow_operator(self, expr, MV_DO_REMAINDER);
  case MV_EXPR_CAST:
    return (expr->number == MV_AFFINITY_INTEGER || expr->number == MV_AFFINITY_REAL) &&
           follow_conversion(self, expr,
                             expr->number == MV_AFFINITY_REAL ? MV_DO_TO_REAL : MV_DO_TO_INTEGER);
  case MV_EXPR_CALL:
    if (mv_steps_is_call(self, expr, "floor"))
      return follow_conversion(self, expr, MV_DO_FLOOR);
    if (mv_steps_is_call(self, expr, "ceil") || mv_steps_is_call(self, expr, "ceiling"))
      return follow_conversion(self, expr, MV_DO_CEILING);
    if (mv_steps_is_call(self, expr, "round") && expr->operands.count == 1)
      return follow_conversion(self, expr, MV_DO_ROUND);
    if (mv_steps_is_call(self, expr, "time_bucket"))
      return follow_time_bucket(self, expr);
    return strncmp(expr->text, "substr", 6) == 0 ? follow_substr(self, expr, true)
                                                 : mv_steps_follow_date(self, expr);
  default:
    return false;
  }
}

/* Only ASCII sorts alike in every encoding of the database. */
static bool add_comparison(compiler *self, mv_value bound, int64_t outcomes) {
  for (uint32_t i = 0; bound.type == MV_TEXT && i < bound.size; i++) {
    if (bound.data[i] >= 0x80)
      return false;
  }
  if (self->cyclic)
    note_width(self, self->grain > 1 ? self->grain : MV_HOUR);
  return mv_steps_add(self, (mv_operation){.code = MV_DO_COMPARE,
                                           .value = bound,
                                           .number = bound.type == MV_NULL ? 0 : outcomes});
}

/* A way to emit what decides an expression. */
typedef bool method(compiler *self, const mv_expr *expr);

static bool attempt(compiler *self, method *emit, const mv_expr *expr) {
  const mv_steps before = self->steps;
  if (emit(self, expr))
    return true;
  self->steps.operations.count = before.operations.count;
  self->steps.pace = before.pace;
  return false;
}

/* The outcomes of comparing the time with operand `index` that the comparison needs. */
static int64_t outcomes_of(const mv_expr *expr, size_t index) {
  mv_outcome less = index == 1 ? MV_BELOW : MV_ABOVE, more = index == 1 ? MV_ABOVE : MV_BELOW;
  switch (expr->kind) {
  case MV_EXPR_LESS:
    return less;
  case MV_EXPR_LESS_EQUAL:
    return less | MV_LEVEL;
  case MV_EXPR_GREATER:
    return more;
  case MV_EXPR_GREATER_EQUAL:
  case MV_EXPR_BETWEEN:
    return more | MV_LEVEL;
  case MV_EXPR_NOT_EQUAL:
  case MV_EXPR_IS_NOT:
    return MV_BELOW | MV_ABOVE;
  default:
    return MV_LEVEL;
  }
}

static bool is_comparison(const mv_expr *expr) {
  return (expr->kind >= MV_EXPR_EQUAL && expr->kind <= MV_EXPR_GREATER_EQUAL) ||
         expr->kind == MV_EXPR_BETWEEN || expr->kind == MV_EXPR_IN;
}

/* Which operand of a comparison is the time, if it compares in the order of bytes. */
static bool find_compared(compiler *self, const mv_expr *expr, size_t *index) {
  if (!is_comparison(expr))
    return false;
  *index = expr->kind < MV_EXPR_BETWEEN && !reads_time(self, mv_operand(expr, 0));
  return mv_is_binary(mv_expr_typing(mv_operand(expr, *index)).collation);
}

/* Affinity changes only the bound, as a stored value has had its column's already. */
static bool emit_comparison(compiler *self, const mv_expr *expr) {
  size_t time;
  if (!find_compared(self, expr, &time) || !mv_steps_follow(self, mv_operand(expr, time)))
    return false;
  mv_affinity affinity = mv_expr_typing(mv_operand(expr, time)).affinity;
  for (size_t i = 0; i < expr->operands.count; i++) {
    const mv_expr *operand = mv_operand(expr, i);
    mv_argument bound = {};
    if (i == time)
      continue;
    if (operand->kind == MV_EXPR_BOOLEAN ||
        (operand->kind != MV_EXPR_NULL && !mv_steps_constant(self, operand, mv_integer(0), &bound)))
      return false;
    mv_value value = mv_affinity_is_numeric(affinity) ? bound.numeric
                     : affinity == MV_AFFINITY_TEXT   ? bound.text
                                                      : bound.plain;
    /* With REAL affinity, versions differ on whether IN rounds a large integer. */
    if (expr->kind == MV_EXPR_IN && affinity == MV_AFFINITY_REAL && value.type == MV_INTEGER &&
        fabs((double)value.integer) >= 0x1p53)
      return false;
    if (!add_comparison(self, value, outcomes_of(expr, i)))
      return false;
  }
  return true;
}

static bool emit_date_comparison(compiler *self, const mv_expr *expr) {
  size_t time;
  if (!find_compared(self, expr, &time) || expr->operands.count > 8)
    return false;
  for (size_t i = 0; i < expr->operands.count; i++) {
    if (i != time && !mv_steps_pin_date(self, mv_operand(expr, time), mv_operand(expr, i)))
      return false;
  }
  return true;
}

/* ts LIKE '2024-03%'. Without letters, case does not matter. */
static bool emit_pattern(compiler *self, const mv_expr *call) {
  bool like = mv_steps_is_call(self, call, "like");
  mv_argument pattern;
  if (!(like || mv_steps_is_call(self, call, "glob")) || call->operands.count != 2 ||
      !mv_steps_constant(self, mv_operand(call, 0), mv_string(like ? "0%" : "0*"), &pattern))
    return false;
  mv_value prefix = pattern.plain;
  if (prefix.type != MV_TEXT || !prefix.size || prefix.data[--prefix.size] != (like ? '%' : '*'))
    return false;
  for (uint32_t i = 0; i < prefix.size; i++) {
    if (!prefix.data[i] || !strchr("0123456789-: .", prefix.data[i]))
      return false;
  }
  return take_prefix(self, mv_operand(call, 1), prefix.size) &&
         add_comparison(self, prefix, MV_LEVEL);
}

static bool emit_value(compiler *self, const mv_expr *expr) {
  return mv_steps_follow(self, expr) && mv_steps_emit(self, MV_DO_EMIT_VALUE);
}

static bool emit_substring(compiler *self, const mv_expr *expr) {
  return follow_substr(self, expr, false) && mv_steps_emit(self, MV_DO_EMIT_VALUE);
}

static bool emit_date(compiler *self, const mv_expr *expr) {
  return mv_steps_pin_date(self, expr, nullptr);
}

static bool pin(compiler *self, const mv_expr *expr, bool whole) {
  if (!reads_time(self, expr))
    return true;
  if (attempt(self, emit_comparison, expr)) {
    bool simple =
        expr->kind != MV_EXPR_IS && expr->kind != MV_EXPR_IS_NOT && expr->kind != MV_EXPR_IN;
    self->steps.decides = whole && simple && !self->from_dates;
    return true;
  }
  if (attempt(self, emit_value, expr)) {
    self->steps.computes = whole;
    self->steps.doubtful = self->from_dates;
    return true;
  }
  if (attempt(self, emit_date, expr)) {
    self->steps.computes = self->steps.doubtful = whole && self->format.type == MV_TEXT;
    self->steps.format = self->format;
    return true;
  }
  if (attempt(self, emit_date_comparison, expr) || attempt(self, emit_pattern, expr) ||
      attempt(self, emit_substring, expr))
    return true;
  for (size_t i = 0; i < expr->operands.count; i++) {
    if (!pin(self, mv_operand(expr, i), false))
      return false;
  }
  return !expr->select;
}

static bool is_integral(const mv_steps *steps) {
  const mv_operation *operations = steps->operations.items;
  size_t count = steps->operations.count;
  for (size_t i = 1; i + 1 < count; i++) {
    mv_opcode code = operations[i].code;
    bool arithmetic = code != MV_DO_REMAINDER && operations[i].value.type == MV_INTEGER;
    bool from_unix = code == MV_DO_MOMENT && operations[i].number == MV_READ_UNIX;
    if (!(code > MV_DO_LOAD && code <= MV_DO_ROUND_DOWN && arithmetic) &&
        code != MV_DO_TO_INTEGER && !(from_unix && operations[i - 1].code < MV_DO_MOMENT) &&
        code != MV_DO_SHIFT && code != MV_DO_TRUNCATE)
      return false;
  }
  return count > 1 && (operations[count - 1].code == MV_DO_EMIT_VALUE ||
                       operations[count - 1].code == MV_DO_EMIT_MOMENT);
}

mv_steps mv_steps_compile(const mv_expr *expr, const mv_steps_input *input, mv_arena *arena,
                          mv_status *status) {
  /* Each level tries the levels below it again, which must stay quick. */
  enum { HIGHEST = 40 };
  compiler self = {.steps = {.unit = input->unit, .clock = input->clock},
                   .input = input,
                   .arena = arena,
                   .status = status};
  self.steps.known = expr->height <= HIGHEST && pin(&self, expr, true) && mv_ok(status);
  self.steps.integral = self.steps.known && is_integral(&self.steps);
  return self.steps;
}
