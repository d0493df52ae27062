#include "format/seal.h"

#include "base/hash.h"

enum { CHECKSUM_SIZE = 8 };

void mv_seal(mv_buffer *buffer) {
  mv_put_u64(buffer, mv_hash(mv_buffer_bytes(buffer)));
}

uint64_t mv_checksum(mv_bytes block) {
  uint64_t checksum = 0;
  if (block.size > CHECKSUM_SIZE)
    memcpy(&checksum, block.data + block.size - CHECKSUM_SIZE, CHECKSUM_SIZE);
  return checksum;
}

bool mv_seal_holds(mv_bytes block) {
  return block.size > CHECKSUM_SIZE &&
         mv_hash((mv_bytes){block.data, block.size - CHECKSUM_SIZE}) == mv_checksum(block);
}

mv_reader mv_unseal(mv_bytes block, mv_block_kind kind) {
  if (block.size <= CHECKSUM_SIZE || block.data[0] != kind)
    return (mv_reader){.failed = true};
  return (mv_reader){block.data + 1, block.size - 1 - CHECKSUM_SIZE, false};
}
