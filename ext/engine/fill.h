/* Gap filling: every group gets a row in every bucket of a window. */
#ifndef MV_ENGINE_FILL_H
#define MV_ENGINE_FILL_H

#include "engine/rows.h"
#include "plan/window.h"

/* Nine years of minutes for one group, or a year of hours for five hundred. */
enum { MV_MOST_FILLED_ROWS = 5000000 };

typedef enum mv_fill { MV_FILL_NONE, MV_FILL_EMPTY, MV_FILL_PREVIOUS, MV_FILL_LINEAR } mv_fill;

bool mv_fill_parse(const mv_value *value, mv_fill *fill, mv_status *status);

typedef struct mv_gaps {
  mv_fill fill;
  const mv_window *window; /* with a grain and a form */
  mv_interval interval;
  mv_rows *rows; /* [bucket, groups..., results...], in order of bucket */
  int group_count;
  const mv_collation *const *collations;
  bool one_group; /* there is no GROUP BY, so the one group is seen even in an empty window */
  const mv_value *empty; /* each result over no rows */
} mv_gaps;

/* The filled rows, which have one more value: 1 in a gap, and NULL elsewhere. They live in the
 * arena, and read from the given ones. NULL on failure. */
mv_rows *mv_fill_gaps(const mv_gaps *gaps, mv_arena *arena, mv_status *status);

#endif
