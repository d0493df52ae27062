/* How each aggregate of a SELECT follows from a view's partials. */
#include "plan/matcher.h"

#include "agg/count.h"
#include "agg/sum.h"
#include "plan/implication.h"
#include "sql/typing.h"
#include "view/merge_sql.h"

typedef mv_matcher matcher;

static mv_value count_of_sum(const mv_agg_context *, void *state, const mv_value *, mv_arena *) {
  return mv_integer((int64_t)((const mv_sum *)state)->count);
}

static const mv_aggregate summed_count = {"count", .native = true, .partial = &mv_sum_partial,
                                          .finalize = count_of_sum};

static bool is_count(const mv_aggregate *aggregate) {
  return aggregate->finalize == mv_finalize_count || aggregate == &summed_count;
}

static mv_aggregate_call describe(const mv_expr *expr, const mv_aggregate *aggregate,
                                  const mv_exprs *arguments) {
  const mv_partial_kind *kind = aggregate->partial;
  int collated = kind->collated_argument;
  return (mv_aggregate_call){
      .expr = expr,
      .aggregate = aggregate,
      .argument_count = kind->argument_count,
      .collation = collated < 0 ? "BINARY" : mv_expr_typing(arguments->items[collated]).collation};
}

static bool is_never_null(const matcher *self, const mv_expr *expr) {
  return !expr || mv_is_never_null(expr, &self->match->offer->conditions) ||
         mv_is_never_null(expr, &self->match->needs->facts);
}

static const mv_expr *first_of(const mv_exprs *exprs) {
  return exprs->count ? exprs->items[0] : nullptr;
}

/* The aggregate that gives `wanted` over these arguments from a partial, or NULL. */
static const mv_aggregate *derive(const matcher *self, const mv_offered_partial *partial,
                                  const mv_aggregate *wanted, const mv_exprs *arguments) {
  if (is_count(wanted)) {
    const mv_expr *kept = first_of(&partial->arguments), *counted = first_of(arguments);
    bool counts = partial->kind == &mv_rows_partial || partial->kind == &mv_count_partial;
    if ((!counts && partial->kind != &mv_sum_partial) ||
        !(mv_expr_alike(kept, counted) ||
          (is_never_null(self, kept) && is_never_null(self, counted))))
      return nullptr;
    return counts ? mv_aggregate_find(nullptr, "count", kept != nullptr, false) : &summed_count;
  }
  bool same = partial->kind == wanted->partial;
  for (size_t i = 0; same && i < partial->arguments.count; i++)
    same = mv_expr_alike(partial->arguments.items[i], arguments->items[i]);
  return same ? wanted : nullptr;
}

static int add_measure(matcher *self, mv_route_measure measure) {
  mv_match *match = self->match;
  for (size_t i = 0; i < match->measures.count; i++) {
    const mv_route_measure *other = &match->measures.items[i];
    if (other->aggregate == measure.aggregate && other->partial == measure.partial &&
        mv_expr_equal(other->parameter, measure.parameter))
      return (int)i;
  }
  if (measure.parameter && (mv_reads(measure.parameter, match->needs->base) & MV_READS_FROM ||
                            !mv_take_arguments(self, measure.parameter)))
    return -1;
  return MV_PLAN_PUSH(self->planner, match->measures, measure) ? (int)match->measures.count - 1
                                                               : -1;
}

/* Both directions, so that `5 < x` finds `x > 5`. */
static bool same_filter(const mv_expr *a, const mv_expr *b) {
  mv_expr *both[] = {(mv_expr *)a, (mv_expr *)b};
  return a && b
             ? mv_implies(&(mv_exprs){both, 1, 1}, b) && mv_implies(&(mv_exprs){both + 1, 1, 1}, a)
             : a == b;
}

static bool reads_row_alone(const matcher *self, const mv_expr *expr) {
  return !(mv_reads(expr, self->match->needs->base) & (MV_READS_OTHER | MV_READS_OUTER));
}

static int find_measure(matcher *self, const mv_aggregate *wanted, const mv_exprs *arguments,
                        const mv_expr *filter) {
  const mv_needs *needs = self->match->needs;
  size_t count = (size_t)wanted->partial->argument_count;
  for (size_t i = 0; i < count; i++) {
    const mv_expr *argument = arguments->items[i];
    /* A row that a LEFT JOIN makes up must add nothing. */
    if (!reads_row_alone(self, argument) ||
        (needs->optional && (argument->kind != MV_EXPR_COLUMN || !wanted->native)))
      return -1;
  }
  const mv_offer *offer = self->match->offer;
  const mv_aggregate_call call = describe(nullptr, wanted, arguments);
  mv_route_measure best = {.parameter =
                               arguments->count > count ? arguments->items[count] : nullptr,
                           .merges_as_state = mv_merges_as_state(&call)};
  for (size_t i = 0; reads_row_alone(self, filter) && i < offer->partials.count; i++) {
    const mv_offered_partial *partial = &offer->partials.items[i];
    const mv_aggregate *derived = derive(self, partial, wanted, arguments);
    if (derived && same_filter(partial->filter, filter) &&
        (!best.aggregate || best.aggregate == &summed_count)) {
      best.aggregate = derived;
      best.partial = (int)i;
    }
  }
  return best.aggregate ? add_measure(self, best) : -1;
}

int mv_match_row_count(matcher *self) {
  return find_measure(self, mv_aggregate_find(nullptr, "count", 0, false), &(mv_exprs){}, nullptr);
}

