#define _POSIX_C_SOURCE 200809L

#include "base/now.h"

#include <time.h>

/* Not the standard's timespec_get(), which mingw lacks. */
int64_t mv_microseconds_now(void) {
  struct timespec now = {};
  clock_gettime(CLOCK_REALTIME, &now);
  return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}
