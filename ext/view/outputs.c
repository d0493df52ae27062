/* The columns that a view shows, and the names that it reads. */
#include "sql/resolve.h"
#include "sql/typing.h"
#include "view/analyzer.h"

/* A column's name as it was when the view was made. */
static const char *written_name(const mv_analyzer *analyzer, const mv_expr *column) {
  const mv_renames *renames = analyzer->source->renames;
  const char *current = mv_column_name(column);
  for (int i = 0; renames && i < renames->column_count && !mv_same_name(column->text, current); i++)
    if (mv_same_name(renames->columns[i].written, column->text))
      return renames->columns[i].written;
  return current;
}

typedef struct name_search {
  mv_analyzer *analyzer;
  MV_LIST(mv_rename) columns;
} name_search;

static mv_walk note_name(void *context, mv_expr *expr) {
  name_search *search = context;
  mv_analyzer *analyzer = search->analyzer;
  if (expr->kind != MV_EXPR_COLUMN || expr->column < 0 ||
      !mv_same_name(expr->source->table->name, analyzer->definition->base->name))
    return MV_WALK_ON;
  mv_rename name = {written_name(analyzer, expr), mv_column_name(expr)};
  for (size_t i = 0; i < search->columns.count; i++)
    if (mv_same_name(search->columns.items[i].written, name.written))
      return MV_WALK_ON;
  return MV_ANALYZER_PUSH(analyzer, search->columns, name) ? MV_WALK_ON : MV_WALK_STOP;
}

bool mv_list_names(mv_analyzer *analyzer) {
  const mv_analysis *analysis = analyzer->analysis;
  const mv_from *base = analyzer->aggregation->base;
  name_search search = {.analyzer = analyzer};
  mv_walk_select(analysis->statement->select, note_name, &search);
  mv_walk_expr(analysis->time, note_name, &search);
  analyzer->definition->names = (mv_renames){
      {base->name, base->table->name}, search.columns.items, (int)search.columns.count};
  return mv_ok(analyzer->status);
}

typedef struct measure_search {
  const mv_analyzer *analyzer;
  uint64_t measures;
} measure_search;

static mv_walk note_measure(void *context, mv_expr *expr) {
  measure_search *search = context;
  int call = mv_find_call(search->analyzer->aggregation, expr);
  if (call < 0)
    return MV_WALK_ON;
  int measure = search->analyzer->call_sources[call].measure;
  if (measure >= 0)
    search->measures |= (uint64_t)1 << (measure < 63 ? measure : 63);
  return MV_WALK_SKIP;
}

static uint64_t measures_of(const mv_analyzer *analyzer, const mv_expr *expr) {
  measure_search search = {analyzer, 0};
  mv_walk_expr(expr, note_measure, &search);
  return search.measures;
}

/* Plain words and then perhaps a size, as in DECIMAL(10, 2). A keyword could start a constraint,
 * and HIDDEN would hide the column. */
static bool is_plain_type(const char *type) {
  mv_token token = mv_token_first(type);
  if (token.kind != MV_TOKEN_WORD || strpbrk(type, "-/"))
    return false;
  for (; token.kind == MV_TOKEN_WORD; token = mv_token_next(token))
    if (sqlite3_keyword_check(token.text, (int)token.size) || mv_token_is(token, "HIDDEN"))
      return false;
  if (token.kind == MV_TOKEN_END)
    return true;
  for (int sizes = 0; sizes < 2 && mv_token_is(token, sizes ? "," : "("); sizes++) {
    token = mv_token_next(token);
    if (token.kind != MV_TOKEN_INTEGER)
      return false;
    token = mv_token_next(token);
    if (mv_token_is(token, ")"))
      return mv_token_next(token).kind == MV_TOKEN_END;
  }
  return false;
}

