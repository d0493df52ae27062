/* Fills the cell table of a route from the base table alone.
 *
 * A row's values are its keys and then, for each column, its arguments and whether it counts. With
 * faults, each value has a statement of its own, so that its error ends nothing else. A row with a
 * fault in a column is kept apart by more values after its keys: that column, and the fault. */
#include "engine/route.h"

static const uint8_t fault_mark[] = "\377\376mview fault\001";

/* `expr`, or 1 without it, where `guard` holds. */
typedef struct row_value {
  const mv_expr *expr, *guard;
  const char *sql; /* with faults */
} row_value;

typedef struct reader {
  mv_route *route;
  mv_planner planner;
  MV_LIST(row_value) wanted;
  mv_exprs columns; /* of the base table, that those read */
  mv_arena scratch; /* for one row */
  mv_value *values;
  mv_buffer key;
} reader;

bool mv_is_fault(const mv_value *value, mv_bytes *message) {
  if (value->type != MV_BLOB || value->size < sizeof fault_mark ||
      memcmp(value->data, fault_mark, sizeof fault_mark) != 0)
    return false;
  *message = (mv_bytes){value->data + sizeof fault_mark, value->size - sizeof fault_mark};
  return true;
}

mv_value mv_route_fault(const mv_route *route, size_t row, int column) {
  const mv_cell_table *table = &route->table;
  uint32_t group = table->cells.items[route->cells.order[row]].group;
  mv_reader key = mv_reader_of(mv_dictionary_entry(&table->groups, group));
  for (int i = 0; i < table->key_count; i++)
    mv_get_value(&key);
  while (key.left) {
    mv_value place = mv_get_value(&key), fault = mv_get_value(&key);
    if (place.integer == column)
      return fault;
  }
  return (mv_value){};
}

static mv_walk note_column(void *context, mv_expr *expr) {
  reader *self = context;
  if (expr->kind == MV_EXPR_COLUMN)
    mv_exprs_add(&self->columns, expr, self->planner.arena, self->planner.status);
  return MV_WALK_ON;
}

static void want(reader *self, const mv_expr *expr, const mv_expr *guard) {
  (void)MV_PLAN_PUSH(&self->planner, self->wanted, ((row_value){expr, guard, nullptr}));
  mv_walk_expr(expr, note_column, self);
  mv_walk_expr(guard, note_column, self);
}

static void open_table(reader *self) {
  mv_route *route = self->route;
  const mv_route_way *way = route->way;
  const mv_exprs *keys = &way->match->keys;
  if (!mv_cell_table_open(&route->table, (int)keys->count, (int)way->partials.count,
                          &route->status))
    return;
  for (size_t i = 0; i < keys->count; i++)
    want(self, keys->items[i], nullptr);
  for (size_t i = 0; i < way->partials.count; i++) {
    const mv_offered_partial *partial = &way->match->offer->partials.items[way->partials.items[i]];
    int collated = partial->kind->collated_argument;
    route->table.columns[i].context = (mv_agg_context){
        partial->kind,
        collated < 0 ? nullptr : mv_route_collation(route, partial->arguments.items[collated]),
        &route->rewriter->connection->numbers.reader, &route->status};
    for (size_t j = 0; j <= partial->arguments.count; j++)
      want(self, j < partial->arguments.count ? partial->arguments.items[j] : nullptr,
           partial->filter);
  }
  self->values = MV_NEW(&route->arena, mv_value, self->wanted.count, &route->status);
}

static void print_value(const mv_printer *printer, const row_value *value) {
  if (value->guard) {
    mv_put_text(printer->out, "CASE WHEN ");
    mv_print(printer, value->guard);
    mv_put_text(printer->out, " THEN ");
  }
  if (value->expr)
    mv_print(printer, value->expr);
  else
    mv_put_text(printer->out, "1");
  mv_put_text(printer->out, value->guard ? " END" : "");
}

static void write_own_statements(reader *self) {
  for (size_t i = 0; i < self->wanted.count; i++) {
    mv_buffer sql = {};
    const mv_printer printer = mv_route_printer(&sql, &(mv_route_naming){.values = &self->columns});
    mv_put_text(&sql, "SELECT ");
    print_value(&printer, &self->wanted.items[i]);
    mv_put_from_cells(&sql, &self->columns, &self->planner);
    self->wanted.items[i].sql = mv_buffer_finish(&sql, self->planner.arena, self->planner.status);
  }
}

