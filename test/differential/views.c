#include "differential/world.h"

static const term keys[] = {{"{k}", LIKE_TEXT_COLUMN},
                            {"{k}", LIKE_TEXT_COLUMN},
                            {"{g}", EXACT},
                            {"{g}", EXACT},
                            {"{v}", LIKE_VALUE_COLUMN},
                            {"{n} / 25", EXACT},
                            {"lower({k})", EXACT},
                            {"typeof({v})", EXACT},
                            {"{k} COLLATE BINARY", EXACT},
                            {"CAST({x} % 3 AS TEXT)", EXACT},
                            {"{u}", EXACT},
                            {"CASE WHEN {v} > 5 THEN 'high' END", EXACT}};

static const term aggregates[] = {{"count(*)", EXACT, "0", true},
                                  {"count(*)", EXACT, "0", true},
                                  {"count({v})", EXACT, "0", true},
                                  {"sum({v})", EXACT, "NULL"},
                                  {"sum({n})", EXACT, "NULL", true},
                                  {"total({v})", EXACT, "0.0"},
                                  {"avg({v})", EXACT, "NULL"},
                                  {"avg({x} + 0.5)", EXACT, "NULL", true},
                                  {"min({v})", LIKE_VALUE_COLUMN, "NULL"},
                                  {"max({v})", LIKE_VALUE_COLUMN, "NULL"},
                                  {"max({k})", LIKE_TEXT_COLUMN, "NULL"},
                                  {"min({n})", EXACT, "NULL", true},
                                  {"count(*) FILTER (WHERE {k} = 'a')", EXACT, "0", true},
                                  {"sum({n}) FILTER (WHERE {v} < 10)", EXACT, "NULL"},
                                  {"max({n}) - min({x})", EXACT},
                                  {"sum({n}) * 2 / count(*)", EXACT},
                                  {"count(DISTINCT {u})", EXACT, "0", true},
                                  {"count(DISTINCT {v})", EXACT, "0", true},
                                  {"count(DISTINCT {k})", EXACT, "0", true},
                                  {"sum(DISTINCT {n})", EXACT, "NULL", true},
                                  {"sum(DISTINCT {v})", ANY_NUMBER, "NULL"},
                                  {"avg(DISTINCT {x})", EXACT, "NULL", true},
                                  {"var_pop({n})", EXACT, "NULL", true},
                                  {"stddev_samp({x} + 1e9)", EXACT, "NULL"},
                                  {"arg_min({k}, {n})", EXACT, "NULL"},
                                  {"last({v}, {u})", EXACT, "NULL"},
                                  {"approx_count_distinct({u})", EXACT, "0"},
                                  {"approx_percentile({n} - 30, 0.9)", EXACT, "NULL"},
                                  {"approx_percentile({n} - 30, 0.25)", EXACT, "NULL"}};

static const term lookup_keys[] = {{"name", EXACT}, {"weight > 2", EXACT}};
static const term lookup_aggregates[] = {{"sum(weight)", EXACT, "NULL"},
                                         {"count(name)", EXACT, "0", true},
                                         {"count(DISTINCT name)", EXACT, "0", true},
                                         {"max(tag)", EXACT, "NULL"}};
static const term projections[] = {{"{k}"},       {"{v}"}, {"{g}"},
                                   {"{n} + {x}"}, {"{u}"}, {"{k} || '!'"}};

static const char *const snapshots[] = {
    "SELECT {g} AS c0, count(*) AS c1 FROM {T} WHERE {n} > (SELECT avg({n}) FROM {T}) GROUP BY 1",
    "SELECT {n} AS c0, rank() OVER (ORDER BY {x}) AS c1 FROM {T} WHERE {g} = 1",
    "SELECT {g} AS c0, {n} / 30 AS c1 FROM {T} UNION SELECT code, weight FROM lookup"};

const char *view_name(world *w, const view *view) {
  return text(w, "view%d", (int)(view - w->model.views));
}

view *any_view(world *w) {
  return &w->model.views[BELOW(MOST_VIEWS)];
}

static const char *view_time_zone(const world *w, const view *view) {
  return view->zoned ? w->shape.zone : "UTC";
}

/* Seconds of the first day of 1970 can pass for a spreadsheet's days. */
static bool must_state_unit(const world *w) {
  return w->shape.unit != UNIT_S || (w->shape.origin < DAY && w->now > 0);
}

static const char *period(world *w, const view *view) {
  if (!view->zoned && !must_state_unit(w))
    return text(w, "time_bucket('%s', {t})", view->bucket->name);
  return text(w, "time_bucket('%s', {t}, '%s', '%s')", view->bucket->name, view_time_zone(w, view),
              unit_name(w));
}

const char *view_outputs(world *w, const view *view) {
  const char *list = view->own_bucket ? text(w, ", %s AS period", period(w, view)) : "";
  for (int i = 0; i < view->term_count; i++)
    list = text(w, "%s, %s AS c%d", list, view->terms[i]->sql, i);
  return list + strlen(", ");
}

const char *view_keys(world *w, const view *view) {
  const char *list = view->own_bucket ? ", period" : "";
  for (int i = 0; i < view->key_count; i++)
    list = text(w, "%s, c%d", list, i);
  return list;
}

