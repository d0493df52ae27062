/* Puts encoded group keys in SQL's order. */
#ifndef MV_FORMAT_KEY_ORDER_H
#define MV_FORMAT_KEY_ORDER_H

#include "base/dictionary.h"
#include "base/value.h"

/* The rank of each key, from 0. Keys that SQL takes for equal have the same. Release with
 * sqlite3_free(). NULL on failure. */
uint32_t *mv_key_ranks(const mv_dictionary *keys, int width, const mv_collation *const *collations,
                       mv_status *status);

#endif
