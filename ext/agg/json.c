#include "agg/json.h"

#include <math.h>
#include <stdio.h>

void mv_put_json_real(mv_buffer *out, double real) {
  if (!isfinite(real)) {
    mv_put_text(out, isnan(real) ? "\"NaN\"" : real > 0 ? "\"Infinity\"" : "\"-Infinity\"");
    return;
  }
  /* SQLite's printf does not give the last digits exactly. C's does, but with the locale's decimal
   * point, which may take several bytes. */
  char text[48];
  (void)snprintf(text, sizeof text, "%.17g", real);
  size_t whole = strspn(text, "-0123456789");
  const char *rest = text + whole + strcspn(text + whole, "0123456789e");
  mv_put(out, text, whole);
  mv_put_text(out, rest == text + whole ? ".0" : ".");
  mv_put_text(out, rest);
}

void mv_put_json_wide(mv_buffer *out, uint64_t low, uint64_t high) {
  if (high >> 63) {
    mv_put_byte(out, '-');
    low = 0 - low;
    high = ~high + !low;
  }
  char digits[40];
  size_t start = sizeof digits;
  do {
    uint64_t upper = (high % 10) << 32 | low >> 32;
    uint64_t lower = (upper % 10) << 32 | (low & UINT32_MAX);
    digits[--start] = (char)('0' + lower % 10);
    high /= 10;
    low = (upper / 10) << 32 | lower / 10;
  } while (low || high);
  mv_put(out, digits + start, sizeof digits - start);
}

/* The size of the UTF-8 character at `at`, or 0 if there is none. */
static size_t character_size(mv_bytes text, size_t at) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  uint8_t first = text.data[at];
  if (first < 0x80)
    return 1;
  size_t size = 2U + (first >= 0xe0) + (first >= 0xf0);
  if (first < 0xc0 || first >= 0xf8 || size > text.size - at)
    return 0;
  uint32_t code = first & (0x7fU >> size);
  for (size_t i = 1; i < size; i++) {
    if ((text.data[at + i] & 0xc0) != 0x80)
      return 0;
    code = code << 6 | (text.data[at + i] & 0x3fU);
  }
  return code < least[size] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0 : size;
}

bool mv_is_utf8(mv_bytes text) {
  size_t size = 1;
  for (size_t at = 0; size && at < text.size; at += size)
    size = character_size(text, at);
  return size > 0;
}

void mv_put_json_text(mv_buffer *out, mv_bytes text) {
  mv_put_byte(out, '"');
  for (size_t at = 0; at < text.size;) {
    size_t size = character_size(text, at);
    uint8_t first = text.data[at];
    if (!size)
      mv_put_text(out, "\\ufffd");
    else if (first < ' ' || first == '"' || first == '\\')
      mv_put_format(out, "\\u%04x", first);
    else
      mv_put(out, text.data + at, size);
    at += size ? size : 1;
  }
  mv_put_byte(out, '"');
}

void mv_put_json_hex(mv_buffer *out, const char *prefix, mv_bytes bytes) {
  static const uint8_t digits[] = "0123456789abcdef";
  mv_put_byte(out, '"');
  mv_put_text(out, prefix);
  for (size_t i = 0; i < bytes.size; i++) {
    mv_put_byte(out, digits[bytes.data[i] >> 4]);
    mv_put_byte(out, digits[bytes.data[i] & 15]);
  }
  mv_put_byte(out, '"');
}

void mv_put_json_value(mv_buffer *out, const mv_value *value) {
  switch (value->type) {
  case MV_NULL:
    mv_put_text(out, "null");
    return;
  case MV_INTEGER:
    mv_put_format(out, "{\"integer\":%lld", (long long)value->integer);
    break;
  case MV_REAL:
    mv_put_text(out, "{\"real\":");
    mv_put_json_real(out, value->real);
    break;
  case MV_TEXT:
    mv_put_text(out, "{\"text\":");
    mv_put_json_text(out, mv_value_bytes(value));
    break;
  case MV_BLOB:
    mv_put_text(out, "{\"blob\":");
    mv_put_json_hex(out, "", mv_value_bytes(value));
    break;
  }
  mv_put_byte(out, '}');
}
