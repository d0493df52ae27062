#include "engine/time_index.h"

#include "engine/key_range.h"
#include "sql/token.h"

/* In rows fetched through an index: looking into a shard that the window cuts, and sieving one that
 * is not built. Below the least, the partials are quick whatever the index would do. */
enum { CUT_SHARD_COST = 40, STALE_SHARD_COST = 150, NO_TREE_COST = 20000, LEAST_COST = 200 };

enum { P = MV_SLICER_PARAMETER };

static bool has_time_index(const mv_definition *definition) {
  const mv_table *base = definition->base;
  if (definition->time_column < 0 ||
      !mv_same_name(base->columns[definition->time_column].collation, "BINARY"))
    return false;
  for (const mv_index *index = base->indexes; index && index < base->indexes + base->index_count;
       index++) {
    if (!index->where_sql && index->terms[0].column == definition->time_column &&
        mv_same_name(index->terms[0].collation, "BINARY"))
      return true;
  }
  return definition->time_column == base->rowid_column;
}

static int64_t cost_of_partials(const mv_state *state, mv_slicer *slicer, mv_entry *all,
                                mv_status *status) {
  int64_t cost = state->root.count ? 0 : NO_TREE_COST;
  for (const mv_entry *entry = state->root.items;
       entry && entry < state->root.items + state->root.count; entry++) {
    const mv_time_span *span = &entry->span;
    mv_entry_add(all, entry);
    cost += STALE_SHARD_COST * (entry->unbuilt + entry->held);
    if (mv_span_is_timed(span) && slicer->judge(slicer, span, status) == MV_CUT)
      cost += CUT_SHARD_COST * entry->extent / (span->last.seconds - span->first.seconds + 1);
  }
  return cost;
}

static void add(mv_names *conditions, const char *condition, mv_arena *arena, mv_status *status) {
  (void)MV_ARENA_PUSH(arena, *conditions, condition, status);
}

/* What the sieve lets through is three ranges of the index, whatever the column holds: the window
 * with a little to spare, and what lies beyond all readable numbers on either side. */
static mv_names numeric_conditions(const mv_window *window, const char *time, mv_arena *arena,
                                   mv_status *status) {
  mv_names conditions = {};
  const mv_value *bounds = window->sieve_bounds;
  for (int i = 0; i < 4; i += 2) {
    if (mv_value_compare(&bounds[i], &bounds[i + 1], nullptr) > 0)
      return conditions;
  }
  if (mv_value_compare(&bounds[3], &bounds[0], nullptr) >= 0)
    return conditions;
  add(&conditions, mv_arena_printf(arena, status, "%s > ?%d AND %s < ?%d", time, P + 3, time, P),
      arena, status);
  add(&conditions, mv_arena_printf(arena, status, "%s > ?%d", time, P + 1), arena, status);
  add(&conditions, mv_arena_printf(arena, status, "%s < ?%d", time, P + 2), arena, status);
  return conditions;
}

static mv_value text_bound(int64_t seconds, uint32_t forms, mv_arena *arena, mv_status *status) {
  enum { DATE_SIZE = 10, MINUTE_SIZE = 16 };
  char room[MV_TIME_TEXT_SIZE];
  mv_instant_text((mv_instant){seconds, 0}, room);
  room[DATE_SIZE] = forms & MV_FORM_T ? 'T' : ' ';
  return mv_value_keep(mv_text(room, MINUTE_SIZE), arena, status);
}

/* Text sorts as its instants do only if it is all written alike. That is known of current shards,
 * so the tail is read by its keys. */
