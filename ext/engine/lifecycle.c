#include "engine/lifecycle.h"

#include "engine/answer.h"
#include "engine/install.h"
#include "engine/key_range.h"
#include "engine/upkeep.h"
#include "engine/work.h"
#include "sql/token.h"

/* The text up to its last token, leaving out a final semicolon. Text that would not stay within one
 * pair of parentheses is refused, so nothing in it can become part of the statement around it. */
static const char *enclosed_select(const char *text, mv_arena *arena, mv_status *status) {
  const char *end = text;
  int depth = 0;
  bool ended = false;
  for (mv_token token = mv_token_first(text); token.kind != MV_TOKEN_END;
       token = mv_token_next(token)) {
    if (mv_token_is(token, ";")) {
      ended = true;
      continue;
    }
    depth += mv_token_is(token, "(") - mv_token_is(token, ")");
    if (ended)
      mv_fail(status, "the definition must be one SELECT, but another statement follows it");
    if (token.kind == MV_TOKEN_ILLEGAL)
      mv_fail(status, "unrecognized token: \"%.*s\"", token.size > 40 ? 40 : (int)token.size,
              token.text);
    if (depth < 0 || !mv_ok(status))
      break;
    end = token.text + token.size;
  }
  if (depth)
    mv_fail(status, "the definition's parentheses do not match");
  return mv_ok(status) ? mv_arena_copy(arena, text, (size_t)(end - text), status) : nullptr;
}

/* SQLite passes on a message of xCreate, which starts as ours will. */
static void drop_prefix(mv_status *status, const char *name) {
  char *text = status->message;
  size_t size = strlen(name);
  if (text && strncmp(text, "mview: ", 7) == 0 && strncmp(text + 7, name, size) == 0 &&
      strncmp(text + 7 + size, ": ", 2) == 0)
    memmove(text, text + size + 9, strlen(text + size + 9) + 1);
}

static bool is_view(mv_connection *connection, mv_qualified_name name, mv_status *status) {
  mv_schema *schema = mv_schema_open(connection, name.schema, false, status);
  bool found = false;
  for (size_t i = 0; schema && i < schema->items.count; i++)
    found |= mv_same_name(schema->items.items[i].name, name.name);
  mv_schema_release(schema);
  return found;
}

bool mv_create(mv_connection *connection, mv_qualified_name name, const char *select,
               const char *options_text, mv_status *status) {
  mv_arena arena = {};
  mv_options options = mv_options_default();
  mv_buffer printed = {};
  name.schema = name.schema ? name.schema : "main";
  if (options_text)
    mv_options_parse(&options, options_text, MV_IN_CREATE, &arena, status);
  select = enclosed_select(select, &arena, status);
  mv_put_options(&printed, &options, MV_IN_DEFINITION);
  bool skip = options.if_not_exists && is_view(connection, name, status);
  if (!*name.name)
    mv_fail(status, "a view needs a name");
  if (!skip && mv_buffer_text(&printed, status))
    mv_execute(connection->database, status,
               "CREATE VIRTUAL TABLE \"%w\".\"%w\" USING mview((%s)%s%s)", name.schema, name.name,
               select, printed.size ? ", " : "", printed.data);
  drop_prefix(status, name.name);
  mv_buffer_free(&printed);
  mv_arena_free(&arena);
  return mv_ok(status) && !skip;
}

/* The id is 0 if the view has no record. */
static mv_record record_of(mv_connection *connection, const char *schema_name, const char *name,
                           mv_arena *arena, mv_status *status) {
  mv_schema *schema = mv_schema_open(connection, schema_name, false, status);
  mv_record_store records = {connection->database, schema_name};
  mv_record record = {};
  if (schema && schema->has_records)
    record = mv_record_find(&records, MV_RECORD_NAME, mv_string(name), arena, status);
  mv_schema_release(schema);
  mv_record_is_readable(&record, status);
  return record;
}

static bool check_droppable(const mv_record *record, mv_status *status) {
  if (mv_record_has_history(record))
    mv_fail_code(status, SQLITE_CONSTRAINT,
                 "it holds retired history, of which there is no other copy; to give that up, "
                 "first run mview_alter(%Q, 'discard_history=true')",
                 mv_record_text(record, MV_RECORD_NAME));
  return mv_ok(status);
}

bool mv_drop(mv_view *view, mv_status *status) {
  mv_arena arena = {};
  mv_record record = record_of(view->connection, view->schema, view->name, &arena, status);
  if (check_droppable(&record, status))
    mv_execute(view->connection->database, status, "DROP TABLE \"%w\".\"%w\"", view->schema,
               view->name);
  mv_arena_free(&arena);
  return mv_ok(status);
}

bool mv_alter(mv_view *view, const char *text, mv_status *status) {
  mv_arena arena = {};
  mv_state state;
  mv_buffer printed = {};
  mv_record_store records = mv_view_records(view);
  mv_block_store history = mv_view_blocks(view, true);
  if (view->newer_format)
    mv_view_require(view, status);
  if (!view->id)
    mv_fail(status, "its stored record is missing; run mview_refresh first");
  if (mv_state_read(view, &state, &arena, status) &&
      mv_options_parse(&state.options, text, MV_IN_ALTER, &arena, status)) {
    mv_put_options(&printed, &state.options, MV_IN_ALTER);
    const char *altered = mv_buffer_text(&printed, status);
    mv_record_set(&records, view->id, MV_RECORD_OPTIONS,
                  mv_string(printed.size ? altered : nullptr), status);
    if (state.options.discard_history && mv_storage_create(&records, status) &&
        mv_discard_partials(&history, status))
      mv_record_set(&records, view->id, MV_RECORD_LAYOUT, (mv_value){}, status);
    mv_upkeep_reconsider(view->connection->upkeep);
  }
  mv_buffer_free(&printed);
  mv_arena_free(&arena);
  return mv_ok(status);
}

