/* What inspection makes of each thing that can happen to a schema. */
#include "support/captured.h"

static const char rows[] =
    "INSERT INTO t(a, b, u) VALUES (1, 1, 1), (2, 2, 2), (3, 3, 3), (4, 4, 4)";

static captured view_of(void **state, const char *shape) {
  captured view = {.on = *state, .view = 1, .table = "t", .columns = {"a", "b"}, .time = "b"};
  run(view.on->db, "DROP TABLE IF EXISTS t; CREATE TABLE t%s; %s", shape, rows);
  captured_attach(&view, 2);
  return view;
}

static void assert_sound_after(captured *view, const char *sql) {
  run(view->on->db, "%s", sql);
  if (*captured_problem(view))
    fail_msg("%s\n%s", sql, captured_problem(view));
}

/* And attaching again gives a sound capture. */
static void assert_problem_after(captured *view, const char *sql, const char *fragment) {
  run(view->on->db, "%s", sql);
  if (!strstr(captured_problem(view), fragment))
    fail_msg("%s\nexpected: ...%s...\n     got: %s", sql, fragment, captured_problem(view));
  captured_attach(view, 2);
  assert_sound_after(view, "");
  assert_rows(view->on->db, "1|1",
              "SELECT count(*), (SELECT count(*) FROM _mview_canary) FROM _mview_tables");
}

static void detach(captured *view, bool last) {
  mv_capture_detach(view->on->database, "main", view->view, view->capture.id, last,
                    &view->on->status);
  assert_good(view->on);
}

static const char *const shapes[] = {
    "(id INTEGER PRIMARY KEY, a, b, u UNIQUE, spare); CREATE UNIQUE INDEX i ON t(a + b) WHERE t.u",
    "(a, b, u, spare, PRIMARY KEY (u, a)) WITHOUT ROWID",
    "(rowid, _rowid_, oid, a, b, u, spare)",
};

static void harmless_changes_keep_a_capture_sound(void **state) {
  static const char *const changes[] = {
      "ALTER TABLE t ADD COLUMN more DEFAULT 1",
      "CREATE TABLE other(x); CREATE INDEX by_a ON t(a); ANALYZE; REINDEX; DROP TABLE other",
      "ALTER TABLE t DROP COLUMN spare",
      "VACUUM",
      "ALTER TABLE t RENAME COLUMN a TO z",
      "ALTER TABLE t RENAME COLUMN b TO \"it's \"\"b\"\"\"",
      "ALTER TABLE t RENAME COLUMN u TO [select]",
      "ALTER TABLE t RENAME TO new",
  };
  for (size_t i = 0; i < MV_COUNT(shapes); i++) {
    captured view = view_of(state, shapes[i]);
    int64_t id = view.capture.id;
    for (size_t j = 0; j < MV_COUNT(changes); j++)
      assert_sound_after(&view, changes[j]);
    run(view.on->db, "DELETE FROM new WHERE z = 3");
    assert_string_equal(captured_take_marks(&view), "3..3");
    assert_true(view.capture.outdated);
    captured_attach(&view, 2);
    assert_sound_after(&view, "");
    assert_false(view.capture.outdated);
    assert_int_equal(view.capture.id, id);
    assert_error(view.on->db, "z", "ALTER TABLE new DROP COLUMN z");
    run(view.on->db, "DROP TABLE new");
  }
}

/* The statements that drop the chosen triggers, write, and make them again from their text. */
static const char *renewing_triggers(captured *view, const char *condition) {
  mv_statement script = mv_prepare(
      view->on->database, &view->on->status,
      "SELECT group_concat('DROP TRIGGER ' || name, ';') || '; DELETE FROM t WHERE a = 1;' || "
      "group_concat(sql, ';') FROM sqlite_master WHERE type = 'trigger' AND %s",
      condition);
  assert_true(mv_step(&script));
  const char *sql = mv_column_string(&script, 0, &view->on->arena);
  mv_finish(&script);
  return sql;
}

