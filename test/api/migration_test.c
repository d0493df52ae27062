/* Changes of the schema, made by a program without the extension. */
#include "support/shared_file.h"

#include <stdlib.h>

#define KEYED "(id INTEGER PRIMARY KEY, ts, k, v, u)"
#define REBUILD(table)                                                                             \
  "CREATE TABLE new" KEYED "; INSERT INTO new SELECT * FROM " table " WHERE id <> 7;"              \
  "DROP TABLE " table "; ALTER TABLE new RENAME TO " table ";"

static void harmless_changes_keep_the_partials(void **state) {
  shared_file file = shared_file_open(KEYED);
  static const char *const changes[] = {
      "ALTER TABLE t ADD COLUMN more DEFAULT 1", "ALTER TABLE t DROP COLUMN u",
      "CREATE INDEX by_time ON t(ts); ANALYZE", "DELETE FROM t WHERE id = 7; VACUUM"};
  for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
    run(file.plain, "%s", changes[i]);
    assert_view_trusted(file.loaded);
  }
  assert_error(file.plain, "new.v", "ALTER TABLE t DROP COLUMN v");
  shared_file_close(&file);
}

static void a_view_that_may_have_missed_writes_reads_raw_and_heals(void **state) {
  static const struct {
    const char *shape, *change, *problem;
  } cases[] = {
      {KEYED, REBUILD("t"), "migration"},
      {KEYED,
       "ALTER TABLE t RENAME TO old; CREATE TABLE t" KEYED
       "; INSERT INTO t SELECT * FROM old WHERE id <> 7",
       "migration"},
      {KEYED, "CREATE UNIQUE INDEX by_u ON t(u); REPLACE INTO t(u) VALUES (7)", "by_u"},
      {KEYED, "ALTER TABLE t RENAME v TO x; ALTER TABLE t RENAME u TO v", "renamed"},
      {"(ts, k, v, u)", "DELETE FROM t WHERE u = 7; VACUUM", "VACUUM"},
      {KEYED, "UPDATE t SET v = 0; DELETE FROM _mview_marks", "damaged"},
      {KEYED, "DELETE FROM _mview_tables; UPDATE t SET v = 0", "damaged"},
      {KEYED, "UPDATE t SET v = 0; DROP TABLE _mview_marks", "_mview_marks"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    shared_file file = shared_file_open(cases[i].shape);
    run(file.plain, "%s", cases[i].change);
    assert_view_heals(file.loaded, cases[i].problem);
    run(file.plain, "SELECT count(*) FROM t; UPDATE t SET v = -1 WHERE ts = 200");
    assert_view_trusted(file.loaded);
    shared_file_close(&file);
  }
}

static int append_statement(void *script, int count, char **values, char **names) {
  sqlite3_str_appendf(script, "%s;", values[0]);
  return 0;
}

static void triggers_made_again_from_their_text_are_not_trusted(void **state) {
  shared_file file = shared_file_open(KEYED);
  sqlite3_str *triggers = sqlite3_str_new(nullptr);
  sqlite3_exec(file.plain,
               "SELECT sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = 't'",
               append_statement, triggers, nullptr);
  run(file.plain, REBUILD("t") "%z", sqlite3_str_finish(triggers));
  assert_view_heals(file.loaded, "made again");
  shared_file_close(&file);
}

static void assert_follows_renames(sqlite3 *db) {
  assert_same_rows(db, "SELECT k, n, total FROM m(35, 333)",
                   "SELECT \"a key\", count(*), sum(v) FROM events WHERE at >= 35 AND at < 333 "
                   "GROUP BY 1");
}

static void renames_are_followed(void **state) {
  for (int legacy = 0; legacy < 2; legacy++) {
    shared_file file = shared_file_open(KEYED);
    run(file.plain,
        "PRAGMA legacy_alter_table = %d; ALTER TABLE t RENAME ts TO at;"
        "ALTER TABLE t RENAME k TO \"a key\"; ALTER TABLE t RENAME TO events;"
        "UPDATE events SET \"a key\" = 'z' WHERE id = 7",
        legacy);
    assert_follows_renames(file.loaded);
    assert_partials_used(file.loaded, "m");

    run(file.loaded, "SELECT * FROM mview_refresh()");
    run(file.plain, "CREATE TABLE new(id INTEGER PRIMARY KEY, at, \"a key\", v, u);"
                    "INSERT INTO new SELECT * FROM events WHERE id <> 9; DROP TABLE events;"
                    "ALTER TABLE new RENAME TO events");
    assert_follows_renames(file.loaded);
    shared_file_close(&file);
  }
}

static void a_renamed_view_keeps_its_partials(void **state) {
  shared_file file = shared_file_open(KEYED);
  run(file.loaded, "ALTER TABLE m RENAME TO \"other name\"");
  run(file.plain, "DELETE FROM t WHERE id = 7");
  assert_partials_used(file.loaded, "other name");
  run(file.loaded, "ALTER TABLE \"other name\" RENAME TO m");
  assert_view_trusted(file.loaded);
  shared_file_close(&file);
}

static void a_column_can_follow_its_unique_index_out(void **state) {
  shared_file file = shared_file_open(KEYED "; CREATE UNIQUE INDEX by_u ON t(u)");
  run(file.plain, "DROP INDEX by_u");
  assert_view_trusted(file.loaded);
  run(file.loaded, "SELECT * FROM mview_refresh()");
  run(file.plain, "ALTER TABLE t DROP COLUMN u");
  assert_view_trusted(file.loaded);
  shared_file_close(&file);
}

static void a_view_whose_source_is_gone_names_it_and_can_be_dropped(void **state) {
  static const char *const cases[][2] = {{"DROP TABLE t", "main.t"},
                                         {"DROP TABLE t; CREATE TABLE t(ts, k)", "column: v"}};
  for (int i = 0; i < 4; i++) {
    shared_file file = shared_file_open(KEYED);
    run(file.plain, "%s", cases[i % 2][0]);
    if (i / 2) {
      close_database(file.loaded);
      file.loaded = open_loaded(file.path);
    }
    assert_error(file.loaded, cases[i % 2][1], "SELECT * FROM m");
    assert_rows(file.loaded, "'broken'", "SELECT state FROM mview_list()");
    run(file.loaded, "DROP TABLE m");
    assert_rows(file.plain, "", "SELECT name FROM sqlite_master WHERE type IN ('trigger', 'view')");
    shared_file_close(&file);
  }
}

static void views_that_heal_together_share_one_new_index(void **state) {
  shared_file file = shared_file_open("(ts, k, v, u PRIMARY KEY) WITHOUT ROWID");
  run(file.loaded, "SELECT * FROM mview_create('other', 'SELECT max(u) FROM t', 'time = ts')");
  run(file.plain, "CREATE TABLE new(ts, k, v, u PRIMARY KEY) WITHOUT ROWID; INSERT INTO new "
                  "SELECT * FROM t; DROP TABLE t; ALTER TABLE new RENAME TO t");
  run(file.loaded, "SELECT * FROM mview_retire('t', 0)");
  assert_view_trusted(file.loaded);
  assert_rows(file.loaded, "1", "SELECT count(*) FROM sqlite_master WHERE type = 'index'");
  shared_file_close(&file);
}

static sqlite3 *restore_dump(const shared_file *file) {
  const char *copy = scratch_path("restored.db");
  char *command = sqlite3_mprintf("sqlite3 %Q .dump | sqlite3 -bail %Q", file->path, copy);
  assert_int_equal(system(command), 0);
  sqlite3_free(command);
  return open_loaded(copy);
}

static void a_copy_keeps_the_partials_if_it_keeps_the_keys(void **state) {
  static const char *const shapes[] = {KEYED "; CREATE UNIQUE INDEX by_u ON t(u)",
                                       "(ts, k, v, u, PRIMARY KEY (k, ts)) WITHOUT ROWID",
                                       "(ts, k, v, u UNIQUE)"};
  for (int i = 0; i < 3; i++) {
    shared_file file = shared_file_open(shapes[i]);
    run(file.plain, "DELETE FROM t WHERE u = 7");
    sqlite3 *restored = restore_dump(&file);
    if (i == 2)
      assert_view_heals(restored, "renumbered");
    run(restored, "REPLACE INTO t(ts, k, v, u) VALUES (200, 'c', 0, 20)");
    assert_view_trusted(restored);
    close_database(restored);

    const char *path = scratch_path("backup.db");
    run(file.plain, "VACUUM INTO %Q", path);
    sqlite3 *backup = open_loaded(path);
    assert_view_trusted(backup);
    close_database(backup);
    shared_file_close(&file);
  }
}

static void retired_history_survives_a_dump_and_a_migration(void **state) {
  shared_file file = shared_file_open("(ts, k, v, u)");
  char *expected = query_text(file.loaded, "SELECT * FROM m");
  run(file.loaded, "SELECT * FROM mview_retire('t', 180)");
  run(file.plain, "VACUUM");
  sqlite3 *restored = restore_dump(&file);
  assert_rows(restored, "180", "SELECT min(ts) FROM t");
  assert_rows(restored, expected, "SELECT * FROM m");
  run(restored, "CREATE TABLE new(id INTEGER PRIMARY KEY, v, k, ts); INSERT INTO new(v, k, ts) "
                "SELECT v, k, ts FROM t; DROP TABLE t; ALTER TABLE new RENAME TO t;"
                "SELECT * FROM mview_refresh()");
  assert_rows(restored, expected, "SELECT * FROM m");
  sqlite3_free(expected);
  close_database(restored);
  shared_file_close(&file);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(harmless_changes_keep_the_partials),
      cmocka_unit_test(a_view_that_may_have_missed_writes_reads_raw_and_heals),
      cmocka_unit_test(triggers_made_again_from_their_text_are_not_trusted),
      cmocka_unit_test(renames_are_followed),
      cmocka_unit_test(a_renamed_view_keeps_its_partials),
      cmocka_unit_test(a_column_can_follow_its_unique_index_out),
      cmocka_unit_test(a_view_whose_source_is_gone_names_it_and_can_be_dropped),
      cmocka_unit_test(views_that_heal_together_share_one_new_index),
      cmocka_unit_test(a_copy_keeps_the_partials_if_it_keeps_the_keys),
      cmocka_unit_test(retired_history_survives_a_dump_and_a_migration),
  };
  return cmocka_run_group_tests_name("migration", tests, nullptr, nullptr);
}
