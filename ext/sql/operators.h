/* SQLite's operators and how tightly they bind, for the parser and the printer alike. */
#ifndef MV_SQL_OPERATORS_H
#define MV_SQL_OPERATORS_H

#include "sql/tree.h"

/* Loosest first. Operators of one level group from the left. */
typedef enum mv_precedence {
  MV_BINDS_OR = 1,
  MV_BINDS_AND,
  MV_BINDS_NOT,
  MV_BINDS_EQUALITY, /* also IS, IN, LIKE and BETWEEN */
  MV_BINDS_ORDER,
  MV_BINDS_BITS,
  MV_BINDS_SUM,
  MV_BINDS_PRODUCT,
  MV_BINDS_CONCAT, /* also -> and ->> */
  MV_BINDS_COLLATE,
  MV_BINDS_SIGN,
  MV_BINDS_PRIMARY
} mv_precedence;

typedef struct mv_operator {
  const char *text;
  mv_expr_kind kind;
  mv_precedence precedence;
  const char *function; /* that it calls, if the kind is MV_EXPR_CALL */
} mv_operator;

/* The operator that this token starts, before an operand or after one. NULL if there is none. */
const mv_operator *mv_prefix_operator(mv_token token);
const mv_operator *mv_infix_operator(mv_token token);

/* The operator that a node is written with, or NULL if it is a primary. */
const mv_operator *mv_operator_of(const mv_expr *expr);

#endif
