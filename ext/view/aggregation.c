#include "view/aggregation.h"

#include "sql/typing.h"
#include "view/definition.h"

/* Those of SQLite's aggregates that have no partial. */
static bool is_unmergeable(const char *name) {
  static const char *const names[] = {"group_concat",      "string_agg",
                                      "json_group_array",  "json_group_object",
                                      "jsonb_group_array", "jsonb_group_object"};
  for (size_t i = 0; i < MV_COUNT(names); i++)
    if (strcmp(names[i], name) == 0)
      return true;
  return false;
}

static bool is_aggregate_call(const mv_expr *expr, const mv_registry *registry) {
  return expr->kind == MV_EXPR_CALL && !expr->window && !expr->infix &&
         (expr->filter || expr->ordered || is_unmergeable(expr->text) ||
          mv_aggregate_find(registry, expr->text, (int)expr->operands.count, false));
}

typedef struct gathering {
  mv_aggregation *aggregation;
  const mv_registry *registry;
  mv_arena *arena;
  mv_status *status;
} gathering;

static mv_walk refuse_aggregate(void *context, mv_expr *expr) {
  const gathering *gather = context;
  if (!expr->window && !is_aggregate_call(expr, gather->registry))
    return MV_WALK_ON;
  mv_fail(gather->status,
          "misuse of the aggregate %.*s: it belongs in the results, HAVING or ORDER BY of a SELECT "
          "that aggregates, and not inside another",
          MV_SPAN(expr->span));
  return MV_WALK_STOP;
}

static bool counts_every_row(const mv_expr *call) {
  mv_value value;
  return mv_is_call(call, "count") && !call->distinct && call->operands.count == 1 &&
         mv_expr_literal(mv_operand(call, 0), &value) && value.type != MV_NULL;
}

static mv_aggregate_call describe_call(const gathering *gather, const mv_expr *expr) {
  const mv_core *core = gather->aggregation->core;
  mv_aggregate_call call = {.expr = expr, .collation = "BINARY"};
  for (size_t i = 0; i < expr->operands.count; i++)
    call.argument_sources |= mv_expr_sources(mv_operand(expr, i), core);
  call.filter_sources = mv_expr_sources(expr->filter, core);
  int count = counts_every_row(expr) ? 0 : (int)expr->operands.count;
  if (!expr->ordered)
    call.aggregate = mv_aggregate_find(gather->registry, expr->text, count, expr->distinct);
  if (!call.aggregate)
    return call;
  const mv_partial_kind *kind = call.aggregate->partial;
  call.argument_count = kind->argument_count;
  if (kind->collated_argument >= 0)
    call.collation = mv_expr_typing(mv_operand(expr, (size_t)kind->collated_argument)).collation;
  return call;
}

bool mv_read_parameter(const mv_aggregate_call *call, mv_value *parameter, mv_status *status) {
  *parameter = (mv_value){};
  if (!call->aggregate->check_parameter)
    return true;
  if (!mv_expr_literal(mv_operand(call->expr, (size_t)call->argument_count), parameter))
    return mv_fail(status, "the last argument of %.*s must be a plain number",
                   MV_SPAN(call->expr->span));
  return call->aggregate->check_parameter(parameter, status);
}

bool mv_fail_too_wide(mv_status *status) {
  return mv_fail(status, "the SELECT needs more than %d values of each row; use fewer",
                 MV_MAX_INPUTS);
}

int mv_find_call(const mv_aggregation *aggregation, const mv_expr *expr) {
  for (size_t i = 0; i < aggregation->calls.count && expr->kind == MV_EXPR_CALL; i++)
    if (mv_expr_equal(aggregation->calls.items[i].expr, expr))
      return (int)i;
  return -1;
}

static mv_walk gather_call(void *context, mv_expr *expr) {
  const gathering *gather = context;
  mv_aggregation *aggregation = gather->aggregation;
  aggregation->has_window |= expr->window != nullptr;
  if (!is_aggregate_call(expr, gather->registry))
    return MV_WALK_ON;
  if (mv_find_call(aggregation, expr) >= 0)
    return MV_WALK_SKIP;
  if (aggregation->calls.count == MV_MAX_AGGREGATES)
    mv_fail(gather->status, "there are more than %d aggregates; split them over several views",
            MV_MAX_AGGREGATES);
  else if (mv_walk_children(expr, refuse_aggregate, context))
    (void)MV_ARENA_PUSH(gather->arena, aggregation->calls, describe_call(gather, expr),
                        gather->status);
  return mv_ok(gather->status) ? MV_WALK_SKIP : MV_WALK_STOP;
}

