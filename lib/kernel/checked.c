/* A kernel's counterpart in the checked build. It is given every argument that the kernel is given,
 * and at each launch the extra ones that checks/rewrite.h lists. */
#include <clobj/checks.h>

#include "checks/counts.h"
#include "kernel/kernel.h"
#include "object/pointer.h"
#include "object/sampler.h"
#include "tracking/wait.h"

bool clobj_kernel_is_checked(const clobj_kernel *kernel) {
  return kernel->checked && !kernel->checks_paused;
}

void clobj_kernel_pause_checks(clobj_kernel *kernel, bool paused) {
  kernel->checks_paused = paused;
}

void clobj_kernel_set_max_iterations(clobj_kernel *kernel, uint64_t max_iterations) {
  kernel->max_iterations = max_iterations ? max_iterations : kernel->program->iteration_limit;
}

uint64_t clobj_kernel_max_iterations(const clobj_kernel *kernel) {
  return kernel->checked ? kernel->max_iterations : 0;
}

clobj_status clobj_kernel_prepare_checked(clobj_kernel *kernel, clobj_error *error) {
  if (!kernel->checked || kernel->checked_handle)
    return CLOBJ_OK;
  CLOBJ_TRY(clobj_program_build_checked_kernel(kernel->program, kernel->checked, kernel->name,
                                               &kernel->checked_kernel, error));
  cl_int code;
  kernel->checked_handle = clCreateKernel(kernel->checked_kernel->program, kernel->name, &code);
  return clobj_driver_status(code, "making the checked kernel", error);
}

clobj_status clobj_kernel_may_write_const(clobj_kernel *kernel, size_t index, bool *may_write,
                                          clobj_error *error) {
  *may_write = false;
  CLOBJ_TRY(clobj_kernel_check_index(kernel, index, error));
  CLOBJ_TRY(clobj_kernel_prepare_checked(kernel, error));
  if (!kernel->checked)
    return CLOBJ_OK;

  /* A pointer can also lose its const while it is stored, as in a union. */
  const clobj_kernel_layout *layout = &kernel->checked_kernel->layout;
  if (!(layout->needs.features & (CLOBJ_NEEDS_CONST_WATCHED | CLOBJ_NEEDS_SEARCH)))
    return CLOBJ_OK;
  for (size_t i = 0; i < layout->kernel->region_count; i++)
    if (layout->regions[i].argument == (int)index)
      *may_write = layout->regions[i].is_const && !layout->regions[i].only_read;
  return CLOBJ_OK;
}

clobj_status clobj_kernel_clone_checked(clobj_kernel *clone, const clobj_kernel *original,
                                        clobj_error *error) {
  clobj_release(clone->checked);
  clone->checked = clobj_retain(original->checked);
  clone->checked_kernel = original->checked_kernel;
  clone->max_iterations = original->max_iterations;
  if (!original->checked_handle)
    return CLOBJ_OK;
  cl_int code;
  clone->checked_handle = clCloneKernel(original->checked_handle, &code);
  return clobj_driver_status(code, "clCloneKernel", error);
}

/* The memory that an argument gives the kernel, which is none for a value or a null pointer. */
static clobj_extent extent_of(const clobj_slot *slot) {
  if (!slot->object || clobj_class_of(slot->object) == CLOBJ_CLASS_SAMPLER)
    return (clobj_extent){.size = slot->local_bytes};
  if (clobj_class_of(slot->object) == CLOBJ_CLASS_POINTER) {
    const clobj_pointer *pointer = slot->object;
    return (clobj_extent){NULL, (uintptr_t)clobj_handle(pointer), pointer->size};
  }
  const clobj_memory *memory = slot->object;
  return (clobj_extent){clobj_memory_root(memory), memory->origin, memory->size};
}

/* Shared memory may hold pointers to memory that is not among the kernel's arguments. */
static bool uses_shared_memory(const clobj_kernel *kernel) {
  for (size_t i = 0; i < kernel->interface.signature.count; i++)
    if (kernel->slots[i].object && clobj_class_of(kernel->slots[i].object) == CLOBJ_CLASS_POINTER)
      return true;
  return kernel->has_indirect_access;
}

