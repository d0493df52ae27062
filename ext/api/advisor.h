/* mview_advise and mview_tune. */
#ifndef MV_API_ADVISOR_H
#define MV_API_ADVISOR_H

#include "engine/rewriter.h"

/* On success `*observer` records the history that they read. Hand it to the rewriter, which
 * releases it. */
int mv_register_advisor(mv_connection *connection, mv_query_observer **observer);

#endif
