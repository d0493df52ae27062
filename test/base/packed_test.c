#include "base/packed.h"
#include "support/testing.h"

static mv_reader reader_with_slack(mv_buffer *buffer) {
  size_t size = buffer->size;
  mv_put_u64(buffer, UINT64_MAX);
  return mv_reader_of((mv_bytes){buffer->data, size});
}

static void integers_of_every_width_come_back(void **state) {
  uint64_t seed = 1;
  for (int width = 0; width <= 64; width++) {
    for (size_t count = 0; count < 40; count++) {
      int64_t integers[40];
      uint64_t least = random_next(&seed);
      for (size_t i = 0; i < count; i++)
        integers[i] = (int64_t)(least + (width ? random_next(&seed) >> (64 - width) : 0));
      mv_buffer buffer = {};
      mv_put_integers(&buffer, integers, count);
      mv_reader reader = reader_with_slack(&buffer);
      mv_integers packed = mv_get_integers(&reader, count);
      assert_false(reader.failed);
      assert_int_equal(reader.left, 0);
      for (size_t i = 0; i < count; i++)
        assert_int_equal(mv_integer_at(&packed, i), integers[i]);
      mv_buffer_free(&buffer);
    }
  }
}

static void values_come_back_to_the_bit(void **state) {
  const mv_value lists[][3] = {
      {{}, {}, {}},
      {mv_integer(INT64_MIN), mv_integer(0), mv_integer(INT64_MAX)},
      {mv_real(0.1), mv_real(-12.25), mv_real(999.99)},
      {mv_real(0.1 + 0.2), mv_real(1e308), mv_real(1)},
      {mv_real(-0.0), mv_real(0.0), mv_real(1)},
      {mv_string(""), {}, mv_blob((mv_bytes){(const uint8_t *)"\0a", 2})},
  };
  for (size_t list = 0; list < MV_COUNT(lists); list++) {
    mv_buffer buffer = {};
    mv_put_values(&buffer, lists[list], 3);
    mv_reader reader = reader_with_slack(&buffer);
    mv_values packed = mv_get_values(&reader, 3);
    assert_false(reader.failed);
    for (size_t i = 0; i < 3; i++) {
      mv_value value = mv_value_at(&packed, i);
      assert_true(mv_value_identical(&value, &lists[list][i]));
    }
    mv_buffer_free(&buffer);
  }
}

static void a_short_array_fails_its_reader(void **state) {
  const int64_t integers[] = {1, 1000, 1000000};
  mv_buffer buffer = {};
  mv_put_integers(&buffer, integers, 3);
  for (size_t size = 0; size < buffer.size; size++) {
    mv_reader reader = mv_reader_of((mv_bytes){buffer.data, size});
    mv_get_integers(&reader, 3);
    assert_true(reader.failed);
  }
  mv_buffer_free(&buffer);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(integers_of_every_width_come_back),
      cmocka_unit_test(values_come_back_to_the_bit),
      cmocka_unit_test(a_short_array_fails_its_reader),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
