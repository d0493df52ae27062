/* What a definition is taken apart into, and what is refused. */
#include "api/time_bucket.h"
#include "support/allocator.h"
#include "support/syntax.h"

static void do_nothing(sqlite3_context *, int, sqlite3_value **) {}

static void finish_nothing(sqlite3_context *) {}

static void add_function(plain *self, const char *name, int flags) {
  sqlite3_create_function(self->db, name, 1, SQLITE_UTF8 | flags, nullptr, do_nothing, nullptr,
                          nullptr);
}

static plain *with_tables(void **state) {
  plain *self = *state;
  mv_register_time_bucket(self->db);
  add_function(self, "plain", SQLITE_DETERMINISTIC);
  add_function(self, "harmless", SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS);
  add_function(self, "direct", SQLITE_DETERMINISTIC | SQLITE_DIRECTONLY);
  add_function(self, "varying", 0);
  sqlite3_create_function(self->db, "mode", 1, SQLITE_UTF8, nullptr, nullptr, do_nothing,
                          finish_nothing);
  run(self->db,
      "CREATE TABLE t(id INTEGER PRIMARY KEY, ts, k TEXT COLLATE NOCASE, v DECIMAL(10, 2), s TEXT);"
      "CREATE TABLE l(id INTEGER PRIMARY KEY, code TEXT UNIQUE, name TEXT, a, b, UNIQUE (a, b));"
      "CREATE UNIQUE INDEX some_names ON l(name) WHERE id > 5;"
      "CREATE TABLE _mview_views(x); CREATE VIEW sql_view AS SELECT k FROM t;"
      "CREATE VIEW clock AS SELECT date('now') AS d; CREATE VIEW sly AS SELECT direct(1);"
      "CREATE VIRTUAL TABLE words USING fts5(w);"
      "ATTACH ':memory:' AS aux; CREATE TABLE aux.far(x)");
  return self;
}

static const mv_definition *accepted(plain *self, const char *select, const char *options) {
  const mv_definition *definition = analyzed(self, select, options);
  assert_good(self);
  return definition;
}

static void equal_things_are_stored_once(void **state) {
  const mv_definition *definition =
      accepted(with_tables(state),
               " ( /* c */ SELECT K, sum(v), avg(\"v\") a, count(1), count(*), v AS k FROM t x "
               "WHERE s LIKE 'a%' GROUP BY 1, x.k, v -- c\n) ;",
               "time=TS");
  assert_string_equal(definition->select,
                      "SELECT K, sum(v), avg(\"v\") a, count(1), count(*), v AS k FROM t x "
                      "WHERE s LIKE 'a%' GROUP BY 1, x.k, v");
  assert_string_equal(definition->filter, "b.s LIKE 'a%'");
  assert_string_equal(definition->calls.items[0].name, "like");
  assert_int_equal(definition->inputs.count, 3);
  assert_int_equal(definition->keys.count, 2);
  assert_int_equal(definition->partials.count, 2);
  assert_int_equal(definition->measures.count, 3);
  assert_int_equal(definition->time_column, 1);
  assert_null(definition->finish);
  const mv_output *outputs = definition->outputs.items;
  assert_string_equal(outputs[0].typing.collation, "NOCASE");
  assert_string_equal(outputs[1].name, "sum(v)");
  assert_int_equal(outputs[2].measures, 2);
  assert_string_equal(outputs[5].name, "k:1");
  assert_string_equal(outputs[5].declared_type, "DECIMAL(10, 2)");
}

static void a_filter_guards_what_could_fail(void **state) {
  const mv_definition *definition =
      accepted(with_tables(state), "SELECT max(s ->> 'a') FILTER (WHERE json_valid(s)) FROM t", "");
  const mv_partial *partial = definition->partials.items;
  assert_string_equal(definition->inputs.items[partial->arguments[0]].sql,
                      "CASE WHEN json_valid(b.s) THEN (b.s ->> 'a') END");
  assert_true(partial->filter >= 0);
  assert_false(definition->grouped);
}

