/* Evidence that a set of triggers has been in place ever since it was made.
 *
 * Triggers that are dropped and made again from their text look the same, but have missed the
 * writes in between. They give themselves away by their place in sqlite_master, which VACUUM and a
 * dump keep in order:
 *
 *   the triggers  <  the seal, an SQL view  <  the sentinel, a trigger on _mview_canary
 *
 * The sentinel outlives a migration of the base table. The seal outlives a script that renews every
 * trigger of the database, but a dump moves views before triggers, so it counts only while the
 * canary shows that no dump was restored. */
#ifndef MV_ENGINE_SEAL_H
#define MV_ENGINE_SEAL_H

#include "store/objects.h"

/* A column that no table has. A trigger on updates of it never fires. */
#define MV_NEVER "_mview_never"

/* Such a trigger on _mview_canary, which keeps some literals in the schema. */
mv_object mv_inert_trigger(mv_site *site, const char *name, const char *literals);

/* Call it after the last trigger is made. `fingerprint` is whatever else must not change. */
bool mv_seal_set(mv_site *site, const mv_owner *owner, uint64_t fingerprint);

/* Drops all the owner's objects, and its canary. */
bool mv_seal_remove(mv_site *site, const mv_owner *owner);

/* NULL if the seal holds, and else the reason. It also covers the trigger `other`, which may be
 * NULL. With `needs_rowids`, renumbered rowids break it. Sets `outdated` if it holds, but has lost
 * some of its strength. */
const char *mv_seal_inspect(mv_site *site, const mv_owner *owner, uint64_t fingerprint,
                            const char *other, bool needs_rowids, bool *outdated);

#endif
