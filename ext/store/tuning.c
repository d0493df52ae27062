#include "store/tuning.h"

bool mv_tuning_create(mv_database *database, mv_status *status) {
  return mv_execute(database, status,
                    "CREATE TABLE IF NOT EXISTS main._mview_history(shape TEXT PRIMARY KEY, "
                    "queries INTEGER, last_seen INTEGER) WITHOUT ROWID;"
                    "CREATE TABLE IF NOT EXISTS main._mview_tuned(schema TEXT COLLATE NOCASE, "
                    "name TEXT COLLATE NOCASE, bytes INTEGER, last_used INTEGER)");
}

/* Counts and times are held within bounds, so that sums of them cannot overflow. */
#define BOUNDED(column) "max(0, min(CAST(" column " AS INTEGER), 1 << 52))"

static bool has_history(mv_database *database, mv_status *status) {
  mv_statement statement = mv_prepare_text(
      database, status,
      "SELECT 1 FROM main.sqlite_master WHERE type = 'table' AND name = '_mview_history'");
  bool found = mv_step(&statement);
  return mv_finish(&statement) && found;
}

mv_saved_shapes mv_shapes_read(mv_database *database, int most, mv_arena *arena,
                               mv_status *status) {
  mv_saved_shapes shapes = {};
  if (!has_history(database, status))
    return shapes;
  mv_statement statement = mv_prepare_text(
      database, status,
      "SELECT shape, " BOUNDED("queries") ", last_seen FROM main._mview_history "
                                          "WHERE shape NOT NULL ORDER BY 2 DESC, 1 LIMIT ?1");
  mv_bind(&statement, 1, mv_integer(most));
  while (mv_step(&statement)) {
    mv_saved_shape shape = {mv_column_string(&statement, 0, arena),
                            mv_column_integer(&statement, 1), mv_column_integer(&statement, 2)};
    if (shape.shape)
      (void)MV_ARENA_PUSH(arena, shapes, shape, status);
  }
  mv_finish(&statement);
  return shapes;
}

bool mv_shapes_add(mv_database *database, mv_saved_shape shape, mv_status *status) {
  mv_statement statement =
      mv_prepare_text(database, status,
                      "INSERT INTO main._mview_history VALUES (?1, ?2, ?3) ON CONFLICT (shape) DO "
                      "UPDATE SET queries = queries + ?2, last_seen = max(last_seen, ?3)");
  mv_bind(&statement, 1, mv_string(shape.shape));
  mv_bind(&statement, 2, mv_integer(shape.queries));
  mv_bind(&statement, 3, mv_integer(shape.last_seen));
  return mv_run(&statement);
}

int64_t mv_shapes_newest(mv_database *database, mv_status *status) {
  mv_statement statement = mv_prepare_text(
      database, status, "SELECT max(" BOUNDED("last_seen") ") FROM main._mview_history");
  int64_t newest = mv_step(&statement) ? mv_column_integer(&statement, 0) : 0;
  mv_finish(&statement);
  return newest;
}

bool mv_shapes_trim(mv_database *database, int64_t horizon, int most, mv_status *status) {
  mv_statement statement =
      mv_prepare_text(database, status,
                      "DELETE FROM main._mview_history WHERE shape NOT IN (SELECT shape FROM "
                      "main._mview_history WHERE last_seen >= ?1 "
                      "ORDER BY queries DESC, last_seen DESC LIMIT ?2)");
  mv_bind(&statement, 1, mv_integer(horizon));
  mv_bind(&statement, 2, mv_integer(most));
  return mv_run(&statement);
}

mv_tuned_views mv_tuned_read(mv_database *database, mv_arena *arena, mv_status *status) {
  mv_tuned_views views = {};
  mv_statement statement = mv_prepare_text(
      database, status,
      "SELECT schema, name, " BOUNDED("bytes") ", last_used FROM main._mview_tuned ORDER BY name");
  while (mv_step(&statement)) {
    mv_tuned_view view = {mv_column_string(&statement, 0, arena),
                          mv_column_string(&statement, 1, arena), mv_column_integer(&statement, 2),
                          mv_column_integer(&statement, 3)};
    if (view.schema && view.name)
      (void)MV_ARENA_PUSH(arena, views, view, status);
  }
  mv_finish(&statement);
  return views;
}

static bool run_on(mv_database *database, const mv_tuned_view *view, const char *sql,
                   mv_status *status) {
  mv_statement statement = mv_prepare_text(database, status, sql);
  mv_bind(&statement, 1, mv_string(view->schema));
  mv_bind(&statement, 2, mv_string(view->name));
  mv_bind(&statement, 3, mv_integer(view->bytes));
  mv_bind(&statement, 4, mv_integer(view->last_used));
  return mv_run(&statement);
}

bool mv_tuned_add(mv_database *database, const mv_tuned_view *view, mv_status *status) {
  return run_on(database, view, "INSERT INTO main._mview_tuned VALUES (?1, ?2, ?3, ?4)", status);
}

bool mv_tuned_remove(mv_database *database, const mv_tuned_view *view, mv_status *status) {
  return run_on(database, view, "DELETE FROM main._mview_tuned WHERE schema = ?1 AND name = ?2",
                status);
}

bool mv_tuned_touch(mv_database *database, const char *name, int64_t when, mv_status *status) {
  return run_on(database, &(mv_tuned_view){.name = name, .last_used = when},
                "UPDATE main._mview_tuned SET last_used = max(last_used, ?4) WHERE name = ?2",
                status);
}
