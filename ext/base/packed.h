/* Arrays that are read in place, in any order. The reader knows the count.
 *
 *   integers = signed(least) byte(width) bits
 *   bits     = each integer minus the least, in `width` bits, low bits first, padded to a byte
 *   values   = 0                                       all NULL
 *            | 1 integers
 *            | 2 byte(places) integers                 reals, each integer / 10^places
 *            | 3 count * double
 *            | 4 integers(ends) sized(count * value)   anything else */
#ifndef MV_BASE_PACKED_H
#define MV_BASE_PACKED_H

#include "base/value.h"

#include <math.h>

/* An integer is read with one eight-byte load, so this many readable bytes must follow the last
 * array in memory. Every stored block ends in its checksum, which serves. */
enum { MV_PACKED_SLACK = 8 };

/* That load holds this many bits wherever in a byte they start. Wider integers take all 64. */
enum { MV_WIDEST_PACKED = 57 };

typedef struct mv_integers {
  const uint8_t *data;
  size_t width;
  uint64_t least, mask;
} mv_integers;

void mv_put_integers(mv_buffer *buffer, const int64_t *integers, size_t count);

/* Use the result only if the reader has not failed. */
MV_INLINE mv_integers mv_get_integers(mv_reader *reader, size_t count) {
  uint64_t least = (uint64_t)mv_get_signed(reader);
  size_t width = mv_get_byte(reader);
  if ((width > MV_WIDEST_PACKED && width != 64) || count > UINT32_MAX)
    reader->failed = true;
  uint64_t mask = width >= 64 ? UINT64_MAX : ((uint64_t)1 << width) - 1;
  return (mv_integers){mv_get(reader, ((uint64_t)count * width + 7) / 8).data, width, least, mask};
}

static inline int64_t mv_integer_at(const mv_integers *integers, size_t index) {
  uint64_t place = (uint64_t)index * integers->width;
  uint64_t bits;
  memcpy(&bits, integers->data + place / 8, sizeof bits);
  return (int64_t)(integers->least + (bits >> place % 8 & integers->mask));
}

/* Decimals are stored as integers, with up to this many places. */
enum { MV_MOST_PLACES = 6 };
extern const double mv_powers_of_ten[MV_MOST_PLACES + 1];

/* Whether the real is, to the bit, some integer below 2^47 divided by `divisor`. */
static inline bool mv_scale_exactly(double real, double divisor, int64_t *integer) {
  double scaled = real * divisor;
  if (!(fabs(scaled) < 0x1p47))
    return false;
  *integer = (int64_t)(scaled + copysign(0.5, scaled));
  return mv_real((double)*integer / divisor).integer == mv_real(real).integer;
}

typedef enum mv_values_layout {
  MV_VALUES_NULL,
  MV_VALUES_INTEGER,
  MV_VALUES_DECIMAL,
  MV_VALUES_REAL,
  MV_VALUES_MIXED
} mv_values_layout;

typedef struct mv_values {
  mv_values_layout layout;
  mv_integers integers; /* the numbers, the bits of the doubles, or the ends */
  double divisor;
  mv_bytes mixed;
} mv_values;

void mv_put_values(mv_buffer *buffer, const mv_value *values, size_t count);

/* Use the result only if the reader has not failed. */
mv_values mv_get_values(mv_reader *reader, size_t count);

mv_value mv_mixed_value_at(const mv_values *values, size_t index);

/* Borrows from the array. A value that is out of bounds reads as NULL. */
static inline mv_value mv_value_at(const mv_values *values, size_t index) {
  switch (values->layout) {
  case MV_VALUES_INTEGER:
    return mv_integer(mv_integer_at(&values->integers, index));
  case MV_VALUES_DECIMAL:
    return mv_real((double)mv_integer_at(&values->integers, index) / values->divisor);
  case MV_VALUES_REAL:
    return (mv_value){.type = MV_REAL, .integer = mv_integer_at(&values->integers, index)};
  case MV_VALUES_MIXED:
    return mv_mixed_value_at(values, index);
  default:
    return (mv_value){};
  }
}

#endif
