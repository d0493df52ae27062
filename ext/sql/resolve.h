/* Ties every name of a statement to what SQLite would tie it to.
 *
 * - A source becomes a CTE, a table, an SQL view (parsed and resolved in its turn) or a function.
 * - Stars become columns, and USING and NATURAL become ON.
 * - A name is a column of the nearest FROM, or else an alias of that core's results (though not
 *   within those results), or else the same in the next select out. A whole term of ORDER BY is an
 *   alias first. Aliases and ordinals become copies of their results.
 * - What is left is TRUE, FALSE, a string in double quotes, or an error that names it.
 *
 * Functions are not looked up. Where the answer would depend on columns that the catalog does not
 * know, it fails rather than guess. Two readings are approximate, so look at the source's kind and
 * join before relying on them: a column that a FULL JOIN shares is its left one, and a column of a
 * compound has the typing of the first arm. */
#ifndef MV_SQL_RESOLVE_H
#define MV_SQL_RESOLVE_H

#include "sql/tree.h"

typedef struct mv_resolution {
  mv_catalog *catalog;
  const char *schema; /* of tables that are written without one; NULL searches as SQLite does */

  /* Tables are in `schema` whatever is written, as the file may be attached under a new name. */
  bool ignores_schemas;

  /* For a table or one of its columns that is gone as written. May be NULL. */
  const mv_renames *renames;
} mv_resolution;

/* After a failure the tree is of no use. */
bool mv_resolve(mv_query *statement, const mv_resolution *resolution, mv_arena *arena,
                mv_status *status);

/* The column of a resolved source with this name, as mv_expr.column has it. */
bool mv_source_find(const mv_from *source, const char *name, const mv_renames *renames,
                    int *column);

/* `name`, or else `name:1`, `name:2`..., as SQLite names the columns of a view. It is added to
 * `taken`. NULL on failure. */
const char *mv_unique_name(mv_name_list *taken, const char *name, mv_arena *arena,
                           mv_status *status);

#endif
