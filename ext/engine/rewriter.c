#include "engine/rewriter.h"

#include "base/now.h"
#include "engine/route_plan.h"
#include "store/catalog.h"

/* Longer names are told apart by their starts, which can only make one promising in vain. */
enum { NAME_START = 64 };

/* Quotes are left out, so that a token needs no unquoting. */
static mv_bytes name_key(const char *text, size_t size, uint8_t room[NAME_START]) {
  size_t used = 0;
  for (size_t i = 0; i < size && used < NAME_START; i++) {
    char letter = text[i];
    if (letter != '"' && letter != '\'' && letter != '`' && letter != '[' && letter != ']')
      room[used++] = (uint8_t)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
  }
  return (mv_bytes){room, used};
}

static void add_name(mv_schema_notes *notes, const char *name, size_t size, mv_status *status) {
  uint8_t room[NAME_START];
  if (mv_ok(status))
    mv_dictionary_add(&notes->names, name_key(name, size, room), status);
}

static uint32_t find_name(const mv_schema_notes *notes, const char *name, size_t size) {
  uint8_t room[NAME_START];
  return mv_dictionary_find(&notes->names, name_key(name, size, room));
}

bool mv_notes_are_promising(const mv_schema_notes *notes, mv_token token) {
  return notes->promising_names &&
         find_name(notes, token.text, token.size) < notes->promising_names;
}

static void add_candidate(mv_schema_notes *notes, mv_view *view, mv_status *status) {
  const mv_definition *definition = view->definition;
  mv_candidate candidate = {.view = view};
  if (definition->base) {
    candidate.offer = mv_offer_of(definition, view->unit, &notes->arena, status);
    add_name(notes, definition->base->name, strlen(definition->base->name), status);
  }
  for (size_t i = 0; !definition->base && i < definition->sources.count; i++)
    add_name(notes, definition->sources.items[i]->name, strlen(definition->sources.items[i]->name),
             status);
  (void)MV_ARENA_PUSH(&notes->arena, notes->candidates, candidate, status);
}

static void read_names(mv_schema_notes *notes, const char *type, mv_status *status) {
  mv_statement select =
      mv_prepare(notes->schema->connection->database, status,
                 "SELECT name FROM \"%w\".sqlite_master WHERE type = ?1", notes->schema->name);
  mv_bind(&select, 1, mv_string(type));
  while (mv_step(&select)) {
    mv_value name = mv_column_value(&select, 0);
    add_name(notes, (const char *)mv_value_bytes(&name).data, mv_value_bytes(&name).size, status);
  }
  mv_finish(&select);
}

static void read_notes(mv_schema_notes *notes, mv_status *status) {
  for (size_t i = 0; i < notes->schema->items.count && mv_ok(status); i++) {
    mv_view *view = mv_schema_view(notes->schema, i, status);
    if (view && view->definition && mv_ok(&view->fault))
      add_candidate(notes, view, status);
  }
  read_names(notes, "view", status);
  notes->promising_names = mv_dictionary_count(&notes->names);
  read_names(notes, "table", status);
}

void mv_notes_release(mv_schema_notes *notes) {
  if (!notes || --notes->references)
    return;
  for (size_t i = 0; i < notes->plans.count; i++)
    mv_route_plan_release(notes->plans.items[i]);
  sqlite3_free(notes->plans.items);
  mv_dictionary_free(&notes->names);
  mv_arena_free(&notes->arena);
  mv_schema_release(notes->schema);
  sqlite3_free(notes);
}

/* What a catalog said of each function. It asks SQLite once, but searches slowly. */
struct mv_function_memory {
  mv_arena arena;
  mv_catalog *catalog;
  bool missed; /* the application may since have registered what was missing */
  mv_dictionary calls;
  MV_LIST(const mv_function *) answers;
};

static void forget_functions(mv_rewriter *rewriter) {
  if (!rewriter->functions)
    return;
  mv_dictionary_free(&rewriter->functions->calls);
  mv_arena_free(&rewriter->functions->arena);
  sqlite3_free(rewriter->functions);
  rewriter->functions = nullptr;
}

static mv_write_stamp stamp_of(sqlite3 *handle, const char *schema) {
  unsigned version = 0;
  sqlite3_file_control(handle, schema, SQLITE_FCNTL_DATA_VERSION, &version);
  return (mv_write_stamp){version, sqlite3_total_changes64(handle),
                          sqlite3_txn_state(handle, schema) == SQLITE_TXN_WRITE};
}

mv_schema_notes *mv_notes_recent(const mv_rewriter *rewriter, const char *schema, int64_t now) {
  /* Microseconds: less than another connection needs to create a view. */
  enum { MOMENT = 200 };
  for (size_t i = 0; i < rewriter->known.count; i++) {
    mv_schema_notes *notes = rewriter->known.items[i];
    if (now < notes->opened_at || now > notes->opened_at + MOMENT ||
        !mv_same_name(notes->schema->name, schema))
      continue;
    mv_write_stamp stamp = stamp_of(rewriter->connection->handle, schema);
    return !stamp.writing && memcmp(&stamp, &notes->stamp, sizeof stamp) == 0 ? notes : nullptr;
  }
  return nullptr;
}

