#include "engine/loader.h"

static mv_bytes load(mv_split_sink *sink, mv_reference reference) {
  mv_loader *self = (mv_loader *)sink;
  mv_block *block = mv_block_load(&self->store, reference, self->status);
  self->pinned[self->pinned_count++] = block;
  return block ? block->bytes : (mv_bytes){};
}

static mv_entries children(mv_split_sink *sink, const mv_entry *tier) {
  mv_loader *self = (mv_loader *)sink;
  return mv_children_load(&self->store, tier, &self->pinned[self->pinned_count++], self->status);
}

static void release(mv_split_sink *sink) {
  mv_loader *self = (mv_loader *)sink;
  mv_cache_unpin(self->store.cache, self->pinned[--self->pinned_count], true);
}

mv_loader mv_loader_of(mv_block_store store, mv_status *status) {
  return (mv_loader){.sink = {.load = load, .children = children, .release = release},
                     .store = store,
                     .status = status};
}
