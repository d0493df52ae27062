#include "engine/explain.h"

#include "base/sort.h"
#include "engine/feed.h"
#include "engine/loader.h"
#include "engine/snapshot.h"

#define NO_TIME ((mv_interval){MV_DUSK, MV_DAWN})

/* Part of one shard, or of the tail; or the sum of such parts that makes a row of the answer. */
typedef struct part {
  mv_piece piece;
  mv_interval time;
  int64_t rows;
  int64_t shard; /* its serial number, or 0 for the tail; of a sum, the last one counted */
  int64_t shards;
  size_t sum;
} part;

typedef struct explainer {
  mv_loader loader;
  mv_row_observer observer;
  mv_view *view;
  mv_state state;
  mv_reading reading;
  mv_arena arena;
  mv_feed *feed;
  MV_LIST(part) parts;
  part next; /* what the sink is being told about */
  mv_value last_key;
  int64_t shard_count;
  mv_interval bucket; /* of the last raw row */
} explainer;

static void begin(explainer *self, const mv_entry *entry, mv_piece piece) {
  if (entry && !mv_value_identical(&entry->last, &self->last_key)) {
    self->last_key = mv_value_keep(entry->last, &self->arena, self->loader.status);
    self->shard_count++;
  }
  self->next = (part){.piece = piece == MV_PIECE_UNBUILT ? MV_PIECE_RAW : piece,
                      .shard = entry ? self->shard_count : 0};
}

static bool touch(mv_interval a, mv_interval b) {
  return !mv_before(a.to, b.from) && !mv_before(b.to, a.from);
}

static void widen(part *into, const part *from) {
  into->time = (mv_interval){mv_earlier(into->time.from, from->time.from),
                             mv_later(into->time.to, from->time.to)};
  into->rows += from->rows;
}

/* The two edges of a window stay apart, even within one shard. */
static void add(explainer *self, mv_interval time, int64_t rows) {
  enum { LOOK_BACK = 4 };
  part added = self->next;
  added.time = time;
  added.rows = rows;
  for (size_t i = self->parts.count; i-- > 0 && i + LOOK_BACK >= self->parts.count;) {
    part *known = &self->parts.items[i];
    if (known->piece == added.piece && known->shard == added.shard &&
        (added.piece != MV_PIECE_PARTIAL_BUCKET || touch(known->time, time))) {
      widen(known, &added);
      return;
    }
  }
  (void)MV_PUSH(self->parts, added, self->loader.status);
}

static mv_interval bucket_at(explainer *self, mv_instant instant) {
  if (!mv_interval_holds(&self->bucket, instant))
    self->bucket = mv_bucket_of(&self->view->options.time_bucket, self->view->zone, instant);
  return (mv_interval){mv_later(self->bucket.from, self->reading.interval.from),
                       mv_earlier(self->bucket.to, self->reading.interval.to)};
}

static bool share_bucket(explainer *self, const mv_cell_block *block, uint32_t a, uint32_t b) {
  mv_time_span first = mv_span_at(&block->spans, a);
  mv_time_span second = mv_span_at(&block->spans, b);
  if (!mv_span_is_timed(&first) || !mv_span_is_timed(&second))
    return false;
  bucket_at(self, first.first);
  return mv_interval_holds(&self->bucket, second.first);
}

/* A busy bucket is stored in slices. It is one that the window cuts unless a run has them all. */
static bool is_cut(explainer *self, const mv_cell_block *block, const mv_bucket_run *run,
                   uint32_t slice) {
  return (run->first > 0 && share_bucket(self, block, slice, run->first - 1)) ||
         (run->end < block->bucket_count && share_bucket(self, block, slice, run->end));
}

static void note_buckets(mv_split_sink *sink, const mv_entry *entry, mv_piece piece,
                         const mv_cell_block *block, const mv_bucket_run *runs, size_t run_count) {
  explainer *self = (explainer *)sink;
  for (const mv_bucket_run *run = runs; run < runs + run_count; run++) {
    for (uint32_t i = run->first; i < run->end; i++) {
      mv_time_span span = mv_span_at(&block->spans, i);
      mv_interval time = NO_TIME;
      bool cut = piece == MV_PIECE_BUCKETS && is_cut(self, block, run, i);
      begin(self, entry, cut ? MV_PIECE_PARTIAL_BUCKET : piece);
      if (mv_span_is_timed(&span))
        time = (mv_interval){bucket_at(self, span.first).from, bucket_at(self, span.last).to};
      add(self, time, span.rows);
    }
  }
}

static uint32_t note_row(mv_row_observer *observer, uint32_t slot, const mv_time *time,
                         const mv_value *, const mv_value *) {
  explainer *self = (explainer *)((char *)observer - offsetof(explainer, observer));
  add(self, time->form & MV_FORMS_TIMED ? bucket_at(self, time->instant) : NO_TIME, 1);
  return slot;
}

static void count_raw(mv_split_sink *sink, const mv_entry *entry, mv_piece piece, mv_range range,
                      const mv_positions *only) {
  explainer *self = (explainer *)sink;
  begin(self, entry, piece);
  if (piece != MV_PIECE_UNBUILT || !self->state.options.materialized_only)
    mv_feed_range(self->feed, &range, only);
}

