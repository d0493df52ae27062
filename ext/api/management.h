/* The table-valued functions that change views (management.c) and that tell of them (inspection.c).
 */
#ifndef MV_API_MANAGEMENT_H
#define MV_API_MANAGEMENT_H

#include "api/table_function.h"
#include "engine/schema.h"

int mv_register_management(mv_connection *connection);
int mv_register_inspection(mv_connection *connection);

void mv_run_list(mv_function_call *call);
void mv_run_shards(mv_function_call *call);

/* Opens the view that the first argument names, does the work, and puts the view's name before the
 * message of a failure. */
void mv_with_named_view(mv_function_call *call,
                        void (*work)(mv_function_call *call, mv_view *view));

/* The name that the functions take: with its schema, unless that is main. In the call's arena. */
mv_value mv_full_name(mv_function_call *call, const char *schema, const char *name);

#endif
