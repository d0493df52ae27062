#include "store/views.h"

#include "format/seal.h"

static const char *const field_names[MV_RECORD_FIELDS] = {
    "id",          "format",  "name",    "generation",  "capture", "signature",
    "environment", "doubted", "options", "declaration", "base",    "outdated",
    "built_at",    "layout",  "history", "root"};

bool mv_record_is_readable(const mv_record *record, mv_status *status) {
  int64_t format = mv_record_integer(record, MV_RECORD_FORMAT);
  return format <= MV_FORMAT_VERSION ||
         mv_fail(status,
                 "it is stored in format version %lld, and this mview reads up to version %d; "
                 "load a newer mview",
                 (long long)format, MV_FORMAT_VERSION);
}

bool mv_record_has_history(const mv_record *record) {
  return mv_record_bytes(record, MV_RECORD_HISTORY).size ||
         record->fields[MV_RECORD_LAYOUT].type != MV_NULL;
}

/* The constraints get writes a statement journal in SQLite 3.38, where a function call does not. */
bool mv_storage_create(const mv_record_store *store, mv_status *status) {
  return mv_execute(
      store->database, status,
      "CREATE TABLE IF NOT EXISTS \"%w\"._mview_views(id INTEGER PRIMARY KEY, format INTEGER, "
      "name TEXT COLLATE NOCASE, generation INTEGER NOT NULL DEFAULT 0, capture INTEGER, "
      "signature INTEGER, environment INTEGER, doubted INTEGER, options TEXT, declaration TEXT, "
      "base BLOB, outdated INTEGER, built_at INTEGER, layout INTEGER, history BLOB, root BLOB);"
      "CREATE TABLE IF NOT EXISTS \"%w\"._mview_blocks(id INTEGER PRIMARY KEY CHECK (id >= 0), "
      "data BLOB)",
      store->schema, store->schema);
}

bool mv_storage_drop(const mv_record_store *store, mv_status *status) {
  return mv_execute(store->database, status,
                    "DROP TABLE IF EXISTS \"%w\"._mview_blocks;"
                    "DROP TABLE IF EXISTS \"%w\"._mview_views",
                    store->schema, store->schema);
}

mv_records mv_records_find(const mv_record_store *store, mv_record_field field, mv_value value,
                           mv_arena *arena, mv_status *status) {
  mv_records records = {};
  mv_statement select =
      mv_prepare(store->database, status, "SELECT * FROM \"%w\"._mview_views WHERE %s = ?1",
                 store->schema, field_names[field]);
  mv_bind(&select, 1, value);
  while (mv_step(&select)) {
    mv_record record = {};
    for (int i = 0; i < MV_RECORD_FIELDS && i < sqlite3_column_count(select.handle); i++)
      record.fields[i] = mv_value_keep(mv_column_value(&select, i), arena, status);
    /* Block ids are made from it, so an id that we could not have given out is no record. */
    int64_t id = mv_record_integer(&record, MV_RECORD_ID);
    if (id > 0 && id < 1 << 21)
      (void)MV_ARENA_PUSH(arena, records, record, status);
  }
  return mv_finish(&select) ? records : (mv_records){};
}

mv_record mv_record_find(const mv_record_store *store, mv_record_field field, mv_value value,
                         mv_arena *arena, mv_status *status) {
  mv_records records = mv_records_find(store, field, value, arena, status);
  return records.count ? records.items[0] : (mv_record){};
}

bool mv_has_records(const mv_record_store *store, mv_status *status) {
  mv_statement select =
      mv_prepare(store->database, status, "SELECT 1 FROM \"%w\"._mview_views", store->schema);
  bool any = mv_step(&select);
  mv_finish(&select);
  return any;
}

/* As store/blocks.c numbers them. */
#define HISTORY_OWNERS "SELECT id >> 41 FROM \"%w\"._mview_blocks WHERE id >> 40 & 1"

bool mv_has_stray_history(const mv_record_store *store, bool has_records, mv_status *status) {
  mv_statement select = mv_prepare(store->database, status,
                                   has_records ? HISTORY_OWNERS
                                       " AND id >> 41 NOT IN (SELECT id FROM \"%w\"._mview_views)"
                                               : HISTORY_OWNERS,
                                   store->schema, store->schema);
  bool any = mv_step(&select);
  mv_finish(&select);
  return any;
}

/* The least id that neither a record nor stray history has. RETURNING would give no row in SQLite
 * 3.38 while a virtual table is being created. */
int64_t mv_record_add(const mv_record_store *store, const char *name, mv_status *status) {
  mv_statement insert =
      mv_prepare(store->database, status,
                 "WITH used AS (SELECT id FROM \"%w\"._mview_views UNION " HISTORY_OWNERS ") "
                 "INSERT INTO \"%w\"._mview_views(id, format, name) SELECT min(id), ?1, ?2 FROM "
                 "(SELECT 1 AS id UNION ALL SELECT id + 1 FROM used WHERE id > 0) "
                 "WHERE id NOT IN used",
                 store->schema, store->schema, store->schema);
  mv_bind(&insert, 1, mv_integer(MV_FORMAT_VERSION));
  mv_bind(&insert, 2, mv_string(name));
  return mv_run(&insert) ? sqlite3_last_insert_rowid(mv_database_handle(store->database)) : 0;
}

/* The function call gets the statement a journal of its own, as in mv_block_write(). */
bool mv_record_set(const mv_record_store *store, int64_t id, mv_record_field field, mv_value value,
                   mv_status *status) {
  mv_statement update =
      mv_prepare(store->database, status,
                 "UPDATE \"%w\"._mview_views SET %s = ?2, generation = generation + 1 "
                 "WHERE id BETWEEN abs(?1) AND ?1",
                 store->schema, field_names[field]);
  mv_bind(&update, 1, mv_integer(id));
  mv_bind(&update, 2, value);
  return mv_run(&update);
}

bool mv_record_delete(const mv_record_store *store, int64_t id, mv_status *status) {
  return mv_execute(store->database, status, "DELETE FROM \"%w\"._mview_views WHERE id = %lld",
                    store->schema, (long long)id);
}

int64_t mv_unused_capture_id(const mv_record_store *store, bool has_captures, mv_status *status) {
  mv_statement select = mv_prepare(
      store->database, status,
      "SELECT coalesce(max(id), 0) + 1 FROM (SELECT capture AS id FROM "
      "\"%w\"._mview_views UNION ALL SELECT id FROM \"%w\".%s)",
      store->schema, store->schema, has_captures ? "_mview_tables" : "_mview_views WHERE 0");
  int64_t id = mv_step(&select) ? mv_column_integer(&select, 0) : 0;
  mv_finish(&select);
  return id;
}
