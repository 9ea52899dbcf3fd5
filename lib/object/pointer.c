/* Allocating shared virtual and unified shared memory. */
#include "object/pointer.h"

#include <clobj/names.h>

/* All that is needed to free an allocation. That happens only when the commands in flight have
 * ended, and by then the pointer and perhaps its context have been destroyed. */
typedef struct clobj_block {
  cl_context context;
  void *address;
  clMemFreeINTEL_fn free_intel;
} clobj_block;

static void free_block(void *data) {
  clobj_block *block = data;
  if (block->address && block->free_intel)
    block->free_intel(block->context, block->address);
  else if (block->address)
    clSVMFree(block->context, block->address);
  if (block->context)
    clReleaseContext(block->context);
  free(block);
}

static void destroy(void *object) {
  clobj_pointer *pointer = object;
  clobj_budget_subtract(pointer->child.context, pointer->counted_bytes);
  if (pointer->block)
    clobj_context_defer(pointer->child.context, free_block, pointer->block);
  clobj_release(pointer->allocation.type);
  clobj_release(pointer->whole);
  clobj_release(pointer->child.context);
}

clobj_status clobj_require_svm(const clobj_device *device, cl_device_svm_capabilities capabilities,
                               const char *feature, clobj_error *error) {
  CLOBJ_TRY(clobj_device_require(device, 200, NULL, feature, error));
  cl_bitfield missing = capabilities & ~clobj_device_facts_of(device)->svm;
  if (!missing)
    return CLOBJ_OK;

  cl_bitfield lowest_missing = missing & -missing;
  return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                    "%s needs the SVM capability %s of OpenCL 2.0, which device '%s' lacks",
                    feature, clobj_name_of(CLOBJ_NAMES_SVM_CAPABILITIES, lowest_missing),
                    clobj_device_facts_of(device)->name);
}

clobj_status clobj_require_usm(const clobj_device *device, const char *feature,
                               clobj_error *error) {
  return clobj_device_require(device, 0, "cl_intel_unified_shared_memory", feature, error);
}

clobj_status clobj_pointer_require(const clobj_device *device, clobj_pointer_kind kind,
                                   clobj_error *error) {
  if (kind != CLOBJ_POINTER_SVM)
    return clobj_require_usm(device, "unified shared memory", error);
  return clobj_require_svm(device, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, "shared virtual memory",
                           error);
}

clobj_status clobj_usm_routine(const clobj_context *context, const char *name, void *routine,
                               clobj_error *error) {
  return clobj_platform_function(clobj_device_platform(context->devices[0]), name, routine, error);
}

static clobj_status check_flags(const clobj_allocation *wanted, clobj_error *error) {
  const cl_svm_mem_flags access = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
  cl_svm_mem_flags flags = wanted->flags, given_access = flags & access;
  const char *fault = NULL;
  if (flags && wanted->kind != CLOBJ_POINTER_SVM)
    fault = "unified shared memory takes no flags";
  else if (flags & ~(access | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS) ||
           __builtin_popcountll(given_access) > 1)
    fault = "the flags of shared virtual memory are svm_fine_grain_buffer, svm_atomics, and one of "
            "read_write, read_only and write_only";
  else if (flags & CL_MEM_SVM_ATOMICS && !(flags & CL_MEM_SVM_FINE_GRAIN_BUFFER))
    fault = "svm_atomics needs svm_fine_grain_buffer";
  else if (__builtin_popcountll(wanted->alignment) > 1 || wanted->alignment > sizeof(cl_long16))
    fault = "the alignment must be a power of two up to 128";

  if (fault)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE, "%s", fault);
  return CLOBJ_OK;
}

static clobj_status find_svm_routines(clobj_pointer *self, clobj_error *error) {
  cl_device_svm_capabilities needs = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
  if (self->allocation.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER)
    needs |= CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
  if (self->allocation.flags & CL_MEM_SVM_ATOMICS)
    needs |= CL_DEVICE_SVM_ATOMICS;

  const clobj_context *context = self->child.context;
  for (size_t i = 0; i < context->device_count; i++)
    CLOBJ_TRY(clobj_require_svm(context->devices[i], needs, "shared virtual memory", error));

  self->routines = (clobj_pointer_routines){.copy = clEnqueueSVMMemcpy,
                                            .fill = clEnqueueSVMMemFill,
                                            .set_arg = clSetKernelArgSVMPointer,
                                            .copy_name = "clEnqueueSVMMemcpy",
                                            .fill_name = "clEnqueueSVMMemFill",
                                            .set_arg_name = "clSetKernelArgSVMPointer"};
  return CLOBJ_OK;
}

