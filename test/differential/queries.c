/* Each question is put to a view and, in plain SQL, to the base table. Both answers have the same
 * columns: the bucket as an instant, whether it was text, then the view's own outputs. */
#include "differential/world.h"

typedef struct question {
  const view *view;
  int64_t from, to;
  const grain *grain;
  const char *fill;
  const char *filter, *oracle_filter;
  unsigned outputs; /* a bit for each term that is asked for */
} question;

static bool has_history(const world *w, const view *view) {
  return view->born < w->model.retirements;
}

/* Whether the type of `bucket` is certain. */
static bool has_plain_buckets(const world *w, const view *view) {
  return w->shape.form != FORM_MIXED && w->shape.unit != UNIT_JULIAN && !has_history(w, view);
}

static const char *source_of(world *w, const view *view) {
  if (!has_history(w, view))
    return "{s}.{T}";
  execute(
      w, w->db,
      text(w,
           "DELETE FROM {s}.full_copy; INSERT INTO {s}.full_copy SELECT id, {t}, {k}, {v}, {n}, "
           "{g}, {u}, {x}, 0 FROM {s}.{T} UNION ALL SELECT * FROM {s}.retired WHERE era >= %d",
           view->born));
  return "{s}.full_copy";
}

static const char *row_condition(world *w, const question *q) {
  const char *condition = text(w, "(%s)", q->view->where ? q->view->where : "1");
  if (q->from != NO_TIME)
    condition = text(w, "%s AND instant({t}) >= %lld", condition, (sqlite3_int64)q->from);
  if (q->to != NO_TIME)
    condition = text(w, "%s AND instant({t}) < %lld", condition, (sqlite3_int64)q->to);
  return condition;
}

static const char *bucket_call(world *w, const question *q, const char *function, const char *of) {
  return text(w, "%s(%s, %d, %d)", function, of, grain_number(q->grain), q->view->zoned);
}

/* The definition on the window's rows, with the columns `start` and, under LIMIT, `size` added. */
static const char *oracle_rows(world *w, const question *q, const char *source) {
  const view *view = q->view;
  const char *keys = text(w, "%s%s", q->grain ? ", start" : "", view_keys(w, view));
  const char *sql = text(w, "SELECT %s%s AS start, %s%s FROM %s AS b %s WHERE %s",
                         view->kind == VIEW_DISTINCT ? "DISTINCT " : "",
                         q->grain ? bucket_call(w, q, "bucket_start", "instant({t})") : "NULL",
                         view_outputs(w, view), view->limit ? ", count(*) AS size" : "", source,
                         view->join, row_condition(w, q));
  if (view->kind == VIEW_AGGREGATE && *keys)
    sql = text(w, "%s GROUP BY%s", sql, keys + 1);
  if (view->having)
    sql = text(w, "%s HAVING %s", sql, view->having);
  if (view->limit)
    sql = text(w, "%s ORDER BY size DESC%s, start LIMIT %d", sql, view_keys(w, view), view->limit);
  return sql;
}

static const char *neighbour(world *w, const char *same_group, const char *column, bool before) {
  return text(w, "(SELECT %s FROM found AS f WHERE %s AND f.start %s at ORDER BY f.start %s)",
              column, same_group, before ? "<" : ">", before ? "DESC" : "ASC");
}

static const char *gap_value(world *w, const question *q, const char *same_group, int index) {
  const char *column = text(w, "c%d", index);
  if (strcmp(q->fill, "empty") == 0)
    return q->view->terms[index]->empty ? q->view->terms[index]->empty : "NULL";
  const char *low = neighbour(w, same_group, column, true);
  if (strcmp(q->fill, "previous") == 0)
    return low;
  const char *low_start = neighbour(w, same_group, "start", true);
  return text(w, "%s + (%s - %s) * 1.0 * (at - %s) / (%s - %s)", low,
              neighbour(w, same_group, column, false), low, low_start,
              neighbour(w, same_group, "start", false), low_start);
}

