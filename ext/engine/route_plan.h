/* A call of the route (plan/route_call.h), worked out for one schema epoch. */
#ifndef MV_ENGINE_ROUTE_PLAN_H
#define MV_ENGINE_ROUTE_PLAN_H

#include "engine/rewriter.h"
#include "engine/scan.h"
#include "plan/route_call.h"
#include "sql/print.h"

/* In all of a plan's SQL, the route's ?N has this number. */
static inline int mv_route_parameter(int number) {
  return number + MV_SLICER_PARAMETER - 1;
}

/* A way to fill a cell table, which has a key for each of the match's and a column for each partial
 * that is needed. */
typedef struct mv_route_way {
  const mv_candidate *candidate; /* NULL for the base table alone */
  const mv_match *match;
  MV_LIST(int) partials; /* the offer's, for each column */
  int *columns;          /* for each measure */
} mv_route_way;

/* A condition or an expression on time. Its SQL takes the time as ?1: the value itself or, where
 * the column's typing matters, one row for MV_CELLS_FUNCTION. */
typedef struct mv_route_term {
  const mv_expr *expr;
  const char *sql;
  bool typed;
} mv_route_term;

typedef struct mv_route_plan {
  int references;
  mv_arena arena;
  const char *view, *select;

  MV_LIST(mv_route_way) views; /* the one to use, and then those that can stand in for it */
  MV_LIST(mv_route_term) terms;
  const char *sieve;
  const char *key_filter; /* gives the position of each wanted row of keys in ?1; or NULL */

  mv_route_way base;

  const mv_zone *zone; /* the last that time_bucket() named, which lives in `zone_arena` */
  mv_bytes zone_name;
  mv_arena zone_arena;
} mv_route_plan;

/* Valid until mv_route_plan_release(), and as long as the notes. NULL on failure. */
mv_route_plan *mv_route_plan_open(mv_rewriter *rewriter, mv_schema_notes *notes, const char *view,
                                  const char *select, mv_status *status);
void mv_route_plan_release(mv_route_plan *plan);

/* How the base table's row is named in some SQL. With neither member, it is MV_BASE_ALIAS. */
typedef struct mv_route_naming {
  const mv_exprs *values; /* these are read from mv_put_from_cells() */
  const char *time;       /* stands for any column */
} mv_route_naming;

mv_printer mv_route_printer(mv_buffer *out, mv_route_naming *names);

/* " FROM" the rows in ?1, whose values are those of these expressions. */
void mv_put_from_cells(mv_buffer *out, const mv_exprs *values, const mv_planner *planner);

#endif
