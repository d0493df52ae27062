/* Answers one query on a view, through the stages that view/definition.h draws. */
#ifndef MV_ENGINE_ANSWER_H
#define MV_ENGINE_ANSWER_H

#include "engine/request.h"

typedef struct mv_answer mv_answer;

/* The answer takes over the reference to the view, also on failure. What the request points to must
 * last while it is read, and `status` gets its failures. NULL on failure. */
mv_answer *mv_answer_open(mv_view *view, const mv_request *request, mv_status *status);

/* Moves to the first or next row. Returns whether there is one. */
bool mv_answer_next(mv_answer *self);

/* False if its rows come in portions. */
bool mv_answer_can_rewind(const mv_answer *self);

/* Goes back to before the first row, without computing the answer again. From now on it may skip
 * the rows that cannot pass the hints, which must last while it is read. */
void mv_answer_rewind(mv_answer *self, const mv_hint *hints, size_t hint_count);

/* Output -1 is the bucket. Valid until the next row. */
mv_value mv_answer_value(mv_answer *self, int output);

/* Differs between the rows of one answer. Where the row is a cell of the view, it is also the same
 * whatever the hints. */
uint64_t mv_answer_row_identity(mv_answer *self);

/* Accepts NULL. */
void mv_answer_close(mv_answer *self);

#endif
