#include "api/aggregates.h"

#include "agg/registered.h"
#include "api/accumulator.h"
#include "api/regroup.h"

/* How mview_register_aggregate() gets from a connection to its registry. SQL cannot make the
 * pointer that this function takes. */
#define LOCATOR "mview_registry"

/* The user data of each function here. */
typedef struct binding {
  mv_database *database;
  mv_registry *registry;
  const mv_aggregate *aggregate;
} binding;

/* NULL, with the error set, on failure. */
static mv_accumulator *started(sqlite3_context *call) {
  mv_accumulator *self = mv_accumulator_of(call);
  if (!self || self->aggregate)
    return self;
  const binding *bound = sqlite3_user_data(call);
  if (mv_accumulator_start(self, bound->aggregate, bound->database))
    return self;
  mv_accumulator_report(self, call);
  return nullptr;
}

static void plain_step(sqlite3_context *call, int count, sqlite3_value **arguments) {
  mv_accumulator *self = started(call);
  if (!self)
    return;
  if (mv_accumulator_take_parameter(self, count, arguments))
    mv_accumulator_step(self, self->state, arguments);
  mv_accumulator_report(self, call);
}

static void plain_value(sqlite3_context *call) {
  mv_accumulator *self = started(call);
  if (self)
    mv_accumulator_result(self, call);
}

static void plain_final(sqlite3_context *call) {
  plain_value(call);
  mv_accumulator *self = sqlite3_aggregate_context(call, 0);
  if (self)
    mv_accumulator_release(self);
}

static void plain_inverse(sqlite3_context *call, int, sqlite3_value **) {
  mv_accumulator *self = started(call);
  if (!self)
    return;
  mv_fail(&self->status,
          "%s() cannot take rows out of a window frame; start the frame at UNBOUNDED PRECEDING",
          self->aggregate->name);
  mv_accumulator_report(self, call);
}

static binding *copy_of(binding bound, mv_status *status) {
  binding *copy = mv_ok(status) ? mv_allocate(sizeof *copy, status) : nullptr;
  if (copy)
    *copy = bound;
  return copy;
}

static void create_plain_form(binding bound, mv_status *status) {
  sqlite3 *db = mv_database_handle(bound.database);
  binding *data = copy_of(bound, status);
  if (!data)
    return;
  int code = sqlite3_create_window_function(
      db, bound.aggregate->name, mv_aggregate_arity(bound.aggregate),
      SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, data, plain_step, plain_final,
      plain_value, plain_inverse, sqlite3_free);
  if (code != SQLITE_OK)
    mv_fail_sqlite(db, code, status);
}

/* Notes as taken each of the aggregates whose name the connection has. The pragma reads no schema,
 * so this works on a database that is locked, or whose key is not yet set. */
static void note_taken(binding bound, const mv_aggregate *aggregates, size_t count,
                       mv_status *status) {
  sqlite3 *db = mv_database_handle(bound.database);
  mv_statement list = {.status = status};
  int code = sqlite3_prepare_v2(db, "PRAGMA function_list", -1, &list.handle, nullptr);
  if (code != SQLITE_OK)
    mv_fail_sqlite(db, code, status);
  while (list.handle && mv_step(&list)) {
    const char *name = (const char *)sqlite3_column_text(list.handle, 0);
    if (!name)
      mv_fail_memory(status);
    for (const mv_aggregate *one = aggregates; name && one < aggregates + count; one++) {
      if (!one->native && sqlite3_stricmp(one->name, name) == 0)
        (void)MV_PUSH(bound.registry->taken, one, status);
    }
  }
  mv_finish(&list);
}

static void locate(sqlite3_context *call, int, sqlite3_value **arguments) {
  binding *wanted = sqlite3_value_pointer(arguments[0], LOCATOR);
  if (wanted)
    *wanted = *(const binding *)sqlite3_user_data(call);
  else
    sqlite3_result_error(call, "mview: " LOCATOR "() serves only mview_register_aggregate() in C",
                         -1);
}

