#include "plan/index_choice.h"

/* Nanoseconds: to find and aggregate a row through an index, and to pass over a stored group. */
enum { INDEXED_ROW_COST = 250, GROUP_COST = 25, CELL_COST = 2 };

bool mv_leads_index(const mv_expr *column) {
  const mv_table *table = column->kind == MV_EXPR_COLUMN ? column->source->table : nullptr;
  if (!table || table->kind != MV_TABLE_ORDINARY)
    return false;
  for (int i = 0; column->column >= 0 && i < table->index_count; i++) {
    if (!table->indexes[i].where_sql && table->indexes[i].terms[0].column == column->column)
      return true;
  }
  return column->column == table->rowid_column;
}

static bool has_column(const mv_exprs *exprs, int column) {
  for (size_t i = 0; i < exprs->count; i++) {
    if (exprs->items[i]->kind == MV_EXPR_COLUMN && exprs->items[i]->column == column)
      return true;
  }
  return false;
}

/* How many of the first terms of an index are among the columns. */
static int covered_terms(const mv_index *index, const mv_exprs *columns) {
  int count = 0;
  while (!index->where_sql && count < index->term_count && index->terms[count].column >= 0 &&
         has_column(columns, index->terms[count].column))
    count++;
  return count;
}

bool mv_hold_unique_key(const mv_exprs *exprs, const mv_table *table) {
  for (int i = 0; i < table->index_count; i++) {
    const mv_index *index = &table->indexes[i];
    if (index->unique && covered_terms(index, exprs) == index->term_count)
      return true;
  }
  return has_column(exprs, table->rowid_column);
}

/* The columns that conditions compare with constants. */
typedef struct searched {
  mv_exprs equal;
  MV_LIST(size_t) choices;   /* for each of `equal`, how many values it may have */
  mv_value earliest, latest; /* of the time column, where those are literal */
} searched;

static void note_time_bound(searched *found, const mv_expr *condition, size_t side) {
  for (size_t i = 0; i < condition->operands.count; i++) {
    bool greater = condition->kind == MV_EXPR_GREATER || condition->kind == MV_EXPR_GREATER_EQUAL;
    bool lower = condition->kind == MV_EXPR_BETWEEN ? i == 1 : greater == (side == 0);
    mv_value bound;
    if (i != side && mv_expr_literal(mv_operand(condition, i), &bound))
      *(lower ? &found->earliest : &found->latest) = bound;
  }
}

static void note_search(searched *found, const mv_match *match, const mv_expr *condition,
                        const mv_planner *planner) {
  const mv_from *base = match->needs->base;
  mv_expr_kind kind = condition->kind;
  bool equal = kind == MV_EXPR_EQUAL || kind == MV_EXPR_IN || kind == MV_EXPR_IN_SELECT;
  if (!equal && kind != MV_EXPR_BETWEEN && (kind < MV_EXPR_LESS || kind > MV_EXPR_GREATER_EQUAL))
    return;
  size_t side =
      kind < MV_EXPR_BETWEEN && !(mv_reads(mv_operand(condition, 0), base) & MV_READS_BASE);
  mv_expr *column = mv_operand(condition, side);
  for (size_t i = 0; i < condition->operands.count; i++) {
    if (i != side && mv_reads(mv_operand(condition, i), base) & MV_READS_BASE)
      return;
  }
  if (column->kind != MV_EXPR_COLUMN || column->source != base)
    return;
  if (!equal) {

    if (mv_expr_alike(column, match->offer->time))
      note_time_bound(found, condition, side);
  } else if (MV_PLAN_PUSH(planner, found->choices,
                          kind == MV_EXPR_IN ? condition->operands.count - 1 : 1)) {
    (void)MV_PLAN_PUSH(planner, found->equal, column);
  }
}

static bool any_leads_index(const mv_exprs *columns) {
  for (size_t i = 0; i < columns->count; i++) {
    if (mv_leads_index(columns->items[i]))
      return true;
  }
  return false;
}

/* SQLite answers a lone min() or max() with one step into an index. */
static bool is_one_step(const mv_match *match, const searched *found) {
  const mv_shape *shape = match->needs->shape;
  const mv_expr *call = shape->calls.count == 1 ? shape->calls.items[0] : nullptr;
  if (!call || shape->core->group_by.count || shape->core->sources.count > 1 || call->filter ||
      !(mv_is_call(call, "min") || mv_is_call(call, "max")))
    return false;
  const mv_expr *column = mv_operand(call, 0);
  const mv_table *table = match->needs->base->table;
  for (int i = 0; column->kind == MV_EXPR_COLUMN && i < table->index_count; i++) {
    const mv_index *index = &table->indexes[i];
    int next = covered_terms(index, &found->equal);
    if (next && next < index->term_count && index->terms[next].column == column->column)
      return true;
  }
  return !found->equal.count && mv_leads_index(column);
}

static bool is_within_bucket(const mv_offer *offer, const searched *found, int64_t bucket) {
  if (!offer->time || !mv_leads_index(offer->time))
    return false;
  mv_time from = mv_time_read(&found->earliest, offer->unit),
          to = mv_time_read(&found->latest, offer->unit);
  return has_column(&found->equal, offer->time->column) ||
         (from.form & MV_FORMS_TIMED && to.form & MV_FORMS_TIMED &&
          to.instant.seconds - from.instant.seconds < bucket - 1);
}

static bool picks_few_rows(const mv_match *match, const searched *found, const mv_sample *sample) {
  const mv_exprs *keys = &match->offer->keys;
  for (size_t i = 0; sample->base_rows && i < found->equal.count; i++) {
    for (size_t key = 0; key < keys->count; key++) {
      if (sample->distinct[key] && mv_expr_alike(keys->items[key], found->equal.items[i]) &&
          sample->base_rows * (int64_t)found->choices.items[i] / sample->distinct[key] *
                  INDEXED_ROW_COST <
              sample->groups * GROUP_COST + sample->cells * CELL_COST)
        return true;
    }
  }
  return false;
}

static bool stops_early(const mv_select *select) {
  const mv_expr *first =
      select->order_by.count && mv_only_core(select) ? select->order_by.items[0].expr : nullptr;
  return select->correlated || (select->limit && (!first || mv_leads_index(first)));
}

const char *mv_index_is_better(const mv_match *match, const mv_sample *sample, int64_t bucket,
                               const mv_planner *planner) {
  const mv_needs *needs = match->needs;
  searched found = {};
  for (size_t i = 0; i < needs->conditions.count; i++)
    note_search(&found, match, needs->conditions.items[i], planner);
  bool repeated = needs->shape->written->select->correlated && any_leads_index(&found.equal);
  if (repeated || mv_hold_unique_key(&found.equal, needs->base->table) ||
      is_one_step(match, &found) || is_within_bucket(match->offer, &found, bucket) ||
      picks_few_rows(match, &found, sample))
    return "an index of the base table finds the rows faster";
  return needs->shape->kind == MV_SHAPE_ROWS && stops_early(needs->shape->core->select)
             ? "the query can stop at its first rows in the base table"
             : nullptr;
}
