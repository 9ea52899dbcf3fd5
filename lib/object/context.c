/* The Context class. */
#include "object/context.h"

#include <clobj/match.h>

static void destroy(void *object) {
  clobj_context *self = object;
  /* A context whose creation failed may not be on its owner's list. */
  if (self->link.le_prev)
    LIST_REMOVE(self, link);
  if (self->owns_owner)
    clobj_owner_close(self->owner);

  for (size_t i = 0; i < COUNT_OF(self->checked_builds); i++)
    clobj_release(self->checked_builds[i]);
  if (self->release_transforms)
    self->release_transforms();
  if (self->internal_queue) {
    clFinish(self->internal_queue);
    clReleaseCommandQueue(self->internal_queue);
  }
  if (clobj_handle(self))
    clReleaseContext(clobj_handle(self));

  for (size_t i = 0; i < self->device_count; i++)
    clobj_release(self->devices[i]);
  free(self->devices);
  clobj_release(self->owner);
}

/* Makes a context with room for `count` devices and no handle. It makes an owner if none is
 * given. */
static clobj_status allocate_context(clobj_owner *owner, size_t count, clobj_context **context,
                                     clobj_error *error) {
  clobj_context *self = clobj_object_create(CLOBJ_CLASS_CONTEXT, sizeof *self, destroy, error);
  if (!self)
    return CLOBJ_ERROR_MEMORY;

  self->child.context = self;
  self->owner = clobj_retain(owner);
  self->devices = clobj_allocate(count, sizeof *self->devices, error);
  clobj_status status = self->devices ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
  if (status == CLOBJ_OK && !owner) {
    status = clobj_owner_create(&self->owner, error);
    self->owns_owner = status == CLOBJ_OK;
  }
  return clobj_object_finish(status, self, context);
}

/* Puts a context, whose devices are now known, on its owner's list, and checks their versions. */
static clobj_status register_context(clobj_context *self, clobj_error *error) {
  self->child.device = self->devices[0];
  LIST_INSERT_HEAD(&self->owner->contexts, self, link);
  return clobj_context_require(self, 120, NULL, "this library", error);
}

static clobj_status create_handle(clobj_context *self, clobj_device *const *devices, size_t count,
                                  clobj_error *error) {
  clobj_platform *platform = clobj_device_platform(devices[0]);
  for (size_t i = 0; i < count; i++) {
    if (clobj_device_platform(devices[i]) != platform)
      return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_DEVICE,
                             "%s and %s are on different platforms; give each its own context",
                             clobj_device_facts_of(devices[0])->name,
                             clobj_device_facts_of(devices[i])->name);
    if (!clobj_context_find_device(self, clobj_handle(devices[i])))
      self->devices[self->device_count++] = clobj_retain(devices[i]);
  }
  CLOBJ_TRY(register_context(self, error));

  cl_device_id *handles;
  count = 0;
  CLOBJ_TRY(clobj_context_device_handles(self, NULL, &count, &handles, error));
  cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                        (cl_context_properties)clobj_handle(platform), 0};
  cl_int code;
  self->child.object.handle =
      clCreateContext(properties, (cl_uint)count, handles, NULL, NULL, &code);
  free(handles);
  return clobj_driver_status(code, "clCreateContext", error);
}

clobj_status clobj_context_create(clobj_owner *owner, clobj_device *const *devices, size_t count,
                                  clobj_context **context, clobj_error *error) {
  clobj_device *default_device = NULL;
  if (count == 0) {
    CLOBJ_TRY(clobj_device_default(&default_device, error));
    devices = &default_device;
    count = 1;
  }

  clobj_context *self;
  clobj_status status = allocate_context(owner, count, &self, error);
  if (status == CLOBJ_OK)
    status = clobj_object_finish(create_handle(self, devices, count, error), self, context);
  clobj_release(default_device);
  return status;
}

clobj_status clobj_context_create_from_type(clobj_owner *owner, clobj_platform *platform,
                                            cl_device_type type, clobj_context **context,
                                            clobj_error *error) {
  if (!platform) {
    clobj_device *first;
    CLOBJ_TRY(clobj_device_find(&(clobj_selector){.type = type}, &first, error));
    platform = clobj_device_platform(first);
  }

  const clobj_platform_facts *facts = clobj_platform_facts_of(platform);
  clobj_device **devices = clobj_allocate(facts->device_count, sizeof *devices, error);
  if (!devices)
    return CLOBJ_ERROR_MEMORY;

  size_t count = 0;
  for (size_t i = 0; i < facts->device_count; i++) {
    bool has_type = clobj_device_facts_of(facts->devices[i])->type & type;
    bool is_default = i == 0 && type == CL_DEVICE_TYPE_DEFAULT;
    if (has_type || is_default)
      devices[count++] = facts->devices[i];
  }

  clobj_status status;
  if (count > 0)
    status = clobj_context_create(owner, devices, count, context, error);
  else
    status = CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_LOOKUP, CL_DEVICE_NOT_FOUND,
                             "%s has no device of that type", facts->name);
  free(devices);
  return status;
}

