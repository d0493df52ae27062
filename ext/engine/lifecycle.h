/* Creating, altering, renaming and dropping views. */
#ifndef MV_ENGINE_LIFECYCLE_H
#define MV_ENGINE_LIFECYCLE_H

#include "engine/schema.h"

/* These run one CREATE VIRTUAL TABLE or DROP TABLE, and so are all or nothing. `options` is text as
 * for mview_create, or NULL. Creating returns whether it made a view. Dropping fails with a message
 * if the view has retired history. */
bool mv_create(mv_connection *connection, mv_qualified_name name, const char *select,
               const char *options, mv_status *status);
bool mv_drop(mv_view *view, mv_status *status);

/* Call it inside mv_atomically(). */
bool mv_alter(mv_view *view, const char *text, mv_status *status);

/* The work of xCreate, xDestroy and xRename, whose statement undoes it on failure. */
bool mv_on_create(mv_connection *connection, const char *schema, const char *name,
                  mv_status *status);
bool mv_on_drop(mv_connection *connection, const char *schema, const char *name, mv_status *status);
bool mv_on_rename(mv_connection *connection, const char *schema, const char *name,
                  const char *new_name, mv_status *status);

#endif
