#include "engine/retire.h"

#include "engine/builder.h"
#include "engine/key_range.h"
#include "engine/refresh.h"
#include "engine/request.h"
#include "sql/token.h"
#include "store/catalog.h"
#include "store/objects.h"

/* The raw rows that are looked through for one block of history. */
enum { CHUNK_ROWS = 1 << 16 };

/* Weeks and months meet within fifteen months, which takes some thirty rounds. */
enum { MOST_ROUNDS = 200 };

typedef struct retirement {
  mv_arena *arena;
  MV_LIST(mv_view *) views;
  mv_instant before;
  mv_unit unit;
  int64_t rows;
  mv_range range; /* of keys, which holds them all */
} retirement;

void mv_older(sqlite3_context *call, int, sqlite3_value **argv) {
  const retirement *self = sqlite3_value_pointer(argv[0], MV_OLDER_FUNCTION);
  mv_value value;
  if (!mv_value_read(argv[1], &value)) {
    sqlite3_result_error_nomem(call);
  } else if (self) {
    mv_time time = mv_time_read(&value, self->unit);
    sqlite3_result_int(call, time.form & MV_FORMS_TIMED && mv_before(time.instant, self->before));
  }
}

/* A view that cannot be read here may well be the table's, and would lose the rows for good. */
static bool may_read(const mv_view *view, const mv_table *table, mv_arena *arena,
                     mv_status *status) {
  if (view->definition) {
    for (size_t i = 0; i < view->definition->sources.count; i++) {
      if (mv_same_name(view->definition->sources.items[i]->name, table->name))
        return true;
    }
    return view->definition->base && mv_same_name(view->definition->base->name, table->name);
  }
  mv_renames renames = {};
  mv_capture_renames(view->connection->database, view->schema, view->id, &renames, arena, status);
  for (mv_token token = mv_token_first(view->select ? view->select : "");
       token.kind != MV_TOKEN_END; token = mv_token_next(token)) {
    if (mv_same_name(mv_token_unquote(token, arena, status), table->name))
      return true;
  }
  return mv_same_name(renames.table.current, table->name);
}

static bool same_unit(mv_unit a, mv_unit b) {
  return a == b || (a <= MV_UNIT_SECONDS && b <= MV_UNIT_SECONDS);
}

static void add_view(retirement *self, mv_view *view, const mv_table *table, mv_status *status) {
  const mv_definition *definition = view->definition;
  const mv_view *first = self->views.count ? self->views.items[0] : view;
  const char *reason = nullptr;
  if (!mv_ok(&view->fault))
    reason = mv_status_text(&view->fault);
  else if (definition->kind == MV_VIEW_SNAPSHOT)
    reason = "it is a snapshot";
  else if (!mv_same_name(definition->base->name, table->name))
    reason = "it joins the table as a lookup";
  else if (definition->time_input < 0)
    reason = "it has no time column";
  else if (definition->time_column != first->definition->time_column ||
           !same_unit(view->unit, first->unit))
    reason = "it has another time column or unit than the table's other views";
  for (size_t i = 0; !reason && i < definition->sources.count; i++) {
    if (mv_same_name(definition->sources.items[i]->name, table->name))
      reason = "it joins the table to itself";
  }
  if (reason)
    mv_fail(status, "the view %s cannot keep history: %s; nothing was deleted", view->name, reason);
  (void)MV_ARENA_PUSH(self->arena, self->views, view, status);
}

static void round_down(retirement *self, mv_status *status) {
  for (int round = 0; round < MOST_ROUNDS; round++) {
    mv_instant was = self->before;
    for (size_t i = 0; i < self->views.count; i++) {
      const mv_view *view = self->views.items[i];
      self->before = mv_bucket_of(&view->options.time_bucket, view->zone, self->before).from;
      if (view->definition->own_grain.kind)
        self->before = mv_bucket_of(&view->definition->own_grain, view->zone, self->before).from;
    }
    if (mv_same_instant(was, self->before))
      return;
  }
  mv_fail(status, "its views share no bucket boundary near that time; give them buckets and zones "
                  "that line up");
}