static clobj_status wrap_handle(clobj_context *self, cl_context handle, cl_device_id *devices,
                                size_t count, clobj_error *error) {
  CLOBJ_TRY(CLOBJ_CALL(error, clGetContextInfo, handle, CL_CONTEXT_DEVICES, count * sizeof *devices,
                       devices, NULL));
  for (size_t i = 0; i < count; i++) {
    CLOBJ_TRY(clobj_device_wrap(devices[i], &self->devices[i], error));
    self->device_count++;
  }

  CLOBJ_TRY(CLOBJ_CALL(error, clRetainContext, handle));
  self->child.object.handle = handle;
  return register_context(self, error);
}

clobj_status clobj_context_wrap(clobj_owner *owner, cl_context handle, clobj_context **context,
                                clobj_error *error) {
  if (owner) {
    for (clobj_context *known = LIST_FIRST(&owner->contexts); known; known = LIST_NEXT(known, link))
      if (clobj_handle(known) == handle)
        return clobj_object_finish(CLOBJ_OK, clobj_retain(known), context);
  }

  clobj_context *self;
  cl_uint count;
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetContextInfo, &count, handle, CL_CONTEXT_NUM_DEVICES));
  CLOBJ_TRY(allocate_context(owner, count, &self, error));

  cl_device_id *devices = clobj_allocate(count, sizeof *devices, error);
  clobj_status status =
      devices ? wrap_handle(self, handle, devices, count, error) : CLOBJ_ERROR_MEMORY;
  free(devices);
  return clobj_object_finish(status, self, context);
}

size_t clobj_context_device_count(const clobj_context *context) { return context->device_count; }
clobj_owner *clobj_context_owner(const clobj_context *context) { return context->owner; }

clobj_device *clobj_context_device(const clobj_context *context, size_t index) {
  return index < context->device_count ? context->devices[index] : NULL;
}

clobj_status clobj_context_require(const clobj_context *context, unsigned version,
                                   const char *extension, const char *feature, clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));
  for (size_t i = 0; i < context->device_count; i++)
    CLOBJ_TRY(clobj_device_require(context->devices[i], version, extension, feature, error));
  return CLOBJ_OK;
}

clobj_device *clobj_context_find_device(const clobj_context *context, cl_device_id handle) {
  for (size_t i = 0; i < context->device_count; i++)
    if (clobj_handle(context->devices[i]) == handle)
      return context->devices[i];
  return NULL;
}

clobj_status clobj_context_check_device(const clobj_context *context, const clobj_device *device,
                                        clobj_error *error) {
  if (clobj_context_find_device(context, clobj_handle(device)))
    return CLOBJ_OK;
  return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_DEVICE,
                         "%s is not one of this context's devices",
                         clobj_device_facts_of(device)->name);
}

clobj_status clobj_context_device_handles(const clobj_context *context,
                                          clobj_device *const *devices, size_t *count,
                                          cl_device_id **handles, clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));
  if (*count == 0) {
    devices = context->devices;
    *count = context->device_count;
  }

  for (size_t i = 0; i < *count; i++) {
    CLOBJ_TRY(clobj_context_check_device(context, devices[i], error));
    for (size_t j = 0; j < i; j++)
      if (clobj_handle(devices[i]) == clobj_handle(devices[j]))
        return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_DEVICE, "%s is named twice",
                               clobj_device_facts_of(devices[i])->name);
  }

  *handles = clobj_allocate(*count, sizeof **handles, error);
  if (!*handles)
    return CLOBJ_ERROR_MEMORY;
  for (size_t i = 0; i < *count; i++)
    (*handles)[i] = clobj_handle(devices[i]);
  return CLOBJ_OK;
}

clobj_status clobj_context_internal_queue(clobj_context *context, cl_command_queue *queue,
                                          clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));
  cl_int code = CL_SUCCESS;
  if (!context->internal_queue)
    context->internal_queue =
        clCreateCommandQueue(clobj_handle(context), clobj_handle(context->devices[0]), 0, &code);
  *queue = context->internal_queue;
  return clobj_driver_status(code, "clCreateCommandQueue", error);
}
