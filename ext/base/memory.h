/* Memory from SQLite's allocator: single blocks, growing arrays and arenas. Each function reports
 * a failed allocation in the status, and returns NULL or false. */
#ifndef MV_BASE_MEMORY_H
#define MV_BASE_MEMORY_H

#include "base/status.h"

/* Zeroed. Release with sqlite3_free(). */
void *mv_allocate(size_t size, mv_status *status);

/* A growing array. All zeros is empty; release with sqlite3_free(list.items). */
#define MV_LIST(type)                                                                              \
  struct {                                                                                         \
    type *items; /* NOLINT(bugprone-macro-parentheses) */                                          \
    size_t count, capacity;                                                                        \
  }

/* Makes room for `needed` items in the array whose pointer is at `items`. New room is not zeroed.
 */
bool mv_grow(void *items, size_t *capacity, size_t needed, size_t item_size, mv_status *status);

#define MV_RESERVE(list, needed, status)                                                           \
  ((needed) <= (list).capacity ||                                                                  \
   mv_grow(&(list).items, &(list).capacity, needed, sizeof *(list).items, status))

#define MV_PUSH(list, item, status)                                                                \
  (MV_RESERVE(list, (list).count + 1, status) && ((list).items[(list).count++] = (item), true))

/* Memory that is released all at once. All zeros is empty. */
typedef struct mv_arena {
  struct mv_arena_chunk *chunk;
  size_t used; /* of the newest chunk */
} mv_arena;

/* Zeroed, and aligned to eight bytes. */
void *mv_arena_allocate(mv_arena *arena, size_t size, mv_status *status);

#define MV_NEW(arena, type, count, status)                                                         \
  ((type *)mv_arena_allocate(arena, sizeof(type) * (size_t)(count), status))

/* A copy with a NUL after it. */
char *mv_arena_copy(mv_arena *arena, const void *bytes, size_t size, mv_status *status);

/* The format is sqlite3_mprintf's. */
char *mv_arena_printf(mv_arena *arena, mv_status *status, const char *format, ...);

/* MV_PUSH for a list that lives in an arena. */
bool mv_arena_grow(mv_arena *arena, void *items, size_t *capacity, size_t item_size,
                   mv_status *status);

#define MV_ARENA_PUSH(arena, list, item, status)                                                   \
  (((list).count < (list).capacity ||                                                              \
    mv_arena_grow(arena, &(list).items, &(list).capacity, sizeof *(list).items, status)) &&        \
   ((list).items[(list).count++] = (item), true))

/* Releases everything, and leaves the arena empty. */
void mv_arena_free(mv_arena *arena);

#endif
