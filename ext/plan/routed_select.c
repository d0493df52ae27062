/* A matched SELECT, written again to read a route in place of its base table. Every name is
 * qualified, so that no alias can capture one. */
#include "plan/route_call.h"

#include "sql/typing.h"
#include "view/cells.h"
#include "view/merge_sql.h"

typedef struct writer {
  mv_printer printer;
  const mv_splicer *splicer;
  const mv_planner *planner;
  const mv_routing *routing;
  const mv_match *match;
  const mv_core *core;
  mv_typing *typings;   /* of the route's values */
  const char **columns; /* the route's values, as the SELECT reads them */
  bool outermost;
  /* The route is in a subquery that SQLite will not flatten. Without that fence, SQLite might run
   * it again for each row of some other table; and only a subquery's column can have a collation.
   */
  bool fenced;
} writer;

static const char *label_of(const writer *self, const mv_from *source) {
  const char *label = mv_source_label(source);
  return label || source->core != self->match->needs->base->core
             ? label
             : mv_arena_printf(self->planner->arena, self->planner->status, "mview_from_%d",
                               source->index);
}

static void print_column(const writer *self, mv_buffer *out, const mv_expr *column) {
  const char *label = label_of(self, column->source);
  if (label) {
    mv_put_name(out, label);
    mv_put_byte(out, '.');
  }
  mv_put_name(out, mv_column_name(column));
}

static void print_subquery(const mv_printer *printer, const mv_expr *expr) {
  const writer *self = printer->context;
  mv_buffer *out = printer->out;
  mv_put_text(out, expr->kind == MV_EXPR_EXISTS ? "(EXISTS (" : "(");
  if (expr->kind == MV_EXPR_IN_SELECT) {
    mv_print_primary(printer, mv_operand(expr, 0));
    mv_put_text(out, " IN (");
  }
  mv_put_text(out, expr->select->bare_table ? "SELECT * FROM " : "");
  mv_put_spliced(self->splicer, out, expr->select->span);
  mv_put_text(out, expr->kind == MV_EXPR_SUBQUERY ? ")" : "))");
}

static const char *measure_column(const writer *self, const mv_call_answer *answer) {
  return answer->measure < 0 ? nullptr
                             : self->columns[self->match->fields.count + (size_t)answer->measure];
}

static void print_regrouped(const writer *self, const mv_call_answer *answer) {
  const mv_printer *printer = &self->printer;
  const char *column = measure_column(self, answer);
  /* A row that a LEFT JOIN makes up counts once. */
  if (column && answer->repeated && self->match->needs->optional)
    column =
        mv_arena_printf(self->planner->arena, self->planner->status, "coalesce(%s, 1)", column);
  if (answer->repeated && answer->call.expr->operands.count)
    mv_print_repeated(printer, &answer->call, column);
  else
    mv_print_merged(printer, &answer->call, column, answer->filter);
}

/* A sum is NULL without values, but also for infinities of both signs; so the values are counted.
 */
static void print_both_parts(const writer *self, const mv_call_answer *answer) {
  mv_buffer *out = self->printer.out;
  mv_put_text(out, "CASE WHEN ");
  print_regrouped(self, answer->count);
  mv_put_text(out, " THEN ");
  print_regrouped(self, answer);
  mv_put_text(out, " + coalesce(");
  print_regrouped(self, answer->rest);
  mv_put_text(out, ", 0) ELSE ");
  print_regrouped(self, answer->rest);
  mv_put_text(out, " END");
}

static void print_answer(const writer *self, const mv_call_answer *answer) {
  mv_buffer *out = self->printer.out;
  mv_typing typing = mv_expr_typing(answer->call.expr);
  if (self->match->direct) {
    mv_put_stand_in(out, measure_column(self, answer), typing);
    return;
  }
  mv_put_text(out, typing.origin == MV_COLLATION_EXPLICIT ? "(" : "");
  (answer->rest ? print_both_parts : print_regrouped)(self, answer);
  if (typing.origin == MV_COLLATION_EXPLICIT)
    mv_put_format(out, " COLLATE \"%w\")", typing.collation);
}

