#include "format/merge.h"

/* In `groups`, beside the table's group numbers. */
static constexpr uint32_t UNSEEN = MV_NONE;
static constexpr uint32_t UNWANTED = MV_NONE - 1;

enum { LOOK_AHEAD = 8 };

void mv_merger_begin(mv_merger *merger, const mv_cell_block *block) {
  merger->block = block;
  merger->mapped = false;
  merger->from.count = 0;
}

static uint32_t map_group(mv_merger *merger, uint32_t stored_group) {
  mv_cell_table *table = merger->table;
  mv_bytes key = mv_block_key(&merger->keys, stored_group);
  mv_reader reader = mv_reader_of(key);
  if (stored_group + LOOK_AHEAD < merger->block->group_count)
    mv_dictionary_expect(&table->groups, mv_block_key(&merger->keys, stored_group + LOOK_AHEAD));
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

/* Neighbouring blocks mostly have the same groups, and then the map of the last one serves. Groups
 * are mapped as they are met, but under a filter all at once, to learn which few are wanted. */
static bool map_groups(mv_merger *merger) {
  const mv_cell_block *block = merger->block;
  mv_status *status = merger->table->status;
  merger->mapped = true;
  if (merger->groups.count == block->group_count &&
      mv_bytes_equal(block->keys, mv_buffer_bytes(&merger->last_keys)))
    return true;
  merger->last_keys.size = merger->wanted.count = 0;
  mv_put(&merger->last_keys, block->keys.data, block->keys.size);
  if (!mv_buffer_check(&merger->last_keys, status) ||
      !mv_get_block_keys(block, &merger->keys, status) ||
      !MV_RESERVE(merger->groups, (size_t)block->group_count + 1, status) ||
      !MV_RESERVE(merger->values, (size_t)(merger->stored_keys + merger->table->key_count) + 1,
                  status))
    return false;
  memset(merger->groups.items, 0xff, block->group_count * sizeof(uint32_t));
  merger->groups.count = block->group_count;
  for (uint32_t i = 0; merger->filter && i < block->group_count && mv_ok(status); i++) {
    merger->groups.items[i] = map_group(merger, i);
    if (merger->groups.items[i] != UNWANTED)
      (void)MV_PUSH(merger->wanted, i, status);
  }
  return mv_ok(status);
}

static void take_all(mv_merger *merger, uint32_t first, uint32_t end, uint32_t slot) {
  const mv_cell_block block = *merger->block;
  mv_cell_table *table = merger->table;
  uint32_t *groups = merger->groups.items;
  uint32_t *from = merger->from.items;
  uint32_t *into = merger->into.items;
  size_t count = merger->from.count;
  for (uint32_t cell = first; cell < end; cell++) {
    uint64_t stored = mv_cell_group(&block, first, cell);
    if (stored >= block.group_count) {
      mv_fail_damaged(table->status);
      return;
    }
    uint32_t group = groups[stored];
    if (group >= UNWANTED) {
      group = groups[stored] = group == UNSEEN ? map_group(merger, (uint32_t)stored) : group;
      if (group == UNWANTED)
        continue;
    }
    if (group == MV_NONE || (into[count] = mv_cell_of(table, slot, group)) == MV_NONE)
      return;
    from[count++] = cell;
  }
  merger->from.count = count;
}

/* Cells are in order of group, so each is no further into its bucket than its group's number, and
 * no nearer than that less the groups that the bucket lacks. */
static void take_wanted(mv_merger *merger, uint32_t first, uint32_t end, uint32_t slot) {
  const mv_cell_block *block = merger->block;
  uint32_t lacking = block->group_count - (end - first);
  for (size_t i = 0; i < merger->wanted.count; i++) {
    uint32_t stored = merger->wanted.items[i];
    uint32_t low = first + (stored > lacking ? stored - lacking : 0);
    uint32_t high = stored < end - first ? first + stored : end - 1;
    while (low < high) {
      uint32_t middle = low + (high - low) / 2;
      if (mv_cell_group(block, first, middle) < stored)
        low = middle + 1;
      else
        high = middle;
    }
    if (mv_cell_group(block, first, low) != stored)
      continue;
    uint32_t into = mv_cell_of(merger->table, slot, merger->groups.items[stored]);
    if (into == MV_NONE)
      return;
    merger->into.items[merger->from.count] = into;
    merger->from.items[merger->from.count++] = low;
  }
}

void mv_merger_take(mv_merger *merger, uint32_t first_bucket, uint32_t end_bucket, uint32_t slot) {
  mv_status *status = merger->table->status;
  if (!merger->mapped && mv_ok(status))
    map_groups(merger);
  uint32_t end = mv_first_cell(merger->block, first_bucket);
  for (uint32_t bucket = first_bucket; bucket < end_bucket && mv_ok(status); bucket++) {
    uint32_t first = end;
    end = mv_first_cell(merger->block, bucket + 1);
    size_t most = merger->from.count + (end - first);
    if (end <= first || end - first > merger->block->group_count)
      mv_fail_damaged(status);
    else if (!MV_RESERVE(merger->from, most, status) || !MV_RESERVE(merger->into, most, status))
      return;
    else if (merger->filter && merger->wanted.count * 8 <= end - first)
      take_wanted(merger, first, end, slot);
    else
      take_all(merger, first, end, slot);
  }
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
  sqlite3_free(merger->wanted.items);
  mv_block_keys_free(&merger->keys);
  mv_buffer_free(&merger->last_keys);
  mv_buffer_free(&merger->key);
  *merger = (mv_merger){.table = merger->table,
                        .stored_keys = merger->stored_keys,
                        .stored_partials = merger->stored_partials,
                        .projection = merger->projection,
                        .filter = merger->filter};
}
