#include "engine/builder.h"

#include "engine/feed.h"

/* How finely a shard is divided, in rows. */
typedef struct sizes {
  /* An edge reads half a zone too many at its far end, and a zone costs some six bytes. */
  size_t zone;
  /* The raw rows at a window's edge cost more than all the rest of a query, so a busy bucket is
   * stored in slices, as long as each still has many rows for each cell. */
  int64_t least_slice, slice_per_group;
} sizes;

/* Room for a text time that is kept while rows come and go. */
typedef struct text_room {
  uint8_t *bytes;
  uint32_t size;
} text_room;

typedef struct slice {
  text_room least, greatest;
  uint32_t earlier; /* the slice before it in its bucket, or MV_NONE */
} slice;

/* Most rows have an integer time and key, and only move the ends of the last row's slice and zone.
 */
typedef struct streak {
  int64_t rows_left; /* before either may be full */
  uint32_t slot, slice;
  mv_time_span *span;
  mv_row_zone *zone;
} streak;

struct mv_builder {
  mv_row_observer observer;
  mv_view *view;
  mv_status *status;
  bool history;
  mv_arena arena;
  mv_window window;
  mv_cell_table table;
  mv_feed *feed;

  mv_arena scratch; /* for one block */
  MV_LIST(mv_bucket) buckets;
  MV_LIST(slice) slices;    /* one for each of those */
  MV_LIST(uint32_t) latest; /* the last slice of each of the slicer's slots, or MV_NONE */
  sizes sizes;
  MV_LIST(mv_row_zone) zones;
  text_room key_room;
  size_t zone_rows;
  uint64_t zone_bit;
  streak streak;
  bool fell, rose; /* the key, from some row to the next */
  bool backwards;  /* it fell in some shard, as it does in a DESC index */
  mv_buffer block;
};

MV_INLINE void keep(mv_builder *self, mv_value *kept, const mv_value *value, text_room *room) {
  *kept = *value;
  if (!mv_has_bytes(value))
    return;
  if (value->size >= room->size) {
    room->size = 2 * value->size + 1;
    room->bytes = mv_arena_allocate(&self->scratch, room->size, self->status);
  }
  if (room->bytes && value->size)
    memcpy(room->bytes, value->data, value->size);
  *kept = room->bytes ? *kept : (mv_value){};
  kept->data = room->bytes;
}

static inline int compare(const mv_value *a, const mv_value *b) {
  if (a->type == MV_INTEGER && b->type == MV_INTEGER)
    return (a->integer > b->integer) - (a->integer < b->integer);
  return mv_value_compare(a, b, nullptr);
}

/* Returns the bit of the row's zone. Equal keys stay in one. */
static inline uint64_t observe_zone(mv_builder *self, const mv_time *time, const mv_value *key) {
  bool first = !self->zones.count;
  mv_row_zone *zone = first ? nullptr : &self->zones.items[self->zones.count - 1];
  int order = first ? 1 : compare(key, &zone->last);
  self->fell |= order < 0;
  self->rose |= !first && order > 0;
  if (first || (self->zone_rows >= self->sizes.zone && order > 0)) {
    mv_row_zone fresh = {.first_second = first ? 0 : zone->last_second};
    fresh.last_second = fresh.first_second;
    if (!MV_PUSH(self->zones, fresh, self->status))
      return 0;
    zone = &self->zones.items[self->zones.count - 1];
    self->zone_rows = 0;
    self->zone_bit = mv_zone_bit(self->zones.count - 1);
    self->key_room = (text_room){};
  }
  self->zone_rows++;
  keep(self, &zone->last, key, &self->key_room);
  if (time->form & MV_FORMS_TIMED) {
    bool fresh = !(zone->forms & MV_FORMS_TIMED);
    if (fresh || time->instant.seconds < zone->first_second)
      zone->first_second = time->instant.seconds;
    if (fresh || time->instant.seconds > zone->last_second)
      zone->last_second = time->instant.seconds;
  }
  zone->forms |= time->form;
  return self->zone_bit;
}

static uint32_t add_slice(mv_builder *self, uint32_t slot) {
  while (self->latest.count <= slot) {
    if (!MV_PUSH(self->latest, MV_NONE, self->status))
      return MV_OUTSIDE;
  }
  if (!MV_PUSH(self->buckets, (mv_bucket){}, self->status) ||
      !MV_PUSH(self->slices, (slice){.earlier = self->latest.items[slot]}, self->status))
    return MV_OUTSIDE;
  return self->latest.items[slot] = (uint32_t)self->buckets.count - 1;
}

static int64_t rows_in_slice(const mv_builder *self) {
  int64_t rows = self->sizes.slice_per_group * (int64_t)self->table.recent.count;
  return rows > self->sizes.least_slice ? rows : self->sizes.least_slice;
}

