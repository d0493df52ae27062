#include "engine/supervisor.h"

#include "engine/key_range.h"
#include "engine/refresh.h"

/* Cutting these many rows into shards takes a few milliseconds. */
enum { SURVEY_BATCHES = 8 };

/* One view's share of a round. */
typedef struct task {
  mv_round *round;
  const char *name;
  mv_view *view;
  mv_state state;
  mv_arena arena;
  mv_status *status;
} task;

/* Begins a transaction, and opens the view as it is in that. */
static bool begin(task *self, bool writing) {
  mv_connection *connection = self->round->connection;
  mv_view_release(self->view);
  self->view = nullptr;
  if (mv_execute(connection->database, self->status, writing ? "BEGIN IMMEDIATE" : "BEGIN"))
    self->view = mv_view_open(connection, "main", self->name, self->status);
  return self->view && mv_view_require(self->view, self->status) &&
         mv_state_read(self->view, &self->state, &self->arena, self->status);
}

static bool end(task *self, bool writing) {
  mv_connection *connection = self->round->connection;
  if (!mv_execute(connection->database, self->status, "COMMIT"))
    sqlite3_exec(connection->handle, "ROLLBACK", nullptr, nullptr, nullptr);
  if (writing && !self->round->give_way(self->round))
    mv_fail_code(self->status, SQLITE_INTERRUPT, "stopped");
  return mv_ok(self->status);
}

/* Asked without the write lock, which an idle supervisor never takes. */
static bool needs_survey(task *self) {
  const mv_view *view = self->view;
  const mv_entries *root = &self->state.root;
  if (view->definition->kind == MV_VIEW_SNAPSHOT) {
    mv_watch watch = mv_view_watch(view);
    return mv_watch_changed(&watch, self->status);
  }
  mv_range tail = {.after = root->count ? root->items[root->count - 1].last : (mv_value){}};
  return mv_view_marks(view, false, &self->arena, self->status).count ||
         mv_cut_range(view, tail, self->round->quiet ? 1 : view->capture.shard_rows, &self->arena,
                      self->status)
             .full;
}

static void heal(task *self) {
  if (begin(self, true))
    mv_view_release(mv_heal(self->view, self->status));
  end(self, true);
}

/* To the end of the tail, since the newest shards are built first. */
static void survey(task *self, mv_work *work) {
  for (bool more = true; more;) {
    more = begin(self, true) && !self->state.problem;
    int64_t most = more ? SURVEY_BATCHES * mv_batch_shards(self->view) : 0;
    more =
        more && mv_survey(self->view, work, most, false, self->status) && work->rows_to_fill <= 0;
    more &= end(self, true);
  }
}

/* Returns whether it stored a batch. */
static bool build(task *self, mv_work *work) {
  mv_batch batch = {};
  bool due = begin(self, false) && mv_batch_compute(&batch, self->view, work, self->status);
  /* The batch points to this view. If the schema has changed since, the view opens as another. */
  mv_view *computed = self->view;
  self->view = nullptr;
  if (computed && self->status->code == MV_DAMAGED)
    computed->damaged = true;
  if (end(self, false) && due) {
    due = begin(self, true) && self->view == computed && mv_batch_apply(&batch, self->status);
    due &= end(self, true);
  }
  mv_batch_close(&batch);
  mv_view_release(computed);
  return due && mv_ok(self->status);
}

static void report_progress(task *self, int64_t built) {
  mv_progress progress = {};
  if (begin(self, false))
    progress = mv_progress_of(self->view, &self->state, self->status);
  if (end(self, false))
    self->round->report(self->round, self->name, built, progress.stale_shards - progress.held,
                        nullptr);
}

static bool keep_up(task *self) {
  bool wanted = begin(self, false) && !self->state.options.manual_upkeep;
  if (wanted && self->state.foreign)
    mv_fail(self->status, "%s", self->state.problem);
  bool broken =
      wanted && (self->state.problem || self->view->damaged || self->view->capture.outdated);
  bool unsurveyed = wanted && (broken || (self->round->surveys && needs_survey(self)));
  if (self->status->code == MV_DAMAGED) {
    mv_status_clear(self->status);
    mv_schemas_expire(self->round->connection);
  }
  if (!end(self, false) || !wanted)
    return false;
  mv_work work = {.allowance = INT64_MAX, .to_last_row = self->round->quiet, .minds_lag = true};
  if (broken)
    heal(self);
  if (unsurveyed)
    survey(self, &work);
  if (!build(self, &work))
    return false;
  report_progress(self, work.built);
  return true;
}

bool mv_supervise(mv_round *round, mv_status *status) {
  mv_schema *schema = mv_schema_open(round->connection, "main", false, status);
  bool worked = false;
  for (size_t i = 0; schema && i < schema->items.count && mv_ok(status); i++) {
    task self = {.round = round, .name = schema->items.items[i].name, .status = status};
    worked |= keep_up(&self);
    if (!mv_ok(status) && !mv_failure_is_passing(status)) {
      round->report(round, self.name, 0, 0, mv_status_text(status));
      worked |= status->code == MV_DAMAGED;
      mv_status_clear(status);
    }
    mv_view_release(self.view);
    mv_arena_free(&self.arena);
  }
  mv_schema_release(schema);
  return worked;
}
