/* The conditions and the fields of a match. */
#include "plan/matcher.h"

#include "plan/hoist.h"
#include "plan/implication.h"
#include "view/cells.h"

typedef mv_matcher matcher;

static void refuse(matcher *self, const mv_expr *culprit, const char *why) {
  if (!self->match->refusal) {
    self->match->refusal = why;
    self->match->culprit = culprit;
  }
}

void mv_note_missing(matcher *self, const mv_expr *expr) {
  const mv_expr *time = self->match->offer->time;
  refuse(self, expr,
         expr->kind == MV_EXPR_CALL  ? "cannot be derived from what the view keeps"
         : mv_expr_alike(expr, time) ? "is used in a way that may change within every bucket"
                                     : "is not a group column of the view");
  mv_exprs_add(&self->match->missing, expr, self->planner->arena, self->planner->status);
}

bool mv_take_arguments(matcher *self, const mv_expr *expr) {
  int count = mv_hoist_count(expr, self->match->needs->base);
  if (count < 0 || self->arguments + count > MV_MAX_ROUTE_ARGUMENTS)
    return false;
  self->arguments += count;
  return true;
}

static int add(const matcher *self, mv_exprs *list, const mv_expr *expr) {
  return mv_exprs_add(list, expr, self->planner->arena, self->planner->status);
}

/* Cells keep keys apart byte for byte, so the collation that the view groups by does not matter. */
static bool take_key(matcher *self, const mv_expr *expr) {
  mv_match *match = self->match;
  const mv_exprs *keys = &match->offer->keys;
  for (size_t i = 0; i < keys->count; i++) {
    if (!mv_expr_alike(mv_skip_collate(keys->items[i]), expr) ||
        mv_reads(expr, match->needs->base) & MV_READS_OUTER)
      continue;
    if (add(self, &match->keys, expr) == (int)match->view_keys.count)
      (void)MV_PLAN_PUSH(self->planner, match->view_keys, (int)i);
    return true;
  }
  return false;
}

static mv_walk find_other_column(void *context, mv_expr *expr) {
  const mv_match *match = context;
  return expr->kind == MV_EXPR_COLUMN && expr->source == match->needs->base &&
                 !mv_expr_alike(expr, match->offer->time)
             ? MV_WALK_STOP
             : MV_WALK_ON;
}

/* Takes an expression that reads the base table alone, if that is only its time column. */
static bool take_time(matcher *self, const mv_expr *expr, bool however_fine, mv_exprs *list) {
  mv_match *match = self->match;
  if (!match->offer->time || expr->kind == MV_EXPR_ROW ||
      !mv_walk_expr(expr, find_other_column, match))
    return false;
  if (mv_exprs_find(list, expr) >= 0)
    return true;
  const mv_steps_input input = {
      .base = match->needs->base, .unit = match->offer->unit, .catalog = self->planner->catalog};
  mv_steps steps = mv_steps_compile(expr, &input, self->planner->arena, self->planner->status);
  if (!(however_fine || mv_steps_are_coarse(&steps)) || !mv_take_arguments(self, expr))
    return false;
  mv_pace_merge(&match->pace, steps.pace);
  add(self, list, expr);
  return true;
}

static bool reads_base_alone(unsigned reads) {
  return (reads & (MV_READS_FROM | MV_READS_SUBQUERY)) == MV_READS_BASE;
}

static bool take_field(matcher *self, const mv_expr *expr) {
  return expr->kind != MV_EXPR_COLLATE &&
         (take_key(self, expr) || take_time(self, expr, self->running, &self->match->times));
}

static mv_walk cover_named(void *context, mv_expr *expr) {
  matcher *self = context;
  if (expr->kind != MV_EXPR_COLUMN || expr->source != self->match->needs->base)
    return MV_WALK_ON;
  if (expr->schema || !mv_same_name(expr->text, mv_column_name(expr))) {
    refuse(self, expr, "stands in a subquery under another name than the column's own");
  } else if (take_key(self, expr)) {
    add(self, &self->match->fields, expr);
    add(self, &self->match->named, expr);
  } else {
    mv_note_missing(self, expr);
  }
  return MV_WALK_ON;
}

static void cover_subquery(matcher *self, const mv_expr *expr) {
  mv_expr alone = {.kind = MV_EXPR_SUBQUERY, .select = expr->select};
  if (expr->select && expr->select->correlated)
    mv_walk_deep(&alone, cover_named, self);
}

