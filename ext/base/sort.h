/* A stable sort of indexes, for orders that need a context (which qsort cannot pass). It stays in
 * bounds whatever the comparison answers, as an application's collation may answer anything. */
#ifndef MV_BASE_SORT_H
#define MV_BASE_SORT_H

#include "base/memory.h"

typedef int mv_index_order(void *context, uint32_t a, uint32_t b);

/* The indexes 0 to count - 1 in order. Release with sqlite3_free(). NULL on failure. */
uint32_t *mv_sorted_indexes(size_t count, mv_index_order *compare, void *context,
                            mv_status *status);

#endif
