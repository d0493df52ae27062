/* A question's view of time: which rows it wants, and which of them it must keep apart. It puts
 * rows in numbered slots. A window with a grain is one slicer (plan/window.h), and the time
 * expressions of a rewritten query are another. */
#ifndef MV_PLAN_SLICER_H
#define MV_PLAN_SLICER_H

#include "format/span.h"

/* Beside slot numbers. */
static constexpr uint32_t MV_OUTSIDE = UINT32_MAX - 1;
static constexpr uint32_t MV_CUT =
    UINT32_MAX - 2; /* some of the rows, or several slots: look closer */
static constexpr uint32_t MV_UNREADABLE =
    UINT32_MAX - 3; /* of a row: the scan fails, and names it */

/* A slicer's SQL numbers its parameters from here. */
enum { MV_SLICER_PARAMETER = 3 };

/* A promise that every row of this form, from second `first` up to `end`, is placed as the last
 * was. */
typedef struct mv_lease {
  uint32_t form; /* 0 for no promise */
  int64_t first, end;
} mv_lease;

typedef struct mv_slicer {
  /* The one slot of all the rows, MV_OUTSIDE or MV_CUT. The span may be a bucket's, a shard's or a
   * tier's. MV_CUT is always safe, and is the answer on failure. */
  uint32_t (*judge)(struct mv_slicer *self, const mv_time_span *span, mv_status *status);

  /* Instants outside which none of the span's timed rows is wanted. MV_ALL_TIME is always safe. */
  mv_interval (*wanted)(struct mv_slicer *self, const mv_time_span *span);

  /* The slot of one raw row that has passed `filter`, MV_OUTSIDE or MV_UNREADABLE. `values` are its
   * stored time and then its `columns`. MV_OUTSIDE on failure. */
  uint32_t (*place)(struct mv_slicer *self, const mv_time *time, const mv_value *values,
                    mv_status *status);

  mv_lease lease; /* `place` may set it, to be spared the next calls */

  /* SQL on a base row, whose table has the alias MV_BASE_ALIAS. Each may be NULL or empty. */
  const char *filter; /* applied to every raw row */
  const char *sieve; /* drops only rows that `place` would; applied where their times are unknown */
  const char *const *columns;
  int column_count;
  const mv_value *parameters;
  int parameter_count;
} mv_slicer;

#endif
