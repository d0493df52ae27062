#include "format/group_finder.h"

enum { ROWS_BEFORE_MEMO = 64, MEMO_SIZE = sizeof(mv_group_memo) << MV_MEMO_BITS };

void mv_group_finder_resume(mv_group_finder *self) {
  if (self->memo && self->clearings != self->table->clearings)
    memset(self->memo, 0, MEMO_SIZE);
  self->clearings = self->table->clearings;
}

void mv_group_finder_free(mv_group_finder *self) {
  sqlite3_free(self->memo);
  mv_buffer_free(&self->key);
}

uint32_t mv_look_up_group(mv_group_finder *self, const mv_value *row) {
  mv_cell_table *table = self->table;
  if (++self->rows == ROWS_BEFORE_MEMO && (table->key_count == 1 || table->key_count == 2))
    self->memo = mv_allocate(MEMO_SIZE, table->status);
  self->key.size = 0;
  for (int i = 0; i < table->key_count; i++)
    mv_put_value(&self->key, &row[self->places[i]]);
  if (!mv_buffer_check(&self->key, table->status))
    return MV_NONE;
  return mv_group_of(table, mv_buffer_bytes(&self->key));
}
