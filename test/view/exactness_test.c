/* Each form of definition gives, from partials, what its SELECT gives on the base table. */
#include "support/syntax.h"

#include "base/sqlite.h"

static const char *const tables =
    "CREATE TABLE t(id INTEGER PRIMARY KEY, ts INTEGER, k TEXT COLLATE NOCASE, s TEXT, n INT, "
    "  r REAL, x, j TEXT, twice AS (n * 2));"
    "WITH RECURSIVE i(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM i LIMIT 120) "
    "INSERT INTO t SELECT i, i * 50, nullif(substr('aAbBc-', i % 6 + 1, 1), '-'), i % 4, "
    "  nullif(i % 7, 3), i % 5 / 2.0, CASE i % 5 WHEN 0 THEN 1 WHEN 1 THEN 1.0 WHEN 2 THEN '1' "
    "  WHEN 3 THEN 2 END, iif(i % 3, json_object('a', i % 4), '{') FROM i;"
    "CREATE TABLE w(k TEXT, ts, v, PRIMARY KEY (k, ts)) WITHOUT ROWID;"
    "INSERT INTO w SELECT ifnull(k, ''), ts, x FROM t;"
    "CREATE TABLE l(code TEXT PRIMARY KEY, label TEXT COLLATE NOCASE, weight, parent INT);"
    "INSERT INTO l VALUES ('a', 'small', 1, 1), ('A', 'big', 2.5, 2), ('b', 'small', NULL, 9), "
    "  ('1', 'int', 4, 1), ('1.0', 'real', 5, 2);"
    "CREATE TABLE p(id INTEGER PRIMARY KEY, name);"
    "INSERT INTO p VALUES (1, 'one'), (2, 'two')";

static void assert_same_names(sqlite3 *db, const char *select) {
  sqlite3_stmt *view, *plain;
  sqlite3_prepare_v2(db, "SELECT * FROM v", -1, &view, nullptr);
  sqlite3_prepare_v2(db, select, -1, &plain, nullptr);
  assert_int_equal(sqlite3_column_count(view), sqlite3_column_count(plain));
  for (int i = 0; i < sqlite3_column_count(view); i++)
    assert_string_equal(sqlite3_column_name(view, i), sqlite3_column_name(plain, i));
  sqlite3_finalize(view);
  sqlite3_finalize(plain);
}

/* The SELECTs have a defined order, and show no key that stands for several spellings. A CTE in
 * place of the table gives the oracle its window. */
static void check(sqlite3 *db, const char *select) {
  static const int windows[][2] = {{0, 9999}, {730, 4100}, {10, 20}};
  run(db, "CREATE VIRTUAL TABLE v USING mview((%s), time=ts, time_bucket=300, shard_rows=8)",
      select);
  assert_partials_used(db, "v");
  assert_same_names(db, select);
  assert_same_rows(db, "SELECT * FROM v", select);
  for (size_t i = 0; i < MV_COUNT(windows); i++) {
    int from = windows[i][0], to = windows[i][1];
    char *view = sqlite3_mprintf("SELECT * FROM v(%d, %d)", from, to);
    char *oracle = sqlite3_mprintf("WITH t AS (SELECT * FROM main.t WHERE ts >= %d AND ts < %d), "
                                   "w AS (SELECT * FROM main.w WHERE ts >= %d AND ts < %d) %s",
                                   from, to, from, to, select);
    assert_same_rows(db, view, oracle);
    sqlite3_free(view);
    sqlite3_free(oracle);
  }
  run(db, "DROP TABLE v");
}

static void check_each(const char *const *selects, size_t count) {
  sqlite3 *db = open_loaded(":memory:");
  run(db, "%s", tables);
  for (size_t i = 0; i < count; i++)
    check(db, selects[i]);
  close_database(db);
}

static void aggregates_and_their_finish(void **) {
  static const char *const selects[] = {
      "SELECT count(*), count(1), count(NULL), sum(n), total(r), avg(twice), min(s) FROM t",
      "SELECT count(*) + 1, 'all' FROM t",
      "SELECT count(*) FROM t GROUP BY k, n % 2",
      "SELECT upper(k), sum(n) / count(*) AS m FROM t GROUP BY k HAVING k = 'A' OR m > 2",
      "SELECT s, s = 1, s + 0 = '1', +s = 1, n = '2', r IN ('1', '0.5') FROM t GROUP BY s, n, r",
      "SELECT s || '' = 1, CAST(n AS TEXT) = 2 FROM t GROUP BY s || '', CAST(n AS TEXT)",
      "SELECT max(k) = 'C', max(k COLLATE nocase) = 'C', upper(min(k)) FROM t GROUP BY s",
      "SELECT upper(k), upper(k) = k, lower(k) = k FROM t WHERE n = 2 GROUP BY upper(k), k",
      "SELECT k, count(*) FROM t GROUP BY k COLLATE binary ORDER BY k DESC, k COLLATE binary",
      "SELECT s, sum(n) AS n FROM t WHERE n > 1 GROUP BY 1 ORDER BY n DESC, s LIMIT 2 OFFSET 1",
      "SELECT s FROM t GROUP BY s ORDER BY max(id) DESC NULLS LAST",
      "SELECT DISTINCT s, n > 2 FROM t ORDER BY 1, 2",
      "SELECT DISTINCT count(*) > 17 FROM t GROUP BY n ORDER BY 1",
      "SELECT 7 AS seven, n IS TRUE, true AS yes FROM t GROUP BY seven, n, yes ORDER BY seven, n",
      ("SELECT sum(j ->> 'a') FILTER (WHERE json_valid(j)), count(*) FILTER (WHERE s), "
       "count(DISTINCT k) FILTER (WHERE n), count(DISTINCT +k) FILTER (WHERE n > 1) FROM t"),
      "SELECT j ->> 'a', count(*) FROM t WHERE json_valid(j) AND (n, s) > (1, 1) GROUP BY 1",
      "SELECT time_bucket('10m', ts) AS bucket, s, count(*) FROM t GROUP BY bucket, s",
      ("SELECT time_bucket(600, ts) + 1, count(*) FROM t GROUP BY time_bucket(600, ts) ORDER BY 1 "
       "DESC LIMIT 3"),
      "SELECT DISTINCT count(*) FROM t GROUP BY time_bucket(600, ts) ORDER BY 1",
      "SELECT DISTINCT time_bucket('1h', ts) FROM t",
      "SELECT k, count(v) FROM w GROUP BY k",
  };
  check_each(selects, MV_COUNT(selects));
  /* Before 3.39, SQLite has no HAVING without GROUP BY to compare with. */
  if (sqlite3_libversion_number() >= 3039000)
    check_each((const char *[]){"SELECT count(*) + 1, 'all' FROM t HAVING count(*) > 0"}, 1);
}

