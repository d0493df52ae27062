#include "export_merge.h"

#include "text.h"

#include <string.h>

enum { INTEGER = 1, REAL = 2, TEXT = 4, BLOB = 8, NUMBER = INTEGER | REAL };

typedef struct writer {
  export_layout *layout;
  export_engine engine;
  sqlite3_str *out;
} writer;

/* A value of any type, in the four columns whose names start with the stem. */
typedef struct value {
  char stem[128];
  unsigned types;
  const char *collation;
} value;

static const char *const type_names[] = {"integer", "real", "text", "blob"};

static void put_formula(const writer *self, const char *sql, const char *name,
                        const char *parameter) {
  for (; *sql; sql++) {
    if (*sql == '@' || *sql == '?') {
      sqlite3_str_appendall(self->out, *sql == '@' ? name : parameter);
    } else if (*sql == '{') {
      sqlite3_str_appendall(self->out, export_word(sql, self->engine));
      sql = strchr(sql, '}');
    } else {
      sqlite3_str_appendchar(self->out, 1, *sql);
    }
  }
}

static void put(const writer *self, const char *sql, const char *name) {
  put_formula(self, sql, name, "");
}

static export_column *column_of(const writer *self, const char *stem, const char *field) {
  char *name = cli_allocated(sqlite3_mprintf("%s__%s", stem, field));
  export_column *column = export_find_column(self->layout, name);
  sqlite3_free(name);
  return column;
}

/* Whether the column has values. If not, the query relies on that and has to check it. */
static bool is_present(export_column *column) {
  if (column && !column->present)
    column->assumed_empty = true;
  return column && column->present;
}

static value value_of(const writer *self, const export_item *item, const char *member) {
  value result = {.collation = item->detail};
  sqlite3_snprintf(sizeof result.stem, result.stem, "%s%s", item->name, member);
  for (size_t i = 0; i < CLI_COUNT(type_names); i++)
    result.types |= (unsigned)is_present(column_of(self, result.stem, type_names[i])) << i;
  if (!result.types) {
    result.types = INTEGER;
    column_of(self, result.stem, "integer")->assumed_empty = false;
  }
  return result;
}

static bool has_one_type(const value *each) {
  return !(each->types & (each->types - 1));
}

static void put_shown(const writer *self, const value *each) {
  if (has_one_type(each))
    sqlite3_str_appendf(self->out, "%s__%s", each->stem, type_names[__builtin_ctz(each->types)]);
  else if (each->types == NUMBER)
    put(self, "coalesce(CAST(@__integer AS DOUBLE), @__real)", each->stem);
  else
    put(self,
        "coalesce(CAST(@__integer AS STRING), CAST(@__real AS STRING), @__text, hex(@__blob))",
        each->stem);
}

static const char *folded_text(const value *each) {
  if (sqlite3_stricmp(each->collation, "NOCASE") == 0)
    return "translate(@__text, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')";
  return sqlite3_stricmp(each->collation, "RTRIM") == 0 ? "rtrim(@__text{spaces})" : "@__text";
}

/* Terms that order and group values as SQLite does: numbers, where 1 is 1.0, then text and blobs.
 * The integer tells apart those that round to one double. */
static void put_order(const writer *self, const value *each) {
  if (each->types == TEXT) {
    put(self, folded_text(each), each->stem);
  } else if (has_one_type(each)) {
    put_shown(self, each);
  } else {
    put(self,
        "@__blob IS NOT NULL, @__text IS NOT NULL,\n"
        "      coalesce(CAST(@__integer AS DOUBLE), @__real),\n"
        "      coalesce(@__integer, TRY_CAST(@__real AS BIGINT)), @__blob, ",
        each->stem);
    put(self, folded_text(each), each->stem);
  }
}

static bool is_extreme(const export_item *partial) {
  static const char *const kinds[] = {"min", "max", "arg_min", "arg_max"};
  for (size_t i = 0; i < CLI_COUNT(kinds); i++) {
    if (strcmp(partial->kind, kinds[i]) == 0)
      return true;
  }
  return false;
}

/* Ties on `by` are settled as in agg/extreme.h. */
static void put_extreme(const writer *self, const export_item *partial) {
  bool least = strstr(partial->kind, "min");
  bool has_by = strstr(partial->kind, "arg_");
  value shown = value_of(self, partial, "__value");
  value by = has_by ? value_of(self, partial, "__by") : shown;
  put(self, least ? "{min_by}(" : "{max_by}(", "");
  put_shown(self, &shown);
  put(self, ", {tuple}(", "");
  put_order(self, &by);
  if (has_by) {
    put(self, ",\n      ", "");
    put_shown(self, &shown);
    put(self, least ? " IS NULL, " : " IS NOT NULL, ", "");
    put_order(self, &shown);
  }
  put(self, "))\n      FILTER (WHERE ", "");
  put_shown(self, &by);
  put(self, " IS NOT NULL)", "");
}

