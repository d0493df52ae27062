/* Writing bytes and text to a growing buffer, and reading bytes back within bounds. Both remember a
 * failure, so a run of calls needs one check at its end.
 *
 *   varint  = seven bits to a byte, low bits first; the top bit says that more follow
 *   signed  = varint of (n << 1) ^ (n >> 63)
 *   u64     = eight bytes, low byte first; a double is the u64 of its IEEE 754 bits
 *   sized   = varint length, then that many bytes */
#ifndef MV_BASE_BUFFER_H
#define MV_BASE_BUFFER_H

#include "base/memory.h"

#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "mview reads its little-endian blocks in place, so it needs a little-endian processor"
#endif

/* Borrowed bytes. */
typedef struct mv_bytes {
  const uint8_t *data;
  size_t size;
} mv_bytes;

static inline bool mv_bytes_equal(mv_bytes a, mv_bytes b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* memcmp order, with a prefix first. */
int mv_bytes_compare(mv_bytes a, mv_bytes b);

/* All zeros is empty. Set `size` to 0 to use it again. */
typedef struct mv_buffer {
  uint8_t *data;
  size_t size, capacity;
  bool failed; /* an allocation failed, and the content is incomplete */
} mv_buffer;

bool mv_buffer_grow(mv_buffer *buffer, size_t more);

/* Adds `size` bytes for the caller to fill. NULL if there is no memory. */
static inline uint8_t *mv_buffer_extend(mv_buffer *buffer, size_t size) {
  if (size >= buffer->capacity - buffer->size && !mv_buffer_grow(buffer, size))
    return nullptr;
  buffer->size += size;
  return buffer->data + buffer->size - size;
}

static inline void mv_put(mv_buffer *buffer, const void *bytes, size_t size) {
  uint8_t *room = mv_buffer_extend(buffer, size);
  if (room && size)
    memcpy(room, bytes, size);
}

static inline void mv_put_byte(mv_buffer *buffer, uint8_t byte) {
  mv_put(buffer, &byte, 1);
}

void mv_put_varint(mv_buffer *buffer, uint64_t number);
void mv_put_signed(mv_buffer *buffer, int64_t number);
void mv_put_u64(mv_buffer *buffer, uint64_t number);
void mv_put_sized(mv_buffer *buffer, mv_bytes bytes);
void mv_put_text(mv_buffer *buffer, const char *text);

/* The format is sqlite3_mprintf's: "%w" inside double quotes is a name, and %Q is a string. */
void mv_put_format(mv_buffer *buffer, const char *format, ...);

static inline mv_bytes mv_buffer_bytes(const mv_buffer *buffer) {
  return (mv_bytes){buffer->data, buffer->size};
}

/* Reports a failed allocation. Returns whether the status is still good. */
bool mv_buffer_check(const mv_buffer *buffer, mv_status *status);

/* The content as a C string, valid until the next write. NULL if the status is, or turns, bad. */
const char *mv_buffer_text(mv_buffer *buffer, mv_status *status);

/* Moves the content to the arena as a C string, and frees the buffer. NULL as above. */
char *mv_buffer_finish(mv_buffer *buffer, mv_arena *arena, mv_status *status);

void mv_buffer_free(mv_buffer *buffer);

/* A read past the end sets `failed` and gives zeros. */
typedef struct mv_reader {
  const uint8_t *at;
  size_t left;
  bool failed;
} mv_reader;

static inline mv_reader mv_reader_of(mv_bytes bytes) {
  return (mv_reader){bytes.data, bytes.size, false};
}

static inline mv_bytes mv_get(mv_reader *reader, uint64_t size) {
  if (size > reader->left) {
    reader->failed = true;
    reader->left = 0;
    size = 0;
  }
  mv_bytes bytes = {reader->at, (size_t)size};
  if (size) {
    reader->at += size;
    reader->left -= (size_t)size;
  }
  return bytes;
}

static inline uint8_t mv_get_byte(mv_reader *reader) {
  mv_bytes byte = mv_get(reader, 1);
  return byte.size ? byte.data[0] : 0;
}

uint64_t mv_get_long_varint(mv_reader *reader);

static inline uint64_t mv_get_varint(mv_reader *reader) {
  if (!reader->left || *reader->at > 0x7f)
    return mv_get_long_varint(reader);
  reader->left--;
  return *reader->at++;
}

static inline int64_t mv_get_signed(mv_reader *reader) {
  uint64_t coded = mv_get_varint(reader);
  return (int64_t)(coded & 1 ? ~(coded >> 1) : coded >> 1);
}

uint64_t mv_get_u64(mv_reader *reader);

static inline mv_bytes mv_get_sized(mv_reader *reader) {
  return mv_get(reader, mv_get_varint(reader));
}

/* Reports a failed read as damage. Returns whether the status is still good. */
bool mv_reader_check(const mv_reader *reader, mv_status *status);

#endif
