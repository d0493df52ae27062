/* An allocator for SQLite, and so for mview, that fails on request. */
#ifndef TEST_SUPPORT_ALLOCATOR_H
#define TEST_SUPPORT_ALLOCATOR_H

#include "support/testing.h"

/* Call it while no connection is open. It turns lookaside off, so that every allocation counts. */
void install_failing_allocator(void);

/* Lets `count` more allocations succeed, and fails the next: that one alone, or all from there. */
void fail_allocation_after(int64_t count, bool keep_failing);

/* Returns whether any allocation was failed. */
bool stop_failing_allocations(void);

#endif
