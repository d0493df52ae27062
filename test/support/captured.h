/* A fixture's table under change capture, with no view behind it. */
#ifndef TEST_SUPPORT_CAPTURED_H
#define TEST_SUPPORT_CAPTURED_H

#include "engine/capture.h"
#include "support/plain.h"

typedef struct captured {
  plain *on;
  const char *schema; /* NULL for main */
  int64_t view;
  const char *table;
  const char *columns[4]; /* those that the view reads, as written */
  const char *time;       /* one of them, or NULL */
  mv_capture capture;
} captured;

/* The request that the view would make now, after following renames. */
mv_capture_request captured_request(captured *self);

/* Attaches, and makes a shard of every `shard_rows` keys, with no marks. */
void captured_attach(captured *self, int shard_rows);

/* "" if the capture is sound. */
const char *captured_problem(captured *self);

mv_shard_store captured_store(const captured *self);

/* The marks as "2..5 9..9", which are then cleared. Lives in the fixture's arena. */
const char *captured_take_marks(captured *self);

#endif
