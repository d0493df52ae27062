/* The names inside expressions: columns, stars, aliases and ordinals. */
#include "sql/expr.h"
#include "sql/resolver.h"
#include "sql/typing.h"

static bool find_declared(const mv_from *source, const char *name, int *column) {
  for (size_t i = 0; i < source->columns.count; i++) {
    if (mv_same_name(source->columns.items[i].name, name)) {
      *column = (int)i;
      return true;
    }
  }
  return false;
}

static bool find_renamed(const mv_from *source, const char *name, const mv_renames *renames,
                         int *column) {
  if (!renames || !source->table || !mv_same_name(renames->table.written, source->name))
    return false;
  for (int i = 0; i < renames->column_count; i++)
    if (mv_same_name(renames->columns[i].written, name))
      return find_declared(source, renames->columns[i].current, column);
  return false;
}

static bool find_rowid(const mv_from *source, const char *name, int *column) {
  const mv_table *table = source->table;
  if (!table || table->kind != MV_TABLE_ORDINARY || table->without_rowid ||
      !(mv_same_name(name, "rowid") || mv_same_name(name, "oid") || mv_same_name(name, "_rowid_")))
    return false;
  *column = table->rowid_column >= 0 ? table->rowid_column : MV_COLUMN_ROWID;
  return true;
}

bool mv_source_find(const mv_from *source, const char *name, const mv_renames *renames,
                    int *column) {
  return find_declared(source, name, column) || find_renamed(source, name, renames, column) ||
         find_rowid(source, name, column);
}

/* The columns that a name could be, within one FROM. */
typedef struct match {
  int count;
  const mv_from *source;
  int column;
} match;

typedef struct matches {
  match declared, rowid;
  const mv_from *opaque; /* the first one that might have it */
} matches;

static void note_match(match *found, const mv_from *source, int column) {
  *found = (match){found->count + 1, source, column};
}

static bool is_named(const mv_resolver *resolver, const mv_from *source, const mv_expr *name) {
  if (name->table && !mv_same_name(mv_source_label(source), name->table))
    return false;
  return !name->schema || resolver->resolution.ignores_schemas ||
         (source->table && mv_same_name(source->table->schema, name->schema));
}

static void match_sources(mv_resolver *resolver, const mv_core *core, const mv_expr *name,
                          matches *found) {
  for (size_t i = 0; i < core->sources.count; i++) {
    const mv_from *source = core->sources.items[i];
    bool named = is_named(resolver, source, name);
    if (found->declared.count && mv_source_shares(source, name->text) && named) {
      if (source->join != MV_JOIN_RIGHT)
        continue;
      found->declared.count = 0;
    }
    mv_resolver_charge(resolver, source->columns.count + source->shared.count);
    int column;
    if (source->kind == MV_SOURCE_JOIN && !(name->table && named))
      match_sources(resolver, source->select->cores.items[0], name, found);
    else if (!named)
      continue;
    else if (find_declared(source, name->text, &column) ||
             find_renamed(source, name->text, resolver->resolution.renames, &column))
      note_match(&found->declared, source, column);
    else if (find_rowid(source, name->text, &column))
      note_match(&found->rowid, source, column);
    else if (source->opaque && !found->opaque)
      found->opaque = source;
  }
}

static const mv_expr *find_alias(mv_resolver *resolver, const mv_core *core, const mv_expr *name) {
  mv_resolver_charge(resolver, core->results.count);
  for (size_t i = 0; i < core->results.count && !name->table; i++)
    if (mv_same_name(core->results.items[i].alias, name->text))
      return core->results.items[i].expr;
  return nullptr;
}

static mv_walk charge_node(void *resolver, mv_expr *) {
  return mv_resolver_charge(resolver, MV_WORK_PER_NODE) ? MV_WALK_ON : MV_WALK_STOP;
}

static bool become_result(mv_resolver *resolver, mv_expr *expr, const mv_expr *result) {
  *expr = *result;
  expr->copied = true;
  return mv_walk_expr(expr, charge_node, resolver);
}

static bool fail_name(mv_resolver *resolver, const char *problem, const mv_expr *name) {
  return mv_fail(resolver->status, "%s: %s%s%s", problem, name->table, name->table ? "." : "",
                 name->text);
}

static bool is_boolean(const mv_expr *name) {
  return !name->table && !name->quoted &&
         (mv_same_name(name->text, "true") || mv_same_name(name->text, "false"));
}

