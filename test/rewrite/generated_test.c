/* Random views, queries, parameters and writes. MVIEW_SEED picks the first world, and MVIEW_CASES
 * the number of queries. */
#include "support/rewriting.h"

#include "mview.h"
#include "rewrite/grammar.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { QUERIES_IN_WORLD = 50, MOST_REPEATED = 16, MOST_PARAMETERS = 200 };

typedef struct world {
  uint64_t seed;
  sqlite3 *db;
  const time_style *style;
  int64_t start, length; /* of its times, in seconds */
  int64_t second;        /* of the row being made, or 0 for any */
  bool nocase;
  struct {
    char name[16], *text;
  } repeated[MOST_REPEATED];
  int repeated_count;
} world;

static void expand(world *self, sqlite3_str *out, const char *text, size_t size);

static void expand_choice(world *self, sqlite3_str *out, const char *choices) {
  int64_t count = 1;
  for (const char *at = choices; (at = strchr(at, '|')); at++)
    count++;
  for (int64_t skipped = random_below(&self->seed, count); skipped; skipped--)
    choices = strchr(choices, '|') + 1;
  expand(self, out, choices, strcspn(choices, "|"));
}

/* Often on a boundary, or just before one. */
static int64_t random_second(world *self) {
  static const int64_t steps[] = {1, 1, 1, 60, 3600, 86400};
  int64_t second =
      self->second ? self->second : self->start + random_below(&self->seed, self->length);
  int64_t step = RANDOM_PICK(&self->seed, steps);
  return second - (self->second && step > self->length / 50 ? 0 : second % step) -
         random_chance(&self->seed, 25);
}

static void expand_rule(world *self, sqlite3_str *out, const char *name) {
  const rule own[] = {{"stored", self->style->stored},
                      {"moment", self->style->moment},
                      {"bucket", self->style->bucket}};
  if (!strcmp(name, "second") || !strcmp(name, "s")) {
    sqlite3_str_appendf(out, "(%lld)", (long long)random_second(self));
    return;
  }
  for (size_t i = 0; i < 3 + sizeof rules / sizeof *rules; i++) {
    const rule *found = i < 3 ? &own[i] : &rules[i - 3];
    if (!strcmp(found->name, name)) {
      expand_choice(self, out, found->choices);
      return;
    }
  }
  fail_msg("no rule %s", name);
}

static void expand_repeated(world *self, sqlite3_str *out, const char *name) {
  int i = 0;
  while (i < self->repeated_count && strcmp(self->repeated[i].name, name) != 0)
    i++;
  if (i == self->repeated_count) {
    sqlite3_str *text = sqlite3_str_new(nullptr);
    expand_rule(self, text, name);
    i = self->repeated_count++;
    sqlite3_snprintf(sizeof self->repeated[i].name, self->repeated[i].name, "%s", name);
    self->repeated[i].text = sqlite3_str_finish(text);
  }
  sqlite3_str_appendall(out, self->repeated[i].text);
}

static void expand(world *self, sqlite3_str *out, const char *text, size_t size) {
  for (const char *end = text + size; text < end; text++) {
    if (*text != '{') {
      sqlite3_str_appendchar(out, 1, *text == '^' ? '|' : *text);
      continue;
    }
    char name[16];
    sqlite3_snprintf(sizeof name, name, "%.*s", (int)strcspn(text + 1, "=}"), text + 1);
    text = strchr(text, '}');
    (text[-1] == '=' ? expand_repeated : expand_rule)(self, out, name);
  }
}

/* Release with sqlite3_free(). */
static char *generate(world *self, const char *text) {
  sqlite3_str *out = sqlite3_str_new(nullptr);
  expand(self, out, text, strlen(text));
  while (self->repeated_count)
    sqlite3_free(self->repeated[--self->repeated_count].text);
  return sqlite3_str_finish(out);
}

static void run_generated(world *self, const char *text) {
  char *sql = generate(self, text);
  run(self->db, "%s", sql);
  sqlite3_free(sql);
}

