#include "plan/needs.h"

/* Conjuncts on the base table alone go to `conditions`, if that is given. */
static void sort_conjuncts(const mv_expr *expr, const mv_needs *needs, mv_exprs *conditions,
                           mv_exprs *rest, const mv_planner *planner) {
  mv_exprs terms = {};
  mv_split_conjuncts(expr, &terms, planner->arena, planner->status);
  for (size_t i = 0; i < terms.count; i++) {
    unsigned reads = mv_reads(terms.items[i], needs->base);
    mv_exprs *list =
        conditions && !(reads & (MV_READS_OTHER | MV_READS_SUBQUERY)) ? conditions : rest;
    (void)MV_PLAN_PUSH(planner, *list, terms.items[i]);
  }
}

/* Through an index, SQLite may test any condition first, and so spare the others some rows. */
static mv_exprs failing_last(const mv_exprs *conditions, const mv_planner *planner) {
  mv_exprs ordered = {};
  for (int failing = 0; failing < 2; failing++) {
    for (size_t i = 0; i < conditions->count; i++) {
      if (mv_may_fail(conditions->items[i]) == failing)
        (void)MV_PLAN_PUSH(planner, ordered, conditions->items[i]);
    }
  }
  return ordered;
}

const mv_needs *mv_needs_of(const mv_shape *shape, const mv_from *base, const mv_planner *planner) {
  const mv_core *core = shape->core;
  mv_needs *needs = MV_NEW(planner->arena, mv_needs, 1, planner->status);
  mv_exprs *joins = MV_NEW(planner->arena, mv_exprs, core->sources.count, planner->status);
  if (!needs || !joins)
    return nullptr;
  *needs = (mv_needs){shape, base, base->join == MV_JOIN_LEFT, .joins = joins};
  mv_exprs *conditions = needs->optional ? nullptr : &needs->conditions;
  for (size_t i = 0; i < core->sources.count; i++) {
    const mv_from *source = core->sources.items[i];
    if (source->join == MV_JOIN_LEFT)
      sort_conjuncts(source->on, needs, source == base ? &needs->conditions : nullptr, &joins[i],
                     planner);
    else
      sort_conjuncts(source->on, needs, conditions, &needs->residue, planner);
  }
  sort_conjuncts(core->where, needs, conditions, &needs->residue, planner);
  needs->conditions = failing_last(&needs->conditions, planner);
  for (size_t i = 0; i < needs->conditions.count; i++) {
    if (!(mv_reads(needs->conditions.items[i], base) & MV_READS_OUTER))
      (void)MV_PLAN_PUSH(planner, needs->facts, needs->conditions.items[i]);
  }
  return mv_ok(planner->status) ? needs : nullptr;
}