static bool holds_only_integers(const writer *self, const export_item *partial) {
  static const char *const others[] = {"real", "reals", "texts", "blobs", "whole_reals"};
  for (size_t i = 0; i < CLI_COUNT(others); i++) {
    const export_column *column = column_of(self, partial->name, others[i]);
    if (column && column->present)
      return false;
  }
  for (size_t i = 0; i < CLI_COUNT(others); i++)
    is_present(column_of(self, partial->name, others[i]));
  return true;
}

/* NULL for a key and for the bucket. */
static const export_item *partial_of(const export_layout *layout, const export_item *result) {
  return export_find_item(layout, "partial", result->source);
}

static bool is_merged(const export_layout *layout, const export_item *item) {
  const export_item *partial = partial_of(layout, item);
  return export_has_role(item, "result") &&
         (!partial || is_extreme(partial) || export_formula_of(partial->kind, item->kind));
}

/* The partial whose subquery computes the result, or NULL if `merged` does. */
static const export_item *home_of(const export_layout *layout, const export_item *result) {
  const export_item *partial = partial_of(layout, result);
  return partial && export_rows_of(partial->kind) ? partial : nullptr;
}

static void put_result(const writer *self, const export_item *result) {
  const export_item *key = export_find_item(self->layout, "key", result->source);
  const export_item *partial = partial_of(self->layout, result);
  if (key) {
    value shown = value_of(self, key, "");
    put(self, "min(", "");
    put_shown(self, &shown);
    put(self, ")", "");
  } else if (!partial) {
    put(self, "min(bucket)", "");
  } else if (is_extreme(partial)) {
    put_extreme(self, partial);
  } else {
    const export_formula *formula = export_formula_of(partial->kind, result->kind);
    bool whole = formula->whole && holds_only_integers(self, partial);
    put_formula(self, whole ? formula->whole : formula->sql, partial->name, result->detail);
  }
}

static void put_results(const writer *self, const export_item *home) {
  for (size_t i = 0; i < self->layout->item_count; i++) {
    const export_item *item = &self->layout->items[i];
    if (!is_merged(self->layout, item) || home_of(self->layout, item) != home)
      continue;
    put(self, ",\n    ", "");
    put_result(self, item);
    sqlite3_str_appendf(self->out, " AS c%d", (int)i);
  }
}

/* NULL sorts first, as in SQLite. Returns whether the view has groups. */
static bool put_group(const writer *self) {
  bool grouped = export_find_item(self->layout, "view", "groups_by");
  put(self, grouped ? "{tuple}(bucket IS NOT NULL, bucket" : "{tuple}(", "");
  for (size_t i = 0; i < self->layout->item_count; i++) {
    if (!export_has_role(&self->layout->items[i], "key"))
      continue;
    value key = value_of(self, &self->layout->items[i], "");
    put(self, grouped ? ", " : "", "");
    put_shown(self, &key);
    put(self, " IS NOT NULL, ", "");
    put_order(self, &key);
    grouped = true;
  }
  put(self, grouped ? ")" : "0)", "");
  return grouped;
}

static bool has_subquery(const export_item *item) {
  return export_has_role(item, "partial") && export_rows_of(item->kind);
}

static void put_aggregations(const writer *self, bool grouped) {
  put(self, grouped ? "merged AS (\n  SELECT grp" : "merged AS (\n  SELECT {tuple}(0) AS grp", "");
  put_results(self, nullptr);
  /* Without groups, it takes an aggregate to give one row. */
  put(self, grouped ? "\n  FROM cells GROUP BY grp)" : ", count(*) AS n\n  FROM cells)", "");
  for (size_t i = 0; i < self->layout->item_count; i++) {
    const export_item *partial = &self->layout->items[i];
    if (!has_subquery(partial))
      continue;
    put(self, ",\nof_@ AS (\n  SELECT grp", partial->name);
    put_results(self, partial);
    put(self, "\n  FROM (\n    ", "");
    put(self, export_rows_of(partial->kind), partial->name);
    put(self, ")\n  GROUP BY grp)", "");
  }
}

/* Spark replaces ${name} anywhere in a statement, even in quotes. */
static void put_column_name(const writer *self, const char *name) {
  char quote = self->engine == EXPORT_SPARK ? '`' : '"';
  sqlite3_str_appendchar(self->out, 1, quote);
  for (const char *at = name; *at; at++) {
    sqlite3_str_appendchar(self->out, *at == quote ? 2 : 1, *at);
    if (self->engine == EXPORT_SPARK && at[0] == '$' && at[1] == '{')
      sqlite3_str_appendchar(self->out, 1, ' ');
  }
  sqlite3_str_appendall(self->out, *name ? "" : " ");
  sqlite3_str_appendchar(self->out, 1, quote);
}

