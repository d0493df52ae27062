/* Running the supervisor until a signal comes, and printing what it does. */
#include "arguments.h"
#include "commands.h"
#include "report.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { NAP_MS = 50 };

/* Two threads add events. Each event's row is made on a connection that holds no database, so
 * printing never waits for a lock or meets the main connection's interruption. */
typedef struct watcher {
  const cli_run *run;
  pthread_mutex_t lock;
  cli_run printer;
  cli_report events;
} watcher;

static void add_event(watcher *self, const void *view, const void *event, const char *counts) {
  pthread_mutex_lock(&self->lock);
  char *sql =
      cli_allocated(sqlite3_mprintf("WITH event(time, name, event, shards_built, shards_left) AS"
                                    " (VALUES (datetime('now'), %Q, %Q, %s)) SELECT * FROM event",
                                    view, event, counts));
  sqlite3_stmt *row = nullptr;
  if (sqlite3_prepare_v2(self->printer.db, sql, -1, &row, nullptr) == SQLITE_OK &&
      sqlite3_step(row) == SQLITE_ROW)
    cli_report_row(&self->events, row);
  sqlite3_finalize(row);
  sqlite3_free(sql);
  pthread_mutex_unlock(&self->lock);
}

static void on_report(void *user, const char *view, sqlite3_int64 built, sqlite3_int64 left,
                      const char *error) {
  char counts[48];
  if (error)
    cli_print_error(error);
  else if (built)
    add_event(user, view, "refreshed",
              sqlite3_snprintf(sizeof counts, counts, "%lld, %lld", built, left));
}

static int on_setup(sqlite3 *db, void *user) {
  const watcher *self = user;
  return cli_load_extension(self->run, db, nullptr);
}

static void tune(cli_run *run, watcher *self, const char *workload) {
  sqlite3_stmt *statement = cli_prepare_tuning(run, workload);
  cli_execute(run, "BEGIN IMMEDIATE");
  while (cli_step(run, statement))
    add_event(self, sqlite3_column_text(statement, 0), sqlite3_column_text(statement, 1),
              "NULL, NULL");
  sqlite3_finalize(statement);
  cli_execute(run, "COMMIT");
}

static void wait_for_signal(cli_run *run, watcher *self, const char *workload) {
  sqlite3_int64 interval_ms = cli_duration_option(run, CLI_EVERY, "1h");
  sqlite3_int64 due_ms = 0;
  run->ends_by_signal = true;
  for (bool first = true; cli_ok(run) && !cli_stop_signal(); first = false) {
    if (run->options[CLI_TUNE] && due_ms <= 0) {
      tune(run, self, workload);
      due_ms = interval_ms;
      /* A bad option shows in the first round. Later, upkeep matters more than one lost round. */
      if (!first || run->exit_code == CLI_BUSY || cli_stop_signal())
        cli_recover(run);
    }
    due_ms -= sqlite3_sleep(NAP_MS);
  }
}

void cli_watch(cli_run *run) {
  if (!run->options[CLI_TUNE] && (run->count || run->options[CLI_EVERY] ||
                                  run->options[CLI_BUDGET] || run->options[CLI_COOLDOWN]))
    cli_fail(run, CLI_USAGE, "a workload, --every, --budget and --cooldown need --tune");
  if (sqlite3_db_readonly(run->db, "main"))
    cli_fail(run, CLI_FAILED, "%s is read-only", run->path);
  char *workload = cli_ok(run) && run->count ? cli_read_file(run, run->arguments[0]) : nullptr;
  watcher self = {.run = run, .lock = PTHREAD_MUTEX_INITIALIZER, .printer = *run};
  self.events = (cli_report){.run = &self.printer, .live = true};
  sqlite3_open(":memory:", &self.printer.db);
  mview_supervisor_options options = {.setup = on_setup, .report = on_report, .user = &self};
  mview_supervisor *supervisor = nullptr;
  char *error = nullptr;
  if (cli_ok(run) && mview_supervisor_start(run->path, &options, &supervisor, &error) != SQLITE_OK)
    cli_fail(run, CLI_FAILED, "%s", error ? error : "cannot start the supervisor");
  wait_for_signal(run, &self, workload);
  mview_supervisor_stop(supervisor);
  cli_report_end(&self.events, nullptr);
  sqlite3_close(self.printer.db);
  sqlite3_free(error);
  free(workload);
}
