/* SQLite's SELECT, from text to a tree. The parser finds structure and judges nothing else, so
 * SQLite may still refuse what it accepts. Text that is no SELECT, and text past a limit of tree.h,
 * fails with SQLITE_ERROR. The text must outlive the tree. */
#ifndef MV_SQL_PARSE_H
#define MV_SQL_PARSE_H

#include "sql/tree.h"

/* The first statement of the text. NULL on failure. */
mv_query *mv_parse(const char *sql, mv_arena *arena, mv_status *status);

/* Whether nothing but semicolons, spaces and comments is left. */
bool mv_is_blank(const char *sql);

/* A CREATE VIEW statement, as the CTE that would mean the same. NULL on failure. */
mv_cte *mv_parse_view(const char *sql, mv_arena *arena, mv_status *status);

#endif
