/* What other programs do to a database that they share with mview, while it stays open. */
#include "support/sample.h"

static const char *const emptied[] = {
    "DELETE FROM _mview_views",
    "DELETE FROM _mview_views; DELETE FROM _mview_blocks; DELETE FROM _mview_tables;"
    "DELETE FROM _mview_shards; DELETE FROM _mview_marks; DELETE FROM _mview_canary"};

static void one_call_heals_tables_emptied_under_an_open_connection(void **state) {
  static const char *const calls[] = {"mview_refresh('totals')", "mview_rebuild('totals')"};
  for (int i = 0; i < 4; i++) {
    const char *path = scratch_path("emptied.db");
    sqlite3 *db = open_loaded(path);
    sqlite3 *cleaner = open_plain(path);
    create_sample(db);
    assert_partials_used(db, "totals");
    run(cleaner, "%s; UPDATE t SET v = v + 1", emptied[i / 2]);
    assert_rows(db, "'broken'|'its stored partials are missing'",
                "SELECT state, problem FROM mview_list('totals')");
    run(db, "SELECT * FROM %s", calls[i % 2]);
    assert_rows(db, "'fresh'", "SELECT state FROM mview_list('totals')");
    assert_partials_used(db, "totals");
    run(db, "SELECT * FROM mview_refresh");
    assert_sample_sound(db);
    close_database(cleaner);
    close_database(db);
  }
}

static void history_whose_record_is_deleted_is_not_left_out_in_silence(void **state) {
  sqlite3 *db = open_loaded(":memory:");
  create_sample(db);
  run(db, "SELECT * FROM mview_retire('t', " SAMPLE_RETIRABLE "); SELECT * FROM totals; %s",
      emptied[0]);
  assert_error(db, "history is damaged", "SELECT * FROM totals");
  close_database(db);
}

/* SQLite recommends this depth to programs that run untrusted SQL. */
static void a_writer_may_limit_expressions_to_a_depth_of_ten(void **state) {
  const char *path = scratch_path("limited.db");
  sqlite3 *db = open_loaded(path);
  run(db,
      "CREATE TABLE t(id INTEGER PRIMARY KEY, u UNIQUE, a, b, c, d);"
      "INSERT INTO t(u, a) VALUES (1, 1), (2, 2), (3, 3), (4, 4), (5, 5), (6, 6), (7, 7), (8, 8);"
      "CREATE VIRTUAL TABLE v USING mview((SELECT sum(a), sum(b), sum(c), sum(d) FROM t), "
      "shard_rows = 2)");
  sqlite3 *writer = open_plain(path);
  sqlite3_limit(writer, SQLITE_LIMIT_EXPR_DEPTH, 10);
  run(writer, "UPDATE t SET d = 9 WHERE id = 1; DELETE FROM t WHERE id = 3;"
              "REPLACE INTO t(u, a) VALUES (5, 50)");
  assert_rows(db, "78|NULL|NULL|9", "SELECT * FROM v");
  assert_partials_used(db, "v");
  close_database(writer);
  close_database(db);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(one_call_heals_tables_emptied_under_an_open_connection),
      cmocka_unit_test(history_whose_record_is_deleted_is_not_left_out_in_silence),
      cmocka_unit_test(a_writer_may_limit_expressions_to_a_depth_of_ten),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
