/* How large a view would be, and what a query would cost through it, from a sample of its table.
 * Costs are shares of reading the query's window from the base table row by row. */
#ifndef MV_ADVISOR_ESTIMATE_H
#define MV_ADVISOR_ESTIMATE_H

#include "advisor/sample.h"
#include "plan/needs.h"
#include "plan/steps.h"

/* Up to this cost, fewer and more general views count for more than speed. */
static constexpr double MV_SMALL_COST = 0.07;

/* The sampled rows of one definition. */
typedef struct mv_estimator {
  mv_table_sample *sample;
  const mv_definition *definition;
  uint64_t *groups;       /* a hash of each row's run and keys; 0 if the filter rejects it */
  double passing;         /* the share of rows that pass the filter */
  const int64_t *seconds; /* NULL without a time column */
  mv_arena *arena;
  mv_status *status;
} mv_estimator;

/* False on failure, and if SQLite cannot evaluate the definition on some row. */
bool mv_estimator_open(mv_estimator *estimator, mv_table_sample *sample,
                       const mv_definition *definition, mv_arena *arena, mv_status *status);

/* Cells for each row of the table, with buckets of so many seconds; 0 for no buckets. */
double mv_estimate_cells(const mv_estimator *estimator, int64_t bucket);

typedef struct mv_estimate {
  int64_t bucket;
  double by_bucket; /* the cost of reading every bucket */
  double by_shard;  /* and of reading totals, for a query that does not group by time */
  double bytes;
} mv_estimate;

mv_estimate mv_estimate_view(const mv_estimator *estimator, int64_t bucket);

/* Of a query that the view matches at this pace. */
double mv_cost_through(const mv_estimate *estimate, mv_pace pace);

/* Of a query on the table itself: 1, or less where an index picks its rows. */
double mv_cost_without_view(mv_table_sample *sample, const mv_needs *needs, mv_status *status);

#endif
