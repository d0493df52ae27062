#include "plan/needs.h"

#include "sql/typing.h"

typedef struct deep_walk {
  mv_visitor *visit;
  void *context;
} deep_walk;

static mv_walk visit_deep(void *context, mv_expr *expr);

/* What reads nothing around it cannot matter, but a CTE or a subquery in FROM may. */
static bool walk_select(deep_walk *walk, const mv_select *select) {
  for (size_t i = 0; i < select->ctes.count; i++) {
    if (!walk_select(walk, select->ctes.items[i]->select))
      return false;
  }
  for (size_t i = 0; i < select->cores.count; i++) {
    const mv_core *core = select->cores.items[i];
    for (size_t j = 0; j < core->sources.count; j++) {
      const mv_from *source = core->sources.items[j];
      if (source->select && !source->cte && !walk_select(walk, source->select))
        return false;
    }
  }
  return mv_walk_select(select, visit_deep, walk);
}

static mv_walk visit_deep(void *context, mv_expr *expr) {
  deep_walk *walk = context;
  mv_walk next = walk->visit(walk->context, expr);
  return next == MV_WALK_ON && expr->select && !walk_select(walk, expr->select) ? MV_WALK_STOP
                                                                                : next;
}

bool mv_walk_deep(const mv_expr *expr, mv_visitor *visit, void *context) {
  return mv_walk_expr(expr, visit_deep, &(deep_walk){visit, context});
}

typedef struct reading {
  const mv_from *base;
  unsigned reads;
} reading;

static mv_walk note_column(void *context, mv_expr *expr) {
  reading *found = context;
  if (expr->kind == MV_EXPR_COLUMN && expr->source->core == found->base->core)
    found->reads |= expr->source == found->base ? MV_READS_BASE : MV_READS_OTHER;
  return MV_WALK_ON;
}

static mv_walk note_read(void *context, mv_expr *expr) {
  reading *found = context;
  if (expr->kind == MV_EXPR_PARAMETER) {
    found->reads |= MV_READS_PARAMETER;
  } else if (expr->kind == MV_EXPR_COLUMN && expr->source->core != found->base->core) {
    found->reads |= MV_READS_OUTER;
  } else if (expr->select) {
    reading inner = {found->base, 0};
    if (expr->select->correlated)
      walk_select(&(deep_walk){note_column, &inner}, expr->select);
    found->reads |= MV_READS_TABLES | (inner.reads ? inner.reads | MV_READS_SUBQUERY : 0);
  }
  return note_column(context, expr);
}

unsigned mv_reads(const mv_expr *expr, const mv_from *base) {
  reading found = {base, 0};
  mv_walk_expr(expr, note_read, &found);
  return found.reads;
}

static const mv_function *function_of(const mv_expr *call, const mv_planner *planner) {
  return planner->catalog->function(planner->catalog, call->text, (int)call->operands.count,
                                    planner->status);
}

bool mv_is_aggregate(const mv_expr *expr, const mv_planner *planner) {
  const mv_function *function =
      expr->kind == MV_EXPR_CALL && !expr->window ? function_of(expr, planner) : NULL;
  return function && function->aggregate;
}

static bool is_steady(const mv_expr *call, const mv_function *function) {
  return function && (function->deterministic || function->aggregate ||
                      (function->built_in && strncmp(call->text, "current_", 8) == 0));
}

static mv_walk find_beyond_row(void *planner, mv_expr *expr) {
  if (expr->kind != MV_EXPR_CALL)
    return MV_WALK_ON;
  const mv_function *function = function_of(expr, planner);
  return is_steady(expr, function) && !function->aggregate ? MV_WALK_ON : MV_WALK_STOP;
}

bool mv_is_per_row(const mv_expr *expr, const mv_planner *planner) {
  return mv_walk_expr(expr, find_beyond_row, (void *)planner);
}

const mv_aggregate *mv_aggregate_called(const mv_expr *call, const mv_planner *planner) {
  const mv_aggregate *aggregate =
      mv_aggregate_find(planner->registry, call->text, (int)call->operands.count, call->distinct);
  const mv_function *function = function_of(call, planner);
  if (!aggregate || !function || call->ordered)
    return NULL;
  if (aggregate->native)
    return function->built_in ? aggregate : NULL;
  /* SQLite shows no collation to the plain-SQL form. */
  int collated = aggregate->partial->collated_argument;
  if (collated >= 0 && !mv_is_binary(mv_expr_typing(mv_operand(call, (size_t)collated)).collation))
    return NULL;
  return mv_aggregate_is_taken(planner->registry, aggregate) ? NULL : aggregate;
}

