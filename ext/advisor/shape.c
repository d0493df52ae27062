#include "advisor/shape.h"

#include "sql/tree.h"

/* What a pair of parentheses belongs to. */
typedef enum holder {
  PLAIN,
  LIST,     /* IN */
  SETTINGS, /* a function whose arguments after the first say how it works */
  STRFTIME, /* the same, but for the second */
  CAST
} holder;

typedef struct level {
  holder holder;
  int argument;
  bool keeps_numbers; /* within an aggregate */
  bool in_terms;      /* of GROUP BY or ORDER BY */
  bool in_condition;  /* of WHERE or ON, where no aggregate can be */
  int open_cases;
} level;

enum { REMEMBERED_VALUES = 64 };

typedef struct shaper {
  mv_buffer *out;
  const mv_registry *registry;
  level levels[MV_MAX_NESTING];
  level *level;
  mv_token previous;
  mv_token values[REMEMBERED_VALUES];
  int value_count;
  bool aggregates;
} shaper;

static bool is_any(mv_token token, const char *const *words) {
  for (; *words; words++)
    if (**words == (token.text[0] & ~0x20) && mv_token_is(token, *words))
      return true;
  return false;
}

static bool names_aggregate(const shaper *self, mv_token word) {
  char name[64];
  if (word.size >= sizeof name)
    return false;
  memcpy(name, word.text, word.size);
  name[word.size] = '\0';
  return mv_token_is(word, "FILTER") || mv_aggregate_find(self->registry, name, 1, false) ||
         mv_aggregate_find(self->registry, name, 2, false);
}

static bool open_level(shaper *self) {
  static const char *const settings[] = {"DATE",         "DATETIME", "TIME",      "JULIANDAY",
                                         "UNIXEPOCH",    "SUBSTR",   "SUBSTRING", "ROUND",
                                         "JSON_EXTRACT", nullptr};
  if (self->level == &self->levels[MV_MAX_NESTING - 1])
    return false;
  const level *outer = self->level++;
  mv_token word = self->previous;
  level *inner = self->level;
  *inner = (level){.keeps_numbers = outer->keeps_numbers || outer->open_cases,
                   .in_condition = outer->in_condition};
  if (word.kind != MV_TOKEN_WORD)
    return true;
  if (mv_token_is(word, "IN"))
    inner->holder = LIST;
  else if (mv_token_is(word, "CAST"))
    inner->holder = CAST;
  else if (mv_token_is(word, "STRFTIME") || mv_token_is(word, "TIME_BUCKET"))
    inner->holder = STRFTIME;
  else if (is_any(word, settings))
    inner->holder = SETTINGS;
  else if (!outer->in_condition && names_aggregate(self, word))
    inner->keeps_numbers = self->aggregates = true;
  return true;
}

static void note_word(level *here, mv_token word) {
  if (mv_token_is(word, "SELECT") || mv_token_is(word, "HAVING"))
    *here = (level){};
  else if (mv_token_is(word, "BY"))
    *here = (level){.in_terms = true};
  else if (mv_token_is(word, "WHERE") || mv_token_is(word, "ON") || mv_token_is(word, "LIMIT") ||
           mv_token_is(word, "VALUES"))
    *here = (level){.in_condition = true, .keeps_numbers = here->keeps_numbers};
  else if (mv_token_is(word, "CASE") && !here->in_condition)
    here->open_cases++;
  else if (mv_token_is(word, "END") && here->open_cases)
    here->open_cases--;
}

static bool is_value(mv_token token) {
  return token.kind >= MV_TOKEN_STRING && token.kind <= MV_TOKEN_REAL;
}

static bool is_setting(const shaper *self, mv_token literal) {
  const level *here = self->level;
  bool starts_argument = mv_token_is(self->previous, ",") || mv_token_is(self->previous, "(") ||
                         mv_token_is(self->previous, "-");
  if (!starts_argument || (here->holder != SETTINGS && here->holder != STRFTIME))
    return false;
  bool is_now = literal.size == 5 && sqlite3_strnicmp(literal.text, "'now'", 5) == 0;
  return is_now || here->argument != (here->holder == STRFTIME);
}