static void add_history(mv_tree *tree, const mv_built *built) {
  mv_entry last = mv_tree_before(tree, (mv_value){}, nullptr);
  mv_tree_put(tree, (mv_entry){.last = mv_integer(last.last.integer + 1),
                               .base_rows = built->span.rows,
                               .cells = mv_tree_stage(tree, built->block),
                               .span = mv_tree_keep_span(tree, built->span)});
}

static void keep_chunk(mv_view *view, const mv_built *built, mv_status *status) {
  mv_arena arena = {};
  mv_state state;
  mv_tree tree;
  mv_record_store records = mv_view_records(view);
  mv_state_read(view, &state, &arena, status);
  mv_state_history(&state, &arena, status);
  if (mv_tree_open(&tree, mv_view_blocks(view, true), state.history, status))
    add_history(&tree, built);
  if (mv_tree_seal(&tree, view) && mv_tree_store(&tree))
    mv_record_set(&records, view->id, MV_RECORD_LAYOUT, mv_integer((int64_t)mv_view_layout(view)),
                  status);
  mv_blame_history(status);
  mv_tree_close(&tree);
  mv_arena_free(&arena);
}

/* From the raw rows, since this is the only copy and must owe nothing to a cache. */
static void keep_history(retirement *self, mv_view *view, mv_status *status) {
  mv_state state;
  if (mv_state_read(view, &state, self->arena, status) && state.problem)
    mv_fail(status, "%s", state.problem);
  mv_builder *builder = mv_builder_open(view, &self->before, status);
  for (mv_range rest = self->range; builder && mv_ok(status);) {
    mv_cut cut = mv_cut_range(view, rest, CHUNK_ROWS, self->arena, status);
    if (!cut.rows)
      break;
    mv_built built = mv_build(builder, (mv_range){rest.after, cut.last});
    if (built.block.size)
      keep_chunk(view, &built, status);
    rest.after = cut.last;
  }
  mv_builder_close(builder);
  mv_status_prefix(status, view->name);
}

/* Ends the statement that `sql` begins. */
static mv_statement on_old_rows(retirement *self, const mv_view *view, mv_buffer *sql,
                                mv_range range, mv_status *status) {
  const mv_definition *definition = view->definition;
  mv_put_from_range(sql, view, &range);
  mv_put_format(sql, " AND " MV_OLDER_FUNCTION "(?3, %s)",
                definition->inputs.items[definition->time_input].sql);
  mv_statement statement =
      mv_prepare_text(view->connection->database, status, mv_buffer_text(sql, status));
  mv_buffer_free(sql);
  mv_bind_range(&statement, view, &range);
  if (mv_ok(status))
    sqlite3_bind_pointer(statement.handle, 3, self, MV_OLDER_FUNCTION, nullptr);
  return statement;
}

/* The one pass over the whole table. */
static mv_cut find_old_rows(retirement *self, const mv_view *view, mv_status *status) {
  mv_buffer sql = {};
  mv_put_text(&sql, "SELECT count(*), max(");
  mv_put_key(&sql, view);
  mv_put_text(&sql, ")");
  mv_statement select = on_old_rows(self, view, &sql, (mv_range){}, status);
  mv_cut old = {};
  if (mv_step(&select)) {
    old.rows = mv_column_integer(&select, 0);
    old.last = mv_column_key(view->connection->database, &select, 1, self->arena);
  }
  mv_finish(&select);
  return old;
}

static void locate_rows(retirement *self, mv_view *view, mv_status *status) {
  if (view->problem) {
    mv_fail(status, "%s: %s", view->name, view->problem);
    return;
  }
  mv_cut old = find_old_rows(self, view, status);
  self->rows = old.rows;
  self->range.last = old.last;
}