static void grouping_by_time_bucket_implies_the_options(void **state) {
  plain *self = with_tables(state);
  const char *select = "SELECT time_bucket('1d', ts, 'Europe/Berlin', 'ms') AS bucket, count(*) "
                       "FROM t GROUP BY bucket";
  const mv_definition *definition = accepted(self, select, "");
  assert_int_equal(definition->own_grain.length.seconds, 86400);
  assert_int_equal(definition->options.time_bucket.length.seconds, 86400);
  assert_int_equal(definition->options.time_unit, MV_UNIT_MILLISECONDS);
  assert_string_equal(definition->options.time_zone, "Europe/Berlin");
  assert_int_equal(definition->keys.count, 0);
  assert_int_equal(definition->outputs.items[0].source, 0);
  select = "SELECT count(*) FROM t GROUP BY time_bucket(60, ts)";
  assert_int_equal(accepted(self, select, "time_bucket=1s")->own_grain.length.seconds, 60);
  assert_int_equal(accepted(self, select, "time=rowid")->own_grain.kind, MV_GRAIN_NONE);
  assert_int_equal(accepted(self, select, "time_zone=Asia/Kathmandu")->keys.count, 1);
}

static void a_rename_changes_the_sql_and_not_the_names(void **state) {
  plain *self = with_tables(state);
  const mv_rename columns[] = {{"Kind", "k"}, {"at", "ts"}, {"v", "s"}};
  const mv_renames renames = {{"old", "t"}, columns, 3};
  const mv_definition *definition = analyzed_after(
      self, &renames, "SELECT old.kind, max(at) AS at FROM old WHERE at > v GROUP BY 1", "time=at");
  assert_good(self);
  assert_string_equal(definition->filter, "b.ts > b.v");
  assert_string_equal(definition->outputs.items[0].name, "Kind");
  assert_string_equal(definition->names.table.written, "old");
  assert_string_equal(definition->names.table.current, "t");
  assert_int_equal(definition->names.column_count, 3);
  assert_string_equal(definition->names.columns[1].written, "at");
  assert_string_equal(definition->names.columns[1].current, "ts");
}

static void assert_refused(plain *self, const char *select, const char *options,
                           const char *fragment) {
  assert_null(analyzed(self, select, options));
  assert_failed(self, fragment);
}

static void no_view_may_vary_or_gain_rights(void **state) {
  static const char *const cases[][2] = {
      {"SELECT random() FROM t", "random() is not deterministic; store its value"},
      {"SELECT k FROM t ORDER BY varying(k)", "SQLITE_DETERMINISTIC"},
      {"SELECT k FROM t LIMIT abs(random())", "random()"},
      {"SELECT k FROM t WHERE ts > datetime('NOW', '-1 day')", "'now'"},
      {"SELECT date(coalesce(ts, 'now')) FROM t", "'now'"},
      {"SELECT date() FROM t", "date() is not deterministic"},
      {"SELECT strftime('%s') FROM t", "reads the clock"},
      {"SELECT date(ts, 'local' || 'time') FROM t", "'localtime'"},
      {"SELECT unixepoch(ts, 'utc') FROM t", "'utc'"},
      {"SELECT CURRENT_TIMESTAMP FROM t", "CURRENT_TIMESTAMP"},
      {"SELECT k FROM t WHERE v > :least", "the parameter :least"},
      {"SELECT sum(direct(v)) FROM t", "direct() may only be called directly"},
      {"SELECT 1 FROM t JOIN l ON l.id = v AND load_extension(s)", "load_extension()"},
      {"SELECT nope(v) FROM t", "no such function: nope"},
      {"SELECT k FROM t WHERE s = \"paid\"", "no such column: paid; if it is meant as text"},
      {"SELECT nope FROM t", "no such column: nope; t has \"id\", \"ts\""},
      {"SELECT 1 FROM nope", "no such table: main.nope"},
      {"SELECT * FROM words", "words is a virtual table"},
      {"SELECT * FROM pragma_table_info('t')", "virtual table"},
      {"SELECT x FROM aux.far", "in the schema aux"},
      {"SELECT x FROM _mview_views", "internal table"},
      {"SELECT k FROM t; DROP TABLE t", "one statement"},
      {"DELETE FROM t", "must be a SELECT"},
      {"SELECT k AS Window_From FROM t", "hidden column"},
  };
  plain *self = with_tables(state);
  for (size_t i = 0; i < MV_COUNT(cases); i++) {
    assert_refused(self, cases[i][0], "", cases[i][1]);
    assert_refused(self, cases[i][0], "snapshot=true", cases[i][1]);
  }
  assert_refused(self, "SELECT (SELECT 1 FROM (SELECT * FROM clock))", "snapshot=1", "'now'");
  assert_refused(self, "WITH p(n) AS (SELECT 'now') SELECT date(n) FROM p", "snapshot=1", "'now'");
  assert_refused(self, "SELECT 1 UNION SELECT 1 IN sly", "snapshot=1", "direct()");
  assert_refused(self, "SELECT 1 FROM json_each(direct(1))", "snapshot=1", "direct()");
  assert_refused(self, "SELECT 1 UNION SELECT 2 ORDER BY direct(1)", "snapshot=1", "direct()");
  assert_refused(self, "SELECT 1 UNION SELECT 2 ORDER BY 1 IN sly", "snapshot=1", "ordered by");
  assert_refused(self, "VALUES (1), (direct(1))", "snapshot=1", "direct()");
  assert_refused(self, "SELECT count(*) OVER w WINDOW w AS (ORDER BY direct(1))", "snapshot=1",
                 "direct()");

  accepted(self, "SELECT plain(v), date(ts, CASE WHEN k = 'utc' THEN '1 day' END) FROM t", "");
  run(self->db, "PRAGMA trusted_schema = OFF");
  assert_refused(self, "SELECT plain(v) FROM t", "", "unsafe use of plain()");
  assert_refused(self, "SELECT mode(v) FROM t", "snapshot=true", "unsafe use of mode()");
  accepted(self, "SELECT harmless(v), json_extract(s, '$.a'), date(ts) FROM t", "");
}

