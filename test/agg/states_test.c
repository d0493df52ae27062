/* States as bytes and as JSON: round trips, sizes, damage, and failing allocations. */
#include "agg/integer_set.h"
#include "support/allocator.h"
#include "support/states.h"

#include <math.h>

typedef uint64_t any_state[16];

static argument_row *random_rows(aggregating *self, uint64_t *seed, flavour kind, size_t count) {
  argument_row *rows = MV_NEW(&self->plain.arena, argument_row, count, &self->plain.status);
  for (size_t i = 0; i < 2 * count; i++)
    rows[i / 2][i % 2] = random_value(seed, kind, &self->plain.arena);
  return rows;
}

static void step_all(const mv_agg_context *context, void *state, const argument_row *rows,
                     size_t count) {
  assert_true(context->kind->size <= sizeof(any_state));
  for (size_t i = 0; i < count; i++)
    context->kind->step(context, state, rows[i]);
}

static bool starts_a_kind(size_t index) {
  return !index || mv_aggregate_at(index)->partial != mv_aggregate_at(index - 1)->partial;
}

static void check_round_trip(aggregating *self, const mv_aggregate *aggregate,
                             const argument_row *rows, size_t count) {
  mv_agg_context context = context_for(self, aggregate, nullptr);
  any_state states[2] = {};
  mv_buffer blobs[2] = {};
  mv_buffer json[2] = {};
  step_all(&context, states[0], rows, count);
  for (size_t i = 0; i < 2; i++) {
    if (i)
      mv_merge_state(&context, mv_buffer_bytes(&blobs[0]), states[1]);
    mv_put_state(&context, states[i], &blobs[i]);
    context.kind->describe(&context, states[i], &json[i]);
  }
  const char *text = mv_buffer_text(&json[0], context.status);
  assert_good(&self->plain);
  assert_true(mv_bytes_equal(mv_buffer_bytes(&blobs[0]), mv_buffer_bytes(&blobs[1])));
  assert_string_equal(text, mv_buffer_text(&json[1], context.status));
  assert_rows(self->plain.db, "'object'", "SELECT json_type(%Q)", text);

  /* No shorter blob is a state. */
  for (size_t size = 0; size < blobs[0].size; size += 1 + size / 8) {
    mv_merge_state(&context, (mv_bytes){blobs[0].data, size}, states[1]);
    assert_int_equal(context.status->code, MV_DAMAGED);
    mv_status_clear(context.status);
  }
  for (size_t i = 0; i < 2; i++) {
    mv_release_state(context.kind, states[i]);
    mv_buffer_free(&blobs[i]);
    mv_buffer_free(&json[i]);
  }
}

static void bytes_give_the_state_back(void **state) {
  for (uint64_t trial = 0; trial < 30 * FLAVOURS; trial++) {
    uint64_t seed = trial;
    size_t count = trial < FLAVOURS ? 9000 : trial / FLAVOURS - 1;
    const argument_row *rows = random_rows(*state, &seed, (flavour)(trial % FLAVOURS), count);
    for (size_t i = 0; mv_aggregate_at(i); i++) {
      if (starts_a_kind(i))
        check_round_trip(*state, mv_aggregate_at(i), rows, count);
    }
  }
}

static void assert_described(aggregating *self, const char *name, int arity, bool distinct,
                             const argument_row *rows, size_t count, const char *expected) {
  mv_agg_context context =
      context_for(self, mv_aggregate_find(nullptr, name, arity, distinct), &mv_nocase);
  any_state state = {};
  mv_buffer json = {};
  step_all(&context, state, rows, count);
  context.kind->describe(&context, state, &json);
  for (size_t i = 0; i < json.size; i++)
    json.data[i] = json.data[i] == '"' ? '\'' : json.data[i];
  assert_string_equal(mv_buffer_text(&json, context.status), expected);
  mv_release_state(context.kind, state);
  mv_buffer_free(&json);
}

