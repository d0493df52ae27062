#include "agg/integer_set.h"

#include "agg/ascending.h"

enum {
  PAGE_SHIFT = 16,
  PAGE_BITS = 1 << PAGE_SHIFT,
  PAGE_BYTES = PAGE_BITS / 8,
  PAGE_WORDS = PAGE_BITS / 64,
  DENSE = 512,       /* members for which a bitmap takes no more memory than a half-full list */
  MOST_STEPS = 3072, /* beyond this, reading the whole bitmap is faster by far */
  SKIP = 255,
  UNTIDIED = 1024, /* a list smaller than this has too few repeats to be worth many sorts */
};

/* In ascending order of number. */
struct mv_pages {
  size_t count, capacity;
  struct page {
    int64_t number;
    uint64_t *bits;
  } items[];
};

static int64_t page_number(int64_t member) {
  return member >> PAGE_SHIFT;
}

static int64_t *loose_of(mv_integer_set *set) {
  return set->capacity ? set->loose : &set->only;
}

static inline void set_bit(uint64_t *bits, uint64_t at, unsigned bit) {
  at &= PAGE_BITS - 1;
  ((uint8_t *)bits)[at / 8] |= (uint8_t)(bit << at % 8);
}

/* Where the page is, or belongs. Pages are most often consecutive, so that is tried first. */
static inline size_t page_index(const struct mv_pages *pages, int64_t number) {
  uint64_t guess = (uint64_t)number - (uint64_t)pages->items[0].number;
  if (guess < pages->count && pages->items[guess].number == number)
    return (size_t)guess;
  size_t low = 0;
  for (size_t high = pages->count; low < high;) {
    size_t middle = (low + high) / 2;
    if (pages->items[middle].number < number)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static inline uint64_t *find_page(const struct mv_pages *pages, int64_t number) {
  if (!pages)
    return nullptr;
  size_t at = page_index(pages, number);
  return at < pages->count && pages->items[at].number == number ? pages->items[at].bits : nullptr;
}

static bool reserve_page(mv_integer_set *set, mv_status *status) {
  size_t count = set->pages ? set->pages->count : 0;
  if (count && count < set->pages->capacity)
    return true;
  size_t capacity = count ? count * 2 : 4;
  struct mv_pages *pages =
      sqlite3_realloc64(set->pages, sizeof *pages + capacity * sizeof *pages->items);
  if (!pages)
    return mv_fail_memory(status);
  pages->count = count;
  pages->capacity = capacity;
  set->pages = pages;
  return true;
}

/* Finds or adds it. NULL on failure. */
static uint64_t *make_page(mv_integer_set *set, int64_t number, mv_status *status) {
  uint64_t *bits = find_page(set->pages, number);
  if (bits)
    return bits;
  size_t at = set->pages ? page_index(set->pages, number) : 0;
  bits = mv_allocate(PAGE_BYTES, status);
  if (!bits || !reserve_page(set, status)) {
    sqlite3_free(bits);
    return nullptr;
  }
  struct page *items = set->pages->items;
  memmove(items + at + 1, items + at, (set->pages->count++ - at) * sizeof *items);
  items[at] = (struct page){number, bits};
  return bits;
}

static size_t drop_repeats(int64_t *sorted, size_t count) {
  size_t kept = count > 0;
  int64_t previous = sorted[0];
  for (size_t i = 1; i < count; i++) {
    int64_t member = sorted[i];
    sorted[kept] = member;
    kept += member != previous;
    previous = member;
  }
  return kept;
}

static bool has_dense_page(const int64_t *sorted, size_t count) {
  for (size_t i = DENSE - 1; i < count; i++) {
    if (page_number(sorted[i]) == page_number(sorted[i - (DENSE - 1)]))
      return true;
  }
  return false;
}

static bool tidy(mv_integer_set *set, mv_status *status) {
  int64_t *loose = loose_of(set);
  if (!mv_sort_integers(loose, set->loose_count, status))
    return false;
  size_t count = drop_repeats(loose, set->loose_count);
  size_t kept = set->pages || has_dense_page(loose, count) ? 0 : count;
  for (size_t start = kept, end = start; start < count; start = end) {
    int64_t number = page_number(loose[start]);
    while (end < count && page_number(loose[end]) == number)
      end++;
    uint64_t *bits =
        end - start >= DENSE ? make_page(set, number, status) : find_page(set->pages, number);
    for (size_t i = start; i < end; i++) {
      if (bits)
        set_bit(bits, (uint64_t)loose[i], 1);
      else
        loose[kept++] = loose[i];
    }
  }
  set->loose_count = (uint32_t)kept;
  return mv_ok(status);
}

/* Leaves room for `more`, and the list at most half full, so that tidying is amortized. */
static bool make_room(mv_integer_set *set, size_t more, mv_status *status) {
  if (set->loose_count + more <= (set->capacity ? set->capacity : 1))
    return true;
  size_t before = set->loose_count;
  if (!tidy(set, status))
    return false;
  size_t needed = (size_t)set->loose_count * (before < UNTIDIED ? 4 : 2) + more;
  if (needed <= set->capacity)
    return true;
  int64_t *loose = sqlite3_realloc64(set->capacity ? set->loose : nullptr, needed * sizeof *loose);
  if (!loose)
    return mv_fail_memory(status);
  if (!set->capacity)
    loose[0] = set->only;
  set->loose = loose;
  set->capacity = (uint32_t)needed; /* SQLite allocates less than 2 GB at once */
  return true;
}

static inline void add(mv_integer_set *set, int64_t member, size_t expected, mv_status *status) {
  uint64_t *bits = find_page(set->pages, page_number(member));
  if (bits)
    set_bit(bits, (uint64_t)member, 1);
  else if (set->loose_count < set->capacity)
    set->loose[set->loose_count++] = member;
  else if (mv_ok(status) && make_room(set, expected, status))
    loose_of(set)[set->loose_count++] = member;
}

void mv_integer_set_add(mv_integer_set *set, int64_t member, mv_status *status) {
  add(set, member, 1, status);
}

static void unite(uint8_t *restrict into, const uint8_t *restrict from) {
  for (size_t i = 0; i < PAGE_BYTES; i++)
    into[i] |= from[i];
}

void mv_integer_set_merge(mv_integer_set *into, const mv_integer_set *from, mv_status *status) {
  for (size_t i = 0; from->pages && i < from->pages->count; i++) {
    uint64_t *bits = make_page(into, from->pages->items[i].number, status);
    if (!bits)
      return;
    unite((uint8_t *)bits, (const uint8_t *)from->pages->items[i].bits);
  }
  const int64_t *loose = from->capacity ? from->loose : &from->only;
  for (size_t i = 0; i < from->loose_count; i++)
    add(into, loose[i], from->loose_count - i, status);
}

/* Adds bits in ever wider fields. Without a flag that not every processor allows, this is faster
 * than the compiler's built-in, as it vectorizes. */
static size_t count_page(const uint64_t *bits) {
  size_t count = 0;
  for (size_t i = 0; i < PAGE_WORDS; i++) {
    uint64_t word = bits[i] - (bits[i] >> 1 & 0x5555555555555555);
    word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
    word = (word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f;
    word += word >> 8;
    word += word >> 16;
    count += (word + (word >> 32)) & 0x7f;
  }
  return count;
}

size_t mv_integer_set_count(mv_integer_set *set, mv_status *status) {
  tidy(set, status);
  size_t count = set->loose_count;
  for (size_t i = 0; set->pages && i < set->pages->count; i++)
    count += count_page(set->pages->items[i].bits);
  return count;
}

static inline void each_in_page(const struct page *page, void (*visit)(void *, int64_t),
                                void *context) {
  uint64_t first = (uint64_t)page->number << PAGE_SHIFT;
  for (size_t i = 0; i < PAGE_WORDS; i++) {
    for (uint64_t word = page->bits[i]; word; word &= word - 1)
      visit(context, (int64_t)(first + i * 64 + (uint64_t)__builtin_ctzll(word)));
  }
}

void mv_integer_set_each(const mv_integer_set *set, void (*visit)(void *context, int64_t member),
                         void *context) {
  const int64_t *loose = set->capacity ? set->loose : &set->only;
  for (size_t i = 0; i < set->loose_count; i++)
    visit(context, loose[i]);
  for (size_t i = 0; set->pages && i < set->pages->count; i++)
    each_in_page(&set->pages->items[i], visit, context);
}

typedef struct steps {
  int64_t at;
  size_t count;
  uint8_t bytes[MOST_STEPS + PAGE_BITS / SKIP + 1];
} steps;

static void step_to(void *context, int64_t member) {
  steps *path = context;
  int64_t target = member & (PAGE_BITS - 1);
  for (; target - path->at > SKIP; path->at += SKIP)
    path->bytes[path->count++] = SKIP;
  path->bytes[path->count++] = (uint8_t)(target - path->at - 1);
  path->at = target;
}

static void put_page(mv_buffer *out, const struct page *page) {
  size_t count = count_page(page->bits);
  if (count < DENSE || count > MOST_STEPS) {
    mv_put_sized(out, (mv_bytes){(const uint8_t *)page->bits, PAGE_BYTES});
    return;
  }
  steps path = {.at = -1};
  each_in_page(page, step_to, &path);
  mv_put_sized(out, (mv_bytes){path.bytes, path.count});
}

void mv_integer_set_encode(mv_integer_set *set, mv_buffer *out, mv_status *status) {
  if (!tidy(set, status))
    return;
  mv_put_ascending(out, loose_of(set), set->loose_count);
  size_t count = set->pages ? set->pages->count : 0;
  int64_t *numbers = count ? mv_allocate(count * sizeof *numbers, status) : nullptr;
  if (count && !numbers)
    return;
  for (size_t i = 0; i < count; i++)
    numbers[i] = set->pages->items[i].number;
  mv_put_ascending(out, numbers, count);
  sqlite3_free(numbers);
  for (size_t i = 0; i < count; i++)
    put_page(out, &set->pages->items[i]);
}

/* Returns whether the steps stay on the page. The loop has no branch that depends on them. */
static bool follow_steps(uint64_t *bits, mv_bytes path) {
  uint64_t at = UINT64_MAX;
  for (size_t i = 0; i < path.size; i++) {
    unsigned lands = path.data[i] != SKIP;
    at += path.data[i] + lands;
    set_bit(bits, at, lands);
  }
  return at < PAGE_BITS;
}

static void decode_pages(mv_integer_set *into, mv_reader *reader, mv_status *status) {
  mv_ascending numbers = mv_get_ascending(reader);
  for (size_t i = 0; i < numbers.count; i++) {
    int64_t number = mv_ascending_next(&numbers);
    mv_bytes page = mv_get_sized(reader);
    reader->failed |= page.size < DENSE || page.size > PAGE_BYTES ||
                      number < page_number(INT64_MIN) || number > page_number(INT64_MAX);
    uint64_t *bits = reader->failed ? nullptr : make_page(into, number, status);
    if (!bits)
      return;
    if (page.size == PAGE_BYTES)
      unite((uint8_t *)bits, page.data);
    else
      reader->failed = !follow_steps(bits, page);
  }
}

void mv_integer_set_decode(mv_integer_set *into, mv_reader *reader, mv_status *status) {
  mv_ascending loose = mv_get_ascending(reader);
  decode_pages(into, reader, status);
  for (size_t left = loose.count; left; left--)
    add(into, mv_ascending_next(&loose), left, status);
}

void mv_integer_set_free(mv_integer_set *set) {
  for (size_t i = 0; set->pages && i < set->pages->count; i++)
    sqlite3_free(set->pages->items[i].bits);
  sqlite3_free(set->pages);
  if (set->capacity)
    sqlite3_free(set->loose);
  *set = (mv_integer_set){};
}
