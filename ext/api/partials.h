/* mview_partials(name), which streams its rows, and mview_partials_layout(name). */
#ifndef MV_API_PARTIALS_H
#define MV_API_PARTIALS_H

#include "engine/connection.h"

int mv_register_partials(mv_connection *connection);

#endif
