#include "store/objects.h"

#include "sql/token.h"

#include <stdlib.h>

enum { KIND_AT = sizeof MV_PREFIX - 1, ID_AT };

mv_owner mv_owner_of(mv_owner_kind kind, int64_t id) {
  mv_owner owner;
  sqlite3_snprintf(sizeof owner.prefix, owner.prefix, MV_PREFIX "%c%llu_", (char)kind,
                   (sqlite3_uint64)id);
  return owner;
}

const char *mv_site_name(mv_site *site, mv_owner_kind kind, int64_t id, const char *role) {
  return mv_arena_printf(site->arena, site->status, "%s%s", mv_owner_of(kind, id).prefix, role);
}

static bool begins_with(mv_bytes name, const char *prefix) {
  return prefix && name.size >= strlen(prefix) && memcmp(name.data, prefix, strlen(prefix)) == 0;
}

static bool has_owner(mv_bytes name) {
  return name.size > ID_AT && name.data[ID_AT] >= '0' && name.data[ID_AT] <= '9';
}

static mv_bytes name_of(const mv_object *object) {
  return (mv_bytes){(const uint8_t *)object->name, strlen(object->name)};
}

bool mv_site_read(mv_site *site, const char *prefix, const char *other_prefix) {
  enum { NAME, SQL, TYPE, TABLE, POSITION };
  /* '`' is the character after '_'. LIKE and GLOB are the application's to redefine. */
  mv_statement rows = mv_prepare(site->database, site->status,
                                 "SELECT name, sql, type, tbl_name, rowid FROM \"%w\".sqlite_master"
                                 " WHERE name > '_mview_' AND name < '_mview`' AND sql NOT NULL",
                                 site->schema);
  while (mv_step(&rows)) {
    mv_value value = mv_column_value(&rows, NAME);
    mv_bytes name = mv_value_bytes(&value);
    if (!begins_with(name, MV_PREFIX) ||
        (has_owner(name) && !begins_with(name, prefix) && !begins_with(name, other_prefix)))
      continue;
    mv_object object = {
        mv_column_string(&rows, NAME, site->arena), mv_column_string(&rows, SQL, site->arena),
        mv_column_string(&rows, TYPE, site->arena), mv_column_string(&rows, TABLE, site->arena),
        mv_column_integer(&rows, POSITION)};
    if (mv_ok(site->status) && object.type && object.table)
      (void)MV_ARENA_PUSH(site->arena, site->objects, object, site->status);
  }
  return mv_finish(&rows);
}

static mv_object *find(const mv_site *site, const char *name) {
  for (size_t i = 0; name && *name && i < site->objects.count; i++)
    if (strcmp(site->objects.items[i].name, name) == 0)
      return &site->objects.items[i];
  return nullptr;
}

const mv_object *mv_site_find(const mv_site *site, const char *name) {
  return find(site, name);
}

const mv_object *mv_site_match(const mv_site *site, const mv_object *expected) {
  const mv_object *stored = find(site, expected->name);
  return stored && expected->sql && strcmp(stored->sql, expected->sql) == 0 ? stored : nullptr;
}

bool mv_object_belongs(const mv_object *object, const mv_owner *owner) {
  return begins_with(name_of(object), owner->prefix);
}

bool mv_object_owner(const mv_object *object, mv_owner_kind kind, int64_t *id) {
  if (!has_owner(name_of(object)))
    return false;
  *id = (int64_t)strtoull(object->name + ID_AT, nullptr, 10);
  mv_owner owner = mv_owner_of(kind, *id);
  return mv_object_belongs(object, &owner);
}

/* SQLite stores the statement without the schema's name, so the file can be attached under any. */
bool mv_site_create(mv_site *site, mv_object object) {
  if (!mv_ok(site->status))
    return false;
  const char *name = strchr(object.sql, '"');
  object.position = INT64_MAX;
  return mv_execute(site->database, site->status, "%.*s\"%w\".%s", (int)(name - object.sql),
                    object.sql, site->schema, name) &&
         MV_ARENA_PUSH(site->arena, site->objects, object, site->status);
}

bool mv_site_drop(mv_site *site, const char *name) {
  static const char *const types[] = {"trigger", "view", "index", "table"};
  mv_object *object = find(site, name);
  if (!object)
    return mv_ok(site->status);
  for (size_t i = 0; i < MV_COUNT(types); i++)
    if (mv_same_name(object->type, types[i]))
      mv_execute(site->database, site->status, "DROP %s \"%w\".\"%w\"", types[i], site->schema,
                 name);
  /* A table takes its triggers along. */
  for (size_t i = 0; i < site->objects.count; i++)
    if (mv_same_name(site->objects.items[i].table, name))
      site->objects.items[i].name = "";
  object->name = "";
  return mv_ok(site->status);
}

bool mv_site_drop_owned(mv_site *site, const mv_owner *owner) {
  for (size_t i = 0; i < site->objects.count; i++)
    if (mv_object_belongs(&site->objects.items[i], owner))
      mv_site_drop(site, site->objects.items[i].name);
  return mv_ok(site->status);
}

int64_t mv_site_position(mv_site *site, const char *name) {
  mv_statement row = mv_prepare(
      site->database, site->status,
      "SELECT rowid FROM \"%w\".sqlite_master WHERE name = ?1 AND type <> 'trigger'", site->schema);
  mv_bind(&row, 1, mv_string(name));
  int64_t position = mv_step(&row) ? mv_column_integer(&row, 0) : 0;
  mv_finish(&row);
  return position;
}
