/* The entry point, and the way from a SQLite connection to what mview keeps for it. */
#ifndef MV_API_EXTENSION_H
#define MV_API_EXTENSION_H

#include "engine/connection.h"

/* Loads mview unless it is loaded. The result lives as long as `db`. NULL on failure. */
mv_connection *mv_load(sqlite3 *db, mv_status *status);

/* Ends a public function: `error`, unless it is NULL, gets the message or NULL. Returns the code.
 */
int mv_report_to_caller(char **error, mv_status *status);

#endif
