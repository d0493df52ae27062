/* A small database with a view of each kind, for the tests of faults, kills and damage.
 *
 *   t(id, ts, k, v, note)   a row each ten seconds from 0; views totals, ranked, kept and joined
 *   kinds(k, label)         a lookup; snapshot view listed
 *   whole                   t with its deleted rows of negative or early times put back
 *
 * So rows before SAMPLE_RETIRABLE may be retired, and later ones deleted. */
#ifndef TEST_SUPPORT_SAMPLE_H
#define TEST_SUPPORT_SAMPLE_H

#include "support/sql.h"

#define SAMPLE_RETIRABLE "180"

/* Appends rows to t. */
#define SAMPLE_INSERT(count)                                                                       \
  "WITH RECURSIVE s(n) AS (SELECT coalesce(max(id), 0) + 1 FROM t UNION ALL SELECT n + 1 FROM s "  \
  "LIMIT " #count ") INSERT INTO t(ts, k, v, note) SELECT (n - 1) * 10, char(97 + n - n / 3 * 3)," \
  " n * 7 & 15, 'note ' || n FROM s"

/* With 40 rows in shards of two, which makes one tier. */
void create_sample(sqlite3 *db);

/* Each of its views that exists gives what its SELECT does. */
void assert_sample_exact(sqlite3 *db);

/* That, and mview_check finds nothing. */
void assert_sample_sound(sqlite3 *db);

/* Replaces the database at `to`, and removes its journals. Neither may be open. */
void copy_database(const char *from, const char *to);

/* Whether the random tests are to run at full length. */
bool is_soaking(void);

#endif
