/* The virtual table module `mview`. Its life cycle is in view_table.c, its planning in view_plan.c
 * and its reading in view_cursor.c. */
#ifndef MV_API_VIEW_TABLE_H
#define MV_API_VIEW_TABLE_H

#include "engine/request.h"

int mv_register_views(mv_connection *connection);

typedef struct mv_view_table {
  sqlite3_vtab base;
  mv_connection *connection;
  mv_arena arena;
  const char *schema, *name;
  const char *declaration; /* as SQLite was told */
  uint64_t names;          /* a hash of the outputs' names; 0 if the view had a fault */
  int first_output;        /* among the columns */
  int *order;  /* each output's place in the order of the rows, or -1; NULL if none has one */
  bool sorted; /* the rows do come in that order */
  bool buckets_always; /* the definition has its own grain */
} mv_view_table;

uint64_t mv_output_names(const mv_definition *definition);

/* Reports a failure under the view's name, and clears the status. Returns the code. */
int mv_view_table_fail(mv_view_table *table, mv_status *status);

/* The same if there is a failure. */
static inline int mv_view_table_report(mv_view_table *table, mv_status *status) {
  return mv_ok(status) ? SQLITE_OK : mv_view_table_fail(table, status);
}

int mv_view_best_index(sqlite3_vtab *base, sqlite3_index_info *plan);

/* What xFilter is handed, as a request that lives in the arena. */
bool mv_view_plan_read(const mv_view_table *table, int flags, const char *plan,
                       sqlite3_value **argv, mv_request *request, mv_arena *arena,
                       mv_status *status);

int mv_view_cursor_open(sqlite3_vtab *table, sqlite3_vtab_cursor **result);
int mv_view_cursor_close(sqlite3_vtab_cursor *base);
int mv_view_cursor_filter(sqlite3_vtab_cursor *base, int flags, const char *plan, int argc,
                          sqlite3_value **argv);
int mv_view_cursor_next(sqlite3_vtab_cursor *base);
int mv_view_cursor_eof(sqlite3_vtab_cursor *cursor);
int mv_view_cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column);
int mv_view_cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid);

#endif