/* A lone table's columns are listed, as an imported header may have spaces or another separator. */
static bool fail_unknown(mv_resolver *resolver, const mv_core *core, const mv_expr *name) {
  enum { MOST_SHOWN = 12 };
  const mv_from *source = core && core->sources.count == 1 ? core->sources.items[0] : nullptr;
  if (!source || !source->table || name->table)
    return fail_name(resolver, "no such column", name);
  mv_buffer names = {};
  for (size_t i = 0; i < source->columns.count && i < MOST_SHOWN; i++)
    mv_put_format(&names, "%s\"%!.60w\"", i ? ", " : "", source->columns.items[i].name);
  mv_fail(resolver->status, "no such column: %s; %s has %s%s", name->text, source->table->name,
          mv_buffer_text(&names, resolver->status),
          source->columns.count > MOST_SHOWN ? " and more" : "");
  mv_buffer_free(&names);
  return false;
}

static bool resolve_unmatched(mv_resolver *resolver, const mv_core *core, mv_expr *name) {
  if (is_boolean(name)) {
    name->kind = MV_EXPR_BOOLEAN;
    name->number = mv_same_name(name->text, "true");
    name->text = nullptr;
  } else if (name->number) {
    name->kind = MV_EXPR_STRING;
    name->number = 0;
  } else {
    return fail_unknown(resolver, core, name);
  }
  return true;
}

static bool resolve_name(mv_resolver *resolver, const mv_scope *scope, mv_expr *name) {
  const mv_core *nearest = scope ? scope->core : nullptr;
  const mv_from *opaque = nullptr;
  int opaque_level = 0;
  for (; scope && scope->core && mv_ok(resolver->status); scope = scope->outer) {
    const mv_core *core = scope->core;
    matches found = {};
    match_sources(resolver, core, name, &found);
    match best = found.declared.count || found.rowid.count != 1 ? found.declared : found.rowid;
    const mv_expr *alias =
        !best.count && scope->sees_aliases ? find_alias(resolver, core, name) : nullptr;
    if (!best.count && !opaque && found.opaque && !is_boolean(name)) {
      opaque = found.opaque;
      opaque_level = scope->level;
    }
    if (!best.count && !alias)
      continue;
    if (best.count > 1 || opaque)
      return fail_name(resolver, "ambiguous column name", name);
    mv_resolver_reach_out(resolver, scope->level);
    if (alias)
      return become_result(resolver, name, alias);
    name->source = best.source;
    name->column = best.column;
    return mv_ok(resolver->status);
  }
  if (!opaque)
    return mv_ok(resolver->status) && resolve_unmatched(resolver, nearest, name);
  mv_resolver_reach_out(resolver, opaque_level);
  name->source = opaque;
  name->column = MV_COLUMN_UNKNOWN;
  return mv_ok(resolver->status);
}

/* SQLite decides which nodes hold a COLLATE before it replaces aliases, so the collation of an
 * alias does not rise through the text that is made from it. No SQL without the alias does that. */
static bool check_collated_aliases(mv_resolver *resolver, const mv_expr *expr) {
  if (expr->kind != MV_EXPR_CALL && expr->kind != MV_EXPR_CONCAT && expr->kind != MV_EXPR_CASE &&
      expr->kind != MV_EXPR_CAST && expr->kind != MV_EXPR_PLUS)
    return true;
  for (size_t i = 0; i < expr->operands.count && !expr->infix; i++) {
    const mv_expr *operand = mv_operand(expr, i);
    if (operand->copied && mv_expr_typing(operand).origin == MV_COLLATION_EXPLICIT)
      return mv_fail(resolver->status,
                     "%.*s uses the alias of a column with COLLATE; write that column's "
                     "expression there instead",
                     MV_SPAN(expr->span));
  }
  return true;
}

static bool fail_height(mv_resolver *resolver) {
  return mv_fail(resolver->status,
                 "the SELECT has more than %d operators above each other in one expression; "
                 "simplify it",
                 MV_MAX_HEIGHT);
}

typedef struct descent {
  mv_resolver *resolver;
  const mv_scope *scope;
} descent;

static mv_walk resolve_child(void *context, mv_expr *child) {
  const descent *down = context;
  return mv_resolve_expr(down->resolver, down->scope, child) ? MV_WALK_SKIP : MV_WALK_STOP;
}

