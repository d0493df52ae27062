#include "plan/split.h"

typedef struct splitter {
  mv_split split;
  size_t next_mark; /* the walk goes up the keys, and so does this */
  MV_LIST(mv_bucket_run) runs;
  mv_block_zones zones; /* of the block at hand, once they are needed */
} splitter;

/* A node as the walk meets it. */
typedef struct visit {
  const mv_entry *entry;
  mv_range range; /* clipped to the question's */
  bool whole;     /* nothing was clipped */
  const mv_positions *only;
  uint32_t slot;    /* of all its rows, or MV_CUT */
  mv_keys written;  /* of a shard */
  uint64_t spoiled; /* the bits of the zones that those keys reach into */
} visit;

/* The buckets of a block that could be neither taken nor left. */
typedef struct cuts {
  mv_positions positions;
  bool adjacent; /* the last bucket looked at was cut too */
  uint64_t zones;
} cuts;

static void walk(splitter *self, const mv_entries *entries, mv_value after,
                 const mv_positions *only);

/* Returns whether anything is left of the range. */
static bool clip(mv_range *range, const mv_range *limit) {
  if (mv_key_is_after(&limit->after, &range->after))
    range->after = limit->after;
  if (limit->last.type != MV_NULL &&
      (range->last.type == MV_NULL || mv_key_is_after(&range->last, &limit->last)))
    range->last = limit->last;
  return range->last.type == MV_NULL || mv_key_is_after(&range->last, &range->after);
}

/* The marks that reach into the range, as one run of keys. */
static mv_keys marks_within(splitter *self, const mv_range *range) {
  const mv_split *split = &self->split;
  while (self->next_mark < split->mark_count &&
         !mv_key_is_after(&split->marks[self->next_mark].greatest, &range->after))
    self->next_mark++;
  mv_keys keys = {};
  for (size_t i = self->next_mark;
       i < split->mark_count && !mv_key_is_after(&split->marks[i].least, &range->last); i++)
    mv_keys_merge(&keys, &split->marks[i]);
  return keys;
}

static void add_run(splitter *self, mv_bucket_run run) {
  mv_bucket_run *runs = self->runs.items;
  size_t count = self->runs.count;
  if (count && runs[count - 1].end == run.first && runs[count - 1].slot == run.slot)
    runs[count - 1].end = run.end;
  else
    (void)MV_PUSH(self->runs, run, self->split.status);
}

static void add_cut(splitter *self, const mv_cell_block *block, uint32_t bucket, cuts *cut) {
  mv_interval positions = {
      mv_position_at(&block->spans, bucket),
      bucket + 1 < block->bucket_count ? mv_position_at(&block->spans, bucket + 1) : MV_DUSK};
  if (!cut->positions.count && !mv_get_block_zones(block, &self->zones, self->split.status))
    return;
  cut->zones |= (uint64_t)mv_integer_at(&self->zones.of_buckets, bucket);
  if (cut->adjacent)
    cut->positions.items[cut->positions.count - 1].to = positions.to;
  else
    cut->adjacent = MV_PUSH(cut->positions, positions, self->split.status);
}

/* Of a block's buckets from `timed` on, only `first` up to `end` can hold wanted rows. */
typedef struct nearby {
  uint32_t timed, first, end;
} nearby;

/* The buckets of a shard do not overlap, so only the last that starts before an instant reaches it.
 */
static nearby buckets_nearby(const splitter *self, const visit *node, const mv_cell_block *block) {
  enum { FEW_BUCKETS = 32 };
  if (block->bucket_count <= FEW_BUCKETS || node->slot != MV_CUT)
    return (nearby){0, 0, block->bucket_count};
  mv_interval wanted = self->split.slicer->wanted(self->split.slicer, &node->entry->span);
  uint32_t timed = mv_bucket_search(block, (mv_instant){-MV_SECONDS_LIMIT, 0});
  uint32_t first = node->entry->level ? 0 : mv_bucket_search(block, wanted.from);
  uint32_t end = mv_bucket_search(block, wanted.to);
  return (nearby){timed, first ? first - 1 : 0, end > timed ? end : timed};
}

