/* Running SQL in tests. Each function fails the test on an error that it does not expect. SQL is
 * given as a sqlite3_mprintf format, so a literal % is written %%. */
#ifndef TEST_SUPPORT_SQL_H
#define TEST_SUPPORT_SQL_H

#include "support/testing.h"

#include <sqlite3.h>

/* A connection with and without the extension. The path may be a URI. */
sqlite3 *open_loaded(const char *path);
sqlite3 *open_plain(const char *path);

/* Fails if a statement is left open. */
void close_database(sqlite3 *db);

/* The path of a database that does not exist yet, in a folder that is removed at exit. */
const char *scratch_path(const char *name);

void run(sqlite3 *db, const char *format, ...);
int64_t query_integer(sqlite3 *db, const char *format, ...);

/* The rows as text: "1|2.5|'a'|NULL;..." with no ; at the end. Release with sqlite3_free(). */
char *query_text(sqlite3 *db, const char *format, ...);

void assert_rows(sqlite3 *db, const char *expected, const char *format, ...);

/* The SQL fails, with `fragment` in its message. */
void assert_error(sqlite3 *db, const char *fragment, const char *format, ...);

/* The same values and types in the same order; reals may differ in their last digits. */
void assert_same_rows(sqlite3 *db, const char *sql, const char *oracle);

/* Some of the view's rows come from partials. */
void assert_partials_used(sqlite3 *db, const char *view);

#endif
