/* Any text as options. What parses must print as text that parses to the same. */
#include "view/options.h"

#include <assert.h>

static const char *reprint(const char *text, mv_options_place place, mv_arena *arena,
                           mv_status *status) {
  mv_options options = mv_options_default();
  if (!mv_options_parse(&options, text, place, arena, status))
    return nullptr;
  mv_buffer out = {};
  mv_put_options(&out, &options, place);
  return mv_buffer_finish(&out, arena, status);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  mv_arena arena = {};
  mv_status status = {};
  mv_options_place place = (mv_options_place)(size % 3);
  const char *once = reprint(mv_arena_copy(&arena, data, size, &status), place, &arena, &status);
  if (once) {
    const char *twice = reprint(once, place, &arena, &status);
    assert(twice && strcmp(once, twice) == 0);
  } else {
    assert(status.code == SQLITE_ERROR && status.message);
  }
  mv_status_clear(&status);
  mv_arena_free(&arena);
  return 0;
}
