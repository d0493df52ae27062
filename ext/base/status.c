#include "base/status.h"

#include <stdarg.h>

bool mv_fail_code(mv_status *status, int code, const char *format, ...) {
  if (!mv_ok(status))
    return false;
  va_list arguments;
  va_start(arguments, format);
  status->message = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  status->code = status->message ? code : SQLITE_NOMEM;
  return false;
}

bool mv_fail_memory(mv_status *status) {
  if (mv_ok(status))
    status->code = SQLITE_NOMEM;
  return false;
}

void mv_status_prefix(mv_status *status, const char *subject) {
  if (!status->message)
    return;
  mv_status cause = *status;
  *status = (mv_status){};
  mv_fail_code(status, cause.code, "%s: %s", subject, cause.message);
  mv_status_clear(&cause);
}

void mv_status_move(mv_status *into, mv_status *from) {
  if (mv_ok(into)) {
    *into = *from;
    *from = (mv_status){};
  }
  mv_status_clear(from);
}

const char *mv_status_text(const mv_status *status) {
  return status->message ? status->message : sqlite3_errstr(status->code);
}

void mv_status_clear(mv_status *status) {
  sqlite3_free(status->message);
  *status = (mv_status){};
}
