/* Comparisons of a group key with given values, pushed down to skip groups early. They only prune:
 * whoever asked still applies the comparison, so a case that affinity could decide is kept. */
#ifndef MV_PLAN_CONSTRAINT_H
#define MV_PLAN_CONSTRAINT_H

#include "format/merge.h"
#include "sql/schema.h"

typedef enum mv_comparison {
  MV_EQUAL, /* to any of the values: = and IN */
  MV_LESS,
  MV_LESS_OR_EQUAL,
  MV_GREATER,
  MV_GREATER_OR_EQUAL,
  MV_IS_NULL,
  MV_IS_NOT_NULL
} mv_comparison;

typedef struct mv_constraint {
  int key; /* among the keys that the scan keeps */
  mv_comparison comparison;
  const mv_value *values;
  size_t value_count;
  mv_affinity affinity;          /* the key's */
  const mv_collation *collation; /* the comparison's, which must be the key's own */
} mv_constraint;

/* False only if the comparison cannot be true of this key. */
bool mv_constraint_allows(const mv_constraint *constraint, const mv_value *key);

/* Whether `key IN (values)` in SQL keeps every key that the comparison can be true of. */
bool mv_constraint_is_plain_equality(const mv_constraint *constraint);

typedef struct mv_constraints {
  mv_group_filter filter;
  const mv_constraint *items;
  size_t count;
} mv_constraints;

mv_constraints mv_constraints_of(const mv_constraint *items, size_t count);

#endif
