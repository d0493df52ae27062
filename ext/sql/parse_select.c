/* SELECT and its clauses, FROM aside. */
#include "sql/parser.h"

void mv_parse_order(mv_parser *parser, mv_orders *orders) {
  mv_parser_expect(parser, "BY");
  do {
    mv_order order = {.expr = mv_parse_expr(parser)};
    order.descending = !mv_parser_accept(parser, "ASC") && mv_parser_accept(parser, "DESC");
    if (mv_parser_accept(parser, "NULLS")) {
      order.nulls = mv_parser_accept(parser, "FIRST") ? MV_NULLS_FIRST : MV_NULLS_LAST;
      if (order.nulls == MV_NULLS_LAST)
        mv_parser_expect(parser, "LAST");
    }
    MV_PARSER_PUSH(parser, *orders, order);
  } while (mv_parser_accept(parser, ","));
  mv_parser_within(parser, orders->count, MV_MAX_RESULTS, "terms in ORDER BY");
}

/* Takes the first of the phrases, each of one or two words, that stands here. */
static const char *accept_phrase(mv_parser *parser, const char *const *phrases) {
  for (; *phrases; phrases++) {
    mv_token token = parser->token;
    const char *word = *phrases;
    size_t size = strcspn(word, " ");
    if (token.kind != MV_TOKEN_WORD || token.size != size ||
        sqlite3_strnicmp(token.text, word, (int)size) != 0 ||
        (word[size] && !mv_token_is(mv_token_next(token), word + size + 1)))
      continue;
    mv_parser_advance(parser);
    if (word[size])
      mv_parser_advance(parser);
    return *phrases;
  }
  return nullptr;
}

static const char *expect_phrase(mv_parser *parser, const char *const *phrases) {
  const char *phrase = accept_phrase(parser, phrases);
  if (!phrase)
    mv_parser_syntax_error(parser);
  return phrase;
}

static mv_frame_bound parse_frame_bound(mv_parser *parser) {
  static const char *const fixed[] = {"UNBOUNDED PRECEDING", "UNBOUNDED FOLLOWING", "CURRENT ROW",
                                      nullptr};
  static const char *const directions[] = {"PRECEDING", "FOLLOWING", nullptr};
  mv_frame_bound bound = {.words = accept_phrase(parser, fixed)};
  if (!bound.words) {
    bound.offset = mv_parse_expr(parser);
    bound.words = expect_phrase(parser, directions);
  }
  return bound;
}

static void parse_frame(mv_parser *parser, mv_over *window) {
  static const char *const units[] = {"ROWS", "RANGE", "GROUPS", nullptr};
  static const char *const exclusions[] = {"NO OTHERS", "CURRENT ROW", "GROUP", "TIES", nullptr};
  window->frame = accept_phrase(parser, units);
  if (!window->frame)
    return;
  bool between = mv_parser_accept(parser, "BETWEEN");
  window->start = parse_frame_bound(parser);
  if (between) {
    mv_parser_expect(parser, "AND");
    window->end = parse_frame_bound(parser);
  }
  if (mv_parser_accept(parser, "EXCLUDE"))
    window->exclude = expect_phrase(parser, exclusions);
}

mv_over *mv_parse_window(mv_parser *parser) {
  mv_over *window = mv_parser_allocate(parser, sizeof *window);
  if (!window)
    return nullptr;
  window->bare = !mv_parser_accept(parser, "(");
  if (window->bare || (mv_token_is_name(parser->token) && !mv_parser_at(parser, "PARTITION") &&
                       !mv_parser_at(parser, "ROWS") && !mv_parser_at(parser, "RANGE") &&
                       !mv_parser_at(parser, "GROUPS")))
    window->base = mv_parse_name(parser);
  if (window->bare)
    return window;
  if (mv_parser_accept(parser, "PARTITION")) {
    mv_parser_expect(parser, "BY");
    mv_parse_exprs(parser, &window->partition_by);
  }
  if (mv_parser_accept(parser, "ORDER"))
    mv_parse_order(parser, &window->order_by);
  parse_frame(parser, window);
  mv_parser_expect(parser, ")");
  return window;
}

static void parse_window_clause(mv_parser *parser, mv_core *core) {
  do {
    const char *name = mv_parse_name(parser);
    mv_parser_expect(parser, "AS");
    if (!mv_parser_at(parser, "("))
      mv_parser_syntax_error(parser);
    mv_over *window = mv_parse_window(parser);
    if (!window)
      return;
    window->name = name;
    MV_PARSER_PUSH(parser, core->windows, window);
  } while (mv_parser_accept(parser, ","));
}

static bool at_qualified_star(const mv_parser *parser) {
  if (!mv_token_is_name(parser->token))
    return false;
  mv_token dot = mv_token_next(parser->token);
  return mv_token_is(dot, ".") && mv_token_is(mv_token_next(dot), "*");
}

