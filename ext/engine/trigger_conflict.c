/* REPLACE deletes the rows in its way without firing a delete trigger, and a trigger cannot tell
 * which conflict policy is in force. So before each write, these triggers mark the row that holds
 * the same entry of a unique index. Where that entry is not known yet, they mark every row. */
#include "engine/trigger.h"

#include "store/captures.h"

#include <stdlib.h>

#define ALIAS "_mview_row"

typedef struct lookup {
  const mv_trigger_plan *plan;
  const mv_index *index;
  int64_t position;
  bool same_key;
  bool *read;         /* every place that the index depends on */
  bool *computed;     /* those that must be final for the new entry to be computed */
  const char *doubts; /* when it cannot be: conditions, each after " OR " */
} lookup;

/* Rows that conflict on such an index have the same shard key, so marking one marks the other. */
static bool implies_same_key(const mv_trigger_plan *plan, const mv_index *index) {
  for (int i = 0; i < index->term_count; i++)
    if (index->terms[i].column == plan->key &&
        (plan->table->rowid_name || strcmp(index->terms[i].collation, "BINARY") == 0))
      return true;
  return false;
}

/* The default that takes the place of a NULL in this column, if there is one and it is constant. */
static const char *literal_default(const mv_column *column) {
  if (!column->not_null || !column->default_sql)
    return nullptr;
  mv_token token = mv_token_first(column->default_sql);
  if (mv_token_is(token, "-") || mv_token_is(token, "+"))
    token = mv_token_next(token);
  bool literal = token.kind == MV_TOKEN_STRING || token.kind == MV_TOKEN_BLOB ||
                 token.kind == MV_TOKEN_INTEGER || token.kind == MV_TOKEN_REAL;
  return literal && !token.text[token.size] ? column->default_sql : nullptr;
}

static bool examine(lookup *self) {
  const mv_table *table = self->plan->table;
  const mv_index *index = self->index;
  mv_site *site = self->plan->site;
  mv_draft draft = {.table = table, .arena = site->arena, .status = site->status};
  self->read = mv_places_new(&draft);
  self->computed = mv_places_new(&draft);
  if (!self->read || !self->computed)
    return false;
  bool has_expression = false;
  for (int i = 0; i < index->term_count; i++) {
    const mv_index_term *term = &index->terms[i];
    if (term->column >= 0) {
      mv_places_add(&draft, self->read, term->column);
      if (!literal_default(&table->columns[term->column]))
        mv_places_add(&draft, self->computed, term->column);
    } else {
      has_expression = true;
      mv_places_add_read(&draft, self->read, term->expression);
      mv_places_add_read(&draft, self->computed, term->expression);
      mv_draft_mistyped(&draft, term->expression);
    }
  }
  mv_places_add_read(&draft, self->read, index->where_sql);
  if (has_expression) {
    mv_places_add_read(&draft, self->computed, index->where_sql);
    mv_draft_mistyped(&draft, index->where_sql);
  }
  mv_draft_defaulted(&draft, self->computed);
  self->doubts = mv_buffer_finish(&draft.text, draft.arena, draft.status);
  return mv_ok(site->status);
}

/* An expression can fail on a row that the index leaves out, so it waits for the index's WHERE. */
static void put_same_expression(const lookup *self, mv_draft *draft, const mv_index_term *term) {
  mv_draft_on_stored(draft, term->expression, ALIAS);
  mv_put_format(&draft->text, " COLLATE \"%w\" = CASE WHEN 0%s THEN NULL WHEN ", term->collation,
                self->doubts);
  mv_draft_on_new(draft, self->index->where_sql ? self->index->where_sql : "1");
  mv_put_text(&draft->text, " THEN ");
  mv_draft_on_new(draft, term->expression);
  mv_put_text(&draft->text, " END");
}

static void put_same_column(mv_draft *draft, const mv_index_term *term) {
  const mv_column *column = &draft->table->columns[term->column];
  const char *fallback = literal_default(column);
  mv_put_format(&draft->text, ALIAS ".\"%w\" COLLATE \"%w\" = ", column->name, term->collation);
  if (fallback)
    mv_put_format(&draft->text, "coalesce(new.\"%w\", %s)", column->name, fallback);
  else
    mv_put_format(&draft->text, "new.\"%w\"", column->name);
}

static void put_lookup(const lookup *self, mv_draft *draft) {
  const mv_index *index = self->index;
  mv_put_format(&draft->text,
                MV_MARK_FORMAT "(SELECT " ALIAS ".\"%w\" FROM \"%w\" "
                               "AS " ALIAS " WHERE ",
                (sqlite3_int64)self->plan->id, mv_place_name(draft->table, self->plan->key),
                draft->table->name);
  if (index->where_sql)
    mv_draft_on_stored(draft, index->where_sql, ALIAS);
  for (int i = 0; i < index->term_count; i++) {
    if (i || index->where_sql)
      mv_put_text(&draft->text, " AND ");
    if (index->terms[i].column >= 0)
      put_same_column(draft, &index->terms[i]);
    else
      put_same_expression(self, draft, &index->terms[i]);
  }
  mv_put_text(&draft->text, "));");
  if (*self->doubts) {
    mv_draft_mark_everything(draft, self->plan);
    mv_put_format(&draft->text, "%s);", self->doubts);
  }
}

