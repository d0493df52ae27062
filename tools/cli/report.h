/* Rows on standard output, as a table, as CSV or as a JSON array of objects. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "cli.h"

typedef struct cli_column {
  char *name;
  int width;
  bool has_text; /* other columns line up on the right */
} cli_column;

/* Start one as {run}. Rows are held back, up to a limit, so that a table can fit its columns to
 * them and a command that fails prints nothing. */
typedef struct cli_report {
  cli_run *run;
  bool live; /* print each row at once, and in JSON as an object to a line */
  cli_column *columns;
  int column_count;
  sqlite3_value **held;
  size_t held_rows, printed_rows;
  bool started;
} cli_report;

static inline bool cli_prints_table(const cli_run *run) {
  return !run->options[CLI_CSV] && !run->options[CLI_JSON];
}

/* Adds the statement's current row. All statements of a report have the same columns. */
void cli_report_row(cli_report *report, sqlite3_stmt *statement);

/* Adds all the rows of a statement, and finalizes it. */
void cli_report_rows(cli_report *report, sqlite3_stmt *statement);

/* Prints what is held, unless the run has failed, and releases the report. Returns the number of
 * rows. `none`, unless it is NULL, is what a table without rows says instead. */
size_t cli_report_end(cli_report *report, const char *none);

/* A report of one statement. */
size_t cli_show(cli_run *run, sqlite3_stmt *statement, const char *none);

/* The same for a statement that writes: it waits for the lock, and prints once it has committed. */
size_t cli_change(cli_run *run, sqlite3_stmt *statement, const char *none);

/* Prints the current row for people, as a line "name: value" for each column and an empty line. */
void cli_print_fields(sqlite3_stmt *statement);

#endif
