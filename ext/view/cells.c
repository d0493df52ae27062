#include "view/cells.h"

#include "sql/print.h"
#include "sql/typing.h"

static const mv_affinity typed_affinities[] = {MV_AFFINITY_TEXT, MV_AFFINITY_NUMERIC,
                                               MV_AFFINITY_REAL};

/* The first letter of the columns of each affinity. INTEGER compares as NUMERIC does. */
static const char letters[] = "bbtnnr";

static int value_count(bool wide) {
  return wide ? MV_WIDE_VALUES : MV_NARROW_VALUES;
}

static int typed_count(bool wide) {
  return wide ? MV_WIDE_TYPED : MV_NARROW_TYPED;
}

void mv_put_cells_columns(mv_buffer *out, bool wide) {
  for (int i = 0; i < value_count(wide); i++)
    mv_put_format(out, "%sb%d", i ? ", " : "", i);
  for (size_t kind = 0; kind < MV_COUNT(typed_affinities); kind++)
    for (int i = 0; i < typed_count(wide); i++)
      mv_put_format(out, ", %c%d %s", letters[typed_affinities[kind]], i,
                    mv_affinity_name(typed_affinities[kind]));
}

int mv_cells_column_count(bool wide) {
  return value_count(wide) + (int)MV_COUNT(typed_affinities) * typed_count(wide);
}

void mv_put_cells_column(mv_buffer *out, const char *table, size_t index, mv_affinity affinity) {
  affinity = index < MV_WIDE_TYPED ? affinity : MV_AFFINITY_NONE;
  mv_put_text(out, affinity == MV_AFFINITY_NONE ? "+" : "");
  if (table) {
    mv_put_name(out, table);
    mv_put_byte(out, '.');
  }
  mv_put_format(out, "%c%d", letters[affinity], (int)index);
}

void mv_put_cells_call(mv_buffer *out, const char *function, const char *arguments,
                       const mv_typing *typings, size_t count) {
  bool wide = count > MV_NARROW_VALUES;
  for (size_t i = MV_NARROW_TYPED; i < count; i++)
    wide |= typings[i].affinity > MV_AFFINITY_BLOB;
  mv_put_format(out, "%s%s(%s)", function, wide ? "_wide" : "", arguments);
}

void mv_put_cells_subquery(mv_buffer *out, const char *function, const char *arguments,
                           const mv_typing *typings, size_t count) {
  mv_put_text(out, "(SELECT ");
  for (size_t i = 0; i < count; i++) {
    mv_put_cells_column(out, nullptr, i, typings[i].affinity);
    if (!mv_is_binary(typings[i].collation))
      mv_put_format(out, " COLLATE \"%w\"", typings[i].collation);
    mv_put_format(out, " AS v%d, ", (int)i);
  }
  mv_put_text(out, "rowid AS position FROM ");
  mv_put_cells_call(out, function, arguments, typings, count);
  mv_put_byte(out, ')');
}
