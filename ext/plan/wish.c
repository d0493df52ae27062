#include "plan/wish.h"

#include "plan/hoist.h"
#include "plan/implication.h"

typedef struct wisher {
  mv_wish wish;
  const mv_needs *needs;
  int time;
  mv_unit unit;
  const mv_planner *planner;
  bool whole; /* an expression may be a key, and not only a column */
} wisher;

static void add(const wisher *self, mv_exprs *list, const mv_expr *expr) {
  mv_exprs_add(list, expr, self->planner->arena, self->planner->status);
}

static bool is_base_column(const wisher *self, const mv_expr *expr) {
  return expr->kind == MV_EXPR_COLUMN && expr->source == self->needs->base;
}

static mv_walk find_other(void *context, mv_expr *expr) {
  const wisher *self = context;
  return is_base_column(self, expr) && expr->column != self->time ? MV_WALK_STOP : MV_WALK_ON;
}

static mv_walk find_time(void *context, mv_expr *expr) {
  const wisher *self = context;
  return is_base_column(self, expr) && expr->column == self->time ? MV_WALK_STOP : MV_WALK_ON;
}

/* Such as `deleted_at IS NULL`, which is no reason to take that column for the time. */
static bool is_null_test(const mv_expr *expr) {
  if (expr->kind == MV_EXPR_NOT)
    return is_null_test(mv_operand(expr, 0));
  return (expr->kind == MV_EXPR_IS || expr->kind == MV_EXPR_IS_NOT) &&
         mv_operand(expr, 1)->kind == MV_EXPR_NULL;
}

static bool take_time(wisher *self, const mv_expr *expr) {
  const mv_from *base = self->needs->base;
  if ((mv_reads(expr, base) & (MV_READS_FROM | MV_READS_SUBQUERY)) != MV_READS_BASE ||
      !mv_walk_expr(expr, find_other, self) || !mv_is_per_row(expr, self->planner) ||
      mv_hoist_count(expr, base) < 0)
    return false;
  const mv_steps_input input = {
      .base = base, .unit = self->unit, .catalog = self->planner->catalog};
  mv_steps steps = mv_steps_compile(expr, &input, self->planner->arena, self->planner->status);
  if (!mv_steps_are_coarse(&steps))
    return false;
  mv_pace_merge(&self->wish.pace, steps.pace);
  self->wish.timed |= !is_null_test(expr);
  return true;
}

static bool is_fixed(const wisher *self, const mv_expr *expr) {
  return mv_reads(expr, self->needs->base) == MV_READS_BASE && mv_is_per_row(expr, self->planner);
}

static mv_walk add_column(void *context, mv_expr *expr) {
  wisher *self = context;
  if (is_base_column(self, expr))
    add(self, &self->wish.keys, expr);
  return MV_WALK_ON;
}

static mv_walk cover(void *context, mv_expr *expr) {
  wisher *self = context;
  if (mv_exprs_find(&self->needs->shape->calls, expr) >= 0 || take_time(self, expr))
    return MV_WALK_SKIP;
  if (expr->select) {
    mv_walk_deep(expr, add_column, self);
    return MV_WALK_SKIP;
  }
  bool whole = self->whole && !self->needs->optional && expr->kind != MV_EXPR_COLLATE &&
               is_fixed(self, expr) && mv_walk_expr(expr, find_time, self);
  if (mv_exprs_find(&self->wish.keys, expr) < 0 && !whole && !is_base_column(self, expr))
    return MV_WALK_ON;
  add(self, &self->wish.keys, expr);
  return MV_WALK_SKIP;
}

static void cover_each(wisher *self, const mv_exprs *exprs) {
  for (size_t i = 0; i < exprs->count; i++)
    mv_walk_expr(exprs->items[i], cover, self);
}

