#include "export_layout.h"

#include "text.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define VALUE "STRUCT(\"integer\" BIGINT, \"real\" DOUBLE, \"text\" VARCHAR, \"blob\" VARCHAR)"
#define LIST "nullif(%s, [])"

enum { MOST_FIELDS = 5 };

/* A member of a state. `reading` is a format for its path, and NULL for a value of any type. */
typedef struct field {
  const char *name, *reading;
} field;

typedef struct state_shape {
  const char *kinds[2];
  const char *json_type;
  field fields[MOST_FIELDS];
} state_shape;

static const state_shape shapes[] = {
    {{"rows", "count"}, "STRUCT(\"count\" BIGINT)", {{"count", "%s"}}},
    {{"sum"},
     "STRUCT(\"count\" BIGINT, \"integer\" DECIMAL(38, 0), \"real\" DOUBLE)",
     {{"count", "%s"}, {"integer", "%s"}, {"real", "%s"}}},
    {{"min", "max"}, "STRUCT(\"value\" " VALUE ")", {{"value", nullptr}}},
    {{"arg_min", "arg_max"},
     "STRUCT(\"by\" " VALUE ", \"value\" " VALUE ")",
     {{"by", nullptr}, {"value", nullptr}}},
    {{"moments"},
     "STRUCT(\"count\" BIGINT, origin DOUBLE, \"offset\" DOUBLE, squares DOUBLE)",
     {{"count", "%s"}, {"origin", "%s"}, {"offset", "%s"}, {"squares", "%s"}}},
    {{"distinct"},
     "STRUCT(integers BIGINT[], reals DOUBLE[], texts VARCHAR[], blobs VARCHAR[], "
     "whole_reals BOOLEAN)",
     {{"integers", LIST},
      {"reals", LIST},
      {"texts", LIST},
      {"blobs", LIST},
      {"whole_reals", "nullif(%s, false)"}}},
    {{"hyperloglog"},
     "STRUCT(registers INTEGER[], ranks INTEGER[], codes BIGINT[])",
     {{"registers", LIST}, {"ranks", LIST}, {"codes", LIST}}},
    {{"ddsketch"},
     "STRUCT(\"values\" DOUBLE[], counts BIGINT[])",
     {{"values", LIST}, {"counts", LIST}}},
};

static const state_shape registered_shape = {{}, "STRUCT(state VARCHAR)", {{"state", "unhex(%s)"}}};

static const field value_fields[] = {
    {"integer", "%s"}, {"real", "%s"}, {"text", "%s"}, {"blob", "unhex(%s)"}};

static const state_shape *shape_of(const char *kind) {
  for (const state_shape *shape = shapes; shape < shapes + CLI_COUNT(shapes); shape++) {
    for (size_t i = 0; i < CLI_COUNT(shape->kinds) && shape->kinds[i]; i++) {
      if (strcmp(shape->kinds[i], kind) == 0)
        return shape;
    }
  }
  return &registered_shape;
}

/* The recursion ends, because a value's fields are not values. */
static void add_columns(export_layout *layout, const char *stem, const char *parent,
                        const field *fields, size_t count) {
  for (const field *each = fields; each < fields + count && each->name; each++) {
    char *name = cli_allocated(sqlite3_mprintf("%s__%s", stem, each->name));
    char *path = cli_allocated(sqlite3_mprintf("%s['%s']", parent, each->name));
    if (each->reading) {
      layout->columns = cli_allocated(
          realloc(layout->columns, (layout->column_count + 1) * sizeof *layout->columns));
      layout->columns[layout->column_count++] = (export_column){
          .name = name, .reading = cli_allocated(sqlite3_mprintf(each->reading, path))};
    } else {
      add_columns(layout, name, path, value_fields, CLI_COUNT(value_fields));
      sqlite3_free(name);
    }
    sqlite3_free(path);
  }
}

