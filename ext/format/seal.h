/* Every stored block starts with its kind and ends with its checksum.
 *
 *   block = byte(kind) content u64(XXH3 of all that comes before) */
#ifndef MV_FORMAT_SEAL_H
#define MV_FORMAT_SEAL_H

#include "base/buffer.h"

enum { MV_FORMAT_VERSION = 1 };

typedef enum mv_block_kind {
  MV_BLOCK_DIRECTORY = 'D',
  MV_BLOCK_CELLS = 'C',
  MV_BLOCK_ROWS = 'R',
  MV_BLOCK_TABLE = 'T'
} mv_block_kind;

/* Whoever points to a block also holds its checksum, so a block that is sound in itself but is not
 * the one that was meant is found too. */
typedef struct mv_reference {
  int64_t id; /* 0 for none */
  uint64_t checksum;
} mv_reference;

void mv_seal(mv_buffer *buffer);

/* The checksum that the block claims, and whether it is right. */
uint64_t mv_checksum(mv_bytes block);
bool mv_seal_holds(mv_bytes block);

/* A reader of the content, which has failed if the block is of another kind. */
mv_reader mv_unseal(mv_bytes block, mv_block_kind kind);

#endif
