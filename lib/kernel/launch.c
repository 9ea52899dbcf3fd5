/* Launching a kernel, after the checks that a driver leaves out or does not explain. */
#include "discovery/platform.h"
#include "kernel/kernel.h"
#include "tracking/budget.h"
#include "tracking/command.h"

#define BAD_SIZE(code, ...) CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, code, __VA_ARGS__)

/* Oclgrind aborts on a list of work-groups that it cannot hold, and POCL counts them in 32 bits. */
#define MOST_ITEMS ((uint64_t)1 << 40)
#define MOST_SIMULATED_ITEMS ((uint64_t)1 << 28)
#define MOST_CPU_GROUPS UINT32_MAX

static clobj_status check_arguments(const clobj_kernel *kernel, clobj_error *error) {
  if (kernel->unset == 0 || kernel->shared)
    return CLOBJ_OK;
  size_t index = 0;
  while (kernel->slots[index].set)
    index++;
  clobj_error_set(error, CLOBJ_ERROR_VALUE, CL_INVALID_KERNEL_ARGS, "has no argument yet");
  clobj_kernel_blame(kernel, index, error);
  return CLOBJ_ERROR_VALUE;
}

/* Asked once for a device, and again when local memory changes. */
static clobj_status check_device(clobj_kernel *kernel, const clobj_device *device,
                                 clobj_error *error) {
  cl_kernel handle = clobj_handle(kernel);
  cl_device_id id = clobj_handle(device);
  cl_ulong local, offered = clobj_device_facts_of(device)->local_memory, dynamic = 0;
  cl_build_status built;
  cl_program program;
  CLOBJ_TRY(clobj_program_choose_device(kernel->program, &device, error));
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetKernelInfo, &program, handle, CL_KERNEL_PROGRAM));
  if (kernel->program->device_count > 1 &&
      CLOBJ_QUERY(NULL, clGetProgramBuildInfo, &built, program, id, CL_PROGRAM_BUILD_STATUS) ==
          CLOBJ_OK &&
      built != CL_BUILD_SUCCESS && !kernel->program->built_in)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_PROGRAM_EXECUTABLE,
                           "kernel %s is not built for %s", kernel->name,
                           clobj_device_facts_of(device)->name);
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetKernelWorkGroupInfo, &kernel->max_group_size, handle, id,
                        CL_KERNEL_WORK_GROUP_SIZE));
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetKernelWorkGroupInfo, &kernel->required_size, handle, id,
                        CL_KERNEL_COMPILE_WORK_GROUP_SIZE));
  CLOBJ_TRY(
      CLOBJ_QUERY(error, clGetKernelWorkGroupInfo, &local, handle, id, CL_KERNEL_LOCAL_MEM_SIZE));
  for (size_t i = 0; i < kernel->outline.signature.count; i++)
    dynamic += kernel->slots[i].local;
  local = local > dynamic ? local : dynamic;
  /* POCL aborts on this. */
  if (local > offered)
    return BAD_SIZE(CL_OUT_OF_RESOURCES,
                    "kernel %s needs %llu bytes of local memory, but the device has %llu",
                    kernel->name, (unsigned long long)local, (unsigned long long)offered);
  kernel->checked_device = device;
  return CLOBJ_OK;
}

static clobj_status check_global(const clobj_ndrange *range, const clobj_device_facts *device,
                                 clobj_error *error) {
  if (range->dimensions < 1 || range->dimensions > 3)
    return BAD_SIZE(CL_INVALID_WORK_DIMENSION, "a launch has one to three dimensions");
  size_t items = 1, most = device->address_bits < 64 ? UINT32_MAX : SIZE_MAX;
  size_t limit = device->simulator ? MOST_SIMULATED_ITEMS : most < MOST_ITEMS ? most : MOST_ITEMS;
  for (unsigned i = 0; i < range->dimensions; i++) {
    if (range->global[i] == 0)
      return BAD_SIZE(CL_INVALID_GLOBAL_WORK_SIZE, "a global size cannot be 0");
    if (__builtin_mul_overflow(items, range->global[i], &items) || items > limit)
      return BAD_SIZE(
          CL_INVALID_GLOBAL_WORK_SIZE,
          "the global size is beyond the limit of %zu work-items for a launch on this device",
          limit);
    if (range->offset[i] > most - range->global[i])
      return BAD_SIZE(CL_INVALID_GLOBAL_OFFSET,
                      "the global offset is more than the device can count");
  }
  return CLOBJ_OK;
}

static size_t group_items(const clobj_ndrange *range, const size_t local[3]) {
  size_t items = 1;
  for (unsigned i = 0; i < range->dimensions; i++)
    items *= local[i];
  return items;
}

static clobj_status check_group(const clobj_kernel *kernel, size_t items, size_t most,
                                clobj_error *error) {
  if (items <= most)
    return CLOBJ_OK;
  return BAD_SIZE(CL_INVALID_WORK_GROUP_SIZE,
                  "kernel %s allows %zu work-items in a group on this device, not %zu",
                  kernel->name, most, items);
}

