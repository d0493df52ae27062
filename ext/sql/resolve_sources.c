/* What each source of a FROM is, and which columns it has. */
#include "sql/expr.h"
#include "sql/parse.h"
#include "sql/resolver.h"
#include "sql/typing.h"

static bool add_column(mv_resolver *resolver, mv_from *source, mv_source_column column) {
  return MV_ARENA_PUSH(resolver->arena, source->columns, column, resolver->status);
}

static bool is_taken(const mv_name_list *taken, const char *name) {
  for (size_t i = 0; i < taken->count; i++)
    if (mv_same_name(taken->items[i], name))
      return true;
  return false;
}

/* The size of the name without a ":N" at its end. */
static size_t stem_size(const char *name) {
  const char *colon = strrchr(name, ':');
  bool numbered = colon && !colon[1 + strspn(colon + 1, "0123456789")];
  return numbered ? (size_t)(colon - name) : strlen(name);
}

const char *mv_unique_name(mv_name_list *taken, const char *name, mv_arena *arena,
                           mv_status *status) {
  /* SQLite counts up to here and then picks at random; the column's place saves a search. */
  enum { COUNTED = 4 };
  int stem = (int)stem_size(name);
  for (int count = 1; name && is_taken(taken, name); count++)
    name = mv_arena_printf(arena, status, "%.*s:%d", stem, name,
                           count > COUNTED ? count + (int)taken->count : count);
  return name && MV_ARENA_PUSH(arena, *taken, name, status) ? name : nullptr;
}

/* Seen from outside, a column keeps its name under COLLATE. */
static const char *inner_name(const mv_result *result) {
  const mv_expr *expr = mv_skip_collate(result->expr);
  return !result->alias && expr->kind == MV_EXPR_COLUMN ? expr->text : result->name;
}

static bool add_select_columns(mv_resolver *resolver, mv_from *source, const mv_name_list *listed) {
  const mv_core *first = source->select->cores.items[0];
  size_t count = listed->count ? listed->count : first->results.count;
  source->opaque = first->opaque && !listed->count;
  if (!first->opaque && count != first->results.count)
    return mv_fail(resolver->status, "%s has %d values for %d columns", source->name,
                   (int)first->results.count, (int)count);
  if (!mv_resolver_charge(resolver, count * (count + MV_WORK_PER_NODE)))
    return false;
  mv_name_list taken = {};
  for (size_t i = 0; i < count; i++) {
    mv_source_column column = {.typing = {MV_AFFINITY_BLOB, "BINARY", MV_COLLATION_COLUMN}};
    if (!first->opaque || !listed->count)
      column.typing = mv_expr_typing(first->results.items[i].expr);
    column.typing.origin = MV_COLLATION_COLUMN;
    const char *name = listed->count ? listed->items[i] : inner_name(&first->results.items[i]);
    if (mv_same_name(name, "true") || mv_same_name(name, "false"))
      name = mv_arena_printf(resolver->arena, resolver->status, "column%d", (int)i + 1);
    column.name = name ? mv_unique_name(&taken, name, resolver->arena, resolver->status) : nullptr;
    if (!column.name || !add_column(resolver, source, column))
      return false;
  }
  return true;
}

static bool add_table_columns(mv_resolver *resolver, mv_from *source) {
  const mv_table *table = source->table;
  size_t count = (size_t)table->column_count;
  source->columns.items = MV_NEW(resolver->arena, mv_source_column, count, resolver->status);
  if (!mv_resolver_charge(resolver, count * MV_WORK_PER_NODE / 4))
    return false;
  source->columns.count = source->columns.capacity = count;
  for (int i = 0; i < table->column_count; i++) {
    const mv_column *column = &table->columns[i];
    mv_typing typing = {column->affinity, column->collation, MV_COLLATION_COLUMN};
    if (i == table->rowid_column)
      typing = (mv_typing){MV_AFFINITY_INTEGER, "BINARY", MV_COLLATION_DEFAULT};
    source->columns.items[i] = (mv_source_column){column->name, typing, false};
  }
  return true;
}

