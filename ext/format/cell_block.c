#include "format/cell_block.h"

#include "base/sort.h"

/* Sorting lets a reader see that two blocks have the same groups. Among many, they hardly will. */
enum { MOST_SORTED_GROUPS = 1024 };

/* This bounds how much larger the keys can be written out than they are stored. */
enum { MOST_SHARED = 127 };

typedef struct writer {
  mv_buffer *out;
  mv_cell_table *table;
  const mv_bucket *buckets;
  int64_t *lane; /* room for the longest array of integers */
} writer;

static int compare_groups(void *context, uint32_t a, uint32_t b) {
  const mv_dictionary *groups = &((const writer *)context)->table->groups;
  if (mv_dictionary_count(groups) > MOST_SORTED_GROUPS)
    return 0;
  return mv_bytes_compare(mv_dictionary_entry(groups, a), mv_dictionary_entry(groups, b));
}

static int compare_buckets(void *context, uint32_t a, uint32_t b) {
  const mv_bucket *buckets = ((const writer *)context)->buckets;
  return mv_before(mv_position(buckets[b].span.forms, buckets[b].span.first),
                   mv_position(buckets[a].span.forms, buckets[a].span.first));
}

static void put_part(const writer *self, mv_buffer *part) {
  mv_put_sized(self->out, mv_buffer_bytes(part));
  self->out->failed |= part->failed;
  mv_buffer_free(part);
}

static void put_keys(const writer *self, const uint32_t *order) {
  const mv_dictionary *groups = &self->table->groups;
  mv_buffer keys = {};
  mv_bytes previous = {};
  for (size_t i = 0; i < mv_dictionary_count(groups); i++) {
    mv_bytes key = mv_dictionary_entry(groups, order[i]);
    size_t shared = 0;
    while (shared < key.size && shared < previous.size && shared < MOST_SHARED &&
           key.data[shared] == previous.data[shared])
      shared++;
    mv_put_varint(&keys, shared);
    mv_put_sized(&keys, (mv_bytes){key.data + shared, key.size - shared});
    previous = key;
  }
  put_part(self, &keys);
}

static void put_buckets(const writer *self, const mv_bucket *sorted, const uint32_t *ranks,
                        size_t count) {
  mv_put_spans(self->out, &sorted->span, sizeof *sorted, count);
  memset(self->lane, 0, count * sizeof *self->lane);
  for (size_t i = 0; i < self->table->cells.count; i++)
    self->lane[ranks[self->table->cells.items[i].slot]]++;
  for (size_t i = 1; i < count; i++)
    self->lane[i] += self->lane[i - 1];
  mv_put_integers(self->out, self->lane, count);
}

static void put_groups(const writer *self, const uint32_t *cells, const uint32_t *ranks) {
  const mv_cell *all = self->table->cells.items;
  int64_t place = 0;
  for (size_t i = 0; i < self->table->cells.count; i++) {
    place = i && all[cells[i]].slot == all[cells[i - 1]].slot ? place + 1 : 0;
    self->lane[i] = ranks[all[cells[i]].group] - place;
  }
  mv_put_integers(self->out, self->lane, self->table->cells.count);
}

static void put_zones(const writer *self, const mv_bucket *buckets, size_t bucket_count,
                      const mv_row_zone *zones, size_t count, mv_value *keys) {
  mv_buffer part = {};
  for (size_t i = 0; i < bucket_count; i++)
    self->lane[i] = (int64_t)buckets[i].zones;
  mv_put_integers(&part, self->lane, bucket_count);
  for (size_t i = 0; i < count; i++)
    keys[i] = zones[i].last;
  mv_put_values(&part, keys, count);
  for (int lane = 0; lane < 3; lane++) {
    for (size_t i = 0; i < count; i++) {
      self->lane[i] = lane == 0   ? zones[i].forms
                      : lane == 1 ? zones[i].first_second
                                  : zones[i].last_second - zones[i].first_second;
    }
    mv_put_integers(&part, self->lane, count);
  }
  put_part(self, &part);
}

static void put_columns(const writer *self, const uint32_t *cells) {
  mv_buffer bytes = {};
  mv_put_varint(self->out, (uint64_t)self->table->column_count);
  for (int i = 0; i < self->table->column_count && mv_ok(self->table->status); i++) {
    mv_cell_column *column = &self->table->columns[i];
    bytes.size = 0;
    column->context.kind->encode(&column->context, column->states, cells, self->table->cells.count,
                                 &bytes);
    mv_put_sized(self->out, mv_buffer_bytes(&bytes));
  }
  self->out->failed |= bytes.failed;
  mv_buffer_free(&bytes);
}

static uint32_t *ranks_of(const uint32_t *order, size_t count, mv_arena *arena, mv_status *status) {
  uint32_t *ranks = order ? MV_NEW(arena, uint32_t, count, status) : nullptr;
  for (uint32_t i = 0; ranks && i < count; i++)
    ranks[order[i]] = i;
  return ranks;
}

