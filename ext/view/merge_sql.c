#include "view/merge_sql.h"

#include "sql/typing.h"

static bool is_named(const mv_aggregate_call *call, const char *name) {
  return call->aggregate->native && strcmp(call->aggregate->name, name) == 0;
}

static bool is_count(const mv_aggregate_call *call) {
  return is_named(call, "count") && !call->aggregate->distinct;
}

static bool is_extreme(const mv_aggregate_call *call) {
  return is_named(call, "min") || is_named(call, "max");
}

bool mv_merges_as_state(const mv_aggregate_call *call) {
  return !is_count(call) && !(is_extreme(call) && mv_is_binary(call->collation));
}

bool mv_ignores_repeats(const mv_aggregate_call *call) {
  return is_extreme(call) || (call->aggregate->native && call->aggregate->distinct);
}

static void print_arguments(const mv_printer *printer, const mv_expr *call, size_t first) {
  for (size_t i = first; i < call->operands.count; i++) {
    mv_put_text(printer->out, ", ");
    mv_print(printer, mv_operand(call, i));
  }
}

/* Closes the aggregate's arguments. */
static void print_filter(const mv_printer *printer, const mv_expr *filter) {
  if (filter) {
    mv_put_text(printer->out, ") FILTER (WHERE ");
    mv_print(printer, filter);
  }
  mv_put_byte(printer->out, ')');
}

static void print_merge_call(const mv_printer *printer, const mv_aggregate_call *call,
                             const char *state) {
  const mv_aggregate *aggregate = call->aggregate;
  mv_put_format(printer->out, "mview_merge('%q%s', %d, %Q, %s", aggregate->name,
                aggregate->distinct ? " distinct" : "", mv_aggregate_arity(aggregate),
                call->collation, state);
  print_arguments(printer, call->expr, (size_t)call->argument_count);
}

/* Over no row at all, mview_merge and mview_repeat learn nothing and give NULL. */
static bool needs_empty_case(const mv_aggregate_call *call) {
  return !is_count(call) && !is_extreme(call) && !is_named(call, "sum") && !is_named(call, "avg");
}

static void open_empty_case(const mv_printer *printer, const mv_expr *filter) {
  mv_put_text(printer->out, "CASE WHEN count(*");
  print_filter(printer, filter);
  mv_put_text(printer->out, " THEN ");
}

static void close_empty_case(const mv_printer *printer, const mv_aggregate_call *call) {
  mv_put_text(printer->out, " ELSE (SELECT ");
  print_merge_call(printer, call, "NULL");
  mv_put_text(printer->out, ")) END");
}

void mv_print_merged(const mv_printer *printer, const mv_aggregate_call *call, const char *column,
                     const mv_expr *filter) {
  if (needs_empty_case(call))
    open_empty_case(printer, filter);
  if (is_count(call))
    mv_put_format(printer->out, "coalesce(sum(%s", column);
  else if (!mv_merges_as_state(call))
    mv_put_format(printer->out, "%s(%s", call->aggregate->name, column);
  else
    print_merge_call(printer, call, column);
  print_filter(printer, filter);
  mv_put_text(printer->out, is_count(call) ? ", 0)" : "");
  if (needs_empty_case(call))
    close_empty_case(printer, call);
}

void mv_print_repeated(const mv_printer *printer, const mv_aggregate_call *call,
                       const char *count_column) {
  mv_buffer *out = printer->out;
  if (mv_ignores_repeats(call)) {
    mv_put_format(out, "%s(%s", call->aggregate->name, call->expr->distinct ? "DISTINCT " : "");
    mv_print(printer, mv_operand(call->expr, 0));
    print_filter(printer, call->expr->filter);
    return;
  }
  if (needs_empty_case(call))
    open_empty_case(printer, call->expr->filter);
  if (!is_count(call)) {
    mv_put_format(out, "mview_repeat(%Q, %Q, %s", call->aggregate->name, call->collation,
                  count_column);
    print_arguments(printer, call->expr, 0);
  } else {
    mv_put_format(out, "coalesce(sum(%s * (", count_column);
    mv_print_primary(printer, mv_operand(call->expr, 0));
    mv_put_text(out, " IS NOT NULL)");
  }
  print_filter(printer, call->expr->filter);
  mv_put_text(out, is_count(call) ? ", 0)" : "");
  if (needs_empty_case(call))
    close_empty_case(printer, call);
}

/* CROSS JOIN keeps the cells in the outer loop: they have no index. */
void mv_print_lookups(const mv_printer *printer, const mv_aggregation *aggregation) {
  mv_buffer *out = printer->out;
  for (size_t i = 0; i < aggregation->lookups.count; i++) {
    const mv_from *lookup = aggregation->lookups.items[i];
    bool left = lookup->join == MV_JOIN_LEFT;
    mv_put_format(out, " %s JOIN \"%w\".\"%w\" AS ", left ? "LEFT" : "CROSS", lookup->table->schema,
                  lookup->table->name);
    mv_put_name(out, printer->labels ? printer->labels[lookup->index] : mv_source_label(lookup));
    if (left && lookup->on) {
      mv_put_text(out, " ON ");
      mv_print(printer, lookup->on);
    }
  }
  mv_put_text(out, aggregation->residual.count ? " WHERE " : "");
  mv_print_conjunction(printer, &aggregation->residual);
}
