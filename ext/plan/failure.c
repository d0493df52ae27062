#include "plan/needs.h"

/* Running out of memory or room aside, these accept any value. */
static bool is_total(const mv_expr *call) {
  static const char *const names[] = {"date",      "datetime", "time",      "strftime", "unixepoch",
                                      "julianday", "substr",   "substring", "lower",    "upper",
                                      "trim",      "length",   "instr",     "replace",  "typeof",
                                      "coalesce",  "ifnull",   "iif",       "nullif",   "round",
                                      "floor",     "min",      "max",       "like",     "glob"};
  for (size_t i = 0; i < MV_COUNT(names); i++) {
    if (strcmp(call->text, names[i]) == 0)
      return true;
  }
  return false;
}

static mv_walk find_failure(void *context, mv_expr *expr) {
  (void)context;
  return expr->kind == MV_EXPR_CALL && !is_total(expr) && mv_expr_find(expr, MV_EXPR_COLUMN)
             ? MV_WALK_STOP
             : MV_WALK_ON;
}

bool mv_may_fail(const mv_expr *expr) {
  return !mv_walk_expr(expr, find_failure, NULL);
}
