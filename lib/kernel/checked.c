/* A kernel's counterpart in the checked build. It is given every argument that the kernel is given,
 * and at each launch the extra ones that checks/rewrite.h lists. */
#include <clobj/checks.h>

#include "kernel/kernel.h"
#include "object/pointer.h"

bool clobj_kernel_is_checked(const clobj_kernel *kernel) {
  return kernel->checked && !kernel->checks_paused;
}

void clobj_kernel_pause_checks(clobj_kernel *kernel, bool paused) {
  kernel->checks_paused = paused;
}

clobj_status clobj_kernel_prepare_checked(clobj_kernel *kernel, clobj_error *error) {
  if (!kernel->checked || kernel->checked_handle)
    return CLOBJ_OK;
  cl_program program;
  CLOBJ_TRY(clobj_program_build_checked_kernel(kernel->program, kernel->checked, kernel->name,
                                               &program, error));
  cl_int code;
  kernel->checked_handle = clCreateKernel(program, kernel->name, &code);
  return clobj_driver_status(code, "making the checked kernel", error);
}

clobj_status clobj_kernel_clone_checked(clobj_kernel *clone, const clobj_kernel *original,
                                        clobj_error *error) {
  clobj_release(clone->checked);
  clone->checked = clobj_retain(original->checked);
  if (!original->checked_handle)
    return CLOBJ_OK;
  cl_int code;
  clone->checked_handle = clCloneKernel(original->checked_handle, &code);
  return clobj_driver_status(code, "clCloneKernel", error);
}

/* The bytes that a pointer argument gives the kernel; 0 for a null one. */
static cl_ulong argument_bytes(const clobj_slot *slot) {
  if (!slot->object)
    return slot->local_bytes;
  if (clobj_class_of(slot->object) == CLOBJ_CLASS_POINTER)
    return ((const clobj_pointer *)slot->object)->size;
  return ((const clobj_memory *)slot->object)->size;
}

/* Shared memory may hold pointers to memory that is not among the kernel's arguments. */
static bool uses_shared_memory(const clobj_kernel *kernel) {
  for (size_t i = 0; i < kernel->interface.signature.count; i++)
    if (kernel->slots[i].object && clobj_class_of(kernel->slots[i].object) == CLOBJ_CLASS_POINTER)
      return true;
  return kernel->has_indirect_access;
}

clobj_status clobj_kernel_set_check_arguments(const clobj_kernel *kernel, cl_mem report,
                                              clobj_error *error) {
  if (kernel->shared)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                      "kernel %s cannot be checked, since the host may set its arguments directly; "
                      "build it without checks",
                      kernel->name);

  const clobj_signature *signature = &kernel->interface.signature;
  cl_kernel handle = kernel->checked_handle;
  cl_uint next = (cl_uint)signature->count, trusts_unknown = uses_shared_memory(kernel);
  cl_ulong limit = kernel->checked->max_iterations;
  CLOBJ_TRY(CLOBJ_CALL(error, clSetKernelArg, handle, next++, sizeof(cl_mem), &report));
  CLOBJ_TRY(CLOBJ_CALL(error, clSetKernelArg, handle, next++, sizeof limit, &limit));
  CLOBJ_TRY(
      CLOBJ_CALL(error, clSetKernelArg, handle, next++, sizeof trusts_unknown, &trusts_unknown));

  for (size_t i = 0; i < signature->count; i++) {
    if (signature->parameters[i].kind != CLOBJ_PARAMETER_POINTER)
      continue;
    cl_ulong bytes = argument_bytes(&kernel->slots[i]);
    CLOBJ_TRY(CLOBJ_CALL(error, clSetKernelArg, handle, next++, sizeof bytes, &bytes));
  }
  return CLOBJ_OK;
}
