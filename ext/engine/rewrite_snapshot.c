/* A snapshot view answers the statement that it was defined with. */
#include "engine/rewrite_job.h"

#include "engine/rewrite_cost.h"
#include "view/analysis.h"

static bool same_tokens(mv_span a, mv_span b) {
  mv_token left = mv_token_first(a.text), right = mv_token_first(b.text);
  for (; left.text < a.text + a.size && right.text < b.text + b.size;
       left = mv_token_next(left), right = mv_token_next(right)) {
    if (left.kind != right.kind || left.size != right.size ||
        (left.kind == MV_TOKEN_WORD ? sqlite3_strnicmp(left.text, right.text, (int)left.size)
                                    : memcmp(left.text, right.text, left.size)) != 0)
      return false;
  }
  return left.text >= a.text + a.size && right.text >= b.text + b.size;
}

/* Counts the tables that a query reads: those that the view reads too, and the others. */
static void compare_tables(const mv_query *query, const mv_definition *definition,
                           size_t counts[2]) {
  for (size_t i = 0; i < query->selects.count; i++) {
    const mv_select *select = query->selects.items[i];
    for (size_t j = 0; j < select->cores.count; j++) {
      const mv_core *core = select->cores.items[j];
      for (size_t k = 0; k < core->sources.count; k++) {
        const mv_table *table = core->sources.items[k]->table;
        size_t at = 0;
        while (at < definition->sources.count && definition->sources.items[at] != table)
          at++;
        counts[at == definition->sources.count] += table != nullptr;
      }
    }
  }
}

static bool try_snapshot(mv_rewrite_job *job, mv_schema_notes *notes, mv_candidate *candidate) {
  const mv_definition *definition = candidate->view->definition;
  size_t counts[2] = {};
  compare_tables(job->query, definition, counts);
  if (!counts[0])
    return false;
  job->has_views = true;
  if (counts[1] ||
      !same_tokens(job->query->select->span, definition->analysis->statement->select->span)) {
    mv_note_verdict(job, candidate->view,
                    "a snapshot view answers only the SELECT that defines it");
    return false;
  }
  mv_examine(notes, &candidate, 1, job->planner.status);
  mv_note_verdict(job, candidate->view, candidate->obstacle);
  return !candidate->obstacle &&
         MV_PLAN_PUSH(&job->planner, job->choices, (mv_choice){.candidate = candidate});
}

bool mv_choose_snapshot(mv_rewrite_job *job) {
  for (size_t i = 0; i < job->schemas.count; i++) {
    mv_schema_notes *notes = job->schemas.items[i];
    for (size_t j = 0; j < notes->candidates.count; j++) {
      mv_candidate *candidate = &notes->candidates.items[j];
      if (!candidate->offer.base && try_snapshot(job, notes, candidate))
        return true;
    }
  }
  return false;
}

const char *mv_snapshot_select(const mv_rewrite_job *job) {
  const mv_view *view = job->choices.items[0].candidate->view;
  const mv_core *first = job->query->select->cores.items[0];
  mv_buffer out = {};
  for (size_t i = 0; i < first->results.count && i < view->definition->outputs.count; i++)
    mv_put_format(&out, "%ssnapshot.\"%w\" AS \"%w\"", i ? ", " : "SELECT ",
                  view->definition->outputs.items[i].name, first->results.items[i].name);
  mv_put_format(&out, " FROM \"%w\".\"%w\" AS snapshot", view->schema, view->name);
  return mv_buffer_finish(&out, job->planner.arena, job->planner.status);
}
