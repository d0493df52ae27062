#include "advisor/advice.h"

#include "advisor/demands.h"
#include "base/sort.h"
#include "sql/print.h"
#include "store/catalog.h"

#include <math.h>

typedef struct cluster {
  mv_design candidate;
  mv_demands demands;
  double *costs; /* of each demand */
} cluster;

typedef MV_LIST(cluster) clusters;

/* One view less to keep up is worth this many bytes for each row of its table. */
static const double upkeep_bytes = 1;

static double table_rows(const mv_demand *demand) {
  return fmax((double)demand->own.draft.sample->table_rows, 1);
}

static bool suits(const mv_demand *demand, double cost) {
  return cost <= fmin(fmax(2 * demand->own_cost, MV_SMALL_COST), demand->plain_cost / 2);
}

/* The cluster with one more demand. False if that would not suit them all. */
static bool try_joining(const cluster *old, mv_demand *demand, cluster *joined,
                        const mv_planner *planner) {
  mv_view_draft draft;
  *joined = (cluster){.demands = old->demands};
  joined->demands.capacity = joined->demands.count; /* so that the push makes a copy */
  if (!mv_draft_merge(&old->candidate.draft, &demand->own.draft, &draft, planner) ||
      !MV_PLAN_PUSH(planner, joined->demands, demand))
    return false;
  size_t count = joined->demands.count;
  joined->costs = MV_NEW(planner->arena, double, count, planner->status);
  if (!joined->costs || !mv_weigh_draft(&draft, joined->demands.items, count, &joined->candidate,
                                        joined->costs, planner))
    return false;
  for (size_t i = 0; i < count; i++)
    if (!suits(joined->demands.items[i], joined->costs[i]))
      return false;
  return joined->candidate.estimate.bytes < draft.sample->row_bytes * table_rows(demand) * 0.8;
}

static void place(clusters *all, mv_demand *demand, const mv_planner *planner) {
  double least_added = demand->own.estimate.bytes + upkeep_bytes * table_rows(demand);
  cluster *chosen = nullptr, best = {}, joined;
  for (size_t i = 0; i < all->count && least_added > 0; i++) {
    if (!try_joining(&all->items[i], demand, &joined, planner))
      continue;
    double added = joined.candidate.estimate.bytes - all->items[i].candidate.estimate.bytes;
    if (added <= least_added) {
      least_added = added;
      chosen = &all->items[i];
      best = joined;
    }
  }
  cluster alone = {.candidate = demand->own, .costs = &demand->own_cost};
  if (chosen)
    *chosen = best;
  else if (MV_PLAN_PUSH(planner, alone.demands, demand))
    (void)MV_PLAN_PUSH(planner, *all, alone);
}

/* The largest views first: the small ones then often fit in for nothing. */
static int by_size(void *context, uint32_t a, uint32_t b) {
  mv_demand *const *demands = context;
  double left = demands[a]->own.estimate.bytes, right = demands[b]->own.estimate.bytes;
  return (left < right) - (left > right);
}

/* Letters and digits, with one underscore for each run of anything else. */
static void put_slug(mv_buffer *out, const char *text, size_t most) {
  for (; *text && out->size < most; text++) {
    char lower = (char)(*text | 0x20);
    if ((lower >= 'a' && lower <= 'z') || (*text >= '0' && *text <= '9'))
      mv_put_byte(out, (uint8_t)lower);
    else if (out->size && out->data[out->size - 1] != '_')
      mv_put_byte(out, '_');
  }
  if (out->size && out->data[out->size - 1] == '_')
    out->size--;
}

static const char *stem_of(const mv_design *candidate, const mv_planner *planner) {
  enum { LONGEST = 56 };
  const mv_view_draft *draft = &candidate->draft;
  mv_buffer out = {};
  put_slug(&out, draft->sample->table->name, LONGEST / 2);
  mv_put_text(&out, out.size ? "" : "rows");
  for (size_t i = 0; i < draft->keys.count && out.size < LONGEST; i++) {
    mv_put_text(&out, i ? "_" : "_by_");
    put_slug(&out, draft->keys.items[i], LONGEST);
  }
  mv_put_text(&out, draft->time ? "_" : draft->keys.count ? "" : "_totals");
  if (draft->time)
    mv_put_grain(&out, &candidate->options.time_bucket);
  return mv_buffer_finish(&out, planner->arena, planner->status);
}

