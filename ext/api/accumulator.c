#include "api/accumulator.h"

mv_accumulator *mv_accumulator_of(sqlite3_context *call) {
  mv_accumulator *self = sqlite3_aggregate_context(call, sizeof *self);
  if (!self)
    sqlite3_result_error_nomem(call);
  return self;
}

bool mv_accumulator_start(mv_accumulator *self, const mv_aggregate *aggregate,
                          mv_database *database) {
  self->state = mv_allocate(aggregate->partial->size, &self->status);
  if (!self->state)
    return false;
  self->aggregate = aggregate;
  self->numbers = mv_numbers_of(database);
  self->context =
      (mv_agg_context){aggregate->partial, nullptr, &self->numbers.reader, &self->status};
  return true;
}

bool mv_accumulator_take_parameter(mv_accumulator *self, int count, sqlite3_value **arguments) {
  const mv_aggregate *aggregate = self->aggregate;
  if (!aggregate->check_parameter)
    return true;
  mv_value parameter;
  if (!mv_value_read(arguments[count - 1], &parameter))
    return mv_fail_memory(&self->status);
  if (!aggregate->check_parameter(&parameter, &self->status))
    return false;
  if (self->parameter.type == MV_NULL)
    self->parameter = mv_value_keep(parameter, &self->arena, &self->status);
  else if (mv_value_compare(&parameter, &self->parameter, nullptr) != 0)
    mv_fail(&self->status, "the last argument of %s() must be the same in every row",
            aggregate->name);
  return mv_ok(&self->status);
}

void mv_accumulator_step(mv_accumulator *self, void *state, sqlite3_value **arguments) {
  const mv_partial_kind *kind = self->context.kind;
  mv_value values[MV_MAX_AGGREGATE_ARGUMENTS];
  for (int i = 0; i < kind->argument_count; i++) {
    if (!mv_value_read(arguments[i], &values[i])) {
      mv_fail_memory(&self->status);
      return;
    }
  }
  kind->step(&self->context, state, values);
}

void mv_accumulator_report(mv_accumulator *self, sqlite3_context *call) {
  int code = self->status.code;
  if (code == SQLITE_NOMEM) {
    sqlite3_result_error_nomem(call);
  } else if (code != SQLITE_OK) {
    sqlite3_result_error(call, mv_status_text(&self->status), -1);
    /* A bad blob in an argument says nothing about the database. */
    sqlite3_result_error_code(call, code == MV_DAMAGED ? SQLITE_ERROR : code);
  }
}

void mv_accumulator_result(mv_accumulator *self, sqlite3_context *call) {
  if (self->aggregate && mv_ok(&self->status)) {
    mv_arena arena = {};
    mv_value result =
        self->aggregate->finalize(&self->context, self->state, &self->parameter, &arena);
    mv_value_result(call, &result);
    mv_arena_free(&arena);
  }
  mv_accumulator_report(self, call);
}

void mv_accumulator_release(mv_accumulator *self) {
  if (self->aggregate)
    mv_release_state(self->context.kind, self->state);
  sqlite3_free(self->state);
  mv_arena_free(&self->arena);
  mv_status_clear(&self->status);
}
