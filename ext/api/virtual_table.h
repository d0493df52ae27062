/* What mview's read-only virtual tables have in common. A table-valued function's arguments are
 * hidden columns, after those of its rows. */
#ifndef MV_API_VIRTUAL_TABLE_H
#define MV_API_VIRTUAL_TABLE_H

#include "base/buffer.h"

typedef struct mv_virtual_table {
  sqlite3_vtab base;
  void *owner;               /* the module's user data */
  int width, argument_count; /* of its rows, and of a call */
  bool direct_only;          /* no stored view or trigger may use it */
  double cost;
  sqlite3_int64 rows;                         /* the planner's estimates */
  size_t cursor_size;                         /* a cursor starts as zeros */
  void (*clear)(sqlite3_vtab_cursor *cursor); /* releases what a cursor holds; may be NULL */
} mv_virtual_table;

/* For xConnect: declares the columns, as CREATE TABLE lists them, and makes a copy of `table`.
 * Frees the buffer. */
int mv_virtual_connect(sqlite3 *db, const mv_virtual_table *table, mv_buffer *columns,
                       sqlite3_vtab **result);

/* Methods as they stand. In xFilter, idxNum has a bit for each argument that is given, and the
 * values are those, in order. */
int mv_virtual_best_index(sqlite3_vtab *base, sqlite3_index_info *plan);
int mv_virtual_disconnect(sqlite3_vtab *base);
int mv_virtual_open(sqlite3_vtab *base, sqlite3_vtab_cursor **result);
int mv_virtual_close(sqlite3_vtab_cursor *cursor);

#define MV_VIRTUAL_METHODS                                                                         \
  .xDisconnect = mv_virtual_disconnect, .xOpen = mv_virtual_open, .xClose = mv_virtual_close

static inline const mv_virtual_table *mv_table_of_cursor(const sqlite3_vtab_cursor *cursor) {
  return (const mv_virtual_table *)cursor->pVtab;
}

/* Reports a failure through a virtual table, as "mview: " and the message, and clears the status.
 * Returns the code. */
int mv_report(char **error, mv_status *status);

#endif
