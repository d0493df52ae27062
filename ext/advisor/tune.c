#include "advisor/tune.h"

#include "advisor/demands.h"
#include "base/now.h"
#include "engine/lifecycle.h"
#include "store/catalog.h"
#include "store/tuning.h"

/* A view is ours while it is listed and has this comment, so neither a user's view that takes its
 * name nor one that a user has adopted is ever dropped. */
#define OUR_COMMENT "made by mview_tune"

static void add_history(mv_workload *workload, mv_database *database, const mv_history *history,
                        mv_status *status) {
  mv_saved_shapes saved = mv_shapes_read(database, MV_HISTORY_SIZE, workload->arena, status);
  for (size_t i = 0; i < saved.count; i++)
    if (saved.items[i].queries > 0)
      mv_workload_add(workload, saved.items[i].shape, saved.items[i].queries, status);
  for (size_t i = 0; i < history->shapes.count; i++)
    mv_workload_add(workload, history->shapes.items[i].text, history->shapes.items[i].count,
                    status);
}

static mv_advice advise(mv_connection *connection, const mv_history *history, const char *script,
                        mv_arena *arena, mv_status *status) {
  mv_workload workload = {.registry = &connection->registry, .arena = arena};
  if (script)
    mv_workload_add_script(&workload, script, status);
  if (history)
    add_history(&workload, connection->database, history, status);
  mv_advice advice = mv_advise(connection, &workload, arena, status);
  if (script && advice.first_problem)
    mv_fail(status, "no query of the workload can be read: %s", advice.first_problem);
  mv_workload_free(&workload);
  return advice;
}

mv_advice mv_advise_on(mv_connection *connection, const mv_history *history, const char *script,
                       mv_arena *arena, mv_status *status) {
  return advise(connection, script ? nullptr : history, script, arena, status);
}

typedef struct tuning {
  mv_connection *connection;
  mv_database *database;
  const mv_history *history;
  const mv_tune_options *options;
  mv_arena *arena;
  mv_tune_steps steps;
  int64_t room; /* what is left of the budget */
} tuning;

static mv_walk stop_at_quoted_text(void *, mv_expr *expr) {
  return expr->kind == MV_EXPR_STRING && expr->quoted ? MV_WALK_STOP : MV_WALK_ON;
}

/* Tokens cannot tell "text" from a name, so a shape is saved only once it is known to hold none. */
static bool is_free_of_values(const char *shape, const mv_planner *planner) {
  mv_status problem = {};
  const mv_query *query = mv_read_query(shape, planner, &problem);
  mv_status_clear(&problem);
  for (size_t i = 0; query && i < query->selects.count; i++)
    if (!query->selects.items[i]->view &&
        !mv_walk_select(query->selects.items[i], stop_at_quoted_text, nullptr))
      return false;
  return query != nullptr;
}

/* Returns the time before which a query or a use no longer counts: the cooldown before the newest
 * query, and not before the clock, so that an idle application keeps its views. What is saved now
 * always counts. */
static int64_t save_history(const tuning *self, mv_status *status) {
  const mv_history *history = self->history;
  mv_planner planner = {mv_catalog_open(self->database, self->arena, status),
                        &self->connection->registry, self->arena, status};
  for (size_t i = 0; i < history->shapes.count && mv_ok(status); i++) {
    const mv_history_entry *entry = &history->shapes.items[i];
    const char *shape = is_free_of_values(entry->text, &planner) ? entry->text : "";
    mv_shapes_add(self->database, (mv_saved_shape){shape, entry->count, entry->last_seen}, status);
  }
  for (size_t i = 0; i < history->uses.count; i++)
    mv_tuned_touch(self->database, history->uses.items[i].text, history->uses.items[i].last_seen,
                   status);
  int64_t horizon = mv_shapes_newest(self->database, status) - self->options->cooldown;
  if (history->shapes.count && history->since < horizon)
    horizon = history->since;
  /* With nothing new, a short cooldown would forget what the last call has just saved. */
  if (!history->shapes.count)
    return 0;
  mv_shapes_trim(self->database, horizon, MV_HISTORY_SIZE, status);
  return horizon;
}

static void report(tuning *self, mv_tune_step step, mv_status *status) {
  if (mv_ok(status))
    (void)MV_ARENA_PUSH(self->arena, self->steps, step, status);
}

static int64_t stored_bytes(const tuning *self, const mv_tuned_view *view, mv_status *status) {
  mv_statement statement = mv_prepare_text(self->database, status,
                                           "SELECT max(bytes) FROM mview_list(?1) WHERE name = ?1");
  mv_bind(&statement, 1, mv_string(view->name));
  int64_t bytes = mv_step(&statement) ? mv_column_integer(&statement, 0) : 0;
  mv_finish(&statement);
  return bytes;
}

/* NULL if it is gone, or is no longer ours. `*has_history` says whether it keeps retired rows. */
static mv_view *open_ours(const tuning *self, const mv_tuned_view *tuned, bool *has_history,
                          mv_status *status) {
  mv_status opening = {};
  mv_view *view = mv_view_open(self->connection, tuned->schema, tuned->name, &opening);
  mv_state state;
  bool ours = view && mv_state_read(view, &state, self->arena, &opening) &&
              mv_same_name(state.options.comment, OUR_COMMENT);
  if (opening.code != SQLITE_ERROR)
    mv_status_move(status, &opening);
  mv_status_clear(&opening);
  *has_history = ours && state.history.size;
  if (!ours)
    mv_view_release(view);
  return ours ? view : nullptr;
}

