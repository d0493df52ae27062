/* Answers a question about time and groups with cells, from a view's partials where they serve and
 * from raw rows elsewhere. The result is exact whatever state the view is in. */
#ifndef MV_ENGINE_SCAN_H
#define MV_ENGINE_SCAN_H

#include "engine/view.h"
#include "plan/constraint.h"
#include "plan/slicer.h"
#include "plan/split.h"

/* A view, and which of its keys and partials are the question's. */
typedef struct mv_source {
  mv_view *view;
  const mv_state *state;
  mv_projection projection;
} mv_source;

typedef struct mv_question {
  /* Each later source is asked for the shards that those before it have not built, and raw rows are
   * read as the first one would read them. So all must have the same base table, WHERE, time column
   * and unit. */
  const mv_source *sources;
  size_t source_count;
  int key_count, partial_count;
  mv_slicer *slicer;
  const mv_constraint *constraints;
  size_t constraint_count;
  /* If there are any, all rows are read raw: these conditions hold each wanted row once. */
  mv_names conditions;
  bool materialized_only;
  bool with_history;
  mv_range range; /* of shard keys; all zeros for all rows */
} mv_question;

/* Opens a table for the keys and partials that a source selects. Its collations live in the arena.
 * Release it with mv_cell_table_free() in any case. */
bool mv_source_open_table(const mv_source *source, int key_count, int partial_count,
                          mv_cell_table *table, mv_arena *arena, mv_status *status);

/* Fills an empty table that was opened for the first source. Failures go to its status. */
bool mv_scan(const mv_question *question, mv_cell_table *table);

#endif
