/* Splits a question over a view's tree into pieces, so that each base row is in exactly one.
 *
 *   tier    [ day 1       | day 2       | day 3       ]      day 2 is merged from here
 *   shards  [ | | ][ | | ][ | | ][ | | ][ | | ][ | | ]       only days 1 and 3 are looked for here
 *   zones      ....                           ....           and only the cut hours are read raw
 *                ^ from                         ^ to
 *
 * The splitter only decides. Its sink loads the blocks, and merges or reads what it is told to. */
#ifndef MV_PLAN_SPLIT_H
#define MV_PLAN_SPLIT_H

#include "format/cell_block.h"
#include "format/directory.h"
#include "plan/slicer.h"

typedef enum mv_piece {
  MV_PIECE_MATERIALIZED,
  MV_PIECE_BUCKETS,
  MV_PIECE_PARTIAL_BUCKET,
  MV_PIECE_RAW,
  MV_PIECE_UNBUILT /* raw too, unless materialized_only or another view says otherwise */
} mv_piece;

/* Buckets `first` up to `end` of a block, all for one slot. */
typedef struct mv_bucket_run {
  uint32_t first, end, slot;
} mv_bucket_run;

typedef struct mv_split_sink {
  /* Each result is empty on failure, and is released in any case, the latest first. */
  mv_bytes (*load)(struct mv_split_sink *self, mv_reference reference);
  mv_entries (*children)(struct mv_split_sink *self, const mv_entry *tier);
  void (*release)(struct mv_split_sink *self);

  /* In both, `entry` is the shard or tier concerned, or NULL for the tail. */
  void (*merge)(struct mv_split_sink *self, const mv_entry *entry, mv_piece piece,
                const mv_cell_block *block, const mv_bucket_run *runs, size_t run_count);
  /* Of the rows in the range, only those whose position is in `only` belong to the piece. */
  void (*read)(struct mv_split_sink *self, const mv_entry *entry, mv_piece piece, mv_range range,
               const mv_positions *only);
} mv_split_sink;

typedef struct mv_split {
  mv_slicer *slicer;
  mv_split_sink *sink;
  mv_range range;       /* the keys that the question is about */
  const mv_keys *marks; /* in order, and apart */
  size_t mark_count;
  bool shard_by_shard; /* use the cells of no tier, and of no changed shard */
  mv_status *status;   /* which the sink's failures go to as well */
} mv_split;

/* Covers the range: the entries of the root, and then the tail. */
void mv_split_tree(const mv_split *split, const mv_entries *root);

#endif
