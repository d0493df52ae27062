/* Picks the view for one SELECT. */
#include "engine/rewrite_job.h"

#include "engine/rewrite_cost.h"
#include "sql/print.h"

typedef MV_LIST(mv_candidate *) candidates;

typedef struct contest {
  mv_rewrite_job *job;
  mv_choice best;
  double cost;
} contest;

void mv_note_verdict(mv_rewrite_job *job, const mv_view *view, const char *reason) {
  for (size_t i = 0; i < job->verdicts.count; i++) {
    if (job->verdicts.items[i].view == view)
      return;
  }
  if (job->rewrite->explains)
    (void)MV_PLAN_PUSH(&job->planner, job->verdicts, ((mv_verdict){view, reason}));
}

static void note_refusal(mv_rewrite_job *job, const mv_view *view, const mv_match *match) {
  if (match->missing.count &&
      (!job->nearest_miss || match->missing.count < job->nearest_miss->missing.count))
    job->nearest_miss = match;
  if (!job->rewrite->explains)
    return;
  mv_buffer text = {};
  if (match->culprit)
    mv_print(&(mv_printer){.out = &text, .labels = mv_no_labels}, match->culprit);
  mv_put_format(&text, "%s%s", match->culprit ? " " : "", match->refusal);
  mv_note_verdict(job, view, mv_buffer_finish(&text, job->planner.arena, job->planner.status));
}

static void try_view(contest *self, const mv_needs *needs, const mv_candidate *candidate,
                     double least) {
  mv_rewrite_job *job = self->job;
  const mv_view *view = candidate->view;
  const mv_match *match = mv_match_view(needs, &candidate->offer, false, &job->planner);
  if (!match)
    return;
  if (match->refusal) {
    note_refusal(job, view, match);
    return;
  }
  const char *obstacle =
      candidate->obstacle
          ? candidate->obstacle
          : mv_index_is_better(match, &candidate->sample, view->options.time_bucket.length.seconds,
                               &job->planner);
  double cost = least + mv_time_cost(candidate, match);
  mv_note_verdict(job, view, obstacle ? obstacle : "it could answer, but another view costs less");
  if (!obstacle && (!self->best.match || cost < self->cost))
    *self = (contest){
        job, {needs->shape->written, match, candidate, {.match = match, .view = view->name}}, cost};
}

/* A view with the same time column would be asked the same about time. */
static bool may_win(const contest *self, const mv_candidate *candidate, double least) {
  const mv_match *best = self->best.match;
  bool alike = best && mv_expr_alike(best->offer->time, candidate->offer.time);
  return !best || least + (alike ? mv_time_cost(candidate, best) : 0) < self->cost;
}

/* Cheapest first, so that most need no closer look. */
static void try_views(contest *self, const mv_needs *needs, const candidates *views) {
  const mv_planner *planner = &self->job->planner;
  double *least = MV_NEW(planner->arena, double, views->count, planner->status);
  for (size_t i = 0; least && i < views->count; i++)
    least[i] = mv_least_cost(views->items[i], views->items, views->count);
  for (size_t round = 0; least && round < views->count; round++) {
    size_t next = 0;
    for (size_t i = 1; i < views->count; i++)
      next = least[next] < 0 || (least[i] >= 0 && least[i] < least[next]) ? i : next;
    if (self->job->rewrite->explains || may_win(self, views->items[next], least[next]))
      try_view(self, needs, views->items[next], least[next]);
    least[next] = -1;
  }
}

static int count_bits(uint64_t bits) {
  return bits ? 1 + count_bits(bits & (bits - 1)) : 0;
}

/* Of the views that lack a column, only the nearest is looked at, to learn what was missed. */
static void try_source(contest *self, const mv_shape *shape, const mv_from *source,
                       mv_schema_notes *notes, const candidates *all) {
  mv_rewrite_job *job = self->job;
  const mv_needs *needs = mv_needs_of(shape, source, &job->planner);
  if (!needs)
    return;
  uint64_t columns = mv_needed_columns(needs);
  candidates possible = {};
  mv_candidate *nearest = nullptr;
  for (size_t i = 0; i < all->count; i++) {
    uint64_t lacking = columns & ~all->items[i]->offer.columns;
    if (!lacking || job->rewrite->explains)
      (void)MV_PLAN_PUSH(&job->planner, possible, all->items[i]);
    else if (!nearest || count_bits(lacking) < count_bits(columns & ~nearest->offer.columns))
      nearest = all->items[i];
  }
  mv_examine(notes, possible.items, possible.count, job->planner.status);
  try_views(self, needs, &possible);
  const mv_match *miss = nearest && !self->best.match && shape->kind != MV_SHAPE_ROWS
                             ? mv_match_view(needs, &nearest->offer, false, &job->planner)
                             : nullptr;
  if (miss && miss->refusal)
    note_refusal(job, nearest->view, miss);
}

static mv_schema_notes *views_of(mv_rewrite_job *job, const mv_from *source, candidates *views) {
  for (size_t i = 0; source->kind == MV_SOURCE_TABLE && i < job->schemas.count; i++) {
    mv_schema_notes *notes = job->schemas.items[i];
    for (size_t j = 0; j < notes->candidates.count; j++) {
      if (notes->candidates.items[j].offer.base == source->table)
        (void)MV_PLAN_PUSH(&job->planner, *views, &notes->candidates.items[j]);
    }
    if (views->count)
      return notes;
  }
  return nullptr;
}

void mv_choose_view(mv_rewrite_job *job, const mv_core *core) {
  const mv_shape *shape =
      core->sources.count ? mv_shape_of(job->query, core, &job->planner) : nullptr;
  contest self = {.job = job};
  for (size_t i = 0; shape && i < shape->core->sources.count; i++) {
    const mv_from *source = shape->core->sources.items[i];
    candidates views = {};
    mv_schema_notes *notes = views_of(job, source, &views);
    job->has_views |= notes != nullptr;
    for (size_t j = 0; shape->refusal && j < views.count; j++)
      mv_note_verdict(job, views.items[j]->view, shape->refusal);
    if (notes && !shape->refusal)
      try_source(&self, shape, source, notes, &views);
  }
  if (self.best.match && mv_order_groups(job, &self.best.routing))
    (void)MV_PLAN_PUSH(&job->planner, job->choices, self.best);
  for (size_t i = 0; self.best.match && i < job->verdicts.count; i++) {
    if (job->verdicts.items[i].view == self.best.candidate->view)
      job->verdicts.items[i].reason =
          "an index decides the order of the result; add an ORDER BY that leaves no ties";
  }
}
