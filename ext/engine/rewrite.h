/* Rewrites a statement so that it reads views, wherever that is sure to give the same answer. */
#ifndef MV_ENGINE_REWRITE_H
#define MV_ENGINE_REWRITE_H

#include "engine/rewriter.h"

/* Set the members down to `explains`. The results live in the arena. */
typedef struct mv_rewrite {
  const char *sql;
  mv_arena *arena;
  mv_status *status; /* only failures of the moment: a statement that is wrong is left alone */
  bool prepares;     /* the caller wants the statement, and not only its text */
  unsigned prepare_flags;
  mv_stored_rows *explains; /* gets view, used and reason, and nothing is counted; may be NULL */

  /* NULL if the statement is left alone. */
  const char *rewritten;
  sqlite3_stmt *statement; /* with `prepares`, of that text, for the caller to finalize */
} mv_rewrite;

bool mv_starts_as_query(const char *sql);

void mv_rewrite_run(mv_rewriter *rewriter, mv_rewrite *rewrite);

#endif
