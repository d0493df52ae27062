#include "format/directory.h"

void mv_keys_merge(mv_keys *into, const mv_keys *from) {
  if (from->least.type == MV_NULL)
    return;
  if (into->least.type == MV_NULL || mv_key_is_after(&into->least, &from->least))
    into->least = from->least;
  if (mv_key_is_after(&from->greatest, &into->greatest))
    into->greatest = from->greatest;
}

void mv_entry_add(mv_entry *total, const mv_entry *next) {
  total->last = next->last;
  total->base_rows += next->base_rows;
  total->cell_count += next->cell_count;
  total->extent =
      total->extent + next->extent < MV_MOST_EXTENT ? total->extent + next->extent : MV_MOST_EXTENT;
  total->shards += next->shards;
  total->changed += next->changed;
  total->unbuilt += next->unbuilt;
  total->held += next->held;
  mv_span_merge(&total->span, &next->span);
}

static void put_reference(mv_buffer *buffer, mv_reference reference) {
  mv_put_varint(buffer, (uint64_t)reference.id);
  if (reference.id)
    mv_put_u64(buffer, reference.checksum);
}

void mv_put_directory(mv_buffer *buffer, const mv_entry *entries, size_t count) {
  mv_put_byte(buffer, MV_BLOCK_DIRECTORY);
  mv_put_varint(buffer, count);
  mv_put_spans(buffer, count ? &entries->span : nullptr, sizeof *entries, count);
  for (size_t i = 0; i < count; i++) {
    const mv_entry *entry = &entries[i];
    mv_put_value(buffer, &entry->last);
    mv_put_byte(buffer, (uint8_t)entry->level);
    mv_put_byte(buffer, entry->settled);
    put_reference(buffer, entry->cells);
    put_reference(buffer, entry->children);
    const int64_t counts[] = {entry->base_rows, entry->cell_count, entry->extent, entry->shards,
                              entry->changed,   entry->unbuilt,    entry->held};
    for (size_t j = 0; j < MV_COUNT(counts); j++)
      mv_put_varint(buffer, (uint64_t)counts[j]);
    mv_put_value(buffer, &entry->written.least);
    mv_put_value(buffer, &entry->written.greatest);
  }
  mv_seal(buffer);
}

static mv_reference get_reference(mv_reader *reader) {
  mv_reference reference = {.id = (int64_t)mv_get_varint(reader)};
  if (reference.id)
    reference.checksum = mv_get_u64(reader);
  return reference;
}

/* A database of 2^48 bytes, SQLite's largest, has fewer rows than this. */
static int64_t get_count(mv_reader *reader) {
  uint64_t count = mv_get_varint(reader);
  reader->failed |= count >> 44 != 0;
  return reader->failed ? 0 : (int64_t)count;
}

static void get_entry(mv_reader *reader, mv_entry *entry) {
  entry->last = mv_get_value(reader);
  entry->level = mv_get_byte(reader);
  entry->settled = mv_get_byte(reader);
  entry->cells = get_reference(reader);
  entry->children = get_reference(reader);
  entry->base_rows = get_count(reader);
  entry->cell_count = get_count(reader);
  entry->extent = get_count(reader);
  entry->shards = get_count(reader);
  entry->changed = get_count(reader);
  entry->unbuilt = get_count(reader);
  entry->held = get_count(reader);
  entry->written.least = mv_get_value(reader);
  entry->written.greatest = mv_get_value(reader);
}

mv_entries mv_get_directory(mv_bytes block, int level_limit, mv_arena *arena, mv_status *status) {
  enum { LEAST_ENTRY_SIZE = 12, MOST_ENTRIES = 1 << 18 };
  mv_reader reader = mv_unseal(block, MV_BLOCK_DIRECTORY);
  uint64_t count = mv_get_varint(&reader);
  reader.failed |= count > reader.left / LEAST_ENTRY_SIZE || count > MOST_ENTRIES;
  mv_spans spans = mv_get_spans(&reader, (size_t)count);
  mv_entry *entries =
      mv_reader_check(&reader, status) ? MV_NEW(arena, mv_entry, count, status) : nullptr;
  mv_value after = {};
  for (size_t i = 0; entries && i < count && !reader.failed; i++) {
    get_entry(&reader, &entries[i]);
    entries[i].span = mv_span_at(&spans, i);
    reader.failed |= entries[i].level >= level_limit ||
                     !mv_key_is_after(&entries[i].last, &after) ||
                     !entries[i].level != !entries[i].children.id;
    after = entries[i].last;
  }
  if (!mv_reader_check(&reader, status))
    return (mv_entries){};
  return (mv_entries){entries, (size_t)count, (size_t)count};
}
