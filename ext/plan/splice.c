#include "plan/splice.h"

#include "sql/print.h"

#include <stdlib.h>

static bool holds(mv_span outer, mv_span inner) {
  return (uintptr_t)inner.text >= (uintptr_t)outer.text &&
         (uintptr_t)inner.text + inner.size <= (uintptr_t)outer.text + outer.size;
}

void mv_splice(mv_splicer *splicer, mv_edit edit) {
  if (edit.text)
    (void)MV_PLAN_PUSH(splicer->planner, splicer->edits, edit);
}

/* An edit already has the text of the earlier ones within it. */
static const mv_edit *first_edit(const mv_splicer *splicer, mv_span span) {
  const mv_edit *first = nullptr;
  for (size_t i = 0; i < splicer->edits.count; i++) {
    const mv_edit *edit = &splicer->edits.items[i];
    if (holds(span, edit->span) &&
        (!first || edit->span.text < first->span.text || holds(edit->span, first->span)))
      first = edit;
  }
  return first;
}

static bool holds_route(const mv_splicer *splicer, mv_span span) {
  for (size_t i = 0; i < splicer->edits.count; i++) {
    if (splicer->edits.items[i].routes && holds(span, splicer->edits.items[i].span))
      return true;
  }
  return false;
}

void mv_put_spliced(const mv_splicer *splicer, mv_buffer *out, mv_span span) {
  const mv_printer printer = {.out = out, .statement = splicer->query};
  for (const mv_edit *edit; (edit = first_edit(splicer, span));) {
    size_t before = (size_t)(edit->span.text - span.text);
    mv_print_span(&printer, (mv_span){span.text, before});
    /* Neither end may run into the token beside it. */
    mv_put_text(out, out->size && !strchr(" (", out->data[out->size - 1]) ? " " : "");
    mv_put_text(out, edit->text);
    span = (mv_span){edit->span.text + edit->span.size, span.size - before - edit->span.size};
    mv_put_text(out, span.size && !strchr(" ),", *span.text) ? " " : "");
  }
  mv_print_span(&printer, span);
}

const char *mv_result_name(const mv_splicer *splicer, const mv_core *core, size_t index) {
  const mv_result *result = &core->results.items[index];
  const mv_expr *expr = mv_skip_collate(result->expr);
  bool inner = core->select != splicer->query->select;
  return inner && !result->alias && expr->kind == MV_EXPR_COLUMN ? expr->text : result->name;
}

static void edit_source(mv_splicer *splicer, const mv_select *select, const mv_from *source) {
  bool routes = source->kind == MV_SOURCE_VIEW && holds_route(splicer, source->select->span);
  mv_buffer out = {};
  if (routes) {
    for (size_t i = 0; i < source->columns.count; i++)
      mv_put_format(&out, "%s\"%w\"", i ? ", " : "(WITH mview_view(",
                    source->columns.items[i].name);
    mv_put_text(&out, ") AS (");
    mv_put_spliced(splicer, &out, source->select->span);
    mv_put_text(&out, ") SELECT * FROM mview_view)");
    if (!source->alias && !select->bare_table)
      mv_put_format(&out, " AS \"%w\"", source->name);
  } else if (select->view && source->table) {
    mv_put_format(&out, "\"%w\".\"%w\"", source->table->schema, source->table->name);
  } else {
    return;
  }
  const mv_planner *planner = splicer->planner;
  mv_splice(splicer, (mv_edit){source->name_span,
                               mv_buffer_finish(&out, planner->arena, planner->status), routes});
}

static bool is_bare(const mv_expr *parameter) {
  return strcmp(parameter->text, "?") == 0;
}

static bool will_change(const mv_splicer *splicer, mv_span span) {
  const mv_exprs *parameters = &splicer->query->parameters;
  for (size_t i = 0; i < parameters->count; i++) {
    if (is_bare(parameters->items[i]) && holds(span, parameters->items[i]->span))
      return true;
  }
  return first_edit(splicer, span);
}

static void keep_name(mv_splicer *splicer, const mv_core *core, size_t index) {
  const mv_result *result = &core->results.items[index];
  if (result->alias || core->values || !will_change(splicer, result->expr->span))
    return;
  const mv_planner *planner = splicer->planner;
  mv_buffer out = {};
  mv_put_spliced(splicer, &out, result->expr->span);
  mv_put_format(&out, " AS \"%w\"", result->name);
  mv_splice(splicer, (mv_edit){result->expr->span,
                               mv_buffer_finish(&out, planner->arena, planner->status), false});
}

/* A "string" is one only while no column has that name, and a route brings new columns. */
static mv_walk requote(void *context, mv_expr *expr) {
  mv_splicer *splicer = context;
  const mv_planner *planner = splicer->planner;
  if (expr->kind == MV_EXPR_STRING && expr->quoted)
    mv_splice(splicer,
              (mv_edit){expr->span,
                        mv_arena_printf(planner->arena, planner->status, "(%Q)", expr->text),
                        false});
  return MV_WALK_ON;
}

void mv_splice_around(mv_splicer *splicer, const mv_select *select) {
  mv_walk_select(select, requote, splicer);
  for (size_t i = 0; i < select->cores.count; i++) {
    const mv_core *core = select->cores.items[i];
    for (size_t j = 0; j < core->sources.count; j++)
      edit_source(splicer, select, core->sources.items[j]);
    for (size_t j = 0; j < core->results.count; j++)
      keep_name(splicer, core, j);
  }
}

