/* Runs the worlds of differential/world.h.
 *
 *   MVIEW_SOAK=1          a million operations
 *   MVIEW_SEEDS=7 or 7-9  those worlds only
 *   MVIEW_TRACE=1         prints each statement */
#include "differential/world.h"

#include <stdio.h>
#include <stdlib.h>

enum { OPERATIONS = 250, QUICK_WORLDS = 64, SOAK_WORLDS = 1000000 / OPERATIONS };

static void operate(world *w) {
  static const struct {
    int per_thousand;
    void (*run)(world *w);
  } operations[] = {{440, write_something},         {320, query_something},
                    {130, manage_something},        {70, move_transaction},
                    {28, migrate_something},        {7, retire_something},
                    {5, query_past_unreadable_time}};
  int64_t choice = BELOW(1000);
  size_t i = 0;
  while ((choice -= operations[i].per_thousand) >= 0)
    i++;
  operations[i].run(w);
  w->tally->operations++;
  mv_arena_free(&w->arena);
}

static void remove_database(const char *path) {
  static const char *const suffixes[] = {"", "-journal", "-wal", "-shm"};
  for (size_t i = 0; path && i < MV_COUNT(suffixes); i++) {
    char *file = sqlite3_mprintf("%s%s", path, suffixes[i]);
    remove(file);
    sqlite3_free(file);
  }
}

static void live_through(uint64_t number, tally *tally) {
  world *w = &(world){
      .number = number, .seed = number, .traced = getenv("MVIEW_TRACE") != nullptr, .tally = tally};
  /* For random() and for the rowids that SQLite picks at random. */
  sqlite3_test_control(SQLITE_TESTCTRL_PRNG_SEED, (int)number + 1, nullptr);
  choose_shape(w);
  w->path = scratch_path("main.db");
  if (strcmp(w->shape.schema, "other") == 0)
    w->attached_path = scratch_path("other.db");
  connect_world(w);
  create_tables(w);
  for (int i = 0; i < MOST_VIEWS; i++)
    replace_view(w, &w->model.views[i]);
  for (int i = 0; i < OPERATIONS; i++)
    operate(w);
  for (int i = 0; i < MOST_VIEWS; i++)
    query_whole(w, &w->model.views[i]);
  disconnect_world(w);
  mv_arena_free(&w->arena);
  remove_database(w->path);
  remove_database(w->attached_path);
}

static void views_equal_plain_sqlite(void **state) {
  uint64_t first = 1, last = getenv("MVIEW_SOAK") ? SOAK_WORLDS : QUICK_WORLDS;
  char *seeds = getenv("MVIEW_SEEDS");
  if (seeds) {
    first = last = strtoull(seeds, &seeds, 10);
    if (*seeds)
      last = strtoull(seeds + 1, nullptr, 10);
  }
  tally tally = {};
  for (uint64_t number = first; number <= last; number++)
    live_through(number, &tally);
  printf("%lld operations, %lld comparisons: %lld with partials, %lld with retired history, "
         "%lld with gaps filled; up to %lld shards\n",
         (long long)tally.operations, (long long)tally.comparisons, (long long)tally.with_partials,
         (long long)tally.with_history, (long long)tally.with_gaps_filled,
         (long long)tally.most_shards);
  if (last - first + 1 >= QUICK_WORLDS) {
    assert_true(tally.with_partials > tally.comparisons / 2);
    assert_true(tally.with_history > 0 && tally.with_gaps_filled > 0);
    assert_true(tally.most_shards >= 600);
  }
}

int main(void) {
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  const struct CMUnitTest tests[] = {cmocka_unit_test(views_equal_plain_sqlite)};
  return cmocka_run_group_tests_name("differential", tests, nullptr, nullptr);
}
