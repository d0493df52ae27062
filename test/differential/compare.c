#include "differential/world.h"

#include "base/value.h"

#include <math.h>
#include <stdio.h>

static mv_value value_at(sqlite3_stmt *statement, int column) {
  mv_value value;
  assert_true(mv_value_read(sqlite3_column_value(statement, column), &value));
  return value;
}

static bool close_together(double a, double b) {
  return a == b || fabs(a - b) <= 1e-9 * (1 + fabs(b));
}

static bool alike(const world *w, mv_value a, mv_value b, likeness likeness) {
  if (a.type == MV_REAL && b.type == MV_REAL)
    return close_together(a.real, b.real);
  bool untyped = !*w->shape.value_type || w->shape.strict;
  if (mv_is_number(&a) && mv_is_number(&b) && a.type != b.type)
    return (likeness == ANY_NUMBER || (likeness == LIKE_VALUE_COLUMN && untyped)) &&
           close_together(mv_value_double(&a), mv_value_double(&b));
  if (likeness == LIKE_TEXT_COLUMN && strstr(w->shape.text_type, "COLLATE"))
    return mv_value_compare(&a, &b,
                            strstr(w->shape.text_type, "NOCASE") ? &mv_nocase : &mv_rtrim) == 0;
  return mv_value_identical(&a, &b);
}

static const char *row_text(world *w, sqlite3_stmt *statement, int code) {
  mv_buffer row = {};
  mv_put_text(&row, code == SQLITE_ROW ? "" : "no row");
  for (int i = 0; code == SQLITE_ROW && i < sqlite3_column_count(statement); i++) {
    mv_value value = value_at(statement, i);
    mv_put_text(&row, i ? " | " : "");
    mv_put_quoted(&row, &value);
  }
  mv_status status = {};
  return mv_buffer_finish(&row, &w->arena, &status);
}

static sqlite3_stmt *prepare(world *w, const char *sql) {
  if (w->traced)
    printf("%s;\n", sql);
  sqlite3_stmt *statement = nullptr;
  if (sqlite3_prepare_v2(w->db, sql, -1, &statement, nullptr) != SQLITE_OK)
    give_up(w, "%s\nin: %s", sqlite3_errmsg(w->db), sql);
  return statement;
}

bool compare_results(world *w, const char *sql, const char *oracle, const likeness *likenesses,
                     const char *excuse) {
  sqlite3_stmt *actual = prepare(w, sql), *expected = prepare(w, oracle);
  assert_int_equal(sqlite3_column_count(actual), sqlite3_column_count(expected));
  bool excused = false;
  for (int row = 0, code = SQLITE_ROW; code == SQLITE_ROW; row++) {
    code = sqlite3_step(actual);
    if (code != SQLITE_ROW && code != SQLITE_DONE) {
      excused = excuse && strstr(sqlite3_errmsg(w->db), excuse);
      if (!excused)
        give_up(w, "%s\nin: %s", sqlite3_errmsg(w->db), sql);
      break;
    }
    int oracle_code = sqlite3_step(expected);
    bool same = code == oracle_code;
    for (int i = 0; same && code == SQLITE_ROW && i < sqlite3_column_count(actual); i++)
      same = alike(w, value_at(actual, i), value_at(expected, i), likenesses[i]);
    if (!same)
      give_up(w, "%s\n%s\nrow %d is   %s\nand should be %s (%s)", sql, oracle, row,
              row_text(w, actual, code), row_text(w, expected, oracle_code),
              sqlite3_errstr(oracle_code));
  }
  sqlite3_finalize(actual);
  sqlite3_finalize(expected);
  w->tally->comparisons += !excused;
  return !excused;
}
