/* The syntax behind a definition, for the rewriter to match queries against. */
#ifndef MV_VIEW_ANALYSIS_H
#define MV_VIEW_ANALYSIS_H

#include "view/aggregation.h"

/* What a partial was made from. Its arguments are the first operands of the call. */
typedef struct mv_partial_origin {
  const mv_expr *call;   /* NULL for a count(*) that nobody wrote */
  const mv_expr *filter; /* or NULL */
} mv_partial_origin;

typedef struct mv_analysis {
  const mv_query *statement;

  /* The rest is empty in a snapshot view. */
  mv_aggregation aggregation;          /* of its one core, with the first source as the base */
  const mv_expr *time;                 /* the time column, or NULL */
  int own_group;                       /* the group that the own grain stands for, or -1 */
  mv_exprs keys;                       /* as mv_definition.keys */
  MV_LIST(mv_partial_origin) partials; /* as mv_definition.partials */
  int rows_partial;                    /* a count(*) without FILTER, which every view has */
} mv_analysis;

#endif
