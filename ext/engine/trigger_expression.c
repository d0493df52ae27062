#include "engine/trigger_expression.h"

#include "sql/token.h"

int mv_place_named(const mv_table *table, const char *name) {
  for (int i = 0; i < table->column_count; i++)
    if (mv_same_name(table->columns[i].name, name))
      return i;
  bool is_rowid =
      mv_same_name(name, "rowid") || mv_same_name(name, "_rowid_") || mv_same_name(name, "oid");
  return is_rowid && table->rowid_name ? mv_rowid_place(table) : -1;
}

/* Walks an expression that SQLite has accepted, and tells names from keywords by whether an
 * operand or an operator is due. Such expressions hold no subquery. */
typedef struct walk {
  mv_draft *draft;
  const char *rest;
  mv_token token;
  const char *name; /* if the token stands where a column can */
  int place;        /* what that name reaches, or -1 */
  bool after_operand, in_type;
} walk;

static bool ends_operand(const walk *self) {
  mv_token token = self->token;
  if (token.kind == MV_TOKEN_SYMBOL)
    return mv_token_is(token, ")");
  if (mv_token_is(token, "NOT")) /* as in NOT LIKE, or before an operand */
    return self->after_operand;
  return token.kind != MV_TOKEN_WORD || self->name || mv_token_is(token, "NULL") ||
         mv_token_is(token, "ISNULL") || mv_token_is(token, "NOTNULL") || mv_token_is(token, "END");
}

static bool advance(walk *self) {
  mv_token previous = self->token;
  mv_token token = mv_token_first(self->rest);
  bool qualified = false;
  while (mv_token_is(mv_token_next(token), ".")) {
    token = mv_token_next(mv_token_next(token));
    qualified = true;
  }
  bool is_collation = mv_token_is(previous, "COLLATE");
  self->in_type = token.kind != MV_TOKEN_SYMBOL && (self->in_type || mv_token_is(previous, "AS"));
  bool is_name = qualified || token.kind == MV_TOKEN_QUOTED ||
                 (token.kind == MV_TOKEN_WORD && !mv_token_is_reserved(token));
  is_name &= !self->after_operand && !is_collation && !self->in_type &&
             !mv_token_is(mv_token_next(token), "(");

  self->token = token;
  self->rest = token.text + token.size;
  self->name = is_name ? mv_token_unquote(token, self->draft->arena, self->draft->status) : nullptr;
  self->place = self->name ? mv_place_named(self->draft->table, self->name) : -1;
  self->after_operand = is_collation || ends_operand(self);
  return token.kind != MV_TOKEN_END && mv_ok(self->draft->status);
}

static walk walk_of(mv_draft *draft, const char *sql) {
  return (walk){.draft = draft, .rest = sql ? sql : ""};
}

bool *mv_places_new(mv_draft *draft) {
  return MV_NEW(draft->arena, bool, draft->table->column_count + 1, draft->status);
}

void mv_places_add(mv_draft *draft, bool *places, int place) {
  if (places[place])
    return;
  places[place] = true;
  if (place < draft->table->column_count)
    mv_places_add_read(draft, places, draft->table->columns[place].generated_sql);
}

void mv_places_add_read(mv_draft *draft, bool *places, const char *sql) {
  for (walk at = walk_of(draft, sql); advance(&at);)
    if (at.place >= 0)
      mv_places_add(draft, places, at.place);
}

/* Whether affinity can matter to the expression. */
static bool compares(const char *sql) {
  static const char *const comparisons[] = {"=",  "==", "<>", "!=", "<",
                                            "<=", ">",  ">=", "IN", "BETWEEN"};
  for (mv_token token = mv_token_first(sql); token.kind != MV_TOKEN_END;
       token = mv_token_next(token)) {
    mv_token next = mv_token_next(token);
    mv_token operand = mv_token_is(next, "NOT") ? mv_token_next(next) : next;
    if ((mv_token_is(token, "IS") && !mv_token_is(operand, "NULL")) ||
        (mv_token_is(token, "CASE") && !mv_token_is(next, "WHEN")))
      return true;
    for (size_t i = 0; i < MV_COUNT(comparisons); i++)
      if (mv_token_is(token, comparisons[i]))
        return true;
  }
  return false;
}

static mv_affinity affinity_at(const mv_table *table, int place) {
  return place < table->column_count ? table->columns[place].affinity : MV_AFFINITY_INTEGER;
}

