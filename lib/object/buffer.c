/* Making buffers, pooled buffers and sub-buffers, and arrays in pinned memory. */
#include <clobj/buffer.h>

#include "object/memory.h"
#include "tracking/idle.h"

#include <string.h>

/* Up to this size, zeros are cheaper to copy from the host than to have a GPU write. */
#define MAX_COPIED_ZEROS ((size_t)1 << 20)

/* Makes a buffer's object, which has no handle yet. */
static clobj_status create_object(clobj_context *context, const clobj_type *type, size_t size,
                                  cl_mem_flags flags, size_t counted_bytes, clobj_memory **buffer,
                                  clobj_error *error) {
  size_t count;
  if (size == 0)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_BUFFER_SIZE,
                           "a buffer cannot be empty");
  CLOBJ_TRY(clobj_count_elements(&(const clobj_type *){type}, 0, size, &count, error));

  CLOBJ_TRY(clobj_memory_allocate(context, CLOBJ_CLASS_BUFFER, sizeof **buffer, flags,
                                  counted_bytes, buffer, error));
  (*buffer)->kind = CL_MEM_OBJECT_BUFFER;
  (*buffer)->type = clobj_retain(type);
  (*buffer)->size = size;
  return CLOBJ_OK;
}

static clobj_status allocate(clobj_memory *self, cl_mem_flags flags, void *data,
                             clobj_error *error) {
  clobj_context *context = self->child.context;
  cl_int code;
  cl_mem handle = clCreateBuffer(clobj_handle(context), flags, self->size, data, &code);
  if (clobj_context_reclaim(context, code))
    handle = clCreateBuffer(clobj_handle(context), flags, self->size, data, &code);

  self->child.object.handle = handle;
  return clobj_driver_status(code, "clCreateBuffer", error);
}

static clobj_status allocate_from(clobj_memory *self, clobj_array *array, clobj_error *error) {
  void *data;
  CLOBJ_TRY(clobj_array_data(array, &data, error));
  if (!(self->flags & CL_MEM_USE_HOST_PTR))
    return allocate(self, self->flags | CL_MEM_COPY_HOST_PTR, data, error);

  CLOBJ_TRY(clobj_array_check_lasting(array, error));
  self->host = clobj_retain(array);
  self->host_data = data;
  return allocate(self, self->flags, data, error);
}

static cl_int enqueue_zeros(cl_command_queue queue, const clobj_memory *buffer) {
  const cl_uchar zero = 0;
  return clEnqueueFillBuffer(queue, clobj_handle(buffer), &zero, sizeof zero, 0, buffer->size, 0,
                             NULL, NULL);
}

/* On a CPU device a fill would have to wait for running kernels, so zeros are always copied. */
static clobj_status allocate_zeros(clobj_memory *self, clobj_error *error) {
  clobj_context *context = self->child.context;
  if (self->size <= MAX_COPIED_ZEROS ||
      clobj_device_facts_of(self->child.device)->type & CL_DEVICE_TYPE_CPU) {
    clobj_array *zeros;
    CLOBJ_TRY(clobj_array_create(clobj_type_builtin(CLOBJ_UCHAR, 1), self->size, &zeros, error));
    clobj_status status = allocate_from(self, zeros, error);
    clobj_release(zeros);
    return status;
  }

  cl_command_queue queue;
  CLOBJ_TRY(clobj_context_internal_queue(context, &queue, error));
  CLOBJ_TRY(allocate(self, self->flags, NULL, error));

  /* A GPU allocates the memory only when it is first used, so the fill can run out of memory. */
  cl_int code = enqueue_zeros(queue, self);
  if (clobj_context_reclaim(context, code))
    code = enqueue_zeros(queue, self);
  CLOBJ_TRY(clobj_driver_status(code, "clEnqueueFillBuffer", error));
  return CLOBJ_CALL(error, clFinish, queue);
}

clobj_status clobj_buffer_create(clobj_context *context, const clobj_type *type, size_t count,
                                 cl_mem_flags flags, clobj_memory **buffer, clobj_error *error) {
  if (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR))
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_HOST_PTR,
                           "use_host_ptr and copy_host_ptr need an array to make the buffer from");

  size_t size;
  clobj_memory *self;
  CLOBJ_TRY(
      clobj_array_measure(type ? type : clobj_type_builtin(CLOBJ_UCHAR, 1), count, &size, error));
  CLOBJ_TRY(create_object(context, type, size, flags, size, &self, error));
  return clobj_object_finish(allocate_zeros(self, error), self, buffer);
}

