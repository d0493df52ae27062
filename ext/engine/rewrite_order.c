/* The order in which SQLite would give a SELECT's groups, which also decides ties in ORDER BY. It
 * sorts them by the GROUP BY terms, unless an index brings the rows of each group together. */
#include "engine/rewrite_job.h"

static bool is_in_index(const mv_expr *term, const mv_from *base) {
  term = mv_skip_collate(term);
  bool column = term->kind == MV_EXPR_COLUMN;
  const mv_table *table = column ? term->source->table : base->table;
  if (!table || table->kind != MV_TABLE_ORDINARY)
    return false;
  for (const mv_index *index = table->indexes; index && index < table->indexes + table->index_count;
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

/* What EXPLAIN QUERY PLAN says of a SELECT by itself. */
typedef struct query_plan {
  const char *loop; /* the outer one; NULL if the SELECT cannot stand alone */
  bool sorts_groups, uses_index;
} query_plan;

static query_plan plan_of(const mv_rewrite_job *job, const mv_core *written) {
  const mv_planner *planner = &job->planner;
  const char *sql = mv_arena_printf(
      planner->arena, planner->status, "EXPLAIN QUERY PLAN %.*s",
      MV_SPAN(mv_only_core(written->select) ? written->select->span : written->span));
  enum { PARENT = 1, DETAIL = 3 };
  mv_statement lines = {.status = planner->status};
  if (sql && sqlite3_prepare_v2(job->rewriter->connection->handle, sql, -1, &lines.handle,
                                nullptr) == SQLITE_NOMEM)
    mv_fail_memory(planner->status);
  query_plan plan = {};
  /* Window functions move the rest of a SELECT into a subquery. */
  bool nested = mv_has_window(written);
  for (const char *line; lines.handle && mv_step(&lines) &&
                         (line = mv_column_string(&lines, DETAIL, planner->arena));) {
    bool own = nested || !mv_column_integer(&lines, PARENT);
    if (own && !plan.loop && (!strncmp(line, "SCAN ", 5) || !strncmp(line, "SEARCH ", 7)))
      plan.loop = line;
    plan.sorts_groups |= own && strstr(line, "B-TREE FOR GROUP BY");
    plan.uses_index |= strstr(line, "INDEX") != nullptr;
  }
  mv_finish(&lines);
  return plan;
}

/* A route gives single rows in the order of the table. */
static bool keeps_row_order(const mv_rewrite_job *job, const mv_match *match) {
  const mv_table *table = match->needs->base->table;
  const mv_core *core = match->needs->shape->core;
  bool ordered = !mv_has_window(core) && !core->distinct;
  for (size_t i = 0; i < match->identity; i++)
    ordered &= is_in_order_by(core, match->fields.items[i]);
  if (ordered || table->index_count == table->without_rowid)
    return true;
  query_plan plan = plan_of(job, core);
  return plan.loop && !plan.uses_index;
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
  if (needs->shape->kind == MV_SHAPE_ROWS)
    return keeps_row_order(job, routing->match);
  query_plan plan = may_follow_index(needs) ? plan_of(job, needs->shape->written) : (query_plan){};
  const char *loop = plan.sorts_groups ? nullptr : plan.loop;
  routing->indexed = loop != nullptr;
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
