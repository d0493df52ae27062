/* What the files of the parser share. After a failure the current token is the end, so every loop
 * stops, and each function that makes a node returns NULL. */
#ifndef MV_SQL_PARSER_H
#define MV_SQL_PARSER_H

#include "base/dictionary.h"
#include "sql/parse.h"

typedef struct mv_parser {
  mv_token token;    /* the next one to take */
  const char *start; /* of the text */
  const char *taken; /* the end of the last token taken */
  int nesting;
  mv_query *statement;
  mv_dictionary parameter_names;
  MV_LIST(int) parameter_numbers; /* of those names */
  mv_arena *arena;
  mv_status *status;
} mv_parser;

#define MV_PARSER_PUSH(parser, list, item)                                                         \
  ((void)(MV_ARENA_PUSH((parser)->arena, list, item, (parser)->status) || mv_parser_stop(parser)))

/* Ends the parse once the status is bad. Returns false. */
bool mv_parser_stop(mv_parser *parser);

void mv_parser_syntax_error(mv_parser *parser);

/* Fails if `count` is above `limit`. `what` follows the limit in the message. */
bool mv_parser_within(mv_parser *parser, size_t count, int limit, const char *what);

/* Counts a level of nesting, which the caller takes off again whatever this returns. */
bool mv_parser_descend(mv_parser *parser);

void *mv_parser_allocate(mv_parser *parser, size_t size);
void mv_parser_advance(mv_parser *parser);

static inline bool mv_parser_at(const mv_parser *parser, const char *text) {
  return mv_token_is(parser->token, text);
}

static inline bool mv_parser_accept(mv_parser *parser, const char *text) {
  bool found = mv_parser_at(parser, text);
  if (found)
    mv_parser_advance(parser);
  return found;
}

void mv_parser_expect(mv_parser *parser, const char *text);

/* From `start` to the end of the last token taken. */
static inline mv_span mv_parser_span(const mv_parser *parser, const char *start) {
  return (mv_span){start, parser->taken > start ? (size_t)(parser->taken - start) : 0};
}

/* A word that is not reserved, a quoted name or a string. */
bool mv_token_is_name(mv_token token);

/* Such a name that can stand without AS before it: an alias, a type or a collation. */
bool mv_token_is_bare_name(mv_token token);

char *mv_parse_name(mv_parser *parser);

bool mv_parser_at_select(const mv_parser *parser);

mv_expr *mv_parse_expr(mv_parser *parser);
void mv_parse_exprs(mv_parser *parser, mv_exprs *exprs);

/* A node that ends at the last token taken. Either operand may be NULL. */
mv_expr *mv_parser_node(mv_parser *parser, mv_expr_kind kind, const char *start, mv_expr *first,
                        mv_expr *second);

/* Sets the end of the span, and the height, of a node that has grown. */
mv_expr *mv_parser_complete(mv_parser *parser, mv_expr *expr);

/* An operand that starts with no operator. */
mv_expr *mv_parse_primary(mv_parser *parser);

/* The terms after ORDER. */
void mv_parse_order(mv_parser *parser, mv_orders *orders);

/* A window's name, or its definition in parentheses. */
mv_over *mv_parse_window(mv_parser *parser);

mv_select *mv_parse_select(mv_parser *parser);

/* The table of `x IN table`, as SELECT * FROM it. */
mv_select *mv_parse_table_as_select(mv_parser *parser);

/* The sources after FROM. */
void mv_parse_from(mv_parser *parser, mv_core *core);

/* [AS] name, or NULL. */
const char *mv_parse_alias(mv_parser *parser);

/* (name, ...) */
void mv_parse_names(mv_parser *parser, mv_name_list *names);

#endif
