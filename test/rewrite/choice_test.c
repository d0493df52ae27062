/* Which of the views that could answer does, and when none should. */
#include "support/sales.h"

#include <string.h>

#define BY_SHOP "SELECT shop, count(*) FROM sales GROUP BY shop"

static void create(sqlite3 *db, const char *name, const char *keys, const char *options) {
  run(db,
      "CREATE VIRTUAL TABLE %s USING mview((SELECT %s, count(*) AS n FROM sales GROUP BY %s), %s)",
      name, keys, keys, options);
}

static void the_smallest_view_wins(void **state) {
  for (int rows = 3; rows < 10000; rows *= 50) {
    sqlite3 *db = open_sales(":memory:", rows);
    create(db, "a_wide", "shop, product, status", "comment=''");
    create(db, "narrow", "shop", "comment=''");
    create(db, "z_wide", "shop, product", "comment=''");
    assert_routed(db, "narrow", BY_SHOP);
    assert_rows(db, "'a_wide'|0;'narrow'|1;'z_wide'|0", "SELECT view, used FROM mview_why(%Q)",
                BY_SHOP);
    assert_routed(db, "z_wide", "SELECT count(*) FROM sales WHERE product = 1");
    close_database(db);
  }
}

static void buckets_must_suit_the_grouping(void **state) {
  sqlite3 *db = open_sales(":memory:", 6000);
  create(db, "daily", "shop", "time=ts, time_bucket='1d'");
  create(db, "hourly", "shop", "time=ts, time_bucket='1h'");
  assert_routed(db, "hourly", "SELECT ts / 7200, count(*) FROM sales GROUP BY 1");
  assert_routed(db, "daily", "SELECT ts / 86400, count(*) FROM sales GROUP BY 1");
  close_database(db);
}

static void the_rewrite_option_takes_a_view_out(void **state) {
  sqlite3 *db = open_sales(":memory:", 100);
  create(db, "shy", "shop", "rewrite=false");
  assert_left_alone(db, "rewrite=false", BY_SHOP);
  run(db, "BEGIN; SELECT * FROM mview_alter('shy', 'rewrite=true')");
  assert_routed(db, "shy", BY_SHOP);
  run(db, "ROLLBACK");
  assert_left_alone(db, "rewrite=false", BY_SHOP);
  close_database(db);
}

static void another_view_has_the_shards_that_one_lacks(void **state) {
  sqlite3 *db = open_sales(":memory:", 6000);
  create(db, "whole", "shop, product", "shard_rows=500");
  create(db, "begun", "shop", "with_data=deferred, upkeep=manual");
  run(db, "SELECT * FROM mview_refresh('begun', 2)");
  assert_routed(db, "begun", BY_SHOP);
  assert_spares_rows(db, BY_SHOP);
  close_database(db);
}

static void a_better_index_is_left_to_do_its_work(void **state) {
  sqlite3 *db = open_sales(":memory:", 6000);
  run(db, "UPDATE sales SET amount = id / 2; CREATE INDEX by_amount ON sales(amount);"
          "CREATE INDEX by_time ON sales(ts); CREATE INDEX by_shop ON sales(shop);"
          "CREATE VIRTUAL TABLE few USING mview((SELECT shop, max(ts) AS last FROM sales GROUP BY "
          "1), time=ts)");
  create(db, "many", "amount", "comment=''");
  assert_left_alone(db, "an index", "SELECT count(*) FROM sales WHERE amount = ?");
  assert_left_alone(db, "an index", "SELECT max(ts) FROM sales");
  assert_left_alone(db, "an index",
                    "SELECT count(*) FROM sales WHERE ts BETWEEN 1709300000 AND 1709300060");
  assert_routed(db, "few", "SELECT count(*) FROM sales WHERE shop = 's1' AND ts > 1709300000");
  close_database(db);
}

static int count_step(void *steps) {
  ++*(int *)steps;
  return 0;
}

