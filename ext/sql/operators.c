#include "sql/operators.h"

/* Of several spellings, the first is printed. */
static const mv_operator operators[] = {
    {"-", MV_EXPR_NEGATE, MV_BINDS_SIGN, NULL},
    {"+", MV_EXPR_PLUS, MV_BINDS_SIGN, NULL},
    {"~", MV_EXPR_BIT_NOT, MV_BINDS_SIGN, NULL},
    {"NOT", MV_EXPR_NOT, MV_BINDS_NOT, NULL},

    {"AND", MV_EXPR_AND, MV_BINDS_AND, NULL},
    {"OR", MV_EXPR_OR, MV_BINDS_OR, NULL},
    {"=", MV_EXPR_EQUAL, MV_BINDS_EQUALITY, NULL},
    {"==", MV_EXPR_EQUAL, MV_BINDS_EQUALITY, NULL},
    {"<>", MV_EXPR_NOT_EQUAL, MV_BINDS_EQUALITY, NULL},
    {"!=", MV_EXPR_NOT_EQUAL, MV_BINDS_EQUALITY, NULL},
    {"<", MV_EXPR_LESS, MV_BINDS_ORDER, NULL},
    {"<=", MV_EXPR_LESS_EQUAL, MV_BINDS_ORDER, NULL},
    {">", MV_EXPR_GREATER, MV_BINDS_ORDER, NULL},
    {">=", MV_EXPR_GREATER_EQUAL, MV_BINDS_ORDER, NULL},
    {"+", MV_EXPR_ADD, MV_BINDS_SUM, NULL},
    {"-", MV_EXPR_SUBTRACT, MV_BINDS_SUM, NULL},
    {"*", MV_EXPR_MULTIPLY, MV_BINDS_PRODUCT, NULL},
    {"/", MV_EXPR_DIVIDE, MV_BINDS_PRODUCT, NULL},
    {"%", MV_EXPR_REMAINDER, MV_BINDS_PRODUCT, NULL},
    {"||", MV_EXPR_CONCAT, MV_BINDS_CONCAT, NULL},
    {"&", MV_EXPR_BIT_AND, MV_BINDS_BITS, NULL},
    {"|", MV_EXPR_BIT_OR, MV_BINDS_BITS, NULL},
    {"<<", MV_EXPR_SHIFT_LEFT, MV_BINDS_BITS, NULL},
    {">>", MV_EXPR_SHIFT_RIGHT, MV_BINDS_BITS, NULL},
    {"IS", MV_EXPR_IS, MV_BINDS_EQUALITY, NULL},
    {"IS NOT", MV_EXPR_IS_NOT, MV_BINDS_EQUALITY, NULL},
    {"ISNULL", MV_EXPR_IS, MV_BINDS_EQUALITY, NULL},
    {"NOTNULL", MV_EXPR_IS_NOT, MV_BINDS_EQUALITY, NULL},
    {"IN", MV_EXPR_IN, MV_BINDS_EQUALITY, NULL},
    {"IN", MV_EXPR_IN_SELECT, MV_BINDS_EQUALITY, NULL},
    {"BETWEEN", MV_EXPR_BETWEEN, MV_BINDS_EQUALITY, NULL},
    {"NOT", MV_EXPR_NOT, MV_BINDS_EQUALITY, NULL},
    {"COLLATE", MV_EXPR_COLLATE, MV_BINDS_COLLATE, NULL},
    {"LIKE", MV_EXPR_CALL, MV_BINDS_EQUALITY, "like"},
    {"GLOB", MV_EXPR_CALL, MV_BINDS_EQUALITY, "glob"},
    {"REGEXP", MV_EXPR_CALL, MV_BINDS_EQUALITY, "regexp"},
    {"MATCH", MV_EXPR_CALL, MV_BINDS_EQUALITY, "match"},
    {"->", MV_EXPR_CALL, MV_BINDS_CONCAT, "->"},
    {"->>", MV_EXPR_CALL, MV_BINDS_CONCAT, "->>"},
};

enum { PREFIX_COUNT = 4 };

static const mv_operator *find(mv_token token, size_t from, size_t to) {
  if (token.kind != MV_TOKEN_WORD && token.kind != MV_TOKEN_SYMBOL)
    return NULL;
  int first = token.kind == MV_TOKEN_WORD ? token.text[0] & ~0x20 : token.text[0];
  for (size_t i = from; i < to; i++)
    if (operators[i].text[0] == first && mv_token_is(token, operators[i].text))
      return &operators[i];
  return NULL;
}

const mv_operator *mv_prefix_operator(mv_token token) {
  return find(token, 0, PREFIX_COUNT);
}

const mv_operator *mv_infix_operator(mv_token token) {
  return find(token, PREFIX_COUNT, MV_COUNT(operators));
}

const mv_operator *mv_operator_of(const mv_expr *expr) {
  if (!expr->operands.count || (expr->kind == MV_EXPR_CALL && !expr->infix))
    return NULL;
  for (size_t i = 0; i < MV_COUNT(operators); i++)
    if (operators[i].kind == expr->kind &&
        (!operators[i].function || strcmp(operators[i].function, expr->text) == 0))
      return &operators[i];
  return NULL;
}
