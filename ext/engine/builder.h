/* Makes a block of partials from a range of raw rows. */
#ifndef MV_ENGINE_BUILDER_H
#define MV_ENGINE_BUILDER_H

#include "engine/view.h"
#include "plan/window.h"

typedef struct mv_builder mv_builder;

typedef struct mv_built {
  mv_bytes block; /* empty if no row passed WHERE */
  mv_time_span span;
  int64_t cell_count;
} mv_built;

/* The window whose slots are the view's finest buckets. */
mv_window mv_building_window(const mv_view *view, mv_grain grain);

/* With `retire_before`, it makes blocks of history instead of shards: only of the rows before that
 * instant, without zones, and with buckets that reach to their nominal ends. NULL on failure. */
mv_builder *mv_builder_open(mv_view *view, const mv_instant *retire_before, mv_status *status);

/* As for a shard, but the buckets are the slicer's slots. */
mv_builder *mv_builder_open_sliced(mv_view *view, mv_slicer *slicer, mv_status *status);

/* The result is valid until the builder's next use. */
mv_built mv_build(mv_builder *self, mv_range range);

/* Accepts NULL. */
void mv_builder_close(mv_builder *self);

#endif
