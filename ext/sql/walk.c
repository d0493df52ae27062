#include "sql/expr.h"

static bool walk_exprs(const mv_exprs *exprs, mv_visitor *visit, void *context) {
  for (size_t i = 0; i < exprs->count; i++)
    if (!mv_walk_expr(exprs->items[i], visit, context))
      return false;
  return true;
}

static bool walk_orders(const mv_orders *orders, mv_visitor *visit, void *context) {
  for (size_t i = 0; i < orders->count; i++)
    if (!mv_walk_expr(orders->items[i].expr, visit, context))
      return false;
  return true;
}

bool mv_walk_window(const mv_over *window, mv_visitor *visit, void *context) {
  return walk_exprs(&window->partition_by, visit, context) &&
         walk_orders(&window->order_by, visit, context) &&
         mv_walk_expr(window->start.offset, visit, context) &&
         mv_walk_expr(window->end.offset, visit, context);
}

bool mv_walk_children(const mv_expr *expr, mv_visitor *visit, void *context) {
  return walk_exprs(&expr->operands, visit, context) &&
         (!expr->ordered || walk_orders(expr->ordered, visit, context)) &&
         (!expr->filter || mv_walk_expr(expr->filter, visit, context)) &&
         (!expr->window || mv_walk_window(expr->window, visit, context));
}

bool mv_walk_expr(const mv_expr *expr, mv_visitor *visit, void *context) {
  if (!expr)
    return true;
  mv_walk next = visit(context, (mv_expr *)expr);
  return next == MV_WALK_ON ? mv_walk_children(expr, visit, context) : next == MV_WALK_SKIP;
}

bool mv_walk_outputs(const mv_core *core, mv_visitor *visit, void *context) {
  for (size_t i = 0; i < core->results.count; i++)
    if (!mv_walk_expr(core->results.items[i].expr, visit, context))
      return false;
  for (size_t i = 0; i < core->windows.count; i++)
    if (!mv_walk_window(core->windows.items[i], visit, context))
      return false;
  return mv_walk_expr(core->having, visit, context) &&
         (!mv_only_core(core->select) || walk_orders(&core->select->order_by, visit, context));
}

static bool walk_core(const mv_core *core, mv_visitor *visit, void *context) {
  for (size_t i = 0; i < core->sources.count; i++)
    if (!walk_exprs(&core->sources.items[i]->arguments, visit, context) ||
        !mv_walk_expr(core->sources.items[i]->on, visit, context))
      return false;
  return mv_walk_outputs(core, visit, context) && walk_exprs(&core->more_values, visit, context) &&
         mv_walk_expr(core->where, visit, context) && walk_exprs(&core->group_by, visit, context);
}

bool mv_walk_select(const mv_select *select, mv_visitor *visit, void *context) {
  for (size_t i = 0; i < select->cores.count; i++)
    if (!walk_core(select->cores.items[i], visit, context))
      return false;
  return mv_walk_expr(select->limit, visit, context) &&
         mv_walk_expr(select->offset, visit, context);
}

static mv_walk note_height(void *context, mv_expr *child) {
  int *highest = context;
  if (child->height > *highest)
    *highest = child->height;
  return MV_WALK_SKIP;
}

int mv_expr_measure_height(const mv_expr *expr) {
  int highest = 0;
  mv_walk_children(expr, note_height, &highest);
  return highest + 1;
}

typedef struct kind_search {
  mv_expr_kind kind;
  const mv_expr *found;
} kind_search;

static mv_walk find_kind(void *context, mv_expr *expr) {
  kind_search *search = context;
  if (expr->kind != search->kind)
    return MV_WALK_ON;
  search->found = expr;
  return MV_WALK_STOP;
}

const mv_expr *mv_expr_find(const mv_expr *expr, mv_expr_kind kind) {
  kind_search search = {kind, nullptr};
  mv_walk_expr(expr, find_kind, &search);
  return search.found;
}

typedef struct source_search {
  const mv_core *core;
  uint64_t sources;
} source_search;

static mv_walk note_source(void *context, mv_expr *expr) {
  source_search *search = context;
  if (expr->select && expr->select->correlated)
    search->sources = UINT64_MAX;
  else if (expr->kind == MV_EXPR_COLUMN && expr->source->core == search->core)
    search->sources |= (uint64_t)1 << expr->source->index;
  return MV_WALK_ON;
}

uint64_t mv_expr_sources(const mv_expr *expr, const mv_core *core) {
  source_search search = {core, 0};
  mv_walk_expr(expr, note_source, &search);
  return search.sources;
}