static void put_select(const writer *self) {
  const export_layout *layout = self->layout;
  const char *gap = "\nSELECT ";
  for (size_t i = 0; i < layout->item_count; i++) {
    const export_item *item = &layout->items[i];
    if (!is_merged(layout, item))
      continue;
    const export_item *home = home_of(layout, item);
    const char *empty = home ? export_formula_of(home->kind, item->kind)->empty : nullptr;
    sqlite3_str_appendf(self->out, empty ? "%scoalesce(c%d, " : "%sc%d", gap, (int)i);
    if (empty) {
      put(self, empty, home->name);
      put(self, ")", "");
    }
    put(self, " AS ", "");
    put_column_name(self, item->name);
    gap = ",\n  ";
  }
  put(self, *gap == ',' ? "\nFROM merged" : "\nSELECT merged.grp FROM merged", "");
  for (size_t i = 0; i < layout->item_count; i++) {
    if (has_subquery(&layout->items[i]))
      put(self, "\nLEFT JOIN of_@ ON of_@.grp IS NOT DISTINCT FROM merged.grp",
          layout->items[i].name);
  }
  put(self, "\nORDER BY merged.grp\n", "");
}

static void put_guard(const writer *self) {
  put(self,
      "  WHERE CASE\n    WHEN definition <> '@'\n"
      "      THEN {fail}('mview: the folder mixes exports of different views')\n",
      self->layout->fingerprint);
  const char *gap = "    WHEN ";
  for (size_t i = 0; i < self->layout->column_count; i++) {
    if (!self->layout->columns[i].assumed_empty)
      continue;
    sqlite3_str_appendf(self->out, "%s%s IS NOT NULL", gap, self->layout->columns[i].name);
    gap = "\n      OR ";
  }
  if (*gap == '\n')
    put(self,
        "\n      THEN {fail}('mview: a source has types that this query was not written for. "
        "Any export into this folder writes it anew')\n",
        "");
  put(self, "    ELSE true END),\n", "");
}

char *export_left_out(const export_layout *layout) {
  sqlite3_str *text = sqlite3_str_new(nullptr);
  for (size_t i = 0; i < layout->item_count; i++) {
    const export_item *item = &layout->items[i];
    if (export_has_role(item, "later") ||
        (export_has_role(item, "result") && !is_merged(layout, item)))
      sqlite3_str_appendf(text, "%s%s", sqlite3_str_length(text) ? ", " : "", item->name);
  }
  char *line = cli_text_finish(text);
  /* It goes into a comment, which must end with its line and hold no variable of Spark's. */
  for (char *at = line; *at; at++) {
    if ((unsigned char)*at < ' ' || *at == '\\' || *at == '$')
      *at = ' ';
  }
  return line;
}

static void put_head(const writer *self) {
  static const char *const usage[EXPORT_ENGINES] = {
      "in this folder: duckdb -f _merge.duckdb.sql",
      "after spark.read.parquet(FOLDER).createOrReplaceTempView(\"partials\")"};
  sqlite3_str_appendf(self->out,
                      "-- Merges the partials of every source. mview export writes this file.\n"
                      "-- Run it %s\n",
                      usage[self->engine]);
  char *left_out = export_left_out(self->layout);
  if (*left_out)
    sqlite3_str_appendf(self->out, "-- Not applied here: %s\n", left_out);
  sqlite3_free(left_out);
  put(self, "WITH ", "");
  if (self->engine == EXPORT_DUCKDB)
    sqlite3_str_appendall(
        self->out, "partials AS (\n  SELECT * FROM read_parquet('source=*/day=*/*.parquet',\n"
                   "    hive_partitioning = true, hive_types = {source: VARCHAR, day: DATE})),\n");
}

char *export_merge_sql(export_layout *layout, export_engine engine) {
  /* The guard comes first, but depends on what the rest has assumed. */
  writer group = {layout, engine, sqlite3_str_new(nullptr)};
  writer body = {layout, engine, sqlite3_str_new(nullptr)};
  put_aggregations(&body, put_group(&group));
  put_select(&body);
  writer whole = {layout, engine, sqlite3_str_new(nullptr)};
  put_head(&whole);
  sqlite3_str_appendf(whole.out, "cells AS (\n  SELECT *, %z AS grp\n  FROM partials\n",
                      cli_text_finish(group.out));
  put_guard(&whole);
  sqlite3_str_appendf(whole.out, "%z", cli_text_finish(body.out));
  return cli_text_finish(whole.out);
}
