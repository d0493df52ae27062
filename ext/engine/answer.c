#include "engine/answer.h"

#include "base/hash.h"
#include "engine/cell_stage.h"
#include "engine/collation.h"
#include "engine/schema.h"
#include "engine/snapshot.h"

struct mv_answer {
  mv_view *view;
  mv_status *status;
  mv_arena arena;
  mv_request request;
  mv_state state;
  mv_reading reading;
  mv_cell_stage stage;
  mv_arena stage_arena;
  bool in_portions;
  mv_stored_rows stored; /* what the join gives, or a snapshot holds */

  mv_rows *rows;    /* the last stage's, unless a snapshot's SELECT runs */
  const char *sql;  /* the statement that gives the outputs; NULL if `rows` have them */
  int first_output; /* among its columns */
  mv_statement statement;
  size_t position; /* how many rows were moved to */
  uint64_t hints_hash;
  mv_arena skips_arena;
  MV_LIST(mv_constraint) skips;
};

static void run_join(mv_answer *self) {
  const mv_definition *definition = self->view->definition;
  bool buckets = self->reading.window.grain.kind;
  self->stored = mv_stored_rows_of(1 + (int)definition->groups.count + definition->result_count,
                                   &self->arena, self->status);
  mv_statement join =
      mv_prepare_text(self->view->connection->database, self->status, definition->join[buckets]);
  mv_bind_rows(&join, 1, self->rows);
  mv_rows_add_all(&self->stored, &join);
  mv_finish(&join);
  self->rows = &self->stored.rows;
}

static void fill_gaps(mv_answer *self) {
  const mv_definition *definition = self->view->definition;
  mv_database *database = self->view->connection->database;
  size_t groups = definition->groups.count;
  const mv_collation **collations =
      MV_NEW(&self->arena, const mv_collation *, groups, self->status);
  mv_value *empty = MV_NEW(&self->arena, mv_value, definition->result_count, self->status);
  for (size_t i = 0; i < groups && mv_ok(self->status); i++)
    collations[i] = mv_collation_named(database, definition->groups.items[i].collation,
                                       &self->arena, self->status);
  for (int i = 0; i < definition->result_count && mv_ok(self->status); i++)
    empty[i] = definition->join[0] ? definition->empty_results[i]
                                   : mv_cell_rows_empty(&self->stage.cells, i);
  mv_gaps gaps = {self->reading.fill,
                  &self->reading.window,
                  self->reading.interval,
                  self->rows,
                  (int)groups,
                  collations,
                  groups == 0,
                  empty};
  if (mv_ok(self->status))
    self->rows = mv_fill_gaps(&gaps, &self->arena, self->status);
}

static void open_snapshot(mv_answer *self) {
  if (mv_snapshot_load(self->view, &self->state, &self->stored, &self->arena, self->status))
    self->rows = &self->stored.rows;
  else
    self->sql = self->view->definition->snapshot_sql;
}

/* The connection may have written since the last portion, so the state is read again. */
static void next_portion(mv_answer *self) {
  mv_value after = self->stage.more;
  mv_cell_stage_free(&self->stage);
  mv_arena_free(&self->stage_arena);
  self->position = 0;
  if (mv_state_read(self->view, &self->state, &self->stage_arena, self->status))
    mv_cell_stage_run(&self->stage, self->view, &self->state, &self->request, &self->reading, after,
                      &self->stage_arena, self->status);
}

static void open_stages(mv_answer *self) {
  const mv_definition *definition = self->view->definition;
  mv_cell_stage_run(&self->stage, self->view, &self->state, &self->request, &self->reading,
                    (mv_value){}, &self->stage_arena, self->status);
  self->rows = &self->stage.cells.rows;
  self->in_portions = self->stage.more.type != MV_NULL;
  if (definition->join[0] && mv_ok(self->status))
    run_join(self);
  if (self->reading.fill && mv_ok(self->status))
    fill_gaps(self);
  self->sql = definition->finish;
  self->first_output = 1;
}

