/* The differential test. One seed makes a world: a base table of some shape, a lookup table, a few
 * views, and a run of operations on them. After each operation that reads, the view's answer must
 * equal plain SQLite's on the base table.
 *
 * SQL is written as a sqlite3_mprintf format in which these stand for the current names:
 *
 *   {s} the schema   {T} the base table   {t} its time   {w} the column that the time is written to
 *   {k} text   {g} a small integer   {v} any value   {n} an integer   {x} n * 2, or an integer
 *   {u} an integer that unique indexes cover   {id} the key, where the shape has one
 *   {r} the rowid, or else {id} */
#ifndef TEST_DIFFERENTIAL_WORLD_H
#define TEST_DIFFERENTIAL_WORLD_H

#include "base/buffer.h"
#include "support/sql.h"

/* Instants are milliseconds since 1970. */
enum { SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR };
static constexpr int64_t NO_TIME = INT64_MIN;

typedef struct grain {
  const char *name;
  int64_t length; /* or 0 for a count of months */
  int months;
  bool on_any_clock; /* its buckets in a time zone are simple enough for the oracle */
} grain;

typedef enum time_form { FORM_NUMBER, FORM_FRACTION, FORM_TEXT, FORM_MIXED } time_form;
typedef enum time_unit { UNIT_S, UNIT_MS, UNIT_US, UNIT_NS, UNIT_JULIAN } time_unit;

typedef enum table_key {
  KEY_INTEGER,
  KEY_AUTOINCREMENT,
  KEY_SPARSE, /* out to both ends of int64 */
  KEY_NONE,
  KEY_TEXT,
  KEY_TIME,
  KEY_HIDDEN, /* columns take all the names of the rowid */
  KEY_CLUSTERED_SERIES,
  KEY_CLUSTERED_TIME,
  KEY_CLUSTERED_ID,
  KEY_COUNT
} table_key;

typedef struct shape {
  table_key key;
  const char *schema;
  bool strict, generated_time, cascades, wild_values;
  const char *generated; /* how {x} is made, or "" */
  const char *time_type, *text_type, *value_type, *unique_constraint, *trigger;
  time_form form;
  time_unit unit;
  const char *zone;
  int64_t origin, step; /* the first row's time, and the mean gap between rows */
  int shard_rows, size;
} shape;

typedef enum view_kind {
  VIEW_NONE,
  VIEW_AGGREGATE,
  VIEW_DISTINCT,
  VIEW_ROWS,
  VIEW_SNAPSHOT
} view_kind;

/* How a column of two results may differ, since any of several equal values may stand for them. */
typedef enum likeness { EXACT, LIKE_TEXT_COLUMN, LIKE_VALUE_COLUMN, ANY_NUMBER } likeness;

typedef struct term {
  const char *sql;
  likeness likeness;
  const char *empty; /* of an aggregate: its value over no rows, or NULL to leave its gaps alone */
  bool numeric;
} term;

enum { MOST_TERMS = 6, MOST_VIEWS = 3, DEEPEST_SAVEPOINT = 4 };

/* The outputs are named c0, c1...: the keys, and then the aggregates. */
typedef struct view {
  view_kind kind;
  const term *terms[MOST_TERMS];
  int key_count, term_count;
  const char *join, *where, *having, *snapshot;
  int limit;
  const grain *bucket; /* NULL without a time column */
  bool zoned;
  bool own_bucket; /* it groups by time_bucket(), as the output `period` */
  bool unbuilt;    /* created WITH NO DATA */
  int naming;      /* the names that its definition was written with */
  int born;        /* the count of retirements before it was created */
} view;

/* What a rollback takes back. */
typedef struct model {
  view views[MOST_VIEWS];
  int naming;
  unsigned indexes; /* a bit for each one that exists */
  bool spare_column;
  bool migrated; /* the triggers are gone until a refresh, so no rename can be followed */
  int retirements;
  int64_t retired_before;
} model;

typedef struct tally {
  int64_t operations, comparisons, with_partials, with_history, with_gaps_filled, most_shards;
} tally;

typedef struct world {
  uint64_t number, seed;
  bool traced;
  shape shape;
  model model, saved[DEEPEST_SAVEPOINT];
  int depth; /* of open savepoints, all on `db` */
  const char *path, *attached_path;
  sqlite3 *db;    /* with the extension */
  sqlite3 *plain; /* without it; NULL if the schema is temp */
  int64_t now, serial;
  mv_arena arena; /* for one operation's text */
  tally *tally;
} world;

#define CHANCE(percent) random_chance(&w->seed, percent)
#define BELOW(limit) random_below(&w->seed, limit)
#define PICK(array) RANDOM_PICK(&w->seed, array)
#define ONE_OF(...) PICK(((const char *const[]){__VA_ARGS__}))

/* world.c: text, connections and statements. Each fails the test with the world's number. */
const char *text(world *w, const char *format, ...);
void give_up(world *w, const char *format, ...);
void execute(world *w, sqlite3 *db, const char *sql);
int attempt(world *w, sqlite3 *db, const char *sql);
const char *string(world *w, const char *sql); /* "" for NULL */
int64_t integer(world *w, const char *sql);
/* SQLite refuses some DDL by a schema that another connection has since changed. */
void read_schema(world *w, sqlite3 *db);
void connect_world(world *w);
void disconnect_world(world *w);

/* Either connection, or the one that has a transaction open. */
sqlite3 *any_writer(world *w);

/* clock.c: the oracle's own reading of time, on libc. It adds the SQL functions instant(value),
 * bucket_start(instant, grain, zoned) and bucket_after(instant, grain, zoned). */
void add_clock_functions(world *w, sqlite3 *db);
const char *unit_name(const world *w);
const grain *pick_grain(world *w, int64_t near, bool zoned);
int grain_number(const grain *grain);
int64_t bucket_start(int64_t instant, const grain *grain, bool zoned);
const char *stored_time(world *w, int64_t instant);
const char *bound_time(world *w, int64_t instant, bool zoned);
const char *bucket_time(world *w, int64_t instant);
int64_t any_instant(world *w);

/* table.c */
void choose_shape(world *w);
void create_tables(world *w);
const char *table_definition(world *w);
const char *written_columns(world *w);
void add_own_trigger(world *w); /* as the newest, so that it fires before mview's */
void add_indexes_and_triggers(world *w);
const char *index_definition(world *w, int number);
enum { INDEX_COUNT = 8 };
static inline bool has_rowid(const world *w) {
  return w->shape.key < KEY_HIDDEN;
}

/* writes.c */
const char *any_text(world *w);
void insert_rows(world *w, sqlite3 *db, int count);
void write_something(world *w);
void move_transaction(world *w);

/* migrations.c */
void migrate_something(world *w);

/* views.c */
const char *view_name(world *w, const view *view);
const char *view_outputs(world *w, const view *view);
const char *view_keys(world *w, const view *view); /* each after ", " */
view *any_view(world *w);
void replace_view(world *w, view *view);

/* upkeep.c */
void refresh_everything(world *w);
void manage_something(world *w);
void retire_something(world *w);

/* queries.c */
void query_something(world *w);
void query_whole(world *w, const view *view);
void query_past_unreadable_time(world *w);

/* compare.c. Returns false, with nothing compared, if the view's error holds `excuse`. */
bool compare_results(world *w, const char *sql, const char *oracle, const likeness *likenesses,
                     const char *excuse);

#endif
