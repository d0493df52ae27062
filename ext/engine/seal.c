#include "engine/seal.h"

#include "store/captures.h"

static mv_object seal_of(mv_site *site, const mv_owner *owner) {
  const char *name = mv_arena_printf(site->arena, site->status, "%sseal", owner->prefix);
  const char *sql =
      mv_arena_printf(site->arena, site->status, "CREATE VIEW \"%w\" AS SELECT 1 AS sealed", name);
  return (mv_object){.name = name, .sql = sql, .type = "view", .table = name};
}

mv_object mv_inert_trigger(mv_site *site, const char *name, const char *literals) {
  const char *sql = mv_arena_printf(site->arena, site->status,
                                    "CREATE TRIGGER \"%w\" BEFORE UPDATE OF " MV_NEVER
                                    " ON _mview_canary BEGIN SELECT %s; END",
                                    name, literals);
  return (mv_object){.name = name, .sql = sql, .type = "trigger", .table = "_mview_canary"};
}

static mv_object sentinel_of(mv_site *site, const mv_owner *owner, uint64_t fingerprint) {
  return mv_inert_trigger(
      site, mv_arena_printf(site->arena, site->status, "%ssentinel", owner->prefix),
      mv_arena_printf(site->arena, site->status, "'%llx'", (sqlite3_uint64)fingerprint));
}

bool mv_seal_set(mv_site *site, const mv_owner *owner, uint64_t fingerprint) {
  return mv_canary_write(site, owner) && mv_site_create(site, seal_of(site, owner)) &&
         mv_site_create(site, sentinel_of(site, owner, fingerprint));
}

bool mv_seal_remove(mv_site *site, const mv_owner *owner) {
  return mv_canary_delete(site, owner) && mv_site_drop_owned(site, owner);
}

const char *mv_seal_inspect(mv_site *site, const mv_owner *owner, uint64_t fingerprint,
                            const char *other, bool needs_rowids, bool *outdated) {
  mv_object expected = sentinel_of(site, owner, fingerprint);
  if (!mv_site_find(site, expected.name))
    return "one of mview's triggers was dropped, so writes may have been missed";
  const mv_object *sentinel = mv_site_match(site, &expected);
  if (!sentinel)
    return "the definition of a source has changed";
  mv_canary canary = mv_canary_read(site, owner);
  if (canary == MV_CANARY_MISSING)
    return "rows of mview's own tables were deleted";
  if (canary == MV_CANARY_MOVED && needs_rowids)
    return "VACUUM or a restored dump may have renumbered the rowids, "
           "as the table has no INTEGER PRIMARY KEY";

  const mv_object *seal = mv_site_find(site, seal_of(site, owner).name);
  bool seal_counts = seal && canary == MV_CANARY_IN_PLACE;
  *outdated |= !seal_counts;
  int64_t limit = sentinel->position;
  if (seal_counts && seal->position < limit)
    limit = seal->position;
  for (size_t i = 0; i < site->objects.count; i++) {
    const mv_object *object = &site->objects.items[i];
    bool covered = mv_object_belongs(object, owner) || (other && strcmp(object->name, other) == 0);
    if (covered && object->position > limit && object != seal && object != sentinel)
      return "mview's triggers were dropped and made again, so writes may have been missed";
  }
  return nullptr;
}
