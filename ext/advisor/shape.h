/* The shape of a query: its text without comments, and with parameters in place of its values.
 *
 *   SELECT ts / 60, sum(v) FROM t WHERE k IN ('a', 'b') AND ts > 1700000000 GROUP BY 1
 *   SELECT ts / 60 , sum ( v ) FROM t WHERE k IN ( :_1 ) AND ts > :_2 GROUP BY 1
 *
 * A literal stays only where a view's definition would need it: a scale or a bucket's width, an
 * ordinal, a date format or modifier, a JSON path, a position in a string, and a number in an
 * aggregate or in CASE. Equal values get one parameter, so equal expressions stay equal. It works
 * on tokens alone, because every query that the rewriter sees pays for it. */
#ifndef MV_ADVISOR_SHAPE_H
#define MV_ADVISOR_SHAPE_H

#include "agg/aggregate.h"

enum { MV_MAX_SHAPE_BYTES = 8192 };

/* Appends the shape of the first statement, if that is a query that aggregates. Returns false if it
 * is not, or if the shape would be too long; what was appended is then of no use. */
bool mv_put_shape(mv_buffer *out, const char *sql, const mv_registry *registry);

#endif