static void parse_result(mv_parser *parser, mv_core *core) {
  const char *start = parser->token.text;
  mv_result result = {};
  if (at_qualified_star(parser)) {
    result.table = mv_parse_name(parser);
    mv_parser_advance(parser);
  }
  if (mv_parser_accept(parser, "*")) {
    core->has_star = true;
    result.span = mv_parser_span(parser, start);
  } else {
    result.expr = mv_parse_expr(parser);
    const char *end = parser->token.text;
    while (end > start && strchr(" \t\n\v\f\r", end[-1]))
      end--;
    result.span = (mv_span){start, (size_t)(end - start)};
    result.alias = mv_parse_alias(parser);
  }
  MV_PARSER_PUSH(parser, core->results, result);
}

static void parse_values(mv_parser *parser, mv_core *core) {
  mv_exprs first = {};
  core->values = true;
  do {
    mv_parser_expect(parser, "(");
    mv_parse_exprs(parser, first.count ? &core->more_values : &first);
    mv_parser_expect(parser, ")");
  } while (mv_parser_accept(parser, ","));
  for (size_t i = 0; i < first.count && mv_ok(parser->status); i++) {
    mv_result result = {.expr = first.items[i], .span = first.items[i]->span};
    MV_PARSER_PUSH(parser, core->results, result);
  }
}

static void parse_clauses(mv_parser *parser, mv_core *core) {
  mv_parser_expect(parser, "SELECT");
  core->distinct = mv_parser_accept(parser, "DISTINCT");
  if (!core->distinct)
    mv_parser_accept(parser, "ALL");
  do
    parse_result(parser, core);
  while (mv_parser_accept(parser, ","));
  if (mv_parser_accept(parser, "FROM"))
    mv_parse_from(parser, core);
  if (mv_parser_accept(parser, "WHERE"))
    core->where = mv_parse_expr(parser);
  if (mv_parser_accept(parser, "GROUP")) {
    mv_parser_expect(parser, "BY");
    mv_parse_exprs(parser, &core->group_by);
  }
  if (mv_parser_accept(parser, "HAVING"))
    core->having = mv_parse_expr(parser);
  if (mv_parser_accept(parser, "WINDOW"))
    parse_window_clause(parser, core);
}

static void parse_core(mv_parser *parser, mv_select *select) {
  const char *start = parser->token.text;
  mv_core *core = mv_parser_allocate(parser, sizeof *core);
  if (!core)
    return;
  core->select = select;
  if (mv_parser_accept(parser, "VALUES"))
    parse_values(parser, core);
  else
    parse_clauses(parser, core);
  core->span = mv_parser_span(parser, start);
  mv_parser_within(parser, core->results.count, MV_MAX_RESULTS, "columns");
  mv_parser_within(parser, core->group_by.count, MV_MAX_RESULTS, "terms in GROUP BY");
  MV_PARSER_PUSH(parser, select->cores, core);
}

static bool accept_compound_operator(mv_parser *parser) {
  static const char *const operators[] = {"UNION ALL", "UNION", "INTERSECT", "EXCEPT", nullptr};
  return accept_phrase(parser, operators) != nullptr;
}

static void parse_cte(mv_parser *parser, mv_select *select) {
  mv_cte *cte = mv_parser_allocate(parser, sizeof *cte);
  if (!cte)
    return;
  cte->name = mv_parse_name(parser);
  if (mv_parser_at(parser, "("))
    mv_parse_names(parser, &cte->columns);
  mv_parser_expect(parser, "AS");
  if (mv_parser_accept(parser, "NOT") || mv_parser_at(parser, "MATERIALIZED"))
    mv_parser_expect(parser, "MATERIALIZED");
  mv_parser_expect(parser, "(");
  cte->select = mv_parse_select(parser);
  mv_parser_expect(parser, ")");
  MV_PARSER_PUSH(parser, select->ctes, cte);
  mv_parser_within(parser, select->ctes.count, MV_MAX_CTES, "tables in one WITH");
}

static void parse_limit(mv_parser *parser, mv_select *select) {
  select->limit = mv_parse_expr(parser);
  if (mv_parser_accept(parser, "OFFSET")) {
    select->offset = mv_parse_expr(parser);
  } else if (mv_parser_accept(parser, ",")) {
    select->offset = select->limit;
    select->limit = mv_parse_expr(parser);
  }
}

static void parse_whole(mv_parser *parser, mv_select *select) {
  const char *start = parser->token.text;
  if (mv_parser_accept(parser, "WITH")) {
    mv_parser_accept(parser, "RECURSIVE");
    do
      parse_cte(parser, select);
    while (mv_parser_accept(parser, ","));
  }
  const char *body = parser->token.text;
  do
    parse_core(parser, select);
  while (accept_compound_operator(parser));
  if (mv_parser_accept(parser, "ORDER"))
    mv_parse_order(parser, &select->order_by);
  if (mv_parser_accept(parser, "LIMIT"))
    parse_limit(parser, select);
  select->span = mv_parser_span(parser, start);
  select->body = mv_parser_span(parser, body);
}

mv_select *mv_parse_select(mv_parser *parser) {
  mv_parser_descend(parser);
  mv_select *select = mv_parser_allocate(parser, sizeof *select);
  if (select)
    parse_whole(parser, select);
  parser->nesting--;
  return mv_ok(parser->status) ? select : nullptr;
}
