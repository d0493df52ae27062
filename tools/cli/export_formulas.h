/* How other engines merge each kind of partial, as SQL in which @ stands for the partial's name, ?
 * for the aggregate's parameter, and {word} for what DuckDB and Spark write differently. */
#ifndef CLI_EXPORT_FORMULAS_H
#define CLI_EXPORT_FORMULAS_H

typedef enum export_engine { EXPORT_DUCKDB, EXPORT_SPARK, EXPORT_ENGINES } export_engine;

typedef struct export_formula {
  const char *kind, *aggregate;
  const char *sql;   /* an aggregate over the kind's rows */
  const char *whole; /* if not NULL, the exact form that serves while all values are integers */
  const char *empty; /* if not NULL, the result for a group that has none of those rows */
} export_formula;

/* NULL for the extremes, whose SQL depends on their types, and for registered aggregates. */
const export_formula *export_formula_of(const char *kind, const char *aggregate);

/* A subquery on `cells` that keeps the column `grp`, or NULL if the kind's rows are the cells. */
const char *export_rows_of(const char *kind);

/* The engine's text for the {word} that `text` starts with. */
const char *export_word(const char *text, export_engine engine);

#endif
