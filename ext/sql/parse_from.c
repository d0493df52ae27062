/* FROM: tables, functions, subqueries and the joins between them. */
#include "sql/parser.h"

/* SELECT * FROM nothing yet. */
static mv_select *new_star_select(mv_parser *parser) {
  mv_select *select = mv_parser_allocate(parser, sizeof *select);
  mv_core *core = mv_parser_allocate(parser, sizeof *core);
  if (!core)
    return nullptr;
  core->select = select;
  core->has_star = true;
  MV_PARSER_PUSH(parser, core->results, (mv_result){});
  MV_PARSER_PUSH(parser, select->cores, core);
  return mv_ok(parser->status) ? select : nullptr;
}

static void end_star_select(const mv_parser *parser, mv_select *select, const char *start) {
  select->span = select->body = select->cores.items[0]->span = mv_parser_span(parser, start);
}

static void parse_table_name(mv_parser *parser, mv_from *source) {
  const char *start = parser->token.text;
  source->name = mv_parse_name(parser);
  if (mv_parser_accept(parser, ".")) {
    source->schema = source->name;
    source->name = mv_parse_name(parser);
  }
  source->name_span = mv_parser_span(parser, start);
  if (!mv_parser_accept(parser, "("))
    return;
  if (!mv_parser_at(parser, ")"))
    mv_parse_exprs(parser, &source->arguments);
  mv_parser_expect(parser, ")");
}

mv_select *mv_parse_table_as_select(mv_parser *parser) {
  const char *start = parser->token.text;
  mv_select *select = new_star_select(parser);
  mv_from *source = mv_parser_allocate(parser, sizeof *source);
  if (!source)
    return nullptr;
  parse_table_name(parser, source);
  source->span = mv_parser_span(parser, start);
  MV_PARSER_PUSH(parser, select->cores.items[0]->sources, source);
  select->bare_table = true;
  end_star_select(parser, select, start);
  return select;
}

static void parse_nested_join(mv_parser *parser, mv_from *source) {
  const char *start = parser->token.text;
  mv_parser_descend(parser);
  source->kind = MV_SOURCE_JOIN;
  source->select = new_star_select(parser);
  if (source->select) {
    mv_parse_from(parser, source->select->cores.items[0]);
    end_star_select(parser, source->select, start);
  }
  parser->nesting--;
}

static void parse_index_hint(mv_parser *parser, mv_from *source) {
  if (mv_parser_accept(parser, "INDEXED")) {
    mv_parser_expect(parser, "BY");
    mv_parse_name(parser);
    source->index_hint = true;
  } else if (mv_parser_accept(parser, "NOT")) {
    mv_parser_expect(parser, "INDEXED");
    source->index_hint = true;
  }
}

static void parse_source(mv_parser *parser, mv_from *source) {
  const char *start = parser->token.text;
  if (mv_parser_accept(parser, "(")) {
    if (mv_parser_at_select(parser)) {
      source->kind = MV_SOURCE_SUBQUERY;
      source->select = mv_parse_select(parser);
    } else {
      parse_nested_join(parser, source);
    }
    mv_parser_expect(parser, ")");
  } else {
    parse_table_name(parser, source);
  }
  source->alias = mv_parse_alias(parser);
  if (source->kind == MV_SOURCE_TABLE)
    parse_index_hint(parser, source);
  source->span = mv_parser_span(parser, start);
}

/* As in SQLite, parentheses mean nothing around the first sources or around a single one, which
 * then has the outer alias alone. */
static void add_source(mv_parser *parser, mv_core *core, mv_from *source) {
  if (!mv_ok(parser->status))
    return;
  if (source->kind == MV_SOURCE_JOIN) {
    const mv_core *inner = source->select->cores.items[0];
    if (!core->sources.count && !source->alias) {
      core->sources = inner->sources;
      return;
    }
    if (inner->sources.count == 1) {
      const mv_from *only = inner->sources.items[0];
      source->kind = only->kind;
      source->schema = only->schema;
      source->name = only->name;
      source->name_span = only->name_span;
      source->arguments = only->arguments;
      source->select = only->select;
    }
  }
  MV_PARSER_PUSH(parser, core->sources, source);
  mv_parser_within(parser, core->sources.count, MV_MAX_SOURCES, "tables in one join");
}

/* SQLite takes the words before JOIN in any order. Returns false if FROM ends here. */
static bool parse_join_operator(mv_parser *parser, mv_from *source) {
  if (mv_parser_accept(parser, ","))
    return true;
  bool left = false, right = false;
  for (int words = 0;; words++) {
    if (mv_parser_at(parser, "LEFT"))
      left = true;
    else if (mv_parser_at(parser, "RIGHT"))
      right = true;
    else if (mv_parser_at(parser, "FULL"))
      left = right = true;
    else if (mv_parser_at(parser, "NATURAL"))
      source->natural = true;
    else if (!mv_parser_at(parser, "INNER") && !mv_parser_at(parser, "OUTER") &&
             !mv_parser_at(parser, "CROSS")) {
      if (!words && !mv_parser_at(parser, "JOIN"))
        return false;
      break;
    }
    mv_parser_advance(parser);
  }
  mv_parser_expect(parser, "JOIN");
  source->join = left && right ? MV_JOIN_FULL
                 : left        ? MV_JOIN_LEFT
                 : right       ? MV_JOIN_RIGHT
                               : MV_JOIN_INNER;
  return true;
}

void mv_parse_from(mv_parser *parser, mv_core *core) {
  mv_from next = {};
  do {
    mv_from *source = mv_parser_allocate(parser, sizeof *source);
    if (!source)
      return;
    *source = next;
    parse_source(parser, source);
    if (core->sources.count && !source->natural) {
      if (mv_parser_accept(parser, "ON"))
        source->on = mv_parse_expr(parser);
      else if (mv_parser_accept(parser, "USING"))
        mv_parse_names(parser, &source->shared);
    }
    add_source(parser, core, source);
    next = (mv_from){};
  } while (parse_join_operator(parser, &next));
}
