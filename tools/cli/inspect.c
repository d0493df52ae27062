/* Commands that report on views. */
#include "commands.h"
#include "report.h"

void cli_list(cli_run *run) {
  /* Definitions are too wide for a table; `describe` shows them. */
  const char *columns = cli_prints_table(run)
                            ? "name, base, kind, state, CAST(progress * 100 AS INT) || '%' AS "
                              "progress, shards, stale_shards, bytes, problem"
                            : "*";
  cli_show(run, cli_prepare(run, "SELECT %s FROM mview_list(%Q)", columns, run->arguments[0]),
           run->count ? "No view matches." : "No views.");
}

void cli_describe(cli_run *run) {
  const char *name = run->arguments[0];
  cli_report report = {.run = run};
  cli_report_rows(&report, cli_prepare(run, "SELECT * FROM mview_describe(%Q)", name));
  if (cli_prints_table(run)) {
    sqlite3_stmt *statement = cli_prepare(
        run, "SELECT definition, options FROM mview_list WHERE name = %Q COLLATE NOCASE", name);
    if (cli_step(run, statement))
      cli_print_fields(statement);
    sqlite3_finalize(statement);
  }
  cli_report_end(&report, nullptr);
}

void cli_shards(cli_run *run) {
  cli_show(run, cli_prepare(run, "SELECT * FROM mview_shards(%Q)", run->arguments[0]),
           "No shards.");
}

void cli_check(cli_run *run) {
  cli_names views = cli_view_names(run);
  cli_report report = {.run = run};
  for (size_t i = 0; i < views.count; i++)
    cli_report_rows(&report, cli_prepare(run, "SELECT * FROM mview_check(%Q)", views.names[i]));
  size_t problems = cli_report_end(&report, views.count ? "No problems." : "No views.");
  if (problems)
    cli_fail(run, CLI_PROBLEMS, "found %lld problem%s; mview DB rebuild VIEW builds a view again",
             (sqlite3_int64)problems, problems == 1 ? "" : "s");
  cli_names_free(&views);
}
