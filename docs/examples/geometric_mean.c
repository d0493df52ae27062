#include <math.h>
#include <mview.h>

typedef struct {
  double logarithms, count;
} product;

static int step(mview_call *call, void *state, const mview_value *arguments) {
  product *sofar = state;
  if (arguments[0].type == SQLITE_NULL)
    return SQLITE_OK;
  if (arguments[0].real <= 0) { /* text and blobs have 0 here */
    call->error = "every value must be a positive number";
    return SQLITE_ERROR;
  }
  sofar->logarithms += log(arguments[0].real);
  sofar->count++;
  return SQLITE_OK;
}

static int merge(mview_call *call, void *into, const void *from) {
  product *sofar = into;
  const product *other = from;
  sofar->logarithms += other->logarithms;
  sofar->count += other->count;
  return SQLITE_OK;
}

static int finalize(mview_call *call, const void *state) {
  const product *all = state;
  if (all->count > 0)
    call->result(call, (mview_value){SQLITE_FLOAT, .real = exp(all->logarithms / all->count)});
  return SQLITE_OK;
}

int add_geometric_mean(sqlite3 *db, char **error) {
  const mview_aggregate aggregate = {
      .name = "geometric_mean",
      .argument_count = 1,
      .state_size = sizeof(product),
      .step = step,
      .merge = merge,
      .finalize = finalize,
  };
  return mview_register_aggregate(db, &aggregate, error);
}
