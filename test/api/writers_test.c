/* Writes that ordinary triggers miss, made by a program without the extension. */
#include "support/shared_file.h"

#define KEYED "(id INTEGER PRIMARY KEY, ts, k, v, u"
#define OWN_TRIGGER(event, action)                                                                 \
  "CREATE TEMP TRIGGER own AFTER " event " ON main.t BEGIN SELECT RAISE(" action "); END;"

static void no_write_is_missed(void **state) {
  static const struct {
    const char *shape, *write;
  } cases[] = {
      {KEYED " UNIQUE)", "REPLACE INTO t(ts, k, v, u) VALUES (500, 'a', 1, 7)"},
      {KEYED " UNIQUE)", "UPDATE OR REPLACE t SET u = 7 WHERE u = 30"},
      {KEYED " UNIQUE ON CONFLICT REPLACE)", "INSERT INTO t(u) VALUES (7)"},
      {KEYED " NOT NULL DEFAULT 7 UNIQUE)", "REPLACE INTO t(u) VALUES (NULL)"},
      {KEYED " NOT NULL DEFAULT (abs(-7)) UNIQUE)",
       "UPDATE OR REPLACE t SET u = NULL WHERE u = 30"},
      {KEYED ", w AS (u + v) UNIQUE)", "UPDATE OR REPLACE t SET u = -844 WHERE u = 30"},
      {KEYED "); CREATE UNIQUE INDEX i ON t(k COLLATE NOCASE, -u) WHERE v > 9",
       "REPLACE INTO t(k, v, u) VALUES ('B', 10, 7)"},
      {KEYED ")", "INSERT INTO t(id, v) VALUES (7, 0) ON CONFLICT DO UPDATE SET v = 0"},
      {KEYED ")", "UPDATE OR REPLACE t SET oid = 7 WHERE id = 30"},
      {KEYED ")", "UPDATE OR FAIL t SET v = 0 WHERE id IN (6, 7)"},
      {KEYED ")", "UPDATE t SET v = 49.0 WHERE id = 7"},
      {"(ts, k COLLATE RTRIM, v, u)", "UPDATE t SET k = upper(k) WHERE u = 7"},
      {KEYED ")", "WITH n(i) AS (VALUES (1), (2), (3)) INSERT INTO t(id, k, v) "
                  "SELECT -2 - abs(random() / 2), 'a', i FROM n"},
      {KEYED ")", "INSERT INTO t(id, k, v) VALUES (-1, 'a', 1)"},
      {KEYED ")", OWN_TRIGGER("UPDATE", "IGNORE") "UPDATE t SET v = 0 WHERE id = 7"},
      {KEYED ")", OWN_TRIGGER("DELETE", "IGNORE") "DELETE FROM t WHERE id = 7"},
      {KEYED ")", OWN_TRIGGER("INSERT", "IGNORE") "INSERT INTO t(id, v) VALUES (0, 1), (-1, 2)"},
      {"(ts, k, v, u PRIMARY KEY) WITHOUT ROWID", "REPLACE INTO t VALUES (500, 'a', 1, 7)"},
      {"(ts, k, v, u PRIMARY KEY) WITHOUT ROWID", "UPDATE t SET ts = NULL WHERE u = 7"},
      {"(ts DEFAULT 75, k, v, u, PRIMARY KEY (k, ts)) WITHOUT ROWID",
       "REPLACE INTO t VALUES (NULL, 'a', 1, 1)"},
      {"(ts, k, v, u, PRIMARY KEY (ts, u)) WITHOUT ROWID; INSERT INTO t VALUES (70, 'a', 1, 0)",
       "UPDATE OR REPLACE t SET u = 7 WHERE u = 0"},
      {"(rowid, _rowid_, oid, ts, k, v, u UNIQUE)", "REPLACE INTO t(u) VALUES (7)"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    shared_file file = shared_file_open(cases[i].shape);
    char *before = query_text(file.loaded, "SELECT * FROM m(35, 333) UNION ALL SELECT * FROM m");
    run(file.plain, "%s", cases[i].write);
    assert_view_exact(file.loaded);
    char *after = query_text(file.loaded, "SELECT * FROM m(35, 333) UNION ALL SELECT * FROM m");
    assert_string_not_equal(before, after);
    assert_rows(file.loaded, "NULL", "SELECT problem FROM mview_list('m')");
    run(file.loaded, "SELECT * FROM mview_refresh()");
    assert_view_trusted(file.loaded);
    sqlite3_free(before);
    sqlite3_free(after);
    shared_file_close(&file);
  }
}

static void an_automatic_rowid_cannot_land_in_a_clean_shard(void **state) {
  for (int refreshed = 0; refreshed < 2; refreshed++) {
    shared_file file = shared_file_open(KEYED ")");
    run(file.loaded, "DELETE FROM t WHERE id BETWEEN 31 AND 39; SELECT * FROM mview_refresh()");
    run(file.plain, OWN_TRIGGER("INSERT", "IGNORE") "DELETE FROM t WHERE id = 40");
    if (refreshed)
      run(file.loaded, "SELECT * FROM mview_refresh()");
    run(file.plain, "INSERT INTO t(ts, k, v) VALUES (100, 'a', 1), (110, 'b', 2)");
    assert_view_trusted(file.loaded);
    shared_file_close(&file);
  }
}

static void the_largest_rowid_makes_the_next_ones_random(void **state) {
  shared_file file = shared_file_open(KEYED ")");
  run(file.loaded, "INSERT INTO t(id) VALUES (9223372036854775807), (-9223372036854775808);"
                   "SELECT * FROM mview_refresh()");
  run(file.plain, "INSERT INTO t(ts, k, v) SELECT ts, k, v FROM t");
  assert_view_trusted(file.loaded);
  shared_file_close(&file);
}

static void text_keys_follow_the_order_of_a_utf16_database(void **state) {
  static const char *const encodings[] = {"UTF-16le", "UTF-16be"};
  for (int i = 0; i < 2; i++) {
    sqlite3 *db = open_loaded(":memory:");
    run(db,
        "PRAGMA encoding = %Q; CREATE TABLE t(id TEXT PRIMARY KEY, v) WITHOUT ROWID;"
        "WITH n(i) AS (VALUES (97), (98), (233), (256), (257), (65279), (65374), (128512)) "
        "INSERT INTO t SELECT char(i, 97), i FROM n;"
        "CREATE VIRTUAL TABLE m USING mview((SELECT sum(v) FROM t), shard_rows = 2)",
        encodings[i]);
    assert_same_rows(
        db, "SELECT key_to FROM mview_shards('m')",
        "SELECT id FROM t WHERE (SELECT count(*) FROM t AS u WHERE u.id <= t.id) % 2 = 0");
    for (int row = 0; row < 8; row++) {
      run(db, "BEGIN; UPDATE t SET v = 0 WHERE id = (SELECT id FROM t LIMIT 1 OFFSET %d)", row);
      assert_same_rows(db, "SELECT * FROM m", "SELECT sum(v) FROM t");
      assert_partials_used(db, "m");
      run(db, "ROLLBACK");
    }
    close_database(db);
  }
}

static void a_write_reports_what_it_did_without_views(void **state) {
  shared_file file = shared_file_open(KEYED " UNIQUE)");
  sqlite3 *writers[] = {file.plain, file.loaded};
  for (int i = 0; i < 2; i++) {
    run(writers[i], "INSERT INTO t(id, u) VALUES (%d, %d)", -5 - i, -i);
    run(writers[i], "UPDATE t SET v = v + 1 WHERE id BETWEEN 1 AND 9");
    assert_int_equal(sqlite3_changes(writers[i]), 9);
    assert_int_equal(sqlite3_last_insert_rowid(writers[i]), -5 - i);
  }
  assert_view_trusted(file.loaded);
  shared_file_close(&file);
}

static void writes_that_no_trigger_sees_are_found_by_a_check(void **state) {
  shared_file file = shared_file_open(KEYED ")");
  sqlite3_blob *blob = nullptr;
  assert_int_equal(sqlite3_blob_open(file.plain, "main", "t", "k", 7, 1, &blob), SQLITE_OK);
  assert_int_equal(sqlite3_blob_write(blob, "z", 1, 0), SQLITE_OK);
  assert_int_equal(sqlite3_blob_close(blob), SQLITE_OK);
  assert_true(query_integer(file.loaded, "SELECT count(*) FROM mview_check('m')"));
  run(file.loaded, "SELECT * FROM mview_rebuild('m')");
  assert_view_trusted(file.loaded);

  sqlite3_db_config(file.plain, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
  run(file.plain, "UPDATE t SET v = 0 WHERE id = 7");
  assert_true(query_integer(file.loaded, "SELECT count(*) FROM mview_check('m')"));
  run(file.loaded, "SELECT * FROM mview_rebuild('m')");
  assert_view_trusted(file.loaded);
  shared_file_close(&file);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(no_write_is_missed),
      cmocka_unit_test(an_automatic_rowid_cannot_land_in_a_clean_shard),
      cmocka_unit_test(the_largest_rowid_makes_the_next_ones_random),
      cmocka_unit_test(text_keys_follow_the_order_of_a_utf16_database),
      cmocka_unit_test(a_write_reports_what_it_did_without_views),
      cmocka_unit_test(writes_that_no_trigger_sees_are_found_by_a_check),
  };
  return cmocka_run_group_tests_name("writers", tests, nullptr, nullptr);
}
