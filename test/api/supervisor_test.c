/* The supervisor, beside a writer that lacks the extension. */
#include "mview.h"
#include "support/events.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { PATIENCE_MS = 60000 };

typedef struct watcher {
  mview_supervisor *supervisor;
  atomic_int reports, errors;
  atomic_bool pauses; /* in each report */
  char error[200];    /* the first */
} watcher;

static void note(void *user, const char *view, sqlite3_int64 built, sqlite3_int64 left,
                 const char *error) {
  watcher *self = user;
  if (error && !self->errors)
    (void)snprintf(self->error, sizeof self->error, "%s: %s", view ? view : "", error);
  self->errors += error != nullptr;
  self->reports += error == nullptr;
  while (self->pauses)
    usleep(500);
}

static void twice(sqlite3_context *call, int argc, sqlite3_value **argv) {
  sqlite3_result_int64(call, 2 * sqlite3_value_int64(argv[0]));
}

static int set_up_connection(sqlite3 *db, void *user) {
  sqlite3_exec(db, "PRAGMA synchronous = OFF", nullptr, nullptr, nullptr);
  return sqlite3_create_function(db, "twice", 1,
                                 SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, nullptr,
                                 twice, nullptr, nullptr);
}

static watcher seen;

static void start(const events *on, bool pauses) {
  seen = (watcher){.pauses = pauses};
  sqlite3_busy_timeout(on->db, PATIENCE_MS);
  sqlite3_busy_timeout(on->plain, PATIENCE_MS);
  mview_supervisor_options options = {2, set_up_connection, note, &seen};
  assert_int_equal(mview_supervisor_start(on->path, &options, &seen.supervisor, nullptr),
                   SQLITE_OK);
}

static void stop(void) {
  seen.pauses = false;
  mview_supervisor_stop(seen.supervisor);
  seen.supervisor = nullptr;
}

static int stop_and_tear_down(void **state) {
  stop();
  return events_tear_down(state);
}

#define AWAIT(condition)                                                                           \
  for (int waited = 0; !(condition); waited += 2) {                                                \
    assert_true(waited < PATIENCE_MS);                                                             \
    usleep(2000);                                                                                  \
  }

static void catches_up_with_a_plain_writer(void **state) {
  const events *self = *state;
  create_events_view(self->db, "m", "");
  start(self, false);
  for (int i = 0; i < 60; i++) {
    add_events(self->plain, 7);
    run(self->plain, "UPDATE e SET v = -v WHERE id = %d", 3 * i);
    usleep(500);
  }
  AWAIT(raw_rows(self->db, "m") == 0);
  assert_events_view(self->db, "m", "e");
  assert_int_equal(seen.errors, 0);
}

static void builds_the_newest_shards_first(void **state) {
  const events *self = *state;
  add_events(self->plain, 6000);
  create_events_view(self->db, "m", "with_data=deferred");
  start(self, true);
  AWAIT(seen.reports);
  assert_rows(self->db, "1|600",
              "SELECT min(shard) > 300 AND count(*) = 601 - min(shard), max(shard) "
              "FROM mview_shards('m') WHERE state = 'materialized'");
  seen.pauses = false;
  AWAIT(raw_rows(self->db, "m") == 0);
  assert_events_view(self->db, "m", "e");
}

static void waits_out_a_locked_database(void **state) {
  const events *self = *state;
  create_events_view(self->db, "m", "");
  run(self->plain, "BEGIN EXCLUSIVE");
  add_events(self->plain, 50);
  start(self, false);
  usleep(250000);
  run(self->plain, "COMMIT; BEGIN; SELECT count(*) FROM e");
  usleep(250000);
  run(self->plain, "COMMIT");
  AWAIT(raw_rows(self->db, "m") == 0);
  assert_int_equal(seen.errors, 0);
}

static void minds_min_lag_and_manual_views(void **state) {
  const events *self = *state;
  create_events_view(self->db, "a", "upkeep=manual");
  create_events_view(self->db, "b", "min_lag=150s");
  create_events_view(self->db, "c", "");
  add_events(self->plain, 50);
  start(self, false);
  AWAIT(raw_rows(self->db, "c") == 0 && raw_rows(self->db, "b") <= 20);
  stop();
  assert_shards(self->db, "a", "T");
  assert_shards(self->db, "b", "MMMUU");
}

