/* A zone as a table of offsets, read from a TZif file (RFC 8536). Numbers are big-endian.
 *
 *   file   = block(4)                             version 1
 *          | block(4) block(8) "\n" rule "\n"     versions 2 to 4; the rule may be empty
 *   block  = "TZif" version 15 bytes, six counts, transition times, their types,
 *            types (offset, two bytes), names, leap seconds, two arrays of flags */
#include "time/zone.h"

#include "time/calendar.h"
#include "time/rule.h"

/* The calendar repeats after 400 years, so a rule is written out once, and any later time is looked
 * up whole cycles earlier. The margins keep both ends of each span of the cycle inside the table.
 */
enum { MARGIN_YEARS = 50, RULE_YEARS = MARGIN_YEARS + 400 + MARGIN_YEARS };
static constexpr int64_t CYCLE = (int64_t)MV_DAYS_IN_400_YEARS * MV_DAY;
static constexpr int64_t FOREVER = 8 * MV_SECONDS_LIMIT;

typedef struct transition {
  int64_t time;
  int32_t offset;
} transition;

struct mv_zone {
  int64_t cycle_start; /* FOREVER without summer time */
  size_t count;
  transition transitions[]; /* the first is at -FOREVER, and each one changes the offset */
};

typedef struct block {
  uint8_t version;
  size_t time_size;
  mv_bytes times, time_types, types;
  bool has_leap_seconds;
} block;

enum { TYPE_SIZE = 6 };

static int64_t big_endian(const uint8_t *bytes, size_t size) {
  uint64_t number = bytes[0] & 0x80 ? UINT64_MAX : 0;
  for (size_t i = 0; i < size; i++)
    number = number << 8 | bytes[i];
  return (int64_t)number;
}

static bool read_block(mv_reader *reader, size_t time_size, block *block) {
  enum { UT_FLAGS, STANDARD_FLAGS, LEAP_SECONDS, TIMES, TYPES, NAME_BYTES, COUNTS };
  enum { COUNTS_AT = 20 };
  mv_bytes header = mv_get(reader, COUNTS_AT + 4 * COUNTS);
  if (reader->failed || memcmp(header.data, "TZif", 4) != 0)
    return false;
  uint64_t counts[COUNTS];
  for (size_t i = 0; i < COUNTS; i++)
    counts[i] = (uint32_t)big_endian(header.data + COUNTS_AT + 4 * i, 4);
  block->version = header.data[4];
  block->time_size = time_size;
  block->times = mv_get(reader, counts[TIMES] * time_size);
  block->time_types = mv_get(reader, counts[TIMES]);
  block->types = mv_get(reader, counts[TYPES] * TYPE_SIZE);
  block->has_leap_seconds = counts[LEAP_SECONDS] > 0;
  mv_get(reader, counts[NAME_BYTES] + counts[LEAP_SECONDS] * (time_size + 4) +
                     counts[STANDARD_FLAGS] + counts[UT_FLAGS]);
  return !reader->failed;
}

/* A transition overrules those at or after its time. */
static void add_transition(mv_zone *zone, int64_t time, int32_t offset) {
  while (zone->count && zone->transitions[zone->count - 1].time >= time)
    zone->count--;
  if (!zone->count || zone->transitions[zone->count - 1].offset != offset)
    zone->transitions[zone->count++] = (transition){time, offset};
}

static bool add_typed_transition(mv_zone *zone, int64_t time, const block *block, size_t type) {
  if (type >= block->types.size / TYPE_SIZE || time > MV_SECONDS_LIMIT)
    return false;
  int64_t offset = big_endian(block->types.data + type * TYPE_SIZE, 4);
  if (offset <= -MV_OFFSET_LIMIT || offset >= MV_OFFSET_LIMIT)
    return false;
  add_transition(zone, time < -MV_SECONDS_LIMIT ? -FOREVER : time, (int32_t)offset);
  return true;
}

/* Sets `last` to the time of the last transition, if there is one. */
static bool add_block(mv_zone *zone, const block *block, int64_t *last) {
  bool valid = add_typed_transition(zone, -FOREVER, block, 0);
  for (size_t i = 0; valid && i < block->time_types.size; i++) {
    int64_t time = big_endian(block->times.data + i * block->time_size, block->time_size);
    valid = (i == 0 || time > *last) &&
            add_typed_transition(zone, time, block, block->time_types.data[i]);
    *last = time;
  }
  return valid;
}

static void add_rule(mv_zone *zone, const mv_rule *rule, int64_t after) {
  int64_t first_year = mv_date_of(mv_floor_divide(after, MV_DAY)).year - 1;
  for (int64_t year = first_year; year < first_year + RULE_YEARS; year++) {
    transition changes[2] = {
        {mv_rule_change_time(&rule->start, year) - rule->standard, rule->summer},
        {mv_rule_change_time(&rule->end, year) - rule->summer, rule->standard}};
    size_t earlier = changes[1].time < changes[0].time; /* south of the equator, the end */
    for (size_t i = 0; i < 2; i++) {
      if (changes[i ^ earlier].time > after)
        add_transition(zone, changes[i ^ earlier].time, changes[i ^ earlier].offset);
    }
  }
  zone->cycle_start = after + (int64_t)MARGIN_YEARS * MV_MEAN_YEAR;
}

static bool read_footer(const mv_reader *reader, mv_rule *rule) {
  if (reader->left < 2 || reader->at[0] != '\n')
    return false;
  const uint8_t *start = reader->at + 1;
  const uint8_t *end = memchr(start, '\n', reader->left - 1);
  return end && (end == start || mv_rule_parse((mv_bytes){start, (size_t)(end - start)}, rule));
}

const mv_zone *mv_zone_decode(mv_bytes file, mv_arena *arena, mv_status *status) {
  mv_reader reader = mv_reader_of(file);
  block block;
  mv_rule rule = {};
  if (!read_block(&reader, 4, &block) ||
      (block.version && !(read_block(&reader, 8, &block) && read_footer(&reader, &rule))))
    return nullptr;
  /* The right/ zones count leap seconds, which Unix time does not. */
  if (block.has_leap_seconds)
    return nullptr;
  size_t capacity = 1 + block.time_types.size + (rule.has_summer ? 2 * RULE_YEARS : 0);
  mv_zone *zone = mv_arena_allocate(arena, sizeof *zone + capacity * sizeof(transition), status);
  int64_t last = INT64_MIN;
  if (!zone || !add_block(zone, &block, &last))
    return nullptr;
  zone->cycle_start = FOREVER;
  if (rule.has_summer)
    add_rule(zone, &rule, last < -MV_SECONDS_LIMIT ? -MV_SECONDS_LIMIT : last);
  return zone;
}

mv_zone_span mv_zone_span_at(const mv_zone *zone, int64_t seconds) {
  if (!zone)
    return (mv_zone_span){-FOREVER, FOREVER, 0};
  int64_t shift = seconds > zone->cycle_start ? (seconds - zone->cycle_start) / CYCLE * CYCLE : 0;
  size_t low = 0;
  size_t high = zone->count;
  while (high - low > 1) {
    size_t middle = low + (high - low) / 2;
    if (zone->transitions[middle].time <= seconds - shift)
      low = middle;
    else
      high = middle;
  }
  return (mv_zone_span){zone->transitions[low].time + (low ? shift : 0),
                        high < zone->count ? zone->transitions[high].time + shift : FOREVER,
                        zone->transitions[low].offset};
}