static mv_schema_notes *lend(mv_schema_notes *notes) {
  notes->references++;
  notes->stamp = stamp_of(notes->schema->connection->handle, notes->schema->name);
  notes->opened_at = mv_microseconds_now();
  return notes;
}

mv_schema_notes *mv_notes_open(mv_rewriter *rewriter, const char *name, mv_status *status) {
  mv_schema *schema = mv_schema_open(rewriter->connection, name, false, status);
  if (rewriter->functions && rewriter->functions->missed)
    forget_functions(rewriter);
  mv_notes_list *known = &rewriter->known;
  for (size_t i = 0; schema && i < known->count; i++) {
    mv_schema_notes *notes = known->items[i];
    if (notes->schema == schema) {
      mv_schema_release(schema);
      return lend(notes);
    }
    if (mv_same_name(notes->schema->name, name)) {
      known->items[i--] = known->items[--known->count];
      mv_memo_clear(&rewriter->memo);
      mv_notes_release(notes);
    }
  }
  mv_schema_notes *notes = schema ? mv_allocate(sizeof *notes, status) : nullptr;
  if (!notes) {
    mv_schema_release(schema);
    return nullptr;
  }
  *notes = (mv_schema_notes){.references = 1, .schema = schema};
  forget_functions(rewriter);
  read_notes(notes, status);
  if (mv_ok(status) && MV_PUSH(*known, notes, status))
    return lend(notes);
  mv_notes_release(notes);
  return nullptr;
}

static const mv_table *find_table(mv_catalog *catalog, const char *schema, const char *name,
                                  mv_status *status) {
  const mv_notes_list *open = ((mv_rewriter *)catalog)->open;
  bool built_in = sqlite3_strnicmp(name, "sqlite_", 7) == 0;
  for (size_t i = 0; i < open->count; i++) {
    const mv_schema *home = open->items[i]->schema;
    if ((schema && !mv_same_name(schema, home->name)) ||
        (!built_in && find_name(open->items[i], name, strlen(name)) == MV_NONE))
      continue;
    const mv_table *table = home->catalog->table(home->catalog, home->name, name, status);
    if (table)
      return table;
  }
  return nullptr;
}

static const mv_function *find_function(mv_catalog *catalog, const char *name, int argument_count,
                                        mv_status *status) {
  mv_rewriter *rewriter = (mv_rewriter *)catalog;
  if (!rewriter->functions && mv_ok(status))
    rewriter->functions = mv_allocate(sizeof *rewriter->functions, status);
  struct mv_function_memory *memory = rewriter->functions;
  if (mv_ok(status) && !memory->catalog)
    memory->catalog = mv_catalog_open(rewriter->connection->database, &memory->arena, status);
  /* No function has a longer name. */
  uint8_t call[sizeof argument_count + UINT8_MAX];
  size_t size = strlen(name);
  if (!mv_ok(status) || size > UINT8_MAX)
    return nullptr;
  memcpy(call, &argument_count, sizeof argument_count);
  /* NOLINTNEXTLINE(bugprone-not-null-terminated-result) */
  memcpy(call + sizeof argument_count, name, size);
  uint32_t number =
      mv_dictionary_add(&memory->calls, (mv_bytes){call, sizeof argument_count + size}, status);
  if (number == memory->answers.count) {
    const mv_function *function =
        memory->catalog->function(memory->catalog, name, argument_count, status);
    (void)MV_ARENA_PUSH(&memory->arena, memory->answers, function, status);
  }
  const mv_function *function = mv_ok(status) ? memory->answers.items[number] : nullptr;
  memory->missed |= !function;
  return function;
}

mv_rewriter *mv_rewriter_open(mv_connection *connection, mv_query_observer *observer,
                              mv_status *status) {
  mv_rewriter *rewriter = mv_allocate(sizeof *rewriter, status);
  if (rewriter)
    *rewriter = (mv_rewriter){.catalog = {.table = find_table, .function = find_function},
                              .references = 1,
                              .connection = mv_connection_retain(connection),
                              .observer = observer};
  else if (observer)
    observer->release(observer);
  return rewriter;
}

mv_rewriter *mv_rewriter_retain(mv_rewriter *rewriter) {
  rewriter->references++;
  return rewriter;
}

void mv_rewriter_release(void *pointer) {
  mv_rewriter *rewriter = pointer;
  if (!rewriter || --rewriter->references)
    return;
  for (size_t i = 0; i < rewriter->known.count; i++)
    mv_notes_release(rewriter->known.items[i]);
  sqlite3_free(rewriter->known.items);
  forget_functions(rewriter);
  mv_memo_clear(&rewriter->memo);
  mv_rewrite_stats_free(&rewriter->stats);
  if (rewriter->observer)
    rewriter->observer->release(rewriter->observer);
  mv_connection_release(rewriter->connection);
  sqlite3_free(rewriter);
}
