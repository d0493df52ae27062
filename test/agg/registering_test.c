/* Aggregates that an application registers. */
#include "support/allocator.h"
#include "support/states.h"

#include "../../docs/examples/geometric_mean.c" // NOLINT(bugprone-suspicious-include)

/* longest(x): the longest text, and of those the last in order. Its state owns memory. */
typedef struct longest {
  char *text;
} longest;

static int offer(longest *best, const char *text, size_t size) {
  size_t held = best->text ? strlen(best->text) : 0;
  if (!size || size < held || (size == held && memcmp(text, best->text, size) <= 0))
    return SQLITE_OK;
  sqlite3_free(best->text);
  best->text = sqlite3_mprintf("%.*s", (int)size, text);
  return best->text ? SQLITE_OK : SQLITE_NOMEM;
}

static int step_longest(mview_call *call, void *state, const mview_value *arguments) {
  return offer(state, arguments->bytes, arguments->size);
}

static int merge_longest(mview_call *call, void *into, const void *from) {
  const char *text = ((const longest *)from)->text;
  return text ? offer(into, text, strlen(text)) : SQLITE_OK;
}

static int encode_longest(mview_call *call, const void *state) {
  const char *text = ((const longest *)state)->text;
  if (text)
    call->write(call, text, strlen(text));
  return SQLITE_OK;
}

static int decode_longest(mview_call *call, void *state, const void *bytes, size_t size) {
  return memchr(bytes, 0, size) ? SQLITE_CORRUPT : offer(state, bytes, size);
}

static int finalize_longest(mview_call *call, const void *state) {
  const char *text = ((const longest *)state)->text;
  if (text)
    call->result(call, (mview_value){SQLITE_TEXT, .bytes = text, .size = strlen(text)});
  return SQLITE_OK;
}

static void release_longest(void *user, void *state) {
  sqlite3_free(((longest *)state)->text);
}

static void count_destruction(void *user) {
  ++*(int *)user;
}

static int destroyed;

static const mview_aggregate longest_definition = {
    .name = "Longest",
    .argument_count = 1,
    .version = 3,
    .state_size = sizeof(longest),
    .step = step_longest,
    .merge = merge_longest,
    .encode = encode_longest,
    .decode = decode_longest,
    .finalize = finalize_longest,
    .release = release_longest,
    .user = &destroyed,
    .destroy = count_destruction,
};

/* Of the rows of t, through columns and merges. The result is valid until the fixture ends. */
static mv_value merged(aggregating *self, const char *name, const argument_row *rows, size_t count,
                       uint64_t seed) {
  const mv_aggregate *aggregate = mv_aggregate_find(&self->registry, name, 1, false);
  mv_agg_context context = context_for(self, aggregate, nullptr);
  uint64_t state[2] = {};
  merge_at_random(&context, rows, count, &seed, state);
  mv_value result = aggregate->finalize(&context, state, nullptr, &self->plain.arena);
  mv_release_state(context.kind, state);
  assert_good(&self->plain);
  return result;
}

static void the_example_works(void **state) {
  aggregating *self = *state;
  sqlite3 *db = self->plain.db;
  assert_int_equal(add_geometric_mean(db, nullptr), SQLITE_OK);
  run(db, "CREATE TABLE t(x); INSERT INTO t VALUES (2), (NULL), (8.0), (4)");
  assert_same_rows(db,
                   "SELECT geometric_mean(x), mview_repeat('geometric_mean', NULL, 5, x) FROM t",
                   "SELECT 4.0, 4.0");
  assert_rows(db, "NULL", "SELECT geometric_mean(x) FROM t WHERE 0");
  assert_error(db, "geometric_mean(): every value must be a positive",
               "SELECT geometric_mean(-x) FROM t");
  assert_error(db, "damaged",
               "SELECT mview_merge('geometric_mean', 1, NULL, x'020001610000000000000000')");
  const argument_row rows[] = {{mv_integer(2)}, {{}}, {mv_real(8)}, {mv_integer(4)}};
  for (uint64_t seed = 0; seed < 50; seed++)
    assert_float_equal(merged(self, "geometric_mean", rows, MV_COUNT(rows), seed).real, 4, 1e-6);
}

static void a_state_may_own_memory(void **state) {
  aggregating *self = *state;
  assert_int_equal(mview_register_aggregate(self->plain.db, &longest_definition, nullptr),
                   SQLITE_OK);
  assert_string_equal(mv_aggregate_find(&self->registry, "LONGEST", 1, false)->partial->name,
                      "longest/3");
  assert_null(mv_aggregate_find(&self->registry, "longest", 2, false));
  assert_null(mv_aggregate_find(&self->registry, "longest", 1, true));
  const argument_row rows[] = {{mv_string("ab")}, {mv_string("xyz")}, {{}}, {mv_string("abc")}};
  for (uint64_t seed = 0; seed < 50; seed++)
    assert_string_equal(merged(self, "longest", rows, MV_COUNT(rows), seed).data, "xyz");
  const char *stored = "SELECT mview_merge('longest', 1, NULL, x'020001%s0000000000000000')";
  assert_rows(self->plain.db, "'a'", stored, "61");
  assert_error(self->plain.db, "damaged", stored, "00");
}

