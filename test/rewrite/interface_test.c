/* mview_rewrite, mview_prepare, mview_query and mview_stats, as a caller sees them. */
#include "support/sales.h"

#include "mview.h"
#include "support/allocator.h"

#include <string.h>

#define BY_SHOP "SELECT shop, sum(amount) FROM sales GROUP BY shop"
#define VIEW                                                                                       \
  "CREATE VIRTUAL TABLE totals USING mview((SELECT shop, product, sum(amount) AS total FROM "      \
  "sales GROUP BY 1, 2), time=ts, shard_rows=16)"

static sqlite3 *open_with_view(const char *path) {
  sqlite3 *db = open_sales(path, 100);
  run(db, VIEW);
  return db;
}

static void parameters_keep_their_names_and_numbers(void **state) {
  sqlite3 *db = open_with_view(":memory:");
  assert_routed_with(db, "totals", "SELECT count(*) FROM sales WHERE ts > ? AND shop = ? LIMIT ?",
                     "0|'s1'|1");
  assert_routed_with(db, "totals",
                     "SELECT ?, count(*) + ? FROM sales WHERE shop = ? AND ts > ? GROUP BY ts / ?",
                     "1|2|'s1'|4|864000");
  assert_routed_with(db, "totals",
                     "SELECT count(*) FROM sales WHERE shop = @s AND ts > ?5 GROUP BY ts / $w, ?",
                     "'s1'|0|0|0|5|864000|1");
  assert_routed_with(db, "totals",
                     "WITH RECURSIVE c AS (SELECT :a) SELECT ? + 1, ?1, (SELECT count(*) FROM "
                     "sales WHERE ts > ? GROUP BY ts / ?) FROM c",
                     "1|2|3|86400");
  assert_routed_with(db, "totals", "SELECT ts / ?, count(*) FROM sales GROUP BY ts / ?",
                     "86400|86400");
  assert_routed_with(
      db, "totals",
      "SELECT sum(count(*)) OVER (ROWS ? PRECEDING) FROM sales WHERE ts > ? GROUP BY shop", "1|0");
  assert_left_alone(
      db, "give it a name",
      "SELECT sum(count(*)) OVER (ROWS ? PRECEDING) FROM sales WHERE ts > ? GROUP BY ts / ?");
  close_database(db);
}

static void long_lists_and_many_columns_are_routed(void **state) {
  sqlite3 *db = open_with_view(":memory:");
  for (int count = 20; count < 400; count *= 4) {
    sqlite3_str *text = sqlite3_str_new(nullptr);
    sqlite3_str_appendall(text, "SELECT count(*) FROM sales WHERE product IN (?");
    for (int i = 1; i < count; i++)
      sqlite3_str_appendall(text, ", ?");
    sqlite3_str_appendall(text, ") GROUP BY shop");
    for (int i = 1; i < 12; i++)
      sqlite3_str_appendf(text, ", CAST(ts / %d AS TEXT)", i * 86400);
    char *sql = sqlite3_str_finish(text);
    assert_routed_with(db, "totals", sql, "5|1");
    sqlite3_free(sql);
  }
  close_database(db);
}

static void a_prepared_rewrite_outlives_writes_and_its_view(void **state) {
  sqlite3 *db = open_with_view(":memory:");
  const char *sql = "SELECT ts / 864000, sum(amount), count(DISTINCT shop) FROM sales WHERE "
                    "product = 1 GROUP BY 1";
  const char *events[] = {
      "UPDATE sales SET amount = 99 WHERE id % 9 = 0",
      "SELECT * FROM mview_refresh()",
      "ALTER TABLE totals RENAME TO other",
      "DROP TABLE other",
      "DELETE FROM sales WHERE id < 9",
      "CREATE VIRTUAL TABLE totals USING mview((SELECT max(price) AS most FROM sales))",
      ("DROP TABLE totals; " VIEW)};
  sqlite3_stmt *routed = nullptr, *original = nullptr;
  assert_int_equal(mview_prepare(db, sql, -1, SQLITE_PREPARE_PERSISTENT, &routed, nullptr),
                   SQLITE_OK);
  assert_int_equal(sqlite3_prepare_v2(db, sql, -1, &original, nullptr), SQLITE_OK);
  assert_non_null(strstr(sqlite3_sql(routed), "totals"));
  for (size_t i = 0; i < sizeof events / sizeof *events; i++) {
    run(db, "%s", events[i]);
    assert_null(statements_differ(routed, original, EXACTLY));
  }
  sqlite3_finalize(routed);
  sqlite3_finalize(original);
  close_database(db);
}

