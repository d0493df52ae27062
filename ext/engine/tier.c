#include "engine/tier.h"

#include "engine/builder.h"
#include "engine/scan.h"
#include "time/calendar.h"

/* These bound the memory and the time of one merge. Above them, queries use the tiers below. */
enum { MOST_INPUT_BYTES = 16 << 20, MOST_CELLS = 1 << 18 };

typedef struct input {
  mv_block *pin;
  mv_cell_block cells;
} input;

typedef struct tier {
  mv_view *view;
  const mv_block_store *store;
  mv_status *status;
  mv_arena arena;
  MV_LIST(input) inputs;
  size_t bytes, cells;
  bool too_large;
} tier;

static void add_input(tier *self, mv_reference reference) {
  if (!MV_RESERVE(self->inputs, self->inputs.count + 1, self->status))
    return;
  input *added = &self->inputs.items[self->inputs.count];
  added->pin = mv_block_load(self->store, reference, self->status);
  if (!added->pin)
    return;
  self->inputs.count++;
  mv_get_cell_block(added->pin->bytes, &added->cells, self->status);
  self->bytes += added->pin->bytes.size;
  self->cells += added->cells.cell_count;
  self->too_large |= self->bytes > MOST_INPUT_BYTES;
}

/* Many groups may not shrink over sixteen shards and yet shrink over 256, so a lowest tier that has
 * no cells stands for its shards. */
static void gather(tier *self, const mv_entries *entries) {
  for (size_t i = 0; i < entries->count && mv_ok(self->status) && !self->too_large; i++) {
    const mv_entry *entry = &entries->items[i];
    if (entry->cells.id) {
      add_input(self, entry->cells);
    } else if (entry->span.rows && entry->level == 1) {
      mv_block *directory;
      mv_entries shards = mv_children_load(self->store, entry, &directory, self->status);
      gather(self, &shards);
      mv_cache_unpin(self->store->cache, directory, true);
    } else {
      self->too_large |= entry->span.rows != 0;
    }
  }
}

static uint32_t slot_of(const tier *self, mv_slicer *slicer, const mv_time_span *bucket) {
  return slicer->place(slicer, &(mv_time){bucket->first, bucket->forms}, nullptr, self->status);
}

static size_t count_groups(tier *self) {
  mv_dictionary groups = {};
  mv_block_keys keys = {};
  mv_bytes previous = {};
  for (const input *in = self->inputs.items; in && in < self->inputs.items + self->inputs.count;
       in++) {
    if (previous.data && mv_bytes_equal(previous, in->cells.keys))
      continue;
    previous = in->cells.keys;
    mv_get_block_keys(&in->cells, &keys, self->status);
    for (uint32_t i = 0; i < in->cells.group_count && mv_ok(self->status); i++)
      mv_dictionary_add(&groups, mv_block_key(&keys, i), self->status);
    if (mv_dictionary_count(&groups) > MOST_CELLS)
      break;
  }
  size_t count = mv_dictionary_count(&groups);
  mv_block_keys_free(&keys);
  mv_dictionary_free(&groups);
  return count;
}

/* An upper bound on the tier's cells, which stops growing beyond `enough`. */
static size_t estimate_cells(const tier *self, mv_grain grain, size_t groups, size_t enough) {
  mv_window window = mv_building_window(self->view, grain);
  MV_LIST(size_t) by_slot = {};
  size_t total = 0;
  for (const input *in = self->inputs.items; in && in < self->inputs.items + self->inputs.count;
       in++) {
    for (uint32_t i = 0; i < in->cells.bucket_count && total <= enough; i++) {
      mv_time_span bucket = mv_span_at(&in->cells.spans, i);
      uint32_t slot = slot_of(self, &window.slicer, &bucket);
      if (slot > by_slot.count || (slot == by_slot.count && !MV_PUSH(by_slot, 0, self->status)))
        continue;
      size_t more = mv_first_cell(&in->cells, i + 1) - mv_first_cell(&in->cells, i);
      size_t room = groups - by_slot.items[slot];
      by_slot.items[slot] += more < room ? more : room;
      total += more < room ? more : room;
    }
  }
  sqlite3_free(by_slot.items);
  mv_window_free(&window);
  return total;
}

