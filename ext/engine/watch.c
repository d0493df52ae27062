#include "engine/watch.h"

#include "base/hash.h"
#include "engine/seal.h"
#include "engine/trigger.h"
#include "store/captures.h"

static mv_site site_of(const mv_watch *watch, mv_arena *arena, mv_status *status) {
  return (mv_site){watch->database, watch->schema, arena, status, {}};
}

static mv_site read_site(const mv_watch *watch, const mv_owner *owner, mv_arena *arena,
                         mv_status *status) {
  mv_site site = site_of(watch, arena, status);
  mv_site_read(&site, owner->prefix, nullptr);
  return site;
}

/* No row changes without one of these, since even REPLACE begins as an insert or an update. */
static mv_objects triggers_of(const mv_watch *watch, mv_site *site, const mv_owner *owner) {
  static const char *const events[] = {"insert", "update", "delete"};
  mv_objects triggers = {};
  for (size_t i = 0; i < watch->source_count; i++) {
    const mv_table *table = watch->sources[i];
    for (size_t j = 0; table->kind == MV_TABLE_ORDINARY && j < MV_COUNT(events); j++) {
      const char *name =
          mv_arena_printf(site->arena, site->status, "%s%s%d", owner->prefix, events[j], (int)i);
      mv_draft draft = mv_draft_begin(site, table, name);
      mv_put_format(&draft.text,
                    "BEFORE %s ON \"%w\" WHEN " MV_SIGNAL " OR EXISTS (SELECT 1 FROM _mview_watches"
                    " WHERE view = %lld AND changed = 0) BEGIN"
                    " UPDATE _mview_watches SET changed = 1 WHERE view = %lld;",
                    events[j], table->name, (sqlite3_int64)watch->view, (sqlite3_int64)watch->view);
      mv_object trigger = mv_draft_end(&draft, name);
      (void)MV_ARENA_PUSH(site->arena, triggers, trigger, site->status);
    }
  }
  return triggers;
}

/* An added column or a redefined SQL view changes the result without any write. */
static uint64_t fingerprint_of(const mv_watch *watch) {
  uint64_t fingerprint = 0;
  for (size_t i = 0; i < watch->source_count; i++)
    fingerprint = mv_hash_text(fingerprint, watch->sources[i]->sql);
  return fingerprint;
}

static bool has_loose_rowids(const mv_watch *watch) {
  for (size_t i = 0; i < watch->source_count; i++)
    if (watch->sources[i]->rowid_name && watch->sources[i]->rowid_column < 0)
      return true;
  return false;
}

const char *mv_watch_inspect(const mv_watch *watch, mv_arena *arena, mv_status *status) {
  mv_owner owner = mv_owner_of(MV_OWNER_WATCH, watch->view);
  mv_site site = read_site(watch, &owner, arena, status);
  const char *reason = mv_shared_missing(&site) ? "one of mview's own tables is missing" : nullptr;
  mv_objects triggers = triggers_of(watch, &site, &owner);
  for (size_t i = 0; !reason && i < triggers.count; i++)
    if (!mv_site_match(&site, &triggers.items[i]))
      reason = "mview's triggers on a source are missing or altered, as after a migration";
  bool outdated = false;
  if (!reason)
    reason = mv_seal_inspect(&site, &owner, fingerprint_of(watch), nullptr, has_loose_rowids(watch),
                             &outdated);
  return mv_ok(status) ? reason : "the triggers could not be checked";
}

bool mv_watch_install(const mv_watch *watch, mv_status *status) {
  mv_arena arena = {};
  mv_owner owner = mv_owner_of(MV_OWNER_WATCH, watch->view);
  mv_site site = read_site(watch, &owner, &arena, status);
  mv_seal_remove(&site, &owner);
  mv_shared_create(&site);
  mv_watch_row_write(&site, watch->view, true);
  mv_objects triggers = triggers_of(watch, &site, &owner);
  for (size_t i = 0; i < triggers.count; i++)
    mv_site_create(&site, triggers.items[i]);
  mv_seal_set(&site, &owner, fingerprint_of(watch));
  mv_arena_free(&arena);
  return mv_ok(status);
}

bool mv_watch_remove(const mv_watch *watch, mv_status *status) {
  mv_arena arena = {};
  mv_owner owner = mv_owner_of(MV_OWNER_WATCH, watch->view);
  mv_site site = read_site(watch, &owner, &arena, status);
  mv_seal_remove(&site, &owner);
  mv_watch_row_delete(&site, watch->view);
  mv_arena_free(&arena);
  return mv_ok(status);
}

bool mv_watch_changed(const mv_watch *watch, mv_status *status) {
  mv_site site = site_of(watch, nullptr, status);
  return mv_watch_row_changed(&site, watch->view);
}

bool mv_watch_reset(const mv_watch *watch, mv_status *status) {
  mv_site site = site_of(watch, nullptr, status);
  return mv_watch_row_write(&site, watch->view, false);
}
