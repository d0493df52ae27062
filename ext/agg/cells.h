/* The column form of every kind whose states are encoded one by one, with its `encode_cell` and
 * `decode_cell`. A cell of no bytes is the state of no rows, and is not decoded.
 *
 *   column = integers(ends) sized(the cells, end to end) */
#ifndef MV_AGG_CELLS_H
#define MV_AGG_CELLS_H

#include "agg/aggregate.h"

void mv_encode_cells(const mv_agg_context *context, void *states, const uint32_t *order,
                     size_t count, mv_buffer *out);
void mv_decode_cells(const mv_agg_context *context, mv_bytes column, size_t count,
                     const mv_gather *gather, void *states);

#endif
