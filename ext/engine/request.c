#include "engine/request.h"

#include "engine/key_range.h"

mv_bucket_form mv_view_bucket_form(const mv_view *view, const mv_state *state, mv_arena *arena,
                                   mv_status *status) {
  /* Retired rows came before all others. */
  mv_entries history = mv_state_history(state, arena, status);
  uint32_t forms = history.count ? history.items[0].span.forms : 0;
  if (!(forms & MV_FORM_ISO) == !(forms & MV_FORMS_NUMERIC) && mv_ok(&view->fault)) {
    mv_statement times = mv_prepare_times(view, status);
    for (forms = 0; !(forms & MV_FORMS_TIMED) && mv_step(&times);) {
      mv_value time = mv_column_value(&times, 0);
      forms = mv_time_read(&time, view->unit).form;
    }
    mv_finish(&times);
  }
  return forms & MV_FORM_ISO ? MV_BUCKET_TEXT : MV_BUCKET_NUMBER;
}

static bool given(const mv_request *request, mv_hidden_column argument) {
  return request->arguments[argument].type != MV_NULL;
}

static bool check_arguments(const mv_request *request, const mv_view *view, mv_status *status) {
  const mv_definition *definition = view->definition;
  bool has_grain = given(request, MV_WINDOW_GRAIN) || definition->own_grain.kind;
  for (int i = 0; definition->time_input < 0 && i < MV_WINDOW_ARGUMENTS; i++) {
    if (given(request, (mv_hidden_column)i))
      return mv_fail(status, "it has no time column, so it takes no window; create it with the "
                             "option time = <column>");
  }
  if (definition->own_grain.kind && given(request, MV_WINDOW_GRAIN))
    return mv_fail(status, "it groups by time_bucket() itself, so it takes a window but no grain");
  if (request->uses_bucket && !has_grain)
    return mv_fail(status, "bucket needs a grain: SELECT bucket, * FROM %s(from, to, '1h')",
                   view->name);
  if (!given(request, MV_WINDOW_FILL))
    return true;
  if (definition->kind == MV_VIEW_ROWS)
    return mv_fail(status, "window_fill needs aggregates to fill in, and this view has none");
  if (!has_grain || !given(request, MV_WINDOW_FROM) || !given(request, MV_WINDOW_TO))
    return mv_fail(status, "window_fill needs both bounds and a grain: %s(from, to, %s, 'empty')",
                   view->name, definition->own_grain.kind ? "NULL" : "'1h'");
  return true;
}

/* In a zone, a bound that is a date alone is midnight there. */
static void read_bound(const mv_request *request, mv_hidden_column end, const mv_view *view,
                       mv_instant *bound, mv_status *status) {
  if (!given(request, end) || !mv_ok(status))
    return;
  if (!mv_bound_read(&request->arguments[end], view->unit, view->zone, bound, status))
    mv_status_prefix(status, end == MV_WINDOW_FROM ? "window_from" : "window_to");
}

bool mv_request_read(const mv_request *request, const mv_view *view, const mv_state *state,
                     mv_reading *reading, mv_arena *arena, mv_status *status) {
  const mv_definition *definition = view->definition;
  mv_grain grain = definition->own_grain;
  *reading = (mv_reading){.interval = MV_ALL_TIME};
  if (!check_arguments(request, view, status))
    return false;
  read_bound(request, MV_WINDOW_FROM, view, &reading->interval.from, status);
  read_bound(request, MV_WINDOW_TO, view, &reading->interval.to, status);
  if (given(request, MV_WINDOW_GRAIN))
    mv_grain_parse(&request->arguments[MV_WINDOW_GRAIN], &grain, status);
  if (given(request, MV_WINDOW_FILL))
    mv_fill_parse(&request->arguments[MV_WINDOW_FILL], &reading->fill, status);
  if (!mv_ok(status))
    return false;
  bool one_form = given(request, MV_WINDOW_GRAIN) || reading->fill;
  mv_bucket_form form = one_form ? mv_view_bucket_form(view, state, arena, status) : MV_BUCKET_NULL;
  reading->window = mv_window_of(view->unit, view->zone, grain, form);
  mv_window_bound(&reading->window, reading->interval);
  if (definition->time_input >= 0)
    mv_window_add_sieve(&reading->window, definition->inputs.items[definition->time_input].sql,
                        arena, status);
  return mv_ok(status);
}
