/* mview_list. */
#include "api/management.h"

#include "engine/check.h"
#include "engine/refresh.h"

enum {
  LIST_NAME,
  LIST_BASE,
  LIST_KIND,
  LIST_STATE,
  LIST_PROGRESS,
  LIST_SHARDS,
  LIST_STALE_SHARDS,
  LIST_BYTES,
  LIST_DEFINITION,
  LIST_OPTIONS,
  LIST_PROBLEM,
  LIST_COLUMNS
};

static bool uses(const mv_function_call *call, int column) {
  return call->columns_used >> column & 1;
}

static void list_definition(mv_function_call *call, const mv_view *view, mv_value *row) {
  static const char *const kinds[] = {"aggregate", "rows", "snapshot"};
  const mv_definition *definition = view->definition;
  row[LIST_DEFINITION] = mv_string(definition ? definition->select : view->select);
  if (!definition)
    return;
  row[LIST_KIND] = mv_string(definition->join[0] ? "join" : kinds[definition->kind]);
  mv_buffer names = {};
  for (size_t i = 0; !definition->base && i < definition->sources.count; i++)
    mv_put_format(&names, "%s%s", i ? ", " : "", definition->sources.items[i]->name);
  row[LIST_BASE] = mv_string(mv_buffer_finish(&names, call->arena, call->status));
  if (definition->base)
    row[LIST_BASE] = mv_string(definition->base->name);
}

/* What a sound view's owner should know all the same. */
static const char *remark_on(const mv_view *view, const mv_state *state, int64_t held) {
  enum { FAIR_SAMPLE = 1000 };
  mv_entry all = {};
  for (size_t i = 0; i < state->root.count; i++)
    mv_entry_add(&all, &state->root.items[i]);
  if (all.span.forms & MV_FORM_UNREADABLE)
    return "some rows have a time that cannot be read; a query with a bound or a grain names one";
  if (held)
    return "it was created with_data=false, so the rows of that time are read raw until "
           "mview_rebuild";
  if (view->definition->kind != MV_VIEW_SNAPSHOT && all.base_rows >= FAIR_SAMPLE &&
      all.cell_count > all.base_rows / 10 * 9)
    return "it saves nothing: it keeps about as many rows as its table has; group by fewer "
           "columns, filter more, or use a coarser time_bucket";
  return nullptr;
}

/* Upkeep leaves a tail that fills no shard, so only a manual view is behind for that. */
static void list_progress(mv_function_call *call, mv_view *view, const mv_state *state,
                          mv_value *row) {
  const char *problem = mv_ok(&view->fault) ? state->problem : mv_status_text(&view->fault);
  if (uses(call, LIST_STATE) || uses(call, LIST_PROBLEM)) {
    mv_names damage = mv_check(view, MV_CHECK_BLOCKS, call->arena, call->status);
    problem = damage.count ? damage.items[0] : problem;
  }
  mv_progress progress = mv_progress_of(view, state, call->status);
  if (call->status->code == MV_DAMAGED) {
    mv_status_clear(call->status);
    view->damaged = true;
    problem = MV_DAMAGE_PROBLEM;
  }
  bool tail = progress.partial_tail && (state->options.manual_upkeep || problem);
  int64_t shards = progress.shards + tail;
  int64_t stale = problem ? shards : progress.stale_shards + tail;
  row[LIST_STATE] = mv_string(problem ? "broken" : stale ? "behind" : "fresh");
  row[LIST_PROGRESS] = mv_real(problem  ? 0
                               : shards ? (double)(shards - stale) / (double)shards
                                        : 1);
  row[LIST_SHARDS] = mv_integer(shards);
  row[LIST_STALE_SHARDS] = mv_integer(stale);
  row[LIST_PROBLEM] = mv_string(problem ? problem : remark_on(view, state, progress.held));
}

static void list_view(mv_function_call *call, mv_view *view) {
  mv_value row[LIST_COLUMNS] = {mv_full_name(call, view->schema, view->name)};
  mv_state state;
  if (!mv_state_read(view, &state, call->arena, call->status))
    return;
  list_definition(call, view, row);
  const uint64_t plain = 1 << LIST_NAME | 1 << LIST_BASE | 1 << LIST_KIND | 1 << LIST_BYTES |
                         1 << LIST_DEFINITION | 1 << LIST_OPTIONS | 1 << LIST_COLUMNS;
  if (call->columns_used & ~plain)
    list_progress(call, view, &state, row);
  row[LIST_BYTES] = mv_integer((int64_t)(state.stored_root.size + state.history.size));
  for (int history = 0; history < 2 && uses(call, LIST_BYTES) && view->id && view->home->has_blocks;
       history++) {
    mv_block_store blocks = mv_view_blocks(view, history);
    row[LIST_BYTES].integer += mv_blocks_size(&blocks, call->status);
  }
  mv_buffer options = {};
  mv_put_options(&options, &state.options, MV_IN_DEFINITION);
  row[LIST_OPTIONS] = mv_string(mv_buffer_finish(&options, call->arena, call->status));
  mv_rows_add(call->rows, row);
}

static bool matches(const char *pattern, const char *name) {
  return !pattern || sqlite3_strlike(pattern, name, '\\') == 0 ||
         sqlite3_strglob(pattern, name) == 0;
}

void mv_run_list(mv_function_call *call) {
  const char *pattern = mv_text_argument(call, 0);
  mv_names schemas = mv_schema_names(call->connection, call->arena, call->status);
  for (size_t i = 0; i < schemas.count && mv_ok(call->status); i++) {
    mv_schema *schema = mv_schema_open(call->connection, schemas.items[i], true, call->status);
    for (size_t j = 0; schema && j < schema->items.count && mv_ok(call->status); j++) {
      const char *name = schema->items.items[j].name;
      const char *full = mv_arena_printf(call->arena, call->status, "%s.%s", schema->name, name);
      bool wanted =
          full && (matches(pattern, name) || (strchr(pattern, '.') && matches(pattern, full)));
      mv_view *view = wanted ? mv_schema_view(schema, j, call->status) : nullptr;
      if (view)
        list_view(call, view);
    }
    mv_schema_release(schema);
  }
}