/* Names are quoted as ALTER TABLE would leave them. A double-quoted word that names nothing is a
 * string, which a writer may accept in an index and not in a trigger. */
static void put_on_row(mv_draft *draft, const char *sql, const char *row, bool with_affinity) {
  mv_buffer *text = &draft->text;
  mv_put_text(text, "(");
  for (walk at = walk_of(draft, sql); advance(&at);) {
    if (at.place >= 0) {
      const char *name = mv_place_name(draft->table, at.place);
      mv_affinity affinity = affinity_at(draft->table, at.place);
      if (with_affinity && affinity != MV_AFFINITY_BLOB)
        mv_put_format(text, " CAST(%s.\"%w\" AS %s)", row, name,
                      affinity == MV_AFFINITY_TEXT ? "TEXT" : "NUMERIC");
      else
        mv_put_format(text, " %s.\"%w\"", row, name);
    } else if (at.name && at.token.text[0] == '"') {
      mv_put_format(text, " %Q", at.name);
    } else {
      mv_put_format(text, " %.*s", MV_SPAN(at.token));
    }
  }
  mv_put_text(text, " )");
}

void mv_draft_on_stored(mv_draft *draft, const char *sql, const char *alias) {
  put_on_row(draft, sql, alias, false);
}

/* new.column has no affinity. A CAST gives it one, and keeps any value of the column's own type. */
void mv_draft_on_new(mv_draft *draft, const char *sql) {
  put_on_row(draft, sql, "new", compares(sql));
}

static bool has_text_affinity(mv_draft *draft, const char *sql) {
  for (walk at = walk_of(draft, sql); advance(&at);)
    if (at.in_type || (at.place >= 0 && affinity_at(draft->table, at.place) == MV_AFFINITY_TEXT))
      return true;
  return false;
}

void mv_draft_mistyped(mv_draft *draft, const char *sql) {
  if (!sql || !compares(sql))
    return;
  bool meets_text = has_text_affinity(draft, sql);
  for (walk at = walk_of(draft, sql); advance(&at);) {
    if (at.place < 0)
      continue;
    mv_affinity affinity = affinity_at(draft->table, at.place);
    /* An untyped column keeps its numbers when it is compared with text; new.column does not. */
    const char *types = affinity == MV_AFFINITY_TEXT   ? "'blob'"
                        : affinity != MV_AFFINITY_BLOB ? "'text', 'blob'"
                        : meets_text                   ? "'integer', 'real'"
                                                       : nullptr;
    if (types)
      mv_put_format(&draft->text, " OR typeof(new.\"%w\") IN (%s)",
                    mv_place_name(draft->table, at.place), types);
  }
}

void mv_draft_defaulted(mv_draft *draft, const bool *places) {
  for (int i = 0; i < draft->table->column_count; i++) {
    const mv_column *column = &draft->table->columns[i];
    if (places[i] && column->not_null && column->default_sql)
      mv_put_format(&draft->text, " OR new.\"%w\" IS NULL", column->name);
  }
}

static void put_changed(mv_draft *draft, int place) {
  const char *name = mv_place_name(draft->table, place);
  mv_affinity affinity = affinity_at(draft->table, place);
  mv_buffer *text = &draft->text;
  mv_put_format(text, " WHEN old.\"%w\" IS NOT new.\"%w\" COLLATE BINARY THEN 1", name, name);
  /* 1 equals 1.0, and 0.0 equals -0.0, which only an untyped column can hold. */
  if (affinity != MV_AFFINITY_TEXT && place != mv_rowid_place(draft->table))
    mv_put_format(text, " WHEN typeof(old.\"%w\") <> typeof(new.\"%w\") THEN 1", name, name);
  if (affinity == MV_AFFINITY_BLOB)
    mv_put_format(text,
                  " WHEN new.\"%w\" = 0 COLLATE BINARY AND typeof(new.\"%w\") = 'real' THEN 1",
                  name, name);
}

/* A chain of ORs would be as deep as it is long, and a connection that limits the depth of an
 * expression could then not even read the schema. */
void mv_draft_changed(mv_draft *draft, const bool *places) {
  const mv_table *table = draft->table;
  mv_put_text(&draft->text, "CASE WHEN 0 THEN 0");
  for (int i = 0; i <= table->column_count; i++) {
    if (places[i] && (i == table->column_count || !table->columns[i].generated_sql))
      put_changed(draft, i);
  }
  mv_put_text(&draft->text, " ELSE 0 END");
}