/* Gives the values or, with faults, the columns that they read. */
static const char *scan_sql(const reader *self) {
  const mv_needs *needs = self->route->way->match->needs;
  bool faults = self->route->has_faults;
  mv_buffer sql = {};
  const mv_printer printer = mv_route_printer(&sql, &(mv_route_naming){});
  mv_put_text(&sql, "SELECT ");
  for (size_t i = 0; i < (faults ? self->columns.count : self->wanted.count); i++) {
    print_value(&printer,
                faults ? &(row_value){.expr = self->columns.items[i]} : &self->wanted.items[i]);
    mv_put_text(&sql, ", ");
  }
  mv_put_format(&sql, "NULL FROM \"%w\".\"%w\" AS " MV_BASE_ALIAS "%s", needs->base->table->schema,
                needs->base->table->name, needs->conditions.count ? " WHERE " : "");
  mv_print_conjunction(&printer, &needs->conditions);
  return mv_buffer_finish(&sql, self->planner.arena, self->planner.status);
}

typedef struct current_row {
  mv_rows rows;
  mv_statement *scan;
} current_row;

static mv_value column_at(mv_rows *rows, size_t, int column) {
  return mv_column_value(((current_row *)rows)->scan, column);
}

static mv_value value_or_fault(reader *self, mv_statement *scan, const row_value *wanted) {
  mv_status *status = self->planner.status;
  if (!mv_ok(status))
    return (mv_value){};
  current_row row = {{1, (int)self->columns.count, column_at, status}, scan};
  mv_statement select = mv_route_prepare(self->route, wanted->sql);
  mv_bind_rows(&select, 1, &row.rows);
  mv_value value = mv_step(&select)
                       ? mv_value_keep(mv_column_value(&select, 0), &self->scratch, status)
                       : (mv_value){};
  if (mv_finish(&select) || mv_failure_is_passing(status) ||
      !(mv_may_fail(wanted->expr) || mv_may_fail(wanted->guard)))
    return value;
  mv_buffer fault = {};
  mv_put(&fault, fault_mark, sizeof fault_mark);
  mv_put_text(&fault, mv_status_text(status));
  mv_status_clear(status);
  if (mv_buffer_check(&fault, status))
    value = mv_value_keep(mv_blob(mv_buffer_bytes(&fault)), &self->scratch, status);
  mv_buffer_free(&fault);
  return value;
}

/* Writes the key, and makes the row not count for the columns that it has a fault in. */
static void write_key(reader *self) {
  const mv_cell_table *table = &self->route->table;
  mv_value *value = self->values;
  self->key.size = 0;
  while (value < self->values + table->key_count)
    mv_put_value(&self->key, value++);
  for (int i = 0; self->route->has_faults && i < table->column_count; i++) {
    mv_value *counts = value + table->columns[i].context.kind->argument_count;
    for (mv_bytes message; value <= counts; value++) {
      if (!mv_is_fault(value, &message))
        continue;
      mv_put_value(&self->key, &(mv_value){.type = MV_INTEGER, .integer = i});
      mv_put_value(&self->key, value);
      *counts = (mv_value){};
    }
  }
}

static void add_row(reader *self) {
  mv_cell_table *table = &self->route->table;
  write_key(self);
  uint32_t group = mv_buffer_check(&self->key, table->status)
                       ? mv_group_of(table, mv_buffer_bytes(&self->key))
                       : MV_NONE;
  uint32_t cell = group == MV_NONE ? MV_NONE : mv_cell_of(table, 0, group);
  const mv_value *arguments = self->values + table->key_count;
  for (int i = 0; cell != MV_NONE && i < table->column_count; i++) {
    const mv_cell_column *column = &table->columns[i];
    int count = column->context.kind->argument_count;
    if (arguments[count].type != MV_NULL)
      column->context.kind->step(&column->context, mv_cell_state(column, cell), arguments);
    arguments += count + 1;
  }
}

void mv_route_scan_base(mv_route *route) {
  reader self = {.route = route, .planner = {.arena = &route->arena, .status = &route->status}};
  open_table(&self);
  if (route->has_faults && mv_ok(&route->status))
    write_own_statements(&self);
  mv_statement scan = mv_route_prepare(route, scan_sql(&self));
  while (mv_step(&scan)) {
    for (size_t i = 0; i < self.wanted.count; i++)
      self.values[i] = route->has_faults ? value_or_fault(&self, &scan, &self.wanted.items[i])
                                         : mv_column_value(&scan, (int)i);
    add_row(&self);
    mv_arena_free(&self.scratch);
  }
  mv_finish(&scan);
  mv_buffer_free(&self.key);
}
