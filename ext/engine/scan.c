#include "engine/scan.h"

#include "engine/collation.h"
#include "engine/feed.h"
#include "engine/loader.h"
#include "engine/tail.h"

bool mv_source_open_table(const mv_source *source, int key_count, int partial_count,
                          mv_cell_table *table, mv_arena *arena, mv_status *status) {
  const mv_definition *definition = source->view->definition;
  mv_connection *connection = source->view->connection;
  if (!mv_cell_table_open(table, key_count, partial_count, status))
    return false;
  for (int i = 0; i < partial_count; i++) {
    const int *partials = source->projection.partials;
    const mv_partial *partial = &definition->partials.items[partials ? partials[i] : i];
    mv_agg_context *context = &table->columns[i].context;
    *context = (mv_agg_context){
        .kind = partial->kind, .numbers = &connection->numbers.reader, .status = status};
    if (partial->kind->collated_argument < 0)
      continue;
    const mv_input *input =
        &definition->inputs.items[partial->arguments[partial->kind->collated_argument]];
    context->collation =
        mv_collation_named(connection->database, input->typing.collation, arena, status);
  }
  return mv_ok(status);
}

/* What the sinks of one scan share. */
typedef struct scan {
  const mv_question *question;
  mv_cell_table *table;
  mv_constraints constraints;
  mv_arena arena;
  mv_feed *feed; /* opened when the first raw row is due */
} scan;

typedef struct source_sink {
  mv_loader loader;
  scan *scan;
  const mv_source *source;
  mv_merger merger;
  MV_LIST(mv_instant) cut_history; /* the positions of retired buckets that are cut */
} source_sink;

static void split_over(scan *self, const mv_source *source, bool history, mv_range range);

static mv_feed *feed_of(scan *self) {
  if (!self->feed && mv_ok(self->table->status))
    self->feed = mv_feed_open(self->question, self->table, nullptr, &self->arena);
  return self->feed;
}

static void merge(mv_split_sink *sink, const mv_entry *, mv_piece, const mv_cell_block *block,
                  const mv_bucket_run *runs, size_t run_count) {
  mv_merger *merger = &((source_sink *)sink)->merger;
  mv_merger_begin(merger, block);
  for (size_t i = 0; i < run_count; i++)
    mv_merger_take(merger, runs[i].first, runs[i].end, runs[i].slot);
  mv_merger_end(merger);
}

static void read_raw(mv_split_sink *sink, const mv_entry *, mv_piece piece, mv_range range,
                     const mv_positions *only) {
  source_sink *self = (source_sink *)sink;
  const mv_question *question = self->scan->question;
  if (piece == MV_PIECE_UNBUILT) {
    if (question->materialized_only)
      return;
    for (const mv_source *next = self->source + 1;
         next < question->sources + question->source_count; next++) {
      if (next->state->root.count) {
        split_over(self->scan, next, false, range);
        return;
      }
    }
  }
  if (feed_of(self->scan))
    mv_feed_range(self->scan->feed, &range, only);
}

static void note_cut_history(mv_split_sink *sink, const mv_entry *, mv_piece, mv_range,
                             const mv_positions *only) {
  source_sink *self = (source_sink *)sink;
  for (size_t i = 0; only && i < only->count; i++)
    (void)MV_ARENA_PUSH(&self->scan->arena, self->cut_history, only->items[i].from,
                        self->loader.status);
}

static void put_bound(mv_buffer *text, const mv_view *view, mv_instant instant) {
  char room[MV_TIME_TEXT_SIZE];
  mv_value forms[] = {mv_instant_text(instant, room), mv_instant_number(instant, view->unit)};
  mv_put_quoted(text, &forms[0]);
  mv_put_text(text, " (");
  mv_put_quoted(text, &forms[1]);
  mv_put_text(text, ")");
}