/* The table-valued functions whose columns are known. The hidden ones come after "". */
static const char *const *function_columns(const char *name) {
  static const char *const json[] = {"key",     "value", "type", "atom", "id",   "parent",
                                     "fullkey", "path",  "",     "json", "root", nullptr};
  static const char *const series[] = {"value", "", "start", "stop", "step", nullptr};
  if (mv_same_name(name, "json_each") || mv_same_name(name, "json_tree") ||
      mv_same_name(name, "jsonb_each") || mv_same_name(name, "jsonb_tree"))
    return json;
  return mv_same_name(name, "generate_series") ? series : nullptr;
}

static bool resolve_function(mv_resolver *resolver, mv_from *source, const char *schema) {
  const char *const *names = function_columns(source->name);
  if (!names && !source->arguments.count)
    return mv_fail(resolver->status, "no such table: %s%s%s", schema, schema ? "." : "",
                   source->name);
  source->kind = MV_SOURCE_FUNCTION;
  source->opaque = !names;
  mv_source_column column = {.typing = {MV_AFFINITY_BLOB, "BINARY", MV_COLLATION_COLUMN}};
  for (; names && *names; names++) {
    column.name = *names;
    if (!**names)
      column.hidden = true;
    else if (!add_column(resolver, source, column))
      return false;
  }
  return true;
}

/* A view sees no CTE and no column of the statement, and only its own schema unless that is temp.
 */
static bool resolve_view(mv_resolver *resolver, mv_from *source) {
  const mv_table *table = source->table;
  if (!mv_resolver_charge(resolver, strlen(table->sql) * MV_WORK_PER_NODE / 8))
    return false;
  const mv_cte *view = mv_parse_view(table->sql, resolver->arena, resolver->status);
  if (!view) {
    mv_status_prefix(resolver->status, table->name);
    return false;
  }
  source->kind = MV_SOURCE_VIEW;
  source->select = view->select;

  mv_resolution resolution = resolver->resolution;
  const mv_with *with = resolver->with;
  const mv_from *around = resolver->view;
  resolver->resolution =
      (mv_resolution){.catalog = resolution.catalog,
                      .schema = mv_same_name(table->schema, "temp") ? nullptr : table->schema};
  resolver->with = nullptr;
  resolver->view = source;
  bool resolved = mv_resolve_select(resolver, view->select, nullptr);
  resolver->resolution = resolution;
  resolver->with = with;
  resolver->view = around;
  return resolved && add_select_columns(resolver, source, &view->columns);
}

static bool resolve_table(mv_resolver *resolver, mv_from *source) {
  const mv_resolution *resolution = &resolver->resolution;
  mv_catalog *catalog = resolution->catalog;
  const char *schema =
      source->schema && !resolution->ignores_schemas ? source->schema : resolution->schema;
  source->table = catalog->table(catalog, schema, source->name, resolver->status);
  if (!source->table && mv_ok(resolver->status) && resolution->renames &&
      mv_same_name(resolution->renames->table.written, source->name))
    source->table =
        catalog->table(catalog, schema, resolution->renames->table.current, resolver->status);
  if (!source->table)
    return mv_ok(resolver->status) && resolve_function(resolver, source, schema);
  if (source->table->kind == MV_TABLE_VIEW)
    return resolve_view(resolver, source);
  source->opaque = source->table->kind == MV_TABLE_VIRTUAL;
  return source->opaque || add_table_columns(resolver, source);
}

/* Whether the first arm of a select is resolved as far as the names of its results. */
static bool has_named_results(const mv_select *select) {
  const mv_core *first = select->cores.items[0];
  return first->results.count && first->results.items[first->results.count - 1].name;
}

