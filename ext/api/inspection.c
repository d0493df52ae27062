#include "api/management.h"

#include "engine/check.h"
#include "engine/explain.h"
#include "engine/key_range.h"
#include "engine/refresh.h"

enum {
  LIST_NAME,
  LIST_BASE,
  LIST_KIND,
  LIST_STATE,
  LIST_PROGRESS,
  LIST_SHARDS,
  LIST_STALE_SHARDS,
  LIST_BYTES,
  LIST_DEFINITION,
  LIST_OPTIONS,
  LIST_PROBLEM,
  LIST_COLUMNS
};

static bool uses(const mv_function_call *call, int column) {
  return call->columns_used >> column & 1;
}

static void list_definition(mv_function_call *call, const mv_view *view, mv_value *row) {
  static const char *const kinds[] = {"aggregate", "rows", "snapshot"};
  const mv_definition *definition = view->definition;
  row[LIST_DEFINITION] = mv_string(definition ? definition->select : view->select);
  if (!definition)
    return;
  row[LIST_KIND] = mv_string(definition->join[0] ? "join" : kinds[definition->kind]);
  mv_buffer names = {0};
  for (size_t i = 0; !definition->base && i < definition->sources.count; i++)
    mv_put_format(&names, "%s%s", i ? ", " : "", definition->sources.items[i]->name);
  row[LIST_BASE] = mv_string(mv_buffer_finish(&names, call->arena, call->status));
  if (definition->base)
    row[LIST_BASE] = mv_string(definition->base->name);
}

/* What a sound view's owner should know all the same. */
static const char *remark_on(const mv_view *view, const mv_state *state, int64_t held) {
  enum { FAIR_SAMPLE = 1000 };
  mv_entry all = {0};
  for (size_t i = 0; i < state->root.count; i++)
    mv_entry_add(&all, &state->root.items[i]);
  if (all.span.forms & MV_FORM_UNREADABLE)
    return "some rows have a time that cannot be read; a query with a bound or a grain names one";
  if (held)
    return "it was created with_data=false, so the rows of that time are read raw until "
           "mview_rebuild";
  if (view->definition->kind != MV_VIEW_SNAPSHOT && all.base_rows >= FAIR_SAMPLE &&
      all.cell_count > all.base_rows / 10 * 9)
    return "it saves nothing: it keeps about as many rows as its table has; group by fewer "
           "columns, "
           "filter more, or use a coarser time_bucket";
  return NULL;
}

/* Upkeep leaves a tail that fills no shard, so only a manual view is behind for that. */
static void list_progress(mv_function_call *call, mv_view *view, const mv_state *state,
                          mv_value *row) {
  const char *problem = mv_ok(&view->fault) ? state->problem : mv_status_text(&view->fault);
  if (uses(call, LIST_STATE) || uses(call, LIST_PROBLEM)) {
    mv_names damage = mv_check(view, MV_CHECK_BLOCKS, call->arena, call->status);
    problem = damage.count ? damage.items[0] : problem;
  }
  mv_progress progress = mv_progress_of(view, state, call->status);
  if (call->status->code == MV_DAMAGED) {
    mv_status_clear(call->status);
    view->damaged = true;
    problem = MV_DAMAGE_PROBLEM;
  }
  bool tail = progress.partial_tail && (state->options.manual_upkeep || problem);
  int64_t shards = progress.shards + tail;
  int64_t stale = problem ? shards : progress.stale_shards + tail;
  row[LIST_STATE] = mv_string(problem ? "broken" : stale ? "behind" : "fresh");
  row[LIST_PROGRESS] = mv_real(problem  ? 0
                               : shards ? (double)(shards - stale) / (double)shards
                                        : 1);
  row[LIST_SHARDS] = mv_integer(shards);
  row[LIST_STALE_SHARDS] = mv_integer(stale);
  row[LIST_PROBLEM] = mv_string(problem ? problem : remark_on(view, state, progress.held));
}

static void list_view(mv_function_call *call, mv_view *view) {
  mv_value row[LIST_COLUMNS] = {mv_full_name(call, view->schema, view->name)};
  mv_state state;
  if (!mv_state_read(view, &state, call->arena, call->status))
    return;
  list_definition(call, view, row);
  const uint64_t plain = 1 << LIST_NAME | 1 << LIST_BASE | 1 << LIST_KIND | 1 << LIST_BYTES |
                         1 << LIST_DEFINITION | 1 << LIST_OPTIONS | 1 << LIST_COLUMNS;
  if (call->columns_used & ~plain)
    list_progress(call, view, &state, row);
  row[LIST_BYTES] = mv_integer((int64_t)(state.stored_root.size + state.history.size));
  for (int history = 0; history < 2 && uses(call, LIST_BYTES) && view->id && view->home->has_blocks;
       history++) {
    mv_block_store blocks = mv_view_blocks(view, history);
    row[LIST_BYTES].integer += mv_blocks_size(&blocks, call->status);
  }
  mv_buffer options = {0};
  mv_put_options(&options, &state.options, MV_IN_DEFINITION);
  row[LIST_OPTIONS] = mv_string(mv_buffer_finish(&options, call->arena, call->status));
  mv_rows_add(call->rows, row);
}

