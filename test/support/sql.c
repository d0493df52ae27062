#include "support/sql.h"

#include "base/value.h"
#include "mview.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FORMAT(sql, format)                                                                        \
  va_list arguments;                                                                               \
  va_start(arguments, format);                                                                     \
  char *(sql) = sqlite3_vmprintf(format, arguments);                                               \
  va_end(arguments)

sqlite3 *open_plain(const char *path) {
  sqlite3 *db = nullptr;
  int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI;
  assert_int_equal(sqlite3_open_v2(path, &db, flags, nullptr), SQLITE_OK);
  sqlite3_exec(db, "PRAGMA synchronous = OFF", nullptr, nullptr, nullptr);
  return db;
}

sqlite3 *open_loaded(const char *path) {
  sqlite3 *db = open_plain(path);
  assert_int_equal(sqlite3_mview_init(db, nullptr, nullptr), SQLITE_OK);
  return db;
}

void close_database(sqlite3 *db) {
  assert_int_equal(sqlite3_close(db), SQLITE_OK);
}

static char folder[] = "/tmp/mview-test-XXXXXX";
static pid_t folder_owner;

static int remove_entry(const char *path, const struct stat *stat, int flag, struct FTW *walk) {
  return remove(path);
}

static void remove_folder(void) {
  if (getpid() == folder_owner)
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name) {
  static char paths[16][256];
  static unsigned count;
  if (!folder_owner) {
    assert_non_null(mkdtemp(folder));
    folder_owner = getpid();
    atexit(remove_folder);
  }
  char *path = paths[count % 16];
  sqlite3_snprintf(sizeof paths[0], path, "%s/%u-%s", folder, count++, name);
  return path;
}

static sqlite3_stmt *prepare(sqlite3 *db, const char *sql) {
  sqlite3_stmt *statement = nullptr;
  if (sqlite3_prepare_v2(db, sql, -1, &statement, nullptr) != SQLITE_OK)
    fail_msg("%s\nin: %s", sqlite3_errmsg(db), sql);
  return statement;
}

static bool step(sqlite3_stmt *statement) {
  int code = sqlite3_step(statement);
  if (code != SQLITE_ROW && code != SQLITE_DONE)
    fail_msg("%s\nin: %s", sqlite3_errmsg(sqlite3_db_handle(statement)), sqlite3_sql(statement));
  return code == SQLITE_ROW;
}

static mv_value column(sqlite3_stmt *statement, int index) {
  mv_value value;
  assert_true(mv_value_read(sqlite3_column_value(statement, index), &value));
  return value;
}

void run(sqlite3 *db, const char *format, ...) {
  FORMAT(sql, format);
  if (sqlite3_exec(db, sql, nullptr, nullptr, nullptr) != SQLITE_OK)
    fail_msg("%s\nin: %s", sqlite3_errmsg(db), sql);
  sqlite3_free(sql);
}

int64_t query_integer(sqlite3 *db, const char *format, ...) {
  FORMAT(sql, format);
  sqlite3_stmt *statement = prepare(db, sql);
  if (!step(statement))
    fail_msg("no row from: %s", sql);
  int64_t integer = sqlite3_column_int64(statement, 0);
  sqlite3_finalize(statement);
  sqlite3_free(sql);
  return integer;
}

char *query_text(sqlite3 *db, const char *format, ...) {
  FORMAT(sql, format);
  sqlite3_stmt *statement = prepare(db, sql);
  mv_buffer text = {};
  while (step(statement)) {
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
      mv_value value = column(statement, i);
      mv_put_text(&text, i ? "|" : text.size ? ";" : "");
      if (value.type == MV_TEXT)
        mv_put_format(&text, "%Q", sqlite3_column_text(statement, i));
      else
        mv_put_quoted(&text, &value);
    }
  }
  mv_put_byte(&text, 0);
  sqlite3_finalize(statement);
  sqlite3_free(sql);
  return (char *)text.data;
}

void assert_rows(sqlite3 *db, const char *expected, const char *format, ...) {
  FORMAT(sql, format);
  char *actual = query_text(db, "%s", sql);
  if (strcmp(actual, expected) != 0)
    fail_msg("%s\nexpected: %s\n     got: %s", sql, expected, actual);
  sqlite3_free(actual);
  sqlite3_free(sql);
}

void assert_error(sqlite3 *db, const char *fragment, const char *format, ...) {
  FORMAT(sql, format);
  if (sqlite3_exec(db, sql, nullptr, nullptr, nullptr) == SQLITE_OK)
    fail_msg("no error from: %s", sql);
  if (!strstr(sqlite3_errmsg(db), fragment))
    fail_msg("%s\nexpected: ...%s...\n     got: %s", sql, fragment, sqlite3_errmsg(db));
  sqlite3_free(sql);
}

static bool alike(mv_value a, mv_value b) {
  if (a.type == MV_REAL && b.type == MV_REAL && fabs(a.real - b.real) <= 1e-9 * (1 + fabs(b.real)))
    return true;
  return mv_value_identical(&a, &b);
}

void assert_same_rows(sqlite3 *db, const char *sql, const char *oracle) {
  sqlite3_stmt *actual = prepare(db, sql);
  sqlite3_stmt *expected = prepare(db, oracle);
  bool same = sqlite3_column_count(actual) == sqlite3_column_count(expected);
  for (bool more = true; same && more;) {
    more = step(expected);
    same = step(actual) == more;
    for (int i = 0; same && more && i < sqlite3_column_count(actual); i++)
      same = alike(column(actual, i), column(expected, i));
  }
  sqlite3_finalize(actual);
  sqlite3_finalize(expected);
  if (!same)
    fail_msg("%s\n  %.400s\ndiffers from %s\n  %.400s", sql, query_text(db, "%s", sql), oracle,
             query_text(db, "%s", oracle));
}

void assert_partials_used(sqlite3 *db, const char *view) {
  if (!query_integer(db,
                     "SELECT total(rows) FROM mview_explain(%Q, NULL, NULL) "
                     "WHERE piece IN ('materialized', 'buckets')",
                     view))
    fail_msg("%s reads no partials", view);
}
