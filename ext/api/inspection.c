#include "api/management.h"

#include "engine/check.h"
#include "engine/explain.h"

static void put_partial(mv_buffer *text, const mv_definition *definition,
                        const mv_partial *partial) {
  mv_put_format(text, "%s%s(", text->size ? ", " : "",
                partial->kind->argument_count ? partial->kind->name : "count");
  for (int i = 0; i < partial->kind->argument_count; i++)
    mv_put_format(text, "%s%s", i ? ", " : "",
                  definition->inputs.items[partial->arguments[i]].label);
  mv_put_text(text, partial->kind->argument_count ? ")" : "*)");
  /* The state of a sum has a count too, which is what avg needs. */
  if (strcmp(partial->kind->name, "sum") == 0)
    mv_put_text(text, " with its count");
  if (partial->filter >= 0)
    mv_put_format(text, " FILTER (WHERE %s)", definition->inputs.items[partial->filter].label);
}

static bool needs_partial(const mv_definition *definition, const mv_output *output, int partial) {
  for (size_t i = 0; i < definition->measures.count; i++) {
    if (output->measures >> (i < 63 ? i : 63) & 1 &&
        definition->measures.items[i].partial == partial &&
        (i < 63 || output->source < 0 || output->source == 1 + (int)(definition->keys.count + i)))
      return true;
  }
  return false;
}

static void describe_view(mv_function_call *call, mv_view *view) {
  const mv_definition *definition = view->definition;
  if (!definition)
    mv_view_require(view, call->status);
  for (size_t i = 0; definition && i < definition->outputs.count; i++) {
    const mv_output *output = &definition->outputs.items[i];
    mv_buffer text = {};
    for (size_t j = 0; j < definition->partials.count; j++) {
      if (needs_partial(definition, output, (int)j))
        put_partial(&text, definition, &definition->partials.items[j]);
    }
    mv_rows_add(call->rows,
                (mv_value[]){mv_string(output->name), mv_string(output->declared_type),
                             mv_string(output->role),
                             mv_string(text.size ? mv_buffer_text(&text, call->status) : nullptr)});
    mv_buffer_check(&text, call->status);
    mv_buffer_free(&text);
  }
}

static void run_describe(mv_function_call *call) {
  mv_with_named_view(call, describe_view);
}

static void explain_view(mv_function_call *call, mv_view *view) {
  mv_request request = {.arguments = {call->arguments[1], call->arguments[2], call->arguments[3]}};
  mv_explain(view, &request, call->rows, call->status);
}

static void run_explain(mv_function_call *call) {
  mv_with_named_view(call, explain_view);
}

static void check_view(mv_function_call *call, mv_view *view) {
  mv_names problems = mv_check(view, MV_CHECK_TRUST, call->arena, call->status);
  for (size_t i = 0; i < problems.count; i++)
    mv_rows_add(call->rows, (mv_value[]){mv_full_name(call, view->schema, view->name),
                                         mv_string(problems.items[i])});
}

static void run_check(mv_function_call *call) {
  mv_with_named_view(call, check_view);
}

static const mv_table_function functions[] = {
    {"mview_list",
     "name TEXT, base TEXT, kind TEXT, state TEXT, progress REAL, shards INTEGER, "
     "stale_shards INTEGER, bytes INTEGER, definition TEXT, options TEXT, problem TEXT",
     {"pattern"},
     0,
     MV_FUNCTION_READS,
     mv_run_list},
    {"mview_describe",
     "name TEXT, type TEXT, role TEXT, partials TEXT",
     {"name"},
     1,
     MV_FUNCTION_READS,
     run_describe},
    {"mview_shards",
     "shard INTEGER, key_from, key_to, time_from, time_to, rows INTEGER, state TEXT",
     {"name"},
     1,
     MV_FUNCTION_READS,
     mv_run_shards},
    {"mview_explain",
     "piece TEXT, time_from, time_to, shards INTEGER, rows INTEGER",
     {"name", "from", "to", "grain"},
     1,
     MV_FUNCTION_READS,
     run_explain},
    {"mview_check", "name TEXT, problem TEXT", {"name"}, 1, MV_FUNCTION_READS, run_check},
};

int mv_register_inspection(mv_connection *connection) {
  int code = SQLITE_OK;
  for (size_t i = 0; i < MV_COUNT(functions) && code == SQLITE_OK; i++)
    code = mv_register_table_function(connection, &functions[i], nullptr, nullptr);
  return code;
}
