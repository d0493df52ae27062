/* The SQL of the join and of the finish. Both read the rows of the stage before as `c`. */
#include "sql/typing.h"
#include "view/analyzer.h"
#include "view/cells.h"
#include "view/merge_sql.h"

enum { BUCKET_PLACE, FIRST_KEY_PLACE };

static const mv_typing untyped = {MV_AFFINITY_NONE, "BINARY", MV_COLLATION_DEFAULT};

typedef struct column_name {
  char text[24];
} column_name;

static column_name column_at(size_t place) {
  column_name name;
  sqlite3_snprintf(sizeof name.text, name.text, "c.v%d", (int)place);
  return name;
}

/* The rows [bucket, keys..., `more` values]. A key is read without its COLLATE, which is printed
 * again wherever it was written. */
static void put_rows(const mv_analyzer *analyzer, mv_buffer *out, const mv_exprs *keys,
                     size_t more) {
  size_t count = FIRST_KEY_PLACE + keys->count + more;
  mv_typing *typings = MV_NEW(analyzer->arena, mv_typing, count, analyzer->status);
  if (!typings)
    return;
  for (size_t i = 0; i < count; i++)
    typings[i] = untyped;
  for (size_t i = 0; i < keys->count; i++)
    typings[FIRST_KEY_PLACE + i] = mv_expr_typing(mv_skip_collate(keys->items[i]));
  mv_put_text(out, " FROM ");
  mv_put_cells_subquery(out, MV_CELLS_FUNCTION, "?1", typings, count);
  mv_put_text(out, " AS c");
}

static bool put_place(const mv_printer *printer, const mv_expr *expr, int place) {
  if (place >= 0)
    mv_put_stand_in(printer->out, column_at((size_t)place).text, mv_expr_typing(expr));
  return place >= 0;
}

static bool substitute_key(const mv_printer *printer, const mv_expr *expr) {
  const mv_analyzer *analyzer = printer->context;
  int key = expr->kind == MV_EXPR_COLLATE ? -1 : mv_exprs_find(&analyzer->analysis->keys, expr);
  return key >= 0 && put_place(printer, expr, FIRST_KEY_PLACE + key);
}

static void print_result(const mv_printer *printer, size_t index) {
  const mv_analyzer *analyzer = printer->context;
  const mv_aggregate_call *call = &analyzer->aggregation->calls.items[index];
  mv_call_source source = analyzer->call_sources[index];
  column_name column =
      column_at(FIRST_KEY_PLACE + analyzer->analysis->keys.count + (size_t)source.measure);
  if (source.repeated)
    mv_print_repeated(printer, call, source.measure < 0 ? nullptr : column.text);
  else
    mv_print_merged(printer, call, column.text,
                    mv_join_applies_filter(analyzer->aggregation, call) ? call->expr->filter
                                                                        : nullptr);
}

/* By ordinals, as the groups are the first results. */
static void put_grouping(mv_buffer *out, const char *clause, bool bucketed, size_t group_count) {
  size_t first = bucketed ? BUCKET_PLACE : FIRST_KEY_PLACE;
  for (size_t place = first; place < FIRST_KEY_PLACE + group_count; place++)
    mv_put_format(out, "%s%d", place == first ? clause : ", ", (int)place + 1);
}

static const char *print_join(mv_analyzer *analyzer, const char *const *labels, bool bucketed) {
  const mv_aggregation *aggregation = analyzer->aggregation;
  mv_buffer out = {};
  mv_printer printer = {&out, substitute_key, analyzer, labels, nullptr};
  mv_put_format(&out, "SELECT %s", bucketed ? column_at(BUCKET_PLACE).text : "NULL");
  for (size_t i = 0; i < analyzer->groups.count; i++) {
    mv_put_text(&out, ", ");
    mv_print(&printer, analyzer->groups.items[i]);
  }
  for (size_t i = 0; i < aggregation->calls.count; i++) {
    mv_put_text(&out, ", ");
    print_result(&printer, i);
  }
  put_rows(analyzer, &out, &analyzer->analysis->keys, analyzer->definition->measures.count);
  mv_print_lookups(&printer, aggregation);
  if (aggregation->aggregates) {
    put_grouping(&out, " GROUP BY ", bucketed, analyzer->groups.count);
    put_grouping(&out, " ORDER BY ", bucketed, analyzer->groups.count);
  }
  return mv_buffer_finish(&out, analyzer->arena, analyzer->status);
}

static mv_value empty_result(const mv_analyzer *analyzer, const mv_aggregate_call *call) {
  const mv_partial_kind *kind = call->aggregate->partial;
  mv_agg_context context = {.kind = kind, .status = analyzer->status};
  void *state = mv_arena_allocate(analyzer->arena, kind->size, analyzer->status);
  mv_value parameter;
  if (!state || !mv_read_parameter(call, &parameter, analyzer->status))
    return (mv_value){};
  mv_value result = call->aggregate->finalize(&context, state, &parameter, analyzer->arena);
  result = mv_value_keep(result, analyzer->arena, analyzer->status);
  mv_release_state(kind, state);
  return result;
}

