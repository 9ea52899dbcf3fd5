/* The host's handles, as a script's objects. */
#include "embed/embed.h"

/* A handle that the host wants to push. */
typedef struct push_request {
  clobj_class id;
  void *handle;
  const char *type;                   /* Only for a typed buffer */
  cl_context context;                 /* Only for a pointer */
  const clobj_allocation *allocation; /* Only for a pointer */
} push_request;

static clobj_status wrap_pointer(clobj_owner *owner, const push_request *self, void *slot,
                                 clobj_error *error) {
  clobj_context *context;
  CLOBJ_TRY(clobj_context_wrap(owner, self->context, &context, error));
  clobj_status status = clobj_pointer_wrap(context, self->allocation, self->handle, slot, error);
  clobj_release(context);
  return status;
}

static clobj_status wrap(clobj_owner *owner, const push_request *self, const clobj_type *type,
                         void *slot, clobj_error *error) {
  switch (self->id) {
  case CLOBJ_CLASS_PLATFORM:
    return clobj_platform_wrap(self->handle, slot, error);
  case CLOBJ_CLASS_DEVICE:
    return clobj_device_wrap(self->handle, slot, error);
  case CLOBJ_CLASS_CONTEXT:
    return clobj_context_wrap(owner, self->handle, slot, error);
  case CLOBJ_CLASS_QUEUE:
    return clobj_queue_wrap(owner, self->handle, slot, error);
  case CLOBJ_CLASS_BUFFER:
    return clobj_buffer_wrap(owner, self->handle, type, slot, error);
  case CLOBJ_CLASS_IMAGE:
    return clobj_image_wrap(owner, self->handle, slot, error);
  case CLOBJ_CLASS_PIPE:
    return clobj_pipe_wrap(owner, self->handle, slot, error);
  case CLOBJ_CLASS_SAMPLER:
    return clobj_sampler_wrap(owner, self->handle, slot, error);
  case CLOBJ_CLASS_PROGRAM:
    return clobj_program_wrap(owner, self->handle, slot, error);
  case CLOBJ_CLASS_KERNEL:
    return clobj_kernel_wrap(owner, self->handle, slot, error);
  case CLOBJ_CLASS_EVENT:
    return clobj_event_wrap(owner, self->handle, slot, error);
  default:
    return wrap_pointer(owner, self, slot, error);
  }
}

/* A script may already have a value for this handle, and bind_push then gives that one. Until it
 * has, a temporary userdata owns the new reference, so that an error cannot leak it. */
static void push_handle(lua_State *L, int index, void *request) {
  (void)index;
  const push_request *self = request;
  if (!self->handle) {
    lua_pushnil(L);
    return;
  }

  const clobj_type *type = self->type ? bind_host_type(L, self->type) : NULL;
  void **slot = bind_new(L, self->id);
  BIND_TRY(L, wrap(bind_owner(L), self, type, slot, &error));
  bind_push(L, *slot);
  clobj_release(*slot);
  *slot = NULL;
  lua_remove(L, -2);
}

#define DEFINE_PUSH(name, handle_type, class)                                                      \
  bool clobj_lua_push_##name(lua_State *L, handle_type handle) {                                   \
    return bind_host_push(L, push_handle, &(push_request){.id = (class), .handle = handle});       \
  }
BIND_HANDLES(DEFINE_PUSH)

bool clobj_lua_push_typed_buffer(lua_State *L, cl_mem buffer, const char *type) {
  return bind_host_push(L, push_handle, &(push_request){CLOBJ_CLASS_BUFFER, buffer, .type = type});
}

bool clobj_lua_push_pointer(lua_State *L, cl_context context, void *address,
                            const clobj_allocation *allocation) {
  push_request self = {CLOBJ_CLASS_POINTER, address, .context = context, .allocation = allocation};
  return bind_host_push(L, push_handle, &self);
}

static void push_object(lua_State *L, int index, void *object) {
  (void)index;
  if (object && !bind_state_of(L)->metatables[clobj_class_of(object)])
    bind_fail(L, CLOBJ_ERROR_TYPE, "scripts have no class %s",
              clobj_class_name(clobj_class_of(object)));

  const clobj_context *context = object ? clobj_context_of(object) : NULL;
  if (context && clobj_context_owner(context) != bind_owner(L))
    bind_fail(L, CLOBJ_ERROR_VALUE,
              "this %s belongs to another owner; push its handle, or make it with clobj_lua_owner",
              clobj_class_name(clobj_class_of(object)));
  bind_push(L, object);
}

bool clobj_lua_push_object(lua_State *L, const void *object) {
  return bind_host_push(L, push_object, (void *)object);
}
