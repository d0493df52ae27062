#include "sql/token.h"

static bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

static bool is_hex_digit(char c) {
  return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
}

static bool starts_word(char c) {
  return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || (unsigned char)c >= 0x80;
}

static bool continues_word(char c) {
  return starts_word(c) || is_digit(c) || c == '$';
}

static const char *skip_word(const char *at) {
  while (continues_word(*at))
    at++;
  return at;
}

static const char *skip_blanks(const char *at) {
  for (;;) {
    if (is_space(*at) && *at != '\v') { /* a vertical tab may only continue a run of spaces */
      while (is_space(*at))
        at++;
    } else if (at[0] == '-' && at[1] == '-') {
      at += strcspn(at, "\n");
    } else if (at[0] == '/' && at[1] == '*' && at[2]) {
      const char *close = strstr(at + 2, "*/");
      at = close ? close + 2 : at + strlen(at);
    } else if (at[0] == '\xef' && at[1] == '\xbb' && at[2] == '\xbf') {
      at += 3;
    } else {
      return at;
    }
  }
}

static mv_token make(mv_token_kind kind, const char *start, const char *end) {
  return (mv_token){kind, start, (size_t)(end - start)};
}

static mv_token read_quoted(const char *start, mv_token_kind kind) {
  char close = (char)(*start == '[' ? ']' : *start);
  for (const char *at = start + 1;; at++) {
    if (!*at)
      return make(MV_TOKEN_ILLEGAL, start, at);
    if (*at != close)
      continue;
    if (close == ']' || at[1] != close)
      return make(kind, start, at + 1);
    at++;
  }
}

static mv_token read_blob(const char *start) {
  const char *at = start + 2;
  while (is_hex_digit(*at))
    at++;
  if (*at == '\'' && (at - start) % 2 == 0)
    return make(MV_TOKEN_BLOB, start, at + 1);
  at += strcspn(at, "'");
  return make(MV_TOKEN_ILLEGAL, start, *at ? at + 1 : at);
}

/* A separator counts only between two digits. */
static const char *skip_digits(const char *at, bool (*is_a_digit)(char)) {
  while (is_a_digit(*at))
    at += at[1] == '_' && is_a_digit(at[2]) ? 2 : 1;
  return at;
}

static mv_token read_number(const char *start) {
  mv_token_kind kind = MV_TOKEN_INTEGER;
  const char *at;
  if (start[0] == '0' && (start[1] | 0x20) == 'x' && is_hex_digit(start[2])) {
    at = skip_digits(start + 2, is_hex_digit);
  } else {
    at = skip_digits(start, is_digit);
    if (*at == '.') {
      kind = MV_TOKEN_REAL;
      at = skip_digits(at + 1, is_digit);
    }
    if ((*at | 0x20) == 'e') {
      const char *exponent = at + (at[1] == '+' || at[1] == '-' ? 2 : 1);
      if (is_digit(*exponent)) {
        kind = MV_TOKEN_REAL;
        at = skip_digits(exponent, is_digit);
      }
    }
  }
  return make(continues_word(*at) ? MV_TOKEN_ILLEGAL : kind, start, skip_word(at));
}

/* The name may hold "::" and end in "(anything)", as Tcl's variables do. */
static mv_token read_named_parameter(const char *start) {
  const char *at = start + 1;
  bool named = false;
  for (;;) {
    if (continues_word(*at)) {
      named = true;
      at++;
    } else if (at[0] == ':' && at[1] == ':') {
      at += 2;
    } else if (*at == '(' && named) {
      at += strcspn(at, ") \t\n\v\f\r");
      return *at == ')' ? make(MV_TOKEN_PARAMETER, start, at + 1)
                        : make(MV_TOKEN_ILLEGAL, start, at);
    } else {
      return make(named ? MV_TOKEN_PARAMETER : MV_TOKEN_ILLEGAL, start, at);
    }
  }
}