static void prepare_behaves_as_sqlites_own(void **state) {
  sqlite3 *db = open_with_view(":memory:"), *plain = open_plain(":memory:");
  const char *texts[] = {BY_SHOP,
                         BY_SHOP " ; SELECT ';'",
                         "/* ; */ " BY_SHOP " -- end",
                         "",
                         " ; " BY_SHOP,
                         "DELETE FROM sales; " BY_SHOP,
                         "SELECT nothing FROM sales; SELECT 1",
                         "SELECT 1; SELECT 2"};
  for (size_t i = 0; i < sizeof texts / sizeof *texts * 4; i++) {
    const char *sql = texts[i / 4], *tails[2];
    const int sizes[] = {-1, (int)strlen(sql), (int)strlen(sql) + 1, (int)strlen(sql) / 5 * 4};
    sqlite3_stmt *ours = nullptr, *theirs = nullptr;
    int code = sqlite3_prepare_v3(db, sql, sizes[i % 4], 0, &theirs, &tails[0]);
    assert_int_equal(mview_prepare(db, sql, sizes[i % 4], 0, &ours, &tails[1]), code);
    assert_int_equal(sqlite3_errcode(db), code);
    assert_ptr_equal(tails[0], tails[1]);
    assert_int_equal(!ours, !theirs);
    if (i < 12 && i % 4 < 3)
      assert_non_null(strstr(sqlite3_sql(ours), "totals"));
    sqlite3_finalize(ours);
    sqlite3_finalize(theirs);
  }
  sqlite3_stmt *statement = nullptr;
  assert_int_equal(mview_prepare(plain, "SELECT 1", -1, 0, &statement, nullptr), SQLITE_OK);
  assert_int_equal(sqlite3_step(statement), SQLITE_ROW);
  sqlite3_finalize(statement);
  close_database(plain);
  close_database(db);
}

static void rewriting_needs_no_write_and_takes_any_value(void **state) {
  const char *path = scratch_path("sales.db");
  close_database(open_with_view(path));
  char *uri = sqlite3_mprintf("file:%s?immutable=1", path);
  sqlite3 *db = open_loaded(uri);
  assert_routed(db, "totals", BY_SHOP);
  assert_rows(db, "NULL|5|''", "SELECT mview_rewrite(NULL), mview_rewrite(5), mview_rewrite('')");
  sqlite3_free(uri);
  close_database(db);
}

static void a_query_table_is_rewritten_at_each_read(void **state) {
  sqlite3 *db = open_sales(":memory:", 100);
  run(db, "CREATE VIRTUAL TABLE temp.q USING mview_query((" BY_SHOP "));"
          "CREATE VIRTUAL TABLE temp.bare USING mview_query(SELECT 1 AS a, 2 AS a)");
  assert_same_rows(db, "SELECT * FROM q", BY_SHOP);
  run(db, VIEW "; DELETE FROM sales WHERE id < 9");
  assert_same_rows(db, "SELECT shop, \"sum(amount)\" FROM q", BY_SHOP);
  assert_rows(db, "1", "SELECT value FROM mview_stats WHERE metric = 'hits'");
  assert_rows(db, "1|2", "SELECT a, \"a:1\" FROM bare");
  assert_error(db, "takes one SELECT",
               "CREATE VIRTUAL TABLE temp.e USING mview_query((DELETE FROM sales))");
  assert_error(db, "takes one SELECT", "CREATE VIRTUAL TABLE temp.e USING mview_query");
  assert_error(db, "no such column", "CREATE VIRTUAL TABLE temp.e USING mview_query((SELECT x))");
  assert_error(db, "bind a parameter",
               "CREATE VIRTUAL TABLE temp.e USING mview_query('SELECT :x')");
  close_database(db);
}

static void stored_sql_gains_no_rights(void **state) {
  const char *path = scratch_path("sales.db");
  sqlite3 *db = open_with_view(path);
  assert_error(db, "must be temporary", "CREATE VIRTUAL TABLE q USING mview_query((SELECT 1))");
  char *text = rewritten(db, BY_SHOP);
  run(db,
      "CREATE VIEW stored AS %s; PRAGMA writable_schema = ON; INSERT INTO sqlite_master VALUES "
      "('table', 'q', 'q', 0, 'CREATE VIRTUAL TABLE q USING mview_query((SELECT 1))')",
      text);
  sqlite3_free(text);
  close_database(db);
  db = open_loaded(path);
  assert_error(db, "unsafe use", "SELECT * FROM stored");
  assert_error(db, "must be temporary", "SELECT * FROM q");
  run(db, "DROP TABLE q");
  assert_error(db, "mview_rewrite() writes", "SELECT * FROM mview_route");
  assert_error(db, "cannot read its SELECT",
               "SELECT * FROM mview_route('main', 'totals', 'groups', 'SELECT 1', x'ff')");
  close_database(db);
}

static void a_repeated_text_follows_every_change(void **state) {
  const char *path = scratch_path("sales.db");
  sqlite3 *db = open_sales(path, 100), *other = open_loaded(path);
  assert_left_alone(db, nullptr, BY_SHOP);
  run(db, VIEW);
  assert_routed(db, "totals", BY_SHOP);
  assert_routed(db, "totals", BY_SHOP);
  assert_rows(db, "2", "SELECT value FROM mview_stats WHERE detail = 'totals'");
  run(other, "SELECT * FROM mview_alter('totals', 'rewrite=false')");
  assert_left_alone(db, "rewrite=false", BY_SHOP);
  run(other, "DROP TABLE totals; " VIEW);
  assert_routed(db, "totals", BY_SHOP);
  run(db, "CREATE TEMP VIEW sales AS SELECT * FROM main.sales WHERE product = 1");
  assert_routed(db, "totals", BY_SHOP);
  close_database(other);
  close_database(db);
}

