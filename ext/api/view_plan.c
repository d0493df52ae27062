/* A plan is the flags below and a line of text:
 *
 *   plan = hex(colUsed) hint*
 *   hint = " " column " " comparison " " is a list " " length " " collation
 *
 * xFilter's values are the window's arguments that are given, and then one for each hint. */
#include "api/view_table.h"

#include <stdlib.h>

enum {
  GIVEN_ARGUMENTS = (1 << MV_WINDOW_ARGUMENTS) - 1, /* a bit for each */
  MISUSED = 1 << MV_WINDOW_ARGUMENTS,
};

enum { MOST_HINTS = 12 };

static bool is_limit(const struct sqlite3_index_constraint *constraint) {
  return constraint->op == SQLITE_INDEX_CONSTRAINT_LIMIT ||
         constraint->op == SQLITE_INDEX_CONSTRAINT_OFFSET;
}

/* Misuse is raised in xFilter, because plans are also asked for that are then thrown away. */
static int plan_arguments(sqlite3_index_info *plan, int *passed) {
  int wanted = 0;
  for (int argument = 0; argument < MV_WINDOW_ARGUMENTS; argument++) {
    for (int i = 0; i < plan->nConstraint; i++) {
      const struct sqlite3_index_constraint *constraint = &plan->aConstraint[i];
      if (constraint->iColumn != argument || is_limit(constraint))
        continue;
      if (constraint->op != SQLITE_INDEX_CONSTRAINT_EQ &&
          constraint->op != SQLITE_INDEX_CONSTRAINT_IS) {
        plan->idxNum |= MISUSED;
        continue;
      }
      wanted |= 1 << argument;
      if (constraint->usable && !(plan->idxNum >> argument & 1)) {
        plan->idxNum |= 1 << argument;
        plan->aConstraintUsage[i].argvIndex = ++*passed;
        plan->aConstraintUsage[i].omit = 1;
      }
    }
  }
  return wanted == (plan->idxNum & GIVEN_ARGUMENTS) ? SQLITE_OK : SQLITE_CONSTRAINT;
}

static int comparison_of(int operator) {
  switch (operator) {
  case SQLITE_INDEX_CONSTRAINT_EQ:
    return MV_EQUAL;
  case SQLITE_INDEX_CONSTRAINT_LT:
    return MV_LESS;
  case SQLITE_INDEX_CONSTRAINT_LE:
    return MV_LESS_OR_EQUAL;
  case SQLITE_INDEX_CONSTRAINT_GT:
    return MV_GREATER;
  case SQLITE_INDEX_CONSTRAINT_GE:
    return MV_GREATER_OR_EQUAL;
  case SQLITE_INDEX_CONSTRAINT_ISNULL:
    return MV_IS_NULL;
  case SQLITE_INDEX_CONSTRAINT_ISNOTNULL:
    return MV_IS_NOT_NULL;
  default:
    return -1;
  }
}

/* Where a column stands in the order of the rows: 0 for the bucket, and then the keys. */
static int place_of(const mv_view_table *table, int column) {
  if (column < MV_WINDOW_ARGUMENTS || !table->order)
    return -1;
  return column < table->first_output ? 0 : table->order[column - table->first_output];
}

static int plan_hints(const mv_view_table *table, sqlite3_index_info *plan, int passed,
                      mv_buffer *text) {
  int hints = 0;
  for (int i = 0; i < plan->nConstraint && hints < MOST_HINTS; i++) {
    const struct sqlite3_index_constraint *constraint = &plan->aConstraint[i];
    int comparison = comparison_of(constraint->op);
    if (!constraint->usable || comparison < 0 || place_of(table, constraint->iColumn) < 0)
      continue;
    const char *collation = sqlite3_vtab_collation(plan, i);
    mv_put_format(text, " %d %d %d %d %s", constraint->iColumn, comparison,
                  sqlite3_vtab_in(plan, i, 1), (int)strlen(collation), collation);
    plan->aConstraintUsage[i].argvIndex = passed + ++hints;
  }
  return hints;
}

/* Rows come by bucket and then by key, unless the definition orders them itself. */
static bool is_in_order(const mv_view_table *table, const sqlite3_index_info *plan) {
  int first = table->buckets_always || plan->idxNum >> MV_WINDOW_GRAIN & 1 ? 0 : 1;
  for (int i = 0; i < plan->nOrderBy; i++) {
    if (plan->aOrderBy[i].desc || place_of(table, plan->aOrderBy[i].iColumn) != first + i)
      return false;
  }
  return table->sorted;
}

