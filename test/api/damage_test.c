/* Damage to what mview stores never yields a wrong number. It is named, and a rebuild heals it,
 * unless it is in retired history. */
#include "support/sample.h"

#include <string.h>

static const char *original, *path;

/* A block's id is (2 * view + is history) * 2^40 + serial. */
#define IS_HISTORY "id >> 40 & 1"

/* flip(blob, n) has one bit of it changed. */
static void flip(sqlite3_context *call, int argc, sqlite3_value **argv) {
  int size = sqlite3_value_bytes(argv[0]);
  uint8_t *bytes = memcpy(sqlite3_malloc(size), sqlite3_value_blob(argv[0]), (size_t)size);
  uint64_t place = (uint64_t)sqlite3_value_int64(argv[1]);
  bytes[place / 8 % (uint64_t)size] ^= (uint8_t)(1 << place % 8);
  sqlite3_result_blob(call, bytes, size, sqlite3_free);
}

static sqlite3 *damaged(char *sql) {
  copy_database(original, path);
  sqlite3 *db = open_plain(path);
  sqlite3_create_function(db, "flip", 2, SQLITE_UTF8, nullptr, flip, nullptr, nullptr);
  run(db, "%z", sql);
  close_database(db);
  return open_loaded(path);
}

static void assert_named(sqlite3 *db, bool by_integrity_check) {
  assert_true(query_integer(db, "SELECT count(*) FROM mview_list l, mview_check(l.name)"));
  assert_true(query_integer(
      db, "SELECT count(*) FROM mview_list WHERE state = 'broken' AND problem NOT NULL"));
  if (by_integrity_check && sqlite3_libversion_number() >= 3044000) {
    char *verdict = query_text(db, "PRAGMA integrity_check");
    assert_non_null(strstr(verdict, "damaged"));
    sqlite3_free(verdict);
  }
}

static void assert_heals(sqlite3 *db, bool by_integrity_check) {
  assert_sample_exact(db);
  assert_named(db, by_integrity_check);
  run(db, SAMPLE_INSERT(5) "; UPDATE t SET v = 12 WHERE id IN (20, 35)");
  assert_sample_exact(db);
  for (int i = 0; i < 5; i++)
    run(db, "SELECT * FROM mview_rebuild((SELECT name FROM mview_list LIMIT 1 OFFSET %d))", i);
  assert_sample_sound(db);
  assert_partials_used(db, "totals");
  close_database(db);
}

static void create_original(bool with_history) {
  sqlite3 *db = open_loaded(original = scratch_path("original.db"));
  path = scratch_path("damaged.db");
  create_sample(db);
  if (with_history)
    run(db, "SELECT * FROM mview_retire('t', " SAMPLE_RETIRABLE ")");
  close_database(db);
}

static void any_flipped_bit_or_missing_block(void **state) {
  create_original(false);
  uint64_t seed = 1;
  for (int i = 0; i < (is_soaking() ? 1500 : 40); i++) {
    long long place = random_below(&seed, 1 << 30);
    char *block = sqlite3_mprintf("(SELECT id FROM _mview_blocks LIMIT 1 OFFSET %lld %% "
                                  "(SELECT count(*) FROM _mview_blocks))",
                                  (long long)random_below(&seed, 1000));
    char *sql = nullptr;
    if (i % 8 == 0)
      sql = sqlite3_mprintf("UPDATE _mview_views SET root = flip(root, %lld) WHERE id = %s >> 41",
                            place, block);
    else if (i % 3)
      sql = sqlite3_mprintf("UPDATE _mview_blocks SET data = flip(data, %lld) WHERE id = %s", place,
                            block);
    else
      sql = sqlite3_mprintf("DELETE FROM _mview_blocks WHERE id = %s", block);
    sqlite3_free(block);
    assert_heals(damaged(sql), true);
  }
}

static void missing_and_altered_rows_and_tables(void **state) {
  static const char *const harms[] = {
      "DELETE FROM _mview_views WHERE name = 'totals'",
      "DELETE FROM _mview_views",
      "DELETE FROM _mview_blocks",
      "UPDATE _mview_blocks SET data = (SELECT min(data) FROM _mview_blocks)",
      "UPDATE _mview_blocks SET data = 5",

      "UPDATE _mview_views SET signature = 0",
      "UPDATE _mview_views SET capture = 77",
      "UPDATE _mview_views SET options = 'upkeep=manuak'",
      "DELETE FROM _mview_marks",
      "DELETE FROM _mview_tables",
      "UPDATE _mview_tables SET shard_rows = 0",

      "DELETE FROM _mview_shards; UPDATE t SET v = 99 WHERE id = 30; DELETE FROM _mview_blocks",
      "DROP TABLE _mview_blocks",
      "DROP TABLE _mview_views",
      "DROP TABLE _mview_canary; DELETE FROM _mview_blocks"};
  create_original(false);
  for (size_t i = 0; i < sizeof harms / sizeof *harms; i++) {
    assert_heals(damaged(sqlite3_mprintf("%s", harms[i])), false);
  }
}

static void damaged_history_is_an_error_until_it_is_given_up(void **state) {
  static const char *const harms[] = {
      "UPDATE _mview_blocks SET data = flip(data, 99) WHERE " IS_HISTORY,
      "DELETE FROM _mview_blocks WHERE " IS_HISTORY,
      "UPDATE _mview_views SET history = flip(history, 99) WHERE name = 'totals'",
      "UPDATE _mview_views SET history = NULL",
      "DELETE FROM _mview_views WHERE name = 'totals'",
      "DROP TABLE _mview_views",
      "DROP TABLE _mview_blocks"};
  create_original(true);
  for (size_t i = 0; i < sizeof harms / sizeof *harms; i++) {
    sqlite3 *db = damaged(sqlite3_mprintf("%s", harms[i]));
    for (int round = 0; round < 2; round++) {
      assert_error(db, "history is damaged", "SELECT * FROM totals");

      assert_named(db, true);
      run(db, "SELECT * FROM mview_rebuild('totals')");
    }
    assert_error(db, "discard_history", "SELECT * FROM mview_drop('totals')");
    run(db, "SELECT * FROM mview_alter('totals', 'discard_history=true')");
    assert_same_rows(db, "SELECT sum(n) FROM totals", "SELECT count(*) FROM t");
    assert_rows(db, "", "SELECT * FROM mview_check('totals')");
    close_database(db);
  }
}

static void a_newer_format_is_refused_by_name(void **state) {
  static const char *const calls[] = {"totals",
                                      "mview_refresh('totals')",
                                      "mview_rebuild('totals')",
                                      "mview_alter('totals', 'comment=x')",
                                      "mview_drop('totals')",
                                      "mview_retire('t', 60)"};
  create_original(false);
  sqlite3 *db =
      damaged(sqlite3_mprintf("UPDATE _mview_views SET format = 9 WHERE name = 'totals'"));
  for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
    assert_error(db, "format version 9", "SELECT * FROM %s", calls[i]);
  assert_rows(db, "1", "SELECT instr(problem, 'version 9') > 0 FROM mview_list('totals')");
  run(db, "UPDATE t SET v = 12 WHERE id < 9;" SAMPLE_INSERT(9));
  run(db, "UPDATE _mview_views SET format = 1");
  close_database(db);
  assert_sample_sound(db = open_loaded(path));
  close_database(db);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(any_flipped_bit_or_missing_block),
      cmocka_unit_test(missing_and_altered_rows_and_tables),
      cmocka_unit_test(damaged_history_is_an_error_until_it_is_given_up),
      cmocka_unit_test(a_newer_format_is_refused_by_name),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
