#include "engine/fill.h"

#include "base/sort.h"

bool mv_fill_parse(const mv_value *value, mv_fill *fill, mv_status *status) {
  static const char *const names[] = {"empty", "previous", "linear"};
  for (size_t i = 0; value->type == MV_TEXT && i < MV_COUNT(names); i++) {
    if (value->size == strlen(names[i]) &&
        sqlite3_strnicmp((const char *)value->data, names[i], (int)value->size) == 0) {
      *fill = (mv_fill)(MV_FILL_EMPTY + i);
      return true;
    }
  }
  return mv_fail_value(status, "window_fill", value,
                       "is unknown; use 'empty', 'previous' or 'linear'");
}

/* The given rows of one group that are nearest to a bucket, or MV_NONE. Both are the same row
 * unless the bucket is a gap. */
typedef struct neighbours {
  uint32_t before, after;
} neighbours;

typedef struct filled_rows {
  mv_rows rows;
  mv_gaps gaps;
  mv_arena *arena;
  MV_LIST(mv_instant) starts; /* of the buckets */
  mv_value *buckets;          /* their values, made as they are needed */
  uint32_t *bucket_of;        /* each given row */
  size_t group_count;
  neighbours *grid; /* by bucket, then group */
} filled_rows;

static double seconds_between(mv_instant from, mv_instant to) {
  return (double)(to.seconds - from.seconds) + (to.nanoseconds - from.nanoseconds) / 1e9;
}

static mv_value interpolate(const filled_rows *self, neighbours near, size_t bucket, int column) {
  mv_rows *given = self->gaps.rows;
  if (near.before == MV_NONE || near.after == MV_NONE)
    return (mv_value){};
  mv_value before = given->at(given, near.before, column);
  mv_value after = given->at(given, near.after, column);
  if (!mv_is_number(&before) || !mv_is_number(&after))
    return (mv_value){};
  const mv_instant *starts = self->starts.items;
  mv_instant origin = starts[self->bucket_of[near.before]];
  double rise = mv_value_double(&after) - mv_value_double(&before);
  return mv_real(mv_value_double(&before) +
                 rise * seconds_between(origin, starts[bucket]) /
                     seconds_between(origin, starts[self->bucket_of[near.after]]));
}

static mv_value filled_at(mv_rows *rows, size_t row, int column) {
  filled_rows *self = (filled_rows *)rows;
  mv_rows *given = self->gaps.rows;
  neighbours near = self->grid[row];
  size_t bucket = row / self->group_count;
  bool gap = near.before != near.after || near.before == MV_NONE;
  if (column >= given->width)
    return gap ? mv_integer(1) : (mv_value){};
  if (!gap)
    return given->at(given, near.before, column);
  if (column == 0) {
    const mv_window *window = self->gaps.window;
    if (self->buckets[bucket].type == MV_NULL)
      self->buckets[bucket] = mv_bucket_value(self->starts.items[bucket], window->form,
                                              window->unit, self->arena, rows->status);
    return self->buckets[bucket];
  }
  if (column <= self->gaps.group_count)
    return given->at(given, near.before != MV_NONE ? near.before : near.after, column);
  if (self->gaps.fill == MV_FILL_EMPTY)
    return self->gaps.empty[column - 1 - self->gaps.group_count];
  if (self->gaps.fill == MV_FILL_LINEAR)
    return interpolate(self, near, bucket, column);
  return near.before == MV_NONE ? (mv_value){} : given->at(given, near.before, column);
}

static int compare_groups(void *context, uint32_t a, uint32_t b) {
  const mv_gaps *gaps = context;
  int order = 0;
  for (int i = 0; i < gaps->group_count && !order; i++) {
    mv_value left = gaps->rows->at(gaps->rows, a, i + 1);
    mv_value right = gaps->rows->at(gaps->rows, b, i + 1);
    order = mv_value_compare(&left, &right, gaps->collations[i]);
  }
  return order;
}