/* The bounds are not known until the query runs. */
static void a_short_window_over_shuffled_times_is_read_through_the_index(void **state) {
  sqlite3 *db = open_sales(":memory:", 20000);
  run(db, "UPDATE sales SET ts = " SALES_START " + id * 7919 %% 20000 * 4");
  create(db, "counts", "shop", "time=ts, time_bucket='1d', shard_rows=500");
  const char *sql = "SELECT shop, count(*) FROM sales WHERE ts >= ? AND ts < ? GROUP BY 1";
  int steps[2] = {};
  for (int indexed = 0; indexed < 2; indexed++) {
    char *routed = rewritten(db, sql);
    sqlite3_stmt *statement = nullptr;
    assert_int_equal(sqlite3_prepare_v2(db, routed, -1, &statement, nullptr), SQLITE_OK);
    bind_expression(statement, 1, SALES_START " + 40000");
    bind_expression(statement, 2, SALES_START " + 40400");
    sqlite3_progress_handler(db, 1, count_step, &steps[indexed]);
    assert_int_equal(sqlite3_step(statement), SQLITE_ROW);
    sqlite3_progress_handler(db, 0, nullptr, nullptr);
    sqlite3_finalize(statement);
    sqlite3_free(routed);
    run(db, "CREATE INDEX IF NOT EXISTS by_time ON sales(ts)");
    assert_routed_with(db, "counts", sql, SALES_START " + 40000|" SALES_START " + 40400");
  }
  assert_true(steps[1] * 10 < steps[0]);
  assert_spares_rows(db, "SELECT shop, count(*) FROM sales WHERE ts >= " SALES_START " GROUP BY 1");
  close_database(db);
}

static void groups_come_in_the_order_of_the_index_that_makes_them(void **state) {
  sqlite3 *db = open_sales(":memory:", 42);
  create(db, "both_keys", "shop, product", "comment=''");
  const char *indexes[] = {
      "price", "shop", "product, shop", "shop DESC", "product DESC, shop", "status, shop"};
  for (size_t i = 0; i < sizeof indexes / sizeof *indexes; i++) {
    run(db, "CREATE INDEX helper ON sales(%s)", indexes[i]);
    assert_routed(db, "both_keys", BY_SHOP);
    assert_routed(db, "both_keys", BY_SHOP " ORDER BY count(*) DESC LIMIT 2");
    assert_routed(db, "both_keys", "SELECT shop, product, count(*) FROM sales GROUP BY 1, 2");
    (strstr(indexes[i], "DESC,") ? assert_left_alone : assert_routed)(
        db, nullptr, "SELECT shop, product, sum(product) FROM sales GROUP BY 1, 2");
    assert_routed(db, "both_keys",
                  "SELECT shop, count(*) FROM sales WHERE product = 1 GROUP BY 1 ORDER BY 2 DESC");
    run(db, "DROP INDEX helper");
  }
  close_database(db);
}

static void a_view_that_saves_nothing_is_named_and_passed_over(void **state) {
  sqlite3 *db = open_sales(":memory:", 1000);
  create(db, "each_id", "id, shop", "comment=''");
  create(db, "each_time", "at, shop", "comment=''");
  assert_left_alone(db, "saves nothing", BY_SHOP);
  create(db, "useful", "shop", "comment=''");
  assert_rows(db, "'each_id';'each_time'",
              "SELECT name FROM mview_list WHERE problem LIKE '%%saves nothing%%' ORDER BY 1");
  close_database(db);
}

static void the_table_is_the_one_that_sqlite_would_find(void **state) {
  const char *path = scratch_path("sales.db");
  sqlite3 *db = open_sales(path, 100);
  create(db, "counts", "shop", "comment=''");
  close_database(db);
  db = open_loaded(":memory:");
  run(db, "ATTACH %Q AS \"a b\"", path);
  assert_routed(db, "counts", BY_SHOP);
  run(db, "CREATE TEMP TABLE sales(shop)");
  assert_left_alone(db, nullptr, BY_SHOP);
  assert_routed(db, "counts", "SELECT count(*) FROM \"a b\".sales");
  close_database(db);
}

static void history_and_materialized_only_are_ignored(void **state) {
  sqlite3 *db = open_sales(":memory:", 1000);
  create(db, "counts", "shop", "time=ts, materialized_only=true, upkeep=manual");
  run(db, "SELECT * FROM mview_retire('sales', '2024-03-10'); INSERT INTO sales(ts, shop, product) "
          "VALUES (5, 'new', 0)");
  assert_routed(db, "counts", BY_SHOP);
  close_database(db);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_smallest_view_wins),
      cmocka_unit_test(buckets_must_suit_the_grouping),
      cmocka_unit_test(the_rewrite_option_takes_a_view_out),
      cmocka_unit_test(another_view_has_the_shards_that_one_lacks),
      cmocka_unit_test(a_better_index_is_left_to_do_its_work),
      cmocka_unit_test(a_short_window_over_shuffled_times_is_read_through_the_index),
      cmocka_unit_test(groups_come_in_the_order_of_the_index_that_makes_them),
      cmocka_unit_test(a_view_that_saves_nothing_is_named_and_passed_over),
      cmocka_unit_test(the_table_is_the_one_that_sqlite_would_find),
      cmocka_unit_test(history_and_materialized_only_are_ignored),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
