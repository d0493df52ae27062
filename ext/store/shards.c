#include "store/shards.h"

/* `format` names the schema once. The capture is ?1, and the keys are ?2 and ?3.
 *
 * Each statement calls a function and could reach several rows. SQLite then keeps a journal for it,
 * so that running out of pages undoes only it, and not the transaction that upkeep is a guest in.
 */
static bool change(const mv_shard_store *store, const char *format, mv_value first, mv_value second,
                   mv_status *status) {
  mv_statement statement = mv_prepare(store->database, status, format, store->schema);
  mv_bind(&statement, 1, mv_integer(store->base));
  mv_bind_key(store->database, &statement, 2, first);
  mv_bind_key(store->database, &statement, 3, second);
  return mv_run(&statement);
}

static const mv_value no_key = {};

bool mv_marks_read(const mv_shard_store *store, mv_key_list *marks, mv_arena *arena,
                   mv_status *status) {
  mv_statement rows = mv_prepare(store->database, status,
                                 "SELECT least, greatest, whole FROM \"%w\"._mview_tables "
                                 "CROSS JOIN \"%w\"._mview_marks WHERE id = ?1 AND base = ?1",
                                 store->schema, store->schema);
  mv_bind(&rows, 1, mv_integer(store->base));
  bool complete = false;
  while (mv_step(&rows)) {
    complete |= mv_column_integer(&rows, 2) == 1;
    mv_keys mark = {mv_column_key(store->database, &rows, 0, arena),
                    mv_column_key(store->database, &rows, 1, arena)};
    if (mark.least.type != MV_NULL && mark.greatest.type != MV_NULL)
      (void)MV_ARENA_PUSH(arena, *marks, mark, status);
  }
  if (!complete)
    mv_fail_code(status, MV_DAMAGED,
                 "rows of mview's own tables were deleted; mview_refresh builds the view again");
  return mv_finish(&rows);
}

bool mv_any_marks(mv_database *database, const char *schema, mv_status *status) {
  mv_statement select = mv_prepare(
      database, status, "SELECT 1 FROM \"%w\"._mview_marks WHERE greatest NOT NULL", schema);
  bool any = mv_step(&select);
  mv_finish(&select);
  return any;
}

bool mv_marks_clear(const mv_shard_store *store, mv_status *status) {
  change(store, "DELETE FROM \"%w\"._mview_marks WHERE base = abs(?1) AND whole = 0", no_key,
         no_key, status);
  return change(store,
                "UPDATE \"%w\"._mview_marks SET least = NULL, greatest = NULL "
                "WHERE base = abs(?1) AND least NOT NULL",
                no_key, no_key, status);
}

mv_value mv_shards_next(const mv_shard_store *store, mv_value after, mv_arena *arena,
                        mv_status *status) {
  mv_statement row =
      mv_prepare(store->database, status,
                 "SELECT last FROM \"%w\"._mview_shards WHERE base = ?1 %s ORDER BY last LIMIT 1",
                 store->schema, after.type == MV_NULL ? "" : "AND last > ?2");
  mv_bind(&row, 1, mv_integer(store->base));
  mv_bind_key(store->database, &row, 2, after);
  mv_value next = mv_step(&row) ? mv_column_key(store->database, &row, 0, arena) : no_key;
  return mv_finish(&row) ? next : no_key;
}

/* A bound is stored before the tail reaches it, and removed only after the tail has left it. */
static bool add_bound(const mv_shard_store *store, mv_value last, mv_status *status) {
  return change(store,
                "INSERT INTO \"%w\"._mview_shards SELECT abs(?1), ?2 WHERE 1 "
                "ON CONFLICT DO UPDATE SET base = base WHERE 0",
                last, no_key, status);
}

bool mv_shards_put(const mv_shard_store *store, mv_value after, mv_value last, mv_status *status) {
  add_bound(store, last, status);
  change(store,
         "UPDATE \"%w\"._mview_tables SET id = id, tail = ?2 WHERE +id = abs(?1) "
         "AND (tail IS NULL OR tail < ?2)",
         last, no_key, status);
  return change(
      store,
      after.type == MV_NULL
          ? "DELETE FROM \"%w\"._mview_shards WHERE base = abs(?1) AND last < ?2"
          : "DELETE FROM \"%w\"._mview_shards WHERE base = abs(?1) AND last < ?2 AND last > ?3",
      last, after, status);
}

bool mv_shards_truncate(const mv_shard_store *store, mv_value last, mv_status *status) {
  if (last.type != MV_NULL)
    add_bound(store, last, status);
  change(store, "UPDATE \"%w\"._mview_tables SET id = id, tail = ?2 WHERE +id = abs(?1)", last,
         no_key, status);
  return change(store,
                last.type == MV_NULL
                    ? "DELETE FROM \"%w\"._mview_shards WHERE base = abs(?1)"
                    : "DELETE FROM \"%w\"._mview_shards WHERE base = abs(?1) AND last > ?2",
                last, no_key, status);
}
