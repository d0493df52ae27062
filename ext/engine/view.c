#include "engine/view.h"

#include "base/hash.h"
#include "engine/censor.h"
#include "engine/declaration.h"
#include "engine/schema.h"
#include "engine/tail.h"
#include "sql/token.h"
#include "store/catalog.h"

#define USAGE "mview takes a SELECT in parentheses and then options: mview((SELECT ...), time = ts)"

bool mv_failure_is_passing(const mv_status *status) {
  int code = status->code & 0xff;
  return code != SQLITE_OK && code != SQLITE_ERROR && code != SQLITE_TOOBIG &&
         code != SQLITE_CONSTRAINT && status->code != MV_DAMAGED;
}

static void read_arguments(mv_view *view, const char *arguments) {
  mv_token open = mv_token_first(arguments);
  mv_token select = mv_token_next(open);
  mv_token select_end = mv_token_closing(select);
  mv_token next = mv_token_next(select_end);
  mv_token close = mv_token_closing(open);
  if (!mv_token_is(open, "(") || !mv_token_is(select, "(") || close.kind == MV_TOKEN_END ||
      (next.text != close.text && !mv_token_is(next, ","))) {
    mv_fail(&view->fault, USAGE);
    return;
  }
  view->select = mv_arena_copy(&view->arena, select.text + 1,
                               (size_t)(select_end.text - select.text - 1), &view->fault);
  if (next.text == close.text)
    return;
  const char *options = mv_arena_copy(&view->arena, next.text + 1,
                                      (size_t)(close.text - next.text - 1), &view->fault);
  if (options)
    mv_options_parse(&view->options, options, MV_IN_DEFINITION, &view->arena, &view->fault);
}

/* A catalog in which a base table that is gone is still found, as it last was. */
typedef struct memory_catalog {
  mv_catalog catalog;
  mv_catalog *live;
  const mv_table *base;
} memory_catalog;

static const mv_table *remembered_table(mv_catalog *catalog, const char *schema, const char *name,
                                        mv_status *status) {
  const memory_catalog *self = (const memory_catalog *)catalog;
  const mv_table *table = self->live->table(self->live, schema, name, status);
  return table || !mv_same_name(name, self->base->name) ? table : self->base;
}

static const mv_function *live_function(mv_catalog *catalog, const char *name, int argument_count,
                                        mv_status *status) {
  mv_catalog *live = ((const memory_catalog *)catalog)->live;
  return live->function(live, name, argument_count, status);
}

static bool live_trust(mv_catalog *catalog) {
  mv_catalog *live = ((const memory_catalog *)catalog)->live;
  return live->trusts_schema(live);
}

static void analyze_orphan(mv_view *view, mv_definition_source source, mv_bytes stored_base,
                           mv_status *status) {
  mv_status attempt = {};
  mv_reader reader = mv_unseal(stored_base, MV_BLOCK_TABLE);
  memory_catalog catalog = {{remembered_table, live_function, live_trust}, source.catalog, nullptr};
  if (mv_seal_holds(stored_base))
    catalog.base = mv_get_table(&reader, view->schema, &view->arena, &attempt);
  source.catalog = &catalog.catalog;
  source.renames = nullptr;
  if (catalog.base)
    view->definition = mv_definition_analyze(&source, &view->arena, &attempt);
  if (mv_failure_is_passing(&attempt))
    mv_status_move(status, &attempt);
  mv_status_clear(&attempt);
}

/* Whether a name that the definition uses now means something else than it did. */
static bool names_moved(const mv_renames *followed, const mv_renames *names) {
  for (int i = 0; i < followed->column_count; i++) {
    for (int j = 0; j < names->column_count; j++) {
      if (mv_same_name(followed->columns[i].written, names->columns[j].written) &&
          !mv_same_name(followed->columns[i].current, names->columns[j].current))
        return true;
    }
  }
  return false;
}

static uint64_t hash_number(uint64_t seed, int64_t number) {
  return mv_hash_more(seed, (mv_bytes){(const uint8_t *)&number, sizeof number});
}

uint64_t mv_view_layout(const mv_view *view) {
  const mv_definition *definition = view->definition;
  uint64_t hash = definition->keys.count;
  for (size_t i = 0; i < definition->partials.count; i++)
    hash = mv_hash_text(hash, definition->partials.items[i].kind->name);
  return hash;
}

uint64_t mv_view_signature(const mv_view *view, int64_t capture, mv_unit unit) {
  const mv_definition *definition = view->definition;
  uint64_t hash = mv_hash_text(mv_view_layout(view), definition->select);
  hash = hash_number(hash_number(hash, capture), unit);
  for (size_t i = 0; i < definition->inputs.count; i++)
    hash = mv_hash_text(hash, definition->inputs.items[i].typing.collation);
  if (definition->kind == MV_VIEW_SNAPSHOT) {
    hash = mv_hash_text(hash, view->declaration);
    for (size_t i = 0; i < definition->sources.count; i++)
      hash = mv_hash_text(hash, definition->sources.items[i]->sql);
  }
  return hash;
}

