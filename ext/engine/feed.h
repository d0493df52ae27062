/* Feeds raw rows of a base table into a cell table. Queries and builds both go through here.
 *
 * SQLite evaluates the view's expressions and hands them to an aggregate function, which is a third
 * faster than stepping through a result. */
#ifndef MV_ENGINE_FEED_H
#define MV_ENGINE_FEED_H

#include "engine/scan.h"

#define MV_FEED_FUNCTION "mview_feed"

/* Told of each row that gets a slot, and returns the slot to use, or MV_OUTSIDE on failure. `key`
 * is NULL unless it asks for that. */
typedef struct mv_row_observer {
  uint32_t (*observe)(struct mv_row_observer *self, uint32_t slot, const mv_time *time,
                      const mv_value *stored_time, const mv_value *key);
  bool wants_key;
} mv_row_observer;

typedef struct mv_feed mv_feed;

/* Uses the question's first source, its slicer and its constraints. `observer` may be NULL. The
 * feed lives in the arena, and its failures go to the table's status. NULL on failure. */
mv_feed *mv_feed_open(const mv_question *question, mv_cell_table *table, mv_row_observer *observer,
                      mv_arena *arena);

/* The rows of a range (NULL: of the whole table) whose positions are in `only` (NULL: all). */
void mv_feed_range(mv_feed *self, const mv_range *range, const mv_positions *only);

/* Slower. Otherwise the order is SQLite's choice, since an aggregate cannot ask for one. */
void mv_feed_in_key_order(mv_feed *self, const mv_range *range);

/* The rows whose shard key is NULL. */
void mv_feed_keyless(mv_feed *self);

/* The rows that pass a condition, which may use the slicer's parameters, found as SQLite likes. */
void mv_feed_where(mv_feed *self, const char *condition);

/* Accepts NULL. */
void mv_feed_close(mv_feed *feed);

/* The aggregate's step. Its user data is the connection. */
void mv_feed_step(sqlite3_context *call, int argc, sqlite3_value **argv);

#endif
