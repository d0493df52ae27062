/* mview DB export VIEW DIR.
 *
 *   DIR/_merge.duckdb.sql, _merge.spark.sql
 *   DIR/source=NAME/day=DAY/partials.parquet
 *   DIR/source=NAME/_view, _database, _columns    what the source is, for the checks and the SQL
 *   DIR/.work/                                    locks, and the next version of each source
 *
 * A source is replaced whole, by one exchange of two folders. Day by day would not do: a row whose
 * time has changed would be in two days for a while, and stay there if the export were killed. */
#include "commands.h"
#include "export_days.h"
#include "export_files.h"
#include "export_merge.h"
#include "report.h"
#include "text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_SOURCE = 200 };

typedef struct export_job {
  cli_run *run;
  const char *view, *destination;
  export_path name;         /* of the source */
  export_path folder, work; /* source=NAME, and its place in .work */
  export_path database;     /* the text of _database: '+' if --source was given or '-', the place */
  export_layout layout;
} export_job;

/* Escapes as Hive does, and so that neither engine takes the name for NULL. */
static export_path folder_of(const char *name) {
  sqlite3_str *text = sqlite3_str_new(nullptr);
  bool special = *name == '_' || sqlite3_stricmp(name, "null") == 0;
  for (const unsigned char *at = (const unsigned char *)name; *at; at++, special = false) {
    bool plain = !special && (*at >= 0x80 || isalnum(*at) || strchr("-_.", *at));
    sqlite3_str_appendf(text, plain ? "" : "%%%02X", *at);
    sqlite3_str_appendchar(text, plain, (char)*at);
  }
  return export_path_of("source=%z", cli_text_finish(text));
}

static void name_source(export_job *job) {
  const char *given = job->run->options[CLI_SOURCE];
  const char *file = sqlite3_db_filename(job->run->db, "main");
  const char *base = basename(file);
  const char *dot = strrchr(base, '.');
  job->name = given
                  ? export_path_of("%s", given)
                  : export_path_of("%.*s", dot && dot > base ? (int)(dot - base) : NAME_MAX, base);
  job->folder = folder_of(job->name.text);
  job->work = export_path_of(".work/%s", job->folder.text);
  if (!*job->name.text || strlen(job->folder.text) > LONGEST_SOURCE ||
      mbstowcs(nullptr, job->name.text, 0) == (size_t)-1)
    cli_fail(job->run, CLI_USAGE, "the source needs a short name in UTF-8; give one with --source");
  char host[HOST_NAME_MAX + 1] = "";
  gethostname(host, HOST_NAME_MAX);
  job->database = export_path_of("%c%s:%s", given ? '+' : '-', host, file);
}

/* A name that nobody chose must neither replace another database nor add this one a second time. */
static void check_database(const export_job *job, const char *folder) {
  char *other = export_read(job->run, export_path_of("%s/_database", folder).text);
  const char *own = job->database.text;
  if (other && *other) {
    bool same_source = strcmp(folder, job->folder.text) == 0;
    bool same_file = strcmp(other + 1, own + 1) == 0;
    if (same_source && !same_file && *own == '-')
      cli_fail(job->run, CLI_FAILED,
               "%s/%s holds the export of %s; name this database with --source, or give "
               "--source '%s' to replace that export",
               job->destination, folder, other + 1, job->name.text);
    if (!same_source && same_file && (*own == '-' || *other == '-'))
      cli_fail(job->run, CLI_FAILED,
               "%s/%s holds this database already, so its rows would count twice; give that name "
               "with --source, or remove that folder",
               job->destination, folder);
  }
  free(other);
}

static void check_source(export_job *job, const char *folder) {
  char *definition = export_read(job->run, export_path_of("%s/_view", folder).text);
  if (!definition || strcmp(definition, job->layout.definition) != 0)
    cli_fail(job->run, CLI_FAILED,
             "%s: %s/%s is not an export of the same view definition; export to another folder, "
             "or remove that one",
             job->view, job->destination, folder);
  free(definition);
  check_database(job, folder);
}

static void note_columns(export_job *job, const char *folder) {
  char *names = export_read(job->run, export_path_of("%s/_columns", folder).text);
  for (char *rest = names, *name; (name = strsep(&rest, "\r\n"));) {
    export_column *column = export_find_column(&job->layout, name);
    if (column)
      column->present = true;
  }
  free(names);
}

static void each_source(export_job *job, void (*visit)(export_job *job, const char *folder)) {
  glob_t found = {};
  int code = glob("source=*", GLOB_ERR, nullptr, &found);
  export_check(job->run, code == 0 || code == GLOB_NOMATCH, "list", "the sources");
  for (size_t i = 0; i < found.gl_pathc && cli_ok(job->run); i++)
    visit(job, found.gl_pathv[i]);
  globfree(&found);
}

