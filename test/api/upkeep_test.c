/* Upkeep at commit: that it keeps up, at a bounded cost, and that the writer cannot tell. */
#include "support/disk.h"
#include "support/events.h"

#include <string.h>

/* seen(x) is x, and counts the rows that a view with it reads. */
static void count_call(sqlite3_context *call, int argc, sqlite3_value **argv) {
  ++*(int *)sqlite3_user_data(call);
  sqlite3_result_value(call, argv[0]);
}

static void create_counted_view(sqlite3 *db, int *seen, int shard_rows) {
  sqlite3_create_function(db, "seen", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS,
                          seen, count_call, nullptr, nullptr);
  run(db,
      "CREATE VIRTUAL TABLE m USING mview((SELECT k, count(*), sum(seen(v)) FROM e GROUP BY k), "
      "time = ts, shard_rows = %d)",
      shard_rows);
}

static void stays_within_two_shards_of_the_tail(void **state) {
  const events *self = *state;
  create_events_view(self->db, "m", "");
  sqlite3 *writer = open_loaded(self->path);
  uint64_t seed = 1;
  for (int i = 0; i < 200; i++) {
    add_events(writer, random_chance(&seed, 90) ? 1 : 1 + (int)random_below(&seed, 150));
    assert_in_range(raw_rows(self->db, "m"), 0, 20);
  }
  close_database(writer);
  assert_events_view(self->db, "m", "e");
}

static void one_commit_does_bounded_work_on_a_backlog(void **state) {
  const events *self = *state;
  int seen = 0;
  create_counted_view(self->db, &seen, 1000);
  add_events(self->plain, 40000);
  add_events(self->db, 1);
  assert_in_range(seen, 1000, 9000);
  for (int i = 0; i < 300; i++) {
    seen = 0;
    add_events(self->db, 1);
    assert_in_range(seen, 0, 9000);
  }
  assert_in_range(raw_rows(self->db, "m"), 0, 2000);
  assert_events_view(self->db, "m", "e");
}

static void a_hot_shard_is_not_built_at_every_update(void **state) {
  const events *self = *state;
  int seen = 0;
  add_events(self->db, 500);
  create_counted_view(self->db, &seen, 100);
  run(self->db, "UPDATE e SET v = v + 1 WHERE id = 150");
  assert_shards(self->db, "m", "MMMMM");
  seen = 0;
  for (int i = 0; i < 300; i++)
    run(self->db, "UPDATE e SET v = v + 1 WHERE id = %d", 101 + i % 100);
  assert_in_range(seen, 100, 600);
  for (int i = 0; i < 100; i++)
    add_events(self->db, 1);
  assert_shards(self->db, "m", "MMMMMM");
  assert_events_view(self->db, "m", "e");
}

static void follows_views_that_are_created_altered_and_dropped(void **state) {
  const events *self = *state;
  create_events_view(self->db, "a", "upkeep=manual");
  add_events(self->db, 20);
  assert_shards(self->db, "a", "T");
  create_events_view(self->db, "b", "");
  add_events(self->db, 10);
  assert_shards(self->db, "b", "MMM");
  run(self->db, "SELECT * FROM mview_alter('a', 'upkeep=auto')");
  add_events(self->db, 1);
  assert_shards(self->db, "a", "MMMT");
  run(self->db, "BEGIN");
  add_events(self->db, 9);
  run(self->db, "DROP TABLE a");
  add_events(self->db, 10);
  run(self->db, "COMMIT");
  assert_shards(self->db, "b", "MMMMM");
}

static void leaves_recent_shards_alone_for_min_lag(void **state) {
  const events *self = *state;
  create_events_view(self->db, "m", "min_lag=150s");
  add_events(self->db, 50);
  assert_shards(self->db, "m", "MMMUU");
  for (int i = 0; i < 20; i++)
    add_events(self->db, 1);
  assert_shards(self->db, "m", "MMMMMUU");
  run(self->db, "SELECT * FROM mview_refresh('m')");
  assert_shards(self->db, "m", "MMMMMMM");
}

