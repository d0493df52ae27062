/* Running SQL through the rewriter. */
#include "arguments.h"
#include "commands.h"
#include "report.h"

#include <stdlib.h>
#include <string.h>

/* A parameter left out would be NULL, and give a plausible but wrong answer. */
static void bind_parameters(cli_run *run, sqlite3_stmt *statement) {
  int wanted = sqlite3_bind_parameter_count(statement);
  if (wanted > run->count - 1)
    cli_fail(run, CLI_USAGE, "the SQL has %d parameter%s; give the values after it, in order",
             wanted, wanted == 1 ? "" : "s");
  for (int i = 1; i <= wanted && cli_ok(run); i++)
    cli_bind(statement, i, run->arguments[i]);
}

static void run_statements(cli_run *run, const char *sql) {
  for (bool first = true; cli_ok(run) && *sql; first = false) {
    sqlite3_stmt *statement = nullptr;
    if (mview_prepare(run->db, sql, -1, 0, &statement, &sql) != SQLITE_OK)
      cli_fail_sql(run);
    if (!statement)
      continue;
    if (first && !sql[strspn(sql, "; \t\r\n")] &&
        sqlite3_bind_parameter_count(statement) < run->count - 1)
      cli_fail(run, CLI_USAGE, "more values than the SQL has parameters; put the SQL in quotes");
    bind_parameters(run, statement);
    if (sqlite3_column_count(statement)) {
      cli_show(run, statement, nullptr);
    } else {
      cli_step(run, statement);
      sqlite3_finalize(statement);
    }
  }
  if (!sqlite3_get_autocommit(run->db))
    cli_fail(run, CLI_FAILED, "the SQL leaves a transaction open, so it is undone; add COMMIT");
}

void cli_query(cli_run *run) {
  char *sql = cli_read_sql(run, run->arguments[0]);
  if (sql && run->options[CLI_WHY]) {
    /* The rewriter passes over invalid SQL in silence, so let SQLite say what is wrong. */
    sqlite3_finalize(cli_prepare(run, "%s", sql));
    cli_show(run, cli_prepare(run, "SELECT * FROM mview_why(%Q)", sql),
             "No view is a candidate: none is defined on these tables.");
  } else if (sql) {
    run_statements(run, sql);
  }
  free(sql);
}
