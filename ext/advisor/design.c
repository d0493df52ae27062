/* The view for one demand: which column is its time, and which conditions are its WHERE. */
#include "advisor/candidate.h"
#include "plan/wish.h"
#include "sql/print.h"

#include <math.h>

typedef struct designer {
  mv_demand *demand;
  mv_table_sample *sample;
  const mv_planner *planner;
} designer;

typedef struct design {
  mv_design candidate;
  double cost;
} design;

static const char *print_bare(const designer *self, const mv_expr *expr) {
  mv_buffer out = {};
  mv_print(&(mv_printer){.out = &out, .labels = mv_no_labels}, expr);
  return mv_buffer_finish(&out, self->planner->arena, self->planner->status);
}

static void add_each(const designer *self, mv_name_list *list, const mv_exprs *exprs) {
  for (size_t i = 0; i < exprs->count; i++)
    mv_draft_add(list, print_bare(self, exprs->items[i]), self->planner);
}

typedef struct column_search {
  const designer *designer;
  mv_exprs *columns;
} column_search;

static mv_walk note_column(void *context, mv_expr *expr) {
  const column_search *search = context;
  const mv_planner *planner = search->designer->planner;
  if (expr->kind == MV_EXPR_COLUMN)
    mv_exprs_add(search->columns, expr, planner->arena, planner->status);
  return MV_WALK_ON;
}

static void add_columns(const designer *self, mv_exprs *columns, const mv_exprs *exprs) {
  for (size_t i = 0; i < exprs->count; i++)
    mv_walk_expr(exprs->items[i], note_column, &(column_search){self, columns});
}

/* Filter i is the view's WHERE if `kept[i]`; otherwise its columns are keys. */
static design weigh(const designer *self, mv_view_draft draft, const mv_wish *wish,
                    const bool *kept) {
  for (size_t i = 0; i < wish->filters.count; i++) {
    const mv_exprs filter = {&wish->filters.items[i], 1, 1};
    mv_exprs columns = {};
    add_columns(self, &columns, &filter);
    add_each(self, kept[i] ? &draft.filters : &draft.keys, kept[i] ? &filter : &columns);
  }
  design result;
  if (!mv_weigh_draft(&draft, &self->demand, 1, &result.candidate, &result.cost, self->planner))
    result.cost = INFINITY;
  return result;
}

/* The values in a dashboard's conditions change, so a view that groups by their columns is worth a
 * few times the cost of one that is limited to today's values. */
static design design_from(const designer *self, mv_view_draft draft, const mv_wish *wish) {
  enum { MOST_TRIED = 16 };
  const double tolerance = 4, dear = 0.25;
  const mv_planner *planner = self->planner;
  draft.pace = wish->pace;
  add_each(self, &draft.keys, &wish->keys);
  add_each(self, &draft.calls, &wish->calls);
  bool *kept = MV_NEW(planner->arena, bool, wish->filters.count, planner->status);
  if (!mv_ok(planner->status))
    return (design){.cost = INFINITY};
  for (size_t i = 0; i < wish->filters.count; i++)
    kept[i] = true;
  design best = weigh(self, draft, wish, kept);
  double allowed = fmin(fmax(tolerance * best.cost, MV_SMALL_COST), fmax(best.cost, dear));
  allowed = fmin(allowed, fmax(best.cost, self->demand->plain_cost / tolerance));
  for (size_t i = 0; i < wish->filters.count && i < MOST_TRIED; i++) {
    kept[i] = false;
    design general = weigh(self, draft, wish, kept);
    kept[i] = !(general.cost < INFINITY && general.cost <= allowed);
    best = kept[i] ? best : general;
  }
  return best;
}

static design design_with_time(const designer *self, const mv_expr *column) {
  mv_status *status = self->planner->status;
  const mv_needs *needs = self->demand->needs;
  const mv_sampled_time *time = mv_sample_times(
      self->sample, mv_sample_column_sql(self->sample, mv_column_name(column), status), status);
  mv_wish wish = {};
  if (time && time->usable)
    wish = mv_wish_of(needs, column->column, time->unit, self->planner);
  if (!time || !time->usable ||
      !(wish.timed || (column->column >= 0 && column->column == self->sample->time_order)))
    return (design){.cost = INFINITY};
  mv_view_draft draft = {
      .sample = self->sample, .time = mv_column_name(column), .unit = time->unit};
  return design_from(self, draft, &wish);
}

/* Without rows to judge by, a column is a time if the query takes a range or a bucket of it. */
static bool may_be_time(const designer *self, const mv_expr *column) {
  const mv_exprs *conditions = &self->demand->needs->conditions;
  for (size_t i = 0; i < conditions->count && !self->sample->count; i++) {
    const mv_expr *condition = conditions->items[i];
    if ((condition->kind == MV_EXPR_EQUAL || condition->kind == MV_EXPR_IN) &&
        mv_expr_equal(mv_operand(condition, 0), column))
      return false;
  }
  return true;
}

/* It must at least halve the work, and be smaller than the table. */
static bool helps(const designer *self, const design *result) {
  const mv_table_sample *sample = self->sample;
  return result->cost <= self->demand->plain_cost / 2 &&
         result->candidate.estimate.bytes <= sample->row_bytes * (double)sample->table_rows * 0.8;
}

bool mv_design_for(mv_demand *demand, mv_table_sample *sample, const mv_planner *planner) {
  const designer self = {demand, sample, planner};
  demand->plain_cost = mv_cost_without_view(sample, demand->needs, planner->status);
  mv_wish timeless = mv_wish_of(demand->needs, MV_COLUMN_UNKNOWN, MV_UNIT_UNSTATED, planner);
  mv_exprs columns = {};
  add_columns(&self, &columns, &timeless.keys);
  add_columns(&self, &columns, &timeless.filters);
  if (sample->time_order >= 0)
    mv_exprs_add(&columns,
                 mv_expr_make_column(demand->needs->base, sample->time_order, planner->arena,
                                     planner->status),
                 planner->arena, planner->status);
  design best = {.cost = INFINITY};
  for (size_t i = 0; i < columns.count && mv_ok(planner->status); i++) {
    if (!may_be_time(&self, columns.items[i]))
      continue;
    design timed = design_with_time(&self, columns.items[i]);
    best = timed.cost < best.cost && helps(&self, &timed) ? timed : best;
  }
  /* Only now, or a window's bounds would become the WHERE of a view that serves no other window. */
  if (best.cost == INFINITY && sample->time_order < 0 && mv_ok(planner->status))
    best = design_from(&self, (mv_view_draft){.sample = sample}, &timeless);
  demand->own = best.candidate;
  demand->own_cost = best.cost;
  return mv_ok(planner->status) && helps(&self, &best);
}
