/* The tables that captures and watches share, and their rows. Besides those of store/shards.h:
 *
 *   _mview_writes(key)             always empty; see MV_MARK_FORMAT
 *   _mview_watches(view, changed)  whether a source of a snapshot view was written
 *   _mview_canary(owner, place)    rows whose rowids equal `place` until rowids are renumbered */
#ifndef MV_STORE_CAPTURES_H
#define MV_STORE_CAPTURES_H

#include "store/objects.h"

/* The trigger on _mview_writes, through which every mark is made. */
#define MV_MARK_TRIGGER "_mview_mark"

/* Marks a key of a capture, unless it is NULL or past the tail. The key and ");" follow. */
#define MV_MARK_FORMAT " REPLACE INTO _mview_writes (rowid, key) VALUES (%lld, "

/* The name of a shared object that is missing or altered, or NULL. */
const char *mv_shared_missing(const mv_site *site);

/* Makes those again. */
bool mv_shared_create(mv_site *site);

/* Drops them, after all that captures, watches and their views own. */
bool mv_shared_drop(mv_site *site);

typedef struct mv_capture_row {
  int64_t id, shard_rows;
  const char *key_index; /* or NULL */
} mv_capture_row;

typedef MV_LIST(mv_capture_row) mv_capture_rows;

/* False if any of the capture's rows is missing. */
bool mv_capture_row_read(mv_site *site, int64_t id, mv_capture_row *row);

/* Adds a capture with no shards, or sets the `key_index` of one that exists. */
bool mv_capture_row_write(mv_site *site, const mv_capture_row *row);

/* These work where tables are missing. */
mv_capture_rows mv_capture_rows_read(mv_site *site);
bool mv_capture_row_delete(mv_site *site, int64_t id);
bool mv_watch_row_delete(mv_site *site, int64_t view);
bool mv_canary_delete(mv_site *site, const mv_owner *owner);

/* A missing row counts as changed. */
bool mv_watch_row_changed(mv_site *site, int64_t view);
bool mv_watch_row_write(mv_site *site, int64_t view, bool changed);

typedef enum mv_canary { MV_CANARY_MISSING, MV_CANARY_MOVED, MV_CANARY_IN_PLACE } mv_canary;

mv_canary mv_canary_read(mv_site *site, const mv_owner *owner);
bool mv_canary_write(mv_site *site, const mv_owner *owner);

#endif
