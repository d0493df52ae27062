#include "engine/schema.h"

#include "sql/token.h"
#include "store/catalog.h"

/* What follows "USING mview" in a CREATE VIRTUAL TABLE, or NULL for another module's table. */
static const char *arguments_of(const char *sql, mv_arena *arena, mv_status *status) {
  mv_token token = mv_token_first(sql);
  while (token.kind != MV_TOKEN_END && !mv_token_is(token, "USING"))
    token = mv_token_next(token);
  token = mv_token_next(token);
  if (token.kind == MV_TOKEN_END || !mv_same_name(mv_token_unquote(token, arena, status), "mview"))
    return nullptr;
  return mv_token_next(token).text;
}

static void list_views(mv_schema *schema, mv_status *status) {
  mv_statement select = mv_prepare(
      schema->connection->database, status,
      "SELECT name, CASE WHEN NOT coalesce(rootpage, 0) THEN sql END FROM \"%w\".sqlite_master "
      "WHERE type = 'table' AND (NOT coalesce(rootpage, 0) OR name = '_mview_views' OR "
      "name = '_mview_blocks') ORDER BY name",
      schema->name);
  while (mv_step(&select)) {
    mv_schema_item item = {.name = mv_column_string(&select, 0, &schema->arena)};
    const char *sql = mv_column_string(&select, 1, &schema->arena);
    if (!sql)
      *(mv_same_name(item.name, "_mview_views") ? &schema->has_records : &schema->has_blocks) =
          true;
    item.arguments = sql && item.name ? arguments_of(sql, &schema->arena, status) : nullptr;
    if (item.arguments)
      (void)MV_ARENA_PUSH(&schema->arena, schema->items, item, status);
  }
  mv_finish(&select);
}

static mv_schema *read_schema(mv_connection *connection, const char *name, uint64_t epoch,
                              mv_status *status) {
  mv_schema *schema = mv_allocate(sizeof *schema, status);
  if (!schema)
    return nullptr;
  *schema = (mv_schema){.references = 1, .connection = connection, .epoch = epoch};
  schema->name = mv_arena_copy(&schema->arena, name, strlen(name), status);
  schema->catalog = mv_catalog_open(connection->database, &schema->arena, status);
  if (mv_ok(status))
    list_views(schema, status);
  if (mv_ok(status) && MV_PUSH(connection->schemas, schema, status))
    return schema;
  mv_schema_release(schema);
  return nullptr;
}

mv_schema *mv_schema_open(mv_connection *connection, const char *name, bool retry,
                          mv_status *status) {
  uint64_t epoch = mv_schema_epoch(connection->database, name, status);
  mv_schema *schema = nullptr;
  for (size_t i = 0; i < connection->schemas.count && mv_ok(status); i++) {
    mv_schema *known = connection->schemas.items[i];
    if (!mv_same_name(known->name, name))
      continue;
    if (known->epoch == epoch && !(retry && known->has_fault)) {
      schema = known;
    } else {
      connection->schemas.items[i] = connection->schemas.items[--connection->schemas.count];
      mv_schema_release(known);
    }
    break;
  }
  if (!schema && mv_ok(status))
    schema = read_schema(connection, name, epoch, status);
  if (schema)
    schema->references++;
  return schema;
}

void mv_schema_release(mv_schema *schema) {
  if (!schema || --schema->references > 0)
    return;
  for (size_t i = 0; i < schema->items.count; i++)
    mv_view_free(schema->items.items[i].view);
  mv_arena_free(&schema->arena);
  sqlite3_free(schema);
}

void mv_schemas_expire(mv_connection *connection) {
  for (size_t i = 0; i < connection->schemas.count; i++)
    connection->schemas.items[i]->epoch = 0;
}

