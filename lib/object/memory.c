/* What buffers, images and pipes share: creation, release, and the checks before a command. */
#include "object/memory.h"

#include "tracking/idle.h"

#define ACCESS_FLAGS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)
#define HOST_ACCESS_FLAGS (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define HOST_PTR_FLAGS (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

static void release_array(void *array) { clobj_release(array); }

static void destroy(void *object) {
  clobj_memory *self = object;
  if (self->pool) {
    clobj_idle_add(self->pool, clobj_handle(self), self->counted_bytes);
    self->counted_bytes = 0;
    clobj_release(self->pool);
  } else if (clobj_handle(self)) {
    clReleaseMemObject(clobj_handle(self));
  }

  /* Commands that are still in flight may be using the host's array. */
  if (self->host)
    clobj_context_defer(self->child.context, release_array, self->host);
  clobj_budget_subtract(self->child.context, self->counted_bytes);
  clobj_release(self->parent);
  clobj_release(self->type);
  clobj_release(self->child.context);
}

static clobj_status check_flags(cl_mem_flags flags, clobj_error *error) {
  const char *fault = NULL;
  if (flags & ~(cl_mem_flags)(ACCESS_FLAGS | HOST_ACCESS_FLAGS | HOST_PTR_FLAGS))
    fault = "include one that does not apply here";
  else if (__builtin_popcountll(flags & ACCESS_FLAGS) > 1)
    fault = "may have only one of read_write, read_only and write_only";
  else if (__builtin_popcountll(flags & HOST_ACCESS_FLAGS) > 1)
    fault = "may have only one of host_read_only, host_write_only and host_no_access";
  else if ((flags & CL_MEM_USE_HOST_PTR) && (flags & HOST_PTR_FLAGS) != CL_MEM_USE_HOST_PTR)
    fault = "cannot have use_host_ptr with alloc_host_ptr or copy_host_ptr";

  if (fault)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE, "memory flags %s", fault);
  return CLOBJ_OK;
}

clobj_status clobj_memory_allocate(clobj_context *context, clobj_class id, size_t struct_size,
                                   cl_mem_flags flags, size_t counted_bytes, void *memory,
                                   clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));
  CLOBJ_TRY(check_flags(flags, error));

  clobj_memory *self = clobj_child_create(context, id, struct_size, destroy, error);
  if (!self)
    return CLOBJ_ERROR_MEMORY;
  self->flags = flags;

  clobj_status status = CLOBJ_OK;
  if (counted_bytes > 0)
    status = clobj_budget_add(context, counted_bytes, error);
  if (status == CLOBJ_OK)
    self->counted_bytes = counted_bytes;
  return clobj_object_finish(status, self, memory);
}

static clobj_class class_of_kind(cl_mem_object_type kind) {
  if (kind == CL_MEM_OBJECT_BUFFER)
    return CLOBJ_CLASS_BUFFER;
  if (kind == CL_MEM_OBJECT_PIPE)
    return CLOBJ_CLASS_PIPE;
  return CLOBJ_CLASS_IMAGE;
}

static clobj_status wrap_handle(clobj_memory *self, cl_mem handle, clobj_error *error) {
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetMemObjectInfo, &self->kind, handle, CL_MEM_TYPE));
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetMemObjectInfo, &self->flags, handle, CL_MEM_FLAGS));
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetMemObjectInfo, &self->size, handle, CL_MEM_SIZE));

  clobj_class id = class_of_kind(self->kind);
  if (id != clobj_class_of(self))
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_TYPE, CL_INVALID_MEM_OBJECT,
                           "this cl_mem is of class %s, not %s", clobj_class_name(id),
                           clobj_class_name(clobj_class_of(self)));

  CLOBJ_TRY(CLOBJ_CALL(error, clRetainMemObject, handle));
  self->child.object.handle = handle;
  return CLOBJ_OK;
}

clobj_status clobj_memory_wrap(clobj_owner *owner, cl_mem handle, clobj_class id,
                               size_t struct_size, void *memory, clobj_error *error) {
  cl_context context_handle;
  clobj_context *context;
  clobj_memory *self;
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetMemObjectInfo, &context_handle, handle, CL_MEM_CONTEXT));
  CLOBJ_TRY(clobj_context_wrap(owner, context_handle, &context, error));

  clobj_status status = clobj_memory_allocate(context, id, struct_size, 0, 0, &self, error);
  clobj_release(context);
  CLOBJ_TRY(status);
  return clobj_object_finish(wrap_handle(self, handle, error), self, memory);
}

const clobj_type *clobj_memory_type(const clobj_memory *memory) { return memory->type; }
size_t clobj_memory_nbytes(const clobj_memory *memory) { return memory->size; }
clobj_memory *clobj_memory_parent(const clobj_memory *memory) { return memory->parent; }

