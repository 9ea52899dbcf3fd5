/* Counting the device memory that an owner holds, and freeing some when it runs short. */
#ifndef CLOBJ_TRACKING_BUDGET_H
#define CLOBJ_TRACKING_BUDGET_H

#include "tracking/child.h"

/* Adds an allocation to the memory that the owner uses. Fails if it is larger than any of the
 * context's devices allows, or if it would pass the owner's limit. */
clobj_status clobj_budget_add(clobj_context *context, size_t bytes, clobj_error *error);
void clobj_budget_subtract(clobj_context *context, size_t bytes);

/* If `code` says that memory ran out, this frees what the owner no longer needs and returns true:
 * the caller should then retry once. It runs the host's code, which may use the library. */
bool clobj_context_reclaim(clobj_context *context, cl_int code);

#endif
