#include "sql/print.h"

#include "sql/expr.h"
#include "sql/operators.h"
#include "sql/typing.h"

static void print_binding(const mv_printer *printer, const mv_expr *expr, unsigned loosest);

static void put_enclosed(mv_buffer *out, const char *text, char quote) {
  mv_put_byte(out, (uint8_t)quote);
  for (const char *inner; (inner = strchr(text, quote)); text = inner + 1) {
    mv_put(out, text, (size_t)(inner - text) + 1);
    mv_put_byte(out, (uint8_t)quote);
  }
  mv_put_text(out, text);
  mv_put_byte(out, (uint8_t)quote);
}

static bool is_one_word(const char *name) {
  mv_token token = mv_token_first(name);
  return token.kind == MV_TOKEN_WORD && token.text == name && !name[token.size];
}

void mv_put_name(mv_buffer *out, const char *name) {
  if (is_one_word(name) && !sqlite3_keyword_check(name, (int)strlen(name)))
    mv_put_text(out, name);
  else
    put_enclosed(out, name, '"');
}

/* Unary plus and CAST would pass the column's collation on; CASE passes on nothing. Only a CAST
 * has an affinity without a collation (or a rowid, for which CAST changes nothing). */
void mv_put_stand_in(mv_buffer *out, const char *column, mv_typing typing) {
  if (typing.origin == MV_COLLATION_COLUMN) {
    mv_put_text(out, column);
  } else if (typing.origin == MV_COLLATION_EXPLICIT) {
    mv_put_format(out, "(%s COLLATE \"%w\")", column, typing.collation);
  } else if (typing.affinity == MV_AFFINITY_NONE) {
    mv_put_format(out, "CASE WHEN 1 THEN %s END", column);
  } else {
    mv_put_format(out, "CAST(CASE WHEN 1 THEN %s END AS %s)", column,
                  mv_affinity_name(typing.affinity));
  }
}

/* The `?` of a parameter's span, which may have parentheses around it. */
static const char *parameter_mark(const mv_expr *parameter) {
  mv_token token = mv_token_first(parameter->span.text);
  while (mv_token_is(token, "("))
    token = mv_token_next(token);
  return token.text;
}

void mv_print_span(const mv_printer *printer, mv_span span) {
  const char *from = span.text, *end = span.text + span.size;
  for (size_t i = 0; printer->statement && i < printer->statement->parameters.count; i++) {
    const mv_expr *parameter = printer->statement->parameters.items[i];
    uintptr_t start = (uintptr_t)parameter->span.text;
    if (start < (uintptr_t)from || start >= (uintptr_t)end || strcmp(parameter->text, "?") != 0)
      continue;
    const char *mark = parameter_mark(parameter);
    mv_put(printer->out, from, (size_t)(mark - from));
    mv_put_format(printer->out, "?%d", parameter->number);
    from = mark + 1;
  }
  mv_put(printer->out, from, (size_t)(end - from));
}

static void print_list(const mv_printer *printer, const mv_exprs *exprs, size_t first) {
  for (size_t i = first; i < exprs->count; i++) {
    mv_put_text(printer->out, i > first ? ", " : "");
    mv_print(printer, exprs->items[i]);
  }
}

/* SQLite's parser folds some of these, such as `0 AND x`, into an integer. */
static bool may_pass_for_ordinal(const mv_expr *expr) {
  expr = mv_skip_collate(expr);
  while (expr->kind == MV_EXPR_NEGATE || expr->kind == MV_EXPR_PLUS)
    expr = mv_operand(expr, 0);
  return expr->kind == MV_EXPR_INTEGER || expr->kind == MV_EXPR_AND ||
         ((expr->kind == MV_EXPR_IS || expr->kind == MV_EXPR_IS_NOT) &&
          !mv_expr_find(expr, MV_EXPR_COLUMN));
}

void mv_print_term(const mv_printer *printer, const mv_expr *expr) {
  if (!may_pass_for_ordinal(expr)) {
    mv_print(printer, expr);
    return;
  }
  mv_print_primary(printer, expr);
  mv_put_text(printer->out, " + 0");
}

