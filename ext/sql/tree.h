/* The syntax tree of a SELECT. parse.h makes it, resolve.h fills in the fields marked "resolved",
 * and after that nothing changes it. It lives in an arena and borrows the source text.
 *
 *   statement -> select -> cores (one, or the arms of a compound) -> sources, results, clauses
 *
 * Parentheses leave no node, and spellings of one meaning give one kind: `x ISNULL` is IS with a
 * NULL on its right, and `x NOT IN (...)` is NOT over IN. */
#ifndef MV_SQL_TREE_H
#define MV_SQL_TREE_H

#include "sql/schema.h"
#include "sql/token.h"

/* With these, any recursion over a tree is safe on a small stack. Those that SQLite has too are
 * its defaults. */
enum {
  MV_MAX_SQL_BYTES = 1000000,
  MV_MAX_NESTING = 100, /* parentheses, calls, subqueries and SQL views inside each other */
  MV_MAX_HEIGHT = 1000, /* of an expression; `a OR b OR c` is three high */
  MV_MAX_RESULTS = 2000,
  MV_MAX_SOURCES = 64,
  MV_MAX_CTES = 500,
  MV_MAX_PARAMETER = 250000
};

typedef struct mv_expr mv_expr;
typedef struct mv_select mv_select;
typedef struct mv_core mv_core;
typedef struct mv_from mv_from;

typedef MV_LIST(mv_expr *) mv_exprs;
typedef MV_LIST(const char *) mv_name_list;

/* Where an expression's collation comes from. A comparison takes the stronger, or else the left. */
typedef enum mv_collation_origin {
  MV_COLLATION_DEFAULT, /* it has none, and BINARY is the last resort */
  MV_COLLATION_COLUMN,
  MV_COLLATION_EXPLICIT
} mv_collation_origin;

/* How values of an expression compare. */
typedef struct mv_typing {
  mv_affinity affinity;
  const char *collation; /* in upper case, never NULL */
  mv_collation_origin origin;
} mv_typing;

typedef enum mv_expr_kind {
  MV_EXPR_NULL,
  MV_EXPR_INTEGER,   /* text: the digits as written, without separators; never negative */
  MV_EXPR_REAL,      /* the same */
  MV_EXPR_STRING,    /* text: the value */
  MV_EXPR_BLOB,      /* text: x'..' */
  MV_EXPR_BOOLEAN,   /* resolved; number: 1 or 0. On the right of IS it makes a test of truth */
  MV_EXPR_PARAMETER, /* text: as written; number: as sqlite3_bind_*() counts */
  MV_EXPR_COLUMN, /* text: its name as written; number: 1 if it is a lone name in double quotes */

  /* One operand. */
  MV_EXPR_NEGATE,
  MV_EXPR_PLUS,
  MV_EXPR_BIT_NOT,
  MV_EXPR_NOT,
  MV_EXPR_COLLATE, /* text: the collation in upper case */
  MV_EXPR_CAST,    /* number: an mv_affinity */

  /* Two operands. */
  MV_EXPR_OR,
  MV_EXPR_AND,
  MV_EXPR_EQUAL,
  MV_EXPR_NOT_EQUAL,
  MV_EXPR_IS,
  MV_EXPR_IS_NOT,
  MV_EXPR_LESS,
  MV_EXPR_LESS_EQUAL,
  MV_EXPR_GREATER,
  MV_EXPR_GREATER_EQUAL,
  MV_EXPR_BIT_AND,
  MV_EXPR_BIT_OR,
  MV_EXPR_SHIFT_LEFT,
  MV_EXPR_SHIFT_RIGHT,
  MV_EXPR_ADD,
  MV_EXPR_SUBTRACT,
  MV_EXPR_MULTIPLY,
  MV_EXPR_DIVIDE,
  MV_EXPR_REMAINDER,
  MV_EXPR_CONCAT,

  /* text: the function in lower case; operands: its arguments, none for count(*). Operators that
   * call a function are calls too: `x LIKE y ESCAPE z` is like(y, x, z), `x -> y` is "->"(x, y),
   * and CURRENT_TIME is current_time(). */
  MV_EXPR_CALL,
  MV_EXPR_BETWEEN,   /* x, low, high */
  MV_EXPR_IN,        /* x, then the list */
  MV_EXPR_CASE,      /* [base,] when, then, when, then... [, else] */
  MV_EXPR_ROW,       /* two or more */
  MV_EXPR_IN_SELECT, /* x, and `select` */
  MV_EXPR_EXISTS,    /* `select` */
  MV_EXPR_SUBQUERY   /* `select` */
} mv_expr_kind;

typedef enum mv_nulls { MV_NULLS_DEFAULT, MV_NULLS_FIRST, MV_NULLS_LAST } mv_nulls;

typedef struct mv_order {
  mv_expr *expr;
  bool descending;
  mv_nulls nulls;
} mv_order;

typedef MV_LIST(mv_order) mv_orders;

typedef struct mv_frame_bound {
  mv_expr *offset;   /* or NULL */
  const char *words; /* what follows it: "PRECEDING", "CURRENT ROW"...; NULL if there is no bound */
} mv_frame_bound;

typedef struct mv_over {
  const char *name; /* that a WINDOW clause gives it, or NULL */
  const char *base; /* the window that it builds on, or NULL */
  bool bare;        /* OVER base, without parentheses */
  mv_exprs partition_by;
  mv_orders order_by;
  const char *frame; /* "ROWS", "RANGE", "GROUPS" or NULL */
  mv_frame_bound start, end;
  const char *exclude; /* the words after EXCLUDE, or NULL */
} mv_over;

