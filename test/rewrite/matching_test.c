/* Which queries a view can answer. */
#include "support/sales.h"

static int open_fixture(void **state) {
  sqlite3 *db = *state = open_sales(":memory:", 6000);
  run(db,
      "CREATE VIRTUAL TABLE totals USING mview((SELECT shop, product, avg(amount) AS mean, "
      "  max(price) AS most, count(DISTINCT amount) AS kinds, approx_percentile(price, 0.5) AS "
      "middle "
      "  FROM sales GROUP BY shop, product), time=ts, time_bucket='1d');"
      "CREATE VIRTUAL TABLE paid USING mview((SELECT amount, min(price) AS least FROM sales "
      "  WHERE status = 'paid' AND amount > 2 GROUP BY amount));"
      "CREATE VIRTUAL TABLE dear USING mview((SELECT id, shop, price FROM sales WHERE price >= 3));"
      "CREATE VIEW named AS SELECT ts, product + 1 AS code, amount, "
      "  (SELECT city FROM shops WHERE shops.shop = s.shop) AS city FROM sales s;"
      "CREATE VIEW summary(place, n) AS SELECT shop, count(*) FROM sales GROUP BY 1");
  return 0;
}

static int close_fixture(void **state) {
  close_database(*state);
  return 0;
}

static void groups_roll_up_and_filter(void **state) {
  assert_routed(*state, "totals", "SELECT count(*) FROM sales");
  assert_spares_rows(*state, "SELECT product, shop, sum(amount) FROM sales GROUP BY product, shop");
  assert_spares_rows(*state,
                     "SELECT shop, total(amount) FROM sales WHERE product = '1' GROUP BY shop");
  assert_spares_rows(
      *state,
      "SELECT upper(shop) AS s, max(price) FROM sales WHERE shop LIKE 'S%' OR product GROUP BY s");
  assert_spares_rows(*state, "SELECT shop, count(*) FROM sales WHERE shop = 's1'");
  assert_spares_rows(*state, "SELECT count(*) FROM sales WHERE shop IN (SELECT shop FROM shops)");
  assert_spares_rows(*state, "SELECT DISTINCT shop FROM sales ORDER BY 1 DESC");
}

static void aggregates_follow_from_the_partials(void **state) {
  assert_spares_rows(
      *state,
      "SELECT count(id), count(1), count(amount), sum(amount), avg(DISTINCT amount) FROM sales");
  assert_spares_rows(*state, "SELECT count(DISTINCT shop), sum(product), avg(product * 2), "
                             "min(shop), count(shop) FROM sales");
  assert_spares_rows(
      *state,
      "SELECT shop, sum(amount) FILTER (WHERE product = 1), total(amount) FILTER (WHERE 0), "
      "sum(CASE WHEN shop = 's0' THEN amount ELSE 0 END) FROM sales GROUP BY 1");
  assert_routed_with(*state, "totals", "SELECT approx_percentile(price, ?) FROM sales", "0.9");
  assert_left_alone(*state, "sum(price) cannot be derived", "SELECT sum(price) FROM sales");
  assert_left_alone(*state, "not an aggregate that views keep",
                    "SELECT group_concat(shop) FROM sales");
  assert_left_alone(*state, "status is not a group column",
                    "SELECT status, count(*) FROM sales GROUP BY 1");
}

static void clauses_above_the_aggregate_are_kept(void **state) {
  assert_spares_rows(*state, "SELECT shop, count(*) AS n FROM sales GROUP BY 1 HAVING n > 1 AND "
                             "max(price) ORDER BY n DESC LIMIT 2");
  assert_spares_rows(*state, "SELECT DISTINCT count(*) / 100 FROM sales GROUP BY shop, product");
  assert_spares_rows(*state, "SELECT shop, sum(sum(amount)) OVER w, lag(shop) OVER w FROM sales "
                             "GROUP BY 1 WINDOW w AS (ORDER BY shop DESC)");
}

static void a_filter_must_imply_that_of_the_view(void **state) {
  const char *implying[] = {"status = 'paid' AND amount > 2", "2 < amount AND 'paid' = status",
                            "status IN ('paid') AND amount BETWEEN 4 AND 6",
                            "status = 'paid' AND (amount = 3 OR amount >= 9)"};
  const char *others[] = {"status = 'paid'", "status = 'paid' AND amount >= 2",
                          "status = ? AND amount > 2", "status = 'paid' OR amount > 2",
                          "status = 'paid' COLLATE NOCASE AND amount > 2"};
  for (size_t i = 0; i < 4 + 5; i++) {
    char *sql = sqlite3_mprintf("SELECT min(price) FROM sales WHERE %s",
                                i < 4 ? implying[i] : others[i - 4]);
    if (i < 4)
      assert_routed(*state, "paid", sql);
    else
      assert_left_alone(*state, "does not imply", sql);
    sqlite3_free(sql);
  }
}

