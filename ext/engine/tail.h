/* Partials of the tail, in memory. Nothing stored tells which times the tail holds, so every query
 * must read it. A dashboard asks many between two writes, and from the second on they share one
 * reading. */
#ifndef MV_ENGINE_TAIL_H
#define MV_ENGINE_TAIL_H

#include "engine/view.h"

/* The state's root and, if the database has not changed since the last call, one more shard for the
 * rows of the tail, whose block is in the connection's cache. The result lives in the arena. */
mv_entries mv_root_with_tail(mv_view *view, const mv_state *state, mv_arena *arena,
                             mv_status *status);

void mv_tail_free(mv_view *view);

#endif
