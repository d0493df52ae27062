/* The order in which SQLite would give a SELECT's groups, which also decides ties in ORDER BY. It
 * sorts them by the GROUP BY terms, unless an index brings the rows of each group together. */
#include "engine/rewrite_job.h"

static bool is_in_index(const mv_expr *term, const mv_from *base) {
  term = mv_skip_collate(term);
  bool column = term->kind == MV_EXPR_COLUMN;
  const mv_table *table = column ? term->source->table : base->table;
  if (!table || table->kind != MV_TABLE_ORDINARY)
    return false;
  for (const mv_index *index = table->indexes; index < table->indexes + table->index_count;
       index++) {
    for (int i = 0; i < index->term_count; i++) {
      if (index->terms[i].column == (column ? term->column : -1))
        return true;
    }
  }
  return column && term->column == table->rowid_column;
}

static bool is_in_order_by(const mv_core *core, const mv_expr *term) {
  const mv_orders *orders = &core->select->order_by;
  for (size_t i = 0; mv_only_core(core->select) && i < orders->count; i++) {
    if (mv_expr_equal(orders->items[i].expr, term))
      return true;
  }
  return false;
}

static bool may_follow_index(const mv_needs *needs) {
  const mv_core *core = needs->shape->core;
  bool indexed = false, ordered = !mv_has_window(core);
  for (size_t i = 0; i < core->group_by.count; i++) {
    indexed |= is_in_index(core->group_by.items[i], needs->base);
    ordered &= is_in_order_by(core, core->group_by.items[i]);
  }
  return indexed && !ordered;
}

/* The outer loop of the SELECT by itself, as EXPLAIN QUERY PLAN words it. NULL if it sorts its
 * groups, or cannot stand alone. */
static const char *unsorted_loop(const mv_rewrite_job *job, const mv_core *written) {
  const mv_planner *planner = &job->planner;
  sqlite3 *handle = job->rewriter->connection->handle;
  const char *sql = mv_arena_printf(
      planner->arena, planner->status, "EXPLAIN QUERY PLAN %.*s",
      MV_SPAN(mv_only_core(written->select) ? written->select->span : written->span));
  enum { PARENT = 1, DETAIL = 3 };
  mv_statement plan = {.status = planner->status};
  if (sql && sqlite3_prepare_v2(handle, sql, -1, &plan.handle, NULL) == SQLITE_NOMEM)
    mv_fail_memory(planner->status);
  const char *loop = NULL;
  bool sorts = false;
  while (plan.handle && mv_step(&plan)) {
    const char *detail = mv_column_string(&plan, DETAIL, planner->arena);
    if (detail && !loop && !mv_column_integer(&plan, PARENT) &&
        (!strncmp(detail, "SCAN ", 5) || !strncmp(detail, "SEARCH ", 7)))
      loop = detail;
    sorts |= detail && strstr(detail, "B-TREE FOR GROUP BY") &&
             (!mv_column_integer(&plan, PARENT) || mv_has_window(written));
  }
  mv_finish(&plan);
  return sorts ? NULL : loop ? loop : "";
}

static bool names_index(const char *loop, const mv_index *index, const mv_table *table) {
  const char *name = strstr(loop, " INDEX ");
  if (!name)
    return index->primary && table->without_rowid;
  name += strlen(" INDEX ");
  size_t size = strlen(index->name);
  return !strncmp(name, index->name, size) && (!name[size] || name[size] == ' ');
}

/* Moves the terms that an index holds to the front, in its order. */
static void follow_index(const mv_rewrite_job *job, const mv_from *source, const mv_index *index,
                         mv_orders *groups) {
  mv_statement terms =
      mv_prepare(job->rewriter->connection->database, job->planner.status,
                 "PRAGMA \"%w\".index_xinfo(%Q)", source->table->schema, index->name);
  enum { COLUMN = 1, DESCENDS = 3, EXPRESSION = -2 };
  for (size_t placed = 0; mv_step(&terms);) {
    int64_t column = mv_column_integer(&terms, COLUMN);
    for (size_t i = placed; i < groups->count; i++) {
      mv_order found = {groups->items[i].expr, mv_column_integer(&terms, DESCENDS),
                        MV_NULLS_DEFAULT};
      const mv_expr *term = mv_skip_collate(found.expr);
      if (term->kind == MV_EXPR_COLUMN ? term->source == source && term->column == column
                                       : column == EXPRESSION) {
        groups->items[i] = groups->items[placed];
        groups->items[placed++] = found;
        break;
      }
    }
  }
  mv_finish(&terms);
}

bool mv_order_groups(mv_rewrite_job *job, mv_routing *routing) {
  const mv_needs *needs = routing->match->needs;
  const mv_core *core = needs->shape->core;
  const char *loop = may_follow_index(needs) ? unsorted_loop(job, needs->shape->written) : NULL;
  routing->indexed = loop != NULL;
  /* With as many terms in ORDER BY, the sort takes on their directions. */
  const mv_orders *orders = &core->select->order_by;
  bool directed = !loop && mv_only_core(core->select) && orders->count == core->group_by.count;
  for (size_t i = 0; i < core->group_by.count; i++) {
    mv_order term = {core->group_by.items[i], directed && orders->items[i].descending,
                     MV_NULLS_DEFAULT};
    (void)MV_PLAN_PUSH(&job->planner, routing->groups, term);
  }
  for (size_t i = 0; loop && i < core->sources.count; i++) {
    const mv_table *table = core->sources.items[i]->table;
    for (int j = 0; table && table->kind == MV_TABLE_ORDINARY && j < table->index_count; j++) {
      if (names_index(loop, &table->indexes[j], table))
        follow_index(job, core->sources.items[i], &table->indexes[j], &routing->groups);
    }
  }
  for (size_t i = 0; loop && !routing->match->direct && i < routing->groups.count; i++) {
    if (routing->groups.items[i].descending)
      return false;
  }
  return mv_ok(job->planner.status);
}
