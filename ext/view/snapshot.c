/* A snapshot view runs its SELECT as written, but for the names of its tables: without their
 * schema, a temporary table of the same name would take their place. */
#include "view/analyzer.h"

#include <stdlib.h>

/* Text to insert. */
typedef struct edit {
  const char *at;
  const char *text;
} edit;

typedef MV_LIST(edit) edits;

static int compare_edits(const void *a, const void *b) {
  const char *left = ((const edit *)a)->at, *right = ((const edit *)b)->at;
  return (left > right) - (left < right);
}

static mv_walk stop_at_subquery(void *, mv_expr *expr) {
  return expr->select ? MV_WALK_STOP : MV_WALK_ON;
}

/* A result is named by its text, which must not show the edits inside it. The text may end in a
 * comment, hence the new line. */
static bool keep_names(mv_analyzer *analyzer, const mv_core *core, edits *list) {
  for (size_t i = 0; i < core->results.count && !core->values; i++) {
    const mv_result *result = &core->results.items[i];
    if (result->alias || mv_walk_expr(result->expr, stop_at_subquery, nullptr))
      continue;
    edit alias = {result->span.text + result->span.size,
                  mv_arena_printf(analyzer->arena, analyzer->status, "\n AS \"%w\"", result->name)};
    if (!MV_ANALYZER_PUSH(analyzer, *list, alias))
      return false;
  }
  return true;
}

static bool qualify_tables(mv_analyzer *analyzer, const mv_core *core, const char *qualifier,
                           edits *list) {
  for (size_t i = 0; i < core->sources.count; i++) {
    const mv_from *source = core->sources.items[i];
    if (source->name && !source->schema && !source->cte &&
        !MV_ANALYZER_PUSH(analyzer, *list, ((edit){source->name_span.text, qualifier})))
      return false;
  }
  return true;
}

static bool find_edits(mv_analyzer *analyzer, edits *list) {
  const mv_query *statement = analyzer->analysis->statement;
  const char *qualifier =
      mv_arena_printf(analyzer->arena, analyzer->status, "\"%w\".", analyzer->source->schema);
  for (size_t i = 0; i < statement->selects.count; i++) {
    const mv_select *select = statement->selects.items[i];
    for (size_t j = 0; j < select->cores.count && !select->view; j++)
      if (!qualify_tables(analyzer, select->cores.items[j], qualifier, list) ||
          !keep_names(analyzer, select->cores.items[j], list))
        return false;
  }
  if (list->count)
    qsort(list->items, list->count, sizeof *list->items, compare_edits);
  return mv_ok(analyzer->status);
}

bool mv_plan_snapshot(mv_analyzer *analyzer) {
  const mv_options *options = &analyzer->source->options;
  analyzer->definition->kind = MV_VIEW_SNAPSHOT;
  if (mv_option_given(options, MV_OPTION_TIME) || mv_options_need_time(options))
    return mv_fail(analyzer->status, "a snapshot view is stored whole and takes no window; remove "
                                     "the time options, or snapshot=true");
  edits list = {};
  if (!mv_vet_expressions(analyzer) || !mv_list_all_calls(analyzer) ||
      !mv_plan_snapshot_outputs(analyzer) || !find_edits(analyzer, &list))
    return false;
  mv_span span = analyzer->analysis->statement->select->span;
  const char *from = span.text, *end = span.text + span.size;
  mv_buffer out = {};
  for (size_t i = 0; i < list.count; i++) {
    const char *at = list.items[i].at < end ? list.items[i].at : end;
    mv_put(&out, from, (size_t)(at - from));
    mv_put_text(&out, list.items[i].text);
    from = at;
  }
  mv_put(&out, from, (size_t)(end - from));
  analyzer->definition->snapshot_sql = mv_buffer_finish(&out, analyzer->arena, analyzer->status);
  return mv_ok(analyzer->status);
}
