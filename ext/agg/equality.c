#include "agg/equality.h"

mv_bytes mv_folded_text(const mv_collation *collation, mv_bytes text, uint8_t *room) {
  while (collation == &mv_rtrim && text.size && text.data[text.size - 1] == ' ')
    text.size--;
  if (collation != &mv_nocase)
    return text;
  /* NOCASE compares nothing after a NUL but the length. */
  bool ended = false;
  for (size_t i = 0; i < text.size; i++) {
    uint8_t byte = ended ? 0 : text.data[i];
    room[i] = byte >= 'A' && byte <= 'Z' ? (uint8_t)(byte - 'A' + 'a') : byte;
    ended = !byte;
  }
  return (mv_bytes){room, text.size};
}
