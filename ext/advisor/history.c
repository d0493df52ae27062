#include "advisor/history.h"

#include "advisor/shape.h"
#include "base/hash.h"
#include "base/now.h"

/* The rarest, and of those the oldest. */
static mv_history_entry *make_way(mv_history_list *list) {
  mv_history_entry *least = list->items;
  for (mv_history_entry *entry = list->items; entry && entry < list->items + list->count; entry++)
    if (entry->count < least->count ||
        (entry->count == least->count && entry->last_seen < least->last_seen))
      least = entry;
  sqlite3_free(least->text);
  return least;
}

static bool count_again(mv_history_list *list, uint64_t hash, uint64_t query, int64_t now) {
  for (mv_history_entry *entry = list->items; entry && entry < list->items + list->count; entry++) {
    if (entry->hash == hash || entry->latest == query) {
      *entry = (mv_history_entry){entry->hash, query, entry->text, entry->count + 1, now};
      return true;
    }
  }
  return false;
}

static void count_in(mv_history_list *list, const char *text, uint64_t query, int64_t now) {
  uint64_t hash = mv_hash_text(0, text);
  if (count_again(list, hash, query, now))
    return;
  mv_status status = {};
  mv_history_entry entry = {hash, query, sqlite3_mprintf("%s", text), 1, now};
  if (entry.text && list->count == MV_HISTORY_SIZE)
    *make_way(list) = entry;
  else if (entry.text && !MV_PUSH(*list, entry, &status))
    sqlite3_free(entry.text);
  mv_status_clear(&status);
}

void mv_history_add_query(mv_history *history, const char *sql, const mv_registry *registry) {
  int64_t now = mv_microseconds_now();
  if (!history->shapes.count)
    history->since = now;
  uint64_t query = mv_hash_text(0, sql);
  if (count_again(&history->shapes, 0, query, now))
    return;
  history->scratch.size = 0;
  bool shaped = mv_put_shape(&history->scratch, sql, registry);
  mv_put_byte(&history->scratch, '\0');
  if (history->scratch.failed)
    mv_buffer_free(&history->scratch);
  else
    count_in(&history->shapes, shaped ? (const char *)history->scratch.data : "", query, now);
}

void mv_history_add_use(mv_history *history, const char *view) {
  count_in(&history->uses, view, mv_hash_text(0, view), mv_microseconds_now());
}

static void free_list(mv_history_list *list) {
  for (size_t i = 0; i < list->count; i++)
    sqlite3_free(list->items[i].text);
  sqlite3_free(list->items);
}

void mv_history_free(mv_history *history) {
  free_list(&history->shapes);
  free_list(&history->uses);
  mv_buffer_free(&history->scratch);
  *history = (mv_history){};
}
