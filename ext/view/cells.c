#include "view/cells.h"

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

int mv_cells_value_of(int column, bool wide) {
  return column < value_count(wide) ? column : (column - value_count(wide)) % typed_count(wide);
}

bool mv_cells_are_wide(const mv_typing *typings, size_t count) {
  for (size_t i = MV_NARROW_TYPED; i < count; i++)
    if (i >= MV_NARROW_VALUES || typings[i].affinity > MV_AFFINITY_BLOB)
      return true;
  return false;
}

void mv_put_cells_subquery(mv_buffer *out, const char *function, const char *arguments,
                           const mv_typing *typings, size_t count) {
  mv_put_text(out, "(SELECT ");
  for (int i = 0; i < (int)count; i++) {
    mv_affinity affinity = i < MV_WIDE_TYPED ? typings[i].affinity : MV_AFFINITY_NONE;
    mv_put_format(out, "%s%c%d", affinity == MV_AFFINITY_NONE ? "+" : "", letters[affinity], i);
    if (!mv_is_binary(typings[i].collation))
      mv_put_format(out, " COLLATE \"%w\"", typings[i].collation);
    mv_put_format(out, " AS v%d, ", i);
  }
  mv_put_format(out, "rowid AS position FROM %s%s(%s))", function,
                mv_cells_are_wide(typings, count) ? "_wide" : "", arguments);
}
