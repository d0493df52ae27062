#include "engine/cell_stage.h"

#include "base/sort.h"
#include "engine/collation.h"
#include "engine/time_index.h"
#include "engine/tree.h"
#include "sql/token.h"

static bool has_bit(uint64_t bits, size_t index) {
  return bits >> (index < 63 ? index : 63) & 1;
}

/* Copies the measures, pointing those that the request needs at the columns of a table that has
 * only their partials. Returns the count of those. */
static int choose_measures(const mv_definition *definition, const mv_request *request,
                           mv_measure *measures, int *partials) {
  uint64_t needed = definition->always_needed | (definition->kind == MV_VIEW_ROWS);
  for (size_t i = 0; i < definition->outputs.count; i++)
    needed |= has_bit(request->outputs_used, i) ? definition->outputs.items[i].measures : 0;
  int count = 0;
  for (size_t i = 0; i < definition->measures.count; i++) {
    measures[i] = definition->measures.items[i];
    int column = 0;
    while (column < count && partials[column] != measures[i].partial)
      column++;
    if (column == count && has_bit(needed, i))
      partials[count++] = measures[i].partial;
    measures[i].partial = has_bit(needed, i) ? column : -1;
  }
  return count;
}

/* Only under the key's own collation do all the keys of one group pass or fail together. */
bool mv_hint_constraint(const mv_view *view, const mv_hint *hint, mv_constraint *constraint,
                        mv_arena *arena, mv_status *status) {
  const mv_definition *definition = view->definition;
  if (hint->output < 0 || definition->join[0] || definition->limited)
    return false;
  int key = definition->outputs.items[hint->output].source - 1;
  if (key < 0 || key >= (int)definition->keys.count)
    return false;
  const mv_typing *typing = &definition->inputs.items[definition->keys.items[key]].typing;
  if (hint->comparison < MV_IS_NULL && !mv_same_name(hint->collation, typing->collation))
    return false;
  *constraint = (mv_constraint){
      key,
      hint->comparison,
      hint->values,
      hint->value_count,
      typing->affinity,
      mv_collation_named(view->connection->database, typing->collation, arena, status)};
  return mv_ok(status);
}

static void narrow(const mv_definition *definition, const mv_hint *hint, mv_reading *reading) {
  bool on_bucket = hint->output < 0 || definition->outputs.items[hint->output].source == 0;
  if (on_bucket && reading->window.grain.kind && !reading->fill && !definition->limited &&
      hint->value_count == 1 && mv_same_name(hint->collation, "BINARY"))
    mv_window_narrow(&reading->window, hint->comparison, hint->values);
}

static int compare_slots(void *context, uint32_t a, uint32_t b) {
  const mv_window_slot *slots = context;
  if (slots[a].form != slots[b].form)
    return (int)slots[a].form - (int)slots[b].form;
  return mv_before(slots[b].bucket.from, slots[a].bucket.from);
}

void mv_sort_by_bucket(mv_cell_rows *cells, const mv_view *view, const mv_window *window,
                       bool merge) {
  const mv_definition *definition = view->definition;
  mv_status *status = cells->table->status;
  size_t count = window->slots.count;
  uint32_t *ranks = MV_NEW(cells->arena, uint32_t, count + 1, status);
  const mv_collation **collations =
      MV_NEW(cells->arena, const mv_collation *, definition->keys.count, status);
  uint32_t *order = mv_sorted_indexes(count, compare_slots, window->slots.items, status);
  for (uint32_t i = 0; i < count && mv_ok(status); i++)
    ranks[order[i]] = i;
  sqlite3_free(order);
  for (size_t i = 0; i < definition->keys.count && mv_ok(status); i++) {
    const mv_input *key = &definition->inputs.items[definition->keys.items[i]];
    collations[i] =
        mv_collation_named(view->connection->database, key->typing.collation, cells->arena, status);
  }
  if (mv_ok(status))
    mv_cell_rows_sort(cells, ranks, count + 1, collations, merge);
}

static const mv_value *bucket_values(const mv_window *window, mv_arena *arena, mv_status *status) {
  mv_value *values = MV_NEW(arena, mv_value, window->slots.count + 1, status);
  for (size_t i = 0; i < window->slots.count && mv_ok(status); i++) {
    const mv_window_slot *slot = &window->slots.items[i];
    values[i] = mv_bucket_value(slot->bucket.from, slot->form, window->unit, arena, status);
  }
  return values;
}