bool mv_plan_join(mv_analyzer *analyzer) {
  mv_definition *definition = analyzer->definition;
  const mv_aggregation *aggregation = analyzer->aggregation;
  for (size_t i = 0; i < analyzer->groups.count; i++)
    if (!MV_ANALYZER_PUSH(analyzer, definition->groups, mv_expr_typing(analyzer->groups.items[i])))
      return false;
  definition->result_count =
      (int)(aggregation->lookups.count ? aggregation->calls.count : definition->measures.count);
  if (!aggregation->lookups.count)
    return true;
  const char *labels[MV_MAX_SOURCES];
  for (size_t i = 0; i < aggregation->core->sources.count; i++)
    labels[i] = mv_arena_printf(analyzer->arena, analyzer->status, "l%d", (int)i);
  mv_value *empty = MV_NEW(analyzer->arena, mv_value, aggregation->calls.count, analyzer->status);
  if (!mv_ok(analyzer->status))
    return false;
  for (size_t i = 0; i < aggregation->calls.count; i++)
    empty[i] = empty_result(analyzer, &aggregation->calls.items[i]);
  definition->empty_results = empty;
  definition->join[true] = print_join(analyzer, labels, true);
  definition->join[false] = print_join(analyzer, labels, analyzer->analysis->own_group >= 0);
  return mv_ok(analyzer->status);
}

int mv_place_of(const mv_analyzer *analyzer, const mv_expr *expr) {
  const mv_aggregation *aggregation = analyzer->aggregation;
  int own = analyzer->analysis->own_group;
  if (own >= 0 && mv_expr_equal(aggregation->groups.items[own], expr))
    return BUCKET_PLACE;
  for (size_t i = 0; i < analyzer->groups.count; i++)
    if (mv_expr_equal(mv_skip_collate(analyzer->groups.items[i]), expr))
      return FIRST_KEY_PLACE + (int)i;
  int call = mv_find_call(aggregation, expr);
  if (call < 0)
    return -1;
  return FIRST_KEY_PLACE + (int)analyzer->groups.count +
         (aggregation->lookups.count ? call : analyzer->call_sources[call].measure);
}

/* A literal stays as it is even if it is a group: `x IS TRUE` is not `x IS 1`. */
static bool substitute_place(const mv_printer *printer, const mv_expr *expr) {
  bool literal = expr->kind < MV_EXPR_COLUMN;
  return !literal && put_place(printer, expr, mv_place_of(printer->context, expr));
}

static bool is_direct(const mv_analyzer *analyzer) {
  const mv_core *core = analyzer->aggregation->core;
  for (size_t i = 0; i < analyzer->definition->outputs.count; i++)
    if (analyzer->definition->outputs.items[i].source < 0)
      return false;
  return !core->having && !analyzer->aggregation->distinct && !core->select->order_by.count &&
         !core->select->limit;
}

bool mv_plan_finish(mv_analyzer *analyzer) {
  if (is_direct(analyzer))
    return true;
  mv_definition *definition = analyzer->definition;
  const mv_core *core = analyzer->aggregation->core;
  bool distinct = analyzer->aggregation->distinct;
  mv_buffer out = {};
  mv_printer printer = {.out = &out, .substitute = substitute_place, .context = analyzer};
  /* An own grain's bucket is a result like any other, and must not keep rows distinct. */
  mv_put_format(&out, "SELECT %s%s", distinct ? "DISTINCT " : "",
                distinct && analyzer->analysis->own_group >= 0 ? "NULL"
                                                               : column_at(BUCKET_PLACE).text);
  for (size_t i = 0; i < core->results.count; i++) {
    mv_put_text(&out, ", ");
    mv_print(&printer, core->results.items[i].expr);
  }
  size_t results = (size_t)definition->result_count;
  put_rows(analyzer, &out, &analyzer->groups, results + 1);
  if (core->having) {
    mv_put_format(&out, " WHERE %s OR ",
                  column_at(FIRST_KEY_PLACE + analyzer->groups.count + results).text);
    mv_print_primary(&printer, core->having);
  }
  if (core->select->order_by.count) {
    mv_put_text(&out, " ORDER BY ");
    mv_print_orders(&printer, &core->select->order_by);
    mv_put_text(&out, ", c.position");
  }
  mv_print_limit(&(mv_printer){.out = &out}, core->select);
  definition->finish = mv_buffer_finish(&out, analyzer->arena, analyzer->status);
  return mv_ok(analyzer->status);
}