clobj_status clobj_buffer_create_from(clobj_context *context, clobj_array *array,
                                      cl_mem_flags flags, clobj_memory **buffer,
                                      clobj_error *error) {
  size_t size = clobj_array_nbytes(array);
  clobj_memory *self;
  CLOBJ_TRY(create_object(context, clobj_array_type(array), size, flags, size, &self, error));
  return clobj_object_finish(allocate_from(self, array, error), self, buffer);
}

/* Gives the buffer idle memory if there is some of its size, and otherwise new memory. */
static clobj_status allocate_pooled(clobj_memory *self, clobj_queue *queue, clobj_error *error) {
  self->child.object.handle = clobj_idle_take(queue, self->size);
  if (!clobj_handle(self))
    CLOBJ_TRY(clobj_budget_add(self->child.context, self->size, error));
  self->counted_bytes = self->size;
  if (!clobj_handle(self))
    CLOBJ_TRY(allocate(self, self->flags, NULL, error));

  self->pool = clobj_retain(queue);
  return CLOBJ_OK;
}

clobj_status clobj_pool_allocate(clobj_queue *queue, const clobj_type *type, size_t count,
                                 clobj_memory **buffer, clobj_error *error) {
  size_t size;
  clobj_memory *self;
  CLOBJ_TRY(clobj_array_measure(type, count, &size, error));
  CLOBJ_TRY(create_object(queue->child.context, type, size, CL_MEM_READ_WRITE, 0, &self, error));
  return clobj_object_finish(allocate_pooled(self, queue, error), self, buffer);
}

clobj_queue *clobj_pool_queue_of(const clobj_memory *buffer) { return buffer->pool; }

void clobj_pool_detach(clobj_memory *buffer) {
  clobj_queue *queue = buffer->pool;
  buffer->pool = NULL;
  clobj_release(queue);
}

static clobj_status check_origin(const clobj_context *context, size_t origin, clobj_error *error) {
  size_t alignment = 1;
  for (size_t i = 0; i < context->device_count; i++) {
    size_t wanted = clobj_device_facts_of(context->devices[i])->base_alignment;
    if (wanted > alignment)
      alignment = wanted;
  }

  if (origin % alignment == 0)
    return CLOBJ_OK;
  return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_MISALIGNED_SUB_BUFFER_OFFSET,
                         "a sub-buffer must start at a multiple of %zu bytes here, not at %zu",
                         alignment, origin);
}

/* OpenCL has no sub-buffer of a sub-buffer, so `parent` is always the root buffer. The flags are
 * read back, because a sub-buffer inherits some. */
static clobj_status create_sub_handle(clobj_memory *self, clobj_error *error) {
  cl_buffer_region region = {self->origin, self->size};
  cl_int code;
  self->child.object.handle = clCreateSubBuffer(clobj_handle(self->parent), self->flags,
                                                CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
  CLOBJ_TRY(clobj_driver_status(code, "clCreateSubBuffer", error));
  return CLOBJ_QUERY(error, clGetMemObjectInfo, &self->flags, clobj_handle(self), CL_MEM_FLAGS);
}

clobj_status clobj_buffer_create_sub(clobj_memory *parent, size_t origin, size_t size,
                                     cl_mem_flags flags, clobj_memory **buffer,
                                     clobj_error *error) {
  clobj_context *context = parent->child.context;
  size_t count;
  clobj_memory *self;
  CLOBJ_TRY(clobj_child_check(context, parent, CLOBJ_CLASS_BUFFER, error));
  CLOBJ_TRY(clobj_check_range(origin, &size, parent->size, "the buffer", error));
  CLOBJ_TRY(check_origin(context, parent->origin + origin, error));
  CLOBJ_TRY(clobj_count_elements(&(const clobj_type *){parent->type}, origin, size, &count, error));

  CLOBJ_TRY(create_object(context, parent->type, size, flags, 0, &self, error));
  self->parent = clobj_retain(parent->parent ? parent->parent : parent);
  self->origin = parent->origin + origin;
  return clobj_object_finish(create_sub_handle(self, error), self, buffer);
}

clobj_status clobj_buffer_as(clobj_memory *buffer, const clobj_type *type, clobj_memory **view,
                             clobj_error *error) {
  clobj_memory *self;
  CLOBJ_TRY(clobj_child_check(buffer->child.context, buffer, CLOBJ_CLASS_BUFFER, error));
  CLOBJ_TRY(create_object(buffer->child.context, type, buffer->size, 0, 0, &self, error));
  self->flags = buffer->flags;
  self->parent = clobj_retain(buffer->parent ? buffer->parent : buffer);
  self->origin = buffer->origin;

  clobj_status status = CLOBJ_CALL(error, clRetainMemObject, clobj_handle(buffer));
  if (status == CLOBJ_OK)
    self->child.object.handle = clobj_handle(buffer);
  return clobj_object_finish(status, self, view);
}

/* Finds out whether the host's buffer is a sub-buffer, and where it lies if so. */
static clobj_status wrap_parent(clobj_memory *self, clobj_error *error) {
  cl_mem handle = clobj_handle(self), parent;
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetMemObjectInfo, &parent, handle, CL_MEM_ASSOCIATED_MEMOBJECT));
  if (!parent)
    return CLOBJ_OK;

  CLOBJ_TRY(CLOBJ_QUERY(error, clGetMemObjectInfo, &self->origin, handle, CL_MEM_OFFSET));
  return clobj_memory_wrap(self->child.context->owner, parent, CLOBJ_CLASS_BUFFER, sizeof *self,
                           &self->parent, error);
}

