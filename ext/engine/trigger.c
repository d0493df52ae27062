#include "engine/trigger.h"

#include "store/captures.h"

mv_draft mv_draft_begin(mv_site *site, const mv_table *table, const char *name) {
  mv_draft draft = {.table = table, .arena = site->arena, .status = site->status};
  mv_put_format(&draft.text, "CREATE TRIGGER \"%w\" ", name);
  return draft;
}

mv_object mv_draft_end(mv_draft *draft, const char *name) {
  mv_put_text(&draft->text, " END");
  return (mv_object){.name = name,
                     .sql = mv_buffer_finish(&draft->text, draft->arena, draft->status),
                     .type = "trigger",
                     .table = draft->table->name};
}

static bool is_keyed_by_rowid(const mv_trigger_plan *plan) {
  return plan->table->rowid_name != nullptr;
}

void mv_draft_mark_everything(mv_draft *draft, const mv_trigger_plan *plan) {
  mv_put_format(&draft->text,
                " UPDATE _mview_marks SET least = %s, greatest = (SELECT tail FROM _mview_tables "
                "WHERE id = %lld) WHERE base = %lld AND whole = 1 AND (0",
                is_keyed_by_rowid(plan) ? "-9223372036854775808" : "-9e999",
                (sqlite3_int64)plan->id, (sqlite3_int64)plan->id);
}

static void put_mark(mv_draft *draft, const mv_trigger_plan *plan, const char *row) {
  mv_put_format(&draft->text, MV_MARK_FORMAT "%s.\"%w\");", (sqlite3_int64)plan->id, row,
                mv_place_name(plan->table, plan->key));
}

/* Most writes are past the tail, and end here. */
static void put_below_tail(mv_draft *draft, const mv_trigger_plan *plan, const char *row) {
  mv_put_format(&draft->text,
                " OR %s.\"%w\" COLLATE BINARY <= (SELECT tail FROM _mview_tables WHERE id = %lld)",
                row, mv_place_name(plan->table, plan->key), (sqlite3_int64)plan->id);
}

/* The conditions under which REPLACE gives the row another key than a BEFORE trigger sees. */
static const char *key_doubts(const mv_trigger_plan *plan) {
  mv_draft draft = {.table = plan->table, .arena = plan->site->arena, .status = plan->site->status};
  bool *inputs = mv_places_new(&draft);
  if (inputs && !is_keyed_by_rowid(plan)) {
    mv_places_add(&draft, inputs, plan->key);
    mv_draft_defaulted(&draft, inputs);
  }
  const char *doubts = mv_buffer_finish(&draft.text, draft.arena, draft.status);
  return doubts ? doubts : "";
}

static void put_new_mark(mv_draft *draft, const mv_trigger_plan *plan, const char *doubts) {
  put_mark(draft, plan, "new");
  if (*doubts) {
    mv_draft_mark_everything(draft, plan);
    mv_put_format(&draft->text, "%s);", doubts);
  }
}

/* A rowid is known only after the insert: before it an automatic one reads as -1, and an explicit
 * one is evaluated a first time for the trigger, so that random() differs from what is stored. */
static mv_object insert_trigger(const mv_trigger_plan *plan) {
  const char *name = mv_site_name(plan->site, MV_OWNER_CAPTURE, plan->id, "insert");
  const char *doubts = key_doubts(plan);
  mv_draft draft = mv_draft_begin(plan->site, plan->table, name);
  mv_put_format(&draft.text, "%s INSERT ON \"%w\" WHEN " MV_SIGNAL,
                is_keyed_by_rowid(plan) ? "AFTER" : "BEFORE", plan->table->name);
  put_below_tail(&draft, plan, "new");
  mv_put_format(&draft.text, "%s BEGIN", doubts);
  put_new_mark(&draft, plan, doubts);
  return mv_draft_end(&draft, name);
}

/* But the application's own AFTER trigger can raise IGNORE or FAIL, which keeps the row and skips
 * the triggers that are still to run. */
static mv_object early_insert_trigger(const mv_trigger_plan *plan) {
  const char *name = mv_site_name(plan->site, MV_OWNER_CAPTURE, plan->id, "early_insert");
  mv_draft draft = mv_draft_begin(plan->site, plan->table, name);
  mv_put_format(&draft.text, "BEFORE INSERT ON \"%w\" WHEN new.\"%w\" <> -1 BEGIN",
                plan->table->name, mv_place_name(plan->table, plan->key));
  put_mark(&draft, plan, "new");
  return mv_draft_end(&draft, name);
}

