/* A fence tells an array that a transfer is using it, so that arrays need not know about queues. */
#ifndef CLOBJ_CORE_FENCE_H
#define CLOBJ_CORE_FENCE_H

#include "core/object.h"

typedef struct clobj_fence clobj_fence;
struct clobj_fence {
  clobj_object object;
  /* Returns once the transfer has ended. Fails if the transfer or the wait has failed. */
  clobj_status (*wait)(clobj_fence *fence, clobj_error *error);
  bool (*ended)(clobj_fence *fence);
};

/* Stores an array's address without waiting, for a command that is about to use it, and makes room
 * for one more fence. Fails if the array has been revoked. */
clobj_status clobj_array_prepare_transfer(clobj_array *array, void **data, clobj_error *error);

/* Retains `fence`, for which clobj_array_data will then wait. This cannot fail, but
 * clobj_array_prepare_transfer must have been called first. */
void clobj_array_add_fence(clobj_array *array, clobj_fence *fence);

#endif