static const char *with_gaps_filled(world *w, const question *q, const char *rows) {
  const view *view = q->view;
  const char *same_group = "1", *columns = "at AS start";
  for (int i = 0; i < view->key_count; i++) {
    /* The plus keeps it out of an automatic index, where SQLite 3.40 misses RTRIM's equal keys. */
    same_group = text(w, "%s AND +f.c%d IS seen.c%d", same_group, i, i);
    columns = text(w, "%s, seen.c%d AS c%d", columns, i, i);
  }
  for (int i = view->key_count; i < view->term_count; i++)
    columns = text(w, "%s, CASE WHEN f.start IS NULL THEN %s ELSE f.c%d END AS c%d", columns,
                   gap_value(w, q, same_group, i), i, i);
  const char *next = bucket_call(w, q, "bucket_after", "at");
  return text(
      w,
      "WITH RECURSIVE found AS MATERIALIZED (%s), series(at) AS (SELECT %lld UNION ALL "
      "SELECT %s FROM series WHERE %s < %lld) SELECT %s FROM series CROSS JOIN "
      "(SELECT DISTINCT 1%s FROM found) AS seen LEFT JOIN found AS f ON f.start = at AND %s",
      rows, (sqlite3_int64)bucket_start(q->from, q->grain, view->zoned), next, next,
      (sqlite3_int64)q->to, columns, view_keys(w, view), same_group);
}

static const char *window_arguments(world *w, const question *q) {
  const char *from = bound_time(w, q->from, q->view->zoned);
  const char *arguments = text(w, "%s, %s", from, bound_time(w, q->to, q->view->zoned));
  return q->grain ? text(w, "%s, '%s'", arguments, q->grain->name) : arguments;
}

static void check_pieces(world *w, const question *q, const char *arguments) {
  const char *pieces =
      text(w, "FROM mview_explain('{s}.%s', %s)", view_name(w, q->view), arguments);
  int64_t rows = integer(w, text(w, "SELECT sum(rows) %s", pieces));
  int64_t expected =
      integer(w, text(w, "SELECT count(*) FROM {s}.{T} WHERE %s", row_condition(w, q)));
  if (rows != expected)
    give_up(w, "the pieces %s hold %lld rows, not %lld", pieces, (sqlite3_int64)rows,
            (sqlite3_int64)expected);
}

/* Whether the view may have to refuse, because the window or the grain can cut a retired bucket. */
static bool may_cut_history(const world *w, const question *q) {
  const view *view = q->view;
  if (!has_history(w, view))
    return false;
  for (int i = 0; i < 2; i++) {
    int64_t bound = i ? q->to : q->from;
    if (bound != NO_TIME && bound < w->model.retired_before &&
        bucket_start(bound, view->bucket, view->zoned) != bound)
      return true;
  }
  return q->grain && q->grain != view->bucket;
}

