#include "agg/ascending.h"

enum { FEW = 40, MOST_RUNS = 32, DIGIT_BITS = 9, DIGITS = 1 << DIGIT_BITS };

static void insertion_sort(int64_t *integers, size_t count) {
  for (size_t i = 1; i < count; i++) {
    int64_t moving = integers[i];
    size_t at = i;
    for (; at && integers[at - 1] > moving; at--)
      integers[at] = integers[at - 1];
    integers[at] = moving;
  }
}

/* One stable pass of a radix sort, by a digit of each integer's distance from the least. */
static void distribute(const int64_t *restrict from, int64_t *restrict to, size_t count,
                       uint64_t least, unsigned shift) {
  uint32_t starts[DIGITS] = {};
  for (size_t i = 0; i < count; i++)
    starts[((uint64_t)from[i] - least) >> shift & (DIGITS - 1)]++;
  for (uint32_t digit = 0, total = 0; digit < DIGITS; digit++) {
    total += starts[digit];
    starts[digit] = total - starts[digit];
  }
  for (size_t i = 0; i < count; i++)
    to[starts[((uint64_t)from[i] - least) >> shift & (DIGITS - 1)]++] = from[i];
}

static unsigned width_of(uint64_t number) {
  return 64 - (unsigned)__builtin_clzll(number | 1);
}

/* Sorts by enough of the highest digits to tell most integers apart, and then each run that agrees
 * in those. So a wide range costs no more passes than a narrow one. */
static void sort(int64_t *integers, size_t count, int64_t *spare) {
  if (count <= FEW) {
    insertion_sort(integers, count);
    return;
  }
  int64_t least = integers[0];
  int64_t greatest = least;
  bool sorted = true;
  for (size_t i = 1; i < count; i++) {
    sorted &= integers[i] >= greatest;
    least = integers[i] < least ? integers[i] : least;
    greatest = integers[i] > greatest ? integers[i] : greatest;
  }
  if (sorted)
    return;
  unsigned width = width_of((uint64_t)greatest - (uint64_t)least);
  unsigned wanted = (width_of(count) / DIGIT_BITS + 1) * DIGIT_BITS;
  unsigned ignored = width > wanted + DIGIT_BITS ? width - wanted : 0;
  bool in_spare = false;
  for (unsigned shift = ignored; shift < width; shift += DIGIT_BITS) {
    distribute(in_spare ? spare : integers, in_spare ? integers : spare, count, (uint64_t)least,
               shift);
    in_spare = !in_spare;
  }
  if (in_spare)
    memcpy(integers, spare, count * sizeof *spare);
  for (size_t start = 0, end = 0; ignored && start < count; start = end) {
    uint64_t top = ((uint64_t)integers[start] - (uint64_t)least) >> ignored;
    while (end < count && ((uint64_t)integers[end] - (uint64_t)least) >> ignored == top)
      end++;
    if (end - start > 1)
      sort(integers + start, end - start, spare);
  }
}

/* Merges two ascending halves, with no branch that depends on their order. */
static void merge_halves(int64_t *integers, size_t half, size_t count, int64_t *restrict spare) {
  memcpy(spare, integers, half * sizeof *spare);
  size_t left = 0, right = half, out = 0;
  while (left < half && right < count) {
    int64_t a = spare[left], b = integers[right];
    integers[out++] = b < a ? b : a;
    right += b < a;
    left += b >= a;
  }
  memcpy(integers + out, spare + left, (half - left) * sizeof *spare);
}

/* Run i is from starts[i] up to starts[i + 1]. They are split by their sizes, so that a long one
 * is moved few times. */
static void merge_runs(int64_t *integers, const size_t *starts, size_t runs, int64_t *spare) {
  if (runs < 2)
    return;
  size_t first = starts[0], end = starts[runs], split = 1;
  while (split + 1 < runs && starts[split] + starts[split + 1] < first + end)
    split++;
  merge_runs(integers, starts, split, spare);
  merge_runs(integers, starts + split, runs - split, spare);
  merge_halves(integers + first, starts[split] - first, end - first, spare);
}

/* Stored sets that are put end to end make a few ascending runs. False if there are many. */
static bool sort_runs(int64_t *integers, size_t count, int64_t *spare) {
  size_t starts[MOST_RUNS + 1] = {};
  size_t runs = 1;
  for (size_t i = 1; i < count; i++) {
    if (integers[i] >= integers[i - 1])
      continue;
    if (runs == MOST_RUNS)
      return false;
    starts[runs++] = i;
  }
  starts[runs] = count;
  merge_runs(integers, starts, runs, spare);
  return true;
}

bool mv_sort_integers(int64_t *integers, size_t count, mv_status *status) {
  if (count <= FEW) {
    insertion_sort(integers, count);
    return true;
  }
  int64_t *spare = sqlite3_malloc64(count * sizeof *spare);
  if (!spare)
    return mv_fail_memory(status);
  if (!sort_runs(integers, count, spare))
    sort(integers, count, spare);
  sqlite3_free(spare);
  return true;
}

void mv_put_ascending(mv_buffer *out, int64_t *integers, size_t count) {
  mv_put_varint(out, count);
  if (count)
    mv_put_signed(out, integers[0]);
  if (count < 2)
    return;
  uint64_t first = (uint64_t)integers[0];
  for (size_t i = count - 1; i; i--)
    integers[i] = (int64_t)((uint64_t)integers[i] - (uint64_t)integers[i - 1]);
  integers[0] = 0;
  mv_put_integers(out, integers, count);
  for (size_t i = 0; i < count; i++) {
    first += (uint64_t)integers[i];
    integers[i] = (int64_t)first;
  }
}

mv_ascending mv_get_ascending(mv_reader *reader) {
  static const uint8_t no_gap[MV_PACKED_SLACK];
  uint64_t count = mv_get_varint(reader);
  mv_ascending list = {.gaps.data = no_gap};
  if (count)
    list.latest = (uint64_t)mv_get_signed(reader);
  if (count > 1) {
    reader->failed |= count / 8 > reader->left;
    list.gaps = mv_get_integers(reader, (size_t)count);
  }
  list.count = reader->failed ? 0 : (size_t)count;
  return list;
}
