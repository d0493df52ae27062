/* The parser takes what SQLite takes, names and numbers things as it does, and has limits. */
#include "sql/expr.h"
#include "sql/parse.h"
#include "support/allocator.h"
#include "support/syntax.h"

static const char *const tables =
    "CREATE TABLE t(id INTEGER PRIMARY KEY, Key TEXT, v, \"a b\", \"true\");"
    "CREATE TABLE u(key TEXT, w, [left], filter, over, window, rows);"
    "CREATE VIEW named(x, y) AS SELECT key, v FROM t";

static const char *const queries[] = {
    "SELECT key, t.V, (v), +v, v COLLATE nocase, rowid, `a b`, [a b] x, 't'.v, main.t.v FROM t",
    "select oid, 1 /* one */ , 2 -- two\n, x'00' 'alias', .5e+3, 0xFF, 'it''s' from u",
    "SELECT * FROM t, u",
    "SELECT * FROM t JOIN u USING (key)",
    "SELECT u.*, t.* FROM t NATURAL LEFT OUTER JOIN u",
    "SELECT key, w FROM (t CROSS JOIN u USING (key))",
    "SELECT a.v, u.w, b.v FROM t a NOT INDEXED JOIN (u JOIN t b ON b.v = u.w) ON 1, (t) AS c",
    "SELECT * FROM named",
    "SELECT * FROM (SELECT v, v, v AS V, v + 1, v COLLATE nocase FROM t)",
    "SELECT left, filter, over, window, rows, count(*) over, max(w) filter FROM u window",
    ("SELECT count(*) FILTER (WHERE v) OVER w, sum(v) OVER (w ROWS 6 PRECEDING), "
     "rank() OVER (PARTITION BY key ORDER BY v DESC NULLS LAST GROUPS BETWEEN CURRENT ROW AND "
     "UNBOUNDED FOLLOWING EXCLUDE NO OTHERS) FROM t WINDOW w AS (ORDER BY id)"),
    ("WITH RECURSIVE c(n) AS NOT MATERIALIZED (VALUES (1) UNION ALL SELECT n + 1 FROM c LIMIT 3), "
     "early AS (SELECT * FROM late), late AS MATERIALIZED (SELECT n AS m FROM c) SELECT * FROM "
     "early"),
    "VALUES (1, 2), (3, 4)",
    ("SELECT v FROM t EXCEPT SELECT w FROM u INTERSECT VALUES (1) UNION SELECT 2 ORDER BY 1 LIMIT "
     "1, 2"),
    "SELECT * FROM json_each('[1]')",
    "SELECT name FROM pragma_table_info('t')",
    ("WITH c AS (SELECT 1) SELECT v IN c, (v, id) IN (SELECT 1, 2), v IN (), NOT EXISTS (SELECT 1) "
     "FROM t"),
    "SELECT ALL count(ALL v), count(DISTINCT v), count(), current_date, v -> 'a' ->> 'b' FROM t",
    "SELECT ?, ?5, ?, :a, @a, :a, $b::c(d), ?2, ?",
    "; SELECT true, false, \"text\" FROM t; SELECT 2",
};

static void names_and_parameters_are_those_of_sqlite(void **state) {
  plain *self = *state;
  run(self->db, tables);
  for (size_t i = 0; i < MV_COUNT(queries); i++) {
    sqlite3_stmt *statement;
    const char *tail;
    if (sqlite3_prepare_v2(self->db, queries[i], -1, &statement, &tail) != SQLITE_OK)
      fail_msg("%s: %s", queries[i], sqlite3_errmsg(self->db));
    const mv_query *query = resolved_query(self, queries[i]);
    assert_good(self);
    const mv_core *core = query->select->cores.items[0];
    assert_ptr_equal(query->tail, tail);
    assert_int_equal(core->results.count, sqlite3_column_count(statement));
    for (size_t j = 0; j < core->results.count; j++)
      assert_string_equal(core->results.items[j].name, sqlite3_column_name(statement, (int)j));
    assert_int_equal(query->parameter_count, sqlite3_bind_parameter_count(statement));
    for (size_t j = 0; j < query->parameters.count; j++) {
      const mv_expr *parameter = query->parameters.items[j];
      if (parameter->text[0] != '?')
        assert_int_equal(parameter->number,
                         sqlite3_bind_parameter_index(statement, parameter->text));
    }
    sqlite3_finalize(statement);
  }
}

