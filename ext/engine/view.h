/* One view: what holds for a whole schema epoch, and the state that each use reads afresh. */
#ifndef MV_ENGINE_VIEW_H
#define MV_ENGINE_VIEW_H

#include "engine/capture.h"
#include "engine/connection.h"
#include "engine/watch.h"
#include "format/directory.h"
#include "store/blocks.h"
#include "store/views.h"
#include "view/definition.h"

typedef struct mv_view {
  struct mv_schema *home;
  mv_connection *connection;
  const char *schema, *name;
  mv_arena arena; /* for whatever should last as long as the view */

  const char *select;
  mv_options options; /* as created; mv_state has them as altered */
  int64_t id;         /* of its stored record; 0 if that is missing */
  int64_t capture_id; /* that the record names */
  bool newer_format;

  /* Why it cannot be read at all. Then `definition` is NULL, unless only the base table is gone:
   * such an orphan can still answer from retired history. */
  mv_status fault;
  const mv_definition *definition;
  const char *declaration; /* for sqlite3_declare_vtab(); NULL if nothing is known of it */

  const mv_zone *zone;
  mv_unit unit;
  mv_capture capture;   /* without a problem, and not of a snapshot view */
  const char *problem;  /* why changes may have been missed, or NULL */
  uint64_t signature;   /* of what its partials mean */
  uint64_t environment; /* of what this connection makes its SQL mean */
  bool censored;        /* engine/censor.h */
  bool damaged;         /* this connection has met a damaged block */
  int64_t credit;       /* the rows that upkeep at commit may read, less its full allowance */
  struct mv_tail *tail; /* engine/tail.h */
} mv_view;

/* Fills in a view whose first four members are set. A failure that is the view's own goes to its
 * `fault`; the status gets those of the moment, such as a lack of memory. */
void mv_view_resolve(mv_view *view, const char *arguments, mv_status *status);
void mv_view_free(mv_view *view);

/* Whether the view has a definition and a base table. If not, its fault goes to the status. */
bool mv_view_require(const mv_view *view, mv_status *status);

/* A hash of what each cell holds. */
uint64_t mv_view_layout(const mv_view *view);
uint64_t mv_view_signature(const mv_view *view, int64_t capture, mv_unit unit);

/* A failure that says nothing about the data: memory, locks, I/O, an interrupt. */
bool mv_failure_is_passing(const mv_status *status);

typedef struct mv_state {
  mv_options options;
  const char *problem; /* why the partials cannot be used, or NULL */
  bool foreign;        /* the problem is only that this connection gives SQL another meaning */
  bool options_lost;   /* it is that the altered options cannot be read */
  mv_entries root;     /* empty if there is a problem */
  int64_t generation;
  mv_bytes stored_root;
  mv_bytes history;  /* a directory, or empty */
  bool history_fits; /* its layout is the definition's */
  bool outdated;     /* of a snapshot view: its sources changed before the watch was last reset */
  int64_t built_at;  /* of a snapshot view, in milliseconds since 1970 */
} mv_state;

#define MV_MISSING_PROBLEM "its stored partials are missing"
#define MV_DAMAGE_PROBLEM "its stored partials are damaged; mview_rebuild makes them again"

/* The state lives in the arena. */
bool mv_state_read(const mv_view *view, mv_state *state, mv_arena *arena, mv_status *status);

/* The root of the retired history. Damage is an error that says so. */
mv_entries mv_state_history(const mv_state *state, mv_arena *arena, mv_status *status);
void mv_blame_history(mv_status *status);

/* The marks on the view's table, in order and apart, in the arena. `for_reading` adds rowid -1 if
 * it exists: a BEFORE trigger cannot tell it from an automatic one, so it is always read raw. */
mv_key_list mv_view_marks(const mv_view *view, bool for_reading, mv_arena *arena,
                          mv_status *status);

mv_record_store mv_view_records(const mv_view *view);
mv_shard_store mv_view_shards(const mv_view *view);
mv_block_store mv_view_blocks(const mv_view *view, bool history);
mv_watch mv_view_watch(const mv_view *view);
mv_capture_request mv_view_capture_request(const mv_view *view);

#endif
