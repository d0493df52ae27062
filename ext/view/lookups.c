/* Proving that a join finds at most one row of each lookup table. */
#include "sql/typing.h"
#include "view/aggregation.h"

/* A lookup, and what is known when it is searched. */
typedef struct search {
  const mv_from *lookup;
  const mv_exprs *terms;
  uint64_t known;      /* the sources before it */
  const char *mistake; /* why an equality on a unique column did not count, or NULL */
} search;

/* Rows that an index holds apart could be equal under a looser collation, or once text is read as
 * a number ('1' and '01') or a number as text. */
static bool keeps_apart(search *state, mv_typing comparison, mv_affinity stored,
                        const char *collation) {
  if (!mv_is_binary(comparison.collation) && strcmp(comparison.collation, collation) != 0) {
    state->mistake = "the comparison has another collation than its unique key";
    return false;
  }
  if (mv_affinity_is_numeric(comparison.affinity) && !mv_affinity_is_numeric(stored)) {
    state->mistake = "its key is compared as a number but not stored as one";
    return false;
  }
  return true;
}

static bool fixes_column(search *state, const mv_expr *term, int column, const char *collation) {
  /* `IS` would match every NULL, and a unique index may hold many. */
  bool never_null = column < 0 || column == state->lookup->table->rowid_column ||
                    state->lookup->table->columns[column].not_null;
  if (term->kind != MV_EXPR_EQUAL && !(term->kind == MV_EXPR_IS && never_null))
    return false;
  mv_typing comparison = mv_comparison_typing(mv_expr_typing(mv_operand(term, 0)),
                                              mv_expr_typing(mv_operand(term, 1)));
  for (size_t side = 0; side < 2; side++) {
    const mv_expr *key = mv_skip_collate(mv_operand(term, side));
    const mv_expr *other = mv_operand(term, !side);
    if (key->kind != MV_EXPR_COLUMN || key->source != state->lookup || key->column != column ||
        (term->kind == MV_EXPR_IS && mv_skip_collate(other)->kind == MV_EXPR_BOOLEAN) ||
        (mv_expr_sources(other, state->lookup->core) & ~state->known))
      continue;
    if (!collation || keeps_apart(state, comparison, mv_expr_typing(key).affinity, collation))
      return true;
  }
  return false;
}

/* The collation is NULL for the rowid, which no comparison can blur. */
static bool is_fixed(search *state, int column, const char *collation) {
  for (size_t i = 0; i < state->terms->count; i++)
    if (fixes_column(state, state->terms->items[i], column, collation))
      return true;
  return false;
}

static bool fixes_index(search *state, const mv_index *index) {
  if (!index->unique || index->where_sql)
    return false;
  for (int i = 0; i < index->term_count; i++)
    if (index->terms[i].column < 0 ||
        !is_fixed(state, index->terms[i].column, index->terms[i].collation))
      return false;
  return true;
}

static bool finds_one_row(search *state) {
  const mv_table *table = state->lookup->table;
  if (!table || table->kind != MV_TABLE_ORDINARY)
    return false;
  if (is_fixed(state, table->rowid_column >= 0 ? table->rowid_column : MV_COLUMN_ROWID, nullptr))
    return true;
  for (int i = 0; i < table->index_count; i++)
    if (fixes_index(state, &table->indexes[i]))
      return true;
  return false;
}

static bool can_come_next(const mv_aggregation *aggregation, search *state, mv_arena *arena,
                          mv_status *status) {
  const mv_from *lookup = state->lookup;
  if (lookup->join == MV_JOIN_INNER) {
    state->terms = &aggregation->residual;
    return finds_one_row(state);
  }
  mv_exprs terms = {};
  state->terms = &terms;
  uint64_t reachable = state->known | (uint64_t)1 << lookup->index;
  bool found = !(mv_expr_sources(lookup->on, aggregation->core) & ~reachable) &&
               mv_split_conjuncts(lookup->on, &terms, arena, status) && finds_one_row(state);
  state->terms = nullptr;
  return found;
}

bool mv_check_lookups(mv_aggregation *aggregation, mv_arena *arena, mv_status *status) {
  const mv_from **lookups = aggregation->lookups.items;
  uint64_t known = aggregation->base_bit;
  for (size_t placed = 0; placed < aggregation->lookups.count; placed++) {
    search first = {.lookup = lookups[placed], .known = known}, next = first;
    size_t found = placed;
    for (search *state = &first; !can_come_next(aggregation, state, arena, status); state = &next) {
      if (++found == aggregation->lookups.count)
        return mv_fail(status,
                       "%.*s is not joined on a unique key%s%s; join it on its primary key or on "
                       "every column of a unique index, put the large table first, or use "
                       "snapshot=true",
                       MV_SPAN(first.lookup->span), first.mistake ? ", since " : "", first.mistake);
      next.lookup = lookups[found];
    }
    for (; found > placed; found--)
      lookups[found] = lookups[found - 1];
    lookups[placed] = next.lookup;
    known |= (uint64_t)1 << next.lookup->index;
  }
  return mv_ok(status);
}
