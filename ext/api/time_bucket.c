#include "api/time_bucket.h"

#include "time/grain.h"

enum { GRAIN, TIME, ZONE, UNIT, ARGUMENTS };

/* What an argument was parsed to. SQLite keeps it for as long as the argument stays the same. */
typedef struct parsed {
  mv_arena arena;
  mv_grain grain;
  const mv_zone *zone;
  mv_unit unit;
} parsed;

static void release(void *pointer) {
  parsed *argument = pointer;
  if (argument)
    mv_arena_free(&argument->arena);
  sqlite3_free(argument);
}

static void parse_zone(const mv_value *value, parsed *argument, mv_status *status) {
  /* Text from mv_value_read() ends in a NUL. */
  if (value->type == MV_TEXT && strlen((const char *)value->data) == value->size)
    argument->zone = mv_zone_load((const char *)value->data, &argument->arena, status);
  else
    mv_fail_value(status, "the time zone", value, "is not an IANA name such as 'Europe/Berlin'");
}

/* A NULL zone or unit is the default, and a NULL grain gives NULL. */
static void parse(int position, sqlite3_value *source, parsed *argument, mv_status *status) {
  mv_value value;
  if (!mv_value_read(source, &value))
    mv_fail_memory(status);
  else if (value.type == MV_NULL)
    return;
  else if (position == GRAIN)
    mv_grain_parse(&value, &argument->grain, status);
  else if (position == ZONE)
    parse_zone(&value, argument, status);
  else
    mv_unit_parse(mv_value_bytes(&value), &argument->unit, status);
}

static void answer(sqlite3_context *context, sqlite3_value *source, const parsed *const *arguments,
                   mv_status *status) {
  mv_value value;
  if (!mv_value_read(source, &value)) {
    mv_fail_memory(status);
    return;
  }
  const mv_grain *grain = &arguments[GRAIN]->grain;
  mv_unit unit = arguments[UNIT]->unit;
  mv_time time = mv_time_read(&value, unit);
  if (grain->kind == MV_GRAIN_NONE || (time.form & MV_FORMS_UNTIMED))
    return;
  if (time.form & MV_FORM_UNREADABLE) {
    mv_fail_value(status, "the time", &value, mv_time_fault(&value, unit));
    return;
  }
  char room[MV_TIME_TEXT_SIZE];
  mv_instant start = mv_bucket_of(grain, arguments[ZONE]->zone, time.instant).from;
  value = time.form & MV_FORM_ISO ? mv_instant_text(start, room) : mv_instant_number(start, unit);
  mv_value_result(context, &value);
}

static void report(sqlite3_context *context, mv_status *status) {
  const char *hint = strstr(mv_status_text(status), "time_unit")
                         ? " (here it is the fourth argument: time_bucket(grain, t, 'UTC', unit))"
                         : "";
  char *message = sqlite3_mprintf("mview: time_bucket: %s%s", mv_status_text(status), hint);
  if (message && status->code != SQLITE_NOMEM)
    sqlite3_result_error(context, message, -1);
  else
    sqlite3_result_error_nomem(context);
  sqlite3_free(message);
  mv_status_clear(status);
}

static void time_bucket(sqlite3_context *context, int count, sqlite3_value **values) {
  static const parsed absent = {};
  const parsed *arguments[ARGUMENTS] = {&absent, &absent, &absent, &absent};
  parsed *fresh[ARGUMENTS] = {};
  mv_status status = {};
  for (int i = 0; i < count && mv_ok(&status); i++) {
    const parsed *known = i == TIME ? &absent : sqlite3_get_auxdata(context, i);
    if (!known && (known = fresh[i] = mv_allocate(sizeof(parsed), &status)))
      parse(i, values[i], fresh[i], &status);
    if (known)
      arguments[i] = known;
  }
  if (mv_ok(&status))
    answer(context, values[TIME], arguments, &status);
  /* Last, because SQLite may release what it is given at once. */
  for (int i = 0; i < count; i++) {
    if (fresh[i] && mv_ok(&status))
      sqlite3_set_auxdata(context, i, fresh[i], release);
    else if (fresh[i])
      release(fresh[i]);
  }
  if (!mv_ok(&status))
    report(context, &status);
}

int mv_register_time_bucket(sqlite3 *db) {
  int code = SQLITE_OK;
  for (int count = TIME + 1; count <= ARGUMENTS && code == SQLITE_OK; count++)
    code = sqlite3_create_function(db, "time_bucket", count,
                                   SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, nullptr,
                                   time_bucket, nullptr, nullptr);
  return code;
}