mv_answer *mv_answer_open(mv_view *view, const mv_request *request, mv_status *status) {
  mv_answer *self = mv_allocate(sizeof *self, status);
  if (!self) {
    mv_view_release(view);
    return nullptr;
  }
  self->view = view;
  self->request = *request;
  self->status = self->statement.status = status;
  for (size_t i = 0; i < request->hint_count; i++) {
    for (size_t j = 0; j < request->hints[i].value_count; j++)
      self->hints_hash = mv_hash_value(self->hints_hash, &request->hints[i].values[j]);
  }
  mv_state_read(view, &self->state, &self->arena, status);
  if (!view->definition || !self->state.history.size)
    mv_view_require(view, status);
  if (view->definition && mv_ok(status) &&
      mv_request_read(request, view, &self->state, &self->reading, &self->arena, status)) {
    if (view->definition->kind == MV_VIEW_SNAPSHOT)
      open_snapshot(self);
    else
      open_stages(self);
  }
  if (mv_ok(status))
    return self;
  mv_answer_close(self);
  return nullptr;
}

static bool is_skipped(const mv_answer *self, size_t row) {
  for (size_t i = 0; i < self->skips.count; i++) {
    const mv_constraint *constraint = &self->skips.items[i];
    mv_value key = self->rows->at(self->rows, row, 1 + constraint->key);
    if (!mv_constraint_allows(constraint, &key))
      return true;
  }
  return false;
}

bool mv_answer_next(mv_answer *self) {
  if (!self->sql) {
    while (self->position >= self->rows->count && self->stage.more.type != MV_NULL &&
           mv_ok(self->status))
      next_portion(self);
    while (self->position < self->rows->count && is_skipped(self, self->position))
      self->position++;
    return self->position++ < self->rows->count;
  }
  if (self->position++ == 0) {
    self->statement = mv_prepare_text(self->view->connection->database, self->status, self->sql);
    if (self->rows)
      mv_bind_rows(&self->statement, 1, self->rows);
  }
  if (self->statement.handle && mv_step(&self->statement))
    return true;
  mv_finish(&self->statement);
  return false;
}

bool mv_answer_can_rewind(const mv_answer *self) {
  return !self->in_portions;
}

void mv_answer_rewind(mv_answer *self, const mv_hint *hints, size_t hint_count) {
  mv_finish(&self->statement);
  self->position = 0;
  mv_arena_free(&self->skips_arena);
  memset(&self->skips, 0, sizeof self->skips);
  for (size_t i = 0; i < hint_count && self->first_output; i++) {
    mv_constraint constraint;
    if (mv_hint_constraint(self->view, &hints[i], &constraint, &self->skips_arena, self->status))
      (void)MV_ARENA_PUSH(&self->skips_arena, self->skips, constraint, self->status);
  }
}

mv_value mv_answer_value(mv_answer *self, int output) {
  if (self->sql)
    return mv_column_value(&self->statement, self->first_output + output);
  int source = !self->first_output ? output
               : output < 0        ? 0
                                   : self->view->definition->outputs.items[output].source;
  return self->rows->at(self->rows, self->position - 1, source);
}

uint64_t mv_answer_row_identity(mv_answer *self) {
  const mv_definition *definition = self->view->definition;
  if (self->sql || definition->kind == MV_VIEW_SNAPSHOT || definition->join[0])
    return self->hints_hash + self->position;
  uint64_t hash = 0;
  for (int i = 0; i <= (int)definition->keys.count; i++) {
    mv_value value = self->rows->at(self->rows, self->position - 1, i);
    hash = mv_hash_value(hash, &value);
  }
  return hash;
}

void mv_answer_close(mv_answer *self) {
  if (!self)
    return;
  mv_finish(&self->statement);
  sqlite3_free(self->stored.values.items);
  mv_cell_stage_free(&self->stage);
  mv_window_free(&self->reading.window);
  mv_arena_free(&self->stage_arena);
  mv_arena_free(&self->skips_arena);
  mv_arena_free(&self->arena);
  mv_view_release(self->view);
  sqlite3_free(self);
}