static void rows(void **) {
  static const char *const selects[] = {
      "SELECT * FROM t WHERE n = 2",
      "SELECT k, x, 1 FROM t",
      "SELECT x, n + 1 FROM t WHERE s = 1 ORDER BY k DESC, r, id LIMIT 9",
      "SELECT v, k COLLATE nocase FROM w WHERE v = 1 ORDER BY w.k, ts",
      "SELECT t.id, x, label, n * weight, upper(k) FROM t LEFT JOIN l ON code = k ORDER BY t.id",
      "SELECT label FROM t, l WHERE code = k AND n > weight ORDER BY id DESC LIMIT 5",
  };
  check_each(selects, MV_COUNT(selects));
}

static void joins(void **) {
  static const char *const selects[] = {
      ("SELECT label, count(*), sum(n), avg(r), total(x), min(s), upper(max(k)), count(DISTINCT "
       "n), "
       "var_pop(n), last(n, id) FROM t JOIN l ON code = k GROUP BY label"),
      "SELECT label, count(*) FROM t LEFT JOIN l ON code = +x GROUP BY 1",
      ("SELECT count(*), count(code), sum(weight), total(weight), avg(weight), max(label), "
       "count(DISTINCT label), total(n), count(DISTINCT s) FROM t LEFT JOIN l ON code = k"),
      ("SELECT s, total(n) FILTER (WHERE label = 'BIG' AND r > 0), count(*) FILTER (WHERE n > "
       "weight), total(weight) FILTER (WHERE n = 9) FROM t JOIN l ON code = k GROUP BY s"),
      ("SELECT name, n > weight, count(*) AS c FROM t, p, l WHERE p.id = parent AND code = k AND r "
       "GROUP BY 1, 2 HAVING c > 1 ORDER BY c, 1, 2"),
      ("SELECT name, count(*) FROM t LEFT JOIN l ON code = k AND n > 2 LEFT JOIN p ON p.id = "
       "parent "
       "WHERE label IS NOT 'big' GROUP BY name"),
      "SELECT name, sum(n) FROM t JOIN p ON p.id = s GROUP BY name",
      "SELECT name, count(*) FROM t NATURAL LEFT JOIN p GROUP BY name",
      "SELECT time_bucket('30m', ts) AS h, label, count(*) FROM t JOIN l ON code = k GROUP BY 1, 2",
      "SELECT DISTINCT label FROM t JOIN l ON code = k ORDER BY 1",
      "SELECT other.s, count(*) FROM t JOIN main.t AS other ON other.id = t.n GROUP BY 1",
  };
  check_each(selects, MV_COUNT(selects));
}

static void a_join_overflows_only_if_the_final_sum_does(void **) {
  sqlite3 *db = open_loaded(":memory:");
  run(db, "CREATE TABLE t(k, v); CREATE TABLE l(k PRIMARY KEY); INSERT INTO l VALUES (1), (2);"
          "INSERT INTO t VALUES (1, 9223372036854775807), (2, -9), (1, 2);"
          "CREATE VIRTUAL TABLE v USING mview((SELECT sum(v) FROM t JOIN l USING (k)))");
  assert_partials_used(db, "v");
  assert_rows(db, "9223372036854775800", "SELECT * FROM v");
  run(db, "DELETE FROM l WHERE k = 2");
  assert_error(db, "integer overflow", "SELECT * FROM v");
  close_database(db);
}

static void the_stated_limits_can_be_reached(void **state) {
  plain *self = *state;
  const char *aggregates = repeated(self, "SELECT count(*)", 499, ", sum(n + %d) + 1", " FROM t ");
  const char *keys =
      repeated(self, "GROUP BY s", 126, ", CAST(s + %d AS TEXT)", ", n HAVING n = '2' ORDER BY s");
  const char *const selects[] = {
      mv_arena_printf(&self->arena, &self->status, "%s%s", aggregates, keys),
      repeated(self, "SELECT label", 999, ", CAST(n + %d AS TEXT)",
               " FROM t JOIN l ON code = k WHERE n = 2 ORDER BY id DESC")};
  check_each(selects, MV_COUNT(selects));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(aggregates_and_their_finish),
      cmocka_unit_test(rows),
      cmocka_unit_test(joins),
      cmocka_unit_test(a_join_overflows_only_if_the_final_sum_does),
      PLAIN_TEST(the_stated_limits_can_be_reached),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
