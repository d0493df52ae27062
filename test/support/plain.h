/* A fixture for the layers below the SQL interface: a connection without the extension. */
#ifndef TEST_SUPPORT_PLAIN_H
#define TEST_SUPPORT_PLAIN_H

#include "store/database.h"
#include "support/sql.h"

typedef struct plain {
  sqlite3 *db;
  mv_database *database;
  mv_arena arena;
  mv_status status;
} plain;

void plain_open(plain *self, const char *path);
void plain_close(plain *self);

/* The fixture's status is good. */
void assert_good(const plain *self);

/* A test whose state is a fixture on an empty database in memory. */
int plain_set_up(void **state);
int plain_tear_down(void **state);
#define PLAIN_TEST(test) cmocka_unit_test_setup_teardown(test, plain_set_up, plain_tear_down)

#endif
