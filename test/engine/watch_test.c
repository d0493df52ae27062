#include "engine/watch.h"
#include "store/catalog_table.h"
#include "support/plain.h"

/* A watch on the table t and the SQL view v, as they are now. */
static mv_watch watch_of(plain *on) {
  const mv_table **sources = MV_NEW(&on->arena, const mv_table *, 2, &on->status);
  sources[0] = mv_table_describe(on->database, "main", "t", &on->arena, &on->status);
  sources[1] = mv_table_describe(on->database, "main", "v", &on->arena, &on->status);
  return (mv_watch){on->database, "main", 1, sources, 2};
}

static void install(plain *on) {
  mv_watch watch = watch_of(on);
  assert_true(mv_watch_install(&watch, &on->status));
  assert_true(mv_watch_changed(&watch, &on->status));
  assert_true(mv_watch_reset(&watch, &on->status));
  assert_null(mv_watch_inspect(&watch, &on->arena, &on->status));
}

static void any_write_changes_a_watch(void **state) {
  static const char *const writes[] = {"INSERT INTO t VALUES (1)", "UPDATE t SET a = 2",
                                       "DELETE FROM t", "DELETE FROM _mview_watches"};
  plain *on = *state;
  run(on->db, "CREATE TABLE t(a); CREATE VIEW v AS SELECT a FROM t");
  install(on);
  mv_watch watch = watch_of(on);
  for (size_t i = 0; i < MV_COUNT(writes); i++) {
    run(on->db, "BEGIN; %s; ROLLBACK", writes[i]);
    assert_false(mv_watch_changed(&watch, &on->status));
    run(on->db, "%s", writes[i]);
    assert_true(mv_watch_changed(&watch, &on->status));
    assert_true(mv_watch_reset(&watch, &on->status));
  }
  assert_true(mv_watch_remove(&watch, &on->status));
  assert_rows(on->db, "0", "SELECT count(*) FROM sqlite_master WHERE name GLOB '_mview_w1*'");
}

static void changed_sources_are_a_problem(void **state) {
  static const char *const changes[] = {
      "ALTER TABLE t ADD COLUMN b", "DROP VIEW v; CREATE VIEW v AS SELECT -a FROM t", "VACUUM",
      "DROP TABLE t; CREATE TABLE t(a, b)", "DROP TABLE _mview_watches"};
  plain *on = *state;
  run(on->db, "CREATE TABLE t(a); CREATE VIEW v AS SELECT a FROM t");
  for (size_t i = 0; i < MV_COUNT(changes); i++) {
    install(on);
    run(on->db, "%s", changes[i]);
    mv_watch watch = watch_of(on);
    assert_non_null(mv_watch_inspect(&watch, &on->arena, &on->status));
    assert_good(on);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      PLAIN_TEST(any_write_changes_a_watch),
      PLAIN_TEST(changed_sources_are_a_problem),
  };
  return cmocka_run_group_tests_name("watch", tests, nullptr, nullptr);
}
