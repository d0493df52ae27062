#include "engine/upkeep.h"

#include "base/hash.h"
#include "engine/schema.h"
#include "engine/work.h"

/* The work of a commit is paid for in rows read. Each earns twice the rows that it wrote and a
 * constant, and a view can save up two shards' worth. So a bulk load is built as it commits, a lone
 * update is too, and a stream of small commits pays little for each. */
enum { CREDIT_PER_COMMIT = 256, LEAST_SAVINGS = 8192 };

/* A shard that upkeep has built again is left alone for this many commits. */
enum { COOLING_COMMITS = 64, COOLING_SHARDS = 64 };

/* Between looks at schemas where nothing seems due, in case others have written there; and where
 * something is due that the last look could not do. */
enum { IDLE_COMMITS = 64, WAITING_COMMITS = 16 };

/* After a larger commit, a look costs nothing beside it. */
enum { SMALL_COMMIT_ROWS = 64 };

/* A commit that fails after upkeep has run may have failed for that, on a disk with room for the
 * rows alone. So upkeep sits out the next commit, and twice as many after each such failure. */
enum { LONGEST_REST = 1024 };

/* Rows to let pass before asking again, if no view could be drawn into the transaction. */
enum { REFUSED_ROWS = 1024 };

typedef struct watched_schema {
  const char *name;
  int64_t rows, commits; /* since the last look */
  int64_t rows_to_fill;  /* before any shard can be full */
  bool waiting;
} watched_schema;

struct mv_upkeep {
  mv_connection *connection;
  bool requested; /* in this transaction */
  bool explicit;  /* which began with BEGIN or SAVEPOINT */
  bool busy;
  bool looked; /* in this transaction */
  bool unsure; /* the next commit looks at every schema that it writes */
  int refused;
  int64_t rest, rests_until; /* in commits */
  int64_t rows;              /* that it has written */
  int64_t commits;           /* on this connection */
  mv_arena names;
  MV_LIST(watched_schema) schemas;
  struct {
    uint64_t shard;
    int64_t until;
  } cooling[COOLING_SHARDS];
};

mv_upkeep *mv_upkeep_open(mv_connection *connection, mv_status *status) {
  mv_upkeep *self = mv_allocate(sizeof *self, status);
  if (self)
    self->connection = connection;
  return self;
}

void mv_upkeep_free(mv_upkeep *self) {
  if (self)
    mv_arena_free(&self->names);
  sqlite3_free(self);
}

void mv_upkeep_end(mv_upkeep *self, bool committed) {
  if (self->looked) {
    self->rest = committed ? 0 : !self->rest ? 1 : 2 * self->rest;
    self->rest = self->rest < LONGEST_REST ? self->rest : LONGEST_REST;
    self->rests_until = self->commits + self->rest;
  }
  self->requested = self->looked = false;
  self->rows = 0;
}

void mv_upkeep_reconsider(mv_upkeep *self) {
  self->refused = 0;
  self->unsure = true;
}

static bool is_writing(const mv_upkeep *self, const char *schema) {
  return sqlite3_txn_state(self->connection->handle, schema) == SQLITE_TXN_WRITE;
}

/* Whether the transaction that was open at that count of rollbacks is gone. */
static bool is_lost(const mv_upkeep *self, uint64_t rollbacks) {
  return !is_writing(self, nullptr) ||
         mv_database_rollbacks(self->connection->database) != rollbacks;
}

/* Makes each due for a look. Their entries stay, with what they have earned. */
static void list_schemas(mv_upkeep *self, mv_status *status) {
  mv_arena arena = {};
  mv_names names = mv_schema_names(self->connection, &arena, status);
  watched_schema *listed = MV_NEW(&arena, watched_schema, names.count, status);
  if (!mv_ok(status)) {
    mv_arena_free(&arena);
    return;
  }
  for (size_t i = 0; i < names.count; i++) {
    if (i < self->schemas.count)
      listed[i] = self->schemas.items[i];
    listed[i].name = names.items[i];
    listed[i].rows_to_fill = 0;
  }
  mv_arena_free(&self->names);
  self->names = arena;
  self->schemas.items = listed;
  self->schemas.count = names.count;
}

/* A statement that may write a virtual table makes SQLite call its xSync. The table is in a schema
 * that is being written, so this takes no new lock. */