static void triggers_that_were_away_are_noticed(void **state) {
  captured view = view_of(state, "(id INTEGER PRIMARY KEY, a, b, u)");
  assert_problem_after(&view, renewing_triggers(&view, "tbl_name = 't'"), "made again");
  assert_problem_after(&view, renewing_triggers(&view, "1"), "made again");
  assert_problem_after(&view, renewing_triggers(&view, "name = '_mview_mark'"), "made again");
  run(view.on->db, "%s", renewing_triggers(&view, "tbl_name = 't'"));
  assert_problem_after(&view, "VACUUM", "made again");
  assert_problem_after(&view,
                       "CREATE TABLE n(id INTEGER PRIMARY KEY, a, b, u); INSERT INTO n "
                       "SELECT * FROM t; DROP TABLE t; ALTER TABLE n RENAME TO t",
                       "migration");
  assert_problem_after(&view, "ALTER TABLE t RENAME TO o; CREATE TABLE t(a, b, u)", "migration");
  assert_rows(view.on->db, "0", "SELECT count(*) FROM sqlite_master WHERE sql LIKE '%%ON \"o\"%%'");
}

static void new_unique_indexes_and_renumbered_rowids_are_noticed(void **state) {
  captured view = view_of(state, "(a, b, u)");
  assert_problem_after(&view, "CREATE UNIQUE INDEX i ON t(u)", "unique index i");
  assert_problem_after(&view, "DROP INDEX i; CREATE UNIQUE INDEX i ON t(-u)", "unique index i");
  assert_sound_after(&view, "DROP INDEX i");
  assert_true(view.capture.outdated);
  assert_problem_after(&view, "VACUUM", "renumbered");
  assert_problem_after(&view, "VACUUM", "renumbered");
  assert_problem_after(&view, "ALTER TABLE t ADD COLUMN rowid", "altered");
  assert_string_equal(view.capture.key, "_rowid_");
  assert_problem_after(&view, "ALTER TABLE t RENAME a TO x; ALTER TABLE t RENAME u TO a",
                       "other columns");
}

static void damage_to_the_shared_tables_is_noticed(void **state) {
  static const char *const tables[] = {"tables", "shards", "marks", "canary", "writes"};
  captured view = view_of(state, "(id INTEGER PRIMARY KEY, a, b, u)");
  plain *on = view.on;
  for (size_t i = 0; i < MV_COUNT(tables); i++) {
    const char *drop = mv_arena_printf(&on->arena, &on->status, "DROP TABLE _mview_%s", tables[i]);
    const char *empty =
        mv_arena_printf(&on->arena, &on->status, "DELETE FROM _mview_%s", tables[i]);
    assert_problem_after(&view, drop, "missing");
    if (strcmp(tables[i], "writes") != 0)
      assert_problem_after(&view, empty, "deleted");
  }
  run(on->db, "DELETE FROM _mview_shards; DELETE FROM t WHERE a = 2");
  assert_string_equal(captured_take_marks(&view), "2..2");

  run(on->db, "DELETE FROM _mview_marks");
  mv_shard_store store = captured_store(&view);
  mv_key_list marks = {};
  assert_false(mv_marks_read(&store, &marks, &on->arena, &on->status));
  assert_int_equal(on->status.code, MV_DAMAGED);
}

static void views_share_a_capture(void **state) {
  captured first = view_of(state, "(id INTEGER PRIMARY KEY, a, b, u)");
  plain *on = first.on;
  captured second = {.on = on, .view = 2, .table = "t", .columns = {"u"}};
  mv_capture_request request = captured_request(&second);
  assert_false(mv_capture_attach(on->database, &request, 3, true, 1000, &second.capture, &on->arena,
                                 &on->status));
  assert_non_null(strstr(mv_status_text(&on->status), "shard_rows = 2"));
  mv_status_clear(&on->status);

  captured_attach(&second, 2);
  assert_int_equal(second.capture.id, first.capture.id);
  assert_sound_after(&first, "UPDATE t SET u = 0 WHERE id = 1");
  assert_string_equal(captured_take_marks(&first), "1..1");
  detach(&second, false);
  assert_sound_after(&first, "UPDATE t SET u = 9; ALTER TABLE t DROP COLUMN u");
  assert_string_equal(captured_take_marks(&first), "");

  second.columns[0] = "a";
  captured_attach(&second, 2);
  run(on->db, "CREATE UNIQUE INDEX i ON t(b)");
  detach(&second, false);
  assert_string_not_equal(captured_problem(&first), "");
}

