#include "sql/operators.h"

/* Of several spellings, the first is printed. */
static const mv_operator operators[] = {
    {"-", MV_EXPR_NEGATE, MV_BINDS_SIGN, nullptr},
    {"+", MV_EXPR_PLUS, MV_BINDS_SIGN, nullptr},
    {"~", MV_EXPR_BIT_NOT, MV_BINDS_SIGN, nullptr},
    {"NOT", MV_EXPR_NOT, MV_BINDS_NOT, nullptr},

    {"AND", MV_EXPR_AND, MV_BINDS_AND, nullptr},
    {"OR", MV_EXPR_OR, MV_BINDS_OR, nullptr},
    {"=", MV_EXPR_EQUAL, MV_BINDS_EQUALITY, nullptr},
    {"==", MV_EXPR_EQUAL, MV_BINDS_EQUALITY, nullptr},
    {"<>", MV_EXPR_NOT_EQUAL, MV_BINDS_EQUALITY, nullptr},
    {"!=", MV_EXPR_NOT_EQUAL, MV_BINDS_EQUALITY, nullptr},
    {"<", MV_EXPR_LESS, MV_BINDS_ORDER, nullptr},
    {"<=", MV_EXPR_LESS_EQUAL, MV_BINDS_ORDER, nullptr},
    {">", MV_EXPR_GREATER, MV_BINDS_ORDER, nullptr},
    {">=", MV_EXPR_GREATER_EQUAL, MV_BINDS_ORDER, nullptr},
    {"+", MV_EXPR_ADD, MV_BINDS_SUM, nullptr},
    {"-", MV_EXPR_SUBTRACT, MV_BINDS_SUM, nullptr},
    {"*", MV_EXPR_MULTIPLY, MV_BINDS_PRODUCT, nullptr},
    {"/", MV_EXPR_DIVIDE, MV_BINDS_PRODUCT, nullptr},
    {"%", MV_EXPR_REMAINDER, MV_BINDS_PRODUCT, nullptr},
    {"||", MV_EXPR_CONCAT, MV_BINDS_CONCAT, nullptr},
    {"&", MV_EXPR_BIT_AND, MV_BINDS_BITS, nullptr},
    {"|", MV_EXPR_BIT_OR, MV_BINDS_BITS, nullptr},
    {"<<", MV_EXPR_SHIFT_LEFT, MV_BINDS_BITS, nullptr},
    {">>", MV_EXPR_SHIFT_RIGHT, MV_BINDS_BITS, nullptr},
    {"IS", MV_EXPR_IS, MV_BINDS_EQUALITY, nullptr},
    {"IS NOT", MV_EXPR_IS_NOT, MV_BINDS_EQUALITY, nullptr},
    {"ISNULL", MV_EXPR_IS, MV_BINDS_EQUALITY, nullptr},
    {"NOTNULL", MV_EXPR_IS_NOT, MV_BINDS_EQUALITY, nullptr},
    {"IN", MV_EXPR_IN, MV_BINDS_EQUALITY, nullptr},
    {"IN", MV_EXPR_IN_SELECT, MV_BINDS_EQUALITY, nullptr},
    {"BETWEEN", MV_EXPR_BETWEEN, MV_BINDS_EQUALITY, nullptr},
    {"NOT", MV_EXPR_NOT, MV_BINDS_EQUALITY, nullptr},
    {"COLLATE", MV_EXPR_COLLATE, MV_BINDS_COLLATE, nullptr},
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
    return nullptr;
  int first = token.kind == MV_TOKEN_WORD ? token.text[0] & ~0x20 : token.text[0];
  for (size_t i = from; i < to; i++)
    if (operators[i].text[0] == first && mv_token_is(token, operators[i].text))
      return &operators[i];
  return nullptr;
}

const mv_operator *mv_prefix_operator(mv_token token) {
  return find(token, 0, PREFIX_COUNT);
}

const mv_operator *mv_infix_operator(mv_token token) {
  return find(token, PREFIX_COUNT, MV_COUNT(operators));
}

const mv_operator *mv_operator_of(const mv_expr *expr) {
  if (!expr->operands.count || (expr->kind == MV_EXPR_CALL && !expr->infix))
    return nullptr;
  for (size_t i = 0; i < MV_COUNT(operators); i++)
    if (operators[i].kind == expr->kind &&
        (!operators[i].function || strcmp(operators[i].function, expr->text) == 0))
      return &operators[i];
  return nullptr;
}
