#include "agg/string_set.h"

#include "base/dictionary.h"

enum { MOST_LISTED = 7 };

struct mv_strings {
  mv_dictionary *dictionary; /* if there is one, the rest is unused */
  uint8_t count;
  uint8_t ends[MOST_LISTED];
  uint8_t bytes[];
};

static size_t start_of(const struct mv_strings *list, size_t index) {
  return index ? list->ends[index - 1] : 0;
}

static mv_bytes listed(const struct mv_strings *list, size_t index) {
  size_t start = start_of(list, index);
  return (mv_bytes){list->bytes + start, list->ends[index] - start};
}

static bool make_dictionary(struct mv_strings *list, mv_status *status) {
  list->dictionary = mv_allocate(sizeof *list->dictionary, status);
  for (size_t i = 0; list->dictionary && i < list->count; i++)
    mv_dictionary_add(list->dictionary, listed(list, i), status);
  return list->dictionary != NULL;
}

/* Returns false if the member is neither there nor fits, and there was no failure. */
static bool add_to_list(mv_string_set *set, mv_bytes member, mv_status *status) {
  struct mv_strings *list = set->strings;
  for (size_t i = 0; i < list->count; i++) {
    if (mv_bytes_equal(listed(list, i), member))
      return true;
  }
  size_t start = start_of(list, list->count);
  if (list->count == MOST_LISTED || member.size > UINT8_MAX - start)
    return false;
  list = sqlite3_realloc64(list, sizeof *list + start + member.size);
  if (!list)
    return !mv_fail_memory(status);
  if (member.size)
    memcpy(list->bytes + start, member.data, member.size);
  list->ends[list->count++] = (uint8_t)(start + member.size);
  set->strings = list;
  return true;
}

void mv_string_set_add(mv_string_set *set, mv_bytes member, mv_status *status) {
  if (!set->strings)
    set->strings = mv_allocate(sizeof *set->strings, status);
  if (!set->strings)
    return;
  if (set->strings->dictionary ||
      (!add_to_list(set, member, status) && make_dictionary(set->strings, status)))
    mv_dictionary_add(set->strings->dictionary, member, status);
}

size_t mv_string_set_count(const mv_string_set *set) {
  const struct mv_strings *strings = set->strings;
  if (!strings)
    return 0;
  return strings->dictionary ? mv_dictionary_count(strings->dictionary) : strings->count;
}

mv_bytes mv_string_set_at(const mv_string_set *set, size_t index) {
  const struct mv_strings *strings = set->strings;
  return strings->dictionary ? mv_dictionary_entry(strings->dictionary, index)
                             : listed(strings, index);
}

void mv_string_set_merge(mv_string_set *into, const mv_string_set *from, mv_status *status) {
  for (size_t i = 0, count = mv_string_set_count(from); i < count && mv_ok(status); i++)
    mv_string_set_add(into, mv_string_set_at(from, i), status);
}

void mv_string_set_encode(const mv_string_set *set, mv_buffer *out) {
  size_t count = mv_string_set_count(set);
  mv_put_varint(out, count);
  for (size_t i = 0; i < count; i++)
    mv_put_sized(out, mv_string_set_at(set, i));
}

void mv_string_set_decode(mv_string_set *into, mv_reader *reader, mv_status *status) {
  for (uint64_t left = mv_get_varint(reader); left && mv_ok(status); left--) {
    mv_bytes member = mv_get_sized(reader);
    if (reader->failed)
      return;
    mv_string_set_add(into, member, status);
  }
}

void mv_string_set_free(mv_string_set *set) {
  if (set->strings && set->strings->dictionary) {
    mv_dictionary_free(set->strings->dictionary);
    sqlite3_free(set->strings->dictionary);
  }
  sqlite3_free(set->strings);
  set->strings = NULL;
}
