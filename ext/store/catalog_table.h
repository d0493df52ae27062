/* Describing one table, from its pragmas and from the text of its CREATE statements. */
#ifndef MV_STORE_CATALOG_TABLE_H
#define MV_STORE_CATALOG_TABLE_H

#include "sql/schema.h"
#include "store/database.h"

/* NULL with a good status if the schema has no such table or view. The result points to `schema`,
 * and the rest of it lives in the arena. */
const mv_table *mv_table_describe(mv_database *database, const char *schema, const char *name,
                                  mv_arena *arena, mv_status *status);

#endif
