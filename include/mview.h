/* mview: real-time materialized views for SQLite.
 *
 * Views are created, queried and managed in SQL. This header is for what SQL cannot do. Functions
 * return SQLite result codes. */
#ifndef MVIEW_H
#define MVIEW_H

#include <sqlite3.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MVIEW_VERSION "0.1.0"

#ifndef MVIEW_API
#if defined(_WIN32)
#define MVIEW_API __declspec(dllexport)
#else
#define MVIEW_API __attribute__((visibility("default")))
#endif
#endif

/* Adds mview to a connection. Pass it to sqlite3_auto_extension(), or call it with NULL for `api`
 * where mview is linked statically. Calling it again does nothing. On failure, `*error` (unless
 * `error` is NULL) is a message to release with sqlite3_free(). */
MVIEW_API int sqlite3_mview_init(sqlite3 *db, char **error, const sqlite3_api_routines *api);

/* sqlite3_prepare_v3(), except that a query that some view can answer is routed to it. */
MVIEW_API int mview_prepare(sqlite3 *db, const char *sql, int size, unsigned int flags,
                            sqlite3_stmt **statement, const char **tail);

/* Background upkeep of every view in one database file, for writers that have not loaded mview. */
typedef struct mview_supervisor mview_supervisor;

typedef struct mview_supervisor_options {
  int interval_ms; /* between looks at an idle database; 0 means 100 */

  /* Runs once on the supervisor's own connection, before it starts: the place to register the
   * functions, collations and aggregates that definitions use. May be NULL. */
  int (*setup)(sqlite3 *db, void *user);

  /* Called on the supervisor's thread after it has worked on a view. `error` is NULL, or why the
   * view could not be kept up; `view` is NULL if that concerns the whole database. Both are valid
   * during the call. May be NULL. */
  void (*report)(void *user, const char *view, sqlite3_int64 shards_built,
                 sqlite3_int64 shards_left, const char *error);
  void *user;
} mview_supervisor_options;

/* Opens the existing database at `path` and starts a thread on it. `options` may be NULL. `error`
 * is as in sqlite3_mview_init(). */
MVIEW_API int mview_supervisor_start(const char *path, const mview_supervisor_options *options,
                                     mview_supervisor **supervisor, char **error);

/* Stops the thread, waits for it, and releases the supervisor. Accepts NULL. */
MVIEW_API void mview_supervisor_stop(mview_supervisor *supervisor);

#ifdef __cplusplus
}
#endif

#endif
