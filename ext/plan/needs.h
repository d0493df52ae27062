/* What one SELECT of a query needs of one of its tables, whichever views there are. plan/match.h
 * holds that against a view, and plan/wish.h describes the view that would serve it best.
 *
 *   for each core of each of a resolved statement's `selects`:
 *     shape = mv_shape_of(core)
 *     for each of shape->core->sources that is an ordinary table:
 *       needs = mv_needs_of(shape, source)
 *
 * All results live in the planner's arena. A refusal is a reason for people, and no failure. */
#ifndef MV_PLAN_NEEDS_H
#define MV_PLAN_NEEDS_H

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

typedef enum mv_shape_kind {
  MV_SHAPE_AGGREGATE,
  MV_SHAPE_DISTINCT, /* SELECT DISTINCT without aggregates */
  MV_SHAPE_ROWS
} mv_shape_kind;

typedef struct mv_shape {
  const mv_core *written;
  /* The same, with a lone SQL view, CTE or subquery in FROM written out if it only picks rows. */
  const mv_core *core;
  mv_shape_kind kind;
  mv_exprs calls; /* its aggregates, each once */
  bool loose;     /* an output is the same throughout a group, but not made of GROUP BY terms */
  const char *refusal;
} mv_shape;

/* NULL on failure. */
const mv_shape *mv_shape_of(const mv_core *core, const mv_planner *planner);

typedef struct mv_needs {
  const mv_shape *shape;
  const mv_from *base;
  bool optional;       /* it is the right side of a LEFT JOIN */
  mv_exprs conditions; /* the conjuncts that pick its rows by themselves */
  mv_exprs facts;      /* those of them that read no select around this one */
  mv_exprs residue;    /* the rest of WHERE, and of the ON of inner joins */
  mv_exprs *joins;     /* for each source, what is left of the ON of its LEFT JOIN */
} mv_needs;

/* The shape has no refusal. NULL on failure. */
const mv_needs *mv_needs_of(const mv_shape *shape, const mv_from *base, const mv_planner *planner);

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

/* Whether this is a call that aggregates a group, and no window function. */
bool mv_is_aggregate(const mv_expr *expr, const mv_planner *planner);

/* Whether one row decides it: it holds no aggregate, window function or chance. */
bool mv_is_per_row(const mv_expr *expr, const mv_planner *planner);

/* Whether some row could make it raise an error.  `expr` may be NULL. */
bool mv_may_fail(const mv_expr *expr);

bool mv_has_window(const mv_core *core);

/* The aggregate of ours that computes what a call does, or NULL. */
const mv_aggregate *mv_aggregate_called(const mv_expr *call, const mv_planner *planner);

/* The first output that may differ among the rows of a group, or NULL. May set `loose`. */
const mv_expr *mv_find_ungrouped(mv_shape *shape, const mv_planner *planner);

/* The core that mv_shape describes. NULL on failure. */
const mv_core *mv_flatten(const mv_core *written, const mv_planner *planner);

/* A copy of a tree, in which `replace` may give any node a substitute; it returns NULL to have the
 * node copied. Subqueries are shared. NULL if `expr` is, and on failure. */
typedef const mv_expr *mv_replacer(void *context, const mv_expr *expr, const mv_expr *parent);
mv_expr *mv_expr_copy(const mv_expr *expr, mv_replacer *replace, void *context,
                      const mv_planner *planner);

#endif
