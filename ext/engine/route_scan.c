/* Fills the cell table of a route from views. */
#include "engine/route.h"

#include "engine/collation.h"
#include "engine/rewrite_cost.h"
#include "engine/time_index.h"
#include "sql/typing.h"

/* Beside the chosen view. */
enum { MOST_STAND_INS = 3 };

typedef MV_LIST(mv_constraint) constraints;

const mv_collation *mv_route_collation(mv_route *route, const mv_expr *expr) {
  return mv_collation_named(route->rewriter->connection->database, mv_expr_typing(expr).collation,
                            &route->arena, &route->status);
}

/* Compares the key at operand `side` with `count` operands from `first` on. */
static void constrain(mv_route *route, constraints *list, const mv_expr *condition, size_t side,
                      mv_comparison comparison, size_t first, size_t count) {
  const mv_match *match = route->way->match;
  const mv_expr *key = mv_operand(condition, side);
  int index = mv_exprs_find(&match->keys, key);
  mv_value *values = index < 0 ? nullptr : MV_NEW(&route->arena, mv_value, count, &route->status);
  if (!values || match->offer->keys.items[match->view_keys.items[index]]->kind == MV_EXPR_COLLATE)
    return;
  for (size_t i = 0; i < count; i++) {
    const mv_expr *bound = mv_operand(condition, first + i);
    if (bound->kind != MV_EXPR_PARAMETER || (size_t)bound->number > route->argument_count)
      return;
    values[i] = route->arguments[bound->number - 1];
  }
  mv_constraint constraint = {index,
                              comparison,
                              values,
                              count,
                              mv_expr_typing(key).affinity,
                              mv_route_collation(route, key)};
  (void)MV_ARENA_PUSH(&route->arena, *list, constraint, &route->status);
}

static bool is_false(const mv_route *route, const mv_expr *expr) {
  const mv_value *value =
      expr->kind == MV_EXPR_PARAMETER && (size_t)expr->number <= route->argument_count
          ? &route->arguments[expr->number - 1]
          : nullptr;
  return value && (value->type == MV_NULL || (value->type == MV_INTEGER && !value->integer));
}

static void add_constraints(mv_route *route, constraints *list, const mv_expr *condition) {
  static const mv_comparison comparisons[][2] = {
      [MV_EXPR_EQUAL] = {MV_EQUAL, MV_EQUAL},
      [MV_EXPR_LESS] = {MV_LESS, MV_GREATER},
      [MV_EXPR_LESS_EQUAL] = {MV_LESS_OR_EQUAL, MV_GREATER_OR_EQUAL},
      [MV_EXPR_GREATER] = {MV_GREATER, MV_LESS},
      [MV_EXPR_GREATER_EQUAL] = {MV_GREATER_OR_EQUAL, MV_LESS_OR_EQUAL}};
  mv_expr_kind kind = condition->kind;
  if (kind == MV_EXPR_EQUAL || (kind >= MV_EXPR_LESS && kind <= MV_EXPR_GREATER_EQUAL)) {
    for (size_t side = 0; side < 2; side++)
      constrain(route, list, condition, side, comparisons[kind][side], !side, 1);
  } else if (kind == MV_EXPR_IN) {
    constrain(route, list, condition, 0, MV_EQUAL, 1, condition->operands.count - 1);
  } else if (kind == MV_EXPR_BETWEEN) {
    constrain(route, list, condition, 0, MV_GREATER_OR_EQUAL, 1, 1);
    constrain(route, list, condition, 0, MV_LESS_OR_EQUAL, 2, 1);
  } else if (kind == MV_EXPR_OR) {
    /* The optional filter: ?1 IS NULL OR key = ?1. */
    for (size_t side = 0; side < 2; side++) {
      if (is_false(route, mv_operand(condition, side)))
        add_constraints(route, list, mv_operand(condition, !side));
    }
  }
}

static mv_source source_of(const mv_route_way *way, const mv_state *state) {
  return (mv_source){
      way->candidate->view, state, {way->match->view_keys.items, way->partials.items}};
}

/* Returns how many of the sources there are. */
static size_t list_sources(mv_route *route, mv_source *sources, mv_state *states) {
  const mv_route_plan *plan = route->plan;
  size_t count = 0;
  for (size_t i = 0; i < plan->views.count && count <= MOST_STAND_INS; i++) {
    const mv_route_way *way = &plan->views.items[i];
    mv_state *state = &states[count];
    if (!mv_state_read(way->candidate->view, state, &route->arena, &route->status))
      return 0;
    if (count && (!state->options.rewrite || !state->root.count))
      continue;
    sources[count++] = source_of(way, state);
    if (!state->options.manual_upkeep && mv_unbuilt_share(state) == 0)
      break;
  }
  return count;
}

static bool is_keyed_by_time(const mv_view *view) {
  const mv_table *base = view->definition->base;
  int time = view->definition->time_column;
  return time >= 0 &&
         (time == base->rowid_column || mv_same_name(view->capture.key, base->columns[time].name));
}

/* Where the shard key is the time, SQLite would search by the sieve and not by the range of keys,
 * and so pass over the whole window for each range. */
static void choose_search(mv_route *route, mv_question *question, bool few_rows) {
  const mv_source *first = question->sources;
  mv_slicer *slicer = question->slicer;
  if (few_rows || (route->times.slicer.range_count &&
                   mv_sieve_is_cheaper(first->view, first->state, slicer, &route->status)))
    (void)MV_ARENA_PUSH(&route->arena, question->conditions, slicer->sieve, &route->status);
  else if (*slicer->sieve && first->state->root.count && is_keyed_by_time(first->view))
    slicer->sieve = mv_arena_printf(&route->arena, &route->status, "+(%s)", slicer->sieve);
}

static void scan(mv_route *route, bool few_rows) {
  const mv_match *match = route->way->match;
  mv_source sources[MOST_STAND_INS + 1] = {};
  mv_state states[MOST_STAND_INS + 1];
  constraints list = {};
  for (size_t i = 0; i < match->key_conditions.count; i++)
    add_constraints(route, &list, match->key_conditions.items[i]);
  mv_question question = {.sources = sources,
                          .source_count = list_sources(route, sources, states),
                          .key_count = route->table.key_count,
                          .partial_count = route->table.column_count,
                          .slicer = &route->times.slicer.slicer,
                          .constraints = list.items,
                          .constraint_count = list.count};
  if (mv_ok(&route->status))
    choose_search(route, &question, few_rows);
  if (mv_ok(&route->status))
    mv_scan(&question, &route->table);
}

/* The original query would find a nearly empty window at once through the time index, so that is
 * looked at before anything is read of the view. */
void mv_route_scan_views(mv_route *route) {
  enum { FEW_ROWS = 32 };
  const mv_route_way *way = route->way;
  const mv_source source = source_of(way, nullptr);
  mv_route_times_open(route);
  int64_t rows =
      route->times.slicer.range_count
          ? mv_count_sieved(source.view, &route->times.slicer.slicer, FEW_ROWS, &route->status)
          : FEW_ROWS;
  if (mv_ok(&route->status) &&
      mv_source_open_table(&source, (int)way->match->keys.count, (int)way->partials.count,
                           &route->table, &route->arena, &route->status) &&
      rows)
    scan(route, rows < FEW_ROWS);
  mv_route_times_close(route);
}
