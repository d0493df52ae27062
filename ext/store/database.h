/* Running statements on the user's connection, with a cache of prepared ones. */
#ifndef MV_STORE_DATABASE_H
#define MV_STORE_DATABASE_H

#include "base/value.h"

typedef struct mv_database mv_database;

/* Registers the module that ties the cache's life to the connection's. NULL on failure. */
mv_database *mv_database_open(sqlite3 *handle, mv_status *status);
void mv_database_free(mv_database *database);
sqlite3 *mv_database_handle(const mv_database *database);

/* A statement in use. Every function accepts one that failed to prepare, and does nothing once the
 * status is bad, so a whole use needs one check: the result of mv_finish(). */
typedef struct mv_statement {
  sqlite3_stmt *handle;
  struct mv_cached_statement *entry;
  mv_status *status;
  mv_database *database; /* NULL if the caller has prepared it */
} mv_statement;

/* From the cache if it is there and idle. */
mv_statement mv_prepare_text(mv_database *database, mv_status *status, const char *sql);

/* The format is sqlite3_mprintf's. */
mv_statement mv_prepare(mv_database *database, mv_status *status, const char *format, ...);

/* Parameters that the statement lacks are ignored. */
void mv_bind(mv_statement *statement, int parameter, mv_value value);

/* Whether there is a row. */
bool mv_step(mv_statement *statement);

/* Valid until the next step. */
mv_value mv_column_value(mv_statement *statement, int column);
int64_t mv_column_integer(mv_statement *statement, int column);

/* A copy in the arena, or NULL for NULL. */
const char *mv_column_string(mv_statement *statement, int column, mv_arena *arena);

/* Gives the statement back. Returns whether the status is good. */
bool mv_finish(mv_statement *statement);

/* The same for one that is not worth its place in the cache. */
bool mv_discard(mv_statement *statement);

/* Steps to the end, and finishes. */
bool mv_run(mv_statement *statement);

/* Runs statements that are not worth keeping, such as DDL. */
bool mv_execute(mv_database *database, mv_status *status, const char *format, ...);

/* Records the connection's last error. Returns false. */
bool mv_fail_sqlite(sqlite3 *handle, int code, mv_status *status);

/* A number that changes whenever the schema may have: DDL on any connection, a rollback of DDL,
 * VACUUM, a redefined function or collation, a changed flag pragma. Zero on failure. */
uint64_t mv_schema_epoch(mv_database *database, const char *schema, mv_status *status);

/* SQLITE_UTF8, SQLITE_UTF16LE or SQLITE_UTF16BE. */
int mv_database_encoding(mv_database *database, mv_status *status);

static inline bool mv_database_is_utf8(mv_database *database, mv_status *status) {
  return mv_database_encoding(database, status) == SQLITE_UTF8;
}

/* Goes up when a statement fails and leaves no write transaction. If there was one, SQLite has
 * rolled it back, and nothing else shows that once a later write has begun another. */
uint64_t mv_database_rollbacks(const mv_database *database);

/* Whether a statement that writes is running on the connection. */
bool mv_database_is_writing(const mv_database *database);

/* Runs `job` all or nothing, within the caller's transaction if there is one: its writes to
 * `schema` are kept if it leaves the status good. `table` is any rowid table or view of ours in
 * that schema, which stays as it is. Calls nest, to cover several schemas. */
typedef void mv_job(void *context, mv_status *status);
bool mv_atomically(mv_database *database, const char *schema, const char *table, mv_job *job,
                   void *context, mv_status *status);

#endif