/* A new slice starts after all the times of the one before, and a late row goes back to its own. */
static inline uint32_t slice_of(mv_builder *self, uint32_t slot, const mv_time *time) {
  uint32_t found = slot < self->latest.count ? self->latest.items[slot] : MV_NONE;
  if (found == MV_NONE)
    return add_slice(self, slot);
  const mv_time_span *span = &self->buckets.items[found].span;
  if (span->rows >= rows_in_slice(self) && time->form & MV_FORMS_TIMED &&
      mv_before(span->last, time->instant))
    return add_slice(self, slot);
  while (mv_before(time->instant, self->buckets.items[found].span.first) &&
         self->slices.items[found].earlier != MV_NONE)
    found = self->slices.items[found].earlier;
  return found;
}

[[gnu::noinline]] static uint32_t observe_any(mv_builder *self, uint32_t slot, const mv_time *time,
                                              const mv_value *stored, const mv_value *key) {
  slot = slice_of(self, slot, time);
  if (slot == MV_OUTSIDE)
    return slot;
  mv_bucket *bucket = &self->buckets.items[slot];
  mv_time_span *span = &bucket->span;
  bool fresh = span->rows++ == 0;
  if (key)
    bucket->zones |= observe_zone(self, time, key);
  span->forms |= time->form;
  if (!(time->form & MV_FORMS_TIMED))
    return slot;
  if (fresh || mv_before(time->instant, span->first))
    span->first = time->instant;
  if (fresh || mv_before(span->last, time->instant))
    span->last = time->instant;
  if (fresh || compare(stored, &span->least) < 0)
    keep(self, &span->least, stored, &self->slices.items[slot].least);
  if (fresh || compare(stored, &span->greatest) > 0)
    keep(self, &span->greatest, stored, &self->slices.items[slot].greatest);
  return slot;
}

/* Starts a streak if the row is the latest of its slice and of its zone. */
static void start_streak(mv_builder *self, uint32_t slot, uint32_t found, const mv_time *time,
                         const mv_value *stored, const mv_value *key) {
  mv_row_zone *zone = &self->zones.items[self->zones.count - 1];
  mv_time_span *span = &self->buckets.items[found].span;
  if (found != self->latest.items[slot] || key->type != MV_INTEGER ||
      span->forms != MV_FORM_INTEGER || zone->last_second != time->instant.seconds ||
      span->greatest.integer != stored->integer || self->zone_rows >= self->sizes.zone)
    return;
  int64_t room = rows_in_slice(self) - span->rows;
  size_t rows = self->sizes.zone - self->zone_rows;
  self->streak = (streak){room < (int64_t)rows ? room : (int64_t)rows, slot, found, span, zone};
}

static uint32_t observe(mv_row_observer *observer, uint32_t slot, const mv_time *time,
                        const mv_value *stored, const mv_value *key) {
  mv_builder *self = (mv_builder *)observer;
  streak *same = &self->streak;
  if (same->rows_left > 0 && slot == same->slot && time->form == MV_FORM_INTEGER &&
      key->type == MV_INTEGER && stored->integer >= same->span->greatest.integer &&
      key->integer >= same->zone->last.integer) {
    self->rose |= key->integer > same->zone->last.integer;
    same->rows_left--;
    same->span->rows++;
    same->span->last = time->instant;
    same->span->greatest.integer = stored->integer;
    same->zone->last.integer = key->integer;
    same->zone->last_second = time->instant.seconds;
    self->zone_rows++;
    return same->slice;
  }
  same->rows_left = 0;
  uint32_t found = observe_any(self, slot, time, stored, key);
  if (key && mv_ok(self->status))
    start_streak(self, slot, found, time, stored, key);
  return found;
}

mv_window mv_building_window(const mv_view *view, mv_grain grain) {
  mv_window window = mv_window_of(view->unit, view->zone, grain, MV_BUCKET_NUMBER);
  window.keeps_untimed_apart = true;
  return window;
}

/* A state that grows with its rows gains less from slices. Tiny shards are for tests, and are
 * divided too, so that little data takes every path. */
static sizes sizes_of(const mv_view *view) {
  enum { TINY_SHARD = 32 };
  if (view->capture.shard_rows < TINY_SHARD)
    return (sizes){2, 3, 1};
  for (size_t i = 0; i < view->definition->partials.count; i++) {
    if (view->definition->partials.items[i].kind->encode_cell)
      return (sizes){80, 1024, 16};
  }
  return (sizes){80, 256, 16};
}