void mv_print_orders(const mv_printer *printer, const mv_orders *orders) {
  static const char *const nulls[] = {"", " NULLS FIRST", " NULLS LAST"};
  for (size_t i = 0; i < orders->count; i++) {
    mv_put_text(printer->out, i ? ", " : "");
    mv_print_term(printer, orders->items[i].expr);
    mv_put_text(printer->out, orders->items[i].descending ? " DESC" : "");
    mv_put_text(printer->out, nulls[orders->items[i].nulls]);
  }
}

void mv_print_limit(const mv_printer *printer, const mv_select *select) {
  if (select->limit) {
    mv_put_text(printer->out, " LIMIT ");
    mv_print(printer, select->limit);
  }
  if (select->offset) {
    mv_put_text(printer->out, " OFFSET ");
    mv_print(printer, select->offset);
  }
}

static void print_frame_bound(const mv_printer *printer, const mv_frame_bound *bound) {
  if (bound->offset) {
    mv_print_primary(printer, bound->offset);
    mv_put_byte(printer->out, ' ');
  }
  mv_put_text(printer->out, bound->words);
}

void mv_print_window(const mv_printer *printer, const mv_over *window) {
  mv_buffer *out = printer->out;
  mv_put_text(out, window->bare ? "" : "(");
  if (window->base)
    mv_put_name(out, window->base);
  if (window->partition_by.count) {
    mv_put_text(out, " PARTITION BY ");
    print_list(printer, &window->partition_by, 0);
  }
  if (window->order_by.count) {
    mv_put_text(out, " ORDER BY ");
    mv_print_orders(printer, &window->order_by);
  }
  if (window->frame) {
    mv_put_format(out, " %s %s", window->frame, window->end.words ? "BETWEEN " : "");
    print_frame_bound(printer, &window->start);
  }
  if (window->end.words) {
    mv_put_text(out, " AND ");
    print_frame_bound(printer, &window->end);
  }
  if (window->exclude)
    mv_put_format(out, " EXCLUDE %s", window->exclude);
  mv_put_text(out, window->bare ? "" : ")");
}

static void print_call(const mv_printer *printer, const mv_expr *call) {
  mv_buffer *out = printer->out;
  /* Keywords, but no clash. */
  if (mv_is_call(call, "replace") || mv_is_call(call, "first") || mv_is_call(call, "last"))
    mv_put_text(out, call->text);
  else
    mv_put_name(out, call->text);
  mv_put_text(out, call->distinct ? "(DISTINCT " : "(");
  if (!call->operands.count && !call->distinct && !call->ordered && mv_is_call(call, "count"))
    mv_put_byte(out, '*');
  print_list(printer, &call->operands, 0);
  if (call->ordered) {
    mv_put_text(out, " ORDER BY ");
    mv_print_orders(printer, call->ordered);
  }
  mv_put_byte(out, ')');
  if (call->filter) {
    mv_put_text(out, " FILTER (WHERE ");
    mv_print(printer, call->filter);
    mv_put_byte(out, ')');
  }
  if (call->window) {
    mv_put_text(out, " OVER ");
    mv_print_window(printer, call->window);
  }
}

static void print_case(const mv_printer *printer, const mv_expr *expr) {
  mv_put_text(printer->out, "CASE");
  for (size_t i = 0; i < expr->operands.count; i++) {
    if (expr->has_base && i == 0)
      mv_put_byte(printer->out, ' ');
    else if (expr->has_else && i + 1 == expr->operands.count)
      mv_put_text(printer->out, " ELSE ");
    else
      mv_put_text(printer->out, (i + expr->has_base) % 2 ? " THEN " : " WHEN ");
    mv_print(printer, mv_operand(expr, i));
  }
  mv_put_text(printer->out, " END");
}

static void print_column(const mv_printer *printer, const mv_expr *column) {
  const char *label =
      printer->labels ? printer->labels[column->source->index] : mv_source_label(column->source);
  if (label) {
    mv_put_name(printer->out, label);
    mv_put_byte(printer->out, '.');
  }
  mv_put_name(printer->out, mv_column_name(column));
}

static void print_subquery(const mv_printer *printer, const mv_select *select) {
  mv_put_text(printer->out, select->bare_table ? "(SELECT * FROM " : "(");
  mv_print_span(printer, select->span);
  mv_put_byte(printer->out, ')');
}

