#include "advisor/estimate.h"

#include "base/dictionary.h"
#include "plan/index_choice.h"
#include "time/calendar.h"

#include <math.h>

/* In rows that SQLite reads and groups. A cell is taken for a whole row, as SQL may have to
 * aggregate it again. */
static const double cost_of_member = 0.05; /* of a set or a sketch */
static const double cost_of_edges = 0.002;
static const double cost_of_index_probe = 3;

/* What is assumed of a table that has no rows yet. */
static const double cells_without_rows = 1.0 / 64;

static uint64_t combine(uint64_t hash, uint64_t more) {
  hash = (hash ^ more) * 0x9e3779b97f4a7c15;
  return (hash ^ hash >> 29) | 1;
}

/* NULL if it cannot be read. */
static const mv_sampled *sample_input(const mv_estimator *estimator, const char *sql) {
  const char *filter = estimator->definition->filter;
  const mv_sampled *sampled = mv_sample_values(estimator->sample, sql, estimator->status);
  if (sampled && sampled->failed && filter) /* perhaps only on rows that do not count */
    sampled = mv_sample_values(estimator->sample,
                               mv_arena_printf(estimator->arena, estimator->status,
                                               "CASE WHEN %s THEN %s END", filter, sql),
                               estimator->status);
  return sampled && !sampled->failed ? sampled : nullptr;
}

static const mv_sampled *input_at(const mv_estimator *estimator, int input) {
  return sample_input(estimator, estimator->definition->inputs.items[input].sql);
}

bool mv_estimator_open(mv_estimator *estimator, mv_table_sample *sample,
                       const mv_definition *definition, mv_arena *arena, mv_status *status) {
  uint64_t *groups = MV_NEW(arena, uint64_t, sample->count, status);
  *estimator = (mv_estimator){sample, definition, groups, 0, nullptr, arena, status};
  const mv_sampled *passes = mv_sample_values(
      sample,
      definition->filter
          ? mv_arena_printf(arena, status, "CASE WHEN %s THEN 1 END", definition->filter)
          : "1",
      status);
  if (!passes || passes->failed)
    return false;
  for (size_t i = 0; i < definition->inputs.count; i++)
    if (!input_at(estimator, (int)i))
      return false;
  for (size_t row = 0; row < sample->count; row++) {
    groups[row] = passes->hashes[row] ? combine(0, row / MV_RUN_ROWS) : 0;
    estimator->passing += groups[row] ? 1 / (double)sample->count : 0;
  }
  for (size_t i = 0; i < definition->keys.count; i++) {
    const mv_sampled *key = input_at(estimator, definition->keys.items[i]);
    for (size_t row = 0; key && row < sample->count; row++)
      groups[row] = groups[row] ? combine(groups[row], key->hashes[row]) : 0;
  }
  const mv_sampled_time *time =
      definition->time_input < 0
          ? nullptr
          : mv_sample_times(sample, definition->inputs.items[definition->time_input].sql, status);
  estimator->seconds = time ? time->seconds : nullptr;
  return mv_ok(status);
}

/* Different cells or, with `members`, different values within cells, for each sampled row. */
static double count_distinct(const mv_estimator *estimator, int64_t bucket,
                             const mv_sampled *members) {
  size_t count = estimator->sample->count;
  mv_dictionary seen = {};
  for (size_t row = 0; row < count && mv_ok(estimator->status); row++) {
    uint64_t hash = estimator->groups[row];
    if (!hash)
      continue;
    if (bucket && estimator->seconds)
      hash = combine(hash, (uint64_t)mv_floor_divide(estimator->seconds[row], bucket));
    if (members)
      hash = combine(hash, members->hashes[row]);
    mv_dictionary_add(&seen, (mv_bytes){(const uint8_t *)&hash, sizeof hash}, estimator->status);
  }
  double share = count ? (double)mv_dictionary_count(&seen) / (double)count : cells_without_rows;
  mv_dictionary_free(&seen);
  return share;
}

double mv_estimate_cells(const mv_estimator *estimator, int64_t bucket) {
  return count_distinct(estimator, bucket, nullptr);
}

/* Exact sets and sketches grow with the different values of their argument. */
static bool has_members(const mv_partial_kind *kind) {
  return kind == mv_aggregate_find(nullptr, "count", 1, true)->partial ||
         kind == mv_aggregate_find(nullptr, "approx_count_distinct", 1, false)->partial ||
         kind == mv_aggregate_find(nullptr, "approx_percentile", 2, false)->partial;
}

static double member_bytes(const mv_partial_kind *kind, const mv_sampled *values) {
  bool exact = kind == mv_aggregate_find(nullptr, "count", 1, true)->partial;
  return exact ? fmax(values->bytes - 1.5, 0.5) : 1;
}

