#include "sql/expr.h"

#include <errno.h>
#include <stdlib.h>

static bool same(const mv_expr *a, const mv_expr *b, bool across);

static bool same_column(const mv_expr *a, const mv_expr *b, bool across) {
  if (a->column != b->column || (a->column == MV_COLUMN_UNKNOWN && !mv_same_name(a->text, b->text)))
    return false;
  if (a->source == b->source)
    return true;
  const mv_table *left = a->source->table, *right = b->source->table;
  return across && left && right && left->kind == MV_TABLE_ORDINARY &&
         (left == right ||
          (mv_same_name(left->name, right->name) && mv_same_name(left->schema, right->schema)));
}

static bool same_orders(const mv_orders *a, const mv_orders *b, bool across) {
  if (!a || !b || a->count != b->count)
    return a == b;
  for (size_t i = 0; i < a->count; i++)
    if (a->items[i].descending != b->items[i].descending ||
        a->items[i].nulls != b->items[i].nulls || !same(a->items[i].expr, b->items[i].expr, across))
      return false;
  return true;
}

static bool same(const mv_expr *a, const mv_expr *b, bool across) {
  if (a == b)
    return true;
  if (!a || !b || a->kind != b->kind || a->operands.count != b->operands.count)
    return false;
  if (a->kind == MV_EXPR_COLUMN)
    return same_column(a, b, across);
  if (a->number != b->number || a->distinct != b->distinct || a->has_base != b->has_base ||
      a->select != b->select || a->window != b->window)
    return false;
  if (a->text && a->kind != MV_EXPR_PARAMETER && strcmp(a->text, b->text) != 0)
    return false;
  for (size_t i = 0; i < a->operands.count; i++)
    if (!same(mv_operand(a, i), mv_operand(b, i), across))
      return false;
  return same(a->filter, b->filter, across) && same_orders(a->ordered, b->ordered, across);
}

bool mv_expr_equal(const mv_expr *a, const mv_expr *b) {
  return same(a, b, false);
}

bool mv_expr_alike(const mv_expr *a, const mv_expr *b) {
  return same(a, b, true);
}

int mv_exprs_find(const mv_exprs *exprs, const mv_expr *expr) {
  for (size_t i = 0; i < exprs->count; i++)
    if (mv_expr_equal(exprs->items[i], expr))
      return (int)i;
  return -1;
}

int mv_exprs_add(mv_exprs *exprs, const mv_expr *expr, mv_arena *arena, mv_status *status) {
  if (!mv_ok(status))
    return -1;
  int index = mv_exprs_find(exprs, expr);
  if (index < 0 && MV_ARENA_PUSH(arena, *exprs, (mv_expr *)expr, status))
    index = (int)exprs->count - 1;
  return index;
}

bool mv_split_conjuncts(const mv_expr *expr, mv_exprs *terms, mv_arena *arena, mv_status *status) {
  if (!expr)
    return true;
  if (expr->kind != MV_EXPR_AND)
    return MV_ARENA_PUSH(arena, *terms, (mv_expr *)expr, status);
  return mv_split_conjuncts(mv_operand(expr, 0), terms, arena, status) &&
         mv_split_conjuncts(mv_operand(expr, 1), terms, arena, status);
}

const mv_expr *mv_skip_collate(const mv_expr *expr) {
  while (expr->kind == MV_EXPR_COLLATE)
    expr = mv_operand(expr, 0);
  return expr;
}

bool mv_is_call(const mv_expr *expr, const char *function) {
  return expr->kind == MV_EXPR_CALL && strcmp(expr->text, function) == 0;
}

