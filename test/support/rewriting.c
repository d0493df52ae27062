#include "support/rewriting.h"

#include "base/value.h"
#include "mview.h"

#include <math.h>

char *rewritten(sqlite3 *db, const char *sql) {
  sqlite3_stmt *call = nullptr;
  assert_int_equal(sqlite3_prepare_v2(db, "SELECT mview_rewrite(?)", -1, &call, nullptr),
                   SQLITE_OK);
  sqlite3_bind_text(call, 1, sql, -1, SQLITE_STATIC);
  if (sqlite3_step(call) != SQLITE_ROW)
    fail_msg("%s\nin rewriting: %s", sqlite3_errmsg(db), sql);
  char *text = sqlite3_mprintf("%s", sqlite3_column_text(call, 0));
  sqlite3_finalize(call);
  return text;
}

static sqlite3_stmt *prepared(sqlite3 *db, const char *sql) {
  sqlite3_stmt *statement = nullptr;
  if (sqlite3_prepare_v2(db, sql, -1, &statement, nullptr) != SQLITE_OK)
    fail_msg("%s\nin: %s", sqlite3_errmsg(db), sql);
  return statement;
}

void bind_expression(sqlite3_stmt *statement, int parameter, const char *expression) {
  char *sql = sqlite3_mprintf("SELECT %s", expression);
  sqlite3_stmt *select = prepared(sqlite3_db_handle(statement), sql);
  assert_int_equal(sqlite3_step(select), SQLITE_ROW);
  assert_int_equal(sqlite3_bind_value(statement, parameter, sqlite3_column_value(select, 0)),
                   SQLITE_OK);
  sqlite3_finalize(select);
  sqlite3_free(sql);
}

static bool same_name(const char *a, const char *b) {
  return a && b ? strcmp(a, b) == 0 : a == b;
}

static const char *faces_differ(sqlite3_stmt *a, sqlite3_stmt *b) {
  if (sqlite3_column_count(a) != sqlite3_column_count(b) ||
      sqlite3_bind_parameter_count(a) != sqlite3_bind_parameter_count(b))
    return "the number of columns or parameters";
  for (int i = 0; i < sqlite3_column_count(a); i++) {
    if (!same_name(sqlite3_column_name(a, i), sqlite3_column_name(b, i)))
      return "a column's name";
  }
  for (int i = 1; i <= sqlite3_bind_parameter_count(a); i++) {
    if (!same_name(sqlite3_bind_parameter_name(a, i), sqlite3_bind_parameter_name(b, i)))
      return "a parameter's name";
  }
  return nullptr;
}

static bool same_row(sqlite3_stmt *routed, sqlite3_stmt *original, int leeway) {
  for (int i = 0; i < sqlite3_column_count(original); i++) {
    mv_value a, b;
    assert_true(mv_value_read(sqlite3_column_value(routed, i), &a));
    assert_true(mv_value_read(sqlite3_column_value(original, i), &b));
    bool close = a.type == MV_REAL && b.type == MV_REAL &&
                 fabs(a.real - b.real) <= 1e-9 * (1 + fabs(b.real));
    if ((a.type != b.type && !(leeway & AS_ANY_NUMBER)) ||
        (!close && mv_value_compare(&a, &b, leeway & IN_ANY_CASE ? &mv_nocase : nullptr)))
      return false;
  }
  return true;
}

static void put_row(sqlite3_str *text, sqlite3_stmt *statement, int code) {
  sqlite3_str_appendall(text, code == SQLITE_ROW    ? "\n  "
                              : code == SQLITE_DONE ? "\n  no row"
                                                    : sqlite3_errmsg(sqlite3_db_handle(statement)));
  for (int i = 0; code == SQLITE_ROW && i < sqlite3_column_count(statement); i++) {
    int type = sqlite3_column_type(statement, i);
    sqlite3_str_appendf(text, type == SQLITE_TEXT ? "%Q " : "%s ",
                        type == SQLITE_NULL ? "NULL"
                                            : (const char *)sqlite3_column_text(statement, i));
  }
}

