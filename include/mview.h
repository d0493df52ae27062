/* mview: real-time materialized views for SQLite.
 *
 * Views are created, queried and managed in SQL. This header is for what SQL cannot do. Functions
 * return SQLite result codes. */
#ifndef MVIEW_H
#define MVIEW_H

#include <sqlite3.h>
#include <stddef.h>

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

/* A value that an application's aggregate receives or returns. */
typedef struct mview_value {
  int type;              /* SQLITE_NULL, SQLITE_INTEGER, SQLITE_FLOAT, SQLITE_TEXT or SQLITE_BLOB */
  sqlite3_int64 integer; /* of an integer */
  double real;           /* of a float; in an argument, of an integer too */
  const void *bytes;     /* of a blob, or of text, which is UTF-8 with no terminator */
  size_t size;
} mview_value;

/* One call of an aggregate's callback. It is valid during that call. */
typedef struct mview_call {
  void *user; /* as it was registered */

  /* For `encode`: appends to the state's bytes. */
  void (*write)(struct mview_call *call, const void *bytes, size_t size);

  /* For `finalize`: sets the result, and copies its bytes. Without a call, the result is NULL. */
  void (*result)(struct mview_call *call, mview_value value);

  /* A callback that fails may point this at a message that outlives its return. */
  const char *error;
} mview_call;

/* An aggregate whose states merge, so that views can keep it.
 *
 * mview owns the states. Each starts as `state_size` zero bytes, which must stand for no rows; it
 * is aligned to eight bytes, and may be moved with memcpy. The result must depend only on the rows,
 * not on their order or on how they were split, and the callbacks must have no side effects: SQL
 * stored in a database can call them. They return SQLITE_OK, or a code that fails the statement. */
typedef struct mview_aggregate {
  const char *name;
  int argument_count; /* 0 to 8 */
  int version;        /* change it when stored states change their bytes or their meaning */
  size_t state_size;  /* up to 1 MB */

  /* Adds a row, NULL arguments included. Their bytes are valid during the call. */
  int (*step)(mview_call *call, void *state, const mview_value *arguments);
  int (*merge)(mview_call *call, void *into, const void *from);

  /* To and from the bytes that are stored. `decode` fills a state of zeros, and must check its
   * input, which comes from a file; it returns SQLITE_CORRUPT for bytes that `encode` cannot have
   * written. No bytes at all stand for no rows, and are not decoded. Leave both NULL to store the
   * state as it is in memory, if it holds no pointer and any bytes are safe in it. */
  int (*encode)(mview_call *call, const void *state);
  int (*decode)(mview_call *call, void *state, const void *bytes, size_t size);

  int (*finalize)(mview_call *call, const void *state);

  /* Frees what a state points to, also after a callback has failed on it. May be NULL. */
  void (*release)(void *user, void *state);

  void *user;
  void (*destroy)(void *user); /* when the connection closes, or registering fails; may be NULL */
} mview_aggregate;

/* Adds an aggregate to a connection that has mview, for views and, unless the connection already
 * has a function of that name, for plain SQL. It copies `aggregate` and its name. Registering the
 * same name and argument count again replaces the aggregate; that returns SQLITE_BUSY while a
 * statement runs. `error` is as in sqlite3_mview_init(). */
MVIEW_API int mview_register_aggregate(sqlite3 *db, const mview_aggregate *aggregate, char **error);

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
