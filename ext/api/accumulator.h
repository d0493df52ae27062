/* An aggregate of agg/aggregate.h that runs inside one of SQLite's aggregate functions. */
#ifndef MV_API_ACCUMULATOR_H
#define MV_API_ACCUMULATOR_H

#include "engine/numbers.h"

/* It lives in SQLite's aggregate context, so it starts as zeros and never moves. */
typedef struct mv_accumulator {
  const mv_aggregate *aggregate; /* NULL until it has started */
  mv_agg_context context;
  void *state;
  mv_value parameter;
  mv_sqlite_numbers numbers;
  mv_arena arena;
  mv_status status;
} mv_accumulator;

/* The function's accumulator for the current group. NULL, with the error set, if memory fails. */
mv_accumulator *mv_accumulator_of(sqlite3_context *call);

bool mv_accumulator_start(mv_accumulator *self, const mv_aggregate *aggregate,
                          mv_database *database);

/* Takes the aggregate's parameter, if it has one, from the last of a row's arguments. It must be
 * the same in every row. */
bool mv_accumulator_take_parameter(mv_accumulator *self, int count, sqlite3_value **arguments);

/* Adds a row, given as the partial's arguments, to some state of the accumulator's kind. */
void mv_accumulator_step(mv_accumulator *self, void *state, sqlite3_value **arguments);

/* Sets the function's error, if there is one. */
void mv_accumulator_report(mv_accumulator *self, sqlite3_context *call);

/* Sets the function's result or error. One that has not started gives NULL. */
void mv_accumulator_result(mv_accumulator *self, sqlite3_context *call);

void mv_accumulator_release(mv_accumulator *self);

#endif