static const mv_core *core_of(plain *self, const char *sql) {
  const mv_query *query = resolved_query(self, sql);
  assert_good(self);
  return mv_only_core(query->select);
}

static void assert_prints(plain *self, const char *expr, const char *expected) {
  const char *sql = mv_arena_printf(&self->arena, &self->status, "SELECT %s FROM t", expr);
  assert_string_equal(printed(self, core_of(self, sql)->results.items[0].expr), expected);
}

static void printing_is_canonical_and_safe(void **state) {
  plain *self = *state;
  run(self->db, tables);
  assert_prints(self, "((V /* ) */ )) + 1_000.0_1", "t.v + 1000.01");
  assert_prints(self, "- - 1 - -1", "-(-1) - -1");
  assert_prints(self, "[a b] || 'x''); --' COLLATE \"a\"\"b\"",
                "t.\"a b\" || 'x''); --' COLLATE \"A\"\"B\"");
  assert_prints(self, "Group_Concat(v ORDER BY id DESC)", "group_concat(t.v ORDER BY t.id DESC)");
  assert_prints(self, "? + :a + ? + ?1", "?1 + :a + ?3 + ?1");
  assert_prints(self, "sum(v) OVER (ORDER BY 1 ROWS BETWEEN 1 + 1 PRECEDING AND CURRENT ROW)",
                "sum(t.v) OVER ( ORDER BY 1 + 0 ROWS BETWEEN (1 + 1) PRECEDING AND CURRENT ROW)");

  const mv_query *query = resolved_query(self, "SELECT ?, (SELECT (?) + ?7 + ? -- ?\n)");
  mv_buffer out = {};
  mv_print(&(mv_printer){.out = &out, .statement = query},
           mv_only_core(query->select)->results.items[1].expr);
  assert_string_equal(mv_buffer_finish(&out, &self->arena, &self->status),
                      "(SELECT (?2) + ?7 + ?8)");
}

static void aliases_lose_to_columns_but_for_order_by(void **state) {
  plain *self = *state;
  run(self->db, tables);
  const mv_core *core = core_of(self, "SELECT abs(v) AS v, id + 1 AS n FROM t WHERE v > n "
                                      "GROUP BY v, n, +1 COLLATE nocase ORDER BY v, v + 0");
  assert_string_equal(printed(self, core->where), "t.v > t.id + 1");
  assert_string_equal(printed(self, core->group_by.items[0]), "t.v");
  assert_true(mv_expr_equal(core->group_by.items[1], core->results.items[1].expr));
  assert_string_equal(printed(self, core->group_by.items[2]), "abs(t.v) COLLATE NOCASE");
  assert_string_equal(printed(self, core->select->order_by.items[0].expr), "abs(t.v)");
  assert_string_equal(printed(self, core->select->order_by.items[1].expr), "t.v + 0");
  assert_prints(self, "true + false + _rowid_", "t.true + FALSE + t.id");
}

static void joins_and_subqueries_know_their_sources(void **state) {
  plain *self = *state;
  run(self->db, tables);
  const mv_core *core = core_of(self, "SELECT key, (SELECT 1 FROM (SELECT w) AS deep), "
                                      "(SELECT w FROM u) FROM t NATURAL JOIN u");
  assert_string_equal(printed(self, core->sources.items[1]->on), "t.\"Key\" = u.\"key\"");
  assert_int_equal(mv_expr_sources(core->results.items[0].expr, core), 1);
  assert_true(core->results.items[1].expr->select->correlated);
  assert_false(core->results.items[2].expr->select->correlated);
  assert_false(core->select->correlated);
  core = core_of(self, "SELECT key FROM t RIGHT JOIN u USING (key)");
  assert_int_equal(mv_expr_sources(core->results.items[0].expr, core), 2);
}

