/* What the commands of the mview tool share: their arguments, a connection, and a carried failure.
 *
 * The first failure is printed and sticks. After it, the functions that run SQL do nothing, so a
 * command checks only where it has to decide something. Formats are sqlite3_mprintf's. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "mview.h"

#include <stddef.h>

#define CLI_COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum { CLI_FAILED = 1, CLI_USAGE = 2, CLI_PROBLEMS = 3, CLI_BUSY = 4, CLI_SIGNAL_BASE = 128 };

/* In the order of the table in arguments.c. Every command takes those before CLI_WHY. */
typedef enum cli_option {
  CLI_CSV,
  CLI_JSON,
  CLI_TIMEOUT,
  CLI_LOAD,
  CLI_HELP,
  CLI_VERSION,
  CLI_WHY,
  CLI_TUNE,
  CLI_EVERY,
  CLI_BUDGET,
  CLI_COOLDOWN,
  CLI_SOURCE,
  CLI_OPTIONS
} cli_option;

typedef struct cli_run {
  const char *path;
  char **arguments; /* those after the command's name, with NULL after the last */
  int count;
  const char *options[CLI_OPTIONS]; /* NULL if absent, and "" for one that takes no value */
  int timeout_ms;
  sqlite3 *db;
  int exit_code;
  bool ends_by_signal; /* so a signal earns no message */
  bool line_drawn;     /* a progress bar is on the terminal's last line */
} cli_run;

static inline bool cli_ok(const cli_run *run) {
  return run->exit_code == 0;
}

void cli_print_error(const char *message);

/* Returns false. */
bool cli_fail(cli_run *run, int exit_code, const char *format, ...);

/* Fails with the connection's last error. */
bool cli_fail_sql(cli_run *run);

/* Rolls back and forgets a failure, so that the command can go on. Returns its exit code. */
int cli_recover(cli_run *run);

void cli_clear_line(cli_run *run);

/* Returns its argument, and ends the program if that is NULL. */
void *cli_allocated(void *memory);

/* The signal that asked the program to stop, or 0. It also interrupts the running statement. */
int cli_stop_signal(void);

/* Opens the database, which must exist. Closing rolls back what a failure left open. */
bool cli_open(cli_run *run, bool writes);
void cli_close(cli_run *run);

/* Loads the extension that --load names, if any. The message is SQLite's to free. */
int cli_load_extension(const cli_run *run, sqlite3 *db, char **error);

/* NULL on failure. */
sqlite3_stmt *cli_prepare(cli_run *run, const char *format, ...);

/* Whether there is another row. */
bool cli_step(cli_run *run, sqlite3_stmt *statement);

bool cli_execute(cli_run *run, const char *format, ...);

/* The first column of the first row, or NULL. Release with sqlite3_free(). */
char *cli_select_text(cli_run *run, const char *format, ...);

typedef struct cli_names {
  char **names;
  size_t count;
} cli_names;

void cli_add_name(cli_names *names, const void *name);

/* The command's arguments or, if it has none, the names of all views. */
cli_names cli_view_names(cli_run *run);

void cli_names_free(cli_names *names);

#endif
