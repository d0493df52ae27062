/* However rows are split, stored and merged, each aggregate gives what plain SQL gives. */
#include "support/states.h"

#include <math.h>
#include <stdlib.h>

typedef struct trial {
  aggregating *fixture;
  uint64_t seed, first_seed;
  argument_row *rows;
  size_t count;
  const mv_collation *collation;
} trial;

static const struct {
  const char *name;
  const mv_collation *collation;
} collations[] = {{"BINARY", nullptr}, {"NOCASE", &mv_nocase}, {"RTRIM", &mv_rtrim}};

/* The table t(x, y) holds the rows, and n(x) the numbers that sum() reads in them. */
static void make_rows(trial *self, flavour kind) {
  plain *base = &self->fixture->plain;
  int64_t which = random_below(&self->seed, MV_COUNT(collations));
  self->collation = collations[which].collation;
  self->rows = MV_NEW(&base->arena, argument_row, self->count, &base->status);
  run(base->db,
      "DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS n; CREATE TABLE t(x COLLATE %s, y);"
      "BEGIN",
      collations[which].name);
  flavour by = (flavour)random_below(&self->seed, FLAVOURS);
  for (size_t i = 0; i < self->count; i++) {
    self->rows[i][0] = random_value(&self->seed, kind, &base->arena);
    self->rows[i][1] = random_value(&self->seed, by, &base->arena);
    mv_statement insert =
        mv_prepare_text(base->database, &base->status, "INSERT INTO t VALUES(?, ?)");
    mv_bind(&insert, 1, self->rows[i][0]);
    mv_bind(&insert, 2, self->rows[i][1]);
    mv_run(&insert);
  }
  run(base->db,
      "CREATE TABLE n AS SELECT total(x) AS x FROM t WHERE x NOTNULL GROUP BY rowid; COMMIT");
  assert_good(base);
}

/* The text "overflow" stands for that error. */
static mv_value caught(plain *base, mv_value value) {
  if (mv_ok(&base->status))
    return mv_value_keep(value, &base->arena, &base->status);
  assert_string_equal(mv_status_text(&base->status), "integer overflow");
  mv_status_clear(&base->status);
  return mv_string("overflow");
}

static mv_value ask(const trial *self, const char *sql) {
  plain *base = &self->fixture->plain;
  mv_statement query = mv_prepare_text(base->database, &base->status, sql);
  mv_value value = caught(base, mv_step(&query) ? mv_column_value(&query, 0) : (mv_value){});
  mv_finish(&query);
  return value;
}

static mv_value merged(trial *self, const char *name, int arity, bool distinct, double fraction) {
  plain *base = &self->fixture->plain;
  const mv_aggregate *aggregate = mv_aggregate_find(nullptr, name, arity, distinct);
  assert_non_null(aggregate);
  mv_agg_context context = context_for(self->fixture, aggregate, self->collation);
  void *state = test_calloc(1, context.kind->size);
  merge_at_random(&context, self->rows, self->count, &self->seed, state);
  assert_good(base);
  mv_value parameter = mv_real(fraction);
  mv_value result = caught(base, aggregate->finalize(&context, state, &parameter, &base->arena));
  mv_release_state(context.kind, state);
  test_free(state);
  return result;
}

static void expect(const trial *self, const char *what, bool holds, mv_value got, mv_value wanted) {
  if (holds)
    return;
  mv_buffer text = {};
  mv_put_quoted(&text, &got);
  mv_put_text(&text, " instead of ");
  mv_put_quoted(&text, &wanted);
  fail_msg("seed %d, %s: %.*s", (int)self->first_seed, what, (int)text.size, text.data);
}

static void expect_near(const trial *self, const char *what, mv_value got, mv_value wanted,
                        double tolerance) {
  bool near = got.type == MV_REAL && wanted.type == MV_REAL && isfinite(wanted.real) &&
              fabs(got.real - wanted.real) <= tolerance;
  expect(self, what, near || mv_value_identical(&got, &wanted), got, wanted);
}

static void check_counts_and_extremes(trial *self) {
  expect_near(self, "count(*)", merged(self, "count", 0, false, 0),
              ask(self, "SELECT count(*) FROM t"), 0);
  expect_near(self, "count", merged(self, "COUNT", 1, false, 0),
              ask(self, "SELECT count(x) FROM t"), 0);
  mv_value distinct = ask(self, "SELECT count(DISTINCT x) FROM t");
  expect_near(self, "count distinct", merged(self, "count", 1, true, 0), distinct, 0);

  mv_value guess = merged(self, "approx_count_distinct", 1, false, 0);
  expect(self, "estimate", llabs(guess.integer - distinct.integer) <= distinct.integer / 30, guess,
         distinct);
  expect_near(self, "estimate again", merged(self, "approx_count_distinct", 1, false, 0), guess, 0);

  for (int greatest = 0; greatest < 2; greatest++) {
    mv_value got = merged(self, greatest ? "max" : "min", 1, random_chance(&self->seed, 50), 0);
    mv_value wanted = ask(self, greatest ? "SELECT max(x) FROM t" : "SELECT min(x) FROM t");
    expect(self, "extreme", mv_value_compare(&got, &wanted, self->collation) == 0, got, wanted);
  }
}

