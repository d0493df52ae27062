#include "base/packed.h"

const double mv_powers_of_ten[MV_MOST_PLACES + 1] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};

void mv_put_integers(mv_buffer *buffer, const int64_t *integers, size_t count) {
  int64_t least = count ? integers[0] : 0;
  int64_t greatest = least;
  for (size_t i = 0; i < count; i++) {
    least = integers[i] < least ? integers[i] : least;
    greatest = integers[i] > greatest ? integers[i] : greatest;
  }
  size_t width = 0;
  for (uint64_t range = (uint64_t)greatest - (uint64_t)least; range; range >>= 1)
    width++;
  width = width > MV_WIDEST_PACKED ? 64 : width;
  mv_put_signed(buffer, least);
  mv_put_byte(buffer, (uint8_t)width);
  uint8_t *room = mv_buffer_extend(buffer, (count * width + 7) / 8 + MV_PACKED_SLACK);
  if (!room)
    return;
  uint64_t pending = 0; /* the bits of a byte that is not full */
  size_t used = 0;
  for (size_t i = 0; width && i < count; i++) {
    pending |= ((uint64_t)integers[i] - (uint64_t)least) << used;
    memcpy(room, &pending, sizeof pending);
    used += width;
    room += used / 8;
    pending = used >= 64 ? 0 : pending >> (used & ~(size_t)7);
    used %= 8;
  }
  buffer->size -= MV_PACKED_SLACK;
}

static bool scale(const mv_value *values, size_t count, double divisor, int64_t *integers) {
  for (size_t i = 0; i < count; i++) {
    if (!mv_scale_exactly(values[i].real, divisor, &integers[i]))
      return false;
  }
  return true;
}

static void put_reals(mv_buffer *buffer, const mv_value *values, size_t count, int64_t *scratch) {
  for (size_t places = 0; places <= MV_MOST_PLACES; places++) {
    if (scale(values, count, mv_powers_of_ten[places], scratch)) {
      mv_put_byte(buffer, MV_VALUES_DECIMAL);
      mv_put_byte(buffer, (uint8_t)places);
      mv_put_integers(buffer, scratch, count);
      return;
    }
  }
  mv_put_byte(buffer, MV_VALUES_REAL);
  for (size_t i = 0; i < count; i++)
    mv_put(buffer, &values[i].real, sizeof(double));
}

static void put_mixed(mv_buffer *buffer, const mv_value *values, size_t count, int64_t *ends) {
  mv_buffer content = {};
  for (size_t i = 0; i < count; i++) {
    mv_put_value(&content, &values[i]);
    ends[i] = (int64_t)content.size;
  }
  mv_put_byte(buffer, MV_VALUES_MIXED);
  mv_put_integers(buffer, ends, count);
  mv_put_sized(buffer, mv_buffer_bytes(&content));
  buffer->failed |= content.failed;
  mv_buffer_free(&content);
}

void mv_put_values(mv_buffer *buffer, const mv_value *values, size_t count) {
  unsigned types = 0;
  for (size_t i = 0; i < count; i++)
    types |= 1U << values[i].type;
  if (types <= 1U << MV_NULL) {
    mv_put_byte(buffer, MV_VALUES_NULL);
    return;
  }
  int64_t *scratch = sqlite3_malloc64(count * sizeof *scratch);
  if (!scratch) {
    buffer->failed = true;
  } else if (types == 1U << MV_INTEGER) {
    for (size_t i = 0; i < count; i++)
      scratch[i] = values[i].integer;
    mv_put_byte(buffer, MV_VALUES_INTEGER);
    mv_put_integers(buffer, scratch, count);
  } else if (types == 1U << MV_REAL) {
    put_reals(buffer, values, count, scratch);
  } else {
    put_mixed(buffer, values, count, scratch);
  }
  sqlite3_free(scratch);
}

mv_values mv_get_values(mv_reader *reader, size_t count) {
  uint8_t layout = mv_get_byte(reader);
  uint8_t places = layout == MV_VALUES_DECIMAL ? mv_get_byte(reader) : 0;
  if (layout > MV_VALUES_MIXED || places > MV_MOST_PLACES || count > UINT32_MAX) {
    reader->failed = true;
    return (mv_values){};
  }
  mv_values values = {.layout = (mv_values_layout)layout, .divisor = mv_powers_of_ten[places]};
  if (layout == MV_VALUES_REAL)
    values.integers = (mv_integers){mv_get(reader, (uint64_t)count * 8).data, 64, 0, UINT64_MAX};
  else if (layout != MV_VALUES_NULL)
    values.integers = mv_get_integers(reader, count);
  if (layout == MV_VALUES_MIXED)
    values.mixed = mv_get_sized(reader);
  return values;
}

mv_value mv_mixed_value_at(const mv_values *values, size_t index) {
  mv_reader reader = mv_reader_of(values->mixed);
  mv_get(&reader, index ? (uint64_t)mv_integer_at(&values->integers, index - 1) : 0);
  return mv_get_value(&reader);
}
