#include "engine/key_range.h"

#include <math.h>

void mv_put_key(mv_buffer *sql, const mv_view *view) {
  mv_put_format(sql, MV_BASE_ALIAS ".\"%w\"%s", view->capture.key,
                view->capture.key_is_rowid ? "" : " COLLATE BINARY");
}

static void put_from(mv_buffer *sql, const mv_view *view, const char *hint) {
  mv_put_format(sql, " FROM \"%w\".\"%w\" AS " MV_BASE_ALIAS " %s WHERE ", view->schema,
                view->definition->base->name, hint);
}

void mv_put_from_range(mv_buffer *sql, const mv_view *view, const mv_range *range) {
  put_from(sql, view, range ? view->capture.scan_hint : "");
  if (!range) {
    mv_put_text(sql, "1");
    return;
  }
  /* No value but NULL sorts below minus infinity. No value sorts above all others, unless the key
   * is a rowid; then one statement serves every range. */
  bool rowid = view->capture.key_is_rowid;
  mv_put_key(sql, view);
  mv_put_text(sql, rowid || range->after.type != MV_NULL ? " > ?1" : " >= ?1");
  if (rowid || range->last.type != MV_NULL) {
    mv_put_text(sql, " AND ");
    mv_put_key(sql, view);
    mv_put_text(sql, " <= ?2");
  }
}

void mv_put_from_keyless(mv_buffer *sql, const mv_view *view) {
  put_from(sql, view, view->capture.scan_hint);
  mv_put_key(sql, view);
  mv_put_text(sql, " IS NULL");
}

/* TEXT affinity would turn minus infinity into text. */
static mv_value lowest_key(const mv_view *view) {
  const mv_table *base = view->definition->base;
  for (int i = 0; !view->capture.key_is_rowid && i < base->column_count; i++) {
    if (sqlite3_stricmp(base->columns[i].name, view->capture.key) == 0 &&
        base->columns[i].affinity == MV_AFFINITY_TEXT)
      return mv_string("");
  }
  return mv_real(-INFINITY);
}

void mv_bind_range(mv_statement *statement, const mv_view *view, const mv_range *range) {
  if (!range)
    return;
  mv_bind_key(view->connection->database, statement, 1,
              range->after.type != MV_NULL ? range->after : lowest_key(view));
  mv_bind_key(view->connection->database, statement, 2,
              range->last.type != MV_NULL ? range->last : mv_integer(INT64_MAX));
}

/* Releases the text. */
static mv_statement prepare(const mv_view *view, mv_buffer *sql, mv_status *status) {
  mv_statement statement =
      mv_prepare_text(view->connection->database, status, mv_buffer_text(sql, status));
  mv_buffer_free(sql);
  return statement;
}

/* "SELECT before key after FROM range [ORDER BY key order]", bound to the range. */
static mv_statement select_in_range(const mv_view *view, const mv_range *range, const char *before,
                                    const char *after, const char *order, mv_status *status) {
  mv_buffer sql = {};
  mv_put_format(&sql, "SELECT %s", before);
  mv_put_key(&sql, view);
  mv_put_text(&sql, after);
  mv_put_from_range(&sql, view, range);
  if (order) {
    mv_put_text(&sql, " ORDER BY ");
    mv_put_key(&sql, view);
    mv_put_text(&sql, order);
  }
  mv_statement statement = prepare(view, &sql, status);
  mv_bind_range(&statement, view, range);
  return statement;
}

mv_cut mv_cut_range(const mv_view *view, mv_range range, int64_t rows, mv_arena *arena,
                    mv_status *status) {
  mv_cut cut = {};
  mv_statement select = select_in_range(view, &range, "", "", " LIMIT 1 OFFSET ?3", status);
  mv_bind(&select, 3, mv_integer(rows - 1));
  if (mv_step(&select))
    cut = (mv_cut){range.last = mv_column_key(view->connection->database, &select, 0, arena), rows,
                   true};
  if (!mv_finish(&select) || (cut.rows && view->capture.key_is_rowid))
    return cut;
  select = select_in_range(view, &range, "max(", "), count(*)", nullptr, status);
  if (mv_step(&select))
    cut = (mv_cut){mv_column_key(view->connection->database, &select, 0, arena),
                   mv_column_integer(&select, 1), cut.full};
  return mv_finish(&select) ? cut : (mv_cut){};
}

int64_t mv_count_rows(const mv_view *view, const mv_range *range, mv_status *status) {
  mv_buffer sql = {};
  mv_put_text(&sql, "SELECT count(*)");
  mv_put_from_range(&sql, view, range);
  mv_statement count = prepare(view, &sql, status);
  mv_bind_range(&count, view, range);
  int64_t rows = mv_step(&count) ? mv_column_integer(&count, 0) : 0;
  mv_finish(&count);
  return rows;
}

mv_value mv_last_key(const mv_view *view, mv_arena *arena, mv_status *status) {
  mv_statement select = select_in_range(view, &(mv_range){}, "", "", " DESC LIMIT 1", status);
  mv_value key = mv_step(&select) ? mv_column_key(view->connection->database, &select, 0, arena)
                                  : (mv_value){};
  mv_finish(&select);
  return key;
}

static const char *time_sql(const mv_view *view) {
  return view->definition->inputs.items[view->definition->time_input].sql;
}

mv_time mv_time_of_last_row(const mv_view *view, mv_status *status) {
  mv_arena arena = {};
  const char *column = mv_arena_printf(&arena, status, ", %s", time_sql(view));
  mv_statement select =
      select_in_range(view, &(mv_range){}, "", column ? column : "", " DESC LIMIT 1", status);
  mv_value time = mv_step(&select) ? mv_column_value(&select, 1) : (mv_value){};
  mv_time result = mv_time_read(&time, view->unit);
  mv_finish(&select);
  mv_arena_free(&arena);
  return result;
}

static void put_table_order(mv_buffer *sql, const mv_table *base) {
  if (base->rowid_name)
    mv_put_format(sql, " ORDER BY " MV_BASE_ALIAS ".\"%w\"", base->rowid_name);
  for (int i = 0; base->without_rowid && i < base->index_count; i++) {
    const mv_index *index = &base->indexes[i];
    if (index->primary)
      mv_put_format(sql, " ORDER BY " MV_BASE_ALIAS ".\"%w\" COLLATE \"%w\"",
                    base->columns[index->terms[0].column].name, index->terms[0].collation);
  }
}

mv_statement mv_prepare_times(const mv_view *view, mv_status *status) {
  mv_buffer sql = {};
  mv_put_format(&sql, "SELECT %s", time_sql(view));
  put_from(&sql, view, "NOT INDEXED");
  mv_put_format(&sql, "+%s IS NOT NULL", time_sql(view));
  put_table_order(&sql, view->definition->base);
  return prepare(view, &sql, status);
}
