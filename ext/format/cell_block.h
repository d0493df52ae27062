/* The partials of one shard or tier, as bytes that are merged in place.
 *
 *   cells   = block of: varint(buckets) varint(groups) varint(cells) varint(zones)
 *             sized(keys) buckets integers(each cell's group) zones
 *             varint(partials) partials * sized(column)
 *   keys    = integers(where each group's key ends) sized(the keys, end to end)
 *   buckets = spans integers(where each bucket's cells end)
 *             integers(first zone) integers(last zone)
 *   zones   = values(last key) integers(forms) integers(first second) integers(seconds)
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

typedef struct mv_bucket {
  mv_time_span span;
  uint32_t first_zone, last_zone;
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
  mv_bytes dictionary; /* all of `keys`; blocks with the same groups usually have the same */
  mv_integers key_ends;
  mv_bytes keys;
  mv_spans spans;
  mv_integers cell_ends, first_zones, last_zones, groups;
  mv_values zone_keys;
  mv_integers zone_forms, zone_firsts, zone_seconds;
  uint64_t column_count;
  mv_reader columns;
} mv_cell_block;

bool mv_get_cell_block(mv_bytes bytes, mv_cell_block *block, mv_status *status);

/* Where the cells of a bucket begin; `bucket` may be the count. Never beyond the last cell. */
static inline uint32_t mv_first_cell(const mv_cell_block *block, uint32_t bucket) {
  uint64_t cell = bucket ? (uint64_t)mv_integer_at(&block->cell_ends, bucket - 1) : 0;
  return cell < block->cell_count ? (uint32_t)cell : block->cell_count;
}

/* A reader of one group's key. */
mv_reader mv_block_key(const mv_cell_block *block, uint32_t group);

mv_row_zone mv_block_zone(const mv_cell_block *block, uint32_t zone);

/* The first bucket whose position is not before `position`, or the count. */
uint32_t mv_bucket_search(const mv_cell_block *block, mv_instant position);

#endif
