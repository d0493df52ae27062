/* Resolved expressions, back to SQL of the same meaning. Equal expressions print alike (but for
 * `x LIKE y` and like(y, x)), with no comments, only the parentheses that they need, and every name
 * and string quoted safely. */
#ifndef MV_SQL_PRINT_H
#define MV_SQL_PRINT_H

#include "sql/tree.h"

typedef struct mv_printer {
  mv_buffer *out;

  /* Asked at each node, parents first; may be NULL. To replace the node it writes a primary (a
   * name, a literal, a call, or anything in parentheses) and returns true. The meaning is kept if
   * that has the node's value and typing; mv_put_stand_in() sees to the typing. It may print other
   * nodes through the same printer. */
  bool (*substitute)(const struct mv_printer *self, const mv_expr *expr);
  void *context;

  /* What to qualify the columns of a source with, by its index; NULL for bare names. Without this
   * array they are qualified as in their own FROM. */
  const char *const *labels;

  /* The statement that the nodes are from. With it, each `?` in copied text becomes `?N`. */
  const mv_query *statement;
} mv_printer;

/* A parameter prints as its name or as `?N`. A subquery is copied as it was written, so the caller
 * must not move one that is correlated out of reach of the names that it reads. */
void mv_print(const mv_printer *printer, const mv_expr *expr);

/* The same, in parentheses unless it is a primary. */
void mv_print_primary(const mv_printer *printer, const mv_expr *expr);

/* `a AND b AND ...`; nothing if there are none. */
void mv_print_conjunction(const mv_printer *printer, const mv_exprs *terms);

/* A term of GROUP BY or ORDER BY, such that SQLite will not take it for an ordinal. */
void mv_print_term(const mv_printer *printer, const mv_expr *expr);

/* The terms of an ORDER BY, with their directions. */
void mv_print_orders(const mv_printer *printer, const mv_orders *orders);

/* What follows OVER, or AS in a WINDOW clause. */
void mv_print_window(const mv_printer *printer, const mv_over *window);

/* " LIMIT x OFFSET y", or as much of it as the select has. */
void mv_print_limit(const mv_printer *printer, const mv_select *select);

/* Source text, as written. */
void mv_print_span(const mv_printer *printer, mv_span span);

/* A name, in double quotes only if it needs them. */
void mv_put_name(mv_buffer *out, const char *name);

/* A primary with the value of `column` that compares as an expression of this typing would. The
 * column is SQL for one of that affinity and collation, as view/cells.h makes them. */
void mv_put_stand_in(mv_buffer *out, const char *column, mv_typing typing);

#endif