/* 0 if no symbol starts here. */
static size_t symbol_size(const char *at) {
  switch (*at) {
  case '-':
    return at[1] != '>' ? 1 : at[2] == '>' ? 3 : 2;
  case '<':
    return at[1] == '=' || at[1] == '>' || at[1] == '<' ? 2 : 1;
  case '>':
    return at[1] == '=' || at[1] == '>' ? 2 : 1;
  case '=':
  case '|':
    return at[1] == at[0] ? 2 : 1;
  case '!':
    return at[1] == '=' ? 2 : 0;
  default:
    return strchr("(),.;+*/%&~", *at) ? 1 : 0;
  }
}

mv_token mv_token_first(const char *text) {
  const char *start = skip_blanks(text);
  switch (*start) {
  case '\0':
    return make(MV_TOKEN_END, start, start);
  case '\'':
    return read_quoted(start, MV_TOKEN_STRING);
  case '"':
  case '`':
  case '[':
    return read_quoted(start, MV_TOKEN_QUOTED);
  case '?':
    return make(MV_TOKEN_PARAMETER, start, start + 1 + strspn(start + 1, "0123456789"));
  case ':':
  case '@':
  case '$':
  case '#':
    return read_named_parameter(start);
  default:
    break;
  }
  if ((*start | 0x20) == 'x' && start[1] == '\'')
    return read_blob(start);
  if (starts_word(*start))
    return make(MV_TOKEN_WORD, start, skip_word(start));
  if (is_digit(*start) || (*start == '.' && is_digit(start[1])))
    return read_number(start);
  size_t size = symbol_size(start);
  return size ? make(MV_TOKEN_SYMBOL, start, start + size)
              : make(MV_TOKEN_ILLEGAL, start, start + 1);
}

bool mv_token_is_reserved(mv_token token) {
  /* By length, so that a name is compared with a few words at most. */
  static const char *const words[][16] = {
      [2] = {"AS", "IN", "IS", "ON", "OR", "TO"},
      [3] = {"ADD", "ALL", "AND", "NOT", "SET"},
      [4] = {"CASE", "DROP", "ELSE", "FROM", "INTO", "JOIN", "NULL", "THEN", "WHEN"},
      [5] = {"ALTER", "CHECK", "GROUP", "INDEX", "LIMIT", "ORDER", "TABLE", "UNION", "USING",
             "WHERE"},
      [6] = {"COMMIT", "CREATE", "DELETE", "ESCAPE", "EXCEPT", "EXISTS", "HAVING", "INSERT",
             "ISNULL", "SELECT", "UNIQUE", "UPDATE", "VALUES"},
      [7] = {"BETWEEN", "COLLATE", "DEFAULT", "FOREIGN", "NOTHING", "NOTNULL", "PRIMARY"},
      [8] = {"DISTINCT"},
      [9] = {"INTERSECT", "RETURNING"},
      [10] = {"CONSTRAINT", "DEFERRABLE", "REFERENCES"},
      [11] = {"TRANSACTION"},
      [13] = {"AUTOINCREMENT"}};
  if (token.kind != MV_TOKEN_WORD || token.size >= MV_COUNT(words))
    return false;
  for (const char *const *word = words[token.size]; *word; word++)
    if (**word == (token.text[0] & ~0x20) && mv_token_is(token, *word))
      return true;
  return false;
}

mv_token mv_token_closing(mv_token open) {
  mv_token token = open;
  for (size_t depth = 1; depth && token.kind != MV_TOKEN_END;) {
    token = mv_token_next(token);
    if (mv_token_is(token, "("))
      depth++;
    else if (mv_token_is(token, ")"))
      depth--;
  }
  return token;
}

char *mv_token_unquote(mv_token token, mv_arena *arena, mv_status *status) {
  if (token.kind != MV_TOKEN_QUOTED && token.kind != MV_TOKEN_STRING)
    return mv_arena_copy(arena, token.text, token.size, status);
  char quote = token.text[0];
  char *text = mv_arena_copy(arena, token.text + 1, token.size - 2, status);
  if (!text || quote == '[')
    return text;
  char *to = text;
  for (const char *from = text; *from; from += *from == quote ? 2 : 1)
    *to++ = *from;
  *to = '\0';
  return text;
}