static clobj_status find_usm_routines(clobj_pointer *self, clobj_error *error) {
  const clobj_context *context = self->child.context;
  for (size_t i = 0; i < context->device_count; i++)
    CLOBJ_TRY(clobj_pointer_require(context->devices[i], self->allocation.kind, error));

  clobj_pointer_routines *routines = &self->routines;
  routines->copy_name = "clEnqueueMemcpyINTEL";
  routines->fill_name = "clEnqueueMemFillINTEL";
  routines->set_arg_name = "clSetKernelArgMemPointerINTEL";
  CLOBJ_TRY(clobj_usm_routine(context, routines->copy_name, &routines->copy, error));
  CLOBJ_TRY(clobj_usm_routine(context, routines->fill_name, &routines->fill, error));
  return clobj_usm_routine(context, routines->set_arg_name, &routines->set_arg, error);
}

/* Checks the allocation that was asked for, and works out the pointer's size, device and
 * routines. */
static clobj_status check_and_complete(clobj_pointer *self, clobj_error *error) {
  clobj_allocation *it = &self->allocation;
  CLOBJ_TRY(clobj_fork_check(error));
  if (it->kind == CLOBJ_POINTER_SVM)
    CLOBJ_TRY(find_svm_routines(self, error));
  else
    CLOBJ_TRY(find_usm_routines(self, error));

  CLOBJ_TRY(check_flags(it, error));
  if (!it->count)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_BUFFER_SIZE,
                           "shared memory cannot be empty");
  if (__builtin_mul_overflow(it->count, clobj_type_size(clobj_pointer_element(self)), &self->size))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "%zu elements are more than any memory holds",
                      it->count);

  if (it->device) {
    CLOBJ_TRY(clobj_context_check_device(self->child.context, it->device, error));
    self->child.device = clobj_context_find_device(self->child.context, clobj_handle(it->device));
  }
  bool has_device = it->kind == CLOBJ_POINTER_DEVICE || it->kind == CLOBJ_POINTER_SHARED;
  it->device = has_device ? self->child.device : NULL;
  return CLOBJ_OK;
}

static clobj_status create_object(clobj_context *context, const clobj_allocation *allocation,
                                  void *address, clobj_pointer **pointer, clobj_error *error) {
  clobj_pointer *self =
      clobj_child_create(context, CLOBJ_CLASS_POINTER, sizeof *self, destroy, error);
  if (!self)
    return CLOBJ_ERROR_MEMORY;

  self->child.object.handle = address;
  self->allocation = *allocation;
  clobj_retain(allocation->type);
  return clobj_object_finish(check_and_complete(self, error), self, pointer);
}

static clobj_status call_driver(clobj_pointer *self, cl_int *code, clobj_error *error) {
  static const char *const names[] = {[CLOBJ_POINTER_SVM] = "clSVMAlloc",
                                      [CLOBJ_POINTER_HOST] = "clHostMemAllocINTEL",
                                      [CLOBJ_POINTER_DEVICE] = "clDeviceMemAllocINTEL",
                                      [CLOBJ_POINTER_SHARED] = "clSharedMemAllocINTEL"};
  const clobj_allocation *it = &self->allocation;
  const clobj_context *context = self->child.context;
  clobj_block *block = self->block;
  cl_uint alignment = (cl_uint)it->alignment;

  *code = CL_SUCCESS;
  if (it->kind == CLOBJ_POINTER_SVM) {
    cl_svm_mem_flags access = it->flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
    block->address = clSVMAlloc(block->context, it->flags | (access ? 0 : CL_MEM_READ_WRITE),
                                self->size, alignment);
  } else if (it->kind == CLOBJ_POINTER_HOST) {
    clHostMemAllocINTEL_fn allocate;
    CLOBJ_TRY(clobj_usm_routine(context, names[it->kind], &allocate, error));
    block->address = allocate(block->context, NULL, self->size, alignment, code);
  } else {
    clDeviceMemAllocINTEL_fn allocate;
    CLOBJ_TRY(clobj_usm_routine(context, names[it->kind], &allocate, error));
    block->address =
        allocate(block->context, clobj_handle(it->device), NULL, self->size, alignment, code);
  }

  if (!block->address && *code == CL_SUCCESS)
    *code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  self->child.object.handle = block->address;
  return clobj_driver_status(*code, names[it->kind], error);
}

/* Copies `data` into the memory, or zeros if that is NULL, and waits for the end. */
static clobj_status fill_on_queue(cl_command_queue queue, clobj_pointer *self, const void *data,
                                  clobj_error *error) {
  static const cl_uint4 zeros;
  if (data) {
    cl_int code =
        self->routines.copy(queue, CL_TRUE, clobj_handle(self), data, self->size, 0, NULL, NULL);
    return clobj_driver_status(code, self->routines.copy_name, error);
  }

  /* A larger pattern fills faster, but must divide both the size and the address. */
  size_t pattern_size = sizeof zeros;
  if (self->size % pattern_size || (uintptr_t)clobj_handle(self) % pattern_size)
    pattern_size = 1;
  cl_int code = self->routines.fill(queue, clobj_handle(self), &zeros, pattern_size, self->size, 0,
                                    NULL, NULL);
  CLOBJ_TRY(clobj_driver_status(code, self->routines.fill_name, error));

  clobj_status status = CLOBJ_CALL(error, clFinish, queue);
  /* After a failure the memory will be freed, so this waits once more for the fill to end. */
  if (status != CLOBJ_OK)
    clFinish(queue);
  return status;
}

