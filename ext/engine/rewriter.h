/* What the rewriter keeps for one connection: what it knows of each schema's views, and its
 * statistics. Each function and module that points to it holds a reference. */
#ifndef MV_ENGINE_REWRITER_H
#define MV_ENGINE_REWRITER_H

#include "engine/rewrite_memo.h"
#include "engine/rewrite_stats.h"
#include "engine/schema.h"
#include "plan/index_choice.h"

/* Sees each query that is offered for rewriting, whether or not its tables have views. */
typedef struct mv_query_observer {
  /* `sql` starts as a query does, and may be invalid. The views are those that it will read. */
  void (*seen)(struct mv_query_observer *self, const char *sql, const mv_view *const *views,
               size_t view_count);
  void (*release)(struct mv_query_observer *self);
} mv_query_observer;

/* What tells whether a database may have been written. Another connection's commit shows once this
 * one has read the database again. */
typedef struct mv_write_stamp {
  int64_t data_version, changes, writing;
} mv_write_stamp;

/* A view that has a definition. */
typedef struct mv_candidate {
  mv_view *view;
  mv_offer offer; /* not of a snapshot view */

  /* As of `stamp`; see engine/rewrite_cost.h. They decide speed, and never an answer. */
  bool examined;
  mv_write_stamp stamp;
  const char *obstacle; /* why it may not be chosen, or NULL */
  double unbuilt;       /* the share of its shards */
  double built_rows, cells;
  double sampled_rows; /* `built_rows` when `sample` was taken */
  mv_sample sample;
} mv_candidate;

/* One schema, as of one epoch. */
typedef struct mv_schema_notes {
  int references;
  mv_schema *schema;
  mv_write_stamp stamp; /* when it was last opened */
  int64_t opened_at;
  mv_arena arena;
  MV_LIST(mv_candidate) candidates;
  /* In lower case: first the tables that views read and the SQL views, then the other tables. */
  mv_dictionary names;
  size_t promising_names;
  MV_LIST(struct mv_route_plan *) plans; /* engine/route_plan.h */
} mv_schema_notes;

typedef MV_LIST(mv_schema_notes *) mv_notes_list;

typedef struct mv_rewriter {
  /* Tables come from the `open` schemas, and functions are remembered. */
  mv_catalog catalog;
  int references;
  mv_connection *connection;
  mv_notes_list known;
  const mv_notes_list *open;
  struct mv_function_memory *functions;
  mv_rewrite_memo memo;
  mv_rewrite_stats stats;
  mv_query_observer *observer; /* or NULL */
} mv_rewriter;

/* Comes with one reference, and owns the observer even on failure. NULL on failure. */
mv_rewriter *mv_rewriter_open(mv_connection *connection, mv_query_observer *observer,
                              mv_status *status);
mv_rewriter *mv_rewriter_retain(mv_rewriter *rewriter);

/* Takes a void pointer, to serve as a destructor for SQLite. */
void mv_rewriter_release(void *pointer);

/* The current notes on a schema, until mv_notes_release(), which accepts NULL. */
mv_schema_notes *mv_notes_open(mv_rewriter *rewriter, const char *name, mv_status *status);
void mv_notes_release(mv_schema_notes *notes);

/* Notes that were current a moment ago, or NULL. Locking a file costs more than all else that it
 * takes to pass over a query, and these need no lock; but they are fit for nothing else. */
mv_schema_notes *mv_notes_recent(const mv_rewriter *rewriter, const char *schema, int64_t now);

/* Whether a token names a table that some view reads, or an SQL view. */
bool mv_notes_are_promising(const mv_schema_notes *notes, mv_token token);

#endif
