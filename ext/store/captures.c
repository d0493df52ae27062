#include "store/captures.h"

#define TABLE(name, rest) {name, "CREATE TABLE \"" name "\"" rest, "table", name, 0}

/* The canary comes first: no writer depends on it, so it is the one to try dropping.
 *
 * Marking is a trigger of its own because SQLite sets up the registers of a whole trigger program
 * for each row, whatever its WHEN says; even a second column would slow each insert. It hangs on a
 * table, not on an SQL view, because migration scripts drop every view while they work. An upsert
 * is the only conflict clause that the outer statement cannot override. The plus takes away the
 * rowid's affinity, with which SQLite would scan the shards instead of seeking. */
static const mv_object shared[] = {
    TABLE("_mview_canary", "(owner, place)"),
    TABLE("_mview_tables", "(id INTEGER PRIMARY KEY, shard_rows, tail, key_index)"),
    TABLE("_mview_shards", "(base, last, PRIMARY KEY (base, last)) WITHOUT ROWID"),
    TABLE("_mview_marks",
          "(base, whole, last, least, greatest, PRIMARY KEY (base, whole, last)) WITHOUT ROWID"),
    TABLE("_mview_watches", "(view INTEGER PRIMARY KEY, changed)"),
    TABLE("_mview_writes", "(key)"),
    {MV_MARK_TRIGGER,
     "CREATE TRIGGER \"" MV_MARK_TRIGGER "\" BEFORE INSERT ON _mview_writes BEGIN "
     "INSERT INTO _mview_marks SELECT id, 0, coalesce((SELECT last FROM _mview_shards "
     "WHERE base = +id AND last >= new.key ORDER BY last LIMIT 1), tail), new.key, new.key "
     "FROM _mview_tables WHERE id = new.rowid AND new.key <= tail "
     "ON CONFLICT (base, whole, last) DO UPDATE SET "
     "least = CASE WHEN new.key < least THEN new.key ELSE least END, "
     "greatest = CASE WHEN new.key > greatest THEN new.key ELSE greatest END "
     "WHERE new.key NOT BETWEEN least AND greatest; SELECT RAISE(IGNORE); END",
     "trigger", "_mview_writes", 0},
};

const char *mv_shared_missing(const mv_site *site) {
  for (size_t i = 0; i < MV_COUNT(shared); i++)
    if (!mv_site_match(site, &shared[i]))
      return shared[i].name;
  return nullptr;
}

bool mv_shared_create(mv_site *site) {
  for (size_t i = 0; i < MV_COUNT(shared); i++)
    if (!mv_site_match(site, &shared[i]) && mv_site_drop(site, shared[i].name))
      mv_site_create(site, shared[i]);
  return mv_ok(site->status);
}

bool mv_shared_drop(mv_site *site) {
  mv_site_drop(site, shared[0].name);
  for (size_t i = 0; i < site->objects.count; i++) {
    const mv_object *object = &site->objects.items[i];
    int64_t id;
    if (mv_object_owner(object, MV_OWNER_CAPTURE, &id) ||
        mv_object_owner(object, MV_OWNER_VIEW, &id) || mv_object_owner(object, MV_OWNER_WATCH, &id))
      mv_site_drop(site, object->name);
  }
  for (size_t i = 1; i < MV_COUNT(shared); i++)
    mv_site_drop(site, shared[i].name);
  return mv_ok(site->status);
}

static bool is_usable(const mv_site *site, const char *table) {
  for (size_t i = 0; i < MV_COUNT(shared); i++)
    if (strcmp(shared[i].name, table) == 0)
      return mv_site_match(site, &shared[i]) != nullptr;
  return false;
}

/* `format` names the schema up to three times, and `key` is ?1. */
static mv_statement keyed(mv_site *site, const char *format, mv_value key) {
  mv_statement statement =
      mv_prepare(site->database, site->status, format, site->schema, site->schema, site->schema);
  mv_bind(&statement, 1, key);
  return statement;
}

static bool delete_rows(mv_site *site, const char *table, const char *column, mv_value key) {
  if (!is_usable(site, table))
    return mv_ok(site->status);
  mv_statement statement =
      mv_prepare(site->database, site->status, "DELETE FROM \"%w\".%s WHERE %s = ?1", site->schema,
                 table, column);
  mv_bind(&statement, 1, key);
  return mv_run(&statement);
}

static mv_capture_row capture_row(mv_site *site, mv_statement *row) {
  return (mv_capture_row){mv_column_integer(row, 0), mv_column_integer(row, 1),
                          mv_column_string(row, 2, site->arena)};
}

