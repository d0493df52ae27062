/* The partials of a view as rows, one for each bucket and group, in that order. They cover every
 * row and the retired history, whatever has been materialized.
 *
 * A first scan only counts the rows of each hour or so. Those counts cut time into stretches, and
 * one stretch is in memory at a time. */
#ifndef MV_ENGINE_PARTIALS_H
#define MV_ENGINE_PARTIALS_H

#include "engine/cell_rows.h"
#include "engine/view.h"
#include "plan/window.h"

/* The base rows after which a stretch ends, in full shards. */
enum { MV_STRETCH_SHARDS = 32 };

/* The start of the bucket in UTC, the date of that start in the view's zone, and two JSON objects
 * with the names of engine/partials_layout.h and the members of agg/describe.h. */
#define MV_PARTIAL_COLUMNS "bucket TEXT, day TEXT, keys TEXT, partials TEXT"
typedef enum mv_partial_column {
  MV_PARTIAL_BUCKET,
  MV_PARTIAL_DAY,
  MV_PARTIAL_KEYS,
  MV_PARTIAL_STATES,
  MV_PARTIAL_WIDTH
} mv_partial_column;

/* Zero it, set the first two members, and open it. Release it in any case. */
typedef struct mv_partials {
  mv_view *view;
  mv_status *status;

  mv_arena arena;
  mv_statement reader; /* holds the transaction, so that all stretches see the same rows */
  const char **names;
  MV_LIST(mv_instant) starts; /* of the stretches, and then the end of the last */
  size_t next_stretch;

  mv_arena stretch_arena;
  mv_window window;
  mv_cell_table table;
  mv_cell_rows cells;
  size_t row;
  mv_buffer text;
} mv_partials;

/* Goes to the first row. */
void mv_partials_open(mv_partials *self);
void mv_partials_next(mv_partials *self);

static inline bool mv_partials_ended(const mv_partials *partials) {
  return partials->row >= partials->cells.rows.count;
}

/* Valid until the next call. */
mv_value mv_partials_value(mv_partials *self, mv_partial_column column);

void mv_partials_free(mv_partials *self);

#endif
