/* The table-valued functions of view/cells.h. */
#ifndef MV_API_CELLS_H
#define MV_API_CELLS_H

#include "base/sqlite.h"

int mv_register_cells(sqlite3 *db);

#endif
