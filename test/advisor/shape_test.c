/* The history keeps the shapes of queries, without their values, and has a bounded size. */
#include "advisor/history.h"
#include "advisor/shape.h"
#include "support/syntax.h"

static void assert_shape(plain *self, const char *sql, const char *expected) {
  mv_buffer out = {};
  bool shaped = mv_put_shape(&out, sql, nullptr);
  const char *shape = mv_buffer_finish(&out, &self->arena, &self->status);
  assert_int_equal(shaped, expected != nullptr);
  if (expected)
    assert_string_equal(shape, expected);
}

static void values_go_and_structure_stays(void **state) {
  plain *self = *state;
  assert_shape(
      self,
      "SELECT ts/60*60, sum(v > 15) -- for ann\nFROM t WHERE k IN ('a', 'b', ?) AND id = "
      "7 AND b = x'ff' GROUP BY 1 HAVING sum(v) > 7 LIMIT 3, 4; SELECT 'next'",
      "SELECT ts / 60 * 60 , sum ( v > 15 ) FROM t WHERE k IN ( :_1 ) AND id = :_2 AND b = "
      ":_3 GROUP BY 1 HAVING sum ( v ) > :_2 LIMIT :_4 , :_5");
  assert_shape(
      self,
      "SELECT DISTINCT strftime('%H', '2024-01-01', '+1 day'), date('now'), date('2024'), "
      "substr('secret', 1, 2), j ->> 'a', time_bucket('1h', 1700000000) FROM t",
      "SELECT DISTINCT strftime ( '%H' , :_1 , '+1 day' ) , date ( 'now' ) , date ( :_2 ) , "
      "substr ( :_3 , 1 , 2 ) , j ->> 'a' , time_bucket ( '1h' , :_4 ) FROM t");
  assert_shape(self,
               "SELECT count(*) FILTER (WHERE k = 'ann'), max((SELECT 1 WHERE a = 42)) FROM t",
               "SELECT count ( * ) FILTER ( WHERE k = :_1 ) , max ( ( SELECT :_2 WHERE a = :_3 ) ) "
               "FROM t");
  assert_shape(self, "SELECT count(*) FROM t WHERE CASE WHEN a = 5 THEN max(b, 6) END",
               "SELECT count ( * ) FROM t WHERE CASE WHEN a = :_1 THEN max ( b , :_2 ) END");
}

static void only_aggregate_queries_have_a_shape(void **state) {
  plain *self = *state;
  assert_shape(self, "SELECT * FROM t WHERE id = 1", nullptr);
  assert_shape(self, "UPDATE t SET v = (SELECT max(v) FROM t)", nullptr);
  assert_shape(self, "SELECT count(*) FROM t WHERE k = 'unclosed secret", nullptr);
  assert_shape(self, repeated(self, "SELECT count(*)", 2000, ", c%d", " FROM t"), nullptr);
  assert_shape(self, repeated(self, "SELECT count(*), ", 1000, "(", ""), nullptr);
  assert_shape(self, repeated(self, "SELECT count(*) WHERE 0 IN (0", 9000, ", %d", ")"),
               "SELECT count ( * ) WHERE :_1 IN ( :_1 )");
}

static void the_history_is_bounded_and_keeps_what_is_frequent(void **state) {
  plain *self = *state;
  mv_history history = {};
  for (int i = 0; i < 4 * MV_HISTORY_SIZE; i++) {
    const char *often =
        mv_arena_printf(&self->arena, &self->status, "SELECT max(v) WHERE k = %d", i);
    mv_history_add_query(&history, often, nullptr);
    mv_history_add_query(
        &history, mv_arena_printf(&self->arena, &self->status, "SELECT sum(c%d)", i), nullptr);
  }
  assert_int_equal(history.shapes.count, MV_HISTORY_SIZE);
  assert_string_equal(history.shapes.items[0].text, "SELECT max ( v ) WHERE k = :_1");
  assert_int_equal(history.shapes.items[0].count, 4 * MV_HISTORY_SIZE);
  mv_history_free(&history);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      PLAIN_TEST(values_go_and_structure_stays),
      PLAIN_TEST(only_aggregate_queries_have_a_shape),
      PLAIN_TEST(the_history_is_bounded_and_keeps_what_is_frequent),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