static clobj_status check_even(const clobj_ndrange *range, const size_t local[3],
                               clobj_error *error) {
  static const char *const dimension_names[] = {"", " in the second dimension",
                                                " in the third dimension"};
  for (unsigned i = 0; i < range->dimensions && i < COUNT_OF(dimension_names); i++) {
    size_t global = range->global[i];
    if (local[i] > 0 && global % local[i] != 0)
      return BAD_SIZE(CL_INVALID_WORK_GROUP_SIZE,
                      "global size %zu is not a multiple of local size %zu%s; use %zu", global,
                      local[i], dimension_names[i], global + local[i] - global % local[i]);
  }
  return CLOBJ_OK;
}

static clobj_status check_local(const clobj_kernel *kernel, const clobj_ndrange *range,
                                const size_t local[3], const clobj_device_facts *device,
                                clobj_error *error) {
  size_t groups = 1;
  for (unsigned i = 0; i < range->dimensions; i++) {
    size_t global = range->global[i], most = device->max_item_sizes[i];
    if (local[i] == 0 || local[i] > most)
      return BAD_SIZE(CL_INVALID_WORK_ITEM_SIZE, "local size %zu is outside the device's 1 to %zu",
                      local[i], most);
    groups *= (global - 1) / local[i] + 1;
  }
  if (groups > MOST_CPU_GROUPS && device->type & CL_DEVICE_TYPE_CPU)
    return BAD_SIZE(CL_INVALID_GLOBAL_WORK_SIZE,
                    "%zu work-groups are more than a CPU device can count; use a larger local size",
                    groups);
  /* NVIDIA says 256 of kernels that run in groups of 1024, so a GPU's driver has the last word. */
  bool gpu = device->type & CL_DEVICE_TYPE_GPU && !device->simulator;
  CLOBJ_TRY(check_group(kernel, group_items(range, local),
                        gpu ? device->max_group_size : kernel->max_group_size, error));
  const size_t *required = kernel->required_size;
  for (unsigned i = 0; i < 3 && required[0]; i++)
    if (required[i] != (i < range->dimensions ? local[i] : 1))
      return BAD_SIZE(CL_INVALID_WORK_GROUP_SIZE, "kernel %s requires the local size %zu,%zu,%zu",
                      kernel->name, required[0], required[1], required[2]);
  return CLOBJ_OK;
}

/* Stores the driver's code where it gets as far as the driver. */
static clobj_status launch(clobj_queue *queue, clobj_kernel *kernel, const clobj_ndrange *range,
                           const clobj_enqueue *how, cl_int *code, clobj_error *error) {
  const clobj_child *where = (const clobj_child *)queue;
  const clobj_device_facts *facts = clobj_device_facts_of(where->device);
  CLOBJ_TRY(clobj_child_check(where->context, kernel, CLOBJ_CLASS_KERNEL, error));
  CLOBJ_TRY(check_arguments(kernel, error));
  if (kernel->checked_device != where->device || kernel->shared)
    CLOBJ_TRY(check_device(kernel, where->device, error));
  CLOBJ_TRY(check_global(range, facts, error));
  /* Oclgrind ignores reqd_work_group_size where it is given no local size. */
  const size_t *local = range->local[0] || range->local[1] || range->local[2] ? range->local
                        : kernel->required_size[0] ? kernel->required_size
                                                   : NULL;
  if (local)
    CLOBJ_TRY(check_local(kernel, range, local, facts, error));
  if (local && !where->device->uneven_groups)
    CLOBJ_TRY(check_even(range, local, error));

  clobj_command command;
  CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));
  const size_t *offset =
      range->offset[0] || range->offset[1] || range->offset[2] ? range->offset : NULL;
  *code = CLOBJ_WITH_SIMULATOR_LOCK(
      queue->simulated,
      clEnqueueNDRangeKernel(command.handle, kernel->child.object.handle, range->dimensions, offset,
                             range->global, local, CLOBJ_EVENT_ARGUMENTS(&command)));
  if (local && (*code == CL_INVALID_WORK_GROUP_SIZE || *code == CL_OUT_OF_RESOURCES))
    CLOBJ_TRY(check_group(kernel, group_items(range, local), kernel->max_group_size, error));
  /* Only the driver knows whether a program allows uneven groups: it may be a binary, or the
   * host's. */
  if (local && *code == CL_INVALID_WORK_GROUP_SIZE)
    CLOBJ_TRY(check_even(range, local, error));
  return clobj_command_end(&command, *code, "clEnqueueNDRangeKernel", error);
}

/* A GPU takes a buffer's memory at its first use, so this is where it can run out. Reclaiming runs
 * the host's code, which may use the queue, so the second try starts afresh. */
clobj_status clobj_queue_launch(clobj_queue *queue, clobj_kernel *kernel,
                                const clobj_ndrange *range, const clobj_enqueue *how,
                                clobj_error *error) {
  for (bool retried = false;; retried = true) {
    cl_int code = CL_SUCCESS;
    clobj_status status = launch(queue, kernel, range, how, &code, error);
    if (code != CL_MEM_OBJECT_ALLOCATION_FAILURE || retried)
      return status;
    clobj_context_reclaim(queue->child.context, code);
  }
}
