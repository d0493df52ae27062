/* Compares a view's partials with its base table. */
#ifndef MV_ENGINE_CHECK_H
#define MV_ENGINE_CHECK_H

#include "engine/view.h"

typedef enum mv_check_depth {
  MV_CHECK_BLOCKS,   /* their checksums only */
  MV_CHECK_PARTIALS, /* and what they hold */
  MV_CHECK_TRUST     /* and why the view reads raw, if it does, although its answers are right */
} mv_check_depth;

/* Says what is wrong, in the arena. */
mv_names mv_check(mv_view *view, mv_check_depth depth, mv_arena *arena, mv_status *status);

#endif
