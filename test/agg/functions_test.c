/* The aggregates as SQL sees them: their plain forms, mview_merge and mview_repeat. */
#include "api/aggregates.h"
#include "support/states.h"

static sqlite3 *with_rows(void **state, const char *rows) {
  sqlite3 *db = ((aggregating *)*state)->plain.db;
  run(db, "DROP TABLE IF EXISTS t; CREATE TABLE t(x, y); INSERT INTO t VALUES %s", rows);
  return db;
}

static sqlite3 *with_numbers(void **state, int count) {
  sqlite3 *db = with_rows(state, "(1, 1)");
  run(db,
      "WITH s(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM s WHERE i < %d) "
      "INSERT INTO t SELECT i, i %% 3 FROM s",
      count);
  return db;
}

static void no_rows_give_null_or_zero(void **state) {
  assert_rows(with_rows(state, "(1, 1)"), "NULL|NULL|NULL|0|NULL",
              "SELECT var_pop(x), stddev_samp(x), first(x, y), approx_count_distinct(x), "
              "approx_percentile(x, 0.5) FROM t WHERE 0");
}

static void only_a_final_sum_overflows(void **state) {
  const char *sum = "SELECT mview_repeat('sum', NULL, y, x) FROM t";
  assert_rows(with_rows(state, "(9223372036854775807, 5), (-9223372036854775807, 4)"),
              "9223372036854775807", sum);
  assert_rows(with_rows(state, "(-9223372036854775808, 3), (9223372036854775807, 2), (2, 1)"),
              "-9223372036854775808", sum);
  assert_rows(with_rows(state, "(9007199254740993, 1), (2, 1)"), "9007199254740995", sum);
  assert_error(with_rows(state, "(-9223372036854775808, 1), (-1, 1)"), "integer overflow", sum);
  sqlite3 *db = with_rows(state, "(9223372036854775807, 1), (1, 1)");
  assert_error(db, "integer overflow", sum);
  assert_rows(db, "1", "SELECT mview_repeat('total', NULL, y, x) = 9223372036854775808.0 FROM t");
}

static void float_sums_are_compensated(void **state) {
  assert_rows(with_rows(state, "(1e16, 1), (1.0, 1), (1.0, 1), (1.0, 1), (-1e16, 1)"), "3.0",
              "SELECT mview_repeat('sum', NULL, y, x) FROM t");
}

static void variance_keeps_the_digits_of_large_values(void **state) {
  sqlite3 *db = with_rows(state, "(4, 0), (7, 0), (13, 0), (16, 0)");
  assert_rows(db, "22.5|30.0|30.0|30.0|30.0",
              "SELECT var_pop(x), var_samp(x), var_samp(x + 1e15), "
              "var_samp(x + 9000000000000000000), var_samp(-9223372036854775800 + x) FROM t");
  assert_rows(db, "0.0|NULL", "SELECT stddev_pop(x), stddev_samp(x) FROM t WHERE x = 4");
  assert_rows(with_rows(state, "(1e999, 0), (1, 0)"), "NULL", "SELECT var_pop(x) FROM t");
  assert_rows(with_rows(state, "(1e308, 0), (-1e308, 0), (1, 0), (1e308, 0)"), "1",
              "SELECT var_pop(x) = 1e999 FROM t");
}

static void ties_go_to_the_least_or_greatest_value(void **state) {
  const char *sql = "SELECT arg_min(x, y), arg_max(x, y) FROM t";
  assert_rows(with_rows(state, "(2, 5), (NULL, 5), (3, 5.0), (1, 5), (9, NULL)"), "1|3", sql);
  assert_rows(with_rows(state, "(1.0, 5), (1, 5), (1.0, 5)"), "1|1.0", sql);
  assert_rows(with_rows(state, "(NULL, 1), ('b', 2), (NULL, 3)"), "NULL|NULL", sql);
}

static void a_percentile_is_the_value_at_the_nearest_rank(void **state) {
  assert_rows(
      with_numbers(state, 100), "1.0|7.0|50.0|51.0|100.0",
      "SELECT approx_percentile(x, 0), approx_percentile(x, 0.07), approx_percentile(x, 0.5), "
      "approx_percentile(x, 0.501), approx_percentile(x, 1) FROM t");
  assert_rows(
      with_rows(state, "(-1e999, 0), (-3, 0), (0, 0), (1.7976931348623e308, 0), (1e999, 0)"),
      "1|-3.0|0.0|1|1",
      "SELECT approx_percentile(x, 0) = -1e999, approx_percentile(x, 0.4), "
      "approx_percentile(x, 0.6), approx_percentile(x, 0.8) BETWEEN 1.78e308 AND 1.797e308, "
      "approx_percentile(x, 1) = 1e999 FROM t");
}

