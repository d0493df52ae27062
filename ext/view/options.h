/* The options of a view: reading them from text, checking them and printing them. */
#ifndef MV_VIEW_OPTIONS_H
#define MV_VIEW_OPTIONS_H

#include "sql/token.h"
#include "time/grain.h"

typedef enum mv_option {
  MV_OPTION_TIME,
  MV_OPTION_TIME_BUCKET,
  MV_OPTION_TIME_UNIT,
  MV_OPTION_TIME_ZONE,
  MV_OPTION_SHARD_ROWS,
  MV_OPTION_WITH_DATA,
  MV_OPTION_MATERIALIZED_ONLY,
  MV_OPTION_UPKEEP,
  MV_OPTION_MIN_LAG,
  MV_OPTION_MAX_STALENESS,
  MV_OPTION_REWRITE,
  MV_OPTION_SNAPSHOT,
  MV_OPTION_COMMENT,
  MV_OPTION_IF_NOT_EXISTS,
  MV_OPTION_DISCARD_HISTORY
} mv_option;

/* Where the text comes from, which decides the options that it may hold. */
typedef enum mv_options_place {
  MV_IN_DEFINITION, /* CREATE VIRTUAL TABLE */
  MV_IN_CREATE,     /* mview_create: those, and if_not_exists */
  MV_IN_ALTER       /* mview_alter */
} mv_options_place;

typedef enum mv_with_data { MV_WITH_DATA, MV_WITH_DATA_DEFERRED, MV_WITH_NO_DATA } mv_with_data;

enum { MV_DEFAULT_SHARD_ROWS = 4096 };

typedef struct mv_options {
  uint32_t given; /* bit 1 << option for each one that was stated */
  const char *time;
  mv_grain time_bucket;
  mv_unit time_unit;
  const char *time_zone;
  int64_t shard_rows;
  mv_with_data with_data;
  bool materialized_only;
  bool manual_upkeep;
  mv_instant min_lag, max_staleness;
  bool rewrite, snapshot;
  const char *comment;
  bool if_not_exists, discard_history;
} mv_options;

static inline bool mv_option_given(const mv_options *options, mv_option option) {
  return options->given >> option & 1;
}

/* Whether an option is given that needs a time column. */
static inline bool mv_options_need_time(const mv_options *options) {
  return mv_option_given(options, MV_OPTION_TIME_BUCKET) ||
         mv_option_given(options, MV_OPTION_TIME_UNIT) ||
         mv_option_given(options, MV_OPTION_TIME_ZONE);
}

mv_options mv_options_default(void);

/* Reads `name = value, ...` over what `options` holds. Text that it keeps goes to the arena. */
bool mv_options_parse(mv_options *options, const char *text, mv_options_place place,
                      mv_arena *arena, mv_status *status);

/* For lists of other options in the same syntax: moves from an option's name to the comma or the
 * end after its value, and returns the value. NULL on failure. */
const char *mv_take_option_value(mv_token *token, mv_arena *arena, mv_status *status);

/* The given options that a view keeps and `place` allows, as text that parses back to them and is
 * safe among the arguments of CREATE VIRTUAL TABLE. */
void mv_put_options(mv_buffer *buffer, const mv_options *options, mv_options_place place);

#endif
