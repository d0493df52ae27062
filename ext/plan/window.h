/* The slicer of a view's own queries: a window of instants, and a slot for each bucket of a grain.
 * Without a grain, everything wanted is in slot 0. */
#ifndef MV_PLAN_WINDOW_H
#define MV_PLAN_WINDOW_H

#include "base/dictionary.h"
#include "plan/constraint.h"
#include "plan/slicer.h"

typedef enum mv_bucket_form { MV_BUCKET_NULL, MV_BUCKET_NUMBER, MV_BUCKET_TEXT } mv_bucket_form;

typedef struct mv_window_slot {
  mv_interval bucket; /* or, for rows without a readable time, their position */
  mv_bucket_form form;
} mv_window_slot;

typedef struct mv_window {
  mv_slicer slicer;
  mv_unit unit;
  const mv_zone *zone;
  mv_grain grain;
  /* How buckets are written; with MV_BUCKET_NULL, as the time of each row is. */
  mv_bucket_form form;
  /* For building: NULL, '' and unreadable times each get a slot, and none is an error. */
  bool keeps_untimed_apart;

  bool bounded;
  mv_interval wanted[3]; /* by the form of the bucket */
  MV_LIST(mv_window_slot) slots;
  mv_dictionary index; /* of the first slots */
  mv_instant latest;   /* at which any slot starts */
  uint32_t recent;
  mv_value sieve_bounds[4];
} mv_window;

/* A window over all time. Release it with mv_window_free(). */
mv_window mv_window_of(mv_unit unit, const mv_zone *zone, mv_grain grain, mv_bucket_form form);

/* MV_DAWN and MV_DUSK leave an end open. */
void mv_window_bound(mv_window *window, mv_interval interval);

/* Leaves out whole buckets that cannot pass a comparison on `bucket`. It may keep some more. */
void mv_window_narrow(mv_window *window, mv_comparison comparison, const mv_value *value);

/* Lets SQLite skip the raw rows whose time, the expression `time`, is a number outside the window.
 * The window must not move afterwards. */
void mv_window_add_sieve(mv_window *window, const char *time, mv_arena *arena, mv_status *status);

/* The start of a bucket as users see it. Text goes to the arena. */
mv_value mv_bucket_value(mv_instant start, mv_bucket_form form, mv_unit unit, mv_arena *arena,
                         mv_status *status);

/* Forgets the slots and keeps the memory. */
void mv_window_clear(mv_window *window);
void mv_window_free(mv_window *window);

#endif
