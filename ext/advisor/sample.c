#include "advisor/sample.h"

#include "base/hash.h"
#include "sql/print.h"

#include <math.h>

enum { MOST_ROWS = MV_SAMPLE_RUNS * MV_RUN_ROWS };

/* As SQLite stores it, with its byte of type. */
static double stored_size(const mv_value *value) {
  if (value->type == MV_INTEGER)
    return 2 + floor(log2(fabs((double)value->integer) + 1) / 8);
  return value->type == MV_REAL ? 9 : 1 + (double)mv_value_bytes(value).size;
}

static void measure_rows(mv_table_sample *sample, mv_status *status) {
  constexpr int ROWS = 256;
  constexpr int HEADER_BYTES = 6;
  const mv_table *table = sample->table;
  mv_statement statement = mv_prepare(
      sample->database, status, "SELECT count(*) FROM \"%w\".\"%w\"", table->schema, table->name);
  if (mv_step(&statement))
    sample->table_rows = mv_column_integer(&statement, 0);
  mv_finish(&statement);
  statement = mv_prepare(sample->database, status, "SELECT * FROM \"%w\".\"%w\" LIMIT %d",
                         table->schema, table->name, ROWS);
  double bytes = 0, rows = 0;
  while (mv_step(&statement)) {
    rows++;
    for (int i = 0; i < table->column_count; i++) {
      mv_value value = mv_column_value(&statement, i);
      bytes += stored_size(&value);
    }
  }
  mv_finish(&statement);
  sample->row_bytes = HEADER_BYTES + bytes / fmax(rows, 1);
}

/* Runs start at even steps between the least rowid and the greatest. */
static void spread_runs(mv_table_sample *sample, mv_buffer *rows, mv_status *status) {
  const mv_table *table = sample->table;
  const char *rowid = table->rowid_name;
  mv_statement statement = mv_prepare(
      sample->database, status,
      "SELECT (SELECT min(\"%w\") FROM \"%w\".\"%w\"), (SELECT max(\"%w\") FROM \"%w\".\"%w\")",
      rowid, table->schema, table->name, rowid, table->schema, table->name);
  if (mv_step(&statement)) {
    uint64_t least = (uint64_t)mv_column_integer(&statement, 0);
    uint64_t step = ((uint64_t)mv_column_integer(&statement, 1) - least) / MV_SAMPLE_RUNS;
    for (int i = 0; i < MV_SAMPLE_RUNS; i++)
      sample->starts[i] = (int64_t)(least + step * (uint64_t)i);
  }
  mv_finish(&statement);
  sample->start_count = MV_SAMPLE_RUNS;
  mv_put_format(rows, " WHERE b.\"%w\" >= ?1 ORDER BY b.\"%w\" LIMIT %d", rowid, rowid,
                MV_RUN_ROWS);
}

static const mv_index *primary_key(const mv_table *table) {
  for (int i = 0; table->without_rowid && i < table->index_count; i++)
    if (table->indexes[i].primary)
      return &table->indexes[i];
  return nullptr;
}

/* The order is stated in full, or a covering index could give each expression other rows. */
static void take_first_rows(mv_table_sample *sample, mv_buffer *rows) {
  const mv_table *table = sample->table;
  const mv_index *key = primary_key(table);
  sample->start_count = 1;
  mv_put_text(rows, key ? " ORDER BY " : " NOT INDEXED");
  if (sample->time_order >= 0)
    mv_put_format(rows, "b.\"%w\", ", table->columns[sample->time_order].name);
  for (int i = 0; key && i < key->term_count; i++)
    mv_put_format(rows, "%sb.\"%w\" COLLATE \"%w\"", i ? ", " : "",
                  table->columns[key->terms[i].column].name, key->terms[i].collation);
  mv_put_format(rows, " LIMIT %d", MOST_ROWS);
}

