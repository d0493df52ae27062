/* Each kind of call meets each kind of fault at its Nth chance: at every N with MVIEW_SOAK, and
 * else at a few random ones. It must give the right answer or a clean error, and leave all or
 * nothing. An argument picks the calls by a pattern, and a second one is how many Ns to try. */
#include "mview.h"
#include "support/allocator.h"
#include "support/disk.h"
#include "support/sample.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct call {
  const char *name;
  const char *before; /* runs without a fault, and may begin a transaction */
  const char *sql;    /* NULL to load the extension */
  bool has_upkeep;    /* which may give up, so what it stores is not compared */
} call;

#define MANUAL "SELECT * FROM mview_list l, mview_alter(l.name, 'upkeep=manual');"
#define WRITES                                                                                     \
  SAMPLE_INSERT(30)                                                                                \
  "; UPDATE t SET v = 11 WHERE id = 21; DELETE FROM t WHERE id BETWEEN 25 AND "                    \
  "29;"
#define STALE MANUAL WRITES "INSERT INTO kinds VALUES ('d', 'more');"
#define RETIRE "SELECT * FROM mview_retire('t', " SAMPLE_RETIRABLE ");"
#define MIGRATED "CREATE UNIQUE INDEX by_note ON t(note);"
#define CREATE "(SELECT k, max(v), approx_count_distinct(note) FROM t GROUP BY k), time = ts"
#define ALONE "DROP TABLE ranked; DROP TABLE kept; DROP TABLE joined; DROP TABLE listed;"

static const call calls[] = {
    {"load", "", nullptr},
    {"create", "", "CREATE VIRTUAL TABLE made USING mview(" CREATE ")"},
    {"create_first", ALONE "DROP TABLE totals; BEGIN; INSERT INTO kinds VALUES ('z', 1)",
     "SELECT * FROM mview_create('made', 'SELECT count(*) FROM t', 'time=ts, shard_rows=2')"},
    {"create_snapshot", "",
     "SELECT * FROM mview_create('made', 'SELECT k FROM t UNION SELECT 1', 'snapshot=true')"},
    {"query_window", STALE, "SELECT * FROM totals(25, 615) WHERE k IN ('a', 'c')"},
    {"query_fill", STALE, "SELECT bucket, * FROM ranked(-120, 900, 120, 'linear')"},
    {"query_rows", STALE, "SELECT * FROM kept(25, 615)"},
    {"query_join", STALE, "SELECT bucket, * FROM joined(0, 900, '2m', 'previous')"},
    {"query_inner_loop", "", "SELECT * FROM kinds CROSS JOIN totals USING (k)"},
    {"query_snapshot", "", "SELECT * FROM listed"},
    {"query_history", RETIRE, "SELECT bucket, * FROM totals(60, 315, 60)"},
    {"inspect", ALONE RETIRE STALE,
     "SELECT * FROM mview_list, mview_describe('totals'), mview_explain('totals', 60, 315) "
     "LEFT JOIN mview_check('totals'), (SELECT count(*) FROM mview_shards('totals'))"},
    {"refresh", STALE, "SELECT * FROM mview_refresh"},
    {"refresh_in_transaction", STALE "BEGIN; DELETE FROM t WHERE id = 33",
     "SELECT * FROM mview_refresh('totals', 9)"},
    {"refresh_healing", ALONE MIGRATED "BEGIN; DELETE FROM t WHERE id = 33",
     "SELECT * FROM mview_refresh('totals')"},
    {"rebuild", RETIRE, "SELECT * FROM mview_rebuild('joined')"},
    {"alter", "", "SELECT * FROM mview_alter('kept', 'comment=x, min_lag=5m')"},
    {"rename", "", "ALTER TABLE kept RENAME TO moved"},
    {"retire", STALE, RETIRE},
    {"retire_in_transaction", ALONE "BEGIN; DELETE FROM t WHERE id = 33", RETIRE},
    {"upkeep", "", SAMPLE_INSERT(30), true},
    {"upkeep_at_commit", "BEGIN;" WRITES, "COMMIT", true},
    {"upkeep_in_wal", "PRAGMA journal_mode = WAL; SAVEPOINT s;" WRITES, "RELEASE s", true},
    {"upkeep_request", "BEGIN; INSERT INTO kinds VALUES ('z', 1)", SAMPLE_INSERT(3), true},
    {"drop", "", "SELECT * FROM mview_drop('joined')"},
    {"drop_last", ALONE "BEGIN; DELETE FROM t WHERE id = 33", "DROP TABLE totals"},
};

typedef enum fault {
  NO_FAULT,
  ONE_ALLOCATION,
  ALL_ALLOCATIONS,
  ONE_WRITE,
  DISK_FULL,
  PAGE_LIMIT,
  INTERRUPT,
  PROGRESS_HANDLER,
  FAULTS
} fault;