static bool is_serving(const mv_advice *advice, const mv_tuned_view *view) {
  for (size_t i = 0; i < advice->serving.count; i++)
    if (mv_same_name(advice->serving.items[i].name, view->name) &&
        mv_same_name(advice->serving.items[i].schema, view->schema))
      return true;
  return false;
}

static bool is_attached(const tuning *self, const char *schema) {
  return sqlite3_txn_state(self->connection->handle, schema) >= 0;
}

static void review(tuning *self, const mv_tuned_view *tuned, bool unused, mv_status *status) {
  bool has_history;
  mv_view *view = open_ours(self, tuned, &has_history, status);
  int64_t bytes = view ? stored_bytes(self, tuned, status) : 0;
  bool drops = view && unused && !has_history;
  if (drops && mv_drop(view, status))
    report(self, (mv_tune_step){tuned->name, "dropped", bytes, "unused for the cooldown"}, status);
  if (!view || drops)
    mv_tuned_remove(self->database, tuned, status);
  else
    self->room -= bytes > tuned->bytes ? bytes : tuned->bytes;
  mv_view_release(view);
}

/* Returns why it could not be made, or NULL. A row that the sample missed may be at fault. */
static const char *create(const tuning *self, const mv_proposal *proposal, mv_status *status) {
  mv_buffer options = {};
  mv_put_options(&options, &proposal->options, MV_IN_DEFINITION);
  mv_put_format(&options, ", comment='" OUR_COMMENT "'%s",
                self->options->deferred ? ", with_data=deferred" : "");
  mv_status creating = {};
  const char *text = mv_buffer_finish(&options, self->arena, status), *problem = nullptr;
  if (text)
    mv_create(self->connection, (mv_qualified_name){proposal->schema, proposal->name},
              proposal->select, text, &creating);
  if (creating.code == SQLITE_ERROR)
    problem = mv_arena_printf(self->arena, status, "%s", mv_status_text(&creating));
  else
    mv_status_move(status, &creating);
  mv_status_clear(&creating);
  return problem;
}

static void drop_again(const tuning *self, const mv_tuned_view *tuned, mv_status *status) {
  mv_view *view = mv_view_open(self->connection, tuned->schema, tuned->name, status);
  if (view)
    mv_drop(view, status);
  mv_view_release(view);
}

static void adopt(tuning *self, const mv_proposal *proposal, mv_status *status) {
  static const char over_budget[] = "over the budget";
  mv_tuned_view tuned = {proposal->schema, proposal->name, proposal->bytes, mv_microseconds_now()};
  const char *problem = tuned.bytes > self->room ? over_budget : create(self, proposal, status);
  if (!problem && mv_ok(status) && !self->options->deferred) {
    tuned.bytes = stored_bytes(self, &tuned, status);
    if (tuned.bytes > self->room) {
      drop_again(self, &tuned, status);
      problem = over_budget;
    }
  }
  if (!problem && mv_tuned_add(self->database, &tuned, status))
    self->room -= tuned.bytes;
  report(self,
         (mv_tune_step){tuned.name, problem ? "skipped" : "created", tuned.bytes,
                        problem ? problem : mv_proposal_ddl(proposal, self->arena, status)},
         status);
}

/* A quarter of the main database, and enough for a small one to grow into. */
static int64_t default_budget(mv_database *database, mv_status *status) {
  mv_statement statement = mv_prepare_text(
      database, status,
      "SELECT max(page_count * page_size / 4, 64000000) FROM pragma_page_count, pragma_page_size");
  int64_t budget = mv_step(&statement) ? mv_column_integer(&statement, 0) : 0;
  mv_finish(&statement);
  return budget;
}

static void tune(void *context, mv_status *status) {
  static const mv_history saved_only = {};
  tuning *self = context;
  const mv_tune_options *options = self->options;
  self->room = options->budget >= 0 ? options->budget : default_budget(self->database, status);
  int64_t horizon = save_history(self, status);
  mv_advice advice = advise(self->connection, &saved_only, options->workload, self->arena, status);
  mv_tuned_views views = mv_tuned_read(self->database, self->arena, status);
  for (size_t i = 0; i < views.count && mv_ok(status); i++) {
    const mv_tuned_view *view = &views.items[i];
    if (is_attached(self, view->schema))
      review(self, view, view->last_used < horizon && !is_serving(&advice, view), status);
  }
  for (size_t i = 0; i < advice.proposals.count && mv_ok(status); i++)
    adopt(self, &advice.proposals.items[i], status);
}

mv_tune_steps mv_tune(mv_connection *connection, mv_history *history,
                      const mv_tune_options *options, mv_arena *arena, mv_status *status) {
  tuning self = {connection, connection->database, history, options, arena, {}, 0};
  if (mv_tuning_create(self.database, status) &&
      mv_atomically(self.database, "main", MV_TUNED_TABLE, tune, &self, status))
    mv_history_free(history);
  return self.steps;
}
