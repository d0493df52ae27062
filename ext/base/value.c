#include "base/value.h"

#include <math.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_nocase(const mv_collation *, mv_bytes a, mv_bytes b) {
  size_t shared = a.size < b.size ? a.size : b.size;
  int order =
      shared ? sqlite3_strnicmp((const char *)a.data, (const char *)b.data, (int)shared) : 0;
  return order ? order : ORDER(a.size, b.size);
}

static mv_bytes trimmed(mv_bytes text) {
  while (text.size && text.data[text.size - 1] == ' ')
    text.size--;
  return text;
}

static int compare_rtrim(const mv_collation *, mv_bytes a, mv_bytes b) {
  return mv_bytes_compare(trimmed(a), trimmed(b));
}

const mv_collation mv_nocase = {compare_nocase};
const mv_collation mv_rtrim = {compare_rtrim};

/* Exact, also where the integer has no double of its own. */
static int compare_integer_real(int64_t integer, double real) {
  if (!(real >= -0x1p63))
    return 1;
  if (real >= 0x1p63)
    return -1;
  int64_t whole = (int64_t)real;
  return integer != whole ? ORDER(integer, whole) : ORDER((double)whole, real);
}

int mv_value_compare(const mv_value *a, const mv_value *b, const mv_collation *collation) {
  if (a->type != b->type) {
    if (!mv_is_number(a) || !mv_is_number(b))
      return ORDER(a->type, b->type);
    return a->type == MV_INTEGER ? compare_integer_real(a->integer, b->real)
                                 : -compare_integer_real(b->integer, a->real);
  }
  if (a->type == MV_INTEGER)
    return ORDER(a->integer, b->integer);
  if (a->type == MV_REAL)
    return ORDER(a->real, b->real);
  if (a->type == MV_TEXT && collation)
    return collation->compare(collation, mv_value_bytes(a), mv_value_bytes(b));
  return mv_bytes_compare(mv_value_bytes(a), mv_value_bytes(b));
}

bool mv_value_identical(const mv_value *a, const mv_value *b) {
  if (a->type != b->type)
    return false;
  return mv_is_number(a) ? a->integer == b->integer
                         : mv_bytes_equal(mv_value_bytes(a), mv_value_bytes(b));
}

mv_value mv_value_keep(mv_value value, mv_arena *arena, mv_status *status) {
  if (!mv_has_bytes(&value))
    return value;
  value.data = (const uint8_t *)mv_arena_copy(arena, value.data, value.size, status);
  return value.data ? value : (mv_value){};
}

void mv_put_value(mv_buffer *buffer, const mv_value *value) {
  mv_put_byte(buffer, (uint8_t)value->type);
  if (mv_is_number(value))
    mv_put_u64(buffer, (uint64_t)value->integer);
  else if (mv_has_bytes(value))
    mv_put_sized(buffer, mv_value_bytes(value));
}

mv_value mv_get_value(mv_reader *reader) {
  uint8_t type = mv_get_byte(reader);
  mv_value value = {};
  if (type == MV_INTEGER || type == MV_REAL)
    value = mv_integer((int64_t)mv_get_u64(reader));
  else if (type == MV_TEXT || type == MV_BLOB)
    value = mv_blob(mv_get_sized(reader));
  if (type > MV_BLOB || (type == MV_REAL && isnan(value.real)))
    reader->failed = true;
  value.type = reader->failed ? MV_NULL : (mv_type)type;
  return value;
}

void mv_put_quoted(mv_buffer *buffer, const mv_value *value) {
  enum { LONGEST = 60 };
  uint32_t shown = value->size < LONGEST ? value->size : LONGEST;
  switch (value->type) {
  case MV_NULL:
    mv_put_text(buffer, "NULL");
    return;
  case MV_INTEGER:
    mv_put_format(buffer, "%lld", (long long)value->integer);
    return;
  case MV_REAL:
    mv_put_format(buffer, "%!.15g", value->real);
    return;
  case MV_TEXT:
    while (shown && shown < value->size && (value->data[shown] & 0xc0) == 0x80)
      shown--;
    mv_put_format(buffer, "'%.*q", (int)shown, shown ? (const char *)value->data : "");
    break;
  case MV_BLOB:
    mv_put_text(buffer, "x'");
    for (uint32_t i = 0; i < shown; i++)
      mv_put_format(buffer, "%02x", value->data[i]);
    break;
  }
  mv_put_text(buffer, shown < value->size ? "...'" : "'");
}

/* SQLite takes a NULL pointer for a NULL value, so empty text needs some address. */
static const char *address(const mv_value *value) {
  return value->size ? (const char *)value->data : "";
}

int mv_value_bind(sqlite3_stmt *statement, int parameter, const mv_value *value) {
  switch (value->type) {
  case MV_INTEGER:
    return sqlite3_bind_int64(statement, parameter, value->integer);
  case MV_REAL:
    return sqlite3_bind_double(statement, parameter, value->real);
  case MV_TEXT:
    return sqlite3_bind_text64(statement, parameter, address(value), value->size, SQLITE_TRANSIENT,
                               SQLITE_UTF8);
  case MV_BLOB:
    return sqlite3_bind_blob64(statement, parameter, address(value), value->size, SQLITE_TRANSIENT);
  default:
    return sqlite3_bind_null(statement, parameter);
  }
}

void mv_value_result(sqlite3_context *context, const mv_value *value) {
  switch (value->type) {
  case MV_INTEGER:
    sqlite3_result_int64(context, value->integer);
    break;
  case MV_REAL:
    sqlite3_result_double(context, value->real);
    break;
  case MV_TEXT:
    sqlite3_result_text(context, address(value), (int)value->size, SQLITE_TRANSIENT);
    break;
  case MV_BLOB:
    sqlite3_result_blob(context, address(value), (int)value->size, SQLITE_TRANSIENT);
    break;
  default:
    sqlite3_result_null(context);
  }
}