static clobj_status set_clamping_samplers(const clobj_kernel *kernel, clobj_error *error) {
  for (cl_uint i = 0; i < kernel->interface.signature.count; i++) {
    void *object = kernel->slots[i].object;
    if (!object || clobj_class_of(object) != CLOBJ_CLASS_SAMPLER)
      continue;

    clobj_sampler *clamping;
    CLOBJ_TRY(clobj_sampler_clamping(object, &clamping, error));
    cl_sampler handle = clobj_handle(clamping);
    CLOBJ_TRY(
        CLOBJ_CALL(error, clSetKernelArg, kernel->checked_handle, i, sizeof(cl_sampler), &handle));
  }
  return CLOBJ_OK;
}

static clobj_status set_check_arguments(const clobj_kernel *kernel,
                                        const clobj_checked_launch *launch,
                                        const clobj_extent *extents, clobj_error *error) {
  const clobj_signature *signature = &kernel->interface.signature;
  cl_kernel handle = kernel->checked_handle;
  cl_uint next = (cl_uint)signature->count, trusts_unknown = uses_shared_memory(kernel);
  cl_ulong limit = kernel->max_iterations;
  CLOBJ_TRY(CLOBJ_CALL(error, clSetKernelArg, handle, next++, sizeof(cl_mem), &launch->buffer));
  CLOBJ_TRY(CLOBJ_CALL(error, clSetKernelArg, handle, next++, sizeof limit, &limit));
  CLOBJ_TRY(
      CLOBJ_CALL(error, clSetKernelArg, handle, next++, sizeof trusts_unknown, &trusts_unknown));
  if (launch->shadow)
    CLOBJ_TRY(CLOBJ_CALL(error, clSetKernelArg, handle, next++, sizeof(cl_mem), &launch->shadow));

  for (size_t i = 0; i < signature->count; i++) {
    if (signature->parameters[i].kind != CLOBJ_PARAMETER_POINTER)
      continue;
    cl_ulong bytes = extents[i].size;
    CLOBJ_TRY(CLOBJ_CALL(error, clSetKernelArg, handle, next++, sizeof bytes, &bytes));
  }
  return CLOBJ_OK;
}

clobj_status clobj_kernel_begin_checked_launch(clobj_kernel *kernel, clobj_queue *queue,
                                               const clobj_ndrange *range, const size_t *local,
                                               clobj_checked_launch **launch, clobj_error *error) {
  if (kernel->shared)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                      "kernel %s cannot be checked, since the host may set its arguments directly; "
                      "build it without checks",
                      kernel->name);

  if (kernel->checked_kernel->clamps_image_reads)
    CLOBJ_TRY(set_clamping_samplers(kernel, error));

  size_t count = kernel->interface.signature.count;
  clobj_extent *extents = clobj_allocate(count + 1, sizeof *extents, error);
  if (!extents)
    return CLOBJ_ERROR_MEMORY;
  for (size_t i = 0; i < count; i++)
    extents[i] = extent_of(&kernel->slots[i]);

  clobj_launch_result wanted = {kernel->checked_kernel, *range, kernel->max_iterations, NULL};
  for (unsigned i = 0; local && i < range->dimensions; i++)
    wanted.range.local[i] = local[i];
  *launch = NULL;
  clobj_status status =
      clobj_checked_launch_create(queue, kernel->checked, &wanted, extents, launch, error);
  if (status == CLOBJ_OK)
    status = set_check_arguments(kernel, *launch, extents, error);
  if (status != CLOBJ_OK)
    clobj_release(*launch);
  free(extents);
  return status;
}

clobj_status clobj_kernel_counts(clobj_kernel *kernel, struct json_object **counts,
                                 clobj_error *error) {
  if (!kernel->checked || !kernel->checked->source.counts)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "kernel %s does not count; build it with counts",
                      kernel->name);
  if (!kernel->counted_launch)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "kernel %s has no counts until it is launched",
                      kernel->name);

  if (!LIST_EMPTY(&kernel->counted_launch->owner->user_events) &&
      clobj_reported_status(kernel->counted_launch->ran.handle) > CL_COMPLETE)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                      "the launch may be waiting for a user event that is still open; wait for the "
                      "launch before asking for its counts");

  /* A callback that runs during the wait may launch the kernel again. */
  clobj_checked_launch *launch = clobj_retain(kernel->counted_launch);
  cl_int final_status;
  clobj_status status =
      clobj_wait_leaving_faults(launch->owner, launch->read, &final_status, error);
  if (status == CLOBJ_OK)
    status = clobj_check_final_status(final_status, error);
  if (status == CLOBJ_OK)
    status = clobj_read_counts(&launch->result.kernel->layout, &launch->result.range,
                               launch->result.report, counts, error);
  clobj_release(launch);
  return status;
}
