/* Operands: literals, parameters, names, calls, CASE, CAST and parentheses. */
#include "sql/expr.h"
#include "sql/parser.h"
#include "sql/typing.h"

/* A node for the current token, which it takes. */
static mv_expr *take(mv_parser *parser, mv_expr_kind kind) {
  const char *start = parser->token.text;
  mv_parser_advance(parser);
  return mv_parser_node(parser, kind, start, nullptr, nullptr);
}

static mv_expr *parse_literal(mv_parser *parser, mv_expr_kind kind) {
  char *text = mv_token_unquote(parser->token, parser->arena, parser->status);
  mv_expr *expr = take(parser, kind);
  if (!expr)
    return nullptr;
  expr->text = text;
  if (kind == MV_EXPR_INTEGER || kind == MV_EXPR_REAL) {
    for (const char *from = text; *from; from++)
      if (*from != '_')
        *text++ = *from;
    *text = '\0';
  }
  return expr;
}

/* `?` and a new name take the number after the greatest so far. */
static int64_t number_parameter(mv_parser *parser, const char *text) {
  int next = parser->statement->parameter_count + 1;
  if (text[0] == '?') {
    int64_t number = text[1] ? 0 : next;
    for (text++; *text && number <= MV_MAX_PARAMETER; text++)
      number = number * 10 + (*text - '0');
    return number;
  }
  uint32_t entry = mv_dictionary_add(
      &parser->parameter_names, (mv_bytes){(const uint8_t *)text, strlen(text)}, parser->status);
  if (entry == parser->parameter_numbers.count)
    MV_PARSER_PUSH(parser, parser->parameter_numbers, next);
  return mv_ok(parser->status) ? parser->parameter_numbers.items[entry] : 0;
}

static mv_expr *parse_parameter(mv_parser *parser) {
  mv_expr *expr = parse_literal(parser, MV_EXPR_PARAMETER);
  if (!expr)
    return nullptr;
  int64_t number = number_parameter(parser, expr->text);
  if (number < 1 || number > MV_MAX_PARAMETER) {
    mv_fail(parser->status, "parameters are numbered from 1 to %d", MV_MAX_PARAMETER);
    mv_parser_stop(parser);
    return nullptr;
  }
  expr->number = (int)number;
  if (expr->number > parser->statement->parameter_count)
    parser->statement->parameter_count = expr->number;
  MV_PARSER_PUSH(parser, parser->statement->parameters, expr);
  return mv_parser_complete(parser, expr);
}

static void parse_operand(mv_parser *parser, mv_expr *parent) {
  mv_expr *operand = mv_parse_expr(parser);
  MV_PARSER_PUSH(parser, parent->operands, operand);
}

static mv_expr *parse_case(mv_parser *parser) {
  mv_expr *expr = take(parser, MV_EXPR_CASE);
  if (!expr)
    return nullptr;
  expr->has_base = !mv_parser_at(parser, "WHEN");
  if (expr->has_base)
    parse_operand(parser, expr);
  do {
    mv_parser_expect(parser, "WHEN");
    parse_operand(parser, expr);
    mv_parser_expect(parser, "THEN");
    parse_operand(parser, expr);
  } while (mv_parser_at(parser, "WHEN"));
  expr->has_else = mv_parser_accept(parser, "ELSE");
  if (expr->has_else)
    parse_operand(parser, expr);
  mv_parser_expect(parser, "END");
  return mv_parser_complete(parser, expr);
}

static void parse_type_size(mv_parser *parser) {
  if (!mv_parser_accept(parser, "+"))
    mv_parser_accept(parser, "-");
  if (parser->token.kind != MV_TOKEN_INTEGER && parser->token.kind != MV_TOKEN_REAL)
    mv_parser_syntax_error(parser);
  mv_parser_advance(parser);
}

/* SQLite reads the affinity from the type's text, comments and all, or from its first word alone
 * if that is quoted. */
static mv_affinity parse_type(mv_parser *parser) {
  mv_token first = parser->token;
  if (!mv_token_is_bare_name(first))
    return MV_AFFINITY_NUMERIC;
  while (mv_token_is_bare_name(parser->token))
    mv_parser_advance(parser);
  if (mv_parser_accept(parser, "(")) {
    parse_type_size(parser);
    if (mv_parser_accept(parser, ","))
      parse_type_size(parser);
    mv_parser_expect(parser, ")");
  }
  return mv_affinity_of_type(first.kind == MV_TOKEN_WORD ? mv_parser_span(parser, first.text)
                                                         : (mv_span){first.text, first.size});
}

static mv_expr *parse_cast(mv_parser *parser) {
  mv_expr *expr = take(parser, MV_EXPR_CAST);
  if (!expr)
    return nullptr;
  mv_parser_expect(parser, "(");
  parse_operand(parser, expr);
  mv_parser_expect(parser, "AS");
  expr->number = (int)parse_type(parser);
  mv_parser_expect(parser, ")");
  return mv_parser_complete(parser, expr);
}

