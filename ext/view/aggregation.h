/* One resolved core, taken apart around the source that cells can stand for: its base. Definitions,
 * the rewriter and the advisor all start here.
 *
 *   SELECT ...calls... FROM base JOIN lookups WHERE filter AND residual GROUP BY groups
 *
 * Each failure has a message fit for a user. */
#ifndef MV_VIEW_AGGREGATION_H
#define MV_VIEW_AGGREGATION_H

#include "agg/aggregate.h"
#include "sql/expr.h"

typedef struct mv_aggregate_call {
  const mv_expr *expr;
  const mv_aggregate *aggregate; /* NULL if it cannot be merged, such as group_concat */
  int argument_count;            /* the partial's: the first operands. None for count(1) */
  const char *collation;         /* that the partial compares with; BINARY if it does not */
  uint64_t argument_sources;     /* as mv_expr_sources() */
  uint64_t filter_sources;
} mv_aggregate_call;

typedef struct mv_aggregation {
  const mv_core *core;
  const mv_from *base;
  uint64_t base_bit;                /* as in mv_expr_sources() */
  MV_LIST(const mv_from *) lookups; /* every other source, of any kind */

  /* The terms of WHERE and of each inner join's ON. A left join keeps its own. */
  mv_exprs filter;   /* those that read no source but the base */
  mv_exprs residual; /* the others */

  /* It has GROUP BY or an aggregate, or else is a SELECT DISTINCT, which groups by its results. */
  bool aggregates;
  bool distinct;   /* DISTINCT is still to be applied to the groups */
  bool has_window; /* some call has OVER; the aggregates inside it are among `calls` */
  mv_exprs groups; /* no two equal */
  MV_LIST(mv_aggregate_call) calls; /* no two equal */
} mv_aggregation;

/* Fails on a RIGHT or FULL join, a base on the right of a LEFT JOIN, a misplaced aggregate, and
 * past the limits of view/definition.h. It does not look inside subqueries. An aggregate that only
 * the catalog knows passes for a scalar function, so ask the catalog about each of those. */
bool mv_aggregation_of(mv_aggregation *aggregation, const mv_core *core, size_t base,
                       const mv_registry *registry, mv_arena *arena, mv_status *status);

/* The constant after a mergeable call's arguments, or NULL if it takes none. It must be a literal.
 */
bool mv_read_parameter(const mv_aggregate_call *call, mv_value *parameter, mv_status *status);

/* Whether a call's FILTER has to wait for the lookups. */
static inline bool mv_join_applies_filter(const mv_aggregation *aggregation,
                                          const mv_aggregate_call *call) {
  return (call->argument_sources | call->filter_sources) & ~aggregation->base_bit;
}

/* Reports that MV_MAX_INPUTS is passed. Returns false. */
bool mv_fail_too_wide(mv_status *status);

/* The index of the call that is equal to this node, or -1. */
int mv_find_call(const mv_aggregation *aggregation, const mv_expr *expr);

/* Fails unless the results, HAVING, WINDOW and ORDER BY follow from the groups and the calls. */
bool mv_check_grouping(const mv_aggregation *aggregation, mv_status *status);

/* Fails unless every lookup is an ordinary table of which a base row can match one row at most.
 * Puts the lookups in an order in which each is found from those before it. */
bool mv_check_lookups(mv_aggregation *aggregation, mv_arena *arena, mv_status *status);

/* Adds the largest parts of `expr` that read the base and no other source, unless they are there.
 * With those as keys, `expr` can be computed from cells. */
bool mv_add_base_parts(const mv_aggregation *aggregation, const mv_expr *expr, mv_exprs *parts,
                       mv_arena *arena, mv_status *status);

/* The same for all that joins the lookups: the residual, and the ON of left joins. */
bool mv_add_join_parts(const mv_aggregation *aggregation, mv_exprs *parts, mv_arena *arena,
                       mv_status *status);

#endif
