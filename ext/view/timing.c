/* The time column, and the grain of a definition that groups by time_bucket() itself. */
#include "sql/resolve.h"
#include "view/analyzer.h"

enum { GRAIN, TIME, ZONE, UNIT, ARGUMENTS };

typedef struct bucketing {
  const mv_expr *time;
  mv_grain grain;
  const char *zone;
  mv_unit unit;
} bucketing;

/* Whether the group is time_bucket() of a base column with literal arguments. Those that are
 * literal but wrong fail the status. */
static bool read_bucketing(const mv_analyzer *analyzer, const mv_expr *group, bucketing *found) {
  if (!mv_is_call(group, "time_bucket") || group->operands.count <= TIME ||
      group->operands.count > ARGUMENTS)
    return false;
  *found = (bucketing){.time = mv_operand(group, TIME), .zone = "UTC"};
  if (found->time->kind != MV_EXPR_COLUMN || found->time->source != analyzer->aggregation->base)
    return false;
  mv_value values[ARGUMENTS] = {};
  for (size_t i = 0; i < group->operands.count; i++)
    if (i != TIME && !mv_expr_literal(mv_operand(group, i), &values[i]))
      return false;
  if (values[GRAIN].type == MV_NULL || mv_is_number(&values[ZONE]))
    return false;
  if (values[ZONE].type == MV_TEXT)
    found->zone = (const char *)values[ZONE].data;
  return mv_grain_parse(&values[GRAIN], &found->grain, analyzer->status) &&
         (values[UNIT].type == MV_NULL ||
          mv_unit_parse(mv_value_bytes(&values[UNIT]), &found->unit, analyzer->status));
}

static bool find_time_column(mv_analyzer *analyzer, const char *name) {
  const mv_from *base = analyzer->aggregation->base;
  const mv_renames *renames = analyzer->source->renames;
  /* As the SELECT would write it: `time = o.ts`. */
  const char *label = mv_source_label(base);
  size_t size = strlen(label);
  int column;
  bool found = mv_source_find(base, name, renames, &column);
  if (!found && sqlite3_strnicmp(name, label, (int)size) == 0 && name[size] == '.') {
    name += size + 1;
    found = mv_source_find(base, name, renames, &column);
  }
  if (!found)
    return mv_fail(analyzer->status, "no such column: %s; the time option must name a column of %s",
                   name, base->table->name);
  mv_expr *time = mv_expr_make_column(base, column, analyzer->arena, analyzer->status);
  if (time)
    time->text = name;
  analyzer->analysis->time = time;
  return time != nullptr;
}

static mv_unit plain_unit(mv_unit unit) {
  return unit == MV_UNIT_UNSTATED ? MV_UNIT_SECONDS : unit;
}

/* If the options give another zone or unit than the call, the group is a key like any other. */
static void adopt(mv_analyzer *analyzer, size_t group, const bucketing *call) {
  mv_options *options = &analyzer->definition->options;
  if (!analyzer->analysis->time) {
    analyzer->analysis->time = call->time;
    options->time = call->time->text;
  }
  if (!mv_option_given(options, MV_OPTION_TIME_BUCKET))
    options->time_bucket = call->grain;
  if (!mv_option_given(options, MV_OPTION_TIME_ZONE))
    options->time_zone = call->zone;
  if (!mv_option_given(options, MV_OPTION_TIME_UNIT))
    options->time_unit = call->unit;
  if (mv_same_name(options->time_zone, call->zone) &&
      plain_unit(options->time_unit) == plain_unit(call->unit)) {
    analyzer->analysis->own_group = (int)group;
    analyzer->definition->own_grain = call->grain;
  }
}

bool mv_plan_time(mv_analyzer *analyzer) {
  const mv_options *options = &analyzer->definition->options;
  const mv_analysis *analysis = analyzer->analysis;
  if (options->time && !find_time_column(analyzer, options->time))
    return false;
  const mv_exprs *groups = &analyzer->aggregation->groups;
  for (size_t i = 0; i < groups->count; i++) {
    bucketing call;
    if (read_bucketing(analyzer, groups->items[i], &call) &&
        (!analysis->time || mv_expr_equal(analysis->time, call.time))) {
      adopt(analyzer, i, &call);
      break;
    }
  }
  if (analysis->time)
    analyzer->definition->time_column = analysis->time->column;
  else if (mv_options_need_time(options))
    mv_fail(analyzer->status, "time_bucket, time_unit and time_zone need a time column; add the "
                              "option time = COLUMN");
  return mv_ok(analyzer->status);
}
