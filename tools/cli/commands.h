/* The commands. Each has a line in the table in main.c, and is called with the database open and
 * a valid number of arguments. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli.h"

/* inspect.c */
void cli_list(cli_run *run);
void cli_describe(cli_run *run);
void cli_shards(cli_run *run);
void cli_check(cli_run *run);

/* manage.c */
void cli_create(cli_run *run);
void cli_alter(cli_run *run);
void cli_rebuild(cli_run *run);
void cli_retire(cli_run *run);
void cli_drop(cli_run *run);
void cli_uninstall(cli_run *run);

/* tune.c */
void cli_advise(cli_run *run);
void cli_tune(cli_run *run);

/* Tunes for a workload, or for the saved history if that is NULL. Gives the statement to run. */
sqlite3_stmt *cli_prepare_tuning(cli_run *run, const char *workload);

/* Each in a file of its name. */
void cli_explain(cli_run *run);
void cli_export(cli_run *run);
void cli_query(cli_run *run);
void cli_refresh(cli_run *run);
void cli_watch(cli_run *run);

#endif