/* SQLite numbers parameters as it meets them, and names a number after the first ?N or name that
 * has it. So a number without a name can be written only once, in its turn, as a bare ?. */
typedef struct numbering {
  const mv_query *query;
  const char **names; /* by number, as in the original; NULL where there is none */
} numbering;

static int number_of(const numbering *self, mv_token token) {
  if (token.text[0] == '?')
    return (int)strtol(token.text + 1, nullptr, 10);
  for (size_t i = 0; i < self->query->parameters.count; i++) {
    const mv_expr *parameter = self->query->parameters.items[i];
    if (strlen(parameter->text) == token.size && !memcmp(parameter->text, token.text, token.size))
      return parameter->number;
  }
  return 0;
}

/* Copies the text. With `listed`, parameters without a name are read from the list at its start.
 * Returns whether, without such a list, each parameter first appears in its turn. */
static bool put_parameters(const numbering *self, mv_buffer *out, const char *text, bool listed) {
  int count = 0;
  bool in_turn = true;
  for (mv_token token = mv_token_first(text); token.kind != MV_TOKEN_END;
       token = mv_token_next(token)) {
    int number = token.kind == MV_TOKEN_PARAMETER ? number_of(self, token) : 0;
    if (number < 1 || number > self->query->parameter_count)
      continue;
    const char *name = self->names[number];
    bool as_named = name && strlen(name) == token.size && !memcmp(name, token.text, token.size);
    in_turn &= number == count + 1 ? as_named || !name : number <= count && name;
    count = number > count ? number : count;
    if (name)
      continue;
    mv_put(out, text, (size_t)(token.text - text));
    mv_put_format(out, listed ? "(SELECT +p%d FROM mview_parameters)" : "?", number);
    text = token.text + token.size;
  }
  mv_put_text(out, text);
  return in_turn && count == self->query->parameter_count;
}

/* A CTE that repeats all the parameters before any other can appear. Returns the rest of the text.
 */
static const char *put_list(const numbering *self, mv_buffer *out, const char *text) {
  mv_token first = mv_token_first(text), second = mv_token_next(first);
  bool with = mv_token_is(first, "WITH"), recursive = with && mv_token_is(second, "RECURSIVE");
  mv_put_text(out,
              recursive ? "WITH RECURSIVE mview_parameters AS (" : "WITH mview_parameters AS (");
  const mv_exprs *parameters = &self->query->parameters;
  for (size_t i = 0; i < parameters->count; i++) {
    mv_put_format(out, "%s%s", i ? ", " : "SELECT ", parameters->items[i]->text);
    if (is_bare(parameters->items[i]))
      mv_put_format(out, " AS p%d", parameters->items[i]->number);
  }
  mv_put_text(out, with ? ")," : ") ");
  return recursive ? second.text + second.size : with ? first.text + first.size : text;
}

/* The offset of a frame may be a parameter, but not a subquery. */
static bool is_open_frame(const mv_over *window) {
  return window && (mv_expr_find(window->start.offset, MV_EXPR_PARAMETER) ||
                    mv_expr_find(window->end.offset, MV_EXPR_PARAMETER));
}

static mv_walk find_open_frame(void *, mv_expr *expr) {
  return is_open_frame(expr->window) ? MV_WALK_STOP : MV_WALK_ON;
}

static bool has_open_frame(const mv_select *select) {
  for (size_t i = 0; i < select->cores.count; i++) {
    const mv_core *core = select->cores.items[i];
    for (size_t j = 0; j < core->windows.count; j++) {
      if (is_open_frame(core->windows.items[j]))
        return true;
    }
  }
  return !mv_walk_select(select, find_open_frame, nullptr);
}

static bool put_numbered(const mv_splicer *splicer, mv_buffer *out, const char *text) {
  const mv_query *query = splicer->query;
  numbering self = {query, MV_NEW(splicer->planner->arena, const char *, query->parameter_count + 1,
                                  splicer->planner->status)};
  if (!self.names)
    return false;
  bool has_bare = false;
  for (size_t i = 0; i < query->parameters.count; i++) {
    const mv_expr *parameter = query->parameters.items[i];
    has_bare |= is_bare(parameter);
    if (!is_bare(parameter) && !self.names[parameter->number])
      self.names[parameter->number] = parameter->text;
  }
  size_t start = out->size;
  if (put_parameters(&self, out, text, false))
    return true;
  for (size_t i = 0; has_bare && i < query->selects.count; i++) {
    if (has_open_frame(query->selects.items[i]))
      return false;
  }
  out->size = start;
  put_parameters(&self, out, put_list(&self, out, text), true);
  return true;
}

const char *mv_splice_finish(const mv_splicer *splicer, const char *sql) {
  const mv_query *query = splicer->query;
  const mv_planner *planner = splicer->planner;
  mv_span span = query->select->span;
  mv_buffer edited = {}, out = {};
  mv_put_spliced(splicer, &edited, span);
  const char *text = mv_buffer_text(&edited, planner->status);
  mv_put(&out, sql, (size_t)(span.text - sql));
  bool kept = text != nullptr;
  if (kept && query->parameters.count)
    kept = put_numbered(splicer, &out, text);
  else if (kept)
    mv_put_text(&out, text);
  mv_put_text(&out, span.text + span.size);
  mv_buffer_free(&edited);
  text = mv_buffer_finish(&out, planner->arena, planner->status);
  return kept ? text : nullptr;
}
