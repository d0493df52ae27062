#include "engine/rows.h"

static mv_value stored_at(mv_rows *rows, size_t row, int column) {
  return ((mv_stored_rows *)rows)->values.items[row * (size_t)rows->width + (size_t)column];
}

mv_stored_rows mv_stored_rows_of(int width, mv_arena *arena, mv_status *status) {
  return (mv_stored_rows){.rows = {0, width, stored_at, status}, .arena = arena};
}

/* Room for one more row, which counts once it is filled. */
static mv_value *next_row(mv_stored_rows *self) {
  size_t width = (size_t)self->rows.width;
  if (!mv_ok(self->rows.status) ||
      !MV_RESERVE(self->values, self->values.count + width, self->rows.status))
    return nullptr;
  self->values.count += width;
  self->rows.count++;
  return self->values.items + self->values.count - width;
}

void mv_rows_add(mv_stored_rows *self, const mv_value *values) {
  mv_value *row = next_row(self);
  for (int i = 0; row && i < self->rows.width; i++)
    row[i] = mv_value_keep(values[i], self->arena, self->rows.status);
}

void mv_rows_add_all(mv_stored_rows *self, mv_statement *statement) {
  for (mv_value *row; mv_step(statement) && (row = next_row(self));) {
    for (int i = 0; i < self->rows.width; i++)
      row[i] = mv_value_keep(mv_column_value(statement, i), self->arena, self->rows.status);
  }
}

void mv_bind_rows(mv_statement *statement, int parameter, mv_rows *rows) {
  if (mv_ok(statement->status))
    sqlite3_bind_pointer(statement->handle, parameter, rows, MV_ROWS_POINTER, nullptr);
}