/* A column keeps its declared type, from which drivers choose conversions. */
static const char *declared_type(const mv_expr *expr, mv_affinity affinity) {
  while (expr->kind == MV_EXPR_COLUMN && expr->source->select) {
    const mv_core *inner = expr->source->select->cores.items[0];
    expr = inner->results.items[expr->column].expr;
  }
  if (expr->kind != MV_EXPR_COLUMN || expr->column < 0 || !expr->source->table)
    return mv_affinity_name(affinity);
  const char *type = expr->source->table->columns[expr->column].declared_type;
  if (is_plain_type(type) && mv_affinity_of_type((mv_span){type, strlen(type)}) == affinity)
    return type;
  return affinity == MV_AFFINITY_BLOB ? "" : mv_affinity_name(affinity);
}

static const char *role_of(const mv_analyzer *analyzer, int place) {
  if (!analyzer->aggregation->aggregates)
    return "column";
  return place < 0                              ? "expression"
         : place == 0                           ? "bucket"
         : place <= (int)analyzer->groups.count ? "group"
                                                : "aggregate";
}

static bool check_name(const mv_analyzer *analyzer, const char *name) {
  static const char *const hidden[] = {"window_from", "window_to", "window_grain", "window_fill",
                                       "bucket"};
  bool has_bucket = analyzer->analysis->time && analyzer->analysis->own_group < 0;
  for (size_t i = 0; i < MV_COUNT(hidden) - !has_bucket; i++)
    if (mv_same_name(name, hidden[i]))
      return mv_fail(analyzer->status,
                     "the name %s belongs to a hidden column of the view; give the column another "
                     "one with AS",
                     name);
  return true;
}

static bool add_output(mv_analyzer *analyzer, const mv_result *result, mv_name_list *taken) {
  const mv_expr *expr = result->expr;
  bool named_by_column = !result->alias && expr->kind == MV_EXPR_COLUMN && expr->column >= 0;
  const char *name = named_by_column ? written_name(analyzer, expr) : result->name;
  mv_output output = {.name = mv_unique_name(taken, name, analyzer->arena, analyzer->status),
                      .typing = mv_expr_typing(expr),
                      .source = mv_place_of(analyzer, mv_skip_collate(expr)),
                      .measures = measures_of(analyzer, expr)};
  output.declared_type = declared_type(mv_skip_collate(expr), output.typing.affinity);
  output.role = role_of(analyzer, output.source);
  return output.name && check_name(analyzer, name) &&
         MV_ANALYZER_PUSH(analyzer, analyzer->definition->outputs, output);
}

bool mv_plan_outputs(mv_analyzer *analyzer) {
  mv_definition *definition = analyzer->definition;
  const mv_aggregation *aggregation = analyzer->aggregation;
  const mv_core *core = aggregation->core;
  mv_name_list taken = {};
  for (size_t i = 0; i < core->results.count; i++) {
    if (!add_output(analyzer, &core->results.items[i], &taken))
      return false;
    if (aggregation->distinct)
      definition->always_needed |= definition->outputs.items[i].measures;
  }
  definition->always_needed |= measures_of(analyzer, core->having);
  for (size_t i = 0; i < core->select->order_by.count; i++)
    definition->always_needed |= measures_of(analyzer, core->select->order_by.items[i].expr);
  if (!aggregation->aggregates)
    definition->always_needed = 1;
  return true;
}

bool mv_plan_snapshot_outputs(mv_analyzer *analyzer) {
  const mv_core *first = analyzer->analysis->statement->select->cores.items[0];
  mv_name_list taken = {};
  for (size_t i = 0; i < first->results.count; i++) {
    const mv_result *result = &first->results.items[i];
    mv_output output = {.name =
                            mv_unique_name(&taken, result->name, analyzer->arena, analyzer->status),
                        .typing = mv_expr_typing(result->expr),
                        .source = (int)i,
                        .role = "column"};
    output.declared_type = declared_type(mv_skip_collate(result->expr), output.typing.affinity);
    if (!output.name || !check_name(analyzer, result->name) ||
        !MV_ANALYZER_PUSH(analyzer, analyzer->definition->outputs, output))
      return false;
  }
  return true;
}
