#include "support/shared_file.h"

#include <string.h>

#define TOTALS "SELECT k, count(*) AS n, sum(v) AS total FROM t"

shared_file shared_file_open(const char *shape) {
  const char *path = scratch_path("shared.db");
  shared_file file = {path, open_loaded(path), open_plain(path)};
  run(file.plain,
      "CREATE TABLE t%s; WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n "
      "WHERE i < 40) INSERT INTO t(ts, k, v, u) SELECT i * 10, char(97 + i %% 3), i * i, i FROM n",
      shape);
  run(file.loaded, "CREATE VIRTUAL TABLE m USING mview((" TOTALS " GROUP BY k), time = ts, "
                   "time_bucket = '1m', shard_rows = 4)");
  assert_view_trusted(file.loaded);
  return file;
}

void shared_file_close(shared_file *file) {
  close_database(file->loaded);
  close_database(file->plain);
}

void assert_view_exact(sqlite3 *db) {
  assert_same_rows(db, "SELECT * FROM m", TOTALS " GROUP BY k");
  assert_same_rows(db, "SELECT * FROM m(35, 333)",
                   TOTALS " WHERE ts >= 35 AND ts < 333 GROUP BY k");
}

void assert_view_trusted(sqlite3 *db) {
  assert_view_exact(db);
  assert_rows(db, "NULL", "SELECT problem FROM mview_list('m')");
  assert_partials_used(db, "m");
  assert_rows(db, "", "SELECT * FROM mview_check('m')");
}

void assert_view_heals(sqlite3 *db, const char *fragment) {
  assert_view_exact(db);
  char *listed = query_text(db, "SELECT state, problem FROM mview_list('m')");
  if (!strstr(listed, "'broken'") || !strstr(listed, fragment))
    fail_msg("expected: 'broken'|...%s...\n     got: %s", fragment, listed);
  sqlite3_free(listed);
  run(db, "SELECT * FROM mview_refresh('m')");
  assert_rows(db, "'fresh'", "SELECT state FROM mview_list('m')");
  assert_view_trusted(db);
}
