#include "plan/match.h"

#include "view/analysis.h"

static uint64_t column_bit(const mv_expr *column) {
  return (uint64_t)1 << (column->column >= 0 && column->column < 63 ? column->column : 63);
}

static mv_walk note_offered(void *columns, mv_expr *expr) {
  if (expr->kind == MV_EXPR_COLUMN)
    *(uint64_t *)columns |= column_bit(expr);
  return MV_WALK_ON;
}

static void note_each(mv_offer *offer, const mv_exprs *exprs) {
  for (size_t i = 0; i < exprs->count; i++)
    mv_walk_expr(exprs->items[i], note_offered, &offer->columns);
}

static mv_offered_partial partial_of(const mv_partial_kind *kind, const mv_expr *call,
                                     const mv_expr *filter) {
  size_t count = (size_t)kind->argument_count;
  return (mv_offered_partial){kind, {call ? call->operands.items : nullptr, count, count}, filter};
}

mv_offer mv_offer_of(const mv_definition *definition, mv_unit unit, mv_arena *arena,
                     mv_status *status) {
  const mv_analysis *analysis = definition->analysis;
  mv_offer offer = {.base = definition->base,
                    .of_rows = definition->kind == MV_VIEW_ROWS,
                    .time = analysis->time,
                    .unit = unit,
                    .conditions = analysis->aggregation.filter,
                    .keys = analysis->keys};
  for (size_t i = 0; i < analysis->partials.count; i++) {
    const mv_partial_origin *origin = &analysis->partials.items[i];
    mv_offered_partial partial =
        partial_of(definition->partials.items[i].kind, origin->call, origin->filter);
    (void)MV_ARENA_PUSH(arena, offer.partials, partial, status);
    note_each(&offer, &partial.arguments);
    mv_walk_expr(partial.filter, note_offered, &offer.columns);
  }
  note_each(&offer, &offer.conditions);
  note_each(&offer, &offer.keys);
  mv_walk_expr(offer.time, note_offered, &offer.columns);
  return offer;
}

mv_offer mv_offer_for(const mv_needs *needs, const mv_planner *planner) {
  const mv_shape *shape = needs->shape;
  mv_offer offer = {
      .base = needs->base->table, .conditions = needs->conditions, .keys = shape->core->group_by};
  for (size_t i = 0; i < shape->calls.count; i++) {
    const mv_expr *call = shape->calls.items[i];
    const mv_aggregate *aggregate = mv_aggregate_called(call, planner);
    if (aggregate)
      (void)MV_PLAN_PUSH(planner, offer.partials,
                         partial_of(aggregate->partial, call, call->filter));
  }
  return offer;
}

typedef struct tally {
  const mv_from *base;
  uint64_t columns;
} tally;

/* A column that is only counted, or tested for NULL, may be known to be NULL nowhere. */
static mv_walk note_needed(void *context, mv_expr *expr) {
  tally *needed = context;
  if (expr->kind == MV_EXPR_COLUMN && expr->source == needed->base)
    needed->columns |= column_bit(expr);
  bool spared = (mv_is_call(expr, "count") && !expr->distinct) || mv_counts_rows(expr) ||
                expr->kind == MV_EXPR_IS_NOT || expr->kind == MV_EXPR_NOT ||
                expr->kind == MV_EXPR_OR;
  return spared ? MV_WALK_SKIP : MV_WALK_ON;
}

uint64_t mv_needed_columns(const mv_needs *needs) {
  const mv_core *core = needs->shape->core;
  tally needed = {needs->base, 0};
  mv_walk_outputs(core, note_needed, &needed);
  mv_walk_expr(core->where, note_needed, &needed);
  for (size_t i = 0; i < core->group_by.count; i++)
    mv_walk_expr(core->group_by.items[i], note_needed, &needed);
  for (size_t i = 0; i < core->sources.count; i++)
    mv_walk_expr(core->sources.items[i]->on, note_needed, &needed);
  return needed.columns;
}
