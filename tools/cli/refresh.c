/* Refreshing in short transactions, so that an interruption loses little and writers get a turn. */
#include "commands.h"
#include "report.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

/* SQLite's busy handler tries again at least every 100 ms, so no waiting writer misses a pause. */
enum { STEP_MS = 100, WORK_BETWEEN_PAUSES_MS = 400, PAUSE_MS = 110, BAR_WIDTH = 30 };

typedef struct progress {
  sqlite3_int64 built, left;
} progress;

static sqlite3_int64 now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (sqlite3_int64)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void draw_bar(cli_run *run, size_t view, size_t views, progress done) {
  sqlite3_int64 all = done.built + done.left;
  int filled = all ? (int)(done.built * BAR_WIDTH / all) : BAR_WIDTH;
  fprintf(stderr, "\r\033[Kview %zu of %zu [%.*s%*s] %lld of %lld shards", view + 1, views, filled,
          "##############################", BAR_WIDTH - filled, "", done.built, all);
  run->line_drawn = true;
}

static progress refresh_step(cli_run *run, const char *name, sqlite3_int64 shards) {
  progress step = {};
  sqlite3_stmt *statement = cli_prepare(
      run, "SELECT shards_built, shards_left FROM mview_refresh(%Q, %lld)", name, shards);
  cli_execute(run, "BEGIN IMMEDIATE");
  while (cli_step(run, statement))
    step = (progress){sqlite3_column_int64(statement, 0), sqlite3_column_int64(statement, 1)};
  sqlite3_finalize(statement);
  cli_execute(run, "COMMIT");
  return step;
}

static progress refresh_view(cli_run *run, const cli_names *views, size_t view,
                             sqlite3_int64 *paused_at) {
  progress done = {};
  for (sqlite3_int64 shards = 1;;) {
    if (now_ms() - *paused_at >= WORK_BETWEEN_PAUSES_MS) {
      sqlite3_sleep(PAUSE_MS);
      *paused_at = now_ms();
    }
    sqlite3_int64 start = now_ms();
    progress step = refresh_step(run, views->names[view], shards);
    done = (progress){done.built + step.built, step.left};
    if (!cli_ok(run) || !step.built || !step.left)
      return done;
    if (isatty(STDERR_FILENO))
      draw_bar(run, view, views->count, done);
    sqlite3_int64 took = now_ms() - start;
    shards = took < STEP_MS / 2 ? 2 * step.built : step.built * STEP_MS / took + 1;
  }
}

void cli_refresh(cli_run *run) {
  cli_names views = cli_view_names(run);
  cli_report report = {.run = run};
  sqlite3_int64 paused_at = now_ms();
  int failure = 0;
  for (size_t i = 0; i < views.count && cli_ok(run); i++) {
    progress done = refresh_view(run, &views, i, &paused_at);
    cli_report_rows(&report,
                    cli_prepare(run, "SELECT %Q AS name, %lld AS shards_built, %lld AS shards_left",
                                views.names[i], done.built, done.left));
    /* One broken view does not hold up the others. */
    if (run->exit_code == CLI_FAILED)
      failure = cli_recover(run);
  }
  cli_clear_line(run);
  cli_report_end(&report, failure ? nullptr : "No views.");
  if (cli_ok(run))
    run->exit_code = failure;
  cli_names_free(&views);
}
