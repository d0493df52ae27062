/* Lanes: one number or value of each cell, as an array that is read in place (base/packed.h). A
 * lane that is the same in every cell takes two or three bytes in all.
 *
 *   reals    = byte(places) integers(scaled) integers(nudge)
 *   nullable = integers(present) values
 *
 * A real's bits are those of scaled * 10^-places, plus the nudge. That is exact for any double, and
 * short for the usual sum of decimals, which lies within a few last bits of a decimal itself. Other
 * reals have a scaled lane of zeros, so the nudge holds all their bits. */
#ifndef MV_AGG_LANE_H
#define MV_AGG_LANE_H

#include "agg/aggregate.h"

/* The cells of a column that is being encoded, as `encode` receives them. */
typedef struct mv_cells {
  const void *states;
  size_t size; /* of a state */
  const uint32_t *order;
  size_t count;
} mv_cells;

static inline const void *mv_lane_state(const mv_cells *cells, size_t index) {
  return (const char *)cells->states + cells->order[index] * cells->size;
}

void mv_put_integer_lane(mv_buffer *out, const mv_cells *cells, int64_t (*of)(const void *state));
void mv_put_real_lane(mv_buffer *out, const mv_cells *cells, double (*of)(const void *state));

/* The value at `offset` in each state. NULLs do not spoil the packing of the other values. */
void mv_put_nullable_lane(mv_buffer *out, const mv_cells *cells, size_t offset);

static inline bool mv_lane_is(const mv_integers *lane, uint64_t constant) {
  return lane->width == 0 && lane->least == constant;
}

typedef struct mv_reals {
  mv_integers scaled, nudge;
  double unit;
} mv_reals;

/* As in base/packed.h, use a result only if the reader has not failed. */
mv_reals mv_get_reals(mv_reader *reader, size_t count);

static inline double mv_real_at(const mv_reals *reals, size_t index) {
  mv_value value = mv_real((double)mv_integer_at(&reals->scaled, index) * reals->unit);
  value.integer =
      (int64_t)((uint64_t)value.integer + (uint64_t)mv_integer_at(&reals->nudge, index));
  return value.real;
}

typedef struct mv_nullable {
  mv_integers present;
  mv_values values;
} mv_nullable;

mv_nullable mv_get_nullable(mv_reader *reader, size_t count);

static inline mv_value mv_nullable_at(const mv_nullable *lane, size_t index) {
  return mv_integer_at(&lane->present, index) ? mv_value_at(&lane->values, index) : (mv_value){};
}

#endif
