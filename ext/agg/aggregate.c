#include "agg/aggregate.h"

#include "agg/count.h"
#include "agg/distinct.h"
#include "agg/extreme.h"
#include "agg/hyperloglog.h"
#include "agg/percentile.h"
#include "agg/registered.h"
#include "agg/sum.h"
#include "agg/variance.h"

static const mv_aggregate built_in[] = {
    {"count", .native = true, .partial = &mv_rows_partial, .finalize = mv_finalize_count},
    {"count", .native = true, .partial = &mv_count_partial, .finalize = mv_finalize_count},
    {"sum", .native = true, .partial = &mv_sum_partial, .finalize = mv_finalize_sum},
    {"total", .native = true, .partial = &mv_sum_partial, .finalize = mv_finalize_total},
    {"avg", .native = true, .partial = &mv_sum_partial, .finalize = mv_finalize_avg},
    {"min", .native = true, .partial = &mv_min_partial, .finalize = mv_finalize_extreme},
    {"max", .native = true, .partial = &mv_max_partial, .finalize = mv_finalize_extreme},
    {"count", .distinct = true, .native = true, .partial = &mv_distinct_partial,
     .finalize = mv_finalize_count_distinct},
    {"sum", .distinct = true, .native = true, .partial = &mv_distinct_partial,
     .finalize = mv_finalize_sum_distinct},
    {"total", .distinct = true, .native = true, .partial = &mv_distinct_partial,
     .finalize = mv_finalize_total_distinct},
    {"avg", .distinct = true, .native = true, .partial = &mv_distinct_partial,
     .finalize = mv_finalize_avg_distinct},
    {"var_pop", .partial = &mv_moments_partial, .finalize = mv_finalize_var_pop},
    {"var_samp", .partial = &mv_moments_partial, .finalize = mv_finalize_var_samp},
    {"stddev_pop", .partial = &mv_moments_partial, .finalize = mv_finalize_stddev_pop},
    {"stddev_samp", .partial = &mv_moments_partial, .finalize = mv_finalize_stddev_samp},
    {"arg_min", .partial = &mv_arg_min_partial, .finalize = mv_finalize_arg_extreme},
    {"first", .partial = &mv_arg_min_partial, .finalize = mv_finalize_arg_extreme},
    {"arg_max", .partial = &mv_arg_max_partial, .finalize = mv_finalize_arg_extreme},
    {"last", .partial = &mv_arg_max_partial, .finalize = mv_finalize_arg_extreme},
    {"approx_count_distinct", .partial = &mv_hyperloglog_partial,
     .finalize = mv_finalize_approx_count_distinct},
    {"approx_percentile", .check_parameter = mv_check_fraction, .partial = &mv_percentile_partial,
     .finalize = mv_finalize_approx_percentile},
};

const mv_aggregate *mv_aggregate_at(size_t index) {
  return index < MV_COUNT(built_in) ? &built_in[index] : nullptr;
}

static bool matches(const mv_aggregate *aggregate, const char *name, int argument_count,
                    bool distinct) {
  /* Repeats do not move a least or greatest value. */
  bool either = aggregate->finalize == mv_finalize_extreme;
  return mv_aggregate_arity(aggregate) == argument_count &&
         (either || aggregate->distinct == distinct) && sqlite3_stricmp(aggregate->name, name) == 0;
}

const mv_aggregate *mv_aggregate_find(const mv_registry *registry, const char *name,
                                      int argument_count, bool distinct) {
  for (size_t i = 0; i < MV_COUNT(built_in); i++) {
    if (matches(&built_in[i], name, argument_count, distinct))
      return &built_in[i];
  }
  for (size_t i = registry ? registry->entries.count : 0; i; i--) {
    const mv_aggregate *aggregate = &registry->entries.items[i - 1]->aggregate;
    if (matches(aggregate, name, argument_count, distinct))
      return aggregate;
  }
  return nullptr;
}

bool mv_aggregate_is_taken(const mv_registry *registry, const mv_aggregate *aggregate) {
  for (size_t i = 0; registry && i < registry->taken.count; i++) {
    if (registry->taken.items[i] == aggregate)
      return true;
  }
  return false;
}

void mv_registry_free(mv_registry *registry) {
  for (size_t i = 0; i < registry->entries.count; i++)
    mv_registered_free(registry->entries.items[i]);
  sqlite3_free(registry->entries.items);
  sqlite3_free(registry->taken.items);
  *registry = (mv_registry){};
}

static const uint32_t only_cell = 0;

void mv_put_state(const mv_agg_context *context, void *state, mv_buffer *out) {
  static const uint8_t slack[MV_PACKED_SLACK];
  context->kind->encode(context, state, &only_cell, 1, out);
  mv_put(out, slack, sizeof slack);
  mv_buffer_check(out, context->status);
}

void mv_merge_state(const mv_agg_context *context, mv_bytes blob, void *into) {
  if (blob.size < MV_PACKED_SLACK) {
    mv_fail_damaged(context->status);
    return;
  }
  blob.size -= MV_PACKED_SLACK;
  context->kind->decode(context, blob, 1, &(mv_gather){&only_cell, &only_cell, 1}, into);
}