static void what_shards_cannot_hold_is_a_snapshot(void **state) {
  static const char *const cases[][2] = {
      {"SELECT group_concat(k) FROM t", "group_concat"},
      {"SELECT k, mode(v) FROM t GROUP BY k", "mview_register_aggregate"},
      {"SELECT rank() OVER (ORDER BY v) FROM t", "window function rank()"},
      {"SELECT k FROM t WHERE v IN (SELECT a FROM l)", "subquery"},
      {"SELECT k FROM (SELECT k FROM t)", "subquery"},
      {"WITH c AS (SELECT 1) SELECT k FROM t", "WITH"},
      {"SELECT k FROM t UNION SELECT name FROM l", "UNION"},
      {"SELECT k FROM sql_view", "sql_view is an SQL view"},
      {"SELECT value FROM t, json_each(s)", "json_each(s)"},
      {"SELECT 1", "reads no table"},
      {"SELECT 1 FROM t FULL JOIN l ON l.id = v", "outer join"},
      {"SELECT sum(v * a) FROM t JOIN l ON l.id = v", "mixes columns"},
      {"SELECT 1 FROM t, l", "l is not joined on a unique key"},
      {"SELECT 1 FROM t JOIN l ON name = s", "unique key"},
      {"SELECT 1 FROM t JOIN l ON a = ts", "unique key"},
      {"SELECT 1 FROM t JOIN l ON code IS s", "unique key"},
      {"SELECT 1 FROM t JOIN l ON code = name", "unique key"},
      {"SELECT 1 FROM t JOIN l ON code = s OR v", "unique key"},
      {"SELECT 1 FROM t LEFT JOIN l ON 1 WHERE code = s", "unique key"},
      {"SELECT 1 FROM t JOIN l ON k = code", "another collation"},
      {"SELECT 1 FROM t JOIN l ON code = v", "compared as a number"},
  };
  plain *self = with_tables(state);
  for (size_t i = 0; i < MV_COUNT(cases); i++) {
    assert_null(analyzed(self, cases[i][0], ""));
    assert_non_null(strstr(mv_status_text(&self->status), "snapshot=true"));
    assert_failed(self, cases[i][1]);
    assert_int_equal(accepted(self, cases[i][0], "snapshot=true")->kind, MV_VIEW_SNAPSHOT);
  }
  accepted(self, "SELECT 1 FROM t JOIN l ON code = k", "");
  accepted(self, "SELECT 1 FROM t, l x, l y WHERE x.a = y.a AND x.b = ts AND y.rowid = s", "");
}

