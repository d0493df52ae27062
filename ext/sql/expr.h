/* Questions about resolved expressions. Nothing here enters a subquery: each select of a statement
 * is in mv_query.selects, and says whether it is correlated. */
#ifndef MV_SQL_EXPR_H
#define MV_SQL_EXPR_H

#include "base/value.h"
#include "sql/tree.h"

typedef enum mv_walk {
  MV_WALK_ON,   /* into the node's children */
  MV_WALK_SKIP, /* past them */
  MV_WALK_STOP
} mv_walk;

/* As strchr does, the walk hands back without const what it was given. */
typedef mv_walk mv_visitor(void *context, mv_expr *expr);

/* Parents first; children are operands, FILTER, ORDER BY and the terms of OVER. `expr` may be NULL.
 * Each of these returns false if the visitor stopped it. */
bool mv_walk_expr(const mv_expr *expr, mv_visitor *visit, void *context);
bool mv_walk_children(const mv_expr *expr, mv_visitor *visit, void *context);
bool mv_walk_window(const mv_over *window, mv_visitor *visit, void *context);

/* What is computed from a core's groups: its results, HAVING and WINDOW, and the ORDER BY of its
 * select unless that is a compound. */
bool mv_walk_outputs(const mv_core *core, mv_visitor *visit, void *context);

/* Every expression of every clause. */
bool mv_walk_select(const mv_select *select, mv_visitor *visit, void *context);

/* From the heights of its children. */
int mv_expr_measure_height(const mv_expr *expr);

/* The first node of this kind, or NULL. */
const mv_expr *mv_expr_find(const mv_expr *expr, mv_expr_kind kind);

/* Bit i is set if it reads source i of `core`. A correlated subquery sets every bit. */
uint64_t mv_expr_sources(const mv_expr *expr, const mv_core *core);

/* The same structure, whatever the spelling: equal expressions give equal values. Either may be
 * NULL. A subquery equals only itself. */
bool mv_expr_equal(const mv_expr *a, const mv_expr *b);

/* The same across statements: columns are equal if they are one column of one ordinary table. The
 * caller sees to it that neither side reads that table twice. */
bool mv_expr_alike(const mv_expr *a, const mv_expr *b);

/* The index of the first equal one, or -1. */
int mv_exprs_find(const mv_exprs *exprs, const mv_expr *expr);

/* Adds it unless an equal one is there. Returns its index, or -1 on failure. */
int mv_exprs_add(mv_exprs *exprs, const mv_expr *expr, mv_arena *arena, mv_status *status);

/* Appends the terms of `a AND b AND ...`, in order. `expr` may be NULL. */
bool mv_split_conjuncts(const mv_expr *expr, mv_exprs *terms, mv_arena *arena, mv_status *status);

/* What is under any COLLATE. */
const mv_expr *mv_skip_collate(const mv_expr *expr);

bool mv_is_call(const mv_expr *expr, const char *function);

/* The value of NULL, a string, a boolean, or a number with any signs. False for anything else. A
 * real may differ from SQLite's reading in its last bit. */
bool mv_expr_literal(const mv_expr *expr, mv_value *value);

/* A new node with no span, for SQL that nobody wrote. Either operand may be NULL. NULL if the
 * status is, or turns, bad. */
mv_expr *mv_expr_make(mv_expr_kind kind, const mv_expr *first, const mv_expr *second,
                      mv_arena *arena, mv_status *status);
mv_expr *mv_expr_make_column(const mv_from *source, int column, mv_arena *arena, mv_status *status);

/* A column's name as its table has it now. */
const char *mv_column_name(const mv_expr *column);

/* ASCII letters, in place. Each returns its argument. */
char *mv_to_upper(char *text);
char *mv_to_lower(char *text);

#endif
