#include "store/captures.h"
#include "store/shards.h"
#include "support/plain.h"

static void assert_shards(plain *on, const char *expected) {
  assert_good(on);
  assert_rows(on->db, expected,
              "SELECT (SELECT group_concat(last) FROM _mview_shards WHERE base = 1), tail "
              "FROM _mview_tables");
}

static void shards_are_split_merged_and_cut(void **state) {
  plain *on = *state;
  mv_site site = {on->database, "main", &on->arena, &on->status, {}};
  mv_shared_create(&site);
  mv_capture_row_write(&site, &(mv_capture_row){.id = 1, .shard_rows = 2});
  mv_shard_store store = {on->database, "main", 1};
  const mv_value none = {};

  mv_shards_put(&store, none, mv_integer(10), &on->status);
  mv_shards_put(&store, mv_integer(10), mv_integer(30), &on->status);
  mv_shards_put(&store, mv_integer(10), mv_integer(20), &on->status);
  assert_shards(on, "'10,20,30'|30");
  assert_int_equal(mv_shards_next(&store, none, &on->arena, &on->status).integer, 10);
  assert_int_equal(mv_shards_next(&store, mv_integer(10), &on->arena, &on->status).integer, 20);
  assert_int_equal(mv_shards_next(&store, mv_integer(30), &on->arena, &on->status).type, MV_NULL);

  mv_shards_put(&store, mv_integer(10), mv_string("a"), &on->status);
  assert_shards(on, "'10,a'|'a'");
  mv_shards_truncate(&store, mv_integer(15), &on->status);
  assert_shards(on, "'10,15'|15");
  mv_shards_put(&store, none, mv_integer(15), &on->status);
  assert_shards(on, "'15'|15");
  mv_shards_truncate(&store, none, &on->status);
  assert_shards(on, "NULL|NULL");
}

int main(void) {
  const struct CMUnitTest tests[] = {PLAIN_TEST(shards_are_split_merged_and_cut)};
  return cmocka_run_group_tests_name("shards", tests, nullptr, nullptr);
}