static bool enlist(mv_upkeep *self, mv_status *status) {
  bool enlisted = false;
  for (size_t i = 0; i < self->schemas.count && !enlisted; i++) {
    const char *name = self->schemas.items[i].name;
    mv_schema *schema =
        is_writing(self, name) ? mv_schema_open(self->connection, name, false, status) : nullptr;
    for (size_t j = 0; schema && j < schema->items.count && !enlisted; j++) {
      mv_statement touch =
          mv_prepare(self->connection->database, status, "DELETE FROM \"%w\".\"%w\" WHERE 0", name,
                     schema->items.items[j].name);
      enlisted = mv_run(&touch);
      if (!mv_failure_is_passing(status))
        mv_status_clear(status);
    }
    mv_schema_release(schema);
  }
  return enlisted;
}

static void first_request(mv_upkeep *self, sqlite3_context *call) {
  sqlite3 *handle = self->connection->handle;
  self->refused = 0;
  if (!is_writing(self, nullptr) || !mv_database_is_writing(self->connection->database))
    return;
  mv_status status = {};
  uint64_t rollbacks = mv_database_rollbacks(self->connection->database);
  self->busy = true;
  self->explicit = !sqlite3_get_autocommit(handle);
  self->requested = enlist(self, &status);
  if (!self->requested) {
    list_schemas(self, &status);
    self->requested = enlist(self, &status);
  }
  self->busy = false;
  self->refused = self->requested ? 0 : REFUSED_ROWS;
  if (status.code == SQLITE_NOMEM || status.code == SQLITE_INTERRUPT || is_lost(self, rollbacks))
    sqlite3_result_error_code(call, mv_ok(&status) ? SQLITE_ABORT : status.code);
  mv_status_clear(&status);
}

void mv_upkeep_request(sqlite3_context *call, int, sqlite3_value **) {
  mv_upkeep *self = ((mv_connection *)sqlite3_user_data(call))->upkeep;
  if (!self->requested && !self->busy && self->refused-- <= 0)
    first_request(self, call);
  self->rows += self->requested;
}

typedef struct commit_work {
  mv_work work;
  mv_shard_test cooling;
  mv_upkeep *upkeep;
  const mv_view *view;
} commit_work;

static uint64_t shard_name(const mv_view *view, const mv_value *last) {
  return mv_hash_value(mv_hash_text((uint64_t)view->id, view->schema), last);
}

static bool is_cooling(const mv_shard_test *test, const mv_entry *entry) {
  const commit_work *self =
      (const commit_work *)((const char *)test - offsetof(commit_work, cooling));
  uint64_t shard = shard_name(self->view, &entry->last);
  return entry->written.least.type != MV_NULL &&
         self->upkeep->cooling[shard % COOLING_SHARDS].shard == shard &&
         self->upkeep->cooling[shard % COOLING_SHARDS].until > self->upkeep->commits;
}

static void start_cooling(mv_work *work, const mv_value *last) {
  commit_work *self = (commit_work *)work;
  uint64_t shard = shard_name(self->view, last);
  self->upkeep->cooling[shard % COOLING_SHARDS].shard = shard;
  self->upkeep->cooling[shard % COOLING_SHARDS].until = self->upkeep->commits + COOLING_COMMITS;
}

static bool has_stale_shards(const mv_view *view, mv_arena *arena, mv_status *status) {
  mv_state state;
  mv_state_read(view, &state, arena, status);
  bool stale = false;
  for (size_t i = 0; i < state.root.count; i++)
    stale |= state.root.items[i].changed || state.root.items[i].unbuilt;
  return stale;
}

static void keep_up(mv_upkeep *self, watched_schema *watched, mv_view *view, mv_status *status) {
  mv_arena arena = {};
  mv_state state;
  if (mv_ok(&view->fault) && view->definition->kind != MV_VIEW_SNAPSHOT &&
      mv_state_read(view, &state, &arena, status) && !state.problem &&
      !state.options.manual_upkeep) {
    int64_t full = view->capture.shard_rows;
    int64_t savings = 2 * full > LEAST_SAVINGS ? 2 * full : LEAST_SAVINGS;
    view->credit += watched->commits * CREDIT_PER_COMMIT + 2 * (watched->rows - self->rows);
    view->credit = (view->credit < 0 ? view->credit : 0) + 2 * self->rows;
    int64_t allowance = (savings + view->credit) / full;
    commit_work work = {
        .work = {.allowance = allowance, .minds_lag = true, .rebuilt = start_cooling},
        .cooling = {is_cooling},
        .upkeep = self,
        .view = view};
    work.work.postponed = &work.cooling;
    if (allowance > 0)
      mv_materialize(view, &work.work, status);
    view->credit -= (allowance - work.work.allowance) * full;
    view->damaged |= status->code == MV_DAMAGED;
    if (work.work.rows_to_fill < watched->rows_to_fill)
      watched->rows_to_fill = work.work.rows_to_fill > 0 ? work.work.rows_to_fill : WAITING_COMMITS;
    watched->waiting |= has_stale_shards(view, &arena, status);
  }
  mv_arena_free(&arena);
}

