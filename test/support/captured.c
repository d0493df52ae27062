#include "support/captured.h"

#include "engine/trigger_expression.h"
#include "sql/token.h"
#include "store/catalog_table.h"

static const char *schema_of(const captured *self) {
  return self->schema ? self->schema : "main";
}

static const mv_table *find_table(captured *self, const char *name) {
  plain *on = self->on;
  return mv_table_describe(on->database, schema_of(self), name, &on->arena, &on->status);
}

mv_capture_request captured_request(captured *self) {
  plain *on = self->on;
  mv_renames known;
  mv_capture_renames(on->database, schema_of(self), self->view, &known, &on->arena, &on->status);
  const mv_table *table = find_table(self, self->table);
  if (!table)
    table = find_table(self, known.table.current);
  assert_non_null(table);

  mv_renames *names = MV_NEW(&on->arena, mv_renames, 1, &on->status);
  mv_rename *columns = MV_NEW(&on->arena, mv_rename, MV_COUNT(self->columns), &on->status);
  *names = (mv_renames){{self->table, table->name}, columns, 0};
  mv_capture_request request = {self->view, table, names, -1};
  for (size_t i = 0; i < MV_COUNT(self->columns) && self->columns[i]; i++) {
    mv_rename name = {self->columns[i], self->columns[i]};
    for (int j = 0; j < known.column_count && mv_place_named(table, name.current) < 0; j++)
      if (mv_same_name(known.columns[j].written, name.written))
        name.current = known.columns[j].current;
    if (mv_same_name(name.written, self->time))
      request.time_column = mv_place_named(table, name.current);
    columns[names->column_count++] = name;
  }
  assert_good(on);
  return request;
}

mv_shard_store captured_store(const captured *self) {
  return (mv_shard_store){self->on->database, schema_of(self), self->capture.id};
}

void captured_attach(captured *self, int shard_rows) {
  static int64_t unused_id;
  plain *on = self->on;
  mv_capture_request request = captured_request(self);
  mv_capture_attach(on->database, &request, shard_rows, true, ++unused_id, &self->capture,
                    &on->arena, &on->status);
  assert_good(on);
  mv_shard_store store = captured_store(self);
  mv_statement bounds = mv_prepare(
      on->database, &on->status,
      "SELECT key FROM (SELECT b.\"%w\" AS key, row_number() OVER (ORDER BY b.\"%w\" COLLATE "
      "BINARY) AS n FROM \"%w\".\"%w\" AS b %s) WHERE n %% %d = 0 AND key NOT NULL",
      self->capture.key, self->capture.key, store.schema, request.table->name,
      self->capture.scan_hint, shard_rows);
  mv_shards_truncate(&store, (mv_value){}, &on->status);
  for (mv_value after = {}; mv_step(&bounds);) {
    mv_value last = mv_value_keep(mv_column_value(&bounds, 0), &on->arena, &on->status);
    mv_shards_put(&store, after, last, &on->status);
    after = last;
  }
  mv_finish(&bounds);
  mv_marks_clear(&store, &on->status);
  assert_good(on);
}

const char *captured_problem(captured *self) {
  plain *on = self->on;
  mv_capture_request request = captured_request(self);
  const char *problem = mv_capture_inspect(on->database, &request, self->capture.id, &self->capture,
                                           &on->arena, &on->status);
  assert_good(on);
  return problem ? problem : "";
}

const char *captured_take_marks(captured *self) {
  plain *on = self->on;
  mv_shard_store store = captured_store(self);
  mv_key_list marks = {};
  mv_marks_read(&store, &marks, &on->arena, &on->status);
  mv_marks_clear(&store, &on->status);
  mv_buffer text = {};
  for (size_t i = 0; i < marks.count; i++) {
    mv_put_text(&text, i ? " " : "");
    mv_put_quoted(&text, &marks.items[i].least);
    mv_put_text(&text, "..");
    mv_put_quoted(&text, &marks.items[i].greatest);
  }
  const char *result = mv_buffer_finish(&text, &on->arena, &on->status);
  assert_good(on);
  return result;
}
