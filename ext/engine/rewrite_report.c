/* What became of a statement, for mview_why and mview_stats. */
#include "engine/rewrite_job.h"

#include "base/now.h"
#include "base/sort.h"
#include "sql/print.h"

const mv_choice *mv_choice_of(const mv_rewrite_job *job, const mv_view *view) {
  for (size_t i = 0; i < job->choices.count; i++) {
    if (job->choices.items[i].candidate->view == view)
      return &job->choices.items[i];
  }
  return nullptr;
}

static const char *praise(const mv_match *match) {
  if (!match)
    return "it is a snapshot of this very query";
  if (match->needs->shape->kind == MV_SHAPE_ROWS)
    return "it keeps the rows that the query reads";
  return match->direct ? "its partials give the query's groups"
                       : "its partials give cells, which the query aggregates again";
}

static bool mentions(const char *sql, const mv_table *table, const mv_planner *planner) {
  for (mv_token token = mv_token_first(sql); table && token.kind != MV_TOKEN_END;
       token = mv_token_next(token)) {
    if ((token.kind == MV_TOKEN_WORD || token.kind == MV_TOKEN_QUOTED) &&
        mv_same_name(mv_token_unquote(token, planner->arena, planner->status), table->name))
      return true;
  }
  return false;
}

static void explain(const mv_rewrite_job *job, const mv_candidate *candidate,
                    const char *obstacle) {
  const mv_choice *choice = mv_choice_of(job, candidate->view);
  const char *reason = nullptr;
  for (size_t i = 0; i < job->verdicts.count; i++)
    reason =
        job->verdicts.items[i].view == candidate->view ? job->verdicts.items[i].reason : reason;
  if (choice)
    reason = obstacle ? obstacle : praise(choice->match);
  else if (!reason && mentions(job->rewrite->sql, candidate->offer.base, &job->planner))
    reason = obstacle || !job->choices.count || job->choices.items[0].match
                 ? obstacle
                 : "a snapshot view answers the whole query";
  if (reason)
    mv_rows_add(job->rewrite->explains,
                (mv_value[]){mv_string(candidate->view->name), mv_integer(choice && !obstacle),
                             mv_string(reason)});
}

void mv_explain_rewrite(const mv_rewrite_job *job, const char *obstacle) {
  for (size_t i = 0; i < job->schemas.count; i++) {
    for (size_t j = 0; j < job->schemas.items[i]->candidates.count; j++)
      explain(job, &job->schemas.items[i]->candidates.items[j], obstacle);
  }
}

static bool hide_literal(const mv_printer *printer, const mv_expr *expr) {
  bool literal = expr->select || (expr->kind >= MV_EXPR_INTEGER && expr->kind <= MV_EXPR_PARAMETER);
  mv_put_text(printer->out, literal ? "?" : "");
  return literal;
}

static int compare_texts(void *texts, uint32_t a, uint32_t b) {
  return strcmp(((const char **)texts)[a], ((const char **)texts)[b]);
}

/* As "table: field, field", in order and without literal values. */
static const char *describe_miss(const mv_match *miss, const mv_planner *planner) {
  const char **fields = MV_NEW(planner->arena, const char *, miss->missing.count, planner->status);
  mv_buffer text = {};
  for (size_t i = 0; fields && i < miss->missing.count; i++) {
    mv_print(&(mv_printer){.out = &text, .substitute = hide_literal, .labels = mv_no_labels},
             miss->missing.items[i]);
    fields[i] = mv_buffer_finish(&text, planner->arena, planner->status);
  }
  uint32_t *order = mv_ok(planner->status) ? mv_sorted_indexes(miss->missing.count, compare_texts,
                                                               (void *)fields, planner->status)
                                           : nullptr;
  mv_put_text(&text, miss->offer->base->name);
  for (size_t i = 0; order && i < miss->missing.count; i++)
    mv_put_format(&text, "%s %s", i ? "," : ":", fields[order[i]]);
  sqlite3_free(order);
  return mv_buffer_finish(&text, planner->arena, planner->status);
}

void mv_record_rewrite(const mv_rewrite_job *job, int64_t started) {
  const mv_planner *planner = &job->planner;
  mv_rewrite_stats *stats = &job->rewriter->stats;
  for (size_t i = 0; i < job->used.count; i++)
    mv_tally_add(&stats->selected, job->used.items[i]->name, planner->status);
  if (!job->choices.count && job->nearest_miss)
    mv_tally_add(&stats->missed, describe_miss(job->nearest_miss, planner), planner->status);
  if (job->has_views) {
    double spent = (double)(mv_microseconds_now() - started) / 1000;
    stats->queries++;
    stats->hits += job->used.count > 0;
    stats->milliseconds += spent > 0 ? spent : 0;
  }
  mv_query_observer *observer = job->rewriter->observer;
  if (observer)
    observer->seen(observer, job->rewrite->sql, job->used.items, job->used.count);
}
