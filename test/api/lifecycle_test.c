/* The options that decide what is materialized, and the functions that manage and show a view. */
#include "support/events.h"

#define LISTED "SELECT state, progress, shards, stale_shards FROM mview_list('m')"

static void deferred_data_is_built_newest_first_in_bounded_steps(void **state) {
  const events *self = *state;
  add_events(self->db, 50);
  create_events_view(self->db, "m", "with_data=deferred");
  assert_rows(self->db, "'behind'|0.0|5|5", LISTED);
  assert_events_view(self->db, "m", "e");
  assert_rows(self->db, "'m'|0|5", "SELECT * FROM mview_refresh('m', 0)");
  assert_rows(self->db, "'m'|2|3", "SELECT * FROM mview_refresh('m', 2)");
  assert_shards(self->db, "m", "UUUMM");
  assert_rows(self->db, "'behind'|0.4|5|3", LISTED);
  add_events(self->plain, 15);
  assert_rows(self->db, "'m'|3|2", "SELECT * FROM mview_refresh('m', 3)");
  assert_shards(self->db, "m", "UUMMMMM");
  assert_error(self->db, "max_shards", "SELECT * FROM mview_refresh('m', -1)");
  add_events(self->db, 1);
  assert_rows(self->db, "'fresh'|1.0|7|0", LISTED);
  assert_events_view(self->db, "m", "e");
}

static void with_no_data_waits_for_a_rebuild(void **state) {
  const events *self = *state;
  add_events(self->db, 25);
  create_events_view(self->db, "m", "with_data=false");
  add_events(self->db, 20);
  run(self->db, "UPDATE e SET v = 0 WHERE id = 1");
  assert_rows(self->db, "'m'|0|0", "SELECT * FROM mview_refresh('m')");
  assert_shards(self->db, "m", "UUUMM");
  assert_events_view(self->db, "m", "e");
  assert_rows(self->db, "'m'|5|0", "SELECT * FROM mview_rebuild('m')");
  assert_rows(self->db, "'fresh'|1.0|5|0", LISTED);
}

static void materialized_only_leaves_out_what_was_never_built(void **state) {
  const events *self = *state;
  add_events(self->db, 30);
  create_events_view(self->db, "m", "materialized_only=true, with_data=deferred, upkeep=manual");
  assert_rows(self->db, "", "SELECT * FROM m");
  run(self->db, "SELECT * FROM mview_refresh('m', 2)");
  add_events(self->db, 5);
  run(self->db, "UPDATE e SET v = 1000 WHERE id = 15");
  assert_same_rows(self->db, "SELECT * FROM m(NULL, 245)",
                   "SELECT k, count(*), sum(v) FROM e WHERE id BETWEEN 11 AND 25 GROUP BY k");
  assert_rows(self->db, "20", "SELECT sum(n) FROM m");
  run(self->db, "SELECT * FROM mview_alter('m', 'materialized_only=false')");
  assert_events_view(self->db, "m", "e");
}

static void refreshing_one_view_does_not_freshen_another(void **state) {
  const events *self = *state;
  add_events(self->db, 30);
  create_events_view(self->db, "a", "upkeep=manual");
  create_events_view(self->db, "m", "upkeep=manual");
  run(self->db, "UPDATE e SET v = 0 WHERE id = 15");
  add_events(self->db, 3);
  assert_rows(self->db, "'a'|2|0", "SELECT * FROM mview_refresh('a')");
  assert_shards(self->db, "m", "MCMT");
  assert_rows(self->db, "'behind'|0.5|4|2", LISTED);
  assert_events_view(self->db, "m", "e");
  assert_rows(self->db, "'a'|0|0;'m'|2|0", "SELECT * FROM mview_refresh");
}