static void what_is_wrong_is_named(void **state) {
  static const char *const cases[][2] = {
      {"SELECT nope FROM t", "no such column: nope"},
      {"SELECT u.v FROM t, u", "no such column: u.v"},
      {"SELECT [nope] FROM t", "no such column: nope"},
      {"SELECT v AS a, a FROM t", "no such column: a"},
      {"SELECT v FROM t LIMIT v", "no such column: v"},
      {"SELECT key FROM t, u", "ambiguous column name: key"},
      {"SELECT (SELECT v FROM pragma_table_info('t')) FROM t", "ambiguous"},
      {"SELECT 1 FROM aux.nope", "aux.nope"},
      {"SELECT x.* FROM t", "x.*"},
      {"SELECT v FROM t GROUP BY 2", "out of range"},
      {"SELECT 1 FROM t JOIN u USING (v)", "using column v"},
      {"WITH c AS (SELECT * FROM c) SELECT 1", "circular reference: c"},
      {"SELECT v COLLATE nocase AS a FROM t WHERE a || '' = 'x'", "COLLATE"},
      {"SELECT 1 +", "incomplete"},
      {"SELECT 1h", "near \"1h\""},
      {"SELECT 'open", "syntax error"},
      {"SELECT 1) UNION SELECT (2", "near \")\""},
      {"SELECT ?0", "numbered"},
      {"DELETE FROM t", "near \"DELETE\""},
  };
  plain *self = *state;
  run(self->db, tables);
  for (size_t i = 0; i < MV_COUNT(cases); i++) {
    assert_null(resolved_query(self, cases[i][0]));
    assert_failed(self, cases[i][1]);
  }
}

static void assert_limit(plain *self, const char *sql, const char *fragment) {
  assert_null(resolved_query(self, sql));
  assert_failed(self, fragment);
}

static void limits_are_stated_and_stop_any_growth(void **state) {
  plain *self = *state;
  assert_non_null(resolved_query(self, repeated(self, "SELECT 0", 990, " OR %d", "")));
  assert_non_null(resolved_query(self, repeated(self, "SELECT 0 IN (0", 100000, ",%d", ")")));
  assert_limit(self, repeated(self, "SELECT 0", 100000, "+1", ""), "1000 operators");
  assert_limit(self, repeated(self, "SELECT 0", 100000, " ISNULL", ""), "1000 operators");
  static const char *const openers[] = {
      "(",          "NOT ",  "- ",     "f(",      "(SELECT ",
      "1 BETWEEN ", "CASE ", "1 IN (", "1 IN f(", "f() OVER (ORDER BY "};
  for (size_t i = 0; i < MV_COUNT(openers); i++)
    assert_limit(self, repeated(self, "SELECT ", 20000, openers[i], ""), "100 levels");
  assert_limit(self, repeated(self, "SELECT 1 FROM ", 20000, "(", ""), "100 levels");
  assert_limit(self, repeated(self, "SELECT 0 IN (0", 200000, ",%d", ")"), "1000000 bytes");
  assert_limit(self, repeated(self, "SELECT 0", 2000, ",%d", ""), "2000 columns");
  assert_limit(self, repeated(self, "SELECT 1 FROM t", 64, ",t", ""), "64 tables");
  assert_limit(
      self,
      repeated(self, "WITH ", 400, "c%d AS (SELECT * FROM c%d), ", "x AS (SELECT 1) SELECT 1"),
      "100 levels");
  const char *wide = repeated(self, "SELECT 1 IN (0", 5000, ",%d", ") AS a WHERE 1 IN (a");
  assert_limit(self, repeated(self, wide, 5000, ",a", ")"), "too large");
  run(self->db, "%s",
      repeated(self, "CREATE VIEW v40 AS SELECT 1;", 40,
               "CREATE VIEW v%d AS SELECT 1 FROM v%d AS a, v40;", ""));
  assert_non_null(resolved_query(self, "SELECT * FROM v0"));
  run(self->db, "CREATE VIEW loop AS SELECT * FROM loop");
  assert_limit(self, "SELECT * FROM loop", "100 levels");
}

static void any_allocation_may_fail(void **state) {
  plain *self = *state;
  run(self->db, tables);
  for (size_t i = 0; i < MV_COUNT(queries); i++) {
    for (int64_t count = 0, failed = true; failed; count++) {
      mv_arena_free(&self->arena);
      fail_allocation_after(count, false);
      const mv_query *query = resolved_query(self, queries[i]);
      failed = stop_failing_allocations();
      assert_int_equal(self->status.code, query ? SQLITE_OK : SQLITE_NOMEM);
    }
  }
}

int main(void) {
  install_failing_allocator();
  const struct CMUnitTest tests[] = {
      PLAIN_TEST(names_and_parameters_are_those_of_sqlite),
      PLAIN_TEST(printing_is_canonical_and_safe),
      PLAIN_TEST(aliases_lose_to_columns_but_for_order_by),
      PLAIN_TEST(joins_and_subqueries_know_their_sources),
      PLAIN_TEST(what_is_wrong_is_named),
      PLAIN_TEST(limits_are_stated_and_stop_any_growth),
      PLAIN_TEST(any_allocation_may_fail),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
