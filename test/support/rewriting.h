/* Checking rewritten queries against the originals, which plain SQLite answers. */
#ifndef TEST_SUPPORT_REWRITING_H
#define TEST_SUPPORT_REWRITING_H

#include "support/sql.h"

/* The result of mview_rewrite(). Release with sqlite3_free(). */
char *rewritten(sqlite3 *db, const char *sql);

/* Binds the value of an SQL expression. */
void bind_expression(sqlite3_stmt *statement, int parameter, const char *expression);

/* Any of several equal keys may stand for a group: 'a' or 'A' under NOCASE, and 1 or 1.0. */
enum { EXACTLY = 0, IN_ANY_CASE = 1, AS_ANY_NUMBER = 2 };

/* NULL if two statements have the same column names and parameters, and give the same rows in the
 * same order; else what differs. If the original fails, anything will do. Both are reset. */
const char *statements_differ(sqlite3_stmt *routed, sqlite3_stmt *original, int leeway);

/* The query is routed to the view (to any, if that is NULL), and gives what the original does.
 * `values` are its parameters, as SQL expressions with | between them. */
void assert_routed_with(sqlite3 *db, const char *view, const char *sql, const char *values);
void assert_routed(sqlite3 *db, const char *view, const char *sql);

/* The query comes back unchanged. Unless it is NULL, `reason` is part of one in mview_why. */
void assert_left_alone(sqlite3 *db, const char *reason, const char *sql);

/* The query is routed, and SQLite takes under a tenth of the steps that the original does, counting
 * those of every statement. So the partials were used. */
void assert_spares_rows(sqlite3 *db, const char *sql);

#endif
