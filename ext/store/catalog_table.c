#include "store/catalog_table.h"

#include "sql/expr.h"
#include "sql/token.h"
#include "sql/typing.h"

typedef struct index_statement {
  const char *name, *sql;
} index_statement;

typedef struct description {
  mv_database *database;
  mv_arena *arena;
  mv_status *status;
  mv_table *table;
  bool strict;
  MV_LIST(index_statement) index_statements;
} description;

/* The "(" of the list of columns or terms in a CREATE statement. */
static mv_token list_opening(const char *sql) {
  mv_token token = mv_token_first(sql ? sql : "");
  while (token.kind != MV_TOKEN_END && !mv_token_is(token, "("))
    token = mv_token_next(token);
  return token;
}

static mv_token next_outside_parentheses(mv_token token) {
  return mv_token_next(mv_token_is(token, "(") ? mv_token_closing(token) : token);
}

/* The "," or ")" that ends the item of a list that begins after `before`. */
static mv_token item_end(mv_token before) {
  mv_token token = mv_token_next(before);
  while (token.kind != MV_TOKEN_END && !mv_token_is(token, ",") && !mv_token_is(token, ")"))
    token = next_outside_parentheses(token);
  return token;
}

/* The text between two tokens, with no comment at its ends and, if `unordered`, no ASC or DESC. */
static const char *text_between(description *self, mv_token before, mv_token after,
                                bool unordered) {
  mv_token first = mv_token_next(before);
  const char *end = first.text;
  bool after_operand = false;
  for (mv_token token = first; token.text < after.text; token = mv_token_next(token)) {
    bool is_order = after_operand && (mv_token_is(token, "ASC") || mv_token_is(token, "DESC"));
    if (!unordered || !is_order)
      end = token.text + token.size;
    after_operand = token.kind != MV_TOKEN_SYMBOL || mv_token_is(token, ")");
  }
  return mv_arena_copy(self->arena, first.text, (size_t)(end - first.text), self->status);
}

static const char *generating_expression(description *self, mv_token before, mv_token after) {
  for (mv_token token = mv_token_next(before); token.text < after.text;
       token = next_outside_parentheses(token)) {
    mv_token open = mv_token_next(token);
    if (mv_token_is(token, "AS") && mv_token_is(open, "("))
      return text_between(self, open, mv_token_closing(open), false);
  }
  return nullptr;
}

static const char *upper_case(description *self, const char *text) {
  char *copy = mv_arena_copy(self->arena, text, text ? strlen(text) : 0, self->status);
  return copy ? mv_to_upper(copy) : nullptr;
}

static mv_affinity affinity_of(const description *self, const char *type) {
  if (!type || !*type || (self->strict && mv_same_name(type, "ANY")))
    return MV_AFFINITY_BLOB;
  return mv_affinity_of_type((mv_span){type, strlen(type)});
}

static const char *column_collation(description *self, const char *column) {
  if (!mv_ok(self->status))
    return nullptr;
  sqlite3 *handle = mv_database_handle(self->database);
  const char *collation = nullptr;
  int code = sqlite3_table_column_metadata(handle, self->table->schema, self->table->name, column,
                                           nullptr, &collation, nullptr, nullptr, nullptr);
  if (code != SQLITE_OK)
    mv_fail_sqlite(handle, code, self->status);
  return upper_case(self, collation);
}

static mv_statement pragma(description *self, const char *name, const char *argument) {
  return mv_prepare(self->database, self->status, "PRAGMA \"%w\".%s(%Q)", self->table->schema, name,
                    argument);
}

/* Also sets `rowid_column` to any column of the primary key. */
static void read_columns(description *self) {
  enum { NAME = 1, TYPE, NOT_NULL, DEFAULT, KEY, HIDDEN };
  mv_table *table = self->table;
  MV_LIST(mv_column) columns = {};
  mv_token before = list_opening(table->sql);
  mv_statement rows = pragma(self, "table_xinfo", table->name);
  while (mv_step(&rows)) {
    mv_token after = item_end(before);
    mv_column column = {.name = mv_column_string(&rows, NAME, self->arena),
                        .declared_type = mv_column_string(&rows, TYPE, self->arena),
                        .default_sql = mv_column_string(&rows, DEFAULT, self->arena),
                        .not_null = mv_column_integer(&rows, NOT_NULL)};
    column.affinity = affinity_of(self, column.declared_type);
    column.collation = column_collation(self, column.name);
    if (mv_column_integer(&rows, HIDDEN))
      column.generated_sql = generating_expression(self, before, after);
    if (mv_column_integer(&rows, KEY))
      table->rowid_column = (int)columns.count;
    (void)MV_ARENA_PUSH(self->arena, columns, column, self->status);
    before = after;
  }
  mv_finish(&rows);
  table->columns = columns.items;
  table->column_count = (int)columns.count;
}

