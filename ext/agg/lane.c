#include "agg/lane.h"

#include <math.h>

static const double units[MV_MOST_PLACES + 1] = {1, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6};

/* Room for `size` bytes per cell. NULL, with the buffer failed, if there is no memory. */
static void *scratch_for(mv_buffer *out, const mv_cells *cells, size_t size) {
  void *scratch = sqlite3_malloc64((cells->count + 1) * size);
  out->failed |= !scratch;
  return scratch;
}

void mv_put_integer_lane(mv_buffer *out, const mv_cells *cells, int64_t (*of)(const void *state)) {
  int64_t *integers = scratch_for(out, cells, sizeof *integers);
  if (!integers)
    return;
  for (size_t i = 0; i < cells->count; i++)
    integers[i] = of(mv_lane_state(cells, i));
  mv_put_integers(out, integers, cells->count);
  sqlite3_free(integers);
}

typedef struct real_lane {
  int64_t *bits, *scaled, *nudge;
  size_t count;
} real_lane;

/* Whether every real is near enough to a decimal of this many places for the lane to be shorter. */
static bool try_places(const real_lane *lane, size_t places) {
  const uint64_t farthest = 0x7fff;
  for (size_t i = 0; i < lane->count; i++) {
    double scaled = mv_integer(lane->bits[i]).real * mv_powers_of_ten[places];
    if (!(fabs(scaled) < 0x1p39))
      return false;
    lane->scaled[i] = (int64_t)(scaled + copysign(0.5, scaled));
    mv_value decimal = mv_real((double)lane->scaled[i] * units[places]);
    uint64_t nudge = (uint64_t)lane->bits[i] - (uint64_t)decimal.integer;
    if (nudge + farthest > 2 * farthest)
      return false;
    lane->nudge[i] = (int64_t)nudge;
  }
  return true;
}

void mv_put_real_lane(mv_buffer *out, const mv_cells *cells, double (*of)(const void *state)) {
  size_t count = cells->count;
  int64_t *scratch = scratch_for(out, cells, 3 * sizeof *scratch);
  if (!scratch)
    return;
  real_lane lane = {scratch, scratch + count, scratch + 2 * count, count};
  for (size_t i = 0; i < count; i++) {
    double real = of(mv_lane_state(cells, i));
    /* The sign of a computed NaN differs between processors. */
    lane.bits[i] = mv_real(isnan(real) ? (double)NAN : real).integer;
  }
  size_t places = 0;
  while (places < MV_COUNT(units) && !try_places(&lane, places))
    places++;
  if (places == MV_COUNT(units)) {
    places = 0;
    memset(lane.scaled, 0, count * sizeof *lane.scaled);
    lane.nudge = lane.bits;
  }
  mv_put_byte(out, (uint8_t)places);
  mv_put_integers(out, lane.scaled, count);
  mv_put_integers(out, lane.nudge, count);
  sqlite3_free(scratch);
}

mv_reals mv_get_reals(mv_reader *reader, size_t count) {
  uint8_t places = mv_get_byte(reader);
  reader->failed |= places >= MV_COUNT(units);
  mv_reals reals = {.unit = reader->failed ? 0 : units[places]};
  reals.scaled = mv_get_integers(reader, count);
  reals.nudge = mv_get_integers(reader, count);
  return reals;
}

void mv_put_nullable_lane(mv_buffer *out, const mv_cells *cells, size_t offset) {
  mv_value *values = scratch_for(out, cells, sizeof *values + sizeof(int64_t));
  if (!values)
    return;
  int64_t *present = (int64_t *)(values + cells->count);
  mv_value filler = {};
  for (size_t i = 0; i < cells->count; i++) {
    memcpy(&values[i], (const char *)mv_lane_state(cells, i) + offset, sizeof *values);
    if (mv_is_number(&values[i]))
      filler = values[i];
  }
  for (size_t i = 0; i < cells->count; i++) {
    present[i] = values[i].type != MV_NULL || filler.type == MV_NULL;
    if (!present[i])
      values[i] = filler;
  }
  mv_put_integers(out, present, cells->count);
  mv_put_values(out, values, cells->count);
  sqlite3_free(values);
}

mv_nullable mv_get_nullable(mv_reader *reader, size_t count) {
  mv_nullable lane;
  lane.present = mv_get_integers(reader, count);
  lane.values = mv_get_values(reader, count);
  return lane;
}