/* Device memory can be reached only from its own device. The context's internal queue is on the
 * first device, so any other device needs a temporary queue. */
static clobj_status set_contents(clobj_pointer *self, const void *data, clobj_error *error) {
  clobj_context *context = self->child.context;
  cl_command_queue queue;
  if (self->child.device == context->devices[0]) {
    CLOBJ_TRY(clobj_context_internal_queue(context, &queue, error));
    return fill_on_queue(queue, self, data, error);
  }

  cl_int code;
  queue = clCreateCommandQueue(clobj_handle(context), clobj_handle(self->child.device), 0, &code);
  CLOBJ_TRY(clobj_driver_status(code, "clCreateCommandQueue", error));
  clobj_status status = fill_on_queue(queue, self, data, error);
  clReleaseCommandQueue(queue);
  return status;
}

static clobj_status allocate(clobj_pointer *self, clobj_array *contents, clobj_error *error) {
  clobj_context *context = self->child.context;
  void *data = NULL;
  if (contents) {
    size_t size = self->size;
    CLOBJ_TRY(clobj_check_elements(self->allocation.type, clobj_array_type(contents), error));
    CLOBJ_TRY(clobj_check_range(0, &size, clobj_array_nbytes(contents), "the array", error));
    CLOBJ_TRY(clobj_array_data(contents, &data, error));
  }

  CLOBJ_TRY(clobj_budget_add(context, self->size, error));
  self->counted_bytes = self->size;

  self->block = clobj_allocate(1, sizeof *self->block, error);
  if (!self->block)
    return CLOBJ_ERROR_MEMORY;
  if (self->allocation.kind != CLOBJ_POINTER_SVM)
    CLOBJ_TRY(clobj_usm_routine(context, "clMemFreeINTEL", &self->block->free_intel, error));
  CLOBJ_TRY(CLOBJ_CALL(error, clRetainContext, clobj_handle(context)));
  self->block->context = clobj_handle(context);

  cl_int code;
  clobj_status status = call_driver(self, &code, error);
  if (status != CLOBJ_OK && clobj_context_reclaim(context, code))
    status = call_driver(self, &code, error);
  return status == CLOBJ_OK ? set_contents(self, data, error) : status;
}

clobj_status clobj_pointer_create(clobj_context *context, const clobj_allocation *allocation,
                                  clobj_array *contents, clobj_pointer **pointer,
                                  clobj_error *error) {
  clobj_pointer *self;
  CLOBJ_TRY(create_object(context, allocation, NULL, &self, error));
  return clobj_object_finish(allocate(self, contents, error), self, pointer);
}

clobj_status clobj_pointer_wrap(clobj_context *context, const clobj_allocation *allocation,
                                void *address, clobj_pointer **pointer, clobj_error *error) {
  if (!address)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "shared memory cannot be at address NULL");
  return create_object(context, allocation, address, pointer, error);
}

clobj_status clobj_pointer_slice(clobj_pointer *whole, size_t offset, size_t size,
                                 clobj_pointer **pointer, clobj_error *error) {
  char *address;
  CLOBJ_TRY(clobj_pointer_range(whole, offset, &size, &address, error));
  clobj_allocation part = whole->allocation;
  part.count = size / clobj_type_size(clobj_pointer_element(whole));
  CLOBJ_TRY(create_object(whole->child.context, &part, address, pointer, error));
  (*pointer)->whole = clobj_retain(whole->whole ? whole->whole : whole);
  return CLOBJ_OK;
}

const clobj_allocation *clobj_pointer_allocation(const clobj_pointer *pointer) {
  return &pointer->allocation;
}

size_t clobj_pointer_nbytes(const clobj_pointer *pointer) { return pointer->size; }

const clobj_type *clobj_pointer_element(const clobj_pointer *pointer) {
  return pointer->allocation.type ? pointer->allocation.type : clobj_type_builtin(CLOBJ_UCHAR, 1);
}

clobj_status clobj_pointer_range(const clobj_pointer *pointer, size_t offset, size_t *size,
                                 char **address, clobj_error *error) {
  const clobj_type *type = pointer->allocation.type;
  size_t count;
  CLOBJ_TRY(clobj_check_range(offset, size, pointer->size, "the memory", error));
  CLOBJ_TRY(clobj_count_elements(&type, offset, *size, &count, error));
  *address = (char *)clobj_handle(pointer) + offset;
  return CLOBJ_OK;
}
