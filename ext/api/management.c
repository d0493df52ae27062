#include "api/management.h"

#include "engine/lifecycle.h"
#include "engine/refresh.h"
#include "engine/retire.h"
#include "sql/token.h"

void mv_with_named_view(mv_function_call *call,
                        void (*work)(mv_function_call *call, mv_view *view)) {
  const char *name = mv_text_argument(call, 0);
  mv_view *view = name ? mv_view_find(call->connection, name, call->status) : nullptr;
  if (!view)
    return;
  work(call, view);
  mv_status_prefix(call->status, view->name);
  mv_view_release(view);
}

mv_value mv_full_name(mv_function_call *call, const char *schema, const char *name) {
  if (!schema || sqlite3_stricmp(schema, "main") == 0)
    return mv_string(name);
  mv_token word = mv_token_first(schema);
  bool plain = word.kind == MV_TOKEN_WORD && word.size == strlen(schema);
  return mv_string(
      mv_arena_printf(call->arena, call->status, plain ? "%s.%s" : "\"%w\".%s", schema, name));
}

static void run_create(mv_function_call *call) {
  const char *text = mv_text_argument(call, 0);
  const char *select = mv_text_argument(call, 1);
  const char *options = mv_text_argument(call, 2);
  if (!mv_ok(call->status))
    return;
  mv_qualified_name name = mv_qualified_name_of(call->connection, text, call->arena, call->status);
  if (!mv_ok(call->status))
    return;
  bool created = mv_create(call->connection, name, select, options, call->status);
  mv_status_prefix(call->status, name.name);
  mv_rows_add(call->rows,
              (mv_value[]){mv_full_name(call, name.schema, name.name), mv_integer(created)});
}

static void drop_view(mv_function_call *call, mv_view *view) {
  mv_rows_add(call->rows, (mv_value[]){mv_full_name(call, view->schema, view->name)});
  mv_drop(view, call->status);
}

static void run_drop(mv_function_call *call) {
  mv_with_named_view(call, drop_view);
}

typedef struct view_job {
  mv_function_call *call;
  mv_view *view;
} view_job;

static void atomically(mv_function_call *call, mv_view *view, mv_job *job) {
  mv_atomically(call->connection->database, view->schema, view->name, job, &(view_job){call, view},
                call->status);
}

static void alter_job(void *context, mv_status *status) {
  const view_job *job = context;
  mv_function_call *call = job->call;
  mv_state state;
  mv_buffer options = {};
  const char *text = mv_text_argument(call, 1);
  if (text && mv_alter(job->view, text, status) &&
      mv_state_read(job->view, &state, call->arena, status))
    mv_put_options(&options, &state.options, MV_IN_DEFINITION);
  mv_rows_add(call->rows, (mv_value[]){mv_full_name(call, job->view->schema, job->view->name),
                                       mv_string(mv_buffer_text(&options, status))});
  mv_buffer_free(&options);
}

static void alter_view(mv_function_call *call, mv_view *view) {
  atomically(call, view, alter_job);
}

static void run_alter(mv_function_call *call) {
  mv_with_named_view(call, alter_view);
}

static void add_outcome(mv_function_call *call, const mv_view *old, int64_t built) {
  mv_view *view = mv_view_open(call->connection, old->schema, old->name, call->status);
  mv_state state;
  if (view && mv_state_read(view, &state, call->arena, call->status)) {
    mv_progress progress = mv_progress_of(view, &state, call->status);
    /* A view that this connection may not build has nothing left that a refresh would do. */
    mv_rows_add(call->rows,
                (mv_value[]){mv_full_name(call, view->schema, view->name), mv_integer(built),
                             mv_integer(state.foreign ? 0 : mv_shards_left(&progress))});
  }
  mv_view_release(view);
}

static int64_t most_shards(mv_function_call *call) {
  const mv_value *most = &call->arguments[1];
  if (most->type == MV_NULL)
    return INT64_MAX;
  if (most->type != MV_INTEGER || most->integer < 0)
    mv_fail_value(call->status, "max_shards", most, "is not a whole number of 0 or more");
  return most->integer;
}

static void refresh_job(void *context, mv_status *status) {
  const view_job *job = context;
  int64_t most = most_shards(job->call);
  int64_t built = mv_ok(status) ? mv_refresh(job->view, most, status) : 0;
  if (mv_ok(status))
    add_outcome(job->call, job->view, built);
}

static void refresh_view(mv_function_call *call, mv_view *view) {
  atomically(call, view, refresh_job);
}

