/* The queries that a connection has asked the rewriter about since it last saved them. It is held
 * in memory, so that reads never write, and keeps only shapes (advisor/shape.h). */
#ifndef MV_ADVISOR_HISTORY_H
#define MV_ADVISOR_HISTORY_H

#include "agg/aggregate.h"

/* When a list is full, the entry of least use makes way. */
enum { MV_HISTORY_SIZE = 256 };

typedef struct mv_history_entry {
  uint64_t hash;
  uint64_t latest; /* a hash of the last query of this shape, which need not be shaped again */
  char *text;
  int64_t count;
  int64_t last_seen; /* as mv_microseconds_now() */
} mv_history_entry;

typedef MV_LIST(mv_history_entry) mv_history_list;

/* All zeros is empty. */
typedef struct mv_history {
  mv_history_list shapes; /* queries that do not aggregate all have the shape "" */
  mv_history_list uses;   /* the names of views */
  int64_t since;          /* when the first of the queries came */
  mv_buffer scratch;
} mv_history;

/* Without memory, these record nothing. */
void mv_history_add_query(mv_history *history, const char *sql, const mv_registry *registry);
void mv_history_add_use(mv_history *history, const char *view);

/* Leaves it empty. */
void mv_history_free(mv_history *history);

#endif
