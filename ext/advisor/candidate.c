#include "advisor/candidate.h"

#include "plan/match.h"
#include "sql/print.h"

#include <math.h>

static bool holds(const mv_name_list *list, const char *text) {
  for (size_t i = 0; i < list->count; i++)
    if (strcmp(list->items[i], text) == 0)
      return true;
  return false;
}

void mv_draft_add(mv_name_list *list, const char *text, const mv_planner *planner) {
  if (!mv_ok(planner->status) || holds(list, text))
    return;
  list->capacity = list->count; /* so that the push makes a copy */
  (void)MV_PLAN_PUSH(planner, *list, text);
}

/* A condition that only one of them has becomes a key, so that both can still pick their rows. */
static void merge_filters(const mv_view_draft *one, const mv_view_draft *other,
                          mv_view_draft *merged, const mv_planner *planner) {
  for (size_t i = 0; i < one->filters.count; i++) {
    const char *filter = one->filters.items[i];
    mv_draft_add(holds(&other->filters, filter) ? &merged->filters : &merged->keys, filter,
                 planner);
  }
}

bool mv_draft_merge(const mv_view_draft *a, const mv_view_draft *b, mv_view_draft *merged,
                    const mv_planner *planner) {
  if (a->sample != b->sample || (a->time && b->time && !mv_same_name(a->time, b->time)))
    return false;
  *merged = *a;
  if (!a->time) {
    merged->time = b->time;
    merged->unit = b->unit;
  }
  mv_pace_merge(&merged->pace, b->pace);
  for (size_t i = 0; i < b->keys.count; i++)
    mv_draft_add(&merged->keys, b->keys.items[i], planner);
  for (size_t i = 0; i < b->calls.count; i++)
    mv_draft_add(&merged->calls, b->calls.items[i], planner);
  merged->filters = (mv_name_list){};
  merge_filters(a, b, merged, planner);
  merge_filters(b, a, merged, planner);
  return mv_ok(planner->status);
}

static const char *print_select(const mv_view_draft *draft, const mv_planner *planner) {
  mv_buffer out = {};
  mv_put_text(&out, "SELECT ");
  for (size_t i = 0; i < draft->keys.count; i++) {
    const char *key = draft->keys.items[i];
    bool is_hidden_name = mv_same_name(key, "bucket") || sqlite3_strnicmp(key, "window_", 7) == 0;
    mv_put_format(&out, is_hidden_name ? "%s AS key_%d, " : "%s, ", key, (int)i + 1);
  }
  mv_put_text(&out, "count(*)");
  for (size_t i = 0; i < draft->calls.count; i++)
    mv_put_format(&out, ", %s", draft->calls.items[i]);
  mv_put_text(&out, " FROM ");
  mv_put_name(&out, draft->sample->table->name);
  for (size_t i = 0; i < draft->filters.count; i++)
    mv_put_format(&out, draft->filters.count > 1 ? "%s(%s)" : "%s%s", i ? " AND " : " WHERE ",
                  draft->filters.items[i]);
  for (size_t i = 0; i < draft->keys.count; i++)
    mv_put_format(&out, "%s%d", i ? ", " : " GROUP BY ", (int)i + 1);
  return mv_buffer_finish(&out, planner->arena, planner->status);
}

/* A finer bucket leaves fewer raw rows at the edges of a window, and makes more cells. This takes
 * the finest round length that the queries' grouping never cuts and that adds few cells. */
static int64_t choose_bucket(const mv_estimator *estimator, mv_pace pace) {
  enum { HOUR = 3600, DAY = 86400 };
  static const int64_t lengths[] = {30L * DAY, 7L * DAY, DAY, 6L * HOUR, HOUR, 900, 300, 60, 10, 1};
  int64_t bucket = pace.alignment ? pace.alignment : lengths[0];
  if (estimator->passing == 0)
    return bucket % HOUR ? bucket : HOUR;
  double least = mv_estimate_cells(estimator, bucket);
  double rows = estimator->passing;
  double allowed = fmax(rows / 64, fmax(1.25 * least, pace.width ? 0 : fmin(4 * least, rows / 10)));
  for (size_t i = 0; i < MV_COUNT(lengths); i++) {
    if (lengths[i] >= bucket || pace.alignment % lengths[i])
      continue;
    /* Times that are all alike say nothing of what a short bucket would come to. */
    double cells = mv_estimate_cells(estimator, lengths[i]);
    if (cells > allowed || (lengths[i] < 60 && cells == least))
      break;
    bucket = lengths[i];
  }
  return bucket;
}

