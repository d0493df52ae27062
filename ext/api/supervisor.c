/* The supervisor's thread: when to run a round of engine/supervisor.h, and how to wait. */
#define _POSIX_C_SOURCE 200809L

#include "engine/supervisor.h"
#include "api/extension.h"
#include "base/now.h"
#include "mview.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum {
  DEFAULT_INTERVAL_MS = 100,
  /* While it waits to commit, a rollback journal's lock keeps everyone else out. */
  BUSY_WAIT_MS = 100,
  /* After a failure that is not a lock, so that it is not reported ten times a second. */
  FAILURE_WAIT_MS = 5000,
  /* SQLite's busy handler sleeps this long at most, so no waiting writer misses such a rest. */
  WRITER_POLL_MS = 100,
  MOST_WITHOUT_LONG_REST_MS = 400,
};

struct mview_supervisor {
  mv_round round;
  mview_supervisor_options options;
  sqlite3 *db;
  pthread_t thread;
  pthread_mutex_t lock;
  pthread_cond_t wake;
  bool stopping;     /* under the lock */
  int64_t last_turn; /* when it last gave way, or began a round */
  int64_t last_long_rest;
};

static int64_t milliseconds_now(void) {
  return mv_microseconds_now() / 1000;
}

/* Returns false, at once, if the supervisor is to stop. */
static bool rest(mview_supervisor *self, int64_t milliseconds) {
  int64_t end = milliseconds_now() + milliseconds + 1;
  struct timespec until = {(time_t)(end / 1000), (long)(end % 1000) * 1000000};
  pthread_mutex_lock(&self->lock);
  while (milliseconds > 0 && !self->stopping &&
         pthread_cond_timedwait(&self->wake, &self->lock, &until) == 0) {
  }
  bool going = !self->stopping;
  pthread_mutex_unlock(&self->lock);
  if (milliseconds >= WRITER_POLL_MS)
    self->last_long_rest = milliseconds_now();
  return going;
}

/* SQLite's own busy handler backs off, and would rarely find the gap between a busy writer's
 * transactions. */
static int wait_for_lock(void *self, int tries) {
  return tries < BUSY_WAIT_MS / 2 && rest(self, 1);
}

/* Resting for half the time that it worked leaves a writer that polls a fair chance at the lock,
 * and a long rest now and then makes it certain. */
static bool give_way(mv_round *round) {
  enum { LONGEST_MS = 50, MARGIN_MS = 10 };
  mview_supervisor *self = (mview_supervisor *)round;
  int64_t worked = (milliseconds_now() - self->last_turn) / 2;
  int64_t pause = worked < 1 ? 1 : worked > LONGEST_MS ? LONGEST_MS : worked;
  if (llabs(milliseconds_now() - self->last_long_rest) >= MOST_WITHOUT_LONG_REST_MS)
    pause = WRITER_POLL_MS + MARGIN_MS;
  bool going = rest(self, pause);
  self->last_turn = milliseconds_now();
  return going;
}

static void report(mv_round *round, const char *view, int64_t built, int64_t left,
                   const char *error) {
  const mview_supervisor_options *options = &((mview_supervisor *)round)->options;
  if (options->report)
    options->report(options->user, view, built, left, error);
}

/* Changes when another connection has committed. */
static int64_t data_version(mview_supervisor *self, mv_status *status) {
  mv_statement pragma =
      mv_prepare_text(self->round.connection->database, status, "PRAGMA main.data_version");
  int64_t version = mv_step(&pragma) ? mv_column_integer(&pragma, 0) : 0;
  mv_finish(&pragma);
  return version;
}

