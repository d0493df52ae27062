#include "base/buffer.h"

#include <stdarg.h>

int mv_bytes_compare(mv_bytes a, mv_bytes b) {
  size_t shared = a.size < b.size ? a.size : b.size;
  int order = shared ? memcmp(a.data, b.data, shared) : 0;
  return order ? order : (a.size > b.size) - (a.size < b.size);
}

bool mv_buffer_grow(mv_buffer *buffer, size_t more) {
  enum { LEAST_GROWTH = 200 };
  mv_status status = {};
  if (!mv_grow(&buffer->data, &buffer->capacity, buffer->size + more + LEAST_GROWTH, 1, &status))
    buffer->failed = true;
  return mv_ok(&status);
}

void mv_put_varint(mv_buffer *buffer, uint64_t number) {
  for (; number > 0x7f; number >>= 7)
    mv_put_byte(buffer, (uint8_t)(number | 0x80));
  mv_put_byte(buffer, (uint8_t)number);
}

void mv_put_signed(mv_buffer *buffer, int64_t number) {
  uint64_t doubled = (uint64_t)number << 1;
  mv_put_varint(buffer, number < 0 ? ~doubled : doubled);
}

void mv_put_u64(mv_buffer *buffer, uint64_t number) {
  mv_put(buffer, &number, sizeof number);
}

void mv_put_sized(mv_buffer *buffer, mv_bytes bytes) {
  mv_put_varint(buffer, bytes.size);
  mv_put(buffer, bytes.data, bytes.size);
}

void mv_put_text(mv_buffer *buffer, const char *text) {
  mv_put(buffer, text, strlen(text));
}

void mv_put_format(mv_buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  if (text)
    mv_put_text(buffer, text);
  else
    buffer->failed = true;
  sqlite3_free(text);
}

bool mv_buffer_check(const mv_buffer *buffer, mv_status *status) {
  return buffer->failed ? mv_fail_memory(status) : mv_ok(status);
}

const char *mv_buffer_text(mv_buffer *buffer, mv_status *status) {
  mv_put_byte(buffer, 0);
  if (!mv_buffer_check(buffer, status))
    return nullptr;
  buffer->size--;
  return (const char *)buffer->data;
}

char *mv_buffer_finish(mv_buffer *buffer, mv_arena *arena, mv_status *status) {
  char *text = nullptr;
  if (mv_buffer_check(buffer, status))
    text = mv_arena_copy(arena, buffer->data, buffer->size, status);
  mv_buffer_free(buffer);
  return text;
}

void mv_buffer_free(mv_buffer *buffer) {
  sqlite3_free(buffer->data);
  *buffer = (mv_buffer){};
}

uint64_t mv_get_long_varint(mv_reader *reader) {
  uint64_t number = 0;
  for (size_t i = 0; i < reader->left && i < 10; i++) {
    number |= (uint64_t)(reader->at[i] & 0x7f) << (7 * i);
    if (reader->at[i] < 0x80) {
      mv_get(reader, i + 1);
      return number;
    }
  }
  reader->failed = true;
  return 0;
}

uint64_t mv_get_u64(mv_reader *reader) {
  uint64_t number = 0;
  mv_bytes bytes = mv_get(reader, sizeof number);
  if (bytes.size)
    memcpy(&number, bytes.data, sizeof number);
  return number;
}

bool mv_reader_check(const mv_reader *reader, mv_status *status) {
  return reader->failed ? mv_fail_damaged(status) : mv_ok(status);
}
