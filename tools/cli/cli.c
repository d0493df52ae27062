#include "cli.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT(text, format)                                                                       \
  va_list arguments;                                                                               \
  va_start(arguments, format);                                                                     \
  char *(text) = cli_allocated(sqlite3_vmprintf(format, arguments));                               \
  va_end(arguments)

void *cli_allocated(void *memory) {
  if (memory)
    return memory;
  fputs("mview: out of memory\n", stderr);
  exit(CLI_FAILED);
}

void cli_clear_line(cli_run *run) {
  if (run->line_drawn)
    fputs("\r\033[K", stderr);
  run->line_drawn = false;
}

void cli_print_error(const char *message) {
  static const char prefix[] = "mview: ";
  fprintf(stderr, "%s%s\n", strncmp(message, prefix, strlen(prefix)) == 0 ? "" : prefix, message);
}

bool cli_fail(cli_run *run, int exit_code, const char *format, ...) {
  if (!cli_ok(run))
    return false;
  FORMAT(message, format);
  fflush(stdout);
  cli_clear_line(run);
  cli_print_error(message);
  sqlite3_free(message);
  run->exit_code = exit_code;
  return false;
}

bool cli_fail_sql(cli_run *run) {
  int code = sqlite3_errcode(run->db);
  if (cli_stop_signal() && run->ends_by_signal) {
    run->exit_code = CLI_SIGNAL_BASE + cli_stop_signal();
    return false;
  }
  if (cli_stop_signal())
    return cli_fail(run, CLI_SIGNAL_BASE + cli_stop_signal(),
                    "interrupted; what was committed before is kept");
  if (code == SQLITE_BUSY)
    return cli_fail(run, CLI_BUSY, "%s is locked by another program; try again, or raise --timeout",
                    run->path);
  return cli_fail(run, CLI_FAILED, "%s", sqlite3_errmsg(run->db));
}

int cli_recover(cli_run *run) {
  int exit_code = run->exit_code;
  run->exit_code = 0;
  if (!sqlite3_get_autocommit(run->db))
    sqlite3_exec(run->db, "ROLLBACK", nullptr, nullptr, nullptr);
  return exit_code;
}

static _Atomic int stop_signal;
static sqlite3 *_Atomic interruptible;

static void on_signal(int number) {
  stop_signal = number;
  sqlite3 *db = interruptible;
  if (db)
    sqlite3_interrupt(db); /* NOLINT(bugprone-signal-handler): it only sets a flag */
}

int cli_stop_signal(void) {
  return stop_signal;
}

/* A second signal ends the program at once, which SQLite's journal makes safe too. */
static void catch_signals(sqlite3 *db) {
  interruptible = db;
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND};
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

int cli_load_extension(const cli_run *run, sqlite3 *db, char **error) {
  if (!run->options[CLI_LOAD])
    return SQLITE_OK;
  sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 1, nullptr);
  int code = sqlite3_load_extension(db, run->options[CLI_LOAD], nullptr, error);
  sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, nullptr);
  return code;
}

static bool open_file(cli_run *run) {
  /* SQLite opens a write-protected file for reading, and without the CREATE flag makes none. */
  int code = sqlite3_open_v2(run->path, &run->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI, nullptr);
  if (code != SQLITE_OK) {
    int cause = sqlite3_system_errno(run->db);
    return cli_fail(run, CLI_FAILED, "cannot open %s: %s", run->path,
                    cause ? strerror(cause) : sqlite3_errmsg(run->db));
  }
  const char *file = sqlite3_db_filename(run->db, "main");
  if (!file || !*file)
    return cli_fail(run, CLI_FAILED, "'%s' is not the path of a database file", run->path);
  sqlite3_busy_timeout(run->db, run->timeout_ms);
  code = sqlite3_exec(run->db, "SELECT 1 FROM sqlite_master LIMIT 0", nullptr, nullptr, nullptr);
  if (code == SQLITE_OK)
    return true;
  if (code == SQLITE_BUSY)
    return cli_fail_sql(run);
  return cli_fail(run, CLI_FAILED, "cannot read %s: %s%s", run->path, sqlite3_errmsg(run->db),
                  code == SQLITE_READONLY || code == SQLITE_CANTOPEN
                      ? "; if nothing writes to it, name it as 'file:PATH?immutable=1'"
                      : "");
}

bool cli_open(cli_run *run, bool writes) {
  if (!open_file(run))
    return false;
  catch_signals(run->db);
  char *error = nullptr;
  if (cli_load_extension(run, run->db, &error) != SQLITE_OK ||
      sqlite3_mview_init(run->db, &error, nullptr) != SQLITE_OK)
    cli_fail(run, CLI_FAILED, "%s", error ? error : sqlite3_errmsg(run->db));
  sqlite3_free(error);
  /* A command that reads sees one state of the database throughout. */
  return cli_execute(run, writes ? "" : "PRAGMA query_only = ON; BEGIN");
}

void cli_close(cli_run *run) {
  interruptible = nullptr;
  sqlite3_close(run->db);
  run->db = nullptr;
}

static bool may_go_on(cli_run *run) {
  return cli_ok(run) && (!cli_stop_signal() || cli_fail_sql(run));
}

sqlite3_stmt *cli_prepare(cli_run *run, const char *format, ...) {
  FORMAT(sql, format);
  sqlite3_stmt *statement = nullptr;
  if (may_go_on(run) && sqlite3_prepare_v2(run->db, sql, -1, &statement, nullptr) != SQLITE_OK)
    cli_fail_sql(run);
  sqlite3_free(sql);
  return statement;
}

bool cli_step(cli_run *run, sqlite3_stmt *statement) {
  if (!may_go_on(run))
    return false;
  int code = sqlite3_step(statement);
  return code == SQLITE_ROW || (code != SQLITE_DONE && cli_fail_sql(run));
}

bool cli_execute(cli_run *run, const char *format, ...) {
  FORMAT(sql, format);
  if (may_go_on(run) && sqlite3_exec(run->db, sql, nullptr, nullptr, nullptr) != SQLITE_OK)
    cli_fail_sql(run);
  sqlite3_free(sql);
  return cli_ok(run);
}

static char *copy(const void *text) {
  return text ? cli_allocated(sqlite3_mprintf("%s", text)) : nullptr;
}

char *cli_select_text(cli_run *run, const char *format, ...) {
  FORMAT(sql, format);
  sqlite3_stmt *statement = cli_prepare(run, "%z", sql);
  char *text = cli_step(run, statement) ? copy(sqlite3_column_text(statement, 0)) : nullptr;
  sqlite3_finalize(statement);
  return text;
}

void cli_add_name(cli_names *names, const void *name) {
  names->names = cli_allocated(realloc(names->names, (names->count + 1) * sizeof(char *)));
  names->names[names->count++] = copy(name);
}

cli_names cli_view_names(cli_run *run) {
  cli_names names = {};
  for (int i = 0; i < run->count; i++)
    cli_add_name(&names, run->arguments[i]);
  if (names.count)
    return names;
  sqlite3_stmt *statement = cli_prepare(run, "SELECT name FROM mview_list");
  while (cli_step(run, statement))
    cli_add_name(&names, sqlite3_column_text(statement, 0));
  sqlite3_finalize(statement);
  return names;
}

void cli_names_free(cli_names *names) {
  for (size_t i = 0; i < names->count; i++)
    sqlite3_free(names->names[i]);
  free(names->names);
  *names = (cli_names){};
}
