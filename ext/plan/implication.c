#include "plan/implication.h"

#include "sql/typing.h"

#include <math.h>

/* OR on both sides can make the search grow without bound. */
enum { MOST_STEPS = 20000 };

enum { BELOW = 1, LEVEL = 2, ABOVE = 4 };

/* A subject, and how it compares with a bound. */
typedef struct claim {
  const mv_expr *subject, *bound;
  int outcomes;
} claim;

static bool read_comparison(const mv_expr *expr, claim *read) {
  static const int outcomes[] = {
      [MV_EXPR_EQUAL] = LEVEL,   [MV_EXPR_NOT_EQUAL] = BELOW | ABOVE,
      [MV_EXPR_LESS] = BELOW,    [MV_EXPR_LESS_EQUAL] = BELOW | LEVEL,
      [MV_EXPR_GREATER] = ABOVE, [MV_EXPR_GREATER_EQUAL] = LEVEL | ABOVE};
  if ((size_t)expr->kind >= MV_COUNT(outcomes) || !outcomes[expr->kind])
    return false;
  *read = (claim){mv_operand(expr, 0), mv_operand(expr, 1), outcomes[expr->kind]};
  mv_value ignored;
  if (mv_expr_literal(read->subject, &ignored))
    *read = (claim){read->bound, read->subject,
                    (read->outcomes & LEVEL) | (read->outcomes & BELOW ? ABOVE : 0) |
                        (read->outcomes & ABOVE ? BELOW : 0)};
  return true;
}

/* Text that numeric affinity leaves alone, and that sorts alike in every encoding. */
static bool is_plain_text(const mv_value *text, mv_affinity affinity) {
  bool has_letter = false;
  for (uint32_t i = 0; i < text->size; i++) {
    if (text->data[i] >= 0x80)
      return false;
    has_letter |= !strchr("0123456789+-.eE \t\n\v\f\r", text->data[i]);
  }
  return has_letter || !mv_affinity_is_numeric(affinity);
}

/* The order of two literals as the subject would meet them. */
static bool order_bounds(const claim *a, const claim *b, int *order) {
  mv_value first, second;
  if (!mv_expr_literal(a->bound, &first) || !mv_expr_literal(b->bound, &second))
    return false;
  mv_typing typing = mv_expr_typing(a->subject);
  *order = mv_value_compare(&first, &second, nullptr);
  if (mv_expr_alike(a->bound, b->bound))
    return first.type != MV_NULL;
  if (first.type == MV_TEXT && second.type == MV_TEXT)
    return mv_is_binary(typing.collation) && is_plain_text(&first, typing.affinity) &&
           is_plain_text(&second, typing.affinity);
  if (!mv_is_number(&first) || !mv_is_number(&second) || typing.affinity == MV_AFFINITY_TEXT)
    return false;
  /* A real may have been read differently in its last bit. */
  double x = mv_value_double(&first), y = mv_value_double(&second);
  return fabs(x) < 0x1p52 &&
         (first.type == MV_INTEGER && second.type == MV_INTEGER ? true
                                                                : fabs(x - y) > 1e-12 * fabs(x));
}

static bool claim_implies(const claim *premise, const claim *conclusion) {
  int order;
  if (!mv_expr_alike(premise->subject, conclusion->subject) ||
      !order_bounds(premise, conclusion, &order))
    return false;
  int near = order < 0 ? BELOW : ABOVE, far = order < 0 ? ABOVE : BELOW;
  int possible = order == 0                ? premise->outcomes
                 : premise->outcomes & far ? BELOW | LEVEL | ABOVE
                                           : near;
  return !(possible & ~conclusion->outcomes);
}

/* Whether a NULL `subject` makes the expression NULL. */
static bool passes_null_on(const mv_expr *expr, const mv_expr *subject) {
  if (mv_expr_alike(expr, subject))
    return true;
  bool strict = (expr->kind >= MV_EXPR_NEGATE && expr->kind <= MV_EXPR_CAST) ||
                (expr->kind >= MV_EXPR_EQUAL && expr->kind <= MV_EXPR_CONCAT &&
                 expr->kind != MV_EXPR_IS && expr->kind != MV_EXPR_IS_NOT);
  size_t count = strict ? expr->operands.count
                        : expr->kind == MV_EXPR_BETWEEN ||
                              (expr->kind == MV_EXPR_IN && expr->operands.count > 1);
  for (size_t i = 0; i < count; i++) {
    if (passes_null_on(mv_operand(expr, i), subject))
      return true;
  }
  return false;
}

/* The x of `x IS NOT NULL` and of `NOT x IS NULL`. */
static const mv_expr *required_subject(const mv_expr *expr) {
  bool negated = expr->kind == MV_EXPR_NOT;
  const mv_expr *test = negated ? mv_operand(expr, 0) : expr;
  return test->kind == (negated ? MV_EXPR_IS : MV_EXPR_IS_NOT) &&
                 mv_operand(test, 1)->kind == MV_EXPR_NULL
             ? mv_operand(test, 0)
             : nullptr;
}

