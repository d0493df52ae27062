#include "support/syntax.h"

#include "sql/parse.h"
#include "sql/resolve.h"
#include "store/catalog.h"

mv_query *resolved_query(plain *self, const char *sql) {
  mv_status_clear(&self->status);
  mv_resolution resolution = {.catalog =
                                  mv_catalog_open(self->database, &self->arena, &self->status)};
  mv_query *query = resolution.catalog ? mv_parse(sql, &self->arena, &self->status) : nullptr;
  return query && mv_resolve(query, &resolution, &self->arena, &self->status) ? query : nullptr;
}

const mv_definition *analyzed_after(plain *self, const mv_renames *renames, const char *select,
                                    const char *options) {
  mv_status_clear(&self->status);
  mv_definition_source source = {.schema = "main",
                                 .select = select,
                                 .options = mv_options_default(),
                                 .renames = renames,
                                 .catalog =
                                     mv_catalog_open(self->database, &self->arena, &self->status)};
  if (!source.catalog ||
      !mv_options_parse(&source.options, options, MV_IN_DEFINITION, &self->arena, &self->status))
    return nullptr;
  return mv_definition_analyze(&source, &self->arena, &self->status);
}

const mv_definition *analyzed(plain *self, const char *select, const char *options) {
  return analyzed_after(self, nullptr, select, options);
}

const char *printed(plain *self, const mv_expr *expr) {
  mv_buffer out = {};
  mv_print(&(mv_printer){.out = &out}, expr);
  return mv_buffer_finish(&out, &self->arena, &self->status);
}

const char *repeated(plain *self, const char *before, int count, const char *piece,
                     const char *after) {
  mv_buffer out = {};
  mv_put_text(&out, before);
  for (int i = 0; i < count; i++)
    mv_put_format(&out, piece, i, i + 1);
  mv_put_text(&out, after);
  return mv_buffer_finish(&out, &self->arena, &self->status);
}

void assert_failed(plain *self, const char *fragment) {
  if (mv_ok(&self->status) || !strstr(mv_status_text(&self->status), fragment))
    fail_msg("expected \"%s\", got \"%s\"", fragment, mv_status_text(&self->status));
  mv_status_clear(&self->status);
}
