/* What a view stores for each cell, and what it must read from each base row to do so. */
#include "sql/typing.h"
#include "view/analyzer.h"
#include "view/merge_sql.h"

static const char *const base_labels[] = {MV_BASE_ALIAS};
static const char *const no_labels[] = {nullptr};

/* An input is `value`, or `value` where `guard` holds, or whether `guard` holds. */
static const char *print_input(mv_analyzer *analyzer, const char *const *labels,
                               const mv_expr *value, const mv_expr *guard) {
  mv_buffer out = {};
  mv_printer printer = {.out = &out, .labels = labels};
  if (guard) {
    mv_put_text(&out, "CASE WHEN ");
    mv_print(&printer, guard);
    mv_put_text(&out, " THEN ");
  }
  if (value)
    mv_print_primary(&printer, value);
  else
    mv_put_text(&out, "1 ELSE 0");
  mv_put_text(&out, guard ? " END" : "");
  return mv_buffer_finish(&out, analyzer->arena, analyzer->status);
}

static const char *print_label(mv_analyzer *analyzer, const mv_expr *expr) {
  mv_buffer out = {};
  mv_print(&(mv_printer){.out = &out, .labels = no_labels}, expr);
  return mv_buffer_finish(&out, analyzer->arena, analyzer->status);
}

/* Its index, or -1 on failure. */
static int add_input(mv_analyzer *analyzer, const mv_expr *value, const mv_expr *guard) {
  mv_definition *definition = analyzer->definition;
  mv_input input = {print_input(analyzer, base_labels, value, guard),
                    print_label(analyzer, value ? value : guard),
                    {MV_AFFINITY_NONE, "BINARY", MV_COLLATION_DEFAULT},
                    value};
  if (!mv_list_calls(analyzer, value) || !mv_list_calls(analyzer, guard) ||
      !mv_ok(analyzer->status))
    return -1;
  if (value)
    input.typing = mv_expr_typing(value);
  for (size_t i = 0; i < definition->inputs.count; i++)
    if (strcmp(definition->inputs.items[i].sql, input.sql) == 0 &&
        strcmp(definition->inputs.items[i].typing.collation, input.typing.collation) == 0)
      return (int)i;
  if (definition->inputs.count == MV_MAX_INPUTS) {
    mv_fail_too_wide(analyzer->status);
    return -1;
  }
  return MV_ANALYZER_PUSH(analyzer, definition->inputs, input) ? (int)definition->inputs.count - 1
                                                               : -1;
}

static bool same_partial(const mv_partial *a, const mv_partial *b) {
  return a->kind == b->kind && a->filter == b->filter &&
         memcmp(a->arguments, b->arguments, sizeof a->arguments) == 0;
}

static int add_partial(mv_analyzer *analyzer, const mv_partial_kind *kind,
                       mv_partial_origin origin) {
  mv_definition *definition = analyzer->definition;
  mv_partial partial = {.kind = kind, .filter = -1};
  if (origin.filter)
    partial.filter = add_input(analyzer, nullptr, origin.filter);
  for (int i = 0; origin.call && i < kind->argument_count; i++) {
    const mv_expr *argument = mv_operand(origin.call, (size_t)i);
    /* SQLite does not evaluate, and so cannot fail on, the arguments of a row that it filters. */
    partial.arguments[i] =
        add_input(analyzer, argument, argument->operands.count ? origin.filter : nullptr);
  }
  if (!mv_ok(analyzer->status))
    return -1;
  for (size_t i = 0; i < definition->partials.count; i++)
    if (same_partial(&definition->partials.items[i], &partial))
      return (int)i;
  return MV_ANALYZER_PUSH(analyzer, definition->partials, partial) &&
                 MV_ANALYZER_PUSH(analyzer, analyzer->analysis->partials, origin)
             ? (int)definition->partials.count - 1
             : -1;
}

static int add_measure(mv_analyzer *analyzer, mv_measure measure) {
  mv_definition *definition = analyzer->definition;
  if (!mv_ok(analyzer->status))
    return -1;
  for (size_t i = 0; i < definition->measures.count; i++) {
    const mv_measure *other = &definition->measures.items[i];
    if (other->aggregate == measure.aggregate && other->partial == measure.partial &&
        mv_value_identical(&other->parameter, &measure.parameter))
      return (int)i;
  }
  return MV_ANALYZER_PUSH(analyzer, definition->measures, measure)
             ? (int)definition->measures.count - 1
             : -1;
}