static void a_rolling_window_keeps_its_size(void **state) {
  const events *self = *state;
  create_events_view(self->db, "m", "");
  int64_t pages = 0;
  for (int round = 0; round < 600; round++) {
    add_events(self->db, 13);
    run(self->db, "DELETE FROM e WHERE id <= (SELECT max(id) - 400 FROM e)");
    if (round == 150)
      pages = query_integer(self->db, "PRAGMA page_count");
  }
  assert_in_range(query_integer(self->db, "PRAGMA page_count"), 1, pages + 3);
  assert_in_range(query_integer(self->db, "SELECT shards FROM mview_list"), 38, 90);
  assert_in_range(query_integer(self->db, "SELECT count(*) FROM _mview_shards"), 38, 90);
  assert_events_view(self->db, "m", "e");
}

static void thinned_shards_are_merged(void **state) {
  const events *self = *state;
  add_events(self->db, 400);
  create_events_view(self->db, "m", "");
  run(self->db, "DELETE FROM e WHERE id %% 10");
  assert_in_range(query_integer(self->db, "SELECT shards FROM mview_list"), 4, 8);
  assert_int_equal(raw_rows(self->db, "m"), 0);
  assert_events_view(self->db, "m", "e");
}

static void keeps_changes_and_the_last_rowid(void **state) {
  const events *self = *state;
  static const char *const frames[][2] = {
      {"", ""}, {"BEGIN", "COMMIT"}, {"SAVEPOINT s", "RELEASE s"}};
  create_events_view(self->db, "m", "");
  for (int i = 0; i < 3; i++) {
    run(self->db, "%s", frames[i][0]);
    add_events(self->db, 30);
    run(self->db, "%s", frames[i][1]);
    assert_rows(self->db, "30|1", "SELECT changes(), last_insert_rowid() = max(id) FROM e");
    assert_int_equal(raw_rows(self->db, "m"), 0);
  }
  run(self->db, "BEGIN; UPDATE e SET v = 0; DELETE FROM e WHERE 0; COMMIT");
  assert_rows(self->db, "0|90", "SELECT changes(), last_insert_rowid()");
  assert_int_equal(raw_rows(self->db, "m"), 0);
}

typedef struct hooks {
  int commits, rollbacks, rows;
  bool refuses;
} hooks;

static int on_commit(void *self) {
  ((hooks *)self)->commits++;
  return ((hooks *)self)->refuses;
}

static void on_rollback(void *self) {
  ((hooks *)self)->rollbacks++;
}

static void on_update(void *self, int verb, const char *schema, const char *table,
                      sqlite3_int64 rowid) {
  ((hooks *)self)->rows += strncmp(table, "_mview_", 7) != 0;
}

static void leaves_the_hooks_to_the_application(void **state) {
  const events *self = *state;
  hooks seen = {};
  create_events_view(self->db, "m", "");
  sqlite3_commit_hook(self->db, on_commit, &seen);
  sqlite3_rollback_hook(self->db, on_rollback, &seen);
  sqlite3_update_hook(self->db, on_update, &seen);
  add_events(self->db, 30);
  assert_true(seen.commits == 1 && seen.rollbacks == 0 && seen.rows == 30);
  seen.refuses = true;
  assert_error(self->db, "constraint", "INSERT INTO e(ts, k, v) SELECT ts, k, v FROM e");
  assert_true(seen.commits == 2 && seen.rollbacks == 1);
  assert_shards(self->db, "m", "MMM");
  assert_events_view(self->db, "m", "e");
}

typedef struct rule {
  int action, verdict;
  const char *name; /* of a table or a column */
} rule;

static int authorize(void *context, int action, const char *table, const char *column,
                     const char *schema, const char *trigger) {
  const rule *self = context;
  const char *name = action == SQLITE_READ ? column : table;
  return action == self->action && !trigger && (!self->name || strcmp(name, self->name) == 0)
             ? self->verdict
             : SQLITE_OK;
}

