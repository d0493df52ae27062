#include "agg/number.h"

/* Fifteen digits are below 2^53, so both they and their power of ten are exact doubles, and one
 * division gives the nearest double to the decimal. */
enum { MOST_DIGITS = 15 };

/* Reads [-]digits[.digits], which is what an imported CSV file holds. */
static bool read_short_decimal(mv_bytes text, mv_value *number) {
  bool negative = text.size && text.data[0] == '-';
  size_t digits = 0;
  int64_t whole = 0;
  int64_t divisor = 0; /* until the point */
  for (size_t i = negative; i < text.size; i++) {
    unsigned digit = text.data[i] - (unsigned)'0';
    if (digit <= 9 && digits++ < MOST_DIGITS) {
      whole = whole * 10 + digit;
      divisor *= 10;
    } else if (text.data[i] == '.' && !divisor) {
      divisor = 1;
    } else {
      return false;
    }
  }
  whole = negative ? -whole : whole;
  *number = divisor ? mv_real((double)whole / (double)divisor) : mv_integer(whole);
  return digits > 0;
}

/* Whether no number can start like this, as with an empty field, "NA" or "unavailable". */
static bool is_word(mv_bytes text) {
  return text.size == 0 || text.data[0] > '9';
}

mv_value mv_number_in_bytes(const mv_agg_context *context, const mv_value *value) {
  mv_value number;
  if (value->type == MV_TEXT && read_short_decimal(mv_value_bytes(value), &number))
    return number;
  if (value->type == MV_TEXT && is_word(mv_value_bytes(value)))
    return mv_real(0);
  return context->numbers->read(context->numbers, value, context->status);
}
