#include "engine/feed.h"

#include "engine/key_range.h"
#include "format/group_finder.h"

/* More values than this are not worth a filter in SQL. */
enum { MOST_FILTER_VALUES = 16 };

/* Where a partial finds its values among those of a row. */
typedef struct step_plan {
  void (*step)(const mv_agg_context *context, void *state, const mv_value *arguments);
  const mv_cell_column *column;
  int filter; /* or -1 */
  int count;
  int arguments[MV_MAX_AGGREGATE_ARGUMENTS];
} step_plan;

/* A row's values are its time, the slicer's columns, and then the rest in order of first use. */
struct mv_feed {
  const mv_view *view;
  mv_cell_table *table;
  mv_slicer *slicer;
  mv_row_observer *observer;
  mv_arena *arena;
  mv_status *status;

  MV_LIST(const char *) expressions;
  int *places; /* of each of the view's inputs, plus one; 0 if it is not read */
  int *keys;
  int shard_key;
  step_plan *steps;
  const char *columns; /* the expressions, with commas */
  const char *filter;  /* " AND ..." */
  MV_LIST(mv_value) parameters;

  mv_value *values;
  sqlite3_value **arguments;
  int placing, width; /* how many values come before the row is placed, and in all */
  mv_unit unit;
  mv_lease lease; /* the slicer's, within one interval of `only` */
  uint32_t leased_slot;
  mv_group_finder groups;
  mv_buffer sql;
  const mv_positions *only;
  mv_value unreadable; /* the time that stopped the scan */
};

static int add_expression(mv_feed *self, const char *sql) {
  (void)MV_ARENA_PUSH(self->arena, self->expressions, sql, self->status);
  return (int)self->expressions.count - 1;
}

static int place_of(mv_feed *self, int input) {
  if (!self->places[input])
    self->places[input] = add_expression(self, self->view->definition->inputs.items[input].sql) + 1;
  return self->places[input] - 1;
}

static int key_input(const mv_source *source, int key) {
  const int *keys = source->projection.keys;
  return source->view->definition->keys.items[keys ? keys[key] : key];
}

static void plan_values(mv_feed *self, const mv_source *source) {
  const mv_definition *definition = self->view->definition;
  if (definition->time_input >= 0)
    place_of(self, definition->time_input);
  else
    add_expression(self, "NULL");
  for (int i = 0; i < self->slicer->column_count; i++)
    add_expression(self, self->slicer->columns[i]);
  for (int i = 0; i < self->table->key_count; i++)
    self->keys[i] = place_of(self, key_input(source, i));
  for (int i = 0; i < self->table->column_count; i++) {
    const int *partials = source->projection.partials;
    const mv_partial *partial = &definition->partials.items[partials ? partials[i] : i];
    step_plan *plan = &self->steps[i];
    *plan = (step_plan){.step = partial->kind->step,
                        .column = &self->table->columns[i],
                        .filter = partial->filter < 0 ? -1 : place_of(self, partial->filter),
                        .count = partial->kind->argument_count};
    for (int j = 0; j < plan->count; j++)
      plan->arguments[j] = place_of(self, partial->arguments[j]);
  }
  if (self->observer && self->observer->wants_key) {
    mv_put_key(&self->sql, self->view);
    self->shard_key = add_expression(self, mv_buffer_finish(&self->sql, self->arena, self->status));
  }
  for (size_t i = 0; i < self->expressions.count; i++)
    mv_put_format(&self->sql, "%s%s", i ? ", " : "", self->expressions.items[i]);
  self->columns = mv_buffer_finish(&self->sql, self->arena, self->status);
}

static void plan_filter(mv_feed *self, const mv_question *question) {
  const mv_definition *definition = self->view->definition;
  for (int i = 0; i < self->slicer->parameter_count; i++)
    (void)MV_ARENA_PUSH(self->arena, self->parameters, self->slicer->parameters[i], self->status);
  if (definition->filter)
    mv_put_format(&self->sql, " AND (%s)", definition->filter);
  if (self->slicer->filter && *self->slicer->filter)
    mv_put_format(&self->sql, " AND (%s)", self->slicer->filter);
  for (size_t i = 0; i < question->constraint_count; i++) {
    const mv_constraint *constraint = &question->constraints[i];
    if (constraint->value_count > MOST_FILTER_VALUES ||
        !mv_constraint_is_plain_equality(constraint))
      continue;
    const char *key = definition->inputs.items[key_input(question->sources, constraint->key)].sql;
    for (size_t j = 0; j < constraint->value_count; j++) {
      mv_put_format(&self->sql, "%s(%s) = ?%d", j ? " OR " : " AND (", key,
                    MV_SLICER_PARAMETER + (int)self->parameters.count);
      (void)MV_ARENA_PUSH(self->arena, self->parameters, constraint->values[j], self->status);
    }
    mv_put_text(&self->sql, ")");
  }
  self->filter = mv_buffer_finish(&self->sql, self->arena, self->status);
}

