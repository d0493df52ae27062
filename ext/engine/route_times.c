/* What the slicer of a route asks of SQLite and of the system. */
#include "engine/route.h"

#include "sql/typing.h"
#include "time/calendar.h"

/* No zone changes its clock twice in a day. */
struct mv_local_day {
  bool known;
  int64_t day, change; /* `after` holds from that second on */
  int64_t before, after;
};

enum { REMEMBERED_DAYS = 512 };

static mv_route_times *owner(mv_clock *clock) {
  return (mv_route_times *)((char *)clock - offsetof(mv_route_times, clock));
}

static int64_t ask_offset(mv_route *route, int64_t second) {
  mv_statement select = mv_prepare_text(route->rewriter->connection->database, &route->status,
                                        "SELECT strftime('%s', ?1, 'unixepoch', 'localtime') - ?1");
  mv_bind(&select, 1, mv_integer(second));
  int64_t offset = mv_step(&select) ? mv_column_integer(&select, 0) : 0;
  mv_finish(&select);
  return offset > -MV_OFFSET_LIMIT && offset < MV_OFFSET_LIMIT ? offset : 0;
}

static struct mv_local_day study_day(mv_route *route, int64_t day) {
  int64_t low = day * MV_DAY, high = low + MV_DAY - 1;
  struct mv_local_day found = {true, day, high, ask_offset(route, low), ask_offset(route, high)};
  while (found.before != found.after && found.change - low > 1) {
    int64_t middle = low + (found.change - low) / 2;
    *(ask_offset(route, middle) == found.before ? &low : &found.change) = middle;
  }
  return found;
}

static int64_t local_offset(mv_clock *clock, int64_t second) {
  mv_route_times *self = owner(clock);
  mv_route *route = self->route;
  if (!self->days)
    self->days = MV_NEW(&route->arena, struct mv_local_day, REMEMBERED_DAYS, &route->status);
  if (!self->days)
    return 0;
  int64_t day = mv_floor_divide(second, MV_DAY);
  struct mv_local_day *known = &self->days[mv_floor_modulo(day, REMEMBERED_DAYS)];
  if (!known->known || known->day != day)
    *known = study_day(route, day);
  return second < known->change ? known->before : known->after;
}

/* The plan keeps the first zone, and any other lasts for the run. */
static bool find_zone(mv_clock *clock, mv_bytes name, const mv_zone **zone) {
  mv_route *route = owner(clock)->route;
  mv_route_plan *plan = route->plan;
  if (plan->zone && mv_bytes_equal(plan->zone_name, name)) {
    *zone = plan->zone;
    return true;
  }
  mv_arena *arena = plan->zone ? &route->arena : &plan->zone_arena;
  mv_status refusal = {};
  const char *text = mv_arena_copy(arena, name.data, name.size, &refusal);
  bool found = text && strlen(text) == name.size;
  *zone = found ? mv_zone_load(text, arena, &refusal) : nullptr;
  found &= mv_ok(&refusal);
  mv_status_clear(&refusal);
  if (!plan->zone && *zone) {
    plan->zone = *zone;
    plan->zone_name = (mv_bytes){(const uint8_t *)text, name.size};
  } else if (!plan->zone) {
    mv_arena_free(arena);
  }
  return found;
}

typedef struct lone_value {
  mv_rows rows;
  mv_value value;
} lone_value;

static mv_value lone_value_at(mv_rows *rows, size_t, int) {
  return ((lone_value *)rows)->value;
}

static void evaluate(mv_time_slicer *slicer, size_t index, const mv_value *time, mv_buffer *out) {
  mv_route_times *self = (mv_route_times *)slicer;
  const mv_route_term *term = &self->route->plan->terms.items[index];
  mv_statement *select = &self->statements[index];
  if (!select->status)
    *select = mv_route_prepare(self->route, term->sql);
  lone_value row = {{1, 1, lone_value_at, slicer->status}, *time};
  if (term->typed)
    mv_bind_rows(select, 1, &row.rows);
  else
    mv_bind(select, 1, *time);
  mv_value value = mv_step(select) ? mv_column_value(select, 0) : (mv_value){};
  mv_put_value(out, &value);
  sqlite3_reset(select->handle);
}

static mv_value convert(mv_route *route, const char *sql, mv_value value) {
  mv_statement select = mv_prepare_text(route->rewriter->connection->database, &route->status, sql);
  mv_bind(&select, 1, value);
  if (mv_step(&select))
    value = mv_value_keep(mv_column_value(&select, 0), &route->arena, &route->status);
  mv_finish(&select);
  return value;
}

/* SQLite applies the affinities: the comparison gives numeric affinity to the bare ?1. */
static const mv_argument *convert_arguments(mv_route *route) {
  bool of_text = mv_expr_typing(route->way->match->offer->time).affinity == MV_AFFINITY_TEXT;
  mv_argument *arguments =
      MV_NEW(&route->arena, mv_argument, route->argument_count, &route->status);
  for (size_t i = 0; arguments && i < route->argument_count; i++) {
    mv_value value = route->arguments[i];
    arguments[i] = (mv_argument){value, value, value};
    if (value.type == MV_TEXT && value.size && value.data[0] <= '9' && value.data[0] != '%')
      arguments[i].numeric = convert(
          route, "SELECT CASE WHEN ?1 = CAST(?1 AS NUMERIC) THEN ?1 + 0 ELSE ?1 END", value);
    else if (mv_is_number(&value) && of_text)
      arguments[i].text = convert(route, "SELECT CAST(?1 AS TEXT)", value);
  }
  return arguments;
}

void mv_route_times_open(mv_route *route) {
  mv_route_times *self = &route->times;
  const mv_route_plan *plan = route->plan;
  const mv_match *match = route->way->match;
  mv_time_term *terms = MV_NEW(&route->arena, mv_time_term, plan->terms.count, &route->status);
  const mv_argument *arguments = plan->terms.count ? convert_arguments(route) : nullptr;
  self->statements = MV_NEW(&route->arena, mv_statement, plan->terms.count, &route->status);
  if (!mv_ok(&route->status))
    return;
  self->route = route;
  self->clock = (mv_clock){local_offset, find_zone};
  const mv_steps_input input = {match->needs->base, match->offer->unit, &route->rewriter->catalog,
                                &self->clock,       arguments,          route->argument_count};
  for (size_t i = 0; i < plan->terms.count; i++)
    terms[i].steps =
        mv_steps_compile(plan->terms.items[i].expr, &input, &route->arena, &route->status);

  self->slicer = (mv_time_slicer){.slicer = {.sieve = plan->sieve,
                                             .parameters = route->arguments,
                                             .parameter_count = (int)route->argument_count},
                                  .evaluate = evaluate,
                                  .status = &route->status,
                                  .unit = match->offer->unit,
                                  .terms = terms,
                                  .condition_count = match->time_conditions.count,
                                  .expression_count = match->times.count};
  mv_time_slicer_open(&self->slicer);
}

void mv_route_times_close(mv_route *route) {
  for (size_t i = 0; route->times.statements && i < route->plan->terms.count; i++) {
    if (route->times.statements[i].status)
      mv_finish(&route->times.statements[i]);
  }
}
