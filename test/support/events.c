#include "support/events.h"

int events_set_up(void **state) {
  static events self;
  self.path = scratch_path("events.db");
  self.db = open_loaded(self.path);
  self.plain = open_plain(self.path);
  run(self.db, "CREATE TABLE e(id INTEGER PRIMARY KEY, ts, k, v)");
  *state = &self;
  return 0;
}

int events_tear_down(void **state) {
  const events *self = *state;
  return sqlite3_close(self->db) | sqlite3_close(self->plain);
}

void create_events_view(sqlite3 *db, const char *name, const char *options) {
  run(db,
      "SELECT * FROM mview_create(%Q, 'SELECT k, count(*) n, sum(v) s FROM e GROUP BY k', "
      "'time=ts, time_bucket=1m, shard_rows=10%s%q')",
      name, *options ? ", " : "", options);
}

void add_events(sqlite3 *db, int count) {
  run(db,
      "WITH RECURSIVE s(n) AS (SELECT coalesce(max(id), 0) FROM e UNION ALL SELECT n + 1 FROM s "
      "LIMIT %d) INSERT INTO e(ts, k, v) SELECT n * 10, n %% 3, n FROM s",
      count);
}

void assert_events_view(sqlite3 *db, const char *view, const char *table) {
  char *sql = sqlite3_mprintf("SELECT * FROM %s", view);
  char *oracle = sqlite3_mprintf("SELECT k, count(*), sum(v) FROM %s GROUP BY k", table);
  assert_same_rows(db, sql, oracle);
  sqlite3_free(sql);
  sqlite3_free(oracle);
  assert_rows(db, "", "SELECT * FROM mview_check(%Q)", view);
}

void assert_shards(sqlite3 *db, const char *view, const char *letters) {
  char *expected = sqlite3_mprintf("'%s'", letters);
  assert_rows(db, expected,
              "SELECT upper(group_concat(substr(state, 1, 1), '')) FROM mview_shards(%Q)", view);
  sqlite3_free(expected);
}

int64_t raw_rows(sqlite3 *db, const char *view) {
  return query_integer(db, "SELECT total(rows) FROM mview_explain(%Q) WHERE piece = 'raw'", view);
}