/* Judges the buckets whose positions lie in the interval. */
static void judge_buckets(splitter *self, const visit *node, const mv_cell_block *block,
                          mv_interval interval, const nearby *near, cuts *cut) {
  uint32_t first = node->only ? mv_bucket_search(block, interval.from) : 0;
  uint32_t end = node->only ? mv_bucket_search(block, interval.to) : block->bucket_count;
  if (node->slot != MV_CUT && first < end) {
    add_run(self, (mv_bucket_run){first, end, node->slot});
    return;
  }
  cut->adjacent = false;
  for (uint32_t bucket = first; bucket < end && mv_ok(self->split.status); bucket++) {
    if (bucket >= near->timed && bucket < near->first) {
      bucket = near->first - 1;
      cut->adjacent = false;
      continue;
    }
    if (bucket >= near->end)
      break;
    mv_time_span span = mv_span_at(&block->spans, bucket);
    uint32_t slot = self->split.slicer->judge(self->split.slicer, &span, self->split.status);
    if (slot == MV_CUT ||
        (slot != MV_OUTSIDE && node->spoiled &&
         node->spoiled & (uint64_t)mv_integer_at(&self->zones.of_buckets, bucket))) {
      add_cut(self, block, bucket, cut);
      continue;
    }
    cut->adjacent = false;
    if (slot != MV_OUTSIDE)
      add_run(self, (mv_bucket_run){bucket, bucket + 1, slot});
  }
}

/* Merges the buckets that the slicer takes whole, and returns those that it cuts. */
static cuts merge_buckets(splitter *self, const visit *node, const mv_cell_block *block) {
  cuts cut = {};
  nearby near = buckets_nearby(self, node, block);
  self->runs.count = 0;
  for (size_t i = 0; i < (node->only ? node->only->count : 1); i++)
    judge_buckets(self, node, block, node->only ? node->only->items[i] : MV_ALL_TIME, &near, &cut);
  uint32_t taken = 0;
  for (size_t i = 0; i < self->runs.count; i++)
    taken += self->runs.items[i].end - self->runs.items[i].first;
  if (taken && mv_ok(self->split.status)) {
    mv_piece piece = taken == block->bucket_count ? MV_PIECE_MATERIALIZED : MV_PIECE_BUCKETS;
    self->split.sink->merge(self->split.sink, node->entry, piece, block, self->runs.items,
                            self->runs.count);
  }
  return cut;
}

static bool zone_is_wanted(const mv_row_zone *zone, const mv_interval *wanted,
                           const mv_positions *only) {
  mv_instant first = mv_later((mv_instant){zone->first_second, 0}, wanted->from);
  mv_instant last =
      mv_earlier((mv_instant){zone->last_second, 999999999}, mv_just_before(wanted->to));
  uint32_t forms = mv_before(last, first) ? zone->forms & ~(uint32_t)MV_FORMS_TIMED : zone->forms;
  return mv_positions_meet_rows(only, forms, first, last);
}

/* The last zone reaches to the shard's end. */
static mv_value zone_end(const splitter *self, const visit *node, const mv_cell_block *block,
                         uint32_t zone) {
  return zone + 1 < block->zone_count ? mv_value_at(&self->zones.keys, zone) : node->entry->last;
}

/* A zone with a written key may hold any rows. Zones end at rows that existed, so when the top rows
 * are deleted, the rowids that SQLite gives out next fall in such a zone. */
static uint64_t spoiled_zones(const splitter *self, const visit *node, const mv_cell_block *block) {
  uint64_t spoiled = 0;
  mv_value after = {};
  for (uint32_t i = 0; i < block->zone_count && mv_key_is_after(&node->written.greatest, &after);
       i++) {
    after = zone_end(self, node, block, i);
    spoiled |= mv_key_is_after(&node->written.least, &after) ? 0 : mv_zone_bit(i);
  }
  return spoiled;
}

static void read_run(const splitter *self, const visit *node, mv_range run,
                     const mv_positions *only) {
  if (clip(&run, &node->range))
    self->split.sink->read(self->split.sink, node->entry,
                           only ? MV_PIECE_PARTIAL_BUCKET : MV_PIECE_RAW, run, only);
}

/* Reads all of each spoiled zone. Of the other zones that may hold wanted rows, it reads those of
 * the cut buckets, or all if no bucket was merged and `cut` is NULL. */
