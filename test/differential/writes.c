#include "differential/world.h"

const char *any_text(world *w) {
  if (w->shape.wild_values && CHANCE(30))
    return ONE_OF("'A'", "'a '", "'B'", "''", "'1'", "'\xc3\xa9'", "'\xc4\x80'", "'\xef\xbd\x9e'",
                  "'\xf0\x9f\x98\x80'", "NULL");
  return ONE_OF("'a'", "'a'", "'b'", "'c'", "'dd'");
}

/* Large values are all positive: plain SQLite's sums lose digits where they cancel. */
static const char *any_value(world *w) {
  if (w->shape.wild_values && CHANCE(25))
    return CHANCE(5) ? ONE_OF("9e999", "-9e999", "9007199254740993", "1e15")
                     : ONE_OF("1", "1.0", "'1'", "'21.5'", "'unavailable'", "''", "x'31'", "x''",
                              "0", "0.0", "0.1", "' 7'");
  if (CHANCE(10))
    return "NULL";
  return w->number % 3 ? text(w, "%d", (int)BELOW(60) - 20) : text(w, "%d.25", (int)BELOW(60) - 20);
}

static const char *any_group(world *w) {
  return CHANCE(8) ? "NULL" : text(w, "%d", (int)BELOW(w->shape.cascades ? 4 : 6));
}

static const char *any_unique(world *w) {
  return CHANCE(10) ? "NULL" : text(w, "%d", (int)BELOW(w->shape.size * 5) - w->shape.size);
}

static const char *any_time(world *w) {
  w->now += BELOW(2 * w->shape.step);
  if (CHANCE(3) && w->shape.key != KEY_TIME)
    return ONE_OF("NULL", "''");
  if (CHANCE(1) && w->number % 4 == 1)
    return stored_time(w, (int64_t)4070908800 * SECOND); /* 2099 */
  return stored_time(w, CHANCE(w->number % 5 ? 10 : 90) ? any_instant(w) : w->now);
}

static const char *used_id(world *w) {
  if (w->shape.key == KEY_SPARSE && CHANCE(60))
    return CHANCE(30) ? ONE_OF("9223372036854775807", "-9223372036854775808", "-1", "0",
                               "9223372036854775806", "random()", "random() % 300")
                      : text(w, "%lld", (BELOW(400) - 200) * 1000000007LL);
  return text(w, "%d", (int)BELOW(w->serial + 2));
}

static const char *any_row(world *w, bool reuse_id) {
  w->serial++;
  bool automatic = w->shape.key <= KEY_SPARSE && CHANCE(80);
  const char *id = reuse_id || (w->shape.key == KEY_SPARSE && CHANCE(50)) ? used_id(w)
                   : automatic ? "NULL"
                               : text(w, "%lld", (sqlite3_int64)w->serial);
  const char *row = text(w, "%s, %s", id, any_time(w));
  row = text(w, "%s, %s", row, any_text(w));
  row = text(w, "%s, %s", row, any_group(w));
  row = text(w, "%s, %s", row, any_value(w));
  row = text(w, "%s, %d", row, (int)BELOW(100));
  row = text(w, "%s, %s", row, any_unique(w));
  return *w->shape.generated ? row : text(w, "%s, %d", row, (int)BELOW(200));
}

static const char *any_rows(world *w, int count, int reuse_percent) {
  mv_buffer rows = {};
  for (int i = 0; i < count; i++)
    mv_put_format(&rows, "%s(%s)", i ? ", " : "", any_row(w, CHANCE(reuse_percent)));
  mv_status status = {};
  return mv_buffer_finish(&rows, &w->arena, &status);
}

/* A write may break one of the table's own rules, but nothing of mview's may stop it. */
static void write_sql(world *w, sqlite3 *db, const char *sql) {
  int code = attempt(w, db, sql);
  const char *message = sqlite3_errmsg(db);
  /* Under RETURNING, SQLite 3.38 reports a broken foreign key as a plain error. */
  bool own_rule = code == SQLITE_CONSTRAINT || code == SQLITE_MISMATCH ||
                  strcmp(message, "FOREIGN KEY constraint failed") == 0;
  if (code != SQLITE_OK && (!own_rule || strstr(message, "mview")))
    give_up(w, "%s\nin: %s", message, sql);
  if (w->depth && sqlite3_get_autocommit(w->db)) {
    if (!strstr(sql, "OR ROLLBACK"))
      give_up(w, "the transaction was rolled back by: %s", sql);
    w->model = w->saved[0];
    w->depth = 0;
  }
}

void insert_rows(world *w, sqlite3 *db, int count) {
  for (; count > 0; count -= 40)
    write_sql(w, db,
              text(w, "INSERT OR IGNORE INTO {s}.{T}(%s) VALUES %s", written_columns(w),
                   any_rows(w, count < 40 ? count : 40, 0)));
}

