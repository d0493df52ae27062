#include "engine/capture.h"

#include "engine/seal.h"
#include "engine/trigger.h"
#include "engine/trigger_names.h"
#include "sql/token.h"
#include "store/captures.h"
#include "store/catalog_table.h"
#include "view/options.h"

/* A capture as the schema holds it, or as it is about to. */
typedef struct capture_state {
  mv_trigger_plan plan;
  mv_capture_row row;
  const char *key_index; /* unless the key is the rowid */
  bool outdated;
} capture_state;

/* Never NULL, so that a failed allocation cannot pass for soundness. */
static const char *problem(mv_site *site, const char *format, const char *name) {
  const char *text = mv_arena_printf(site->arena, site->status, format, name);
  return text ? text : "out of memory";
}

/* An index that lists every row in the order of the shard key; the table itself if it does. */
static const char *index_in_key_order(const mv_table *table, int key) {
  const mv_index *best = nullptr;
  for (int i = 0; i < table->index_count; i++) {
    const mv_index *index = &table->indexes[i];
    if (!index->where_sql && index->term_count && index->terms[0].column == key &&
        strcmp(index->terms[0].collation, "BINARY") == 0 && (!best || index->primary))
      best = index;
  }
  return best ? best->name : nullptr;
}

/* The first of the triggers, from `start` on, that is not stored as it should be. */
static const char *first_mismatch(const mv_site *site, const mv_objects *triggers, size_t start) {
  for (size_t i = start; i < triggers->count; i++)
    if (!mv_site_match(site, &triggers->items[i]))
      return triggers->items[i].name;
  return nullptr;
}

static size_t count_owned_triggers(const mv_site *site, const mv_owner *owner, const char *table) {
  size_t count = 0;
  for (size_t i = 0; i < site->objects.count; i++)
    count += mv_object_belongs(&site->objects.items[i], owner) &&
             mv_same_name(site->objects.items[i].table, table);
  return count;
}

static const char *inspect_triggers(capture_state *state) {
  mv_trigger_plan *plan = &state->plan;
  mv_site *site = plan->site;
  const mv_table *table = plan->table;
  mv_objects triggers = {};
  if (!mv_trigger_plan_read(plan) || !mv_triggers_of_writes(plan, &triggers) ||
      first_mismatch(site, &triggers, 0))
    return problem(site, "mview's triggers on %s are missing or altered, as after a migration",
                   table->name);
  for (int i = 0; i < table->index_count; i++) {
    const mv_index *index = &table->indexes[i];
    size_t start = triggers.count;
    int64_t position = mv_triggers_position(plan, index);
    if (!mv_triggers_of_conflicts(plan, index, position, &triggers) ||
        first_mismatch(site, &triggers, start))
      return problem(site, "the unique index %s is not watched, so REPLACE may have deleted rows",
                     index->name);
    state->outdated |= position && position != mv_site_position(site, index->name);
  }
  mv_owner owner = mv_owner_of(MV_OWNER_CAPTURE, plan->id);
  state->outdated |= count_owned_triggers(site, &owner, table->name) != triggers.count;
  return nullptr;
}

/* What holds for all the views of the table alike. */
static const char *inspect(mv_site *site, const mv_table *table, int64_t id, capture_state *state) {
  *state = (capture_state){.plan = {.site = site, .table = table, .id = id}};
  const char *missing = mv_shared_missing(site);
  if (missing)
    return problem(site, "mview's own %s is missing or altered", missing);
  const char *reason = inspect_triggers(state);
  if (reason)
    return reason;
  mv_owner owner = mv_owner_of(MV_OWNER_CAPTURE, id);
  bool needs_rowids = state->plan.key == table->column_count;
  reason = mv_seal_inspect(site, &owner, 0, MV_MARK_TRIGGER, needs_rowids, &state->outdated);
  if (reason)
    return reason;
  if (!mv_capture_row_read(site, id, &state->row))
    return "rows of mview's own tables were deleted";
  if (!table->rowid_name && !(state->key_index = index_in_key_order(table, state->plan.key)))
    return problem(site, "the index on %s that mview reads shards by was dropped",
                   table->columns[state->plan.key].name);
  return nullptr;
}