static void a_bad_fraction_is_refused(void **state) {
  sqlite3 *db = with_numbers(state, 3);
  assert_error(db, "write 0.95", "SELECT approx_percentile(x, 95) FROM t");
  assert_error(db, "from 0 to 1", "SELECT approx_percentile(x, NULL) FROM t");
  assert_error(db, "the same in every row", "SELECT approx_percentile(x, x / 10.0) FROM t");
}

static void frames_may_grow_but_not_slide(void **state) {
  sqlite3 *db = with_numbers(state, 3);
  assert_rows(db, "0.0;0.25;0.666666666666667", "SELECT var_pop(x) OVER (ORDER BY x) FROM t");
  assert_error(db, "UNBOUNDED PRECEDING", "SELECT var_pop(x) OVER (ROWS 1 PRECEDING) FROM t");
}

static void untrusted_schemas_may_call_them(void **state) {
  sqlite3 *db = with_numbers(state, 3);
  run(db, "PRAGMA trusted_schema = OFF; CREATE VIEW v AS SELECT last(y, x) FROM t;"
          "CREATE VIEW w AS SELECT mview_registry(1)");
  assert_rows(db, "0", "SELECT * FROM v");
  assert_error(db, "unsafe use", "SELECT * FROM w");
  assert_error(db, "serves only", "SELECT mview_registry(1)");
}

static void answer_mine(sqlite3_context *call, int count, sqlite3_value **arguments) {
  sqlite3_result_text(call, "mine", -1, SQLITE_STATIC);
}

static void a_function_of_the_connection_stays(void **state) {
  plain base;
  mv_registry registry = {};
  plain_open(&base, ":memory:");
  sqlite3_create_function(base.db, "FIRST", -1, SQLITE_UTF8, nullptr, answer_mine, nullptr,
                          nullptr);
  assert_int_equal(mv_register_aggregates(base.database, &registry), SQLITE_OK);
  assert_rows(base.db, "'mine'|1", "SELECT first(1, 2), last(1, 2)");
  assert_true(mv_aggregate_is_taken(&registry, mv_aggregate_find(nullptr, "first", 2, false)));
  assert_false(mv_aggregate_is_taken(&registry, mv_aggregate_find(nullptr, "arg_min", 2, false)));
  assert_false(mv_aggregate_is_taken(&registry, mv_aggregate_find(nullptr, "sum", 1, false)));
  plain_close(&base);
  mv_registry_free(&registry);
}

static void repeating_equals_a_join(void **state) {
  sqlite3 *db = with_rows(state, "(3, 0), (2.5, 1), ('7', 2), (NULL, 3), (-4, 13), (8, NULL)");
  run(db, "CREATE TABLE s AS WITH s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s LIMIT 20) SELECT "
          "i FROM s");
  assert_same_rows(
      db,
      "SELECT mview_repeat('count', NULL, y), mview_repeat('count', NULL, y, x), "
      "mview_repeat('avg', NULL, y, x), mview_repeat('max', 'BINARY', y, x), "
      "mview_repeat('Sum DISTINCT', NULL, y, x), mview_repeat('var_samp', NULL, y, x), "
      "mview_repeat('last', NULL, y, x, y), mview_repeat('approx_percentile', NULL, y, x, 0.85) "
      "FROM t",
      "SELECT count(*), count(x), avg(x), max(x), sum(DISTINCT x), var_samp(x), last(x, y), "
      "approx_percentile(x, 0.85) FROM t JOIN s ON i <= y");
  assert_rows(db, "9223372036854775807", "SELECT mview_repeat('count', NULL, 9223372036854775807)");
}

static int by_length(void *user, int a_size, const void *a, int b_size, const void *b) {
  return a_size - b_size;
}