typedef struct survey {
  mv_shape *shape;
  const mv_planner *planner;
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
  return expr->kind != MV_EXPR_CALL || is_steady(expr, function_of(expr, self->planner))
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

static bool is_json_call(const mv_expr *expr) {
  return expr->kind == MV_EXPR_CALL &&
         (strncmp(expr->text, "json", 4) == 0 || expr->text[0] == '-');
}

static mv_walk find_json(void *context, mv_expr *expr) {
  const survey *self = context;
  if (mv_is_aggregate(expr, self->planner))
    return MV_WALK_SKIP;
  bool passes_on = is_json_call(expr) && expr->operands.count && !strstr(expr->text, "_object") &&
                   !strstr(expr->text, "_array") && strcmp(expr->text, "->>") != 0;
  return passes_on && mv_reads(expr, self->source) & MV_READS_FROM
             ? refuse(self, expr, "is marked as JSON, and a stored value is not")
             : MV_WALK_ON;
}

/* What holds wherever an expression stands. */
static mv_walk check_node(void *context, mv_expr *expr) {
  if (expr->kind == MV_EXPR_CALL && !function_of(expr, ((survey *)context)->planner))
    return refuse(context, expr, "calls an unknown function");
  if (expr->select && expr->select->correlated &&
      !walk_select(&(deep_walk){check_inner, context}, expr->select))
    return MV_WALK_STOP;
  bool embeds =
      is_json_call(expr) && expr->text[0] == 'j' && !strstr(expr->text, "_extract") &&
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

static mv_walk find_window(void *context, mv_expr *expr) {
  (void)context;
  return expr->window ? MV_WALK_STOP : MV_WALK_ON;
}

bool mv_has_window(const mv_core *core) {
  return !mv_walk_outputs(core, find_window, NULL);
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
    const mv_expr *ungrouped = shape->refusal ? NULL : mv_find_ungrouped(shape, self->planner);
    if (ungrouped)
      refuse(self, ungrouped, "is neither aggregated nor in GROUP BY");
  } else if (core->distinct && orders_all_results(core) && !mv_has_window(core)) {
    shape->kind = MV_SHAPE_DISTINCT;
    mv_walk_outputs(core, require_deterministic, self);
  } else {
    shape->kind = MV_SHAPE_ROWS;
    mv_walk_outputs(core, require_deterministic, self);
  }
}

const mv_shape *mv_shape_of(const mv_core *core, const mv_planner *planner) {
  mv_shape *shape = MV_NEW(planner->arena, mv_shape, 1, planner->status);
  const mv_core *flat = shape ? mv_flatten(core, planner) : NULL;
  if (!flat)
    return NULL;
  *shape = (mv_shape){.written = core, .core = flat};
  if (flat->sources.count)
    survey_core(&(survey){shape, planner, flat->sources.items[0]});
  else
    shape->refusal = "it reads no table";
  /* The order of rows is that of the subquery, which is rewritten by itself if it can be. */
  if (flat != core && shape->kind == MV_SHAPE_ROWS && !shape->refusal)
    *shape = (mv_shape){.written = core, .core = core, .refusal = "it reads no table itself"};
  return mv_ok(planner->status) ? shape : NULL;
}

/* Conjuncts on the base table alone go to `conditions`, if that is given. */
static void sort_conjuncts(const mv_expr *expr, const mv_needs *needs, mv_exprs *conditions,
                           mv_exprs *rest, const mv_planner *planner) {
  mv_exprs terms = {0};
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
  mv_exprs ordered = {0};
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
    return NULL;
  *needs = (mv_needs){shape, base, base->join == MV_JOIN_LEFT, .joins = joins};
  mv_exprs *conditions = needs->optional ? NULL : &needs->conditions;
  for (size_t i = 0; i < core->sources.count; i++) {
    const mv_from *source = core->sources.items[i];
    if (source->join == MV_JOIN_LEFT)
      sort_conjuncts(source->on, needs, source == base ? &needs->conditions : NULL, &joins[i],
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
  return mv_ok(planner->status) ? needs : NULL;
}
