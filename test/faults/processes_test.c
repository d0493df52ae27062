/* Processes that are killed at random moments, and processes that work at once. */
#include "mview.h"
#include "support/sample.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct shared {
  atomic_llong commits; /* that have been reported as done */
  atomic_int reads;
  atomic_bool started, stopping;
} shared;

static shared *board;
static const char *path;

/* The ledger counts the transactions, and the rows that they have left, retired ones included. */
static void create(const char *journal_mode) {
  sqlite3 *db = open_loaded(path = scratch_path("processes.db"));
  run(db, "PRAGMA journal_mode = %s", journal_mode);
  create_sample(db);
  run(db, "DROP TRIGGER keep;"
          "CREATE TRIGGER keep AFTER DELETE ON t BEGIN"
          "  INSERT INTO gone VALUES (old.id, old.ts, old.k, old.v, old.note); END;"
          "CREATE TABLE ledger AS SELECT 0 AS commits, count(*) AS rows FROM t");
  close_database(db);
  *board = (shared){};
}

static void write_some(sqlite3 *db, uint64_t *seed) {
  static const char *const inserts[] = {SAMPLE_INSERT(1), SAMPLE_INSERT(3), SAMPLE_INSERT(20)};
  run(db, "BEGIN IMMEDIATE; %s", RANDOM_PICK(seed, inserts));
  int64_t rows = sqlite3_changes64(db);
  int64_t id = query_integer(db, "SELECT max(id) FROM t") - random_below(seed, 25);
  if (random_chance(seed, 50))
    run(db, "UPDATE t SET v = %lld WHERE id = %lld", random_below(seed, 16), id - 3);
  if (random_chance(seed, 40)) {
    run(db, "DELETE FROM t WHERE id = %lld", id);
    rows -= sqlite3_changes64(db);
    run(db, "DELETE FROM gone WHERE changes() AND rowid = (SELECT max(rowid) FROM gone)");
  }
  if (random_chance(seed, 20))
    run(db, "UPDATE kinds SET label = 'label %lld' WHERE k = 'b'", random_below(seed, 2));
  run(db, "UPDATE ledger SET commits = commits + 1, rows = rows + %lld; COMMIT", rows);
  board->commits++;
}

static const char *const chores[] = {
    "SELECT * FROM mview_refresh", "SELECT * FROM mview_refresh(NULL, 2)",
    "SELECT * FROM mview_rebuild('totals')",
    "SELECT * FROM mview_retire('t', (SELECT max(ts) - 600 FROM t))"};

static void assert_whole(sqlite3 *db) {
  assert_same_rows(db, "SELECT sum(n) FROM totals", "SELECT rows FROM ledger");
  assert_sample_sound(db);
}

typedef void role(sqlite3 *db, uint64_t *seed);

/* The child plays its role until it is stopped, and aborts if an assertion fails. */
static pid_t start(role *play, bool loaded, uint64_t seed) {
  pid_t child = fork();
  assert_true(child >= 0);
  if (child)
    return child;
  setenv("CMOCKA_TEST_ABORT", "1", true);
  alarm(600);
  sqlite3 *db = loaded ? open_loaded(path) : open_plain(path);
  sqlite3_busy_timeout(db, 60000);
  run(db, "PRAGMA cache_size = 4");
  for (board->started = true; !board->stopping;)
    play(db, &seed);
  _exit(sqlite3_close(db));
}

static int ending_of(pid_t child) {
  int ending = 0;
  assert_int_equal(waitpid(child, &ending, 0), child);
  return ending;
}

static void do_anything(sqlite3 *db, uint64_t *seed) {
  if (random_chance(seed, 70))
    write_some(db, seed);
  else
    run(db, "%s", RANDOM_PICK(seed, chores));
}

static void a_kill_loses_nothing(void **state) {
  enum { KILLS_PER_FILE = 10 };
  uint64_t seed = 1;
  for (int kills = 0; kills < (is_soaking() ? 250 : KILLS_PER_FILE); kills++) {
    if (kills % KILLS_PER_FILE == 0)
      create(*state);
    bool loaded = random_chance(&seed, 85);
    board->started = false;
    pid_t child = start(loaded ? do_anything : write_some, loaded, random_next(&seed));
    while (!board->started)
      usleep(200);
    usleep((useconds_t)random_below(&seed, loaded ? 60000 : 5000));
    assert_int_equal(kill(child, SIGKILL), 0);
    assert_int_equal(WTERMSIG(ending_of(child)), SIGKILL);
    sqlite3 *db = open_loaded(path);
    int64_t commits = query_integer(db, "SELECT commits FROM ledger");
    assert_in_range(commits, board->commits, board->commits + 1);
    board->commits = commits;
    assert_whole(db);
    assert_rows(db, "'ok'", "PRAGMA integrity_check");
    close_database(db);
  }
}

static void write_and_pause(sqlite3 *db, uint64_t *seed) {
  write_some(db, seed);
  usleep(3000);
}

static void read_a_snapshot(sqlite3 *db, uint64_t *seed) {
  run(db, "BEGIN");
  assert_sample_exact(db);
  run(db, "COMMIT");
  board->reads++;
  usleep(1000);
}

static void do_a_chore(sqlite3 *db, uint64_t *seed) {
  run(db, "BEGIN IMMEDIATE; %s; COMMIT", RANDOM_PICK(seed, chores));
  usleep(20000);
}

static void count_errors(void *errors, const char *view, sqlite3_int64 built, sqlite3_int64 left,
                         const char *error) {
  if (error)
    print_error("%s: %s\n", view ? view : "database", error);
  *(int *)errors += error != nullptr;
}

static void each_read_equals_its_snapshot(void **state) {
  create(*state);
  pid_t children[] = {start(write_and_pause, true, 1), start(write_and_pause, false, 2),
                      start(read_a_snapshot, true, 3), start(read_a_snapshot, true, 4),
                      start(do_a_chore, true, 5)};
  int errors = 0;
  mview_supervisor *supervisor = nullptr;
  mview_supervisor_options options = {.interval_ms = 2, .report = count_errors, .user = &errors};
  int code = mview_supervisor_start(path, &options, &supervisor, nullptr);
  int enough = is_soaking() ? 1500 : 60;
  while ((board->commits < enough || board->reads < enough) && !waitpid(-1, nullptr, WNOHANG))
    usleep(2000);
  board->stopping = true;
  mview_supervisor_stop(supervisor);
  for (size_t i = 0; i < sizeof children / sizeof *children; i++)
    assert_int_equal(ending_of(children[i]), 0);
  assert_int_equal(code, SQLITE_OK);
  assert_int_equal(errors, 0);
  sqlite3 *db = open_loaded(path);
  assert_int_equal(query_integer(db, "SELECT commits FROM ledger"), board->commits);
  assert_whole(db);
  assert_partials_used(db, "totals");
  close_database(db);
}

#define IN_MODE(test, mode) {#test " in " mode, test, nullptr, nullptr, mode}

int main(int argc, char **argv) {
  board = mmap(nullptr, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (argc > 1)
    cmocka_set_test_filter(argv[1]);
  const struct CMUnitTest tests[] = {
      IN_MODE(a_kill_loses_nothing, "wal"),
      IN_MODE(a_kill_loses_nothing, "delete"),
      IN_MODE(each_read_equals_its_snapshot, "wal"),
      IN_MODE(each_read_equals_its_snapshot, "delete"),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
