/* An application's aggregate (mview.h) behind the aggregate interface. Its columns are those of
 * agg/cells.h, and each cell is what the application's `encode` wrote. */
#ifndef MV_AGG_REGISTERED_H
#define MV_AGG_REGISTERED_H

#include "agg/aggregate.h"
#include "mview.h"

typedef struct mv_registered {
  mv_partial_kind kind; /* first, so that a context's kind leads here */
  mv_aggregate aggregate;
  mview_aggregate callbacks;
  mv_arena names;
} mv_registered;

/* Checks and copies the definition. NULL on failure. Either way, the application's `destroy` is no
 * longer the caller's to call. */
mv_registered *mv_registered_make(const mview_aggregate *definition, mv_status *status);

void mv_registered_free(mv_registered *entry);

#endif
