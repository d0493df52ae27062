/* The shape of a SELECT, and what in it keeps every view from serving it. */
#include "plan/needs.h"

typedef struct survey {
  mv_shape *shape;
  const mv_planner *planner;
  const mv_query *query;
  const mv_from *source; /* any of its FROM */
} survey;

static mv_walk refuse(const survey *self, const mv_expr *expr, const char *why) {
  if (!self->shape->refusal)
    self->shape->refusal = mv_arena_printf(self->planner->arena, self->planner->status, "%.*s %s",
                                           MV_SPAN(expr->span), why);
  return MV_WALK_STOP;
}

static mv_walk require_deterministic(void *context, mv_expr *expr) {
  const survey *self = context;
  return expr->kind != MV_EXPR_CALL || mv_is_steady(expr, self->planner)
             ? MV_WALK_ON
             : refuse(self, expr, "is not deterministic");
}

/* A subquery is copied as text, so it must not lean on this select's aliases or groups. */
static mv_walk check_inner(void *context, mv_expr *expr) {
  const survey *self = context;
  if ((expr->copied || mv_is_aggregate(expr, self->planner)) &&
      mv_reads(expr, self->source) & MV_READS_FROM)
    return refuse(self, expr, "belongs to a select around the subquery that holds it");
  return MV_WALK_ON;
}

static mv_walk find_json(void *context, mv_expr *expr) {
  const survey *self = context;
  if (mv_is_aggregate(expr, self->planner))
    return MV_WALK_SKIP;
  bool passes_on = mv_is_json_call(expr) && expr->operands.count &&
                   !strstr(expr->text, "_object") && !strstr(expr->text, "_array") &&
                   strcmp(expr->text, "->>") != 0;
  return passes_on && mv_reads(expr, self->source) & MV_READS_FROM
             ? refuse(self, expr, "is marked as JSON, and a stored value is not")
             : MV_WALK_ON;
}

/* What holds wherever an expression stands. */
static mv_walk check_node(void *context, mv_expr *expr) {
  if (expr->kind == MV_EXPR_CALL && !mv_function_called(expr, ((survey *)context)->planner))
    return refuse(context, expr, "calls an unknown function");
  if (expr->select && expr->select->correlated &&
      !mv_walk_select_deep(expr->select, check_inner, context))
    return MV_WALK_STOP;
  bool embeds =
      mv_is_json_call(expr) && expr->text[0] == 'j' && !strstr(expr->text, "_extract") &&
      (expr->operands.count > 1 || strstr(expr->text, "_array") || strstr(expr->text, "_quote"));
  return embeds && !mv_walk_children(expr, find_json, context) ? MV_WALK_STOP : MV_WALK_ON;
}

static mv_walk refuse_aggregate(void *context, mv_expr *expr) {
  const survey *self = context;
  return mv_is_aggregate(expr, self->planner)
             ? refuse(self, expr, "belongs to a select around this one")
             : MV_WALK_ON;
}

/* An expression that is evaluated for each row. */
static void check_per_row(survey *self, const mv_expr *expr) {
  (void)(mv_walk_expr(expr, refuse_aggregate, self) && mv_walk_expr(expr, check_node, self) &&
         mv_walk_deep(expr, require_deterministic, self));
}

static mv_walk collect_call(void *context, mv_expr *expr) {
  survey *self = context;
  if (!mv_is_aggregate(expr, self->planner))
    return MV_WALK_ON;
  if (!mv_aggregate_called(expr, self->planner))
    return refuse(self, expr, "is not an aggregate that views keep");
  unsigned reads = mv_reads(expr, self->source);
  if (!(reads & MV_READS_FROM) && reads & (MV_READS_OUTER | MV_READS_TABLES))
    return refuse(self, expr, "may belong to a select around this one");
  for (size_t i = 0; i < expr->operands.count; i++)
    check_per_row(self, mv_operand(expr, i));
  check_per_row(self, expr->filter);
  mv_exprs_add(&self->shape->calls, expr, self->planner->arena, self->planner->status);
  return MV_WALK_SKIP;
}