static void ask(world *w, const question *q) {
  const view *view = q->view;
  const char *name = view_name(w, view), *source = source_of(w, view);
  likeness likenesses[MOST_TERMS + 3] = {EXACT};
  int count = view->own_bucket ? 3 : 2;
  const char *columns = view->own_bucket ? ", period" : "", *every_column = "";
  for (int i = 0; i < view->term_count; i++) {
    every_column = text(w, "%s, quote(c%d)", every_column, i);
    if (q->outputs >> i & 1) {
      columns = text(w, "%s, c%d", columns, i);
      bool interpolated = q->fill && *q->fill == 'l' && i >= view->key_count;
      likenesses[count++] = interpolated ? ANY_NUMBER : view->terms[i]->likeness;
    }
  }
  /* A row view promises no order, and nor do periods of mixed types. */
  const char *keys = view_keys(w, view);
  const char *order = view->kind == VIEW_ROWS ? text(w, "1%s", every_column)
                      : view->limit           ? text(w, "size DESC%s, 1", keys)
                                              : text(w, "1%s", keys);
  bool sorted =
      view->kind == VIEW_ROWS || (view->own_bucket && w->shape.form == FORM_MIXED && !view->limit);

  const char *arguments = window_arguments(w, q);
  const char *call = !view->bucket ? name
                     : q->fill     ? text(w, "%s(%s, '%s')", name, arguments, q->fill)
                                   : text(w, "%s(%s)", name, arguments);
  bool typed = q->grain && has_plain_buckets(w, view);
  const char *sql =
      text(w, "SELECT %s, %s%s FROM {s}.%s WHERE %s%s%s", q->grain ? "instant(bucket)" : "NULL",
           typed ? "typeof(bucket) = 'text'" : "0", columns, call, q->filter,
           sorted ? " ORDER BY " : "", sorted ? order : "");
  const char *rows = oracle_rows(w, q, source);
  const char *oracle = text(w, "SELECT start, %s%s FROM (%s) WHERE %s ORDER BY %s",
                            typed && w->shape.form == FORM_TEXT ? "start NOT NULL" : "0", columns,
                            q->fill ? with_gaps_filled(w, q, rows) : rows, q->oracle_filter, order);
  if (!compare_results(w, sql, oracle, likenesses, may_cut_history(w, q) ? "retired" : nullptr))
    return;
  w->tally->with_history += has_history(w, view);
  w->tally->with_gaps_filled += q->fill != nullptr;
  if (may_cut_history(w, q))
    return;
  w->tally->with_partials +=
      integer(w, text(w,
                      "SELECT total(rows) > 0 FROM mview_explain('{s}.%s', %s) WHERE piece IN "
                      "('materialized', 'buckets')",
                      name, arguments));
  if (CHANCE(50))
    check_pieces(w, q, arguments);
}

static int64_t any_bound(world *w, const view *view) {
  if (CHANCE(20))
    return NO_TIME;
  int64_t instant = any_instant(w);
  if (CHANCE(has_history(w, view) ? 90 : 25))
    return bucket_start(instant, view->bucket, view->zoned);
  if (CHANCE(30)) {
    /* Exactly at a row, where an inclusive bound differs from an exclusive one. */
    const char *at = text(w, "SELECT (SELECT instant({t}) FROM {s}.{T} LIMIT 1 OFFSET %d)",
                          (int)BELOW(w->shape.size));
    return *string(w, at) ? integer(w, at) : instant;
  }
  return instant;
}

static void choose_window(world *w, question *q) {
  const view *view = q->view;
  q->from = any_bound(w, view);
  q->to = any_bound(w, view);
  if (q->to != NO_TIME && q->to < q->from && CHANCE(95)) {
    int64_t earlier = q->to;
    q->to = q->from;
    q->from = earlier;
  }
  if (!view->own_bucket && CHANCE(50))
    q->grain = CHANCE(25) ? view->bucket : pick_grain(w, w->shape.step * 5, view->zoned);
}

static void choose_fill(world *w, question *q) {
  const view *view = q->view;
  if (!q->grain || q->from == NO_TIME || q->to <= q->from || view->kind != VIEW_AGGREGATE ||
      view->having || view->limit ||
      (q->grain->length && (q->to - q->from) / q->grain->length > 40) ||
      (q->to - q->from) / DAY > 2000)
    return;
  /* Nothing says whether the one group of an ungrouped view is seen in an empty window. */
  if (!integer(w, text(w, "SELECT count(*) FROM {s}.{T} AS b %s WHERE %s", view->join,
                       row_condition(w, q))))
    return;
  q->fill = ONE_OF("empty", "previous", "linear");
  for (int i = view->key_count; i < view->term_count; i++)
    if (!view->terms[i]->empty || (*q->fill == 'l' && !view->terms[i]->numeric))
      q->outputs &= ~(1u << i);
}

static const char *any_comparison(world *w) {
  return ONE_OF("=", "=", "<", "<=", ">", ">=", "<>", "IS");
}

