/* The yearly rule that ends a TZif file, and governs the times after its last transition.
 *
 *   rule   = name offset [name [offset] "," change "," change]      CET-1CEST,M3.5.0,M10.5.0/3
 *   name   = letters | "<" anything ">"
 *   offset = time, west of Greenwich
 *   change = ("M" month "." week "." weekday | "J" day | day) ["/" time]
 *   time   = ["+" | "-"] hours [":" minutes [":" seconds]] */
#ifndef MV_TIME_RULE_H
#define MV_TIME_RULE_H

#include "base/buffer.h"

typedef struct mv_rule_change {
  enum {
    MV_RULE_WEEKDAY,    /* `day` from Sunday, in `week` 1 to 4 of `month`, or its last for 5 */
    MV_RULE_COMMON_DAY, /* `day` from 1, never counting February 29 */
    MV_RULE_DAY         /* `day` from 0 */
  } kind;
  int month, week, day;
  int32_t time; /* on the clock that the change ends */
} mv_rule_change;

typedef struct mv_rule {
  int32_t standard, summer; /* seconds ahead of UTC */
  bool has_summer;
  mv_rule_change start, end; /* of summer time */
} mv_rule;

bool mv_rule_parse(mv_bytes text, mv_rule *rule);

/* What the clock shows as the change happens, in seconds from 1970 on that clock. */
int64_t mv_rule_change_time(const mv_rule_change *change, int64_t year);

#endif
