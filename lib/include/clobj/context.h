/* Contexts. A context made with a NULL owner has one of its own, and waits for its queues when its
 * last reference goes. Devices need OpenCL 1.2 or newer. */
#ifndef CLOBJ_CONTEXT_H
#define CLOBJ_CONTEXT_H

#include <clobj/device.h>
#include <clobj/owner.h>

CLOBJ_BEGIN_API

/* With a `count` of 0 it takes the default device. */
clobj_status clobj_context_create(clobj_owner *owner, clobj_device *const *devices, size_t count,
                                  clobj_context **context, clobj_error *error);

/* Makes a context on all of a platform's devices of that type. If `platform` is NULL, it is the
 * platform of the best such device. */
clobj_status clobj_context_create_from_type(clobj_owner *owner, clobj_platform *platform,
                                            cl_device_type type, clobj_context **context,
                                            clobj_error *error);

/* Makes an object for a handle of the caller's. Every clobj_*_wrap function retains the handle, so
 * the caller must still release its own reference. */
clobj_status clobj_context_wrap(clobj_owner *owner, cl_context handle, clobj_context **context,
                                clobj_error *error);

size_t clobj_context_device_count(const clobj_context *context);
clobj_device *clobj_context_device(const clobj_context *context, size_t index);
clobj_owner *clobj_context_owner(const clobj_context *context);

/* The context that an object belongs to: itself for a context, NULL for a device or an array. */
clobj_context *clobj_context_of(const void *object);
/* For a queue, its device. For a program or a kernel, the program's first device. For anything else
 * that belongs to a context, the context's first device. */
clobj_device *clobj_device_of(const void *object);

/* Calls clobj_device_require for each of the context's devices. */
clobj_status clobj_context_require(const clobj_context *context, unsigned version,
                                   const char *extension, const char *feature, clobj_error *error);

/* Makes a zeroed host array in pinned memory, which a GPU transfers at its full speed. */
clobj_status clobj_context_create_pinned_array(clobj_context *context, const clobj_type *type,
                                               size_t count, clobj_array **array,
                                               clobj_error *error);

CLOBJ_END_API
#endif
