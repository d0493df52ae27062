/* What the steps of mv_definition_analyze() share. Each returns whether the status is still good.
 */
#ifndef MV_VIEW_ANALYZER_H
#define MV_VIEW_ANALYZER_H

#include "sql/print.h"
#include "view/analysis.h"
#include "view/definition.h"

/* Where the value of an aggregate call comes from. */
typedef struct mv_call_source {
  int measure;   /* or -1 if it needs none */
  bool repeated; /* computed by the join, from lookups; the measure is count(*) */
} mv_call_source;

typedef struct mv_analyzer {
  const mv_definition_source *source;
  mv_definition *definition;
  mv_analysis *analysis;
  mv_aggregation *aggregation;
  mv_call_source *call_sources; /* one for each call */
  mv_exprs groups;              /* of the rows before the finish */
  mv_arena *arena;
  mv_status *status;
} mv_analyzer;

#define MV_ANALYZER_PUSH(analyzer, list, item)                                                     \
  MV_ARENA_PUSH((analyzer)->arena, list, item, (analyzer)->status)

/* vet.c: refuses the tables and functions that no view may use. Lists the `sources`. */
bool mv_vet_sources(mv_analyzer *analyzer);
bool mv_vet_expressions(mv_analyzer *analyzer);

/* Adds the functions of one expression, or of the whole statement, to the definition's `calls`. */
bool mv_list_calls(mv_analyzer *analyzer, const mv_expr *expr);
bool mv_list_all_calls(mv_analyzer *analyzer);

/* snapshot.c */
bool mv_plan_snapshot(mv_analyzer *analyzer);

/* timing.c: the time column and the own grain. */
bool mv_plan_time(mv_analyzer *analyzer);

/* keys.c: the analysis's keys, and `groups`. */
bool mv_list_keys(mv_analyzer *analyzer);

/* storage.c: the filter, inputs, keys, partials and measures. */
bool mv_plan_storage(mv_analyzer *analyzer);

/* outputs.c: the outputs, and the names of the base table's columns. */
bool mv_plan_outputs(mv_analyzer *analyzer);
bool mv_plan_snapshot_outputs(mv_analyzer *analyzer);
bool mv_list_names(mv_analyzer *analyzer);

/* stages.c: the join and the finish. */
bool mv_plan_join(mv_analyzer *analyzer);
bool mv_plan_finish(mv_analyzer *analyzer);

/* The place of an expression in the rows before the finish, or -1. */
int mv_place_of(const mv_analyzer *analyzer, const mv_expr *expr);

#endif
