#include "base/memory.h"

#include <stdarg.h>
#include <string.h>

struct mv_arena_chunk {
  struct mv_arena_chunk *previous;
  size_t size;
  uint64_t words[];
};

enum { FIRST_CHUNK = 4000, LARGEST_DOUBLED_CHUNK = 1 << 20 };

void *mv_allocate(size_t size, mv_status *status) {
  void *block = sqlite3_malloc64(size ? size : 1);
  if (!block) {
    mv_fail_memory(status);
    return nullptr;
  }
  return memset(block, 0, size);
}

bool mv_grow(void *items, size_t *capacity, size_t needed, size_t item_size, mv_status *status) {
  size_t grown = *capacity < 8 ? 16 : *capacity * 2;
  if (grown < needed)
    grown = needed;
  void *block;
  memcpy(&block, items, sizeof block);
  block = grown > SIZE_MAX / item_size ? nullptr : sqlite3_realloc64(block, grown * item_size);
  if (!block)
    return mv_fail_memory(status);
  memcpy(items, &block, sizeof block);
  *capacity = grown;
  return true;
}

static void *take(mv_arena *arena, size_t size, mv_status *status) {
  size = (size + 7) & ~(size_t)7;
  if (!arena->chunk || size > arena->chunk->size - arena->used) {
    size_t room = arena->chunk ? arena->chunk->size * 2 : FIRST_CHUNK;
    if (room > LARGEST_DOUBLED_CHUNK)
      room = LARGEST_DOUBLED_CHUNK;
    if (room < size)
      room = size;
    struct mv_arena_chunk *chunk = sqlite3_malloc64(sizeof *chunk + room);
    if (!chunk) {
      mv_fail_memory(status);
      return nullptr;
    }
    chunk->previous = arena->chunk;
    chunk->size = room;
    *arena = (mv_arena){chunk, 0};
  }
  void *block = (char *)arena->chunk->words + arena->used;
  arena->used += size;
  return block;
}

void *mv_arena_allocate(mv_arena *arena, size_t size, mv_status *status) {
  void *block = take(arena, size, status);
  return block ? memset(block, 0, size) : nullptr;
}

char *mv_arena_copy(mv_arena *arena, const void *bytes, size_t size, mv_status *status) {
  char *copy = take(arena, size + 1, status);
  if (!copy)
    return nullptr;
  if (size)
    memcpy(copy, bytes, size);
  copy[size] = 0;
  return copy;
}

char *mv_arena_printf(mv_arena *arena, mv_status *status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  if (!text) {
    mv_fail_memory(status);
    return nullptr;
  }
  char *copy = mv_arena_copy(arena, text, strlen(text), status);
  sqlite3_free(text);
  return copy;
}

bool mv_arena_grow(mv_arena *arena, void *items, size_t *capacity, size_t item_size,
                   mv_status *status) {
  size_t grown = *capacity ? *capacity * 2 : 4;
  void *block = take(arena, grown * item_size, status);
  if (!block)
    return false;
  void *old;
  memcpy(&old, items, sizeof old);
  if (old)
    memcpy(block, old, *capacity * item_size);
  memcpy(items, &block, sizeof block);
  *capacity = grown;
  return true;
}

void mv_arena_free(mv_arena *arena) {
  while (arena->chunk) {
    struct mv_arena_chunk *previous = arena->chunk->previous;
    sqlite3_free(arena->chunk);
    arena->chunk = previous;
  }
  arena->used = 0;
}