static void fail_cut_history(const source_sink *self, mv_status *status) {
  const mv_view *view = self->source->view;
  mv_instant ends[] = {MV_DUSK, MV_DAWN};
  for (size_t i = 0; i < self->cut_history.count; i++) {
    ends[0] = mv_earlier(ends[0], self->cut_history.items[i]);
    ends[1] = mv_later(ends[1], self->cut_history.items[i]);
  }
  mv_buffer text = {};
  for (int i = 0; i < (mv_same_instant(ends[0], ends[1]) ? 1 : 2); i++) {
    mv_interval bucket = mv_bucket_of(&view->options.time_bucket, view->zone, ends[i]);
    mv_put_text(&text, i ? ", and " : "");
    put_bound(&text, view, bucket.from);
    mv_put_text(&text, " or ");
    put_bound(&text, view, bucket.to);
  }
  mv_put_text(&text, "; a grain must be a multiple of ");
  mv_put_grain(&text, &view->options.time_bucket);
  const char *bounds = mv_buffer_text(&text, status);
  mv_fail(status,
          "the window or grain cuts a retired bucket, whose rows are gone; the nearest "
          "bounds that work are %s",
          bounds);
  mv_buffer_free(&text);
}

static void split_over(scan *self, const mv_source *source, bool history, mv_range range) {
  mv_status *status = self->table->status;
  const mv_definition *definition = source->view->definition;
  source_sink sink = {
      .loader = mv_loader_of(mv_view_blocks(source->view, history), status),
      .scan = self,
      .source = source,
      .merger = {.table = self->table,
                 .stored_keys = (int)definition->keys.count,
                 .stored_partials = (int)definition->partials.count,
                 .projection = source->projection,
                 .filter = self->constraints.count ? &self->constraints.filter : nullptr}};
  sink.loader.sink.merge = merge;
  sink.loader.sink.read = history ? note_cut_history : read_raw;
  mv_entries root =
      history ? mv_state_history(source->state, &self->arena, status) : source->state->root;
  if (!history && !self->question->materialized_only)
    root = mv_root_with_tail(source->view, source->state, &self->arena, status);
  mv_key_list marks = {};
  if (!history && root.count)
    marks = mv_view_marks(source->view, true, &self->arena, status);
  mv_split split = {
      self->question->slicer, &sink.loader.sink, range, marks.items, marks.count, false, status};
  mv_split_tree(&split, &root);
  mv_merger_free(&sink.merger);
  if (history)
    mv_blame_history(status);
  else if (status->code == MV_DAMAGED)
    source->view->damaged = true;
  if (sink.cut_history.count)
    fail_cut_history(&sink, status);
}

static void scan_all(scan *self, bool use_partials) {
  const mv_question *question = self->question;
  const mv_source *first = question->sources;
  bool from_the_start = question->range.after.type == MV_NULL;
  if (question->with_history && first->state->history.size && from_the_start)
    split_over(self, first, true, (mv_range){});
  if (!mv_ok(&first->view->fault) || !mv_ok(self->table->status))
    return;
  for (size_t i = 0; i < question->conditions.count && feed_of(self); i++)
    mv_feed_where(self->feed, question->conditions.items[i]);
  if (question->conditions.count)
    return;
  bool has_partials = question->materialized_only;
  for (size_t i = 0; i < question->source_count; i++)
    has_partials |= question->sources[i].state->root.count > 0;
  use_partials &= has_partials && !first->state->problem;
  if (!use_partials && from_the_start && question->range.last.type == MV_NULL) {
    if (feed_of(self))
      mv_feed_range(self->feed, nullptr, nullptr);
    return;
  }
  if (use_partials)
    split_over(self, first, false, question->range);
  else if (feed_of(self))
    mv_feed_range(self->feed, &question->range, nullptr);
  if (from_the_start && first->view->capture.key_may_be_null && feed_of(self))
    mv_feed_keyless(self->feed);
}

bool mv_scan(const mv_question *question, mv_cell_table *table) {
  scan self = {.question = question,
               .table = table,
               .constraints = mv_constraints_of(question->constraints, question->constraint_count)};
  if (mv_ok(table->status))
    scan_all(&self, true);
  /* Partials are only a cache. */
  if (table->status->code == MV_DAMAGED) {
    mv_status_clear(table->status);
    mv_cell_table_clear(table);
    scan_all(&self, false);
  }
  mv_feed_close(self.feed);
  mv_arena_free(&self.arena);
  return mv_ok(table->status);
}
