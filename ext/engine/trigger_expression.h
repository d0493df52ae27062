/* The expressions of a table's own indexes and generated columns, restated for use in a trigger.
 *
 * A place is a column's number or, for a rowid that has no column, the count of columns. A set of
 * places is an array of that count plus one booleans. */
#ifndef MV_ENGINE_TRIGGER_EXPRESSION_H
#define MV_ENGINE_TRIGGER_EXPRESSION_H

#include "base/buffer.h"
#include "sql/schema.h"

/* A trigger's text in the making. */
typedef struct mv_draft {
  const mv_table *table;
  mv_arena *arena;
  mv_status *status;
  mv_buffer text;
} mv_draft;

static inline int mv_rowid_place(const mv_table *table) {
  return table->rowid_column >= 0 ? table->rowid_column : table->column_count;
}

static inline const char *mv_place_name(const mv_table *table, int place) {
  return place < table->column_count ? table->columns[place].name : table->rowid_name;
}

/* -1 if the name reaches nothing. */
int mv_place_named(const mv_table *table, const char *name);

/* An empty set. NULL on failure. */
bool *mv_places_new(mv_draft *draft);

/* Both add the inputs of generated columns too. `sql` may be NULL. */
void mv_places_add(mv_draft *draft, bool *places, int place);
void mv_places_add_read(mv_draft *draft, bool *places, const char *sql);

/* The expression on a stored row, which has this alias. */
void mv_draft_on_stored(mv_draft *draft, const char *sql, const char *alias);

/* The expression on the row that is about to be written. It has the value that it would have on
 * the stored row, unless one of the conditions of mv_draft_mistyped() holds. */
void mv_draft_on_new(mv_draft *draft, const char *sql);

/* Each of those conditions, after " OR ". `sql` may be NULL. */
void mv_draft_mistyped(mv_draft *draft, const char *sql);

/* Likewise for each NULL among the places that REPLACE would turn into a default. */
void mv_draft_defaulted(mv_draft *draft, const bool *places);

/* Whether an update changes the type or the value of any of the places. Generated columns are
 * judged by their inputs: SQLite computes them wrongly in a BEFORE trigger unless it mentions
 * those. */
void mv_draft_changed(mv_draft *draft, const bool *places);

#endif