static void statistics_count_shapes_and_no_values(void **state) {
  sqlite3 *db = open_with_view(":memory:");
  const char *queries[] = {BY_SHOP, "SELECT 1 FROM shops",
                           "SELECT count(*) FROM sales WHERE status = 'secret'",
                           "SELECT count(*) FROM sales WHERE status = 'other'",
                           "SELECT status, max(price + 4711) FROM sales GROUP BY 1"};
  for (size_t i = 0; i < sizeof queries / sizeof *queries; i++)
    run(db, "SELECT mview_rewrite(%Q); SELECT * FROM mview_why(%Q)", queries[i], queries[i]);
  assert_rows(db,
              "'queries'|NULL|4;'hits'|NULL|1;'hit_rate'|NULL|0.25;'selected'|'totals'|1;"
              "'missed'|'sales: status'|2;'missed'|'sales: max(price + ?), status'|1",
              "SELECT * FROM mview_stats WHERE metric <> 'avg_cost_ms'");
  assert_rows(db, "'real'", "SELECT typeof(value) FROM mview_stats WHERE metric = 'avg_cost_ms'");
  close_database(db);
}

/* Returns SQLITE_DONE with a digest of the rows, or a failure. Each text is new to the rewriter. */
static int run_routed(sqlite3 *db, const char *sql, int64_t *digest) {
  static int count;
  char text[400];
  sqlite3_stmt *statement = nullptr;
  int code = mview_prepare(db, sqlite3_snprintf(sizeof text, text, "%s -- %d", sql, count++), -1, 0,
                           &statement, nullptr);
  for (*digest = 0; statement && (code = sqlite3_step(statement)) == SQLITE_ROW;)
    *digest =
        (*digest * 31 + sqlite3_column_int64(statement, 0) + sqlite3_column_int64(statement, 1)) %
        1000003;
  sqlite3_finalize(statement);
  return code;
}

/* With `cold`, nothing is known of the schema, and so many allocations follow that only some fail.
 */
static void fail_each_allocation(sqlite3 *db, const char *sql, bool cold) {
  int64_t expected, actual;
  assert_int_equal(run_routed(db, sql, &expected), SQLITE_DONE);
  for (int64_t allowed = 0, failed = true; failed; allowed += cold ? 23 : 1) {
    if (cold)
      run(db, "CREATE VIEW passing AS SELECT 1; DROP VIEW passing");
    fail_allocation_after(allowed, allowed % 2);
    int code = run_routed(db, sql, &actual);
    failed = stop_failing_allocations();
    if (code == SQLITE_DONE)
      assert_int_equal(actual, expected);
    else if (!failed || code != SQLITE_NOMEM)
      fail_msg("%s after %lld allocations in %s", sqlite3_errmsg(db), (long long)allowed, sql);
    assert_int_equal(run_routed(db, sql, &actual), SQLITE_DONE);
    assert_int_equal(actual, expected);
  }
}

static void a_failed_allocation_gives_the_right_rows_or_says_so(void **state) {
  const char *queries[] = {
      "SELECT strftime('%d', ts, 'unixepoch', 'localtime'), sum(amount) FROM sales WHERE ts > "
      "'1712000000' AND shop = 's1' GROUP BY 1",
      "SELECT count(*), (SELECT n FROM summary WHERE ? IS NULL) FROM sales JOIN shops USING (shop) "
      "WHERE ? IS NULL GROUP BY city, ts / 864000 + coalesce(?, 0)",
      "SELECT count(*), max(price) FROM sales"};
  sqlite3 *db = open_with_view(":memory:");
  run(db, "CREATE VIEW summary AS SELECT sum(amount) AS n FROM (SELECT * FROM sales WHERE product "
          "= 1)");
  for (size_t i = 0; i < sizeof queries / sizeof *queries; i++)
    fail_each_allocation(db, queries[i], false);
  fail_each_allocation(db, queries[0], true);
  close_database(db);
  assert_int_equal(sqlite3_memory_used(), 0);
}

int main(void) {
  install_failing_allocator();
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(parameters_keep_their_names_and_numbers),
      cmocka_unit_test(long_lists_and_many_columns_are_routed),
      cmocka_unit_test(a_prepared_rewrite_outlives_writes_and_its_view),
      cmocka_unit_test(prepare_behaves_as_sqlites_own),
      cmocka_unit_test(rewriting_needs_no_write_and_takes_any_value),
      cmocka_unit_test(a_query_table_is_rewritten_at_each_read),
      cmocka_unit_test(stored_sql_gains_no_rights),
      cmocka_unit_test(a_repeated_text_follows_every_change),
      cmocka_unit_test(statistics_count_shapes_and_no_values),
      cmocka_unit_test(a_failed_allocation_gives_the_right_rows_or_says_so),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
