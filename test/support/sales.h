/* A table of sales over forty days, with a lookup table, for the rewriter's tests.
 *
 *   sales(id, ts, at, shop, product, status, amount, price)      at is ts as ISO text
 *   shops(shop, city, tax)                                       has one shop without sales */
#ifndef TEST_SUPPORT_SALES_H
#define TEST_SUPPORT_SALES_H

#include "support/rewriting.h"

/* 2024-03-01 00:00:00 UTC. */
#define SALES_START "1709251200"

static inline sqlite3 *open_sales(const char *path, int rows) {
  sqlite3 *db = open_loaded(path);
  run(db,
      "CREATE TABLE sales(id INTEGER PRIMARY KEY, ts INTEGER NOT NULL, at TEXT, shop TEXT, "
      "  product INTEGER NOT NULL, status TEXT, amount INTEGER, price REAL);"
      "CREATE TABLE shops(shop TEXT PRIMARY KEY, city TEXT, tax REAL);"
      "INSERT INTO shops VALUES ('s0', 'Oslo', 0.25), ('s1', 'Oslo', 0.5), ('s9', 'Rome', 0.125);"
      "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < %d),"
      "  timed(i, ts) AS (SELECT i, " SALES_START " + i * 40 * 86400 / %d FROM n) "
      "INSERT INTO sales SELECT NULL, ts, datetime(ts, 'unixepoch'), 's' || (i %% 3), i %% 7 %% 2,"
      "  iif(i %% 5, 'open', 'paid'), nullif(i %% 11, 0), i %% 13 / 4.0 FROM timed",
      rows, rows);
  return db;
}

#endif