static void an_authorizer_neither_fails_a_write_nor_spoils_the_view(void **state) {
  const events *self = *state;
  static const rule rules[] = {{SQLITE_DELETE, SQLITE_DENY},
                               {SQLITE_UPDATE, SQLITE_DENY},
                               {SQLITE_PRAGMA, SQLITE_DENY},
                               {SQLITE_FUNCTION, SQLITE_DENY},
                               {SQLITE_INSERT, SQLITE_DENY, "_mview_blocks"},
                               {SQLITE_READ, SQLITE_DENY, "v"},
                               {SQLITE_READ, SQLITE_IGNORE, "v"},
                               {SQLITE_READ, SQLITE_IGNORE, "id"}};
  create_events_view(self->db, "m", "");
  for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
    sqlite3 *writer = open_loaded(self->path);
    sqlite3_set_authorizer(writer, authorize, (void *)&rules[i]);
    run(writer, "BEGIN");
    for (int j = 0; j < 25; j++)
      run(writer, "INSERT INTO e(ts, k, v) VALUES (%d, 1, 5)", j);
    run(writer, "COMMIT");
    close_database(writer);
    assert_events_view(self->db, "m", "e");
  }
  assert_rows(self->db, "200", "SELECT n FROM m");
  run(self->db, "SELECT * FROM mview_refresh");
  sqlite3_set_authorizer(self->db, authorize, (void *)&rules[6]);
  assert_rows(self->db, "200|NULL", "SELECT n, s FROM m");
  sqlite3_set_authorizer(self->db, authorize, (void *)&rules[7]);
  assert_rows(self->db, "200|1000", "SELECT n, s FROM m");
}

static void a_failing_expression_holds_up_nothing_else(void **state) {
  const events *self = *state;
  run(self->db, "CREATE VIRTUAL TABLE a USING mview((SELECT sum(abs(v)) FROM e), shard_rows = 10)");
  create_events_view(self->db, "m", "");
  run(self->db, "BEGIN; INSERT INTO e VALUES (1, 0, 9, -9223372036854775808)");
  add_events(self->db, 29);
  run(self->db, "COMMIT");
  assert_shards(self->db, "m", "MMM");
  assert_error(self->db, "overflow", "SELECT * FROM a");
}

static void a_commit_can_be_tried_again(void **state) {
  const events *self = *state;
  create_events_view(self->db, "m", "");
  run(self->db, "PRAGMA foreign_keys = ON;"
                "CREATE TABLE child(id REFERENCES e DEFERRABLE INITIALLY DEFERRED);"
                "BEGIN; INSERT INTO child VALUES (25)");
  add_events(self->db, 20);
  assert_error(self->db, "FOREIGN KEY", "COMMIT");
  add_events(self->db, 10);
  run(self->plain, "BEGIN; SELECT * FROM e");
  assert_error(self->db, "locked", "COMMIT");
  run(self->db, "UPDATE e SET v = -1 WHERE id = 3");
  add_events(self->db, 10);
  run(self->plain, "COMMIT");
  run(self->db, "COMMIT");
  assert_int_equal(sqlite3_changes(self->db), 10);
  assert_in_range(raw_rows(self->db, "m"), 0, 10);
  assert_rows(self->plain, "40", "SELECT count(*) FROM e");
  assert_events_view(self->db, "m", "e");
}

static void sees_only_what_savepoints_keep(void **state) {
  const events *self = *state;
  create_events_view(self->db, "m", "");
  run(self->db, "BEGIN; SAVEPOINT s");
  add_events(self->db, 55);
  run(self->db, "SELECT * FROM mview_refresh; ROLLBACK TO s");
  add_events(self->db, 25);
  run(self->db, "RELEASE s; COMMIT");
  assert_shards(self->db, "m", "MMT");
  assert_events_view(self->db, "m", "e");
}