static void heals_after_a_migration_and_after_damage(void **state) {
  const events *self = *state;
  add_events(self->plain, 200);
  create_events_view(self->db, "m", "");
  start(self, false);
  run(self->plain, "BEGIN IMMEDIATE; CREATE TABLE n(id INTEGER PRIMARY KEY, ts, k, v, more);"
                   "INSERT INTO n SELECT id, ts, k, v + 1, 0 FROM e; DROP TABLE e;"
                   "ALTER TABLE n RENAME TO e; COMMIT");
  AWAIT(raw_rows(self->db, "m") == 0);
  stop();
  assert_events_view(self->db, "m", "e");
  run(self->plain, "UPDATE _mview_blocks SET data = x'00'; UPDATE e SET v = 0 WHERE id = 5");
  start(self, false);
  AWAIT(query_integer(self->db, "SELECT state = 'fresh' FROM mview_list"));
  assert_events_view(self->db, "m", "e");
}

static void renews_snapshots_and_uses_the_setup(void **state) {
  const events *self = *state;
  set_up_connection(self->db, nullptr);
  run(self->db, "CREATE VIRTUAL TABLE s USING mview((SELECT twice(v) FROM e UNION SELECT -1),"
                "snapshot = true)");
  add_events(self->plain, 2);
  assert_rows(self->db, "'behind'", "SELECT state FROM mview_list");
  start(self, false);
  AWAIT(query_integer(self->db, "SELECT state = 'fresh' FROM mview_list"));
  assert_rows(self->db, "-1;0;2", "SELECT * FROM s");
  assert_int_equal(seen.errors, 0);
}

static void reports_a_broken_view_and_serves_the_others(void **state) {
  const events *self = *state;
  run(self->db, "CREATE TABLE lost(x); CREATE VIRTUAL TABLE a USING mview((SELECT x FROM lost));"
                "DROP TABLE lost");
  create_events_view(self->db, "m", "");
  add_events(self->plain, 50);
  start(self, false);
  AWAIT(raw_rows(self->db, "m") == 0);
  stop();
  assert_true(strncmp(seen.error, "a: ", 3) == 0 && strstr(seen.error, "lost"));
}

static void stops_in_the_middle_of_its_work(void **state) {
  const events *self = *state;
  create_events_view(self->db, "m", "");
  add_events(self->plain, 20000);
  for (int i = 0; i < 5; i++) {
    start(self, false);
    usleep((useconds_t)i * 2000);
    stop();
    assert_int_equal(seen.errors, 0);
  }
  assert_true(raw_rows(self->db, "m") > 0);
  assert_events_view(self->db, "m", "e");
}

static void assert_refused(const char *path, const char *fragment) {
  mview_supervisor *supervisor = nullptr;
  char *error = nullptr;
  assert_int_not_equal(mview_supervisor_start(path, nullptr, &supervisor, &error), SQLITE_OK);
  assert_null(supervisor);
  if (!strstr(error, fragment))
    fail_msg("%s", error);
  sqlite3_free(error);
}

static void refuses_what_is_no_writable_database(void **state) {
  const events *self = *state;
  const char *path = scratch_path("notes.txt");
  assert_refused(nullptr, "needs a path");
  assert_refused(":memory:", "needs a database file");
  assert_refused(path, "unable to open");
  assert_int_not_equal(access(path, F_OK), 0);
  FILE *file = fopen(path, "w");
  assert_true(fprintf(file, "%500s", "text") > 0 && fclose(file) == 0);
  assert_refused(path, "not a database");
  char uri[300];
  assert_refused(sqlite3_snprintf(sizeof uri, uri, "file:%s?mode=ro", self->path), "read-only");
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, events_set_up, stop_and_tear_down)

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(catches_up_with_a_plain_writer),
      TEST(builds_the_newest_shards_first),
      TEST(waits_out_a_locked_database),
      TEST(minds_min_lag_and_manual_views),
      TEST(heals_after_a_migration_and_after_damage),
      TEST(renews_snapshots_and_uses_the_setup),
      TEST(reports_a_broken_view_and_serves_the_others),
      TEST(stops_in_the_middle_of_its_work),
      TEST(refuses_what_is_no_writable_database),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
