#include "agg/hyperloglog.h"

#include "agg/ascending.h"
#include "agg/cells.h"
#include "agg/describe.h"
#include "agg/equality.h"
#include "agg/integer_set.h"
#include "base/hash.h"

#include <math.h>

enum {
  MIDDLE_BITS = 12,
  ZEROS_BITS = 6,
  TAIL_BITS = 64 - MV_REGISTER_BITS - MIDDLE_BITS,
  HIGHEST_RANK = MIDDLE_BITS + TAIL_BITS + 1,
  MOST_CODES = 4096, /* stored, they take about three quarters of the room of the registers */
};

enum { SPARSE, DENSE };

typedef struct sketch {
  mv_integer_set codes; /* empty once there are registers */
  uint8_t *registers;
} sketch;

/* Of the top `width` bits. */
static unsigned leading_zeros(uint64_t bits, unsigned width) {
  return (unsigned)__builtin_clzll(bits | (uint64_t)1 << (63 - width));
}

static int64_t code_of(uint64_t hash) {
  unsigned zeros = leading_zeros(hash << (64 - TAIL_BITS), TAIL_BITS);
  return (int64_t)(hash >> TAIL_BITS << ZEROS_BITS | zeros);
}

static inline void raise_register(void *registers, int64_t code) {
  uint64_t bits = (uint64_t)code;
  unsigned zeros = leading_zeros(bits >> ZEROS_BITS << (64 - MIDDLE_BITS), MIDDLE_BITS);
  if (zeros == MIDDLE_BITS)
    zeros += (unsigned)(bits % (1 << ZEROS_BITS));
  uint8_t *rank = (uint8_t *)registers + (bits >> (MIDDLE_BITS + ZEROS_BITS)) % MV_REGISTERS;
  *rank = *rank > zeros ? *rank : (uint8_t)(zeros + 1);
}

static void raise_registers(uint8_t *restrict into, const uint8_t *restrict from) {
  for (size_t i = 0; i < MV_REGISTERS; i++)
    into[i] = into[i] > from[i] ? into[i] : from[i];
}

static bool make_dense(sketch *self, mv_status *status) {
  if (!self->registers)
    self->registers = mv_allocate(MV_REGISTERS, status);
  if (!self->registers)
    return false;
  mv_integer_set_each(&self->codes, raise_register, self->registers);
  mv_integer_set_free(&self->codes);
  return true;
}

/* Gives the sketch the form that its values call for. Returns the number of its codes. */
static size_t settle(sketch *self, mv_status *status) {
  size_t count = mv_integer_set_count(&self->codes, status);
  return count > MOST_CODES && make_dense(self, status) ? 0 : count;
}

static inline void add_code(sketch *self, int64_t code, mv_status *status) {
  if (self->registers) {
    raise_register(self->registers, code);
    return;
  }
  mv_integer_set_add(&self->codes, code, status);
  if (self->codes.loose_count > 2 * MOST_CODES && mv_ok(status))
    settle(self, status);
}

static uint64_t hash_text(const mv_agg_context *context, mv_bytes text) {
  uint8_t small[256];
  bool large = context->collation == &mv_nocase && text.size > sizeof small;
  uint8_t *room = large ? mv_allocate(text.size, context->status) : small;
  uint64_t hash = room ? mv_hash_more(MV_TEXT, mv_folded_text(context->collation, text, room)) : 0;
  if (large)
    sqlite3_free(room);
  return hash;
}

static void step(const mv_agg_context *context, void *state, const mv_value *arguments) {
  mv_value value = mv_whole_form(arguments);
  if (value.type == MV_NULL)
    return;
  uint64_t hash =
      value.type == MV_TEXT ? hash_text(context, mv_value_bytes(&value)) : mv_hash_value(0, &value);
  add_code(state, code_of(hash), context->status);
}

typedef struct receiver {
  sketch *sketch;
  mv_status *status;
} receiver;

static void receive_code(void *context, int64_t code) {
  const receiver *into = context;
  add_code(into->sketch, code, into->status);
}

