/* What a query asks of a view, and the reading of its window. */
#ifndef MV_ENGINE_REQUEST_H
#define MV_ENGINE_REQUEST_H

#include "engine/declaration.h"
#include "engine/fill.h"

/* A comparison that the caller applies itself, and that may spare the engine some work. */
typedef struct mv_hint {
  int output; /* or -1 for the hidden bucket */
  mv_comparison comparison;
  const char *collation;
  const mv_value *values;
  size_t value_count;
} mv_hint;

typedef struct mv_request {
  mv_value arguments[MV_WINDOW_ARGUMENTS];
  bool uses_bucket;
  uint64_t outputs_used; /* bit 63 stands for all from there on */
  const mv_hint *hints;
  size_t hint_count;
} mv_request;

typedef struct mv_reading {
  mv_window window;
  mv_interval interval;
  mv_fill fill;
} mv_reading;

/* Checks the arguments, and makes the window. Release that with mv_window_free() in any case. */
bool mv_request_read(const mv_request *request, const mv_view *view, const mv_state *state,
                     mv_reading *reading, mv_arena *arena, mv_status *status);

/* Whether the view's buckets are text or numbers, which the table's first readable time decides. */
mv_bucket_form mv_view_bucket_form(const mv_view *view, const mv_state *state, mv_arena *arena,
                                   mv_status *status);

#endif
