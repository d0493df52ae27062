#include "agg/describe.h"

#include "agg/extreme.h"
#include "agg/json.h"
#include "agg/sum.h"

static void finish(const mv_agg_context *context, mv_buffer *out) {
  mv_put_byte(out, '}');
  mv_buffer_check(out, context->status);
}

void mv_describe_count(const mv_agg_context *context, void *state, mv_buffer *out) {
  mv_put_format(out, "{\"count\":%llu", (unsigned long long)*(const uint64_t *)state);
  finish(context, out);
}

void mv_describe_sum(const mv_agg_context *context, void *state, mv_buffer *out) {
  const mv_sum *sum = state;
  mv_put_format(out, "{\"count\":%llu,\"integer\":\"", (unsigned long long)sum->count);
  mv_put_json_wide(out, sum->low, sum->high);
  mv_put_text(out, "\",\"real\":");
  if (sum->inexact)
    mv_put_json_real(out, mv_sum_of_reals(sum));
  else
    mv_put_text(out, "null");
  finish(context, out);
}

void mv_describe_extreme(const mv_agg_context *context, void *state, mv_buffer *out) {
  mv_put_text(out, "{\"value\":");
  mv_put_json_value(out, state);
  finish(context, out);
}

void mv_describe_arg_extreme(const mv_agg_context *context, void *state, mv_buffer *out) {
  const mv_arg_extreme *best = state;
  mv_put_text(out, "{\"by\":");
  mv_put_json_value(out, &best->by);
  mv_put_text(out, ",\"value\":");
  mv_put_json_value(out, &best->value);
  finish(context, out);
}
