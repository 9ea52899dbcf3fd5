/* Giving shared memory to a kernel. */
#include "discovery/platform.h"
#include "kernel/kernel.h"
#include "object/pointer.h"

clobj_status clobj_kernel_set_pointer(clobj_kernel *kernel, size_t index, clobj_pointer *pointer,
                                      clobj_error *error) {
  CLOBJ_TRY(clobj_child_check(kernel->child.context, pointer, CLOBJ_CLASS_POINTER, error));
  CLOBJ_TRY(clobj_kernel_check_pointer(kernel, index, pointer->allocation.type, "pointer", error));
  CLOBJ_TRY(clobj_fork_check(error));
  CLOBJ_TRY(clobj_kernel_prepare_checked(kernel, error));

  cl_int code =
      pointer->routines.set_arg(clobj_handle(kernel), (cl_uint)index, clobj_handle(pointer));
  if (kernel->checked_handle && code == CL_SUCCESS)
    code = pointer->routines.set_arg(kernel->checked_handle, (cl_uint)index, clobj_handle(pointer));
  CLOBJ_TRY(clobj_driver_status(code, pointer->routines.set_arg_name, error));
  clobj_kernel_record_argument(kernel, index, pointer);
  return CLOBJ_OK;
}

static clobj_status set_exec_info(clobj_kernel *kernel, cl_kernel_exec_info what, size_t size,
                                  const void *value, clobj_error *error) {
  CLOBJ_TRY(clobj_kernel_prepare_checked(kernel, error));
  CLOBJ_TRY(CLOBJ_CALL(error, clSetKernelExecInfo, clobj_handle(kernel), what, size, value));
  kernel->has_indirect_access = true;
  if (!kernel->checked_handle)
    return CLOBJ_OK;
  return CLOBJ_CALL(error, clSetKernelExecInfo, kernel->checked_handle, what, size, value);
}

static clobj_status check_indirect(const clobj_kernel *kernel, bool is_usm,
                                   clobj_pointer *const *pointers, size_t count,
                                   clobj_error *error) {
  const clobj_device *device = kernel->child.device;
  if (is_usm)
    CLOBJ_TRY(clobj_require_usm(device, "set_usm_ptrs_intel", error));
  else
    CLOBJ_TRY(clobj_require_svm(device, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, "set_svm_ptrs", error));

  if (!count)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                           "the list is empty; give at least one pointer");
  for (size_t i = 0; i < count; i++) {
    CLOBJ_TRY(clobj_child_check(kernel->child.context, pointers[i], CLOBJ_CLASS_POINTER, error));
    if ((pointers[i]->allocation.kind != CLOBJ_POINTER_SVM) != is_usm)
      return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "this list takes only %s memory",
                        is_usm ? "unified shared" : "shared virtual");
  }
  return CLOBJ_OK;
}

static cl_kernel_exec_info indirect_access_to(const clobj_pointer *pointer) {
  if (pointer->allocation.kind == CLOBJ_POINTER_HOST)
    return CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL;
  if (pointer->allocation.kind == CLOBJ_POINTER_DEVICE)
    return CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL;
  return CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL;
}

clobj_status clobj_kernel_set_indirect(clobj_kernel *kernel, cl_kernel_exec_info what,
                                       clobj_pointer *const *pointers, size_t count,
                                       clobj_error *error) {
  bool is_usm = what == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL;
  if (!is_usm && what != CL_KERNEL_EXEC_INFO_SVM_PTRS)
    return CLOBJ_FAIL(
        error, CLOBJ_ERROR_VALUE,
        "%#x is neither CL_KERNEL_EXEC_INFO_SVM_PTRS nor CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL", what);
  CLOBJ_TRY(check_indirect(kernel, is_usm, pointers, count, error));

  /* Intel's CPU runtime refuses the launch unless all memory of each listed kind is allowed. */
  if (is_usm && kernel->child.device->platform->is_intel_cpu)
    for (size_t i = 0; i < count; i++)
      CLOBJ_TRY(clobj_kernel_set_access(kernel, indirect_access_to(pointers[i]), true, error));

  void **list = clobj_allocate(count, sizeof *list, error);
  if (!list)
    return CLOBJ_ERROR_MEMORY;
  for (size_t i = 0; i < count; i++)
    list[i] = clobj_handle(pointers[i]);
  clobj_status status = set_exec_info(kernel, what, count * sizeof *list, list, error);
  if (status != CLOBJ_OK) {
    free(list);
    return status;
  }

  /* The driver has copied the addresses, so the same list can now hold the objects. */
  for (size_t i = 0; i < count; i++)
    list[i] = clobj_retain(pointers[i]);
  clobj_indirect_list *held = &kernel->indirect[is_usm ? CLOBJ_INDIRECT_USM : CLOBJ_INDIRECT_SVM];
  clobj_indirect_list_free(*held);
  *held = (clobj_indirect_list){list, count};
  return CLOBJ_OK;
}

clobj_status clobj_kernel_set_access(clobj_kernel *kernel, cl_kernel_exec_info what, bool allowed,
                                     clobj_error *error) {
  const clobj_device *device = kernel->child.device;
  if (what == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM)
    CLOBJ_TRY(clobj_require_svm(
        device, allowed ? CL_DEVICE_SVM_FINE_GRAIN_SYSTEM : CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
        "set_svm_fine_grain_system", error));
  else if (what >= CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL &&
           what <= CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL)
    CLOBJ_TRY(clobj_require_usm(device, "indirect access", error));
  else
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                      "%#x is neither CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM nor one of Intel's "
                      "constants for indirect access",
                      what);

  cl_bool value = allowed;
  return set_exec_info(kernel, what, sizeof value, &value, error);
}
