/* Giving a view its record, a sound capture and an empty tree. After each of these calls the view
 * is out of date: open it again. */
#ifndef MV_ENGINE_INSTALL_H
#define MV_ENGINE_INSTALL_H

#include "engine/schema.h"

/* With `creating`, a shard_rows that differs from that of the table's other views is an error. */
bool mv_install(mv_view *view, bool creating, mv_status *status);

/* The same for a view that exists. Its history stays. */
bool mv_repair(mv_view *view, mv_status *status);

/* Replaces the outdated triggers of a sound capture, and keeps the tree. */
bool mv_renew_triggers(mv_view *view, mv_status *status);

#endif
