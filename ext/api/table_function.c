#include "api/table_function.h"

#include "base/hash.h"

#include <stdlib.h>

typedef struct registration {
  mv_connection *connection;
  const mv_table_function *function;
  void *user;
  void (*release)(void *);
} registration;

typedef struct function_cursor {
  sqlite3_vtab_cursor base;
  mv_arena arena;
  mv_status status;
  mv_stored_rows rows;
  mv_function_call call;
  size_t row;
} function_cursor;

const char *mv_text_argument(mv_function_call *call, int index) {
  const mv_value *value = &call->arguments[index];
  if (value->type == MV_TEXT && !memchr(value->data, 0, value->size))
    return (const char *)value->data;
  if (value->type != MV_NULL)
    mv_fail(call->status, "%s: %s must be text", call->function->name,
            call->function->arguments[index]);
  return nullptr;
}

static int argument_count(const mv_table_function *function) {
  int count = 0;
  while (count < MV_MAX_FUNCTION_ARGUMENTS && function->arguments[count])
    count++;
  return count;
}

static void clear(sqlite3_vtab_cursor *base) {
  function_cursor *cursor = (function_cursor *)base;
  sqlite3_free(cursor->rows.values.items);
  mv_arena_free(&cursor->arena);
  cursor->rows = (mv_stored_rows){};
  cursor->row = 0;
}

static int function_connect(sqlite3 *db, void *owner, int, const char *const *,
                            sqlite3_vtab **result, char **) {
  const mv_table_function *function = ((const registration *)owner)->function;
  mv_virtual_table table = {.owner = owner,
                            .width = 1,
                            .argument_count = argument_count(function),
                            .direct_only = function->rights != MV_FUNCTION_READS,
                            .cost = 1e6,
                            .rows = 10,
                            .cursor_size = sizeof(function_cursor),
                            .clear = clear};
  for (const char *at = function->columns; *at; at++)
    table.width += *at == ',';
  mv_buffer columns = {};
  mv_put_text(&columns, function->columns);
  for (int i = 0; i < table.argument_count; i++)
    mv_put_format(&columns, ", arg_%s HIDDEN", function->arguments[i]);
  return mv_virtual_connect(db, &table, &columns, result);
}

/* idxStr is colUsed. */
static int function_best_index(sqlite3_vtab *base, sqlite3_index_info *plan) {
  int code = mv_virtual_best_index(base, plan);
  if (code != SQLITE_OK)
    return code;
  plan->idxStr = sqlite3_mprintf("%llx", plan->colUsed);
  plan->needToFreeIdxStr = 1;
  return plan->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static void check_call(const mv_function_call *call) {
  const mv_table_function *function = call->function;
  for (int i = 0; i < function->required; i++) {
    if (call->arguments[i].type != MV_NULL)
      continue;
    mv_buffer form = {};
    for (int j = 0; j < argument_count(function); j++)
      mv_put_format(&form, j < function->required ? "%s%s" : " [%s%s]", j ? ", " : "",
                    function->arguments[j]);
    mv_fail(call->status, "%s needs its argument %s: SELECT * FROM %s(%s)", function->name,
            function->arguments[i], function->name, mv_buffer_text(&form, call->status));
    mv_buffer_free(&form);
  }
  if (function->rights == MV_FUNCTION_WRITES && mv_database_is_writing(call->connection->database))
    mv_fail(call->status,
            "%s cannot run while a statement that writes is running; run it in a "
            "SELECT of its own",
            function->name);
}

static int function_filter(sqlite3_vtab_cursor *base, int given, const char *used, int,
                           sqlite3_value **argv) {
  function_cursor *cursor = (function_cursor *)base;
  const mv_virtual_table *table = mv_table_of_cursor(base);
  const registration *owner = table->owner;
  mv_function_call *call = &cursor->call;
  clear(base);
  cursor->rows = mv_stored_rows_of(table->width, &cursor->arena, &cursor->status);
  *call = (mv_function_call){.connection = owner->connection,
                             .user = owner->user,
                             .columns_used = strtoull(used, nullptr, 16),
                             .rows = &cursor->rows,
                             .arena = &cursor->arena,
                             .status = &cursor->status,
                             .function = owner->function};
  for (int i = 0; i < MV_MAX_FUNCTION_ARGUMENTS; i++) {
    mv_value value = {};
    if (given >> i & 1 && !mv_value_read(*argv++, &value))
      mv_fail_memory(call->status);
    call->arguments[i] = mv_value_keep(value, call->arena, call->status);
  }
  check_call(call);
  sqlite3_int64 last_rowid = sqlite3_last_insert_rowid(owner->connection->handle);
  if (mv_ok(call->status))
    owner->function->run(call);
  sqlite3_set_last_insert_rowid(owner->connection->handle, last_rowid);
  return mv_report(&base->pVtab->zErrMsg, call->status);
}

static int function_next(sqlite3_vtab_cursor *cursor) {
  ((function_cursor *)cursor)->row++;
  return SQLITE_OK;
}

static int function_eof(sqlite3_vtab_cursor *base) {
  const function_cursor *cursor = (const function_cursor *)base;
  return cursor->row >= cursor->rows.rows.count;
}

static int function_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
  function_cursor *cursor = (function_cursor *)base;
  mv_rows *rows = &cursor->rows.rows;
  mv_value value = column < rows->width ? rows->at(rows, cursor->row, column)
                                        : cursor->call.arguments[column - rows->width];
  mv_value_result(context, &value);
  return SQLITE_OK;
}

/* A multi-index OR drops repeated rowids, so calls with other arguments must give other ones. */
static int function_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  const function_cursor *cursor = (const function_cursor *)base;
  uint64_t hash = 0;
  for (int i = 0; i < MV_MAX_FUNCTION_ARGUMENTS; i++)
    hash = mv_hash_value(hash, &cursor->call.arguments[i]);
  *rowid = (sqlite3_int64)(hash >> 2) + (sqlite3_int64)cursor->row;
  return SQLITE_OK;
}

static const sqlite3_module function_module = {.xConnect = function_connect,
                                               .xBestIndex = function_best_index,
                                               MV_VIRTUAL_METHODS,
                                               .xFilter = function_filter,
                                               .xNext = function_next,
                                               .xEof = function_eof,
                                               .xColumn = function_column,
                                               .xRowid = function_rowid};

static void unregister(void *pointer) {
  registration *owner = pointer;
  if (owner->release)
    owner->release(owner->user);
  mv_connection_release(owner->connection);
  sqlite3_free(owner);
}

int mv_register_table_function(mv_connection *connection, const mv_table_function *function,
                               void *user, void (*release)(void *)) {
  registration *owner = sqlite3_malloc(sizeof *owner);
  if (!owner) {
    if (release)
      release(user);
    return SQLITE_NOMEM;
  }
  *owner = (registration){mv_connection_retain(connection), function, user, release};
  return sqlite3_create_module_v2(connection->handle, function->name, &function_module, owner,
                                  unregister);
}
