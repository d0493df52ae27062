#include "support/sample.h"

#include <stdio.h>
#include <stdlib.h>

#define TIMED "time = ts, time_bucket = 60, shard_rows = 2"

/* Each SELECT takes the name of its table. */
static const struct {
  const char *name, *select, *options;
} views[] = {
    {"totals",
     "SELECT k, count(*) n, sum(v) s, min(note) m, count(DISTINCT v) d FROM %s GROUP BY k", TIMED},
    {"ranked", "SELECT upper(k) u, avg(v) + 1 a FROM %s GROUP BY u HAVING count(*) > 1 ORDER BY a",
     TIMED},
    {"kept", "SELECT id, note FROM %s WHERE v > 9", TIMED},
    {"joined", "SELECT label, sum(v) s FROM %s JOIN kinds USING (k) GROUP BY label", TIMED},
    {"listed", "SELECT label, rank() OVER (ORDER BY k) r FROM kinds", "snapshot = true"},
};

void create_sample(sqlite3 *db) {
  run(db,
      "CREATE TABLE t(id INTEGER PRIMARY KEY, ts, k TEXT, v, note);"
      "CREATE TABLE gone AS SELECT * FROM t;"
      "CREATE TRIGGER keep AFTER DELETE ON t WHEN old.ts < " SAMPLE_RETIRABLE " BEGIN"
      "  INSERT INTO gone VALUES (old.id, old.ts, old.k, old.v, old.note); END;"
      "CREATE VIEW whole AS SELECT * FROM t UNION ALL SELECT * FROM gone;"
      "CREATE TABLE kinds(k TEXT PRIMARY KEY, label);"
      "INSERT INTO kinds VALUES ('a', 'first'), ('b', 'rest'), ('c', 'rest');" SAMPLE_INSERT(40));
  for (size_t i = 0; i < sizeof views / sizeof *views; i++)
    run(db, "CREATE VIRTUAL TABLE %s USING mview((%z), %s)", views[i].name,
        sqlite3_mprintf(views[i].select, "t"), views[i].options);
}

void assert_sample_exact(sqlite3 *db) {
  for (size_t i = 0; i < sizeof views / sizeof *views; i++) {
    if (!query_integer(db, "SELECT count(*) FROM sqlite_master WHERE name = %Q", views[i].name))
      continue;
    char *sql = sqlite3_mprintf("SELECT * FROM %s ORDER BY 1, 2", views[i].name);
    char *oracle = sqlite3_mprintf("SELECT * FROM (%z) ORDER BY 1, 2",
                                   sqlite3_mprintf(views[i].select, "whole"));
    assert_same_rows(db, sql, oracle);
    sqlite3_free(sql);
    sqlite3_free(oracle);
  }
}

void assert_sample_sound(sqlite3 *db) {
  assert_sample_exact(db);
  assert_rows(db, "", "SELECT c.* FROM mview_list l, mview_check(l.name) c");
}

void copy_database(const char *from, const char *to) {
  static const char *const endings[] = {"", "-journal", "-wal", "-shm"};
  char bytes[4096];
  for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
    (void)remove(sqlite3_snprintf(sizeof bytes, bytes, "%s%s", to, endings[i]));
  FILE *source = fopen(from, "rb");
  FILE *target = fopen(to, "wb");
  assert_true(source && target);
  for (size_t size = sizeof bytes; size == sizeof bytes;) {
    size = fread(bytes, 1, sizeof bytes, source);
    assert_int_equal(fwrite(bytes, 1, size, target), size);
  }
  assert_int_equal(fclose(source), 0);
  assert_int_equal(fclose(target), 0);
}

bool is_soaking(void) {
  return getenv("MVIEW_SOAK") != nullptr;
}
