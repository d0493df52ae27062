#include "time/cursor.h"

static bool is_space(uint8_t byte) {
  return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

mv_cursor mv_cursor_trimmed(mv_bytes text) {
  while (text.size && is_space(text.data[text.size - 1]))
    text.size--;
  mv_cursor cursor = {text.data, text.size ? text.data + text.size : text.data};
  mv_cursor_skip_spaces(&cursor);
  return cursor;
}

bool mv_cursor_skip_spaces(mv_cursor *cursor) {
  const uint8_t *start = cursor->at;
  while (is_space(mv_cursor_peek(cursor)))
    cursor->at++;
  return cursor->at != start;
}

mv_bytes mv_cursor_word(mv_cursor *cursor) {
  mv_bytes word = {cursor->at, 0};
  for (; mv_cursor_at_letter(cursor); cursor->at++)
    word.size++;
  return word;
}

bool mv_word_is(mv_bytes word, const char *wanted) {
  return word.size == strlen(wanted) &&
         sqlite3_strnicmp((const char *)word.data, wanted, (int)word.size) == 0;
}

int64_t mv_cursor_digits(mv_cursor *cursor, int64_t ceiling) {
  if (!mv_cursor_at_digit(cursor))
    return -1;
  int64_t number = 0;
  while (mv_cursor_at_digit(cursor)) {
    number = number * 10 + (*cursor->at++ - '0');
    if (number > ceiling)
      number = ceiling;
  }
  return number;
}

static int64_t skip_digits(mv_cursor *cursor) {
  int64_t count = 0;
  for (; mv_cursor_at_digit(cursor); cursor->at++)
    count++;
  return count;
}

static int64_t read_exponent(mv_cursor *cursor) {
  mv_cursor ahead = *cursor;
  if (!mv_cursor_take(&ahead, 'e') && !mv_cursor_take(&ahead, 'E'))
    return 0;
  int sign = mv_cursor_sign(&ahead);
  int64_t exponent = mv_cursor_digits(&ahead, INT32_MAX);
  if (exponent < 0)
    return 0;
  *cursor = ahead;
  return sign < 0 ? -exponent : exponent;
}

static void add_whole_digit(mv_decimal *decimal, unsigned digit) {
  if (decimal->whole >= UINT64_MAX / 10)
    decimal->huge = true;
  else
    decimal->whole = decimal->whole * 10 + digit;
}

/* `point` is how many of the digits stand before the point. */
static void place_digits(mv_cursor digits, int64_t point, mv_decimal *decimal) {
  uint64_t weight = MV_DECIMAL_SCALE;
  for (; point < 0 && weight; point++)
    weight /= 10;
  for (; !mv_cursor_done(&digits); digits.at++) {
    if (*digits.at == '.')
      continue;
    unsigned digit = *digits.at - (unsigned)'0';
    if (point > 0) {
      add_whole_digit(decimal, digit);
      point--;
    } else if (weight > 1) {
      weight /= 10;
      decimal->fraction += digit * weight;
    } else if (digit) {
      decimal->fraction |= 1;
    }
  }
  for (; point > 0 && decimal->whole && !decimal->huge; point--)
    add_whole_digit(decimal, 0);
}

bool mv_cursor_decimal(mv_cursor *cursor, mv_decimal *decimal) {
  *decimal = (mv_decimal){.negative = mv_cursor_sign(cursor) < 0};
  const uint8_t *start = cursor->at;
  int64_t before = skip_digits(cursor);
  int64_t after = mv_cursor_take(cursor, '.') ? skip_digits(cursor) : 0;
  if (before + after == 0)
    return false;
  mv_cursor digits = {start, cursor->at};
  place_digits(digits, before + read_exponent(cursor), decimal);
  return true;
}
