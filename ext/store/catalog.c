#include "store/catalog.h"

#include "sql/token.h"
#include "store/catalog_table.h"

/* In PRAGMA function_list, a negative count means any; from -3 down it states a minimum. */
typedef struct overload {
  const char *name;
  int64_t argument_count;
  mv_function function;
} overload;

typedef struct live_catalog {
  mv_catalog base;
  mv_database *database;
  mv_arena *arena;
  MV_LIST(const char *) schemas; /* in the order of search */
  MV_LIST(const mv_table *) tables;
  MV_LIST(overload) overloads;
} live_catalog;

static bool read_schemas(live_catalog *self, mv_status *status) {
  if (self->schemas.count)
    return true;
  mv_statement rows = mv_prepare_text(self->database, status, "PRAGMA database_list");
  while (mv_step(&rows)) {
    const char *name = mv_column_string(&rows, 1, self->arena);
    if (MV_ARENA_PUSH(self->arena, self->schemas, name, status) && mv_same_name(name, "temp")) {
      self->schemas.items[self->schemas.count - 1] = self->schemas.items[0];
      self->schemas.items[0] = name;
    }
  }
  if (!mv_finish(&rows))
    self->schemas.count = 0;
  return mv_ok(status);
}

static const mv_table *table_in(live_catalog *self, const char *schema, const char *name,
                                mv_status *status) {
  for (size_t i = 0; i < self->tables.count; i++) {
    const mv_table *table = self->tables.items[i];
    if (mv_same_name(table->name, name) && mv_same_name(table->schema, schema))
      return table;
  }
  const mv_table *table = mv_table_describe(self->database, schema, name, self->arena, status);
  return table && MV_ARENA_PUSH(self->arena, self->tables, table, status) ? table : nullptr;
}

static const mv_table *find_table(mv_catalog *catalog, const char *schema, const char *name,
                                  mv_status *status) {
  live_catalog *self = (live_catalog *)catalog;
  if (!mv_ok(status))
    return nullptr;
  if (mv_same_name(schema, "main"))
    return table_in(self, "main", name, status);
  const mv_table *table = nullptr;
  if (read_schemas(self, status))
    for (size_t i = 0; !table && i < self->schemas.count; i++)
      if (!schema || mv_same_name(schema, self->schemas.items[i]))
        table = table_in(self, self->schemas.items[i], name, status);
  return table;
}

/* As SQLite chooses: an exact count of arguments before an open one. */
static overload *best_overload(live_catalog *self, const char *name, int64_t argument_count,
                               bool built_in) {
  overload *best = nullptr;
  for (size_t i = 0; i < self->overloads.count; i++) {
    overload *candidate = &self->overloads.items[i];
    if (candidate->function.built_in != built_in || !mv_same_name(candidate->name, name))
      continue;
    if (candidate->argument_count == argument_count)
      return candidate;
    if (candidate->argument_count < 0 && argument_count >= -2 - candidate->argument_count)
      best = candidate;
  }
  return best;
}

/* PRAGMA case_sensitive_like registers SQLite's own like() again, for two and three arguments and
 * without its flags. Applications replace it in order to fold more than ASCII. */
static void recognize_like(live_catalog *self, mv_status *status) {
  overload *plain = best_overload(self, "like", 2, false);
  overload *escaped = best_overload(self, "like", 3, false);
  if (!plain || !escaped || plain == escaped || plain->function.deterministic ||
      plain->function.direct_only || escaped->function.direct_only)
    return;
  mv_statement probe =
      mv_prepare_text(self->database, status,
                      "SELECT 'abc' LIKE 'a_%' AND 'ab' NOT LIKE 'a' AND "
                      "'\xc3\xa9' NOT LIKE '\xc3\x89' AND '\xc3\xa9' NOT LIKE 'e'");
  if (mv_step(&probe) && mv_column_integer(&probe, 0))
    plain->function = escaped->function =
        (mv_function){.deterministic = true, .innocuous = true, .built_in = true};
  mv_finish(&probe);
}

static bool read_overloads(live_catalog *self, mv_status *status) {
  enum { NAME, BUILT_IN, TYPE, ARGUMENT_COUNT = 4, FLAGS };
  if (self->overloads.count)
    return true;
  mv_statement rows = mv_prepare_text(self->database, status, "PRAGMA function_list");
  while (mv_step(&rows)) {
    int64_t flags = mv_column_integer(&rows, FLAGS);
    mv_value type = mv_column_value(&rows, TYPE);
    overload row = {mv_column_string(&rows, NAME, self->arena),
                    mv_column_integer(&rows, ARGUMENT_COUNT),
                    {.aggregate = type.size && type.data[0] != 's',
                     .deterministic = flags & SQLITE_DETERMINISTIC,
                     .direct_only = flags & SQLITE_DIRECTONLY,
                     .innocuous = flags & SQLITE_INNOCUOUS,
                     .built_in = mv_column_integer(&rows, BUILT_IN)}};
    /* Some releases forget to say so of the JSON functions. */
    row.function.innocuous |= row.function.built_in && !row.function.direct_only;
    bool is_upkeep_signal = row.argument_count == 0 && mv_same_name(row.name, "printf");
    if (!is_upkeep_signal)
      (void)MV_ARENA_PUSH(self->arena, self->overloads, row, status);
  }
  if (mv_finish(&rows))
    recognize_like(self, status);
  if (!mv_ok(status))
    self->overloads.count = 0;
  return mv_ok(status);
}

static const mv_function *find_function(mv_catalog *catalog, const char *name, int argument_count,
                                        mv_status *status) {
  live_catalog *self = (live_catalog *)catalog;
  if (!mv_ok(status) || !read_overloads(self, status))
    return nullptr;
  const overload *own = best_overload(self, name, argument_count, true);
  const overload *added = best_overload(self, name, argument_count, false);
  if (!added)
    return own ? &own->function : nullptr;
  mv_function *function = MV_NEW(self->arena, mv_function, 1, status);
  if (function) {
    *function = added->function;
    function->overrides = own != nullptr;
  }
  return function;
}

static bool trusts_schema(mv_catalog *catalog) {
  int trusted = 0;
  sqlite3_db_config(mv_database_handle(((live_catalog *)catalog)->database),
                    SQLITE_DBCONFIG_TRUSTED_SCHEMA, -1, &trusted);
  return trusted;
}

mv_catalog *mv_catalog_open(mv_database *database, mv_arena *arena, mv_status *status) {
  live_catalog *self = MV_NEW(arena, live_catalog, 1, status);
  if (!self)
    return nullptr;
  *self = (live_catalog){
      .base = {find_table, find_function, trusts_schema}, .database = database, .arena = arena};
  return &self->base;
}