static bool is_name_taken(mv_connection *connection, const mv_advice *advice, const char *schema,
                          const char *name, mv_status *status) {
  for (size_t i = 0; i < advice->proposals.count; i++)
    if (mv_same_name(advice->proposals.items[i].name, name))
      return true;
  mv_statement statement =
      mv_prepare(connection->database, status,
                 "SELECT 1 FROM \"%w\".sqlite_master WHERE name = ?1 COLLATE NOCASE", schema);
  mv_bind(&statement, 1, mv_string(name));
  bool taken = mv_step(&statement);
  mv_finish(&statement);
  return taken;
}

static bool is_first_of_query(const mv_demands *demands, size_t index) {
  for (size_t i = 0; i < index; i++)
    if (demands->items[i]->query == demands->items[index]->query)
      return false;
  return true;
}

static mv_proposal proposal_of(const cluster *group) {
  const mv_design *candidate = &group->candidate;
  mv_proposal proposal = {.schema = candidate->draft.sample->table->schema,
                          .select = candidate->select,
                          .options = candidate->options,
                          .bytes = (int64_t)candidate->estimate.bytes + 1};
  double before = 0, after = 0;
  for (size_t i = 0; i < group->demands.count; i++) {
    const mv_demand *demand = group->demands.items[i];
    before += demand->weight * demand->plain_cost;
    after += demand->weight * group->costs[i];
    proposal.queries += is_first_of_query(&group->demands, i) ? (int64_t)demand->weight : 0;
  }
  proposal.speedup = round(10 * before / after) / 10;
  proposal.worth = (before - after) * table_rows(group->demands.items[0]) / (double)proposal.bytes;
  return proposal;
}

static void propose(mv_connection *connection, mv_advice *advice, const cluster *group,
                    const mv_planner *planner) {
  mv_proposal proposal = proposal_of(group);
  const char *stem = proposal.name = stem_of(&group->candidate, planner);
  for (int number = 2; mv_ok(planner->status) && is_name_taken(connection, advice, proposal.schema,
                                                               proposal.name, planner->status);
       number++)
    proposal.name = mv_arena_printf(planner->arena, planner->status, "%s_%d", stem, number);
  if (!mv_ok(planner->status) || !MV_PLAN_PUSH(planner, advice->proposals, proposal))
    return;
  mv_proposal *at = &advice->proposals.items[advice->proposals.count - 1];
  for (; at > advice->proposals.items && at[-1].worth < proposal.worth; at--)
    *at = at[-1];
  *at = proposal;
}

mv_advice mv_advise(mv_connection *connection, const mv_workload *workload, mv_arena *arena,
                    mv_status *status) {
  mv_advice advice = {};
  mv_planner planner = {mv_catalog_open(connection->database, arena, status), &connection->registry,
                        arena, status};
  if (!mv_ok(status))
    return advice;
  mv_demands demands = mv_find_demands(connection, workload, &advice, &planner);
  uint32_t *order = mv_sorted_indexes(demands.count, by_size, demands.items, status);
  clusters all = {};
  for (size_t i = 0; i < demands.count && mv_ok(status); i++)
    place(&all, demands.items[order[i]], &planner);
  sqlite3_free(order);
  for (size_t i = 0; i < all.count && mv_ok(status); i++)
    propose(connection, &advice, &all.items[i], &planner);
  return advice;
}

const char *mv_proposal_ddl(const mv_proposal *proposal, mv_arena *arena, mv_status *status) {
  mv_buffer out = {};
  mv_put_text(&out, "CREATE VIRTUAL TABLE ");
  if (!mv_same_name(proposal->schema, "main"))
    mv_put_format(&out, "\"%w\".", proposal->schema);
  mv_put_name(&out, proposal->name);
  mv_put_format(&out, " USING mview((%s)%s", proposal->select, proposal->options.given ? ", " : "");
  mv_put_options(&out, &proposal->options, MV_IN_DEFINITION);
  mv_put_byte(&out, ')');
  return mv_buffer_finish(&out, arena, status);
}
