#include "api/regroup.h"

#include "api/accumulator.h"
#include "engine/collation.h"

/* The arguments of each function that come before those of the aggregate. */
enum { MERGE_FIXED = 4, REPEAT_FIXED = 3 };

typedef struct surroundings {
  mv_database *database;
  const mv_registry *registry;
} surroundings;

/* NULL for NULL, and on failure. */
static const char *text_of(sqlite3_value *value, mv_status *status) {
  bool null = sqlite3_value_type(value) == SQLITE_NULL;
  const char *text = (const char *)sqlite3_value_text(value);
  if (!text && !null)
    mv_fail_memory(status);
  return text;
}

static const mv_aggregate *find(const mv_registry *registry, const char *phrase, int argument_count,
                                mv_status *status) {
  const mv_aggregate *aggregate = mv_aggregate_find(registry, phrase, argument_count, false);
  const char *space = strchr(phrase, ' ');
  if (!aggregate && space && sqlite3_stricmp(space, " distinct") == 0) {
    char name[16];
    sqlite3_snprintf(sizeof name, name, "%.*s", (int)(space - phrase), phrase);
    aggregate = mv_aggregate_find(nullptr, name, argument_count, true);
  }
  if (!aggregate)
    mv_fail(status, "mview: no aggregate %Q takes %d arguments; register it on this connection",
            phrase, argument_count);
  return aggregate;
}

static bool start(mv_accumulator *self, sqlite3_context *call, sqlite3_value *name,
                  int argument_count, sqlite3_value *collation) {
  const surroundings *around = sqlite3_user_data(call);
  const char *phrase = text_of(name, &self->status);
  const mv_aggregate *aggregate =
      find(around->registry, phrase ? phrase : "", argument_count, &self->status);
  if (!aggregate || !mv_accumulator_start(self, aggregate, around->database))
    return false;
  const char *collation_name = text_of(collation, &self->status);
  if (aggregate->partial->collated_argument >= 0)
    self->context.collation = mv_collation_named(
        around->database, collation_name ? collation_name : "BINARY", &self->arena, &self->status);
  return mv_ok(&self->status);
}

static bool misused(mv_accumulator *self, const char *usage) {
  return mv_fail(&self->status, "mview: the form is %s", usage);
}

static bool ready_to_merge(mv_accumulator *self, sqlite3_context *call, int count,
                           sqlite3_value **arguments) {
  const char *usage = "mview_merge(aggregate, argument_count, collation, state [, parameter])";
  if (count < MERGE_FIXED)
    return misused(self, usage);
  if (!self->aggregate &&
      !start(self, call, arguments[0], sqlite3_value_int(arguments[1]), arguments[2]))
    return false;
  if (count != MERGE_FIXED + (self->aggregate->check_parameter != nullptr))
    return misused(self, usage);
  return mv_accumulator_take_parameter(self, count, arguments);
}

static void merge_step(sqlite3_context *call, int count, sqlite3_value **arguments) {
  mv_accumulator *self = mv_accumulator_of(call);
  if (!self)
    return;
  mv_value state = {};
  if (ready_to_merge(self, call, count, arguments) &&
      !mv_value_read(arguments[MERGE_FIXED - 1], &state))
    mv_fail_memory(&self->status);
  else if (state.type == MV_BLOB)
    mv_merge_state(&self->context, mv_value_bytes(&state), self->state);
  else if (state.type != MV_NULL)
    mv_fail(&self->status, "mview: the state given to mview_merge() must be a blob or NULL");
  mv_accumulator_report(self, call);
}

/* Merges the row's state doubled once for each bit of `times`. No state may merge with itself, so
 * doubling goes through a copy. */
static void repeat(mv_accumulator *self, sqlite3_value **row, int64_t times) {
  const mv_agg_context *context = &self->context;
  const mv_partial_kind *kind = context->kind;
  char *power = mv_allocate(2 * kind->size, &self->status);
  if (!power)
    return;
  char *copy = power + kind->size;
  mv_accumulator_step(self, power, row);
  for (; times && mv_ok(&self->status); times /= 2) {
    if (times % 2)
      kind->merge(context, self->state, power);
    if (times > 1) {
      kind->merge(context, copy, power);
      kind->merge(context, power, copy);
      mv_release_state(kind, copy);
      memset(copy, 0, kind->size);
    }
  }
  mv_release_state(kind, power);
  sqlite3_free(power);
}

static bool ready_to_repeat(mv_accumulator *self, sqlite3_context *call, int count,
                            sqlite3_value **arguments) {
  if (count < REPEAT_FIXED)
    return misused(self, "mview_repeat(aggregate, collation, n, arguments...)");
  if (!self->aggregate && !start(self, call, arguments[0], count - REPEAT_FIXED, arguments[1]))
    return false;
  int type = sqlite3_value_type(arguments[2]);
  if (type != SQLITE_NULL && (type != SQLITE_INTEGER || sqlite3_value_int64(arguments[2]) < 0))
    return mv_fail(&self->status, "mview: the n of mview_repeat() must be an integer, 0 or more");
  return mv_accumulator_take_parameter(self, count, arguments);
}

static void repeat_step(sqlite3_context *call, int count, sqlite3_value **arguments) {
  mv_accumulator *self = mv_accumulator_of(call);
  if (!self)
    return;
  if (ready_to_repeat(self, call, count, arguments)) {
    int64_t times = sqlite3_value_int64(arguments[2]);
    if (times == 1)
      mv_accumulator_step(self, self->state, arguments + REPEAT_FIXED);
    else if (times)
      repeat(self, arguments + REPEAT_FIXED, times);
  }
  mv_accumulator_report(self, call);
}

static void final(sqlite3_context *call) {
  mv_accumulator *self = sqlite3_aggregate_context(call, 0);
  if (self) {
    mv_accumulator_result(self, call);
    mv_accumulator_release(self);
  }
}

static int create(surroundings around, const char *name,
                  void (*step)(sqlite3_context *, int, sqlite3_value **)) {
  surroundings *data = sqlite3_malloc(sizeof *data);
  if (!data)
    return SQLITE_NOMEM;
  *data = around;
  return sqlite3_create_function_v2(mv_database_handle(around.database), name, -1,
                                    SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, data,
                                    nullptr, step, final, sqlite3_free);
}

int mv_register_regrouping(mv_database *database, const mv_registry *registry) {
  surroundings around = {database, registry};
  int code = create(around, "mview_merge", merge_step);
  return code == SQLITE_OK ? create(around, "mview_repeat", repeat_step) : code;
}
