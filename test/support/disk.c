#include "support/disk.h"

#include <sqlite3.h>

static sqlite3_vfs *real;
static int64_t allowed = -1; /* negative if nothing is to fail */
static int64_t limit = INT64_MAX;
static int failure;
static bool persistent, failed;

/* It follows the real VFS's file in memory, which so gets every call but xWrite directly. */
typedef struct addition {
  sqlite3_io_methods methods;
  const sqlite3_io_methods *real;
  bool is_database;
} addition;

static addition *addition_of(sqlite3_file *file) {
  return (addition *)((char *)file + real->szOsFile);
}

static int write_file(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset) {
  if (addition_of(file)->is_database && offset + size > limit) {
    failed = true;
    return SQLITE_FULL;
  }
  if (allowed < 0 || allowed-- > 0)
    return addition_of(file)->real->xWrite(file, data, size, offset);
  allowed = persistent ? 0 : -1;
  failed = true;
  return failure;
}

static int open_file(sqlite3_vfs *vfs, const char *path, sqlite3_file *file, int flags, int *got) {
  int code = real->xOpen(real, path, file, flags, got);
  if (code == SQLITE_OK) {
    addition *added = addition_of(file);
    *added = (addition){*file->pMethods, file->pMethods, flags & SQLITE_OPEN_MAIN_DB};
    added->methods.xWrite = write_file;
    file->pMethods = &added->methods;
  }
  return code;
}

void install_failing_disk(void) {
  static sqlite3_vfs failing;
  real = sqlite3_vfs_find("unix");
  failing = *real;
  failing.zName = "failing";
  failing.szOsFile += (int)sizeof(addition);
  failing.xOpen = open_file;
  assert_int_equal(sqlite3_vfs_register(&failing, true), SQLITE_OK);
}

void fail_write_after(int64_t count, bool keep_failing, int code) {
  allowed = count;
  persistent = keep_failing;
  failure = code;
  failed = false;
}

void limit_disk(int64_t bytes) {
  limit = bytes;
  failed = false;
}

bool stop_failing_writes(void) {
  allowed = -1;
  limit = INT64_MAX;
  return failed;
}
