/* The command line: options, and arguments that stand for SQL values or files. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "cli.h"

/* Takes the options out of `words`, which ends in NULL, and leaves the rest as the arguments. */
bool cli_read_options(cli_run *run, char **words);

/* Both take a set of bits, 1 << option, that adds to the options which every command takes. */
bool cli_check_options(cli_run *run, const char *command, unsigned accepted);
void cli_print_options(unsigned accepted);

/* The value of an option as a length of time such as `30s`, in milliseconds. */
sqlite3_int64 cli_duration_option(cli_run *run, cli_option option, const char *otherwise);

/* Binds a number as a number, the word NULL as NULL, and anything else as text. */
void cli_bind(sqlite3_stmt *statement, int parameter, const char *argument);

/* Binds an end of a window. One that is absent, empty, `-` or NULL is open. */
void cli_bind_bound(cli_run *run, sqlite3_stmt *statement, int parameter, const char *argument);

/* The text of a file, or of standard input for `-`. NULL on failure; release with free(). */
char *cli_read_file(cli_run *run, const char *path);

/* The argument, or standard input for `-`. NULL on failure; release with free(). */
char *cli_read_sql(cli_run *run, const char *argument);

#endif
