#include "agg/registered.h"

#include "agg/cells.h"
#include "agg/describe.h"
#include "agg/equality.h"
#include "agg/number.h"

enum { LONGEST_NAME = 255 /* SQLite's limit */, LARGEST_STATE = 1 << 20 };

typedef struct invocation {
  mview_call call; /* first, as the application hands it back */
  const mv_agg_context *context;
  mv_buffer *out;  /* during encode */
  mv_arena *arena; /* during finalize */
  mv_value result;
} invocation;

static const mv_registered *entry_of(const mv_partial_kind *kind) {
  return (const mv_registered *)kind;
}

static void write_bytes(mview_call *call, const void *bytes, size_t size) {
  const invocation *self = (invocation *)call;
  if (self->out)
    mv_put(self->out, bytes, size);
}

static void set_result(mview_call *call, mview_value value) {
  invocation *self = (invocation *)call;
  mv_status *status = self->context->status;
  self->result = (mv_value){};
  if (value.type == SQLITE_INTEGER) {
    self->result = mv_integer(value.integer);
  } else if (value.type == SQLITE_FLOAT) {
    self->result = mv_real_or_null(value.real);
  } else if (value.size > INT32_MAX) {
    mv_fail_code(status, SQLITE_TOOBIG, "the result of %s() is over 2 GB",
                 entry_of(self->context->kind)->aggregate.name);
  } else if (self->arena && (value.type == SQLITE_TEXT || value.type == SQLITE_BLOB)) {
    mv_value bytes = mv_text(value.bytes, value.size);
    bytes.type = value.type == SQLITE_TEXT ? MV_TEXT : MV_BLOB;
    self->result = mv_value_keep(bytes, self->arena, status);
  }
}

static invocation begin(const mv_agg_context *context) {
  return (invocation){{entry_of(context->kind)->callbacks.user, write_bytes, set_result, nullptr},
                      .context = context};
}

/* The code is not passed on: callers give meanings of their own to SQLITE_BUSY and the like. */
static void end(const invocation *self, int code) {
  mv_status *status = self->context->status;
  if (code == SQLITE_NOMEM)
    mv_fail_memory(status);
  else if (code != SQLITE_OK)
    mv_fail(status, "%s(): %s", entry_of(self->context->kind)->aggregate.name,
            self->call.error ? self->call.error : sqlite3_errstr(code));
}

static mview_value public_value(const mv_value *value) {
  switch (value->type) {
  case MV_INTEGER:
    return (mview_value){SQLITE_INTEGER, .integer = value->integer, .real = (double)value->integer};
  case MV_REAL:
    return (mview_value){SQLITE_FLOAT, .real = value->real};
  case MV_TEXT:
  case MV_BLOB:
    return (mview_value){value->type == MV_TEXT ? SQLITE_TEXT : SQLITE_BLOB,
                         .bytes = value->size ? value->data : (const void *)"",
                         .size = value->size};
  default:
    return (mview_value){.type = SQLITE_NULL};
  }
}

static void step(const mv_agg_context *context, void *state, const mv_value *arguments) {
  mview_value values[MV_MAX_AGGREGATE_ARGUMENTS];
  for (int i = 0; i < context->kind->argument_count; i++)
    values[i] = public_value(&arguments[i]);
  invocation self = begin(context);
  end(&self, entry_of(context->kind)->callbacks.step(&self.call, state, values));
}

static void merge(const mv_agg_context *context, void *into, const void *from) {
  invocation self = begin(context);
  end(&self, entry_of(context->kind)->callbacks.merge(&self.call, into, from));
}

static void encode_cell(const mv_agg_context *context, void *state, mv_buffer *out) {
  const mview_aggregate *callbacks = &entry_of(context->kind)->callbacks;
  invocation self = begin(context);
  self.out = out;
  if (callbacks->encode)
    end(&self, callbacks->encode(&self.call, state));
  else
    mv_put(out, state, callbacks->state_size);
}

static void release(const mv_partial_kind *kind, void *state) {
  const mview_aggregate *callbacks = &entry_of(kind)->callbacks;
  callbacks->release(callbacks->user, state);
}