static void look(mv_upkeep *self, watched_schema *watched, mv_status *status) {
  mv_schema *schema = mv_schema_open(self->connection, watched->name, false, status);
  self->looked = true;
  watched->rows_to_fill = INT64_MAX;
  watched->waiting = false;
  for (size_t i = 0; schema && i < schema->items.count && mv_ok(status); i++) {
    mv_view *view = mv_schema_view(schema, i, status);
    if (view)
      keep_up(self, watched, view, status);
    /* One view's failing expression must not hold up the others. */
    if (!mv_failure_is_passing(status) && is_writing(self, watched->name))
      mv_status_clear(status);
  }
  watched->waiting |= watched->rows_to_fill != INT64_MAX &&
                      mv_any_marks(self->connection->database, watched->name, status);
  watched->waiting |= !mv_ok(status);
  watched->rows = watched->commits = 0;
  mv_schema_release(schema);
}

static bool is_due(const mv_upkeep *self, const watched_schema *watched) {
  if (watched->rows >= watched->rows_to_fill ||
      (watched->waiting && watched->commits >= WAITING_COMMITS))
    return true;
  mv_status status = {};
  bool marked = !watched->waiting && watched->rows_to_fill != INT64_MAX &&
                mv_any_marks(self->connection->database, watched->name, &status);
  mv_status_clear(&status);
  return marked;
}

/* changes() has no setter, so a statement of that many changes, which changes nothing, does it. */
static void restore_changes(const mv_upkeep *self, const char *schema, int64_t changes,
                            mv_status *status) {
  mv_statement repeat = mv_prepare(
      self->connection->database, status,
      "WITH RECURSIVE step(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM step LIMIT abs(?1)) "
      "REPLACE INTO \"%w\"._mview_blocks SELECT 0, NULL FROM step",
      schema);
  mv_bind(&repeat, 1, mv_integer(changes));
  mv_run(&repeat);
}

static void visit(mv_upkeep *self, watched_schema *watched, mv_status *status) {
  sqlite3_int64 changes = sqlite3_changes64(self->connection->handle);
  watched->rows += self->rows;
  watched->commits++;
  if (self->commits <= self->rests_until || !is_due(self, watched))
    return;
  look(self, watched, status);
  /* A write that is interrupted takes the whole transaction with it. */
  if (self->explicit && sqlite3_changes64(self->connection->handle) != changes &&
      is_writing(self, watched->name) && status->code != SQLITE_INTERRUPT) {
    mv_status restoring = {};
    restore_changes(self, watched->name, changes, &restoring);
    mv_status_move(status, &restoring);
  }
}

int mv_upkeep_commit(mv_upkeep *self) {
  if (!self->requested || self->busy)
    return SQLITE_OK;
  sqlite3 *handle = self->connection->handle;
  sqlite3_int64 last_rowid = sqlite3_last_insert_rowid(handle);
  uint64_t rollbacks = mv_database_rollbacks(self->connection->database);
  mv_status status = {};
  self->busy = true;
  self->commits++;
  if (self->unsure || self->rows > SMALL_COMMIT_ROWS || self->commits % IDLE_COMMITS == 0)
    list_schemas(self, &status);
  self->unsure = false;
  for (size_t i = 0; i < self->schemas.count && mv_ok(&status); i++) {
    if (is_writing(self, self->schemas.items[i].name))
      visit(self, &self->schemas.items[i], &status);
  }
  int code = !is_lost(self, rollbacks) ? SQLITE_OK
             : mv_ok(&status)          ? SQLITE_ABORT_ROLLBACK
                                       : status.code;
  mv_status_clear(&status);
  sqlite3_set_last_insert_rowid(handle, last_rowid);
  self->busy = false;
  self->rows = 0;
  return code;
}
