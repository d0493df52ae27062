/* The expressions that a view's cells are keyed by. */
#include "sql/typing.h"
#include "view/analyzer.h"

static bool add_key(mv_analyzer *analyzer, const mv_expr *key) {
  return mv_exprs_add(&analyzer->analysis->keys, key, analyzer->arena, analyzer->status) >= 0;
}

/* Keys that keep the rows of a row view apart, and in the table's order. */
static bool add_identity(mv_analyzer *analyzer) {
  const mv_from *base = analyzer->aggregation->base;
  const mv_table *table = base->table;
  if (table->rowid_column >= 0 || (!table->without_rowid && table->rowid_name)) {
    int column = table->rowid_column >= 0 ? table->rowid_column : MV_COLUMN_ROWID;
    return add_key(analyzer, mv_expr_make_column(base, column, analyzer->arena, analyzer->status));
  }
  for (int i = 0; i < table->index_count; i++) {
    const mv_index *index = &table->indexes[i];
    for (int j = 0; index->primary && j < index->term_count; j++) {
      mv_expr *key =
          mv_expr_make_column(base, index->terms[j].column, analyzer->arena, analyzer->status);
      if (key && strcmp(mv_expr_typing(key).collation, index->terms[j].collation) != 0 &&
          (key = mv_expr_make(MV_EXPR_COLLATE, key, nullptr, analyzer->arena, analyzer->status)))
        key->text = index->terms[j].collation;
      if (!add_key(analyzer, key))
        return false;
    }
  }
  return true;
}

static bool add_group(mv_analyzer *analyzer, const mv_expr *group) {
  if (analyzer->groups.count >= MV_MAX_INPUTS)
    return mv_fail_too_wide(analyzer->status);
  return mv_exprs_add(&analyzer->groups, group, analyzer->arena, analyzer->status) >= 0;
}

/* What the finish starts from: the groups, or in a row view whatever is selected or sorted by. */
static bool list_groups(mv_analyzer *analyzer) {
  const mv_aggregation *aggregation = analyzer->aggregation;
  const mv_core *core = aggregation->core;
  for (size_t i = 0; i < aggregation->groups.count; i++)
    if ((int)i != analyzer->analysis->own_group &&
        !add_group(analyzer, aggregation->groups.items[i]))
      return false;
  if (aggregation->aggregates)
    return true;
  if (!add_identity(analyzer))
    return false;
  for (size_t i = 0; i < analyzer->analysis->keys.count && !aggregation->lookups.count; i++)
    if (!add_group(analyzer, analyzer->analysis->keys.items[i]))
      return false;
  for (size_t i = 0; i < core->results.count; i++)
    if (!add_group(analyzer, mv_skip_collate(core->results.items[i].expr)))
      return false;
  for (size_t i = 0; i < core->select->order_by.count; i++)
    if (!add_group(analyzer, mv_skip_collate(core->select->order_by.items[i].expr)))
      return false;
  return true;
}

/* With `joined`, the parts of the groups that also read a lookup; without, the other groups. */
static bool add_group_parts(mv_analyzer *analyzer, bool joined) {
  const mv_aggregation *aggregation = analyzer->aggregation;
  for (size_t i = 0; i < analyzer->groups.count; i++) {
    const mv_expr *group = analyzer->groups.items[i];
    if (joined == (mv_expr_sources(group, aggregation->core) != aggregation->base_bit) &&
        !mv_add_base_parts(aggregation, group, &analyzer->analysis->keys, analyzer->arena,
                           analyzer->status))
      return false;
  }
  return true;
}

/* Those that the join computes with come first, since only the first values have affinities. */
static bool list_join_keys(mv_analyzer *analyzer) {
  const mv_aggregation *aggregation = analyzer->aggregation;
  mv_exprs *keys = &analyzer->analysis->keys;
  if (!mv_add_join_parts(aggregation, keys, analyzer->arena, analyzer->status))
    return false;
  for (size_t i = 0; i < aggregation->calls.count; i++) {
    const mv_aggregate_call *call = &aggregation->calls.items[i];
    if (mv_join_applies_filter(aggregation, call) &&
        !mv_add_base_parts(aggregation, call->expr->filter, keys, analyzer->arena,
                           analyzer->status))
      return false;
  }
  if (!add_group_parts(analyzer, true))
    return false;
  if (keys->count > MV_MAX_GROUPS)
    return mv_fail(analyzer->status,
                   "the join needs more than %d values of the first table; use fewer",
                   MV_MAX_GROUPS);
  return add_group_parts(analyzer, false);
}

bool mv_list_keys(mv_analyzer *analyzer) {
  if (!list_groups(analyzer))
    return false;
  if (analyzer->aggregation->lookups.count)
    return list_join_keys(analyzer);
  analyzer->analysis->keys = analyzer->groups;
  return true;
}