void mv_put_cell_block(mv_buffer *buffer, mv_cell_table *table, const mv_bucket *buckets,
                       size_t bucket_count, const mv_row_zone *zones, size_t zone_count) {
  mv_status *status = table->status;
  mv_arena arena = {};
  const size_t counts[] = {bucket_count, mv_dictionary_count(&table->groups), table->cells.count,
                           zone_count};
  size_t longest = 0;
  mv_put_byte(buffer, MV_BLOCK_CELLS);
  for (size_t i = 0; i < MV_COUNT(counts); i++) {
    mv_put_varint(buffer, counts[i]);
    longest = counts[i] > longest ? counts[i] : longest;
  }
  writer self = {buffer, table, buckets, MV_NEW(&arena, int64_t, longest, status)};
  uint32_t *bucket_order = mv_sorted_indexes(bucket_count, compare_buckets, &self, status);
  uint32_t *group_order = mv_sorted_indexes(counts[1], compare_groups, &self, status);
  uint32_t *bucket_ranks = ranks_of(bucket_order, bucket_count, &arena, status);
  uint32_t *group_ranks = ranks_of(group_order, counts[1], &arena, status);
  mv_bucket *sorted = MV_NEW(&arena, mv_bucket, bucket_count, status);
  mv_value *zone_keys = MV_NEW(&arena, mv_value, zone_count, status);
  uint32_t *by_group =
      mv_ok(status) ? mv_cells_by_rank(table, nullptr, true, group_ranks, counts[1]) : nullptr;
  uint32_t *cells =
      by_group ? mv_cells_by_rank(table, by_group, false, bucket_ranks, bucket_count) : nullptr;
  if (cells) {
    put_keys(&self, group_order);
    for (size_t i = 0; i < bucket_count; i++)
      sorted[i] = buckets[bucket_order[i]];
    put_buckets(&self, sorted, bucket_ranks, bucket_count);
    put_groups(&self, cells, group_ranks);
    put_zones(&self, sorted, bucket_count, zones, zone_count, zone_keys);
    put_columns(&self, cells);
    mv_seal(buffer);
  }
  mv_buffer_check(buffer, status);
  sqlite3_free(cells);
  sqlite3_free(by_group);
  sqlite3_free(bucket_order);
  sqlite3_free(group_order);
  mv_arena_free(&arena);
}

/* Buckets, groups and zones that differ need a byte each to say so, which bounds what a block of a
 * given size can claim. */
static uint32_t get_count(mv_reader *reader, uint64_t most) {
  uint64_t count = mv_get_varint(reader);
  reader->failed |= count > most;
  return reader->failed ? 0 : (uint32_t)count;
}

bool mv_get_cell_block(mv_bytes bytes, mv_cell_block *block, mv_status *status) {
  mv_reader reader = mv_unseal(bytes, MV_BLOCK_CELLS);
  block->bucket_count = get_count(&reader, bytes.size);
  block->group_count = get_count(&reader, bytes.size);
  uint64_t most_cells = (uint64_t)block->bucket_count * block->group_count;
  block->cell_count = get_count(&reader, most_cells < INT32_MAX ? most_cells : INT32_MAX);
  block->zone_count = get_count(&reader, bytes.size);
  block->keys = mv_get_sized(&reader);
  block->spans = mv_get_spans(&reader, block->bucket_count);
  block->cell_ends = mv_get_integers(&reader, block->bucket_count);
  block->groups = mv_get_integers(&reader, block->cell_count);
  block->zones = mv_get_sized(&reader);
  block->column_count = mv_get_varint(&reader);
  block->columns = reader;
  return mv_reader_check(&reader, status);
}

bool mv_get_block_keys(const mv_cell_block *block, mv_block_keys *keys, mv_status *status) {
  mv_reader reader = mv_reader_of(block->keys);
  size_t previous = keys->bytes.size = 0;
  if (!MV_RESERVE(keys->starts, (size_t)block->group_count + 1, status))
    return false;
  for (uint32_t i = 0; i < block->group_count; i++) {
    size_t start = keys->starts.items[i] = keys->bytes.size;
    uint64_t shared = mv_get_varint(&reader);
    mv_bytes rest = mv_get_sized(&reader);
    reader.failed |= shared > MOST_SHARED || shared > start - previous;
    uint8_t *key =
        reader.failed ? nullptr : mv_buffer_extend(&keys->bytes, (size_t)shared + rest.size);
    if (!key)
      break;
    memcpy(key, keys->bytes.data + previous, (size_t)shared);
    memcpy(key + shared, rest.data, rest.size);
    previous = start;
  }
  keys->starts.items[block->group_count] = keys->bytes.size;
  return mv_buffer_check(&keys->bytes, status) && mv_reader_check(&reader, status);
}

void mv_block_keys_free(mv_block_keys *keys) {
  mv_buffer_free(&keys->bytes);
  sqlite3_free(keys->starts.items);
}

bool mv_get_block_zones(const mv_cell_block *block, mv_block_zones *zones, mv_status *status) {
  mv_reader reader = mv_reader_of(block->zones);
  zones->of_buckets = mv_get_integers(&reader, block->bucket_count);
  zones->keys = mv_get_values(&reader, block->zone_count);
  zones->forms = mv_get_integers(&reader, block->zone_count);
  zones->first_seconds = mv_get_integers(&reader, block->zone_count);
  zones->seconds = mv_get_integers(&reader, block->zone_count);
  return mv_reader_check(&reader, status);
}

mv_row_zone mv_block_zone(const mv_block_zones *zones, uint32_t zone) {
  int64_t first = mv_clamp_seconds(mv_integer_at(&zones->first_seconds, zone));
  uint64_t last = (uint64_t)first + (uint64_t)mv_integer_at(&zones->seconds, zone);
  return (mv_row_zone){mv_value_at(&zones->keys, zone),
                       (uint32_t)mv_integer_at(&zones->forms, zone), first,
                       mv_clamp_seconds((int64_t)last)};
}

uint32_t mv_bucket_search(const mv_cell_block *block, mv_instant position) {
  uint32_t low = 0;
  uint32_t high = block->bucket_count;
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    if (mv_before(mv_position_at(&block->spans, middle), position))
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}
