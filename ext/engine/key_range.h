/* Statements over a range of a base table's shard keys. The keys are parameters 1 and 2. */
#ifndef MV_ENGINE_KEY_RANGE_H
#define MV_ENGINE_KEY_RANGE_H

#include "engine/view.h"

/* The shard key, as an expression that compares under BINARY. */
void mv_put_key(mv_buffer *sql, const mv_view *view);

/* " FROM base WHERE the key is in the range". A NULL range is every row, in whatever way SQLite
 * likes, and needs no sound capture. */
void mv_put_from_range(mv_buffer *sql, const mv_view *view, const mv_range *range);

/* The same for the rows whose key is NULL. */
void mv_put_from_keyless(mv_buffer *sql, const mv_view *view);

void mv_bind_range(mv_statement *statement, const mv_view *view, const mv_range *range);

/* The start of a range: its first `rows` rows, or all if it has fewer, and any more that have the
 * same key as the last of those. */
typedef struct mv_cut {
  mv_value last; /* in the arena; NULL if the range is empty */
  int64_t rows;
  bool full; /* the range had that many rows */
} mv_cut;

mv_cut mv_cut_range(const mv_view *view, mv_range range, int64_t rows, mv_arena *arena,
                    mv_status *status);

int64_t mv_count_rows(const mv_view *view, const mv_range *range, mv_status *status);

/* The greatest key, in the arena. NULL if there is none. */
mv_value mv_last_key(const mv_view *view, mv_arena *arena, mv_status *status);

/* The stored time of the row with the greatest key. */
mv_time mv_time_of_last_row(const mv_view *view, mv_status *status);

/* A statement for the table's times other than NULL, from its first row on. */
mv_statement mv_prepare_times(const mv_view *view, mv_status *status);

#endif
