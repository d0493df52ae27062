/* A fixture: a file with the empty table e(id, ts, k, v), and a connection with the extension and
 * one without. */
#ifndef TEST_SUPPORT_EVENTS_H
#define TEST_SUPPORT_EVENTS_H

#include "support/sql.h"

typedef struct events {
  const char *path;
  sqlite3 *db, *plain;
} events;

int events_set_up(void **state);
int events_tear_down(void **state);
#define EVENTS_TEST(test) cmocka_unit_test_setup_teardown(test, events_set_up, events_tear_down)

/* A view of e's count and sum by k, in minutes and shards of ten rows. `options` may add more. */
void create_events_view(sqlite3 *db, const char *name, const char *options);

/* Appends rows in one statement. Row n has the time 10 * (n - 1). */
void add_events(sqlite3 *db, int count);

/* The view equals its SELECT on `table`, and mview_check finds nothing. */
void assert_events_view(sqlite3 *db, const char *view, const char *table);

/* A letter for each row of mview_shards: Materialized, Changed, Unbuilt, Tail or Retired. */
void assert_shards(sqlite3 *db, const char *view, const char *letters);

int64_t raw_rows(sqlite3 *db, const char *view);

#endif
