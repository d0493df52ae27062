/* What the files of the resolver share. Each function returns whether the status is still good. */
#ifndef MV_SQL_RESOLVER_H
#define MV_SQL_RESOLVER_H

#include "sql/resolve.h"

/* The names that an expression can see: one core's, and then those around it. */
typedef struct mv_scope {
  const struct mv_scope *outer;
  const mv_core *core; /* NULL in LIMIT */
  bool sees_aliases;
  int level; /* of its select in mv_resolver.open */
} mv_scope;

typedef enum mv_cte_state { MV_CTE_WAITING, MV_CTE_OPEN, MV_CTE_DONE } mv_cte_state;

/* The CTEs that a source can see. Each is resolved when it is first needed. */
typedef struct mv_with {
  const struct mv_with *outer;
  const mv_select *select;
  const mv_scope *scope; /* around that select */
  int level;             /* of that select */
  mv_cte_state *states;
} mv_with;

typedef struct mv_resolver {
  mv_resolution resolution;
  mv_query *statement;
  const mv_with *with;
  const mv_from *view;             /* whose text this is */
  mv_select *open[MV_MAX_NESTING]; /* the selects being resolved, outermost first */
  int open_count;
  int depth;    /* of expressions, through all those selects */
  int64_t work; /* so far */
  mv_arena *arena;
  mv_status *status;
} mv_resolver;

/* Aliases, stars and SQL views can make a short text stand for a huge tree. Work is counted in
 * comparisons of names, and a node counts for this many. */
enum { MV_WORK_PER_NODE = 64 };
bool mv_resolver_charge(mv_resolver *resolver, size_t work);

/* Marks the open selects inside the one at `level` as correlated. */
void mv_resolver_reach_out(mv_resolver *resolver, int level);

bool mv_resolve_select(mv_resolver *resolver, mv_select *select, const mv_scope *outer);
bool mv_resolve_cte(mv_resolver *resolver, const mv_with *with, size_t index);

/* Finds the sources of a core and their columns, and turns USING into ON. */
bool mv_resolve_sources(mv_resolver *resolver, mv_core *core, const mv_scope *outer);

bool mv_expand_stars(mv_resolver *resolver, mv_core *core);

/* `expr` may be NULL. */
bool mv_resolve_expr(mv_resolver *resolver, const mv_scope *scope, mv_expr *expr);
bool mv_resolve_window(mv_resolver *resolver, const mv_scope *scope, const mv_over *window);

/* A term of GROUP BY or ORDER BY. */
bool mv_resolve_term(mv_resolver *resolver, const mv_scope *scope, mv_expr *term, bool alias_first);

/* Whether USING or NATURAL joins the source on this column. */
bool mv_source_shares(const mv_from *source, const char *name);

#endif
