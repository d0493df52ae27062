#include "api/virtual_table.h"

int mv_virtual_connect(sqlite3 *db, const mv_virtual_table *table, mv_buffer *columns,
                       sqlite3_vtab **result) {
  mv_status status = {};
  const char *list = mv_buffer_text(columns, &status);
  char *sql = list ? sqlite3_mprintf("CREATE TABLE x(%s)", list) : nullptr;
  int code = sql ? sqlite3_declare_vtab(db, sql) : SQLITE_NOMEM;
  sqlite3_free(sql);
  mv_buffer_free(columns);
  mv_virtual_table *copy = code == SQLITE_OK ? mv_allocate(sizeof *copy, &status) : nullptr;
  if (!copy)
    return code == SQLITE_OK ? SQLITE_NOMEM : code;
  if (table->direct_only)
    sqlite3_vtab_config(db, SQLITE_VTAB_DIRECTONLY);
  *copy = *table;
  *result = &copy->base;
  return SQLITE_OK;
}

int mv_virtual_best_index(sqlite3_vtab *base, sqlite3_index_info *plan) {
  const mv_virtual_table *table = (const mv_virtual_table *)base;
  int wanted = 0, passed = 0;
  for (int argument = 0; argument < table->argument_count; argument++) {
    for (int i = 0; i < plan->nConstraint && !(plan->idxNum >> argument & 1); i++) {
      const struct sqlite3_index_constraint *constraint = &plan->aConstraint[i];
      if (constraint->iColumn != table->width + argument ||
          constraint->op != SQLITE_INDEX_CONSTRAINT_EQ)
        continue;
      wanted |= 1 << argument;
      if (constraint->usable) {
        plan->idxNum |= 1 << argument;
        plan->aConstraintUsage[i] = (struct sqlite3_index_constraint_usage){++passed, true};
      }
    }
  }
  plan->estimatedCost = table->cost;
  plan->estimatedRows = table->rows;
  return wanted == plan->idxNum ? SQLITE_OK : SQLITE_CONSTRAINT;
}

int mv_virtual_disconnect(sqlite3_vtab *base) {
  sqlite3_free(base);
  return SQLITE_OK;
}

int mv_virtual_open(sqlite3_vtab *base, sqlite3_vtab_cursor **result) {
  mv_status status = {};
  *result = mv_allocate(((const mv_virtual_table *)base)->cursor_size, &status);
  return status.code;
}

int mv_virtual_close(sqlite3_vtab_cursor *cursor) {
  if (mv_table_of_cursor(cursor)->clear)
    mv_table_of_cursor(cursor)->clear(cursor);
  sqlite3_free(cursor);
  return SQLITE_OK;
}

int mv_report(char **error, mv_status *status) {
  int code = status->code;
  if (code != SQLITE_OK && code != SQLITE_NOMEM) {
    const char *text = mv_status_text(status);
    sqlite3_free(*error);
    *error = sqlite3_mprintf("%s%s", strncmp(text, "mview: ", 7) == 0 ? "" : "mview: ", text);
  }
  mv_status_clear(status);
  return code;
}