static void choose_rows(mv_table_sample *sample, mv_status *status) {
  const mv_table *table = sample->table;
  mv_buffer rows = {};
  mv_put_format(&rows, "FROM \"%w\".\"%w\" AS " MV_BASE_ALIAS, table->schema, table->name);
  if (sample->table_rows > MOST_ROWS && table->rowid_name)
    spread_runs(sample, &rows, status);
  else
    take_first_rows(sample, &rows);
  sample->rows_sql = mv_buffer_finish(&rows, sample->arena, status);
  sample->columns.count = sample->times.count = 0;
  sample->count = MOST_ROWS;
  const mv_sampled *every = mv_sample_values(sample, "1", status);
  for (sample->count = 0; every && sample->count < MOST_ROWS && every->hashes[sample->count];)
    sample->count++;
}

/* The time of a key such as (series, time), or -1. */
static int find_time_in_key(mv_table_sample *sample, mv_status *status) {
  const mv_index *key = primary_key(sample->table);
  for (int i = key && sample->count ? key->term_count - 1 : 0; i > 0; i--) {
    int column = key->terms[i].column;
    const char *name = sample->table->columns[column].name;
    const mv_sampled_time *time =
        mv_sample_times(sample, mv_sample_column_sql(sample, name, status), status);
    if (time && time->usable)
      return column;
  }
  return -1;
}

mv_table_sample *mv_sample_open(mv_database *database, const mv_table *table, mv_arena *arena,
                                mv_status *status) {
  mv_table_sample *sample = MV_NEW(arena, mv_table_sample, 1, status);
  if (!sample)
    return nullptr;
  *sample =
      (mv_table_sample){.table = table, .time_order = -1, .database = database, .arena = arena};
  measure_rows(sample, status);
  choose_rows(sample, status);
  sample->time_order = find_time_in_key(sample, status);
  if (sample->time_order >= 0)
    choose_rows(sample, status);
  return mv_ok(status) ? sample : nullptr;
}

typedef void value_reader(void *context, size_t row, const mv_value *value);

/* Returns false if SQLite fails on the expression, which is no failure of the status. */
static bool read_values(const mv_table_sample *sample, const char *sql, value_reader *read,
                        void *context, mv_status *status) {
  mv_status reading = {};
  size_t row = 0;
  for (int run = 0; run < sample->start_count; run++) {
    mv_statement statement =
        mv_prepare(sample->database, &reading, "SELECT %s %s", sql, sample->rows_sql);
    mv_bind(&statement, 1, mv_integer(sample->starts[run]));
    while (row < sample->count && mv_step(&statement)) {
      mv_value value = mv_column_value(&statement, 0);
      read(context, row++, &value);
    }
    mv_finish(&statement);
  }
  bool complete = mv_ok(&reading);
  if (reading.code != SQLITE_ERROR && reading.code != SQLITE_TOOBIG)
    mv_status_move(status, &reading);
  mv_status_clear(&reading);
  return complete;
}

static void hash_value(void *context, size_t row, const mv_value *value) {
  mv_sampled *sampled = context;
  sampled->bytes += stored_size(value);
  if (value->type == MV_NULL)
    return;
  mv_bytes bytes = mv_has_bytes(value)
                       ? mv_value_bytes(value)
                       : (mv_bytes){(const uint8_t *)&value->integer, sizeof value->integer};
  sampled->hashes[row] = (uint32_t)mv_hash_more(value->type, bytes) | 1;
}

const mv_sampled *mv_sample_values(mv_table_sample *sample, const char *sql, mv_status *status) {
  if (!mv_ok(status))
    return nullptr;
  for (size_t i = 0; i < sample->columns.count; i++)
    if (strcmp(sample->columns.items[i]->sql, sql) == 0)
      return sample->columns.items[i];
  mv_sampled *sampled = MV_NEW(sample->arena, mv_sampled, 1, status);
  if (!sampled)
    return nullptr;
  sampled->sql = mv_arena_copy(sample->arena, sql, strlen(sql), status);
  sampled->hashes = MV_NEW(sample->arena, uint32_t, sample->count, status);
  if (!mv_ok(status))
    return nullptr;
  sampled->failed = !read_values(sample, sql, hash_value, sampled, status);
  sampled->bytes /= fmax((double)sample->count, 1);
  return mv_ok(status) && MV_ARENA_PUSH(sample->arena, sample->columns, sampled, status) ? sampled
                                                                                         : nullptr;
}

