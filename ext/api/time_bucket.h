/* The scalar time_bucket(grain, t [, zone [, unit]]): the start of the bucket that holds a time. */
#ifndef MV_API_TIME_BUCKET_H
#define MV_API_TIME_BUCKET_H

#include "base/sqlite.h"

int mv_register_time_bucket(sqlite3 *db);

#endif
