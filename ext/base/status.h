/* A carried status. The first failure sticks, so a run of calls needs one check at its end.
 * Whoever declares a status ends it with mv_status_clear(). */
#ifndef MV_BASE_STATUS_H
#define MV_BASE_STATUS_H

#include "base/sqlite.h"

typedef struct mv_status {
  int code;      /* SQLITE_OK, or the first failure */
  char *message; /* the cause and the way out, without the "mview: view: " prefix; may be NULL */
} mv_status;

static inline bool mv_ok(const mv_status *status) {
  return status->code == SQLITE_OK;
}

/* Records a failure unless there is one already. The format is sqlite3_mprintf's. Returns false. */
bool mv_fail_code(mv_status *status, int code, const char *format, ...);
bool mv_fail_memory(mv_status *status);

#define mv_fail(status, ...) mv_fail_code(status, SQLITE_ERROR, __VA_ARGS__)

/* Stored bytes that do not follow the format. */
#define MV_DAMAGED SQLITE_CORRUPT_VTAB
#define mv_fail_damaged(status) mv_fail_code(status, MV_DAMAGED, "stored partials are damaged")

/* Puts "subject: " before the message of a failure. */
void mv_status_prefix(mv_status *status, const char *subject);

/* Hands the failure of `from`, if any, to `into`, and clears `from`. */
void mv_status_move(mv_status *into, mv_status *from);

/* The message, or SQLite's text for the code. */
const char *mv_status_text(const mv_status *status);

void mv_status_clear(mv_status *status);

#endif
