/* A context's insides, and what the objects that belong to one share. */
#ifndef CLOBJ_OBJECT_CONTEXT_H
#define CLOBJ_OBJECT_CONTEXT_H

#include <clobj/context.h>

#include "driver/driver.h"

#include <sys/queue.h>

/* How an object that belongs to a context begins. */
typedef struct clobj_child {
  clobj_object object;
  clobj_context *context; /* the object's destroy function releases it */
  clobj_device *device;   /* what clobj_device_of gives; the context keeps it */
} clobj_child;

struct clobj_context {
  clobj_child child;
  clobj_owner *owner;
  bool owns_owner;
  clobj_device **devices;
  size_t device_count;
  cl_command_queue service; /* for the library's own commands; made on first use */
  LIST_ENTRY(clobj_context) link;
};

/* As clobj_object_create, with the context retained. */
void *clobj_child_create(clobj_context *context, clobj_class id, size_t size,
                         void (*destroy)(void *object), clobj_error *error);

/* Fails unless `object` is of class `id` and belongs to `context`. */
clobj_status clobj_child_check(const clobj_context *context, const void *object, clobj_class id,
                               clobj_error *error);

/* The context's own object for a device or its handle; NULL where it has no such device. */
clobj_device *clobj_context_find_device(const clobj_context *context, cl_device_id handle);
clobj_status clobj_context_check_device(const clobj_context *context, const clobj_device *device,
                                        clobj_error *error);
/* Checks devices against the context, and stores their handles for free(). None means all. */
clobj_status clobj_context_device_handles(const clobj_context *context,
                                          clobj_device *const *devices, size_t *count,
                                          cl_device_id **handles, clobj_error *error);

clobj_status clobj_context_service(clobj_context *context, cl_command_queue *queue,
                                   clobj_error *error);

/* Counts an allocation against the devices' largest and the owner's limit, until it is refunded. */
clobj_status clobj_context_charge(clobj_context *context, size_t bytes, clobj_error *error);
void clobj_context_refund(clobj_context *context, size_t bytes);

/* Where `code` says that memory ran out, has the owner let go of what it can, and returns true: the
 * call is worth one more try. */
bool clobj_context_reclaim(clobj_context *context, cl_int code);

/* Calls `action(data)` once all that the owner has enqueued so far has ended, which may be now.
 * For destroy functions, to free what commands use without retaining it. `data` must keep no
 * reference to the clobj_context: retain the cl_context instead. */
void clobj_context_defer(clobj_context *context, void (*action)(void *data), void *data);

#endif