static void merge(const mv_agg_context *context, void *into, const void *from) {
  sketch *self = into;
  const sketch *other = from;
  if (other->registers && make_dense(self, context->status))
    raise_registers(self->registers, other->registers);
  mv_integer_set_each(&other->codes, receive_code, &(receiver){self, context->status});
}

static void list_code(void *next, int64_t code) {
  *(*(int64_t **)next)++ = code;
}

int64_t *mv_hyperloglog_codes(void *state, size_t *count, mv_status *status) {
  sketch *self = state;
  size_t held = settle(self, status);
  int64_t *codes = held && mv_ok(status) ? mv_allocate(held * sizeof *codes, status) : nullptr;
  *count = codes ? held : 0;
  if (codes) {
    mv_integer_set_each(&self->codes, list_code, &(int64_t *){codes});
    mv_sort_integers(codes, held, status);
  }
  return codes;
}

static void encode_cell(const mv_agg_context *context, void *state, mv_buffer *out) {
  const sketch *self = state;
  size_t count;
  int64_t *codes = mv_hyperloglog_codes(state, &count, context->status);
  if (self->registers) {
    mv_put_byte(out, DENSE);
    mv_put(out, self->registers, MV_REGISTERS);
  } else if (count) {
    mv_put_byte(out, SPARSE);
    mv_put_ascending(out, codes, count);
  }
  sqlite3_free(codes);
}

static void decode_cell(const mv_agg_context *context, mv_reader *cell, void *into) {
  sketch *self = into;
  uint8_t form = mv_get_byte(cell);
  if (form == SPARSE) {
    mv_ascending codes = mv_get_ascending(cell);
    for (size_t i = 0; i < codes.count; i++)
      add_code(self, mv_ascending_next(&codes), context->status);
    return;
  }
  mv_bytes registers = mv_get(cell, MV_REGISTERS);
  cell->failed |= form != DENSE;
  if (!cell->failed && make_dense(self, context->status))
    raise_registers(self->registers, registers.data);
}

static void release(const mv_partial_kind *, void *state) {
  sketch *self = state;
  mv_integer_set_free(&self->codes);
  sqlite3_free(self->registers);
}

void mv_hyperloglog_registers(const void *state, uint8_t *registers) {
  const sketch *self = state;
  memset(registers, 0, MV_REGISTERS);
  if (self->registers)
    raise_registers(registers, self->registers);
  mv_integer_set_each(&self->codes, raise_register, registers);
}

/* Ertl's sigma(x) = x + the sum over k >= 1 of x^(2^k) * 2^(k - 1), for x below 1. */
static double sigma(double share) {
  double sum = share;
  for (int k = 1; k <= 32; k++) {
    share *= share;
    sum += ldexp(share, k - 1);
  }
  return sum;
}

static double estimate(const uint8_t *registers) {
  uint32_t of_rank[UINT8_MAX + 1] = {};
  for (size_t i = 0; i < MV_REGISTERS; i++)
    of_rank[registers[i]]++;
  double sum = 0;
  for (size_t rank = HIGHEST_RANK; rank; rank--)
    sum = (sum + of_rank[rank]) / 2;
  sum += MV_REGISTERS * sigma((double)of_rank[0] / MV_REGISTERS);
  return (double)MV_REGISTERS * MV_REGISTERS / (2 * log(2) * sum);
}

mv_value mv_finalize_approx_count_distinct(const mv_agg_context *context, void *state,
                                           const mv_value *, mv_arena *) {
  sketch *self = state;
  size_t count = settle(self, context->status);
  if (!self->registers)
    return mv_integer((int64_t)count);
  return mv_integer((int64_t)fmin(estimate(self->registers) + 0.5, 0x1p62));
}

const mv_partial_kind mv_hyperloglog_partial = {
    .name = "hyperloglog",
    .size = sizeof(sketch),
    .argument_count = 1,
    .step = step,
    .merge = merge,
    .encode = mv_encode_cells,
    .decode = mv_decode_cells,
    .release = release,
    .describe = mv_describe_hyperloglog,
    .encode_cell = encode_cell,
    .decode_cell = decode_cell,
};
