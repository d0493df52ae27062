/* The slicer of a rewritten query. Its conditions on the time column decide which rows are wanted,
 * and there is a slot for each combination of the values of its time expressions. */
#ifndef MV_PLAN_TIME_SLICER_H
#define MV_PLAN_TIME_SLICER_H

#include "base/dictionary.h"
#include "plan/slicer.h"
#include "plan/steps.h"

/* A condition or an expression. The caller sets `steps`, and leaves the rest zero. */
typedef struct mv_time_term {
  mv_steps steps;
  bool in_range;             /* the slicer's range stands for it */
  bool confirmed;            /* SQLite has agreed with a doubtful value */
  mv_dictionary values;      /* as mv_put_value() writes them */
  mv_dictionary signatures;  /* that SQLite was asked about */
  MV_LIST(uint32_t) answers; /* for each of those, one of `values` */
  uint32_t recent;           /* the answer for `recent_words` */
  size_t recent_count;       /* one more than their number, or 0 */
  int64_t recent_words[MV_MAX_SIGNATURE];
} mv_time_term;

/* Zero it, set the members down to `expression_count`, and open it. */
typedef struct mv_time_slicer {
  mv_slicer slicer;
  /* Appends, with mv_put_value(), what SQLite makes of a term for a row with this time. A
   * condition is NULL unless it is true. */
  void (*evaluate)(struct mv_time_slicer *self, size_t term, const mv_value *time, mv_buffer *out);
  mv_status *status; /* the scan's */
  mv_unit unit;
  mv_time_term *terms; /* the conditions, and then the expressions */
  size_t condition_count, expression_count;

  mv_value_range range; /* that the conditions on the bare column leave */
  size_t range_count;   /* of those conditions */
  mv_dictionary slots;  /* the number of each expression's value, as uint32_t */
  mv_buffer numbers, scratch;
  uint32_t last_slot; /* of a raw row */
  int64_t reach;      /* of the next lease */
} mv_time_slicer;

void mv_time_slicer_open(mv_time_slicer *slicer);

size_t mv_time_slot_count(const mv_time_slicer *slicer);

/* Once the scan is over. It borrows from the slicer. */
mv_value mv_time_slot_value(const mv_time_slicer *slicer, size_t slot, size_t expression);

void mv_time_slicer_free(mv_time_slicer *slicer);

#endif
