/* Following ALTER TABLE ... RENAME, which rewrites triggers but not a virtual table's arguments.
 *
 * Each view has a trigger on its base table that never fires. It pairs each name that the
 * definition uses with a reference to the column, which RENAME keeps current and DROP COLUMN
 * refuses to break. A migration that copies the table drops that trigger, so once a name has
 * changed, a memo of its text is kept on one of mview's own tables. */
#ifndef MV_ENGINE_TRIGGER_NAMES_H
#define MV_ENGINE_TRIGGER_NAMES_H

#include "engine/capture.h"
#include "store/objects.h"

bool mv_names_create(mv_site *site, const mv_capture_request *request);

/* Returns the table that the trigger was on, or NULL. */
const char *mv_names_remove(mv_site *site, int64_t view);

/* Whether the trigger pairs the names as the request does. Sets `outdated` if the memo lags. */
bool mv_names_match(mv_site *site, const mv_capture_request *request, bool *outdated);

mv_renames mv_names_read(mv_site *site, const mv_object *trigger);

/* From the view's trigger, or else from its memo. */
mv_renames mv_names_recall(mv_site *site, int64_t view);

#endif