static bool substitute(const mv_printer *printer, const mv_expr *expr) {
  const writer *self = printer->context;
  int field = mv_exprs_find(&self->match->fields, expr);
  int call =
      expr->kind == MV_EXPR_CALL ? mv_exprs_find(&self->match->needs->shape->calls, expr) : -1;
  if (field >= 0)
    mv_put_stand_in(printer->out, self->columns[field], mv_expr_typing(expr));
  else if (call >= 0)
    print_answer(self, &self->match->answers[call]);
  else if (expr->kind == MV_EXPR_COLUMN)
    print_column(self, printer->out, expr);
  else if (expr->select)
    print_subquery(printer, expr);
  else
    return false;
  return true;
}

/* A value that goes straight to the caller needs no typing. */
static const char *plain_column(const writer *self, const mv_expr *expr) {
  const mv_match *match = self->match;
  if (!self->outermost || self->core->distinct || !match->direct)
    return nullptr;
  int field = mv_exprs_find(&match->fields, expr),
      call = mv_exprs_find(&match->needs->shape->calls, expr);
  return field >= 0  ? self->columns[field]
         : call >= 0 ? measure_column(self, &match->answers[call])
                     : nullptr;
}

static void print_results(const writer *self) {
  mv_buffer *out = self->printer.out;
  mv_put_text(out, self->core->distinct ? "SELECT DISTINCT " : "SELECT ");
  for (size_t i = 0; i < self->core->results.count; i++) {
    const mv_expr *expr = self->core->results.items[i].expr;
    const char *column = plain_column(self, expr);
    mv_put_text(out, i ? ", " : "");
    if (column)
      mv_put_text(out, column);
    else
      mv_print(&self->printer, expr);
    mv_put_text(out, " AS ");
    mv_put_name(out, mv_result_name(self->splicer, self->match->needs->shape->written, i));
  }
}

static const char *route_arguments(const writer *self) {
  mv_buffer out = {};
  mv_exprs constants = {};
  mv_put_format(&out, "%Q, %Q, ", self->match->offer->base->schema, self->routing->view);
  mv_put_route_select(&out, self->routing, &constants, self->planner);
  mv_printer printer = self->printer;
  printer.out = &out;
  mv_put_text(&out, ", " MV_VALUES_FUNCTION "(");
  for (size_t i = 0; i < constants.count; i++) {
    mv_put_text(&out, i ? ", " : "");
    mv_print(&printer, constants.items[i]);
  }
  mv_put_text(&out, ")");
  return mv_buffer_finish(&out, self->planner->arena, self->planner->status);
}

static void print_route(const writer *self) {
  const mv_match *match = self->match;
  mv_buffer *out = self->printer.out;
  size_t count = match->fields.count + match->measures.count;
  const char *arguments = route_arguments(self);
  if (!arguments)
    return;
  if (!self->fenced) {
    mv_put_cells_call(out, MV_ROUTE_FUNCTION, arguments, self->typings, count);
    return;
  }
  for (size_t i = 0; i < count; i++)
    mv_put_format(out, "%sv%d AS mview_%d", i ? ", " : "(SELECT ", (int)i, (int)i);
  for (size_t i = 0; i < match->named.count; i++)
    mv_put_format(out, ", v%d AS \"%w\"", mv_exprs_find(&match->fields, match->named.items[i]),
                  mv_column_name(match->named.items[i]));
  mv_put_text(out, " FROM ");
  mv_put_cells_subquery(out, MV_ROUTE_FUNCTION, arguments, self->typings, count);
  mv_put_text(out, " LIMIT -1 OFFSET 0)");
}

static void print_source(const writer *self, const mv_from *source) {
  mv_buffer *out = self->printer.out;
  if (source == self->match->needs->base) {
    print_route(self);
  } else if (source->kind == MV_SOURCE_TABLE || source->kind == MV_SOURCE_FUNCTION) {
    if (source->table)
      mv_put_format(out, "\"%w\".", source->table->schema);
    mv_put_name(out, source->name);
    for (size_t i = 0; i < source->arguments.count; i++) {
      mv_put_text(out, i ? ", " : "(");
      mv_print(&self->printer, source->arguments.items[i]);
    }
    mv_put_text(out, source->arguments.count ? ")" : "");
  } else {
    mv_put_spliced(self->splicer, out, source->span);
    if (mv_source_label(source))
      return;
  }
  const char *label = label_of(self, source);
  mv_put_text(out, " AS ");
  mv_put_name(out, label ? label : "");
}

