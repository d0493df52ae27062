#include "engine/trigger_names.h"

#include "engine/seal.h"
#include "engine/trigger.h"

static const char *written_table(const mv_capture_request *request) {
  return request->names->table.written ? request->names->table.written : request->table->name;
}

static mv_object trigger_of(mv_site *site, const mv_capture_request *request) {
  const mv_table *table = request->table;
  const mv_renames *names = request->names;
  const char *name = mv_site_name(site, MV_OWNER_VIEW, request->view, "names");
  mv_draft draft = mv_draft_begin(site, table, name);
  mv_put_format(&draft.text, "BEFORE UPDATE OF " MV_NEVER " ON \"%w\" BEGIN SELECT %Q;",
                table->name, written_table(request));
  for (int i = 0; i < names->column_count; i++) {
    int place = mv_place_named(table, names->columns[i].current);
    if (place >= 0)
      mv_put_format(&draft.text, " SELECT %Q, new.\"%w\";", names->columns[i].written,
                    mv_place_name(table, place));
  }
  return mv_draft_end(&draft, name);
}

static bool any_renamed(const mv_capture_request *request) {
  const mv_renames *names = request->names;
  bool renamed = !mv_same_name(written_table(request), request->table->name);
  for (int i = 0; i < names->column_count; i++)
    renamed |= !mv_same_name(names->columns[i].written, names->columns[i].current);
  return renamed;
}

static mv_object memo_of(mv_site *site, int64_t view, const mv_object *trigger) {
  const char *name = mv_site_name(site, MV_OWNER_VIEW, view, "memo");
  return mv_inert_trigger(
      site, name,
      mv_arena_printf(site->arena, site->status, "%Q, %Q", trigger->table, trigger->sql));
}

static const mv_object *find(mv_site *site, int64_t view, const char *role) {
  return mv_site_find(site, mv_site_name(site, MV_OWNER_VIEW, view, role));
}

bool mv_names_create(mv_site *site, const mv_capture_request *request) {
  mv_object trigger = trigger_of(site, request);
  return mv_site_create(site, trigger) &&
         (!any_renamed(request) || mv_site_create(site, memo_of(site, request->view, &trigger)));
}

const char *mv_names_remove(mv_site *site, int64_t view) {
  const mv_object *trigger = find(site, view, "names");
  mv_owner owner = mv_owner_of(MV_OWNER_VIEW, view);
  return mv_site_drop_owned(site, &owner) && trigger ? trigger->table : nullptr;
}

bool mv_names_match(mv_site *site, const mv_capture_request *request, bool *outdated) {
  mv_object trigger = trigger_of(site, request);
  if (any_renamed(request)) {
    mv_object memo = memo_of(site, request->view, &trigger);
    *outdated |= !mv_site_match(site, &memo);
  }
  return mv_site_match(site, &trigger) != nullptr;
}

/* Moves `token` past the next string, and returns that or NULL. */
static const char *next_string(mv_site *site, mv_token *token) {
  while (token->kind != MV_TOKEN_END && token->kind != MV_TOKEN_STRING)
    *token = mv_token_next(*token);
  mv_token found = *token;
  *token = mv_token_next(found);
  return found.kind == MV_TOKEN_END ? nullptr : mv_token_unquote(found, site->arena, site->status);
}

mv_renames mv_names_read(mv_site *site, const mv_object *trigger) {
  mv_token token = mv_token_first(trigger->sql);
  mv_rename table = {next_string(site, &token), trigger->table};
  MV_LIST(mv_rename) columns = {};
  for (mv_rename column; (column.written = next_string(site, &token)) &&
                         (column.current = mv_trigger_next_reference(site, &token, "NEW"));)
    (void)MV_ARENA_PUSH(site->arena, columns, column, site->status);
  if (!table.written || !mv_ok(site->status))
    return (mv_renames){};
  return (mv_renames){table, columns.items, (int)columns.count};
}

mv_renames mv_names_recall(mv_site *site, int64_t view) {
  const mv_object *trigger = find(site, view, "names");
  if (trigger)
    return mv_names_read(site, trigger);
  const mv_object *memo = find(site, view, "memo");
  mv_token token = mv_token_first(memo ? memo->sql : "");
  mv_object remembered = {.table = next_string(site, &token)};
  remembered.sql = next_string(site, &token);
  return remembered.table && remembered.sql ? mv_names_read(site, &remembered) : (mv_renames){};
}