static bool matches(const char *pattern, const char *name) {
  return !pattern || sqlite3_strlike(pattern, name, '\\') == 0 ||
         sqlite3_strglob(pattern, name) == 0;
}

static void run_list(mv_function_call *call) {
  const char *pattern = mv_text_argument(call, 0);
  mv_names schemas = mv_schema_names(call->connection, call->arena, call->status);
  for (size_t i = 0; i < schemas.count && mv_ok(call->status); i++) {
    mv_schema *schema = mv_schema_open(call->connection, schemas.items[i], true, call->status);
    for (size_t j = 0; schema && j < schema->items.count && mv_ok(call->status); j++) {
      const char *name = schema->items.items[j].name;
      const char *full = mv_arena_printf(call->arena, call->status, "%s.%s", schema->name, name);
      bool wanted =
          full && (matches(pattern, name) || (strchr(pattern, '.') && matches(pattern, full)));
      mv_view *view = wanted ? mv_schema_view(schema, j, call->status) : NULL;
      if (view)
        list_view(call, view);
    }
    mv_schema_release(schema);
  }
}

static void put_partial(mv_buffer *text, const mv_definition *definition,
                        const mv_partial *partial) {
  mv_put_format(text, "%s%s(", text->size ? ", " : "",
                partial->kind->argument_count ? partial->kind->name : "count");
  for (int i = 0; i < partial->kind->argument_count; i++)
    mv_put_format(text, "%s%s", i ? ", " : "",
                  definition->inputs.items[partial->arguments[i]].label);
  mv_put_text(text, partial->kind->argument_count ? ")" : "*)");
  /* The state of a sum has a count too, which is what avg needs. */
  if (strcmp(partial->kind->name, "sum") == 0)
    mv_put_text(text, " with its count");
  if (partial->filter >= 0)
    mv_put_format(text, " FILTER (WHERE %s)", definition->inputs.items[partial->filter].label);
}

static bool needs_partial(const mv_definition *definition, const mv_output *output, int partial) {
  for (size_t i = 0; i < definition->measures.count; i++) {
    if (output->measures >> (i < 63 ? i : 63) & 1 &&
        definition->measures.items[i].partial == partial &&
        (i < 63 || output->source < 0 || output->source == 1 + (int)(definition->keys.count + i)))
      return true;
  }
  return false;
}

static void describe_view(mv_function_call *call, mv_view *view) {
  const mv_definition *definition = view->definition;
  if (!definition)
    mv_view_require(view, call->status);
  for (size_t i = 0; definition && i < definition->outputs.count; i++) {
    const mv_output *output = &definition->outputs.items[i];
    mv_buffer text = {0};
    for (size_t j = 0; j < definition->partials.count; j++) {
      if (needs_partial(definition, output, (int)j))
        put_partial(&text, definition, &definition->partials.items[j]);
    }
    mv_rows_add(call->rows,
                (mv_value[]){mv_string(output->name), mv_string(output->declared_type),
                             mv_string(output->role),
                             mv_string(text.size ? mv_buffer_text(&text, call->status) : NULL)});
    mv_buffer_check(&text, call->status);
    mv_buffer_free(&text);
  }
}

static void run_describe(mv_function_call *call) {
  mv_with_named_view(call, describe_view);
}

typedef struct shard_lister {
  mv_function_call *call;
  mv_view *view;
  mv_bucket_form form;
} shard_lister;

static void add_shard(const shard_lister *self, const char *state, mv_value first, mv_cut rows,
                      const mv_time_span *span) {
  mv_function_call *call = self->call;
  mv_bucket_form form = span && mv_span_is_timed(span) ? self->form : MV_BUCKET_NULL;
  mv_value row[] = {mv_integer((int64_t)call->rows->rows.count + 1),
                    first,
                    rows.last,
                    {0},
                    {0},
                    mv_integer(rows.rows),
                    mv_string(state)};
  for (int end = 0; form && end < 2; end++)
    row[3 + end] = mv_bucket_value(end ? span->last : span->first, form, self->view->unit,
                                   call->arena, call->status);
  mv_rows_add(call->rows, row);
}