static bool list_buckets(filled_rows *self, mv_status *status) {
  const mv_window *window = self->gaps.window;
  mv_interval interval = self->gaps.interval;
  size_t most = MV_MOST_FILLED_ROWS / self->group_count;
  /* Clock changes and short months cannot halve the count. */
  bool too_many = seconds_between(interval.from, interval.to) >
                  2.0 * (double)(most + 1) * seconds_between((mv_instant){}, window->grain.length);
  for (mv_instant at = interval.from; !too_many && mv_before(at, interval.to) && mv_ok(status);) {
    mv_interval bucket = mv_bucket_of(&window->grain, window->zone, at);
    (void)MV_ARENA_PUSH(self->arena, self->starts, bucket.from, status);
    at = bucket.to;
    too_many = self->starts.count > most;
  }
  if (too_many)
    mv_fail(status,
            "filling the gaps would make more than %d rows; use a shorter window, a coarser grain "
            "or fewer groups",
            MV_MOST_FILLED_ROWS);
  return mv_ok(status);
}

/* The given rows are in order of bucket, so one pass over the buckets finds them all. */
static void find_buckets(filled_rows *self, mv_status *status) {
  mv_rows *given = self->gaps.rows;
  const mv_window *window = self->gaps.window;
  uint32_t bucket = 0;
  for (size_t row = 0; row < given->count && mv_ok(status); row++) {
    mv_value value = given->at(given, row, 0);
    for (; bucket + 1 < self->starts.count; bucket++) {
      if (self->buckets[bucket].type == MV_NULL)
        self->buckets[bucket] = mv_bucket_value(self->starts.items[bucket], window->form,
                                                window->unit, self->arena, status);
      if (mv_value_identical(&value, &self->buckets[bucket]))
        break;
    }
    self->bucket_of[row] = bucket;
  }
}

/* `order` has the given rows by group, and by bucket within each. */
static void fill_grid(filled_rows *self, const uint32_t *order, const bool *starts_group) {
  size_t count = self->gaps.rows->count;
  size_t next = 0;
  for (size_t group = 0; group < self->group_count; group++) {
    size_t end = next + (next < count);
    while (end < count && !starts_group[end])
      end++;
    uint32_t before = MV_NONE;
    for (uint32_t bucket = 0; bucket < self->starts.count; bucket++) {
      uint32_t after = next < end ? order[next] : MV_NONE;
      if (next < end && self->bucket_of[after] == bucket)
        before = order[next++];
      self->grid[bucket * self->group_count + group] = (neighbours){before, after};
    }
    next = end;
  }
}

mv_rows *mv_fill_gaps(const mv_gaps *gaps, mv_arena *arena, mv_status *status) {
  size_t count = gaps->rows->count;
  filled_rows *self = MV_NEW(arena, filled_rows, 1, status);
  bool *starts_group = MV_NEW(arena, bool, count, status);
  if (!mv_ok(status))
    return nullptr;
  *self = (filled_rows){{0, gaps->rows->width + 1, filled_at, status}, *gaps, .arena = arena};
  uint32_t *order = mv_sorted_indexes(count, compare_groups, &self->gaps, status);
  for (size_t i = 0; order && i < count; i++) {
    starts_group[i] = i == 0 || compare_groups(&self->gaps, order[i - 1], order[i]) != 0;
    self->group_count += starts_group[i];
  }
  if (gaps->one_group)
    self->group_count = 1;
  if (order && self->group_count && list_buckets(self, status)) {
    self->rows.count = self->starts.count * self->group_count;
    self->buckets = MV_NEW(arena, mv_value, self->starts.count, status);
    self->bucket_of = MV_NEW(arena, uint32_t, count, status);
    self->grid = MV_NEW(arena, neighbours, self->rows.count, status);
    find_buckets(self, status);
    if (mv_ok(status))
      fill_grid(self, order, starts_group);
  }
  sqlite3_free(order);
  return mv_ok(status) ? &self->rows : nullptr;
}