static void choose_terms(world *w, view *view) {
  int key_count = view->kind == VIEW_AGGREGATE ? (int)BELOW(3) : 1 + (int)BELOW(2);
  int count = key_count + (view->kind == VIEW_DISTINCT ? 0 : 1 + (int)BELOW(4));
  for (int i = 0; i < count; i++) {
    bool of_lookup = view->join && CHANCE(35);
    if (view->kind == VIEW_ROWS)
      view->terms[i] = of_lookup ? &PICK(lookup_keys) : &PICK(projections);
    else if (i < key_count)
      view->terms[i] = of_lookup ? &PICK(lookup_keys) : &PICK(keys);
    else
      view->terms[i] = of_lookup ? &PICK(lookup_aggregates) : &PICK(aggregates);
  }
  view->key_count = view->kind == VIEW_ROWS ? 0 : key_count;
  view->term_count = count;
}

static void choose_definition(world *w, view *view) {
  int64_t kind = BELOW(100);
  /* Every other world has only views that can keep history. */
  bool keeps_history = w->number % 2;
  *view = (struct view){.naming = w->model.naming, .born = w->model.retirements};
  view->kind = kind < 7 && !keeps_history ? VIEW_SNAPSHOT
               : kind < 20                ? VIEW_ROWS
               : kind < 26                ? VIEW_DISTINCT
                                          : VIEW_AGGREGATE;
  if (view->kind == VIEW_SNAPSHOT) {
    view->snapshot = PICK(snapshots);
    return;
  }
  if (keeps_history || CHANCE(80)) {
    view->zoned = CHANCE(30);
    view->bucket = pick_grain(w, w->shape.step, view->zoned);
    view->own_bucket = view->kind == VIEW_AGGREGATE && CHANCE(15);
  }
  if (CHANCE(20))
    view->join = ONE_OF("JOIN lookup ON code = {g}", "LEFT JOIN lookup AS l ON b.{g} = l.code",
                        "LEFT JOIN lookup ON tag = {k}");
  if (CHANCE(40))
    view->where = ONE_OF("{n} >= 30", "{k} IN ('a', 'b')", "{v} IS NOT NULL", "{k} LIKE 'a%'",
                         "{g} <> 2 OR {x} < 50", "{v} > '5'", "{n} = 3");
  choose_terms(w, view);
  if (view->kind == VIEW_AGGREGATE && view->key_count && CHANCE(15))
    view->having = ONE_OF("count(*) > 1", "sum({n}) % 2 = 0", "max({x}) > 60");
  if (view->kind == VIEW_AGGREGATE && view->key_count && CHANCE(10))
    view->limit = 1 + (int)BELOW(6);
}

static const char *select_of(world *w, const view *view) {
  if (view->snapshot)
    return text(w, "%s", view->snapshot);
  const char *keys = view_keys(w, view);
  const char *sql =
      text(w, "SELECT %s%s FROM {T} AS b %s", view->kind == VIEW_DISTINCT ? "DISTINCT " : "",
           view_outputs(w, view), view->join);
  if (view->where)
    sql = text(w, "%s WHERE %s", sql, view->where);
  if (view->kind == VIEW_AGGREGATE && *keys)
    sql = text(w, "%s GROUP BY%s", sql, keys + 1);
  if (view->having)
    sql = text(w, "%s HAVING %s", sql, view->having);
  if (view->limit)
    sql = text(w, "%s ORDER BY count(*) DESC%s LIMIT %d", sql, keys, view->limit);
  return sql;
}

static const char *options_of(world *w, view *view) {
  const char *options = text(w, "upkeep = %s", ONE_OF("auto", "manual", "manual"));
  if (view->snapshot)
    return text(w, "%s, snapshot = true", options);
  options = text(w, "%s, shard_rows = %d", options, w->shape.shard_rows);
  if (view->bucket && !view->own_bucket)
    options = text(w, "%s, time = {t}, time_bucket = '%s', time_zone = '%s'", options,
                   view->bucket->name, view_time_zone(w, view));
  if (view->bucket && !view->own_bucket && (must_state_unit(w) || CHANCE(50)))
    options = text(w, "%s, time_unit = %s", options, unit_name(w));
  const char *with_data = CHANCE(80) ? "true" : ONE_OF("deferred", "deferred", "false");
  view->unbuilt = strcmp(with_data, "false") == 0;
  return text(w, "%s, with_data = %s", options, with_data);
}

static void drop_view(world *w, const view *view) {
  const char *name = view_name(w, view);
  if (view->born < w->model.retirements)
    execute(w, w->db,
            text(w, "SELECT * FROM mview_alter('{s}.%s', 'discard_history = true')", name));
  execute(w, w->db,
          text(w, CHANCE(50) ? "DROP TABLE {s}.%s" : "SELECT * FROM mview_drop('{s}.%s')", name));
}

void replace_view(world *w, view *view) {
  if (view->kind)
    drop_view(w, view);
  *view = (struct view){};
  if (view != w->model.views && CHANCE(25))
    return;
  choose_definition(w, view);
  const char *name = view_name(w, view), *select = select_of(w, view);
  const char *options = options_of(w, view);
  execute(w, w->db,
          CHANCE(50)
              ? text(w, "CREATE VIRTUAL TABLE {s}.%s USING mview((%s), %s)", name, select, options)
              : text(w, "SELECT * FROM mview_create('{s}.%s', %Q, %Q)", name, select, options));
}