/* Continues a clause with AND, or starts it with `*keyword` and clears that. */
static void print_conjuncts(const writer *self, const char **keyword, const mv_exprs *terms) {
  if (!terms->count)
    return;
  mv_put_text(self->printer.out, *keyword ? *keyword : " AND ");
  mv_print_conjunction(&self->printer, terms);
  *keyword = nullptr;
}

/* The conditions on the base table that the route leaves. SQLite tests one as soon as it has its
 * columns, so one that may fail is made to wait for those, and for `others`, that cannot. */
static void print_residue(const writer *self, const char **keyword, const mv_exprs *others) {
  const mv_exprs *residue = &self->match->residue;
  mv_exprs safe = {}, failing = {};
  for (size_t i = 0; i < residue->count; i++)
    (void)(mv_may_fail(residue->items[i]) ? MV_PLAN_PUSH(self->planner, failing, residue->items[i])
                                          : MV_PLAN_PUSH(self->planner, safe, residue->items[i]));
  print_conjuncts(self, keyword, &safe);
  for (size_t i = 0; failing.count && i < others->count; i++) {
    if (!mv_may_fail(others->items[i]))
      (void)MV_PLAN_PUSH(self->planner, safe, others->items[i]);
  }
  if (!failing.count || !safe.count) {
    print_conjuncts(self, keyword, &failing);
    return;
  }
  mv_put_format(self->printer.out, "%sCASE WHEN ", *keyword ? *keyword : " AND ");
  *keyword = nullptr;
  mv_print_conjunction(&self->printer, &safe);
  print_conjuncts(self, keyword, &failing);
  mv_put_text(self->printer.out, " THEN 1 END");
}

static void print_from(const writer *self) {
  const mv_needs *needs = self->match->needs;
  const char *where = " WHERE ";
  for (size_t i = 0; i < self->core->sources.count; i++) {
    const mv_from *source = self->core->sources.items[i];
    mv_put_text(self->printer.out, !i                             ? " FROM "
                                   : source->join == MV_JOIN_LEFT ? " LEFT JOIN "
                                                                  : " JOIN ");
    print_source(self, source);
    const char *on = " ON ";
    print_conjuncts(self, &on, &needs->joins[i]);
    if (source == needs->base && needs->optional)
      print_residue(self, &on, &needs->joins[i]);
  }
  if (!needs->optional)
    print_residue(self, &where, &needs->residue);
  print_conjuncts(self, &where, &needs->residue);
  mv_expr *having = self->core->having;
  if (having && self->match->direct)
    print_conjuncts(self, &where, &(mv_exprs){&having, 1, 1});
}

static void print_grouping(const writer *self) {
  mv_buffer *out = self->printer.out;
  const mv_orders *groups = &self->routing->groups;
  for (size_t i = 0; i < groups->count; i++) {
    mv_put_text(out, i ? ", " : " GROUP BY ");
    mv_print_term(&self->printer, groups->items[i].expr);
  }
  /* With one term more than ORDER BY, the groups do not take on its directions. */
  if (self->routing->indexed && groups->count == self->core->select->order_by.count)
    mv_put_text(out, ", NULL");
  if (self->core->having) {
    mv_put_text(out, " HAVING ");
    mv_print(&self->printer, self->core->having);
  }
}

static bool route_keeps_order(const writer *self) {
  const mv_core *core = self->core;
  const mv_orders *orders = &core->select->order_by;
  if (!self->outermost || !self->match->direct || orders->count > core->group_by.count)
    return false;
  for (size_t i = 0; i < orders->count; i++) {
    const mv_order *order = &orders->items[i], *group = &self->routing->groups.items[i];
    if (!mv_expr_equal(order->expr, group->expr) || order->nulls != MV_NULLS_DEFAULT ||
        order->descending != group->descending)
      return false;
  }
  return !mv_has_window(core);
}

