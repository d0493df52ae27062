/* Random expressions, with no more parentheses than chance gives them, mean to us what they mean to
 * SQLite: in structure, in print, and in how they compare. */
#include "sql/typing.h"
#include "support/syntax.h"

#include <stdlib.h>

static const char *const table =
    "CREATE TABLE t(id INTEGER PRIMARY KEY, i INT, r REAL, s TEXT, c TEXT COLLATE NOCASE, b, "
    "  e COLLATE RTRIM);"
    "INSERT INTO t VALUES (1, 1, 1.0, '1', 'A', '1', 'a '), (2, 0, 2.5, 'a', 'a', 1, 'A'),"
    "  (3, NULL, NULL, NULL, NULL, NULL, NULL), (4, 3, -2, 'A', '2', 'a', 2), "
    "  (5, 'a', 'A', '2.0', 'a ', 2.0, 'a')";

static void put_expr(mv_buffer *out, uint64_t *seed, int depth) {
  static const char *const leaves[] = {"i",   "r",    "s",   "c",     "[b]",   "e",   "t.id",
                                       "0",   "1",    "2",   "2.0",   "'a'",   "'A'", "'1'",
                                       "'%'", "NULL", "0x3", "false", "(TRUE)"};
  static const char *const shapes[] = {"@ OR @",
                                       "@ AND @",
                                       "NOT @",
                                       "@ = @",
                                       "@ == @",
                                       "@ != @",
                                       "@ <> @",
                                       "@ < @",
                                       "@ >= @",
                                       "@ IS @",
                                       "@ IS NOT @",
                                       "@ ISNULL",
                                       "@ NOTNULL",
                                       "@ NOT NULL",
                                       "@ IS DISTINCT FROM @",
                                       "@ IS NOT DISTINCT FROM @",
                                       "@ & @",
                                       "@ | @",
                                       "@ << @",
                                       "@ + @",
                                       "@ - @",
                                       "@ * @",
                                       "@ / @",
                                       "@ % @",
                                       "@ || @",
                                       "- @",
                                       "+ @",
                                       "~ @",
                                       "(@)",
                                       "@ COLLATE nocase",
                                       "@ COLLATE \"rtrim\"",
                                       "@ COLLATE binary",
                                       "@ LIKE @",
                                       "@ NOT LIKE @ ESCAPE @",
                                       "@ GLOB @",
                                       "@ BETWEEN @ AND @",
                                       "@ NOT BETWEEN @ AND @",
                                       "@ IN (@, @)",
                                       "@ NOT IN (@)",
                                       "@ IN (SELECT s FROM t)",
                                       "CAST(@ AS varchar(3))",
                                       "CAST(@ AS)",
                                       "CAST(@ AS big int)",
                                       "CAST(@ AS 'float')",
                                       "CASE @ WHEN @ THEN @ END",
                                       "CASE WHEN @ THEN @ ELSE @ END",
                                       "max(@, @)",
                                       "nullif(@, @)",
                                       "(@, @) < (@, @)",
                                       "'[1,2]' ->> @",
                                       "(SELECT s FROM t)",
                                       "likely(@)"};
  if (!depth || random_chance(seed, 15)) {
    mv_put_text(out, RANDOM_PICK(seed, leaves));
    return;
  }
  for (const char *at = RANDOM_PICK(seed, shapes); *at; at++) {
    if (*at == '@')
      put_expr(out, seed, depth - 1);
    else
      mv_put_byte(out, (uint8_t)*at);
  }
}

/* The rows as text, or NULL if SQLite refuses the statement or fails on a row. */
static const char *evaluate(plain *self, const char *sql) {
  sqlite3_stmt *statement;
  if (sqlite3_prepare_v2(self->db, sql, -1, &statement, nullptr) != SQLITE_OK)
    return nullptr;
  mv_buffer out = {};
  while (sqlite3_step(statement) == SQLITE_ROW)
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
      mv_put_format(&out, "%d:", sqlite3_column_type(statement, i));
      mv_put_format(&out, "%s|", sqlite3_column_text(statement, i));
    }
  const char *rows = mv_buffer_finish(&out, &self->arena, &self->status);
  return sqlite3_finalize(statement) == SQLITE_OK ? rows : nullptr;
}

