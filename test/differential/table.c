#include "differential/world.h"

static const char *const triggers[] = {
    ("AFTER INSERT ON {T} WHEN new.{n} % 3 = 0 BEGIN SELECT RAISE(IGNORE); END"),
    ("AFTER UPDATE ON {T} WHEN new.{n} % 9 = 0 BEGIN SELECT RAISE(FAIL, 'stop'); END"),
    ("AFTER DELETE ON {T} BEGIN SELECT RAISE(IGNORE); END"),
    ("BEFORE INSERT ON {T} WHEN new.{n} % 9 = 0 BEGIN "
     "UPDATE OR IGNORE {T} SET {u} = new.{u} WHERE {u} = new.{u} + 1; END"),
    ("AFTER INSERT ON {T} WHEN new.{n} % 9 = 0 BEGIN "
     "UPDATE {T} SET {v} = new.{v} WHERE {n} = new.{n}; END")};

static void choose_time(world *w) {
  static const int64_t steps[] = {SECOND, 40 * SECOND, 10 * MINUTE, 10 * MINUTE, 5 * HOUR};
  /* 1970, the end of a leap February, and changes of the clock in New York and in Berlin. */
  static const int64_t middles[] = {0, 1709251200, 1710054000, 1729990800};
  shape *shape = &w->shape;
  shape->form = shape->key == KEY_TIME ? FORM_NUMBER : (time_form)BELOW(4);
  shape->unit = CHANCE(50) ? UNIT_S : (time_unit)BELOW(shape->key == KEY_TIME ? 4 : 5);
  shape->zone = ONE_OF("Europe/Berlin", "America/New_York", "Asia/Kolkata");
  shape->step = PICK(steps);
  shape->origin = PICK(middles) * SECOND - shape->step * (shape->size / 2 + 10);
  /* As text, a Julian day keeps only 15 digits. */
  bool may_be_text = shape->form == FORM_TEXT || shape->unit != UNIT_JULIAN;
  shape->time_type = shape->strict ? "ANY"
                     : may_be_text
                         ? ONE_OF("", "INTEGER", "DATETIME", "TEXT", "TEXT COLLATE NOCASE")
                         : ONE_OF("", "REAL");
  shape->generated_time = shape->key != KEY_TIME && shape->key != KEY_CLUSTERED_SERIES &&
                          shape->key != KEY_CLUSTERED_TIME && CHANCE(15);
}

void choose_shape(world *w) {
  shape *shape = &w->shape;
  shape->key = (table_key)BELOW(KEY_COUNT);
  shape->schema = ONE_OF("main", "main", "main", "main", "temp", "other");
  shape->strict = CHANCE(15);
  shape->cascades = CHANCE(20);
  shape->wild_values = CHANCE(50);
  shape->generated = ONE_OF("", "", "AS ({n} * 2)", "AS ({n} * 2) STORED");
  shape->text_type = ONE_OF("TEXT", "TEXT", "TEXT COLLATE NOCASE", "TEXT COLLATE RTRIM");
  shape->value_type = shape->strict ? "ANY" : ONE_OF("", "", "INTEGER", "REAL", "NUMERIC", "TEXT");
  shape->unique_constraint = ONE_OF("", "", "", "UNIQUE", "UNIQUE ON CONFLICT REPLACE",
                                    "NOT NULL ON CONFLICT REPLACE DEFAULT 7 UNIQUE");
  shape->trigger = CHANCE(50) ? nullptr : PICK(triggers);
  /* A stated limit: a random rowid whose AFTER trigger is skipped. */
  if (shape->key == KEY_SPARSE && shape->trigger && strstr(shape->trigger, "RAISE(IGNORE)"))
    shape->trigger = nullptr;
  bool tall = w->number % 31 == 0; /* three tiers */
  shape->shard_rows = tall ? 2 : 2 + (int)BELOW(CHANCE(50) ? 3 : 15);
  shape->size = tall ? 1500 : 20 + (int)BELOW(180);
  choose_time(w);
}

