/* A database of each released format opens whole. */
#include "support/sql.h"

static void assert_answers(sqlite3 *db) {
  assert_same_rows(db, "SELECT * FROM measures",
                   "SELECT kind, count(*), count(amount), sum(amount), avg(ratio), min(who), "
                   "max(ratio), count(DISTINCT who), var_pop(ratio), arg_max(who, id), "
                   "arg_min(who, id), approx_count_distinct(who), approx_percentile(amount, 0.5) "
                   "FROM every_row GROUP BY kind");
  assert_same_rows(db, "SELECT * FROM labelled('2023-11-15 03:00', NULL)",
                   "SELECT label, sum(amount) FROM every_row JOIN kinds USING (kind) "
                   "WHERE id >= 29 GROUP BY label");
  assert_same_rows(db, "SELECT * FROM large", "SELECT id, amount FROM every_row WHERE amount > 90");
  assert_rows(db, "'a'|1;'b'|2;'c'|2", "SELECT * FROM ranked");
  assert_rows(db, "", "SELECT c.problem FROM mview_list AS l, mview_check(l.name) AS c");
  assert_rows(db, "4",
              "SELECT count(*) FROM mview_list AS l WHERE 'materialized' IN "
              "(SELECT piece FROM mview_explain(l.name, NULL, NULL))");
  assert_rows(db, "1", "SELECT count(*) < 150 FROM events");
}

static void version_1_opens_with_its_history(void **state) {
  sqlite3 *file = open_plain("file:test/format/version-1.db?immutable=1");
  sqlite3 *db = open_loaded(":memory:");
  sqlite3_backup *copy = sqlite3_backup_init(db, "main", file, "main");
  assert_int_equal(sqlite3_backup_step(copy, -1), SQLITE_DONE);
  sqlite3_backup_finish(copy);
  close_database(file);
  assert_answers(db);
  assert_rows(db, "'behind'", "SELECT state FROM mview_list('measures')");
  run(db, "SELECT * FROM mview_refresh; SELECT * FROM mview_rebuild('labelled')");
  assert_answers(db);
  close_database(db);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(version_1_opens_with_its_history)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