bool mv_capture_row_read(mv_site *site, int64_t id, mv_capture_row *row) {
  mv_statement found =
      keyed(site,
            "SELECT id, shard_rows, key_index FROM \"%w\"._mview_tables WHERE id = ?1 "
            "AND shard_rows + 0 >= 2 "
            "AND EXISTS (SELECT 1 FROM \"%w\"._mview_marks WHERE base = ?1 AND whole = 1) "
            "AND (tail IS NULL OR "
            "EXISTS (SELECT 1 FROM \"%w\"._mview_shards WHERE base = ?1 AND last >= tail))",
            mv_integer(id));
  bool complete = mv_step(&found);
  if (complete)
    *row = capture_row(site, &found);
  return mv_finish(&found) && complete;
}

mv_capture_rows mv_capture_rows_read(mv_site *site) {
  mv_capture_rows rows = {};
  if (!is_usable(site, "_mview_tables"))
    return rows;
  mv_statement all =
      keyed(site, "SELECT id, shard_rows, key_index FROM \"%w\"._mview_tables", (mv_value){});
  while (mv_step(&all))
    (void)MV_ARENA_PUSH(site->arena, rows, capture_row(site, &all), site->status);
  mv_finish(&all);
  return rows;
}

bool mv_capture_row_write(mv_site *site, const mv_capture_row *row) {
  mv_statement table = keyed(site,
                             "INSERT INTO \"%w\"._mview_tables VALUES (?1, ?2, NULL, ?3) "
                             "ON CONFLICT (id) DO UPDATE SET key_index = ?3",
                             mv_integer(row->id));
  mv_bind(&table, 2, mv_integer(row->shard_rows));
  mv_bind(&table, 3, mv_string(row->key_index));
  mv_run(&table);
  mv_statement mark =
      keyed(site, "INSERT OR IGNORE INTO \"%w\"._mview_marks VALUES (?1, 1, 0, NULL, NULL)",
            mv_integer(row->id));
  return mv_run(&mark);
}

bool mv_capture_row_delete(mv_site *site, int64_t id) {
  return delete_rows(site, "_mview_tables", "id", mv_integer(id)) &&
         delete_rows(site, "_mview_marks", "base", mv_integer(id)) &&
         delete_rows(site, "_mview_shards", "base", mv_integer(id));
}

bool mv_watch_row_changed(mv_site *site, int64_t view) {
  mv_statement row =
      keyed(site, "SELECT 1 FROM \"%w\"._mview_watches WHERE view = ?1 AND changed = 0",
            mv_integer(view));
  bool unchanged = mv_step(&row);
  return !mv_finish(&row) || !unchanged;
}

bool mv_watch_row_write(mv_site *site, int64_t view, bool changed) {
  mv_statement row =
      keyed(site, "REPLACE INTO \"%w\"._mview_watches VALUES (?1, ?2)", mv_integer(view));
  mv_bind(&row, 2, mv_integer(changed));
  return mv_run(&row);
}

bool mv_watch_row_delete(mv_site *site, int64_t view) {
  return delete_rows(site, "_mview_watches", "view", mv_integer(view));
}

mv_canary mv_canary_read(mv_site *site, const mv_owner *owner) {
  mv_statement row = keyed(site, "SELECT rowid = place FROM \"%w\"._mview_canary WHERE owner = ?1",
                           mv_string(owner->prefix));
  mv_canary canary = MV_CANARY_MISSING;
  if (mv_step(&row))
    canary = mv_column_integer(&row, 0) ? MV_CANARY_IN_PLACE : MV_CANARY_MOVED;
  mv_finish(&row);
  return canary;
}

/* The row leaves a gap below itself, which any renumbering closes. */
bool mv_canary_write(mv_site *site, const mv_owner *owner) {
  mv_canary_delete(site, owner);
  mv_statement row = keyed(site,
                           "INSERT INTO \"%w\"._mview_canary (rowid, owner, place) "
                           "SELECT place, ?1, place FROM (SELECT 7 + coalesce((SELECT rowid FROM "
                           "\"%w\"._mview_canary ORDER BY rowid DESC), 0) AS place)",
                           mv_string(owner->prefix));
  return mv_run(&row);
}

bool mv_canary_delete(mv_site *site, const mv_owner *owner) {
  return delete_rows(site, "_mview_canary", "owner", mv_string(owner->prefix));
}
