/* The stored record of each view of a schema: one row of _mview_views. The definition itself is in
 * the view's CREATE VIRTUAL TABLE. */
#ifndef MV_STORE_VIEWS_H
#define MV_STORE_VIEWS_H

#include "store/database.h"

/* The columns, in order. The first three keep their places in every format. */
typedef enum mv_record_field {
  MV_RECORD_ID,
  MV_RECORD_FORMAT,
  MV_RECORD_NAME,
  MV_RECORD_GENERATION, /* rises with every change to the record */
  MV_RECORD_CAPTURE,
  MV_RECORD_SIGNATURE,
  MV_RECORD_ENVIRONMENT,
  MV_RECORD_DOUBTED,     /* 1 if the time column looked like day numbers */
  MV_RECORD_OPTIONS,     /* those that mview_alter has changed */
  MV_RECORD_DECLARATION, /* the columns, for when the definition no longer resolves */
  MV_RECORD_BASE,        /* the base table, for when it is gone */
  MV_RECORD_OUTDATED,
  MV_RECORD_BUILT_AT,
  MV_RECORD_LAYOUT, /* of the history's keys and partials */
  MV_RECORD_HISTORY,
  MV_RECORD_ROOT,
  MV_RECORD_FIELDS
} mv_record_field;

/* The id is 0 if there is no such record. Text is followed by a NUL. */
typedef struct mv_record {
  mv_value fields[MV_RECORD_FIELDS];
} mv_record;

static inline int64_t mv_record_integer(const mv_record *record, mv_record_field field) {
  return record->fields[field].type == MV_INTEGER ? record->fields[field].integer : 0;
}

static inline const char *mv_record_text(const mv_record *record, mv_record_field field) {
  return record->fields[field].type == MV_TEXT ? (const char *)record->fields[field].data : nullptr;
}

static inline mv_bytes mv_record_bytes(const mv_record *record, mv_record_field field) {
  return mv_value_bytes(&record->fields[field]);
}

/* Fails if the record is of a newer format. */
bool mv_record_is_readable(const mv_record *record, mv_status *status);

typedef struct mv_record_store {
  mv_database *database;
  const char *schema;
} mv_record_store;

/* This table and _mview_blocks. Dropping fails with SQLITE_LOCKED while a statement is reading. */
bool mv_storage_create(const mv_record_store *store, mv_status *status);
bool mv_storage_drop(const mv_record_store *store, mv_status *status);

typedef MV_LIST(mv_record) mv_records;

/* Records live in the arena. `field` is the id, the name or the capture. */
mv_records mv_records_find(const mv_record_store *store, mv_record_field field, mv_value value,
                           mv_arena *arena, mv_status *status);
mv_record mv_record_find(const mv_record_store *store, mv_record_field field, mv_value value,
                         mv_arena *arena, mv_status *status);

bool mv_has_records(const mv_record_store *store, mv_status *status);

/* Returns the id of a record that has only its name and format. */
int64_t mv_record_add(const mv_record_store *store, const char *name, mv_status *status);
bool mv_record_set(const mv_record_store *store, int64_t id, mv_record_field field, mv_value value,
                   mv_status *status);
bool mv_record_delete(const mv_record_store *store, int64_t id, mv_status *status);

/* An id that no capture has, and that no view remembers. */
int64_t mv_unused_capture_id(const mv_record_store *store, bool has_captures, mv_status *status);

/* Only a view with history has a layout, so a lost root does not pass for no history. */
bool mv_record_has_history(const mv_record *record);

/* Whether there are blocks of history whose record is gone. _mview_blocks exists. */
bool mv_has_stray_history(const mv_record_store *store, bool has_records, mv_status *status);

#endif