static const struct {
  const char *name;
  int code;
} faults[] = {{"no fault", SQLITE_OK},           {"one allocation", SQLITE_NOMEM},
              {"all allocations", SQLITE_NOMEM}, {"one write", SQLITE_IOERR},
              {"disk full", SQLITE_FULL},        {"page limit", SQLITE_FULL},
              {"interrupt", SQLITE_INTERRUPT},   {"progress handler", SQLITE_INTERRUPT}};

enum { OUTPUT_SIZE = 1 << 14 };

typedef struct trial {
  const call *call;
  fault fault;
  int64_t chance, steps;
  sqlite3 *db;
  int code;
  bool struck;
  char output[OUTPUT_SIZE], message[256];
  /* From the run without a fault. */
  char expected[OUTPUT_SIZE];
  char *committed, *before, *after;
} trial;

static const char *original, *prepared, *path;
static int64_t tries = 3;
static trial now;

static int on_progress(void *context) {
  trial *self = context;
  self->struck = self->steps++ >= self->chance;
  if (self->struck && self->fault == INTERRUPT)
    sqlite3_interrupt(self->db);
  return self->struck && self->fault == PROGRESS_HANDLER;
}

static void arm(trial *self) {
  self->struck = false;
  self->steps = 0;
  if (self->fault == ONE_ALLOCATION || self->fault == ALL_ALLOCATIONS)
    fail_allocation_after(self->chance, self->fault == ALL_ALLOCATIONS);
  else if (self->fault == ONE_WRITE || self->fault == DISK_FULL)
    fail_write_after(self->chance, self->fault == DISK_FULL,
                     self->fault == DISK_FULL ? SQLITE_FULL : SQLITE_IOERR_WRITE);
  else if (self->fault == PAGE_LIMIT)
    run(self->db, "PRAGMA max_page_count = %lld",
        query_integer(self->db, "PRAGMA page_count") + self->chance);
  else if (self->fault != NO_FAULT)
    sqlite3_progress_handler(self->db, 7, on_progress, self);
}

static void disarm(trial *self) {
  enum { AMPLE_PAGES = 80 };
  sqlite3_progress_handler(self->db, 0, nullptr, nullptr);
  if (self->fault == ONE_ALLOCATION || self->fault == ALL_ALLOCATIONS)
    self->struck = stop_failing_allocations();
  else if (self->fault == ONE_WRITE || self->fault == DISK_FULL)
    self->struck = stop_failing_writes();
  else if (self->fault == PAGE_LIMIT)
    self->struck =
        self->code != SQLITE_OK || (self->call->has_upkeep && self->chance < AMPLE_PAGES);
  (void)snprintf(self->message, sizeof self->message, "%s", sqlite3_errmsg(self->db));
  run(self->db, "PRAGMA max_page_count = 1000000");
}

static int collect(void *output, int count, char **values, char **names) {
  /* sqlite3_exec() passes NULL for a value that it lacked the memory to copy. */
  if (sqlite3_errcode(now.db) == SQLITE_NOMEM)
    return 0;
  for (int i = 0; i < count; i++) {
    size_t used = strlen(output);
    (void)snprintf((char *)output + used, OUTPUT_SIZE - used, "%s|", values[i] ? values[i] : "~");
  }
  return 0;
}

static char *contents(const trial *self) {
  bool stored = query_integer(self->db, "SELECT count(*) FROM sqlite_master "
                                        "WHERE name = '_mview_views'") &&
                !self->call->has_upkeep;
  return query_text(
      self->db,
      "SELECT (SELECT group_concat(id || ':' || v) FROM t), (SELECT group_concat(k) FROM kinds), "
      "(SELECT group_concat(name) FROM (SELECT name FROM sqlite_master ORDER BY 1)) %s",
      stored ? ", (SELECT count(*) FROM _mview_blocks), (SELECT group_concat(printf('%s %s %s %s', "
               "name, options, hex(root), hex(history))) FROM _mview_views)"
             : "");
}

/* What the call's `before` leaves to its own connection. */
static const char *transaction_of(const call *self) {
  const char *begin = strstr(self->before, "BEGIN;");
  begin = begin ? begin : strstr(self->before, "SAVEPOINT");
  return begin ? begin : self->before + strlen(self->before);
}

static void perform(trial *self) {
  copy_database(prepared, path);
  self->db = self->call->sql ? open_loaded(path) : open_plain(path);
  run(self->db, "PRAGMA cache_size = 5");
  if (self->fault == NO_FAULT)
    self->committed = contents(self);
  run(self->db, "%s", transaction_of(self->call));
  if (self->fault == NO_FAULT)
    self->before = contents(self);
  self->output[0] = 0;
  arm(self);
  self->code = self->call->sql
                   ? sqlite3_exec(self->db, self->call->sql, collect, self->output, nullptr)
                   : sqlite3_mview_init(self->db, nullptr, nullptr);
  /* When sqlite3_exec() itself lacks memory, and closing a virtual table's cursor then resets a
   * statement, it returns the code of its last step. The connection has the right one. */
  if (self->code == SQLITE_ROW)
    self->code = sqlite3_errcode(self->db);
  disarm(self);
  if (!self->call->sql)
    assert_int_equal(sqlite3_mview_init(self->db, nullptr, nullptr), SQLITE_OK);
}