static bool comes_in_portions(const mv_view *view, const mv_state *state,
                              const mv_reading *reading) {
  const mv_definition *definition = view->definition;
  return definition->kind == MV_VIEW_ROWS && !definition->join[0] && !definition->finish &&
         !reading->window.grain.kind && !state->problem && view->capture.key_is_rowid;
}

/* Passes what may hold rows of the window. */
typedef struct window_test {
  mv_shard_test test;
  mv_slicer *slicer;
  mv_status *status;
} window_test;

static bool meets_window(const mv_shard_test *test, const mv_entry *entry) {
  const window_test *self = (const window_test *)test;
  return !mv_entry_is_current(entry) ||
         self->slicer->judge(self->slicer, &entry->span, self->status) != MV_OUTSIDE;
}

/* Where some shards of the window end, or NULL if that is all there is. Any key would be right. */
static mv_value end_of_portion(const mv_view *view, const mv_state *state, mv_reading *reading,
                               mv_value after, mv_arena *arena, mv_status *status) {
  enum { PORTION_ROWS = 8192 };
  mv_status looking = {};
  window_test wanted = {{meets_window}, &reading->window.slicer, &looking};
  mv_tree tree;
  mv_tree_open(&tree, mv_view_blocks(view, false), state->stored_root, &looking);
  mv_entry shard = {.last = after, .shards = 1};
  for (int64_t rows = 0; rows < PORTION_ROWS && shard.shards;) {
    shard = mv_tree_after(&tree, shard.last, &wanted.test);
    rows += 1 + (mv_entry_is_current(&shard) ? shard.span.rows : shard.base_rows);
  }
  mv_value end = mv_value_keep(shard.last, arena, status);
  mv_tree_close(&tree);
  if (mv_failure_is_passing(&looking))
    mv_status_move(status, &looking);
  mv_status_clear(&looking);
  return end;
}

void mv_cell_stage_run(mv_cell_stage *stage, mv_view *view, const mv_state *state,
                       const mv_request *request, mv_reading *reading, mv_value after,
                       mv_arena *arena, mv_status *status) {
  const mv_definition *definition = view->definition;
  mv_measure *measures = MV_NEW(arena, mv_measure, definition->measures.count, status);
  int *partials = MV_NEW(arena, int, definition->partials.count, status);
  mv_constraint *constraints = MV_NEW(arena, mv_constraint, request->hint_count, status);
  if (!mv_ok(status))
    return;
  mv_source source = {view, state, {nullptr, partials}};
  mv_question question = {.sources = &source,
                          .source_count = 1,
                          .key_count = (int)definition->keys.count,
                          .partial_count = choose_measures(definition, request, measures, partials),
                          .slicer = &reading->window.slicer,
                          .constraints = constraints,
                          .materialized_only = state->options.materialized_only,
                          .with_history = true,
                          .range = {.after = after}};
  for (size_t i = 0; i < request->hint_count; i++) {
    narrow(definition, &request->hints[i], reading);
    question.constraint_count += mv_hint_constraint(
        view, &request->hints[i], &constraints[question.constraint_count], arena, status);
  }
  if (!question.materialized_only && after.type == MV_NULL)
    question.conditions = mv_index_conditions(view, state, &reading->window, arena, status);
  if (!question.conditions.count && comes_in_portions(view, state, reading))
    stage->more = question.range.last = end_of_portion(view, state, reading, after, arena, status);
  mv_cell_table *table = &stage->table;
  if (!mv_source_open_table(&source, question.key_count, question.partial_count, table, arena,
                            status) ||
      !mv_scan(&question, table))
    return;
  if (!definition->grouped && !definition->join[0] && !reading->window.grain.kind &&
      definition->kind == MV_VIEW_AGGREGATE && mv_group_of(table, (mv_bytes){}) != MV_NONE)
    mv_cell_of(table, 0, 0);
  stage->cells = (mv_cell_rows){.table = table,
                                .slot_values = bucket_values(&reading->window, arena, status),
                                .slot_width = 1,
                                .measures = measures,
                                .measure_count = (int)definition->measures.count,
                                .arena = arena};
  mv_cell_rows_open(&stage->cells);
  /* Rows that only compare equal are still different rows. */
  if (definition->kind == MV_VIEW_ROWS || !definition->join[0])
    mv_sort_by_bucket(&stage->cells, view, &reading->window, definition->kind != MV_VIEW_ROWS);
  if (definition->kind == MV_VIEW_ROWS && mv_ok(status))
    mv_cell_rows_repeat(&stage->cells);
}

void mv_cell_stage_free(mv_cell_stage *stage) {
  mv_cell_rows_free(&stage->cells);
  mv_cell_table_free(&stage->table);
  *stage = (mv_cell_stage){};
}
