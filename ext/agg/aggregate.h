/* The one interface of every aggregate, built in or registered.
 *
 * A partial is a kind of state that rows are added to and that merges. An aggregate is a name, a
 * partial and a way to finish it, so sum, total and avg of one expression share a state.
 *
 * The caller owns the states. All zeros is the state of no rows, a state may be moved with memcpy,
 * and `release` frees what it points to. Failures go to the context's status, and leave a state
 * that can still be released. */
#ifndef MV_AGG_AGGREGATE_H
#define MV_AGG_AGGREGATE_H

#include "base/packed.h"

enum { MV_MAX_AGGREGATE_ARGUMENTS = 8 };

/* SQLite's own reading of text or a blob as the number that sum() would add. */
typedef struct mv_number_reader {
  mv_value (*read)(const struct mv_number_reader *self, const mv_value *value, mv_status *status);
} mv_number_reader;

typedef struct mv_partial_kind mv_partial_kind;

typedef struct mv_agg_context {
  const mv_partial_kind *kind;
  const mv_collation *collation; /* of the argument that `collated_argument` names */
  const mv_number_reader *numbers;
  mv_status *status;
} mv_agg_context;

/* Which cells of a stored column to merge, and into which states: `from[i]` goes into `into[i]`.
 * Each `from` is below the column's count of cells. */
typedef struct mv_gather {
  const uint32_t *from;
  const uint32_t *into;
  size_t count;
} mv_gather;

struct mv_partial_kind {
  const char *name; /* stored, and shown by mview_describe */
  size_t size;      /* of a state; a multiple of eight */
  int argument_count;
  int collated_argument; /* the argument whose collation decides order or equality, or -1 */

  /* Adds a row. It sees NULL arguments too, and copies what it keeps. */
  void (*step)(const mv_agg_context *context, void *state, const mv_value *arguments);
  void (*merge)(const mv_agg_context *context, void *into, const void *from);

  /* Appends a column of `count` cells; cell i is the state at index order[i] of `states`. It may
   * tidy a state, but not change what it stands for. */
  void (*encode)(const mv_agg_context *context, void *states, const uint32_t *order, size_t count,
                 mv_buffer *out);

  /* Merges cells of a column of `count` cells into `states`. The bytes are untrusted, and are
   * followed by MV_PACKED_SLACK readable ones. The time follows the gather, not the count. */
  void (*decode)(const mv_agg_context *context, mv_bytes column, size_t count,
                 const mv_gather *gather, void *states);

  void (*release)(const mv_partial_kind *kind, void *state); /* NULL if it owns no memory */

  /* Appends the state as a JSON object; agg/describe.h lists the members. It may tidy the state. */
  void (*describe)(const mv_agg_context *context, void *state, mv_buffer *out);

  /* One state's bytes, for the kinds whose columns agg/cells.h makes. */
  void (*encode_cell)(const mv_agg_context *context, void *state, mv_buffer *out);
  void (*decode_cell)(const mv_agg_context *context, mv_reader *cell, void *into);
};

static inline void mv_release_state(const mv_partial_kind *kind, void *state) {
  if (kind->release)
    kind->release(kind, state);
}

/* Appends a state as a blob that stands alone: a column of one cell, and its slack. */
void mv_put_state(const mv_agg_context *context, void *state, mv_buffer *out);

/* Merges such a blob, which is untrusted, into a state. */
void mv_merge_state(const mv_agg_context *context, mv_bytes blob, void *into);

/* It may tidy the state, but not change what it stands for. The result may borrow from the state
 * or the arena. */
typedef mv_value mv_finalizer(const mv_agg_context *context, void *state, const mv_value *parameter,
                              mv_arena *arena);

typedef struct mv_aggregate {
  const char *name; /* in lower case */
  bool distinct;    /* the form with DISTINCT */
  bool native;      /* SQLite has it too */
  /* A call has the partial's arguments and then, with this, one constant that only `finalize`
   * needs: approx_percentile's fraction. It fails the status if the value will not do. */
  bool (*check_parameter)(const mv_value *parameter, mv_status *status);
  const mv_partial_kind *partial;
  mv_finalizer *finalize;
} mv_aggregate;

/* How many arguments a call has. */
static inline int mv_aggregate_arity(const mv_aggregate *aggregate) {
  return aggregate->partial->argument_count + (aggregate->check_parameter != nullptr);
}

/* The aggregates that an application has registered on one connection. All zeros is empty. One that
 * is registered again is hidden by the later entry, but stays, as views and statements may still
 * point to it. */
typedef struct mv_registry {
  MV_LIST(struct mv_registered *) entries;
  MV_LIST(const mv_aggregate *) taken; /* see mv_aggregate_is_taken() */
} mv_registry;

/* Any case of the name; count(*) has no arguments. NULL if there is none. `registry` may be NULL.
 * The result lives as long as the registry. */
const mv_aggregate *mv_aggregate_find(const mv_registry *registry, const char *name,
                                      int argument_count, bool distinct);

/* The built-in aggregates in turn, and then NULL. */
const mv_aggregate *mv_aggregate_at(size_t index);

/* Whether the connection already had a function of this name when the aggregate came. A call in
 * plain SQL then means that function, so the rewriter must not match it. */
bool mv_aggregate_is_taken(const mv_registry *registry, const mv_aggregate *aggregate);

void mv_registry_free(mv_registry *registry);

#endif
