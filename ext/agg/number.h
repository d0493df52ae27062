/* Any value as the number that SQLite's sum() would add for it. */
#ifndef MV_AGG_NUMBER_H
#define MV_AGG_NUMBER_H

#include "agg/aggregate.h"

#include <math.h>

mv_value mv_number_in_bytes(const mv_agg_context *context, const mv_value *value);

/* An integer or a real; NULL for NULL, and on failure. */
static inline mv_value mv_number_of(const mv_agg_context *context, const mv_value *value) {
  return mv_has_bytes(value) ? mv_number_in_bytes(context, value) : *value;
}

/* SQL has no NaN. */
static inline mv_value mv_real_or_null(double real) {
  return isnan(real) ? (mv_value){} : mv_real(real);
}

#endif
