/* Writes a subquery that only picks and computes into the SELECT that reads it. */
#include "plan/needs.h"

#include "sql/typing.h"

typedef struct copier {
  mv_replacer *replace;
  void *context;
  const mv_planner *planner;
} copier;

static mv_expr *copy_expr(const copier *self, const mv_expr *expr, const mv_expr *parent);

static void *duplicate(const copier *self, const void *bytes, size_t size) {
  return size ? mv_arena_copy(self->planner->arena, bytes, size, self->planner->status) : nullptr;
}

/* Gives a list items of its own, or none on failure. */
#define UNSHARE(self, list)                                                                        \
  ((list).items = duplicate(self, (list).items, (list).count * sizeof *(list).items),              \
   (list).capacity = (list).count = (list).items ? (list).count : 0)

static void copy_exprs(const copier *self, mv_exprs *exprs, const mv_expr *parent) {
  UNSHARE(self, *exprs);
  for (size_t i = 0; i < exprs->count; i++)
    exprs->items[i] = copy_expr(self, exprs->items[i], parent);
}

static void copy_orders(const copier *self, mv_orders *orders) {
  UNSHARE(self, *orders);
  for (size_t i = 0; i < orders->count; i++)
    orders->items[i].expr = copy_expr(self, orders->items[i].expr, nullptr);
}

static mv_over *copy_window(const copier *self, const mv_over *window) {
  mv_over *copy = window ? duplicate(self, window, sizeof *window) : nullptr;
  if (copy) {
    copy_exprs(self, &copy->partition_by, nullptr);
    copy_orders(self, &copy->order_by);
  }
  return copy;
}

static mv_expr *copy_expr(const copier *self, const mv_expr *expr, const mv_expr *parent) {
  if (!expr || !mv_ok(self->planner->status))
    return nullptr;
  const mv_expr *substitute = self->replace(self->context, expr, parent);
  if (substitute)
    return (mv_expr *)substitute;
  mv_expr *copy = duplicate(self, expr, sizeof *expr);
  if (!copy)
    return nullptr;
  copy_exprs(self, &copy->operands, expr);
  copy->filter = copy_expr(self, expr->filter, nullptr);
  copy->window = copy_window(self, expr->window);
  if (expr->ordered && (copy->ordered = duplicate(self, expr->ordered, sizeof *expr->ordered)))
    copy_orders(self, copy->ordered);
  if (!mv_ok(self->planner->status))
    return nullptr;
  copy->height = mv_expr_measure_height(copy);
  return copy;
}

mv_expr *mv_expr_copy(const mv_expr *expr, mv_replacer *replace, void *context,
                      const mv_planner *planner) {
  return copy_expr(&(copier){replace, context, planner}, expr, nullptr);
}

/* What the expressions of a core hold. */
typedef struct traits {
  const mv_planner *planner;
  bool groups, windows, subqueries, correlated, collated;
  size_t nodes;
} traits;

static mv_walk note_traits(void *context, mv_expr *expr) {
  traits *found = context;
  found->nodes++;
  found->groups |= mv_is_aggregate(expr, found->planner);
  found->windows |= expr->window != nullptr;
  found->subqueries |= expr->select != nullptr;
  found->correlated |= expr->select && expr->select->correlated;
  if (expr->kind == MV_EXPR_COLUMN || expr->kind == MV_EXPR_COLLATE)
    found->collated |= !mv_is_binary(mv_expr_typing(expr).collation);
  return MV_WALK_ON;
}

static traits traits_of(const mv_select *select, const mv_planner *planner) {
  traits found = {.planner = planner};
  mv_walk_select(select, note_traits, &found);
  return found;
}

static bool only_picks(const mv_from *source) {
  const mv_select *select = source->select;
  const mv_core *inner = select && source->kind != MV_SOURCE_JOIN ? mv_only_core(select) : nullptr;
  return inner && !select->ctes.count && !select->limit && !select->correlated &&
         !inner->distinct && !inner->group_by.count && !inner->having && inner->sources.count &&
         !inner->opaque && !(source->cte && source->cte->recursive);
}