static mv_builder *open_builder(mv_view *view, const mv_instant *retire_before, mv_slicer *slicer,
                                mv_status *status) {
  const mv_definition *definition = view->definition;
  mv_builder *self = mv_ok(status) ? mv_allocate(sizeof *self, status) : nullptr;
  if (!self)
    return nullptr;
  *self = (mv_builder){.observer = {observe, !retire_before},
                       .view = view,
                       .status = status,
                       .history = retire_before != nullptr,
                       .window = mv_building_window(view, view->options.time_bucket)};
  self->sizes = sizes_of(view);
  if (retire_before || slicer)
    self->sizes.least_slice = INT64_MAX;
  if (retire_before) {
    /* time_bucket() keeps text apart from numbers, and no raw row will be left to do that by. */
    if (definition->own_grain.kind)
      self->window.form = MV_BUCKET_NULL;
    mv_window_bound(&self->window, (mv_interval){MV_DAWN, *retire_before});
    mv_window_add_sieve(&self->window, definition->inputs.items[definition->time_input].sql,
                        &self->arena, status);
  }
  mv_source source = {.view = view};
  mv_question question = {.sources = &source, .slicer = slicer ? slicer : &self->window.slicer};
  if (mv_source_open_table(&source, (int)definition->keys.count, (int)definition->partials.count,
                           &self->table, &self->arena, status))
    self->feed = mv_feed_open(&question, &self->table, &self->observer, &self->arena);
  if (mv_ok(status))
    return self;
  mv_builder_close(self);
  return nullptr;
}

mv_builder *mv_builder_open(mv_view *view, const mv_instant *retire_before, mv_status *status) {
  return open_builder(view, retire_before, nullptr, status);
}

mv_builder *mv_builder_open_sliced(mv_view *view, mv_slicer *slicer, mv_status *status) {
  return open_builder(view, nullptr, slicer, status);
}

/* Rows bring their text as UTF-8, which is not the form of a key in a UTF-16 database. */
static bool has_recoded_keys(mv_builder *self) {
  for (size_t i = 0; i < self->zones.count; i++) {
    if (self->zones.items[i].last.type == MV_TEXT)
      return !mv_database_is_utf8(self->view->connection->database, self->status);
  }
  return false;
}

static void make_one_zone(mv_builder *self, const mv_time_span *span) {
  self->zones.count = 1;
  self->zones.items[0] = (mv_row_zone){self->zones.items[0].last, span->forms, span->first.seconds,
                                       span->last.seconds};
  for (size_t i = 0; i < self->buckets.count; i++)
    self->buckets.items[i].zones = mv_zone_bit(0);
}

static void start_block(mv_builder *self) {
  mv_cell_table_clear(&self->table);
  mv_window_clear(&self->window);
  mv_arena_free(&self->scratch);
  self->buckets.count = self->slices.count = self->latest.count = self->zones.count =
      self->block.size = 0;
  self->fell = self->rose = false;
  self->streak.rows_left = 0;
}

/* Rows that all have one key may have come backwards too. */
static bool came_in_order(mv_builder *self) {
  return !has_recoded_keys(self) &&
         (self->rose || self->view->capture.key_is_rowid || !self->zones.count);
}

/* The same rows must give the same bytes, whatever order SQLite's planner prefers today. */
mv_built mv_build(mv_builder *self, mv_range range) {
  start_block(self);
  if (!self->backwards)
    mv_feed_range(self->feed, &range, nullptr);
  self->backwards |= self->fell;
  if (mv_ok(self->status) && (self->backwards || !came_in_order(self))) {
    start_block(self);
    mv_feed_in_key_order(self->feed, &range);
  }
  mv_built built = {};
  if (!mv_ok(self->status) || !self->buckets.count)
    return built;
  for (size_t i = 0; i < self->buckets.count; i++) {
    mv_time_span *span = &self->buckets.items[i].span;
    if (self->history) {
      mv_interval bucket = mv_bucket_of(&self->window.grain, self->window.zone, span->first);
      span->first = bucket.from;
      span->last = mv_just_before(bucket.to);
    }
    mv_span_merge(&built.span, span);
  }
  if (has_recoded_keys(self))
    make_one_zone(self, &built.span);
  mv_put_cell_block(&self->block, &self->table, self->buckets.items, self->buckets.count,
                    self->zones.items, self->zones.count);
  built.cell_count = (int64_t)self->table.cells.count;
  built.block = mv_buffer_bytes(&self->block);
  return mv_ok(self->status) ? built : (mv_built){};
}

void mv_builder_close(mv_builder *self) {
  if (!self)
    return;
  mv_feed_close(self->feed);
  mv_cell_table_free(&self->table);
  mv_window_free(&self->window);
  sqlite3_free(self->buckets.items);
  sqlite3_free(self->slices.items);
  sqlite3_free(self->latest.items);
  sqlite3_free(self->zones.items);
  mv_buffer_free(&self->block);
  mv_arena_free(&self->scratch);
  mv_arena_free(&self->arena);
  sqlite3_free(self);
}
