/* Expressions with operators, by precedence climbing. A chain of one level is a loop, so its length
 * costs no stack. */
#include "sql/expr.h"
#include "sql/operators.h"
#include "sql/parser.h"

static mv_expr *parse_binding(mv_parser *parser, mv_precedence loosest);

mv_expr *mv_parser_complete(mv_parser *parser, mv_expr *expr) {
  if (!expr || !mv_ok(parser->status))
    return nullptr;
  expr->span = mv_parser_span(parser, expr->span.text);
  expr->height = mv_expr_measure_height(expr);
  bool fits = mv_parser_within(parser, (size_t)expr->height, MV_MAX_HEIGHT,
                               "operators above each other in one expression");
  return fits ? expr : nullptr;
}

mv_expr *mv_parser_node(mv_parser *parser, mv_expr_kind kind, const char *start, mv_expr *first,
                        mv_expr *second) {
  mv_expr *expr = mv_parser_allocate(parser, sizeof *expr);
  if (!expr)
    return nullptr;
  expr->kind = kind;
  expr->span.text = start;
  if (first)
    MV_PARSER_PUSH(parser, expr->operands, first);
  if (second)
    MV_PARSER_PUSH(parser, expr->operands, second);
  return mv_parser_complete(parser, expr);
}

static mv_expr *parse_right_of(mv_parser *parser, const mv_operator *infix) {
  return parse_binding(parser, infix->precedence + 1);
}

static mv_expr *make_null_test(mv_parser *parser, mv_expr_kind kind, mv_expr *left) {
  mv_expr *null =
      mv_parser_node(parser, MV_EXPR_NULL, parser->taken - strlen("NULL"), nullptr, nullptr);
  return mv_parser_node(parser, kind, left->span.text, left, null);
}

static mv_expr *parse_is(mv_parser *parser, const mv_operator *infix, mv_expr *left) {
  bool negated = mv_parser_accept(parser, "NOT");
  if (mv_parser_accept(parser, "DISTINCT")) {
    mv_parser_expect(parser, "FROM");
    negated = !negated;
  }
  mv_expr *right = parse_right_of(parser, infix);
  return mv_parser_node(parser, negated ? MV_EXPR_IS_NOT : MV_EXPR_IS, left->span.text, left,
                        right);
}

static mv_expr *parse_in(mv_parser *parser, mv_expr *left) {
  mv_expr *expr = mv_parser_node(parser, MV_EXPR_IN, left->span.text, left, nullptr);
  if (!expr)
    return nullptr;
  if (mv_parser_accept(parser, "(")) {
    if (mv_parser_at_select(parser))
      expr->select = mv_parse_select(parser);
    else if (!mv_parser_at(parser, ")"))
      mv_parse_exprs(parser, &expr->operands);
    mv_parser_expect(parser, ")");
  } else {
    expr->select = mv_parse_table_as_select(parser);
  }
  if (expr->select)
    expr->kind = MV_EXPR_IN_SELECT;
  return mv_parser_complete(parser, expr);
}

static mv_expr *parse_between(mv_parser *parser, const mv_operator *infix, mv_expr *left) {
  mv_expr *low = mv_parser_descend(parser) ? parse_binding(parser, MV_BINDS_NOT) : nullptr;
  parser->nesting--;
  mv_parser_expect(parser, "AND");
  mv_expr *high = parse_right_of(parser, infix);
  mv_expr *expr = mv_parser_node(parser, MV_EXPR_BETWEEN, left->span.text, left, low);
  if (expr)
    MV_PARSER_PUSH(parser, expr->operands, high);
  return mv_parser_complete(parser, expr);
}

static mv_expr *parse_infix_call(mv_parser *parser, const mv_operator *infix, mv_expr *left) {
  bool pattern_first = infix->precedence == MV_BINDS_EQUALITY;
  mv_expr *right = parse_right_of(parser, infix);
  mv_expr *expr = mv_parser_node(parser, MV_EXPR_CALL, left->span.text,
                                 pattern_first ? right : left, pattern_first ? left : right);
  if (!expr)
    return nullptr;
  expr->text = infix->function;
  expr->infix = true;
  if (pattern_first && mv_parser_accept(parser, "ESCAPE")) {
    mv_expr *escape = parse_right_of(parser, infix);
    MV_PARSER_PUSH(parser, expr->operands, escape);
  }
  return mv_parser_complete(parser, expr);
}