/* A computed column of a subquery has a collation, BINARY, and the expression itself has none. */
static bool keeps_meaning(const mv_core *inner, bool collated) {
  for (size_t i = 0; i < inner->results.count; i++) {
    const mv_expr *expr = inner->results.items[i].expr;
    mv_collation_origin origin = mv_expr_typing(expr).origin;
    if (expr->kind == MV_EXPR_BOOLEAN || origin == MV_COLLATION_EXPLICIT ||
        (collated && origin == MV_COLLATION_DEFAULT && expr->kind != MV_EXPR_COLUMN))
      return false;
  }
  return true;
}

static bool can_write_out(const mv_core *core, const mv_planner *planner) {
  /* Each use of a column becomes its whole expression. */
  enum { MOST_NODES = 100000 };
  const mv_from *source = core->sources.count == 1 ? core->sources.items[0] : nullptr;
  if (!source || !only_picks(source))
    return false;
  traits outer = traits_of(core->select, planner), inner = traits_of(source->select, planner);
  return !inner.groups && !inner.windows && !outer.correlated &&
         outer.nodes * inner.nodes <= MOST_NODES && outer.nodes + inner.nodes <= MV_MAX_HEIGHT &&
         keeps_meaning(mv_only_core(source->select), outer.collated);
}

static const mv_expr *inner_result(void *source, const mv_expr *expr, const mv_expr *) {
  return expr->kind == MV_EXPR_COLUMN && expr->source == source
             ? mv_only_core(expr->source->select)->results.items[expr->column].expr
             : nullptr;
}

static const mv_core *write_out(const mv_core *core, const mv_planner *planner) {
  const mv_core *inner = mv_only_core(core->sources.items[0]->select);
  const copier self = {inner_result, core->sources.items[0], planner};
  mv_core *flat = duplicate(&self, core, sizeof *core);
  mv_select *select = MV_NEW(planner->arena, mv_select, 1, planner->status);
  if (!flat || !select || !MV_PLAN_PUSH(planner, select->cores, flat))
    return nullptr;
  flat->select = select;
  if (mv_only_core(core->select)) {
    select->order_by = core->select->order_by;
    select->limit = core->select->limit;
    select->offset = core->select->offset;
    copy_orders(&self, &select->order_by);
  }
  flat->sources = inner->sources;
  UNSHARE(&self, flat->results);
  for (size_t i = 0; i < flat->results.count; i++)
    flat->results.items[i].expr = copy_expr(&self, flat->results.items[i].expr, nullptr);
  UNSHARE(&self, flat->windows);
  for (size_t i = 0; i < flat->windows.count; i++)
    flat->windows.items[i] = copy_window(&self, flat->windows.items[i]);
  copy_exprs(&self, &flat->group_by, nullptr);
  flat->having = copy_expr(&self, core->having, nullptr);
  mv_expr *where = copy_expr(&self, core->where, nullptr);
  flat->where = where && inner->where ? mv_expr_make(MV_EXPR_AND, inner->where, where,
                                                     planner->arena, planner->status)
                : where               ? where
                                      : inner->where;
  return mv_ok(planner->status) ? flat : nullptr;
}

/* Text that is moved out of a CTE must not land under a WITH that gives its names another meaning.
 * The tables of an SQL view, and those of the FROM itself, get their schemas written out. */
static bool sees_same_names(const mv_core *written, const mv_from *source) {
  const mv_select *select = written->select;
  for (size_t i = 0; i < select->ctes.count; i++) {
    if (select->ctes.items[i] == source->cte)
      return true;
  }
  return !source->cte;
}

static bool names_only_tables(const mv_from *source, const mv_planner *planner) {
  const mv_core *inner = mv_only_core(source->select);
  for (size_t i = 0; i < inner->sources.count; i++) {
    if (inner->sources.items[i]->kind != MV_SOURCE_TABLE)
      return false;
  }
  return !traits_of(source->select, planner).subqueries;
}

const mv_core *mv_flatten(const mv_core *written, const mv_planner *planner) {
  const mv_core *core = written;
  while (core && can_write_out(core, planner) &&
         (sees_same_names(written, core->sources.items[0]) ||
          names_only_tables(core->sources.items[0], planner)))
    core = write_out(core, planner);
  return mv_ok(planner->status) ? core : nullptr;
}
