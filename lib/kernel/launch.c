/* Launching a kernel, after the checks that a driver leaves out or does not explain. */
#include "discovery/platform.h"
#include "kernel/kernel.h"
#include "tracking/budget.h"
#include "tracking/checked_launch.h"
#include "tracking/command.h"

#include <pthread.h>

#define BAD_SIZE(code, ...) CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, code, __VA_ARGS__)

/* The most work-items in a launch. Oclgrind's limit is lower, because it lists every work-group in
 * memory and aborts if it cannot. */
#define MAX_ITEMS ((uint64_t)1 << 40)
#define MAX_SIMULATED_ITEMS ((uint64_t)1 << 28)

/* POCL counts work-groups in 32 bits. */
#define MAX_CPU_GROUPS UINT32_MAX

static clobj_status check_arguments(const clobj_kernel *kernel, clobj_error *error) {
  if (kernel->unset_count == 0 || kernel->shared)
    return CLOBJ_OK;

  size_t index = 0;
  while (kernel->slots[index].set)
    index++;
  clobj_error_set(error, CLOBJ_ERROR_VALUE, CL_INVALID_KERNEL_ARGS, "has no argument yet");
  clobj_kernel_blame(kernel, index, error);
  return CLOBJ_ERROR_VALUE;
}

/* A program with several devices may have been built for only some of them. */
static clobj_status check_built(const clobj_kernel *kernel, const clobj_device *device,
                                clobj_error *error) {
  cl_program program;
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetKernelInfo, &program, clobj_handle(kernel), CL_KERNEL_PROGRAM));
  if (kernel->program->device_count <= 1 || kernel->program->built_in)
    return CLOBJ_OK;

  cl_build_status built;
  clobj_status asked = CLOBJ_QUERY(NULL, clGetProgramBuildInfo, &built, program,
                                   clobj_handle(device), CL_PROGRAM_BUILD_STATUS);
  if (asked != CLOBJ_OK || built == CL_BUILD_SUCCESS)
    return CLOBJ_OK;
  return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_PROGRAM_EXECUTABLE,
                         "kernel %s is not built for %s", kernel->name,
                         clobj_device_facts_of(device)->name);
}

static clobj_status query_local_memory(const clobj_kernel *kernel, cl_kernel handle,
                                       const clobj_device *device, cl_ulong *needed,
                                       clobj_error *error) {
  *needed = 0;
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetKernelWorkGroupInfo, needed, handle, clobj_handle(device),
                        CL_KERNEL_LOCAL_MEM_SIZE));

  /* The driver's answer should include the arguments' local memory, but that is not relied on. */
  cl_ulong in_arguments = 0;
  for (size_t i = 0; i < kernel->interface.signature.count; i++)
    in_arguments += kernel->slots[i].local_bytes;
  if (in_arguments > *needed)
    *needed = in_arguments;
  return CLOBJ_OK;
}

/* POCL aborts if a kernel needs more local memory than the device has. */
static clobj_status check_local_memory(const clobj_kernel *kernel, const clobj_device *device,
                                       clobj_error *error) {
  cl_ulong needed, offered = clobj_device_facts_of(device)->local_memory;
  CLOBJ_TRY(query_local_memory(kernel, clobj_handle(kernel), device, &needed, error));
  if (needed > offered)
    return BAD_SIZE(CL_OUT_OF_RESOURCES,
                    "kernel %s needs %llu bytes of local memory, but the device has %llu",
                    kernel->name, (unsigned long long)needed, (unsigned long long)offered);
  if (!kernel->checked_handle)
    return CLOBJ_OK;

  cl_ulong with_checks;
  CLOBJ_TRY(query_local_memory(kernel, kernel->checked_handle, device, &with_checks, error));
  if (with_checks > offered)
    return CLOBJ_FAIL_CODE(
        error, CLOBJ_ERROR_UNSUPPORTED, CL_OUT_OF_RESOURCES,
        "kernel %s cannot be checked, since it leaves %llu bytes of local memory "
        "free and the checks need %llu; give it less, or build it without checks",
        kernel->name, (unsigned long long)(offered - needed),
        (unsigned long long)(with_checks - needed));
  return CLOBJ_OK;
}

