#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t mv_hash(mv_bytes bytes) {
  return XXH3_64bits(bytes.data, bytes.size);
}

uint64_t mv_hash_more(uint64_t seed, mv_bytes bytes) {
  return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}