static void other_tables_join_the_cells(void **state) {
  assert_spares_rows(*state, "SELECT city, count(*), avg(amount), sum(tax) FROM sales JOIN shops "
                             "USING (shop) GROUP BY city");
  assert_spares_rows(*state, "SELECT city, count(*), count(s.shop) FROM sales LEFT JOIN shops s ON "
                             "s.shop = sales.shop GROUP BY 1");
  assert_spares_rows(*state, "SELECT s.*, count(*), count(id), sum(amount) FROM shops s LEFT JOIN "
                             "sales ON s.shop = sales.shop GROUP BY s.shop");
  assert_spares_rows(
      *state,
      "SELECT value, count(*) FROM sales, json_each('[0, 0, 1]') WHERE product = value GROUP BY 1");
  assert_spares_rows(
      *state,
      "WITH days(d) AS (VALUES ('2024-02-29'), ('2024-03-01')) "
      "SELECT d, count(id) FROM days LEFT JOIN sales ON date(ts, 'unixepoch') = d GROUP BY d");
  assert_left_alone(*state, "cannot be derived",
                    "SELECT sum(amount * tax) FROM sales JOIN shops USING (shop)");
}

static void aggregates_are_found_wherever_they_stand(void **state) {
  assert_spares_rows(*state, "WITH c AS (SELECT shop, count(*) FROM sales GROUP BY 1) SELECT * "
                             "FROM c JOIN shops USING (shop) ORDER BY 1");
  assert_spares_rows(
      *state,
      "SELECT (SELECT count(*) FROM sales), (SELECT sum(amount) FROM sales) + 1 -- no names");
  assert_spares_rows(
      *state, "SELECT city, (SELECT count(*) FROM sales WHERE sales.shop = shops.shop) FROM shops");
  assert_spares_rows(*state, "SELECT shop, count(*) FROM sales GROUP BY 1 UNION ALL SELECT 'all', "
                             "count(*) FROM sales ORDER BY 2, 1");
  assert_spares_rows(*state,
                     "WITH sales AS (SELECT 1) SELECT summary.place, n FROM summary WHERE n > 1;");
  assert_spares_rows(*state,
                     "SELECT city, code, avg(amount) FROM named WHERE ts > 0 GROUP BY 1, 2");
  assert_spares_rows(
      *state, "SELECT count(*) FROM (SELECT * FROM (SELECT shop AS s FROM sales) WHERE s > 's0')");
  assert_spares_rows(*state, "select[X].`Shop`,COUNT(*)from\"main\".'SALES'x group by x.SHOP");
}

static void a_row_view_answers_queries_for_its_rows(void **state) {
  assert_routed(*state, "dear",
                "SELECT id, upper(shop) FROM sales WHERE price >= 3 AND shop <> 's1'");
  assert_routed(*state, "dear",
                "SELECT shop, price FROM sales WHERE price = 3 ORDER BY shop DESC LIMIT 9");
  assert_routed(*state, "dear", "SELECT shop, sum(price) FROM sales WHERE price >= 3 GROUP BY 1");
  assert_left_alone(*state, "is not a group column", "SELECT amount FROM sales WHERE price >= 3");
  assert_left_alone(*state, "stop at its first rows",
                    "SELECT id FROM sales WHERE price >= 3 LIMIT 1");
}

static void a_snapshot_view_answers_its_own_text(void **state) {
  sqlite3 *db = *state;
  run(db, "BEGIN; CREATE VIRTUAL TABLE ranked USING mview((SELECT id, rank() OVER (ORDER BY price) "
          "FROM sales "
          "ORDER BY id DESC LIMIT 3), snapshot=true)");
  const char *sql =
      "select id,RANK() over (order by price) from sales /* newest */ order by id desc limit 3;";
  assert_routed(db, "ranked", sql);
  run(db, "DELETE FROM sales WHERE id = 6000");
  assert_routed(db, "ranked", sql);
  assert_left_alone(db, "only the SELECT that defines it",
                    "SELECT id, rank() OVER (ORDER BY price) FROM sales ORDER BY id DESC LIMIT 4");
  run(db, "CREATE TEMP TABLE sales(id, price)");
  assert_left_alone(db, nullptr, sql);
  run(db, "ROLLBACK");
}

