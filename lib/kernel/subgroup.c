/* A kernel's sub-group queries. */
#include "kernel/kernel.h"

typedef cl_int (*sub_group_routine)(cl_kernel, cl_device_id, cl_kernel_sub_group_info, size_t,
                                    const void *, size_t, void *, size_t *);

/* Finds clGetKernelSubGroupInfo or its KHR form, and fails if the device has no sub-groups. */
static clobj_status find_routine(const clobj_device *device, bool is_khr,
                                 sub_group_routine *routine, clobj_error *error) {
  const char *feature = "a sub-group query";
  if (is_khr || !clobj_device_facts_of(device)->sub_groups)
    CLOBJ_TRY(clobj_device_require(device, 0, "cl_khr_subgroups", feature, error));

  *routine = clGetKernelSubGroupInfo;
  /* The extension's routine became the core one, and a newer driver may offer only that. */
  if (is_khr && clobj_device_facts_of(device)->version < 210)
    return clobj_platform_function(clobj_device_platform(device), "clGetKernelSubGroupInfoKHR",
                                   routine, error);
  return clobj_device_require(device, 210, NULL, feature, error);
}

clobj_status clobj_kernel_sub_group_info(clobj_kernel *kernel, const clobj_device *device,
                                         bool is_khr, cl_kernel_sub_group_info query,
                                         const size_t *input, size_t input_count, size_t *output,
                                         size_t output_count, clobj_error *error) {
  sub_group_routine routine;
  CLOBJ_TRY(clobj_program_choose_device(kernel->program, &device, error));
  CLOBJ_TRY(clobj_fork_check(error));
  CLOBJ_TRY(find_routine(device, is_khr, &routine, error));

  size_t max_items = clobj_device_facts_of(device)->max_group_size;
  for (size_t i = 0; i < input_count; i++)
    if (input[i] == 0 || input[i] > max_items)
      return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                             "%zu is outside the 1 to %zu that a work-group can hold", input[i],
                             max_items);

  cl_int code =
      routine(clobj_handle(kernel), clobj_handle(device), query, input_count * sizeof *input,
              input_count ? input : NULL, output_count * sizeof *output, output, NULL);
  return clobj_driver_status(code, "clGetKernelSubGroupInfo", error);
}
