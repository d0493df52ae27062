/* Puts rewritten SELECTs into the text of a statement, and keeps all that a caller can see of it:
 * the names of its columns, and the names and numbers of its parameters. */
#ifndef MV_PLAN_SPLICE_H
#define MV_PLAN_SPLICE_H

#include "plan/needs.h"

typedef struct mv_edit {
  mv_span span; /* in the statement, or in the text of an SQL view */
  const char *text;
  bool routes; /* it holds a route */
} mv_edit;

/* Set the first two members, and leave the rest zero. Selects are edited innermost first. */
typedef struct mv_splicer {
  const mv_query *query;
  const mv_planner *planner;
  MV_LIST(mv_edit) edits;
} mv_splicer;

void mv_splice(mv_splicer *splicer, mv_edit edit);

/* Writes out those of a select's SQL views that hold a route, and keeps the names of its results.
 */
void mv_splice_around(mv_splicer *splicer, const mv_select *select);

/* Text with its edits, and with ?N for each bare ?. */
void mv_put_spliced(const mv_splicer *splicer, mv_buffer *out, mv_span span);

/* What a result is called, by the caller or by the select around it. */
const char *mv_result_name(const mv_splicer *splicer, const mv_core *core, size_t index);

/* The statement, whose text starts at `sql`, in the arena. NULL with a good status if its
 * parameters cannot be kept. */
const char *mv_splice_finish(const mv_splicer *splicer, const char *sql);

#endif
