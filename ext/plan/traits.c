#include "plan/traits.h"

#include "sql/typing.h"

const char *const mv_no_labels[MV_MAX_SOURCES] = {nullptr};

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

bool mv_walk_select_deep(const mv_select *select, mv_visitor *visit, void *context) {
  return walk_select(&(deep_walk){visit, context}, select);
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
      mv_walk_select_deep(expr->select, note_column, &inner);
    found->reads |= MV_READS_TABLES | (inner.reads ? inner.reads | MV_READS_SUBQUERY : 0);
  }
  return note_column(context, expr);
}

unsigned mv_reads(const mv_expr *expr, const mv_from *base) {
  reading found = {base, 0};
  mv_walk_expr(expr, note_read, &found);
  return found.reads;
}

const mv_function *mv_function_called(const mv_expr *call, const mv_planner *planner) {
  return planner->catalog->function(planner->catalog, call->text, (int)call->operands.count,
                                    planner->status);
}

bool mv_is_aggregate(const mv_expr *expr, const mv_planner *planner) {
  const mv_function *function =
      expr->kind == MV_EXPR_CALL && !expr->window ? mv_function_called(expr, planner) : nullptr;
  return function && function->aggregate;
}

bool mv_is_steady(const mv_expr *call, const mv_planner *planner) {
  const mv_function *function = mv_function_called(call, planner);
  return function && (function->deterministic || function->aggregate ||
                      (function->built_in && strncmp(call->text, "current_", 8) == 0));
}

static mv_walk find_beyond_row(void *planner, mv_expr *expr) {
  return expr->kind != MV_EXPR_CALL ||
                 (mv_is_steady(expr, planner) && !expr->window && !mv_is_aggregate(expr, planner))
             ? MV_WALK_ON
             : MV_WALK_STOP;
}

bool mv_is_per_row(const mv_expr *expr, const mv_planner *planner) {
  return mv_walk_expr(expr, find_beyond_row, (void *)planner);
}

const mv_aggregate *mv_aggregate_called(const mv_expr *call, const mv_planner *planner) {
  const mv_aggregate *aggregate =
      mv_aggregate_find(planner->registry, call->text, (int)call->operands.count, call->distinct);
  const mv_function *function = mv_function_called(call, planner);
  if (!aggregate || !function || call->ordered)
    return nullptr;
  if (aggregate->native)
    return function->built_in ? aggregate : nullptr;
  /* SQLite shows no collation to the plain-SQL form. */
  int collated = aggregate->partial->collated_argument;
  if (collated >= 0 && !mv_is_binary(mv_expr_typing(mv_operand(call, (size_t)collated)).collation))
    return nullptr;
  return mv_aggregate_is_taken(planner->registry, aggregate) ? nullptr : aggregate;
}

bool mv_is_json_call(const mv_expr *expr) {
  return expr->kind == MV_EXPR_CALL &&
         (strncmp(expr->text, "json", 4) == 0 || expr->text[0] == '-');
}

/* Running out of memory or room aside, these accept any value. */
static bool is_total(const mv_expr *call) {
  static const char *const names[] = {
      "date",      "datetime", "time",   "strftime", "unixepoch", "julianday", "substr",
      "substring", "lower",    "upper",  "trim",     "length",    "instr",     "replace",
      "typeof",    "coalesce", "ifnull", "iif",      "nullif",    "round",     "floor",
      "ceil",      "ceiling",  "min",    "max",      "like",      "glob"};
  for (size_t i = 0; i < MV_COUNT(names); i++) {
    if (strcmp(call->text, names[i]) == 0)
      return true;
  }
  return false;
}

static mv_walk find_failure(void *, mv_expr *expr) {
  return expr->kind == MV_EXPR_CALL && !is_total(expr) && mv_expr_find(expr, MV_EXPR_COLUMN)
             ? MV_WALK_STOP
             : MV_WALK_ON;
}

bool mv_may_fail(const mv_expr *expr) {
  return !mv_walk_expr(expr, find_failure, nullptr);
}

bool mv_counts_rows(const mv_expr *call) {
  const mv_expr *counted = call->operands.count == 1 ? mv_operand(call, 0) : nullptr;
  const mv_from *source = counted && counted->kind == MV_EXPR_COLUMN ? counted->source : nullptr;
  return mv_is_call(call, "count") && source && source->core->sources.count == 1 && source->table &&
         source->table->kind == MV_TABLE_ORDINARY && counted->column == source->table->rowid_column;
}

mv_conditional mv_conditional_of(const mv_expr *call) {
  const mv_expr *choice =
      call->operands.count == 1 && !call->filter ? mv_operand(call, 0) : nullptr;
  bool is_case = choice && choice->kind == MV_EXPR_CASE && !choice->has_base &&
                 choice->operands.count == 2U + choice->has_else;
  if (!is_case && !(choice && mv_is_call(choice, "iif") && choice->operands.count == 3))
    return (mv_conditional){};
  const mv_expr *otherwise = choice->operands.count == 3 ? mv_operand(choice, 2) : nullptr;
  return (mv_conditional){mv_operand(choice, 0), mv_operand(choice, 1),
                          otherwise && otherwise->kind != MV_EXPR_NULL ? otherwise : nullptr};
}
