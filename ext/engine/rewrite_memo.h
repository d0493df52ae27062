/* The latest rewrites, for programs that prepare one text again and again. They are forgotten at
 * any change of a schema or of the data, since either may change the choice of view. */
#ifndef MV_ENGINE_REWRITE_MEMO_H
#define MV_ENGINE_REWRITE_MEMO_H

#include "base/dictionary.h"

typedef MV_LIST(const struct mv_view *) mv_view_list;

typedef struct mv_remembered {
  const char *rewritten;
  mv_view_list views;
} mv_remembered;

/* All zeros is empty. */
typedef struct mv_rewrite_memo {
  uint64_t situation;
  mv_dictionary texts;
  MV_LIST(mv_remembered) rewrites;
  mv_arena arena;
} mv_rewrite_memo;

/* A copy in the arena; all zeros if the text is not there. `situation` is a hash of all that a
 * rewrite depends on. */
mv_remembered mv_memo_find(mv_rewrite_memo *memo, uint64_t situation, const char *sql,
                           mv_arena *arena, mv_status *status);

/* For a text that was just not found. Without memory, it forgets everything. */
void mv_memo_add(mv_rewrite_memo *memo, uint64_t situation, const char *sql, mv_remembered rewrite);

void mv_memo_clear(mv_rewrite_memo *memo);

#endif