mv_view *mv_schema_view(mv_schema *schema, size_t index, mv_status *status) {
  mv_schema_item *item = &schema->items.items[index];
  if (item->view || !mv_ok(status))
    return mv_ok(status) ? item->view : nullptr;
  mv_view *view = mv_allocate(sizeof *view, status);
  if (!view)
    return nullptr;
  *view = (mv_view){
      .home = schema, .connection = schema->connection, .schema = schema->name, .name = item->name};
  mv_view_resolve(view, item->arguments, status);
  if (!mv_ok(status)) {
    mv_view_free(view);
    mv_schemas_expire(schema->connection);
    return nullptr;
  }
  schema->has_fault |= !mv_ok(&view->fault);
  return item->view = view;
}

/* NULL with a good status if there is no such view. */
static mv_view *try_view(mv_connection *connection, const char *schema_name, const char *name,
                         mv_status *status) {
  for (int retry = 0; retry < 2; retry++) {
    mv_schema *schema = mv_schema_open(connection, schema_name, retry, status);
    mv_view *view = nullptr;
    bool known = false;
    for (size_t i = 0; schema && i < schema->items.count && !view; i++) {
      if (mv_same_name(schema->items.items[i].name, name)) {
        known = schema->items.items[i].view != nullptr;
        view = mv_schema_view(schema, i, status);
      }
    }
    if (view && (mv_ok(&view->fault) || !known))
      return view;
    mv_schema_release(schema);
    if (!view)
      break;
  }
  return nullptr;
}

static void fail_missing(const char *name, mv_status *status) {
  mv_fail(status, "%s: no such view; mview_list shows the views", name);
}

mv_view *mv_view_open(mv_connection *connection, const char *schema, const char *name,
                      mv_status *status) {
  mv_view *view = try_view(connection, schema, name, status);
  if (!view)
    fail_missing(name, status);
  return view;
}

mv_view *mv_view_reopen(const mv_view *view, mv_status *status) {
  return mv_ok(status) ? mv_view_open(view->connection, view->schema, view->name, status) : nullptr;
}

void mv_view_release(mv_view *view) {
  if (view)
    mv_schema_release(view->home);
}

static bool is_name(mv_token token) {
  return token.kind == MV_TOKEN_WORD || token.kind == MV_TOKEN_QUOTED;
}

/* Text that is not one quoted name is the name as it stands. */
static const char *unquoted(const char *text, mv_arena *arena, mv_status *status) {
  mv_token token = mv_token_first(text);
  if (token.kind == MV_TOKEN_QUOTED && mv_token_next(token).kind == MV_TOKEN_END)
    return mv_token_unquote(token, arena, status);
  return text;
}

mv_qualified_name mv_qualified_name_of(mv_connection *connection, const char *text, mv_arena *arena,
                                       mv_status *status) {
  mv_token first = mv_token_first(text);
  const char *rest = first.text + first.size;
  if (is_name(first) && rest[0] == '.') {
    const char *schema = mv_token_unquote(first, arena, status);
    if (schema && sqlite3_txn_state(connection->handle, schema) >= 0)
      return (mv_qualified_name){schema, unquoted(rest + 1, arena, status)};
  }
  return (mv_qualified_name){nullptr, unquoted(text, arena, status)};
}

mv_view *mv_view_find(mv_connection *connection, const char *name, mv_status *status) {
  mv_arena arena = {};
  mv_view *view = nullptr;
  mv_qualified_name parts = mv_qualified_name_of(connection, name, &arena, status);
  mv_names schemas = mv_schema_names(connection, &arena, status);
  /* The second pass is for a name that only looks qualified or quoted. */
  for (int literal = 0; literal < 2; literal++) {
    for (size_t i = 0; i < schemas.count && !view && mv_ok(status); i++) {
      if (literal || !parts.schema || mv_same_name(parts.schema, schemas.items[i]))
        view = try_view(connection, schemas.items[i], literal ? name : parts.name, status);
    }
  }
  if (!view)
    fail_missing(name, status);
  mv_arena_free(&arena);
  return view;
}