static mv_expr *parse_collate(mv_parser *parser, mv_expr *left) {
  char *name = mv_parse_name(parser);
  mv_expr *expr = mv_parser_node(parser, MV_EXPR_COLLATE, left->span.text, left, nullptr);
  if (expr)
    expr->text = mv_to_upper(name);
  return expr;
}

static mv_expr *parse_infix(mv_parser *parser, const mv_operator *infix, mv_expr *left);

/* What follows `left NOT`. */
static mv_expr *parse_negated(mv_parser *parser, mv_expr *left) {
  if (mv_parser_accept(parser, "NULL"))
    return make_null_test(parser, MV_EXPR_IS_NOT, left);
  const mv_operator *infix = mv_infix_operator(parser->token);
  if (!infix || infix->precedence != MV_BINDS_EQUALITY ||
      (infix->kind != MV_EXPR_IN && infix->kind != MV_EXPR_BETWEEN && !infix->function)) {
    mv_parser_syntax_error(parser);
    return nullptr;
  }
  return mv_parser_node(parser, MV_EXPR_NOT, left->span.text, parse_infix(parser, infix, left),
                        nullptr);
}

static mv_expr *parse_infix(mv_parser *parser, const mv_operator *infix, mv_expr *left) {
  bool postfix = mv_parser_at(parser, "ISNULL") || mv_parser_at(parser, "NOTNULL");
  mv_parser_advance(parser);
  if (postfix)
    return make_null_test(parser, infix->kind, left);
  switch (infix->kind) {
  case MV_EXPR_IS:
    return parse_is(parser, infix, left);
  case MV_EXPR_IN:
    return parse_in(parser, left);
  case MV_EXPR_BETWEEN:
    return parse_between(parser, infix, left);
  case MV_EXPR_CALL:
    return parse_infix_call(parser, infix, left);
  case MV_EXPR_COLLATE:
    return parse_collate(parser, left);
  case MV_EXPR_NOT:
    return parse_negated(parser, left);
  default:
    return mv_parser_node(parser, infix->kind, left->span.text, left,
                          parse_right_of(parser, infix));
  }
}

/* A prefix takes all that binds tighter than itself, wherever it stands: `a = NOT b = c` is
 * `a = (NOT (b = c))`. */
static mv_expr *parse_prefixed(mv_parser *parser) {
  const mv_operator *prefix = mv_prefix_operator(parser->token);
  if (!prefix)
    return mv_parse_primary(parser);
  const char *start = parser->token.text;
  mv_parser_advance(parser);
  mv_expr *operand =
      mv_parser_descend(parser) ? parse_binding(parser, prefix->precedence) : nullptr;
  parser->nesting--;
  return mv_parser_node(parser, prefix->kind, start, operand, nullptr);
}

static mv_expr *parse_binding(mv_parser *parser, mv_precedence loosest) {
  mv_expr *expr = parse_prefixed(parser);
  while (expr) {
    const mv_operator *infix = mv_infix_operator(parser->token);
    if (!infix || infix->precedence < loosest)
      break;
    expr = parse_infix(parser, infix, expr);
  }
  return expr;
}

mv_expr *mv_parse_expr(mv_parser *parser) {
  mv_expr *expr = mv_parser_descend(parser) ? parse_binding(parser, MV_BINDS_OR) : nullptr;
  parser->nesting--;
  return expr;
}

void mv_parse_exprs(mv_parser *parser, mv_exprs *exprs) {
  do {
    mv_expr *expr = mv_parse_expr(parser);
    MV_PARSER_PUSH(parser, *exprs, expr);
  } while (mv_parser_accept(parser, ","));
}
