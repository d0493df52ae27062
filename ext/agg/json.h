/* Writing JSON that loses nothing. */
#ifndef MV_AGG_JSON_H
#define MV_AGG_JSON_H

#include "base/value.h"

/* Seventeen digits. JSON has no infinity, so "Infinity", "-Infinity" and "NaN" are strings, which
 * DuckDB and Spark both cast to doubles. */
void mv_put_json_real(mv_buffer *out, double real);

/* An integer of 128 bits in two's complement. */
void mv_put_json_wide(mv_buffer *out, uint64_t low, uint64_t high);

/* A byte that is not part of valid UTF-8 becomes U+FFFD. */
void mv_put_json_text(mv_buffer *out, mv_bytes text);

/* A string of lower-case hexadecimal digits, after a prefix that needs no escapes. */
void mv_put_json_hex(mv_buffer *out, const char *prefix, mv_bytes bytes);

/* Whether mv_put_json_text() keeps the bytes as they are. */
bool mv_is_utf8(mv_bytes text);

/* null, or an object with one member named for the type: integer, real, text or blob. */
void mv_put_json_value(mv_buffer *out, const mv_value *value);

#endif
