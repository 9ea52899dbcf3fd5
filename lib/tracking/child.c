#include "tracking/child.h"

#include "core/class.h"

void *clobj_child_create(clobj_context *context, clobj_class id, size_t size,
                         void (*destroy)(void *object), clobj_error *error) {
  clobj_child *self = clobj_object_create(id, size, destroy, error);
  if (self) {
    self->context = clobj_retain(context);
    self->device = context->child.device;
  }
  return self;
}

static bool is_child(const void *object) {
  return clobj_class_properties_of(clobj_class_of(object))->is_child;
}

clobj_context *clobj_context_of(const void *object) {
  return is_child(object) ? ((const clobj_child *)object)->context : NULL;
}

clobj_device *clobj_device_of(const void *object) {
  return is_child(object) ? ((const clobj_child *)object)->device : NULL;
}

clobj_status clobj_child_check(const clobj_context *context, const void *object, clobj_class id,
                               clobj_error *error) {
  const clobj_child *child = object;
  if (!child || child->object.id != id)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "an object of class %s is needed here, not %s",
                      clobj_class_name(id), child ? clobj_class_name(child->object.id) : "NULL");

  /* Two owners can each have an object for the same cl_context. */
  if (child->context != context && clobj_handle(child->context) != clobj_handle(context))
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_CONTEXT,
                           "this %s belongs to another context", clobj_class_name(id));
  return CLOBJ_OK;
}
