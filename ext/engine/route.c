#include "engine/route.h"

enum { SCHEMA, VIEW, FORM, SELECT, VALUES };

static void read_arguments(mv_route *self, sqlite3_value *source) {
  mv_value packed;
  if (!mv_value_read(source, &packed)) {
    mv_fail_memory(&self->status);
    return;
  }
  packed = mv_value_keep(packed, &self->arena, &self->status);
  MV_LIST(mv_value) arguments = {};
  for (mv_reader reader = mv_reader_of(mv_value_bytes(&packed));
       reader.left && arguments.count < MV_MAX_ROUTE_ARGUMENTS;)
    (void)MV_ARENA_PUSH(&self->arena, arguments, mv_get_value(&reader), &self->status);
  self->arguments = arguments.items;
  self->argument_count = arguments.count;
}

static void read_call(mv_route *self, sqlite3_value **values, size_t count) {
  const char *texts[VALUES] = {};
  bool valid = count == MV_ROUTE_CALL_ARGUMENTS;
  for (size_t i = 0; valid && i < VALUES; i++) {
    valid = sqlite3_value_type(values[i]) == SQLITE_TEXT;
    if (valid && !(texts[i] = (const char *)sqlite3_value_text(values[i])))
      valid = mv_fail_memory(&self->status);
  }
  while (valid && strcmp(texts[FORM], mv_route_form_name(self->form)) != 0)
    valid = ++self->form < MV_ROUTE_FORMS;
  if (!valid) {
    mv_fail(&self->status, MV_ROUTE_FUNCTION "() is for the queries that mview_rewrite() writes");
    return;
  }
  read_arguments(self, values[VALUES]);
  if (mv_ok(&self->status))
    self->notes = mv_notes_open(self->rewriter, texts[SCHEMA], &self->status);
  if (self->notes)
    self->plan =
        mv_route_plan_open(self->rewriter, self->notes, texts[VIEW], texts[SELECT], &self->status);
}

mv_statement mv_route_prepare(mv_route *route, const char *sql) {
  mv_statement statement =
      mv_prepare_text(route->rewriter->connection->database, &route->status, sql);
  for (size_t i = 0; i < route->argument_count; i++)
    mv_bind(&statement, mv_route_parameter((int)i + 1), route->arguments[i]);
  return statement;
}

static void forget_cells(mv_route *self) {
  mv_cell_rows_free(&self->cells);
  mv_cell_table_free(&self->table);
  mv_time_slicer_free(&self->times.slicer);
  self->table = (mv_cell_table){};
  self->times = (mv_route_times){};
  self->cells = (mv_cell_rows){};
}

static mv_measure measure_of(mv_route *self, size_t index) {
  const mv_route_measure *wanted = &self->way->match->measures.items[index];
  bool state = self->form == MV_ROUTE_CELLS && wanted->merges_as_state;
  mv_measure measure = {state ? nullptr : wanted->aggregate, self->way->columns[index], {}};
  const mv_expr *parameter = wanted->parameter;
  if (state || !parameter)
    return measure;
  if (parameter->kind == MV_EXPR_PARAMETER && (size_t)parameter->number <= self->argument_count)
    measure.parameter = self->arguments[parameter->number - 1];
  /* In plain SQL too, only a row makes an aggregate look at its arguments. */
  mv_status unseen = {};
  if (!wanted->aggregate->check_parameter(&measure.parameter,
                                          self->table.cells.count ? &self->status : &unseen))
    measure.partial = -1;
  mv_status_clear(&unseen);
  return measure;
}

static void place_results(mv_route *self) {
  const mv_match *match = self->way->match;
  const mv_shape *shape = match->needs->shape;
  self->width = shape->core->results.count;
  self->places = MV_NEW(&self->arena, int, self->width, &self->status);
  int times = (int)match->times.count, keys = (int)match->keys.count;
  for (size_t i = 0; self->places && i < self->width; i++) {
    if (i >= match->fields.count) {
      int call = mv_exprs_find(&shape->calls, shape->core->results.items[i].expr);
      self->places[i] = times + keys + match->answers[call].measure;
      continue;
    }
    int time = mv_exprs_find(&match->times, match->fields.items[i]);
    self->places[i] =
        time >= 0 ? time : times + mv_exprs_find(&match->keys, match->fields.items[i]);
  }
}

static void make_rows(mv_route *self) {
  if (!mv_ok(&self->status))
    return;
  const mv_match *match = self->way->match;
  size_t slots = mv_time_slot_count(&self->times.slicer), width = match->times.count;
  mv_value *slot_values = MV_NEW(&self->arena, mv_value, slots * width, &self->status);
  mv_measure *measures = MV_NEW(&self->arena, mv_measure, match->measures.count, &self->status);
  for (size_t i = 0; slot_values && i < slots * width; i++)
    slot_values[i] = mv_time_slot_value(&self->times.slicer, i / width, i % width);
  for (size_t i = 0; measures && i < match->measures.count; i++)
    measures[i] = measure_of(self, i);
  self->cells = (mv_cell_rows){.table = &self->table,
                               .slot_values = slot_values,
                               .slot_width = (int)width,
                               .measures = measures,
                               .measure_count = (int)match->measures.count,
                               .arena = &self->arena};
  mv_cell_rows_open(&self->cells);
  place_results(self);
  if (mv_ok(&self->status))
    mv_route_arrange(self);
}

/* Returns whether that is the last word. */
static bool attempt(mv_route *self, const mv_route_way *way) {
  mv_status_clear(&self->status);
  forget_cells(self);
  self->way = way;
  (way->candidate ? mv_route_scan_views : mv_route_scan_base)(self);
  make_rows(self);
  return mv_ok(&self->status) || mv_failure_is_passing(&self->status);
}

/* Each way evaluates less than the one before for rows that the query may never look at. */
void mv_route_run(mv_route *route, mv_rewriter *rewriter, sqlite3_value **values, size_t count) {
  route->rewriter = rewriter;
  read_call(route, values, count);
  const mv_route_plan *plan = route->plan;
  if (!plan || (plan->views.count && attempt(route, plan->views.items)) ||
      attempt(route, &plan->base) || route->form == MV_ROUTE_GROUPS)
    return;
  route->has_faults = true;
  attempt(route, &plan->base);
}

mv_value mv_route_value(mv_route *route, size_t row, size_t result) {
  mv_rows *rows = &route->cells.rows;
  if (result >= route->width)
    return (mv_value){};
  int measure = route->places[result] - route->table.key_count;
  mv_value fault = route->has_faults && measure >= 0
                       ? mv_route_fault(route, row, route->way->columns[measure])
                       : (mv_value){};
  mv_bytes message;
  if (!mv_is_fault(&fault, &message))
    return rows->at(rows, row, route->places[result]);
  /* Nothing checks a measure that seemed safe, though it may share a partial that is not. */
  const mv_expr *call = route->way->match->needs->shape->core->results.items[result].expr;
  if (!mv_may_fail(
          &(mv_expr){.kind = MV_EXPR_ROW, .operands = call->operands, .filter = call->filter}))
    mv_fail(&route->status, "%.*s", (int)message.size, message.data);
  return fault;
}

void mv_route_free(mv_route *route) {
  forget_cells(route);
  mv_route_plan_release(route->plan);
  mv_notes_release(route->notes);
  mv_arena_free(&route->arena);
  mv_status_clear(&route->status);
  *route = (mv_route){};
}
