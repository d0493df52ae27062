/* A view's SELECT, taken apart into what the engine does with it.
 *
 *   base rows --inputs--> cells: [bucket, keys..., measures...]
 *             --join----> rows:  [bucket, groups..., results...]     join views only
 *             --finish--> rows:  [bucket, outputs...]                unless the view is direct
 *
 * Without a join the groups are the keys and the results are the measures. Gaps are filled before
 * the finish. The join and the finish are SQL over the table-valued function of view/cells.h, with
 * the rows of the stage before as ?1. The bucket is NULL when there is no grain. The join of an
 * aggregate view takes its cells in any order and unmerged, since it may tell 'a' from 'A' and 1
 * from 1.0; an empty window has no cell.
 *
 * The keys and partials, and their order, depend only on the text of the SELECT and on which table
 * each column belongs to. Retired history relies on that. */
#ifndef MV_VIEW_DEFINITION_H
#define MV_VIEW_DEFINITION_H

#include "agg/aggregate.h"
#include "sql/tree.h"
#include "view/options.h"

/* The alias of the base table in every input and in the filter. */
#define MV_BASE_ALIAS "b"

/* The groups, with the bucket before them, fit the typed values of view/cells.h, and the rest its
 * untyped ones. */
enum { MV_MAX_GROUPS = 128, MV_MAX_AGGREGATES = 500, MV_MAX_OUTPUTS = 1000, MV_MAX_INPUTS = 1100 };

typedef enum mv_view_kind {
  MV_VIEW_AGGREGATE,
  MV_VIEW_ROWS, /* each cell stands for as many rows as measure 0, a count(*), says */
  MV_VIEW_SNAPSHOT
} mv_view_kind;

/* An expression on one base row. Equal expressions have the same text, and are one input. */
typedef struct mv_input {
  const char *sql;
  const char *label; /* for people: as written, without the alias */
  mv_typing typing;
  const mv_expr *expr; /* NULL for a FILTER's own input. Under a FILTER, `sql` also guards it */
} mv_input;

typedef struct mv_partial {
  const mv_partial_kind *kind;
  int arguments[MV_MAX_AGGREGATE_ARGUMENTS]; /* inputs */
  int filter;                                /* an input that is 1 for the rows that count, or -1 */
} mv_partial;

typedef struct mv_measure {
  const mv_aggregate *aggregate; /* NULL for the partial's encoded state, as a blob */
  int partial;
  mv_value parameter;
} mv_measure;

typedef struct mv_output {
  const char *name;          /* unique within the view */
  const char *declared_type; /* safe in CREATE TABLE, and of the output's affinity */
  mv_typing typing;
  int source;        /* its place in the rows before the finish, or -1 if the finish computes it */
  uint64_t measures; /* bit i: it needs measure i; bit 63 stands for all from there on */
  const char *role;  /* for mview_describe: group, bucket, aggregate, expression or column */
} mv_output;

typedef struct mv_definition {
  mv_view_kind kind;
  const char *select; /* as written, without parentheses, comments or a semicolon at its ends */
  const char
      *snapshot_sql;  /* of a snapshot view: the SELECT with its tables in the view's schema */
  mv_options options; /* with what a time_bucket() in GROUP BY implies */

  const mv_table *base; /* NULL in a snapshot view */
  mv_renames names;     /* the base table, and each of its columns that the view reads */
  int time_input;       /* or -1 */
  int time_column;      /* of the base table, or -1 for none or for the bare rowid */

  const char *filter; /* the part of WHERE that is on the base table alone, or NULL */
  MV_LIST(mv_input) inputs;
  MV_LIST(int) keys; /* inputs. In a row view the rowid or the primary key comes first */
  MV_LIST(mv_partial) partials;
  MV_LIST(mv_measure) measures;
  uint64_t always_needed; /* the measures of HAVING, ORDER BY and DISTINCT, as in mv_output */

  bool grouped; /* false for aggregates without GROUP BY: one row even in an empty window */

  /* GROUP BY time_bucket(grain, time): not a key, but the bucket of the rows, at this grain and in
   * the form of each row's own time. MV_GRAIN_NONE otherwise. */
  mv_grain own_grain;

  const char *join[2]; /* without and with buckets; NULL without a join. In order of its groups */
  MV_LIST(mv_typing) groups; /* the rows before the finish */
  int result_count;
  const mv_value *empty_results; /* with a join: each result over no rows */

  /* The finish, or NULL if each output has a source and there is no HAVING, DISTINCT, ORDER BY or
   * LIMIT. Its input rows end in one more value: 1 in a filled gap, which HAVING lets through, and
   * NULL otherwise. Rows keep their order where ORDER BY does not decide it. */
  const char *finish;
  bool limited; /* has LIMIT, so filters on the outputs must wait for the finish */
  MV_LIST(mv_output) outputs;

  /* Every table and SQL view that is read besides `base`: the lookups, or a snapshot's sources. */
  MV_LIST(const mv_table *) sources;

  /* The scalar functions that the filter and the inputs call (in a snapshot, all of them), with
   * LIKE, GLOB and the like under their functions' names. */
  MV_LIST(struct mv_call {
    const char *name;
    int argument_count;
  })
  calls;

  struct mv_analysis *analysis; /* view/analysis.h: the syntax tree, for the rewriter */
} mv_definition;

typedef struct mv_definition_source {
  const char *schema; /* of the view, and so of every table that it names */
  const char *select;
  mv_options options;
  const mv_renames *renames; /* a name that is gone is looked for under its current one */
  bool stored; /* not being created: `main.t` means the view's schema, whatever its name is now */
  mv_catalog *catalog;
  const mv_registry *registry;
} mv_definition_source;

/* Refuses what cannot be kept exact, and what a stored definition has no right to call. The result
 * lives in the arena, and points into the catalog and the registry. NULL on failure. */
const mv_definition *mv_definition_analyze(const mv_definition_source *source, mv_arena *arena,
                                           mv_status *status);

#endif
