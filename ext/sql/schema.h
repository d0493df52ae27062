/* What a connection knows of tables and functions, as plain data. The layers that only reason
 * about SQL take a catalog, so they can be tested without a database. */
#ifndef MV_SQL_SCHEMA_H
#define MV_SQL_SCHEMA_H

#include "base/memory.h"

typedef enum mv_affinity {
  MV_AFFINITY_NONE, /* of an expression that is not a column or a CAST */
  MV_AFFINITY_BLOB,
  MV_AFFINITY_TEXT,
  MV_AFFINITY_NUMERIC,
  MV_AFFINITY_INTEGER,
  MV_AFFINITY_REAL
} mv_affinity;

typedef struct mv_column {
  const char *name;
  const char *declared_type; /* "" if none */
  mv_affinity affinity;
  const char *collation;   /* in upper case; "BINARY" if none is declared */
  const char *default_sql; /* or NULL */
  bool not_null;
  const char *generated_sql; /* the expression of a generated column, or NULL */
} mv_column;

typedef struct mv_index_term {
  int column;             /* or -1 for an expression */
  const char *expression; /* its SQL, without ASC or DESC */
  const char *collation;  /* in upper case */
} mv_index_term;

typedef struct mv_index {
  const char *name;
  bool unique;
  bool primary;          /* made by PRIMARY KEY */
  bool droppable;        /* made by CREATE INDEX */
  const char *where_sql; /* of a partial index, or NULL */
  const mv_index_term *terms;
  int term_count;
} mv_index;

typedef enum mv_table_kind { MV_TABLE_ORDINARY, MV_TABLE_VIEW, MV_TABLE_VIRTUAL } mv_table_kind;

typedef struct mv_table {
  const char *schema, *name; /* as the database spells them */
  mv_table_kind kind;
  const char *sql; /* its CREATE statement */
  /* The rest is known of ordinary tables only. */
  const mv_column *columns;
  int column_count;
  bool without_rowid;
  int rowid_column;       /* the INTEGER PRIMARY KEY, or -1 */
  const char *rowid_name; /* a name that reaches the rowid, or NULL if none does */
  const mv_index *indexes;
  int index_count;
} mv_table;

/* The overload that a call would reach. */
typedef struct mv_function {
  bool aggregate; /* or a window function */
  bool deterministic;
  bool direct_only;
  bool innocuous;
  bool built_in;  /* SQLite's own */
  bool overrides; /* the application's, in place of SQLite's own */
} mv_function;

/* Results live as long as the catalog. NULL with a good status means that there is none. */
typedef struct mv_catalog {
  /* A NULL schema searches as SQLite does: temp, main, then the attached ones. */
  const mv_table *(*table)(struct mv_catalog *self, const char *schema, const char *name,
                           mv_status *status);
  const mv_function *(*function)(struct mv_catalog *self, const char *name, int argument_count,
                                 mv_status *status);
  /* The value of PRAGMA trusted_schema. */
  bool (*trusts_schema)(struct mv_catalog *self);
} mv_catalog;

/* A name in a definition, and what ALTER TABLE has made of it since. */
typedef struct mv_rename {
  const char *written, *current;
} mv_rename;

typedef struct mv_renames {
  mv_rename table; /* NULLs if nothing is known */
  const mv_rename *columns;
  int column_count;
} mv_renames;

#endif
