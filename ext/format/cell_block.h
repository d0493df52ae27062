/* The partials of one shard or tier, as bytes that are merged in place.
 *
 *   cells   = block of: varint(buckets) varint(groups) varint(cells) varint(zones)
 *             sized(keys) buckets integers(each cell's group - its place in its bucket)
 *             sized(zones) varint(partials) partials * sized(column)
 *   keys    = for each group: varint(bytes shared with the key before) sized(the rest)
 *   buckets = spans integers(where each bucket's cells end)
 *   zones   = integers(for each bucket, the bits of the zones that it has rows in)
 *             values(last key) integers(forms) integers(first second) integers(seconds)
 *
 * Cells are in order of bucket and then of group, so a bucket that has every group needs no bytes
 * to name them. A busy bucket of a shard may be stored as several, which follow each other in time.
 *
 * Buckets are in order of position. A zone is a short run of a shard's rows in key order, and tells
 * an edge which rows it need not read. Zones tile the shard: the last reaches to its end. A tier
 * has none. Each bucket of a tier is made of the buckets below whose positions lie from its own up
 * to the next one's. */
#ifndef MV_FORMAT_CELL_BLOCK_H
#define MV_FORMAT_CELL_BLOCK_H

#include "format/cell_table.h"
#include "format/seal.h"
#include "format/span.h"

/* A full shard of the default size has fewer zones than there are bits. */
static inline uint64_t mv_zone_bit(size_t zone) {
  return (uint64_t)1 << zone % MV_WIDEST_PACKED;
}

typedef struct mv_bucket {
  mv_time_span span;
  uint64_t zones; /* mv_zone_bit() of each that it has rows in */
} mv_bucket;

typedef struct mv_row_zone {
  mv_value last;
  uint32_t forms;
  int64_t first_second, last_second; /* only with MV_FORMS_TIMED */
} mv_row_zone;

/* Bucket i describes slot i of the table. */
void mv_put_cell_block(mv_buffer *buffer, mv_cell_table *table, const mv_bucket *buckets,
                       size_t bucket_count, const mv_row_zone *zones, size_t zone_count);

/* Borrows from the bytes. */
typedef struct mv_cell_block {
  uint32_t bucket_count, group_count, cell_count, zone_count;
  mv_bytes keys; /* blocks with the same groups usually have the same bytes */
  mv_spans spans;
  mv_integers cell_ends, groups;
  mv_bytes zones;
  uint64_t column_count;
  mv_reader columns;
} mv_cell_block;

bool mv_get_cell_block(mv_bytes bytes, mv_cell_block *block, mv_status *status);

/* Where the cells of a bucket begin; `bucket` may be the count. Never beyond the last cell. */
static inline uint32_t mv_first_cell(const mv_cell_block *block, uint32_t bucket) {
  uint64_t cell = bucket ? (uint64_t)mv_integer_at(&block->cell_ends, bucket - 1) : 0;
  return cell < block->cell_count ? (uint32_t)cell : block->cell_count;
}

/* The group of a cell, in a bucket whose cells start at `first`. It may be out of range. */
static inline uint64_t mv_cell_group(const mv_cell_block *block, uint32_t first, uint32_t cell) {
  return (uint64_t)mv_integer_at(&block->groups, cell) + (cell - first);
}

/* The keys of a block's groups, written out. All zeros is empty. */
typedef struct mv_block_keys {
  mv_buffer bytes;
  MV_LIST(size_t) starts; /* and then the end */
} mv_block_keys;

bool mv_get_block_keys(const mv_cell_block *block, mv_block_keys *keys, mv_status *status);
void mv_block_keys_free(mv_block_keys *keys);

static inline mv_bytes mv_block_key(const mv_block_keys *keys, uint32_t group) {
  const size_t *starts = keys->starts.items;
  return (mv_bytes){keys->bytes.data + starts[group], starts[group + 1] - starts[group]};
}

typedef struct mv_block_zones {
  mv_integers of_buckets;
  mv_values keys;
  mv_integers forms, first_seconds, seconds;
} mv_block_zones;

bool mv_get_block_zones(const mv_cell_block *block, mv_block_zones *zones, mv_status *status);
mv_row_zone mv_block_zone(const mv_block_zones *zones, uint32_t zone);

/* The first bucket whose position is not before `position`, or the count. */
uint32_t mv_bucket_search(const mv_cell_block *block, mv_instant position);

#endif