static bool describe(const capture_state *state, mv_capture *capture) {
  const mv_table *table = state->plan.table;
  mv_site *site = state->plan.site;
  *capture = (mv_capture){.id = state->row.id,
                          .shard_rows = state->row.shard_rows,
                          .key = table->rowid_name,
                          .key_is_rowid = table->rowid_name != nullptr,
                          .scan_hint = "NOT INDEXED",
                          .outdated = state->outdated};
  if (!capture->key_is_rowid) {
    const mv_column *key = &table->columns[state->plan.key];
    capture->key = key->name;
    capture->key_may_be_null = !key->not_null;
    capture->scan_hint =
        mv_arena_printf(site->arena, site->status, "INDEXED BY \"%w\"", state->key_index);
  }
  return mv_ok(site->status);
}

static void add_names(const mv_trigger_plan *plan, const mv_renames *names, bool *places) {
  mv_draft draft = {.table = plan->table, .arena = plan->site->arena, .status = plan->site->status};
  for (int i = 0; i < names->column_count; i++) {
    int place = mv_place_named(plan->table, names->columns[i].current);
    if (place >= 0)
      mv_places_add(&draft, places, place);
  }
}

static const char *inspect_names(capture_state *state, const mv_capture_request *request) {
  const mv_trigger_plan *plan = &state->plan;
  mv_site *site = plan->site;
  const mv_table *table = plan->table;
  bool *read = MV_NEW(site->arena, bool, table->column_count + 1, site->status);
  bool watched = read && mv_names_match(site, request, &state->outdated);
  if (watched)
    add_names(plan, request->names, read);
  for (int i = 0; watched && i < table->column_count; i++)
    watched = !read[i] || plan->watched[i] || table->columns[i].generated_sql;
  return watched ? nullptr
                 : problem(site, "the view reads other columns of %s than it was built from",
                           table->name);
}

const char *mv_capture_inspect(mv_database *database, const mv_capture_request *request, int64_t id,
                               mv_capture *capture, mv_arena *arena, mv_status *status) {
  mv_site site = {database, request->table->schema, arena, status, {}};
  mv_site_read(&site, mv_owner_of(MV_OWNER_CAPTURE, id).prefix,
               mv_owner_of(MV_OWNER_VIEW, request->view).prefix);
  capture_state state;
  const char *reason = inspect(&site, request->table, id, &state);
  if (!reason)
    reason = inspect_names(&state, request);
  if (!reason)
    describe(&state, capture);
  return mv_ok(status) ? reason : "the triggers could not be checked";
}

bool mv_capture_renames(mv_database *database, const char *schema, int64_t view,
                        mv_renames *renames, mv_arena *arena, mv_status *status) {
  mv_site site = {database, schema, arena, status, {}};
  mv_site_read(&site, mv_owner_of(MV_OWNER_VIEW, view).prefix, nullptr);
  *renames = mv_names_recall(&site, view);
  return mv_ok(status);
}

static bool is_names_trigger_on(const mv_object *object, const char *table) {
  int64_t view;
  return mv_object_owner(object, MV_OWNER_VIEW, &view) && mv_same_name(object->table, table);
}

