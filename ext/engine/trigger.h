/* The text of the triggers on a base table, and what can be read back from it.
 *
 * It is plain SQL that needs no function or collation beyond those of the write itself, and names
 * no schema. Names are double-quoted, so after ALTER TABLE ... RENAME the stored text still equals
 * the text that would be made now. */
#ifndef MV_ENGINE_TRIGGER_H
#define MV_ENGINE_TRIGGER_H

#include "engine/trigger_expression.h"
#include "sql/token.h"
#include "store/objects.h"

/* Always false. It comes first in one WHEN for each row written, and asks for upkeep if the writer
 * has loaded mview. */
#define MV_SIGNAL "printf() NOT NULL"

typedef struct mv_trigger_plan {
  mv_site *site; /* for its arena and status */
  const mv_table *table;
  int64_t id;
  int key;       /* the place of the shard key */
  bool *watched; /* the places whose changes are marked; the key is one */
} mv_trigger_plan;

/* Appends the triggers that mark the rows of an INSERT, an UPDATE and a DELETE. */
bool mv_triggers_of_writes(const mv_trigger_plan *plan, mv_objects *triggers);

/* Fills in `key` and `watched` from the stored ones. False if they are missing or unreadable. */
bool mv_trigger_plan_read(mv_trigger_plan *plan);

/* The table of the capture, if this is the one trigger by which it is found. NULL otherwise. */
const char *mv_trigger_captures(const mv_object *trigger, int64_t *id);

/* Appends the triggers that mark the row which REPLACE deletes for a conflict on this index, if it
 * needs any. `position` is where they expect to find it in sqlite_master. */
bool mv_triggers_of_conflicts(const mv_trigger_plan *plan, const mv_index *index, int64_t position,
                              mv_objects *triggers);

/* The `position` that the stored ones were made with, or 0. */
int64_t mv_triggers_position(const mv_trigger_plan *plan, const mv_index *index);

/* Moves `token` to the next name that follows `row` and a dot, and returns that name or NULL. */
const char *mv_trigger_next_reference(mv_site *site, mv_token *token, const char *row);

/* For the files that write triggers. A trigger is begun up to its name, and ended after its last
 * statement. */
mv_draft mv_draft_begin(mv_site *site, const mv_table *table, const char *name);
mv_object mv_draft_end(mv_draft *draft, const char *name);

/* A statement that marks every key. Its WHERE goes on with conditions after " OR ", and a ");". */
void mv_draft_mark_everything(mv_draft *draft, const mv_trigger_plan *plan);

#endif
