/* The views that the advisor weighs, and the parts of queries that they would serve. */
#ifndef MV_ADVISOR_CANDIDATE_H
#define MV_ADVISOR_CANDIDATE_H

#include "advisor/estimate.h"

/* A view as the text of its parts. The lists are never changed in place, so copies may share them.
 */
typedef struct mv_view_draft {
  mv_table_sample *sample; /* of its table */
  const char *time;        /* a column, or NULL */
  mv_unit unit;
  mv_pace pace;
  mv_name_list keys, calls, filters;
} mv_view_draft;

typedef struct mv_design {
  mv_view_draft draft;
  const char *select;
  mv_options options;
  mv_estimate estimate;
} mv_design;

/* One SELECT of a query, on its largest table. */
typedef struct mv_demand {
  const mv_needs *needs;
  size_t query;      /* in the workload */
  double weight;     /* how often it runs */
  double plain_cost; /* without a view */
  mv_design own;     /* the view that would serve it alone */
  double own_cost;
} mv_demand;

typedef MV_LIST(mv_demand *) mv_demands;

/* Adds text to a list of a draft, unless it is there. */
void mv_draft_add(mv_name_list *list, const char *text, const mv_planner *planner);

/* A draft that serves whatever either serves. False if they differ in table or in time column. */
bool mv_draft_merge(const mv_view_draft *a, const mv_view_draft *b, mv_view_draft *merged,
                    const mv_planner *planner);

/* Chooses the bucket, and estimates the view and the cost of each demand through it. That is
 * infinite if the rewriter would not match them. False if there can be no such view. */
bool mv_weigh_draft(const mv_view_draft *draft, mv_demand *const *demands, size_t count,
                    mv_design *candidate, double *costs, const mv_planner *planner);

/* The same cost through a view that exists. */
double mv_cost_through_view(const mv_demand *demand, const mv_definition *definition, mv_unit unit,
                            const mv_planner *planner);

/* Finds the demand's `own` view. False if none would help. */
bool mv_design_for(mv_demand *demand, mv_table_sample *sample, const mv_planner *planner);

#endif