typedef struct covering {
  matcher *matcher;
  bool columns_only; /* rows that a LEFT JOIN makes up have NULL in every field */
} covering;

static mv_walk cover_node(void *context, mv_expr *expr) {
  const covering *how = context;
  matcher *self = how->matcher;
  const mv_needs *needs = self->match->needs;
  unsigned reads = mv_reads(expr, needs->base);
  if (!(reads & MV_READS_BASE) || mv_exprs_find(&needs->shape->calls, expr) >= 0)
    return MV_WALK_SKIP;
  bool column = expr->kind == MV_EXPR_COLUMN;
  if (reads_base_alone(reads) && (column || !how->columns_only) &&
      mv_is_per_row(expr, self->planner) && take_field(self, expr)) {
    add(self, &self->match->fields, expr);
    return MV_WALK_SKIP;
  }
  if (column)
    mv_note_missing(self, expr);
  cover_subquery(self, expr);
  return MV_WALK_ON;
}

void mv_cover(matcher *self, const mv_expr *expr) {
  mv_walk_expr(expr, cover_node, &(covering){self, self->match->needs->optional});
}

/* A list only grows at its end, so a copy of the match can try things out. */
bool mv_can_cover(const matcher *self, const mv_expr *expr) {
  mv_match scratch = *self->match;
  scratch.refusal = nullptr;
  matcher trial = *self;
  trial.match = &scratch;
  mv_cover(&trial, expr);
  return !scratch.refusal;
}

static mv_walk cover_by_keys(void *context, mv_expr *expr) {
  matcher *self = context;
  if (!(mv_reads(expr, self->match->needs->base) & MV_READS_BASE) ||
      (expr->kind != MV_EXPR_COLLATE && take_key(self, expr)))
    return MV_WALK_SKIP;
  return expr->kind == MV_EXPR_COLUMN ? MV_WALK_STOP : MV_WALK_ON;
}

static bool take_key_condition(matcher *self, const mv_expr *condition) {
  mv_match *match = self->match;
  size_t keys = match->keys.count;
  if (mv_walk_expr(condition, cover_by_keys, self) && mv_take_arguments(self, condition))
    return add(self, &match->key_conditions, condition) >= 0;
  match->keys.count = keys;
  match->view_keys.count = keys < match->view_keys.count ? keys : match->view_keys.count;
  return false;
}

static bool take_condition(matcher *self, const mv_expr *condition, bool timed) {
  mv_exprs *times = &self->match->time_conditions;
  return (timed && take_time(self, condition, false, times)) ||
         take_key_condition(self, condition) ||
         (timed && self->running && take_time(self, condition, true, times));
}

static void place_conditions(matcher *self) {
  mv_match *match = self->match;
  const mv_exprs *theirs = &match->offer->conditions, *ours = &match->needs->conditions;
  for (size_t i = 0; i < theirs->count; i++) {
    if (!mv_implies(&match->needs->facts, theirs->items[i]))
      refuse(self, theirs->items[i], "limits the view, and the query's WHERE does not imply it");
  }
  for (size_t i = 0; i < ours->count; i++) {
    const mv_expr *condition = ours->items[i];
    unsigned reads = mv_reads(condition, match->needs->base);
    bool timed = reads & MV_READS_BASE;
    /* What may fail must not overtake a condition or a join that would spare it some rows. */
    bool waits = timed && mv_may_fail(condition) &&
                 (match->residue.count || match->needs->residue.count ||
                  match->needs->shape->core->sources.count > 1);
    if ((!(reads & MV_READS_OUTER) && mv_implies(theirs, condition)) ||
        (!waits && take_condition(self, condition, timed)))
      continue;
    (void)MV_PLAN_PUSH(self->planner, match->residue, (mv_expr *)condition);
  }
}

static void cover_each(matcher *self, const mv_exprs *exprs, bool columns_only) {
  for (size_t i = 0; i < exprs->count; i++)
    mv_walk_expr(exprs->items[i], cover_node, &(covering){self, columns_only});
}

static void cover_select(matcher *self) {
  const mv_needs *needs = self->match->needs;
  const mv_core *core = needs->shape->core;
  cover_each(self, &core->group_by, needs->optional);
  cover_each(self, &self->match->residue, false);
  cover_each(self, &needs->residue, needs->optional);
  for (size_t i = 0; i < core->sources.count; i++) {
    cover_each(self, &needs->joins[i], needs->optional && core->sources.items[i] != needs->base);
    cover_each(self, &core->sources.items[i]->arguments, needs->optional);
  }
  mv_walk_outputs(core, cover_node, &(covering){self, needs->optional});
}

