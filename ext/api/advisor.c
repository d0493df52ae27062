#include "api/advisor.h"

#include "advisor/tune.h"
#include "api/table_function.h"

/* Shared by the two functions and the rewriter, which SQLite lets go of in any order. */
typedef struct advisor {
  mv_query_observer observer;
  int references;
  const mv_registry *registry;
  mv_history history;
} advisor;

static void release(void *pointer) {
  advisor *self = pointer;
  if (--self->references)
    return;
  mv_history_free(&self->history);
  sqlite3_free(self);
}

static void release_observer(mv_query_observer *observer) {
  release(observer);
}

static void record(mv_query_observer *observer, const char *sql, const mv_view *const *views,
                   size_t view_count) {
  advisor *self = (advisor *)observer;
  mv_history_add_query(&self->history, sql, self->registry);
  for (size_t i = 0; i < view_count; i++)
    mv_history_add_use(&self->history, views[i]->name);
}

static void run_advise(mv_function_call *call) {
  const advisor *self = call->user;
  const char *script = mv_text_argument(call, 0);
  mv_advice advice =
      mv_advise_on(call->connection, &self->history, script, call->arena, call->status);
  for (size_t i = 0; i < advice.proposals.count && mv_ok(call->status); i++) {
    const mv_proposal *proposal = &advice.proposals.items[i];
    const mv_value row[] = {
        mv_string(proposal->name), mv_string(mv_proposal_ddl(proposal, call->arena, call->status)),
        mv_integer(proposal->queries), mv_real(proposal->speedup), mv_integer(proposal->bytes)};
    mv_rows_add(call->rows, row);
  }
  mv_status_prefix(call->status, call->function->name);
}

static void run_tune(mv_function_call *call) {
  advisor *self = call->user;
  mv_tune_options options =
      mv_tune_options_parse(mv_text_argument(call, 0), call->arena, call->status);
  mv_tune_steps steps = {};
  if (mv_ok(call->status))
    steps = mv_tune(call->connection, &self->history, &options, call->arena, call->status);
  for (size_t i = 0; i < steps.count && mv_ok(call->status); i++) {
    const mv_tune_step *step = &steps.items[i];
    const mv_value row[] = {mv_string(step->name), mv_string(step->action), mv_integer(step->bytes),
                            mv_string(step->detail)};
    mv_rows_add(call->rows, row);
  }
  mv_status_prefix(call->status, call->function->name);
}

static const mv_table_function functions[] = {
    {.name = "mview_advise",
     .columns = "name TEXT, ddl TEXT, queries INTEGER, estimated_speedup REAL, "
                "estimated_bytes INTEGER",
     .arguments = {"workload"},
     .rights = MV_FUNCTION_RUNS_SQL,
     .run = run_advise},
    {.name = "mview_tune",
     .columns = "name TEXT, action TEXT, bytes INTEGER, detail TEXT",
     .arguments = {"options"},
     .rights = MV_FUNCTION_WRITES,
     .run = run_tune},
};

int mv_register_advisor(mv_connection *connection, mv_query_observer **observer) {
  advisor *self = sqlite3_malloc(sizeof *self);
  if (!self)
    return SQLITE_NOMEM;
  *self = (advisor){
      .observer = {record, release_observer}, .references = 1, .registry = &connection->registry};
  int code = SQLITE_OK;
  for (size_t i = 0; i < MV_COUNT(functions) && code == SQLITE_OK; i++) {
    self->references++;
    code = mv_register_table_function(connection, &functions[i], self, release);
  }
  if (code == SQLITE_OK)
    *observer = &self->observer;
  else
    release(self);
  return code;
}
