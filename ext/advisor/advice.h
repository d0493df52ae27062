/* From a workload to a small set of views.
 *
 * Each SELECT of each query gets the view that would serve it alone. Those that a present view
 * serves well are set aside. The rest, largest first, each join the proposal that they add the
 * fewest bytes to, so long as nobody's cost more than doubles, or else start a new one. */
#ifndef MV_ADVISOR_ADVICE_H
#define MV_ADVISOR_ADVICE_H

#include "advisor/workload.h"
#include "engine/connection.h"
#include "view/options.h"

typedef struct mv_proposal {
  const char *schema, *name;
  const char *select;
  mv_options options;
  int64_t queries; /* that it would serve */
  double speedup;  /* of those, together */
  int64_t bytes;
  double worth; /* rows not read, for each byte */
} mv_proposal;

typedef struct mv_serving_view {
  const char *schema, *name;
} mv_serving_view;

typedef struct mv_advice {
  MV_LIST(mv_proposal) proposals;   /* of the greatest worth first */
  MV_LIST(mv_serving_view) serving; /* present views that are the best for some query */
  const char *first_problem;        /* why a query could not be read, if none could */
} mv_advice;

/* It only reads. The advice lives in the arena. */
mv_advice mv_advise(mv_connection *connection, const mv_workload *workload, mv_arena *arena,
                    mv_status *status);

/* The CREATE VIRTUAL TABLE statement. NULL on failure. */
const char *mv_proposal_ddl(const mv_proposal *proposal, mv_arena *arena, mv_status *status);

#endif
