/* main() selects a UTF-8 locale, which the multibyte functions here rely on. */
#include "text.h"

#include <string.h>
#include <wchar.h>

enum { LAST_CHARACTER = 0x10ffff };

/* Returns the size of the first character, which is WEOF for a byte that starts none. */
static size_t next_character(const char *text, size_t size, wint_t *character) {
  *character = (unsigned char)*text;
  if (*character < 0x80)
    return 1;
  mbstate_t state = {};
  wchar_t wide = 0;
  size_t used = mbrtowc(&wide, text, size, &state);
  *character = used <= size && wide <= LAST_CHARACTER ? (wint_t)wide : WEOF;
  return *character == WEOF ? 1 : used;
}

void cli_put_visible(sqlite3_str *out, const char *text, size_t size) {
  for (size_t at = 0, used = 0; at < size; at += used) {
    wint_t character = 0;
    used = next_character(text + at, size - at, &character);
    if (character == '\n' || character == '\r' || character == '\t')
      sqlite3_str_appendchar(out, 1, ' ');
    else if (character == WEOF)
      sqlite3_str_appendf(out, "\\x%02x", (unsigned char)text[at]);
    else if (character < ' ' || (character >= 0x7f && character < 0xa0))
      sqlite3_str_appendf(out, "\\x%02x", character);
    else
      sqlite3_str_append(out, text + at, (int)used);
  }
}

void cli_put_csv(sqlite3_str *out, const char *text, size_t size) {
  bool quoted = size == 0 || strcspn(text, ",\"\r\n") < size;
  sqlite3_str_appendchar(out, quoted, '"');
  for (size_t at = 0; at < size; at++)
    sqlite3_str_appendchar(out, text[at] == '"' ? 2 : 1, text[at]);
  sqlite3_str_appendchar(out, quoted, '"');
}

void cli_put_json(sqlite3_str *out, const char *text, size_t size) {
  sqlite3_str_appendchar(out, 1, '"');
  for (size_t at = 0, used = 0; at < size; at += used) {
    wint_t character = 0;
    used = next_character(text + at, size - at, &character);
    if (character == '"' || character == '\\' || character == '\n')
      sqlite3_str_appendf(out, "\\%c", character == '\n' ? 'n' : text[at]);
    else if (character < ' ' || character == WEOF)
      sqlite3_str_appendf(out, "\\u%04x", character == WEOF ? 0xfffd : character);
    else
      sqlite3_str_append(out, text + at, (int)used);
  }
  sqlite3_str_appendchar(out, 1, '"');
}

int cli_text_width(const char *text) {
  int width = 0;
  for (size_t at = 0, size = strlen(text); at < size;) {
    wint_t character = 0;
    at += next_character(text + at, size - at, &character);
    int columns = wcwidth((wchar_t)character);
    width += columns < 0 ? 1 : columns;
  }
  return width;
}

char *cli_text_finish(sqlite3_str *out) {
  sqlite3_str_appendchar(out, 1, 0); /* SQLite gives NULL for an empty string */
  return cli_allocated(sqlite3_str_finish(out));
}