static bool answer_from_measure(matcher *self, mv_call_answer *answer, const mv_exprs *arguments,
                                const mv_expr *filter) {
  if (self->match->needs->optional && !arguments->count)
    return false;
  answer->measure = find_measure(self, answer->call.aggregate, arguments, filter);
  if (answer->measure >= 0 || !filter || !mv_can_cover(self, filter))
    return answer->measure >= 0;
  answer->measure = find_measure(self, answer->call.aggregate, arguments, nullptr);
  answer->filter = answer->measure >= 0 ? filter : nullptr;
  return answer->measure >= 0;
}

/* count(DISTINCT id) is count(id). */
static bool answer_as_row_count(matcher *self, mv_call_answer *answer, const mv_expr *call) {
  if (!call->distinct || !mv_counts_rows(call))
    return false;
  answer->call = describe(call, mv_aggregate_find(nullptr, "count", 1, false), &call->operands);
  return answer_from_measure(self, answer, &call->operands, call->filter);
}

static bool answer_from_fields(matcher *self, mv_call_answer *answer, const mv_expr *call) {
  for (size_t i = 0; i < call->operands.count; i++) {
    if (!mv_can_cover(self, mv_operand(call, i)))
      return false;
  }
  bool repeats = !mv_ignores_repeats(&answer->call);
  if (!mv_can_cover(self, call->filter) ||
      (repeats && (answer->measure = mv_match_row_count(self)) < 0))
    return false;
  answer->repeated = true;
  answer->filter = call->filter;
  for (size_t i = 0; i < call->operands.count; i++)
    mv_cover(self, mv_operand(call, i));
  return true;
}

/* The answer, still to be found, to function(argument) FILTER (WHERE filter). NULL on failure. */
static mv_call_answer *part_of(const matcher *self, const char *function, const mv_expr *argument,
                               const mv_expr *filter) {
  const mv_planner *planner = self->planner;
  mv_expr *call = mv_expr_make(MV_EXPR_CALL, argument, nullptr, planner->arena, planner->status);
  mv_call_answer *part = MV_NEW(planner->arena, mv_call_answer, 1, planner->status);
  if (!mv_ok(planner->status))
    return nullptr;
  call->text = function;
  call->filter = (mv_expr *)filter;
  part->call = describe(call, mv_aggregate_find(nullptr, call->text, 1, false), &call->operands);
  return part;
}

/* (NOT c) IS NOT 0, since a column may be named "true". */
static const mv_expr *unless(const mv_planner *planner, const mv_expr *condition) {
  static const mv_expr zero = {.kind = MV_EXPR_INTEGER, .text = "0", .height = 1};
  const mv_expr *opposite =
      mv_expr_make(MV_EXPR_NOT, condition, nullptr, planner->arena, planner->status);
  return mv_expr_make(MV_EXPR_IS_NOT, opposite, &zero, planner->arena, planner->status);
}

/* f(CASE WHEN c THEN x END) is f(x) FILTER (WHERE c), but that CASE drops the collation of x. With
 * a constant after ELSE, a sum is that of its two parts. */
static bool answer_from_case(matcher *self, mv_call_answer *answer, const mv_expr *call) {
  mv_conditional choice = mv_conditional_of(call);
  const mv_aggregate *aggregate = answer->call.aggregate;
  mv_expr *value = (mv_expr *)choice.value;
  if (!value || !aggregate->native || !mv_is_binary(answer->call.collation) ||
      !mv_is_binary(describe(nullptr, aggregate, &(mv_exprs){&value, 1, 1}).collation))
    return false;
  if (!choice.otherwise)
    return answer_from_measure(self, answer, &(mv_exprs){&value, 1, 1}, choice.condition);
  if (!mv_is_plain_sum(call) ||
      mv_reads(choice.otherwise, self->match->needs->base) & ~(unsigned)MV_READS_PARAMETER)
    return false;
  mv_call_answer *rest =
      part_of(self, call->text, choice.otherwise, unless(self->planner, choice.condition));
  mv_call_answer *count = part_of(self, "count", value, nullptr);
  answer->rest = rest;
  answer->count = count;
  return count && answer_from_fields(self, rest, rest->call.expr) &&
         answer_from_measure(self, count, &count->call.expr->operands, choice.condition) &&
         answer_from_measure(self, answer, &count->call.expr->operands, choice.condition);
}

bool mv_match_aggregates(matcher *self) {
  const mv_exprs *calls = &self->match->needs->shape->calls;
  mv_call_answer *answers =
      MV_NEW(self->planner->arena, mv_call_answer, calls->count, self->planner->status);
  self->match->answers = answers;
  bool plain = true;
  for (size_t i = 0; answers && i < calls->count; i++) {
    const mv_expr *call = calls->items[i];
    mv_call_answer *answer = &answers[i];
    const mv_aggregate *aggregate = mv_aggregate_called(call, self->planner);
    if (!aggregate)
      return false;
    answer->call = describe(call, aggregate, &call->operands);
    if (!answer_from_measure(self, answer, &call->operands, call->filter) &&
        !answer_as_row_count(self, answer, call) && !answer_from_fields(self, answer, call) &&
        !answer_from_case(self, answer, call))
      mv_note_missing(self, call);
    mv_cover(self, answer->filter);
    if (answer->rest && answer->count) {
      mv_cover(self, answer->rest->filter);
      mv_cover(self, answer->count->filter);
    }
    plain &= !answer->repeated && !answer->filter && !answer->rest;
  }
  return plain;
}