static void wish_for_call(wisher *self, const mv_expr *call) {
  const mv_from *base = self->needs->base;
  unsigned reads = 0;
  bool timed = false;
  for (size_t i = 0; i < call->operands.count; i++) {
    reads |= mv_reads(mv_operand(call, i), base);
    timed |= mv_operand(call, i)->kind != MV_EXPR_COLUMN &&
             !mv_walk_expr(mv_operand(call, i), find_time, self);
  }
  bool keeps_filter = call->filter && !self->needs->optional && is_fixed(self, call->filter) &&
                      mv_walk_expr(call->filter, find_time, self);
  bool counts_rows =
      mv_is_call(call, "count") && !call->distinct &&
      (!call->operands.count || mv_is_never_null(mv_operand(call, 0), &(mv_exprs){}));
  if (!counts_rows && (reads != MV_READS_BASE || timed)) {
    cover_each(self, &call->operands);
    keeps_filter = false;
  } else if (keeps_filter && !(reads & ~(unsigned)MV_READS_BASE)) {
    add(self, &self->wish.calls, call);
  } else {
    mv_expr *bare = MV_NEW(self->planner->arena, mv_expr, 1, self->planner->status);
    keeps_filter = false;
    if (bare && !counts_rows) {
      *bare = *call;
      bare->filter = nullptr;
      add(self, &self->wish.calls, bare);
    }
  }
  if (!keeps_filter)
    mv_walk_expr(call->filter, cover, self);
}

/* No view can keep f(CASE WHEN k = ? THEN x END), but one by k with f(x) serves it. */
static const mv_expr *as_filtered(const wisher *self, const mv_expr *call) {
  mv_conditional choice = mv_conditional_of(call);
  const mv_planner *planner = self->planner;
  if (!choice.value || !is_fixed(self, choice.value) ||
      (is_fixed(self, mv_operand(call, 0)) && mv_walk_expr(call, find_time, (void *)self)) ||
      (choice.otherwise &&
       (!mv_is_plain_sum(call) || mv_reads(choice.otherwise, self->needs->base) & MV_READS_FROM)))
    return call;
  mv_expr *filtered =
      mv_expr_make(MV_EXPR_CALL, choice.value, nullptr, planner->arena, planner->status);
  if (!filtered)
    return call;
  filtered->text = call->text;
  filtered->distinct = call->distinct;
  filtered->filter = (mv_expr *)choice.condition;
  return filtered;
}

static void wish_for_aggregate(wisher *self, const mv_expr *call) {
  const mv_expr *filtered = as_filtered(self, call);
  mv_expr *count = call->distinct && mv_counts_rows(call)
                       ? MV_NEW(self->planner->arena, mv_expr, 1, self->planner->status)
                       : nullptr;
  if (count) {
    *count = *call;
    count->distinct = false;
  }
  wish_for_call(self, count ? count : filtered);
  if (filtered != call && mv_conditional_of(call).otherwise)
    mv_walk_expr(filtered->filter, cover, self);
}

mv_wish mv_wish_of(const mv_needs *needs, int time, mv_unit unit, const mv_planner *planner) {
  const mv_core *core = needs->shape->core;
  wisher self = {.needs = needs, .time = time, .unit = unit, .planner = planner, .whole = true};
  cover_each(&self, &core->group_by);
  self.whole = false;
  mv_walk_outputs(core, cover, &self);
  cover_each(&self, &needs->residue);
  for (size_t i = 0; i < core->sources.count; i++) {
    cover_each(&self, &needs->joins[i]);
    cover_each(&self, &core->sources.items[i]->arguments);
  }
  for (size_t i = 0; i < needs->shape->calls.count; i++)
    wish_for_aggregate(&self, needs->shape->calls.items[i]);
  for (size_t i = 0; i < needs->conditions.count; i++) {
    const mv_expr *condition = needs->conditions.items[i];
    bool fixed = is_fixed(&self, condition) && mv_walk_expr(condition, find_time, &self);
    if (fixed)
      add(&self, &self.wish.filters, condition);
    else
      mv_walk_expr(condition, cover, &self);
  }
  return self.wish;
}
