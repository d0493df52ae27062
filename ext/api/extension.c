#include "api/extension.h"

#include "api/advisor.h"
#include "api/aggregates.h"
#include "api/cells.h"
#include "api/management.h"
#include "api/partials.h"
#include "api/rewriting.h"
#include "api/time_bucket.h"
#include "api/view_table.h"
#include "engine/feed.h"
#include "engine/upkeep.h"
#include "mview.h"

SQLITE_EXTENSION_INIT1

/* The first with sqlite3_vtab_in(). */
enum { OLDEST_SQLITE = 3038000 };

#define CONNECTION_FUNCTION "mview_connection"
#define CONNECTION_POINTER "mview_connection " MVIEW_VERSION

static void give_connection(sqlite3_context *call, int, sqlite3_value **) {
  sqlite3_result_pointer(call, sqlite3_user_data(call), CONNECTION_POINTER, nullptr);
}

static void give_version(sqlite3_context *call, int, sqlite3_value **) {
  sqlite3_result_text(call, MVIEW_VERSION, -1, SQLITE_STATIC);
}

static void give_nothing(sqlite3_context *) {}

static int register_functions(mv_connection *connection) {
  static const struct {
    const char *name;
    int argument_count, flags;
    void (*call)(sqlite3_context *, int, sqlite3_value **);
    void (*step)(sqlite3_context *, int, sqlite3_value **);
  } functions[] = {
      {"mview_version", 0, SQLITE_INNOCUOUS | SQLITE_DETERMINISTIC, give_version, nullptr},
      {"printf", 0, SQLITE_INNOCUOUS, mv_upkeep_request, nullptr},
      {MV_FEED_FUNCTION, -1, SQLITE_DIRECTONLY, nullptr, mv_feed_step},
      /* Last, since it is the sign that all the rest is there. */
      {CONNECTION_FUNCTION, 0, SQLITE_DIRECTONLY, give_connection, nullptr},
  };
  int code = SQLITE_OK;
  for (size_t i = 0; i < MV_COUNT(functions) && code == SQLITE_OK; i++)
    code = sqlite3_create_function_v2(
        connection->handle, functions[i].name, functions[i].argument_count,
        SQLITE_UTF8 | functions[i].flags, mv_connection_retain(connection), functions[i].call,
        functions[i].step, functions[i].step ? give_nothing : nullptr, mv_connection_release);
  return code;
}

static int register_plain_sql(mv_connection *connection) {
  int code = mv_register_time_bucket(connection->handle);
  if (code == SQLITE_OK)
    code = mv_register_aggregates(connection->database, &connection->registry);
  return code == SQLITE_OK ? mv_register_cells(connection->handle) : code;
}

static int register_rewriting(mv_connection *connection) {
  mv_query_observer *observer;
  int code = mv_register_advisor(connection, &observer);
  return code == SQLITE_OK ? mv_register_rewriting(connection, observer) : code;
}

static int (*const registrations[])(mv_connection *) = {
    mv_register_views,    register_plain_sql, mv_register_management, mv_register_inspection,
    mv_register_partials, register_rewriting, register_functions,
};

/* A SELECT without FROM reads no schema, so this works on a file that is locked. */
static mv_connection *loaded_connection(sqlite3 *db, mv_status *status) {
  sqlite3_stmt *probe = nullptr;
  mv_connection *connection = nullptr;
  int code = sqlite3_prepare_v2(db, "SELECT " CONNECTION_FUNCTION "()", -1, &probe, nullptr);
  if (probe && (code = sqlite3_step(probe)) == SQLITE_ROW) {
    connection = sqlite3_value_pointer(sqlite3_column_value(probe, 0), CONNECTION_POINTER);
    if (!connection)
      mv_fail(status, "another version of mview is loaded on this connection already");
  } else if (probe || code == SQLITE_NOMEM) {
    mv_fail_sqlite(db, code, status);
  }
  sqlite3_finalize(probe);
  return connection;
}

mv_connection *mv_load(sqlite3 *db, mv_status *status) {
  if (sqlite3_libversion_number() < OLDEST_SQLITE) {
    mv_fail(status, "it needs SQLite 3.38.0 or newer, and this is %s", sqlite3_libversion());
    return nullptr;
  }
  mv_connection *connection = loaded_connection(db, status);
  if (connection || !mv_ok(status))
    return connection;
  connection = mv_connection_open(db, status);
  if (!connection)
    return nullptr;
  for (size_t i = 0; i < MV_COUNT(registrations) && mv_ok(status); i++) {
    int code = registrations[i](connection);
    if (code != SQLITE_OK)
      mv_fail_sqlite(db, code, status);
  }
  mv_connection_release(connection);
  return mv_ok(status) ? connection : nullptr;
}

int mv_report_to_caller(char **error, mv_status *status) {
  char *message = nullptr;
  int code = mv_report(&message, status);
  if (error)
    *error = message;
  else
    sqlite3_free(message);
  return code;
}

int sqlite3_mview_init(sqlite3 *db, char **error,
                       [[maybe_unused]] const sqlite3_api_routines *api) {
#ifndef SQLITE_CORE
  /* Written once, so that threads that load mview at the same time as others use it do not race. */
  if (api && api != sqlite3_api)
    sqlite3_api = api;
  if (!sqlite3_api)
    return SQLITE_MISUSE;
#endif
  mv_status status = {};
  mv_load(db, &status);
  return mv_report_to_caller(error, &status);
}
