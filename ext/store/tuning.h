/* What mview_tune keeps, in the main schema. Times are microseconds since 1970.
 *
 *   _mview_history(shape, queries, last_seen)     the saved history
 *   _mview_tuned(schema, name, bytes, last_used)  the views that it made, and their estimated sizes
 */
#ifndef MV_STORE_TUNING_H
#define MV_STORE_TUNING_H

#include "store/database.h"

#define MV_TUNED_TABLE "_mview_tuned"

bool mv_tuning_create(mv_database *database, mv_status *status);

typedef struct mv_saved_shape {
  const char *shape;
  int64_t queries, last_seen;
} mv_saved_shape;

typedef MV_LIST(mv_saved_shape) mv_saved_shapes;

/* The most frequent first. Empty if nothing was ever saved. */
mv_saved_shapes mv_shapes_read(mv_database *database, int most, mv_arena *arena, mv_status *status);

/* Adds to the shape's count. */
bool mv_shapes_add(mv_database *database, mv_saved_shape shape, mv_status *status);

/* 0 if there is none. */
int64_t mv_shapes_newest(mv_database *database, mv_status *status);

/* Forgets those not seen since `horizon`, and the rarest beyond `most`. */
bool mv_shapes_trim(mv_database *database, int64_t horizon, int most, mv_status *status);

typedef struct mv_tuned_view {
  const char *schema, *name;
  int64_t bytes, last_used;
} mv_tuned_view;

typedef MV_LIST(mv_tuned_view) mv_tuned_views;

mv_tuned_views mv_tuned_read(mv_database *database, mv_arena *arena, mv_status *status);
bool mv_tuned_add(mv_database *database, const mv_tuned_view *view, mv_status *status);
bool mv_tuned_remove(mv_database *database, const mv_tuned_view *view, mv_status *status);

/* Notes a use of the view of that name, if it is one of them. */
bool mv_tuned_touch(mv_database *database, const char *name, int64_t when, mv_status *status);

#endif
