#include "engine/loader.h"

static mv_bytes load(mv_split_sink *sink, mv_reference reference) {
  mv_loader *self = (mv_loader *)sink;
  mv_block *block = mv_block_load(&self->store, reference, self->status);
  if (!block)
    return (mv_bytes){0};
  self->pinned[self->pinned_count++] = block;
  return block->bytes;
}

static void release(mv_split_sink *sink) {
  mv_loader *self = (mv_loader *)sink;
  mv_cache_unpin(self->store.cache, self->pinned[--self->pinned_count], true);
}

mv_loader mv_loader_of(mv_block_store store, mv_status *status) {
  return (mv_loader){.sink = {.load = load, .release = release}, .store = store, .status = status};
}
