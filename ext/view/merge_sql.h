/* SQL that aggregates cells again, after a join or under fewer keys. Each call prints as a primary
 * with the call's value, though not its collation. Whatever else is needed (a FILTER, a lookup's
 * columns, a fraction) goes through the printer, whose substitution turns keys into columns. */
#ifndef MV_VIEW_MERGE_SQL_H
#define MV_VIEW_MERGE_SQL_H

#include "sql/print.h"
#include "view/aggregation.h"

/* Whether a cell must give this call its encoded state (a measure without an aggregate), and not
 * its finished value. Sums do: a cell's may overflow or round where the whole does not. */
bool mv_merges_as_state(const mv_aggregate_call *call);

/* The call, from the column that holds its value or state in each cell. `filter` is the part of
 * its FILTER that the partial has not applied, or NULL. */
void mv_print_merged(const mv_printer *printer, const mv_aggregate_call *call, const char *column,
                     const mv_expr *filter);

/* Whether the call gives the same however often each row is repeated. */
bool mv_ignores_repeats(const mv_aggregate_call *call);

/* The call on keys or lookup columns, where a cell stands for as many rows as `count_column` says.
 * That may be NULL if the call ignores repeats. */
void mv_print_repeated(const mv_printer *printer, const mv_aggregate_call *call,
                       const char *count_column);

/* The joins that follow the cells in FROM, and then WHERE with the residual, if there is one. The
 * lookups must be tables. They get their schemas, and the printer's labels as aliases. */
void mv_print_lookups(const mv_printer *printer, const mv_aggregation *aggregation);

#endif
