/* How a window is split into pieces, shard by shard. */
#ifndef MV_ENGINE_EXPLAIN_H
#define MV_ENGINE_EXPLAIN_H

#include "engine/request.h"

/* Adds rows of [piece, time_from, time_to, shards, rows], in order of time. Times are rounded out
 * to the view's buckets, but not beyond the window. */
void mv_explain(mv_view *view, const mv_request *request, mv_stored_rows *rows, mv_status *status);

#endif