static void check_sums(trial *self, bool distinct) {
  double tolerance = 1e-12 * ask(self, "SELECT total(abs(x)) FROM n WHERE abs(x) < 1e999").real;
  const char *names[] = {"total", "avg", "sum"};
  for (size_t i = 0; i < MV_COUNT(names); i++) {
    char sql[80];
    sqlite3_snprintf(sizeof sql, sql, "SELECT %s(%s x) FROM t", names[i],
                     distinct ? "DISTINCT" : "");
    mv_value wanted = ask(self, sql);
    mv_value got = merged(self, names[i], 1, distinct, 0);
    /* SQLite also fails where only a running sum does not fit. */
    if (wanted.type == MV_TEXT)
      continue;
    /* Of 1 and 1.0, SQLite keeps whichever comes first. */
    if (distinct && wanted.type == MV_INTEGER && got.type == MV_REAL &&
        ask(self, "SELECT sum(typeof(x) = 'real') FROM t").integer)
      wanted = mv_real((double)wanted.integer);
    expect_near(self, sql, got, wanted, tolerance);
  }
}

static void check_arg_extremes(trial *self) {
  mv_value least = ask(self, "SELECT x FROM t WHERE y NOTNULL "
                             "ORDER BY y, x COLLATE BINARY NULLS LAST, typeof(x) LIMIT 1");
  mv_value greatest = ask(self, "SELECT x FROM t WHERE y NOTNULL "
                                "ORDER BY y DESC, x COLLATE BINARY DESC, typeof(x) DESC LIMIT 1");
  expect_near(self, "first", merged(self, "first", 2, false, 0), least, 0);
  expect_near(self, "last", merged(self, "last", 2, false, 0), greatest, 0);
  expect_near(self, "arg_min", merged(self, "arg_min", 2, false, 0),
              ask(self, "SELECT arg_min(x, y) FROM t"), 0);
  expect_near(self, "arg_max", merged(self, "arg_max", 2, false, 0),
              ask(self, "SELECT arg_max(x, y) FROM t"), 0);
}

static void check_spread(trial *self) {
  /* Two passes, less what the rounding of the mean adds. */
  mv_value squares =
      ask(self, "SELECT CASE WHEN max(abs(x)) < 1e999 THEN sum(d * d) - sum(d) * avg(d) END "
                "FROM (SELECT x, x - (SELECT avg(x) FROM n) AS d FROM n)");
  double count = (double)ask(self, "SELECT count(*) FROM n").integer;
  const char *names[] = {"var_pop", "var_samp", "stddev_pop", "stddev_samp"};
  for (int i = 0; i < 4; i++) {
    double variance = squares.real / (count - i % 2);
    mv_value wanted = mv_real(i < 2 ? variance : sqrt(variance));
    if (squares.type == MV_NULL || count <= i % 2)
      wanted = (mv_value){};
    /* The doubles of n have lost the last bits of large integers. */
    double slack = ask(self, "SELECT max(abs(x)) > 1e18 FROM n").integer ? 1 : 0;
    expect_near(self, names[i], merged(self, names[i], 1, false, 0), wanted,
                1e-9 * wanted.real + slack);
  }

  int percent = (int)random_below(&self->seed, 101);
  char sql[200];
  sqlite3_snprintf(sizeof sql, sql,
                   "SELECT x FROM n ORDER BY x LIMIT 1 "
                   "OFFSET max(0, ((SELECT count(*) FROM n) * %d + 99) / 100 - 1)",
                   percent);
  mv_value wanted = ask(self, sql);
  expect_near(self, sql, merged(self, "approx_percentile", 2, false, percent / 100.0), wanted,
              fabs(wanted.real) / 128);
}

static void check(aggregating *fixture, uint64_t seed, flavour kind, size_t count) {
  trial self = {fixture, seed, seed, .count = count};
  make_rows(&self, kind);
  check_counts_and_extremes(&self);
  check_sums(&self, false);
  check_sums(&self, true);
  check_arg_extremes(&self);
  check_spread(&self);
  mv_arena_free(&fixture->plain.arena);
}

static void few_rows_of_every_kind(void **state) {
  uint64_t trials = getenv("MVIEW_SOAK") ? 30000 : 900;
  for (uint64_t seed = 0; seed < trials; seed++)
    check(*state, seed, (flavour)(seed % FLAVOURS), seed % 7 ? seed / 7 % 12 : seed % 300);
}

/* Enough for sets to grow pages of both forms, and for sketches to turn dense. */
static void many_rows_of_every_kind(void **state) {
  uint64_t trials = getenv("MVIEW_SOAK") ? 20 * FLAVOURS : FLAVOURS;
  for (uint64_t seed = 0; seed < trials; seed++) {
    flavour kind = (flavour)(seed % FLAVOURS);
    check(*state, seed, kind, kind == DENSE_INTEGERS ? 20000 : 5000);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      AGGREGATING_TEST(few_rows_of_every_kind),
      AGGREGATING_TEST(many_rows_of_every_kind),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