/* Checks that the kernel can run on the device, and reads its limits there. This is repeated only
 * when the device or the kernel's local memory changes. */
static clobj_status check_kernel_on_device(clobj_kernel *kernel, const clobj_device *device,
                                           clobj_error *error) {
  CLOBJ_TRY(clobj_program_choose_device(kernel->program, &device, error));
  CLOBJ_TRY(check_built(kernel, device, error));
  CLOBJ_TRY(clobj_kernel_prepare_checked(kernel, error));

  cl_kernel handle = clobj_handle(kernel);
  cl_device_id id = clobj_handle(device);
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetKernelWorkGroupInfo, &kernel->max_group_size, handle, id,
                        CL_KERNEL_WORK_GROUP_SIZE));
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetKernelWorkGroupInfo, &kernel->required_size, handle, id,
                        CL_KERNEL_COMPILE_WORK_GROUP_SIZE));

  CLOBJ_TRY(check_local_memory(kernel, device, error));
  kernel->limits_device = device;
  return CLOBJ_OK;
}

/* The largest value of the device's size_t. */
static size_t max_device_size(const clobj_device_facts *device) {
  return device->address_bits < 64 ? UINT32_MAX : SIZE_MAX;
}

static size_t max_launch_items(const clobj_device_facts *device) {
  if (device->simulator)
    return MAX_SIMULATED_ITEMS;
  return max_device_size(device) < MAX_ITEMS ? max_device_size(device) : MAX_ITEMS;
}

