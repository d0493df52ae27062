/* Each kind of state as a JSON object, for export. */
#ifndef MV_AGG_DESCRIBE_H
#define MV_AGG_DESCRIBE_H

#include "agg/aggregate.h"

typedef void mv_describer(const mv_agg_context *context, void *state, mv_buffer *out);

mv_describer mv_describe_count, mv_describe_sum, mv_describe_extreme, mv_describe_arg_extreme;

#endif
