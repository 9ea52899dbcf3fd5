/* How an array knows that a transfer is using it, without knowing about queues. */
#ifndef CLOBJ_CORE_FENCE_H
#define CLOBJ_CORE_FENCE_H

#include "core/object.h"

typedef struct clobj_fence clobj_fence;
struct clobj_fence {
  clobj_object object;
  /* Returns once the work has ended, well or not. Fails when the wait itself does. */
  clobj_status (*wait)(clobj_fence *fence, clobj_error *error);
  bool (*ended)(clobj_fence *fence);
};

/* Gives an array's memory without waiting, for a command that is about to use it. Makes room for
 * one more fence, and fails if the array has been revoked. */
clobj_status clobj_array_prepare_transfer(clobj_array *array, void **data, clobj_error *error);

/* Follows clobj_array_prepare_transfer: retains `fence`, for which clobj_array_data then waits. */
void clobj_array_add_fence(clobj_array *array, clobj_fence *fence);

#endif
