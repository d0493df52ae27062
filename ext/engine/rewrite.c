#include "engine/rewrite_job.h"

#include "base/hash.h"
#include "base/now.h"
#include "sql/parse.h"
#include "sql/resolve.h"

static bool is_promising(const mv_notes_list *schemas, const char *sql) {
  size_t candidates = 0;
  for (size_t i = 0; i < schemas->count; i++)
    candidates += schemas->items[i]->candidates.count;
  for (mv_token token = mv_token_first(sql);
       candidates && token.kind != MV_TOKEN_END && !mv_token_is(token, ";");
       token = mv_token_next(token)) {
    bool is_name = token.kind >= MV_TOKEN_WORD && token.kind <= MV_TOKEN_STRING;
    for (size_t i = 0; is_name && i < schemas->count; i++) {
      if (mv_notes_are_promising(schemas->items[i], token))
        return true;
    }
  }
  return false;
}

/* Returns whether the statement is worth parsing, which most are not. */
static bool open_schemas(mv_rewrite_job *job, int64_t now) {
  const mv_planner *planner = &job->planner;
  mv_names names = mv_schema_names(job->rewriter->connection, planner->arena, planner->status);
  mv_notes_list recent = {};
  for (size_t i = 0; i < names.count && !job->rewrite->explains; i++) {
    mv_schema_notes *notes = mv_notes_recent(job->rewriter, names.items[i], now);
    if (notes)
      (void)MV_PLAN_PUSH(planner, recent, notes);
  }
  if (recent.count == names.count && !is_promising(&recent, job->rewrite->sql))
    return false;
  for (size_t i = 0; i < names.count && mv_ok(planner->status); i++) {
    mv_schema_notes *notes = mv_notes_open(job->rewriter, names.items[i], planner->status);
    if (notes && !MV_PLAN_PUSH(planner, job->schemas, notes))
      mv_notes_release(notes);
  }
  return mv_ok(planner->status) && is_promising(&job->schemas, job->rewrite->sql);
}

/* What is wrong with a statement is a reason, and no failure of the rewrite. */
static const char *as_reason(mv_rewrite_job *job, mv_status *problem, const char *subject) {
  const char *reason = nullptr;
  if (mv_failure_is_passing(problem))
    mv_status_move(job->planner.status, problem);
  else
    reason = mv_arena_printf(job->planner.arena, job->planner.status, "%s: %s", subject,
                             mv_status_text(problem));
  mv_status_clear(problem);
  return reason;
}

static const char *read_query(mv_rewrite_job *job) {
  mv_status problem = {};
  mv_query *query = mv_parse(job->rewrite->sql, job->planner.arena, &problem);
  if (!query || !mv_resolve(query, &(mv_resolution){.catalog = job->planner.catalog},
                            job->planner.arena, &problem))
    return as_reason(job, &problem, "the query was not understood");
  job->query = query;
  return mv_is_blank(query->tail) ? nullptr : "there is more than one statement";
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
  int code = sqlite3_prepare_v3(handle, sql, -1, flags, statement, nullptr);
  if (code == SQLITE_OK)
    return nullptr;
  mv_status problem = {};
  mv_fail_sqlite(handle, code, &problem);
  return as_reason(job, &problem, subject);
}

/* SQLite has the last word on both statements. Returns why the rewrite is given up, or NULL. */
static const char *finish(mv_rewrite_job *job) {
  mv_rewrite *rewrite = job->rewrite;
  sqlite3_stmt *original = nullptr, *routed = nullptr;
  const char *reason =
      prepare(job, rewrite->sql, rewrite->prepare_flags, &original, "SQLite refuses the query");
  const char *text = original ? write_statement(job) : nullptr;
  if (original && !text)
    reason = "a window's frame is a bare ?, whose number cannot be kept; give it a name";
  if (text && mv_ok(rewrite->status))
    reason =
        prepare(job, text, rewrite->prepare_flags, &routed, "SQLite refuses the rewritten query");
  if (routed && !look_alike(original, routed, rewrite->status))
    reason = "the rewritten query would have other column names";
  sqlite3_finalize(original);
  rewrite->rewritten = routed && !reason ? text : nullptr;
  if (rewrite->rewritten && rewrite->prepares)
    rewrite->statement = routed;
  else
    sqlite3_finalize(routed);
  return reason;
}

static uint64_t situation_of(const mv_notes_list *schemas) {
  uint64_t hash = 0;
  for (size_t i = 0; i < schemas->count; i++) {
    const mv_schema_notes *notes = schemas->items[i];
    hash = mv_hash_more(hash + notes->schema->epoch,
                        (mv_bytes){(const uint8_t *)&notes->stamp, sizeof notes->stamp});
  }
  return hash;
}

static bool recall(mv_rewrite_job *job) {
  mv_rewrite *rewrite = job->rewrite;
  mv_remembered known = mv_memo_find(&job->rewriter->memo, situation_of(&job->schemas),
                                     rewrite->sql, rewrite->arena, rewrite->status);
  if (known.rewritten && rewrite->prepares)
    prepare(job, known.rewritten, rewrite->prepare_flags, &rewrite->statement, "");
  if (!known.rewritten || (rewrite->prepares && !rewrite->statement))
    return false;
  rewrite->rewritten = known.rewritten;
  job->used = known.views;
  job->has_views = true;
  return true;
}

/* Returns what kept the whole statement from being rewritten, or NULL. */
static const char *work_out(mv_rewrite_job *job) {
  mv_rewrite *rewrite = job->rewrite;
  const char *obstacle = read_query(job);
  if (job->query && !obstacle)
    choose_views(job);
  if (job->choices.count && mv_ok(rewrite->status))
    obstacle = finish(job);
  for (size_t i = 0; rewrite->rewritten && i < job->choices.count; i++) {
    const mv_view *view = job->choices.items[i].candidate->view;
    if (mv_choice_of(job, view) == &job->choices.items[i])
      (void)MV_PLAN_PUSH(&job->planner, job->used, view);
  }
  if (rewrite->rewritten && !rewrite->explains && mv_ok(rewrite->status))
    mv_memo_add(&job->rewriter->memo, situation_of(&job->schemas), rewrite->sql,
                (mv_remembered){rewrite->rewritten, job->used});
  return obstacle;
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
  const mv_notes_list *outer = rewriter->open;
  rewriter->open = &job.schemas;
  bool open = open_schemas(&job, started) && (rewrite->explains || !recall(&job));
  const char *obstacle = open && mv_ok(rewrite->status) ? work_out(&job) : nullptr;
  if (rewrite->explains)
    mv_explain_rewrite(&job, obstacle);
  else if (mv_ok(rewrite->status))
    mv_record_rewrite(&job, started);
  rewriter->open = outer;
  for (size_t i = 0; i < job.schemas.count; i++)
    mv_notes_release(job.schemas.items[i]);
}