static void json_is_exact(void **state) {
  const argument_row rows[] = {
      {mv_integer(INT64_MIN), mv_real(1e100)},
      {mv_integer(INT64_MIN), mv_real(-INFINITY)},
      {mv_real(0.1)},
      {mv_real(2)},
      {mv_string("É\"A")},
      {mv_string("\xff")},
      {mv_blob((mv_bytes){(const uint8_t *)"z", 1})},
  };
  assert_described(*state, "count", 0, false, rows, 2, "{'count':2}");
  assert_described(*state, "sum", 1, false, rows, 2,
                   "{'count':2,'integer':'-18446744073709551616','real':null}");
  assert_described(*state, "sum", 1, false, rows + 2, 1,
                   "{'count':1,'integer':'0','real':0.10000000000000001}");
  assert_described(*state, "max", 1, false, rows, 7, "{'value':{'blob':'7a'}}");
  assert_described(*state, "first", 2, false, rows, 7,
                   "{'by':{'real':'-Infinity'},'value':{'integer':-9223372036854775808}}");
  assert_described(*state, "last", 2, false, rows, 7,
                   "{'by':{'real':1.0e+100},'value':{'integer':-9223372036854775808}}");
  assert_described(*state, "var_pop", 1, false, rows + 3, 2,
                   "{'count':2,'origin':2.0,'offset':-1.0,'squares':2.0}");
  assert_described(*state, "count", 1, true, rows, 7,
                   "{'integers':[-9223372036854775808,2],'reals':[0.10000000000000001],"
                   "'texts':['É\\u0022a'],'blobs':['text:ff','7a'],'whole_reals':true}");
  assert_described(*state, "approx_percentile", 2, false, rows + 3, 3,
                   "{'values':[0.0,2.0],'counts':[2,1]}");
}

/* For a sketch of `count` integers: the number of its codes, and whether it has registers. */
static void assert_codes(aggregating *self, int64_t count, const char *expected) {
  const mv_aggregate *aggregate = mv_aggregate_find(nullptr, "approx_count_distinct", 1, false);
  mv_agg_context context = context_for(self, aggregate, nullptr);
  any_state state = {};
  mv_buffer json = {};
  for (int64_t i = 0; i < 2 * count; i++)
    context.kind->step(&context, state, (mv_value[]){mv_integer(i % count)});
  context.kind->describe(&context, state, &json);
  assert_rows(self->plain.db, expected,
              "SELECT json_array_length(j, '$.codes'), json_array_length(j, '$.registers') > 0 "
              "FROM (SELECT %Q AS j)",
              mv_buffer_text(&json, context.status));
  mv_release_state(context.kind, state);
  mv_buffer_free(&json);
}

static void only_a_small_sketch_lists_its_codes(void **state) {
  assert_codes(*state, 0, "0|0");
  assert_codes(*state, 4096, "4096|1");
  assert_codes(*state, 4100, "0|1");
}

/* Bytes per cell, in a column of 100 cells of `rows` rows each. */
static double cell_size(aggregating *self, const char *name, int arity, bool distinct, flavour kind,
                        size_t rows) {
  enum { CELLS = 100 };
  mv_agg_context context =
      context_for(self, mv_aggregate_find(nullptr, name, arity, distinct), nullptr);
  char *states = test_calloc(CELLS, context.kind->size);
  uint32_t order[CELLS];
  uint64_t seed = 1;
  for (uint32_t i = 0; i < CELLS; i++) {
    order[i] = i;
    step_all(&context, states + i * context.kind->size, random_rows(self, &seed, kind, rows), rows);
  }
  mv_buffer column = {};
  context.kind->encode(&context, states, order, CELLS, &column);
  for (uint32_t i = 0; i < CELLS; i++)
    mv_release_state(context.kind, states + i * context.kind->size);
  double size = (double)column.size / CELLS;
  mv_buffer_free(&column);
  test_free(states);
  return size;
}

