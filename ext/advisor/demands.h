/* What the queries of a workload ask of their tables that no present view gives them. */
#ifndef MV_ADVISOR_DEMANDS_H
#define MV_ADVISOR_DEMANDS_H

#include "advisor/advice.h"
#include "advisor/candidate.h"

/* Also fills in the advice's `serving` and `first_problem`. */
mv_demands mv_find_demands(mv_connection *connection, const mv_workload *workload,
                           mv_advice *advice, const mv_planner *planner);

/* A resolved query, or NULL. If the text is at fault, that goes to `problem` and not to the
 * planner's status. */
const mv_query *mv_read_query(const char *sql, const mv_planner *planner, mv_status *problem);

#endif