static bool has_foreign_triggers(const mv_view *view, mv_status *status) {
  mv_statement select =
      mv_prepare(view->connection->database, status,
                 "SELECT 1 FROM (SELECT type, name FROM \"%w\".sqlite_master UNION ALL "
                 "SELECT type, name FROM temp.sqlite_master) "
                 "WHERE type = 'trigger' AND substr(name, 1, 7) <> '" MV_PREFIX "'",
                 view->schema);
  bool any = mv_step(&select);
  mv_finish(&select);
  return any;
}

/* The application's triggers may keep a row or put it back, and it would then count twice. */
static void delete_rows(retirement *self, mv_view *view, mv_status *status) {
  bool doubtful = has_foreign_triggers(view, status);
  int64_t all = doubtful ? mv_count_rows(view, nullptr, status) : 0;
  mv_buffer sql = {};
  mv_put_text(&sql, "DELETE");
  mv_statement delete = on_old_rows(self, view, &sql, self->range, status);
  mv_run(&delete);
  if (doubtful && (find_old_rows(self, view, status).rows ||
                   mv_count_rows(view, nullptr, status) > all - self->rows))
    mv_fail(status, "a trigger kept some of the rows or added others; nothing was deleted");
}

static void heal(retirement *, mv_view *view, mv_status *status) {
  mv_view_release(mv_heal(view, status));
}

static void refresh(retirement *, mv_view *view, mv_status *status) {
  mv_refresh(view, INT64_MAX, status);
}

/* A repair changes the schema, so each step opens the views again. */
static void on_views(retirement *self, size_t count,
                     void (*step)(retirement *self, mv_view *view, mv_status *status),
                     mv_status *status) {
  for (size_t i = 0; i < count && mv_ok(status); i++) {
    mv_view *view = mv_view_reopen(self->views.items[i], status);
    if (view)
      step(self, view, status);
    mv_view_release(view);
  }
}

static void run(void *context, mv_status *status) {
  retirement *self = context;
  on_views(self, self->views.count, heal, status);
  on_views(self, 1, locate_rows, status);
  if (self->rows) {
    on_views(self, self->views.count, keep_history, status);
    on_views(self, 1, delete_rows, status);
  }
  on_views(self, self->views.count, refresh, status);
}

static const mv_table *find_table(mv_connection *connection, mv_qualified_name name,
                                  mv_schema **schema, mv_arena *arena, mv_status *status) {
  mv_catalog *catalog = mv_catalog_open(connection->database, arena, status);
  const mv_table *table =
      catalog ? catalog->table(catalog, name.schema, name.name, status) : nullptr;
  if (!table)
    mv_fail(status, "no such table");
  else
    *schema = mv_schema_open(connection, table->schema, true, status);
  return table;
}

mv_retired mv_retire(mv_connection *connection, mv_qualified_name name, const mv_value *before,
                     mv_arena *arena, mv_status *status) {
  retirement self = {.arena = arena};
  mv_retired retired = {};
  mv_schema *schema = nullptr;
  const mv_table *table = find_table(connection, name, &schema, arena, status);
  for (size_t i = 0; schema && i < schema->items.count; i++) {
    mv_view *view = mv_schema_view(schema, i, status);
    if (view && may_read(view, table, arena, status))
      add_view(&self, view, table, status);
  }
  if (!self.views.count)
    mv_fail(status, "the table has no view to keep its history; nothing was deleted");
  if (self.views.count && mv_ok(status)) {
    const mv_view *first = self.views.items[0];
    mv_state state;
    self.unit = first->unit;
    if (mv_bound_read(before, first->unit, first->zone, &self.before, status))
      round_down(&self, status);
    mv_state_read(first, &state, arena, status);
    retired.before = mv_bucket_value(self.before, mv_view_bucket_form(first, &state, arena, status),
                                     first->unit, arena, status);
    mv_atomically(connection->database, schema->name, first->name, run, &self, status);
    retired.table = table->name;
    retired.rows = self.rows;
  }
  mv_schema_release(schema);
  return retired;
}