int mv_register_aggregates(mv_database *database, mv_registry *registry) {
  mv_status status = {};
  binding bound = {database, registry, nullptr};
  size_t count = 0;
  while (mv_aggregate_at(count))
    count++;
  note_taken(bound, mv_aggregate_at(0), count, &status);
  for (size_t i = 0; i < count; i++) {
    bound.aggregate = mv_aggregate_at(i);
    if (!bound.aggregate->native && !mv_aggregate_is_taken(registry, bound.aggregate))
      create_plain_form(bound, &status);
  }
  binding *data = copy_of(bound, &status);
  int code = status.code;
  mv_status_clear(&status);
  if (data)
    code = sqlite3_create_function_v2(mv_database_handle(database), LOCATOR, 1,
                                      SQLITE_UTF8 | SQLITE_DIRECTONLY, data, locate, nullptr,
                                      nullptr, sqlite3_free);
  return code == SQLITE_OK ? mv_register_regrouping(database, registry) : code;
}

static bool find_registry(sqlite3 *db, binding *bound, mv_status *status) {
  sqlite3_stmt *statement = nullptr;
  int code = sqlite3_prepare_v2(db, "SELECT " LOCATOR "(?1)", -1, &statement, nullptr);
  if (code == SQLITE_OK) {
    sqlite3_bind_pointer(statement, 1, bound, LOCATOR, nullptr);
    sqlite3_step(statement);
    code = sqlite3_finalize(statement);
  }
  if (code != SQLITE_OK && code != SQLITE_ERROR)
    mv_fail_sqlite(db, code, status);
  else if (!bound->registry)
    mv_fail_code(status, SQLITE_MISUSE, "this connection lacks mview; load it first");
  return bound->registry && mv_ok(status);
}

/* Whether the plain function of this name comes from an earlier registration. */
static bool is_ours(const mv_registry *registry, const char *name) {
  for (size_t i = 0; i < registry->entries.count; i++) {
    const mv_aggregate *earlier = &registry->entries.items[i]->aggregate;
    if (strcmp(earlier->name, name) == 0 && !mv_aggregate_is_taken(registry, earlier))
      return true;
  }
  return false;
}

static bool enter(sqlite3 *db, mv_registered *entry, mv_status *status) {
  binding bound = {};
  if (!find_registry(db, &bound, status))
    return false;
  mv_registry *registry = bound.registry;
  size_t taken = registry->taken.count;
  bound.aggregate = &entry->aggregate;
  if (!is_ours(registry, entry->aggregate.name))
    note_taken(bound, &entry->aggregate, 1, status);
  if (MV_RESERVE(registry->entries, registry->entries.count + 1, status) &&
      registry->taken.count == taken)
    create_plain_form(bound, status);
  if (mv_ok(status))
    registry->entries.items[registry->entries.count++] = entry;
  else
    registry->taken.count = taken;
  return mv_ok(status);
}

int mview_register_aggregate(sqlite3 *db, const mview_aggregate *aggregate, char **error) {
  if (error)
    *error = nullptr;
  bool callable = db != nullptr;
#ifndef SQLITE_CORE
  callable = callable && sqlite3_api; /* which the first load sets */
#endif
  if (aggregate && !callable && aggregate->destroy)
    aggregate->destroy(aggregate->user);
  if (!aggregate || !callable)
    return SQLITE_MISUSE;
  mv_status status = {};
  mv_registered *entry = mv_registered_make(aggregate, &status);
  sqlite3_mutex_enter(sqlite3_db_mutex(db));
  if (entry && !enter(db, entry, &status))
    mv_registered_free(entry);
  sqlite3_mutex_leave(sqlite3_db_mutex(db));
  int code = status.code;
  if (error && code != SQLITE_OK)
    *error = sqlite3_mprintf("mview: %s", mv_status_text(&status));
  mv_status_clear(&status);
  return code;
}
