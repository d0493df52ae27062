/* mview linked into an application. The queries name only the table, and a thread keeps the view
 * up behind a writer that knows nothing of mview.
 *
 *   cc embed.c $(pkg-config --cflags --libs mview) -o embed && ./embed new.db */
#include <mview.h>
#include <stdio.h>
#include <stdlib.h>

static void check(int code, const char *error) {
  if (code == SQLITE_OK)
    return;
  fprintf(stderr, "%s\n", error ? error : sqlite3_errstr(code));
  exit(1);
}

static void execute(sqlite3 *db, const char *sql) {
  char *error = nullptr;
  int code = sqlite3_exec(db, sql, nullptr, nullptr, &error);
  check(code, error);
}

static sqlite3 *open_database(const char *path) {
  sqlite3 *db = nullptr;
  check(sqlite3_open(path, &db), nullptr);
  sqlite3_busy_timeout(db, 10000); /* the supervisor writes too, briefly */
  execute(db, "PRAGMA journal_mode = WAL");
  return db;
}

static int number(sqlite3 *db, const char *sql) {
  sqlite3_stmt *query = nullptr;
  check(sqlite3_prepare_v2(db, sql, -1, &query, nullptr), nullptr);
  int value = sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int(query, 0) : 0;
  check(sqlite3_finalize(query), nullptr);
  return value;
}

static void write_orders(const char *path) {
  sqlite3 *writer = open_database(path);
  execute(writer,
          "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 99999) "
          "INSERT INTO orders SELECT 1700000000 + i, "
          "CASE i % 3 WHEN 0 THEN 'cocoa' WHEN 1 THEN 'juice' ELSE 'tea' END, i % 10 FROM n");
  sqlite3_close(writer);
}

static void print_sales(sqlite3 *db, sqlite3_int64 since) {
  const char *sql = "SELECT product, count(*), sum(price) FROM orders WHERE ts >= ? GROUP BY 1";
  sqlite3_stmt *query = nullptr;
  check(mview_prepare(db, sql, -1, 0, &query, nullptr), nullptr);
  sqlite3_bind_int64(query, 1, since);
  while (sqlite3_step(query) == SQLITE_ROW)
    printf("%s %d %.1f\n", (const char *)sqlite3_column_text(query, 0),
           sqlite3_column_int(query, 1), sqlite3_column_double(query, 2));
  check(sqlite3_finalize(query), nullptr);
}

int main(int argc, char **argv) {
  const char *path = argc > 1 ? argv[1] : "embed.db";
  char *error = nullptr;
  sqlite3 *db = open_database(path);
  int code = sqlite3_mview_init(db, &error, nullptr);
  check(code, error);
  execute(db, "CREATE TABLE orders(ts INTEGER, product TEXT, price REAL);"
              "CREATE VIRTUAL TABLE sales USING mview("
              "  (SELECT product, sum(price) FROM orders GROUP BY product), time = ts)");

  mview_supervisor *supervisor = nullptr;
  code = mview_supervisor_start(path, nullptr, &supervisor, &error);
  check(code, error);
  write_orders(path);

  /* Only to show the supervisor at work: answers are exact without waiting. */
  const char *raw_rows = "SELECT sum(rows) FROM mview_explain('sales', NULL, NULL) "
                         "WHERE piece = 'raw'";
  for (int tries = 0; tries < 600 && number(db, raw_rows); tries++)
    sqlite3_sleep(100);

  print_sales(db, 1700000000);
  printf("routed %d\n", number(db, "SELECT value FROM mview_stats WHERE metric = 'hits'"));
  printf("raw rows %d\n", number(db, raw_rows));
  mview_supervisor_stop(supervisor);
  return sqlite3_close(db);
}
