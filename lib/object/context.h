/* What the other classes ask of a context. Its struct is in tracking/child.h. */
#ifndef CLOBJ_OBJECT_CONTEXT_H
#define CLOBJ_OBJECT_CONTEXT_H

#include "tracking/child.h"

/* The context's own object for a device's handle, or NULL if it has no such device. */
clobj_device *clobj_context_find_device(const clobj_context *context, cl_device_id handle);

/* Fails unless the device is one of the context's. */
clobj_status clobj_context_check_device(const clobj_context *context, const clobj_device *device,
                                        clobj_error *error);

/* Checks `*count` devices against the context, and stores their handles, which the caller frees.
 * A count of 0 stands for all the context's devices, and is replaced by their number. */
clobj_status clobj_context_device_handles(const clobj_context *context,
                                          clobj_device *const *devices, size_t *count,
                                          cl_device_id **handles, clobj_error *error);

/* Stores the queue, on the context's first device, that is for the library's own commands. */
clobj_status clobj_context_internal_queue(clobj_context *context, cl_command_queue *queue,
                                          clobj_error *error);

#endif