static bool add_group(gathering *gather, const mv_expr *expr) {
  mv_exprs *groups = &gather->aggregation->groups;
  if (!mv_walk_expr(expr, refuse_aggregate, gather) ||
      mv_exprs_add(groups, expr, gather->arena, gather->status) < 0)
    return false;
  return groups->count <= MV_MAX_GROUPS ||
         mv_fail(gather->status, "there are more than %d group keys; use fewer", MV_MAX_GROUPS);
}

static bool gather_groups(gathering *gather) {
  mv_aggregation *aggregation = gather->aggregation;
  const mv_core *core = aggregation->core;
  for (size_t i = 0; i < core->results.count; i++)
    if (!mv_walk_expr(core->results.items[i].expr, gather_call, gather))
      return false;
  aggregation->aggregates = core->group_by.count || aggregation->calls.count;
  if (!mv_walk_outputs(core, gather_call, gather))
    return false;
  if (!aggregation->aggregates && core->having)
    return mv_fail(gather->status, "HAVING needs GROUP BY or an aggregate; use WHERE instead");
  if (!aggregation->aggregates && aggregation->calls.count)
    return mv_walk_expr(aggregation->calls.items[0].expr, refuse_aggregate, gather);
  for (size_t i = 0; i < core->group_by.count; i++)
    if (!add_group(gather, core->group_by.items[i]))
      return false;
  aggregation->distinct = core->distinct && (aggregation->aggregates || aggregation->has_window);
  if (!core->distinct || aggregation->distinct)
    return true;
  aggregation->aggregates = true;
  for (size_t i = 0; i < core->results.count; i++)
    if (!add_group(gather, core->results.items[i].expr))
      return false;
  return true;
}

static bool sort_terms(gathering *gather, const mv_expr *condition) {
  mv_aggregation *aggregation = gather->aggregation;
  mv_exprs terms = {};
  if (!mv_walk_expr(condition, refuse_aggregate, gather) ||
      !mv_split_conjuncts(condition, &terms, gather->arena, gather->status))
    return false;
  for (size_t i = 0; i < terms.count; i++) {
    bool joins = mv_expr_sources(terms.items[i], aggregation->core) & ~aggregation->base_bit;
    mv_exprs *list = joins ? &aggregation->residual : &aggregation->filter;
    if (!MV_ARENA_PUSH(gather->arena, *list, terms.items[i], gather->status))
      return false;
  }
  return true;
}

static bool gather_source(gathering *gather, const mv_from *source) {
  mv_aggregation *aggregation = gather->aggregation;
  bool is_base = source == aggregation->base;
  if (source->join != MV_JOIN_INNER && (is_base || source->join != MV_JOIN_LEFT))
    return mv_fail(gather->status,
                   "the outer join of %.*s can add rows that the first table does not have; write "
                   "it as a LEFT JOIN from the large table, or use snapshot=true",
                   MV_SPAN(source->span));
  if (!is_base && !MV_ARENA_PUSH(gather->arena, aggregation->lookups, source, gather->status))
    return false;
  return source->join == MV_JOIN_INNER ? sort_terms(gather, source->on)
                                       : mv_walk_expr(source->on, refuse_aggregate, gather);
}

bool mv_aggregation_of(mv_aggregation *aggregation, const mv_core *core, size_t base,
                       const mv_registry *registry, mv_arena *arena, mv_status *status) {
  *aggregation = (mv_aggregation){
      .core = core, .base = core->sources.items[base], .base_bit = (uint64_t)1 << base};
  gathering gather = {aggregation, registry, arena, status};
  for (size_t i = 0; i < core->sources.count; i++)
    if (!gather_source(&gather, core->sources.items[i]))
      return false;
  return sort_terms(&gather, core->where) && gather_groups(&gather);
}

/* The index of the group that is this node under any COLLATE, or -1. */
static int find_group_term(const mv_aggregation *aggregation, const mv_expr *expr) {
  for (size_t i = 0; i < aggregation->groups.count; i++)
    if (mv_expr_equal(mv_skip_collate(aggregation->groups.items[i]), expr))
      return (int)i;
  return -1;
}