mv_feed *mv_feed_open(const mv_question *question, mv_cell_table *table, mv_row_observer *observer,
                      mv_arena *arena) {
  mv_status *status = table->status;
  mv_feed *self = MV_NEW(arena, mv_feed, 1, status);
  if (!self)
    return nullptr;
  *self = (mv_feed){.view = question->sources->view,
                    .table = table,
                    .slicer = question->slicer,
                    .observer = observer,
                    .arena = arena,
                    .status = status};
  self->places = MV_NEW(arena, int, self->view->definition->inputs.count, status);
  self->keys = MV_NEW(arena, int, table->key_count, status);
  self->steps = MV_NEW(arena, step_plan, table->column_count, status);
  if (!mv_ok(status))
    return nullptr;
  plan_values(self, question->sources);
  plan_filter(self, question);
  self->values = MV_NEW(arena, mv_value, self->expressions.count, status);
  self->placing = 1 + self->slicer->column_count;
  self->width = (int)self->expressions.count;
  self->unit = self->view->unit;
  self->groups = (mv_group_finder){.table = table, .places = self->keys};
  self->arguments = MV_NEW(arena, sqlite3_value *, self->expressions.count, status);
  return mv_ok(status) ? self : nullptr;
}

void mv_feed_close(mv_feed *feed) {
  if (!feed)
    return;
  mv_group_finder_free(&feed->groups);
  mv_buffer_free(&feed->sql);
}

MV_INLINE bool read_values(mv_feed *self, sqlite3_value **argv, int first, int end) {
  mv_value *values = self->values;
  for (int i = first; i < end; i++) {
    if (!mv_value_read(argv[i], &values[i]))
      return mv_fail_memory(self->status);
  }
  return true;
}

MV_INLINE void step_partials(const mv_feed *self, uint32_t cell) {
  const mv_value *values = self->values;
  const step_plan *end = self->steps + self->table->column_count;
  for (const step_plan *plan = self->steps; plan < end; plan++) {
    if (plan->filter >= 0 &&
        (values[plan->filter].type != MV_INTEGER || !values[plan->filter].integer))
      continue;
    const mv_value *arguments = &values[plan->arguments[0]];
    mv_value gathered[MV_MAX_AGGREGATE_ARGUMENTS];
    if (plan->count > 1) {
      for (int i = 0; i < plan->count; i++)
        gathered[i] = values[plan->arguments[i]];
      arguments = gathered;
    }
    plan->step(&plan->column->context, mv_cell_state(plan->column, cell), arguments);
  }
}

/* Keeps the lease to the interval of `only` that the row is in. */
static void take_lease(mv_feed *self, mv_instant instant) {
  self->lease = self->slicer->lease;
  const mv_interval *within = self->only ? mv_positions_find(self->only, instant) : nullptr;
  if (!within)
    return;
  int64_t first = within->from.seconds + (within->from.nanoseconds > 0);
  self->lease.first = first > self->lease.first ? first : self->lease.first;
  self->lease.end = within->to.seconds < self->lease.end ? within->to.seconds : self->lease.end;
}

static uint32_t place_row(mv_feed *self, const mv_time *time) {
  mv_instant position = mv_position(time->form, time->instant);
  if (!mv_positions_meet(self->only, position, position))
    return MV_OUTSIDE;
  self->slicer->lease.form = 0;
  uint32_t slot = self->slicer->place(self->slicer, time, self->values, self->status);
  if (slot == MV_UNREADABLE) {
    self->unreadable = mv_value_keep(self->values[0], self->arena, self->status);
    mv_fail(self->status, "a time is unreadable");
  } else if (self->slicer->lease.form) {
    take_lease(self, position);
    self->leased_slot = slot;
  }
  return slot;
}

MV_INLINE void take_row(mv_feed *self, sqlite3_value **argv) {
  if (!read_values(self, argv, 0, self->placing))
    return;
  mv_time time = mv_time_read(self->values, self->unit);
  bool leased = time.form == self->lease.form && time.instant.seconds >= self->lease.first &&
                time.instant.seconds < self->lease.end;
  uint32_t slot = leased ? self->leased_slot : place_row(self, &time);
  if (slot >= MV_UNREADABLE || !read_values(self, argv, self->placing, self->width))
    return;
  if (self->observer)
    slot = self->observer->observe(self->observer, slot, &time, self->values,
                                   self->shard_key ? &self->values[self->shard_key] : nullptr);
  uint32_t group = slot == MV_OUTSIDE ? MV_NONE : mv_find_group(&self->groups, self->values);
  uint32_t cell = group == MV_NONE ? MV_NONE : mv_cell_of(self->table, slot, group);
  if (cell != MV_NONE)
    step_partials(self, cell);
}

static void take_stepped_row(mv_feed *self) {
  take_row(self, self->arguments);
}

void mv_feed_step(sqlite3_context *call, int argc, sqlite3_value **argv) {
  mv_feed *self = ((mv_connection *)sqlite3_user_data(call))->feed;
  if (!self || argc != self->width) {
    sqlite3_result_error(call, "mview: " MV_FEED_FUNCTION "() is for mview's own use", -1);
    return;
  }
  take_row(self, argv);
  if (!mv_ok(self->status))
    sqlite3_result_error_code(call, self->status->code);
}

