/* SQLite calls its date functions deterministic, but some arguments make them read the clock or the
 * time zone of the process. */
#ifndef MV_VIEW_CLOCK_H
#define MV_VIEW_CLOCK_H

#include "sql/tree.h"

/* Fails if the text of the statement shows that this resolved call does so. It cannot know what a
 * table or a parameter holds. */
bool mv_vet_clock(const mv_expr *call, mv_status *status);

#endif
