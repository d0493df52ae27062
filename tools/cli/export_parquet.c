/* DuckDB turns the rows into Parquet. It runs in the work folder, on a script in which every name
 * and path is of our own making. */
#include "export_days.h"
#include "export_files.h"
#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LEAST_LINE_LIMIT = 1 << 20, FILE_MODE = 0666 };

static void put_reader(sqlite3_str *script, const export_days *days) {
  const export_layout *layout = days->layout;
  sqlite3_str_appendf(script,
                      "CREATE MACRO typed(path) AS TABLE SELECT _bucket AS bucket, "
                      "'%s' AS definition",
                      layout->fingerprint);
  for (size_t i = 0; i < layout->column_count; i++)
    sqlite3_str_appendf(script, ",\n%s AS %s", layout->columns[i].reading, layout->columns[i].name);
  sqlite3_str_appendf(script,
                      "\nFROM read_json(path, format = 'newline_delimited', "
                      "maximum_object_size = %llu, columns = {_bucket: 'TIMESTAMP'",
                      (unsigned long long)days->longest_line + LEAST_LINE_LIMIT);
  for (size_t i = 0; i < layout->item_count; i++) {
    if (layout->items[i].json_type)
      sqlite3_str_appendf(script, ",\n'%s': '%s'", layout->items[i].name,
                          layout->items[i].json_type);
  }
  sqlite3_str_appendall(script, "});\n");
}

static char *script_of(const export_days *days) {
  sqlite3_str *script = sqlite3_str_new(nullptr);
  sqlite3_str_appendall(script, "SET autoinstall_known_extensions = false;\n"
                                "SET temp_directory = 'scratch/duckdb';\n");
  put_reader(script, days);
  for (size_t i = 0; i < days->changed.count; i++)
    sqlite3_str_appendf(script,
                        "COPY (FROM typed('scratch/%s.json')) TO 'next/day=%s/partials.parquet' "
                        "(FORMAT parquet, COMPRESSION zstd);\n",
                        days->changed.names[i], days->changed.names[i]);
  sqlite3_str_appendall(script, "SELECT concat_ws(chr(10)");
  for (size_t i = 0; i < days->layout->column_count; i++)
    sqlite3_str_appendf(script, ",\nCASE WHEN count(%s) > 0 THEN '%s' END",
                        days->layout->columns[i].name, days->layout->columns[i].name);
  sqlite3_str_appendall(script,
                        ")\nFROM read_parquet('next/*/*.parquet', hive_partitioning = false);\n");
  return cli_text_finish(script);
}

/* Returns an errno. */
static int start_duckdb(const char *work, pid_t *child) {
  char *const words[] = {"duckdb", "-init",     "/dev/null", "-batch",
                         "-bail",  "-noheader", "-list",     nullptr};
  posix_spawn_file_actions_t actions;
  if (posix_spawn_file_actions_init(&actions) ||
      posix_spawn_file_actions_addchdir_np(&actions, work) ||
      posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "scratch/script", O_RDONLY, 0) ||
      posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "next/_columns", O_WRONLY | O_CREAT,
                                       FILE_MODE))
    cli_allocated(nullptr);
  int cause = posix_spawnp(child, words[0], &actions, nullptr, words, environ);
  posix_spawn_file_actions_destroy(&actions);
  return cause;
}

static void run_duckdb(cli_run *run, const char *work) {
  pid_t child = 0;
  int cause = start_duckdb(work, &child);
  if (cause) {
    cli_fail(run, CLI_FAILED,
             "export needs the program duckdb on the PATH, to write Parquet (%s); get it from "
             "duckdb.org, or with: conda install -c conda-forge duckdb-cli",
             strerror(cause));
    return;
  }
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR)
    kill(child, SIGKILL);
  if (cli_stop_signal())
    cli_fail_sql(run);
  else if (status != 0)
    cli_fail(run, CLI_FAILED, "duckdb could not write the Parquet files; the export is as it was");
}

void export_write_parquet(export_days *days) {
  cli_run *run = days->run;
  char *script = script_of(days);
  export_write(run, export_path_of("%s/scratch/script", days->work).text, script);
  sqlite3_free(script);
  if (cli_ok(run))
    run_duckdb(run, days->work);
  export_sync(run, export_path_of("%s/next/_columns", days->work).text);
  for (size_t i = 0; i < days->changed.count; i++)
    export_sync(
        run,
        export_path_of("%s/next/day=%s/partials.parquet", days->work, days->changed.names[i]).text);
}
