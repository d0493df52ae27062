/* The options of mview_tune. */
#ifndef MV_ADVISOR_TUNE_OPTIONS_H
#define MV_ADVISOR_TUNE_OPTIONS_H

#include "view/options.h"

typedef struct mv_tune_options {
  int64_t budget;   /* bytes for all the views that it has made, or -1 if not stated */
  int64_t cooldown; /* microseconds */
  const char *workload;
  bool deferred;
} mv_tune_options;

/* `text` may be NULL. What the options keep of it goes to the arena. */
mv_tune_options mv_tune_options_parse(const char *text, mv_arena *arena, mv_status *status);

#endif
