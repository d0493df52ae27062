/* What the files that compile plan/steps.h share. A function that follows an expression appends
 * the operations that lead to its value, and returns false if it cannot; its caller then takes back
 * whatever was appended. */
#ifndef MV_PLAN_STEPS_COMPILER_H
#define MV_PLAN_STEPS_COMPILER_H

#include "plan/operation.h"

typedef struct mv_steps_compiler {
  mv_steps steps;
  const mv_steps_input *input;
  mv_arena *arena;
  mv_status *status;

  /* Of the part being followed. The estimates are in seconds. */
  double scale;    /* of one unit of its value */
  int64_t grain;   /* how long its value lasts */
  int64_t phase;   /* divides each time at which its value changes, and each shift */
  bool integral;   /* its values are probably integers */
  bool cyclic;     /* it has wrapped around, as a remainder does */
  mv_value format; /* of the date function that was pinned last, if it can be printed; else NULL */
  bool from_dates; /* it has passed through a date function, whose faults give NULL */
} mv_steps_compiler;

bool mv_steps_add(mv_steps_compiler *self, mv_operation operation);

/* Notes that the value now changes every so many seconds, or is shifted by them. */
void mv_steps_coarsen(mv_steps_compiler *self, double seconds);
void mv_steps_shift(mv_steps_compiler *self, double seconds);

/* Adds an operation that emits the value, and counts its grain into the estimates. */
bool mv_steps_emit(mv_steps_compiler *self, mv_opcode code);

/* A constant. When only planning, one whose value is not known yet reads as `guess`. */
bool mv_steps_constant(const mv_steps_compiler *self, const mv_expr *expr, mv_value guess,
                       mv_argument *constant);

/* A call of SQLite's own scalar function of this name. */
bool mv_steps_is_call(const mv_steps_compiler *self, const mv_expr *expr, const char *name);

/* Follows the column, or an expression that keeps its order. */
bool mv_steps_follow(mv_steps_compiler *self, const mv_expr *expr);

/* Follows unixepoch(), julianday() or strftime('%s'). */
bool mv_steps_follow_date(mv_steps_compiler *self, const mv_expr *expr);

/* Emits what decides the text of a date function or, given a `bound`, how it compares with that. */
bool mv_steps_pin_date(mv_steps_compiler *self, const mv_expr *expr, const mv_expr *bound);

#endif