static void other_mistakes_are_named(void **state) {
  static const char *const cases[][3] = {
      {"SELECT k, max(v) FROM t", "", "k is outside GROUP BY"},
      {"SELECT date(ts) FROM t GROUP BY date(ts) ORDER BY ts", "", "ts is outside GROUP BY"},
      {"SELECT DISTINCT k FROM t ORDER BY v", "", "v is outside"},
      {"SELECT sum(max(v)) FROM t", "", "misuse of the aggregate max(v)"},
      {"SELECT count(*) AS n FROM t WHERE n > 1", "", "misuse of the aggregate count(*)"},
      {"SELECT k FROM t ORDER BY count(*)", "", "misuse"},
      {"SELECT k FROM t HAVING k", "", "use WHERE"},
      {"SELECT var_pop(DISTINCT v) FROM t", "", "var_pop(DISTINCT)"},
      {"SELECT approx_percentile(v, v) FROM t", "", "plain number"},
      {"SELECT approx_percentile(v, 95) FROM t", "", "fraction"},
      {"SELECT json_array(s -> 'a') FROM t GROUP BY s -> 'a'", "", "->>"},
      {"SELECT k AS bucket FROM t", "time=ts", "hidden column"},
      {"SELECT k FROM t", "time=nope", "no such column: nope"},
      {"SELECT k FROM t", "time_bucket=1h", "time = COLUMN"},
      {"SELECT k FROM t", "time=ts, snapshot=true", "takes no window"},
      {"SELECT 1 FROM t GROUP BY time_bucket('1M', ts)", "", "1M"},
  };
  plain *self = with_tables(state);
  for (size_t i = 0; i < MV_COUNT(cases); i++)
    assert_refused(self, cases[i][0], cases[i][1], cases[i][2]);
  assert_refused(self, repeated(self, "SELECT 1 FROM t GROUP BY v", 128, ", v + %d", ""), "",
                 "128 group keys");
  assert_refused(self, repeated(self, "SELECT count(*)", 500, ", sum(v + %d)", " FROM t"), "",
                 "500 aggregates");
  assert_refused(self, repeated(self, "SELECT v", 1000, ", %d", " FROM t"), "", "1000 columns");
}

static void a_snapshot_is_not_shadowed_by_a_temporary_table(void **state) {
  plain *self = with_tables(state);
  run(self->db, "INSERT INTO t(k) VALUES ('a'); CREATE TEMP TABLE t(k); CREATE TEMP TABLE l(k)");
  const mv_definition *definition =
      accepted(self,
               "WITH l AS (SELECT k FROM t) SELECT t.k, (SELECT count(*) FROM\"t\") -- c\n, "
               "k IN l FROM t JOIN sql_view USING (k)",
               "snapshot=true");
  assert_rows(self->db, "'a'|1|1", "%s", definition->snapshot_sql);
  assert_string_equal(definition->outputs.items[1].name, "(SELECT count(*) FROM\"t\") -- c");
  assert_string_equal(definition->outputs.items[0].typing.collation, "NOCASE");
  assert_int_equal(definition->sources.count, 2);
}

static void any_allocation_may_fail(void **state) {
  static const char *const cases[][2] = {
      {"SELECT name, time_bucket('1h', ts) h, total(v) FILTER (WHERE abs(v)) / count(a) FROM t "
       "LEFT JOIN l USING (id) WHERE s > '' GROUP BY 1, 2 HAVING max(k) > 'a' ORDER BY 3",
       ""},
      {"SELECT *, v FROM t ORDER BY k", "time=ts"},
      {"SELECT k, (SELECT 1 FROM l) FROM sql_view", "snapshot=true"}};
  plain *self = with_tables(state);
  for (size_t i = 0; i < MV_COUNT(cases); i++) {
    for (int64_t count = 0, failed = true; failed; count++) {
      mv_arena_free(&self->arena);
      fail_allocation_after(count, false);
      const mv_definition *definition = analyzed(self, cases[i][0], cases[i][1]);
      failed = stop_failing_allocations();
      assert_int_equal(self->status.code, definition ? SQLITE_OK : SQLITE_NOMEM);
    }
  }
}

int main(void) {
  install_failing_allocator();
  const struct CMUnitTest tests[] = {
      PLAIN_TEST(equal_things_are_stored_once),
      PLAIN_TEST(a_filter_guards_what_could_fail),
      PLAIN_TEST(grouping_by_time_bucket_implies_the_options),
      PLAIN_TEST(a_rename_changes_the_sql_and_not_the_names),
      PLAIN_TEST(no_view_may_vary_or_gain_rights),
      PLAIN_TEST(what_shards_cannot_hold_is_a_snapshot),
      PLAIN_TEST(other_mistakes_are_named),
      PLAIN_TEST(a_snapshot_is_not_shadowed_by_a_temporary_table),
      PLAIN_TEST(any_allocation_may_fail),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