static void read_zones(splitter *self, const visit *node, const mv_cell_block *block,
                       const cuts *cut) {
  mv_interval wanted = self->split.slicer->wanted(self->split.slicer, &node->entry->span);
  const mv_positions *only = cut ? &cut->positions : nullptr;
  enum { SKIP, SOME, ALL } run_kind = SKIP, kind;
  mv_range run = {};
  if (!block->zone_count)
    read_run(self, node, run, only);
  for (uint32_t i = 0; i < block->zone_count && mv_ok(self->split.status); i++) {
    kind = node->spoiled & mv_zone_bit(i) ? ALL : SKIP;
    if (kind == SKIP && (!cut || cut->zones & mv_zone_bit(i))) {
      mv_row_zone zone = mv_block_zone(&self->zones, i);
      kind = !zone_is_wanted(&zone, &wanted, only) ? SKIP : cut ? SOME : ALL;
    }
    if (kind != run_kind && run_kind != SKIP)
      read_run(self, node, run, run_kind == SOME ? only : nullptr);
    run = (mv_range){kind == run_kind ? run.after : run.last, zone_end(self, node, block, i)};
    run_kind = kind;
  }
  if (run_kind != SKIP)
    read_run(self, node, run, run_kind == SOME ? only : nullptr);
}

static void descend(splitter *self, const visit *node, mv_value after, const mv_positions *only) {
  mv_split_sink *sink = self->split.sink;
  mv_entries children = sink->children(sink, node->entry);
  walk(self, &children, after, only);
  sink->release(sink);
}

/* A changed shard's buckets still serve where they have no row in a spoiled zone. Without `merges`,
 * only the zones are used. */
static void use_block(splitter *self, visit *node, mv_value after, bool merges) {
  mv_split *split = &self->split;
  mv_bytes bytes = split->sink->load(split->sink, node->entry->cells);
  mv_cell_block block;
  cuts cut = {};
  if (mv_ok(split->status) && mv_get_cell_block(bytes, &block, split->status) &&
      ((merges && node->written.least.type == MV_NULL) ||
       mv_get_block_zones(&block, &self->zones, split->status))) {
    node->spoiled = spoiled_zones(self, node, &block);
    if (merges)
      cut = merge_buckets(self, node, &block);
    if (!node->entry->level && (!merges || node->spoiled || cut.positions.count) &&
        mv_ok(split->status))
      read_zones(self, node, &block, merges ? &cut : nullptr);
  }
  split->sink->release(split->sink);
  if (cut.positions.count && node->entry->level && mv_ok(split->status))
    descend(self, node, after, &cut.positions);
  sqlite3_free(cut.positions.items);
}

static void visit_entry(splitter *self, const mv_entry *entry, mv_value after,
                        const mv_positions *only) {
  mv_split *split = &self->split;
  visit node = {.entry = entry, .range = {after, entry->last}, .only = only, .slot = MV_CUT};
  if (!clip(&node.range, &split->range))
    return;
  node.whole = mv_value_identical(&node.range.after, &after) &&
               mv_value_identical(&node.range.last, &entry->last);
  node.written = marks_within(self, &node.range);
  mv_keys_merge(&node.written, &entry->written);
  bool current = node.written.least.type == MV_NULL && mv_entry_is_current(entry);
  const mv_time_span *span = &entry->span;
  if (current) {
    if (!mv_positions_meet_rows(only, span->forms, span->first, span->last))
      return;
    node.slot = split->slicer->judge(split->slicer, span, split->status);
    if (node.slot == MV_OUTSIDE)
      return;
  }
  bool usable = current && node.whole && entry->cells.id;
  if (entry->unbuilt + entry->held == entry->shards && !(entry->level && split->shard_by_shard)) {
    split->sink->read(split->sink, entry, MV_PIECE_UNBUILT, node.range, nullptr);
  } else if (entry->level && (!usable || split->shard_by_shard)) {
    descend(self, &node, after, only);
  } else if (entry->cells.id) {
    use_block(self, &node, after, node.whole && (current || !split->shard_by_shard));
  } else {
    split->sink->read(split->sink, entry, MV_PIECE_RAW, node.range, nullptr);
  }
}

static void walk(splitter *self, const mv_entries *entries, mv_value after,
                 const mv_positions *only) {
  for (size_t i = 0; i < entries->count && mv_ok(self->split.status); i++) {
    visit_entry(self, &entries->items[i], after, only);
    after = entries->items[i].last;
  }
}

void mv_split_tree(const mv_split *split, const mv_entries *root) {
  splitter self = {.split = *split};
  walk(&self, root, (mv_value){}, nullptr);
  mv_range tail = {.after = root->count ? root->items[root->count - 1].last : (mv_value){}};
  if (mv_ok(split->status) && clip(&tail, &split->range))
    split->sink->read(split->sink, nullptr, MV_PIECE_UNBUILT, tail, nullptr);
  sqlite3_free(self.runs.items);
}
