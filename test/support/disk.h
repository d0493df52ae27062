/* A default VFS whose writes fail on request. */
#ifndef TEST_SUPPORT_DISK_H
#define TEST_SUPPORT_DISK_H

#include "support/testing.h"

/* Call it after anything that shuts SQLite down. */
void install_failing_disk(void);

/* Lets `count` more writes succeed, and fails the next with `code`: that one alone, or all from
 * there. */
void fail_write_after(int64_t count, bool keep_failing, int code);

/* From now on no database file grows beyond this. */
void limit_disk(int64_t bytes);

/* Ends both. Returns whether any write was failed. */
bool stop_failing_writes(void);

#endif
