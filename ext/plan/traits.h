/* What the rewriter and the advisor need to know of one expression. */
#ifndef MV_PLAN_TRAITS_H
#define MV_PLAN_TRAITS_H

#include "agg/aggregate.h"
#include "sql/expr.h"

typedef struct mv_planner {
  mv_catalog *catalog;
  const mv_registry *registry;
  mv_arena *arena;
  mv_status *status;
} mv_planner;

#define MV_PLAN_PUSH(planner, list, item)                                                          \
  MV_ARENA_PUSH((planner)->arena, list, item, (planner)->status)

/* For mv_printer.labels, to print columns by their bare names. */
extern const char *const mv_no_labels[MV_MAX_SOURCES];

/* What an expression depends on, through its subqueries too. */
enum {
  MV_READS_BASE = 1,
  MV_READS_OTHER = 2,    /* another source of the same FROM */
  MV_READS_SUBQUERY = 4, /* one that reads the FROM in its turn */
  MV_READS_OUTER = 8,    /* a select around this one */
  MV_READS_PARAMETER = 16,
  MV_READS_TABLES = 32, /* through any subquery */
  MV_READS_FROM = MV_READS_BASE | MV_READS_OTHER
};

/* `expr` may be NULL. */
unsigned mv_reads(const mv_expr *expr, const mv_from *base);

/* As mv_walk_expr(), but also through subqueries and what their FROMs hold. */
bool mv_walk_deep(const mv_expr *expr, mv_visitor *visit, void *context);
bool mv_walk_select_deep(const mv_select *select, mv_visitor *visit, void *context);

/* NULL if the connection has no such function. */
const mv_function *mv_function_called(const mv_expr *call, const mv_planner *planner);

/* Whether a call gives the same for the same arguments throughout a statement. */
bool mv_is_steady(const mv_expr *call, const mv_planner *planner);

/* Of any of SQLite's JSON functions and operators. */
bool mv_is_json_call(const mv_expr *expr);

/* Whether this is a call that aggregates a group, and no window function. */
bool mv_is_aggregate(const mv_expr *expr, const mv_planner *planner);

/* Whether one row decides it: it holds no aggregate, window function or chance. */
bool mv_is_per_row(const mv_expr *expr, const mv_planner *planner);

/* Whether some row could make it raise an error. `expr` may be NULL. */
bool mv_may_fail(const mv_expr *expr);

/* The aggregate of ours that computes what a call does, or NULL. */
const mv_aggregate *mv_aggregate_called(const mv_expr *call, const mv_planner *planner);

/* Whether a call counts, with DISTINCT or without, the rowid of the only table in its FROM. */
bool mv_counts_rows(const mv_expr *call);

/* The argument of f(CASE WHEN condition THEN value ELSE otherwise END), or of the same with iif().
 * `otherwise` is NULL for NULL, and all three are for any other call. */
typedef struct mv_conditional {
  const mv_expr *condition, *value, *otherwise;
} mv_conditional;

mv_conditional mv_conditional_of(const mv_expr *call);

/* Whether it is sum() or total(), without DISTINCT. */
static inline bool mv_is_plain_sum(const mv_expr *call) {
  return !call->distinct && (mv_is_call(call, "sum") || mv_is_call(call, "total"));
}

#endif
