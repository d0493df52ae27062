#include "engine/rewrite_job.h"

#include "base/now.h"
#include "base/sort.h"
#include "sql/parse.h"
#include "sql/print.h"
#include "sql/resolve.h"

static void open_schemas(mv_rewrite_job *job) {
  const mv_planner *planner = &job->planner;
  mv_names names = mv_schema_names(job->rewriter->connection, planner->arena, planner->status);
  for (size_t i = 0; i < names.count && mv_ok(planner->status); i++) {
    mv_schema_notes *notes = mv_notes_open(job->rewriter, names.items[i], planner->status);
    if (notes && !MV_PLAN_PUSH(planner, job->schemas, notes))
      mv_notes_release(notes);
  }
}

/* Most statements end here, without being parsed. */
static bool is_promising(const mv_rewrite_job *job) {
  size_t candidates = 0;
  for (size_t i = 0; i < job->schemas.count; i++)
    candidates += job->schemas.items[i]->candidates.count;
  for (mv_token token = mv_token_first(job->rewrite->sql);
       candidates && token.kind != MV_TOKEN_END && !mv_token_is(token, ";");
       token = mv_token_next(token)) {
    for (size_t i = 0;
         token.kind >= MV_TOKEN_WORD && token.kind <= MV_TOKEN_STRING && i < job->schemas.count;
         i++) {
      if (mv_notes_are_promising(job->schemas.items[i], token))
        return true;
    }
  }
  return false;
}

/* What is wrong with a statement is a reason, and no failure of the rewrite. */
static const char *as_reason(mv_rewrite_job *job, mv_status *problem, const char *subject) {
  const char *reason = NULL;
  if (mv_failure_is_passing(problem))
    mv_status_move(job->planner.status, problem);
  else
    reason = mv_arena_printf(job->planner.arena, job->planner.status, "%s: %s", subject,
                             mv_status_text(problem));
  mv_status_clear(problem);
  return reason;
}

static const char *read_query(mv_rewrite_job *job) {
  mv_status problem = {0};
  mv_query *query = mv_parse(job->rewrite->sql, job->planner.arena, &problem);
  if (!query || !mv_resolve(query, &(mv_resolution){.catalog = job->planner.catalog},
                            job->planner.arena, &problem))
    return as_reason(job, &problem, "the query was not understood");
  job->query = query;
  return mv_is_blank(query->tail) ? NULL : "there is more than one statement";
}

static void choose_views(mv_rewrite_job *job) {
  if (mv_choose_snapshot(job))
    return;
  /* Outermost first, so that its reasons are the ones given. */
  for (size_t i = job->query->selects.count; i-- > 0 && mv_ok(job->planner.status);) {
    const mv_select *select = job->query->selects.items[i];
    for (size_t j = 0; j < select->cores.count; j++)
      mv_choose_view(job, select->cores.items[j]);
  }
}

static const char *write_statement(const mv_rewrite_job *job) {
  if (!job->choices.items[0].match)
    return mv_snapshot_select(job);
  mv_splicer splicer = {.query = job->query, .planner = &job->planner};
  for (size_t i = 0; i < job->query->selects.count && mv_ok(job->planner.status); i++) {
    const mv_select *select = job->query->selects.items[i];
    mv_splice_around(&splicer, select);
    for (size_t j = 0; j < job->choices.count && mv_ok(job->planner.status); j++) {
      const mv_choice *choice = &job->choices.items[j];
      if (choice->core->select == select)
        mv_splice_route(&splicer, &choice->routing);
    }
  }
  return mv_splice_finish(&splicer, job->rewrite->sql);
}

