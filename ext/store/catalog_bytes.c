/* A table's description as bytes.
 *
 *   table  = text(name) text(sql) byte(without_rowid) place(rowid_column) maybe(rowid_name)
 *            varint count * column, varint count * index
 *   column = text(name) text(type) byte(affinity) text(collation) maybe(default) byte(not_null)
 *            maybe(generated)
 *   index  = text(name) byte(unique) byte(primary) byte(droppable) maybe(where) varint count * term
 *   term   = place(column) text(collation) maybe(expression)
 *   text   = sized;   maybe = 0 | 1 text;   place = varint of a column's number plus one */
#include "store/catalog.h"

static void put_string(mv_buffer *buffer, const char *text) {
  mv_put_sized(buffer, (mv_bytes){(const uint8_t *)text, strlen(text)});
}

static void put_maybe(mv_buffer *buffer, const char *text) {
  mv_put_byte(buffer, text != nullptr);
  if (text)
    put_string(buffer, text);
}

static void put_place(mv_buffer *buffer, int column) {
  mv_put_varint(buffer, (uint64_t)column + 1);
}

static void put_index(mv_buffer *buffer, const mv_index *index) {
  put_string(buffer, index->name);
  mv_put_byte(buffer, index->unique);
  mv_put_byte(buffer, index->primary);
  mv_put_byte(buffer, index->droppable);
  put_maybe(buffer, index->where_sql);
  mv_put_varint(buffer, (uint64_t)index->term_count);
  for (int i = 0; i < index->term_count; i++) {
    put_place(buffer, index->terms[i].column);
    put_string(buffer, index->terms[i].collation);
    put_maybe(buffer, index->terms[i].expression);
  }
}

void mv_put_table(mv_buffer *buffer, const mv_table *table) {
  put_string(buffer, table->name);
  put_string(buffer, table->sql);
  mv_put_byte(buffer, table->without_rowid);
  put_place(buffer, table->rowid_column);
  put_maybe(buffer, table->rowid_name);
  mv_put_varint(buffer, (uint64_t)table->column_count);
  for (int i = 0; i < table->column_count; i++) {
    const mv_column *column = &table->columns[i];
    put_string(buffer, column->name);
    put_string(buffer, column->declared_type);
    mv_put_byte(buffer, (uint8_t)column->affinity);
    put_string(buffer, column->collation);
    put_maybe(buffer, column->default_sql);
    mv_put_byte(buffer, column->not_null);
    put_maybe(buffer, column->generated_sql);
  }
  mv_put_varint(buffer, (uint64_t)table->index_count);
  for (int i = 0; i < table->index_count; i++)
    put_index(buffer, &table->indexes[i]);
}

typedef struct decoder {
  mv_reader *reader;
  mv_arena *arena;
  mv_status *status;
} decoder;

static int get_at_most(decoder *self, size_t limit) {
  uint64_t number = mv_get_varint(self->reader);
  if (number <= limit && number <= INT32_MAX)
    return (int)number;
  self->reader->failed = true;
  return 0;
}

/* Each item takes at least a byte, which bounds what damaged input can allocate. */
static int get_count(decoder *self) {
  return get_at_most(self, self->reader->failed ? 0 : self->reader->left);
}

static const char *get_string(decoder *self) {
  mv_bytes text = mv_get_sized(self->reader);
  return mv_arena_copy(self->arena, text.data, text.size, self->status);
}

static const char *get_maybe(decoder *self) {
  return mv_get_byte(self->reader) ? get_string(self) : nullptr;
}

static void get_column(decoder *self, mv_column *column) {
  column->name = get_string(self);
  column->declared_type = get_string(self);
  column->affinity = (mv_affinity)get_at_most(self, MV_AFFINITY_REAL);
  column->collation = get_string(self);
  column->default_sql = get_maybe(self);
  column->not_null = mv_get_byte(self->reader);
  column->generated_sql = get_maybe(self);
}

static void get_index(decoder *self, mv_index *index, int column_count) {
  index->name = get_string(self);
  index->unique = mv_get_byte(self->reader);
  index->primary = mv_get_byte(self->reader);
  index->droppable = mv_get_byte(self->reader);
  index->where_sql = get_maybe(self);
  index->term_count = get_count(self);
  mv_index_term *terms = MV_NEW(self->arena, mv_index_term, index->term_count, self->status);
  for (int i = 0; terms && i < index->term_count; i++) {
    terms[i].column = get_at_most(self, (size_t)column_count) - 1;
    terms[i].collation = get_string(self);
    terms[i].expression = get_maybe(self);
    self->reader->failed |= terms[i].column < 0 && !terms[i].expression;
  }
  index->terms = terms;
}

const mv_table *mv_get_table(mv_reader *reader, const char *schema, mv_arena *arena,
                             mv_status *status) {
  decoder self = {reader, arena, status};
  mv_table *table = MV_NEW(arena, mv_table, 1, status);
  if (!table)
    return nullptr;
  table->schema = mv_arena_copy(arena, schema, strlen(schema), status);
  table->name = get_string(&self);
  table->sql = get_string(&self);
  table->without_rowid = mv_get_byte(reader);
  table->rowid_column = get_at_most(&self, INT32_MAX) - 1;
  table->rowid_name = get_maybe(&self);

  table->column_count = get_count(&self);
  reader->failed |= table->rowid_column >= table->column_count;
  mv_column *columns = MV_NEW(arena, mv_column, table->column_count, status);
  for (int i = 0; columns && i < table->column_count; i++)
    get_column(&self, &columns[i]);
  table->columns = columns;

  table->index_count = get_count(&self);
  mv_index *indexes = MV_NEW(arena, mv_index, table->index_count, status);
  for (int i = 0; indexes && i < table->index_count; i++)
    get_index(&self, &indexes[i], table->column_count);
  table->indexes = indexes;
  return mv_ok(status) && mv_reader_check(reader, status) ? table : nullptr;
}