static mv_value first_key(const shard_lister *self, mv_range range) {
  return mv_cut_range(self->view, range, 1, self->call->arena, self->call->status).last;
}

static void list_tree(const shard_lister *self, mv_tree *tree, bool history) {
  mv_status *status = self->call->status;
  mv_range range = {0};
  for (mv_entry shard; (shard = mv_tree_after(tree, range.after, NULL)).shards;
       range.after = shard.last) {
    range.last = shard.last;
    bool current = mv_entry_is_current(&shard);
    if (history)
      shard.span.last = mv_just_after(shard.span.last);
    if (history)
      add_shard(self, "retired", (mv_value){0}, (mv_cut){.rows = shard.base_rows}, &shard.span);
    else
      add_shard(self,
                current         ? "materialized"
                : shard.changed ? "changed"
                                : "unbuilt",
                first_key(self, range),
                (mv_cut){shard.last,
                         current ? shard.base_rows : mv_count_rows(self->view, &range, status),
                         false},
                current ? &shard.span : NULL);
  }
  if (history)
    return;
  range.last = (mv_value){0};
  mv_cut tail = mv_cut_range(self->view, range, INT64_MAX, self->call->arena, status);
  if (tail.rows)
    add_shard(self, "tail", first_key(self, range), tail, NULL);
}

static void list_shards(mv_function_call *call, mv_view *view) {
  mv_state state;
  mv_tree tree;
  mv_status *status = call->status;
  if (mv_state_read(view, &state, call->arena, status) &&
      (!view->definition || !state.history.size))
    mv_view_require(view, status);
  if (!mv_ok(status) || view->definition->kind == MV_VIEW_SNAPSHOT)
    return;
  shard_lister self = {call, view, MV_BUCKET_NULL};
  if (view->definition->time_input >= 0)
    self.form = mv_view_bucket_form(view, &state, call->arena, status);
  if (mv_tree_open(&tree, mv_view_blocks(view, true), state.history, status))
    list_tree(&self, &tree, true);
  mv_tree_close(&tree);
  mv_blame_history(status);
  if (!mv_ok(&view->fault))
    return;
  if (view->problem) {
    add_shard(&self, "tail", (mv_value){0}, (mv_cut){.rows = mv_count_rows(view, NULL, status)},
              NULL);
    return;
  }
  if (mv_tree_open_marked(&tree, view, &state, status))
    list_tree(&self, &tree, false);
  mv_tree_close(&tree);
}

static void run_shards(mv_function_call *call) {
  mv_with_named_view(call, list_shards);
}

static void explain_view(mv_function_call *call, mv_view *view) {
  mv_request request = {.arguments = {call->arguments[1], call->arguments[2], call->arguments[3]}};
  mv_explain(view, &request, call->rows, call->status);
}

static void run_explain(mv_function_call *call) {
  mv_with_named_view(call, explain_view);
}

static void check_view(mv_function_call *call, mv_view *view) {
  mv_names problems = mv_check(view, MV_CHECK_TRUST, call->arena, call->status);
  for (size_t i = 0; i < problems.count; i++)
    mv_rows_add(call->rows, (mv_value[]){mv_full_name(call, view->schema, view->name),
                                         mv_string(problems.items[i])});
}

static void run_check(mv_function_call *call) {
  mv_with_named_view(call, check_view);
}

static const mv_table_function functions[] = {
    {"mview_list",
     "name TEXT, base TEXT, kind TEXT, state TEXT, progress REAL, shards INTEGER, "
     "stale_shards INTEGER, bytes INTEGER, definition TEXT, options TEXT, problem TEXT",
     {"pattern"},
     0,
     MV_FUNCTION_READS,
     run_list},
    {"mview_describe",
     "name TEXT, type TEXT, role TEXT, partials TEXT",
     {"name"},
     1,
     MV_FUNCTION_READS,
     run_describe},
    {"mview_shards",
     "shard INTEGER, key_from, key_to, time_from, time_to, rows INTEGER, state TEXT",
     {"name"},
     1,
     MV_FUNCTION_READS,
     run_shards},
    {"mview_explain",
     "piece TEXT, time_from, time_to, shards INTEGER, rows INTEGER",
     {"name", "from", "to", "grain"},
     1,
     MV_FUNCTION_READS,
     run_explain},
    {"mview_check", "name TEXT, problem TEXT", {"name"}, 1, MV_FUNCTION_READS, run_check},
};

int mv_register_inspection(mv_connection *connection) {
  int code = SQLITE_OK;
  for (size_t i = 0; i < MV_COUNT(functions) && code == SQLITE_OK; i++)
    code = mv_register_table_function(connection, &functions[i], NULL, NULL);
  return code;
}