static uint64_t environment_of(const mv_view *view, mv_status *status) {
  mv_catalog *catalog = view->home->catalog;
  uint64_t hash = 0;
  for (size_t i = 0; i < view->definition->calls.count && mv_ok(status); i++) {
    const struct mv_call *call = &view->definition->calls.items[i];
    const mv_function *function =
        catalog->function(catalog, call->name, call->argument_count, status);
    if (function && function->overrides)
      hash = mv_hash_text(hash, call->name);
    if (!mv_same_name(call->name, "like"))
      continue;
    mv_statement probe = mv_prepare_text(view->connection->database, status,
                                         "SELECT ('a' LIKE 'A') + 2 * (char(233) LIKE char(201))");
    hash = hash_number(hash, mv_step(&probe) ? mv_column_integer(&probe, 0) : 0);
    mv_finish(&probe);
  }
  return hash;
}

static void inspect(mv_view *view, const mv_renames *renames, mv_status *status) {
  if (!view->id || !view->home->has_blocks) {
    view->problem = MV_MISSING_PROBLEM;
  } else if (view->definition->kind == MV_VIEW_SNAPSHOT) {
    mv_watch watch = mv_view_watch(view);
    view->problem = mv_watch_inspect(&watch, &view->arena, status);
  } else if (names_moved(renames, &view->definition->names)) {
    view->problem = "a column that it reads was renamed, and another has taken the name";
  } else {
    mv_capture_request request = mv_view_capture_request(view);
    view->problem = mv_capture_inspect(view->connection->database, &request, view->capture_id,
                                       &view->capture, &view->arena, status);
  }
}

static void analyze(mv_view *view, const mv_record *record, mv_status *status) {
  mv_renames renames = {};
  if (view->id && !mv_capture_renames(view->connection->database, view->schema, view->id, &renames,
                                      &view->arena, status))
    return;
  mv_definition_source source = {.schema = view->schema,
                                 .select = view->select,
                                 .options = view->options,
                                 .renames = &renames,
                                 .stored = !view->connection->creating,
                                 .catalog = view->home->catalog,
                                 .registry = &view->connection->registry};
  view->definition = mv_definition_analyze(&source, &view->arena, &view->fault);
  if (!view->definition && !mv_failure_is_passing(&view->fault))
    analyze_orphan(view, source, mv_record_bytes(record, MV_RECORD_BASE), status);
  if (!view->definition)
    return;
  view->options = view->definition->options;
  view->unit =
      mv_record_integer(record, MV_RECORD_DOUBTED) ? MV_UNIT_DOUBTED : view->options.time_unit;
  mv_status rest = {};
  if (view->options.time_zone)
    view->zone = mv_zone_load(view->options.time_zone, &view->arena, &rest);
  if (mv_ok(&view->fault))
    view->declaration = mv_declaration_of(view, &rest);
  if (!mv_ok(&rest))
    view->definition = nullptr;
  mv_status_move(mv_failure_is_passing(&rest) ? status : &view->fault, &rest);
  if (!view->definition || !mv_ok(&view->fault) || !mv_ok(status))
    return;
  view->signature = mv_view_signature(view, view->capture_id, view->unit);
  view->environment = environment_of(view, status);
  inspect(view, &renames, status);
  view->censored = mv_view_is_censored(view, status);
}

void mv_view_resolve(mv_view *view, const char *arguments, mv_status *status) {
  mv_record record = {};
  mv_record_store records = mv_view_records(view);
  if (view->home->has_records)
    record = mv_record_find(&records, MV_RECORD_NAME, mv_string(view->name), &view->arena, status);
  view->id = mv_record_integer(&record, MV_RECORD_ID);
  view->capture_id = mv_record_integer(&record, MV_RECORD_CAPTURE);
  view->options = mv_options_default();
  view->newer_format = !mv_record_is_readable(&record, &view->fault);
  if (mv_ok(status))
    read_arguments(view, arguments);
  if (mv_ok(status) && mv_ok(&view->fault))
    analyze(view, &record, status);
  if (mv_failure_is_passing(&view->fault))
    mv_status_move(status, &view->fault);
  if (!view->declaration)
    view->declaration = mv_record_text(&record, MV_RECORD_DECLARATION);
}

void mv_view_free(mv_view *view) {
  if (!view)
    return;
  mv_tail_free(view);
  mv_status_clear(&view->fault);
  mv_arena_free(&view->arena);
  sqlite3_free(view);
}

bool mv_view_require(const mv_view *view, mv_status *status) {
  if (!mv_ok(&view->fault))
    mv_fail_code(status, view->fault.code, "%s", mv_status_text(&view->fault));
  return mv_ok(status);
}

mv_record_store mv_view_records(const mv_view *view) {
  return (mv_record_store){view->connection->database, view->schema};
}

mv_shard_store mv_view_shards(const mv_view *view) {
  return (mv_shard_store){view->connection->database, view->schema, view->capture_id};
}

mv_block_store mv_view_blocks(const mv_view *view, bool history) {
  return (mv_block_store){view->connection->database, &view->connection->cache, view->schema,
                          view->id, history};
}

mv_watch mv_view_watch(const mv_view *view) {
  mv_watch watch = {view->connection->database, view->schema, view->id, nullptr, 0};
  if (view->definition) {
    watch.sources = view->definition->sources.items;
    watch.source_count = view->definition->sources.count;
  }
  return watch;
}

mv_capture_request mv_view_capture_request(const mv_view *view) {
  const mv_definition *definition = view->definition;
  return (mv_capture_request){view->id, definition->base, &definition->names,
                              definition->time_column};
}