/* The finest of the usual grains at which the tier has at most half the cells of its inputs. Large
 * states shrink less than their count does, so those must gain more. Returns MV_GRAIN_NONE if even
 * years do not help. */
static mv_grain choose_grain(tier *self) {
  static const mv_grain ladder[] = {{MV_GRAIN_MONTHS, {MV_MEAN_YEAR, 0}, 12},
                                    {MV_GRAIN_MONTHS, {MV_MEAN_MONTH, 0}, 1},
                                    {MV_GRAIN_FIXED, {MV_DAY, 0}, 0},
                                    {MV_GRAIN_FIXED, {MV_HOUR, 0}, 0},
                                    {MV_GRAIN_FIXED, {MV_MINUTE, 0}, 0}};
  enum { LARGE_STATE = 256, FEW_CELLS = 32 };
  const mv_grain *finest = &self->view->options.time_bucket;
  size_t groups = count_groups(self);
  size_t gain = self->cells > FEW_CELLS && self->bytes / self->cells > LARGE_STATE ? 6 : 2;
  mv_grain chosen = {};
  for (size_t i = 0; i <= MV_COUNT(ladder); i++) {
    bool last = i == MV_COUNT(ladder) || !mv_before(finest->length, ladder[i].length);
    size_t most = i > 0 ? self->cells / gain : FEW_CELLS + self->cells * 2 / 3;
    most = most < MOST_CELLS ? most : MOST_CELLS;
    if (estimate_cells(self, last ? *finest : ladder[i], groups, most) > most)
      break;
    chosen = last ? *finest : ladder[i];
    if (last)
      break;
  }
  return chosen;
}

static void merge_inputs(tier *self, mv_slicer *slicer, mv_buffer *block) {
  const mv_definition *definition = self->view->definition;
  int keys = (int)definition->keys.count;
  int partials = (int)definition->partials.count;
  mv_cell_table table;
  mv_source_open_table(&(mv_source){.view = self->view}, keys, partials, &table, &self->arena,
                       self->status);
  mv_merger merger = {.table = &table, .stored_keys = keys, .stored_partials = partials};
  MV_LIST(mv_bucket) buckets = {};
  for (const input *in = self->inputs.items; in && in < self->inputs.items + self->inputs.count;
       in++) {
    mv_merger_begin(&merger, &in->cells);
    for (uint32_t i = 0; i < in->cells.bucket_count && mv_ok(self->status); i++) {
      mv_time_span bucket = mv_span_at(&in->cells.spans, i);
      uint32_t slot = slot_of(self, slicer, &bucket);
      if (slot >= MV_UNREADABLE)
        mv_fail_damaged(self->status);
      while (mv_ok(self->status) && buckets.count <= slot)
        (void)MV_PUSH(buckets, (mv_bucket){}, self->status);
      if (mv_ok(self->status))
        mv_span_merge(&buckets.items[slot].span, &bucket);
      mv_merger_take(&merger, i, i + 1, slot);
    }
    mv_merger_end(&merger);
  }
  if (mv_ok(self->status) && buckets.count)
    mv_put_cell_block(block, &table, buckets.items, buckets.count, nullptr, 0);
  sqlite3_free(buckets.items);
  mv_merger_free(&merger);
  mv_cell_table_free(&table);
}

void mv_put_tier(mv_buffer *block, mv_view *view, const mv_block_store *store,
                 const mv_entries *children, mv_slicer *slicer, mv_status *status) {
  tier self = {.view = view, .store = store, .status = status};
  if (view->definition->kind == MV_VIEW_ROWS)
    return;
  gather(&self, children);
  if (mv_ok(status) && !self.too_large && self.cells) {
    mv_grain grain = slicer ? (mv_grain){} : choose_grain(&self);
    mv_window window = mv_building_window(view, grain);
    if (mv_ok(status) && (slicer || grain.kind))
      merge_inputs(&self, slicer ? slicer : &window.slicer, block);
    mv_window_free(&window);
  }
  for (size_t i = 0; i < self.inputs.count; i++)
    mv_cache_unpin(store->cache, self.inputs.items[i].pin, false);
  sqlite3_free(self.inputs.items);
  mv_arena_free(&self.arena);
}
