/* Table-valued functions that work out all their rows in one call. */
#ifndef MV_API_TABLE_FUNCTION_H
#define MV_API_TABLE_FUNCTION_H

#include "api/virtual_table.h"
#include "engine/connection.h"
#include "engine/rows.h"

enum { MV_MAX_FUNCTION_ARGUMENTS = 4 };

typedef struct mv_function_call {
  mv_connection *connection;
  void *user;
  /* NULL where not given. Text is followed by a NUL. */
  mv_value arguments[MV_MAX_FUNCTION_ARGUMENTS];
  uint64_t columns_used; /* as sqlite3_index_info.colUsed */
  mv_stored_rows *rows;
  mv_arena *arena;   /* lasts as long as the rows */
  mv_status *status; /* a failure is reported as "mview: " and its message */
  const struct mv_table_function *function;
} mv_function_call;

typedef enum mv_function_rights {
  MV_FUNCTION_READS,    /* may be used in a stored view or trigger of a trusted schema */
  MV_FUNCTION_RUNS_SQL, /* prepares or runs SQL from its arguments: only in top-level SQL */
  MV_FUNCTION_WRITES    /* that too, and not while a statement that writes is running */
} mv_function_rights;

typedef struct mv_table_function {
  const char *name;
  const char *columns; /* as in CREATE TABLE, with no commas but those between columns */
  const char *arguments[MV_MAX_FUNCTION_ARGUMENTS]; /* their names, for messages */
  int required;                                     /* how many must be given and not NULL */
  mv_function_rights rights;
  void (*run)(mv_function_call *call);
} mv_table_function;

/* `function` must be static. `release`, which may be NULL, gets `user` when SQLite lets go of the
 * function, also on failure. */
int mv_register_table_function(mv_connection *connection, const mv_table_function *function,
                               void *user, void (*release)(void *));

/* An argument that must be text or NULL, as a C string or NULL. */
const char *mv_text_argument(mv_function_call *call, int index);

#endif