static void print_select(const writer *self) {
  const mv_core *core = self->core;
  mv_buffer *out = self->printer.out;
  print_results(self);
  print_from(self);
  if (!self->match->direct)
    print_grouping(self);
  for (size_t i = 0; i < core->windows.count; i++) {
    mv_put_text(out, i ? ", " : " WINDOW ");
    mv_put_name(out, core->windows.items[i]->name);
    mv_put_text(out, " AS ");
    mv_print_window(&self->printer, core->windows.items[i]);
  }
  if (!mv_only_core(core->select))
    return;
  if (core->select->order_by.count && !route_keeps_order(self)) {
    mv_put_text(out, " ORDER BY ");
    mv_print_orders(&self->printer, &core->select->order_by);
  }
  mv_print_limit(&self->printer, core->select);
}

static mv_walk find_correlated(void *, mv_expr *expr) {
  return expr->select && expr->select->correlated ? MV_WALK_STOP : MV_WALK_ON;
}

static bool may_be_fault(const mv_match *match, size_t index) {
  if (match->direct && match->needs->shape->kind == MV_SHAPE_AGGREGATE)
    return false;
  if (index < match->fields.count)
    return mv_may_fail(match->fields.items[index]);
  const mv_offered_partial *partial =
      &match->offer->partials.items[match->measures.items[index - match->fields.count].partial];
  return mv_may_fail(&(mv_expr){
      .kind = MV_EXPR_ROW, .operands = partial->arguments, .filter = (mv_expr *)partial->filter});
}

static const char *column_of(const writer *self, size_t index) {
  const mv_match *match = self->match;
  bool checked = may_be_fault(match, index);
  /* A call has no affinity, and only a CAST can have given one to what may fail. */
  mv_affinity affinity = checked && index < match->fields.count
                             ? mv_expr_typing(match->fields.items[index]).affinity
                             : MV_AFFINITY_NONE;
  bool enclosed = checked || (!self->fenced && self->typings[index].affinity == MV_AFFINITY_NONE);
  const char *label = mv_source_label(match->needs->base);
  mv_buffer out = {};
  mv_put_text(&out, affinity ? "CAST(" : "");
  mv_put_text(&out, checked ? MV_CHECK_FUNCTION "(" : enclosed ? "(" : "");
  if (self->fenced) {
    mv_put_name(&out, label);
    mv_put_format(&out, ".mview_%d", (int)index);
  } else {
    mv_put_cells_column(&out, label, index, self->typings[index].affinity);
  }
  mv_put_text(&out, enclosed ? ")" : "");
  if (affinity)
    mv_put_format(&out, " AS %s)", mv_affinity_name(affinity));
  return mv_buffer_finish(&out, self->planner->arena, self->planner->status);
}

void mv_splice_route(mv_splicer *splicer, const mv_routing *routing) {
  const mv_match *match = routing->match;
  const mv_planner *planner = splicer->planner;
  const mv_core *written = match->needs->shape->written, *core = match->needs->shape->core;
  size_t count = match->fields.count + match->measures.count;
  mv_buffer out = {};
  writer self = {
      {.out = &out, .substitute = substitute, .context = &self, .statement = splicer->query},
      splicer,
      planner,
      routing,
      match,
      core,
      MV_NEW(planner->arena, mv_typing, count, planner->status),
      MV_NEW(planner->arena, const char *, count, planner->status),
      written->select == splicer->query->select && mv_only_core(written->select),
      true};
  self.fenced = !self.outermost || core->sources.count > 1 || match->named.count ||
                !mv_walk_select(core->select, find_correlated, nullptr);
  for (size_t i = 0; i < count && mv_ok(planner->status); i++) {
    self.typings[i] = i < match->fields.count
                          ? mv_expr_typing(match->fields.items[i])
                          : (mv_typing){MV_AFFINITY_BLOB, "BINARY", MV_COLLATION_COLUMN};
    self.fenced |= !mv_is_binary(self.typings[i].collation) || i >= MV_WIDE_TYPED;
  }
  for (size_t i = 0; i < count && mv_ok(planner->status); i++)
    self.columns[i] = column_of(&self, i);
  if (mv_ok(planner->status))
    print_select(&self);
  mv_splice(splicer,
            (mv_edit){mv_only_core(written->select) ? written->select->body : written->span,
                      mv_buffer_finish(&out, planner->arena, planner->status), true});
}
