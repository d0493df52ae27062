/* Times one statement from C, for the measurements that Python's own cost would distort.
 *
 *   driver DATABASE EXTENSION SETUP ingest INSERT ROWS PER_COMMIT ROWS_PER_90_DAYS
 *   driver DATABASE EXTENSION SETUP query  SQL plain|routed once|each
 *
 * EXTENSION may be empty, and SETUP is SQL that is not timed. `ingest` binds the benchmark's events
 * to INSERT. `query` runs SQL for each line of its input, which holds a name and a value for each
 * parameter, with tabs between them. It prepares through SQLite or through mview_prepare(), and
 * once or each time.
 *
 * Each commit or run prints "time SECONDS", then a line "row" with each value as its type and its
 * text in hexadecimal. The last line is "memory BYTES": the most that SQLite had allocated. */
#include "mview.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef int preparer(sqlite3 *db, const char *sql, int size, unsigned int flags,
                     sqlite3_stmt **statement, const char **tail);

static void require(bool condition, const char *problem) {
  if (!condition) {
    fprintf(stderr, "%s\n", problem);
    exit(1);
  }
}

static void check(sqlite3 *db, int code) {
  if (code != SQLITE_OK && code != SQLITE_DONE)
    require(false, sqlite3_errmsg(db));
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static sqlite3_stmt *prepared(sqlite3 *db, preparer *prepare, const char *sql) {
  sqlite3_stmt *statement = nullptr;
  check(db, prepare(db, sql, -1, 0, &statement, nullptr));
  return statement;
}

static void run(sqlite3_stmt *statement) {
  sqlite3_step(statement);
  check(sqlite3_db_handle(statement), sqlite3_reset(statement));
}

static void ingest(sqlite3 *db, char **arguments) {
  sqlite3_stmt *begin = prepared(db, sqlite3_prepare_v3, "BEGIN");
  sqlite3_stmt *insert = prepared(db, sqlite3_prepare_v3, arguments[0]);
  sqlite3_stmt *commit = prepared(db, sqlite3_prepare_v3, "COMMIT");
  long long rows = strtoll(arguments[1], nullptr, 10);
  long long per_commit = strtoll(arguments[2], nullptr, 10);
  long long density = strtoll(arguments[3], nullptr, 10);
  require(per_commit > 0 && density > 0, "the counts must be positive");
  char hosts[100][8];
  char regions[8][4];
  for (int i = 0; i < 100; i++) {
    snprintf(hosts[i], sizeof hosts[i], "host-%d", i);
    snprintf(regions[i % 8], sizeof regions[0], "r%d", i % 8);
  }
  for (long long row = 0; row < rows;) {
    double start = now();
    run(begin);
    for (long long end = row + per_commit; row < end && row < rows; row++) {
      long long mixed = row * 2654435761 % 4294967291 * 48271 % 2147483647;
      sqlite3_bind_int64(insert, 1, 1704067200 + row * 7776000 / density);
      sqlite3_bind_text(insert, 2, hosts[mixed % 100], -1, SQLITE_STATIC);
      sqlite3_bind_text(insert, 3, regions[mixed % 100 % 8], -1, SQLITE_STATIC);
      sqlite3_bind_int64(insert, 4, mixed / 100 % 200000);
      sqlite3_bind_int64(insert, 5, mixed / 7 % 50000);
      sqlite3_bind_double(insert, 6, (double)(mixed / 13 % 100000) / 100);
      run(insert);
    }
    run(commit);
    printf("time %.9f\n", now() - start);
  }
  sqlite3_finalize(begin);
  sqlite3_finalize(insert);
  sqlite3_finalize(commit);
}

static void bind_line(sqlite3_stmt *statement, char *line) {
  for (char *name = strtok(line, "\t\n"); name; name = strtok(nullptr, "\t\n")) {
    const char *value = strtok(nullptr, "\t\n");
    require(value != nullptr, "a parameter has no value");
    char *end;
    long long integer = strtoll(value, &end, 10);
    int index = sqlite3_bind_parameter_index(statement, name);
    if (index && *end)
      sqlite3_bind_text(statement, index, value, -1, SQLITE_STATIC);
    else if (index)
      sqlite3_bind_int64(statement, index, integer);
  }
}

/* Copies of a result's values, which are printed once the clock has stopped. */
typedef struct answer {
  sqlite3_value **values;
  size_t count, capacity, width;
} answer;

static void fetch(sqlite3_stmt *statement, answer *rows) {
  rows->width = (size_t)sqlite3_column_count(statement);
  while (sqlite3_step(statement) == SQLITE_ROW) {
    if (rows->count + rows->width > rows->capacity) {
      rows->capacity = 2 * rows->capacity + rows->width;
      sqlite3_value **values = realloc(rows->values, rows->capacity * sizeof *values);
      require(values != nullptr, "out of memory");
      rows->values = values;
    }
    for (size_t i = 0; i < rows->width; i++)
      rows->values[rows->count++] = sqlite3_value_dup(sqlite3_column_value(statement, (int)i));
  }
  check(sqlite3_db_handle(statement), sqlite3_reset(statement));
}

static void print_and_empty(answer *rows) {
  for (size_t row = 0; row < rows->count; row += rows->width) {
    printf("row");
    for (size_t i = row; i < row + rows->width; i++) {
      printf(" %d", sqlite3_value_type(rows->values[i]));
      for (const unsigned char *text = sqlite3_value_text(rows->values[i]); text && *text; text++)
        printf("%02x", *text);
      sqlite3_value_free(rows->values[i]);
    }
    printf("\n");
  }
  rows->count = 0;
}

static void query(sqlite3 *db, const char *extension, char **arguments) {
  preparer *prepare = sqlite3_prepare_v3;
  if (strcmp(arguments[1], "routed") == 0)
    prepare = (preparer *)dlsym(dlopen(extension, RTLD_NOW), "mview_prepare");
  require(prepare != nullptr, "the extension has no mview_prepare");
  bool once = strcmp(arguments[2], "once") == 0;
  sqlite3_stmt *kept = once ? prepared(db, prepare, arguments[0]) : nullptr;
  answer rows = {};
  char line[4096];
  while (fgets(line, sizeof line, stdin)) {
    double start = now();
    sqlite3_stmt *statement = once ? kept : prepared(db, prepare, arguments[0]);
    bind_line(statement, line);
    fetch(statement, &rows);
    if (!once)
      sqlite3_finalize(statement);
    printf("time %.9f\n", now() - start);
    print_and_empty(&rows);
  }
  sqlite3_finalize(kept);
  free(rows.values);
}

int main(int count, char **arguments) {
  bool ingesting = count == 9 && strcmp(arguments[4], "ingest") == 0;
  require(ingesting || (count == 8 && strcmp(arguments[4], "query") == 0),
          "see the head of driver.c for the arguments");
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 1);
  sqlite3 *db = nullptr;
  int code = sqlite3_open_v2(arguments[1], &db, SQLITE_OPEN_READWRITE, nullptr);
  check(db, code);
  const char *extension = arguments[2];
  char *error = nullptr;
  sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 1, nullptr);
  if (*extension && sqlite3_load_extension(db, extension, nullptr, &error) != SQLITE_OK)
    require(false, error);
  check(db, sqlite3_exec(db, arguments[3], nullptr, nullptr, nullptr));
  if (ingesting)
    ingest(db, arguments + 5);
  else
    query(db, extension, arguments + 5);
  printf("memory %lld\n", sqlite3_memory_highwater(0));
  check(db, sqlite3_close(db));
  return 0;
}
