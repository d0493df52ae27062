/* One form for the values that SQLite holds equal, for where they are hashed and not compared. */
#ifndef MV_AGG_EQUALITY_H
#define MV_AGG_EQUALITY_H

#include "base/value.h"

/* A real that equals an integer becomes that integer. Any other value stays as it is. */
static inline mv_value mv_whole_form(const mv_value *value) {
  bool whole = value->type == MV_REAL && value->real >= -0x1p63 && value->real < 0x1p63 &&
               (double)(int64_t)value->real == value->real;
  return whole ? mv_integer((int64_t)value->real) : *value;
}

/* Text in lower case for NOCASE, without its last spaces for RTRIM, and as it is for any other
 * collation. NOCASE writes the result to `room`, which must be as large as the text. */
mv_bytes mv_folded_text(const mv_collation *collation, mv_bytes text, uint8_t *room);

#endif