static void create_view(world *self, int number, const char *rule_name) {
  char *select = generate(self, rule_name), *options = generate(self, "{options}");
  bool timed = number == 0 || random_chance(&self->seed, 85);
  run(self->db, "CREATE VIRTUAL TABLE v%d USING mview((%s)%s%s%s%s%s)", number, select,
      timed ? ", time=ts, time_unit=" : "", timed ? self->style->unit : "", timed ? ", " : "",
      timed ? options : "",
      number                           ? ""
      : random_chance(&self->seed, 50) ? ", shard_rows=4"
                                       : ", shard_rows=32");
  sqlite3_free(select);
  sqlite3_free(options);
}

static void open_world(world *self) {
  /* Around changes of the clock in New York and Berlin, the end of a year, and 1970. */
  static const int64_t middles[] = {1710054000, 1730613600, 1711846800, 1704067200, 0, 1709251200};
  static const int64_t lengths[] = {7200, 86400, 86400, 4 * 86400, 70 * 86400};
  self->db = open_loaded(":memory:");
  self->style = &RANDOM_PICK(&self->seed, time_styles);
  self->length = RANDOM_PICK(&self->seed, lengths);
  self->start = RANDOM_PICK(&self->seed, middles) - self->length / 2;
  self->nocase = random_chance(&self->seed, 20);
  run(self->db, "PRAGMA encoding = '%s'", random_chance(&self->seed, 10) ? "UTF-16le" : "UTF-8");
  run(self->db,
      "CREATE TABLE t(id INTEGER PRIMARY KEY, ts %s, k TEXT%s, g INTEGER, m, v INTEGER, x REAL, "
      "note TEXT);"
      "CREATE TABLE d(k TEXT PRIMARY KEY, name TEXT, w INTEGER);"
      "INSERT INTO d VALUES ('a', 'first', 1), ('b', 'second', 2), ('c', 'first', 2), ('z', NULL, "
      "9);"
      "CREATE VIEW picked AS SELECT id, ts, k, g + 0 AS g, m, v, x, note FROM t WHERE g IS NOT 3;"
      "CREATE VIEW summary(key, n) AS SELECT k, count(*) FROM t GROUP BY k; BEGIN",
      self->style->type, self->nocase ? " COLLATE NOCASE" : "");
  run_generated(self, "{index}");
  int64_t rows = random_below(&self->seed, 180);
  for (int64_t i = 0; i < rows; i++) {
    self->second = random_chance(&self->seed, 5) ? 0 : self->start + i * self->length / rows;
    run_generated(self, "INSERT INTO t(ts, k, g, m, v, x, note) VALUES {row}");
  }
  self->second = 0;
  run(self->db, "COMMIT");
  create_view(self, 0, "{wide}");
  for (int i = 1; i < 4; i++)
    create_view(self, i, "{view}");
}

typedef struct query {
  char *sql;
  char *values[MOST_PARAMETERS + 1]; /* by number */
  int count;
} query;

/* Constants stay as they are, or become parameters of one kind or of all. */
static void put_constant(world *self, query *made, sqlite3_str *out, int style, char *value) {
  enum { LITERAL, BARE, NAMED, NUMBERED, MIXED };
  int kind = style == MIXED ? (int)random_below(&self->seed, MIXED) : style;
  int number = 1;
  while (style != MIXED && kind != BARE && number <= made->count &&
         strcmp(made->values[number], value) != 0)
    number++;
  number = style == MIXED || kind == BARE ? made->count + 1 : number;
  if (kind == LITERAL)
    sqlite3_str_appendf(out, strchr(value, ' ') ? "(%s)" : "%s", value);
  else
    sqlite3_str_appendf(out, kind == BARE ? "?" : kind == NAMED ? ":p%d" : "?%d", number);
  if (kind != LITERAL && number > made->count)
    made->values[++made->count] = value;
  else
    sqlite3_free(value);
}

static query make_query(world *self, const char *rule_name) {
  query made = {};
  char *marked = generate(self, rule_name);
  int style = (int)random_below(&self->seed, 5);
  sqlite3_str *out = sqlite3_str_new(nullptr);
  for (const char *at = marked; *at; at++) {
    int size = (int)strcspn(at, "]") - 1;
    if (*at == '[')
      put_constant(self, &made, out, style, sqlite3_mprintf("%.*s", size, at + 1));
    else
      sqlite3_str_appendchar(out, 1, *at);
    at += *at == '[' ? size + 1 : 0;
  }
  sqlite3_free(marked);
  made.sql = sqlite3_str_finish(out);
  return made;
}

