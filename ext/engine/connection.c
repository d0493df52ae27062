#include "engine/connection.h"

#include "engine/schema.h"
#include "engine/upkeep.h"

mv_connection *mv_connection_open(sqlite3 *handle, mv_status *status) {
  mv_connection *connection = mv_allocate(sizeof *connection, status);
  if (!connection)
    return nullptr;
  connection->references = 1;
  connection->handle = handle;
  connection->database = mv_database_open(handle, status);
  connection->numbers = mv_numbers_of(connection->database);
  connection->upkeep = mv_upkeep_open(connection, status);
  if (mv_ok(status))
    return connection;
  mv_connection_release(connection);
  return nullptr;
}

mv_connection *mv_connection_retain(mv_connection *connection) {
  connection->references++;
  return connection;
}

void mv_connection_release(void *pointer) {
  mv_connection *connection = pointer;
  if (--connection->references > 0)
    return;
  for (size_t i = 0; i < connection->schemas.count; i++)
    mv_schema_release(connection->schemas.items[i]);
  sqlite3_free(connection->schemas.items);
  mv_upkeep_free(connection->upkeep);
  mv_cache_free(&connection->cache);
  mv_registry_free(&connection->registry);
  mv_database_free(connection->database);
  sqlite3_free(connection);
}

mv_names mv_schema_names(mv_connection *connection, mv_arena *arena, mv_status *status) {
  mv_names names = {};
  mv_statement list = mv_prepare_text(connection->database, status, "PRAGMA database_list");
  while (mv_step(&list)) {
    const char *name = mv_column_string(&list, 1, arena);
    if (MV_ARENA_PUSH(arena, names, name, status) && mv_column_integer(&list, 0) == 1) {
      names.items[names.count - 1] = names.items[0];
      names.items[0] = name;
    }
  }
  return mv_finish(&list) ? names : (mv_names){};
}