/* Replaces the capture's triggers with those that the table and its views need now. */
static bool install(capture_state *state) {
  mv_trigger_plan *plan = &state->plan;
  mv_site *site = plan->site;
  const mv_table *table = plan->table;
  mv_draft draft = {.table = table, .arena = site->arena, .status = site->status};
  if (!(plan->watched = mv_places_new(&draft)))
    return false;
  mv_places_add(&draft, plan->watched, plan->key);
  for (size_t i = 0; i < site->objects.count; i++) {
    if (is_names_trigger_on(&site->objects.items[i], table->name)) {
      mv_renames names = mv_names_read(site, &site->objects.items[i]);
      add_names(plan, &names, plan->watched);
    }
  }
  mv_objects triggers = {};
  mv_triggers_of_writes(plan, &triggers);
  for (int i = 0; i < table->index_count; i++)
    mv_triggers_of_conflicts(plan, &table->indexes[i],
                             mv_site_position(site, table->indexes[i].name), &triggers);

  mv_owner owner = mv_owner_of(MV_OWNER_CAPTURE, plan->id);
  mv_seal_remove(site, &owner);
  for (size_t i = 0; i < triggers.count; i++)
    mv_site_create(site, triggers.items[i]);
  state->row.key_index = mv_site_find(site, state->key_index) ? state->key_index : nullptr;
  state->outdated = false;
  return mv_capture_row_write(site, &state->row) && mv_seal_set(site, &owner, 0);
}

static bool remove_capture(mv_site *site, int64_t id) {
  mv_owner owner = mv_owner_of(MV_OWNER_CAPTURE, id);
  return mv_seal_remove(site, &owner) && mv_capture_row_delete(site, id);
}

static bool is_in_use(const mv_site *site, int64_t id) {
  for (size_t i = 0; i < site->objects.count; i++) {
    int64_t found;
    const char *table = mv_trigger_captures(&site->objects.items[i], &found);
    for (size_t j = 0; table && found == id && j < site->objects.count; j++)
      if (is_names_trigger_on(&site->objects.items[j], table))
        return true;
  }
  return false;
}

/* DROP TABLE takes a capture's triggers along, and leaves its seal and its rows. */
static bool remove_unused(mv_site *site) {
  mv_capture_rows rows = mv_capture_rows_read(site);
  for (size_t i = 0; i < rows.count; i++)
    if (!is_in_use(site, rows.items[i].id))
      remove_capture(site, rows.items[i].id);
  for (size_t i = 0; i < site->objects.count; i++) {
    int64_t id;
    bool has_row = false;
    if (!mv_object_owner(&site->objects.items[i], MV_OWNER_CAPTURE, &id))
      continue;
    for (size_t j = 0; j < rows.count; j++)
      has_row |= rows.items[j].id == id;
    if (!has_row)
      remove_capture(site, id);
  }
  return mv_ok(site->status);
}

/* Finds the table's sound capture. With `remove_others`, the unsound ones go. */
static bool find_sound(mv_site *site, const mv_table *table, bool remove_others,
                       capture_state *sound) {
  bool found = false;
  for (size_t i = 0; i < site->objects.count; i++) {
    int64_t id;
    capture_state state;
    if (!mv_same_name(mv_trigger_captures(&site->objects.items[i], &id), table->name))
      continue;
    if (!found && !inspect(site, table, id, &state)) {
      *sound = state;
      found = true;
    } else if (remove_others) {
      remove_capture(site, id);
    }
  }
  return found && mv_ok(site->status);
}

/* Makes the capture of a table that a view has left stop watching the columns that only it read. */
static bool refit(mv_site *site, const char *table_name) {
  const mv_table *table =
      mv_table_describe(site->database, site->schema, table_name, site->arena, site->status);
  capture_state state;
  if (table && table->kind == MV_TABLE_ORDINARY && find_sound(site, table, false, &state) &&
      is_in_use(site, state.row.id))
    install(&state);
  return mv_ok(site->status);
}

static int choose_key(const mv_table *table, int time_column) {
  if (table->rowid_name)
    return mv_rowid_place(table);
  if (time_column >= 0)
    return time_column;
  for (int i = 0; i < table->index_count; i++)
    if (table->indexes[i].primary)
      return table->indexes[i].terms[0].column;
  return 0;
}

