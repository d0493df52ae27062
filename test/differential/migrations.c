#include "differential/world.h"

static void change_index(world *w) {
  int number = (int)BELOW(INDEX_COUNT);
  sqlite3 *db = any_writer(w);
  if (w->model.indexes >> number & 1) {
    /* A stated limit: a unique index that comes and goes between two refreshes. */
    refresh_everything(w);
    execute(w, db, text(w, "DROP INDEX {s}.i%d", number));
  } else if (attempt(w, db, index_definition(w, number)) != SQLITE_OK) {
    if (sqlite3_errcode(db) != SQLITE_CONSTRAINT)
      give_up(w, "%s", sqlite3_errmsg(db));
    return;
  }
  w->model.indexes ^= 1u << number;
}

static bool has_view_of_kind(const world *w, view_kind kind) {
  for (int i = 0; i < MOST_VIEWS; i++)
    if (w->model.views[i].kind == kind)
      return true;
  return false;
}

static void rename_everything(world *w) {
  static const char *const columns[] = {"{t}", "{k}", "{g}", "{v}", "{u}"};
  static const char *const tables[] = {"retired", "full_copy", "{T}"};
  /* SQLite cannot rename a temporary table's column if a trigger mentions it. */
  if (strcmp(w->shape.schema, "temp") == 0 || w->model.migrated ||
      has_view_of_kind(w, VIEW_SNAPSHOT))
    return;
  sqlite3 *db = any_writer(w);
  const char *renames[MV_COUNT(columns) * MV_COUNT(tables) + 1];
  size_t count = 0;
  for (size_t i = 0; i < MV_COUNT(tables); i++)
    for (size_t j = 0; j < MV_COUNT(columns); j++)
      renames[count++] = text(w, "ALTER TABLE {s}.%s RENAME %s TO", tables[i], columns[j]);
  renames[count] = text(w, "ALTER TABLE {s}.{T} RENAME TO");
  w->model.naming ^= 1;
  for (size_t i = 0; i <= count; i++)
    execute(w, db,
            text(w, "%s %s", renames[i], i < count ? columns[i % MV_COUNT(columns)] : "{T}"));
}

/* As an ORM does it, with rows lost on the way. */
static void rebuild_table(world *w) {
  for (int i = 0; i < MOST_VIEWS; i++)
    if (w->model.views[i].kind && w->model.views[i].naming != w->model.naming)
      return;
  sqlite3 *db = any_writer(w);
  const char *triggers =
      string(w, text(w, "SELECT group_concat(sql, ';') FROM {s}.sqlite_master WHERE "
                        "type = 'trigger' AND name <> 'own' AND tbl_name = 't'"));
  const char *columns = written_columns(w), *definition = table_definition(w);
  const char *copy = text(w, "(%s) SELECT %s FROM {s}", columns, columns);
  if (CHANCE(50))
    execute(w, db,
            text(w,
                 "CREATE TABLE {s}.new%s; INSERT INTO {s}.new%s.{T} WHERE {n} <> 5;"
                 "DROP TABLE {s}.{T}; ALTER TABLE {s}.new RENAME TO {T}",
                 definition, copy));
  else
    execute(w, db,
            text(w,
                 "ALTER TABLE {s}.{T} RENAME TO old; CREATE TABLE {s}.{T}%s;"
                 "INSERT INTO {s}.{T}%s.old WHERE {n} <> 6; DROP TABLE {s}.old",
                 definition, copy));
  add_indexes_and_triggers(w);
  if (strcmp(w->shape.schema, "main") == 0 && CHANCE(50))
    execute(w, db, triggers);
  w->model.migrated = true;
}

void migrate_something(world *w) {
  read_schema(w, w->db);
  read_schema(w, w->plain);
  switch (BELOW(10)) {
  case 0:
    rename_everything(w);
    break;
  case 1:
    rebuild_table(w);
    break;
  case 2:
    w->model.spare_column ^= true;
    execute(
        w, any_writer(w),
        text(w, "ALTER TABLE {s}.{T} %s", w->model.spare_column ? "ADD spare INT" : "DROP spare"));
    break;
  case 3:
    if (!w->depth)
      execute(w, any_writer(w), text(w, "VACUUM {s}"));
    break;
  case 4:
    execute(w, any_writer(w), text(w, "CREATE TABLE {s}.other(a); ANALYZE; DROP TABLE {s}.other"));
    break;
  case 5:
    add_own_trigger(w);
    break;
  case 6:
  case 7:
    change_index(w);
    break;
  default:
    if (!w->depth && w->plain) {
      disconnect_world(w);
      connect_world(w);
    }
  }
}