/* SQLite marks the text from these as JSON, so that another of them nests it without quotes. A key
 * cannot carry that mark. */
static bool makes_json(const mv_expr *expr) {
  return expr->kind == MV_EXPR_CALL &&
         (strncmp(expr->text, "json", 4) == 0 || mv_is_call(expr, "->"));
}

/* Whether this operand is a value to be nested, and not the document that is read or edited. */
static bool nests_operand(const mv_expr *call, size_t index) {
  return makes_json(call) && makes_json(mv_operand(call, index)) && !call->infix &&
         (index || strstr(call->text, "_quote") || mv_is_call(call, "json_array") ||
          mv_is_call(call, "jsonb_array"));
}

static mv_walk check_grouped(void *context, mv_expr *expr) {
  const gathering *gather = context;
  const mv_aggregation *aggregation = gather->aggregation;
  if (mv_find_call(aggregation, expr) >= 0 || find_group_term(aggregation, expr) >= 0)
    return MV_WALK_SKIP;
  if ((expr->kind == MV_EXPR_COLUMN && expr->source->core == aggregation->core) ||
      (expr->select && expr->select->correlated))
    mv_fail(gather->status,
            "%.*s is outside GROUP BY and any aggregate, so its value would be arbitrary; add it "
            "to GROUP BY, or use an aggregate such as min() or arg_max()",
            MV_SPAN(expr->span));
  for (size_t i = 0; i < expr->operands.count; i++)
    if (nests_operand(expr, i) && find_group_term(aggregation, mv_operand(expr, i)) >= 0)
      mv_fail(gather->status,
              "%.*s nests a group key that may be JSON; group by it with ->> instead",
              MV_SPAN(expr->span));
  return mv_ok(gather->status) ? MV_WALK_ON : MV_WALK_STOP;
}

bool mv_check_grouping(const mv_aggregation *aggregation, mv_status *status) {
  gathering gather = {.aggregation = (mv_aggregation *)aggregation, .status = status};
  return !aggregation->aggregates || mv_walk_outputs(aggregation->core, check_grouped, &gather);
}

typedef struct part_search {
  const mv_aggregation *aggregation;
  mv_exprs *parts;
  mv_arena *arena;
  mv_status *status;
} part_search;

/* Whether a part may be this node, as opposed to its operands. */
static bool is_plain_value(const mv_expr *expr) {
  return expr->kind != MV_EXPR_ROW && expr->kind != MV_EXPR_COLLATE;
}

static mv_walk add_part(void *context, mv_expr *expr) {
  const part_search *search = context;
  uint64_t sources = mv_expr_sources(expr, search->aggregation->core);
  if (!(sources & search->aggregation->base_bit))
    return MV_WALK_SKIP;
  if (sources == search->aggregation->base_bit && is_plain_value(expr)) {
    mv_exprs_add(search->parts, expr, search->arena, search->status);
    if (search->parts->count > MV_MAX_INPUTS)
      mv_fail_too_wide(search->status);
    return mv_ok(search->status) ? MV_WALK_SKIP : MV_WALK_STOP;
  }
  for (size_t i = 0; i < expr->operands.count; i++)
    if (nests_operand(expr, i) && mv_expr_sources(mv_operand(expr, i), search->aggregation->core) ==
                                      search->aggregation->base_bit) {
      mv_fail(search->status,
              "%.*s nests JSON from the first table beside a joined column; use ->> instead",
              MV_SPAN(expr->span));
      return MV_WALK_STOP;
    }
  return MV_WALK_ON;
}

bool mv_add_base_parts(const mv_aggregation *aggregation, const mv_expr *expr, mv_exprs *parts,
                       mv_arena *arena, mv_status *status) {
  return mv_walk_expr(expr, add_part, &(part_search){aggregation, parts, arena, status});
}

bool mv_add_join_parts(const mv_aggregation *aggregation, mv_exprs *parts, mv_arena *arena,
                       mv_status *status) {
  for (size_t i = 0; i < aggregation->core->sources.count; i++) {
    const mv_from *source = aggregation->core->sources.items[i];
    if (source->join == MV_JOIN_LEFT &&
        !mv_add_base_parts(aggregation, source->on, parts, arena, status))
      return false;
  }
  for (size_t i = 0; i < aggregation->residual.count; i++)
    if (!mv_add_base_parts(aggregation, aggregation->residual.items[i], parts, arena, status))
      return false;
  return true;
}
