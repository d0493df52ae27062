#include "engine/tail.h"

#include "engine/builder.h"
#include "engine/key_range.h"

/* A longer tail is for upkeep to build. */
enum { MOST_ROWS = 16384 };

/* What the database was when the tail was read. */
typedef struct moment {
  unsigned int data_version;
  uint64_t root;
} moment;

struct mv_tail {
  moment when;
  bool tried;
  mv_entry shard; /* of no shards if there is nothing to use */
  mv_block *block;
  mv_arena arena;
};

static void forget(const mv_view *view, struct mv_tail *tail) {
  mv_cache_unpin(&view->connection->cache, tail->block, false);
  mv_arena_free(&tail->arena);
  *tail = (struct mv_tail){};
}

void mv_tail_free(mv_view *view) {
  if (view->tail)
    forget(view, view->tail);
}

/* Then it would see rows that may yet be rolled back, and the data version tells of neither. */
static bool reads_uncommitted(const mv_view *view, mv_status *status) {
  mv_statement pragma =
      mv_prepare_text(view->connection->database, status, "PRAGMA read_uncommitted");
  bool reads = !mv_step(&pragma) || mv_column_integer(&pragma, 0);
  mv_finish(&pragma);
  return reads;
}

static void build(mv_view *view, struct mv_tail *tail, mv_value after, mv_status *status) {
  mv_cut cut = mv_cut_range(view, (mv_range){.after = after}, MOST_ROWS, &tail->arena, status);
  if (!cut.rows || cut.full || reads_uncommitted(view, status))
    return;
  mv_builder *builder = mv_builder_open(view, nullptr, status);
  mv_built built = builder ? mv_build(builder, (mv_range){after, cut.last}) : (mv_built){};
  mv_block_store store = mv_view_blocks(view, false);
  if (built.block.size)
    tail->block = mv_block_stage(&store, built.block, status);
  built.span.least = mv_value_keep(built.span.least, &tail->arena, status);
  built.span.greatest = mv_value_keep(built.span.greatest, &tail->arena, status);
  if (mv_ok(status))
    tail->shard = (mv_entry){.last = cut.last,
                             .cells = {tail->block ? -1 : 0, mv_checksum(built.block)},
                             .shards = 1,
                             .span = built.span};
  mv_builder_close(builder);
}

/* The data version moves with every commit, on any connection, but not with this one's own writes
 * before it commits. */
static bool read_moment(const mv_view *view, const mv_state *state, moment *now) {
  sqlite3 *handle = view->connection->handle;
  now->root = mv_checksum(state->stored_root);
  return sqlite3_txn_state(handle, view->schema) == SQLITE_TXN_READ &&
         sqlite3_file_control(handle, view->schema, SQLITE_FCNTL_DATA_VERSION,
                              &now->data_version) == SQLITE_OK;
}

mv_entries mv_root_with_tail(mv_view *view, const mv_state *state, mv_arena *arena,
                             mv_status *status) {
  const mv_entries *root = &state->root;
  moment now;
  if (!root->count || !read_moment(view, state, &now))
    return *root;
  if (!view->tail && !(view->tail = MV_NEW(&view->arena, struct mv_tail, 1, status)))
    return *root;
  struct mv_tail *tail = view->tail;
  if (tail->when.data_version != now.data_version || tail->when.root != now.root) {
    forget(view, tail);
    tail->when = now;
  } else if (!tail->tried) {
    /* An expression that fails on a row of the tail may not be one that this query needs. */
    mv_status building = {};
    tail->tried = true;
    build(view, tail, root->items[root->count - 1].last, &building);
    if (mv_failure_is_passing(&building))
      mv_status_move(status, &building);
    mv_status_clear(&building);
  }
  mv_entry *entries =
      tail->shard.shards ? MV_NEW(arena, mv_entry, root->count + 1, status) : nullptr;
  if (!entries)
    return *root;
  memcpy(entries, root->items, root->count * sizeof *entries);
  entries[root->count] = tail->shard;
  return (mv_entries){entries, root->count + 1, root->count + 1};
}