clobj_status clobj_buffer_wrap(clobj_owner *owner, cl_mem handle, const clobj_type *type,
                               clobj_memory **buffer, clobj_error *error) {
  clobj_memory *self;
  size_t count;
  CLOBJ_TRY(clobj_memory_wrap(owner, handle, CLOBJ_CLASS_BUFFER, sizeof *self, &self, error));
  self->type = clobj_retain(type);
  clobj_status status = clobj_count_elements(&type, 0, self->size, &count, error);
  if (status == CLOBJ_OK)
    status = wrap_parent(self, error);
  return clobj_object_finish(status, self, buffer);
}

static bool is_simulated(const clobj_memory *buffer) {
  return clobj_device_facts_of(buffer->child.device)->simulator;
}

/* What an array in pinned memory holds on to. */
typedef struct pinned_memory {
  clobj_memory *buffer; /* retained */
  void *address;        /* where it is mapped */
} pinned_memory;

static void release_pinned(void *context) {
  pinned_memory *pinned = context;
  clobj_memory *buffer = pinned->buffer;
  cl_command_queue queue = buffer->child.context->internal_queue;
  if (!clobj_forked) {
    clobj_simulator_lock(is_simulated(buffer));
    clEnqueueUnmapMemObject(queue, clobj_handle(buffer), pinned->address, 0, NULL, NULL);
    clobj_simulator_unlock(is_simulated(buffer), clFlush(queue));
  }

  clobj_release(buffer);
  free(pinned);
}

/* Pinned memory is a buffer that the driver allocates on the host, and that stays mapped. */
static clobj_status pin(clobj_memory *buffer, size_t count, clobj_array **array,
                        clobj_error *error) {
  cl_command_queue queue;
  CLOBJ_TRY(clobj_context_internal_queue(buffer->child.context, &queue, error));
  CLOBJ_TRY(allocate(buffer, buffer->flags, NULL, error));
  pinned_memory *pinned = clobj_allocate(1, sizeof *pinned, error);
  if (!pinned)
    return CLOBJ_ERROR_MEMORY;

  cl_int code;
  clobj_simulator_lock(is_simulated(buffer));
  pinned->address =
      clEnqueueMapBuffer(queue, clobj_handle(buffer), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                         buffer->size, 0, NULL, NULL, &code);
  clobj_simulator_unlock(is_simulated(buffer), code);
  if (code != CL_SUCCESS) {
    free(pinned);
    return clobj_driver_status(code, "clEnqueueMapBuffer", error);
  }

  pinned->buffer = clobj_retain(buffer);
  memset(pinned->address, 0, buffer->size);
  clobj_status status =
      clobj_array_wrap(buffer->type, count, pinned->address, release_pinned, pinned, array, error);
  if (status != CLOBJ_OK)
    release_pinned(pinned);
  return status;
}

clobj_status clobj_context_create_pinned_array(clobj_context *context, const clobj_type *type,
                                               size_t count, clobj_array **array,
                                               clobj_error *error) {
  size_t size;
  clobj_memory *buffer;
  CLOBJ_TRY(clobj_array_measure(type, count, &size, error));
  if (size == 0)
    return clobj_array_create(type, 0, array, error);

  CLOBJ_TRY(create_object(context, type, size, CL_MEM_ALLOC_HOST_PTR, size, &buffer, error));
  clobj_status status = pin(buffer, count, array, error);
  clobj_release(buffer);
  return status;
}
