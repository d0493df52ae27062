/* xxHash (XXH3), inlined from its header. Its results are stored, and are the same everywhere. */
#ifndef MV_BASE_HASH_H
#define MV_BASE_HASH_H

#include "base/value.h"

uint64_t mv_hash(mv_bytes bytes);

/* A hash of `bytes` and of whatever `seed` is the hash of. */
uint64_t mv_hash_more(uint64_t seed, mv_bytes bytes);

static inline uint64_t mv_hash_text(uint64_t seed, const char *text) {
  return mv_hash_more(seed, (mv_bytes){(const uint8_t *)text, text ? strlen(text) + 1 : 0});
}

static inline uint64_t mv_hash_value(uint64_t seed, const mv_value *value) {
  mv_bytes number = {(const uint8_t *)&value->integer, sizeof value->integer};
  return mv_hash_more(seed + value->type, mv_is_number(value) ? number : mv_value_bytes(value));
}

#endif
