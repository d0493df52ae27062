/* What the triggers mark, write by write. */
#include "support/captured.h"

#define TWELVE "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 12) "

#define EVERYTHING "-9223372036854775808..12"

/* Twelve rows in three shards, with v = u = the row's number. */
static captured twelve_rows(void **state, const char *ddl) {
  captured view = {.on = *state, .view = 1, .table = "t", .columns = {"v"}};
  run(view.on->db, "%s;" TWELVE "INSERT INTO t(v, u) SELECT i, i FROM n", ddl);
  captured_attach(&view, 4);
  return view;
}

static void assert_marks(captured *view, const char *sql, const char *expected) {
  run(view->on->db, "%s", sql);
  const char *marks = captured_take_marks(view);
  if (strcmp(marks, expected) != 0)
    fail_msg("%s\nexpected: %s\n     got: %s", sql, expected, marks);
}

static void a_mark_spans_the_keys_written_in_one_shard(void **state) {
  captured view = twelve_rows(state, "CREATE TABLE t(id INTEGER PRIMARY KEY, v, u)");
  assert_marks(&view, "INSERT INTO t(v) VALUES (1); UPDATE t SET v = 2 WHERE id = 13", "");
  assert_marks(&view, "UPDATE t SET v = 0 WHERE id IN (2, 4, 5)", "2..4 5..5");
  assert_marks(&view, "DELETE FROM t WHERE id > 10", "11..12");
  assert_marks(&view, "INSERT INTO t(v) VALUES (1)", "11..11");
  assert_marks(&view, "UPDATE t SET _rowid_ = -7 WHERE id = 9", "-7..-7 9..9");
  assert_marks(&view, "INSERT OR FAIL INTO t(id) VALUES (9), (-1), (12)", "-1..-1 9..12");
  assert_marks(&view, "DELETE FROM t", "-7..4 5..8 9..12");
  assert_rows(view.on->db, "0", "SELECT count(*) FROM _mview_writes");
}

static void only_real_changes_of_watched_columns_mark(void **state) {
  captured view = twelve_rows(state, "CREATE TABLE t(v COLLATE NOCASE, u)");
  assert_marks(&view, "UPDATE t SET u = 0, v = v, rowid = rowid", "");
  assert_marks(&view, "UPDATE t SET v = 1.0 WHERE rowid = 1", "1..1");
  assert_marks(&view, "UPDATE t SET v = 'a' WHERE rowid = 1", "1..1");
  assert_marks(&view, "UPDATE t SET v = 'A' WHERE rowid = 1", "1..1");
  assert_marks(&view, "UPDATE t SET v = NULL WHERE rowid = 1", "1..1");
}

static void a_generated_column_changes_with_its_inputs(void **state) {
  captured view = {.on = *state, .view = 1, .table = "t", .columns = {"g"}};
  run(view.on->db, "CREATE TABLE t(a, b, other, f AS (a + b), g AS (f * 2) STORED);" TWELVE
                   "INSERT INTO t SELECT i, i, i FROM n");
  captured_attach(&view, 4);
  assert_marks(&view, "UPDATE t SET other = 0", "");
  assert_marks(&view, "UPDATE t SET b = 0 WHERE a = 6", "6..6");
}

static void the_applications_triggers_cannot_hide_a_row(void **state) {
  captured view = twelve_rows(state, "CREATE TABLE t(id INTEGER PRIMARY KEY, v, u)");
  run(view.on->db, "CREATE TEMP TRIGGER i AFTER INSERT ON t BEGIN SELECT RAISE(IGNORE); END;"
                   "CREATE TRIGGER u AFTER UPDATE ON t BEGIN SELECT RAISE(IGNORE); END;"
                   "CREATE TRIGGER d AFTER DELETE ON t BEGIN SELECT RAISE(IGNORE); END");
  assert_marks(&view, "DELETE FROM t WHERE id = 3", "3..3");
  assert_marks(&view, "INSERT INTO t(id) VALUES (3)", "3..3");
  assert_marks(&view, "UPDATE t SET v = 0 WHERE id = 7", "7..7");
}

static void count_down(sqlite3_context *context, int, sqlite3_value **) {
  int *next = sqlite3_user_data(context);
  sqlite3_result_int(context, *next);
  *next -= 100;
}

static void a_rowid_that_is_evaluated_twice_is_marked_as_stored(void **state) {
  captured view = twelve_rows(state, "CREATE TABLE t(id INTEGER PRIMARY KEY, v, u)");
  int next = 50;
  sqlite3_create_function(view.on->db, "next", 0, SQLITE_UTF8, &next, count_down, nullptr, nullptr);
  run(view.on->db, "INSERT INTO t(id, v) VALUES (next(), 'new')");
  bool below_tail = query_integer(view.on->db, "SELECT id FROM t WHERE v = 'new'") == -50;
  assert_string_equal(captured_take_marks(&view), below_tail ? "-50..-50" : "");
}

