#include "format/merge.h"

#include "base/hash.h"

/* In `groups`, beside the table's group numbers. */
#define UNSEEN MV_NONE
#define UNWANTED (MV_NONE - 1)

void mv_merger_begin(mv_merger *merger, const mv_cell_block *block) {
  merger->block = block;
  merger->from.count = 0;
}

/* Neighbouring blocks mostly have the same groups, and then the map of the last one serves. */
static bool map_groups(mv_merger *merger) {
  const mv_cell_block *block = merger->block;
  mv_status *status = merger->table->status;
  uint64_t dictionary = mv_hash(block->dictionary) | 1;
  if (dictionary == merger->dictionary && merger->groups.count == block->group_count)
    return true;
  if (!MV_RESERVE(merger->groups, (size_t)block->group_count + 1, status) ||
      !MV_RESERVE(merger->values, (size_t)(merger->stored_keys + merger->table->key_count) + 1,
                  status))
    return false;
  memset(merger->groups.items, 0xff, block->group_count * sizeof(uint32_t));
  merger->groups.count = block->group_count;
  merger->dictionary = dictionary;
  return true;
}

static uint32_t map_group(mv_merger *merger, uint32_t stored_group) {
  mv_cell_table *table = merger->table;
  mv_reader reader = mv_block_key(merger->block, stored_group);
  mv_bytes key = {reader.at, reader.left};
  mv_value *stored = merger->values.items;
  mv_value *kept = stored;
  for (int i = 0; i < merger->stored_keys; i++)
    stored[i] = mv_get_value(&reader);
  reader.failed |= reader.left != 0;
  if (merger->projection.keys) {
    kept += merger->stored_keys;
    merger->key.size = 0;
    for (int i = 0; i < table->key_count; i++) {
      kept[i] = stored[merger->projection.keys[i]];
      mv_put_value(&merger->key, &kept[i]);
    }
    key = mv_buffer_bytes(&merger->key);
  }
  if (!mv_buffer_check(&merger->key, table->status) || !mv_reader_check(&reader, table->status))
    return MV_NONE;
  if (merger->filter && !merger->filter->keeps(merger->filter, kept))
    return UNWANTED;
  return mv_group_of(table, key);
}

void mv_merger_take(mv_merger *merger, uint32_t first_bucket, uint32_t end_bucket, uint32_t slot) {
  const mv_cell_block *block = merger->block;
  mv_cell_table *table = merger->table;
  uint32_t first = mv_first_cell(block, first_bucket);
  uint32_t end = mv_first_cell(block, end_bucket);
  size_t count = merger->from.count;
  if (end <= first || !mv_ok(table->status) || (!count && !map_groups(merger)) ||
      !MV_RESERVE(merger->from, count + end - first, table->status) ||
      !MV_RESERVE(merger->into, count + end - first, table->status))
    return;
  const mv_integers stored_groups = block->groups;
  const uint32_t group_count = block->group_count;
  uint32_t *groups = merger->groups.items;
  for (uint32_t cell = first; cell < end; cell++) {
    uint64_t stored = (uint64_t)mv_integer_at(&stored_groups, cell);
    if (stored >= group_count) {
      mv_fail_damaged(table->status);
      return;
    }
    if (groups[stored] == UNSEEN)
      groups[stored] = map_group(merger, (uint32_t)stored);
    if (groups[stored] == UNWANTED)
      continue;
    uint32_t into = groups[stored] == MV_NONE ? MV_NONE : mv_cell_of(table, slot, groups[stored]);
    if (into == MV_NONE)
      return;
    merger->from.items[count] = cell;
    merger->into.items[count++] = into;
  }
  merger->from.count = count;
}

void mv_merger_end(mv_merger *merger) {
  mv_cell_table *table = merger->table;
  const mv_cell_block *block = merger->block;
  mv_gather gather = {merger->from.items, merger->into.items, merger->from.count};
  if (!gather.count || !mv_ok(table->status) ||
      !MV_RESERVE(merger->columns, (size_t)merger->stored_partials, table->status))
    return;
  mv_reader reader = block->columns;
  reader.failed |= block->column_count != (uint64_t)merger->stored_partials;
  for (int i = 0; i < merger->stored_partials; i++)
    merger->columns.items[i] = mv_get_sized(&reader);
  for (int i = 0; i < table->column_count && mv_reader_check(&reader, table->status); i++) {
    mv_cell_column *column = &table->columns[i];
    int stored = merger->projection.partials ? merger->projection.partials[i] : i;
    column->context.kind->decode(&column->context, merger->columns.items[stored], block->cell_count,
                                 &gather, column->states);
  }
}

void mv_merger_free(mv_merger *merger) {
  sqlite3_free(merger->groups.items);
  sqlite3_free(merger->from.items);
  sqlite3_free(merger->into.items);
  sqlite3_free(merger->values.items);
  sqlite3_free(merger->columns.items);
  mv_buffer_free(&merger->key);
  *merger = (mv_merger){.table = merger->table,
                        .stored_keys = merger->stored_keys,
                        .stored_partials = merger->stored_partials,
                        .projection = merger->projection,
                        .filter = merger->filter};
}