static const mv_aggregate *count_rows(void) {
  return mv_aggregate_find(nullptr, "count", 0, false);
}

static int add_rows_partial(mv_analyzer *analyzer) {
  return add_partial(analyzer, count_rows()->partial, (mv_partial_origin){});
}

static int add_rows_measure(mv_analyzer *analyzer) {
  return add_measure(
      analyzer, (mv_measure){.aggregate = count_rows(), .partial = add_rows_partial(analyzer)});
}

static bool plan_call(mv_analyzer *analyzer, const mv_aggregate_call *call, mv_call_source *plan) {
  const mv_aggregation *aggregation = analyzer->aggregation;
  mv_measure measure = {.aggregate = call->aggregate};
  if (!mv_read_parameter(call, &measure.parameter, analyzer->status))
    return false;
  plan->repeated = call->argument_sources & ~aggregation->base_bit;
  if (plan->repeated && (call->argument_sources & aggregation->base_bit))
    return mv_fail(analyzer->status,
                   "%.*s mixes columns of two tables; aggregate the first table's column alone and "
                   "combine it outside the aggregate, or use snapshot=true",
                   MV_SPAN(call->expr->span));
  if (plan->repeated) {
    plan->measure = mv_ignores_repeats(call) ? -1 : add_rows_measure(analyzer);
    return mv_ok(analyzer->status);
  }
  mv_partial_origin origin = {
      call->expr, mv_join_applies_filter(aggregation, call) ? nullptr : call->expr->filter};
  measure.partial = add_partial(analyzer, call->aggregate->partial, origin);
  if (aggregation->lookups.count && mv_merges_as_state(call))
    measure = (mv_measure){.partial = measure.partial};
  plan->measure = add_measure(analyzer, measure);
  return plan->measure >= 0;
}

static bool plan_keys(mv_analyzer *analyzer) {
  const mv_exprs *keys = &analyzer->analysis->keys;
  if (!mv_list_keys(analyzer))
    return false;
  for (size_t i = 0; i < keys->count; i++) {
    int input = add_input(analyzer, keys->items[i], nullptr);
    if (input < 0 || !MV_ANALYZER_PUSH(analyzer, analyzer->definition->keys, input))
      return false;
  }
  return true;
}

static bool plan_filter(mv_analyzer *analyzer) {
  const mv_exprs *terms = &analyzer->aggregation->filter;
  if (!terms->count)
    return true;
  mv_buffer out = {};
  mv_print_conjunction(&(mv_printer){.out = &out, .labels = base_labels}, terms);
  analyzer->definition->filter = mv_buffer_finish(&out, analyzer->arena, analyzer->status);
  for (size_t i = 0; i < terms->count; i++)
    mv_list_calls(analyzer, terms->items[i]);
  return mv_ok(analyzer->status);
}

bool mv_plan_storage(mv_analyzer *analyzer) {
  const mv_aggregation *aggregation = analyzer->aggregation;
  if (analyzer->analysis->time)
    analyzer->definition->time_input = add_input(analyzer, analyzer->analysis->time, nullptr);
  analyzer->call_sources =
      MV_NEW(analyzer->arena, mv_call_source, aggregation->calls.count, analyzer->status);
  if (!mv_ok(analyzer->status) || !plan_filter(analyzer) || !plan_keys(analyzer))
    return false;
  for (size_t i = 0; i < aggregation->calls.count; i++)
    if (!plan_call(analyzer, &aggregation->calls.items[i], &analyzer->call_sources[i]))
      return false;
  if (!aggregation->aggregates)
    add_rows_measure(analyzer);
  analyzer->analysis->rows_partial = add_rows_partial(analyzer);
  if (analyzer->analysis->keys.count + analyzer->definition->measures.count > MV_MAX_INPUTS)
    mv_fail_too_wide(analyzer->status);
  return mv_ok(analyzer->status);
}
