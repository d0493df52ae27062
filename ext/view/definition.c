#include "sql/parse.h"
#include "sql/resolve.h"
#include "view/analyzer.h"

/* The SELECT may come in parentheses, as an argument of CREATE VIRTUAL TABLE must, or as a string.
 * Returns a copy without them. */
static const char *unwrap(const char *text, mv_arena *arena, mv_status *status) {
  enum { MOST_PARENTHESES = 4 };
  if (strlen(text) > MV_MAX_SQL_BYTES) {
    mv_fail(status, "the SELECT has more than %d bytes; simplify it", MV_MAX_SQL_BYTES);
    return nullptr;
  }
  for (int i = 0; i < MOST_PARENTHESES && text; i++) {
    mv_token first = mv_token_first(text);
    mv_token last = mv_token_is(first, "(") ? mv_token_closing(first) : first;
    if (!mv_is_blank(last.text + last.size))
      break;
    if (first.kind == MV_TOKEN_STRING)
      text = mv_token_unquote(first, arena, status);
    else if (mv_token_is(first, "(") && mv_token_is(last, ")"))
      text = mv_arena_copy(arena, first.text + 1, (size_t)(last.text - first.text - 1), status);
  }
  return text ? mv_arena_copy(arena, text, strlen(text), status) : nullptr;
}

static bool read_select(mv_analyzer *analyzer) {
  const mv_definition_source *source = analyzer->source;
  mv_status *status = analyzer->status;
  const char *text = unwrap(source->select, analyzer->arena, status);
  if (!text)
    return false;
  mv_token first = mv_token_first(text);
  if (!mv_token_is(first, "SELECT") && !mv_token_is(first, "WITH") && !mv_token_is(first, "VALUES"))
    return mv_fail(status, "the definition must be a SELECT, as in USING mview((SELECT k, count(*) "
                           "FROM t GROUP BY k), time=ts)");
  mv_query *statement = mv_parse(text, analyzer->arena, status);
  if (!statement)
    return false;
  if (!mv_is_blank(statement->tail))
    return mv_fail(status, "the definition must be one statement; remove what follows the \";\"");
  if (statement->parameters.count)
    return mv_fail(status,
                   "the parameter %s has no value in a view; write the value, or group by the "
                   "column and filter when you query",
                   statement->parameters.items[0]->text);
  mv_span span = statement->select->span;
  analyzer->definition->select = mv_arena_copy(analyzer->arena, span.text, span.size, status);
  analyzer->analysis->statement = statement;
  mv_resolution resolution = {source->catalog, source->schema,
                              source->stored && !source->options.snapshot, source->renames};
  if (!mv_ok(status) || !mv_resolve(statement, &resolution, analyzer->arena, status))
    return false;
  return statement->select->cores.items[0]->results.count <= MV_MAX_OUTPUTS ||
         mv_fail(status, "there are more than %d columns; split them over several views",
                 MV_MAX_OUTPUTS);
}

static bool refuse_shape(mv_status *status, const char *what, mv_span part) {
  return mv_fail(status, "%s%.*s cannot be kept in shards; leave it out, or use snapshot=true",
                 what, MV_SPAN(part));
}

static mv_walk check_node(void *status, mv_expr *expr) {
  if (expr->select)
    refuse_shape(status, "the subquery in ", expr->span);
  else if (expr->window)
    refuse_shape(status, "the window function ", expr->span);
  return mv_ok(status) ? MV_WALK_ON : MV_WALK_STOP;
}

static bool check_source(const mv_from *source, mv_status *status) {
  switch (source->kind) {
  case MV_SOURCE_TABLE:
    return true;
  case MV_SOURCE_VIEW:
    return mv_fail(status,
                   "%s is an SQL view, which cannot be kept in shards; select from its tables, or "
                   "use snapshot=true",
                   source->name);
  case MV_SOURCE_FUNCTION:
    return refuse_shape(status, "the table-valued function ", source->span);
  default:
    return refuse_shape(status, "the subquery ", source->span);
  }
}

static bool check_shape(const mv_select *select, mv_status *status) {
  static const mv_span nothing = {"", 0};
  const mv_core *core = mv_only_core(select);
  if (select->ctes.count)
    return refuse_shape(status, "WITH", nothing);
  if (!core)
    return refuse_shape(status, "a compound SELECT (UNION, INTERSECT or EXCEPT)", nothing);
  if (!core->sources.count)
    return mv_fail(status, "the SELECT reads no table; add FROM, or use snapshot=true");
  for (size_t i = 0; i < core->sources.count; i++)
    if (!check_source(core->sources.items[i], status))
      return false;
  return mv_walk_select(select, check_node, status) &&
         (!core->windows.count || refuse_shape(status, "a WINDOW clause", nothing));
}

static bool plan_shards(mv_analyzer *analyzer) {
  mv_definition *definition = analyzer->definition;
  mv_aggregation *aggregation = analyzer->aggregation;
  mv_status *status = analyzer->status;
  const mv_select *select = analyzer->analysis->statement->select;
  if (!check_shape(select, status) ||
      !mv_aggregation_of(aggregation, mv_only_core(select), 0, analyzer->source->registry,
                         analyzer->arena, status) ||
      !mv_vet_expressions(analyzer) || !mv_check_grouping(aggregation, status) ||
      !mv_check_lookups(aggregation, analyzer->arena, status))
    return false;
  definition->kind = aggregation->aggregates ? MV_VIEW_AGGREGATE : MV_VIEW_ROWS;
  definition->base = aggregation->base->table;
  definition->grouped = !aggregation->aggregates || aggregation->groups.count;
  definition->limited = select->limit != nullptr;
  return mv_plan_time(analyzer) && mv_plan_storage(analyzer) && mv_list_names(analyzer) &&
         mv_plan_join(analyzer) && mv_plan_outputs(analyzer) && mv_plan_finish(analyzer);
}

const mv_definition *mv_definition_analyze(const mv_definition_source *source, mv_arena *arena,
                                           mv_status *status) {
  mv_definition *definition = MV_NEW(arena, mv_definition, 1, status);
  mv_analysis *analysis = MV_NEW(arena, mv_analysis, 1, status);
  if (!mv_ok(status))
    return nullptr;
  *definition = (mv_definition){
      .options = source->options, .time_input = -1, .time_column = -1, .analysis = analysis};
  analysis->own_group = -1;
  mv_analyzer analyzer = {.source = source,
                          .definition = definition,
                          .analysis = analysis,
                          .aggregation = &analysis->aggregation,
                          .arena = arena,
                          .status = status};
  bool planned = read_select(&analyzer) && mv_vet_sources(&analyzer) &&
                 (source->options.snapshot ? mv_plan_snapshot(&analyzer) : plan_shards(&analyzer));
  return planned && mv_ok(status) ? definition : nullptr;
}