static void what_cannot_be_proved_equal_is_left_alone(void **state) {
  assert_left_alone(*state, "neither aggregated nor in GROUP BY",
                    "SELECT shop, max(price) FROM sales");
  assert_left_alone(*state, "not deterministic", "SELECT count(*) FROM sales WHERE random() % 2");
  assert_left_alone(*state, "chooses its own index", "SELECT count(*) FROM sales NOT INDEXED");
  assert_left_alone(*state, "marked as JSON",
                    "SELECT json_array(json(product)), count(*) FROM sales GROUP BY json(product)");
  assert_left_alone(*state, "belongs to a select around",
                    "SELECT (SELECT count(sales.id) FROM shops) FROM sales GROUP BY shop");
  assert_left_alone(*state, nullptr, "SELECT DISTINCT shop FROM sales");
  assert_left_alone(*state, nullptr, "WITH sales(shop) AS (SELECT 1) SELECT count(*) FROM sales");
  assert_left_alone(
      *state, nullptr,
      "SELECT (SELECT min(price) FROM sales WHERE o.status = 'paid' AND amount > 2) FROM sales o");
}

static void a_view_may_fail_on_rows_that_the_query_skips(void **state) {
  sqlite3 *db = open_loaded(":memory:");
  run(db, "CREATE TABLE log(kind, body); INSERT INTO log VALUES ('json', '{\"n\":1}');"
          "CREATE VIRTUAL TABLE sums USING mview((SELECT kind, sum(body ->> 'n') AS n FROM log "
          "GROUP BY 1), upkeep=manual);"
          "INSERT INTO log VALUES ('text', 'hello'), ('json', '{\"n\":2}')");
  assert_routed(db, "sums", "SELECT sum(body ->> 'n') FROM log WHERE kind LIKE 'j%'");
  char *failing = rewritten(db, "SELECT sum(body ->> 'n') FROM log");
  assert_error(db, "malformed JSON", "%s", failing);
  sqlite3_free(failing);
  run(db, "CREATE TABLE kinds(kind); INSERT INTO kinds VALUES ('json')");
  const char *joined = "SELECT sum(body ->> 'n') FROM log JOIN kinds USING (kind)";
  assert_routed(db, "sums", joined);
  run(db, "INSERT INTO kinds VALUES ('text')");
  failing = rewritten(db, joined);
  assert_error(db, "malformed JSON", "%s", failing);
  sqlite3_free(failing);
  close_database(db);
}

static void a_condition_that_may_fail_waits_for_the_join(void **state) {
  sqlite3 *db = open_loaded(":memory:");
  run(db, "CREATE TABLE log(kind, body); CREATE TABLE kinds(kind PRIMARY KEY, parsed);"
          "INSERT INTO log VALUES ('json', '{\"n\":1}'), ('text', 'hello'), ('mixed', 'hello');"
          "INSERT INTO log SELECT a.* FROM log AS a, log, log, log;"
          "CREATE INDEX by_kind ON log(kind);"
          "INSERT INTO kinds VALUES ('json', 1), ('text', 0), ('mixed', 2);"
          "CREATE VIRTUAL TABLE counts USING mview((SELECT kind, body, count(*) FROM log "
          "GROUP BY 1, 2))");
  assert_routed(db, "counts",
                "SELECT count(*) FROM kinds CROSS JOIN log USING (kind) "
                "WHERE kinds.kind IN (SELECT kind FROM kinds WHERE parsed = 1) AND body ->> 'n'");
  assert_routed(db, "counts",
                "SELECT count(*) FROM kinds CROSS JOIN log USING (kind) "
                "WHERE parsed AND json_valid(body) AND body ->> 'n'");
  close_database(db);
}

static void a_case_within_an_aggregate_picks_cells(void **state) {
  const char *others[] = {"0", "NULL", "0.0", "-3", "'2x'"};
  for (size_t i = 0; i < sizeof others / sizeof *others; i++)
    assert_routed_with(*state, "totals",
                       "SELECT shop, sum(CASE WHEN shop = 's0' THEN amount ELSE ?1 END), "
                       "total(iif(ts > 1710000001, amount, ?1)) FROM sales GROUP BY 1",
                       others[i]);
  assert_spares_rows(*state, "SELECT max(CASE WHEN product THEN price END), "
                             "count(DISTINCT iif(shop = 's1', amount, NULL)) FROM sales");
  assert_left_alone(*state, nullptr, "SELECT avg(iif(product, amount, 0)) FROM sales");

  sqlite3 *db = open_loaded(":memory:");
  run(db,
      "CREATE TABLE t(k, x, name COLLATE NOCASE); INSERT INTO t VALUES (1, 9e999, 'a'), "
      "(1, -9e999, 'B'), (0, 1, 'c'); CREATE VIRTUAL TABLE v USING mview((SELECT k, sum(x) AS s, "
      "max(name) AS m FROM t GROUP BY k))");
  assert_routed(db, "v", "SELECT sum(iif(k, x, 0)) FROM t");
  assert_left_alone(db, nullptr, "SELECT max(CASE WHEN k THEN name END) FROM t");
  close_database(db);
}

