/* The rewriter in SQL: mview_rewrite, mview_why, mview_stats, mview_query and the route. */
#ifndef MV_API_REWRITING_H
#define MV_API_REWRITING_H

#include "engine/rewrite.h"

/* Owns the observer, which may be NULL, even on failure. */
int mv_register_rewriting(mv_connection *connection, mv_query_observer *observer);

/* The parts of that. Each takes references of its own. */
int mv_register_route(mv_rewriter *rewriter);
int mv_register_query_module(mv_rewriter *rewriter);

#endif