static void cells_are_small(void **state) {
  assert_true(cell_size(*state, "count", 1, false, DECIMALS, 46) < 1.1);
  assert_true(cell_size(*state, "sum", 1, false, DENSE_INTEGERS, 46) < 4.2);
  assert_true(cell_size(*state, "avg", 1, false, DECIMALS, 46) < 5.3);
  assert_true(cell_size(*state, "max", 1, false, DECIMALS, 46) < 2.2);
  assert_true(cell_size(*state, "count", 1, true, SMALL_INTEGERS, 1) < 7);
  assert_true(cell_size(*state, "count", 1, true, DENSE_INTEGERS, 3000) < 3400);
  assert_true(cell_size(*state, "count", 1, true, ANY_INTEGERS, 1000) < 8100);
  assert_true(cell_size(*state, "approx_count_distinct", 1, false, DECIMALS, 10) < 50);
}

static void sets_take_little_memory(void **state) {
  mv_status *status = &((aggregating *)*state)->plain.status;
  mv_integer_set set = {};
  int64_t before = sqlite3_memory_used();
  mv_integer_set_add(&set, 7, status);
  assert_int_equal(sqlite3_memory_used(), before);
  for (int64_t i = 0; i < 10000; i++)
    mv_integer_set_add(&set, i % 3 * 1000000007, status);
  assert_in_range(sqlite3_memory_used() - before, 1, 200);
  for (int64_t i = 0; i < 1000000; i++)
    mv_integer_set_add(&set, i, status);
  assert_int_equal(mv_integer_set_count(&set, status), 1000002);
  assert_in_range(sqlite3_memory_used() - before, 125000, 150000);
  mv_integer_set_free(&set);
}

/* Returns whether an allocation failed. The first call for an aggregate gives `wanted`. */
static bool try_merging(aggregating *self, const mv_aggregate *aggregate, const argument_row *rows,
                        size_t count, int64_t failing, mv_buffer *wanted) {
  mv_agg_context context = context_for(self, aggregate, &mv_nocase);
  any_state state = {};
  mv_buffer got = {};
  mv_value fraction = mv_real(0.5);
  fail_allocation_after(failing, failing % 2);
  merge_at_random(&context, rows, count, &(uint64_t){2}, state);
  if (mv_ok(context.status)) {
    mv_value result = aggregate->finalize(&context, state, &fraction, &self->plain.arena);
    mv_put_value(failing < 0 ? wanted : &got, &result);
    context.kind->describe(&context, state, failing < 0 ? wanted : &got);
  }
  bool failed = stop_failing_allocations();
  if (failed && !mv_ok(context.status))
    assert_int_equal(context.status->code, SQLITE_NOMEM);
  else if (failing >= 0)
    assert_true(mv_bytes_equal(mv_buffer_bytes(&got), mv_buffer_bytes(wanted)));
  mv_status_clear(context.status);
  mv_release_state(context.kind, state);
  mv_buffer_free(&got);
  return failed;
}

static void any_allocation_may_fail(void **unused) {
  int64_t used = sqlite3_memory_used();
  void *state;
  assert_int_equal(aggregating_set_up(&state), 0);
  const flavour kinds[] = {WORDS, DENSE_INTEGERS};
  for (size_t k = 0; k < MV_COUNT(kinds); k++) {
    size_t count = kinds[k] == WORDS ? 60 : 5500;
    const argument_row *rows = random_rows(state, &(uint64_t){k}, kinds[k], count);
    for (size_t i = 0; mv_aggregate_at(i); i++) {
      if (!starts_a_kind(i))
        continue;
      mv_buffer wanted = {};
      int64_t failing = -1;
      while (try_merging(state, mv_aggregate_at(i), rows, count, failing, &wanted) || failing < 0)
        failing++;
      assert_true(failing > 0);
      mv_buffer_free(&wanted);
    }
  }
  aggregating_tear_down(&state);
  assert_int_equal(sqlite3_memory_used(), used);
}

int main(void) {
  install_failing_allocator();
  const struct CMUnitTest tests[] = {
      AGGREGATING_TEST(bytes_give_the_state_back),
      AGGREGATING_TEST(json_is_exact),
      AGGREGATING_TEST(only_a_small_sketch_lists_its_codes),
      AGGREGATING_TEST(cells_are_small),
      AGGREGATING_TEST(sets_take_little_memory),
      cmocka_unit_test(any_allocation_may_fail),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
