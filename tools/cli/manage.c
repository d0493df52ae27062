/* Commands that create, change and remove views, each in one transaction. */
#include "arguments.h"
#include "commands.h"
#include "report.h"
#include "text.h"

#include <stdlib.h>

/* The arguments from `first` on, as one list of options. */
static char *join_options(const cli_run *run, int first) {
  sqlite3_str *options = sqlite3_str_new(nullptr);
  for (int i = first; i < run->count; i++)
    sqlite3_str_appendf(options, "%s%s", i > first ? ", " : "", run->arguments[i]);
  return cli_text_finish(options);
}

void cli_create(cli_run *run) {
  char *select = cli_read_sql(run, run->arguments[1]);
  char *options = join_options(run, 2);
  cli_change(run,
             cli_prepare(run, "SELECT * FROM mview_create(%Q, %Q, %Q)", run->arguments[0], select,
                         options),
             nullptr);
  sqlite3_free(options);
  free(select);
}

void cli_alter(cli_run *run) {
  char *options = join_options(run, 1);
  cli_change(run, cli_prepare(run, "SELECT * FROM mview_alter(%Q, %Q)", run->arguments[0], options),
             nullptr);
  sqlite3_free(options);
}

void cli_rebuild(cli_run *run) {
  cli_change(run, cli_prepare(run, "SELECT * FROM mview_rebuild(%Q)", run->arguments[0]), nullptr);
}

void cli_retire(cli_run *run) {
  sqlite3_stmt *statement =
      cli_prepare(run, "SELECT * FROM mview_retire(%Q, ?)", run->arguments[0]);
  cli_bind_bound(run, statement, 1, run->arguments[1]);
  cli_change(run, statement, nullptr);
}

/* Not DROP TABLE, which cannot say why it refuses a view that holds retired history. */
static void drop_views(cli_report *report) {
  cli_run *run = report->run;
  cli_names views = cli_view_names(run);
  for (size_t i = 0; i < views.count; i++)
    cli_report_rows(report,
                    cli_prepare(run, "SELECT name AS dropped FROM mview_drop(%Q)", views.names[i]));
  cli_names_free(&views);
}

void cli_drop(cli_run *run) {
  cli_report report = {.run = run};
  cli_execute(run, "BEGIN IMMEDIATE");
  drop_views(&report);
  cli_execute(run, "COMMIT");
  cli_report_end(&report, nullptr);
}

/* Triggers go first, because they name the tables. */
static const char next_leftover[] =
    "SELECT printf('DROP %s main.\"%w\"', type, name) FROM main.sqlite_master"
    " WHERE name GLOB '_mview_*' ORDER BY type <> 'trigger', type = 'table' LIMIT 1";

void cli_uninstall(cli_run *run) {
  cli_report report = {.run = run};
  cli_execute(run, "PRAGMA secure_delete = ON; BEGIN IMMEDIATE");
  drop_views(&report);
  for (char *drop; (drop = cli_select_text(run, "%s", next_leftover));)
    cli_execute(run, "%z", drop);
  cli_execute(run, "COMMIT");
  cli_report_end(&report, "No views.");
}
