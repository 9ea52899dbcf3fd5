/* What the objects that belong to a context share. */
#include "object/context.h"

void *clobj_child_create(clobj_context *context, clobj_class id, size_t size,
                         void (*destroy)(void *object), clobj_error *error) {
  clobj_child *self = clobj_object_create(id, size, destroy, error);
  if (self) {
    self->context = clobj_retain(context);
    self->device = context->child.device;
  }
  return self;
}

static const clobj_child *as_child(const void *object) {
  clobj_class id = clobj_class_of(object);
  return id >= CLOBJ_CLASS_CONTEXT && id <= CLOBJ_CLASS_EVENT ? object : NULL;
}

clobj_context *clobj_context_of(const void *object) {
  return as_child(object) ? as_child(object)->context : NULL;
}

clobj_device *clobj_device_of(const void *object) {
  return as_child(object) ? as_child(object)->device : NULL;
}

clobj_status clobj_child_check(const clobj_context *context, const void *object, clobj_class id,
                               clobj_error *error) {
  const clobj_child *child = object;
  if (!child || child->object.id != id)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "an object of class %s is needed here, not %s",
                      clobj_class_name(id), child ? clobj_class_name(child->object.id) : "NULL");
  if (child->context != context && clobj_handle(child->context) != clobj_handle(context))
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_CONTEXT,
                           "this %s belongs to another context", clobj_class_name(id));
  return CLOBJ_OK;
}
