#include "advisor/workload.h"

#include "advisor/shape.h"
#include "sql/token.h"

static bool add_shaped(mv_workload *workload, const char *sql, mv_buffer *shape, int64_t count,
                       mv_status *status) {
  uint32_t index = mv_dictionary_add(&workload->shapes, mv_buffer_bytes(shape), status);
  if (index == MV_NONE)
    return false;
  if (index == MV_MAX_WORKLOAD_SHAPES)
    return mv_fail(status, "the workload has more than %d different aggregate queries; split it",
                   MV_MAX_WORKLOAD_SHAPES);
  if (index == workload->queries.count) {
    mv_workload_query query = {mv_arena_copy(workload->arena, sql, strlen(sql), status), count};
    return query.sql && MV_ARENA_PUSH(workload->arena, workload->queries, query, status);
  }
  mv_workload_query *query = &workload->queries.items[index];
  const char *text = mv_buffer_text(shape, status);
  query->count += count;
  if (text && strcmp(query->sql, sql) != 0 && strcmp(query->sql, text) != 0)
    query->sql = mv_arena_copy(workload->arena, text, shape->size, status);
  return mv_ok(status);
}

bool mv_workload_add(mv_workload *workload, const char *sql, int64_t count, mv_status *status) {
  mv_buffer shape = {};
  if (mv_ok(status) && mv_put_shape(&shape, sql, workload->registry))
    add_shaped(workload, sql, &shape, count, status);
  mv_buffer_check(&shape, status);
  mv_buffer_free(&shape);
  return mv_ok(status);
}

bool mv_workload_add_script(mv_workload *workload, const char *script, mv_status *status) {
  mv_buffer statement = {};
  for (mv_token token = mv_token_first(script); token.kind != MV_TOKEN_END && mv_ok(status);) {
    if (mv_token_is(token, ".")) {
      token = mv_token_first(token.text + strcspn(token.text, "\n"));
      continue;
    }
    const char *start = token.text, *end = start;
    for (; token.kind != MV_TOKEN_END && !mv_token_is(token, ";"); token = mv_token_next(token))
      end = token.text + token.size;
    statement.size = 0;
    mv_put(&statement, start, (size_t)(end - start));
    mv_workload_add(workload, mv_buffer_text(&statement, status), 1, status);
    token = mv_token_next(token);
  }
  mv_buffer_free(&statement);
  return mv_ok(status);
}

void mv_workload_free(mv_workload *workload) {
  mv_dictionary_free(&workload->shapes);
}
