/* What an export holds: the rows of mview_partials_layout, and the Parquet columns for them.
 *
 * A column is named for a key or a partial, two underscores, and a field. A value of any type takes
 * four columns, of which one at most is not NULL, so the schema follows from the definition alone.
 * An empty list is NULL too. */
#ifndef CLI_EXPORT_LAYOUT_H
#define CLI_EXPORT_LAYOUT_H

#include "cli.h"

typedef struct export_item {
  char *role, *name, *kind, *source, *detail; /* "" for NULL */
  const char *json_type; /* DuckDB's, of a key or a partial. Their names are safe in SQL */
} export_item;

typedef struct export_column {
  char *name;
  char *reading; /* DuckDB's SQL for it, on a row of JSON */
  bool present;  /* some source of the folder has a value in it */
  bool assumed_empty;
} export_column;

typedef struct export_layout {
  export_item *items;
  export_column *columns;
  size_t item_count, column_count;
  char *definition;  /* as text: equal for views whose partials may be merged */
  char *fingerprint; /* of that text */
  bool utf16;
} export_layout;

/* Refuses a view that other engines cannot merge. Release the layout in any case. */
bool export_layout_read(cli_run *run, const char *view, export_layout *layout);
void export_layout_free(export_layout *layout);

bool export_has_role(const export_item *item, const char *role);

/* NULL if there is none. */
const export_item *export_find_item(const export_layout *layout, const char *role,
                                    const char *name);
export_column *export_find_column(const export_layout *layout, const char *name);

#endif
