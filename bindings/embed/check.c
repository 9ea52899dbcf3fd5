/* A script's objects, as handles and memory for the host. */
#include "embed/embed.h"
#include "object/lending.h"

/* What the host asks of a value, and what it gets. */
typedef struct check_request {
  clobj_class id;
  const char *type; /* The type that a buffer's or an array's elements must have */
  size_t count;     /* The number of elements */
  void *result;
} check_request;

static void *run_check(lua_State *L, int index, bind_action *action, check_request self,
                       size_t *count) {
  bool passed = bind_host_check(L, index, action, &self);
  if (count)
    *count = passed ? self.count : 0;
  return passed ? self.result : NULL;
}

static void check_object(lua_State *L, int index, void *request) {
  check_request *self = request;

  /* An ndarray keeps the Buffer alive that it lends to the host. The host's stack stays as it is.
   */
  lua_pushvalue(L, index);
  if (self->id == CLOBJ_CLASS_BUFFER)
    bind_lend(L, -1, BIND_KEEPS, 0);
  self->result = bind_test(L, -1, self->id);
  lua_pop(L, 1);

  if (self->id == CLOBJ_CLASS_KERNEL && self->result)
    bind_lend_arguments(L, self->result, NULL);
  if (!self->result)
    bind_fail(L, CLOBJ_ERROR_TYPE, "the host needs an object of class %s here, not %s",
              clobj_class_name(self->id), bind_describe(L, index));
}

void *clobj_lua_check_object(lua_State *L, int index, clobj_class id) {
  return run_check(L, index, check_object, (check_request){.id = id}, NULL);
}

void *clobj_lua_test_object(lua_State *L, int index, clobj_class id) {
  return bind_is_live(L, index) ? bind_test(L, index, id) : NULL;
}

static void *check_handle(lua_State *L, int index, clobj_class id) {
  void *object = clobj_lua_check_object(L, index, id);
  if (!object)
    return NULL;

  /* The host can now change these without libclobj's knowledge, so libclobj has to be told. */
  if (id == CLOBJ_CLASS_KERNEL)
    clobj_kernel_share(object);
  if (id == CLOBJ_CLASS_EVENT)
    clobj_event_share(object);
  return clobj_handle(object);
}

#define DEFINE_CHECK(name, handle_type, class)                                                     \
  handle_type clobj_lua_check_##name(lua_State *L, int index) {                                    \
    return check_handle(L, index, class);                                                          \
  }
BIND_HANDLES(DEFINE_CHECK)

void *clobj_lua_check_pointer(lua_State *L, int index) {
  return check_handle(L, index, CLOBJ_CLASS_POINTER);
}

/* Checks the type of the elements, and counts them. `actual` is NULL for raw bytes. */
static void count_elements(lua_State *L, check_request *self, const clobj_type *actual,
                           size_t nbytes) {
  const clobj_type *wanted = bind_host_type(L, self->type);
  if (actual && !clobj_type_serves(actual, wanted))
    bind_fail(L, CLOBJ_ERROR_TYPE, "the host needs elements of %s here, not of %s", self->type,
              clobj_type_name(actual));
  if (nbytes % clobj_type_size(wanted))
    bind_fail(L, CLOBJ_ERROR_VALUE, "the host needs whole elements of %s here, not %zu bytes",
              self->type, nbytes);

  self->count = nbytes / clobj_type_size(wanted);
}

static void check_typed_buffer(lua_State *L, int index, void *request) {
  check_request *self = request;
  check_object(L, index, self);
  const clobj_memory *buffer = self->result;
  count_elements(L, self, clobj_memory_type(buffer), clobj_memory_nbytes(buffer));
  self->result = clobj_handle(buffer);
}

cl_mem clobj_lua_check_typed_buffer(lua_State *L, int index, const char *type, size_t *count) {
  return run_check(L, index, check_typed_buffer,
                   (check_request){.id = CLOBJ_CLASS_BUFFER, .type = type}, count);
}

static void check_array(lua_State *L, int index, void *request) {
  check_request *self = request;
  check_object(L, index, self);
  clobj_array *array = self->result;
  count_elements(L, self, clobj_array_type(array), clobj_array_nbytes(array));
  BIND_TRY(L, clobj_array_data(array, &self->result, &error));
}

void *clobj_lua_check_array(lua_State *L, int index, const char *type, size_t *count) {
  return run_check(L, index, check_array, (check_request){.id = CLOBJ_CLASS_ARRAY, .type = type},
                   count);
}