/* UPDATE OF would miss a rowid that is set under another of its names. */
static mv_object update_trigger(const mv_trigger_plan *plan) {
  const char *name = mv_site_name(plan->site, MV_OWNER_CAPTURE, plan->id, "update");
  mv_draft draft = mv_draft_begin(plan->site, plan->table, name);
  mv_put_format(&draft.text, "BEFORE UPDATE ON \"%w\" WHEN " MV_SIGNAL " OR ", plan->table->name);
  mv_draft_changed(&draft, plan->watched);
  mv_put_text(&draft.text, " BEGIN");
  put_mark(&draft, plan, "old");
  const char *key = mv_place_name(plan->table, plan->key);
  if (is_keyed_by_rowid(plan))
    mv_put_format(&draft.text,
                  MV_MARK_FORMAT "CASE WHEN new.\"%w\" <> old.\"%w\" THEN new.\"%w\" END);",
                  (sqlite3_int64)plan->id, key, key, key);
  else
    put_new_mark(&draft, plan, key_doubts(plan));
  return mv_draft_end(&draft, name);
}

static mv_object delete_trigger(const mv_trigger_plan *plan) {
  const char *name = mv_site_name(plan->site, MV_OWNER_CAPTURE, plan->id, "delete");
  mv_draft draft = mv_draft_begin(plan->site, plan->table, name);
  mv_put_format(&draft.text, "BEFORE DELETE ON \"%w\" WHEN " MV_SIGNAL, plan->table->name);
  put_below_tail(&draft, plan, "old");
  mv_put_text(&draft.text, " BEGIN");
  put_mark(&draft, plan, "old");
  return mv_draft_end(&draft, name);
}

bool mv_triggers_of_writes(const mv_trigger_plan *plan, mv_objects *triggers) {
  mv_site *site = plan->site;
  if (is_keyed_by_rowid(plan))
    (void)MV_ARENA_PUSH(site->arena, *triggers, early_insert_trigger(plan), site->status);
  (void)MV_ARENA_PUSH(site->arena, *triggers, insert_trigger(plan), site->status);
  (void)MV_ARENA_PUSH(site->arena, *triggers, update_trigger(plan), site->status);
  (void)MV_ARENA_PUSH(site->arena, *triggers, delete_trigger(plan), site->status);
  return mv_ok(site->status);
}

const char *mv_trigger_captures(const mv_object *trigger, int64_t *id) {
  if (!mv_object_owner(trigger, MV_OWNER_CAPTURE, id))
    return nullptr;
  const char *role = trigger->name + strlen(mv_owner_of(MV_OWNER_CAPTURE, *id).prefix);
  return strcmp(role, "delete") == 0 ? trigger->table : nullptr;
}

const char *mv_trigger_next_reference(mv_site *site, mv_token *token, const char *row) {
  for (; token->kind != MV_TOKEN_END; *token = mv_token_next(*token)) {
    if (!mv_token_is(*token, row))
      continue;
    *token = mv_token_next(mv_token_next(*token));
    if (token->kind == MV_TOKEN_QUOTED)
      return mv_token_unquote(*token, site->arena, site->status);
  }
  return nullptr;
}

bool mv_trigger_plan_read(mv_trigger_plan *plan) {
  mv_site *site = plan->site;
  const mv_object *on_update =
      mv_site_find(site, mv_site_name(site, MV_OWNER_CAPTURE, plan->id, "update"));
  const mv_object *on_delete =
      mv_site_find(site, mv_site_name(site, MV_OWNER_CAPTURE, plan->id, "delete"));
  mv_draft draft = {.table = plan->table, .arena = site->arena, .status = site->status};
  plan->watched = mv_places_new(&draft);
  if (!on_update || !on_delete || !plan->watched)
    return false;
  mv_token token = mv_token_first(on_delete->sql);
  plan->key = is_keyed_by_rowid(plan)
                  ? mv_rowid_place(plan->table)
                  : mv_place_named(plan->table, mv_trigger_next_reference(site, &token, "OLD"));
  if (plan->key < 0)
    return false;
  mv_places_add(&draft, plan->watched, plan->key);
  token = mv_token_first(on_update->sql);
  for (const char *name; (name = mv_trigger_next_reference(site, &token, "OLD"));) {
    int place = mv_place_named(plan->table, name);
    if (place < 0)
      return false;
    plan->watched[place] = true;
  }
  return mv_ok(site->status);
}
