#include "api/table_function.h"

#include "base/hash.h"

#include <stdlib.h>

typedef struct registration {
  mv_connection *connection;
  const mv_table_function *function;
  void *user;
  void (*release)(void *);
} registration;

typedef struct function_table {
  sqlite3_vtab base;
  const registration *owner;
  int width;
} function_table;

typedef struct function_cursor {
  sqlite3_vtab_cursor base;
  mv_arena arena;
  mv_status status;
  mv_stored_rows rows;
  mv_function_call call;
  size_t row;
} function_cursor;

int mv_report(char **error, mv_status *status) {
  int code = status->code;
  if (code != SQLITE_OK && code != SQLITE_NOMEM) {
    const char *text = mv_status_text(status);
    sqlite3_free(*error);
    *error = sqlite3_mprintf("%s%s", strncmp(text, "mview: ", 7) == 0 ? "" : "mview: ", text);
  }
  mv_status_clear(status);
  return code;
}

const char *mv_text_argument(mv_function_call *call, int index) {
  const mv_value *value = &call->arguments[index];
  if (value->type == MV_TEXT && !memchr(value->data, 0, value->size))
    return (const char *)value->data;
  if (value->type != MV_NULL)
    mv_fail(call->status, "%s: %s must be text", call->function->name,
            call->function->arguments[index]);
  return NULL;
}

static int argument_count(const mv_table_function *function) {
  int count = 0;
  while (count < MV_MAX_FUNCTION_ARGUMENTS && function->arguments[count])
    count++;
  return count;
}

static int function_connect(sqlite3 *db, void *owner, int argc, const char *const *argv,
                            sqlite3_vtab **result, char **error) {
  (void)argc, (void)argv;
  const mv_table_function *function = ((const registration *)owner)->function;
  mv_status status = {0};
  mv_buffer sql = {0};
  mv_put_format(&sql, "CREATE TABLE x(%s", function->columns);
  for (int i = 0; i < argument_count(function); i++)
    mv_put_format(&sql, ", arg_%s HIDDEN", function->arguments[i]);
  mv_put_text(&sql, ")");
  int code = mv_buffer_text(&sql, &status) ? sqlite3_declare_vtab(db, (const char *)sql.data)
                                           : SQLITE_NOMEM;
  mv_buffer_free(&sql);
  if (code != SQLITE_OK)
    return code;
  function_table *table = mv_allocate(sizeof *table, &status);
  if (!table)
    return mv_report(error, &status);
  *table = (function_table){.owner = owner, .width = 1};
  for (const char *at = function->columns; *at; at++)
    table->width += *at == ',';
  if (function->rights != MV_FUNCTION_READS)
    sqlite3_vtab_config(db, SQLITE_VTAB_DIRECTONLY);
  *result = &table->base;
  return SQLITE_OK;
}

static int function_disconnect(sqlite3_vtab *table) {
  sqlite3_free(table);
  return SQLITE_OK;
}

/* idxNum has a bit for each argument that is given, and idxStr is colUsed. */
static int function_best_index(sqlite3_vtab *base, sqlite3_index_info *plan) {
  const function_table *table = (const function_table *)base;
  int passed = 0;
  for (int argument = 0; argument < MV_MAX_FUNCTION_ARGUMENTS; argument++) {
    bool wanted = false;
    for (int i = 0; i < plan->nConstraint && !(plan->idxNum >> argument & 1); i++) {
      const struct sqlite3_index_constraint *constraint = &plan->aConstraint[i];
      if (constraint->iColumn != table->width + argument ||
          constraint->op != SQLITE_INDEX_CONSTRAINT_EQ)
        continue;
      wanted = true;
      if (constraint->usable) {
        plan->idxNum |= 1 << argument;
        plan->aConstraintUsage[i].argvIndex = ++passed;
        plan->aConstraintUsage[i].omit = 1;
      }
    }
    if (wanted && !(plan->idxNum >> argument & 1))
      return SQLITE_CONSTRAINT;
  }
  plan->estimatedCost = 1e6;
  plan->estimatedRows = 10;
  plan->idxStr = sqlite3_mprintf("%llx", plan->colUsed);
  plan->needToFreeIdxStr = 1;
  return plan->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static int function_open(sqlite3_vtab *table, sqlite3_vtab_cursor **result) {
  (void)table;
  mv_status status = {0};
  function_cursor *cursor = mv_allocate(sizeof *cursor, &status);
  *result = (sqlite3_vtab_cursor *)cursor;
  return status.code;
}

static void clear(function_cursor *cursor) {
  sqlite3_free(cursor->rows.values.items);
  mv_arena_free(&cursor->arena);
  cursor->rows = (mv_stored_rows){0};
  cursor->row = 0;
}

static int function_close(sqlite3_vtab_cursor *cursor) {
  clear((function_cursor *)cursor);
  sqlite3_free(cursor);
  return SQLITE_OK;
}

static void check_call(const mv_function_call *call) {
  const mv_table_function *function = call->function;
  for (int i = 0; i < function->required; i++) {
    if (call->arguments[i].type != MV_NULL)
      continue;
    mv_buffer form = {0};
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

static int function_filter(sqlite3_vtab_cursor *base, int given, const char *used, int argc,
                           sqlite3_value **argv) {
  (void)argc;
  function_cursor *cursor = (function_cursor *)base;
  const function_table *table = (const function_table *)base->pVtab;
  const registration *owner = table->owner;
  mv_function_call *call = &cursor->call;
  clear(cursor);
  cursor->rows = mv_stored_rows_of(table->width, &cursor->arena, &cursor->status);
  *call = (mv_function_call){.connection = owner->connection,
                             .user = owner->user,
                             .columns_used = strtoull(used, NULL, 16),
                             .rows = &cursor->rows,
                             .arena = &cursor->arena,
                             .status = &cursor->status,
                             .function = owner->function};
  for (int i = 0; i < MV_MAX_FUNCTION_ARGUMENTS; i++) {
    mv_value value = {0};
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
                                               .xDisconnect = function_disconnect,
                                               .xOpen = function_open,
                                               .xClose = function_close,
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
