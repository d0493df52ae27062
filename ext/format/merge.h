/* Merging the cells of stored blocks into a cell table, keeping only some keys, partials and
 * groups. What is not asked for is not decoded. */
#ifndef MV_FORMAT_MERGE_H
#define MV_FORMAT_MERGE_H

#include "format/cell_block.h"

/* Says whether a group is wanted, given the keys that are kept. */
typedef struct mv_group_filter {
  bool (*keeps)(const struct mv_group_filter *self, const mv_value *keys);
} mv_group_filter;

/* Which of the stored keys and partials become the table's. NULL takes them all, in order. */
typedef struct mv_projection {
  const int *keys, *partials;
} mv_projection;

/* Zero it and set the first five members. Failures go to the table's status. */
typedef struct mv_merger {
  mv_cell_table *table;
  int stored_keys, stored_partials;
  mv_projection projection;
  const mv_group_filter *filter; /* or NULL */

  const mv_cell_block *block;
  bool mapped;         /* `groups` has been made to fit the block */
  mv_buffer last_keys; /* as stored in the block that `groups` was made for */
  mv_block_keys keys;
  MV_LIST(uint32_t) groups; /* the table's number for each of the block's */
  MV_LIST(uint32_t) wanted; /* the block's groups that pass the filter */
  MV_LIST(uint32_t) from, into;
  MV_LIST(mv_value) values;
  MV_LIST(mv_bytes) columns;
  mv_buffer key;
} mv_merger;

/* For each block: begin, take some runs of buckets, end. */
void mv_merger_begin(mv_merger *merger, const mv_cell_block *block);
void mv_merger_take(mv_merger *merger, uint32_t first_bucket, uint32_t end_bucket, uint32_t slot);
void mv_merger_end(mv_merger *merger);

/* Also the way to use it again after its table was cleared. */
void mv_merger_free(mv_merger *merger);

#endif