static mv_names text_conditions(const mv_view *view, const mv_entry *all, mv_window *window,
                                const char *time, mv_arena *arena, mv_status *status) {
  const uint32_t alike =
      MV_FORM_ISO | MV_FORM_MINUTES | MV_FORM_FRACTION | MV_FORM_UTC_MARK | MV_FORMS_UNTIMED;
  uint32_t rest = all->span.forms & ~alike;
  mv_names conditions = {};
  if ((rest != MV_FORM_SPACE && rest != MV_FORM_T) || !mv_entry_is_current(all) ||
      view->capture.key_may_be_null || mv_view_marks(view, true, arena, status).count)
    return conditions;
  /* Within the span, and so within the years that have four digits. */
  mv_interval wanted = window->wanted[MV_BUCKET_NULL];
  mv_instant from = mv_earlier(mv_later(wanted.from, all->span.first), all->span.last);
  mv_instant to = mv_later(mv_earlier(wanted.to, all->span.last), all->span.first);
  window->sieve_bounds[0] = text_bound(from.seconds, rest, arena, status);
  window->sieve_bounds[1] = text_bound(to.seconds, rest, arena, status);
  window->sieve_bounds[2] = all->last;
  mv_buffer text = {};
  mv_put_key(&text, view);
  const char *key = mv_buffer_finish(&text, arena, status);
  add(&conditions,
      mv_arena_printf(arena, status, "%s >= ?%d AND %s < ?%d || '~' AND +%s <= ?%d", time, P, time,
                      P + 1, key, P + 2),
      arena, status);
  add(&conditions, mv_arena_printf(arena, status, "%s > ?%d", key, P + 2), arena, status);
  return conditions;
}

/* Counts in the index alone, and no further than it must. */
static int64_t count_rows(const mv_view *view, const mv_slicer *slicer, const char *condition,
                          int64_t most, mv_status *status) {
  mv_statement count = mv_prepare(
      view->connection->database, status,
      "SELECT count(*) FROM (SELECT 1 FROM \"%w\".\"%w\" AS " MV_BASE_ALIAS " WHERE %s LIMIT ?1)",
      view->schema, view->definition->base->name, condition);
  mv_bind(&count, 1, mv_integer(most));
  for (int i = 0; i < slicer->parameter_count; i++)
    mv_bind(&count, P + i, slicer->parameters[i]);
  int64_t rows = mv_step(&count) ? mv_column_integer(&count, 0) : most;
  mv_finish(&count);
  return rows;
}

static bool finds_fewer(const mv_view *view, const mv_slicer *slicer, const mv_names *conditions,
                        int64_t most, mv_status *status) {
  for (size_t i = 0; i < conditions->count && most > 0; i++)
    most -= count_rows(view, slicer, conditions->items[i], most, status);
  return conditions->count && most > 0;
}

mv_names mv_index_conditions(const mv_view *view, const mv_state *state, mv_window *window,
                             mv_arena *arena, mv_status *status) {
  const mv_definition *definition = view->definition;
  mv_entry all = {};
  if (!window->bounded || !mv_ok(&view->fault) || !has_time_index(definition))
    return (mv_names){};
  int64_t cost = cost_of_partials(state, &window->slicer, &all, status);
  if (cost < LEAST_COST)
    return (mv_names){};
  const char *time = definition->inputs.items[definition->time_input].sql;
  mv_value sieve[MV_COUNT(window->sieve_bounds)];
  memcpy(sieve, window->sieve_bounds, sizeof sieve);
  mv_names conditions = {};
  if (all.span.forms & MV_FORM_ISO)
    conditions = text_conditions(view, &all, window, time, arena, status);
  else if (definition->base->columns[definition->time_column].affinity != MV_AFFINITY_TEXT)
    conditions = numeric_conditions(window, time, arena, status);
  if (finds_fewer(view, &window->slicer, &conditions, cost, status))
    return conditions;
  memcpy(window->sieve_bounds, sieve, sizeof sieve);
  return (mv_names){};
}

int64_t mv_count_sieved(const mv_view *view, const mv_slicer *slicer, int64_t most,
                        mv_status *status) {
  return *slicer->sieve && has_time_index(view->definition)
             ? count_rows(view, slicer, slicer->sieve, most, status)
             : most;
}

bool mv_sieve_is_cheaper(const mv_view *view, const mv_state *state, mv_slicer *slicer,
                         mv_status *status) {
  mv_entry all = {};
  int64_t cost =
      has_time_index(view->definition) ? cost_of_partials(state, slicer, &all, status) : 0;
  return cost >= LEAST_COST && mv_count_sieved(view, slicer, cost, status) < cost;
}
