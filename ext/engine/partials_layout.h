/* What the partials of a view are called when they leave the database, and how its columns follow
 * from them. Names have only a-z, 0-9 and single underscores, so every engine takes them. */
#ifndef MV_ENGINE_PARTIALS_LAYOUT_H
#define MV_ENGINE_PARTIALS_LAYOUT_H

#include "engine/rows.h"
#include "engine/view.h"

/* A name for each key, and then one for each partial, in the arena. Refuses a view whose partials
 * do not merge into its result. NULL on failure. */
const char **mv_partial_names(const mv_view *view, mv_arena *arena, mv_status *status);

/* The grain of the rows: the view's own if it groups by time, and none without a time column. */
mv_grain mv_partial_grain(const mv_view *view);

/*   role     name              kind                 source             detail
 *   view     table, where, ..                       its value
 *   key      the key's                              its expression     its collation
 *   partial  the partial's     the kind of state    its arguments      its collation
 *   result   the column's      bucket, key, or the  the key or the     the aggregate's parameter
 *                              aggregate            partial
 *   later    a column or a clause that is computed from the results */
#define MV_LAYOUT_COLUMNS "role, name, kind, source, detail"
void mv_list_layout(const mv_view *view, mv_stored_rows *rows, mv_status *status);

#endif