static void collations_are_found_by_name(void **state) {
  sqlite3 *db = with_rows(state, "('b', 1), ('B', 1), ('b ', 1), ('abc', 1), ('c', 1)");
  sqlite3_create_collation(db, "length", SQLITE_UTF8, nullptr, by_length);
  assert_rows(
      db, "5|4|4|3|'abc'|4",
      "SELECT mview_repeat('count distinct', NULL, y, x), "
      "mview_repeat('count distinct', 'nocase', y, x), "
      "mview_repeat('count distinct', 'rtrim', y, x), "
      "mview_repeat('count distinct', 'length', y, x), mview_repeat('max', 'length', y, x), "
      "mview_repeat('approx_count_distinct', 'nocase', y, x) FROM t");
  assert_error(db, "no such collation", "SELECT mview_repeat('max', 'absent', y, x) FROM t");
}

/* Fills t with one state for each of the numbers 1 to 4, and a NULL. */
static sqlite3 *with_states(void **state, const char *name, int arity, bool distinct) {
  aggregating *self = *state;
  sqlite3 *db = with_rows(state, "(NULL, NULL)");
  mv_agg_context context =
      context_for(self, mv_aggregate_find(nullptr, name, arity, distinct), nullptr);
  for (int i = 1; i <= 4; i++) {
    uint64_t cell[16] = {};
    mv_buffer blob = {};
    context.kind->step(&context, cell, (mv_value[]){mv_integer(i)});
    mv_put_state(&context, cell, &blob);
    mv_statement insert =
        mv_prepare_text(self->plain.database, context.status, "INSERT INTO t VALUES(?, 1)");
    mv_bind(&insert, 1, mv_blob(mv_buffer_bytes(&blob)));
    assert_true(mv_run(&insert));
    mv_buffer_free(&blob);
    mv_release_state(context.kind, cell);
  }
  return db;
}

static void states_merge_in_sql(void **state) {
  assert_rows(
      with_states(state, "sum", 1, false), "NULL|0.0;2.5|10.0",
      "SELECT mview_merge('avg', 1, NULL, x), mview_merge('total', 1, NULL, x) FROM t GROUP BY y");
  assert_rows(with_states(state, "count", 1, true), "0;4",
              "SELECT mview_merge('count distinct', 1, 'BINARY', a.x) FROM t a, t b GROUP BY a.y");
  assert_rows(with_states(state, "approx_percentile", 2, false), "3.0",
              "SELECT mview_merge('approx_percentile', 2, NULL, x, 0.75) FROM t");
}

static void misuse_is_explained(void **state) {
  sqlite3 *db = with_states(state, "sum", 1, false);
  assert_error(db, "the form is", "SELECT mview_merge('sum') FROM t");
  assert_error(db, "the form is", "SELECT mview_merge('approx_percentile', 2, NULL, x) FROM t");
  assert_error(db, "the form is", "SELECT mview_repeat()");
  assert_error(db, "no aggregate 'median'", "SELECT mview_merge('median', 1, NULL, x) FROM t");
  assert_error(db, "no aggregate", "SELECT mview_repeat(NULL, NULL, 1, 1)");
  assert_error(db, "blob or NULL", "SELECT mview_merge('sum', 1, NULL, 'text')");
  assert_error(db, "0 or more", "SELECT mview_repeat('sum', NULL, -1, 1)");
  assert_error(db, "damaged", "SELECT mview_merge('sum', 1, NULL, x'')");
  assert_error(db, "damaged", "SELECT mview_merge('sum', 1, NULL, substr(x, 1, 12)) FROM t");
  assert_int_equal(sqlite3_errcode(db), SQLITE_ERROR);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      AGGREGATING_TEST(no_rows_give_null_or_zero),
      AGGREGATING_TEST(only_a_final_sum_overflows),
      AGGREGATING_TEST(float_sums_are_compensated),
      AGGREGATING_TEST(variance_keeps_the_digits_of_large_values),
      AGGREGATING_TEST(ties_go_to_the_least_or_greatest_value),
      AGGREGATING_TEST(a_percentile_is_the_value_at_the_nearest_rank),
      AGGREGATING_TEST(a_bad_fraction_is_refused),
      AGGREGATING_TEST(frames_may_grow_but_not_slide),
      AGGREGATING_TEST(untrusted_schemas_may_call_them),
      cmocka_unit_test(a_function_of_the_connection_stays),
      AGGREGATING_TEST(repeating_equals_a_join),
      AGGREGATING_TEST(collations_are_found_by_name),
      AGGREGATING_TEST(states_merge_in_sql),
      AGGREGATING_TEST(misuse_is_explained),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
