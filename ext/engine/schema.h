/* The views of one schema, as of one schema epoch. A connection keeps the latest, so that a view is
 * analyzed and its capture inspected once, and not for each query. */
#ifndef MV_ENGINE_SCHEMA_H
#define MV_ENGINE_SCHEMA_H

#include "engine/view.h"

typedef struct mv_schema_item {
  const char *name;
  const char *arguments; /* of its CREATE VIRTUAL TABLE, from the opening parenthesis on */
  mv_view *view;         /* NULL until it is asked for */
} mv_schema_item;

typedef struct mv_schema {
  int references;
  mv_connection *connection;
  const char *name;
  uint64_t epoch;
  mv_arena arena;
  mv_catalog *catalog;
  bool has_records, has_blocks; /* mview's own tables are there */
  bool has_fault;               /* some view that was asked for has one */
  MV_LIST(mv_schema_item) items;
} mv_schema;

/* Holds a reference until mv_schema_release(), which accepts NULL. Registering a function that was
 * missing does not move the epoch, so with `retry` a schema that has a fault is read again. */
mv_schema *mv_schema_open(mv_connection *connection, const char *name, bool retry,
                          mv_status *status);
void mv_schema_release(mv_schema *schema);

/* Makes the next mv_schema_open() of each schema read it again. */
void mv_schemas_expire(mv_connection *connection);

/* The view lives as long as the schema. NULL on failure. */
mv_view *mv_schema_view(mv_schema *schema, size_t index, mv_status *status);

/* Opens a schema and one view of it; release it with mv_view_release(), which accepts NULL. It is
 * an error if there is no such view. */
mv_view *mv_view_open(mv_connection *connection, const char *schema, const char *name,
                      mv_status *status);
void mv_view_release(mv_view *view);

/* The same view as it is now, with a reference of its own. */
mv_view *mv_view_reopen(const mv_view *view, mv_status *status);

/* As mv_view_open(), for `name` or `schema.name` as a user gives it. */
mv_view *mv_view_find(mv_connection *connection, const char *name, mv_status *status);

/* Splits a user's name at a leading schema, if it has one, and takes quotes off the parts. */
typedef struct mv_qualified_name {
  const char *schema; /* or NULL */
  const char *name;
} mv_qualified_name;

mv_qualified_name mv_qualified_name_of(mv_connection *connection, const char *text, mv_arena *arena,
                                       mv_status *status);

#endif