/* Without its index the lookup would scan the table for each row. The position spares a scan of
 * sqlite_master too, until VACUUM moves the index. */
static void put_index_exists(const lookup *self, mv_draft *draft) {
  const char *master =
      mv_same_name(draft->table->schema, "temp") ? "sqlite_temp_master" : "sqlite_master";
  mv_put_format(&draft->text,
                "(EXISTS (SELECT 1 FROM %s WHERE rowid = %lld AND name = %Q) OR "
                "EXISTS (SELECT 1 FROM %s WHERE name = %Q))",
                master, (sqlite3_int64)self->position, self->index->name, master,
                self->index->name);
}

/* The name of an index that a constraint makes follows its table's, but for the number at its end.
 */
static const char *trigger_name(const mv_trigger_plan *plan, const mv_index *index,
                                const char *event) {
  const char *number = strrchr(index->name, '_');
  bool numbered = !index->droppable && number;
  return mv_arena_printf(plan->site->arena, plan->site->status, "%s%s_%s_%s",
                         mv_owner_of(MV_OWNER_CAPTURE, plan->id).prefix, event,
                         numbered ? "constraint" : "index", numbered ? number + 1 : index->name);
}

static mv_object insert_trigger(const lookup *self) {
  const mv_table *table = self->plan->table;
  const char *name = trigger_name(self->plan, self->index, "insert");
  mv_draft draft = mv_draft_begin(self->plan->site, table, name);
  mv_put_format(&draft.text, "BEFORE INSERT ON \"%w\"", table->name);
  if (self->index->droppable) {
    mv_put_text(&draft.text, " WHEN ");
    put_index_exists(self, &draft);
  }
  mv_put_text(&draft.text, " BEGIN");
  if (self->computed[mv_rowid_place(table)]) {
    mv_draft_mark_everything(&draft, self->plan);
    mv_put_text(&draft.text, " OR 1);");
  } else {
    put_lookup(self, &draft);
  }
  return mv_draft_end(&draft, name);
}

/* UPDATE OF keeps the trigger out of the statements that leave the index alone, and whose writers
 * may therefore lack its functions and collations. */
static void put_updated_columns(const lookup *self, mv_draft *draft) {
  const mv_table *table = draft->table;
  const char *separator = "";
  for (int i = 0; i < table->column_count; i++) {
    if (self->read[i]) {
      mv_put_format(&draft->text, "%s\"%w\"", separator, table->columns[i].name);
      separator = ", ";
    }
  }
  if (self->read[mv_rowid_place(table)] || !*separator)
    mv_put_format(&draft->text, "%srowid, _rowid_, oid", separator);
}

/* It marks the updated row too: one of the application's BEFORE triggers may be moving that row
 * into the way of an outer write, whose own lookup has already run. */
static mv_object update_trigger(const lookup *self) {
  const mv_table *table = self->plan->table;
  const char *name = trigger_name(self->plan, self->index, "update");
  mv_draft draft = mv_draft_begin(self->plan->site, table, name);
  mv_put_text(&draft.text, "BEFORE UPDATE OF ");
  put_updated_columns(self, &draft);
  mv_put_format(&draft.text, " ON \"%w\" WHEN ", table->name);
  mv_draft_changed(&draft, self->read);
  if (self->index->droppable && !self->same_key) {
    mv_put_text(&draft.text, " AND ");
    put_index_exists(self, &draft);
  }
  mv_put_format(&draft.text, " BEGIN" MV_MARK_FORMAT "old.\"%w\");", (sqlite3_int64)self->plan->id,
                mv_place_name(table, self->plan->key));
  if (!self->same_key)
    put_lookup(self, &draft);
  return mv_draft_end(&draft, name);
}

bool mv_triggers_of_conflicts(const mv_trigger_plan *plan, const mv_index *index, int64_t position,
                              mv_objects *triggers) {
  mv_site *site = plan->site;
  lookup self = {.plan = plan,
                 .index = index,
                 .position = position,
                 .same_key = implies_same_key(plan, index)};
  /* Two rows come to share a rowid only by a write that sets it, which is marked anyway. */
  if (!index->unique || (self.same_key && plan->table->rowid_name) || !examine(&self))
    return mv_ok(site->status);
  if (!self.same_key)
    (void)MV_ARENA_PUSH(site->arena, *triggers, insert_trigger(&self), site->status);
  (void)MV_ARENA_PUSH(site->arena, *triggers, update_trigger(&self), site->status);
  return mv_ok(site->status);
}

int64_t mv_triggers_position(const mv_trigger_plan *plan, const mv_index *index) {
  const mv_object *trigger = mv_site_find(plan->site, trigger_name(plan, index, "insert"));
  if (!trigger || !index->droppable)
    return 0;
  mv_token token = mv_token_first(trigger->sql);
  while (token.kind != MV_TOKEN_END && !mv_token_is(token, "="))
    token = mv_token_next(token);
  return strtoll(mv_token_next(token).text, nullptr, 10);
}