static mv_expr *parse_exists(mv_parser *parser) {
  mv_expr *expr = take(parser, MV_EXPR_EXISTS);
  if (!expr)
    return nullptr;
  mv_parser_expect(parser, "(");
  expr->select = mv_parse_select(parser);
  mv_parser_expect(parser, ")");
  return mv_parser_complete(parser, expr);
}

static mv_expr *parse_parentheses(mv_parser *parser) {
  const char *start = parser->token.text;
  mv_parser_advance(parser);
  mv_expr *expr;
  if (mv_parser_at_select(parser)) {
    expr = mv_parser_node(parser, MV_EXPR_SUBQUERY, start, nullptr, nullptr);
    if (expr)
      expr->select = mv_parse_select(parser);
  } else {
    expr = mv_parse_expr(parser);
    if (mv_parser_accept(parser, ",")) {
      expr = mv_parser_node(parser, MV_EXPR_ROW, start, expr, nullptr);
      if (expr)
        mv_parse_exprs(parser, &expr->operands);
    }
  }
  mv_parser_expect(parser, ")");
  if (!expr)
    return nullptr;
  expr->span.text = start;
  return mv_parser_complete(parser, expr);
}

static void parse_arguments(mv_parser *parser, mv_expr *call) {
  if (mv_parser_accept(parser, "*"))
    return;
  call->distinct = mv_parser_accept(parser, "DISTINCT");
  if (!call->distinct)
    mv_parser_accept(parser, "ALL");
  if (!mv_parser_at(parser, ")") && !mv_parser_at(parser, "ORDER"))
    mv_parse_exprs(parser, &call->operands);
  if (mv_parser_accept(parser, "ORDER")) {
    call->ordered = mv_parser_allocate(parser, sizeof *call->ordered);
    if (call->ordered)
      mv_parse_order(parser, call->ordered);
  }
}

/* FILTER and OVER are aliases unless what follows them says otherwise. */
static void parse_call(mv_parser *parser, mv_expr *call) {
  parse_arguments(parser, call);
  mv_parser_expect(parser, ")");
  if (mv_parser_at(parser, "FILTER") && mv_token_is(mv_token_next(parser->token), "(")) {
    mv_parser_advance(parser);
    mv_parser_advance(parser);
    mv_parser_expect(parser, "WHERE");
    call->filter = mv_parse_expr(parser);
    mv_parser_expect(parser, ")");
  }
  if (!mv_parser_at(parser, "OVER"))
    return;
  mv_token next = mv_token_next(parser->token);
  if (mv_token_is(next, "(") || mv_token_is_name(next)) {
    mv_parser_advance(parser);
    call->window = mv_parse_window(parser);
  }
}

static mv_expr *parse_named(mv_parser *parser) {
  mv_token token = parser->token;
  char *name = mv_parse_name(parser);
  mv_expr *expr = mv_parser_node(parser, MV_EXPR_COLUMN, token.text, nullptr, nullptr);
  if (!expr)
    return nullptr;
  expr->text = name;
  expr->quoted = token.kind != MV_TOKEN_WORD;
  if (mv_token_is(token, "CURRENT_TIME") || mv_token_is(token, "CURRENT_DATE") ||
      mv_token_is(token, "CURRENT_TIMESTAMP")) {
    expr->kind = MV_EXPR_CALL;
    mv_to_lower(name);
  } else if (mv_parser_accept(parser, "(")) {
    expr->kind = MV_EXPR_CALL;
    mv_to_lower(name);
    parse_call(parser, expr);
  } else {
    while (!expr->schema && mv_parser_accept(parser, ".")) {
      expr->schema = expr->table;
      expr->table = expr->text;
      expr->text = mv_parse_name(parser);
    }
    if (!expr->table && token.text[0] == '"')
      expr->number = 1; /* a string, should no column have the name */
  }
  return mv_parser_complete(parser, expr);
}

mv_expr *mv_parse_primary(mv_parser *parser) {
  switch (parser->token.kind) {
  case MV_TOKEN_INTEGER:
    return parse_literal(parser, MV_EXPR_INTEGER);
  case MV_TOKEN_REAL:
    return parse_literal(parser, MV_EXPR_REAL);
  case MV_TOKEN_BLOB:
    return parse_literal(parser, MV_EXPR_BLOB);
  case MV_TOKEN_PARAMETER:
    return parse_parameter(parser);
  case MV_TOKEN_STRING:
    return mv_token_is(mv_token_next(parser->token), ".") ? parse_named(parser)
                                                          : parse_literal(parser, MV_EXPR_STRING);
  default:
    break;
  }
  if (mv_parser_at(parser, "("))
    return parse_parentheses(parser);
  if (mv_parser_at(parser, "NULL"))
    return take(parser, MV_EXPR_NULL);
  if (mv_parser_at(parser, "CASE"))
    return parse_case(parser);
  if (mv_parser_at(parser, "CAST"))
    return parse_cast(parser);
  if (mv_parser_at(parser, "EXISTS"))
    return parse_exists(parser);
  if (mv_parser_at(parser, "RAISE")) /* only a trigger may hold it */
    mv_parser_syntax_error(parser);
  return parse_named(parser);
}
