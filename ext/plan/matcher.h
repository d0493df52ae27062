/* What the files that make a match share. */
#ifndef MV_PLAN_MATCHER_H
#define MV_PLAN_MATCHER_H

#include "plan/match.h"

typedef struct mv_matcher {
  mv_match *match;
  const mv_planner *planner;
  bool running;
  int arguments; /* that the route has been given so far */
} mv_matcher;

/* Makes fields of all that an expression reads of the base table, or notes what is missing. */
void mv_cover(mv_matcher *self, const mv_expr *expr);

/* Whether that would find nothing missing. Changes nothing. */
bool mv_can_cover(const mv_matcher *self, const mv_expr *expr);

void mv_note_missing(mv_matcher *self, const mv_expr *expr);

/* Counts in the arguments that an expression needs, unless it cannot stand in the route. */
bool mv_take_arguments(mv_matcher *self, const mv_expr *expr);

/* Fills in the answers and the measures. Returns whether each answer is a measure as it is. */
bool mv_match_aggregates(mv_matcher *self);

/* The measure that counts the rows, or -1 if the view has none. */
int mv_match_row_count(mv_matcher *self);

#endif
