/* What the files that rewrite one statement share. */
#ifndef MV_ENGINE_REWRITE_JOB_H
#define MV_ENGINE_REWRITE_JOB_H

#include "engine/rewrite.h"
#include "plan/route_call.h"

/* A view for one SELECT. */
typedef struct mv_choice {
  const mv_core *core;
  const mv_match *match; /* NULL for a snapshot view, which stands for the whole statement */
  const mv_candidate *candidate;
  mv_routing routing;
} mv_choice;

typedef struct mv_verdict {
  const mv_view *view;
  const char *reason;
} mv_verdict;

typedef struct mv_rewrite_job {
  mv_rewriter *rewriter;
  mv_rewrite *rewrite;
  mv_planner planner;
  mv_notes_list schemas;
  const mv_query *query;
  bool has_views; /* some table that it reads has */
  MV_LIST(mv_choice) choices;
  MV_LIST(mv_verdict) verdicts; /* only when explaining: each view's first reason */
  const mv_match *nearest_miss;
  mv_view_list used; /* by the statement as it is returned */
} mv_rewrite_job;

void mv_note_verdict(mv_rewrite_job *job, const mv_view *view, const char *reason);

/* Adds the cheapest view that serves a core, if there is one, to the choices. */
void mv_choose_view(mv_rewrite_job *job, const mv_core *core);

/* Fills in the order of the routing's groups. Returns false if a rewrite cannot keep it. */
bool mv_order_groups(mv_rewrite_job *job, mv_routing *routing);

/* Makes a snapshot view of this very statement the only choice. Returns whether there is one. */
bool mv_choose_snapshot(mv_rewrite_job *job);

/* The statement that reads the chosen snapshot view, in the arena. */
const char *mv_snapshot_select(const mv_rewrite_job *job);

/* The first choice of this view, or NULL. */
const mv_choice *mv_choice_of(const mv_rewrite_job *job, const mv_view *view);

/* `obstacle` is what kept the whole statement from being rewritten, or NULL. */
void mv_explain_rewrite(const mv_rewrite_job *job, const char *obstacle);
void mv_record_rewrite(const mv_rewrite_job *job, int64_t started);

#endif
