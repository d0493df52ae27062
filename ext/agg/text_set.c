#include "agg/text_set.h"

#include "agg/integer_set.h"

enum { MOST_DIGITS = 18, DIGITS_OF_64_BITS = 20 };

typedef struct affixes {
  mv_bytes prefix, suffix;
} affixes;

struct mv_pattern {
  mv_integer_set numbers;
  affixes around; /* they lie in `bytes` */
  uint8_t bytes[];
};

static bool is_digit(uint8_t byte) {
  return byte >= '0' && byte <= '9';
}

/* 0 if the text does not fit. */
static inline int64_t number_in(const affixes *around, mv_bytes text) {
  size_t start = around->prefix.size;
  size_t fixed = start + around->suffix.size;
  if (text.size <= fixed || text.size - fixed > MOST_DIGITS)
    return 0;
  size_t end = text.size - around->suffix.size;
  if ((start && text.data[0] != around->prefix.data[0]) || !is_digit(text.data[end - 1]))
    return 0;
  int64_t number = 0;
  for (size_t i = start; i < end; i++) {
    if (!is_digit(text.data[i]))
      return 0;
    number = number * 10 + (text.data[i] - '0' + 1);
  }
  bool fits = mv_bytes_equal(around->prefix, (mv_bytes){text.data, start}) &&
              mv_bytes_equal(around->suffix, (mv_bytes){text.data + end, text.size - end});
  return fits ? number : 0;
}

typedef struct speller {
  affixes around;
  mv_buffer *out;
} speller;

static void spell(void *context, int64_t number) {
  const speller *self = context;
  uint8_t digits[DIGITS_OF_64_BITS];
  size_t start = sizeof digits;
  for (uint64_t left = (uint64_t)number; left; left = (left - 1) / 10)
    digits[--start] = (uint8_t)('0' + (left - 1) % 10);
  size_t count = sizeof digits - start;
  mv_put_varint(self->out, self->around.prefix.size + count + self->around.suffix.size);
  mv_put(self->out, self->around.prefix.data, self->around.prefix.size);
  mv_put(self->out, digits + start, count);
  mv_put(self->out, self->around.suffix.data, self->around.suffix.size);
}

static bool adopt(mv_text_set *set, affixes around, mv_status *status) {
  size_t start = around.prefix.size;
  struct mv_pattern *pattern = mv_allocate(sizeof *pattern + start + around.suffix.size, status);
  if (!pattern)
    return false;
  memcpy(pattern->bytes, around.prefix.data, start);
  memcpy(pattern->bytes + start, around.suffix.data, around.suffix.size);
  pattern->around =
      (affixes){{pattern->bytes, start}, {pattern->bytes + start, around.suffix.size}};
  set->pattern = pattern;
  return true;
}

/* Takes the pattern around the text's last digits, if it has any. */
static void adopt_from(mv_text_set *set, mv_bytes text, mv_status *status) {
  size_t end = text.size;
  while (end && !is_digit(text.data[end - 1]))
    end--;
  size_t start = end;
  while (start && end - start < MOST_DIGITS && is_digit(text.data[start - 1]))
    start--;
  if (end)
    adopt(set, (affixes){{text.data, start}, {text.data + end, text.size - end}}, status);
}

/* Adds the text if it fits the pattern, and returns whether it does. */
static bool claim(void *context, mv_bytes text, mv_status *status) {
  mv_text_set *set = context;
  if (!set->pattern)
    adopt_from(set, text, status);
  int64_t number = set->pattern ? number_in(&set->pattern->around, text) : 0;
  if (number)
    mv_integer_set_add(&set->pattern->numbers, number, status);
  return number != 0;
}

void mv_text_set_add(mv_text_set *set, mv_bytes text, mv_status *status) {
  if (!claim(set, text, status) && mv_ok(status))
    mv_string_set_add(&set->others, text, status);
}

static void add_list(mv_text_set *set, mv_bytes list, mv_status *status) {
  mv_string_set_add_list(&set->others, list, claim, set, status);
}

/* Whether the set has this pattern, or has none and takes it. */
static bool shares(mv_text_set *set, affixes around, mv_status *status) {
  if (!set->pattern)
    return adopt(set, around, status);
  return mv_bytes_equal(set->pattern->around.prefix, around.prefix) &&
         mv_bytes_equal(set->pattern->around.suffix, around.suffix);
}

static void add_spelled(mv_text_set *set, affixes around, const mv_integer_set *numbers,
                        mv_status *status) {
  mv_buffer list = {};
  mv_integer_set_each(numbers, spell, &(speller){around, &list});
  if (mv_buffer_check(&list, status))
    add_list(set, mv_buffer_bytes(&list), status);
  mv_buffer_free(&list);
}

void mv_text_set_merge(mv_text_set *into, const mv_text_set *from, mv_status *status) {
  const struct mv_pattern *pattern = from->pattern;
  if (pattern && shares(into, pattern->around, status))
    mv_integer_set_merge(&into->pattern->numbers, &pattern->numbers, status);
  else if (pattern)
    add_spelled(into, pattern->around, &pattern->numbers, status);
  add_list(into, mv_string_set_list(&from->others), status);
}

size_t mv_text_set_count(mv_text_set *set, mv_status *status) {
  return (set->pattern ? mv_integer_set_count(&set->pattern->numbers, status) : 0) +
         mv_string_set_count(&set->others);
}

mv_reader mv_text_set_members(mv_text_set *set, mv_buffer *room, mv_status *status) {
  mv_bytes others = mv_string_set_list(&set->others);
  if (!set->pattern)
    return mv_reader_of(others);
  room->size = 0;
  mv_integer_set_count(&set->pattern->numbers, status);
  mv_integer_set_each(&set->pattern->numbers, spell, &(speller){set->pattern->around, room});
  mv_put(room, others.data, others.size);
  return mv_reader_of(mv_buffer_check(room, status) ? mv_buffer_bytes(room) : (mv_bytes){});
}

void mv_text_set_encode(mv_text_set *set, mv_buffer *out, mv_status *status) {
  if (set->pattern) {
    mv_put_sized(out, set->pattern->around.prefix);
    mv_put_sized(out, set->pattern->around.suffix);
    mv_integer_set_encode(&set->pattern->numbers, out, status);
  }
  if (set->others.strings)
    mv_put_sized(out, mv_string_set_list(&set->others));
}

static void decode_pattern(mv_text_set *into, mv_reader *reader, mv_status *status) {
  affixes around;
  around.prefix = mv_get_sized(reader);
  around.suffix = mv_get_sized(reader);
  if (reader->failed)
    return;
  if (shares(into, around, status)) {
    mv_integer_set_decode(&into->pattern->numbers, reader, status);
    return;
  }
  mv_integer_set numbers = {};
  mv_integer_set_decode(&numbers, reader, status);
  add_spelled(into, around, &numbers, status);
  mv_integer_set_free(&numbers);
}

void mv_text_set_decode(mv_text_set *into, mv_reader *reader, bool has_pattern, bool has_others,
                        mv_status *status) {
  if (has_pattern)
    decode_pattern(into, reader, status);
  if (has_others)
    add_list(into, mv_get_sized(reader), status);
}

void mv_text_set_free(mv_text_set *set) {
  if (set->pattern)
    mv_integer_set_free(&set->pattern->numbers);
  sqlite3_free(set->pattern);
  set->pattern = nullptr;
  mv_string_set_free(&set->others);
}
