/* The columns that a view shows to SQLite. The hidden ones come first. */
#ifndef MV_ENGINE_DECLARATION_H
#define MV_ENGINE_DECLARATION_H

#include "engine/view.h"

typedef enum mv_hidden_column {
  MV_WINDOW_FROM,
  MV_WINDOW_TO,
  MV_WINDOW_GRAIN,
  MV_WINDOW_FILL,
  MV_WINDOW_ARGUMENTS,
  MV_BUCKET = MV_WINDOW_ARGUMENTS /* not in every view */
} mv_hidden_column;

/* HIDDEN alone would give them NUMERIC affinity. */
#define MV_WINDOW_COLUMNS                                                                          \
  "CREATE TABLE x(window_from BLOB HIDDEN, window_to BLOB HIDDEN, window_grain BLOB HIDDEN, "      \
  "window_fill BLOB HIDDEN"

/* In the view's arena. NULL on failure. */
const char *mv_declaration_of(mv_view *view, mv_status *status);

bool mv_declaration_has_bucket(const char *declaration);

#endif
