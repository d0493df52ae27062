/* The SELECT that a route is given. */
#include "plan/route_call.h"

#include "plan/hoist.h"
#include "sql/print.h"

typedef struct writer {
  mv_printer printer;
  const mv_match *match;
  mv_exprs *constants;
  const mv_planner *planner;
} writer;

/* Keys stay as they are, so that the view's are found again. */
static void print_hoisted(const writer *self, const mv_expr *expr, bool timed) {
  const mv_exprs none = {};
  const mv_expr *hoisted =
      mv_hoist(expr, self->match->needs->base, timed ? &none : &self->match->keys, self->constants,
               self->planner);
  if (hoisted)
    mv_print_primary(&self->printer, hoisted);
}

static void print_measure(const writer *self, const mv_route_measure *measure) {
  const mv_offered_partial *partial = &self->match->offer->partials.items[measure->partial];
  mv_buffer *out = self->printer.out;
  mv_put_name(out, measure->aggregate->name);
  mv_put_text(out, measure->aggregate->distinct ? "(DISTINCT " : "(");
  for (size_t i = 0; i < partial->arguments.count; i++) {
    mv_put_text(out, i ? ", " : "");
    mv_print(&self->printer, partial->arguments.items[i]);
  }
  if (measure->parameter) {
    mv_put_text(out, ", ");
    print_hoisted(self, measure->parameter, true);
  }
  if (partial->filter) {
    mv_put_text(out, ") FILTER (WHERE ");
    mv_print(&self->printer, partial->filter);
  }
  mv_put_byte(out, ')');
}

/* The view's own conditions follow from the query's, and stand for those that they imply. */
static void print_conditions(const writer *self) {
  const mv_match *match = self->match;
  mv_buffer *out = self->printer.out;
  bool first = !match->offer->conditions.count;
  mv_put_text(out, first ? "" : " WHERE ");
  mv_print_conjunction(&self->printer, &match->offer->conditions);
  for (size_t i = 0; i < match->needs->conditions.count; i++) {
    const mv_expr *condition = match->needs->conditions.items[i];
    bool timed = mv_exprs_find(&match->time_conditions, condition) >= 0;
    if (!timed && mv_exprs_find(&match->key_conditions, condition) < 0)
      continue;
    mv_put_text(out, first ? " WHERE " : " AND ");
    print_hoisted(self, condition, timed);
    first = false;
  }
}

static void print_select(const writer *self, mv_route_form form, const mv_orders *groups) {
  const mv_match *match = self->match;
  const mv_core *core = match->needs->shape->core;
  mv_buffer *out = self->printer.out;
  mv_put_text(out, "SELECT ");
  for (size_t i = 0; i < match->fields.count; i++) {
    const mv_expr *field = match->fields.items[i];
    mv_put_text(out, i ? ", " : "");
    print_hoisted(self, form == MV_ROUTE_GROUPS ? core->group_by.items[i] : field,
                  mv_exprs_find(&match->keys, field) < 0);
  }
  for (size_t i = 0; i < match->measures.count; i++) {
    mv_put_text(out, i || match->fields.count ? ", " : "");
    print_measure(self, &match->measures.items[i]);
  }
  mv_put_text(out, " FROM ");
  mv_put_name(out, match->offer->base->name);
  print_conditions(self);
  for (size_t i = 0; i < match->fields.count; i++)
    mv_put_format(out, "%s%d", i ? ", " : " GROUP BY ", (int)i + 1);
  size_t ordered = form == MV_ROUTE_GROUPS ? match->fields.count : match->identity;
  for (size_t i = 0; i < ordered; i++)
    mv_put_format(
        out, "%s%d%s", i ? ", " : " ORDER BY ",
        1 + (groups->count ? mv_exprs_find(&core->group_by, groups->items[i].expr) : (int)i),
        groups->count && groups->items[i].descending ? " DESC" : "");
}

void mv_put_route_select(mv_buffer *out, const mv_routing *routing, mv_exprs *constants,
                         const mv_planner *planner) {
  const mv_match *match = routing->match;
  mv_route_form form = match->needs->shape->kind == MV_SHAPE_ROWS ? MV_ROUTE_ROWS
                       : match->direct                            ? MV_ROUTE_GROUPS
                                                                  : MV_ROUTE_CELLS;
  mv_buffer select = {};
  print_select(&(writer){{.out = &select, .labels = mv_no_labels}, match, constants, planner}, form,
               &routing->groups);
  mv_put_format(out, "%Q, %Q", mv_route_form_name(form), mv_buffer_text(&select, planner->status));
  mv_buffer_free(&select);
}
