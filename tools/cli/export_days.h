/* Makes the next version of one source in its work folder:
 *
 *   scratch/DAY.json                the rows of each day that has changed, for DuckDB to read
 *   next/day=DAY/partials.parquet   written by DuckDB, or a link to the file of an unchanged day
 *   next/day=DAY/_digest            of the day's rows
 *   next/_columns                   the names of the columns that are not all NULL */
#ifndef CLI_EXPORT_DAYS_H
#define CLI_EXPORT_DAYS_H

#include "export_layout.h"

typedef struct export_days {
  cli_run *run;
  const export_layout *layout;
  const char *current, *work; /* folders */

  cli_names changed;
  size_t count, known; /* days; and those of them that the current version has too */
  sqlite3_int64 rows;
  size_t longest_line;
} export_days;

/* Reads the view. Only this step needs the database. */
void export_read_days(export_days *days, const char *view);

void export_write_parquet(export_days *days);

#endif
