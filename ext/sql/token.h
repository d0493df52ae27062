/* SQL text as tokens, cut exactly where SQLite cuts it. Text ends at its NUL.
 *
 *   for (mv_token token = mv_token_first(sql); token.kind != MV_TOKEN_END;
 *        token = mv_token_next(token))
 *
 * Tokens borrow from the text. Spaces and comments are skipped. */
#ifndef MV_SQL_TOKEN_H
#define MV_SQL_TOKEN_H

#include "base/buffer.h"

typedef enum mv_token_kind {
  MV_TOKEN_END,
  MV_TOKEN_ILLEGAL, /* never empty; an unclosed quote runs to the end of the text */
  MV_TOKEN_WORD,    /* a keyword or a bare name */
  MV_TOKEN_QUOTED,  /* "name", `name` or [name] */
  MV_TOKEN_STRING,
  MV_TOKEN_BLOB,
  MV_TOKEN_INTEGER, /* decimal or hexadecimal, of any length */
  MV_TOKEN_REAL,
  MV_TOKEN_PARAMETER,
  MV_TOKEN_SYMBOL /* an operator or punctuation */
} mv_token_kind;

/* A stretch of the source text. */
typedef struct mv_span {
  const char *text;
  size_t size;
} mv_span;

/* The arguments of "%.*s". */
#define MV_SPAN(span) (int)(span).size, (span).text

typedef struct mv_token {
  mv_token_kind kind;
  const char *text;
  size_t size;
} mv_token;

mv_token mv_token_first(const char *text);

/* After the end comes the end again. */
static inline mv_token mv_token_next(mv_token token) {
  return mv_token_first(token.text + token.size);
}

/* Whether the token is this keyword, in any case, or this symbol. `text` is in upper case. */
static inline bool mv_token_is(mv_token token, const char *text) {
  if (token.size != strlen(text))
    return false;
  if (token.kind == MV_TOKEN_SYMBOL)
    return memcmp(token.text, text, token.size) == 0;
  if (token.kind != MV_TOKEN_WORD)
    return false;
  for (size_t i = 0; i < token.size; i++) {
    char letter = token.text[i];
    if ((letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter) != text[i])
      return false;
  }
  return true;
}

/* Whether it is a keyword that SQLite never takes for a name. */
bool mv_token_is_reserved(mv_token token);

/* The ")" that closes this "(", or the end. */
mv_token mv_token_closing(mv_token open);

/* The text of a word, a quoted name or a string, without its quoting. NULL on failure. */
char *mv_token_unquote(mv_token token, mv_arena *arena, mv_status *status);

/* Names are equal whatever the case of their ASCII letters. NULL equals nothing. */
static inline bool mv_same_name(const char *a, const char *b) {
  return a && b && (a[0] | 0x20) == (b[0] | 0x20) && sqlite3_stricmp(a, b) == 0;
}

#endif