clobj_status clobj_memory_check_host(const clobj_memory *memory, bool reads, bool writes,
                                     clobj_error *error) {
  cl_mem_flags forbidding = CL_MEM_HOST_NO_ACCESS;
  if (reads)
    forbidding |= CL_MEM_HOST_WRITE_ONLY;
  if (writes)
    forbidding |= CL_MEM_HOST_READ_ONLY;

  if (!(memory->flags & forbidding))
    return CLOBJ_OK;
  return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_OPERATION,
                         "the flags of this %s do not let the host %s it",
                         clobj_class_name(clobj_class_of(memory)),
                         reads && !(memory->flags & CL_MEM_HOST_READ_ONLY) ? "read" : "write");
}

clobj_status clobj_check_range(size_t offset, size_t *size, size_t total, const char *what,
                               clobj_error *error) {
  if (offset > total)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                           "offset %zu is beyond the %zu bytes of %s", offset, total, what);
  if (*size == CLOBJ_WHOLE)
    *size = total - offset;
  if (*size > total - offset)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                           "%zu bytes at offset %zu do not fit in the %zu bytes of %s", *size,
                           offset, total, what);
  return CLOBJ_OK;
}

static bool is_vector_of_three(const clobj_type *type) {
  const clobj_layout *layout = clobj_type_layout(type);
  return layout->kind == CLOBJ_TYPE_VECTOR && layout->count == 3;
}

/* As clobj_type_serves, but a vector of three matches only a vector of three or four. Packed
 * numbers would land in its padding. */
static bool elements_match(const clobj_type *a, const clobj_type *b) {
  if (!clobj_type_serves(a, b))
    return false;
  if (is_vector_of_three(a) || is_vector_of_three(b))
    return clobj_type_size(a) == clobj_type_size(b);
  return true;
}

clobj_status clobj_check_elements(const clobj_type *held, const clobj_type *given,
                                  clobj_error *error) {
  if (!held || !given || elements_match(given, held))
    return CLOBJ_OK;

  if (clobj_type_serves(given, held))
    return CLOBJ_FAIL(
        error, CLOBJ_ERROR_TYPE,
        "data of type %s does not go with memory of type %s, as a vector of three takes the room "
        "of four; convert with array(\"%s\", data), or reinterpret with as",
        clobj_type_name(given), clobj_type_name(held), clobj_type_name(held));
  return CLOBJ_FAIL(
      error, CLOBJ_ERROR_TYPE,
      "data of type %s does not go with memory of type %s; to reinterpret, use as(\"%s\")",
      clobj_type_name(given), clobj_type_name(held), clobj_type_name(held));
}

clobj_status clobj_count_elements(const clobj_type **type, size_t offset, size_t size,
                                  size_t *count, clobj_error *error) {
  if (!*type)
    *type = clobj_type_builtin(CLOBJ_UCHAR, 1);

  size_t element = clobj_type_size(*type);
  if (element == 0 || offset % element || size % element)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                      "%zu bytes at offset %zu are not whole elements of %s, which has %zu bytes",
                      size, offset, clobj_type_name(*type), element);
  *count = size / element;
  return CLOBJ_OK;
}

clobj_status clobj_memory_check(const clobj_queue *queue, const clobj_memory *memory,
                                clobj_error *error) {
  bool is_image = memory && clobj_class_of(memory) == CLOBJ_CLASS_IMAGE;
  return clobj_child_check(clobj_context_of(queue), memory,
                           is_image ? CLOBJ_CLASS_IMAGE : CLOBJ_CLASS_BUFFER, error);
}

clobj_status clobj_queue_migrate(clobj_queue *queue, clobj_memory *const *memories, size_t count,
                                 cl_mem_migration_flags flags, const clobj_enqueue *how,
                                 clobj_error *error) {
  clobj_command command;
  CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));
  if (flags & ~(cl_bitfield)(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED))
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE, "unknown migration flags");
  for (size_t i = 0; i < count; i++)
    CLOBJ_TRY(clobj_memory_check(queue, memories[i], error));
  if (count == 0)
    return clobj_command_end_as_marker(&command, error);

  cl_mem *handles = clobj_allocate(count, sizeof *handles, error);
  if (!handles)
    return CLOBJ_ERROR_MEMORY;
  for (size_t i = 0; i < count; i++)
    handles[i] = clobj_handle(memories[i]);
  clobj_status status =
      CLOBJ_ENQUEUE(&command, error, clEnqueueMigrateMemObjects, (cl_uint)count, handles, flags);
  free(handles);
  return status;
}
