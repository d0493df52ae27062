#include "agg/describe.h"

#include "agg/decimal_key.h"
#include "agg/distinct.h"
#include "agg/equality.h"
#include "agg/extreme.h"
#include "agg/hyperloglog.h"
#include "agg/json.h"
#include "agg/percentile.h"
#include "agg/sum.h"
#include "agg/variance.h"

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

void mv_describe_moments(const mv_agg_context *context, void *state, mv_buffer *out) {
  const mv_moments *moments = state;
  mv_put_format(out, "{\"count\":%llu,\"origin\":", (unsigned long long)moments->count);
  mv_put_json_real(out, moments->origin);
  mv_put_text(out, ",\"offset\":");
  mv_put_json_real(out, moments->offset);
  mv_put_text(out, ",\"squares\":");
  mv_put_json_real(out, moments->squares);
  finish(context, out);
}

/* Goes before each item of a list. */
static mv_buffer *next_item(mv_buffer *out) {
  if (out->size && out->data[out->size - 1] != '[')
    mv_put_byte(out, ',');
  return out;
}

static void list_integer(void *out, int64_t integer) {
  mv_put_json_wide(next_item(out), (uint64_t)integer, integer < 0 ? UINT64_MAX : 0);
}

static void list_decimal(void *out, int64_t key) {
  mv_put_json_real(next_item(out), mv_decimal_of_key(key));
}

static void list_real(void *out, int64_t bits) {
  mv_put_json_real(next_item(out), mv_integer(bits).real);
}

/* Those that are UTF-8, or those that are not. */
static void list_texts(const mv_agg_context *context, mv_reader members, bool readable,
                       mv_buffer *out) {
  mv_buffer room = {};
  while (members.left) {
    mv_bytes text = mv_get_sized(&members);
    room.size = 0;
    if (!mv_buffer_extend(&room, text.size))
      break;
    text = mv_folded_text(context->collation, text, room.data);
    if (mv_is_utf8(text) != readable)
      continue;
    if (readable)
      mv_put_json_text(next_item(out), text);
    else
      mv_put_json_hex(next_item(out), "text:", text);
  }
  mv_buffer_check(&room, context->status);
  mv_buffer_free(&room);
}

void mv_describe_distinct(const mv_agg_context *context, void *state, mv_buffer *out) {
  mv_distinct *set = state;
  mv_integer_set_count(&set->integers, context->status);
  mv_integer_set_count(&set->decimals, context->status);
  mv_integer_set_count(&set->reals, context->status);
  mv_buffer room = {};
  const mv_reader texts = mv_text_set_members(&set->texts, &room, context->status);
  mv_put_text(out, "{\"integers\":[");
  mv_integer_set_each(&set->integers, list_integer, out);
  mv_put_text(out, "],\"reals\":[");
  mv_integer_set_each(&set->decimals, list_decimal, out);
  mv_integer_set_each(&set->reals, list_real, out);
  mv_put_text(out, "],\"texts\":[");
  list_texts(context, texts, true, out);
  mv_put_text(out, "],\"blobs\":[");
  list_texts(context, texts, false, out);
  for (mv_reader blobs = mv_reader_of(mv_string_set_list(&set->blobs)); blobs.left;)
    mv_put_json_hex(next_item(out), "", mv_get_sized(&blobs));
  mv_put_format(out, "],\"whole_reals\":%s", set->whole_reals ? "true" : "false");
  mv_buffer_free(&room);
  finish(context, out);
}

void mv_describe_hyperloglog(const mv_agg_context *context, void *state, mv_buffer *out) {
  uint8_t *registers = mv_allocate(MV_REGISTERS, context->status);
  if (!registers)
    return;
  mv_hyperloglog_registers(state, registers);
  mv_put_text(out, "{\"registers\":[");
  for (int64_t i = 0; i < MV_REGISTERS; i++) {
    if (registers[i])
      list_integer(out, i);
  }
  mv_put_text(out, "],\"ranks\":[");
  for (size_t i = 0; i < MV_REGISTERS; i++) {
    if (registers[i])
      list_integer(out, registers[i]);
  }
  mv_put_text(out, "],\"codes\":[");
  size_t count;
  int64_t *codes = mv_hyperloglog_codes(state, &count, context->status);
  for (size_t i = 0; i < count; i++)
    list_integer(out, codes[i]);
  mv_put_byte(out, ']');
  sqlite3_free(codes);
  sqlite3_free(registers);
  finish(context, out);
}

void mv_describe_percentile(const mv_agg_context *context, void *state, mv_buffer *out) {
  mv_bins bins = mv_percentile_bins(state, context->status);
  mv_put_text(out, "{\"values\":[");
  for (size_t i = 0; i < bins.count; i++)
    mv_put_json_real(next_item(out), mv_bin_value(bins.keys[i]));
  mv_put_text(out, "],\"counts\":[");
  for (size_t i = 0; i < bins.count; i++)
    list_integer(out, bins.counts[i]);
  mv_put_byte(out, ']');
  sqlite3_free(bins.keys);
  finish(context, out);
}

void mv_describe_registered(const mv_agg_context *context, void *state, mv_buffer *out) {
  mv_buffer bytes = {};
  context->kind->encode_cell(context, state, &bytes);
  mv_buffer_check(&bytes, context->status);
  mv_put_text(out, "{\"state\":");
  mv_put_json_hex(out, "", mv_buffer_bytes(&bytes));
  mv_buffer_free(&bytes);
  finish(context, out);
}
