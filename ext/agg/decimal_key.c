#include "agg/decimal_key.h"

enum { PAGE = 1 << 16, PAGE_KINDS = 8 };

bool mv_key_of_decimal(double real, int64_t *key) {
  int64_t places = MV_MOST_PLACES;
  int64_t digits;
  if (!mv_scale_exactly(real, mv_powers_of_ten[places], &digits))
    return false;
  /* Both sides of the division stay exact, so its result stays the same. */
  for (; places && digits % 10 == 0; places--)
    digits /= 10;
  int64_t rest = digits & (PAGE - 1);
  *key = (digits - rest) * PAGE_KINDS + places * PAGE + rest;
  return true;
}

double mv_decimal_of_key(int64_t key) {
  int64_t rest = key & (PAGE - 1);
  int64_t places = (key - rest) / PAGE & (PAGE_KINDS - 1);
  int64_t digits = (key - rest - places * PAGE) / PAGE_KINDS + rest;
  /* Only a damaged key has more places. */
  return (double)digits / mv_powers_of_ten[places > MV_MOST_PLACES ? 0 : places];
}
