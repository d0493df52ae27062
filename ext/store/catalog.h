/* The catalog of a live connection. It asks SQLite once for each thing, and then remembers: make a
 * new one when the schema may have changed. */
#ifndef MV_STORE_CATALOG_H
#define MV_STORE_CATALOG_H

#include "sql/schema.h"
#include "store/database.h"

/* The catalog and all that it returns live in the arena. NULL on failure. */
mv_catalog *mv_catalog_open(mv_database *database, mv_arena *arena, mv_status *status);

/* Ordinary tables to bytes and back, so that a view can outlive its base table. */
void mv_put_table(mv_buffer *buffer, const mv_table *table);
const mv_table *mv_get_table(mv_reader *reader, const char *schema, mv_arena *arena,
                             mv_status *status);

#endif
