/* The queries to advise on, each shape once. */
#ifndef MV_ADVISOR_WORKLOAD_H
#define MV_ADVISOR_WORKLOAD_H

#include "agg/aggregate.h"
#include "base/dictionary.h"

enum { MV_MAX_WORKLOAD_SHAPES = 1000 };

typedef struct mv_workload_query {
  const char *sql; /* its shape, unless it always came with the same values */
  int64_t count;
} mv_workload_query;

/* Zero it and set the first two members. */
typedef struct mv_workload {
  const mv_registry *registry;
  mv_arena *arena; /* for the text */
  MV_LIST(mv_workload_query) queries;
  mv_dictionary shapes;
} mv_workload;

/* Adds a query, unless it does not aggregate. */
bool mv_workload_add(mv_workload *workload, const char *sql, int64_t count, mv_status *status);

/* Adds each statement of a script. The shell's dot commands are passed over. */
bool mv_workload_add_script(mv_workload *workload, const char *script, mv_status *status);

void mv_workload_free(mv_workload *workload);

#endif
