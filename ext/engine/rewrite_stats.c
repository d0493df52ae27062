#include "engine/rewrite_stats.h"

enum { MOST_TEXTS = 1000, LONGEST_TEXT = 1000 };

void mv_tally_add(mv_tally *tally, const char *text, mv_status *status) {
  if (!mv_ok(status) || !MV_RESERVE(tally->counts, tally->counts.count + 1, status))
    return;
  mv_value entry = mv_string(text);
  if (mv_dictionary_find(&tally->texts, mv_value_bytes(&entry)) == MV_NONE &&
      (tally->counts.count >= MOST_TEXTS || entry.size > LONGEST_TEXT))
    entry = mv_string("(others)");
  uint32_t number = mv_dictionary_add(&tally->texts, mv_value_bytes(&entry), status);
  if (number == tally->counts.count)
    tally->counts.items[tally->counts.count++] = 0;
  if (number != MV_NONE)
    tally->counts.items[number]++;
}

static void add_metric(mv_stored_rows *rows, const char *metric, mv_value value) {
  mv_rows_add(rows, (mv_value[]){mv_string(metric), {}, value});
}

static void add_tally(mv_stored_rows *rows, const char *metric, const mv_tally *tally) {
  for (size_t i = 0; i < tally->counts.count; i++) {
    mv_bytes text = mv_dictionary_entry(&tally->texts, i);
    mv_rows_add(rows, (mv_value[]){mv_string(metric), mv_text(text.data, text.size),
                                   mv_integer(tally->counts.items[i])});
  }
}

void mv_rewrite_stats_list(const mv_rewrite_stats *stats, mv_stored_rows *rows) {
  double queries = stats->queries ? (double)stats->queries : 1;
  add_metric(rows, "queries", mv_integer(stats->queries));
  add_metric(rows, "hits", mv_integer(stats->hits));
  add_metric(rows, "hit_rate", mv_real((double)stats->hits / queries));
  add_metric(rows, "avg_cost_ms", mv_real(stats->milliseconds / queries));
  add_tally(rows, "selected", &stats->selected);
  add_tally(rows, "missed", &stats->missed);
}

static void free_tally(mv_tally *tally) {
  mv_dictionary_free(&tally->texts);
  sqlite3_free(tally->counts.items);
}

void mv_rewrite_stats_free(mv_rewrite_stats *stats) {
  free_tally(&stats->selected);
  free_tally(&stats->missed);
}
