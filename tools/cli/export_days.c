#include "export_days.h"

#include "export_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* What DuckDB and Spark both read as NULL. */
#define NO_DAY "__HIVE_DEFAULT_PARTITION__"

typedef struct day_file {
  char day[sizeof NO_DAY];
  export_path path;
  FILE *file;
  XXH64_hash_t digest;
} day_file;

static void begin_day(export_days *days, day_file *self, const char *day) {
  sqlite3_snprintf(sizeof self->day, self->day, "%s", day);
  self->path = export_path_of("%s/scratch/%s.json", days->work, day);
  self->digest = XXH3_64bits(days->layout->definition, strlen(days->layout->definition));
  self->file = fopen(self->path.text, "w");
  export_check(days->run, self->file, "write", self->path.text);
}

/* Takes a file over from the current version. */
static bool keep(const export_days *days, const char *day, const char *name) {
  return link(export_path_of("%s/day=%s/%s", days->current, day, name).text,
              export_path_of("%s/next/day=%s/%s", days->work, day, name).text) == 0;
}

static void end_day(export_days *days, day_file *self) {
  cli_run *run = days->run;
  if (!self->file)
    return;
  export_check(run, fclose(self->file) == 0, "write", self->path.text);
  self->file = nullptr;
  export_path digest = export_path_of("%016llx\n", self->digest);
  export_path folder = export_path_of("%s/next/day=%s", days->work, self->day);
  char *before =
      export_read(run, export_path_of("%s/day=%s/_digest", days->current, self->day).text);
  export_make_folder(run, folder.text);
  days->count++;
  days->known += before != nullptr;
  if (before && strcmp(before, digest.text) == 0 && keep(days, self->day, "partials.parquet")) {
    export_check(run, keep(days, self->day, "_digest"), "fill", folder.text);
    remove(self->path.text);
  } else {
    export_write(run, export_path_of("%s/_digest", folder.text).text, digest.text);
    cli_add_name(&days->changed, self->day);
  }
  free(before);
}

/* UTF-16 and UTF-8 order text alike only up to U+00FF, whose first byte is 0xc3. */
static void check_text_order(const export_days *days, const char *view, const char *partials) {
  for (size_t i = 0; i < days->layout->item_count; i++) {
    const export_item *item = &days->layout->items[i];
    if (sqlite3_stricmp(item->detail, "BINARY") != 0 ||
        (strcmp(item->kind, "min") != 0 && strcmp(item->kind, "max") != 0))
      continue;
    export_path start = export_path_of("\"%s\":{\"value\":{\"text\":\"", item->name);
    const char *found = strstr(partials, start.text);
    for (const char *at = found ? found + strlen(start.text) : "\""; *at != '"'; at++) {
      if ((unsigned char)*at > 0xc3)
        cli_fail(days->run, CLI_FAILED,
                 "%s: other engines cannot order the text of %s(%s) as this UTF-16 database does; "
                 "use arg_%s(%s, %s), or a UTF-8 database",
                 view, item->kind, item->source, item->kind, item->source, item->source);
    }
  }
}

/* One object, with the members of the keys and of the partials. */
static void add_row(export_days *days, day_file *self, sqlite3_stmt *row) {
  const char *bucket = (const char *)sqlite3_column_text(row, 0);
  const char *keys = cli_allocated((void *)sqlite3_column_text(row, 2));
  const char *partials = cli_allocated((void *)sqlite3_column_text(row, 3));
  int key_size = (int)strlen(keys) - 2;
  const char *quote = bucket ? "\"" : "";
  char *line = cli_allocated(sqlite3_mprintf("{\"_bucket\":%s%s%s,%.*s%s%s\n", quote,
                                             bucket ? bucket : "null", quote, key_size, keys + 1,
                                             key_size ? "," : "", partials + 1));
  size_t size = strlen(line);
  self->digest = XXH3_64bits_withSeed(line, size, self->digest);
  export_check(days->run, fwrite(line, 1, size, self->file) == size, "write", self->path.text);
  sqlite3_free(line);
  days->longest_line = size > days->longest_line ? size : days->longest_line;
  days->rows++;
}

void export_read_days(export_days *days, const char *view) {
  cli_run *run = days->run;
  day_file current = {};
  sqlite3_stmt *row =
      cli_prepare(run, "SELECT bucket, day, keys, partials FROM mview_partials(%Q)", view);
  while (cli_step(run, row)) {
    const char *day = (const char *)sqlite3_column_text(row, 1);
    if (day && (sqlite3_strglob("[0-9][0-9][0-9][0-9]-*", day) != 0 || strcmp(day, "0001") < 0))
      cli_fail(run, CLI_FAILED,
               "%s: the day %s is outside the years 1 to 9999, which other engines read; correct "
               "those rows, or the view's time_unit",
               view, day);
    if (strcmp(current.day, day ? day : NO_DAY) != 0) {
      end_day(days, &current);
      begin_day(days, &current, day ? day : NO_DAY);
    }
    if (cli_ok(run))
      add_row(days, &current, row);
    if (days->layout->utf16 && cli_ok(run))
      check_text_order(days, view, (const char *)sqlite3_column_text(row, 3));
  }
  sqlite3_finalize(row);
  /* Neither engine reads a folder without a file. */
  if (!days->rows && cli_ok(run))
    begin_day(days, &current, NO_DAY);
  end_day(days, &current);
}
