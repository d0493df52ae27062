/* Merges the blocks below a tier into one with coarser buckets. */
#ifndef MV_ENGINE_TIER_H
#define MV_ENGINE_TIER_H

#include "engine/view.h"
#include "plan/slicer.h"

/* Appends the block of a tier over these current children, or nothing if it would not be much
 * smaller than they are. The buckets are the slots of `slicer`, or chosen here if that is NULL. */
void mv_put_tier(mv_buffer *block, mv_view *view, const mv_block_store *store,
                 const mv_entries *children, mv_slicer *slicer, mv_status *status);

#endif
