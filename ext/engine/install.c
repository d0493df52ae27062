#include "engine/install.h"

#include "engine/key_range.h"
#include "engine/upkeep.h"
#include "engine/work.h"
#include "sql/token.h"
#include "store/catalog.h"

static int64_t attach(mv_view *view, int64_t id, bool creating, mv_status *status) {
  mv_arena arena = {};
  mv_record_store records = mv_view_records(view);
  mv_catalog *catalog = view->home->catalog;
  mv_capture_request request = mv_view_capture_request(view);
  mv_capture capture = {};
  request.view = id;
  bool has_captures = catalog->table(catalog, view->schema, "_mview_tables", status) != nullptr;
  int64_t unused = mv_unused_capture_id(&records, has_captures, status);
  bool wish = mv_option_given(&view->options, MV_OPTION_SHARD_ROWS);
  if (mv_ok(status))
    mv_capture_attach(view->connection->database, &request, wish ? view->options.shard_rows : 0,
                      creating, unused, &capture, &arena, status);
  mv_arena_free(&arena);
  return capture.id;
}

bool mv_renew_triggers(mv_view *view, mv_status *status) {
  if (attach(view, view->id, false, status) != view->capture_id && mv_ok(status))
    mv_repair(view, status);
  return mv_ok(status);
}

/* A column of Julian or spreadsheet days, read as seconds, would put every row in early 1970 and
 * raise no error. Integers are left alone: they may be small counts of seconds. A spreadsheet's
 * days are also the seconds of a day's working hours, so they need more evidence. */
static bool looks_like_days(const mv_view *view, mv_status *status) {
  enum { SAMPLE = 100, FEWEST_SERIALS = 3 };
  if (view->definition->time_input < 0 || view->options.time_unit != MV_UNIT_UNSTATED)
    return false;
  mv_statement times = mv_prepare_times(view, status);
  bool julian = true, serial = true;
  bool real = false, fraction = false;
  int count = 0;
  for (; count < SAMPLE && (julian || serial) && mv_step(&times); count++) {
    mv_value time = mv_column_value(&times, 0);
    julian &= mv_looks_julian(&time);
    serial &= mv_looks_like_serial(&time);
    real |= time.type != MV_INTEGER;
    fraction |= mv_time_read(&time, MV_UNIT_SECONDS).instant.nanoseconds != 0;
  }
  mv_finish(&times);
  return (julian && real) || (serial && fraction && count >= FEWEST_SERIALS);
}

static void store_base(const mv_view *view, int64_t id, mv_status *status) {
  mv_record_store records = mv_view_records(view);
  mv_table base = *view->definition->base;
  base.name = view->definition->names.table.written;
  mv_column *columns = mv_allocate((size_t)base.column_count * sizeof *columns, status);
  if (!columns)
    return;
  const mv_renames *names = &view->definition->names;
  for (int i = 0; i < base.column_count; i++) {
    columns[i] = base.columns[i];
    for (int j = 0; j < names->column_count; j++) {
      if (mv_same_name(names->columns[j].current, base.columns[i].name))
        columns[i].name = names->columns[j].written;
    }
  }
  base.columns = columns;
  mv_buffer bytes = {};
  mv_put_byte(&bytes, MV_BLOCK_TABLE);
  mv_put_table(&bytes, &base);
  mv_seal(&bytes);
  if (mv_buffer_check(&bytes, status))
    mv_record_set(&records, id, MV_RECORD_BASE, mv_blob(mv_buffer_bytes(&bytes)), status);
  mv_buffer_free(&bytes);
  sqlite3_free(columns);
}

bool mv_install(mv_view *view, bool creating, mv_status *status) {
  mv_record_store records = mv_view_records(view);
  mv_block_store blocks = mv_view_blocks(view, false);
  mv_unit unit = view->unit;
  int64_t capture = 0;
  if (!mv_storage_create(&records, status))
    return false;
  if (!blocks.view) {
    blocks.view = mv_record_add(&records, view->name, status);
    unit = looks_like_days(view, status) ? MV_UNIT_DOUBTED : unit;
  }
  if (view->definition->kind == MV_VIEW_SNAPSHOT) {
    mv_watch watch = mv_view_watch(view);
    watch.view = blocks.view;
    if (mv_ok(status))
      mv_watch_install(&watch, status);
  } else {
    capture = attach(view, blocks.view, creating, status);
    store_base(view, blocks.view, status);
  }
  const struct {
    mv_record_field field;
    mv_value value;
  } fields[] = {{MV_RECORD_CAPTURE, mv_integer(capture)},
                {MV_RECORD_SIGNATURE, mv_integer((int64_t)mv_view_signature(view, capture, unit))},
                {MV_RECORD_ENVIRONMENT, mv_integer((int64_t)view->environment)},
                {MV_RECORD_DOUBTED, mv_integer(unit == MV_UNIT_DOUBTED)},
                {MV_RECORD_DECLARATION, mv_string(view->declaration)}};
  for (size_t i = 0; i < MV_COUNT(fields); i++)
    mv_record_set(&records, blocks.view, fields[i].field, fields[i].value, status);
  mv_schemas_expire(view->connection);
  mv_upkeep_reconsider(view->connection->upkeep);
  return mv_discard_partials(&blocks, status);
}

/* A view that has lost its record may be the one whose history is left, and must go on saying so.
 */
static void reinstall(mv_view *view, mv_status *status) {
  mv_arena arena = {};
  mv_state state;
  mv_record_store records = mv_view_records(view);
  if (mv_state_read(view, &state, &arena, status) && mv_install(view, false, status)) {
    mv_record record =
        mv_record_find(&records, MV_RECORD_NAME, mv_string(view->name), &arena, status);
    int64_t id = mv_record_integer(&record, MV_RECORD_ID);
    if (state.options_lost)
      mv_record_set(&records, id, MV_RECORD_OPTIONS, (mv_value){}, status);
    if (state.history.size && !view->id)
      mv_record_set(&records, id, MV_RECORD_LAYOUT, mv_integer(0), status);
  }
  mv_arena_free(&arena);
}

/* Rows of mview's own tables can be deleted without any change of the schema, so what this
 * connection knows of the view may no longer hold. */
bool mv_repair(mv_view *view, mv_status *status) {
  mv_schemas_expire(view->connection);
  mv_view *current = mv_view_reopen(view, status);
  if (current && mv_view_require(current, status))
    reinstall(current, status);
  mv_view_release(current);
  return mv_ok(status);
}
