/* Change capture: the plain-SQL triggers that mark shards, and the checks that they have missed
 * nothing. The views of one table share one capture. A capture that may have missed a write is
 * never mended: it is replaced by one with a new id, which voids all that was built under it. */
#ifndef MV_ENGINE_CAPTURE_H
#define MV_ENGINE_CAPTURE_H

#include "sql/schema.h"
#include "store/shards.h"

typedef struct mv_capture {
  int64_t id;
  int64_t shard_rows;
  /* The shard key: the name of the rowid, or of a column of a WITHOUT ROWID table. A scan of a key
   * range compares it with COLLATE BINARY, and puts `scan_hint` after the table's alias. */
  const char *key;
  bool key_is_rowid;
  bool key_may_be_null;  /* such rows belong to no shard */
  const char *scan_hint; /* NOT INDEXED, INDEXED BY ..., or "" */
  /* Sound, but with triggers that VACUUM or a dropped index has made slower, that stand in the
   * way of DROP COLUMN, or that alone know of a rename. Attaching again renews them, and keeps the
   * id. */
  bool outdated;
} mv_capture;

/* What one view needs of a capture. */
typedef struct mv_capture_request {
  int64_t view;
  const mv_table *table;
  const mv_renames *names; /* the table and the columns that the view reads */
  int time_column;         /* or -1 */
} mv_capture_request;

/* What ALTER TABLE has made of the names that the view was last attached with. Reads only. */
bool mv_capture_renames(mv_database *database, const char *schema, int64_t view,
                        mv_renames *renames, mv_arena *arena, mv_status *status);

/* NULL if capture `id` has seen every write that matters to the view; then it fills `capture`.
 * Otherwise the reason, for mview_list. The answer holds until the schema epoch moves. Reads only,
 * and works where mview's own tables are missing. */
const char *mv_capture_inspect(mv_database *database, const mv_capture_request *request, int64_t id,
                               mv_capture *capture, mv_arena *arena, mv_status *status);

/* Joins the table's capture if it is sound, and else replaces it with one whose id is `unused_id`.
 * `shard_rows` is 0 if the view has no wish; with `insist`, a wish that differs from that of a
 * sound capture is an error. Creates the shared tables if they are missing, and always moves the
 * schema epoch. Removes the captures that have lost their table or their last view.
 *
 * A view that had a problem must discard its partials even if it gets its old id back: the capture
 * can be sound for other views, while this one's names have come to mean other columns. */
bool mv_capture_attach(mv_database *database, const mv_capture_request *request, int64_t shard_rows,
                       bool insist, int64_t unused_id, mv_capture *capture, mv_arena *arena,
                       mv_status *status);

/* Takes the view off capture `id`, which may be gone already, as may its table. With `last`, the
 * capture goes too. A sound capture stays sound, and an unsound one unsound. Destroys no b-tree. */
bool mv_capture_detach(mv_database *database, const char *schema, int64_t view, int64_t id,
                       bool last, mv_status *status);

/* Drops the indexes that no capture uses and, with `everything`, the shared tables and all else
 * that captures and watches have made. SQLite refuses with SQLITE_LOCKED while another statement
 * is reading; then nothing is half removed. */
bool mv_capture_sweep(mv_database *database, const char *schema, bool everything,
                      mv_status *status);

#endif