static const char *check_sources(survey *self) {
  const mv_core *core = self->shape->core;
  for (size_t i = 0; i < core->sources.count; i++) {
    const mv_from *source = core->sources.items[i];
    if (source->join > MV_JOIN_LEFT || source->kind == MV_SOURCE_JOIN)
      return "RIGHT and FULL joins, and joins in parentheses, are not rewritten";
    if (source->cte && source->cte->recursive && source->cte->select == core->select)
      return "the recursive part of a CTE is not rewritten";
    if (source->index_hint)
      return "the query chooses its own index";
    check_per_row(self, source->on);
    for (size_t j = 0; j < source->arguments.count; j++)
      check_per_row(self, source->arguments.items[j]);
  }
  return core->opaque ? "a * stands for the columns of a virtual table" : self->shape->refusal;
}

/* Without aggregates, DISTINCT gives rows in the order in which they first appear. */
static bool orders_all_results(const mv_core *core) {
  const mv_orders *orders = &core->select->order_by;
  for (size_t i = 0; i < core->results.count; i++) {
    size_t at = 0;
    while (at < orders->count &&
           !mv_expr_equal(orders->items[at].expr, core->results.items[i].expr))
      at++;
    if (at == orders->count || at >= core->results.count)
      return false;
  }
  return mv_only_core(core->select);
}

static mv_walk find_list(void *select, mv_expr *expr) {
  return expr->kind == MV_EXPR_IN_SELECT && expr->select == select ? MV_WALK_STOP : MV_WALK_ON;
}

/* Nothing shows the order of the list of IN, or of a lone subquery that is aggregated as a view
 * could. */
static bool hides_order(const survey *self, const mv_select *select) {
  for (size_t i = 0; !select->limit && mv_only_core(select) && i < self->query->selects.count;
       i++) {
    const mv_select *outer = self->query->selects.items[i];
    if (!mv_walk_select(outer, find_list, (void *)select))
      return true;
    const mv_core *core = mv_only_core(outer);
    const mv_from *source = core && core->sources.count == 1 ? core->sources.items[0] : nullptr;
    if (source && source->kind == MV_SOURCE_SUBQUERY && source->select == select) {
      const mv_shape *shape =
          core->distinct ? nullptr : mv_shape_of(self->query, core, self->planner);
      return shape && !shape->refusal && shape->kind == MV_SHAPE_AGGREGATE &&
             !select->order_by.count;
    }
  }
  return false;
}

static mv_walk find_window(void *, mv_expr *expr) {
  return expr->window ? MV_WALK_STOP : MV_WALK_ON;
}

bool mv_has_window(const mv_core *core) {
  return !mv_walk_outputs(core, find_window, nullptr);
}

static void survey_core(survey *self) {
  mv_shape *shape = self->shape;
  const mv_core *core = shape->core;
  shape->refusal = check_sources(self);
  check_per_row(self, core->where);
  for (size_t i = 0; i < core->group_by.count; i++)
    check_per_row(self, core->group_by.items[i]);
  mv_walk_outputs(core, check_node, self);
  mv_walk_outputs(core, collect_call, self);
  if (shape->calls.count || core->group_by.count) {
    const mv_expr *ungrouped = shape->refusal ? nullptr : mv_find_ungrouped(shape, self->planner);
    if (ungrouped)
      refuse(self, ungrouped, "is neither aggregated nor in GROUP BY");
  } else if (core->distinct && !mv_has_window(core) &&
             (orders_all_results(core) || hides_order(self, shape->written->select))) {
    shape->kind = MV_SHAPE_DISTINCT;
    mv_walk_outputs(core, require_deterministic, self);
  } else {
    shape->kind = MV_SHAPE_ROWS;
    mv_walk_outputs(core, require_deterministic, self);
  }
}

const mv_shape *mv_shape_of(const mv_query *query, const mv_core *core, const mv_planner *planner) {
  mv_shape *shape = MV_NEW(planner->arena, mv_shape, 1, planner->status);
  const mv_core *flat = shape ? mv_flatten(core, planner) : nullptr;
  if (!flat)
    return nullptr;
  *shape = (mv_shape){.written = core, .core = flat};
  if (flat->sources.count)
    survey_core(&(survey){shape, planner, query, flat->sources.items[0]});
  else
    shape->refusal = "it reads no table";
  /* The order of rows is that of the subquery, which is rewritten by itself if it can be. */
  if (flat != core && shape->kind == MV_SHAPE_ROWS && !shape->refusal)
    *shape = (mv_shape){.written = core, .core = core, .refusal = "it reads no table itself"};
  return mv_ok(planner->status) ? shape : nullptr;
}
