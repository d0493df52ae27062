/* The advisor's commands. */
#include "arguments.h"
#include "commands.h"
#include "report.h"
#include "text.h"

#include <stdlib.h>

static char *read_workload(cli_run *run) {
  return run->count ? cli_read_file(run, run->arguments[0]) : nullptr;
}

void cli_advise(cli_run *run) {
  char *workload = read_workload(run);
  /* The statement is the widest column, so a table has it last. */
  const char *columns =
      cli_prints_table(run) ? "name, queries, estimated_speedup, estimated_bytes, ddl" : "*";
  cli_show(run, cli_prepare(run, "SELECT %s FROM mview_advise(%Q)", columns, workload),
           workload ? "No view would help."
                    : "No view would help the saved history; to advise on SQL, name its file.");
  free(workload);
}

sqlite3_stmt *cli_prepare_tuning(cli_run *run, const char *workload) {
  sqlite3_str *options = sqlite3_str_new(nullptr);
  /* Under `watch`, the supervisor builds new views without holding up writers. */
  const char *names[] = {"workload", "budget", "cooldown", "with_data"};
  const char *values[] = {workload, run->options[CLI_BUDGET], run->options[CLI_COOLDOWN],
                          run->options[CLI_TUNE] ? "deferred" : nullptr};
  for (size_t i = 0; i < CLI_COUNT(names); i++) {
    if (values[i])
      sqlite3_str_appendf(options, "%s%s=%Q", sqlite3_str_length(options) ? ", " : "", names[i],
                          values[i]);
  }
  char *text = cli_text_finish(options);
  sqlite3_stmt *statement = cli_prepare(run, "SELECT * FROM mview_tune(%Q)", text);
  sqlite3_free(text);
  return statement;
}

void cli_tune(cli_run *run) {
  char *workload = read_workload(run);
  cli_change(run, cli_prepare_tuning(run, workload), "Nothing to change.");
  free(workload);
}