static void altered_options_last_and_others_are_refused(void **state) {
  const events *self = *state;
  create_events_view(self->db, "m", "comment=first, upkeep=manual");
  run(self->db, "SELECT * FROM mview_alter('m', %Q)", "comment='it''s, (so)', min_lag=5m");
  run(self->db, "SELECT * FROM mview_alter('m', 'upkeep=auto, rewrite=false')");
  run(self->db, "BEGIN; SELECT * FROM mview_alter('m', 'comment=undone'); ROLLBACK");
  assert_error(self->db, "time_bucket",
               "SELECT * FROM mview_alter('m', 'min_lag=1, time_bucket=1d')");
  assert_error(self->db, "auto", "SELECT * FROM mview_alter('m', 'upkeep=sometimes')");
  assert_error(self->db, "no such view", "SELECT * FROM mview_alter('x', 'upkeep=auto')");
  sqlite3 *other = open_loaded(self->path);
  assert_rows(other, "1|1|1|0",
              "SELECT instr(options, %Q) > 0, options LIKE '%%min_lag%%5m%%', "
              "options LIKE '%%rewrite%%false%%', instr(options, 'manual') FROM mview_list",
              "'it''s, (so)'");
  close_database(other);
}

static void describes_columns_and_shards(void **state) {
  const events *self = *state;
  add_events(self->db, 20);
  create_events_view(self->db, "m", "");
  add_events(self->plain, 4);
  run(self->plain, "DELETE FROM e WHERE id = 11");
  assert_rows(self->db, "'k'|NULL;'n'|'count(*)';'s'|'sum(v) with its count'",
              "SELECT name, partials FROM mview_describe('m')");
  assert_rows(self->db,
              "1|1|10|0|90|10|'materialized';2|12|20|NULL|NULL|9|'changed';"
              "3|21|24|NULL|NULL|4|'tail'",
              "SELECT * FROM mview_shards('m')");
  assert_rows(self->db, "'m'|'e'|'aggregate'|1|NULL",
              "SELECT name, base, kind, bytes > 0, problem FROM mview_list");
}

static void calls_that_write_are_refused_in_stored_sql_and_in_writes(void **state) {
  const events *self = *state;
  create_events_view(self->db, "m", "");
  run(self->db, "CREATE VIEW trap AS SELECT * FROM mview_drop('m')");
  assert_error(self->db, "unsafe use", "SELECT * FROM trap");
  assert_error(self->db, "SELECT of its own", "INSERT INTO e(v) SELECT name FROM mview_drop('m')");
  run(self->db, "PRAGMA query_only = ON");
  assert_error(self->db, "readonly", "SELECT * FROM mview_rebuild('m')");
  assert_rows(self->db, "'fresh'|1.0|0|0", LISTED);
}

static void the_last_drop_takes_the_triggers(void **state) {
  const events *self = *state;
  add_events(self->db, 30);
  create_events_view(self->db, "a", "");
  create_events_view(self->db, "m", "");
  run(self->db, "SELECT * FROM mview_drop('a'); UPDATE e SET v = 0 WHERE id = 1");
  assert_events_view(self->db, "m", "e");
  run(self->db, "SELECT * FROM mview_drop('m')");
  assert_rows(self->db, "'e'", "SELECT name FROM sqlite_master WHERE tbl_name = 'e'");
  assert_rows(self->db, "0", "SELECT count(*) FROM _mview_blocks WHERE data NOT NULL");
  add_events(self->db, 30);
  create_events_view(self->db, "m", "");
  assert_shards(self->db, "m", "MMMMMM");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      EVENTS_TEST(deferred_data_is_built_newest_first_in_bounded_steps),
      EVENTS_TEST(with_no_data_waits_for_a_rebuild),
      EVENTS_TEST(materialized_only_leaves_out_what_was_never_built),
      EVENTS_TEST(refreshing_one_view_does_not_freshen_another),
      EVENTS_TEST(altered_options_last_and_others_are_refused),
      EVENTS_TEST(describes_columns_and_shards),
      EVENTS_TEST(calls_that_write_are_refused_in_stored_sql_and_in_writes),
      EVENTS_TEST(the_last_drop_takes_the_triggers),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
