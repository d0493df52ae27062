#include "engine/rewrite_memo.h"

#include "base/value.h"

enum { MOST_BYTES = 1 << 16 };

static mv_remembered copy_of(const mv_remembered *rewrite, mv_arena *arena, mv_status *status) {
  mv_remembered copy = {
      .rewritten = mv_arena_copy(arena, rewrite->rewritten, strlen(rewrite->rewritten), status)};
  for (size_t i = 0; i < rewrite->views.count; i++)
    (void)MV_ARENA_PUSH(arena, copy.views, rewrite->views.items[i], status);
  return mv_ok(status) ? copy : (mv_remembered){};
}

mv_remembered mv_memo_find(mv_rewrite_memo *memo, uint64_t situation, const char *sql,
                           mv_arena *arena, mv_status *status) {
  const mv_value text = mv_string(sql);
  uint32_t number = memo->situation == situation
                        ? mv_dictionary_find(&memo->texts, mv_value_bytes(&text))
                        : MV_NONE;
  return number == MV_NONE ? (mv_remembered){}
                           : copy_of(&memo->rewrites.items[number], arena, status);
}

void mv_memo_add(mv_rewrite_memo *memo, uint64_t situation, const char *sql,
                 mv_remembered rewrite) {
  if (memo->situation != situation || memo->texts.bytes.size > MOST_BYTES)
    mv_memo_clear(memo);
  memo->situation = situation;
  mv_status status = {};
  const mv_value text = mv_string(sql);
  if (mv_dictionary_add(&memo->texts, mv_value_bytes(&text), &status) == memo->rewrites.count) {
    rewrite = copy_of(&rewrite, &memo->arena, &status);
    (void)MV_ARENA_PUSH(&memo->arena, memo->rewrites, rewrite, &status);
  }
  if (!mv_ok(&status))
    mv_memo_clear(memo);
  mv_status_clear(&status);
}

void mv_memo_clear(mv_rewrite_memo *memo) {
  mv_dictionary_free(&memo->texts);
  mv_arena_free(&memo->arena);
  *memo = (mv_rewrite_memo){};
}