static void the_last_view_leaves_nothing_behind(void **state) {
  captured view = view_of(state, shapes[1]);
  plain *on = view.on;
  const char *count_indexes = "SELECT count(*) FROM sqlite_master WHERE type = 'index'";
  assert_true(mv_capture_sweep(on->database, "main", false, &on->status));
  assert_rows(on->db, "1", count_indexes);
  assert_problem_after(&view,
                       mv_arena_printf(&on->arena, &on->status, "DROP INDEX %s",
                                       view.capture.scan_hint + strlen("INDEXED BY")),
                       "index on b");

  mv_statement reader = mv_prepare_text(on->database, &on->status, "SELECT * FROM t");
  assert_true(mv_step(&reader));
  detach(&view, true);
  mv_status refusal = {};
  assert_false(mv_capture_sweep(on->database, "main", true, &refusal));
  assert_int_equal(refusal.code, SQLITE_LOCKED);
  mv_status_clear(&refusal);
  mv_finish(&reader);

  assert_true(mv_capture_sweep(on->database, "main", false, &on->status));
  assert_rows(on->db, "0", count_indexes);
  assert_true(mv_capture_sweep(on->database, "main", true, &on->status));
  detach(&view, true);
  assert_rows(on->db, "'t'", "SELECT name FROM sqlite_master");
}

static void any_schema_and_encoding_will_do(void **state) {
  plain *on = *state;
  run(on->db, "PRAGMA encoding = 'UTF-16le'; ATTACH ':memory:' AS \"a b\"");
  static const char *const schemas[] = {"a b", "main", "temp"};
  captured views[MV_COUNT(schemas)];
  for (size_t i = 0; i < MV_COUNT(schemas); i++) {
    views[i] =
        (captured){.on = on, .schema = schemas[i], .view = 1, .table = "t", .columns = {"a"}};
    run(on->db,
        "CREATE TABLE \"%w\".t(a ANY, u INT) STRICT; CREATE UNIQUE INDEX \"%w\".i%d ON t(u);"
        "INSERT INTO \"%w\".t VALUES (1, 1), (2, 2), (3, 3), (4, 4)",
        schemas[i], schemas[i], (int)i, schemas[i]);
  }
  for (size_t i = MV_COUNT(schemas); i-- > 0;)
    captured_attach(&views[i], 2);
  for (size_t i = 0; i < MV_COUNT(schemas); i++) {
    run(on->db, "REPLACE INTO \"%w\".t VALUES (0, 3)", schemas[i]);
    assert_sound_after(&views[i], "");
    for (size_t j = 0; j < MV_COUNT(schemas); j++)
      assert_string_equal(captured_take_marks(&views[j]), i == j ? "3..3" : "");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      PLAIN_TEST(harmless_changes_keep_a_capture_sound),
      PLAIN_TEST(triggers_that_were_away_are_noticed),
      PLAIN_TEST(new_unique_indexes_and_renumbered_rowids_are_noticed),
      PLAIN_TEST(damage_to_the_shared_tables_is_noticed),
      PLAIN_TEST(views_share_a_capture),
      PLAIN_TEST(the_last_view_leaves_nothing_behind),
      PLAIN_TEST(any_schema_and_encoding_will_do),
  };
  return cmocka_run_group_tests_name("capture", tests, nullptr, nullptr);
}
