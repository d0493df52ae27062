/* What a definition may read and call. Its text may come from an untrusted file, and the SQL made
 * from it runs with the application's own rights, so this is the only check there is. */
#include "view/analyzer.h"
#include "view/clock.h"

static bool has_prefix(const char *name, const char *prefix) {
  return sqlite3_strnicmp(name, prefix, (int)strlen(prefix)) == 0;
}

static bool add_source(mv_analyzer *analyzer, const mv_table *table) {
  mv_definition *definition = analyzer->definition;
  for (size_t i = 0; i < definition->sources.count; i++)
    if (mv_same_name(definition->sources.items[i]->name, table->name))
      return true;
  return MV_ANALYZER_PUSH(analyzer, definition->sources, table);
}

static bool vet_source(mv_analyzer *analyzer, const mv_from *source) {
  mv_status *status = analyzer->status;
  const mv_table *table = source->table;
  if (source->select && !table)
    return true;
  if (source->opaque && source->kind != MV_SOURCE_VIEW)
    return mv_fail(status,
                   "%s is a virtual table, whose changes cannot be seen; select from an ordinary "
                   "table instead",
                   source->name);
  if (!table)
    return true;
  if (!mv_same_name(table->schema, analyzer->source->schema))
    return mv_fail(status,
                   "%s is in the schema %s, and a view must be in the schema of its tables; create "
                   "the view there",
                   table->name, table->schema);
  if (has_prefix(table->name, "_mview_") || has_prefix(table->name, "sqlite_"))
    return mv_fail(status, "%s is an internal table, whose changes cannot be seen; use another",
                   table->name);
  if (source->arguments.count)
    return mv_fail(status, "%s is not a function; remove its arguments", table->name);
  bool is_base = source->index == 0 && !analyzer->source->options.snapshot;
  return is_base || add_source(analyzer, table);
}

bool mv_vet_sources(mv_analyzer *analyzer) {
  const mv_query *statement = analyzer->analysis->statement;
  for (size_t i = 0; i < statement->selects.count; i++) {
    const mv_select *select = statement->selects.items[i];
    for (size_t j = 0; j < select->cores.count; j++) {
      const mv_core *core = select->cores.items[j];
      for (size_t k = 0; k < core->sources.count; k++)
        if (!vet_source(analyzer, core->sources.items[k]))
          return false;
    }
  }
  return true;
}

static bool refuse_aggregate(const mv_expr *call, mv_status *status) {
  if (call->ordered)
    return mv_fail(status,
                   "%.*s has ORDER BY, which shards do not keep; remove it, or use "
                   "snapshot=true",
                   MV_SPAN(call->span));
  return mv_fail(status,
                 "the aggregate %s(%s) cannot be merged from shards; register it with "
                 "mview_register_aggregate, or use snapshot=true",
                 call->text, call->distinct ? "DISTINCT" : "");
}

/* An application's replacement for a built-in function, such as the LIKE that PRAGMA
 * case_sensitive_like installs, seldom declares what the original does. */
static bool is_deterministic(const mv_expr *call, const mv_function *function) {
  static const char *const varying[] = {"random", "randomblob", "changes", "total_changes",
                                        "last_insert_rowid"};
  if (function->deterministic || function->aggregate)
    return true;
  for (size_t i = 0; i < MV_COUNT(varying); i++)
    if (mv_is_call(call, varying[i]))
      return false;
  return function->overrides && !has_prefix(call->text, "sqlite_");
}