typedef struct time_survey {
  mv_sampled_time *time;
  size_t timed, dated, rises, falls;
  bool unreadable;
  int64_t previous;
} time_survey;

/* The unit in which a number is a time from 1973 to 5138. */
static mv_unit unit_of(const mv_value *value) {
  if (value->type == MV_REAL && mv_looks_julian(value))
    return MV_UNIT_JULIAN;
  mv_time as_nanoseconds = mv_time_read(value, MV_UNIT_NANOSECONDS);
  if (!(as_nanoseconds.form & MV_FORMS_NUMERIC))
    return MV_UNIT_UNSTATED;
  int64_t billions = as_nanoseconds.instant.seconds;
  return billions >= 100000000 ? MV_UNIT_NANOSECONDS
         : billions >= 100000  ? MV_UNIT_MICROSECONDS
         : billions >= 100     ? MV_UNIT_MILLISECONDS
                               : MV_UNIT_UNSTATED;
}

static void note_time(void *context, size_t row, const mv_value *value) {
  enum { YEAR_1973 = 100000000 };
  time_survey *survey = context;
  if (!survey->timed)
    survey->time->unit = unit_of(value);
  mv_time time = mv_time_read(value, survey->time->unit);
  survey->unreadable |= time.form == MV_FORM_UNREADABLE;
  if (!(time.form & MV_FORMS_TIMED))
    return;
  int64_t seconds = survey->time->seconds[row] = time.instant.seconds;
  survey->dated += (time.form & MV_FORM_ISO) || seconds >= YEAR_1973;
  survey->rises += survey->timed && seconds > survey->previous;
  survey->falls += survey->timed && seconds < survey->previous;
  survey->previous = seconds;
  survey->timed++;
}

const mv_sampled_time *mv_sample_times(mv_table_sample *sample, const char *sql,
                                       mv_status *status) {
  if (!mv_ok(status))
    return nullptr;
  for (size_t i = 0; i < sample->times.count; i++)
    if (strcmp(sample->times.items[i]->sql, sql) == 0)
      return sample->times.items[i];
  mv_sampled_time *time = MV_NEW(sample->arena, mv_sampled_time, 1, status);
  if (!time)
    return nullptr;
  time->sql = mv_arena_copy(sample->arena, sql, strlen(sql), status);
  time->seconds = MV_NEW(sample->arena, int64_t, sample->count, status);
  time_survey survey = {.time = time};
  bool orders_rows =
      sample->time_order >= 0 && mv_ok(status) &&
      mv_same_name(sql, mv_sample_column_sql(
                            sample, sample->table->columns[sample->time_order].name, status));
  if (mv_ok(status) && read_values(sample, sql, note_time, &survey, status)) {
    /* A counter that wraps, such as id % 100, rises at nearly every row too. */
    bool ascends = survey.rises > 2 * survey.falls && survey.rises > 1 &&
                   time->seconds[sample->count - 1] - time->seconds[0] >= (int64_t)survey.rises / 2;
    time->usable =
        !survey.unreadable && (survey.dated * 10 >= survey.timed * 9 || ascends || orders_rows);
  }
  return mv_ok(status) && MV_ARENA_PUSH(sample->arena, sample->times, time, status) ? time
                                                                                    : nullptr;
}

const char *mv_sample_column_sql(const mv_table_sample *sample, const char *column,
                                 mv_status *status) {
  mv_buffer out = {};
  mv_put_text(&out, MV_BASE_ALIAS ".");
  mv_put_name(&out, column);
  return mv_buffer_finish(&out, sample->arena, status);
}