/* Values of mv_expr.column that are no index. */
enum {
  MV_COLUMN_ROWID = -1, /* of a table without an INTEGER PRIMARY KEY, which would be used instead */
  MV_COLUMN_UNKNOWN = -2 /* of an opaque source */
};

struct mv_expr {
  mv_expr_kind kind;
  int number;
  const char *text;
  mv_span span; /* with the parentheses around it, if any */
  mv_exprs operands;
  int height;
  bool distinct;           /* CALL */
  bool infix;              /* CALL: written as an operator */
  bool has_base, has_else; /* CASE */
  bool quoted;             /* COLUMN: in any quotes. STRING: a "name" that resolves to nothing */

  /* Resolved: this was an alias or an ordinal, and is now a copy of that result's node, with the
   * same span and the same operands. */
  bool copied;

  const char *schema, *table; /* COLUMN: as written, or NULL */
  const mv_from *source;      /* COLUMN, resolved */
  int column;                 /* COLUMN, resolved: among the source's columns */

  mv_expr *filter;    /* CALL, or NULL */
  mv_over *window;    /* CALL, or NULL */
  mv_orders *ordered; /* CALL: ORDER BY among the arguments, or NULL */
  mv_select *select;
};

typedef struct mv_result {
  mv_expr *expr;     /* NULL for a star; resolving replaces each star by its columns */
  const char *table; /* of table.* */
  const char *alias; /* or NULL. A column from a star has its name here */
  const char *name;  /* resolved: what sqlite3_column_name() says if this is the outermost SELECT */
  mv_span span;      /* without the alias, and with any comment that follows, as in that name */
} mv_result;

typedef struct mv_cte {
  const char *name;
  mv_name_list columns; /* empty if they are not listed */
  mv_select *select;
  bool recursive; /* resolved: it reads itself */
} mv_cte;

typedef enum mv_source_kind {
  MV_SOURCE_TABLE,    /* `table`, which is ordinary or virtual. Before resolving, any name */
  MV_SOURCE_VIEW,     /* resolved: `table`, and `select` parsed from it for this source alone */
  MV_SOURCE_CTE,      /* resolved: `cte`, and its `select`, which all its readers share */
  MV_SOURCE_FUNCTION, /* resolved: a table-valued function that is not in the catalog */
  MV_SOURCE_SUBQUERY, /* `select` */
  MV_SOURCE_JOIN      /* a join in parentheses: `select` is SELECT * FROM it */
} mv_source_kind;

/* Commas and CROSS JOIN are inner joins, and so is the first source. */
typedef enum mv_join { MV_JOIN_INNER, MV_JOIN_LEFT, MV_JOIN_RIGHT, MV_JOIN_FULL } mv_join;

typedef struct mv_source_column {
  const char *name;
  mv_typing typing;
  bool hidden; /* from a star */
} mv_source_column;

struct mv_from {
  mv_source_kind kind;
  const char *schema, *name, *alias; /* as written, or NULL */
  mv_span span;                      /* from its name to its alias and INDEXED BY */
  mv_span name_span;                 /* [schema.]name */
  mv_exprs arguments;
  bool index_hint; /* INDEXED BY or NOT INDEXED */
  mv_select *select;

  mv_join join; /* to the sources before it */
  bool natural;
  mv_name_list shared; /* the columns of USING; resolved: those of NATURAL too */
  mv_expr *on;         /* or NULL; resolved: with USING or NATURAL, `left.x = right.x AND ...` */

  /* Resolved. */
  const mv_core *core; /* whose FROM holds it */
  int index;           /* in that FROM */
  const mv_table *table;
  const mv_cte *cte;
  MV_LIST(mv_source_column) columns; /* in the order of the table's, or of the select's results */
  bool opaque;                       /* it may have more: a virtual table, or a star over one */
};

/* SELECT ... up to WINDOW, or VALUES. */
struct mv_core {
  mv_span span;
  mv_select *select; /* that it is part of */
  bool distinct;
  MV_LIST(mv_result) results; /* of VALUES, the first row */
  bool values;
  mv_exprs more_values; /* the other rows, end to end */
  MV_LIST(mv_from *) sources;
  mv_expr *where;
  mv_exprs group_by;
  mv_expr *having;
  MV_LIST(mv_over *) windows;
  bool has_star;
  bool opaque; /* resolved: a star stands for more columns than `results` has */
};

struct mv_select {
  mv_span span; /* from WITH to LIMIT, without parentheses */
  mv_span body; /* the same without the WITH clause */
  MV_LIST(mv_cte *) ctes;
  MV_LIST(mv_core *) cores;
  mv_orders order_by; /* of a compound, never resolved: each term can only repeat a result */
  mv_expr *limit, *offset;
  bool bare_table; /* made for `x IN name`; the spans are those of the name */

  /* Resolved. */
  bool correlated;     /* it, or a select in it, reads a column or alias of a select around it */
  const mv_from *view; /* the SQL view whose text it is in, or NULL for the statement's own */
};

typedef struct mv_query {
  mv_select *select;
  const char *tail;    /* what follows the semicolon, or the end of the text */
  mv_exprs parameters; /* every use, in the order of the text */
  int parameter_count; /* the greatest number */

  /* Resolved: every select, those of SQL views too, each after all that it holds or reads. */
  MV_LIST(mv_select *) selects;
} mv_query;

static inline mv_expr *mv_operand(const mv_expr *expr, size_t index) {
  return expr->operands.items[index];
}

/* NULL for a compound. */
static inline mv_core *mv_only_core(const mv_select *select) {
  return select->cores.count == 1 ? select->cores.items[0] : nullptr;
}

/* What qualifies its columns, or NULL. */
static inline const char *mv_source_label(const mv_from *source) {
  return source->alias ? source->alias : source->name;
}

#endif