static bool read_cte(mv_resolver *resolver, mv_from *source, const mv_with *with, size_t index) {
  mv_cte *cte = with->select->ctes.items[index];
  if (with->states[index] == MV_CTE_OPEN) {
    if (!has_named_results(cte->select))
      return mv_fail(resolver->status, "circular reference: %s", cte->name);
    cte->recursive = true;
  }
  source->kind = MV_SOURCE_CTE;
  source->cte = cte;
  source->select = cte->select;
  return mv_resolve_cte(resolver, with, index) &&
         add_select_columns(resolver, source, &cte->columns);
}

static bool resolve_source(mv_resolver *resolver, mv_from *source, const mv_scope *outer) {
  if (source->select)
    return mv_resolve_select(resolver, source->select, outer) &&
           add_select_columns(resolver, source, &(mv_name_list){});
  for (const mv_with *with = resolver->with; with && !source->schema; with = with->outer) {
    if (!mv_resolver_charge(resolver, with->select->ctes.count))
      return false;
    for (size_t i = 0; i < with->select->ctes.count; i++)
      if (mv_same_name(with->select->ctes.items[i]->name, source->name))
        return read_cte(resolver, source, with, i);
  }
  return resolve_table(resolver, source);
}

bool mv_source_shares(const mv_from *source, const char *name) {
  return is_taken(&source->shared, name);
}

/* The column of that name in the first of these sources that has it, or may have it. */
static mv_expr *find_joined(mv_resolver *resolver, mv_from *const *sources, int count,
                            const char *name) {
  const mv_from *opaque = nullptr;
  for (int i = 0, column; i < count; i++) {
    if (!mv_resolver_charge(resolver, sources[i]->columns.count))
      return nullptr;
    if (mv_source_find(sources[i], name, resolver->resolution.renames, &column) && column >= 0)
      return mv_expr_make_column(sources[i], column, resolver->arena, resolver->status);
    if (sources[i]->opaque && !opaque)
      opaque = sources[i];
  }
  mv_expr *unknown =
      opaque ? mv_expr_make_column(opaque, MV_COLUMN_UNKNOWN, resolver->arena, resolver->status)
             : nullptr;
  if (unknown)
    unknown->text = name;
  return unknown;
}

static bool find_natural_columns(mv_resolver *resolver, const mv_core *core, mv_from *source) {
  for (int i = 0; i <= source->index; i++)
    if (core->sources.items[i]->opaque)
      return mv_fail(resolver->status, "a NATURAL JOIN has a virtual table; write USING instead");
  for (size_t i = 0; i < source->columns.count; i++) {
    const mv_source_column *column = &source->columns.items[i];
    if (!column->hidden && find_joined(resolver, core->sources.items, source->index, column->name))
      (void)MV_ARENA_PUSH(resolver->arena, source->shared, column->name, resolver->status);
  }
  return mv_ok(resolver->status);
}

static bool join_shared_columns(mv_resolver *resolver, const mv_core *core, mv_from *source) {
  if (source->natural && !find_natural_columns(resolver, core, source))
    return false;
  mv_arena *arena = resolver->arena;
  for (size_t i = 0; i < source->shared.count; i++) {
    const char *name = source->shared.items[i];
    mv_expr *left = find_joined(resolver, core->sources.items, source->index, name);
    mv_expr *right = find_joined(resolver, &source, 1, name);
    if (!left || !right)
      return mv_fail(resolver->status, "cannot join using column %s: it is not in both tables",
                     name);
    left->text = right->text = name;
    mv_expr *equal = mv_expr_make(MV_EXPR_EQUAL, left, right, arena, resolver->status);
    source->on = i ? mv_expr_make(MV_EXPR_AND, source->on, equal, arena, resolver->status) : equal;
  }
  return mv_ok(resolver->status);
}

bool mv_resolve_sources(mv_resolver *resolver, mv_core *core, const mv_scope *outer) {
  for (size_t i = 0; i < core->sources.count; i++) {
    mv_from *source = core->sources.items[i];
    source->core = core;
    source->index = (int)i;
    if (!resolve_source(resolver, source, outer) || !join_shared_columns(resolver, core, source))
      return false;
  }
  return true;
}
