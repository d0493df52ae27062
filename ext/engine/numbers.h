/* Asks SQLite what number a text or blob adds to a sum, so that its rules need no copy here. */
#ifndef MV_ENGINE_NUMBERS_H
#define MV_ENGINE_NUMBERS_H

#include "agg/aggregate.h"
#include "store/database.h"

typedef struct mv_sqlite_numbers {
  mv_number_reader reader;
  mv_database *database;
} mv_sqlite_numbers;

mv_sqlite_numbers mv_numbers_of(mv_database *database);

#endif
