#include "plan/constraint.h"

/* Numeric affinity converts no text that has another character than these. */
static bool may_become_number(const mv_value *value) {
  if (value->type != MV_TEXT)
    return false;
  for (uint32_t i = 0; i < value->size; i++) {
    if (!strchr("0123456789+-.eE \t\n\v\f\r", value->data[i]))
      return false;
  }
  return true;
}

/* Whether the two compare as they stand, whatever affinity the other side of the comparison has. */
static bool beyond_affinity(const mv_constraint *constraint, const mv_value *key,
                            const mv_value *value) {
  if (mv_is_number(key) && mv_is_number(value))
    return constraint->affinity != MV_AFFINITY_TEXT;
  if (mv_is_number(key) || mv_is_number(value))
    return constraint->affinity >= MV_AFFINITY_NUMERIC && !may_become_number(key) &&
           !may_become_number(value);
  if (constraint->comparison == MV_EQUAL && constraint->affinity < MV_AFFINITY_NUMERIC)
    return true;
  return !may_become_number(key) && !may_become_number(value);
}

static bool holds(mv_comparison comparison, int order) {
  switch (comparison) {
  case MV_LESS:
    return order < 0;
  case MV_LESS_OR_EQUAL:
    return order <= 0;
  case MV_GREATER:
    return order > 0;
  case MV_GREATER_OR_EQUAL:
    return order >= 0;
  default:
    return order == 0;
  }
}

bool mv_constraint_allows(const mv_constraint *constraint, const mv_value *key) {
  if (key->type == MV_NULL || constraint->comparison >= MV_IS_NULL)
    return constraint->comparison == (key->type == MV_NULL ? MV_IS_NULL : MV_IS_NOT_NULL);
  for (size_t i = 0; i < constraint->value_count; i++) {
    const mv_value *value = &constraint->values[i];
    if (value->type != MV_NULL &&
        (!beyond_affinity(constraint, key, value) ||
         holds(constraint->comparison, mv_value_compare(key, value, constraint->collation))))
      return true;
  }
  return false;
}

bool mv_constraint_is_plain_equality(const mv_constraint *constraint) {
  for (size_t i = 0; i < constraint->value_count; i++) {
    const mv_value *value = &constraint->values[i];
    if (constraint->affinity < MV_AFFINITY_NUMERIC &&
        (mv_is_number(value) ||
         (constraint->affinity == MV_AFFINITY_NONE && may_become_number(value))))
      return false;
  }
  return constraint->comparison == MV_EQUAL && constraint->value_count > 0;
}

static bool keeps(const mv_group_filter *filter, const mv_value *keys) {
  const mv_constraints *constraints = (const mv_constraints *)filter;
  for (size_t i = 0; i < constraints->count; i++) {
    if (!mv_constraint_allows(&constraints->items[i], &keys[constraints->items[i].key]))
      return false;
  }
  return true;
}

mv_constraints mv_constraints_of(const mv_constraint *items, size_t count) {
  return (mv_constraints){{keeps}, items, count};
}