static const char *key_filter(world *w, const view *view) {
  int key = (int)BELOW(view->kind == VIEW_ROWS ? view->term_count : view->key_count);
  const char *values[2];
  for (int i = 0; i < 2; i++)
    values[i] = CHANCE(strstr(view->terms[key]->sql, "{k}") ? 85 : 10)
                    ? any_text(w)
                    : ONE_OF("0", "1", "2", "'1'", "1.0", "2.5", "NULL", "'integer'");
  const char *comparison = any_comparison(w);
  switch (BELOW(6)) {
  case 0:
    return text(w, "c%d IN (%s, %s)", key, values[0], values[1]);
  case 1:
    return text(w, "(c%d = %s OR c%d %s %s)", key, values[0], key, comparison, values[1]);
  default:
    return text(w, "c%d %s %s", key, comparison, values[0]);
  }
}

static void choose_filter(world *w, question *q) {
  const view *view = q->view;
  if ((view->key_count || view->kind == VIEW_ROWS) && CHANCE(35))
    q->filter = q->oracle_filter = key_filter(w, view);
  const grain *grain = view->own_bucket ? view->bucket : q->grain;
  if (!grain || !has_plain_buckets(w, view) || CHANCE(65))
    return;
  int64_t at = any_instant(w) / SECOND * SECOND;
  if (CHANCE(70))
    at = bucket_start(at, grain, view->zoned);
  const char *comparison = any_comparison(w), *literal = bucket_time(w, at);
  if (view->own_bucket) {
    q->filter = q->oracle_filter = text(w, "%s AND period %s %s", q->filter, comparison, literal);
  } else {
    q->filter = text(w, "%s AND bucket %s %s", q->filter, comparison, literal);
    q->oracle_filter =
        text(w, "%s AND start %s %lld", q->oracle_filter, comparison, (sqlite3_int64)at);
  }
}

static question whole(const view *view) {
  return (question){view, NO_TIME, NO_TIME, .filter = "1", .oracle_filter = "1", .outputs = ~0u};
}

void query_whole(world *w, const view *view) {
  question q = whole(view);
  if (view->snapshot)
    compare_results(w, text(w, "SELECT * FROM {s}.%s ORDER BY 1, 2", view_name(w, view)),
                    text(w, "SELECT * FROM (%s) ORDER BY 1, 2", view->snapshot),
                    (likeness[]){EXACT, EXACT}, nullptr);
  else if (view->kind)
    ask(w, &q);
}

void query_something(world *w) {
  const view *view = any_view(w);
  view = view->kind ? view : w->model.views;
  if (view->snapshot) {
    query_whole(w, view);
    return;
  }
  question q = whole(view);
  if (CHANCE(30))
    q.outputs = (unsigned)BELOW(1 << MOST_TERMS);
  if (view->bucket)
    choose_window(w, &q);
  if (CHANCE(30))
    choose_fill(w, &q);
  choose_filter(w, &q);
  ask(w, &q);
}

void query_past_unreadable_time(world *w) {
  const view *view = w->model.views;
  if (!view->bucket || view->own_bucket || view->join || w->shape.key == KEY_TIME)
    return;
  execute(w, w->db, "SAVEPOINT unreadable");
  attempt(w, w->db,
          text(w, "UPDATE OR IGNORE {s}.{T} SET {w} = 'soon' WHERE {n} = %d", (int)BELOW(100)));
  if (CHANCE(50))
    execute(w, w->db, text(w, "SELECT * FROM mview_refresh('{s}.%s')", view_name(w, view)));
  query_whole(w, view);
  question q = whole(view);
  bool counts = integer(
      w, text(w, "SELECT count(*) FROM {s}.{T} WHERE {t} = 'soon' AND %s", row_condition(w, &q)));
  q.from = bucket_start(any_instant(w), view->bucket, view->zoned);
  const char *sql =
      text(w, "SELECT * FROM {s}.%s(%s)", view_name(w, view), window_arguments(w, &q));
  if (!counts)
    ask(w, &q);
  else if (attempt(w, w->db, sql) == SQLITE_OK || !strstr(sqlite3_errmsg(w->db), "soon"))
    give_up(w, "%s\nshould name the unreadable time, but says: %s", sql, sqlite3_errmsg(w->db));
  execute(w, w->db, "ROLLBACK TO unreadable; RELEASE unreadable");
}