static bool same_text(const char *a, const char *b) {
  return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool look_alike(sqlite3_stmt *a, sqlite3_stmt *b, mv_status *status) {
  int columns = sqlite3_column_count(a), parameters = sqlite3_bind_parameter_count(a);
  bool same = columns == sqlite3_column_count(b) && parameters == sqlite3_bind_parameter_count(b);
  for (int i = 0; same && i < columns; i++) {
    const char *names[] = {sqlite3_column_name(a, i), sqlite3_column_name(b, i)};
    same = names[0] && names[1] ? same_text(names[0], names[1]) : mv_fail_memory(status);
  }
  for (int i = 1; same && i <= parameters; i++)
    same = same_text(sqlite3_bind_parameter_name(a, i), sqlite3_bind_parameter_name(b, i));
  return same;
}

static const char *prepare(mv_rewrite_job *job, const char *sql, unsigned flags,
                           sqlite3_stmt **statement, const char *subject) {
  sqlite3 *handle = job->rewriter->connection->handle;
  int code = sqlite3_prepare_v3(handle, sql, -1, flags, statement, NULL);
  if (code == SQLITE_OK)
    return NULL;
  mv_status problem = {0};
  mv_fail_sqlite(handle, code, &problem);
  return as_reason(job, &problem, subject);
}

/* SQLite has the last word on both statements. Returns why the rewrite is given up, or NULL. */
static const char *finish(mv_rewrite_job *job) {
  mv_rewrite *rewrite = job->rewrite;
  sqlite3_stmt *original = NULL, *routed = NULL;
  const char *reason =
      prepare(job, rewrite->sql, rewrite->prepare_flags, &original, "SQLite refuses the query");
  const char *text = original ? write_statement(job) : NULL;
  if (original && !text)
    reason = "a window's frame is a bare ?, whose number cannot be kept; give it a name";
  if (text && mv_ok(rewrite->status))
    reason =
        prepare(job, text, rewrite->prepare_flags, &routed, "SQLite refuses the rewritten query");
  if (routed && !look_alike(original, routed, rewrite->status))
    reason = "the rewritten query would have other column names";
  sqlite3_finalize(original);
  if (routed && !reason) {
    rewrite->rewritten = text;
    rewrite->statement = routed;
  } else {
    sqlite3_finalize(routed);
  }
  return reason;
}

static const mv_choice *choice_of(const mv_rewrite_job *job, const mv_view *view) {
  for (size_t i = 0; i < job->choices.count; i++) {
    if (job->choices.items[i].candidate->view == view)
      return &job->choices.items[i];
  }
  return NULL;
}

static const char *praise(const mv_match *match) {
  if (!match)
    return "it is a snapshot of this very query";
  if (match->needs->shape->kind == MV_SHAPE_ROWS)
    return "it keeps the rows that the query reads";
  return match->direct ? "its partials give the query's groups"
                       : "its partials give cells, which the query aggregates again";
}

static bool mentions(const char *sql, const mv_table *table, const mv_planner *planner) {
  for (mv_token token = mv_token_first(sql); table && token.kind != MV_TOKEN_END;
       token = mv_token_next(token)) {
    if ((token.kind == MV_TOKEN_WORD || token.kind == MV_TOKEN_QUOTED) &&
        mv_same_name(mv_token_unquote(token, planner->arena, planner->status), table->name))
      return true;
  }
  return false;
}

/* `obstacle` is what kept the whole statement from being rewritten, or NULL. */
static void explain(const mv_rewrite_job *job, const mv_candidate *candidate,
                    const char *obstacle) {
  const mv_choice *choice = choice_of(job, candidate->view);
  const char *reason = NULL;
  for (size_t i = 0; i < job->verdicts.count; i++)
    reason =
        job->verdicts.items[i].view == candidate->view ? job->verdicts.items[i].reason : reason;
  if (choice)
    reason = obstacle ? obstacle : praise(choice->match);
  else if (!reason && mentions(job->rewrite->sql, candidate->offer.base, &job->planner))
    reason = obstacle || !job->choices.count || job->choices.items[0].match
                 ? obstacle
                 : "a snapshot view answers the whole query";
  if (reason)
    mv_rows_add(job->rewrite->explains,
                (mv_value[]){mv_string(candidate->view->name), mv_integer(choice && !obstacle),
                             mv_string(reason)});
}

static bool hide_literal(const mv_printer *printer, const mv_expr *expr) {
  bool literal = expr->select || (expr->kind >= MV_EXPR_INTEGER && expr->kind <= MV_EXPR_PARAMETER);
  mv_put_text(printer->out, literal ? "?" : "");
  return literal;
}

static int compare_texts(void *texts, uint32_t a, uint32_t b) {
  return strcmp(((const char **)texts)[a], ((const char **)texts)[b]);
}

/* As "table: field, field", in order and without literal values. */
static const char *describe_miss(const mv_match *miss, const mv_planner *planner) {
  static const char *const no_labels[MV_MAX_SOURCES];
  const char **fields = MV_NEW(planner->arena, const char *, miss->missing.count, planner->status);
  mv_buffer text = {0};
  for (size_t i = 0; fields && i < miss->missing.count; i++) {
    mv_print(&(mv_printer){.out = &text, .substitute = hide_literal, .labels = no_labels},
             miss->missing.items[i]);
    fields[i] = mv_buffer_finish(&text, planner->arena, planner->status);
  }
  uint32_t *order = mv_ok(planner->status) ? mv_sorted_indexes(miss->missing.count, compare_texts,
                                                               (void *)fields, planner->status)
                                           : NULL;
  mv_put_text(&text, miss->offer->base->name);
  for (size_t i = 0; order && i < miss->missing.count; i++)
    mv_put_format(&text, "%s %s", i ? "," : ":", fields[order[i]]);
  sqlite3_free(order);
  return mv_buffer_finish(&text, planner->arena, planner->status);
}

static void record(mv_rewrite_job *job, int64_t started) {
  const mv_planner *planner = &job->planner;
  mv_rewrite_stats *stats = &job->rewriter->stats;
  MV_LIST(const mv_view *) used = {0};
  for (size_t i = 0; job->rewrite->rewritten && i < job->choices.count; i++) {
    const mv_view *view = job->choices.items[i].candidate->view;
    if (choice_of(job, view) == &job->choices.items[i] && MV_PLAN_PUSH(planner, used, view))
      mv_tally_add(&stats->selected, view->name, planner->status);
  }
  if (!job->choices.count && job->nearest_miss)
    mv_tally_add(&stats->missed, describe_miss(job->nearest_miss, planner), planner->status);
  if (job->has_views) {
    double spent = (double)(mv_microseconds_now() - started) / 1000;
    stats->queries++;
    stats->hits += used.count > 0;
    stats->milliseconds += spent > 0 ? spent : 0;
  }
  mv_query_observer *observer = job->rewriter->observer;
  if (observer)
    observer->seen(observer, job->rewrite->sql, used.items, used.count);
}

bool mv_starts_as_query(const char *sql) {
  mv_token first = mv_token_first(sql);
  return mv_token_is(first, "SELECT") || mv_token_is(first, "WITH") || mv_token_is(first, "VALUES");
}

void mv_rewrite_run(mv_rewriter *rewriter, mv_rewrite *rewrite) {
  if (!mv_starts_as_query(rewrite->sql))
    return;
  int64_t started = mv_microseconds_now();
  mv_rewrite_job job = {.rewriter = rewriter,
                        .rewrite = rewrite,
                        .planner = {&rewriter->catalog, &rewriter->connection->registry,
                                    rewrite->arena, rewrite->status}};
  open_schemas(&job);
  const mv_notes_list *outer = rewriter->open;
  rewriter->open = &job.schemas;
  const char *obstacle = NULL;
  if (mv_ok(rewrite->status) && is_promising(&job) && !(obstacle = read_query(&job)) && job.query)
    choose_views(&job);
  if (job.choices.count && mv_ok(rewrite->status))
    obstacle = finish(&job);
  for (size_t i = 0; rewrite->explains && i < job.schemas.count; i++) {
    for (size_t j = 0; j < job.schemas.items[i]->candidates.count; j++)
      explain(&job, &job.schemas.items[i]->candidates.items[j], obstacle);
  }
  if (!rewrite->explains && mv_ok(rewrite->status))
    record(&job, started);
  rewriter->open = outer;
  for (size_t i = 0; i < job.schemas.count; i++)
    mv_notes_release(job.schemas.items[i]);
}
