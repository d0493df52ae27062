/* Each aggregate in a view, over windows that take partials, tiers and raw rows. */
#include "support/sql.h"

#include "../../docs/examples/geometric_mean.c" // NOLINT(bugprone-suspicious-include)

#include <stdio.h>

static void fill(sqlite3 *db) {
  run(db, "CREATE TABLE t(id INTEGER PRIMARY KEY, ts, g, n, x, word TEXT COLLATE NOCASE);"
          "WITH s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s LIMIT 3000) "
          "INSERT INTO t SELECT i, i * 97, i %% 3, nullif(i * 7919 %% 500, 7), 1 + i * 31 %% 997 / "
          "8.0, "
          "char(65 + i %% 2 * 32 + i * i %% 23) FROM s");
}

static void create(sqlite3 *db, const char *measures) {
  run(db,
      "CREATE VIRTUAL TABLE v USING mview((SELECT g, %s FROM t GROUP BY g), "
      "time = ts, shard_rows = 50)",
      measures);
  assert_partials_used(db, "v");
}

static void compare_windows(sqlite3 *db, const char *measures) {
  uint64_t seed = 5;
  for (int i = 0; i < 20; i++) {
    int from = (int)random_below(&seed, 200000);
    int to = from + (int)random_below(&seed, 200000);
    char view[100];
    char table[700];
    snprintf(view, sizeof view, "SELECT * FROM v(%d, %d)", from, to);
    snprintf(table, sizeof table, "SELECT g, %s FROM t WHERE ts >= %d AND ts < %d GROUP BY g",
             measures, from, to);
    assert_same_rows(db, view, table);
  }
}

static void views_equal_their_select(void **state) {
  const char *measures =
      "count(DISTINCT n), sum(DISTINCT n), avg(DISTINCT x), count(DISTINCT word), var_pop(x), "
      "stddev_samp(n), first(n, x), last(x, word), arg_min(word, n), approx_count_distinct(n), "
      "approx_percentile(x, 0.5), approx_percentile(x, 0.99), "
      "approx_percentile(n, 0.25) FILTER (WHERE x > 50)";
  sqlite3 *db = open_loaded(":memory:");
  fill(db);
  create(db, measures);
  compare_windows(db, measures);
  run(db, "DELETE FROM t WHERE id %% 400 = 0; UPDATE t SET n = 1.5 WHERE id %% 333 = 0");
  compare_windows(db, measures);
  close_database(db);
}

static void a_sketch_in_a_view_follows_the_collation(void **state) {
  sqlite3 *db = open_loaded(":memory:");
  fill(db);
  create(db, "approx_count_distinct(word)");
  assert_same_rows(db, "SELECT * FROM v", "SELECT g, count(DISTINCT word) FROM t GROUP BY g");
  close_database(db);
}

static int step_squared(mview_call *call, void *state, const mview_value *arguments) {
  return step(call, state, &(mview_value){SQLITE_FLOAT, .real = arguments->real * arguments->real});
}

static void a_view_needs_its_registered_aggregate(void **state) {
  const char *path = scratch_path("registered.db");
  sqlite3 *db = open_loaded(path);
  assert_int_equal(add_geometric_mean(db, nullptr), SQLITE_OK);
  fill(db);
  create(db, "geometric_mean(x)");

  sqlite3 *other = open_loaded(path);
  assert_error(other, "geometric_mean", "SELECT * FROM v");
  run(other, "UPDATE t SET x = 2 WHERE id %% 500 = 0");
  compare_windows(db, "geometric_mean(x)");
  assert_int_equal(add_geometric_mean(other, nullptr), SQLITE_OK);
  compare_windows(other, "geometric_mean(x)");
  close_database(other);

  /* Partials of another version are not used. */
  const mview_aggregate changed = {"geometric_mean",    1, 2, sizeof(product), step_squared, merge,
                                   .finalize = finalize};
  assert_int_equal(mview_register_aggregate(db, &changed, nullptr), SQLITE_OK);
  compare_windows(db, "geometric_mean(x)");
  run(db, "SELECT * FROM mview_refresh('v')");
  assert_partials_used(db, "v");
  compare_windows(db, "geometric_mean(x)");
  close_database(db);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(views_equal_their_select),
      cmocka_unit_test(a_sketch_in_a_view_follows_the_collation),
      cmocka_unit_test(a_view_needs_its_registered_aggregate),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