static void gather(explainer *self, mv_status *status) {
  if (!self->state.problem) {
    mv_key_list marks = mv_view_marks(self->view, true, &self->arena, status);
    mv_split split = {&self->reading.window.slicer,
                      &self->loader.sink,
                      {{}, {}},
                      marks.items,
                      marks.count,
                      true,
                      status};
    mv_split_tree(&split, &self->state.root);
    begin(self, nullptr, MV_PIECE_RAW);
    if (self->view->capture.key_may_be_null)
      mv_feed_keyless(self->feed);
    if (status->code != MV_DAMAGED)
      return;
    mv_status_clear(status);
    self->view->damaged = true;
    self->parts.count = 0;
  }
  begin(self, nullptr, MV_PIECE_RAW);
  mv_feed_range(self->feed, nullptr, nullptr);
}

static int compare_parts(void *context, uint32_t a, uint32_t b) {
  const part *parts = context;
  return mv_before(parts[b].time.from, parts[a].time.from);
}

static void add_row(const explainer *self, const part *sum, mv_bucket_form form,
                    mv_stored_rows *rows) {
  static const char *const names[] = {"materialized", "buckets", "partial_bucket", "raw"};
  form = mv_before(sum->time.from, sum->time.to) ? form : MV_BUCKET_NULL;
  mv_status *status = rows->rows.status;
  mv_rows_add(
      rows,
      (mv_value[]){mv_string(names[sum->piece]),
                   mv_bucket_value(sum->time.from, form, self->view->unit, rows->arena, status),
                   mv_bucket_value(sum->time.to, form, self->view->unit, rows->arena, status),
                   mv_integer(sum->shards), mv_integer(sum->rows)});
}

/* Parts of one kind make one row if they touch, or if no other kind comes between them. */
static void sum_up(explainer *self, mv_stored_rows *rows, mv_status *status) {
  part *parts = self->parts.items;
  uint32_t *order = mv_sorted_indexes(self->parts.count, compare_parts, parts, status);
  MV_LIST(part) sums = {};
  size_t latest[MV_PIECE_RAW + 1] = {}; /* each kind's last sum, plus one */
  for (size_t i = 0; order && i < self->parts.count; i++) {
    part *next = &parts[order[i]];
    size_t *known = &latest[next->piece];
    bool follows = *known == sums.count && next->piece != MV_PIECE_PARTIAL_BUCKET;
    if (sums.count && *known && (follows || touch(sums.items[*known - 1].time, next->time)))
      widen(&sums.items[*known - 1], next);
    else if (MV_PUSH(sums, ((part){next->piece, next->time, next->rows, 0, 0, 0}), status))
      *known = sums.count;
    next->sum = *known - 1;
  }
  for (size_t i = 0; i < self->parts.count && sums.count && mv_ok(status); i++) {
    part *sum = &sums.items[parts[i].sum];
    sum->shards += parts[i].shard && parts[i].shard != sum->shard;
    sum->shard = parts[i].shard;
  }
  mv_bucket_form form = self->view->definition->time_input < 0
                            ? MV_BUCKET_NULL
                            : mv_view_bucket_form(self->view, &self->state, &self->arena, status);
  for (size_t i = 0; i < sums.count; i++)
    add_row(self, &sums.items[i], form, rows);
  sqlite3_free(sums.items);
  sqlite3_free(order);
}

/* A snapshot is one piece, and its rows are those of its result. */
static void explain_snapshot(explainer *self, mv_status *status) {
  bool stored = mv_snapshot_is_usable(self->view, &self->state, status);
  self->next = (part){.piece = stored ? MV_PIECE_MATERIALIZED : MV_PIECE_RAW, .shard = 1};
  add(self, NO_TIME, 0);
  for (size_t i = 0; stored && i < self->state.root.count; i++)
    add(self, NO_TIME, self->state.root.items[i].span.rows);
  if (stored)
    return;
  mv_statement select = mv_prepare_text(self->view->connection->database, status,
                                        self->view->definition->snapshot_sql);
  while (mv_step(&select))
    add(self, NO_TIME, 1);
  mv_finish(&select);
}

void mv_explain(mv_view *view, const mv_request *request, mv_stored_rows *rows, mv_status *status) {
  explainer self = {.loader = mv_loader_of(mv_view_blocks(view, false), status),
                    .observer = {note_row, false},
                    .view = view};
  self.loader.sink.merge = note_buckets;
  self.loader.sink.read = count_raw;
  mv_source source = {.view = view};
  mv_question question = {.sources = &source, .slicer = &self.reading.window.slicer};
  mv_cell_table table;
  if (mv_source_open_table(&source, 0, 0, &table, &self.arena, status) &&
      mv_view_require(view, status) && mv_state_read(view, &self.state, &self.arena, status) &&
      mv_request_read(request, view, &self.state, &self.reading, &self.arena, status)) {
    if (view->definition->kind == MV_VIEW_SNAPSHOT)
      explain_snapshot(&self, status);
    else if ((self.feed = mv_feed_open(&question, &table, &self.observer, &self.arena)))
      gather(&self, status);
  }
  if (mv_ok(status))
    sum_up(&self, rows, status);
  mv_feed_close(self.feed);
  mv_cell_table_free(&table);
  mv_window_free(&self.reading.window);
  sqlite3_free(self.parts.items);
  mv_arena_free(&self.arena);
}
