/* The mview tool: finds the command, checks its arguments, and prints help. */
#include "arguments.h"
#include "commands.h"

#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

enum { ANY = INT_MAX, TUNING = 1 << CLI_BUDGET | 1 << CLI_COOLDOWN };

typedef struct command {
  const char *name, *usage, *summary;
  void (*perform)(cli_run *run);
  int least, most; /* arguments */
  enum { READS, WRITES } access;
  unsigned options;
  const char *example; /* of the arguments */
} command;

/* clang-format off */
static const command commands[] = {
    {"list", "[PATTERN]", "List the views and their state",
     cli_list, 0, 1, READS, 0, "'sales%'"},
    {"describe", "VIEW", "Show a view's definition and columns",
     cli_describe, 1, 1, READS, 0, "sales"},
    {"shards", "VIEW", "List a view's shards",
     cli_shards, 1, 1, READS, 0, "sales"},
    {"explain", "VIEW [FROM [TO [GRAIN]]]", "Draw a window's pieces; - is an open end",
     cli_explain, 1, 4, READS, 0, "sales '2024-03-01 11:22' - 1d"},
    {"check", "[VIEW...]", "Compare partials with the base table",
     cli_check, 0, ANY, READS, 0, "sales"},
    {"query", "[--why] SQL [PARAMETER...]", "Run SQL, through a view where one helps",
     cli_query, 1, ANY, WRITES, 1 << CLI_WHY,
     "'SELECT product, count(*) FROM orders WHERE ts >= ? GROUP BY 1' 2024-03-01"},
    {"create", "VIEW SELECT [OPTION=VALUE...]", "Create a view",
     cli_create, 2, ANY, WRITES, 0,
     "sales 'SELECT product, count(*) AS n FROM orders GROUP BY 1' time=ts time_bucket=1h"},
    {"alter", "VIEW OPTION=VALUE...", "Change a view's options",
     cli_alter, 2, ANY, WRITES, 0, "sales upkeep=manual"},
    {"refresh", "[VIEW...]", "Build what is missing; safe to interrupt",
     cli_refresh, 0, ANY, WRITES, 0, "sales"},
    {"rebuild", "VIEW", "Build a view again from its base table",
     cli_rebuild, 1, 1, WRITES, 0, "sales"},
    {"watch", "[--tune [WORKLOAD]]", "Keep every view up until stopped",
     cli_watch, 0, 1, WRITES, 1 << CLI_TUNE | 1 << CLI_EVERY | TUNING, "--tune --every 10m"},
    {"retire", "TABLE BEFORE", "Delete older raw rows, and keep their partials",
     cli_retire, 2, 2, WRITES, 0, "orders 2024-01-01"},
    {"advise", "[WORKLOAD]", "Propose views for a file of SQL, or the history",
     cli_advise, 0, 1, READS, 0, "dashboard.sql"},
    {"tune", "[WORKLOAD]", "Create advised views, and drop unused tuned ones",
     cli_tune, 0, 1, WRITES, TUNING, "dashboard.sql --budget 50000000"},
    {"export", "VIEW DIR [--source NAME]", "Write partials as Parquet, to merge elsewhere",
     cli_export, 2, 2, READS, 1 << CLI_SOURCE, "sales fleet --source till-7"},
    {"drop", "VIEW...", "Drop views",
     cli_drop, 1, ANY, WRITES, 0, "sales"},
    {"uninstall", "", "Drop every view, with its triggers and tables",
     cli_uninstall, 0, 0, WRITES, 0, ""},
};
/* clang-format on */

static const command *find_command(const char *name) {
  for (size_t i = 0; name && i < CLI_COUNT(commands); i++) {
    if (strcmp(commands[i].name, name) == 0)
      return &commands[i];
  }
  return nullptr;
}

static void print_help(const command *chosen) {
  if (chosen) {
    printf("Usage: mview DB %s %s\n\n%s.\n\nExample:\n  mview shop.db %s %s\n", chosen->name,
           chosen->usage, chosen->summary, chosen->name, chosen->example);
    cli_print_options(chosen->options);
    return;
  }
  puts("Usage: mview DB COMMAND [ARGUMENT...]\n\n"
       "Manages the materialized views of the SQLite database DB, which must exist.\n\nCommands:");
  for (const command *each = commands; each < commands + CLI_COUNT(commands); each++)
    printf("  %s %-*s %s\n", each->name, 36 - (int)strlen(each->name), each->usage, each->summary);
  cli_print_options(0);
  puts("\nSQL, SELECT and WORKLOAD may be - for standard input.\n"
       "Exit codes: 0 done, 1 failed, 2 wrong usage, 3 check found problems, 4 database locked,\n"
       "130 interrupted.");
}

static void perform(cli_run *run, const command *chosen) {
  run->path = run->arguments[0];
  run->arguments += 2;
  run->count -= 2;
  if (run->count < chosen->least || run->count > chosen->most)
    cli_fail(run, CLI_USAGE, "too %s arguments\nUsage: mview DB %s %s",
             run->count < chosen->least ? "few" : "many", chosen->name, chosen->usage);
  if (cli_check_options(run, chosen->name, chosen->options) &&
      cli_open(run, chosen->access == WRITES))
    chosen->perform(run);
  cli_close(run);
}

static void dispatch(cli_run *run) {
  const command *first = find_command(run->arguments[0]);
  const command *second = run->count > 1 ? find_command(run->arguments[1]) : nullptr;
  if (run->options[CLI_HELP] || (run->count && strcmp(run->arguments[0], "help") == 0))
    print_help(second ? second : first);
  else if (run->options[CLI_VERSION])
    printf("mview %s (SQLite %s)\n", MVIEW_VERSION, sqlite3_libversion());
  else if (second)
    perform(run, second);
  else if (first)
    cli_fail(run, CLI_USAGE, "the database comes first: mview DB %s %s", first->name, first->usage);
  else if (run->count > 1)
    cli_fail(run, CLI_USAGE, "unknown command '%s'; see mview --help", run->arguments[1]);
  else
    cli_fail(run, CLI_USAGE, "usage: mview DB COMMAND [ARGUMENT...]; see mview --help");
}

int main(int count, char **words) {
  setlocale(LC_CTYPE, "C.UTF-8");
  cli_run run = {};
  if (count > 0 && cli_read_options(&run, words + 1))
    dispatch(&run);
  if (fflush(stdout) != 0 || ferror(stdout))
    cli_fail(&run, CLI_FAILED, "cannot write the output: %s", strerror(errno));
  return run.exit_code;
}
