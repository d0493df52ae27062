/* Affinity and collation, by the rules of SQLite's "Datatypes" page. Expressions are resolved. */
#ifndef MV_SQL_TYPING_H
#define MV_SQL_TYPING_H

#include "sql/tree.h"

/* Of a type that is not empty. */
mv_affinity mv_affinity_of_type(mv_span type);

/* A type of this affinity; "" for none. */
const char *mv_affinity_name(mv_affinity affinity);

static inline bool mv_affinity_is_numeric(mv_affinity affinity) {
  return affinity >= MV_AFFINITY_NUMERIC;
}

mv_typing mv_expr_typing(const mv_expr *expr);

/* How `left = right` compares: the affinity that is applied to both, and the collation. */
mv_typing mv_comparison_typing(mv_typing left, mv_typing right);

static inline bool mv_is_binary(const char *collation) {
  return strcmp(collation, "BINARY") == 0;
}

#endif
