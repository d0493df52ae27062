#include "format/key_order.h"
#include "support/sql.h"

static mv_value random_value(uint64_t *seed, char *room) {
  static const double reals[] = {0.0, -0.0, 1.0, 1.5, -1e300, 9007199254740992.0, 1.0 / 0.0};
  static const char *const starts[] = {"", "sensor-", "SENSOR-", "sensor-with-a-long-name-"};
  switch (random_below(seed, 8)) {
  case 0:
    return (mv_value){};
  case 1:
    return mv_real(RANDOM_PICK(seed, reals));
  case 2:
    return mv_integer(9007199254740990 + random_below(seed, 5));
  case 3:
    return mv_integer(random_below(seed, 400) - 200);
  default:
    sqlite3_snprintf(64, room, "%s%d%s", RANDOM_PICK(seed, starts), (int)random_below(seed, 150),
                     random_chance(seed, 10) ? " " : "");
    return (mv_value){random_chance(seed, 5) ? MV_BLOB : MV_TEXT, (uint32_t)strlen(room),
                      .data = (const uint8_t *)room};
  }
}

static void assert_ranks_are_sqlites(size_t count, const char *name,
                                     const mv_collation *collation) {
  uint64_t seed = count;
  mv_status status = {};
  mv_dictionary keys = {};
  sqlite3 *db = open_plain(":memory:");
  sqlite3_stmt *statement = nullptr;
  run(db, "CREATE TABLE t(id INTEGER PRIMARY KEY, a COLLATE %s, b)", name);
  sqlite3_prepare_v2(db, "REPLACE INTO t VALUES (?, ?, ?)", -1, &statement, nullptr);
  while (mv_dictionary_count(&keys) < count) {
    mv_buffer key = {};
    for (int column = 0; column < 2; column++) {
      char room[64];
      mv_value value =
          column && random_chance(&seed, 70) ? mv_integer(1) : random_value(&seed, room);
      mv_put_value(&key, &value);
      mv_value_bind(statement, 2 + column, &value);
    }
    sqlite3_bind_int64(statement, 1, mv_dictionary_add(&keys, mv_buffer_bytes(&key), &status));
    assert_int_equal(sqlite3_step(statement), SQLITE_DONE);
    sqlite3_reset(statement);
    mv_buffer_free(&key);
  }
  sqlite3_finalize(statement);
  uint32_t *ranks = mv_key_ranks(&keys, 2, (const mv_collation *[]){collation, nullptr}, &status);
  sqlite3_prepare_v2(db, "SELECT id, dense_rank() OVER (ORDER BY a, b) - 1 FROM t", -1, &statement,
                     nullptr);
  size_t seen = 0;
  for (; sqlite3_step(statement) == SQLITE_ROW; seen++)
    assert_int_equal(ranks[sqlite3_column_int(statement, 0)], sqlite3_column_int(statement, 1));
  assert_int_equal(seen, count);
  sqlite3_finalize(statement);
  sqlite3_free(ranks);
  mv_dictionary_free(&keys);
  close_database(db);
}

static void few_and_many_keys_rank_as_in_sqlite(void **state) {
  for (size_t count = 1; count < 5000; count *= 7) {
    assert_ranks_are_sqlites(count, "BINARY", nullptr);
    assert_ranks_are_sqlites(count, "NOCASE", &mv_nocase);
    assert_ranks_are_sqlites(count, "RTRIM", &mv_rtrim);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(few_and_many_keys_rank_as_in_sqlite)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