static const char *some_rows(world *w) {
  int at = (int)BELOW(w->serial + 1);
  const char *order = has_rowid(w) ? "{r}" : "{t}";
  switch (BELOW(6)) {
  case 0:
    return text(w, "%s IN (SELECT %s FROM {s}.{T} ORDER BY 1 %s LIMIT %d)", order, order,
                ONE_OF("ASC", "DESC", "DESC"), 1 + (int)BELOW(2 * w->shape.shard_rows));
  case 1:
    return text(w, "%s IN (SELECT %s FROM {s}.{T} ORDER BY 1 LIMIT %d OFFSET %d)", order, order,
                1 + (int)BELOW(3 * w->shape.shard_rows), at % w->shape.size);
  case 2:
    return text(w, "{u} %% %d = 1", w->shape.size / 4);
  case 3:
    return text(w, "{n} = %d", at % 100);
  default:
    return text(w, "id = %d", at);
  }
}

static const char *any_assignment(world *w) {
  switch (BELOW(9)) {
  case 0:
    return text(w, "{w} = %s", any_time(w));
  case 1:
    return text(w, "{k} = %s", CHANCE(30) ? "upper({k})" : any_text(w));
  case 2:
    return text(w, "{g} = %s", any_group(w));
  case 3:
    return text(w, "{u} = %s", CHANCE(30) ? "{u} + 1" : any_unique(w));
  case 4:
    return w->shape.key == KEY_TIME ? text(w, "rowid = %s", any_time(w))
                                    : text(w, "%s = %s", ONE_OF("id", "{r}"), used_id(w));
  case 5:
    return "{n} = ({n} + 7) % 100";
  case 6:
    return "{v} = {v} * 1.0, {k} = {k}";
  default:
    return text(w, "{v} = %s", any_value(w));
  }
}

static const char *any_policy(world *w) {
  return CHANCE(2) ? "OR ROLLBACK"
                   : ONE_OF("", "", "OR REPLACE", "OR REPLACE", "OR IGNORE", "OR FAIL", "OR ABORT");
}

static const char *lookup_write(world *w) {
  int code = (int)BELOW(6), weight = (int)BELOW(20) - 5;
  const char *name = ONE_OF("'x'", "'y'", "'z'", "NULL");
  if (CHANCE(15))
    return text(w, "DELETE FROM {s}.lookup WHERE code = %d", code);
  if (CHANCE(15))
    return text(w, "UPDATE {s}.lookup SET code = %d WHERE code = %d", weight & 3, code);
  return text(w,
              "INSERT INTO {s}.lookup VALUES (%d, %s, %s, %d) ON CONFLICT (code) "
              "DO UPDATE SET name = excluded.name, weight = excluded.weight",
              code, any_text(w), name, weight);
}

static const char *any_write(world *w) {
  const char *columns = written_columns(w), *policy = any_policy(w), *where = some_rows(w);
  int64_t kind = BELOW(100);
  if (kind < 35)
    return text(w, "INSERT %s INTO {s}.{T}(%s) VALUES %s", policy, columns,
                any_rows(w, 1 + (int)BELOW(4), 25));
  if (kind < 42) {
    const char *rows = any_rows(w, 2, 70);
    return text(w, "INSERT INTO {s}.{T}(%s) VALUES %s ON CONFLICT DO UPDATE SET %s", columns, rows,
                any_assignment(w));
  }
  if (kind < 46)
    return text(w, "INSERT %s INTO {s}.{T}(%s) SELECT %s%s FROM {s}.{T} WHERE %s LIMIT 5", policy,
                columns, w->shape.key <= KEY_SPARSE ? "NULL" : "id", columns + strlen("id"), where);
  if (kind < 78)
    return text(w, "UPDATE %s {s}.{T} SET %s WHERE %s%s", policy, any_assignment(w), where,
                kind % 4 ? "" : " RETURNING id");
  if (kind < 93)
    return text(w, "DELETE FROM {s}.{T} WHERE %s", where);
  if (kind < 94 && CHANCE(30))
    return text(w, "DELETE FROM {s}.{T}%s", ONE_OF("", " WHERE {n} < 90"));
  return lookup_write(w);
}

void write_something(world *w) {
  sqlite3 *db = any_writer(w);
  if (CHANCE(6))
    insert_rows(w, db, 1 + (int)BELOW(w->shape.size / 8 + 8));
  else
    write_sql(w, db, any_write(w));
}

void move_transaction(world *w) {
  if (w->depth < DEEPEST_SAVEPOINT && CHANCE(w->depth ? 25 : 60)) {
    execute(w, w->db, text(w, "SAVEPOINT s%d", w->depth));
    w->saved[w->depth++] = w->model;
  } else if (w->depth) {
    w->depth = (int)BELOW(w->depth);
    bool undo = CHANCE(50);
    if (undo)
      w->model = w->saved[w->depth];
    if (!w->depth && CHANCE(50))
      execute(w, w->db, undo ? "ROLLBACK" : "COMMIT");
    else
      execute(w, w->db,
              text(w, undo ? "ROLLBACK TO s%d; RELEASE s%d" : "RELEASE s%d", w->depth, w->depth));
  }
}
