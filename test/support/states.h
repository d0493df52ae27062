/* A fixture for aggregates apart from views, and random rows to feed them. */
#ifndef TEST_SUPPORT_STATES_H
#define TEST_SUPPORT_STATES_H

#include "engine/numbers.h"
#include "support/plain.h"

/* A connection that has mview's aggregate functions and nothing else of it. */
typedef struct aggregating {
  plain plain;
  mv_registry registry;
  mv_sqlite_numbers numbers;
} aggregating;

int aggregating_set_up(void **state);
int aggregating_tear_down(void **state);
#define AGGREGATING_TEST(test)                                                                     \
  cmocka_unit_test_setup_teardown(test, aggregating_set_up, aggregating_tear_down)

/* Failures go to the fixture's status. */
mv_agg_context context_for(aggregating *self, const mv_aggregate *aggregate,
                           const mv_collation *collation);

typedef enum flavour {
  SMALL_INTEGERS,
  DENSE_INTEGERS, /* enough of them fill pages of a set, on both sides of zero */
  ANY_INTEGERS,
  DECIMALS,
  ANY_REALS,
  NUMERIC_TEXT,
  WORDS,    /* that differ in case and in trailing spaces */
  ODDITIES, /* NULL, infinities, zeros, blobs, the ends of int64 */
  MIXTURE,
  FLAVOURS
} flavour;

/* Some are NULL. Bytes live in the arena. */
mv_value random_value(uint64_t *seed, flavour kind, mv_arena *arena);

typedef mv_value argument_row[2];

/* Splits the rows among cells at random, and brings them together again in `state` by random ways:
 * merges, blobs, and columns that are encoded and gathered in any order. Stops at a failure. */
void merge_at_random(const mv_agg_context *context, const argument_row *rows, size_t count,
                     uint64_t *seed, void *state);

#endif