static void serves_each_written_schema_and_locks_no_other(void **state) {
  const events *self = *state;
  create_events_view(self->db, "m", "");
  run(self->db, "ATTACH %Q AS other; CREATE TABLE other.e AS SELECT * FROM main.e;",
      scratch_path("other.db"));
  create_events_view(self->db, "other.m", "");
  add_events(self->db, 20);
  run(self->db, "CREATE TABLE temp.e AS SELECT * FROM main.e WHERE 0");
  create_events_view(self->db, "temp.m", "");
  run(self->plain, "BEGIN IMMEDIATE");
  run(self->db, "BEGIN; INSERT INTO other.e SELECT * FROM main.e;"
                "INSERT INTO temp.e SELECT * FROM main.e LIMIT 15; COMMIT");
  assert_int_equal(sqlite3_changes(self->db), 15);
  run(self->plain, "COMMIT");
  assert_shards(self->db, "other.m", "MM");
  assert_shards(self->db, "temp.m", "MT");
  run(self->db, "DETACH other; INSERT INTO main.e(ts, k, v) SELECT ts, k, v FROM main.e");
  assert_shards(self->db, "main.m", "MMMM");
}

#define BULKY "SELECT hex(zeroblob(2000)) || id AS x FROM e"

static void gives_up_where_only_it_would_pass_the_page_limit(void **state) {
  const events *self = *state;
  run(self->db, "CREATE VIRTUAL TABLE m USING mview((" BULKY "), shard_rows = 10)");
  run(self->db, "PRAGMA max_page_count = %lld", query_integer(self->db, "PRAGMA page_count") + 25);
  for (int i = 0; i < 10; i++)
    add_events(self->db, 100);
  assert_same_rows(self->db, "SELECT * FROM m ORDER BY 1", BULKY " ORDER BY 1");
  assert_rows(self->db, "0", "SELECT count(*) FROM _mview_blocks WHERE length(data) > 9999");
}

static void stands_back_after_filling_the_disk(void **state) {
  const events *self = *state;
  run(self->db, "CREATE VIRTUAL TABLE m USING mview((" BULKY "), shard_rows = 10)");
  limit_disk((query_integer(self->db, "PRAGMA page_count") + 8) * 4096);
  int failures = 0;
  for (int i = 0; i < 100; i++)
    failures += sqlite3_exec(self->db, "INSERT INTO e(v) VALUES (1), (2), (3), (4), (5), (6)",
                             nullptr, nullptr, nullptr) != SQLITE_OK;
  assert_true(stop_failing_writes());
  assert_in_range(failures, 1, 7);
  assert_int_equal(query_integer(self->db, "SELECT count(*) FROM m"), 6 * (100 - failures));
}

int main(void) {
  install_failing_disk();
  const struct CMUnitTest tests[] = {
      EVENTS_TEST(stays_within_two_shards_of_the_tail),
      EVENTS_TEST(one_commit_does_bounded_work_on_a_backlog),
      EVENTS_TEST(a_hot_shard_is_not_built_at_every_update),
      EVENTS_TEST(follows_views_that_are_created_altered_and_dropped),
      EVENTS_TEST(leaves_recent_shards_alone_for_min_lag),
      EVENTS_TEST(a_rolling_window_keeps_its_size),
      EVENTS_TEST(thinned_shards_are_merged),
      EVENTS_TEST(keeps_changes_and_the_last_rowid),
      EVENTS_TEST(leaves_the_hooks_to_the_application),
      EVENTS_TEST(an_authorizer_neither_fails_a_write_nor_spoils_the_view),
      EVENTS_TEST(a_failing_expression_holds_up_nothing_else),
      EVENTS_TEST(a_commit_can_be_tried_again),
      EVENTS_TEST(sees_only_what_savepoints_keep),
      EVENTS_TEST(serves_each_written_schema_and_locks_no_other),
      EVENTS_TEST(gives_up_where_only_it_would_pass_the_page_limit),
      EVENTS_TEST(stands_back_after_filling_the_disk),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
