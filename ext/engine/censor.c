#include "engine/censor.h"

/* An aggregate belongs to the query whose column it names, which then gives one row although none
 * passes. Once NULL stands for the column, the aggregate is the subquery's and there is no row. */
static bool is_hidden(const mv_view *view, const char *table, const char *column,
                      mv_status *status) {
  mv_status probing = {};
  mv_statement probe = mv_prepare(view->connection->database, &probing,
                                  "SELECT (SELECT count(b.\"%w\")) FROM \"%w\".\"%w\" AS b WHERE 0",
                                  column, view->schema, table);
  bool hidden = !mv_step(&probe) && (mv_ok(&probing) || probing.code == SQLITE_AUTH);
  mv_discard(&probe);
  if (probing.code != SQLITE_AUTH && mv_failure_is_passing(&probing))
    mv_status_move(status, &probing);
  mv_status_clear(&probing);
  return hidden;
}

bool mv_view_is_censored(const mv_view *view, mv_status *status) {
  const mv_definition *definition = view->definition;
  bool hidden = false;
  if (definition->kind == MV_VIEW_SNAPSHOT) {
    for (size_t i = 0; i < definition->sources.count; i++) {
      const mv_table *table = definition->sources.items[i];
      for (int j = 0; j < table->column_count && !hidden && mv_ok(status); j++)
        hidden = is_hidden(view, table->name, table->columns[j].name, status);
    }
    return hidden;
  }
  const char *base = definition->base->name;
  for (int i = 0; i < definition->names.column_count && !hidden && mv_ok(status); i++)
    hidden = is_hidden(view, base, definition->names.columns[i].current, status);
  return hidden ||
         (view->capture.key && mv_ok(status) && is_hidden(view, base, view->capture.key, status));
}
