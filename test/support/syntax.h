/* Parsing and analyzing SQL in tests, against the catalog of a plain connection. Results live in
 * the fixture's arena, and failures go to its status, which each call clears first. */
#ifndef TEST_SUPPORT_SYNTAX_H
#define TEST_SUPPORT_SYNTAX_H

#include "sql/print.h"
#include "support/plain.h"
#include "view/definition.h"

/* Parsed and resolved. NULL on failure. */
mv_query *resolved_query(plain *self, const char *sql);

/* The definition of a view in main. NULL on failure. */
const mv_definition *analyzed(plain *self, const char *select, const char *options);
const mv_definition *analyzed_after(plain *self, const mv_renames *renames, const char *select,
                                    const char *options);

const char *printed(plain *self, const mv_expr *expr);

/* `before`, then `count` times `piece` (a format that gets its number and the next), then `after`.
 */
const char *repeated(plain *self, const char *before, int count, const char *piece,
                     const char *after);

/* The status is bad, with `fragment` in its message. Clears it. */
void assert_failed(plain *self, const char *fragment);

#endif