int mv_view_best_index(sqlite3_vtab *base, sqlite3_index_info *plan) {
  const mv_view_table *table = (const mv_view_table *)base;
  int passed = 0;
  int code = plan_arguments(plan, &passed);
  if (code != SQLITE_OK)
    return code;
  mv_buffer text = {};
  mv_put_format(&text, "%llx", plan->colUsed);
  int hints = plan_hints(table, plan, passed, &text);
  mv_put_byte(&text, 0);
  plan->idxStr = (char *)text.data;
  plan->needToFreeIdxStr = 1;
  plan->orderByConsumed = is_in_order(table, plan);
  /* Hints save less than half, so one scan always beats a scan for each side of an OR. But if the
   * arguments are only to be had from the sides of an OR, that is the way. */
  bool lacks_arguments = plan->colUsed & GIVEN_ARGUMENTS & ~(sqlite3_uint64)plan->idxNum;
  if (lacks_arguments && !passed)
    plan->idxNum |= MISUSED;
  plan->estimatedCost = (lacks_arguments ? 1e12 : 1e5) * (hints ? 0.7 : 1);
  plan->estimatedRows = hints ? 70 : 100;
  return text.failed ? SQLITE_NOMEM : SQLITE_OK;
}

static mv_value kept_value(sqlite3_value *source, mv_arena *arena, mv_status *status) {
  mv_value value;
  if (mv_value_read(source, &value))
    return mv_value_keep(value, arena, status);
  mv_fail_memory(status);
  return (mv_value){};
}

static void read_values(mv_hint *hint, bool list, sqlite3_value *source, mv_arena *arena,
                        mv_status *status) {
  MV_LIST(mv_value) values = {};
  sqlite3_value *item = source;
  int code = list ? sqlite3_vtab_in_first(source, &item) : SQLITE_OK;
  for (; code == SQLITE_OK && item;
       code = list ? sqlite3_vtab_in_next(source, &item) : SQLITE_DONE) {
    mv_value value = kept_value(item, arena, status);
    (void)MV_ARENA_PUSH(arena, values, value, status);
  }
  if (code != SQLITE_OK && code != SQLITE_DONE)
    mv_fail_code(status, code, "%s", sqlite3_errstr(code));
  hint->values = values.items;
  hint->value_count = values.count;
}

bool mv_view_plan_read(const mv_view_table *table, int flags, const char *plan,
                       sqlite3_value **argv, mv_request *request, mv_arena *arena,
                       mv_status *status) {
  enum { MOST_LISTED = 256 }; /* a longer list is SQLite's to search */
  if (flags & MISUSED)
    return mv_fail(status,
                   "window_from, window_to, window_grain and window_fill are arguments, and take "
                   "only =; write SELECT * FROM %s(from, to [, grain [, fill]])",
                   table->name);
  char *at;
  uint64_t used = strtoull(plan, &at, 16);
  *request = (mv_request){.uses_bucket = table->first_output > MV_BUCKET && used >> MV_BUCKET & 1,
                          .outputs_used = used >> table->first_output};
  if (used >> 63)
    request->outputs_used |= UINT64_MAX << (63 - table->first_output);
  for (int i = 0; i < MV_WINDOW_ARGUMENTS; i++) {
    if (flags >> i & 1)
      request->arguments[i] = kept_value(*argv++, arena, status);
  }
  mv_hint *hints = *at ? MV_NEW(arena, mv_hint, MOST_HINTS, status) : nullptr;
  request->hints = hints;
  while (hints && *at) {
    mv_hint *hint = &hints[request->hint_count];
    hint->output = (int)strtol(at, &at, 10) - table->first_output;
    hint->comparison = (mv_comparison)strtol(at, &at, 10);
    bool list = strtol(at, &at, 10);
    size_t length = strtoul(at, &at, 10);
    hint->collation = mv_arena_copy(arena, at + 1, length, status);
    at += 1 + length;
    read_values(hint, list, *argv++, arena, status);
    request->hint_count += hint->value_count <= MOST_LISTED;
  }
  return mv_ok(status);
}