/* Each schema's work runs inside that of the one before, so that a failure undoes it all. */
typedef struct all_job {
  mv_function_call *call;
  mv_names schemas; /* those still to come */
  mv_schema *schema;
} all_job;

static void refresh_schemas(mv_function_call *call, mv_names schemas);

/* One view that has lost its table must not keep the others from being refreshed. */
static void refresh_all_job(void *context, mv_status *status) {
  const all_job *job = context;
  const mv_schema *schema = job->schema;
  for (size_t i = 0; i < schema->items.count && mv_ok(status); i++) {
    const char *name = schema->items.items[i].name;
    mv_view *view = mv_view_open(schema->connection, schema->name, name, status);
    if (view && mv_ok(&view->fault))
      refresh_job(&(view_job){job->call, view}, status);
    else if (view)
      mv_rows_add(job->call->rows,
                  (mv_value[]){mv_full_name(job->call, schema->name, name), mv_integer(0), {}});
    mv_status_prefix(status, name);
    mv_view_release(view);
  }
  refresh_schemas(job->call, job->schemas);
}

static void refresh_schemas(mv_function_call *call, mv_names schemas) {
  bool begun = false;
  while (schemas.count && !begun && mv_ok(call->status)) {
    const char *name = *schemas.items++;
    schemas.count--;
    mv_schema *schema = mv_schema_open(call->connection, name, true, call->status);
    /* A file that is attached read-only is no reason to leave the others behind. */
    bool closed =
        sqlite3_db_readonly(call->connection->handle, name) == 1 && !mv_same_name(name, "main");
    begun = schema && schema->items.count && !closed;
    if (begun)
      mv_atomically(call->connection->database, name, schema->items.items->name, refresh_all_job,
                    &(all_job){call, schemas, schema}, call->status);
    mv_schema_release(schema);
  }
}

static void run_refresh(mv_function_call *call) {
  if (call->arguments[0].type != MV_NULL)
    mv_with_named_view(call, refresh_view);
  else if (most_shards(call) >= 0)
    refresh_schemas(call, mv_schema_names(call->connection, call->arena, call->status));
}

static void rebuild_job(void *context, mv_status *status) {
  const view_job *job = context;
  int64_t built = mv_rebuild(job->view, status);
  if (mv_ok(status))
    add_outcome(job->call, job->view, built);
}

static void rebuild_view(mv_function_call *call, mv_view *view) {
  atomically(call, view, rebuild_job);
}

static void run_rebuild(mv_function_call *call) {
  mv_with_named_view(call, rebuild_view);
}

static void run_retire(mv_function_call *call) {
  const char *text = mv_text_argument(call, 0);
  if (!text)
    return;
  mv_qualified_name name = mv_qualified_name_of(call->connection, text, call->arena, call->status);
  if (!mv_ok(call->status))
    return;
  mv_retired retired =
      mv_retire(call->connection, name, &call->arguments[1], call->arena, call->status);
  mv_status_prefix(call->status, name.name);
  mv_rows_add(call->rows, (mv_value[]){mv_full_name(call, name.schema, retired.table),
                                       retired.before, mv_integer(retired.rows)});
}

#define OUTCOME "name TEXT, shards_built INTEGER, shards_left INTEGER"

static const mv_table_function functions[] = {
    {"mview_create",
     "name TEXT, created INTEGER",
     {"name", "select", "options"},
     2,
     MV_FUNCTION_WRITES,
     run_create},
    {"mview_alter",
     "name TEXT, options TEXT",
     {"name", "options"},
     2,
     MV_FUNCTION_WRITES,
     run_alter},
    {"mview_refresh", OUTCOME, {"name", "max_shards"}, 0, MV_FUNCTION_WRITES, run_refresh},
    {"mview_rebuild", OUTCOME, {"name"}, 1, MV_FUNCTION_WRITES, run_rebuild},
    {"mview_drop", "name TEXT", {"name"}, 1, MV_FUNCTION_WRITES, run_drop},
    {"mview_retire",
     "base TEXT, retired_before, rows INTEGER",
     {"table", "before"},
     2,
     MV_FUNCTION_WRITES,
     run_retire},
};

int mv_register_management(mv_connection *connection) {
  int code =
      sqlite3_create_function(connection->handle, MV_OLDER_FUNCTION, 2,
                              SQLITE_UTF8 | SQLITE_DIRECTONLY, nullptr, mv_older, nullptr, nullptr);
  for (size_t i = 0; i < MV_COUNT(functions) && code == SQLITE_OK; i++)
    code = mv_register_table_function(connection, &functions[i], nullptr, nullptr);
  return code;
}