/* A condition, as the comparisons that it joins by AND (BETWEEN) or by OR (IN). */
static size_t claim_count(const mv_expr *expr) {
  claim ignored;
  return expr->kind == MV_EXPR_BETWEEN || expr->kind == MV_EXPR_IN
             ? expr->operands.count - 1
             : read_comparison(expr, &ignored);
}

static claim claim_at(const mv_expr *expr, size_t index) {
  claim read;
  if (read_comparison(expr, &read))
    return read;
  return (claim){mv_operand(expr, 0), mv_operand(expr, index + 1),
                 expr->kind == MV_EXPR_IN ? LEVEL : LEVEL | (index ? BELOW : ABOVE)};
}

/* What is to be shown: a claim, that a subject is not NULL, or else an expression. */
typedef struct goal {
  const mv_expr *expr;
  claim claim;
  const mv_expr *not_null;
  int *steps;
} goal;

static bool reaches(const claim *premise, const goal *aim) {
  if (!aim->expr)
    return aim->claim.subject && claim_implies(premise, &aim->claim);
  for (size_t i = 0; aim->expr->kind == MV_EXPR_IN && i < claim_count(aim->expr); i++) {
    claim choice = claim_at(aim->expr, i);
    if (++*aim->steps < MOST_STEPS && claim_implies(premise, &choice))
      return true;
  }
  return false;
}

static bool follows(const mv_exprs *premises, const mv_expr *conclusion, int *steps);

static bool leads_to(const mv_expr *premise, const goal *aim) {
  if (++*aim->steps > MOST_STEPS)
    return false;
  if (aim->expr && mv_expr_alike(premise, aim->expr))
    return true;
  if (premise->kind == MV_EXPR_AND)
    return leads_to(mv_operand(premise, 0), aim) || leads_to(mv_operand(premise, 1), aim);
  if (premise->kind == MV_EXPR_OR && aim->expr && aim->expr->kind == MV_EXPR_OR)
    return follows(&(mv_exprs){premise->operands.items, 1, 1}, aim->expr, aim->steps) &&
           follows(&(mv_exprs){premise->operands.items + 1, 1, 1}, aim->expr, aim->steps);
  if (premise->kind == MV_EXPR_OR)
    return leads_to(mv_operand(premise, 0), aim) && leads_to(mv_operand(premise, 1), aim);
  if (aim->not_null)
    return passes_null_on(required_subject(premise) ? required_subject(premise) : premise,
                          aim->not_null);
  bool needs_all = premise->kind == MV_EXPR_IN;
  size_t count = claim_count(premise);
  for (size_t i = 0; i < count; i++) {
    claim part = claim_at(premise, i);
    if (reaches(&part, aim) != needs_all)
      return !needs_all;
  }
  return needs_all && count;
}

static bool any_leads_to(const mv_exprs *premises, const goal *aim) {
  for (size_t i = 0; i < premises->count; i++) {
    if (leads_to(premises->items[i], aim))
      return true;
  }
  return false;
}

bool mv_is_never_null(const mv_expr *expr, const mv_exprs *premises) {
  mv_value value;
  if (mv_expr_literal(expr, &value))
    return value.type != MV_NULL;
  const mv_table *table = expr->kind == MV_EXPR_COLUMN ? expr->source->table : nullptr;
  if (table && table->kind == MV_TABLE_ORDINARY &&
      (expr->column == table->rowid_column || table->columns[expr->column].not_null))
    return true;
  int steps = 0;
  return any_leads_to(premises, &(goal){.not_null = expr, .steps = &steps});
}

static bool follows(const mv_exprs *premises, const mv_expr *conclusion, int *steps) {
  if (any_leads_to(premises, &(goal){.expr = conclusion, .steps = steps}))
    return true;
  if (conclusion->kind == MV_EXPR_AND || conclusion->kind == MV_EXPR_OR) {
    bool first = follows(premises, mv_operand(conclusion, 0), steps);
    return first == (conclusion->kind == MV_EXPR_OR)
               ? first
               : follows(premises, mv_operand(conclusion, 1), steps);
  }
  if (required_subject(conclusion))
    return mv_is_never_null(required_subject(conclusion), premises);
  size_t count = claim_count(conclusion);
  if (conclusion->kind == MV_EXPR_IN)
    return false;
  for (size_t i = 0; i < count; i++) {
    if (!any_leads_to(premises, &(goal){.claim = claim_at(conclusion, i), .steps = steps}))
      return false;
  }
  return count > 0;
}

bool mv_implies(const mv_exprs *premises, const mv_expr *conclusion) {
  int steps = 0;
  return follows(premises, conclusion, &steps);
}