/* Makes each GROUP BY term a field, in order. */
static bool take_terms(matcher *self) {
  const mv_needs *needs = self->match->needs;
  const mv_core *core = needs->shape->core;
  if (core->sources.count > 1 || needs->shape->loose || needs->residue.count ||
      self->match->residue.count)
    return false;
  for (size_t i = 0; i < core->group_by.count; i++) {
    const mv_expr *term = mv_skip_collate(core->group_by.items[i]);
    if (!reads_base_alone(mv_reads(term, needs->base)) || !take_field(self, term) ||
        !MV_PLAN_PUSH(self->planner, self->match->fields, (mv_expr *)term))
      return false;
  }
  return true;
}

static mv_walk cover_term_subquery(void *context, mv_expr *expr) {
  matcher *self = context;
  if (mv_exprs_find(&self->match->needs->shape->calls, expr) >= 0)
    return MV_WALK_SKIP;
  cover_subquery(self, expr);
  return MV_WALK_ON;
}

static void match_aggregate(matcher *self) {
  mv_match *match = self->match;
  bool plain = mv_match_aggregates(self);
  const mv_match before = *match;
  int arguments = self->arguments;
  match->direct = plain && take_terms(self);
  size_t terms = match->fields.count;
  if (match->direct)
    mv_walk_outputs(match->needs->shape->core, cover_term_subquery, self);
  if (match->direct && match->fields.count == terms)
    return;
  *match = before;
  self->arguments = arguments;
  cover_select(self);
}

/* The rows come in the order of what identifies them, as from a scan of the table. */
static void take_identity(matcher *self) {
  const mv_from *base = self->match->needs->base;
  const mv_table *table = base->table;
  const mv_index_term rowid = {.column = table->rowid_column};
  mv_index key = {.terms = &rowid, .term_count = 1};
  for (int i = 0; table->without_rowid && i < table->index_count; i++)
    key = table->indexes[i].primary ? table->indexes[i] : key;
  if (!table->without_rowid && table->rowid_column < 0 && !table->rowid_name) {
    refuse(self, nullptr, "no name reaches the rowid, which gives the rows their order");
    return;
  }
  for (int i = 0; i < key.term_count; i++) {
    const mv_expr *column =
        mv_expr_make_column(base, key.terms[i].column, self->planner->arena, self->planner->status);
    if (column && take_key(self, column))
      add(self, &self->match->fields, column);
    else if (column)
      mv_note_missing(self, column);
  }
}

static void match_rows(matcher *self) {
  mv_match *match = self->match;
  if (!match->offer->of_rows)
    refuse(self, nullptr,
           match->needs->shape->core->distinct
               ? "DISTINCT gives rows as it first meets them; order by all of its columns"
               : "the query reads single rows, and the view keeps groups");
  else if (!match->offer->conditions.count)
    refuse(self, nullptr, "the view keeps every row, so the table is as quick to read");
  else if (match->needs->shape->core->sources.count > 1)
    refuse(self, nullptr, "a join of single rows is not rewritten");
  if (match->refusal)
    return;
  match->direct = true;
  take_identity(self);
  match->identity = match->fields.count;
  cover_select(self);
}

const mv_match *mv_match_view(const mv_needs *needs, const mv_offer *offer, bool running,
                              const mv_planner *planner) {
  mv_match *match = MV_NEW(planner->arena, mv_match, 1, planner->status);
  if (!match)
    return nullptr;
  *match = (mv_match){.needs = needs, .offer = offer};
  matcher self = {match, planner, running, 0};
  place_conditions(&self);
  if (needs->shape->kind == MV_SHAPE_AGGREGATE)
    match_aggregate(&self);
  else if (needs->shape->kind == MV_SHAPE_ROWS)
    match_rows(&self);
  else
    cover_select(&self);
  if (!match->fields.count && !match->measures.count && mv_match_row_count(&self) < 0)
    refuse(&self, nullptr, "the view does not count its rows");
  if (match->keys.count + match->times.count > MV_WIDE_TYPED ||
      match->fields.count > MV_WIDE_TYPED ||
      match->fields.count + match->measures.count > MV_WIDE_VALUES)
    refuse(&self, nullptr, "the query has too many columns");
  return mv_ok(planner->status) ? match : nullptr;
}