static double cost_of(const mv_demand *demand, const mv_offer *offer, const mv_estimate *estimate,
                      const mv_planner *planner) {
  const mv_match *match =
      mv_ok(planner->status) ? mv_match_view(demand->needs, offer, false, planner) : nullptr;
  return match && !match->refusal ? mv_cost_through(estimate, match->pace) : INFINITY;
}

/* NULL, with a good status, if it would be refused. */
static const mv_definition *analyze(const mv_design *candidate, const mv_planner *planner) {
  mv_definition_source source = {.schema = candidate->draft.sample->table->schema,
                                 .select = candidate->select,
                                 .options = candidate->options,
                                 .catalog = planner->catalog,
                                 .registry = planner->registry};
  mv_status refusal = {};
  const mv_definition *definition = mv_definition_analyze(&source, planner->arena, &refusal);
  if (refusal.code != SQLITE_ERROR)
    mv_status_move(planner->status, &refusal);
  mv_status_clear(&refusal);
  return definition;
}

static mv_options options_of(const mv_view_draft *draft) {
  mv_options options = mv_options_default();
  options.time = draft->time;
  options.time_unit = draft->unit;
  if (draft->time)
    options.given = 1U << MV_OPTION_TIME | 1U << MV_OPTION_TIME_BUCKET;
  if (draft->time && draft->unit != MV_UNIT_UNSTATED)
    options.given |= 1U << MV_OPTION_TIME_UNIT;
  return options;
}

bool mv_weigh_draft(const mv_view_draft *draft, mv_demand *const *demands, size_t count,
                    mv_design *candidate, double *costs, const mv_planner *planner) {
  *candidate = (mv_design){*draft, print_select(draft, planner), options_of(draft), {}};
  mv_arena arena = {};
  mv_planner scratch = *planner;
  scratch.arena = &arena;
  const mv_definition *definition = candidate->select ? analyze(candidate, &scratch) : nullptr;
  mv_estimator estimator;
  bool possible = definition &&
                  mv_estimator_open(&estimator, draft->sample, definition, &arena, planner->status);
  if (possible) {
    mv_grain *bucket = &candidate->options.time_bucket;
    if (draft->time)
      bucket->length.seconds = choose_bucket(&estimator, draft->pace);
    candidate->estimate = mv_estimate_view(&estimator, bucket->length.seconds);
    mv_offer offer = mv_offer_of(definition, draft->unit, &arena, planner->status);
    for (size_t i = 0; i < count; i++)
      costs[i] = cost_of(demands[i], &offer, &candidate->estimate, &scratch);
  }
  mv_arena_free(&arena);
  return possible && mv_ok(planner->status);
}

double mv_cost_through_view(const mv_demand *demand, const mv_definition *definition, mv_unit unit,
                            const mv_planner *planner) {
  mv_arena arena = {};
  mv_planner scratch = *planner;
  scratch.arena = &arena;
  int64_t seconds = definition->options.time_bucket.length.seconds;
  mv_estimate estimate = {.bucket = seconds ? seconds : 1};
  mv_offer offer = mv_offer_of(definition, unit, &arena, planner->status);
  mv_estimator estimator;
  double cost = INFINITY;
  if (cost_of(demand, &offer, &estimate, &scratch) < INFINITY &&
      mv_estimator_open(&estimator, demand->own.draft.sample, definition, &arena,
                        planner->status)) {
    estimate = mv_estimate_view(&estimator, estimate.bucket);
    cost = cost_of(demand, &offer, &estimate, &scratch);
  }
  mv_arena_free(&arena);
  return cost;
}
