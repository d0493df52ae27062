/* IANA time zones, from the system's TZif files. A NULL zone is UTC. */
#ifndef MV_TIME_ZONE_H
#define MV_TIME_ZONE_H

#include "time/instant.h"

typedef struct mv_zone mv_zone;

/* The zone lives in the arena. `UTC` needs no file, and gives NULL with a good status. */
const mv_zone *mv_zone_load(const char *name, mv_arena *arena, mv_status *status);

/* Reads an end of a window, which is not NULL. A date alone is midnight in the zone. */
bool mv_bound_read(const mv_value *value, mv_unit unit, const mv_zone *zone, mv_instant *instant,
                   mv_status *status);

#endif