static void judge(trial *self) {
  bool open = !sqlite3_get_autocommit(self->db);
  if (open)
    assert_true(*transaction_of(self->call));
  else
    assert_int_equal(sqlite3_txn_state(self->db, nullptr), SQLITE_TXN_NONE);
  char *found = contents(self);
  if (self->code == SQLITE_OK) {
    assert_string_equal(self->output, self->expected);
    assert_string_equal(found, self->after);
  } else {
    /* SQLite loses the code of some failures, in its schema loader and in ALTER TABLE. */
    if (self->code != SQLITE_ERROR)
      assert_int_equal(self->code & 0xff, faults[self->fault].code);
    assert_true(self->struck);
    /* After a failed RELEASE, SQLite is inside a transaction again, but an empty one. */
    bool kept = open && sqlite3_txn_state(self->db, nullptr) == SQLITE_TXN_WRITE;
    assert_int_equal(strncmp(self->output, self->expected, strlen(self->output)), 0);
    if (strcmp(found, self->after) != 0)
      assert_string_equal(found, kept ? self->before : self->committed);
  }
  sqlite3_free(found);
  if (open)
    run(self->db, "COMMIT");
  if (strstr(self->call->before, "UNIQUE"))
    run(self->db, "SELECT * FROM mview_refresh");
  assert_sample_sound(self->db);
  assert_rows(self->db, "'ok'", "PRAGMA quick_check");
}

/* Upkeep alone must not make a commit fail for want of pages. */
static int64_t pages_needed(const call *self) {
  copy_database(prepared, path);
  sqlite3 *db = open_plain(path);
  run(db, "%s", transaction_of(self));
  int64_t pages = query_integer(db, "PRAGMA page_count");
  run(db, "%s", self->sql);
  pages = query_integer(db, "PRAGMA page_count") - pages;
  close_database(db);
  return pages;
}

/* Returns whether the fault struck. */
static bool attempt(trial *self, int64_t chance) {
  int64_t memory = sqlite3_memory_used();
  self->chance = chance;
  perform(self);
  judge(self);
  close_database(self->db);
  if (self->fault == PAGE_LIMIT && self->call->has_upkeep && self->code != SQLITE_OK)
    assert_true(chance < pages_needed(self->call));
  assert_int_equal(sqlite3_memory_used(), memory);
  return self->struck;
}

static void sweep(trial *self) {
  uint64_t seed = (uint64_t)(self->call - calls) * FAULTS + self->fault;
  if (is_soaking()) {
    for (int64_t chance = 0; attempt(self, chance);)
      chance++;
    return;
  }
  for (int64_t chance = 0, stride = 1; attempt(self, chance); stride = 2 + 2 * chance / tries)
    chance += stride + random_below(&seed, 16 * stride / tries + 1);
}

static void survives_faults(void **state) {
  now = (trial){.call = *state};
  copy_database(original, prepared);
  sqlite3 *db = open_loaded(prepared);
  run(db, "%.*s", (int)(transaction_of(now.call) - now.call->before), now.call->before);
  close_database(db);
  perform(&now);
  assert_int_equal(now.code, SQLITE_OK);
  memcpy(now.expected, now.output, OUTPUT_SIZE);
  now.after = contents(&now);
  close_database(now.db);
  for (now.fault = NO_FAULT + 1; now.fault < FAULTS; now.fault++)
    sweep(&now);
}

static int tell_where(void **state) {
  if (now.fault != FAULTS)
    print_error("at %s, chance %lld: code %d, %s\n", faults[now.fault].name, (long long)now.chance,
                now.code, now.message);
  sqlite3_free(now.committed);
  sqlite3_free(now.before);
  sqlite3_free(now.after);
  return 0;
}

int main(int argc, char **argv) {
  install_failing_allocator();
  install_failing_disk();
  if (argc > 1)
    cmocka_set_test_filter(argv[1]);
  if (argc > 2)
    tries = strtol(argv[2], nullptr, 10);
  original = scratch_path("original.db");
  prepared = scratch_path("prepared.db");
  path = scratch_path("trial.db");
  sqlite3 *db = open_plain(original);
  run(db, "PRAGMA page_size = 512");
  close_database(db);
  create_sample(db = open_loaded(original));
  close_database(db);
  struct CMUnitTest tests[sizeof calls / sizeof *calls];
  for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
    tests[i] =
        (struct CMUnitTest){calls[i].name, survives_faults, nullptr, tell_where, (void *)&calls[i]};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
