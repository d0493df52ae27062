/* IANA time zones, from the system's TZif files. A NULL zone is UTC. */
#ifndef MV_TIME_ZONE_H
#define MV_TIME_ZONE_H

#include "time/instant.h"

typedef struct mv_zone mv_zone;

/* The zone lives in the arena. `UTC` needs no file, and gives NULL with a good status. Letter case
 * does not matter, and no name reaches outside $TZDIR, or /usr/share/zoneinfo without it. */
const mv_zone *mv_zone_load(const char *name, mv_arena *arena, mv_status *status);

/* From the bytes of a TZif file. NULL with a good status if they are not one that we can use. */
const mv_zone *mv_zone_decode(mv_bytes file, mv_arena *arena, mv_status *status);

/* The seconds from `from` up to `to`, in which a zone's clock is `offset` seconds ahead of UTC.
 * The first span starts before MV_DAWN, and the last ends after MV_DUSK. */
typedef struct mv_zone_span {
  int64_t from, to;
  int32_t offset;
} mv_zone_span;

/* No clock is as far as this from UTC. */
enum { MV_OFFSET_LIMIT = 26 * 3600 };

mv_zone_span mv_zone_span_at(const mv_zone *zone, int64_t seconds);

/* Reads an end of a window, which is not NULL. A date alone is midnight in the zone. */
bool mv_bound_read(const mv_value *value, mv_unit unit, const mv_zone *zone, mv_instant *instant,
                   mv_status *status);

#endif
