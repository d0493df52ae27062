/* The call through which a rewritten SELECT reads a view:
 *
 *   mview_route(schema, view, form, select, mview_values(arguments...))
 *
 * `select` groups and aggregates one table, and has ?1, ?2... for the arguments. The function gives
 * its rows, in the columns of view/cells.h. It says all that is asked, so the answer stays right if
 * the view is dropped or replaced: the name only says where to look first. */
#ifndef MV_PLAN_ROUTE_CALL_H
#define MV_PLAN_ROUTE_CALL_H

#include "plan/match.h"
#include "plan/splice.h"

#define MV_ROUTE_FUNCTION "mview_route"

/* Makes one blob of its arguments. Beyond the sixteenth, SQLite would compare each argument of a
 * table-valued function with its column, and a NULL would lose every row. */
#define MV_VALUES_FUNCTION "mview_values"

/* An expression may fail for a row that the SELECT goes on to drop, in a join for example. So
 * unless its rows are the groups, the route gives the error as a value, and this function raises
 * it. */
#define MV_CHECK_FUNCTION "mview_checked"

typedef enum mv_route_form {
  MV_ROUTE_GROUPS, /* as SQLite would give them, in the order of ORDER BY, which has every field */
  MV_ROUTE_CELLS,  /* in no order, with states for some measures; a group may come in parts */
  MV_ROUTE_ROWS,   /* in the order of ORDER BY; none are merged */
  MV_ROUTE_FORMS
} mv_route_form;

static inline const char *mv_route_form_name(mv_route_form form) {
  return form == MV_ROUTE_GROUPS ? "groups" : form == MV_ROUTE_CELLS ? "cells" : "rows";
}

/* All that is decided about one SELECT. */
typedef struct mv_routing {
  const mv_match *match;
  const char *view;
  mv_orders groups; /* the GROUP BY terms, as SQLite would order the groups before any ORDER BY */
  bool indexed;     /* that order is an index's, and not the one in which SQLite would sort them */
} mv_routing;

/* The arguments after the view's name. The constants are added to `constants`, and not written. */
void mv_put_route_select(mv_buffer *out, const mv_routing *routing, mv_exprs *constants,
                         const mv_planner *planner);

/* Replaces the matched SELECT with one that reads the view. */
void mv_splice_route(mv_splicer *splicer, const mv_routing *routing);

#endif
