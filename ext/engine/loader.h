/* The half of a splitter's sink that loads blocks. A sink starts with one, and adds the rest. */
#ifndef MV_ENGINE_LOADER_H
#define MV_ENGINE_LOADER_H

#include "plan/split.h"
#include "store/blocks.h"

typedef struct mv_loader {
  mv_split_sink sink;
  mv_block_store store;
  mv_status *status;
  mv_block *pinned[MV_MAX_LEVEL + 1]; /* a directory for each level, and one block of cells */
  int pinned_count;
} mv_loader;

mv_loader mv_loader_of(mv_block_store store, mv_status *status);

#endif
