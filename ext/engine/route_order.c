/* From the cells of a route to its rows. Each field is a property of a cell's slot or of its group,
 * so the few slots and groups are sorted by comparing, and the many cells by counting. */
#include "engine/route.h"

#include "base/sort.h"

/* The table's groups as rows of keys. */
typedef struct key_rows {
  mv_rows rows;
  const mv_value *values;
} key_rows;

static mv_value key_at(mv_rows *rows, size_t row, int column) {
  return ((key_rows *)rows)->values[row * (size_t)rows->width + (size_t)column];
}

static key_rows read_keys(mv_route *route) {
  const mv_cell_table *table = &route->table;
  size_t count = table->recent.count, width = (size_t)table->key_count;
  mv_value *values = MV_NEW(&route->arena, mv_value, count * width, &route->status);
  for (size_t group = 0; values && width && group < count; group++) {
    mv_reader key = mv_reader_of(mv_dictionary_entry(&table->groups, group));
    for (size_t i = 0; i < width; i++)
      values[group * width + i] = mv_get_value(&key);
  }
  return (key_rows){{count, table->key_count, key_at, &route->status}, values};
}

/* For each group, whether it meets the conditions on keys. NULL if there are none. */
static const bool *wanted_groups(mv_route *route, key_rows *keys) {
  if (!route->way->candidate || !route->plan->key_filter)
    return nullptr;
  bool *wanted = MV_NEW(&route->arena, bool, keys->rows.count, &route->status);
  mv_statement select = mv_route_prepare(route, route->plan->key_filter);
  mv_bind_rows(&select, 1, &keys->rows);
  while (mv_step(&select))
    wanted[mv_column_integer(&select, 0)] = true;
  mv_finish(&select);
  return wanted;
}

/* One field, of each slot or of each group. */
typedef struct ranking {
  const mv_value *values;
  size_t stride, count;
  const mv_collation *collation;
  bool descending, by_group;
  uint32_t *ranks; /* equal for equal values */
} ranking;

static int compare(void *context, uint32_t a, uint32_t b) {
  const ranking *field = context;
  return mv_value_compare(&field->values[(field->descending ? b : a) * field->stride],
                          &field->values[(field->descending ? a : b) * field->stride],
                          field->collation);
}

static ranking rank_field(mv_route *route, const key_rows *keys, size_t index) {
  const mv_cell_rows *cells = &route->cells;
  const mv_core *core = route->way->match->needs->shape->core;
  const mv_order *term = &core->select->order_by.items[index];
  int place = route->places[mv_exprs_find(&core->group_by, term->expr)];
  ranking field = {.by_group = place >= cells->slot_width, .descending = term->descending};
  field.values =
      field.by_group ? keys->values + (place - cells->slot_width) : cells->slot_values + place;
  field.stride = (size_t)(field.by_group ? keys->rows.width : cells->slot_width);
  field.count = field.by_group ? keys->rows.count : mv_time_slot_count(&route->times.slicer);
  field.collation = mv_route_collation(route, term->expr);
  field.ranks = MV_NEW(&route->arena, uint32_t, field.count, &route->status);
  uint32_t *order = mv_ok(&route->status)
                        ? mv_sorted_indexes(field.count, compare, &field, &route->status)
                        : nullptr;
  for (size_t i = 1; order && i < field.count; i++)
    field.ranks[order[i]] =
        field.ranks[order[i - 1]] + (compare(&field, order[i - 1], order[i]) != 0);
  sqlite3_free(order);
  return field;
}

static bool same_ranks(const ranking *fields, size_t count, const mv_cell *a, const mv_cell *b) {
  for (const ranking *field = fields; field < fields + count; field++) {
    if (field->by_group ? field->ranks[a->group] != field->ranks[b->group]
                        : field->ranks[a->slot] != field->ranks[b->slot])
      return false;
  }
  return true;
}

/* An aggregate without GROUP BY has a row even so. No stored key is a lone byte of this value. */
static void add_empty_row(mv_route *route) {
  static const uint8_t no_key = UINT8_MAX;
  uint32_t group = mv_group_of(&route->table, (mv_bytes){&no_key, 1});
  uint32_t cell = group == MV_NONE ? MV_NONE : mv_cell_of(&route->table, 0, group);
  sqlite3_free(route->cells.order);
  route->cells.order = mv_allocate(sizeof cell, &route->status);
  if (mv_ok(&route->status))
    route->cells.order[route->cells.rows.count++] = cell;
}

static void keep_rows(mv_route *route, const bool *wanted, const ranking *fields,
                      size_t field_count) {
  const mv_cell_table *table = &route->table;
  uint32_t *order = route->cells.order;
  size_t count = 0;
  for (size_t i = 0; i < table->cells.count; i++) {
    const mv_cell *cell = &table->cells.items[order[i]];
    if (wanted && !wanted[cell->group])
      continue;
    if (route->form == MV_ROUTE_GROUPS && count &&
        same_ranks(fields, field_count, &table->cells.items[order[count - 1]], cell))
      mv_merge_cells(table, order[count - 1], order[i]);
    else
      order[count++] = order[i];
  }
  route->cells.rows.count = count;
}

void mv_route_arrange(mv_route *route) {
  const mv_cell_table *table = &route->table;
  const mv_core *core = route->way->match->needs->shape->core;
  size_t field_count = table->cells.count ? core->select->order_by.count : 0;
  key_rows keys = read_keys(route);
  const bool *wanted = wanted_groups(route, &keys);
  ranking *fields = MV_NEW(&route->arena, ranking, field_count, &route->status);
  uint32_t **order = &route->cells.order;
  *order = mv_allocate((table->cells.count + 1) * sizeof **order, &route->status);
  for (uint32_t i = 0; *order && i < table->cells.count; i++)
    (*order)[i] = i;
  for (size_t i = field_count; i-- > 0 && mv_ok(&route->status);) {
    fields[i] = rank_field(route, &keys, i);
    uint32_t *sorted = mv_ok(&route->status) ? mv_cells_by_rank(table, *order, fields[i].by_group,
                                                                fields[i].ranks, fields[i].count)
                                             : nullptr;
    sqlite3_free(*order);
    *order = sorted;
  }
  if (!mv_ok(&route->status))
    return;
  keep_rows(route, wanted, fields, field_count);
  if (route->form == MV_ROUTE_GROUPS && !core->group_by.count && !route->cells.rows.count)
    add_empty_row(route);
}
