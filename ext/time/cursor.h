/* Reading the ASCII text of times, durations and zone rules, whatever the C locale. */
#ifndef MV_TIME_CURSOR_H
#define MV_TIME_CURSOR_H

#include "base/buffer.h"

typedef struct mv_cursor {
  const uint8_t *at, *end;
} mv_cursor;

static inline bool mv_cursor_done(const mv_cursor *cursor) {
  return cursor->at == cursor->end;
}

/* Zero at the end. */
static inline uint8_t mv_cursor_peek(const mv_cursor *cursor) {
  return mv_cursor_done(cursor) ? 0 : *cursor->at;
}

static inline bool mv_cursor_at_digit(const mv_cursor *cursor) {
  return (uint8_t)(mv_cursor_peek(cursor) - '0') < 10;
}

static inline bool mv_cursor_at_letter(const mv_cursor *cursor) {
  return (uint8_t)((mv_cursor_peek(cursor) | 0x20) - 'a') < 26;
}

static inline bool mv_cursor_take(mv_cursor *cursor, char wanted) {
  bool found = mv_cursor_peek(cursor) == (uint8_t)wanted;
  if (found)
    cursor->at++;
  return found;
}

/* 1 for a plus, -1 for a minus, and 0 for neither. */
static inline int mv_cursor_sign(mv_cursor *cursor) {
  if (mv_cursor_take(cursor, '-'))
    return -1;
  return mv_cursor_take(cursor, '+');
}

/* Without the white space at either end. */
mv_cursor mv_cursor_trimmed(mv_bytes text);

/* Returns whether there was any white space. */
bool mv_cursor_skip_spaces(mv_cursor *cursor);

/* A run of letters, which may be empty. */
mv_bytes mv_cursor_word(mv_cursor *cursor);

/* Ignores case. */
bool mv_word_is(mv_bytes word, const char *wanted);

/* A run of digits, as a number that stops growing at `ceiling`. -1 if there is no digit. */
int64_t mv_cursor_digits(mv_cursor *cursor, int64_t ceiling);

static constexpr int64_t MV_DECIMAL_SCALE = 1000000000000000000;

/* The magnitude is whole + fraction / MV_DECIMAL_SCALE. */
typedef struct mv_decimal {
  bool negative;
  bool huge; /* the whole part is beyond 64 bits */
  uint64_t whole;
  uint64_t fraction; /* made odd if digits were dropped, so that it never looks round */
} mv_decimal;

/* A number as SQL writes it: 12, -1.5, .5 or 1.7e9. Leaves the cursor anywhere if there is none. */
bool mv_cursor_decimal(mv_cursor *cursor, mv_decimal *decimal);

#endif
