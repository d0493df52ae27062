#include "view/clock.h"

#include "sql/expr.h"

typedef struct word_search {
  const char *const *words;
  const char *found;
  char joined[16]; /* the strings so far, end to end, for 'local' || 'time' */
  size_t joined_size;
  int steps_left; /* through subqueries, whose columns may be read many times over */
} word_search;

static void note_string(word_search *search, const char *text) {
  size_t size = strlen(text);
  bool fits = search->joined_size + size < sizeof search->joined;
  if (fits)
    memcpy(search->joined + search->joined_size, text, size + 1);
  search->joined_size += size;
  for (const char *const *word = search->words; *word; word++)
    if (mv_same_name(text, *word) || (fits && mv_same_name(search->joined, *word)))
      search->found = *word;
}

static void search_value(word_search *search, const mv_expr *expr);

static void search_column(word_search *search, const mv_select *select, size_t column) {
  for (size_t i = 0; i < select->cores.count; i++) {
    const mv_core *core = select->cores.items[i];
    if (column >= core->results.count || search->steps_left-- <= 0)
      return;
    search_value(search, core->results.items[column].expr);
  }
}

/* Follows the ways by which a string can become the value of `expr`. */
static void search_value(word_search *search, const mv_expr *expr) {
  switch (expr->kind) {
  case MV_EXPR_STRING:
    note_string(search, expr->text);
    break;
  case MV_EXPR_COLUMN:
    if (expr->source->select && expr->column >= 0)
      search_column(search, expr->source->select, (size_t)expr->column);
    break;
  case MV_EXPR_SUBQUERY:
    search_column(search, expr->select, 0);
    break;
  case MV_EXPR_CALL:
  case MV_EXPR_CASE:
  case MV_EXPR_CAST:
  case MV_EXPR_COLLATE:
  case MV_EXPR_CONCAT:
  case MV_EXPR_PLUS:
    for (size_t i = 0; i < expr->operands.count && !expr->infix; i++)
      search_value(search, mv_operand(expr, i));
    break;
  default:
    break;
  }
}

/* The position of a date function's time value, or -1. */
static int time_position(const mv_expr *call) {
  static const char *const names[] = {"date",         "time",         "datetime",
                                      "julianday",    "unixepoch",    "timediff",
                                      "current_date", "current_time", "current_timestamp"};
  for (size_t i = 0; i < MV_COUNT(names); i++)
    if (mv_is_call(call, names[i]))
      return 0;
  return mv_is_call(call, "strftime") ? 1 : -1;
}

static bool refuse_clock(const mv_expr *call, const char *word, mv_status *status) {
  return mv_fail(status,
                 "%.*s is not deterministic: it reads the clock%s%s%s; give the view a time option "
                 "and pass the window when you query",
                 MV_SPAN(call->span), word ? " through '" : "", word, word ? "'" : "");
}

bool mv_vet_clock(const mv_expr *call, mv_status *status) {
  enum { MOST_STEPS = 16 };
  static const char *const times[] = {"now", "subsec", "subsecond", nullptr};
  static const char *const modifiers[] = {"localtime", "utc", nullptr};
  int position = time_position(call);
  if (position < 0)
    return true;
  if (call->operands.count <= (size_t)position)
    return refuse_clock(call, nullptr, status);
  for (size_t i = (size_t)position; i < call->operands.count; i++) {
    bool is_time = i == (size_t)position || mv_is_call(call, "timediff");
    word_search search = {.words = is_time ? times : modifiers, .steps_left = MOST_STEPS};
    search_value(&search, mv_operand(call, i));
    if (search.found && is_time)
      return refuse_clock(call, search.found, status);
    if (search.found)
      return mv_fail(status,
                     "%.*s is not deterministic: '%s' follows the time zone of each process; use "
                     "the time_zone option and a grain, or time_bucket() with a zone",
                     MV_SPAN(call->span), search.found);
  }
  return true;
}