const char *statements_differ(sqlite3_stmt *routed, sqlite3_stmt *original, int leeway) {
  static char report[1000];
  const char *difference = faces_differ(routed, original);
  int expected = SQLITE_ROW;
  for (int row = 1; !difference && expected == SQLITE_ROW; row++) {
    expected = sqlite3_step(original);
    int actual = sqlite3_step(routed);
    if (actual == expected && (actual != SQLITE_ROW || same_row(routed, original, leeway)))
      continue;
    sqlite3_str *text = sqlite3_str_new(nullptr);
    sqlite3_str_appendf(text, "row %d, routed and original: ", row);
    put_row(text, routed, actual);
    put_row(text, original, expected);
    difference = sqlite3_snprintf(sizeof report, report, "%z", sqlite3_str_finish(text));
  }
  while (expected == SQLITE_ROW)
    expected = sqlite3_step(original);
  sqlite3_reset(routed);
  sqlite3_reset(original);
  return expected == SQLITE_DONE ? difference : nullptr;
}

void assert_routed_with(sqlite3 *db, const char *view, const char *sql, const char *values) {
  if (!query_integer(db,
                     "SELECT count(*) FROM mview_why(%Q) WHERE used AND view = coalesce(%Q, view)",
                     sql, view))
    fail_msg("%s\nis not routed to %s: %s", sql, view ? view : "a view",
             query_text(db, "SELECT * FROM mview_why(%Q)", sql));
  char *text = rewritten(db, sql);
  assert_string_not_equal(text, sql);
  sqlite3_stmt *routed = prepared(db, text), *original = prepared(db, sql);
  for (int parameter = 1; *values; parameter++) {
    size_t size = strcspn(values, "|");
    char *expression = sqlite3_mprintf("%.*s", (int)size, values);
    bind_expression(routed, parameter, expression);
    bind_expression(original, parameter, expression);
    sqlite3_free(expression);
    values += size + (values[size] == '|');
  }
  const char *difference = statements_differ(routed, original, EXACTLY);
  if (difference)
    fail_msg("%s\n%s\ndiffer in %s", sql, text, difference);
  int code = sqlite3_step(original);
  assert_true(code == SQLITE_ROW || code == SQLITE_DONE);
  sqlite3_finalize(routed);
  sqlite3_finalize(original);
  sqlite3_free(text);
}

void assert_routed(sqlite3 *db, const char *view, const char *sql) {
  assert_routed_with(db, view, sql, "");
}

void assert_left_alone(sqlite3 *db, const char *reason, const char *sql) {
  char *text = rewritten(db, sql);
  assert_string_equal(text, sql);
  sqlite3_free(text);
  assert_int_equal(query_integer(db, "SELECT total(used) FROM mview_why(%Q)", sql), 0);
  if (reason &&
      !query_integer(db, "SELECT count(*) FROM mview_why(%Q) WHERE instr(reason, %Q)", sql, reason))
    fail_msg("%s\nhas no reason with \"%s\": %s", sql, reason,
             query_text(db, "SELECT * FROM mview_why(%Q)", sql));
}

static int count_step(void *steps) {
  ++*(int64_t *)steps;
  return 0;
}

static int64_t steps_of(sqlite3 *db, const char *sql) {
  int64_t steps = 0;
  sqlite3_progress_handler(db, 1, count_step, &steps);
  run(db, "%s", sql);
  sqlite3_progress_handler(db, 0, nullptr, nullptr);
  return steps;
}

void assert_spares_rows(sqlite3 *db, const char *sql) {
  assert_routed(db, nullptr, sql);
  char *text = rewritten(db, sql);
  int64_t routed = steps_of(db, text), original = steps_of(db, sql);
  if (routed * 10 > original)
    fail_msg("%s\ntakes %lld steps, and the original %lld", text, (long long)routed,
             (long long)original);
  sqlite3_free(text);
}
