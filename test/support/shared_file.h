/* A database file that two programs use, of which only one has the extension. It holds the table
 * t, with the columns ts, k, v and u among others and forty rows, and the view m, fully built. */
#ifndef TEST_SUPPORT_SHARED_FILE_H
#define TEST_SUPPORT_SHARED_FILE_H

#include "support/sql.h"

typedef struct shared_file {
  const char *path;
  sqlite3 *loaded, *plain;
} shared_file;

/* `shape` is what follows the table's name in CREATE TABLE, and may go on with more statements. */
shared_file shared_file_open(const char *shape);
void shared_file_close(shared_file *file);

/* On this connection, m equals its SELECT on t: whole, and over a window. */
void assert_view_exact(sqlite3 *db);

/* And it is neither broken nor wholly read raw. */
void assert_view_trusted(sqlite3 *db);

/* It is exact although mview_list has a problem with this fragment, and a refresh heals it. */
void assert_view_heals(sqlite3 *db, const char *fragment);

#endif
