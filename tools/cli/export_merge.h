/* The query that merges an export into the view's result.
 *
 *   partials -> cells (with `grp`, the group) -> merged, and of_NAME for each partial that needs
 *   rows of its own -> joined on `grp`
 *
 * A result column must have one type, so the query is written for the types that the folder holds.
 * It fails, with a message, on partials of another type or definition that arrive later. */
#ifndef CLI_EXPORT_MERGE_H
#define CLI_EXPORT_MERGE_H

#include "export_formulas.h"
#include "export_layout.h"

/* Release with sqlite3_free(). */
char *export_merge_sql(export_layout *layout, export_engine engine);

/* The columns and clauses of the view that the query leaves out, on one line; "" if none. */
char *export_left_out(const export_layout *layout);

#endif
