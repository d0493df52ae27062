#include "sql/parser.h"

bool mv_parser_stop(mv_parser *parser) {
  parser->token = (mv_token){MV_TOKEN_END, parser->token.text, 0};
  return false;
}

void mv_parser_syntax_error(mv_parser *parser) {
  enum { SHOWN = 40 };
  mv_token token = parser->token;
  if (token.kind == MV_TOKEN_END)
    mv_fail(parser->status, "syntax error: the SELECT is incomplete");
  else
    mv_fail(parser->status, "syntax error near \"%!.*s\"", SHOWN,
            mv_arena_copy(parser->arena, token.text, token.size, parser->status));
  mv_parser_stop(parser);
}

bool mv_parser_within(mv_parser *parser, size_t count, int limit, const char *what) {
  if (count <= (size_t)limit)
    return true;
  mv_fail(parser->status, "the SELECT has more than %d %s; simplify it", limit, what);
  return mv_parser_stop(parser);
}

bool mv_parser_descend(mv_parser *parser) {
  return mv_parser_within(parser, (size_t)++parser->nesting, MV_MAX_NESTING, "levels of nesting");
}

void *mv_parser_allocate(mv_parser *parser, size_t size) {
  void *block =
      mv_ok(parser->status) ? mv_arena_allocate(parser->arena, size, parser->status) : nullptr;
  if (!block)
    mv_parser_stop(parser);
  return block;
}

void mv_parser_advance(mv_parser *parser) {
  if (parser->token.kind == MV_TOKEN_END)
    return;
  parser->taken = parser->token.text + parser->token.size;
  if (mv_parser_within(parser, (size_t)(parser->taken - parser->start), MV_MAX_SQL_BYTES, "bytes"))
    parser->token = mv_token_next(parser->token);
}

void mv_parser_expect(mv_parser *parser, const char *text) {
  if (!mv_parser_accept(parser, text))
    mv_parser_syntax_error(parser);
}

bool mv_token_is_name(mv_token token) {
  return token.kind == MV_TOKEN_QUOTED || token.kind == MV_TOKEN_STRING ||
         (token.kind == MV_TOKEN_WORD && !mv_token_is_reserved(token));
}

bool mv_token_is_bare_name(mv_token token) {
  if (!mv_token_is_name(token) || mv_token_is(token, "LEFT") || mv_token_is(token, "RIGHT") ||
      mv_token_is(token, "FULL") || mv_token_is(token, "INNER") || mv_token_is(token, "OUTER") ||
      mv_token_is(token, "CROSS") || mv_token_is(token, "NATURAL") || mv_token_is(token, "INDEXED"))
    return false;
  if (!mv_token_is(token, "WINDOW"))
    return true;
  mv_token name = mv_token_next(token);
  return !mv_token_is_name(name) || !mv_token_is(mv_token_next(name), "AS");
}

char *mv_parse_name(mv_parser *parser) {
  if (!mv_token_is_name(parser->token)) {
    mv_parser_syntax_error(parser);
    return nullptr;
  }
  char *name = mv_token_unquote(parser->token, parser->arena, parser->status);
  if (!name)
    mv_parser_stop(parser);
  mv_parser_advance(parser);
  return name;
}

const char *mv_parse_alias(mv_parser *parser) {
  bool present = mv_parser_accept(parser, "AS") || mv_token_is_bare_name(parser->token);
  return present ? mv_parse_name(parser) : nullptr;
}

void mv_parse_names(mv_parser *parser, mv_name_list *names) {
  mv_parser_expect(parser, "(");
  do {
    const char *name = mv_parse_name(parser);
    MV_PARSER_PUSH(parser, *names, name);
  } while (mv_parser_accept(parser, ","));
  mv_parser_within(parser, names->count, MV_MAX_RESULTS, "columns");
  mv_parser_expect(parser, ")");
}

bool mv_parser_at_select(const mv_parser *parser) {
  return mv_parser_at(parser, "SELECT") || mv_parser_at(parser, "WITH") ||
         mv_parser_at(parser, "VALUES");
}

static mv_parser open_parser(const char *sql, mv_arena *arena, mv_status *status) {
  mv_parser parser = {
      .token = mv_token_first(sql), .start = sql, .taken = sql, .arena = arena, .status = status};
  parser.statement = mv_parser_allocate(&parser, sizeof *parser.statement);
  return parser;
}

/* Reads the SELECT that ends a statement, and releases the parser. */
static mv_select *parse_to_end(mv_parser *parser) {
  mv_select *select = mv_parse_select(parser);
  if (parser->token.kind != MV_TOKEN_END && !mv_parser_at(parser, ";"))
    mv_parser_syntax_error(parser);
  mv_dictionary_free(&parser->parameter_names);
  return mv_ok(parser->status) ? select : nullptr;
}

mv_query *mv_parse(const char *sql, mv_arena *arena, mv_status *status) {
  mv_parser parser = open_parser(sql, arena, status);
  while (mv_parser_accept(&parser, ";"))
    continue;
  mv_select *select = parse_to_end(&parser);
  if (!select)
    return nullptr;
  parser.statement->select = select;
  parser.statement->tail = parser.token.text + parser.token.size;
  return parser.statement;
}

bool mv_is_blank(const char *sql) {
  mv_token token = mv_token_first(sql);
  while (mv_token_is(token, ";"))
    token = mv_token_next(token);
  return token.kind == MV_TOKEN_END;
}

mv_cte *mv_parse_view(const char *sql, mv_arena *arena, mv_status *status) {
  mv_parser parser = open_parser(sql, arena, status);
  mv_cte *view = mv_parser_allocate(&parser, sizeof *view);
  if (!view)
    return nullptr;
  while (parser.token.kind != MV_TOKEN_END && !mv_parser_at(&parser, "(") &&
         !mv_parser_at(&parser, "AS"))
    mv_parser_advance(&parser);
  if (mv_parser_at(&parser, "("))
    mv_parse_names(&parser, &view->columns);
  mv_parser_expect(&parser, "AS");
  view->select = parse_to_end(&parser);
  return view->select ? view : nullptr;
}
