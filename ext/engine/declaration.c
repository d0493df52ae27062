#include "engine/declaration.h"

#include "sql/token.h"

#define BUCKET_COLUMN ", bucket BLOB HIDDEN"

bool mv_declaration_has_bucket(const char *declaration) {
  static const char start[] = MV_WINDOW_COLUMNS BUCKET_COLUMN;
  return strncmp(declaration, start, sizeof start - 1) == 0;
}

static void put_output(mv_buffer *text, const mv_output *output) {
  mv_put_format(text, ", \"%w\" %s", output->name, output->declared_type);
  if (!mv_same_name(output->typing.collation, "BINARY"))
    mv_put_format(text, " COLLATE \"%w\"", output->typing.collation);
}

const char *mv_declaration_of(mv_view *view, mv_status *status) {
  const mv_definition *definition = view->definition;
  mv_buffer text = {};
  mv_put_text(&text, MV_WINDOW_COLUMNS);
  if (definition->time_input >= 0 && !definition->own_grain.kind)
    mv_put_text(&text, BUCKET_COLUMN);
  for (size_t i = 0; i < definition->outputs.count; i++)
    put_output(&text, &definition->outputs.items[i]);
  mv_put_text(&text, ")");
  return mv_buffer_finish(&text, &view->arena, status);
}
