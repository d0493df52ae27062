#include "differential/world.h"

void refresh_everything(world *w) {
  execute(w, w->db, "SELECT * FROM mview_refresh()");
  w->model.migrated = false;
}

static void check(world *w, const char *name) {
  const char *sql = text(w, "SELECT * FROM mview_check('{s}.%s')", name);
  if (integer(w, text(w, "SELECT count(*) FROM (%s)", sql)))
    give_up(w, "%s\n%.600s", sql, query_text(w->db, "%s", sql));
}

/* After a whole refresh, only the rows that no shard can hold are read raw. */
static void assert_built(world *w, const view *view, const char *name) {
  if (view->unbuilt)
    return;
  const char *listed = text(w, "FROM mview_list('%s')", name);
  const char *state = string(w, text(w, "SELECT state || ' ' || ifnull(problem, '') %s", listed));
  if (strncmp(state, "fresh", strlen("fresh")) != 0)
    give_up(w, "%s is %s", name, state);
  int64_t shards = integer(w, text(w, "SELECT shards %s", listed));
  if (shards > w->tally->most_shards)
    w->tally->most_shards = shards;
  if (view->snapshot)
    return;
  int64_t raw = integer(
      w, text(w, "SELECT sum(rows) FROM mview_explain('{s}.%s', NULL, NULL) WHERE piece = 'raw'",
              name));
  int64_t outside = integer(w, text(w, "SELECT count(*) FROM {s}.{T} WHERE %s",
                                    has_rowid(w) ? "{r} = -1" : "{t} IS NULL"));
  /* Rowid -1 takes the rest of its shard along, however full that is. */
  if (raw > outside * (has_rowid(w) ? w->shape.size + 2 * w->shape.shard_rows : 1))
    give_up(w, "%s reads %lld rows raw after a refresh", name, (sqlite3_int64)raw);
}

void manage_something(world *w) {
  view *view = any_view(w);
  const char *name = view_name(w, view);
  int64_t action = BELOW(100);
  if (action < 8) {
    replace_view(w, view);
  } else if (!view->kind || action < 20) {
    refresh_everything(w);
  } else if (action < 50) {
    int most = 1 + (int)BELOW(6);
    if (integer(w, text(w, "SELECT shards_built FROM mview_refresh('{s}.%s', %d)", name, most)) >
        most)
      give_up(w, "%s built more than %d shards", name, most);
  } else if (action < 80) {
    execute(w, w->db, text(w, "SELECT * FROM mview_refresh('{s}.%s')", name));
    assert_built(w, view, name);
    if (CHANCE(30))
      check(w, name);
  } else if (action < 84) {
    execute(w, w->db, text(w, "SELECT * FROM mview_rebuild('{s}.%s')", name));
    view->unbuilt = false;
    assert_built(w, view, name);
  } else if (action < 86) {
    execute(w, w->db,
            text(w,
                 "ALTER TABLE {s}.%s RENAME TO moved; SELECT count(*) FROM {s}.moved;"
                 "ALTER TABLE {s}.moved RENAME TO %s",
                 name, name));
  } else if (action < 92) {
    const char *option = ONE_OF("upkeep = auto", "upkeep = manual", "min_lag = 0", "min_lag = 1h");
    if (view->bucket || *option == 'u')
      execute(w, w->db, text(w, "SELECT * FROM mview_alter('{s}.%s', %Q)", name, option));
  } else if (!integer(w, text(w, "SELECT state = 'broken' FROM mview_list('%s')", name))) {
    check(w, name);
  }
}

/* The latest instant up to `before` at which a bucket of every view starts, if one is near. */
static int64_t shared_boundary(const world *w, int64_t before) {
  for (int round = 0; round < 20; round++) {
    int64_t start = before;
    for (const view *view = w->model.views; view < w->model.views + MOST_VIEWS; view++)
      if (view->kind)
        start = bucket_start(start, view->bucket, view->zoned);
    if (start == before)
      return start;
    before = start;
  }
  return NO_TIME;
}

void retire_something(world *w) {
  bool possible = true, any_zoned = false;
  for (const view *view = w->model.views; view < w->model.views + MOST_VIEWS; view++) {
    possible &= !view->kind || view->bucket;
    any_zoned |= view->zoned;
  }
  int64_t before = any_instant(w);
  if (CHANCE(70))
    before = (w->shape.origin + (before - w->shape.origin) / 3) / SECOND * SECOND;
  /* A date alone would be ambiguous between zones. */
  const char *bound = bound_time(w, before, false);
  if (any_zoned && strlen(bound) == strlen("'2024-01-01'") && *bound == '\'')
    return;
  const char *retire = text(w, "SELECT * FROM mview_retire(%Q, %s)", text(w, "{s}.{T}"), bound);
  const char *count = text(w, "SELECT count(*) FROM {s}.{T}");
  int64_t expected = integer(w, count);
  if (!possible) {
    if (attempt(w, w->db, retire) == SQLITE_OK)
      give_up(w, "no refusal of: %s", retire);
  } else {
    int64_t boundary = shared_boundary(w, before);
    if (boundary == NO_TIME)
      return;
    execute(w, w->db,
            text(w,
                 "INSERT INTO {s}.retired SELECT id, {t}, {k}, {v}, {n}, {g}, {u}, {x}, %d "
                 "FROM {s}.{T} WHERE instant({t}) < %lld",
                 w->model.retirements, (sqlite3_int64)boundary));
    expected -= sqlite3_changes(w->db);
    execute(w, w->db, retire);
    if (!w->model.retirements++ || boundary > w->model.retired_before)
      w->model.retired_before = boundary;
  }
  if (integer(w, count) != expected)
    give_up(w, "%s\nleft %s rows, not %lld", retire, string(w, count), (sqlite3_int64)expected);
}
