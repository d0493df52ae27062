/* What a program tells beside its signatures: values, and the range of a condition. */
#include "plan/operation.h"

static mv_value print_moment(int64_t moment, mv_bytes format, char *room) {
  /* Where each of MV_PRINTED_LETTERS starts in YYYY-MM-DD HH:MM:SS. */
  static const uint8_t starts[] = {['Y'] = 0,  ['m'] = 5,  ['d'] = 8,
                                   ['H'] = 11, ['M'] = 14, ['S'] = 17};
  char whole[MV_TIME_TEXT_SIZE];
  mv_instant_text((mv_instant){mv_floor_divide(moment, 1000), 0}, whole);
  size_t size = 0;
  for (size_t at = 0; at < format.size; at++) {
    if (format.data[at] != '%') {
      room[size++] = (char)format.data[at];
      continue;
    }
    uint8_t letter = format.data[++at];
    memcpy(room + size, whole + starts[letter], 4);
    size += letter == 'Y' ? 4 : 2;
  }
  return mv_text(room, size);
}

void mv_steps_put_value(const mv_steps *steps, const mv_signature *signature, mv_buffer *out) {
  char room[2 * MV_LONGEST_FORMAT];
  mv_value value = steps->format.type == MV_TEXT
                       ? print_moment(signature->words[signature->count - 1],
                                      mv_value_bytes(&steps->format), room)
                       : signature->value;
  mv_put_value(out, &value);
}

static void narrow_end(mv_value_range *range, int end, const mv_value *bound, bool open) {
  int order = mv_value_compare(bound, &range->ends[end], nullptr);
  if (range->ends[end].type == MV_NULL || (end ? order < 0 : order > 0) || (!order && open)) {
    range->ends[end] = *bound;
    range->open[end] = open;
  }
}

bool mv_steps_narrow(const mv_steps *steps, mv_value_range *range) {
  mv_value_range narrowed = *range;
  for (size_t i = 1; i < steps->operations.count; i++) {
    const mv_operation *operation = &steps->operations.items[i];
    int64_t outcomes = operation->number;
    if (operation->code != MV_DO_COMPARE || !outcomes || outcomes == (MV_BELOW | MV_ABOVE))
      return false;
    for (int end = 0; end < 2; end++) {
      if (!(outcomes & (end ? MV_ABOVE : MV_BELOW)))
        narrow_end(&narrowed, end, &operation->value, !(outcomes & MV_LEVEL));
    }
  }
  if (steps->known && steps->decides)
    *range = narrowed;
  return steps->known && steps->decides;
}