const char *table_definition(world *w) {
  static const struct {
    const char *id, *end;
  } keys[KEY_COUNT] = {
      [KEY_INTEGER] = {"INTEGER PRIMARY KEY", ")"},
      [KEY_AUTOINCREMENT] = {"INTEGER PRIMARY KEY AUTOINCREMENT", ")"},
      [KEY_SPARSE] = {"INTEGER PRIMARY KEY", ")"},
      [KEY_NONE] = {"INTEGER", ")"},
      [KEY_TEXT] = {"TEXT PRIMARY KEY", ")"},
      [KEY_TIME] = {"INTEGER", ")"},
      [KEY_HIDDEN] = {"INTEGER", ", rowid INT, _rowid_ INT, oid INT)"},
      [KEY_CLUSTERED_SERIES] = {"INTEGER", ", PRIMARY KEY ({k}, {t})) WITHOUT ROWID"},
      [KEY_CLUSTERED_TIME] = {"INTEGER", ", PRIMARY KEY ({t} DESC, id)) WITHOUT ROWID"},
      [KEY_CLUSTERED_ID] = {"INTEGER PRIMARY KEY", ") WITHOUT ROWID"},
  };
  const shape *shape = &w->shape;
  const char *time = shape->key == KEY_TIME ? "INTEGER PRIMARY KEY" : shape->time_type;
  if (shape->generated_time)
    time = text(w, "%s AS (written), written %s", time, time);
  const char *strict = !shape->strict ? "" : shape->key > KEY_HIDDEN ? ", STRICT" : " STRICT";
  return text(w,
              "(id %s, {t} %s, {k} %s, {v} %s, {n} INTEGER, {g} INTEGER %s, {u} INTEGER %s, "
              "{x} INTEGER %s%s%s%s",
              keys[shape->key].id, time, shape->text_type, shape->value_type,
              shape->cascades ? "REFERENCES lookup ON DELETE CASCADE ON UPDATE CASCADE" : "",
              shape->unique_constraint, shape->generated,
              w->model.spare_column ? ", spare INT" : "", keys[shape->key].end, strict);
}

const char *written_columns(world *w) {
  return text(w, "id, {w}, {k}, {g}, {v}, {n}, {u}%s", *w->shape.generated ? "" : ", {x}");
}

const char *index_definition(world *w, int number) {
  static const char *const indexes[INDEX_COUNT] = {"({t})",
                                                   "({k}, {t})",
                                                   "({n} DESC)",
                                                   "({u})",
                                                   "({k} COLLATE NOCASE, {u} DESC)",
                                                   "(abs({u}), {g}) WHERE {n} > '10'",
                                                   "({u}) WHERE {g} = 1",
                                                   "({x}, {u} / 2)"};
  return text(w, "CREATE %s INDEX {s}.i%d ON {T}%s", number < 3 ? "" : "UNIQUE", number,
              indexes[number]);
}

void add_own_trigger(world *w) {
  if (w->shape.trigger)
    execute(w, w->db,
            text(w, "DROP TRIGGER IF EXISTS {s}.own; CREATE TRIGGER {s}.own %s", w->shape.trigger));
}

void add_indexes_and_triggers(world *w) {
  read_schema(w, w->db);
  for (int i = 0; i < INDEX_COUNT; i++)
    if (w->model.indexes >> i & 1)
      execute(w, w->db, index_definition(w, i));
  add_own_trigger(w);
}

void create_tables(world *w) {
  execute(w, w->db, text(w, "PRAGMA {s}.journal_mode = %s", ONE_OF("WAL", "MEMORY", "TRUNCATE")));
  execute(w, w->db,
          text(w, "CREATE TABLE {s}.lookup(code INTEGER PRIMARY KEY, tag TEXT UNIQUE, name TEXT, "
                  "weight INTEGER); INSERT INTO {s}.lookup VALUES (0, 'a', 'x', 1), "
                  "(1, 'b', 'x', 10), (2, NULL, 'y', NULL), (3, 'A', NULL, -4)"));
  execute(w, w->db, text(w, "CREATE TABLE {s}.{T}%s", table_definition(w)));
  /* The oracle's: the rows that were retired, and room for those together with the live ones. */
  const char *copy =
      text(w, "(id, {t} %s, {k} %s, {v} %s, {n} INT, {g} INT, {u} INT, {x} INT, era)",
           w->shape.strict || w->shape.key == KEY_TIME ? "" : w->shape.time_type,
           w->shape.text_type, w->shape.strict ? "" : w->shape.value_type);
  execute(w, w->db,
          text(w, "CREATE TABLE {s}.retired%s; CREATE TABLE {s}.full_copy%s", copy, copy));
  for (int i = 0; i < INDEX_COUNT; i++)
    w->model.indexes |= (unsigned)CHANCE(12) << i;
  add_indexes_and_triggers(w);
  w->now = w->shape.origin;
  if (CHANCE(85) || w->shape.size > 1000)
    insert_rows(w, w->db, w->shape.size);
}
