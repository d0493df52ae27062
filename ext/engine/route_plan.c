#include "engine/route_plan.h"

#include "engine/rewrite_cost.h"
#include "sql/parse.h"
#include "sql/print.h"
#include "sql/resolve.h"
#include "sql/typing.h"
#include "view/cells.h"

enum { MOST_PLANS = 64 };

static bool substitute(const mv_printer *printer, const mv_expr *expr) {
  const mv_route_naming *names = printer->context;
  int value = names->values ? mv_exprs_find(names->values, expr) : -1;
  char column[16];
  if (value >= 0)
    mv_put_stand_in(printer->out, sqlite3_snprintf(sizeof column, column, "v%d", value),
                    mv_expr_typing(expr));
  else if (expr->kind == MV_EXPR_PARAMETER)
    mv_put_format(printer->out, "?%d", mv_route_parameter(expr->number));
  else if (expr->kind == MV_EXPR_COLUMN && names->time)
    mv_put_text(printer->out, names->time);
  else
    return false;
  return true;
}

mv_printer mv_route_printer(mv_buffer *out, mv_route_naming *names) {
  static const char *const labels[] = {MV_BASE_ALIAS};
  return (mv_printer){.out = out, .substitute = substitute, .context = names, .labels = labels};
}

void mv_put_from_cells(mv_buffer *out, const mv_exprs *values, const mv_planner *planner) {
  mv_typing *typings = MV_NEW(planner->arena, mv_typing, values->count, planner->status);
  for (size_t i = 0; typings && i < values->count; i++)
    typings[i] = mv_expr_typing(values->items[i]);
  mv_put_text(out, " FROM ");
  if (typings)
    mv_put_cells_subquery(out, MV_CELLS_FUNCTION, "?1", typings, values->count);
}

/* Only arithmetic and calls take the column's value and nothing else of it. */
static mv_walk find_typed_use(void *, mv_expr *expr) {
  bool plain = expr->kind == MV_EXPR_CALL || expr->kind == MV_EXPR_CAST ||
               (expr->kind >= MV_EXPR_BIT_AND && expr->kind <= MV_EXPR_CONCAT);
  for (size_t i = 0; !plain && i < expr->operands.count; i++) {
    if (mv_operand(expr, i)->kind == MV_EXPR_COLUMN)
      return MV_WALK_STOP;
  }
  return expr->kind == MV_EXPR_COLUMN && !mv_is_binary(mv_expr_typing(expr).collation)
             ? MV_WALK_STOP
             : MV_WALK_ON;
}

static void add_term(mv_route_plan *plan, const mv_expr *expr, bool condition,
                     const mv_planner *planner) {
  mv_expr *time = (mv_expr *)mv_expr_find(expr, MV_EXPR_COLUMN);
  const mv_exprs values = {&time, 1, 1};
  bool typed = !mv_walk_expr(expr, find_typed_use, nullptr);
  mv_route_naming names = {typed ? &values : nullptr, "?1"};
  mv_buffer out = {};
  const mv_printer printer = mv_route_printer(&out, &names);
  mv_put_text(&out, condition ? "SELECT CASE WHEN " : "SELECT ");
  mv_print(&printer, expr);
  mv_put_text(&out, condition ? " THEN 1 END" : "");
  if (typed)
    mv_put_from_cells(&out, &values, planner);
  mv_route_term term = {expr, mv_buffer_finish(&out, planner->arena, planner->status), typed};
  (void)MV_PLAN_PUSH(planner, plan->terms, term);
}

/* A comparison of the bare column is quick, cannot fail, and may use an index. */
static bool suits_sieve(const mv_expr *condition) {
  for (size_t i = 0; i < condition->operands.count; i++) {
    if (mv_operand(condition, i)->operands.count)
      return false;
  }
  return condition->kind != MV_EXPR_CALL;
}

static void write_view_sql(mv_route_plan *plan, const mv_match *match, const mv_planner *planner) {
  mv_exprs sieve = {};
  for (size_t i = 0; i < match->time_conditions.count; i++) {
    add_term(plan, match->time_conditions.items[i], true, planner);
    if (suits_sieve(match->time_conditions.items[i]))
      (void)MV_PLAN_PUSH(planner, sieve, match->time_conditions.items[i]);
  }
  for (size_t i = 0; i < match->times.count; i++)
    add_term(plan, match->times.items[i], false, planner);
  mv_route_naming names = {};
  mv_buffer out = {};
  const mv_printer printer = mv_route_printer(&out, &names);
  mv_print_conjunction(&printer, &sieve);
  plan->sieve = mv_buffer_finish(&out, planner->arena, planner->status);
  if (!match->key_conditions.count)
    return;
  names.values = &match->keys;
  mv_put_text(&out, "SELECT position");
  mv_put_from_cells(&out, &match->keys, planner);
  mv_put_text(&out, " WHERE ");
  mv_print_conjunction(&printer, &match->key_conditions);
  plan->key_filter = mv_buffer_finish(&out, planner->arena, planner->status);
}

/* Its match is NULL unless the offer gives the route's rows by itself. */
static mv_route_way way_of(const mv_needs *needs, const mv_offer *offer,
                           const mv_planner *planner) {
  const mv_match *match = mv_match_view(needs, offer, true, planner);
  mv_route_way way = {};
  if (!match || match->refusal || !match->direct)
    return way;
  way.columns = MV_NEW(planner->arena, int, match->measures.count, planner->status);
  for (size_t i = 0; way.columns && i < match->measures.count; i++) {
    int partial = match->measures.items[i].partial;
    size_t column = 0;
    while (column < way.partials.count && way.partials.items[column] != partial)
      column++;
    if (column == way.partials.count)
      (void)MV_PLAN_PUSH(planner, way.partials, partial);
    way.columns[i] = (int)column;
  }
  way.match = mv_ok(planner->status) ? match : nullptr;
  return way;
}

