#include "advisor/demands.h"

#include "engine/schema.h"
#include "sql/parse.h"
#include "sql/resolve.h"

#include <math.h>

typedef struct finder {
  mv_connection *connection;
  const mv_planner *planner;
  mv_advice *advice;
  MV_LIST(mv_table_sample *) samples;
  mv_demands demands;
} finder;

static bool same_table(const mv_table *a, const mv_table *b) {
  return mv_same_name(a->name, b->name) && mv_same_name(a->schema, b->schema);
}

static mv_table_sample *sample_of(finder *self, const mv_table *table) {
  const mv_planner *planner = self->planner;
  for (size_t i = 0; i < self->samples.count; i++)
    if (same_table(self->samples.items[i]->table, table))
      return self->samples.items[i];
  mv_table_sample *sample =
      mv_sample_open(self->connection->database, table, planner->arena, planner->status);
  return sample && MV_PLAN_PUSH(planner, self->samples, sample) ? sample : nullptr;
}

static bool can_serve(const mv_view *view, const mv_table *table, const mv_planner *planner) {
  mv_state state;
  return view->definition && view->definition->base && mv_ok(&view->fault) &&
         same_table(view->definition->base, table) &&
         mv_state_read(view, &state, planner->arena, planner->status) && state.options.rewrite;
}

/* A present view will do if it comes near the demand's own. */
static bool is_served(finder *self, const mv_demand *demand) {
  const mv_planner *planner = self->planner;
  const mv_table *table = demand->needs->base->table;
  mv_schema *schema = mv_schema_open(self->connection, table->schema, false, planner->status);
  double least = fmin(demand->plain_cost / 2, fmax(4 * demand->own_cost, MV_SMALL_COST));
  const char *best = nullptr;
  for (size_t i = 0; schema && i < schema->items.count; i++) {
    const mv_view *view = mv_schema_view(schema, i, planner->status);
    if (!view || !can_serve(view, table, planner))
      continue;
    double cost = mv_cost_through_view(demand, view->definition, view->unit, planner);
    if (cost <= least) {
      least = cost;
      best = mv_arena_copy(planner->arena, view->name, strlen(view->name), planner->status);
    }
  }
  mv_schema_release(schema);
  return best &&
         MV_PLAN_PUSH(planner, self->advice->serving, ((mv_serving_view){table->schema, best}));
}

static void add_core(finder *self, const mv_query *statement, const mv_core *core, size_t query,
                     int64_t count) {
  const mv_planner *planner = self->planner;
  const mv_shape *shape = mv_shape_of(statement, core, planner);
  if (!shape || shape->refusal || shape->kind == MV_SHAPE_ROWS)
    return;
  const mv_from *base = nullptr;
  mv_table_sample *largest = nullptr;
  for (size_t i = 0; i < shape->core->sources.count; i++) {
    const mv_from *source = shape->core->sources.items[i];
    bool ordinary = source->table && source->table->kind == MV_TABLE_ORDINARY;
    mv_table_sample *sample = ordinary ? sample_of(self, source->table) : nullptr;
    if (sample && (!largest || sample->table_rows > largest->table_rows)) {
      largest = sample;
      base = source;
    }
  }
  mv_demand *demand = base ? MV_NEW(planner->arena, mv_demand, 1, planner->status) : nullptr;
  if (!demand)
    return;
  *demand = (mv_demand){
      .needs = mv_needs_of(shape, base, planner), .query = query, .weight = (double)count};
  if (mv_ok(planner->status) && mv_design_for(demand, largest, planner) && !is_served(self, demand))
    (void)MV_PLAN_PUSH(planner, self->demands, demand);
}

const mv_query *mv_read_query(const char *sql, const mv_planner *planner, mv_status *problem) {
  mv_query *query = mv_parse(sql, planner->arena, problem);
  if (query &&
      mv_resolve(query, &(mv_resolution){.catalog = planner->catalog}, planner->arena, problem))
    return query;
  if (problem->code != SQLITE_ERROR)
    mv_status_move(planner->status, problem);
  return nullptr;
}

mv_demands mv_find_demands(mv_connection *connection, const mv_workload *workload,
                           mv_advice *advice, const mv_planner *planner) {
  finder self = {.connection = connection, .planner = planner, .advice = advice};
  bool read_any = false;
  for (size_t i = 0; i < workload->queries.count && mv_ok(planner->status); i++) {
    mv_status problem = {};
    const mv_query *query = mv_read_query(workload->queries.items[i].sql, planner, &problem);
    read_any |= query != nullptr;
    if (!query && !advice->first_problem)
      advice->first_problem =
          mv_arena_printf(planner->arena, planner->status, "%s", mv_status_text(&problem));
    mv_status_clear(&problem);
    for (size_t j = 0; query && j < query->selects.count; j++) {
      const mv_select *select = query->selects.items[j];
      for (size_t k = 0; k < select->cores.count && mv_ok(planner->status); k++)
        add_core(&self, query, select->cores.items[k], i, workload->queries.items[i].count);
    }
  }
  if (read_any)
    advice->first_problem = nullptr;
  return self.demands;
}
