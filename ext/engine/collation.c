#include "engine/collation.h"

typedef struct asked_collation {
  mv_collation collation;
  mv_database *database;
  const char *sql;
  mv_status *status;
} asked_collation;

static int ask(const mv_collation *collation, mv_bytes a, mv_bytes b) {
  const asked_collation *self = (const asked_collation *)collation;
  if (mv_bytes_equal(a, b))
    return 0;
  mv_statement statement = mv_prepare_text(self->database, self->status, self->sql);
  mv_bind(&statement, 1, mv_text(a.data, a.size));
  mv_bind(&statement, 2, mv_text(b.data, b.size));
  int order = mv_step(&statement) ? (int)mv_column_integer(&statement, 0) : 0;
  mv_finish(&statement);
  return order;
}

const mv_collation *mv_collation_named(mv_database *database, const char *name, mv_arena *arena,
                                       mv_status *status) {
  if (sqlite3_stricmp(name, "NOCASE") == 0)
    return &mv_nocase;
  if (sqlite3_stricmp(name, "RTRIM") == 0)
    return &mv_rtrim;
  if (sqlite3_stricmp(name, "BINARY") == 0 && mv_database_is_utf8(database, status))
    return nullptr;
  asked_collation *self = MV_NEW(arena, asked_collation, 1, status);
  if (!self)
    return nullptr;
  *self = (asked_collation){{ask}, database, nullptr, status};
  self->sql = mv_arena_printf(
      arena, status, "SELECT (?1 > ?2 COLLATE \"%w\") - (?1 < ?2 COLLATE \"%w\")", name, name);
  return self->sql ? &self->collation : nullptr;
}
