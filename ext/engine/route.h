/* One run of the route (plan/route_call.h). */
#ifndef MV_ENGINE_ROUTE_H
#define MV_ENGINE_ROUTE_H

#include "engine/cell_rows.h"
#include "engine/route_plan.h"
#include "plan/time_slicer.h"

/* Asks SQLite what the slicer cannot work out. */
typedef struct mv_route_times {
  mv_time_slicer slicer;
  mv_clock clock;
  struct mv_route *route;
  mv_statement *statements;  /* for each term, once it was needed */
  struct mv_local_day *days; /* what 'localtime' was seen to do */
} mv_route_times;

/* All zeros has no rows. It must not move while it has. */
typedef struct mv_route {
  mv_rewriter *rewriter;
  mv_status status;
  mv_arena arena;
  mv_schema_notes *notes;
  mv_route_plan *plan;
  const mv_route_way *way;
  mv_route_form form;
  mv_value *arguments;
  size_t argument_count;

  mv_route_times times;
  mv_cell_table table;
  mv_cell_rows cells; /* [times..., keys..., measures...] */
  int *places;        /* among those, of each result of the SELECT */
  size_t width;
  bool has_faults; /* see mv_route_scan_base() */
} mv_route;

enum { MV_ROUTE_CALL_ARGUMENTS = 5 };

/* `values` are all the arguments of the call. Failures go to the route's status. */
void mv_route_run(mv_route *route, mv_rewriter *rewriter, sqlite3_value **values, size_t count);

mv_value mv_route_value(mv_route *route, size_t row, size_t result);

/* Whether a value stands for an error, whose message follows the mark. */
bool mv_is_fault(const mv_value *value, mv_bytes *message);

/* Leaves it all zeros. */
void mv_route_free(mv_route *route);

/* The steps of a run. */

/* A statement of the plan, with the arguments bound. */
mv_statement mv_route_prepare(mv_route *route, const char *sql);

/* Sets up the slicer for the way's view; closing ends its statements, and keeps its slots. */
void mv_route_times_open(mv_route *route);
void mv_route_times_close(mv_route *route);

/* Each opens the table and fills it: from the plan's views, or from the base table alone. With
 * `has_faults`, an error in an expression becomes the value of its field or measure. */
void mv_route_scan_views(mv_route *route);
void mv_route_scan_base(mv_route *route);

/* The fault of one of the table's columns in a row, or NULL. */
mv_value mv_route_fault(const mv_route *route, size_t row, int column);

const mv_collation *mv_route_collation(mv_route *route, const mv_expr *expr);

/* Picks the cells that are rows, orders them, and merges those of one group. */
void mv_route_arrange(mv_route *route);

#endif