static void distinct_needs_no_order_where_none_shows(void **state) {
  assert_spares_rows(*state, "SELECT count(DISTINCT id) FROM sales WHERE product");
  assert_spares_rows(*state, "SELECT count(*) FROM (SELECT DISTINCT shop, product FROM sales)");
  assert_spares_rows(*state, "SELECT * FROM shops WHERE shop IN (SELECT DISTINCT shop FROM sales)");
  assert_left_alone(*state, "order by all",
                    "SELECT group_concat(shop) FROM (SELECT DISTINCT shop FROM sales)");
  assert_left_alone(*state, "order by all",
                    "SELECT min(shop) FROM (SELECT DISTINCT shop FROM sales LIMIT 1)");
  assert_left_alone(*state, nullptr,
                    "SELECT count(DISTINCT id) FROM sales JOIN shops ON tax > product - 1");
}

static void a_string_in_double_quotes_stays_a_string(void **state) {
  const char *strings[] = {"b0", "t0", "v0", "position", "mview_0"};
  for (size_t i = 0; i < sizeof strings / sizeof *strings; i++) {
    char *sql = sqlite3_mprintf("SELECT shop, count(*), (SELECT \"%s\") FROM sales WHERE shop > "
                                "(SELECT substr(\"%s\", 1, 1)) GROUP BY 1",
                                strings[i], strings[i]);
    assert_routed(*state, "totals", sql);
    sqlite3_free(sql);
  }
}

/* In a view approx_count_distinct() follows NOCASE, and in plain SQL it cannot. */
static void a_collation_never_changes_the_answer(void **state) {
  sqlite3 *db = open_loaded(":memory:");
  run(db, "CREATE TABLE t(folded TEXT COLLATE NOCASE, plain TEXT, n);"
          "INSERT INTO t VALUES ('a', 'a', 1), ('A', 'A', 2), ('B', 'B', 3), ('c', 'c', 3);"
          "CREATE VIRTUAL TABLE kept USING mview((SELECT approx_count_distinct(folded) AS a, "
          "  approx_count_distinct(plain COLLATE NOCASE) AS b, count(DISTINCT folded) AS c, "
          "  max(plain COLLATE NOCASE) AS d, arg_max(n, folded) AS e FROM t))");
  assert_rows(db, "3|4", "SELECT a, (SELECT approx_count_distinct(folded) FROM t) FROM kept");
  const char *calls[] = {"approx_count_distinct(folded)",
                         "approx_count_distinct(plain COLLATE NOCASE)",
                         "approx_count_distinct(folded COLLATE BINARY)",
                         "approx_count_distinct(plain)",
                         "count(DISTINCT folded COLLATE BINARY)",
                         "max(plain)",
                         "count(DISTINCT folded), max(plain COLLATE NOCASE), arg_max(n, folded)"};
  enum { REFUSED = 2, NOT_KEPT = 6 };
  for (size_t keyed = 0; keyed < 2; keyed++) {
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
      char *sql = sqlite3_mprintf("SELECT %s FROM t", calls[i]);
      (i < (keyed ? REFUSED : NOT_KEPT) ? assert_left_alone : assert_routed)(db, nullptr, sql);
      sqlite3_free(sql);
    }
    run(db, "CREATE VIRTUAL TABLE IF NOT EXISTS keyed USING mview((SELECT folded, "
            "plain COLLATE NOCASE AS p, count(*) AS n FROM t GROUP BY 1, 2))");
  }
  close_database(db);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(groups_roll_up_and_filter),
      cmocka_unit_test(aggregates_follow_from_the_partials),
      cmocka_unit_test(clauses_above_the_aggregate_are_kept),
      cmocka_unit_test(a_filter_must_imply_that_of_the_view),
      cmocka_unit_test(other_tables_join_the_cells),
      cmocka_unit_test(aggregates_are_found_wherever_they_stand),
      cmocka_unit_test(a_row_view_answers_queries_for_its_rows),
      cmocka_unit_test(a_snapshot_view_answers_its_own_text),
      cmocka_unit_test(what_cannot_be_proved_equal_is_left_alone),
      cmocka_unit_test(a_view_may_fail_on_rows_that_the_query_skips),
      cmocka_unit_test(a_condition_that_may_fail_waits_for_the_join),
      cmocka_unit_test(a_case_within_an_aggregate_picks_cells),
      cmocka_unit_test(distinct_needs_no_order_where_none_shows),
      cmocka_unit_test(a_string_in_double_quotes_stays_a_string),
      cmocka_unit_test(a_collation_never_changes_the_answer),
  };
  return cmocka_run_group_tests(tests, open_fixture, close_fixture);
}
