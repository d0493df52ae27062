/* The forms that a set of distinct values takes: patterns of text, decimals, and sorted runs. */
#include "agg/ascending.h"
#include "agg/decimal_key.h"
#include "agg/text_set.h"
#include "support/states.h"

#include <stdlib.h>

static int by_bytes(const void *a, const void *b) {
  return mv_bytes_compare(*(const mv_bytes *)a, *(const mv_bytes *)b);
}

static void assert_members(mv_text_set *set, const char *const *texts, size_t count) {
  mv_status status = {};
  mv_buffer room = {};
  mv_bytes got[32], wanted[32];
  assert_int_equal(mv_text_set_count(set, &status), count);
  mv_reader members = mv_text_set_members(set, &room, &status);
  for (size_t i = 0; i < count; i++) {
    got[i] = mv_get_sized(&members);
    wanted[i] = (mv_bytes){(const uint8_t *)texts[i], strlen(texts[i])};
  }
  assert_true(mv_ok(&status) && !members.failed && !members.left);
  qsort(got, count, sizeof *got, by_bytes);
  qsort(wanted, count, sizeof *wanted, by_bytes);
  for (size_t i = 0; i < count; i++)
    assert_true(mv_bytes_equal(got[i], wanted[i]));
  mv_buffer_free(&room);
}

static void add_stored(mv_text_set *into, mv_text_set *from, mv_status *status) {
  mv_buffer bytes = {};
  mv_text_set_encode(from, &bytes, status);
  size_t size = bytes.size;
  mv_put_u64(&bytes, 0);
  mv_reader reader = mv_reader_of((mv_bytes){bytes.data, size});
  mv_text_set_decode(into, &reader, from->pattern != nullptr, from->others.strings != nullptr,
                     status);
  assert_true(!reader.failed && !reader.left);
  mv_buffer_free(&bytes);
}

static void texts_count_once_under_any_two_patterns(void **state) {
  static const char *const texts[] = {"",
                                      "u",
                                      "u-",
                                      "u-0",
                                      "u-00",
                                      "u-7",
                                      "u-007",
                                      "u-70",
                                      "u-7x",
                                      "u-7x7",
                                      "u-7@a.org",
                                      "u-8@a.org",
                                      "u-8@b.org",
                                      "v-7",
                                      "7",
                                      "-7",
                                      "7.5",
                                      "999999999999999999",
                                      "1999999999999999999",
                                      "19999999999999999999999"};
  const size_t count = MV_COUNT(texts);
  mv_status *status = &((aggregating *)*state)->plain.status;
  for (size_t trial = 0; trial < 2 * count * count; trial++) {
    /* Each set starts at another text, and lacks some that the other has. */
    size_t starts[] = {trial / 2 % count, trial / 2 / count};
    mv_text_set sets[2] = {};
    for (size_t side = 0; side < 2; side++) {
      for (size_t i = 0; i < count; i++) {
        size_t at = (starts[side] + i) % count;
        if (!i || at % 4 != side)
          mv_text_set_add(&sets[side], (mv_bytes){(const uint8_t *)texts[at], strlen(texts[at])},
                          status);
      }
    }
    if (trial % 2)
      mv_text_set_merge(&sets[0], &sets[1], status);
    else
      add_stored(&sets[0], &sets[1], status);
    assert_members(&sets[0], texts, count);
    mv_text_set_free(&sets[0]);
    mv_text_set_free(&sets[1]);
  }
}

/* Of the set of a query's 100,000 different values. */
static size_t stored_size(aggregating *self, const char *sql) {
  enum { COUNT = 100000 };
  const mv_aggregate *aggregate = mv_aggregate_find(nullptr, "count", 1, true);
  mv_agg_context context = context_for(self, aggregate, nullptr);
  void *state = test_calloc(1, context.kind->size);
  mv_statement query = mv_prepare_text(self->plain.database, context.status, sql);
  while (mv_step(&query))
    context.kind->step(&context, state, (mv_value[]){mv_column_value(&query, 0)});
  mv_finish(&query);
  mv_buffer bytes = {};
  mv_put_state(&context, state, &bytes);
  size_t size = bytes.size;
  assert_int_equal(aggregate->finalize(&context, state, nullptr, nullptr).integer, COUNT);
  assert_good(&self->plain);
  mv_buffer_free(&bytes);
  mv_release_state(context.kind, state);
  test_free(state);
  return size;
}

#define OF_EACH(sql)                                                                               \
  "WITH s(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM s WHERE i < 99999) SELECT " sql " FROM s"

static void numbered_texts_and_decimals_take_a_few_bits(void **state) {
  assert_in_range(stored_size(*state, OF_EACH("'user-' || i")), 1, 17000);
  assert_in_range(stored_size(*state, OF_EACH("printf('INV-%07d/B', i)")), 1, 25000);
  assert_in_range(stored_size(*state, OF_EACH("i / 100.0")), 1, 26000);
}

static void a_key_gives_its_decimal_back(void **unused) {
  const double decimals[] = {0.1, -0.1, 1e-6, -655.36, 655.35, 19.99, -140737488.355327};
  const double others[] = {0.1 + 0.2, 1.0 / 3, 1e-7, 140737488.5, 5e-324, INFINITY, -INFINITY};
  int64_t key;
  for (size_t i = 0; i < MV_COUNT(decimals); i++)
    assert_true(mv_key_of_decimal(decimals[i], &key) && mv_decimal_of_key(key) == decimals[i]);
  for (size_t i = 0; i < MV_COUNT(others); i++)
    assert_false(mv_key_of_decimal(others[i], &key));
  uint64_t seed = 1;
  for (int i = 0; i < 100000; i++) {
    double real = (double)(random_below(&seed, 200000001) - 100000000) / mv_powers_of_ten[i % 7];
    assert_true(mv_key_of_decimal(real, &key) && mv_decimal_of_key(key) == real);
  }
}

static int by_value(const void *a, const void *b) {
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static void any_number_of_runs_sorts(void **unused) {
  enum { COUNT = 1000 };
  for (uint64_t runs = 1; runs < 80; runs++) {
    uint64_t seed = runs;
    int64_t got[COUNT], wanted[COUNT];
    for (size_t i = 0; i < COUNT; i++)
      got[i] = (int64_t)random_next(&seed) >> (i % 2 ? 0 : 58);
    for (size_t run = 0; run < runs; run++) {
      size_t from = COUNT * run * run / (runs * runs);
      qsort(got + from, COUNT * (run + 1) * (run + 1) / (runs * runs) - from, sizeof *got,
            by_value);
    }
    memcpy(wanted, got, sizeof got);
    qsort(wanted, COUNT, sizeof *wanted, by_value);
    assert_true(mv_sort_integers(got, COUNT, &(mv_status){}));
    assert_memory_equal(got, wanted, sizeof got);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      AGGREGATING_TEST(texts_count_once_under_any_two_patterns),
      AGGREGATING_TEST(numbered_texts_and_decimals_take_a_few_bits),
      cmocka_unit_test(a_key_gives_its_decimal_back),
      cmocka_unit_test(any_number_of_runs_sorts),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
