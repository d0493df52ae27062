#include "plan/hoist.h"

#include "sql/typing.h"

/* Whether `other` compares with the constant as it would with its bare value. */
static bool compares_alike(mv_typing constant, const mv_expr *other_expr, bool constant_first) {
  mv_typing other = mv_expr_typing(other_expr);
  bool decides =
      constant.origin > other.origin || (constant.origin == other.origin && constant_first);
  if (decides && strcmp(constant.collation, other.collation) != 0)
    return false;
  if (constant.affinity == MV_AFFINITY_NONE || mv_affinity_is_numeric(other.affinity))
    return true;
  if (constant.affinity == MV_AFFINITY_TEXT)
    return other.affinity != MV_AFFINITY_NONE;
  return constant.affinity == MV_AFFINITY_BLOB && other.affinity != MV_AFFINITY_TEXT;
}

static bool typing_is_idle(const mv_expr *expr, const mv_expr *parent) {
  mv_typing typing = mv_expr_typing(expr);
  if (!parent || (typing.affinity == MV_AFFINITY_NONE && typing.origin == MV_COLLATION_DEFAULT))
    return true;
  if (typing.origin == MV_COLLATION_EXPLICIT)
    return false;
  if ((parent->kind >= MV_EXPR_EQUAL && parent->kind <= MV_EXPR_GREATER_EQUAL) ||
      parent->kind == MV_EXPR_BETWEEN) {
    bool first = mv_operand(parent, 0) == expr;
    return !(first && parent->kind == MV_EXPR_BETWEEN) &&
           compares_alike(typing, mv_operand(parent, first), first);
  }
  if (parent->kind == MV_EXPR_CALL)
    return typing.origin == MV_COLLATION_DEFAULT;
  return parent->kind >= MV_EXPR_OR && parent->kind <= MV_EXPR_CONCAT;
}

static mv_walk find_json(void *, mv_expr *expr) {
  return mv_is_json_call(expr) ? MV_WALK_STOP : MV_WALK_ON;
}

static bool is_hoisted(const mv_expr *expr, const mv_expr *parent, const mv_from *base) {
  /* These mean more than their values: `x IS TRUE`, a row, the constant of likelihood(). */
  if (expr->kind == MV_EXPR_NULL || expr->kind == MV_EXPR_ROW ||
      mv_skip_collate(expr)->kind == MV_EXPR_BOOLEAN ||
      (parent && mv_is_call(parent, "likelihood")) ||
      (expr->kind == MV_EXPR_SUBQUERY && expr->select->cores.items[0]->results.count != 1))
    return false;
  if (mv_reads(expr, base) & MV_READS_FROM || !typing_is_idle(expr, parent))
    return false;
  /* A value loses its mark as JSON on the way, which only a function can tell. */
  return !parent || (parent->kind != MV_EXPR_CALL && parent->kind != MV_EXPR_CASE) ||
         mv_walk_deep(expr, find_json, nullptr);
}

static int count_within(const mv_expr *expr, const mv_expr *parent, const mv_from *base) {
  if (is_hoisted(expr, parent, base))
    return 1;
  if (expr->select || expr->kind == MV_EXPR_PARAMETER ||
      (expr->kind == MV_EXPR_COLUMN && expr->source != base))
    return -1;
  int count = 0;
  for (size_t i = 0; i < expr->operands.count && count >= 0; i++) {
    int more = count_within(mv_operand(expr, i), expr, base);
    count = more < 0 ? -1 : count + more;
  }
  return count;
}

int mv_hoist_count(const mv_expr *expr, const mv_from *base) {
  return count_within(expr, nullptr, base);
}

typedef struct hoister {
  const mv_from *base;
  const mv_exprs *kept;
  mv_exprs *constants;
  const mv_planner *planner;
} hoister;

static const mv_expr *replace(void *context, const mv_expr *expr, const mv_expr *parent) {
  const hoister *self = context;
  const mv_planner *planner = self->planner;
  if (mv_exprs_find(self->kept, expr) >= 0)
    return expr;
  if (!is_hoisted(expr, parent, self->base))
    return nullptr;
  int number = mv_exprs_add(self->constants, expr, planner->arena, planner->status) + 1;
  mv_expr *parameter =
      mv_expr_make(MV_EXPR_PARAMETER, nullptr, nullptr, planner->arena, planner->status);
  if (parameter) {
    parameter->text = "?";
    parameter->number = number;
  }
  return parameter;
}

const mv_expr *mv_hoist(const mv_expr *expr, const mv_from *base, const mv_exprs *kept,
                        mv_exprs *constants, const mv_planner *planner) {
  return mv_expr_copy(expr, replace, &(hoister){base, kept, constants, planner}, planner);
}
