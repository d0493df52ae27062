/* Any bytes as a stored block, with every checksum above it made to fit, as a hostile file would
 * have them. Calls may then fail or give any numbers, but must not crash, leak or hang.
 *
 *   input = byte(block) byte(call) edit*
 *   edit  = byte(place, high bits and verb) byte(place) byte(value)
 *
 * The edits change a sound block, so that short inputs reach all of each decoder. */
#include "format/seal.h"
#include "support/sample.h"

enum { MOST_BLOCKS = 256, CHECKSUM_SIZE = 8 };

typedef struct stored {
  char *update; /* takes the new bytes */
  char *view;
  mv_buffer bytes;
} stored;

static stored blocks[MOST_BLOCKS];
static size_t block_count;
static sqlite3 *db; /* kept for all inputs, each of which is rolled back */

/* One view has every aggregate, and buckets busy enough to be stored in slices. */
static void create_database(void) {
  db = open_loaded(":memory:");
  run(db, "PRAGMA page_size = 1024");
  create_sample(db);
  run(db,
      "SELECT * FROM mview_retire('t', 60); CREATE TABLE w(ts TEXT, k, v);"
      "WITH RECURSIVE s(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s LIMIT 700) "
      "INSERT INTO w SELECT datetime(n, 'unixepoch'), n %% 3, iif(n < 400, n %% 9, n / 8.0) FROM s;"
      "CREATE VIRTUAL TABLE wide USING mview((SELECT k, count(*), avg(v), max(v), var_pop(v), "
      "first(v, ts), approx_count_distinct(v), approx_percentile(v, 0.5) FROM w GROUP BY k), "
      "time = ts, time_bucket = 300, shard_rows = 600)");
  sqlite3_stmt *list = nullptr;
  sqlite3_prepare_v2(
      db,
      "SELECT '_mview_views SET root', id, name, root FROM _mview_views UNION ALL "
      "SELECT '_mview_views SET history', id, name, history FROM _mview_views UNION ALL "
      "SELECT '_mview_views SET base', id, name, base FROM _mview_views UNION ALL "
      "SELECT '_mview_blocks SET data', b.id, name, data FROM _mview_blocks b "
      "JOIN _mview_views v ON v.id = b.id >> 41",
      -1, &list, nullptr);
  while (sqlite3_step(list) == SQLITE_ROW && block_count < MOST_BLOCKS) {
    if (!sqlite3_column_bytes(list, 3))
      continue;
    stored *block = &blocks[block_count++];
    block->update = sqlite3_mprintf("UPDATE %s = ?1 WHERE id = %s", sqlite3_column_text(list, 0),
                                    sqlite3_column_text(list, 1));
    block->view = sqlite3_mprintf("%s", sqlite3_column_text(list, 2));
    mv_put(&block->bytes, sqlite3_column_blob(list, 3), (size_t)sqlite3_column_bytes(list, 3));
  }
  sqlite3_finalize(list);
  run(db, "CREATE VIRTUAL TABLE temp.q USING mview_query(("
          "SELECT k, count(*) FROM t WHERE ts > 95 GROUP BY k))");
}

static void edit(mv_buffer *bytes, const uint8_t *edit) {
  size_t place = (size_t)((edit[0] >> 2) << 8 | edit[1]) % bytes->size;
  int verb = edit[0] & 3;
  if (verb == 1) {
    mv_put_byte(bytes, 0);
    memmove(bytes->data + place + 1, bytes->data + place, bytes->size - place - 1);
  }
  if (verb == 2 && bytes->size > 1)
    memmove(bytes->data + place, bytes->data + place + 1, --bytes->size - place);
  else
    bytes->data[place] = (uint8_t)(edit[2] + (verb == 3 ? bytes->data[place] : 0));
}

/* Seals `bytes` and stores them for the block, and does the same for whichever points to it. */
static void store(const stored *block, mv_buffer *bytes) {
  sqlite3_stmt *update = nullptr;
  mv_seal(bytes);
  sqlite3_prepare_v2(db, block->update, -1, &update, nullptr);
  sqlite3_bind_blob64(update, 1, bytes->data, bytes->size, SQLITE_STATIC);
  assert_int_equal(sqlite3_step(update), SQLITE_DONE);
  sqlite3_finalize(update);
  const uint8_t *old = block->bytes.data + block->bytes.size - CHECKSUM_SIZE;
  for (const stored *parent = blocks; parent < blocks + block_count; parent++) {
    mv_buffer copy = {};
    mv_put(&copy, parent->bytes.data, parent->bytes.size - CHECKSUM_SIZE);
    void *reference = memmem(copy.data, copy.size, old, CHECKSUM_SIZE);
    if (reference) {
      memcpy(reference, bytes->data + bytes->size - CHECKSUM_SIZE, CHECKSUM_SIZE);
      store(parent, &copy);
    }
    mv_buffer_free(&copy);
  }
}

/* Each takes the view's name. */
static const char *const calls[] = {
    "SELECT * FROM %s",
    "SELECT bucket, * FROM %s(60, 615, 120, 'linear')",
    "SELECT * FROM %s(125, 333) WHERE k = 'a' OR k = 1",
    "SELECT * FROM mview_explain(%Q, 65, 315)",
    "SELECT * FROM mview_list(%Q) l, mview_check(l.name)",
    "SELECT * FROM mview_shards(%Q) ",
    ("UPDATE t SET v = 1 WHERE id IN (9, 10, 40); DELETE FROM t WHERE id BETWEEN 20 AND 27;"
     "INSERT INTO w SELECT * FROM w LIMIT 3; SELECT * FROM mview_refresh(%Q)"),
    "SELECT * FROM mview_partials(%Q)",
    "SELECT %Q, * FROM q",
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!db)
    create_database();
  if (size < 2)
    return 0;
  const stored *block = &blocks[data[0] % block_count];
  mv_buffer bytes = {};
  mv_put(&bytes, block->bytes.data, block->bytes.size - CHECKSUM_SIZE);
  for (size_t i = 2; i + 3 <= size; i += 3)
    edit(&bytes, data + i);
  run(db, "BEGIN");
  store(block, &bytes);
  mv_buffer_free(&bytes);
  if (block->bytes.data[0] == MV_BLOCK_TABLE)
    run(db, "DROP TABLE t; DROP TABLE w");
  char *sql = sqlite3_mprintf(calls[data[1] % (sizeof calls / sizeof *calls)], block->view);
  sqlite3_exec(db, sql, nullptr, nullptr, nullptr);
  sqlite3_free(sql);
  run(db, "ROLLBACK");
  assert_int_equal(sqlite3_txn_state(db, nullptr), SQLITE_TXN_NONE);
  return 0;
}
