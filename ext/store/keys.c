#include "store/keys.h"

mv_value mv_column_key(mv_database *database, mv_statement *statement, int column,
                       mv_arena *arena) {
  mv_status *status = statement->status;
  int encoding = sqlite3_column_type(statement->handle, column) == SQLITE_TEXT
                     ? mv_database_encoding(database, status)
                     : SQLITE_UTF8;
  if (encoding == SQLITE_UTF8)
    return mv_value_keep(mv_column_value(statement, column), arena, status);
  sqlite3_value *value = sqlite3_column_value(statement->handle, column);
  size_t size = (size_t)sqlite3_value_bytes16(value);
  const void *text =
      encoding == SQLITE_UTF16LE ? sqlite3_value_text16le(value) : sqlite3_value_text16be(value);
  if (!text)
    mv_fail_memory(status);
  return text ? mv_value_keep(mv_text(text, size), arena, status) : (mv_value){};
}

void mv_bind_key(mv_database *database, mv_statement *statement, int parameter, mv_value key) {
  int encoding =
      key.type == MV_TEXT ? mv_database_encoding(database, statement->status) : SQLITE_UTF8;
  if (encoding == SQLITE_UTF8 || parameter > sqlite3_bind_parameter_count(statement->handle)) {
    mv_bind(statement, parameter, key);
    return;
  }
  /* SQLite removes one byte-order mark, and the key may begin with its own. */
  mv_buffer text = {};
  mv_put_text(&text, encoding == SQLITE_UTF16LE ? "\xff\xfe" : "\xfe\xff");
  mv_put(&text, key.data, key.size);
  if (mv_buffer_check(&text, statement->status)) {
    int code = sqlite3_bind_text64(statement->handle, parameter, (const char *)text.data, text.size,
                                   SQLITE_TRANSIENT, (unsigned char)encoding);
    if (code != SQLITE_OK)
      mv_fail_sqlite(mv_database_handle(database), code, statement->status);
  }
  mv_buffer_free(&text);
}

mv_value mv_key_value(mv_database *database, mv_value key, mv_arena *arena, mv_status *status) {
  if (key.type != MV_TEXT)
    return key;
  mv_statement echo = mv_prepare_text(database, status, "SELECT ?1");
  mv_bind_key(database, &echo, 1, key);
  key = mv_step(&echo) ? mv_value_keep(mv_column_value(&echo, 0), arena, status) : (mv_value){};
  mv_finish(&echo);
  return key;
}