static void decode_cell(const mv_agg_context *context, mv_reader *cell, void *into) {
  const mview_aggregate *callbacks = &entry_of(context->kind)->callbacks;
  mv_bytes bytes = mv_get(cell, cell->left);
  void *state = mv_allocate(context->kind->size, context->status);
  if (!state)
    return;
  invocation self = begin(context);
  int code = SQLITE_CORRUPT;
  if (callbacks->decode) {
    code = callbacks->decode(&self.call, state, bytes.data, bytes.size);
  } else if (bytes.size == callbacks->state_size) {
    memcpy(state, bytes.data, bytes.size);
    code = SQLITE_OK;
  }
  if (code == SQLITE_OK)
    merge(context, into, state);
  else if (code == SQLITE_NOMEM)
    mv_fail_memory(context->status);
  else
    cell->failed = true;
  mv_release_state(context->kind, state);
  sqlite3_free(state);
}

static mv_value finalize(const mv_agg_context *context, void *state, const mv_value *,
                         mv_arena *arena) {
  invocation self = begin(context);
  self.arena = arena;
  end(&self, entry_of(context->kind)->callbacks.finalize(&self.call, state));
  return self.result;
}

static const char *flaw_in(const mview_aggregate *definition) {
  if (!definition->name || !*definition->name || strlen(definition->name) > LONGEST_NAME)
    return "an aggregate needs a name of 1 to 255 bytes";
  for (size_t i = 0; mv_aggregate_at(i); i++) {
    if (sqlite3_stricmp(mv_aggregate_at(i)->name, definition->name) == 0)
      return "that aggregate is built in; choose another name";
  }
  if (definition->argument_count < 0 || definition->argument_count > MV_MAX_AGGREGATE_ARGUMENTS)
    return "argument_count must be from 0 to 8";
  if (!definition->state_size || definition->state_size > LARGEST_STATE)
    return "state_size must be from 1 byte to 1 MB; let a larger state point to its memory";
  if (!definition->step || !definition->merge || !definition->finalize)
    return "an aggregate needs step, merge and finalize";
  if (!definition->encode != !definition->decode || (definition->release && !definition->encode))
    return "encode and decode go together, and a state with release needs both";
  return nullptr;
}

static const char *lower_case(const char *name, mv_arena *arena, mv_status *status) {
  size_t size = strlen(name);
  uint8_t room[LONGEST_NAME];
  mv_bytes folded = mv_folded_text(&mv_nocase, (mv_bytes){(const uint8_t *)name, size}, room);
  return mv_arena_copy(arena, folded.data, size, status);
}

mv_registered *mv_registered_make(const mview_aggregate *definition, mv_status *status) {
  const char *flaw = flaw_in(definition);
  if (flaw)
    mv_fail_code(status, SQLITE_MISUSE, "%s", flaw);
  mv_registered *entry = flaw ? nullptr : mv_allocate(sizeof *entry, status);
  if (!entry) {
    if (definition->destroy)
      definition->destroy(definition->user);
    return nullptr;
  }
  const char *name = lower_case(definition->name, &entry->names, status);
  entry->callbacks = *definition;
  entry->callbacks.name = name;
  entry->aggregate = (mv_aggregate){name, .partial = &entry->kind, .finalize = finalize};
  entry->kind = (mv_partial_kind){
      .name = mv_arena_printf(&entry->names, status, "%s/%d", name, definition->version),
      .size = (definition->state_size + 7) / 8 * 8,
      .argument_count = definition->argument_count,
      .collated_argument = -1,
      .step = step,
      .merge = merge,
      .encode = mv_encode_cells,
      .decode = mv_decode_cells,
      .release = definition->release ? release : nullptr,
      .describe = mv_describe_registered,
      .encode_cell = encode_cell,
      .decode_cell = decode_cell,
  };
  if (mv_ok(status))
    return entry;
  mv_registered_free(entry);
  return nullptr;
}

void mv_registered_free(mv_registered *entry) {
  if (entry->callbacks.destroy)
    entry->callbacks.destroy(entry->callbacks.user);
  mv_arena_free(&entry->names);
  sqlite3_free(entry);
}
