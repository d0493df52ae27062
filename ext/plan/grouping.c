/* Whether the outputs of an aggregate SELECT are the same for all the rows of a group. SQLite takes
 * any other from a row of its own choice, which no view can know. */
#include "plan/needs.h"

#include "sql/typing.h"

typedef struct grouping {
  mv_shape *shape;
  const mv_planner *planner;
  const mv_core *from;
  mv_exprs fixed;         /* beside the GROUP BY terms, columns that equalities tie to them */
  uint64_t fixed_sources; /* the tables of which a group has one row */
  const mv_expr *ungrouped;
} grouping;

static bool is_term(const grouping *self, const mv_expr *expr) {
  const mv_exprs *terms = &self->shape->core->group_by;
  for (size_t i = 0; i < terms->count; i++) {
    if (mv_expr_equal(mv_skip_collate(terms->items[i]), expr))
      return true;
  }
  return false;
}

/* Drivers that number parameters by position bind one value twice: in the result, and again in
 * GROUP BY. */
static bool differ_in_marks(const mv_expr *a, const mv_expr *b) {
  if (a->kind == MV_EXPR_PARAMETER && b->kind == MV_EXPR_PARAMETER && !strcmp(a->text, "?"))
    return !strcmp(b->text, "?");
  if (!a->operands.count || a->operands.count != b->operands.count)
    return mv_expr_equal(a, b);
  mv_expr bare_a = *a, bare_b = *b;
  bare_a.operands.count = bare_b.operands.count = 0;
  bool same = mv_expr_equal(&bare_a, &bare_b);
  for (size_t i = 0; same && i < a->operands.count; i++)
    same = differ_in_marks(mv_operand(a, i), mv_operand(b, i));
  return same;
}

static bool is_own_column(const grouping *self, const mv_expr *expr) {
  return expr->kind == MV_EXPR_COLUMN && expr->source->core == self->from;
}

static bool is_fixed(const grouping *self, const mv_expr *expr) {
  const mv_exprs *terms = &self->shape->core->group_by;
  for (size_t i = 0; expr->operands.count && i < terms->count; i++) {
    if (differ_in_marks(terms->items[i], expr))
      return true;
  }
  return is_own_column(self, expr) &&
         (self->fixed_sources >> expr->source->index & 1 || mv_exprs_find(&self->fixed, expr) >= 0);
}

/* Under its own collation, a column has one value in a group. */
static bool is_settled(const grouping *self, const mv_expr *column) {
  return mv_exprs_find(&self->shape->core->group_by, column) >= 0 || is_fixed(self, column);
}

static bool is_tied(const grouping *self, const mv_expr *column, const mv_expr *other) {
  mv_typing own = mv_expr_typing(column), theirs = mv_expr_typing(other);
  if (!(mv_reads(other, column->source) & MV_READS_FROM))
    return theirs.affinity == MV_AFFINITY_NONE && theirs.origin == MV_COLLATION_DEFAULT;
  return is_own_column(self, other) && is_settled(self, other) &&
         !strcmp(own.collation, theirs.collation) &&
         (own.affinity == theirs.affinity ||
          (mv_affinity_is_numeric(own.affinity) && mv_affinity_is_numeric(theirs.affinity)));
}

/* With `only`, the equality is the whole ON of that source's LEFT JOIN. */
static void tie_columns(grouping *self, const mv_expr *expr, const mv_from *only) {
  if (!expr || (expr->kind != MV_EXPR_EQUAL && (only || expr->kind != MV_EXPR_AND)))
    return;
  for (size_t side = 0; side < 2; side++) {
    const mv_expr *column = mv_operand(expr, side);
    if (expr->kind == MV_EXPR_AND)
      tie_columns(self, column, nullptr);
    else if (is_own_column(self, column) && (!only || column->source == only) &&
             is_tied(self, column, mv_operand(expr, !side)))
      mv_exprs_add(&self->fixed, column, self->planner->arena, self->planner->status);
  }
}

static bool is_settled_column(const grouping *self, const mv_from *source, int column) {
  return is_settled(self, &(mv_expr){.kind = MV_EXPR_COLUMN, .source = source, .column = column});
}

static bool has_one_row(const grouping *self, const mv_from *source) {
  const mv_table *table = source->table;
  if (!table || table->kind != MV_TABLE_ORDINARY)
    return false;
  bool unique = is_settled_column(self, source, table->rowid_column);
  for (int i = 0; !unique && i < table->index_count; i++) {
    const mv_index *index = &table->indexes[i];
    unique = index->unique && !index->where_sql;
    for (int j = 0; unique && j < index->term_count; j++) {
      int column = index->terms[j].column;
      unique = column >= 0 && (index->primary || table->columns[column].not_null) &&
               !strcmp(index->terms[j].collation, table->columns[column].collation) &&
               is_settled_column(self, source, column);
    }
  }
  return unique;
}

static void follow_equalities(grouping *self) {
  const mv_core *core = self->shape->core;
  for (size_t round = 0; round <= core->sources.count; round++) {
    tie_columns(self, core->where, nullptr);
    for (size_t i = 0; i < core->sources.count; i++) {
      const mv_from *source = core->sources.items[i];
      tie_columns(self, source->on, source->join == MV_JOIN_LEFT ? source : nullptr);
      self->fixed_sources |= (uint64_t)has_one_row(self, source) << i;
    }
  }
}

static mv_walk check(void *context, mv_expr *expr) {
  grouping *self = context;
  if (is_term(self, expr) || mv_exprs_find(&self->shape->calls, expr) >= 0)
    return MV_WALK_SKIP;
  if (self->shape->loose && is_fixed(self, expr))
    return MV_WALK_SKIP;
  if (!is_own_column(self, expr))
    return MV_WALK_ON;
  self->ungrouped = expr;
  return MV_WALK_STOP;
}

static mv_walk check_deep(void *context, mv_expr *expr) {
  return mv_walk_deep(expr, check, context) ? MV_WALK_SKIP : MV_WALK_STOP;
}

const mv_expr *mv_find_ungrouped(mv_shape *shape, const mv_planner *planner) {
  grouping self = {shape, planner, shape->core->sources.items[0]->core, {}, 0, nullptr};
  if (mv_walk_outputs(shape->core, check_deep, &self))
    return nullptr;
  shape->loose = true;
  follow_equalities(&self);
  return mv_walk_outputs(shape->core, check_deep, &self) ? nullptr : self.ungrouped;
}