bool mv_resolve_window(mv_resolver *resolver, const mv_scope *scope, const mv_over *window) {
  return mv_walk_window(window, resolve_child, &(descent){resolver, scope});
}

bool mv_resolve_expr(mv_resolver *resolver, const mv_scope *scope, mv_expr *expr) {
  if (!expr || expr->source)
    return true;
  if (expr->kind == MV_EXPR_COLUMN)
    return resolve_name(resolver, scope, expr);
  if (resolver->depth == MV_MAX_HEIGHT)
    return fail_height(resolver);
  resolver->depth++;
  bool resolved = mv_walk_children(expr, resolve_child, &(descent){resolver, scope}) &&
                  (!expr->select || mv_resolve_select(resolver, expr->select, scope));
  resolver->depth--;
  if (!resolved)
    return false;
  expr->height = mv_expr_measure_height(expr);
  return expr->height <= MV_MAX_HEIGHT ? check_collated_aliases(resolver, expr)
                                       : fail_height(resolver);
}

/* SQLite takes only a 32-bit integer for an ordinal. */
static bool read_ordinal(const mv_expr *expr, int64_t *ordinal) {
  mv_value value;
  if (!mv_expr_literal(expr, &value) || value.type != MV_INTEGER || value.integer < -INT32_MAX ||
      value.integer > INT32_MAX)
    return false;
  *ordinal = value.integer;
  return true;
}

bool mv_resolve_term(mv_resolver *resolver, const mv_scope *scope, mv_expr *term,
                     bool alias_first) {
  const mv_core *core = scope->core;
  mv_expr *inner = (mv_expr *)mv_skip_collate(term);
  const mv_expr *result =
      alias_first && inner->kind == MV_EXPR_COLUMN ? find_alias(resolver, core, inner) : nullptr;
  int64_t ordinal;
  if (read_ordinal(inner, &ordinal)) {
    if (core->opaque)
      return mv_fail(resolver->status, "a column number follows a * over a virtual table");
    if (ordinal < 1 || ordinal > (int64_t)core->results.count)
      return mv_fail(resolver->status, "%s BY %lld is out of range: use a number from 1 to %d",
                     alias_first ? "ORDER" : "GROUP", (long long)ordinal, (int)core->results.count);
    result = core->results.items[ordinal - 1].expr;
  }
  return result ? become_result(resolver, inner, result) : mv_resolve_expr(resolver, scope, term);
}

static bool add_star_columns(mv_resolver *resolver, mv_core *core, const mv_core *from,
                             const mv_result *star, bool *matched) {
  for (size_t i = 0; i < from->sources.count; i++) {
    const mv_from *source = from->sources.items[i];
    if (star->table && !mv_same_name(star->table, mv_source_label(source))) {
      if (source->kind == MV_SOURCE_JOIN &&
          !add_star_columns(resolver, core, source->select->cores.items[0], star, matched))
        return false;
      continue;
    }
    *matched = true;
    core->opaque |= source->opaque;
    for (size_t j = 0; j < source->columns.count; j++) {
      const mv_source_column *column = &source->columns.items[j];
      if (column->hidden || (!star->table && mv_source_shares(source, column->name)))
        continue;
      mv_result result = {.alias = column->name, .span = star->span};
      result.expr = mv_expr_make_column(source, (int)j, resolver->arena, resolver->status);
      if (!mv_resolver_charge(resolver, MV_WORK_PER_NODE + source->shared.count) ||
          !MV_ARENA_PUSH(resolver->arena, core->results, result, resolver->status))
        return false;
    }
  }
  return true;
}

bool mv_expand_stars(mv_resolver *resolver, mv_core *core) {
  if (!core->has_star)
    return true;
  const mv_result *written = core->results.items;
  size_t count = core->results.count;
  memset(&core->results, 0, sizeof core->results);
  for (size_t i = 0; i < count; i++) {
    bool matched = written[i].expr != nullptr;
    if (matched ? !MV_ARENA_PUSH(resolver->arena, core->results, written[i], resolver->status)
                : !add_star_columns(resolver, core, core, &written[i], &matched))
      return false;
    if (!matched)
      return mv_fail(resolver->status, "no such table for %.*s", MV_SPAN(written[i].span));
    if (core->results.count > MV_MAX_RESULTS)
      return mv_fail(resolver->status, "the SELECT has more than %d columns; simplify it",
                     MV_MAX_RESULTS);
  }
  return true;
}
