/* Each kind of state as a JSON object that another engine can merge. Every member is always there.
 *
 *   rows, count  {"count": 3}
 *   sum          {"count": 3, "integer": "12", "real": 0.5}
 *                  The sum is integer + real. `integer` is text, as it may take 128 bits (38
 *                  digits). `real` is null if every value was an integer.
 *   min, max     {"value": V}
 *   arg_min/max  {"by": V, "value": V}
 *   moments      {"count": 3, "origin": 1e9, "offset": 0.25, "squares": 2.5}
 *                  The mean is origin + offset; `squares` sums the squared distances from it.
 *   distinct     {"integers": [..], "reals": [..], "texts": [..], "blobs": [..],
 *                 "whole_reals": false}
 *                  Each list merges by union. A real that equals an integer is listed as that
 *                  integer, and sets `whole_reals`. Texts are folded for NOCASE and RTRIM, and may
 *                  then repeat. One that is not UTF-8 is among the blobs, as "text:" and its hex.
 *   hyperloglog  {"registers": [..], "ranks": [..], "codes": [..]}
 *                  The numbers (0 to 16383) and contents of the registers that are not zero. They
 *                  merge by the greatest rank of each register. A sketch of up to 4096 values also
 *                  lists its codes, which merge by union; a larger one has registers and no codes.
 *                  While every sketch has its codes and their union is within 4096, its size is
 *                  the count.
 *   ddsketch     {"values": [..], "counts": [..]}
 *                  The bins in ascending order. They merge by adding the counts of equal values.
 *   registered   {"state": "hex of what the application's encode wrote"}
 *
 * V is null, or one of {"integer": 1}, {"real": 1.5}, {"text": "a"} and {"blob": "00ff"}. A real
 * has all its digits, or is one of the strings "Infinity", "-Infinity" and "NaN". */
#ifndef MV_AGG_DESCRIBE_H
#define MV_AGG_DESCRIBE_H

#include "agg/aggregate.h"

typedef void mv_describer(const mv_agg_context *context, void *state, mv_buffer *out);

mv_describer mv_describe_count, mv_describe_sum, mv_describe_extreme, mv_describe_arg_extreme,
    mv_describe_moments, mv_describe_distinct, mv_describe_hyperloglog, mv_describe_percentile,
    mv_describe_registered;

#endif
