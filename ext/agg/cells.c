#include "agg/cells.h"

void mv_encode_cells(const mv_agg_context *context, void *states, const uint32_t *order,
                     size_t count, mv_buffer *out) {
  const mv_partial_kind *kind = context->kind;
  int64_t *ends = mv_allocate(count * sizeof *ends, context->status);
  mv_buffer content = {};
  for (size_t i = 0; i < count && mv_ok(context->status); i++) {
    kind->encode_cell(context, (char *)states + order[i] * kind->size, &content);
    ends[i] = (int64_t)content.size;
  }
  if (mv_buffer_check(&content, context->status)) {
    mv_put_integers(out, ends, count);
    mv_put_sized(out, mv_buffer_bytes(&content));
    mv_buffer_check(out, context->status);
  }
  mv_buffer_free(&content);
  sqlite3_free(ends);
}

void mv_decode_cells(const mv_agg_context *context, mv_bytes column, size_t count,
                     const mv_gather *gather, void *states) {
  const mv_partial_kind *kind = context->kind;
  mv_reader reader = mv_reader_of(column);
  const mv_integers ends = mv_get_integers(&reader, count);
  const mv_bytes content = mv_get_sized(&reader);
  if (!mv_reader_check(&reader, context->status))
    return;
  for (size_t i = 0; i < gather->count && mv_ok(context->status); i++) {
    uint32_t from = gather->from[i];
    uint64_t start = from ? (uint64_t)mv_integer_at(&ends, from - 1) : 0;
    uint64_t end = (uint64_t)mv_integer_at(&ends, from);
    if (start > end || end > content.size) {
      mv_fail_damaged(context->status);
    } else if (start < end) {
      mv_reader cell = mv_reader_of((mv_bytes){content.data + start, (size_t)(end - start)});
      kind->decode_cell(context, &cell, (char *)states + gather->into[i] * kind->size);
      cell.failed |= cell.left > 0;
      mv_reader_check(&cell, context->status);
    }
  }
}