static void replace_marks_the_row_in_its_way(void **state) {
  static const struct {
    const char *ddl, *write, *marks;
  } cases[] = {
      {"(v, u UNIQUE)", "REPLACE INTO t VALUES (0, 6)", "6..6"},
      {"(v, u UNIQUE)", "REPLACE INTO t VALUES (0, 99)", ""},
      {"(v, u UNIQUE)", "UPDATE OR REPLACE t SET u = 6 WHERE u = 1", "1..1 6..6"},
      {"(v, u UNIQUE ON CONFLICT REPLACE)", "INSERT INTO t VALUES (0, 6.0)", "6..6"},
      {"(v, u TEXT PRIMARY KEY)", "REPLACE INTO t VALUES (0, 6)", "6..6"},
      {"(v, u TEXT, UNIQUE(u COLLATE RTRIM))", "REPLACE INTO t VALUES (0, '6  ')", "6..6"},
      {"(v, u, UNIQUE(v, u))", "REPLACE INTO t VALUES (5, 6), (7, 7)", "7..7"},
      {"(v, u NOT NULL DEFAULT 6 UNIQUE)", "REPLACE INTO t VALUES (0, NULL)", "6..6"},
      {"(v, u NOT NULL DEFAULT (2 * 3) UNIQUE)", "REPLACE INTO t VALUES (0, NULL)", EVERYTHING},
      {"(v, u, g AS (u + v) UNIQUE)", "UPDATE OR REPLACE t SET u = 11 WHERE v = 1", "1..1 6..6"},
      {"(id INTEGER PRIMARY KEY, v, u, g AS (id + u) UNIQUE)", "REPLACE INTO t(u) VALUES (-1)",
       EVERYTHING},
      {"(v, u); CREATE UNIQUE INDEX i ON t(abs(u) DESC)", "REPLACE INTO t VALUES (0, -6)", "6..6"},
      {"(v, u); CREATE UNIQUE INDEX i ON t(u) WHERE t.v > 4",
       "REPLACE INTO t VALUES (9, 2), (9, 6)", "6..6"},
      {"(v INT, u); CREATE UNIQUE INDEX i ON t(-u) WHERE v > '4'", "REPLACE INTO t VALUES (9, 6)",
       "6..6"},
      {"(v, u); CREATE UNIQUE INDEX i ON t(json_extract(u, '$')) WHERE json_valid(u)",
       "REPLACE INTO t VALUES (0, '{'), (0, ' 6')", "6..6"},
      {"(v, u, \"end\", \"like\"); CREATE UNIQUE INDEX i ON t(CASE WHEN like NOT like 'a' THEN end "
       "ELSE CAST(u AS u) END)",
       "REPLACE INTO t VALUES (0, 0, 6, 'b')", "6..6"},
  };
  for (size_t i = 0; i < MV_COUNT(cases); i++) {
    plain *on = *state;
    captured view = twelve_rows(state, mv_arena_printf(&on->arena, &on->status,
                                                       "DROP TABLE IF EXISTS t; CREATE TABLE t%s",
                                                       cases[i].ddl));
    assert_marks(&view, cases[i].write, cases[i].marks);
    assert_string_equal(captured_problem(&view), "");
  }
}

static int count_steps(void *steps) {
  ++*(int *)steps;
  return 0;
}

static int steps_of_insert(sqlite3 *db) {
  int steps = 0;
  sqlite3_progress_handler(db, 1, count_steps, &steps);
  run(db, "INSERT INTO t SELECT -max(rowid), -max(rowid) FROM t");
  sqlite3_progress_handler(db, 0, nullptr, nullptr);
  return steps;
}

static void no_lookup_scans_the_table(void **state) {
  captured view =
      twelve_rows(state, "CREATE TABLE t(v UNIQUE, u COLLATE NOCASE);"
                         "CREATE UNIQUE INDEX i ON t(lower(u) COLLATE RTRIM) WHERE v <> 0;"
                         "CREATE UNIQUE INDEX j ON t(u COLLATE BINARY)");
  sqlite3 *db = view.on->db;
  run(db, TWELVE "INSERT INTO t SELECT printf('%%d %%d %%d', a.i, b.i, c.i), "
                 "printf('%%d %%d %%d', a.i, b.i, c.i) FROM n a, n b, n c");
  assert_in_range(steps_of_insert(db), 1, 1000);
  run(db, "DROP INDEX i; DROP INDEX j");
  assert_in_range(steps_of_insert(db), 1, 1000);
}