/* Runs a query that can meet no row, so that SQLite checks every statement that reads will need. */
static void validate(mv_view *view, mv_status *status) {
  const mv_definition *definition = view->definition;
  const char *const statements[] = {definition->join[0], definition->join[1], definition->finish,
                                    definition->snapshot_sql};
  for (size_t i = 0; i < MV_COUNT(statements); i++) {
    if (!statements[i])
      continue;
    mv_statement statement = mv_prepare_text(view->connection->database, status, statements[i]);
    mv_finish(&statement);
  }
  if (definition->kind == MV_VIEW_SNAPSHOT)
    return;
  mv_buffer sql = {};
  mv_put_text(&sql, "SELECT 1");
  for (size_t i = 0; i < definition->inputs.count; i++)
    mv_put_format(&sql, ", %s", definition->inputs.items[i].sql);
  mv_put_from_range(&sql, view, nullptr);
  mv_put_format(&sql, " AND (%s) AND 0", definition->filter ? definition->filter : "1");
  mv_execute(view->connection->database, status, "%s", mv_buffer_text(&sql, status));
  mv_buffer_free(&sql);
}

/* A query with a bound names the row. */
static void fail_unreadable(mv_view *view, mv_status *status) {
  mv_request request = {.arguments = {[MV_WINDOW_TO] = mv_string("0000-01-01")}};
  view->home->references++;
  mv_answer_close(mv_answer_open(view, &request, status));
}

static void build_first(mv_view *view, mv_status *status) {
  mv_work work = {.allowance = INT64_MAX, .to_last_row = true, .stops_at_unreadable_time = true};
  mv_with_data with_data = view->options.with_data;
  if (view->problem)
    mv_fail(status, "%s", view->problem);
  if (!mv_ok(status))
    return;
  if (with_data == MV_WITH_DATA)
    mv_materialize(view, &work, status);
  while (with_data != MV_WITH_DATA &&
         mv_survey(view, &work, 1024, with_data == MV_WITH_NO_DATA, status)) {
  }
  if (work.met_unreadable_time && mv_ok(status))
    fail_unreadable(view, status);
}

bool mv_on_create(mv_connection *connection, const char *schema, const char *name,
                  mv_status *status) {
  connection->creating = true;
  mv_schemas_expire(connection);
  mv_view *view = mv_view_open(connection, schema, name, status);
  /* A record of this name has lost its view, perhaps to a restore of only some tables. */
  if (view && view->id && mv_on_drop(connection, schema, name, status)) {
    mv_view_release(view);
    view = mv_view_open(connection, schema, name, status);
  }
  connection->creating = false;
  if (view && mv_view_require(view, status))
    validate(view, status);
  if (mv_ok(status))
    mv_install(view, true, status);
  mv_view_release(view);
  view = mv_ok(status) ? mv_view_open(connection, schema, name, status) : nullptr;
  if (view && mv_view_require(view, status))
    build_first(view, status);
  mv_view_release(view);
  return mv_ok(status);
}

/* SQLite refuses to drop a table or an index while a statement is reading, as one is inside
 * mview_drop. What stays behind then is empty or harmless, and goes with the next DROP TABLE. */
static void sweep(const mv_record_store *records, mv_status *status) {
  bool everything = !mv_has_records(records, status);
  mv_status sweeping = {};
  if (mv_ok(status) &&
      mv_capture_sweep(records->database, records->schema, everything, &sweeping) && everything)
    mv_storage_drop(records, &sweeping);
  if ((sweeping.code & 0xff) != SQLITE_LOCKED)
    mv_status_move(status, &sweeping);
  mv_status_clear(&sweeping);
}

bool mv_on_drop(mv_connection *connection, const char *schema, const char *name,
                mv_status *status) {
  mv_arena arena = {};
  mv_record record = record_of(connection, schema, name, &arena, status);
  mv_record_store records = {connection->database, schema};
  mv_block_store blocks = {connection->database, nullptr, schema,
                           mv_record_integer(&record, MV_RECORD_ID), false};
  int64_t capture = mv_record_integer(&record, MV_RECORD_CAPTURE);
  if (check_droppable(&record, status) && blocks.view) {
    mv_storage_create(&records, status);
    mv_record_delete(&records, blocks.view, status);
    mv_blocks_clear(&blocks, status);
    bool last =
        !mv_records_find(&records, MV_RECORD_CAPTURE, mv_integer(capture), &arena, status).count;
    if (mv_ok(status) && capture)
      mv_capture_detach(records.database, schema, blocks.view, capture, last, status);
    else if (mv_ok(status))
      mv_watch_remove(&(mv_watch){records.database, schema, blocks.view, nullptr, 0}, status);
    sweep(&records, status);
  }
  mv_schemas_expire(connection);
  mv_arena_free(&arena);
  return mv_ok(status);
}

bool mv_on_rename(mv_connection *connection, const char *schema, const char *name,
                  const char *new_name, mv_status *status) {
  mv_arena arena = {};
  mv_record record = record_of(connection, schema, name, &arena, status);
  int64_t id = mv_record_integer(&record, MV_RECORD_ID);
  if (id)
    mv_record_set(&(mv_record_store){connection->database, schema}, id, MV_RECORD_NAME,
                  mv_string(new_name), status);
  mv_schemas_expire(connection);
  mv_arena_free(&arena);
  return mv_ok(status);
}