static clobj_status check_global(const clobj_ndrange *range, const clobj_device_facts *device,
                                 clobj_error *error) {
  if (range->dimensions < 1 || range->dimensions > 3)
    return BAD_SIZE(CL_INVALID_WORK_DIMENSION, "a launch has one to three dimensions");

  size_t items = 1, limit = max_launch_items(device);
  for (unsigned i = 0; i < range->dimensions; i++) {
    if (range->global[i] == 0)
      return BAD_SIZE(CL_INVALID_GLOBAL_WORK_SIZE, "a global size cannot be 0");
    if (__builtin_mul_overflow(items, range->global[i], &items) || items > limit)
      return BAD_SIZE(
          CL_INVALID_GLOBAL_WORK_SIZE,
          "the global size is beyond the limit of %zu work-items for a launch on this device",
          limit);
    if (range->offset[i] > max_device_size(device) - range->global[i])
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

static clobj_status check_group(const clobj_kernel *kernel, size_t items, size_t limit,
                                clobj_error *error) {
  if (items <= limit)
    return CLOBJ_OK;
  return BAD_SIZE(CL_INVALID_WORK_GROUP_SIZE,
                  "kernel %s allows %zu work-items in a group on this device, not %zu",
                  kernel->name, limit, items);
}

static clobj_status check_divisible(const clobj_ndrange *range, const size_t local[3],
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
    size_t global = range->global[i], limit = device->max_item_sizes[i];
    if (local[i] == 0 || local[i] > limit)
      return BAD_SIZE(CL_INVALID_WORK_ITEM_SIZE, "local size %zu is outside the device's 1 to %zu",
                      local[i], limit);
    groups *= (global - 1) / local[i] + 1;
  }

  if (groups > MAX_CPU_GROUPS && device->type & CL_DEVICE_TYPE_CPU)
    return BAD_SIZE(CL_INVALID_GLOBAL_WORK_SIZE,
                    "%zu work-groups are more than a CPU device can count; use a larger local size",
                    groups);

  /* NVIDIA reports a limit of 256 for kernels that run well in groups of 1024. So on a GPU only the
   * device's limit is checked here, and the driver decides about the kernel's. */
  bool gpu = device->type & CL_DEVICE_TYPE_GPU && !device->simulator;
  CLOBJ_TRY(check_group(kernel, group_items(range, local),
                        gpu ? device->max_group_size : kernel->max_group_size, error));

  const size_t *required = kernel->required_size;
  if (!required[0])
    return CLOBJ_OK;
  for (unsigned i = 0; i < 3; i++)
    if (required[i] != (i < range->dimensions ? local[i] : 1))
      return BAD_SIZE(CL_INVALID_WORK_GROUP_SIZE, "kernel %s requires the local size %zu,%zu,%zu",
                      kernel->name, required[0], required[1], required[2]);
  return CLOBJ_OK;
}

static bool any_nonzero(const size_t sizes[3]) { return sizes[0] || sizes[1] || sizes[2]; }

/* The local size to give the driver, or NULL to let it choose. A required size is passed on too,
 * because Oclgrind ignores reqd_work_group_size if it is given no local size. */
static const size_t *choose_local_size(const clobj_kernel *kernel, const clobj_ndrange *range) {
  if (any_nonzero(range->local))
    return range->local;
  if (kernel->required_size[0])
    return kernel->required_size;
  return NULL;
}

/* What a thread gets that is started without a size, as POCL's are. */
static size_t default_stack_bytes(void) {
  pthread_attr_t attributes;
  size_t bytes = SIZE_MAX;
  if (pthread_getattr_default_np(&attributes) == 0) {
    pthread_attr_getstacksize(&attributes, &bytes);
    pthread_attr_destroy(&attributes);
  }
  return bytes;
}

/* POCL puts the private arrays of a whole work-group on one thread's stack, and crashes if they do
 * not fit. Their size is known only of a checked kernel. Where POCL might choose too large a group,
 * this stores a smaller one in `smaller`, and points `*local` to it. */
static clobj_status fit_stack(const clobj_kernel *kernel, const clobj_device *device,
                              const clobj_ndrange *range, const size_t **local, size_t smaller[3],
                              clobj_error *error) {
  size_t bytes = kernel->checked_kernel->layout.needs.private_bytes;
  if (bytes == 0 || !device->platform->is_pocl || !(device->facts.type & CL_DEVICE_TYPE_CPU))
    return CLOBJ_OK;

  /* A sixteenth is left for POCL itself and for the smaller variables. */
  size_t stack = default_stack_bytes(), most = (stack - stack / 16) / bytes;
  size_t items = group_items(range, *local ? *local : range->global);
  if (items <= most || kernel->max_group_size <= most)
    return CLOBJ_OK;
  if (most == 0)
    return BAD_SIZE(CL_OUT_OF_RESOURCES,
                    "kernel %s has %zu bytes of private arrays, but POCL's stack has only %zu; put "
                    "them in a buffer, or raise the stack's size with ulimit -s",
                    kernel->name, bytes, stack);
  if (*local)
    return BAD_SIZE(CL_OUT_OF_RESOURCES,
                    "kernel %s has %zu bytes of private arrays, so POCL's stack has room for %zu "
                    "work-items in a group, not %zu; use a smaller local size, or raise the "
                    "stack's size with ulimit -s",
                    kernel->name, bytes, most, items);

  /* Half of the room is taken, as the compiler may copy an array. */
  smaller[0] = (most + 1) / 2;
  while (range->global[0] % smaller[0] != 0)
    smaller[0]--;
  smaller[1] = smaller[2] = 1;
  *local = smaller;
  return CLOBJ_OK;
}

static inline cl_int enqueue(const clobj_command *command, cl_kernel handle,
                             const clobj_ndrange *range, const size_t *local) {
  const size_t *offset = any_nonzero(range->offset) ? range->offset : NULL;
  return CLOBJ_WITH_SIMULATOR_LOCK(command->queue->simulated,
                                   clEnqueueNDRangeKernel(command->handle, handle,
                                                          range->dimensions, offset, range->global,
                                                          local, CLOBJ_EVENT_ARGUMENTS(command)));
}

static clobj_status enqueue_checked(clobj_command *command, clobj_kernel *kernel,
                                    const clobj_ndrange *range, const size_t *local, cl_int *code,
                                    clobj_error *error) {
  clobj_checked_launch *launch;
  CLOBJ_TRY(
      clobj_kernel_begin_checked_launch(kernel, command->queue, range, local, &launch, error));

  /* The report is read after the kernel's event, so there must be one. */
  command->event = &command->stored_event;
  *code = enqueue(command, kernel->checked_handle, range, local);
  if (*code != CL_SUCCESS) {
    clobj_release(launch);
    return CLOBJ_OK;
  }

  cl_int reading = clobj_checked_launch_start(launch, command->queue, command->stored_event);
  if (reading == CL_SUCCESS && kernel->checked->source.counts) {
    clobj_release(kernel->counted_launch);
    kernel->counted_launch = clobj_retain(launch);
  }
  if (reading != CL_SUCCESS)
    clReleaseEvent(command->stored_event);
  return clobj_driver_status(reading, "clEnqueueReadBuffer", error);
}

/* If the checks pass and the driver is called, this stores the driver's code in `*code`. */
static clobj_status try_launch(clobj_queue *queue, clobj_kernel *kernel, const clobj_ndrange *range,
                               const clobj_enqueue *how, cl_int *code, clobj_error *error) {
  const clobj_child *where = &queue->child;
  const clobj_device_facts *facts = clobj_device_facts_of(where->device);
  CLOBJ_TRY(clobj_child_check(where->context, kernel, CLOBJ_CLASS_KERNEL, error));
  CLOBJ_TRY(check_arguments(kernel, error));
  if (kernel->limits_device != where->device || kernel->shared)
    CLOBJ_TRY(check_kernel_on_device(kernel, where->device, error));
  CLOBJ_TRY(check_global(range, facts, error));

  const size_t *local = choose_local_size(kernel, range);
  if (local)
    CLOBJ_TRY(check_local(kernel, range, local, facts, error));
  if (local && !where->device->uneven_groups)
    CLOBJ_TRY(check_divisible(range, local, error));
  size_t smaller[3];
  if (kernel->checked_handle)
    CLOBJ_TRY(fit_stack(kernel, where->device, range, &local, smaller, error));

  clobj_command command;
  CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));
  if (kernel->checked_handle && !kernel->checks_paused)
    CLOBJ_TRY(enqueue_checked(&command, kernel, range, local, code, error));
  else
    *code = enqueue(&command, kernel->child.object.handle, range, local);

  /* If the driver has refused the sizes, these checks give a better message than its code would. */
  if (local && (*code == CL_INVALID_WORK_GROUP_SIZE || *code == CL_OUT_OF_RESOURCES))
    CLOBJ_TRY(check_group(kernel, group_items(range, local), kernel->max_group_size, error));
  /* Only the driver knows whether a program allows uneven groups: it may be a binary, or the
   * host's. */
  if (local && *code == CL_INVALID_WORK_GROUP_SIZE)
    CLOBJ_TRY(check_divisible(range, local, error));
  return clobj_command_end(&command, *code, "clEnqueueNDRangeKernel", error);
}

/* A GPU allocates a buffer's memory at its first use, so a launch can run out of memory. Reclaiming
 * runs the host's code, which may use the queue, so the retry repeats every step. */
clobj_status clobj_queue_launch(clobj_queue *queue, clobj_kernel *kernel,
                                const clobj_ndrange *range, const clobj_enqueue *how,
                                clobj_error *error) {
  cl_int code = CL_SUCCESS;
  clobj_status status = try_launch(queue, kernel, range, how, &code, error);
  if (code != CL_MEM_OBJECT_ALLOCATION_FAILURE)
    return status;

  clobj_context_reclaim(queue->child.context, code);
  return try_launch(queue, kernel, range, how, &code, error);
}
