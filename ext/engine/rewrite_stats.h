/* The counts behind mview_stats. They are in memory only, and of bounded size. */
#ifndef MV_ENGINE_REWRITE_STATS_H
#define MV_ENGINE_REWRITE_STATS_H

#include "base/dictionary.h"
#include "engine/rows.h"

/* How often each text was seen. Past a limit, new texts are counted together. */
typedef struct mv_tally {
  mv_dictionary texts;
  MV_LIST(int64_t) counts;
} mv_tally;

/* All zeros is empty. */
typedef struct mv_rewrite_stats {
  int64_t queries, hits;
  double milliseconds; /* spent on those queries' rewrites */
  mv_tally selected, missed;
} mv_rewrite_stats;

void mv_tally_add(mv_tally *tally, const char *text, mv_status *status);

/* Adds rows of metric, detail and value. */
void mv_rewrite_stats_list(const mv_rewrite_stats *stats, mv_stored_rows *rows);

void mv_rewrite_stats_free(mv_rewrite_stats *stats);

#endif
