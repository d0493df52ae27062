#include "support/allocator.h"

#include <sqlite3.h>

static sqlite3_mem_methods real;
static int64_t allowed = -1; /* negative if nothing is to fail */
static bool persistent, failed;

static bool fails_now(void) {
  if (allowed < 0 || allowed-- > 0)
    return false;
  allowed = persistent ? 0 : -1;
  failed = true;
  return true;
}

static void *allocate(int size) {
  return fails_now() ? nullptr : real.xMalloc(size);
}

static void *reallocate(void *block, int size) {
  return fails_now() ? nullptr : real.xRealloc(block, size);
}

void install_failing_allocator(void) {
  if (real.xMalloc)
    return;
  assert_int_equal(sqlite3_shutdown(), SQLITE_OK);
  assert_int_equal(sqlite3_config(SQLITE_CONFIG_GETMALLOC, &real), SQLITE_OK);
  sqlite3_mem_methods failing = real;
  failing.xMalloc = allocate;
  failing.xRealloc = reallocate;
  assert_int_equal(sqlite3_config(SQLITE_CONFIG_MALLOC, &failing), SQLITE_OK);
  assert_int_equal(sqlite3_config(SQLITE_CONFIG_LOOKASIDE, 0, 0), SQLITE_OK);
  assert_int_equal(sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 1), SQLITE_OK);
  assert_int_equal(sqlite3_initialize(), SQLITE_OK);
}

void fail_allocation_after(int64_t count, bool keep_failing) {
  allowed = count;
  persistent = keep_failing;
  failed = false;
}

bool stop_failing_allocations(void) {
  allowed = -1;
  return failed;
}
