#include "export_formulas.h"

#include "cli.h"

#include <stdlib.h>
#include <string.h>

/* Where SQLite has no number it gives NULL. In both engines NaN equals NaN. */
#define OR_NULL(sql) "nullif(" sql ", CAST('NaN' AS DOUBLE))"

#define TOTAL_OF(integers, reals)                                                                  \
  OR_NULL("coalesce(CAST(sum(" integers ") AS DOUBLE), 0) + coalesce(sum(" reals "), 0)")
#define TOTAL TOTAL_OF("@__integer", "@__real")

/* SQLite adds the number that a text or a blob starts with, or else zero. */
#define LEADING_NUMBER                                                                             \
  "TRY_CAST(regexp_extract(coalesce(t, CAST(unhex(replace(b, 'text:', '')) AS STRING)),\n      "   \
  "'^ *([-+]?[0-9]*[.]?[0-9]*([eE][-+]?[0-9]+)?)', 1) AS DOUBLE)"
#define WIDE_INTEGER "CAST(i AS DECIMAL(38, 0))"
#define DISTINCT_TOTAL TOTAL_OF(WIDE_INTEGER, "coalesce(r, " LEADING_NUMBER ")")

#define SQUARES OR_NULL("sum(squares + n * (mean - overall) * (mean - overall))")
#define VAR_POP SQUARES " / sum(n)"
#define VAR_SAMP SQUARES " / nullif(sum(n) - 1, 0)"

/* The estimator of agg/hyperloglog.c. Past 4096 codes at most four in five registers are empty, so
 * the later terms of the series vanish. */
#define ESTIMATE                                                                                   \
  "floor(0.5 + 16384e0 * 16384 / (2 * ln(2) * (sum(power(0.5e0, v)) + 16384 * min(\n      "        \
  "z + power(z, 2) + 2 * power(z, 4) + 4 * power(z, 8) + 8 * power(z, 16) +\n      "               \
  "16 * power(z, 32) + 32 * power(z, 64) + 64 * power(z, 128)))))"

#define COUNT "CAST(coalesce(sum(@__count), 0) AS BIGINT)"

static const export_formula formulas[] = {
    {"rows", "count", .sql = COUNT},
    {"count", "count", .sql = COUNT},
    {"sum", "sum", .sql = "CASE WHEN sum(@__count) > 0 THEN " TOTAL " END",
     .whole = "sum(@__integer) FILTER (WHERE @__count > 0)"},
    {"sum", "total", .sql = TOTAL},
    {"sum", "avg", .sql = TOTAL " / nullif(sum(@__count), 0)"},
    {"moments", "var_pop", .sql = VAR_POP},
    {"moments", "var_samp", .sql = VAR_SAMP},
    {"moments", "stddev_pop", .sql = "sqrt(" VAR_POP ")"},
    {"moments", "stddev_samp", .sql = "sqrt(" VAR_SAMP ")"},
    {"distinct", "count", .sql = "count(*)", .empty = "0"},
    {"distinct", "sum", .sql = DISTINCT_TOTAL, .whole = "sum(" WIDE_INTEGER ")"},
    {"distinct", "total", .sql = DISTINCT_TOTAL, .empty = "CASE WHEN of_@.grp IS NULL THEN 0 END"},
    {"distinct", "avg", .sql = DISTINCT_TOTAL " / count(*)"},
    {"hyperloglog", "approx_count_distinct",
     .sql = "CASE WHEN count(code) <= 4096 AND NOT bool_or(dense) THEN count(code)\n"
            "      ELSE CAST(" ESTIMATE " AS BIGINT) END",
     .empty = "0"},
    {"ddsketch", "approx_percentile", .sql = "min(k) FILTER (WHERE reached >= CAST(? AS DOUBLE))"},
};

/* clang-format off */
static const char *const rows[][2] = {
    /* Means are taken from a common origin, so that a large one costs no digits. */
    {"moments",
     "SELECT *, sum(n * mean) OVER (PARTITION BY grp) / sum(n) OVER (PARTITION BY grp) AS overall\n"
     "    FROM (\n"
     "      SELECT grp, @__count AS n, @__squares AS squares,\n"
     "        @__origin - min(@__origin) OVER (PARTITION BY grp) + @__offset AS mean\n"
     "      FROM cells WHERE @__count > 0)"},
    {"distinct",
     "SELECT grp, {each}(@__integers) AS i, CAST(NULL AS DOUBLE) AS r,\n"
     "      CAST(NULL AS STRING) AS t, CAST(NULL AS STRING) AS b FROM cells\n"
     "    UNION SELECT grp, NULL, {each}(@__reals), NULL, NULL FROM cells\n"
     "    UNION SELECT grp, NULL, NULL, {each}(@__texts), NULL FROM cells\n"
     "    UNION SELECT grp, NULL, NULL, NULL, {each}(@__blobs) FROM cells"},
    {"hyperloglog",
     "SELECT grp, max(v) AS v, 1 - count(*) OVER (PARTITION BY grp) / 16384e0 AS z,\n"
     "      bool_or(dense) AS dense, CAST(NULL AS BIGINT) AS code\n"
     "    FROM (\n"
     "      SELECT grp, @__codes IS NULL AS dense, {pairs}@__registers{and}@__ranks{end}\n"
     "      FROM cells)\n"
     "    GROUP BY grp, k\n"
     "    UNION ALL SELECT DISTINCT grp, NULL, NULL, false, code\n"
     "    FROM (SELECT grp, {each}(@__codes) AS code FROM cells)"},
    {"ddsketch",
     "SELECT grp, k, CAST(sum(sum(v)) OVER (PARTITION BY grp ORDER BY k) AS DOUBLE) /\n"
     "      sum(sum(v)) OVER (PARTITION BY grp) AS reached\n"
     "    FROM (SELECT grp, {pairs}@__values{and}@__counts{end} FROM cells)\n"
     "    GROUP BY grp, k"},
};

static const char *const words[][1 + EXPORT_ENGINES] = {
    {"{each}",   "unnest",          "explode"},
    {"{pairs}",  "unnest(",         "inline(arrays_zip("},
    {"{and}",    ") AS k, unnest(", ", "},
    {"{end}",    ") AS v",          ")) AS (k, v)"},
    {"{tuple}",  "row",             "struct"},
    {"{min_by}", "arg_min_null",    "min_by"},
    {"{max_by}", "arg_max_null",    "max_by"},
    {"{fail}",   "error",           "raise_error"},
    {"{spaces}", ", ' '",           ""}, /* DuckDB's rtrim would take every kind of space */
};
/* clang-format on */

const export_formula *export_formula_of(const char *kind, const char *aggregate) {
  for (size_t i = 0; i < CLI_COUNT(formulas); i++) {
    if (strcmp(formulas[i].kind, kind) == 0 && strcmp(formulas[i].aggregate, aggregate) == 0)
      return &formulas[i];
  }
  return nullptr;
}

const char *export_rows_of(const char *kind) {
  for (size_t i = 0; i < CLI_COUNT(rows); i++) {
    if (strcmp(rows[i][0], kind) == 0)
      return rows[i][1];
  }
  return nullptr;
}

const char *export_word(const char *text, export_engine engine) {
  for (size_t i = 0; i < CLI_COUNT(words); i++) {
    if (strncmp(text, words[i][0], strlen(words[i][0])) == 0)
      return words[i][1 + engine];
  }
  abort();
}
