/* Random tables with awkward unique indexes, and random writes on a captured table and on a bare
 * twin. Both must end alike, and a mark must cover each row that differs from before. */
#include "support/captured.h"

#include <stdlib.h>

#define ONE_OF(...) RANDOM_PICK(seed, ((const char *const[]){__VA_ARGS__}))

static const char *any_value(uint64_t *seed) {
  return ONE_OF("NULL", "0", "1", "2", "3", "4", "-1", "1.0", "2.5", "'1'", "'2'", "'a'", "'A'",
                "'a '", "'b'", "x'61'");
}

static void put_column(mv_buffer *sql, uint64_t *seed, const char *name) {
  mv_put_format(sql, "%s %s", name, ONE_OF("", "INT", "TEXT", "REAL", "NUMERIC"));
  mv_put_text(sql, ONE_OF("", "", " COLLATE NOCASE", " COLLATE RTRIM"));
  mv_put_text(sql, ONE_OF("", "", "", "", " NOT NULL DEFAULT 1", " NOT NULL DEFAULT ('a' || '')",
                          " NOT NULL ON CONFLICT REPLACE DEFAULT '2'"));
  mv_put_text(sql, ", ");
}

static const char *any_expression(uint64_t *seed) {
  return ONE_OF("a + b", "lower(a)", "a || c", "a = b", "b > '1'", "c < 2", "coalesce(b, c)",
                "CAST(a AS TEXT)", "CASE a WHEN 1 THEN b END", "c IN (1, 'a')", "b IS NOT NULL",
                "nullif(a, 'a')", "max(b, c)", "id % 5", "a BETWEEN 1 AND c", "b IS c");
}

static void put_schema(mv_buffer *sql, uint64_t *seed) {
  static const char *const keys[][2] = {{"INTEGER PRIMARY KEY", ")"},
                                        {"", ")"},
                                        {"", ", PRIMARY KEY (id)) WITHOUT ROWID"},
                                        {"", ", PRIMARY KEY (a, id)) WITHOUT ROWID"}};
  const char *const *key = RANDOM_PICK(seed, keys);
  mv_put_format(sql, "CREATE TABLE t(id %s, v, ", key[0]);
  put_column(sql, seed, "a");
  put_column(sql, seed, "b");
  put_column(sql, seed, "c");
  mv_put_format(sql, "g %s", ONE_OF("", "TEXT", "INT"));
  mv_put_format(sql, " AS (%s)", any_expression(seed));
  mv_put_format(sql, "%s%s;", ONE_OF("", " STORED"), key[1]);
  for (int i = (int)random_below(seed, 3); i >= 0; i--) {
    mv_put_format(sql, "CREATE UNIQUE INDEX i%d ON t(", i);
    for (int terms = 1 + (int)random_below(seed, 3); terms > 0; terms--) {
      mv_put_text(sql, random_chance(seed, 60) ? ONE_OF("a", "b", "c", "g") : any_expression(seed));
      mv_put_text(sql, ONE_OF("", "", "", " COLLATE NOCASE", " COLLATE BINARY DESC"));
      mv_put_text(sql, terms > 1 ? ", " : ")");
    }
    if (random_chance(seed, 40))
      mv_put_format(sql, " WHERE %s", random_chance(seed, 15) ? "g" : any_expression(seed));
    mv_put_text(sql, ";");
  }
}

static void put_write(mv_buffer *sql, uint64_t *seed, int number, bool filling) {
  const char *policy =
      filling ? "IGNORE" : ONE_OF("REPLACE", "REPLACE", "REPLACE", "FAIL", "ABORT");
  int id = (int)random_below(seed, 30);
  if (filling || random_chance(seed, 55)) {
    mv_put_format(sql, "INSERT OR %s INTO t(id, v, a, b, c) VALUES (nullif(%d, 0), %d", policy, id,
                  number);
    for (int i = 0; i < 3; i++)
      mv_put_format(sql, ", %s", any_value(seed));
    mv_put_text(sql, ")");
  } else {
    mv_put_format(sql, "UPDATE OR %s t SET %s", policy, ONE_OF("a", "b", "c", "id"));
    /* One row, since any trigger can change the order in which an UPDATE meets several. */
    mv_put_format(sql, " = %s WHERE v = (SELECT v FROM t ORDER BY v LIMIT 1 OFFSET %d)",
                  any_value(seed), id % 8);
  }
}

static void keep_rows(captured *view, const char *table) {
  run(view->on->db, "DELETE FROM %s; INSERT INTO %s SELECT \"%w\", quote(v) || quote(%s) FROM t",
      table, table, view->capture.key, view->time);
}

static int64_t unmarked_rows(captured *view) {
  keep_rows(view, "later");
  return query_integer(
      view->on->db,
      "SELECT count(*) FROM (SELECT * FROM (SELECT * FROM earlier EXCEPT SELECT * FROM later) "
      "UNION ALL SELECT * FROM (SELECT * FROM later EXCEPT SELECT * FROM earlier)) "
      "WHERE k <= (SELECT tail FROM _mview_tables) "
      "AND NOT EXISTS (SELECT 1 FROM _mview_marks WHERE k BETWEEN least AND greatest)");
}

static void try_table(uint64_t number) {
  uint64_t state = number, *seed = &state;
  plain on;
  plain_open(&on, ":memory:");
  sqlite3 *twin = open_plain(":memory:");
  mv_buffer text = {};
  put_schema(&text, seed);
  const char *schema = mv_buffer_finish(&text, &on.arena, &on.status);
  run(twin, "%s", schema);
  run(on.db, "%s CREATE TABLE earlier(k, row); CREATE TABLE later(k, row)", schema);
  const char *time = ONE_OF("v", "a", "b", "g");
  captured view = {.on = &on, .view = 1, .table = "t", .columns = {"v", time}, .time = time};

  for (int i = 0; i < 60; i++) {
    bool filling = i < 25;
    if (i == 25)
      captured_attach(&view, 2);
    if (!filling)
      keep_rows(&view, "earlier");
    put_write(&text, seed, i, filling);
    const char *write = mv_buffer_finish(&text, &on.arena, &on.status);
    int code = sqlite3_exec(on.db, write, nullptr, nullptr, nullptr);
    if (code != sqlite3_exec(twin, write, nullptr, nullptr, nullptr))
      fail_msg("seed %d: %s\n%s\n%s, but on the twin: %s", (int)number, schema, write,
               sqlite3_errmsg(on.db), sqlite3_errmsg(twin));
    if (!filling && unmarked_rows(&view))
      fail_msg("seed %d: %s\n%s\nleft a row unmarked", (int)number, schema, write);
    if (!filling)
      captured_take_marks(&view);
  }
  const char *content = "SELECT * FROM t ORDER BY v";
  char *expected = query_text(twin, content);
  assert_rows(on.db, expected, content);
  assert_string_equal(captured_problem(&view), "");
  sqlite3_free(expected);
  close_database(twin);
  plain_close(&on);
}

static void triggers_change_no_write_and_miss_none(void **state) {
  for (uint64_t number = 1; number <= (getenv("MVIEW_SOAK") ? 2000 : 60); number++)
    try_table(number);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(triggers_change_no_write_and_miss_none)};
  return cmocka_run_group_tests_name("random triggers", tests, nullptr, nullptr);
}
