/* An authorizer can deny a column to a connection, or make it read as NULL. Such a connection must
 * neither see the column through partials, nor build partials for everyone else. */
#ifndef MV_ENGINE_CENSOR_H
#define MV_ENGINE_CENSOR_H

#include "engine/view.h"

/* Whether this connection is kept from a column that the view's partials depend on. */
bool mv_view_is_censored(const mv_view *view, mv_status *status);

#endif
