#include "store/database.h"

#include "base/hash.h"

#include <stdarg.h>

/* sqlite3_close() refuses while any statement is prepared, and the only thing that it does first is
 * to disconnect virtual tables. So the cache fills only while this eponymous table is connected,
 * and empties when it is disconnected. No cached statement names it, so none keeps it alive. */
#define ANCHOR "mview_anchor"

enum { CACHE_SIZE = 192 };

struct mv_cached_statement {
  sqlite3_stmt *handle; /* NULL in a free entry */
  uint64_t last_use;
  bool busy;
  bool orphaned;  /* the cache was emptied while it was busy */
  int reprepared; /* SQLite's count of that, when `epoch` was given out */
  uint64_t epoch;
};

struct mv_database {
  sqlite3 *handle;
  int references; /* the owner's and the module's */
  bool anchored;
  bool known_utf8; /* until some schema's epoch moves */
  uint64_t clock;
  uint64_t failures_outside_writing;
  size_t used;
  uint64_t hashes[CACHE_SIZE];
  struct mv_cached_statement entries[CACHE_SIZE];
};

typedef struct anchor_table {
  sqlite3_vtab base;
  mv_database *database;
} anchor_table;

static int anchor_connect(sqlite3 *handle, void *database, int, const char *const *,
                          sqlite3_vtab **table, char **) {
  int code = sqlite3_declare_vtab(handle, "CREATE TABLE x(nothing_here)");
  if (code != SQLITE_OK)
    return code;
  anchor_table *anchor = sqlite3_malloc(sizeof *anchor);
  if (!anchor)
    return SQLITE_NOMEM;
  *anchor = (anchor_table){.database = database};
  anchor->database->anchored = true;
  *table = &anchor->base;
  return SQLITE_OK;
}

static int anchor_disconnect(sqlite3_vtab *table) {
  mv_database *database = ((anchor_table *)table)->database;
  database->anchored = false;
  for (size_t i = 0; i < database->used; i++) {
    struct mv_cached_statement *entry = &database->entries[i];
    entry->orphaned = entry->busy;
    if (!entry->busy) {
      sqlite3_stmt *handle = entry->handle;
      *entry = (struct mv_cached_statement){};
      sqlite3_finalize(handle);
    }
  }
  sqlite3_free(table);
  return SQLITE_OK;
}

/* Naming the table connects it; no plan for reading it is ever offered. */
static int anchor_best_index(sqlite3_vtab *, sqlite3_index_info *) {
  return SQLITE_CONSTRAINT;
}

static const sqlite3_module anchor_module = {
    .xConnect = anchor_connect, .xBestIndex = anchor_best_index, .xDisconnect = anchor_disconnect};

#define JOB "mview_job"

typedef struct pending_job {
  mv_job *run;
  void *context;
  mv_status *status;
} pending_job;

static void run_job(sqlite3_context *call, int, sqlite3_value **argv) {
  const pending_job *job = sqlite3_value_pointer(argv[0], JOB);
  if (!job)
    return;
  job->run(job->context, job->status);
  if (!mv_ok(job->status))
    sqlite3_result_error_code(call, job->status->code);
}

static void release(void *pointer) {
  mv_database *database = pointer;
  if (database && --database->references == 0)
    sqlite3_free(database);
}

mv_database *mv_database_open(sqlite3 *handle, mv_status *status) {
  mv_database *database = mv_allocate(sizeof *database, status);
  if (!database)
    return nullptr;
  database->handle = handle;
  database->references = 2;
  int code = sqlite3_create_module_v2(handle, ANCHOR, &anchor_module, database, release);
  if (code == SQLITE_OK)
    code = sqlite3_create_function(handle, JOB, 1, SQLITE_UTF8 | SQLITE_DIRECTONLY, nullptr,
                                   run_job, nullptr, nullptr);
  if (code == SQLITE_OK)
    return database;
  mv_fail_sqlite(handle, code, status);
  release(database);
  return nullptr;
}

void mv_database_free(mv_database *database) {
  release(database);
}

sqlite3 *mv_database_handle(const mv_database *database) {
  return database->handle;
}

bool mv_fail_sqlite(sqlite3 *handle, int code, mv_status *status) {
  if ((code & 0xff) == SQLITE_NOMEM)
    return mv_fail_memory(status);
  return mv_fail_code(status, code, "%s", sqlite3_errmsg(handle));
}