/* Whether two ways fill one table alike. */
static bool are_interchangeable(const mv_route_way *a, const mv_route_way *b) {
  const mv_match *first = a->match, *second = b->match;
  bool same = first->keys.count == second->keys.count &&
              first->times.count == second->times.count &&
              first->time_conditions.count == second->time_conditions.count &&
              first->measures.count == second->measures.count;
  for (size_t i = 0; same && i < first->keys.count; i++)
    same = first->keys.items[i] == second->keys.items[i];
  for (size_t i = 0; same && i < first->measures.count; i++)
    same = first->measures.items[i].aggregate == second->measures.items[i].aggregate &&
           a->columns[i] == b->columns[i];
  return same;
}

static void try_view(mv_route_plan *plan, const mv_needs *needs, const mv_candidate *candidate,
                     const mv_planner *planner) {
  const mv_route_way *first = plan->views.count ? plan->views.items : nullptr;
  if (candidate->offer.base != needs->base->table ||
      (first && (first->candidate == candidate ||
                 !mv_reads_same_rows(first->candidate->view, candidate->view))))
    return;
  mv_route_way way = way_of(needs, &candidate->offer, planner);
  way.candidate = candidate;
  if (way.match && (!first || are_interchangeable(first, &way)))
    (void)MV_PLAN_PUSH(planner, plan->views, way);
}

static const mv_needs *read_select(const mv_route_plan *plan, const char *schema,
                                   const mv_planner *planner) {
  mv_query *query = mv_parse(plan->select, planner->arena, planner->status);
  const mv_resolution resolution = {.catalog = planner->catalog, .schema = schema};
  if (!query || !mv_resolve(query, &resolution, planner->arena, planner->status))
    return nullptr;
  const mv_core *core = query->selects.count == 1 ? mv_only_core(query->select) : nullptr;
  const mv_from *base = core && core->sources.count == 1 ? core->sources.items[0] : nullptr;
  const mv_shape *shape = base && base->table && base->table->kind == MV_TABLE_ORDINARY
                              ? mv_shape_of(query, core, planner)
                              : nullptr;
  bool fits = shape && !shape->refusal && shape->kind == MV_SHAPE_AGGREGATE &&
              core->results.count >= core->group_by.count;
  for (size_t i = 0; fits && i < core->results.count; i++) {
    const mv_expr *result = core->results.items[i].expr;
    fits = i < core->group_by.count ? mv_expr_equal(result, core->group_by.items[i])
                                    : mv_exprs_find(&shape->calls, result) >= 0;
  }
  for (size_t i = 0; fits && i < query->select->order_by.count; i++)
    fits = mv_exprs_find(&core->group_by, query->select->order_by.items[i].expr) >= 0;
  return fits ? mv_needs_of(shape, base, planner) : nullptr;
}

static void make_plan(mv_route_plan *plan, const mv_schema_notes *notes,
                      const mv_planner *planner) {
  const mv_needs *needs = read_select(plan, notes->schema->name, planner);
  mv_offer *own = needs ? MV_NEW(planner->arena, mv_offer, 1, planner->status) : nullptr;
  if (own) {
    *own = mv_offer_for(needs, planner);
    plan->base = way_of(needs, own, planner);
  }
  if (!plan->base.match) {
    mv_fail(planner->status,
            MV_ROUTE_FUNCTION "() cannot read its SELECT; rewrite the query again");
    return;
  }

  for (int named = 1; named >= 0; named--) {
    for (size_t i = 0; i < notes->candidates.count; i++) {
      const mv_candidate *candidate = &notes->candidates.items[i];
      if (mv_same_name(candidate->view->name, plan->view) == named)
        try_view(plan, needs, candidate, planner);
    }
  }
  if (plan->views.count)
    write_view_sql(plan, plan->views.items[0].match, planner);
}

mv_route_plan *mv_route_plan_open(mv_rewriter *rewriter, mv_schema_notes *notes, const char *view,
                                  const char *select, mv_status *status) {
  for (size_t i = 0; i < notes->plans.count; i++) {
    mv_route_plan *plan = notes->plans.items[i];
    if (!strcmp(plan->select, select) && !strcmp(plan->view, view)) {
      plan->references++;
      return plan;
    }
  }
  mv_route_plan *plan = mv_allocate(sizeof *plan, status);
  if (!plan)
    return nullptr;
  plan->references = 1;
  plan->view = mv_arena_copy(&plan->arena, view, strlen(view), status);
  plan->select = mv_arena_copy(&plan->arena, select, strlen(select), status);
  const mv_notes_list *outer = rewriter->open, only = {&notes, 1, 1};
  rewriter->open = &only;
  if (mv_ok(status))
    make_plan(
        plan, notes,
        &(mv_planner){&rewriter->catalog, &rewriter->connection->registry, &plan->arena, status});
  rewriter->open = outer;
  if (mv_ok(status) && notes->plans.count == MOST_PLANS) {
    mv_route_plan_release(notes->plans.items[0]);
    memmove(notes->plans.items, notes->plans.items + 1,
            --notes->plans.count * sizeof(mv_route_plan *));
  }
  if (mv_ok(status) && MV_PUSH(notes->plans, plan, status)) {
    plan->references++;
    return plan;
  }
  mv_route_plan_release(plan);
  return nullptr;
}

void mv_route_plan_release(mv_route_plan *plan) {
  if (!plan || --plan->references)
    return;
  mv_arena_free(&plan->zone_arena);
  mv_arena_free(&plan->arena);
  sqlite3_free(plan);
}
