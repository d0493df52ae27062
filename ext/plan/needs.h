/* What one SELECT of a query needs of one of its tables, whichever views there are. plan/match.h
 * holds that against a view, and plan/wish.h describes the view that would serve it best.
 *
 *   for each core of each of a resolved statement's `selects`:
 *     shape = mv_shape_of(query, core)
 *     for each of shape->core->sources that is an ordinary table:
 *       needs = mv_needs_of(shape, source)
 *
 * All results live in the planner's arena. A refusal is a reason for people, and no failure. */
#ifndef MV_PLAN_NEEDS_H
#define MV_PLAN_NEEDS_H

#include "plan/traits.h"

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
const mv_shape *mv_shape_of(const mv_query *query, const mv_core *core, const mv_planner *planner);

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

bool mv_has_window(const mv_core *core);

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