static bool is_structure(const shaper *self, mv_token literal) {
  const level *here = self->level;
  mv_token before = self->previous;
  if (is_setting(self, literal))
    return true;
  if (literal.kind == MV_TOKEN_STRING) /* AS 'name' is no value at all */
    return mv_token_is(before, "->") || mv_token_is(before, "->>") || mv_token_is(before, "AS");
  if (literal.kind == MV_TOKEN_BLOB)
    return false;
  bool is_type_size = here > self->levels && here[-1].holder == CAST && here->holder == PLAIN &&
                      mv_token_is(before, "(") && mv_token_is(mv_token_next(literal), ")");
  return here->keeps_numbers || here->open_cases || is_type_size || mv_token_is(before, "/") ||
         mv_token_is(before, "%") || mv_token_is(before, "*") ||
         (here->in_terms && (mv_token_is(before, "BY") || mv_token_is(before, ",")));
}

static void put_parameter(shaper *self, mv_token value) {
  int number = 0;
  while (number < self->value_count && number < REMEMBERED_VALUES &&
         (self->values[number].size != value.size ||
          memcmp(self->values[number].text, value.text, value.size) != 0))
    number++;
  if (number == REMEMBERED_VALUES || number == self->value_count) {
    number = self->value_count++;
    if (number < REMEMBERED_VALUES)
      self->values[number] = value;
  }
  char name[16];
  sqlite3_snprintf(sizeof name, name, ":_%d", number + 1);
  mv_put_text(self->out, name);
}

/* Lists of any length have one shape. Returns the last value of the run that starts here. */
static mv_token skip_listed(mv_token value) {
  for (;;) {
    mv_token comma = mv_token_next(value), next = mv_token_next(comma);
    if (!mv_token_is(comma, ",") || !(is_value(next) || next.kind == MV_TOKEN_PARAMETER))
      return value;
    value = next;
  }
}

static bool take(shaper *self, mv_token token) {
  if (is_value(token) && !is_structure(self, token)) {
    put_parameter(self, token);
    return true;
  }
  if (token.size > MV_MAX_SHAPE_BYTES)
    return false;
  mv_put(self->out, token.text, token.size);
  if (token.kind == MV_TOKEN_WORD) {
    self->aggregates |= mv_token_is(token, "GROUP") || mv_token_is(token, "DISTINCT");
    note_word(self->level, token);
  } else if (token.text[0] == ',') {
    self->level->argument++;
  } else if (token.text[0] == '(') {
    return open_level(self);
  } else if (token.text[0] == ')' && self->level > self->levels) {
    self->level--;
  }
  return token.kind != MV_TOKEN_ILLEGAL;
}

bool mv_put_shape(mv_buffer *out, const char *sql, const mv_registry *registry) {
  mv_token token = mv_token_first(sql);
  if (!mv_token_is(token, "SELECT") && !mv_token_is(token, "WITH"))
    return false;
  shaper self;
  self.out = out;
  self.registry = registry;
  self.level = self.levels;
  self.levels[0] = (level){};
  self.previous = token;
  self.value_count = 0;
  self.aggregates = false;
  for (size_t start = out->size; token.kind != MV_TOKEN_END && !mv_token_is(token, ";");
       token = mv_token_next(token)) {
    if (out->size > start)
      mv_put_byte(out, ' ');
    bool listed = self.level->holder == LIST && !self.level->keeps_numbers &&
                  (is_value(token) || token.kind == MV_TOKEN_PARAMETER);
    if (!take(&self, token) || out->size - start > MV_MAX_SHAPE_BYTES)
      return false;
    self.previous = token = listed ? skip_listed(token) : token;
  }
  return self.aggregates && !out->failed;
}