static size_t count_days(const export_job *job) {
  glob_t found = {};
  glob(export_path_of("%s/day=*/_digest", job->folder.text).text, GLOB_NOSORT, nullptr, &found);
  size_t count = found.gl_pathc;
  globfree(&found);
  return count;
}

static void exchange(const export_job *job) {
  export_path next = export_path_of("%s/next", job->work.text);
  const char *folder = job->folder.text;
  export_sync(job->run, next.text);
  if (!cli_ok(job->run))
    return;
  unsigned flags = access(folder, F_OK) == 0 ? RENAME_EXCHANGE : 0;
  bool done = renameat2(AT_FDCWD, next.text, AT_FDCWD, folder, flags) == 0;
  if (!done && errno == EINVAL)
    cli_fail(job->run, CLI_FAILED,
             "the file system of %s cannot replace a folder in one step; export to a local disk, "
             "and copy from there",
             job->destination);
  export_check(job->run, done, "replace", folder);
}

static void write_merge_sql(export_job *job) {
  static const char *const names[EXPORT_ENGINES] = {"_merge.duckdb.sql", "_merge.spark.sql"};
  export_path draft = export_path_of("%s/scratch/merge", job->work.text);
  each_source(job, note_columns);
  for (export_engine engine = 0; engine < EXPORT_ENGINES; engine++) {
    char *sql = export_merge_sql(&job->layout, engine);
    export_write(job->run, draft.text, sql);
    sqlite3_free(sql);
    if (cli_ok(job->run))
      export_check(job->run, rename(draft.text, names[engine]) == 0, "replace", names[engine]);
  }
}

static void unlock(int lock) {
  if (lock >= 0)
    close(lock);
}

static void publish(export_job *job) {
  cli_run *run = job->run;
  export_write(run, export_path_of("%s/next/_view", job->work.text).text, job->layout.definition);
  export_write(run, export_path_of("%s/next/_database", job->work.text).text, job->database.text);
  int lock = export_lock(run, ".work/lock");
  each_source(job, check_source);
  exchange(job);
  write_merge_sql(job);
  export_sync(run, ".");
  unlock(lock);
}

static void report(const export_job *job, const export_days *days, size_t days_before) {
  cli_show(job->run,
           cli_prepare(job->run,
                       "SELECT %Q AS source, %lld AS rows, %lld AS days, %lld AS written, "
                       "%lld AS removed",
                       job->name.text, days->rows, (sqlite3_int64)days->count,
                       (sqlite3_int64)days->changed.count,
                       (sqlite3_int64)(days_before - days->known)),
           nullptr);
  char *left_out = export_left_out(&job->layout);
  if (*left_out && cli_ok(job->run))
    fprintf(stderr, "mview: the merge SQL gives the groups and aggregates, and leaves to you: %s\n",
            left_out);
  sqlite3_free(left_out);
}

static void clear_work(const export_job *job) {
  export_remove(export_path_of("%s/next", job->work.text).text);
  export_remove(export_path_of("%s/scratch", job->work.text).text);
}

/* The transaction begins under the source's lock, so that older rows never replace newer ones, and
 * ends before DuckDB starts, so that writers do not wait for it. */
static void export_source(export_job *job) {
  cli_run *run = job->run;
  export_days days = {
      .run = run, .layout = &job->layout, .current = job->folder.text, .work = job->work.text};
  clear_work(job);
  export_make_folder(run, export_path_of("%s/next", job->work.text).text);
  export_make_folder(run, export_path_of("%s/scratch", job->work.text).text);
  cli_execute(run, "BEGIN");
  if (export_layout_read(run, job->view, &job->layout))
    each_source(job, check_source);
  export_read_days(&days, job->view);
  cli_execute(run, "COMMIT");
  size_t days_before = count_days(job);
  export_write_parquet(&days);
  publish(job);
  clear_work(job);
  report(job, &days, days_before);
  cli_names_free(&days.changed);
  export_layout_free(&job->layout);
}

void cli_export(cli_run *run) {
  export_job job = {.run = run, .view = run->arguments[0], .destination = run->arguments[1]};
  name_source(&job);
  /* A view that is refused leaves no folder behind. */
  export_layout_read(run, job.view, &job.layout);
  export_layout_free(&job.layout);
  cli_execute(run, "COMMIT");
  if (export_make_folder(run, job.destination))
    export_check(run, chdir(job.destination) == 0, "enter", job.destination);
  export_make_folder(run, job.work.text);
  int lock = export_lock(run, export_path_of("%s/lock", job.work.text).text);
  if (cli_ok(run))
    export_source(&job);
  unlock(lock);
}
