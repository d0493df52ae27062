/* A few runs of consecutive rows of a table, each as long as a shard. A shard has one cell for each
 * bucket and group among its rows, so such runs show how many cells a view would have. Each
 * expression is read once and kept as hashes, from which any combination can then be counted. */
#ifndef MV_ADVISOR_SAMPLE_H
#define MV_ADVISOR_SAMPLE_H

#include "store/database.h"
#include "view/definition.h"

static constexpr int MV_SAMPLE_RUNS = 4;
static constexpr int MV_RUN_ROWS = MV_DEFAULT_SHARD_ROWS;

typedef struct mv_sampled {
  const char *sql;
  bool failed;      /* SQLite raised an error for some row */
  uint32_t *hashes; /* 0 for NULL */
  double bytes;     /* of a value, on average */
} mv_sampled;

typedef struct mv_sampled_time {
  const char *sql;
  bool usable; /* every value is a time or NULL, and they look like times or else ascend */
  mv_unit unit;
  int64_t *seconds;
} mv_sampled_time;

typedef struct mv_table_sample {
  const mv_table *table;
  int64_t table_rows;
  double row_bytes;
  size_t count; /* of rows in the sample; row i is in run i / MV_RUN_ROWS */

  /* A WITHOUT ROWID table is cut into shards by its first view's time. If its primary key holds a
   * time, this is that column, and the rows are in its order. Otherwise -1. */
  int time_order;

  const char *rows_sql; /* what follows SELECT and its result */
  int64_t starts[MV_SAMPLE_RUNS];
  int start_count;
  MV_LIST(const mv_sampled *) columns;
  MV_LIST(const mv_sampled_time *) times;
  mv_database *database;
  mv_arena *arena;
} mv_table_sample;

/* All of these live in the arena, and are NULL on failure. The SQL is an expression on the table as
 * MV_BASE_ALIAS. It is run, so it must be a column or come from a definition. */
mv_table_sample *mv_sample_open(mv_database *database, const mv_table *table, mv_arena *arena,
                                mv_status *status);
const mv_sampled *mv_sample_values(mv_table_sample *sample, const char *sql, mv_status *status);
const mv_sampled_time *mv_sample_times(mv_table_sample *sample, const char *sql, mv_status *status);

/* A column as such an expression. */
const char *mv_sample_column_sql(const mv_table_sample *sample, const char *column,
                                 mv_status *status);

#endif
