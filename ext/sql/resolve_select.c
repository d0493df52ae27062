/* The order in which the clauses of a select are resolved, and what each of them sees. */
#include "sql/expr.h"
#include "sql/resolver.h"

/* Half a million nodes, which is what the longest text can hold without any expansion. */
static constexpr int64_t MAX_WORK = (int64_t)MV_WORK_PER_NODE * (MV_MAX_SQL_BYTES / 2);

bool mv_resolver_charge(mv_resolver *resolver, size_t work) {
  resolver->work += (int64_t)work;
  if (resolver->work > MAX_WORK)
    mv_fail(resolver->status,
            "the SELECT is too large once its aliases, stars and views are written out; simplify "
            "it");
  return mv_ok(resolver->status);
}

void mv_resolver_reach_out(mv_resolver *resolver, int level) {
  for (int i = level + 1; i < resolver->open_count; i++)
    resolver->open[i]->correlated = true;
}

static bool resolve_each(mv_resolver *resolver, const mv_scope *scope, const mv_exprs *exprs) {
  for (size_t i = 0; i < exprs->count; i++)
    if (!mv_resolve_expr(resolver, scope, exprs->items[i]))
      return false;
  return true;
}

static const char *name_result(mv_resolver *resolver, const mv_core *core, size_t index) {
  const mv_result *result = &core->results.items[index];
  const mv_expr *expr = result->expr;
  if (result->alias)
    return result->alias;
  if (expr->kind == MV_EXPR_COLUMN)
    return expr->column == MV_COLUMN_ROWID ? "rowid" : mv_column_name(expr);
  if (core->values)
    return mv_arena_printf(resolver->arena, resolver->status, "column%d", (int)index + 1);
  return mv_arena_copy(resolver->arena, result->span.text, result->span.size, resolver->status);
}

static bool resolve_results(mv_resolver *resolver, const mv_scope *scope, mv_core *core) {
  for (size_t i = 0; i < core->results.count; i++) {
    mv_result *result = &core->results.items[i];
    if (!mv_resolve_expr(resolver, scope, result->expr))
      return false;
    result->name = name_result(resolver, core, i);
  }
  for (size_t i = 0; i < core->windows.count; i++)
    if (!mv_resolve_window(resolver, scope, core->windows.items[i]))
      return false;
  return resolve_each(resolver, scope, &core->more_values) && mv_ok(resolver->status);
}

static bool resolve_core(mv_resolver *resolver, mv_core *core, const mv_scope *outer) {
  mv_scope scope = {outer, core, false, resolver->open_count - 1};
  if (!mv_resolve_sources(resolver, core, outer) || !mv_expand_stars(resolver, core) ||
      !resolve_results(resolver, &scope, core))
    return false;
  scope.sees_aliases = true;
  for (size_t i = 0; i < core->sources.count; i++)
    if (!resolve_each(resolver, &scope, &core->sources.items[i]->arguments) ||
        !mv_resolve_expr(resolver, &scope, core->sources.items[i]->on))
      return false;
  if (!mv_resolve_expr(resolver, &scope, core->where) ||
      !mv_resolve_expr(resolver, &scope, core->having))
    return false;
  for (size_t i = 0; i < core->group_by.count; i++)
    if (!mv_resolve_term(resolver, &scope, core->group_by.items[i], false))
      return false;
  const mv_orders *orders = &core->select->order_by;
  for (size_t i = 0; mv_only_core(core->select) && i < orders->count; i++)
    if (!mv_resolve_term(resolver, &scope, orders->items[i].expr, true))
      return false;
  return true;
}

bool mv_resolve_cte(mv_resolver *resolver, const mv_with *with, size_t index) {
  mv_cte *cte = with->select->ctes.items[index];
  if (with->states[index] == MV_CTE_WAITING) {
    const mv_with *reader = resolver->with;
    resolver->with = with;
    with->states[index] = MV_CTE_OPEN;
    mv_resolve_select(resolver, cte->select, with->scope);
    with->states[index] = MV_CTE_DONE;
    resolver->with = reader;
  }
  if (cte->select->correlated)
    mv_resolver_reach_out(resolver, with->level);
  return mv_ok(resolver->status);
}

static bool resolve_parts(mv_resolver *resolver, mv_select *select, const mv_with *with) {
  for (size_t i = 0; i < select->ctes.count; i++)
    if (!mv_resolve_cte(resolver, with, i))
      return false;
  for (size_t i = 0; i < select->cores.count; i++)
    if (!resolve_core(resolver, select->cores.items[i], with->scope))
      return false;
  mv_scope nothing = {.level = with->level};
  return mv_resolve_expr(resolver, &nothing, select->limit) &&
         mv_resolve_expr(resolver, &nothing, select->offset);
}

bool mv_resolve_select(mv_resolver *resolver, mv_select *select, const mv_scope *outer) {
  if (resolver->open_count == MV_MAX_NESTING)
    return mv_fail(resolver->status, "the SELECT has more than %d levels of nesting; simplify it",
                   MV_MAX_NESTING);
  mv_with with = {resolver->with, select, outer, resolver->open_count,
                  MV_NEW(resolver->arena, mv_cte_state, select->ctes.count, resolver->status)};
  if (!with.states)
    return false;
  select->view = resolver->view;
  resolver->open[resolver->open_count++] = select;
  resolver->with = &with;
  bool resolved = resolve_parts(resolver, select, &with);
  resolver->with = with.outer;
  resolver->open_count--;
  return resolved &&
         MV_ARENA_PUSH(resolver->arena, resolver->statement->selects, select, resolver->status);
}

bool mv_resolve(mv_query *statement, const mv_resolution *resolution, mv_arena *arena,
                mv_status *status) {
  mv_resolver resolver = {
      .resolution = *resolution, .statement = statement, .arena = arena, .status = status};
  return mv_resolve_select(&resolver, statement->select, nullptr);
}