static void assert_same_meaning(plain *self, const char *sql, const char *original) {
  const char *expected = evaluate(self, original), *rows = evaluate(self, sql);
  if (expected && (!rows || strcmp(rows, expected) != 0))
    fail_msg("%s\n  gives %s, but\n%s\n  gives %s", sql, rows, original, expected);
}

/* Shows the tree's structure, which printing by the parser's own precedences could hide. */
static bool enclose(const mv_printer *printer, const mv_expr *expr) {
  if (expr == printer->context)
    return false;
  mv_printer inner = *printer;
  inner.context = (void *)expr;
  mv_put_byte(printer->out, '(');
  mv_print(&inner, expr);
  mv_put_byte(printer->out, ')');
  return true;
}

#define FORMAT(...) mv_arena_printf(&self->arena, &self->status, __VA_ARGS__)

static const char *comparisons(plain *self, const char *x) {
  return FORMAT("%s = 'a', %s = 1, %s = '1', %s = c, e = %s, %s = s, %s || '' = 'a'", x, x, x, x, x,
                x, x);
}

/* A column of the typing that we claim, stood in for the expression, compares as it does. */
static void check_typing(plain *self, const mv_expr *expr, const char *text) {
  mv_typing typing = mv_expr_typing(expr);
  mv_buffer out = {};
  mv_put_stand_in(&out, typing.affinity == MV_AFFINITY_NONE ? "(+x)" : "x", typing);
  const char *stand_in = mv_buffer_finish(&out, &self->arena, &self->status);
  /* A column would turn a REAL such as 2.0 into an integer, or a number from CAST into text. */
  run(self->db, "DROP TABLE IF EXISTS held; CREATE TABLE held(id, x %s COLLATE %s);",
      mv_affinity_name(typing.affinity), typing.collation);
  run(self->db, "INSERT INTO held SELECT id, %s FROM t", text);
  if (query_integer(self->db,
                    "SELECT count(*) FROM t WHERE typeof(%s) <> "
                    "(SELECT typeof(x) FROM held WHERE held.id = t.id)",
                    text))
    return;
  assert_same_meaning(
      self,
      FORMAT("SELECT %s FROM t JOIN held USING (id) ORDER BY id", comparisons(self, stand_in)),
      FORMAT("SELECT %s FROM t", comparisons(self, FORMAT("(%s)", text))));
}

static bool check_expression(plain *self, const char *text, bool with_typing) {
  const char *sql = FORMAT("SELECT %s FROM t", text);
  const mv_query *query = resolved_query(self, sql);
  mv_status_clear(&self->status);
  if (!evaluate(self, sql))
    return false;
  if (!query)
    fail_msg("refused %s", sql);
  const mv_expr *expr = mv_only_core(query->select)->results.items[0].expr;
  assert_int_equal(expr->span.size, strlen(text));

  const char *again = FORMAT("SELECT %s FROM t", printed(self, expr));
  assert_same_meaning(self, again, sql);
  const mv_query *reread = resolved_query(self, again);
  assert_string_equal(printed(self, mv_only_core(reread->select)->results.items[0].expr),
                      printed(self, expr));

  mv_buffer out = {};
  mv_print(&(mv_printer){.out = &out, .substitute = enclose}, expr);
  assert_same_meaning(
      self, FORMAT("SELECT %s FROM t", mv_buffer_finish(&out, &self->arena, &self->status)), sql);
  if (with_typing)
    check_typing(self, expr, text);
  return true;
}

static void random_expressions_keep_their_meaning(void **state) {
  plain *self = *state;
  run(self->db, table);
  uint64_t seed = 7;
  int total = getenv("MVIEW_SOAK") ? 40000 : 2000, valid = 0;
  for (int i = 0; i < total; i++) {
    mv_buffer out = {};
    put_expr(&out, &seed, 1 + i % 3);
    valid += check_expression(self, mv_buffer_text(&out, &self->status), i % 2);
    mv_buffer_free(&out);
    mv_arena_free(&self->arena);
  }
  assert_true(valid > total * 3 / 4);
}

int main(void) {
  const struct CMUnitTest tests[] = {PLAIN_TEST(random_expressions_keep_their_meaning)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