static void read_terms(description *self, mv_index *index) {
  enum { COLUMN = 1, COLLATION = 4, IS_TERM };
  const char *sql = nullptr;
  for (size_t i = 0; i < self->index_statements.count; i++)
    if (mv_same_name(self->index_statements.items[i].name, index->name))
      sql = self->index_statements.items[i].sql;
  MV_LIST(mv_index_term) terms = {};
  mv_token before = list_opening(sql);
  mv_statement rows = pragma(self, "index_xinfo", index->name);
  while (mv_step(&rows) && mv_column_integer(&rows, IS_TERM)) {
    mv_token after = item_end(before);
    int64_t column = mv_column_integer(&rows, COLUMN);
    mv_index_term term = {
        .column = column >= 0 && column < self->table->column_count ? (int)column : -1,
        .collation = upper_case(self, mv_column_string(&rows, COLLATION, self->arena))};
    if (term.column < 0)
      term.expression = text_between(self, before, after, true);
    (void)MV_ARENA_PUSH(self->arena, terms, term, self->status);
    before = after;
  }
  mv_finish(&rows);
  index->terms = terms.items;
  index->term_count = (int)terms.count;

  mv_token where = mv_token_next(before);
  if (mv_token_is(where, "WHERE")) {
    mv_token end = where;
    while (end.kind != MV_TOKEN_END && !mv_token_is(end, ";"))
      end = mv_token_next(end);
    index->where_sql = text_between(self, where, end, false);
  }
}

static void read_indexes(description *self) {
  enum { NAME = 1, UNIQUE, ORIGIN };
  mv_table *table = self->table;
  if (!self->index_statements.count && !table->without_rowid)
    return;
  MV_LIST(mv_index) indexes = {};
  mv_statement rows = pragma(self, "index_list", table->name);
  while (mv_step(&rows)) {
    const char *origin = mv_column_string(&rows, ORIGIN, self->arena);
    mv_index index = {.name = mv_column_string(&rows, NAME, self->arena),
                      .unique = mv_column_integer(&rows, UNIQUE),
                      .primary = mv_same_name(origin, "pk"),
                      .droppable = mv_same_name(origin, "c")};
    read_terms(self, &index);
    /* A primary key is the rowid exactly when it needs no index. */
    if (index.primary)
      table->rowid_column = -1;
    (void)MV_ARENA_PUSH(self->arena, indexes, index, self->status);
  }
  mv_finish(&rows);
  table->indexes = indexes.items;
  table->index_count = (int)indexes.count;
}

static const char *name_of_rowid(const mv_table *table) {
  static const char *const names[] = {"rowid", "_rowid_", "oid"};
  if (table->without_rowid)
    return nullptr;
  for (size_t i = 0; i < MV_COUNT(names); i++) {
    bool taken = false;
    for (int column = 0; column < table->column_count; column++)
      taken |= mv_same_name(table->columns[column].name, names[i]);
    if (!taken)
      return names[i];
  }
  return table->rowid_column < 0 ? nullptr : table->columns[table->rowid_column].name;
}

static void read_statements(description *self, const char *name) {
  enum { TYPE, NAME, SQL, ROOT_PAGE };
  mv_table *table = self->table;
  mv_statement rows = mv_prepare(self->database, self->status,
                                 "SELECT type, name, sql, rootpage FROM \"%w\".sqlite_master "
                                 "WHERE type <> 'trigger' AND tbl_name = ?1 COLLATE NOCASE",
                                 table->schema);
  mv_bind(&rows, 1, mv_string(name));
  while (mv_step(&rows)) {
    const char *type = mv_column_string(&rows, TYPE, self->arena);
    index_statement row = {mv_column_string(&rows, NAME, self->arena),
                           mv_column_string(&rows, SQL, self->arena)};
    if (mv_same_name(type, "index")) {
      (void)MV_ARENA_PUSH(self->arena, self->index_statements, row, self->status);
      continue;
    }
    table->name = row.name;
    table->sql = row.sql;
    if (mv_same_name(type, "view"))
      table->kind = MV_TABLE_VIEW;
    else if (!mv_column_integer(&rows, ROOT_PAGE))
      table->kind = MV_TABLE_VIRTUAL;
  }
  mv_finish(&rows);
}

const mv_table *mv_table_describe(mv_database *database, const char *schema, const char *name,
                                  mv_arena *arena, mv_status *status) {
  mv_table *table = MV_NEW(arena, mv_table, 1, status);
  if (!table)
    return nullptr;
  *table = (mv_table){.schema = schema, .rowid_column = -1};
  description self = {.database = database, .arena = arena, .status = status, .table = table};
  read_statements(&self, name);
  if (!mv_ok(status) || !table->name || !table->sql)
    return nullptr;
  if (table->kind != MV_TABLE_ORDINARY)
    return table;
  for (mv_token token = mv_token_closing(list_opening(table->sql)); token.kind != MV_TOKEN_END;
       token = mv_token_next(token)) {
    table->without_rowid |= mv_token_is(token, "WITHOUT");
    self.strict |= mv_token_is(token, "STRICT");
  }
  read_columns(&self);
  read_indexes(&self);
  if (!mv_ok(status))
    return nullptr;
  table->rowid_name = name_of_rowid(table);
  return table;
}