static double state_bytes(const mv_estimator *estimator, const mv_partial *partial) {
  double bytes = 0.5;
  for (int i = 0; i < partial->kind->argument_count; i++) {
    const mv_sampled *argument = input_at(estimator, partial->arguments[i]);
    bytes += argument ? fmin(argument->bytes, 3) : 0; /* most reals pack as decimals */
  }
  if (partial->kind == mv_aggregate_find(nullptr, "var_pop", 1, false)->partial)
    return 25;
  return partial->kind == mv_aggregate_find(nullptr, "count", 1, false)->partial ? 0.5 : bytes;
}

/* For each row of the table. Each bucket of each shard keeps its least and its greatest time. */
static double bucket_bytes(const mv_estimator *estimator, int64_t bucket) {
  const mv_table_sample *sample = estimator->sample;
  mv_estimator keyless = *estimator;
  keyless.groups = MV_NEW(estimator->arena, uint64_t, sample->count, estimator->status);
  if (!estimator->seconds || !keyless.groups)
    return 0;
  for (size_t row = 0; row < sample->count; row++)
    keyless.groups[row] = estimator->groups[row] ? combine(0, row / MV_RUN_ROWS) : 0;
  const mv_sampled *time = input_at(estimator, estimator->definition->time_input);
  return time ? count_distinct(&keyless, bucket, nullptr) * (4 + 2 * time->bytes) : 0;
}

mv_estimate mv_estimate_view(const mv_estimator *estimator, int64_t bucket) {
  enum { BYTES_PER_SHARD = 200 };
  const double with_tiers = 1.3;
  const mv_definition *definition = estimator->definition;
  double cells = mv_estimate_cells(estimator, bucket);
  double totals = estimator->seconds ? mv_estimate_cells(estimator, 0) : cells;
  mv_estimate estimate = {bucket, cells + cost_of_edges, totals + cost_of_edges, 0};
  double row_bytes = cells + bucket_bytes(estimator, bucket);
  for (size_t i = 0; i < definition->keys.count; i++) {
    const mv_sampled *key = input_at(estimator, definition->keys.items[i]);
    row_bytes += key ? totals * key->bytes : 0;
  }
  for (size_t i = 0; i < definition->partials.count; i++) {
    const mv_partial *partial = &definition->partials.items[i];
    const mv_sampled *values =
        has_members(partial->kind) ? input_at(estimator, partial->arguments[0]) : nullptr;
    double members = values ? count_distinct(estimator, bucket, values) : 0;
    estimate.by_bucket += members * cost_of_member;
    estimate.by_shard += members * cost_of_member;
    row_bytes += values ? members * member_bytes(partial->kind, values)
                        : cells * state_bytes(estimator, partial);
  }
  double rows = (double)estimator->sample->table_rows;
  estimate.bytes = rows * (row_bytes + (double)BYTES_PER_SHARD / MV_RUN_ROWS) * with_tiers;
  return estimate;
}

double mv_cost_through(const mv_estimate *estimate, mv_pace pace) {
  if (!pace.width)
    return estimate->by_shard;
  bool aligned = pace.alignment && pace.alignment % estimate->bucket == 0;
  return estimate->by_bucket + (aligned ? 0 : (double)estimate->bucket / (double)pace.width);
}

/* The indexed column that a condition sets equal to a constant, or NULL. */
static const mv_expr *probed_column(const mv_needs *needs, const mv_expr *condition) {
  for (size_t side = 0; side < 2 && condition->kind == MV_EXPR_EQUAL; side++) {
    const mv_expr *column = mv_operand(condition, side);
    if (column->kind == MV_EXPR_COLUMN && column->source == needs->base &&
        !(mv_reads(mv_operand(condition, !side), needs->base) & MV_READS_FROM) &&
        mv_leads_index(column))
      return column;
  }
  return nullptr;
}

double mv_cost_without_view(mv_table_sample *sample, const mv_needs *needs, mv_status *status) {
  double cost = 1;
  for (size_t i = 0; i < needs->conditions.count; i++) {
    const mv_expr *column = probed_column(needs, needs->conditions.items[i]);
    const mv_sampled *values =
        column ? mv_sample_values(
                     sample, mv_sample_column_sql(sample, mv_column_name(column), status), status)
               : nullptr;
    mv_dictionary seen = {};
    for (size_t row = 0; values && row < sample->count; row++)
      mv_dictionary_add(&seen, (mv_bytes){(const uint8_t *)&values->hashes[row], sizeof(uint32_t)},
                        status);
    if (mv_dictionary_count(&seen))
      cost = fmin(cost, cost_of_index_probe / (double)mv_dictionary_count(&seen));
    mv_dictionary_free(&seen);
  }
  return cost;
}
