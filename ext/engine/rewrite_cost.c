#include "engine/rewrite_cost.h"

#include "format/cell_block.h"
#include "time/calendar.h"
#include "view/analysis.h"

#include <math.h>

/* Fewer rows than this say nothing about the ratios that a table will have. */
static constexpr int ENOUGH_ROWS = 200;

/* More than this is damage, and would overflow the sums that are made of it. */
static constexpr int64_t MOST_ROWS = (int64_t)1 << 36;

static bool is_most_of(double part, double whole) {
  return whole >= ENOUGH_ROWS && part >= whole - whole / 10;
}

static int64_t built_rows(const mv_entry *entry) {
  return entry->cells.id || entry->unbuilt + entry->held < entry->shards ? entry->base_rows : 0;
}

/* The largest entry that has cells, of those on the path of the largest ones. */
static mv_entry largest_block(const mv_block_store *store, mv_entries entries, mv_arena *arena,
                              mv_status *status) {
  mv_entry largest = {};
  for (size_t i = 0; i < entries.count; i++)
    largest = built_rows(&entries.items[i]) > built_rows(&largest) ? entries.items[i] : largest;
  mv_block *children =
      largest.level && !largest.cells.id ? mv_block_load(store, largest.children, status) : nullptr;
  if (children) {
    largest = largest_block(store, mv_get_directory(children->bytes, largest.level, arena, status),
                            arena, status);
    mv_cache_unpin(store->cache, children, true);
  }
  return largest;
}

static int64_t count_values(const mv_cell_block *block, size_t key, mv_status *status) {
  mv_dictionary values = {};
  mv_block_keys keys = {};
  mv_get_block_keys(block, &keys, status);
  for (uint32_t group = 0; group < block->group_count && mv_ok(status); group++) {
    mv_reader reader = mv_reader_of(mv_block_key(&keys, group));
    for (size_t i = 0; i < key; i++)
      mv_get_value(&reader);
    const uint8_t *start = reader.at;
    mv_get_value(&reader);
    mv_dictionary_add(&values, (mv_bytes){start, (size_t)(reader.at - start)}, status);
  }
  int64_t count = (int64_t)mv_dictionary_count(&values);
  mv_block_keys_free(&keys);
  mv_dictionary_free(&values);
  return count;
}

/* Damage only leaves the view without a sample. */
static mv_sample take_sample(const mv_view *view, const mv_state *state, int64_t *distinct,
                             mv_status *status) {
  mv_status reading = {};
  mv_arena arena = {};
  mv_block_store store = mv_view_blocks(view, false);
  mv_entry entry = largest_block(&store, state->root, &arena, &reading);
  mv_block *stored =
      entry.cells.id && mv_ok(&reading) ? mv_block_load(&store, entry.cells, &reading) : nullptr;
  mv_cell_block block;
  mv_sample sample = {.distinct = distinct};
  if (stored && mv_get_cell_block(stored->bytes, &block, &reading) && entry.base_rows < MOST_ROWS) {
    sample = (mv_sample){entry.base_rows, block.group_count, block.cell_count, distinct};
    const mv_exprs *keys = &view->definition->analysis->keys;
    for (size_t i = 0; i < keys->count; i++)
      distinct[i] = entry.base_rows >= ENOUGH_ROWS && mv_leads_index(keys->items[i])
                        ? count_values(&block, i, &reading)
                        : 0;
  }
  mv_cache_unpin(store.cache, stored, true);
  mv_arena_free(&arena);
  if (mv_failure_is_passing(&reading))
    mv_status_move(status, &reading);
  mv_status_clear(&reading);
  return sample;
}

static bool keeps_each_row(const mv_definition *definition) {
  return !definition->filter && (definition->kind == MV_VIEW_ROWS ||
                                 mv_hold_unique_key(&definition->analysis->keys, definition->base));
}

static mv_entry total_of(const mv_state *state) {
  mv_entry total = {};
  for (size_t i = 0; i < state->root.count; i++)
    mv_entry_add(&total, &state->root.items[i]);
  return total;
}

double mv_unbuilt_share(const mv_state *state) {
  mv_entry total = total_of(state);
  return total.shards ? ((double)total.unbuilt + (double)total.held) / (double)total.shards : 1;
}

