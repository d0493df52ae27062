/* The plain-SQL form of each aggregate that mview or an application adds, and
 * mview_register_aggregate(). */
#ifndef MV_API_AGGREGATES_H
#define MV_API_AGGREGATES_H

#include "agg/aggregate.h"
#include "store/database.h"

/* Also registers the functions of api/regroup.h. The database and the registry must last until the
 * connection closes. */
int mv_register_aggregates(mv_database *database, mv_registry *registry);

#endif