static const char *create_key_index(const mv_trigger_plan *plan) {
  mv_site *site = plan->site;
  const char *name = nullptr;
  /* One that could not be dropped yet may hold the name. */
  for (int number = 1; mv_ok(site->status) && (!name || mv_site_find(site, name)); number++)
    name = mv_arena_printf(site->arena, site->status, "%sorder%d",
                           mv_owner_of(MV_OWNER_KEY, plan->id).prefix, number);
  const char *sql = mv_arena_printf(site->arena, site->status,
                                    "CREATE INDEX \"%w\" ON \"%w\"(\"%w\" COLLATE BINARY)", name,
                                    plan->table->name, plan->table->columns[plan->key].name);
  mv_site_create(site, (mv_object){name, sql, "index", plan->table->name, 0});
  return name;
}

static capture_state start(mv_site *site, const mv_table *table, int key, int64_t id,
                           int64_t shard_rows) {
  capture_state state = {
      .plan = {.site = site, .table = table, .id = id, .key = key},
      .row = {.id = id, .shard_rows = shard_rows ? shard_rows : MV_DEFAULT_SHARD_ROWS}};
  remove_capture(site, id);
  if (!table->rowid_name && !(state.key_index = index_in_key_order(table, state.plan.key)))
    state.key_index = create_key_index(&state.plan);
  return state;
}

bool mv_capture_attach(mv_database *database, const mv_capture_request *request, int64_t shard_rows,
                       bool insist, int64_t unused_id, mv_capture *capture, mv_arena *arena,
                       mv_status *status) {
  const mv_table *table = request->table;
  if (sqlite3_strnicmp(table->name, MV_PREFIX, sizeof MV_PREFIX - 1) == 0)
    return mv_fail(status, "%s is one of mview's own tables, which cannot have views", table->name);
  mv_site site = {database, table->schema, arena, status, {}};
  mv_site_read(&site, MV_PREFIX, nullptr);
  /* Attaching another view of the table may have added an index since the request was made. */
  table = mv_table_describe(database, table->schema, table->name, arena, status);
  if (!table || table->column_count != request->table->column_count)
    return mv_fail_code(status, SQLITE_SCHEMA, "its base table has just changed; try again");
  capture_state state;
  bool sound = find_sound(&site, table, true, &state);
  if (sound && insist && shard_rows && shard_rows != state.row.shard_rows)
    return mv_fail(status,
                   "the views of %s share their shards, which have shard_rows = %lld; "
                   "give the same value or none",
                   table->name, (sqlite3_int64)state.row.shard_rows);

  const char *former = mv_names_remove(&site, request->view);
  if (former && !mv_same_name(former, table->name))
    refit(&site, former);
  mv_shared_create(&site);
  mv_names_create(&site, request);
  if (!sound)
    state = start(&site, table, choose_key(table, request->time_column), unused_id, shard_rows);
  return install(&state) && remove_unused(&site) && describe(&state, capture);
}

bool mv_capture_detach(mv_database *database, const char *schema, int64_t view, int64_t id,
                       bool last, mv_status *status) {
  mv_arena arena = {};
  mv_site site = {database, schema, &arena, status, {}};
  mv_site_read(&site, MV_PREFIX, nullptr);
  if (last)
    remove_capture(&site, id);
  const char *former = mv_names_remove(&site, view);
  if (former)
    refit(&site, former);
  remove_unused(&site);
  mv_arena_free(&arena);
  return mv_ok(status);
}

bool mv_capture_sweep(mv_database *database, const char *schema, bool everything,
                      mv_status *status) {
  mv_arena arena = {};
  mv_site site = {database, schema, &arena, status, {}};
  mv_site_read(&site, MV_PREFIX, nullptr);
  mv_capture_rows rows = everything ? (mv_capture_rows){} : mv_capture_rows_read(&site);
  for (size_t i = 0; i < site.objects.count; i++) {
    const mv_object *object = &site.objects.items[i];
    int64_t id;
    bool unused = mv_object_owner(object, MV_OWNER_KEY, &id);
    for (size_t j = 0; j < rows.count; j++)
      unused &= !mv_same_name(rows.items[j].key_index, object->name);
    if (unused)
      mv_site_drop(&site, object->name);
  }
  if (everything)
    mv_shared_drop(&site);
  mv_arena_free(&arena);
  return mv_ok(status);
}