static void *supervise(void *context) {
  mview_supervisor *self = context;
  int64_t seen = -1;
  int64_t surveyed_at = 0;
  bool working = false;
  bool settled = false; /* a quiet round has found nothing to do */
  for (int64_t pause = 0; rest(self, pause);) {
    mv_status status = {};
    self->last_turn = milliseconds_now();
    self->round.surveys =
        !working || llabs(self->last_turn - surveyed_at) >= self->options.interval_ms;
    if (self->round.surveys) {
      int64_t version = data_version(self, &status);
      self->round.quiet = version == seen;
      settled &= self->round.quiet;
      seen = mv_ok(&status) ? version : -1;
      surveyed_at = self->last_turn;
    }
    working = !settled && mv_supervise(&self->round, &status);
    settled = self->round.surveys && self->round.quiet && !working && mv_ok(&status);
    pause = working ? 0 : self->options.interval_ms;
    int code = status.code & 0xff;
    if (code != SQLITE_OK && code != SQLITE_BUSY && code != SQLITE_LOCKED &&
        code != SQLITE_INTERRUPT) {
      report(&self->round, nullptr, 0, 0, mv_status_text(&status));
      pause = FAILURE_WAIT_MS;
    }
    mv_status_clear(&status);
  }
  return nullptr;
}

static void open_database(mview_supervisor *self, const char *path, mv_status *status) {
  int code = sqlite3_open_v2(path, &self->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI, nullptr);
  if (code != SQLITE_OK)
    mv_fail_sqlite(self->db, code, status);
  else if (!*sqlite3_db_filename(self->db, "main"))
    mv_fail(status, "a supervisor needs a database file, which its own connection can open");
  else if (sqlite3_db_readonly(self->db, "main"))
    mv_fail_code(status, SQLITE_READONLY, "the database is read-only");
  else
    sqlite3_busy_handler(self->db, wait_for_lock, self);
  self->round = (mv_round){mv_ok(status) ? mv_load(self->db, status) : nullptr,
                           .give_way = give_way, .report = report};
  if (mv_ok(status) && self->options.setup &&
      (code = self->options.setup(self->db, self->options.user)) != SQLITE_OK)
    mv_fail_code(status, code, "the supervisor's setup failed: %s", sqlite3_errstr(code));
  /* A file that is no database is better refused now than reported for ever. */
  if (mv_ok(status) && !mv_schema_epoch(self->round.connection->database, "main", status) &&
      (status->code & 0xff) == SQLITE_BUSY)
    mv_status_clear(status);
}

static void release(mview_supervisor *self) {
  sqlite3_close(self->db);
  pthread_cond_destroy(&self->wake);
  pthread_mutex_destroy(&self->lock);
  sqlite3_free(self);
}

int mview_supervisor_start(const char *path, const mview_supervisor_options *options,
                           mview_supervisor **supervisor, char **error) {
  mv_status status = {};
  mview_supervisor *self = nullptr;
  if (!path || !supervisor)
    mv_fail_code(&status, SQLITE_MISUSE, "a supervisor needs a path, and a place for its handle");
  else if (!sqlite3_threadsafe())
    mv_fail(&status, "a supervisor needs a SQLite that was built for threads");
  else
    self = mv_allocate(sizeof *self, &status);
  if (self) {
    pthread_mutex_init(&self->lock, nullptr);
    pthread_cond_init(&self->wake, nullptr);
    self->options = options ? *options : self->options;
    if (self->options.interval_ms <= 0)
      self->options.interval_ms = DEFAULT_INTERVAL_MS;
    open_database(self, path, &status);
    mv_status_prefix(&status, path);
    if (mv_ok(&status) && pthread_create(&self->thread, nullptr, supervise, self) != 0)
      mv_fail(&status, "no thread could be started for the supervisor");
    if (!mv_ok(&status))
      release(self);
  }
  if (supervisor)
    *supervisor = mv_ok(&status) ? self : nullptr;
  return mv_report_to_caller(error, &status);
}

void mview_supervisor_stop(mview_supervisor *self) {
  if (!self)
    return;
  pthread_mutex_lock(&self->lock);
  self->stopping = true;
  pthread_cond_signal(&self->wake);
  pthread_mutex_unlock(&self->lock);
  sqlite3_interrupt(self->db);
  pthread_join(self->thread, nullptr);
  release(self);
}