static void free_query(query *made) {
  sqlite3_free(made->sql);
  while (made->count)
    sqlite3_free(made->values[made->count--]);
}

static void compare(const world *self, uint64_t seed, sqlite3_stmt *routed,
                    sqlite3_stmt *original) {
  const char *sql = sqlite3_sql(original);
  bool mixes_numbers = strcmp(self->style->type, "REAL") != 0 &&
                       (strchr(self->style->stored, '+') ||
                        query_integer(self->db, "SELECT count(*) FROM t WHERE ts + 0 > 1e299"));
  int leeway = (self->nocase || strstr(sql, "NOCASE") ? IN_ANY_CASE : 0) |
               (mixes_numbers && strstr(sql, "ts ") ? AS_ANY_NUMBER : 0);
  const char *difference = statements_differ(routed, original, leeway);
  if (difference) {
    (void)fprintf(stderr, "%s\n%s\n", sqlite3_expanded_sql(original), sqlite3_expanded_sql(routed));
    fail_msg("MVIEW_SEED=%llu, times of %s: they differ in %s", (unsigned long long)seed,
             self->style->stored, difference);
  }
}

/* Prepares once, and compares before and after a write. Returns whether the query was routed. */
static bool try_query(world *self, uint64_t seed, bool last) {
  query made = make_query(self, "{query}");
  sqlite3_stmt *original = nullptr, *routed = nullptr;
  int code = sqlite3_prepare_v2(self->db, made.sql, -1, &original, nullptr);
  assert_int_equal(mview_prepare(self->db, made.sql, -1, 0, &routed, nullptr), code);
  bool changed = routed && strcmp(sqlite3_sql(routed), made.sql) != 0;
  if (!changed && getenv("MVIEW_REASONS"))
    (void)printf("%s\n  %s\n", made.sql,
                 query_text(self->db, "SELECT reason FROM mview_why(%Q) LIMIT 1", made.sql));
  for (int i = 1; changed && i <= made.count; i++) {
    bind_expression(original, i, made.values[i]);
    bind_expression(routed, i, made.values[i]);
  }
  if (changed)
    compare(self, seed, routed, original);
  if (last)
    run(self->db, "DROP TABLE v0; DROP TABLE v1");
  bool writes = random_chance(&self->seed, 25);
  if (writes)
    run_generated(self, "{write}");
  if (changed && (writes || last))
    compare(self, seed, routed, original);
  sqlite3_finalize(original);
  sqlite3_finalize(routed);
  free_query(&made);
  return changed;
}

static long long setting(const char *name, long long otherwise) {
  const char *text = getenv(name);
  return text ? strtoll(text, nullptr, 10) : otherwise;
}

static void routed_queries_equal_the_originals(void **state) {
  long long cases = setting("MVIEW_CASES", setting("MVIEW_SOAK", 0) ? 100000 : 2000), routed = 0;
  uint64_t seed = (uint64_t)setting("MVIEW_SEED", 1);
  for (long long done = 0; done < cases; done += QUERIES_IN_WORLD, seed++) {
    world self = {.seed = seed};
    open_world(&self);
    for (int i = 1; i <= QUERIES_IN_WORLD; i++)
      routed += try_query(&self, seed, i == QUERIES_IN_WORLD);
    close_database(self.db);
  }
  print_message("routed %lld of %lld queries\n", routed, cases);
  assert_true(routed * 2 > cases);
}

static void what_is_no_valid_query_comes_back_unchanged(void **state) {
  world self = {.seed = 1};
  open_world(&self);
  for (int i = 0; i < 400; i++) {
    query made = make_query(&self, "{nonsense}");
    assert_left_alone(self.db, nullptr, made.sql);
    free_query(&made);
  }
  close_database(self.db);
}

int main(void) {
  setenv("TZ", "EST5EDT,M3.2.0,M11.1.0", 1);
  tzset();
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(routed_queries_equal_the_originals),
      cmocka_unit_test(what_is_no_valid_query_comes_back_unchanged),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