static bool fail_running(mv_database *database, sqlite3 *handle, int code, mv_status *status) {
  if (database && sqlite3_txn_state(handle, nullptr) != SQLITE_TXN_WRITE)
    database->failures_outside_writing++;
  return mv_fail_sqlite(handle, code, status);
}

uint64_t mv_database_rollbacks(const mv_database *database) {
  return database->failures_outside_writing;
}

/* A free entry, or the idle one that was used longest ago. NULL if nothing may be cached. */
static struct mv_cached_statement *make_room(mv_database *database, mv_status *status) {
  if (!database->anchored) {
    sqlite3_stmt *probe = nullptr;
    int code =
        sqlite3_prepare_v2(database->handle, "PRAGMA table_info(" ANCHOR ")", -1, &probe, nullptr);
    if (code == SQLITE_NOMEM)
      mv_fail_memory(status);
    sqlite3_finalize(probe);
    if (!database->anchored)
      return nullptr;
  }
  if (database->used < CACHE_SIZE)
    return &database->entries[database->used++];
  struct mv_cached_statement *oldest = nullptr;
  for (size_t i = 0; i < CACHE_SIZE; i++) {
    struct mv_cached_statement *entry = &database->entries[i];
    if (!entry->busy && (!oldest || entry->last_use < oldest->last_use))
      oldest = entry;
  }
  return oldest;
}

static mv_statement lend(mv_database *database, struct mv_cached_statement *entry,
                         mv_status *status) {
  entry->busy = true;
  entry->last_use = ++database->clock;
  return (mv_statement){entry->handle, entry, status, database};
}

mv_statement mv_prepare_text(mv_database *database, mv_status *status, const char *sql) {
  mv_statement statement = {.status = status, .database = database};
  if (!mv_ok(status))
    return statement;
  uint64_t hash = mv_hash_text(0, sql);
  for (size_t i = 0; i < database->used; i++) {
    struct mv_cached_statement *entry = &database->entries[i];
    if (database->hashes[i] == hash && entry->handle && !entry->busy &&
        strcmp(sqlite3_sql(entry->handle), sql) == 0)
      return lend(database, entry, status);
  }
  int code = sqlite3_prepare_v3(database->handle, sql, -1, SQLITE_PREPARE_PERSISTENT,
                                &statement.handle, nullptr);
  if (code != SQLITE_OK) {
    mv_fail_sqlite(database->handle, code, status);
    return statement;
  }
  struct mv_cached_statement *entry = make_room(database, status);
  if (!entry)
    return statement;
  sqlite3_stmt *evicted = entry->handle;
  *entry = (struct mv_cached_statement){.handle = statement.handle};
  database->hashes[entry - database->entries] = hash;
  statement = lend(database, entry, status);
  sqlite3_finalize(evicted);
  return statement;
}

mv_statement mv_prepare(mv_database *database, mv_status *status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *sql = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  if (!sql)
    mv_fail_memory(status);
  mv_statement statement = mv_prepare_text(database, status, sql);
  sqlite3_free(sql);
  return statement;
}

void mv_bind(mv_statement *statement, int parameter, mv_value value) {
  if (!mv_ok(statement->status) || parameter > sqlite3_bind_parameter_count(statement->handle))
    return;
  int code = mv_value_bind(statement->handle, parameter, &value);
  if (code != SQLITE_OK)
    mv_fail_sqlite(sqlite3_db_handle(statement->handle), code, statement->status);
}

bool mv_step(mv_statement *statement) {
  if (!mv_ok(statement->status))
    return false;
  int code = sqlite3_step(statement->handle);
  if (code != SQLITE_ROW && code != SQLITE_DONE)
    fail_running(statement->database, sqlite3_db_handle(statement->handle), code,
                 statement->status);
  return code == SQLITE_ROW;
}

mv_value mv_column_value(mv_statement *statement, int column) {
  mv_value value;
  if (mv_value_read(sqlite3_column_value(statement->handle, column), &value))
    return value;
  mv_fail_memory(statement->status);
  return (mv_value){};
}

int64_t mv_column_integer(mv_statement *statement, int column) {
  return sqlite3_column_int64(statement->handle, column);
}