/* strtod() takes its decimal point from the locale, so it is given digits and an exponent alone. */
static bool read_real(const char *text, mv_value *value) {
  char digits[400];
  size_t size = strcspn(text, "eE"), count = 0;
  if (size > sizeof digits - 32)
    return false;
  long exponent = text[size] ? strtol(text + size + 1, nullptr, 10) : 0;
  if (exponent < -9999 || exponent > 9999)
    return false;
  for (size_t i = 0; i < size; i++) {
    if (text[i] == '.')
      exponent -= (long)(size - i - 1);
    else
      digits[count++] = text[i];
  }
  sqlite3_snprintf(32, digits + count, "e%d", (int)exponent);
  *value = mv_real(strtod(digits, nullptr));
  return true;
}

/* Hexadecimal is two's complement. A decimal that is too large is a real. */
static bool read_integer(const char *text, mv_value *value) {
  bool hexadecimal = (text[1] | 0x20) == 'x';
  errno = 0;
  uint64_t number = strtoull(text, nullptr, hexadecimal ? 16 : 10);
  if (errno || (!hexadecimal && number > INT64_MAX))
    return !hexadecimal && read_real(text, value);
  *value = mv_integer((int64_t)number);
  return true;
}

/* The least integer is left to SQLite, which has rules of its own for it. */
static bool read_negated(const mv_expr *operand, mv_value *value) {
  if (!mv_expr_literal(operand, value))
    return false;
  if (value->type == MV_REAL && value->real != 0x1p63)
    value->real = -value->real;
  else if (value->type == MV_INTEGER && value->integer != INT64_MIN)
    value->integer = -value->integer;
  else
    return false;
  return true;
}

bool mv_expr_literal(const mv_expr *expr, mv_value *value) {
  switch (expr->kind) {
  case MV_EXPR_NULL:
  case MV_EXPR_STRING:
    *value = mv_string(expr->text);
    return true;
  case MV_EXPR_BOOLEAN:
    *value = mv_integer(expr->number);
    return true;
  case MV_EXPR_INTEGER:
    return read_integer(expr->text, value);
  case MV_EXPR_REAL:
    return read_real(expr->text, value);
  case MV_EXPR_PLUS:
    return mv_expr_literal(mv_operand(expr, 0), value);
  case MV_EXPR_NEGATE:
    return read_negated(mv_operand(expr, 0), value);
  default:
    return false;
  }
}

mv_expr *mv_expr_make(mv_expr_kind kind, const mv_expr *first, const mv_expr *second,
                      mv_arena *arena, mv_status *status) {
  mv_expr *expr = mv_ok(status) ? MV_NEW(arena, mv_expr, 1, status) : nullptr;
  if (!expr || (first && !MV_ARENA_PUSH(arena, expr->operands, (mv_expr *)first, status)) ||
      (second && !MV_ARENA_PUSH(arena, expr->operands, (mv_expr *)second, status)))
    return nullptr;
  expr->kind = kind;
  expr->span.text = "";
  expr->height = mv_expr_measure_height(expr);
  return expr;
}

mv_expr *mv_expr_make_column(const mv_from *source, int column, mv_arena *arena,
                             mv_status *status) {
  mv_expr *expr = mv_expr_make(MV_EXPR_COLUMN, nullptr, nullptr, arena, status);
  if (!expr)
    return nullptr;
  expr->source = source;
  expr->column = column;
  expr->text = mv_column_name(expr);
  if (expr->text)
    expr->span = (mv_span){expr->text, strlen(expr->text)};
  return expr;
}

const char *mv_column_name(const mv_expr *column) {
  if (column->column >= 0)
    return column->source->columns.items[column->column].name;
  return column->column == MV_COLUMN_ROWID ? column->source->table->rowid_name : column->text;
}

char *mv_to_upper(char *text) {
  for (char *at = text; *at; at++)
    if (*at >= 'a' && *at <= 'z')
      *at = (char)(*at - 'a' + 'A');
  return text;
}

char *mv_to_lower(char *text) {
  for (char *at = text; *at; at++)
    if (*at >= 'A' && *at <= 'Z')
      *at = (char)(*at - 'A' + 'a');
  return text;
}
