/* Finds the group of each raw row in a cell table. A memo of short keys spares encoding and hashing
 * them: a key fits in two words if it has at most two values, and none is longer than its share. */
#ifndef MV_FORMAT_GROUP_FINDER_H
#define MV_FORMAT_GROUP_FINDER_H

#include "format/cell_table.h"

enum { MV_MEMO_BITS = 10 };

typedef struct mv_group_memo {
  uint64_t words[2];
  uint32_t shape; /* the types and sizes; 0 in a free entry, and for a key that does not fit */
  uint32_t group;
} mv_group_memo;

/* Zero it and set the first two members. Failures go to the table's status. */
typedef struct mv_group_finder {
  mv_cell_table *table;
  const int *places; /* of the keys among a row's values */

  mv_group_memo *memo; /* made once enough rows have come */
  uint64_t clearings;  /* the table's, when the memo was begun */
  size_t rows;
  mv_buffer key;
} mv_group_finder;

/* Call it before each run of rows, as the table may have been cleared. */
void mv_group_finder_resume(mv_group_finder *self);
void mv_group_finder_free(mv_group_finder *self);

/* mv_find_group() without the memo. */
uint32_t mv_look_up_group(mv_group_finder *self, const mv_value *row);

/* Up to eight bytes as a word. Together with the size, it tells them all. */
MV_INLINE uint64_t mv_word_of(const uint8_t *bytes, uint32_t size) {
  uint32_t first;
  uint32_t last;
  if (size < 4)
    return size ? (uint64_t)bytes[0] << 16 | (uint64_t)bytes[size / 2] << 8 | bytes[size - 1] : 0;
  memcpy(&first, bytes, 4);
  memcpy(&last, bytes + size - 4, 4);
  return (uint64_t)first << 32 | last;
}

MV_INLINE mv_group_memo mv_memo_of(const int *places, int count, const mv_value *row) {
  mv_group_memo key = {.shape = 1};
  for (int i = 0; i < count; i++) {
    const mv_value *value = &row[places[i]];
    uint32_t size = mv_has_bytes(value) ? value->size : 0;
    if (size > (count == 1 ? 16U : 8U))
      return (mv_group_memo){};
    key.shape = key.shape << 8 | size << 3 | value->type;
    key.words[i] = mv_is_number(value) ? (uint64_t)value->integer
                                       : mv_word_of(value->data, size < 8 ? size : 8);
    if (size > 8)
      key.words[1] = mv_word_of(value->data + 8, size - 8);
  }
  return key;
}

/* Adds the group if it is new. MV_NONE on failure. */
MV_INLINE uint32_t mv_find_group(mv_group_finder *self, const mv_value *row) {
  int count = self->table->key_count;
  if (!count && self->table->recent.count)
    return 0;
  mv_group_memo key = {};
  if (self->memo)
    key = count == 1 ? mv_memo_of(self->places, 1, row) : mv_memo_of(self->places, 2, row);
  if (!key.shape)
    return mv_look_up_group(self, row);
  const uint64_t odd = 0x9e3779b97f4a7c15;
  uint64_t hash = (key.words[0] ^ key.words[0] >> 29) * odd + key.words[1];
  mv_group_memo *pair = &self->memo[((hash ^ hash >> 32) * odd) >> (65 - MV_MEMO_BITS) << 1];
  for (int i = 0; i < 2; i++) {
    if (pair[i].words[0] == key.words[0] && pair[i].words[1] == key.words[1] &&
        pair[i].shape == key.shape)
      return pair[i].group;
  }
  key.group = mv_look_up_group(self, row);
  pair[1] = pair[0];
  pair[0] = key;
  return key.group;
}

#endif
