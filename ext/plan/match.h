/* Whether a view has what a SELECT needs, and how the work is then divided.
 *
 *   the route    picks the rows, groups them by its fields, and computes its measures
 *   the SELECT   reads the route in place of its base table, and does the rest
 *
 * If the fields are the GROUP BY terms and the measures are the aggregates, the match is direct:
 * the route's rows are the groups. Otherwise they are cells, which the SELECT aggregates again. */
#ifndef MV_PLAN_MATCH_H
#define MV_PLAN_MATCH_H

#include "plan/needs.h"
#include "plan/steps.h"
#include "view/aggregation.h"
#include "view/definition.h"

/* How many values a route can be given. */
enum { MV_MAX_ROUTE_ARGUMENTS = 100 };

typedef struct mv_offered_partial {
  const mv_partial_kind *kind;
  mv_exprs arguments;
  const mv_expr *filter;
} mv_offered_partial;

/* What a view keeps, as expressions. */
typedef struct mv_offer {
  const mv_table *base;
  bool of_rows;
  const mv_expr *time; /* or NULL */
  mv_unit unit;
  mv_exprs conditions, keys;
  MV_LIST(mv_offered_partial) partials;
  uint64_t columns; /* a bit for each that it reads; the last stands for all from there on */
} mv_offer;

/* Not of a snapshot view. The offer lives in the arena. */
mv_offer mv_offer_of(const mv_definition *definition, mv_unit unit, mv_arena *arena,
                     mv_status *status);

/* An offer of exactly what a route's own SELECT asks for, for reading the base table. */
mv_offer mv_offer_for(const mv_needs *needs, const mv_planner *planner);

/* The columns of the base table that no view can match without. */
uint64_t mv_needed_columns(const mv_needs *needs);

/* A result of the route. */
typedef struct mv_route_measure {
  const mv_aggregate *aggregate;
  int partial;
  const mv_expr *parameter; /* or NULL */
  bool merges_as_state;     /* in a cell; other measures are finished there too */
} mv_route_measure;

/* How one aggregate call of the SELECT is answered. */
typedef struct mv_call_answer {
  mv_aggregate_call call;
  bool repeated; /* its arguments are fields, and the measure, if it needs one, counts the rows */
  int measure;
  const mv_expr *filter; /* on the cells, or NULL */
  /* For sum(CASE WHEN c THEN x ELSE y END), where the above is about x: the count of those values,
   * and the sum of y over the other rows. */
  const struct mv_call_answer *count, *rest;
} mv_call_answer;

typedef struct mv_match {
  const mv_needs *needs;
  const mv_offer *offer;

  /* Why the view will not do, or NULL. `culprit` comes before it, if there is one. */
  const char *refusal;
  const mv_expr *culprit;
  mv_exprs missing; /* the columns and aggregates that it lacks */

  bool direct;
  mv_exprs time_conditions, key_conditions;
  mv_exprs residue; /* conditions that are left to the SELECT, beside those of `needs` */
  mv_exprs fields;  /* each is among the keys or the times */
  size_t identity;  /* of single rows: how many of the first fields tell them apart */
  mv_exprs keys, times;
  MV_LIST(int) view_keys; /* for each of `keys` */
  mv_exprs named;         /* the columns that subqueries read by name; each is a field */
  MV_LIST(mv_route_measure) measures;
  mv_call_answer *answers; /* for each of the shape's calls */

  mv_pace pace; /* of the times, and of the conditions on time */
} mv_match;

/* With `running`, the SELECT is a route's own, and its times are served however fine they are.
 * NULL on failure. */
const mv_match *mv_match_view(const mv_needs *needs, const mv_offer *offer, bool running,
                              const mv_planner *planner);

#endif