const char *mv_column_string(mv_statement *statement, int column, mv_arena *arena) {
  if (sqlite3_column_type(statement->handle, column) == SQLITE_NULL)
    return nullptr;
  const char *text = (const char *)sqlite3_column_text(statement->handle, column);
  if (text)
    return mv_arena_copy(arena, text, strlen(text), statement->status);
  mv_fail_memory(statement->status);
  return nullptr;
}

bool mv_finish(mv_statement *statement) {
  struct mv_cached_statement *entry = statement->entry;
  if (entry && !entry->orphaned) {
    sqlite3_reset(statement->handle);
    sqlite3_clear_bindings(statement->handle);
    entry->busy = false;
  } else {
    sqlite3_finalize(statement->handle);
    if (entry)
      *entry = (struct mv_cached_statement){};
  }
  *statement = (mv_statement){.status = statement->status};
  return mv_ok(statement->status);
}

bool mv_discard(mv_statement *statement) {
  if (statement->entry)
    statement->entry->orphaned = true;
  return mv_finish(statement);
}

bool mv_run(mv_statement *statement) {
  while (mv_step(statement)) {
  }
  return mv_finish(statement);
}

bool mv_execute(mv_database *database, mv_status *status, const char *format, ...) {
  if (!mv_ok(status))
    return false;
  va_list arguments;
  va_start(arguments, format);
  char *sql = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  int code = sql ? sqlite3_exec(database->handle, sql, nullptr, nullptr, nullptr) : SQLITE_NOMEM;
  sqlite3_free(sql);
  return code == SQLITE_OK || fail_running(database, database->handle, code, status);
}

/* SQLite prepares a statement again after exactly the events that matter here. The schema's own
 * version number would not do: it repeats after a rollback. */
uint64_t mv_schema_epoch(mv_database *database, const char *schema, mv_status *status) {
  mv_statement probe =
      mv_prepare(database, status, "SELECT 1 FROM \"%w\".sqlite_master WHERE 0", schema);
  mv_step(&probe);
  uint64_t epoch = ++database->clock;
  if (probe.entry) {
    int reprepared = sqlite3_stmt_status(probe.handle, SQLITE_STMTSTATUS_REPREPARE, 0);
    if (!probe.entry->epoch || probe.entry->reprepared != reprepared) {
      probe.entry->epoch = epoch;
      database->known_utf8 = false;
    }
    probe.entry->reprepared = reprepared;
    epoch = probe.entry->epoch;
  }
  return mv_finish(&probe) ? epoch : 0;
}

int mv_database_encoding(mv_database *database, mv_status *status) {
  if (database->known_utf8)
    return SQLITE_UTF8;
  mv_statement probe = mv_prepare_text(database, status, "SELECT CAST('a' AS BLOB)");
  mv_value letter = mv_step(&probe) ? mv_column_value(&probe, 0) : (mv_value){};
  int encoding = letter.size < 2 ? SQLITE_UTF8 : letter.data[0] ? SQLITE_UTF16LE : SQLITE_UTF16BE;
  database->known_utf8 = mv_finish(&probe) && encoding == SQLITE_UTF8;
  return encoding;
}

bool mv_database_is_writing(const mv_database *database) {
  for (sqlite3_stmt *statement = sqlite3_next_stmt(database->handle, nullptr); statement;
       statement = sqlite3_next_stmt(database->handle, statement)) {
    if (sqlite3_stmt_busy(statement) && !sqlite3_stmt_readonly(statement))
      return true;
  }
  return false;
}

/* The job runs inside a statement that would write, and SQLite undoes a statement that fails. A
 * savepoint would not do: after an interrupt, or out of memory, nothing can roll it back. */
bool mv_atomically(mv_database *database, const char *schema, const char *table, mv_job *job,
                   void *context, mv_status *status) {
  sqlite3_int64 last_rowid = sqlite3_last_insert_rowid(database->handle);
  pending_job pending = {job, context, status};
  mv_statement statement =
      mv_prepare(database, status, "INSERT INTO \"%w\".\"%w\"(rowid) SELECT 0 WHERE " JOB "(?1)",
                 schema, table);
  if (mv_ok(status))
    sqlite3_bind_pointer(statement.handle, 1, &pending, JOB, nullptr);
  mv_run(&statement);
  sqlite3_set_last_insert_rowid(database->handle, last_rowid);
  return mv_ok(status);
}