/* A range, the whole table, or the rows without a key. */
typedef struct stretch {
  const mv_range *range;
  bool keyless;
  const char *condition; /* or NULL */
  bool in_key_order;
} stretch;

/* Ends the SELECT that `sql` begins. */
static mv_statement prepare(mv_feed *self, stretch rows, const char *condition) {
  if (rows.keyless)
    mv_put_from_keyless(&self->sql, self->view);
  else
    mv_put_from_range(&self->sql, self->view, rows.range);
  if (condition && *condition) {
    mv_put_text(&self->sql, " AND ");
    mv_put_text(&self->sql, condition);
  }
  mv_put_text(&self->sql, self->filter);
  if (rows.in_key_order) {
    mv_put_text(&self->sql, " ORDER BY ");
    mv_put_key(&self->sql, self->view);
  }
  mv_statement statement = mv_prepare_text(self->view->connection->database, self->status,
                                           mv_buffer_text(&self->sql, self->status));
  self->sql.size = 0;
  mv_bind_range(&statement, self->view, rows.range);
  for (size_t i = 0; i < self->parameters.count; i++)
    mv_bind(&statement, MV_SLICER_PARAMETER + (int)i, self->parameters.items[i]);
  return statement;
}

/* An expression that names a row, as "rowid 5" or "host 'a', ts 7". */
static void put_row_name(mv_buffer *sql, const mv_table *base) {
  if (!base->without_rowid && base->rowid_name) {
    mv_put_format(sql, "'rowid ' || " MV_BASE_ALIAS ".\"%w\"", base->rowid_name);
    return;
  }
  mv_put_text(sql, "'key'");
  for (const mv_index *index = base->indexes; index && index < base->indexes + base->index_count;
       index++) {
    for (int i = 0; index->primary && i < index->term_count; i++)
      mv_put_format(sql, " || '%s ' || quote(" MV_BASE_ALIAS ".\"%w\")", i ? "," : "",
                    base->columns[index->terms[i].column].name);
  }
}

static void name_unreadable_row(mv_feed *self, stretch rows) {
  const mv_definition *definition = self->view->definition;
  mv_status_clear(self->status);
  int parameter = MV_SLICER_PARAMETER + (int)self->parameters.count;
  mv_put_text(&self->sql, "SELECT ");
  put_row_name(&self->sql, definition->base);
  mv_statement select = prepare(self, rows,
                                mv_arena_printf(self->arena, self->status, "+%s = ?%d",
                                                self->expressions.items[0], parameter));
  mv_bind(&select, parameter, self->unreadable);
  const char *row = mv_step(&select) ? mv_column_string(&select, 0, self->arena) : nullptr;
  mv_finish(&select);
  const char *subject = mv_arena_printf(self->arena, self->status, "in %s at %s, the time",
                                        definition->base->name, row ? row : "some row");
  if (subject)
    mv_fail_value(self->status, subject, &self->unreadable,
                  mv_time_fault(&self->unreadable, self->view->unit));
}

static void feed(mv_feed *self, stretch rows, const mv_positions *only) {
  if (!mv_ok(self->status))
    return;
  mv_connection *connection = self->view->connection;
  int width = self->width;
  bool by_call = !rows.in_key_order &&
                 width <= sqlite3_limit(connection->handle, SQLITE_LIMIT_FUNCTION_ARG, -1);
  mv_put_text(&self->sql, by_call ? "SELECT " MV_FEED_FUNCTION "(" : "SELECT ");
  mv_put_text(&self->sql, self->columns);
  mv_put_text(&self->sql, by_call ? ")" : "");
  mv_statement select = prepare(self, rows, rows.condition);
  mv_feed *outer = connection->feed;
  connection->feed = self;
  self->only = only;
  self->lease.form = 0;
  mv_group_finder_resume(&self->groups);
  while (mv_step(&select) && !by_call) {
    for (int i = 0; i < width; i++)
      self->arguments[i] = sqlite3_column_value(select.handle, i);
    take_stepped_row(self);
  }
  connection->feed = outer;
  mv_finish(&select);
  if (self->unreadable.type != MV_NULL)
    name_unreadable_row(self, rows);
}

/* Zones have narrowed a cut bucket down already, and the sieve would cost more than it saves. */
void mv_feed_range(mv_feed *self, const mv_range *range, const mv_positions *only) {
  feed(self, (stretch){.range = range, .condition = only ? nullptr : self->slicer->sieve}, only);
}

void mv_feed_in_key_order(mv_feed *self, const mv_range *range) {
  feed(self, (stretch){.range = range, .condition = self->slicer->sieve, .in_key_order = true},
       nullptr);
}

void mv_feed_keyless(mv_feed *self) {
  feed(self, (stretch){.keyless = true}, nullptr);
}

void mv_feed_where(mv_feed *self, const char *condition) {
  feed(self, (stretch){.condition = condition}, nullptr);
}