static void registering_again_replaces_it(void **unused) {
  void *state;
  assert_int_equal(aggregating_set_up(&state), 0);
  aggregating *self = state;
  sqlite3 *db = self->plain.db;
  destroyed = 0;
  assert_int_equal(mview_register_aggregate(db, &longest_definition, nullptr), SQLITE_OK);
  const mv_aggregate *first = mv_aggregate_find(&self->registry, "longest", 1, false);
  const mview_aggregate other = {"longest",
                                 1,
                                 4,
                                 sizeof(product),
                                 step,
                                 merge,
                                 .finalize = finalize,
                                 .user = &destroyed,
                                 .destroy = count_destruction};

  sqlite3_stmt *running;
  sqlite3_prepare_v2(db, "SELECT longest(1)", -1, &running, nullptr);
  assert_int_equal(sqlite3_step(running), SQLITE_ROW);
  assert_int_equal(mview_register_aggregate(db, &other, nullptr), SQLITE_BUSY);
  assert_ptr_equal(mv_aggregate_find(&self->registry, "longest", 1, false), first);
  assert_int_equal(destroyed, 1);
  sqlite3_finalize(running);

  assert_int_equal(mview_register_aggregate(db, &other, nullptr), SQLITE_OK);
  assert_rows(db, "1.0|1.0", "SELECT longest(1), mview_repeat('longest', NULL, 2, 1)");
  assert_string_equal(first->partial->name, "longest/3");
  assert_int_equal(destroyed, 1);
  aggregating_tear_down(&state);
  assert_int_equal(destroyed, 3);
}

static void a_function_of_that_name_stays(void **state) {
  aggregating *self = *state;
  mview_aggregate definition = longest_definition;
  definition.name = "group_concat";
  for (int i = 0; i < 2; i++) {
    assert_int_equal(mview_register_aggregate(self->plain.db, &definition, nullptr), SQLITE_OK);
    assert_rows(self->plain.db, "'a,b'", "SELECT group_concat(column1) FROM (VALUES ('a'), ('b'))");
    assert_true(mv_aggregate_is_taken(
        &self->registry, mv_aggregate_find(&self->registry, "group_concat", 1, false)));
  }
}

static void assert_refused(sqlite3 *db, mview_aggregate definition, const char *fragment) {
  char *error = nullptr;
  destroyed = 0;
  assert_int_equal(mview_register_aggregate(db, &definition, &error), SQLITE_MISUSE);
  assert_non_null(strstr(error, fragment));
  assert_int_equal(destroyed, 1);
  sqlite3_free(error);
}

static void a_flawed_definition_is_refused(void **state) {
  sqlite3 *db = ((aggregating *)*state)->plain.db;
  mview_aggregate flawed[6];
  for (size_t i = 0; i < MV_COUNT(flawed); i++)
    flawed[i] = longest_definition;
  flawed[0].name = "AVG";
  flawed[1].name = nullptr;
  flawed[2].argument_count = 9;
  flawed[3].state_size = 0;
  flawed[4].merge = nullptr;
  flawed[5].decode = nullptr;
  const char *fragments[] = {"built in", "a name", "0 to 8", "state_size", "merge", "go together"};
  for (size_t i = 0; i < MV_COUNT(flawed); i++)
    assert_refused(db, flawed[i], fragments[i]);
  sqlite3 *bare = open_plain(":memory:");
  assert_refused(bare, longest_definition, "load it first");
  close_database(bare);
}

static void any_allocation_may_fail(void **unused) {
  bool failed = true;
  for (int64_t n = 0; failed; n++) {
    int64_t used = sqlite3_memory_used();
    void *state;
    assert_int_equal(aggregating_set_up(&state), 0);
    sqlite3 *db = ((aggregating *)state)->plain.db;
    destroyed = 0;
    fail_allocation_after(n, false);
    int code = mview_register_aggregate(db, &longest_definition, nullptr);
    if (code == SQLITE_OK)
      code = sqlite3_exec(
          db,
          "SELECT longest('a'), mview_repeat('longest', NULL, 3, 'b'), var_pop('1e1'), "
          "mview_merge('longest', 1, NULL, x'020001610000000000000000')",
          nullptr, nullptr, nullptr);
    failed = stop_failing_allocations();
    assert_true(code == SQLITE_OK || (failed && code == SQLITE_NOMEM));
    aggregating_tear_down(&state);
    assert_int_equal(destroyed, 1);
    assert_int_equal(sqlite3_memory_used(), used);
  }
}

int main(void) {
  install_failing_allocator();
  const struct CMUnitTest tests[] = {
      AGGREGATING_TEST(the_example_works),
      AGGREGATING_TEST(a_state_may_own_memory),
      cmocka_unit_test(registering_again_replaces_it),
      AGGREGATING_TEST(a_function_of_that_name_stays),
      AGGREGATING_TEST(a_flawed_definition_is_refused),
      cmocka_unit_test(any_allocation_may_fail),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
