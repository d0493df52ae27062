#include "sql/typing.h"

#include "sql/expr.h"

static bool holds(mv_span type, const char *word) {
  size_t size = strlen(word);
  for (size_t i = 0; i + size <= type.size; i++)
    if (sqlite3_strnicmp(type.text + i, word, (int)size) == 0)
      return true;
  return false;
}

mv_affinity mv_affinity_of_type(mv_span type) {
  if (holds(type, "INT"))
    return MV_AFFINITY_INTEGER;
  if (holds(type, "CHAR") || holds(type, "CLOB") || holds(type, "TEXT"))
    return MV_AFFINITY_TEXT;
  if (holds(type, "BLOB"))
    return MV_AFFINITY_BLOB;
  if (holds(type, "REAL") || holds(type, "FLOA") || holds(type, "DOUB"))
    return MV_AFFINITY_REAL;
  return MV_AFFINITY_NUMERIC;
}

const char *mv_affinity_name(mv_affinity affinity) {
  static const char *const names[] = {"", "BLOB", "TEXT", "NUMERIC", "INTEGER", "REAL"};
  return names[affinity];
}

static mv_typing column_typing(const mv_expr *column) {
  if (column->column >= 0)
    return column->source->columns.items[column->column].typing;
  return column->column == MV_COLUMN_ROWID
             ? (mv_typing){MV_AFFINITY_INTEGER, "BINARY", MV_COLLATION_DEFAULT}
             : (mv_typing){MV_AFFINITY_BLOB, "BINARY", MV_COLLATION_COLUMN};
}

static mv_affinity affinity_of(const mv_expr *expr) {
  expr = mv_skip_collate(expr);
  switch (expr->kind) {
  case MV_EXPR_COLUMN:
    return column_typing(expr).affinity;
  case MV_EXPR_CAST:
    return (mv_affinity)expr->number;
  case MV_EXPR_ROW:
    return affinity_of(mv_operand(expr, 0));
  case MV_EXPR_SUBQUERY: {
    const mv_core *last = expr->select->cores.items[expr->select->cores.count - 1];
    return last->results.count ? affinity_of(last->results.items[0].expr) : MV_AFFINITY_NONE;
  }
  default:
    return MV_AFFINITY_NONE;
  }
}

/* COLLATE rises through every operator and call, and the leftmost wins. */
static const char *explicit_collation(const mv_expr *expr) {
  if (expr->kind == MV_EXPR_COLLATE)
    return expr->text;
  const char *found = nullptr;
  for (size_t i = 0; i < expr->operands.count && !found; i++)
    found = explicit_collation(mv_operand(expr, i));
  return found;
}

mv_typing mv_expr_typing(const mv_expr *expr) {
  mv_typing typing = {affinity_of(expr), "BINARY", MV_COLLATION_DEFAULT};
  while (expr->kind == MV_EXPR_CAST || expr->kind == MV_EXPR_PLUS || expr->kind == MV_EXPR_ROW)
    expr = mv_operand(expr, 0);
  const char *stated = explicit_collation(expr);
  if (stated) {
    typing.collation = stated;
    typing.origin = MV_COLLATION_EXPLICIT;
  } else if (expr->kind == MV_EXPR_COLUMN) {
    typing.collation = column_typing(expr).collation;
    typing.origin = column_typing(expr).origin;
  }
  return typing;
}

mv_typing mv_comparison_typing(mv_typing left, mv_typing right) {
  mv_typing typing = right.origin > left.origin ? right : left;
  if (mv_affinity_is_numeric(left.affinity) || mv_affinity_is_numeric(right.affinity))
    typing.affinity = MV_AFFINITY_NUMERIC;
  else if (left.affinity == MV_AFFINITY_NONE)
    typing.affinity = right.affinity;
  else
    typing.affinity = right.affinity == MV_AFFINITY_NONE ? left.affinity : MV_AFFINITY_BLOB;
  return typing;
}
