/* Any bytes as a column of any partial. What decodes must also merge, finalize and describe itself,
 * and must encode to bytes that decode.
 *
 *   input = byte(aggregate) byte(cells and collation) byte(padding) column
 *
 * The padding lengthens the column by repeating its last byte, so that short inputs reach the
 * decoders of pages and registers. */
#include "agg/aggregate.h"

#include <stdlib.h>

enum { MOST_CELLS = 4, TARGETS = 2 };

static mv_value read_as_one(const mv_number_reader *self, const mv_value *value,
                            mv_status *status) {
  return mv_integer(1);
}

static void use(const mv_aggregate *aggregate, const mv_agg_context *context, char *states) {
  const mv_partial_kind *kind = context->kind;
  mv_arena arena = {};
  mv_buffer bytes = {};
  mv_value row[] = {mv_real(0.5), mv_string("a")};
  kind->merge(context, states, states + kind->size);
  kind->step(context, states, row);
  mv_put_state(context, states, &bytes);
  mv_merge_state(context, mv_buffer_bytes(&bytes), states + kind->size);
  kind->describe(context, states, &bytes);
  if (!mv_ok(context->status))
    abort();
  mv_value result = aggregate->finalize(context, states + kind->size, row, &arena);
  mv_put_value(&bytes, &result);
  mv_buffer_free(&bytes);
  mv_arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const size_t paddings[] = {0, 600, 8192, 16384};
  const mv_aggregate *aggregate = size > 3 ? mv_aggregate_at(data[0] % 32) : nullptr;
  if (!aggregate)
    return 0;
  size_t count = 1 + data[1] % MOST_CELLS;
  size_t column_size = size - 3 + paddings[data[2] % MV_COUNT(paddings)];
  uint8_t *column = malloc(column_size + MV_PACKED_SLACK);
  memset(column, data[size - 1], column_size + MV_PACKED_SLACK);
  memcpy(column, data + 3, size - 3);

  mv_status status = {};
  const mv_partial_kind *kind = aggregate->partial;
  const mv_agg_context context = {kind, data[1] & 128 ? &mv_nocase : nullptr,
                                  &(mv_number_reader){read_as_one}, &status};
  char *states = calloc(TARGETS, kind->size);
  const mv_gather gather = {(uint32_t[]){0, 1, 2, 3}, (uint32_t[]){0, 1, 1, 0}, count};
  kind->decode(&context, (mv_bytes){column, column_size}, count, &gather, states);
  free(column);
  if (mv_ok(&status))
    use(aggregate, &context, states);
  for (size_t i = 0; i < TARGETS; i++)
    mv_release_state(kind, states + i * kind->size);
  free(states);
  mv_status_clear(&status);
  return 0;
}
