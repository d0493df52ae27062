/* SQL values apart from any statement, and SQLite's order on them.
 *
 *   value = 0 | 1 u64 | 2 double | 3 sized | 4 sized      NULL, integer, real, text, blob */
#ifndef MV_BASE_VALUE_H
#define MV_BASE_VALUE_H

#include "base/buffer.h"

typedef enum mv_type { MV_NULL, MV_INTEGER, MV_REAL, MV_TEXT, MV_BLOB } mv_type;

/* All zeros is NULL. Text is UTF-8 with no terminator; text and blobs are borrowed. */
typedef struct mv_value {
  mv_type type;
  uint32_t size;
  union {
    int64_t integer;
    double real;
    const uint8_t *data;
  };
} mv_value;

static inline mv_value mv_integer(int64_t integer) {
  return (mv_value){.type = MV_INTEGER, .integer = integer};
}

static inline mv_value mv_real(double real) {
  return (mv_value){.type = MV_REAL, .real = real};
}

static inline mv_value mv_text(const void *text, size_t size) {
  return (mv_value){.type = MV_TEXT, .size = (uint32_t)size, .data = text};
}

static inline mv_value mv_blob(mv_bytes bytes) {
  return (mv_value){.type = MV_BLOB, .size = (uint32_t)bytes.size, .data = bytes.data};
}

/* Text from a C string, or NULL from NULL. */
static inline mv_value mv_string(const char *text) {
  return text ? mv_text(text, strlen(text)) : (mv_value){};
}

static inline bool mv_is_number(const mv_value *value) {
  return value->type == MV_INTEGER || value->type == MV_REAL;
}

static inline bool mv_has_bytes(const mv_value *value) {
  return value->type >= MV_TEXT;
}

/* Empty unless the value is text or a blob. */
static inline mv_bytes mv_value_bytes(const mv_value *value) {
  return mv_has_bytes(value) ? (mv_bytes){value->data, value->size} : (mv_bytes){};
}

/* Of a number. */
static inline double mv_value_double(const mv_value *value) {
  return value->type == MV_INTEGER ? (double)value->integer : value->real;
}

/* An order on text. A NULL collation is BINARY on UTF-8. One that can fail, because it asks
 * SQLite, reports that in a status which its maker chose. */
typedef struct mv_collation {
  int (*compare)(const struct mv_collation *self, mv_bytes a, mv_bytes b);
} mv_collation;

extern const mv_collation mv_nocase;
extern const mv_collation mv_rtrim;

/* As ORDER BY: NULL, numbers (1 equals 1.0), text, blobs. */
int mv_value_compare(const mv_value *a, const mv_value *b, const mv_collation *collation);

/* The same type and the same bits. */
bool mv_value_identical(const mv_value *a, const mv_value *b);

/* The value, with its bytes copied to the arena and a NUL after them. NULL on failure. */
mv_value mv_value_keep(mv_value value, mv_arena *arena, mv_status *status);

/* Identical values, and only those, give the same bytes. */
void mv_put_value(mv_buffer *buffer, const mv_value *value);
mv_value mv_get_value(mv_reader *reader);

/* The value as an SQL literal for a message, cut short if it is long. */
void mv_put_quoted(mv_buffer *buffer, const mv_value *value);

/* Borrows from `source`. Returns false if SQLite has no memory to convert it. */
MV_INLINE bool mv_value_read(sqlite3_value *source, mv_value *value) {
  switch (sqlite3_value_type(source)) {
  case SQLITE_INTEGER:
    *value = mv_integer(sqlite3_value_int64(source));
    return true;
  case SQLITE_FLOAT:
    *value = mv_real(sqlite3_value_double(source));
    return true;
  case SQLITE_TEXT:
    value->type = MV_TEXT;
    value->data = sqlite3_value_text(source);
    value->size = value->data ? (uint32_t)sqlite3_value_bytes(source) : 0;
    return value->data != nullptr;
  case SQLITE_BLOB:
    value->type = MV_BLOB;
    value->size = (uint32_t)sqlite3_value_bytes(source);
    value->data = sqlite3_value_blob(source);
    return value->data != nullptr || value->size == 0;
  default:
    *value = (mv_value){};
    return true;
  }
}

/* SQLite copies the bytes. */
int mv_value_bind(sqlite3_stmt *statement, int parameter, const mv_value *value);
void mv_value_result(sqlite3_context *context, const mv_value *value);

#endif