static void plan_columns(export_layout *layout, export_item *item) {
  char *path = cli_allocated(sqlite3_mprintf("\"%w\"", item->name));
  if (export_has_role(item, "key")) {
    item->json_type = VALUE;
    add_columns(layout, item->name, path, value_fields, CLI_COUNT(value_fields));
  } else if (export_has_role(item, "partial")) {
    const state_shape *shape = shape_of(item->kind);
    item->json_type = shape->json_type;
    add_columns(layout, item->name, path, shape->fields, MOST_FIELDS);
  }
  sqlite3_free(path);
}

static void check_collation(cli_run *run, const char *view, const export_item *item) {
  static const char *const known[] = {"", "BINARY", "NOCASE", "RTRIM"};
  bool is_known = !item->json_type;
  for (size_t i = 0; i < CLI_COUNT(known); i++)
    is_known |= sqlite3_stricmp(item->detail, known[i]) == 0;
  if (!is_known)
    cli_fail(run, CLI_FAILED,
             "%s: other engines cannot compare %s under the collation %s; export a view that "
             "uses BINARY, NOCASE or RTRIM",
             view, item->source, item->detail);
}

static char *column_text(sqlite3_stmt *statement, int column) {
  return cli_allocated(sqlite3_mprintf("%s", sqlite3_column_text(statement, column)));
}

bool export_layout_read(cli_run *run, const char *view, export_layout *layout) {
  *layout = (export_layout){};
  sqlite3_str *text = sqlite3_str_new(nullptr);
  sqlite3_str_appendall(text, "mview export, format 1\n");
  sqlite3_stmt *statement = cli_prepare(run, "SELECT * FROM mview_partials_layout(%Q)", view);
  while (cli_step(run, statement)) {
    layout->items =
        cli_allocated(realloc(layout->items, (layout->item_count + 1) * sizeof *layout->items));
    export_item *item = &layout->items[layout->item_count++];
    *item = (export_item){.role = column_text(statement, 0),
                          .name = column_text(statement, 1),
                          .kind = column_text(statement, 2),
                          .source = column_text(statement, 3),
                          .detail = column_text(statement, 4)};
    plan_columns(layout, item);
    check_collation(run, view, item);
    sqlite3_str_appendf(text, "%s\t%s\t%s\t%s\t%s\n", item->role, item->name, item->kind,
                        item->source, item->detail);
  }
  sqlite3_finalize(statement);
  layout->definition = cli_text_finish(text);
  layout->fingerprint = cli_allocated(
      sqlite3_mprintf("%016llx", XXH3_64bits(layout->definition, strlen(layout->definition))));
  char *encoding = cli_select_text(run, "PRAGMA encoding");
  layout->utf16 = encoding && strcmp(encoding, "UTF-8") != 0;
  sqlite3_free(encoding);
  return cli_ok(run);
}

void export_layout_free(export_layout *layout) {
  for (size_t i = 0; i < layout->item_count; i++) {
    export_item *item = &layout->items[i];
    char *texts[] = {item->role, item->name, item->kind, item->source, item->detail};
    for (size_t j = 0; j < CLI_COUNT(texts); j++)
      sqlite3_free(texts[j]);
  }
  for (size_t i = 0; i < layout->column_count; i++) {
    sqlite3_free(layout->columns[i].name);
    sqlite3_free(layout->columns[i].reading);
  }
  free(layout->items);
  free(layout->columns);
  sqlite3_free(layout->definition);
  sqlite3_free(layout->fingerprint);
  *layout = (export_layout){};
}

bool export_has_role(const export_item *item, const char *role) {
  return strcmp(item->role, role) == 0;
}

const export_item *export_find_item(const export_layout *layout, const char *role,
                                    const char *name) {
  for (size_t i = 0; i < layout->item_count; i++) {
    if (export_has_role(&layout->items[i], role) && strcmp(layout->items[i].name, name) == 0)
      return &layout->items[i];
  }
  return nullptr;
}

export_column *export_find_column(const export_layout *layout, const char *name) {
  for (size_t i = 0; i < layout->column_count; i++) {
    if (strcmp(layout->columns[i].name, name) == 0)
      return &layout->columns[i];
  }
  return nullptr;
}