static bool vet_function(const mv_analyzer *analyzer, const mv_expr *call) {
  const mv_definition_source *source = analyzer->source;
  mv_catalog *catalog = source->catalog;
  mv_status *status = analyzer->status;
  const mv_function *function =
      catalog->function(catalog, call->text, (int)call->operands.count, status);
  if (!function)
    return mv_fail(status,
                   "no such function: %s with %d argument%s; check the call, or register the "
                   "function (an aggregate with mview_register_aggregate) on this connection",
                   call->text, (int)call->operands.count, call->operands.count == 1 ? "" : "s");
  if (function->direct_only)
    return mv_fail(status, "%s() may only be called directly, and never from a view; remove it",
                   call->text);
  if (!function->innocuous && !function->built_in && !mv_same_name(source->schema, "temp") &&
      !catalog->trusts_schema(catalog))
    return mv_fail(status,
                   "unsafe use of %s() while trusted_schema is off; register it with "
                   "SQLITE_INNOCUOUS if it is harmless",
                   call->text);
  if (function->aggregate && !source->options.snapshot)
    return refuse_aggregate(call, status);
  return is_deterministic(call, function) ||
         mv_fail(status, "%s() is not deterministic; store its value in a column instead%s",
                 call->text,
                 function->built_in ? "" : ", or register it with SQLITE_DETERMINISTIC if it is");
}

static bool vet_call(const mv_analyzer *analyzer, const mv_expr *expr) {
  int index = mv_find_call(analyzer->aggregation, expr);
  if (index < 0)
    return mv_vet_clock(expr, analyzer->status) && vet_function(analyzer, expr);
  return analyzer->aggregation->calls.items[index].aggregate ||
         refuse_aggregate(expr, analyzer->status);
}

static mv_walk vet_node(void *context, mv_expr *expr) {
  const mv_analyzer *analyzer = context;
  if (expr->kind == MV_EXPR_CALL)
    vet_call(analyzer, expr);
  else if (expr->kind == MV_EXPR_STRING && expr->quoted)
    mv_fail(analyzer->status, "no such column: %s; if it is meant as text, write %Q", expr->text,
            expr->text);
  return mv_ok(analyzer->status) ? MV_WALK_ON : MV_WALK_STOP;
}

static mv_walk vet_unresolved_node(void *context, mv_expr *expr) {
  const mv_analyzer *analyzer = context;
  if (expr->select)
    mv_fail(analyzer->status, "a compound SELECT cannot be ordered by %.*s; use a column's number",
            MV_SPAN(expr->span));
  else if (expr->kind == MV_EXPR_CALL)
    vet_function(analyzer, expr);
  return mv_ok(analyzer->status) ? MV_WALK_ON : MV_WALK_STOP;
}

/* SQLite lets the ORDER BY of a compound only repeat results, but rights must not hang on that. */
static bool vet_select(mv_analyzer *analyzer, const mv_select *select) {
  for (size_t i = 0; !mv_only_core(select) && i < select->order_by.count; i++)
    if (!mv_walk_expr(select->order_by.items[i].expr, vet_unresolved_node, analyzer))
      return false;
  return mv_walk_select(select, vet_node, analyzer);
}

bool mv_vet_expressions(mv_analyzer *analyzer) {
  const mv_query *statement = analyzer->analysis->statement;
  for (size_t i = 0; i < statement->selects.count; i++)
    if (!vet_select(analyzer, statement->selects.items[i]))
      return false;
  return true;
}

static mv_walk note_call(void *context, mv_expr *expr) {
  mv_analyzer *analyzer = context;
  mv_definition *definition = analyzer->definition;
  if (expr->kind != MV_EXPR_CALL)
    return MV_WALK_ON;
  struct mv_call call = {expr->text, (int)expr->operands.count};
  for (size_t i = 0; i < definition->calls.count; i++)
    if (definition->calls.items[i].argument_count == call.argument_count &&
        strcmp(definition->calls.items[i].name, call.name) == 0)
      return MV_WALK_ON;
  return MV_ANALYZER_PUSH(analyzer, definition->calls, call) ? MV_WALK_ON : MV_WALK_STOP;
}

bool mv_list_calls(mv_analyzer *analyzer, const mv_expr *expr) {
  return mv_walk_expr(expr, note_call, analyzer);
}

bool mv_list_all_calls(mv_analyzer *analyzer) {
  const mv_query *statement = analyzer->analysis->statement;
  for (size_t i = 0; i < statement->selects.count; i++)
    if (!mv_walk_select(statement->selects.items[i], note_call, analyzer))
      return false;
  return true;
}
