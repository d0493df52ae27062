/* mview's own entries in a schema. Each name begins with MV_PREFIX. An object that belongs to one
 * capture, watch or view goes on with its owner, such as "c12_"; the others are shared. */
#ifndef MV_STORE_OBJECTS_H
#define MV_STORE_OBJECTS_H

#include "store/database.h"

#define MV_PREFIX "_mview_"

typedef enum mv_owner_kind {
  MV_OWNER_CAPTURE = 'c',
  MV_OWNER_KEY = 'k', /* an index made for a capture, which may outlive it */
  MV_OWNER_VIEW = 'v',
  MV_OWNER_WATCH = 'w'
} mv_owner_kind;

/* How the names of one owner's objects begin. */
typedef struct mv_owner {
  char prefix[sizeof MV_PREFIX + sizeof "c18446744073709551615_"];
} mv_owner;

mv_owner mv_owner_of(mv_owner_kind kind, int64_t id);

typedef struct mv_object {
  const char *name;
  const char *sql; /* as sqlite_master holds it; the name is its first quoted word */
  /* The rest is known of stored objects only. */
  const char *type, *table;
  int64_t position; /* its rowid in sqlite_master: later objects have greater ones */
} mv_object;

typedef MV_LIST(mv_object) mv_objects;

/* One schema, as far as it has been read. Creating and dropping keep `objects` current. */
typedef struct mv_site {
  mv_database *database;
  const char *schema;
  mv_arena *arena;
  mv_status *status;
  mv_objects objects; /* a dropped one keeps its place, with an empty name */
} mv_site;

/* The name of an owner's object, in the site's arena. */
const char *mv_site_name(mv_site *site, mv_owner_kind kind, int64_t id, const char *role);

/* Reads the shared objects, and those whose names begin with either prefix, which may be NULL. */
bool mv_site_read(mv_site *site, const char *prefix, const char *other_prefix);

/* Valid until the next object is created. NULL if there is none. */
const mv_object *mv_site_find(const mv_site *site, const char *name);

/* The same, but only if its text is as expected. */
const mv_object *mv_site_match(const mv_site *site, const mv_object *expected);

bool mv_object_belongs(const mv_object *object, const mv_owner *owner);

/* Whether the object has an owner of this kind, and which. */
bool mv_object_owner(const mv_object *object, mv_owner_kind kind, int64_t *id);

/* Needs `name`, `sql`, `type` and `table`. */
bool mv_site_create(mv_site *site, mv_object object);

/* Does nothing if there is no such object. */
bool mv_site_drop(mv_site *site, const char *name);
bool mv_site_drop_owned(mv_site *site, const mv_owner *owner);

/* The position of any object of the schema, or 0. */
int64_t mv_site_position(mv_site *site, const char *name);

#endif
