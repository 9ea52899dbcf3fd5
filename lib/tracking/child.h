/* A "child" is an object that belongs to a context. Through the context it reaches its owner. */
#ifndef CLOBJ_TRACKING_CHILD_H
#define CLOBJ_TRACKING_CHILD_H

#include <clobj/context.h>

#include "tracking/owner.h"

/* The first member of every child's struct. */
typedef struct clobj_child {
  clobj_object object;
  clobj_context *context; /* retained; the object's destroy function must release it */
  clobj_device *device;   /* what clobj_device_of gives; the context retains it */
} clobj_child;

struct clobj_context {
  clobj_child child; /* its `context` is this context itself, and is not retained */
  clobj_owner *owner;
  bool owns_owner; /* the owner was made for this context, and is closed with it */
  clobj_device **devices;
  size_t device_count;
  cl_command_queue internal_queue; /* for the library's own commands; made on first use */
  void *checked_builds[16]; /* retained, or NULL: the latest, for programs with the same source */
  void (*release_transforms)(void); /* called at its end, if clFFT has kernels for it */
  LIST_ENTRY(clobj_context) link;   /* in the owner's list */
};

/* As clobj_object_create, but it also retains the context and takes its first device. */
void *clobj_child_create(clobj_context *context, clobj_class id, size_t size,
                         void (*destroy)(void *object), clobj_error *error);

/* Fails unless `object` is of class `id` and belongs to `context`. */
clobj_status clobj_child_check(const clobj_context *context, const void *object, clobj_class id,
                               clobj_error *error);

#endif