/* A block is read only for what the counts cannot tell, and again only once much has changed. */
static void measure(mv_schema_notes *notes, mv_candidate *candidate, const mv_state *state,
                    mv_status *status) {
  mv_entry total = total_of(state);
  candidate->unbuilt = mv_unbuilt_share(state);
  candidate->built_rows = (double)total.base_rows * (1 - candidate->unbuilt);
  candidate->cells = (double)total.cell_count;
  bool wanted = is_most_of(candidate->cells, candidate->built_rows);
  for (size_t i = 0; i < candidate->offer.keys.count; i++)
    wanted |= mv_leads_index(candidate->offer.keys.items[i]);
  if (wanted &&
      fabs(candidate->built_rows - candidate->sampled_rows) <= candidate->sampled_rows / 4)
    return;
  int64_t *distinct = (int64_t *)candidate->sample.distinct;
  if (wanted && !distinct)
    distinct = MV_NEW(&notes->arena, int64_t, candidate->offer.keys.count, status);
  candidate->sample = wanted && distinct ? take_sample(candidate->view, state, distinct, status)
                                         : (mv_sample){.distinct = distinct};
  candidate->sampled_rows = wanted && mv_ok(status) ? candidate->built_rows : 0;
}

static void examine(mv_schema_notes *notes, mv_candidate *candidate, mv_status *status) {
  const mv_definition *definition = candidate->view->definition;
  mv_arena arena = {};
  mv_state state;
  if (mv_state_read(candidate->view, &state, &arena, status) && definition->base)
    measure(notes, candidate, &state, status);
  const mv_sample *sample = &candidate->sample;
  if (!state.options.rewrite)
    candidate->obstacle = "it has the option rewrite=false";
  else if (state.problem)
    candidate->obstacle = "its partials cannot be used; mview_list tells why";
  else if (definition->base &&
           (keeps_each_row(definition) ||
            (!definition->filter && is_most_of((double)sample->groups, (double)sample->base_rows))))
    candidate->obstacle = "it saves nothing, as it has about one group for each base row";
  else
    candidate->obstacle = nullptr;
  mv_arena_free(&arena);
}

void mv_examine(mv_schema_notes *notes, mv_candidate *const *candidates, size_t count,
                mv_status *status) {
  const mv_connection *connection = notes->schema->connection;
  const char *schema = notes->schema->name;
  mv_statement lock = {.status = status};
  for (size_t i = 0; i < count && mv_ok(status); i++) {
    mv_candidate *candidate = candidates[i];
    if (candidate->examined && memcmp(&candidate->stamp, &notes->stamp, sizeof notes->stamp) == 0)
      continue;
    /* While this is open, the reads share its lock. */
    if (!lock.handle) {
      lock = mv_prepare(connection->database, status, "SELECT 1 FROM \"%w\".sqlite_master", schema);
      mv_step(&lock);
    }
    examine(notes, candidate, status);
    candidate->stamp = notes->stamp;
    candidate->examined = mv_ok(status);
  }
  mv_finish(&lock);
}

bool mv_reads_same_rows(const mv_view *a, const mv_view *b) {
  const mv_definition *first = a->definition, *second = b->definition;
  return first->base && first->base == second->base && a->capture.id == b->capture.id &&
         !strcmp(first->filter ? first->filter : "", second->filter ? second->filter : "") &&
         mv_expr_alike(first->analysis->time, second->analysis->time) && a->unit == b->unit;
}

double mv_least_cost(const mv_candidate *candidate, mv_candidate *const *rivals, size_t count) {
  const mv_offer *offer = &candidate->offer;
  double unbuilt = candidate->unbuilt;
  for (size_t i = 0; unbuilt > 0 && i < count; i++) {
    if (!rivals[i]->obstacle && rivals[i]->unbuilt < unbuilt &&
        mv_reads_same_rows(candidate->view, rivals[i]->view))
      unbuilt = rivals[i]->unbuilt;
  }
  /* Where the rows are too few to tell, the view with less in it will be the smaller one. */
  double shape = (double)offer->keys.count + (offer->time ? 0.5 : 0) -
                 (offer->conditions.count ? 0.25 : 0) + (double)offer->partials.count / 1e4;
  double size = candidate->built_rows >= ENOUGH_ROWS ? candidate->cells / candidate->built_rows
                : candidate->built_rows > 0          ? 0.5 + shape / 100
                                                     : 1 + shape / 100;
  return size * (1 + shape / 1000) + unbuilt;
}

double mv_time_cost(const mv_candidate *candidate, const mv_match *match) {
  int64_t bucket = candidate->view->options.time_bucket.length.seconds;
  double cost = match->time_conditions.count ? (double)bucket / MV_MEAN_MONTH : 0;
  if (match->pace.width && bucket && match->pace.alignment % bucket)
    cost += bucket < match->pace.width ? (double)bucket / (double)match->pace.width : 1;
  /* Of two that serve alike, the one with longer buckets has fewer. */
  return candidate->offer.time ? cost + 1e-6 / (double)(bucket + 1) : cost;
}