static void a_table_without_rowid_is_keyed_by_its_time(void **state) {
  captured view = {.on = *state, .view = 1, .table = "t", .columns = {"ts", "v"}, .time = "ts"};
  run(view.on->db, "CREATE TABLE t(id PRIMARY KEY, ts TEXT COLLATE NOCASE, v) WITHOUT ROWID;"
                   "INSERT INTO t VALUES (1, 'a', 0), (2, 'B', 0), (3, 'c', 0), (4, 'D', 0)");
  captured_attach(&view, 2);
  assert_string_equal(view.capture.key, "ts");
  assert_true(view.capture.key_may_be_null && !view.capture.key_is_rowid);
  assert_marks(&view, "INSERT INTO t VALUES (5, 'Z', 0), (6, NULL, 0), (7, 'z', 0)", "'Z'..'Z'");
  assert_marks(&view, "REPLACE INTO t VALUES (2, 'y', 0)", "'B'..'B'");
  assert_marks(&view, "UPDATE t SET ts = 5 WHERE id = 6", "'5'..'5'");
}

static void dropping_a_parent_marks_the_children_that_it_takes_along(void **state) {
  captured view =
      twelve_rows(state, "PRAGMA foreign_keys = ON; CREATE TABLE p(id PRIMARY KEY);" TWELVE
                         "INSERT INTO p SELECT i FROM n;"
                         "CREATE TABLE t(v REFERENCES p ON DELETE CASCADE ON UPDATE SET NULL, u)");
  assert_marks(&view, "UPDATE p SET id = 0 WHERE id = 1", "1..1");
  assert_marks(&view, "REPLACE INTO p VALUES (5)", "5..5");
  assert_marks(&view, "DROP TABLE p", "2..4 6..8 9..12");
}

static int shortest_first(void *, int a_size, const void *a, int b_size, const void *b) {
  return a_size - b_size ? a_size - b_size : memcmp(a, b, (size_t)a_size);
}

static void echo(sqlite3_context *context, int, sqlite3_value **arguments) {
  sqlite3_result_value(context, arguments[0]);
}

static void a_writer_needs_nothing_that_it_did_not_need_before(void **) {
  const char *path = scratch_path("writer.db");
  plain owner;
  plain_open(&owner, path);
  sqlite3_create_collation(owner.db, "mine", SQLITE_UTF8, nullptr, shortest_first);
  sqlite3_create_function(owner.db, "mine", 1,
                          SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, nullptr, echo,
                          nullptr, nullptr);
  sqlite3_db_config(owner.db, SQLITE_DBCONFIG_DQS_DDL, 1, nullptr);
  void *fixture = &owner;
  captured view = twelve_rows(&fixture, "CREATE TABLE t(v COLLATE mine, u, w);"
                                        "CREATE UNIQUE INDEX i ON t(mine(u), u COLLATE mine);"
                                        "CREATE UNIQUE INDEX j ON t(w || \"text\")");
  sqlite3 *writer = open_plain(path);
  static const int off[] = {SQLITE_DBCONFIG_DQS_DDL, SQLITE_DBCONFIG_DQS_DML,
                            SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_VIEW};
  for (size_t i = 0; i < MV_COUNT(off); i++)
    sqlite3_db_config(writer, off[i], 0, nullptr);
  sqlite3_db_config(writer, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  run(writer, "PRAGMA recursive_triggers = ON; UPDATE t SET v = 0, w = 1 WHERE rowid = 7");
  assert_int_equal(sqlite3_changes(writer), 1);
  assert_string_equal(captured_take_marks(&view), "7..7");
  close_database(writer);
  plain_close(&owner);
}

static void count_call(sqlite3_context *context, int, sqlite3_value **) {
  ++*(int *)sqlite3_user_data(context);
}

static void each_row_signals_once(void **state) {
  captured view = twelve_rows(state, "CREATE TABLE t(v, u UNIQUE)");
  int calls = 0;
  sqlite3_create_function(view.on->db, "printf", 0, SQLITE_UTF8, &calls, count_call, nullptr,
                          nullptr);
  run(view.on->db, "INSERT INTO t(rowid, u) VALUES (NULL, 20), (0, 21);"
                   "UPDATE t SET u = -u WHERE rowid < 3; DELETE FROM t WHERE rowid > 9");
  assert_int_equal(calls, 2 + 3 + 4);
  assert_int_equal(sqlite3_last_insert_rowid(view.on->db), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      PLAIN_TEST(a_mark_spans_the_keys_written_in_one_shard),
      PLAIN_TEST(only_real_changes_of_watched_columns_mark),
      PLAIN_TEST(a_generated_column_changes_with_its_inputs),
      PLAIN_TEST(the_applications_triggers_cannot_hide_a_row),
      PLAIN_TEST(a_rowid_that_is_evaluated_twice_is_marked_as_stored),
      PLAIN_TEST(replace_marks_the_row_in_its_way),
      PLAIN_TEST(no_lookup_scans_the_table),
      PLAIN_TEST(a_table_without_rowid_is_keyed_by_its_time),
      PLAIN_TEST(dropping_a_parent_marks_the_children_that_it_takes_along),
      cmocka_unit_test(a_writer_needs_nothing_that_it_did_not_need_before),
      PLAIN_TEST(each_row_signals_once),
  };
  return cmocka_run_group_tests_name("triggers", tests, nullptr, nullptr);
}
