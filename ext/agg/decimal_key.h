/* Short decimals, such as prices and measurements, as integers that lie close together, so that a
 * set of them fills pages (agg/integer_set.h). Their bits would be spread over all of int64.
 *
 * A short decimal is a real that is exactly n / 10^places, for the least places up to 6. Each
 * number of places has pages of its own:
 *
 *   key = | n >> 16 | places: 3 bits | the rest of n: 16 bits | */
#ifndef MV_AGG_DECIMAL_KEY_H
#define MV_AGG_DECIMAL_KEY_H

#include "base/packed.h"

/* False if the real is no short decimal. */
bool mv_key_of_decimal(double real, int64_t *key);

double mv_decimal_of_key(int64_t key);

#endif
