#include "api/view_table.h"

#include "base/hash.h"
#include "engine/answer.h"
#include "engine/schema.h"

typedef struct view_cursor {
  sqlite3_vtab_cursor base;
  mv_status status;
  mv_arena arena;
  mv_request request;
  mv_answer *answer;
  bool at_end;
  /* The inner loop of a join asks again and again for one window. From the second time on, the
   * query is without hints and is only rewound. */
  uint64_t window; /* a hash of the arguments */
  bool reusable;
  sqlite3_int64 changes; /* the connection's total when the query was opened */
} view_cursor;

static mv_view_table *table_of(const view_cursor *cursor) {
  return (mv_view_table *)cursor->base.pVtab;
}

int mv_view_cursor_open(sqlite3_vtab *, sqlite3_vtab_cursor **result) {
  mv_status status = {};
  *result = mv_allocate(sizeof(view_cursor), &status);
  return status.code;
}

int mv_view_cursor_close(sqlite3_vtab_cursor *base) {
  view_cursor *cursor = (view_cursor *)base;
  mv_answer_close(cursor->answer);
  mv_status_clear(&cursor->status);
  mv_arena_free(&cursor->arena);
  sqlite3_free(cursor);
  return SQLITE_OK;
}

/* SQLite keeps the columns that it was told of until it reloads the schema, which a connection does
 * not do for its own DROP TABLE and CREATE TABLE. Returns whether their types hold too. */
static bool check_columns(const mv_view_table *table, const mv_view *view, mv_status *status) {
  if (!view->definition ||
      (view->declaration && strcmp(view->declaration, table->declaration) == 0))
    return true;
  if (mv_output_names(view->definition) != table->names)
    mv_fail(status,
            "its columns have changed with its table's; open the database again to read it");
  return false;
}

static void open_answer(view_cursor *cursor, bool with_hints) {
  mv_view_table *table = table_of(cursor);
  mv_request request = cursor->request;
  mv_answer_close(cursor->answer);
  cursor->answer = nullptr;
  mv_view *view = mv_view_open(table->connection, table->schema, table->name, &cursor->status);
  if (!view)
    return;
  bool typed = check_columns(table, view, &cursor->status);
  request.hint_count = typed && with_hints ? request.hint_count : 0;
  cursor->changes = sqlite3_total_changes64(table->connection->handle);
  cursor->answer = mv_answer_open(view, &request, &cursor->status);
  bool whole = cursor->answer && mv_answer_can_rewind(cursor->answer);
  cursor->reusable = whole && typed && !request.hint_count;
}

int mv_view_cursor_filter(sqlite3_vtab_cursor *base, int flags, const char *plan, int,
                          sqlite3_value **argv) {
  view_cursor *cursor = (view_cursor *)base;
  mv_view_table *table = table_of(cursor);
  mv_request *request = &cursor->request;
  mv_arena_free(&cursor->arena);
  cursor->at_end = true;
  if (!mv_view_plan_read(table, flags, plan, argv, request, &cursor->arena, &cursor->status))
    return mv_view_table_report(table, &cursor->status);
  uint64_t window = 0;
  for (int i = 0; i < MV_WINDOW_ARGUMENTS; i++)
    window = mv_hash_value(window, &request->arguments[i]);
  bool again = cursor->answer && window == cursor->window &&
               cursor->changes == sqlite3_total_changes64(table->connection->handle);
  cursor->window = window;
  if (!again || !cursor->reusable)
    open_answer(cursor, !again);
  if (again && cursor->answer && cursor->reusable)
    mv_answer_rewind(cursor->answer, request->hints, request->hint_count);
  return mv_view_cursor_next(base);
}

int mv_view_cursor_next(sqlite3_vtab_cursor *base) {
  view_cursor *cursor = (view_cursor *)base;
  cursor->at_end = !cursor->answer || !mv_answer_next(cursor->answer);
  return mv_view_table_report(table_of(cursor), &cursor->status);
}

int mv_view_cursor_eof(sqlite3_vtab_cursor *cursor) {
  return ((const view_cursor *)cursor)->at_end;
}

int mv_view_cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
  view_cursor *cursor = (view_cursor *)base;
  mv_view_table *table = table_of(cursor);
  mv_value value = column < MV_WINDOW_ARGUMENTS
                       ? cursor->request.arguments[column]
                       : mv_answer_value(cursor->answer, column - table->first_output);
  mv_value_result(context, &value);
  return mv_view_table_report(table, &cursor->status);
}

/* A multi-index OR drops repeated rowids, so they must not start afresh in each xFilter. */
int mv_view_cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  view_cursor *cursor = (view_cursor *)base;
  *rowid = (sqlite3_int64)((cursor->window + mv_answer_row_identity(cursor->answer)) & INT64_MAX);
  return mv_view_table_report(table_of(cursor), &cursor->status);
}