static void print_primary(const mv_printer *printer, const mv_expr *expr) {
  mv_buffer *out = printer->out;
  switch (expr->kind) {
  case MV_EXPR_NULL:
    mv_put_text(out, "NULL");
    break;
  case MV_EXPR_STRING:
    put_enclosed(out, expr->text, '\'');
    break;
  case MV_EXPR_BOOLEAN:
    mv_put_text(out, expr->number ? "TRUE" : "FALSE");
    break;
  case MV_EXPR_PARAMETER:
    mv_put_format(out, strcmp(expr->text, "?") == 0 ? "%s%d" : "%s", expr->text, expr->number);
    break;
  case MV_EXPR_COLUMN:
    print_column(printer, expr);
    break;
  case MV_EXPR_CAST:
    mv_put_text(out, "CAST(");
    mv_print(printer, mv_operand(expr, 0));
    mv_put_format(out, " AS %s)", mv_affinity_name((mv_affinity)expr->number));
    break;
  case MV_EXPR_CALL:
    print_call(printer, expr);
    break;
  case MV_EXPR_CASE:
    print_case(printer, expr);
    break;
  case MV_EXPR_ROW:
    mv_put_byte(out, '(');
    print_list(printer, &expr->operands, 0);
    mv_put_byte(out, ')');
    break;
  case MV_EXPR_EXISTS:
  case MV_EXPR_SUBQUERY:
    mv_put_text(out, expr->kind == MV_EXPR_EXISTS ? "EXISTS " : "");
    print_subquery(printer, expr->select);
    break;
  default:
    mv_put_text(out, expr->text);
  }
}

/* What follows the left operand and the operator. */
static void print_right(const mv_printer *printer, const mv_expr *expr, size_t right,
                        unsigned loosest) {
  if (expr->kind == MV_EXPR_COLLATE) {
    mv_put_name(printer->out, expr->text);
  } else if (expr->kind == MV_EXPR_IN_SELECT) {
    print_subquery(printer, expr->select);
  } else if (expr->kind == MV_EXPR_IN) {
    mv_put_byte(printer->out, '(');
    print_list(printer, &expr->operands, 1);
    mv_put_byte(printer->out, ')');
  } else {
    print_binding(printer, mv_operand(expr, right), loosest);
    if (expr->operands.count == 3) {
      mv_put_text(printer->out, expr->kind == MV_EXPR_BETWEEN ? " AND " : " ESCAPE ");
      print_binding(printer, mv_operand(expr, 2), loosest);
    }
  }
}

static void print_operation(const mv_printer *printer, const mv_expr *expr,
                            const mv_operator *symbol) {
  if (expr->kind <= MV_EXPR_NOT) {
    mv_put_text(printer->out, symbol->text);
    mv_put_text(printer->out, expr->kind == MV_EXPR_NOT ? " " : "");
    /* Two minus signs in a row would start a comment. */
    print_binding(printer, mv_operand(expr, 0), symbol->precedence + 1);
    return;
  }
  bool pattern_first = symbol->function && symbol->precedence == MV_BINDS_EQUALITY;
  print_binding(printer, mv_operand(expr, pattern_first), symbol->precedence);
  mv_put_byte(printer->out, ' ');
  mv_put_text(printer->out, symbol->text);
  mv_put_byte(printer->out, ' ');
  print_right(printer, expr, !pattern_first, symbol->precedence + 1);
}

static void print_binding(const mv_printer *printer, const mv_expr *expr, unsigned loosest) {
  if (printer->substitute && printer->substitute(printer, expr))
    return;
  const mv_operator *symbol = mv_operator_of(expr);
  if (!symbol) {
    print_primary(printer, expr);
    return;
  }
  bool enclosed = symbol->precedence < loosest;
  if (enclosed)
    mv_put_byte(printer->out, '(');
  print_operation(printer, expr, symbol);
  if (enclosed)
    mv_put_byte(printer->out, ')');
}

void mv_print(const mv_printer *printer, const mv_expr *expr) {
  print_binding(printer, expr, MV_BINDS_OR);
}

void mv_print_primary(const mv_printer *printer, const mv_expr *expr) {
  print_binding(printer, expr, MV_BINDS_PRIMARY);
}

void mv_print_conjunction(const mv_printer *printer, const mv_exprs *terms) {
  for (size_t i = 0; i < terms->count; i++) {
    mv_put_text(printer->out, i ? " AND " : "");
    print_binding(printer, terms->items[i], MV_BINDS_NOT);
  }
}
