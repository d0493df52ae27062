#include "support/states.h"

#include "api/aggregates.h"

#include <math.h>

int aggregating_set_up(void **state) {
  aggregating *self = test_calloc(1, sizeof *self);
  plain_open(&self->plain, ":memory:");
  self->numbers = mv_numbers_of(self->plain.database);
  *state = self;
  return mv_register_aggregates(self->plain.database, &self->registry);
}

int aggregating_tear_down(void **state) {
  aggregating *self = *state;
  plain_close(&self->plain);
  mv_registry_free(&self->registry);
  test_free(self);
  return 0;
}

mv_agg_context context_for(aggregating *self, const mv_aggregate *aggregate,
                           const mv_collation *collation) {
  const mv_partial_kind *kind = aggregate->partial;
  return (mv_agg_context){kind, kind->collated_argument < 0 ? nullptr : collation,
                          &self->numbers.reader, &self->plain.status};
}

static mv_value random_oddity(uint64_t *seed) {
  const mv_value oddities[] = {
      mv_real(INFINITY),
      mv_real(-INFINITY),
      mv_real(0),
      mv_real(-0.0),
      mv_integer(0),
      mv_integer(1),
      mv_real(1),
      mv_real(0x1p63),
      mv_real(-0x1p63),
      mv_integer(INT64_MAX),
      mv_integer(INT64_MIN),
      mv_real(5e-324),
      mv_string(""),
      mv_string("1"),
      mv_text("a\0b", 3),
      mv_text("A\0c", 3),
      mv_string("\xff\"\\"),
      mv_blob((mv_bytes){}),
      mv_blob((mv_bytes){(const uint8_t *)"1", 1}),
  };
  return RANDOM_PICK(seed, oddities);
}

static mv_value random_text(uint64_t *seed, flavour kind, mv_arena *arena) {
  static const char *const numbers[] = {"%d",
                                        "-%d",
                                        "%d.25",
                                        "%d.",
                                        ".%d",
                                        " %d ",
                                        "%de2",
                                        "%dkg",
                                        "+%d",
                                        "00%d",
                                        "n%d",
                                        "-",
                                        ".",
                                        "%d.1.2",
                                        "0x%d",
                                        "-0.%d",
                                        "1234567890123%d",
                                        "0.1234567890123%d"};
  static const char *const words[] = {"w%d", "W%d", "w%d ", "W%d  ", "é%d", "%300d"};
  mv_status status = {};
  const char *format = kind == WORDS ? RANDOM_PICK(seed, words) : RANDOM_PICK(seed, numbers);
  return mv_string(mv_arena_printf(arena, &status, format, (int)random_below(seed, 120)));
}

mv_value random_value(uint64_t *seed, flavour kind, mv_arena *arena) {
  if (random_chance(seed, 5))
    return (mv_value){};
  switch (kind == MIXTURE ? (flavour)random_below(seed, MIXTURE) : kind) {
  case SMALL_INTEGERS:
    return mv_integer(random_below(seed, 200) - 50);
  case DENSE_INTEGERS:
    return mv_integer(random_below(seed, 90000) - 20000);
  case ANY_INTEGERS:
    return mv_integer((int64_t)random_next(seed) >> random_below(seed, 12));
  case DECIMALS:
    return mv_real((double)(random_below(seed, 100000) - 1000) / 100);
  case ANY_REALS:
    return mv_real(ldexp((double)(int64_t)random_next(seed), (int)random_below(seed, 200) - 160));
  case ODDITIES:
    return random_oddity(seed);
  default:
    return random_text(seed, kind, arena);
  }
}

enum { MOST_CELLS = 12 };

static void shuffle(uint32_t *indexes, size_t count, uint64_t *seed) {
  for (uint32_t i = 0; i < count; i++) {
    int64_t other = random_below(seed, i + 1);
    indexes[i] = indexes[other];
    indexes[other] = i;
  }
}

/* Each of `count` states goes into some one of `target_count`. */
static void merge_level(const mv_agg_context *context, char *states, size_t count, char *targets,
                        size_t target_count, uint64_t *seed) {
  const mv_partial_kind *kind = context->kind;
  uint32_t order[MOST_CELLS] = {};
  uint32_t from[MOST_CELLS] = {};
  uint32_t into[MOST_CELLS];
  shuffle(order, count, seed);
  shuffle(from, count, seed);
  for (size_t i = 0; i < count; i++)
    into[i] = (uint32_t)random_below(seed, (int64_t)target_count);

  size_t gathered = (size_t)random_below(seed, (int64_t)count + 1);
  mv_buffer bytes = {};
  kind->encode(context, states, order, count, &bytes);
  mv_put_u64(&bytes, UINT64_MAX);
  if (mv_buffer_check(&bytes, context->status))
    kind->decode(context, (mv_bytes){bytes.data, bytes.size - MV_PACKED_SLACK}, count,
                 &(mv_gather){from, into, gathered}, targets);

  for (size_t i = gathered; i < count && mv_ok(context->status); i++) {
    void *state = states + order[from[i]] * kind->size;
    void *target = targets + into[i] * kind->size;
    if (random_chance(seed, 50)) {
      kind->merge(context, target, state);
      continue;
    }
    bytes.size = 0;
    mv_put_state(context, state, &bytes);
    if (mv_ok(context->status))
      mv_merge_state(context, mv_buffer_bytes(&bytes), target);
  }
  mv_buffer_free(&bytes);
}

void merge_at_random(const mv_agg_context *context, const argument_row *rows, size_t count,
                     uint64_t *seed, void *state) {
  const mv_partial_kind *kind = context->kind;
  size_t leaves = 1 + (size_t)random_below(seed, MOST_CELLS);
  size_t parents = 1 + (size_t)random_below(seed, 3);
  char *states = test_calloc(leaves + parents, kind->size);
  char *upper = states + leaves * kind->size;
  /* Rows go to the parents as well, so that states that were stepped are also merged into. */
  for (size_t i = 0; i < count && mv_ok(context->status); i++) {
    size_t cell = (size_t)random_below(seed, (int64_t)leaves + 1);
    kind->step(context, states + cell * kind->size, rows[i]);
  }
  if (mv_ok(context->status))
    merge_level(context, states, leaves, upper, parents, seed);
  if (mv_ok(context->status))
    merge_level(context, upper, parents, state, 1, seed);
  for (size_t i = 0; i < leaves + parents; i++)
    mv_release_state(kind, states + i * kind->size);
  test_free(states);
}
