/* Runs an info query: its gate, the driver's routine for its class, and the size of its reply. */
#include <clobj/event.h>
#include <clobj/info.h>
#include <clobj/kernel.h>

#include "discovery/platform.h"
#include "program/program.h"
#include "tracking/event_state.h"

#include <string.h>

/* The bytes of a fixed result, or of one item of any other. */
static const unsigned char unit_sizes[CLOBJ_RESULT_COUNT] = {
    [CLOBJ_RESULT_BOOL] = sizeof(cl_bool),
    [CLOBJ_RESULT_UINT] = sizeof(cl_uint),
    [CLOBJ_RESULT_ULONG] = sizeof(cl_ulong),
    [CLOBJ_RESULT_SIZE] = sizeof(size_t),
    [CLOBJ_RESULT_ENUM] = sizeof(cl_uint),
    [CLOBJ_RESULT_STATUS] = sizeof(cl_int),
    [CLOBJ_RESULT_FLAGS] = sizeof(cl_bitfield),
    [CLOBJ_RESULT_VERSION] = sizeof(cl_version),
    [CLOBJ_RESULT_FORMAT] = sizeof(cl_image_format),
    [CLOBJ_RESULT_TOPOLOGY] = sizeof(cl_device_topology_amd),
    [CLOBJ_RESULT_HANDLE] = sizeof(void *),
    [CLOBJ_RESULT_BYTES] = 1,
    [CLOBJ_RESULT_UUID] = 1,
    [CLOBJ_RESULT_SIZES] = sizeof(size_t),
    [CLOBJ_RESULT_ULONGS] = sizeof(cl_ulong),
    [CLOBJ_RESULT_PROPERTIES] = sizeof(intptr_t),
    [CLOBJ_RESULT_SCHEMES] = sizeof(cl_device_partition_property),
    [CLOBJ_RESULT_PARTITION] = sizeof(cl_device_partition_property),
    [CLOBJ_RESULT_VERSIONS] = sizeof(cl_name_version),
    [CLOBJ_RESULT_HANDLES] = sizeof(void *),
    [CLOBJ_RESULT_UINTS] = sizeof(cl_uint),
    [CLOBJ_RESULT_ENUMS] = sizeof(cl_uint),
    [CLOBJ_RESULT_STRINGS] = sizeof(const char *),
    [CLOBJ_RESULT_PCI_BUS_INFO] = sizeof(cl_device_pci_bus_info_khr),
    [CLOBJ_RESULT_DOT_PRODUCT_ACCELERATION] =
        sizeof(cl_device_integer_dot_product_acceleration_properties_khr),
    [CLOBJ_RESULT_QUEUE_FAMILIES] = sizeof(cl_queue_family_properties_intel)};

typedef struct request {
  const clobj_query *query;
  const void *object;
  const clobj_device *device; /* NULL for a platform */
} request;

static bool is_profiling(const clobj_query *query) {
  return query->classes == 1 << CLOBJ_CLASS_EVENT &&
         query->constant >= CL_PROFILING_COMMAND_QUEUED &&
         query->constant <= CL_PROFILING_COMMAND_COMPLETE;
}

static clobj_status ask(const request *it, size_t size, void *value, size_t *needed,
                        clobj_error *error) {
  const clobj_query *query = it->query;
  void *handle = clobj_handle(it->object);
#define ASK(routine, ...)                                                                          \
  CLOBJ_CALL(error, routine, __VA_ARGS__, query->constant, size, value, needed)
  switch (query->classes) {
  case 1 << CLOBJ_CLASS_PLATFORM:
    return ASK(clGetPlatformInfo, handle);
  case 1 << CLOBJ_CLASS_DEVICE:
    return ASK(clGetDeviceInfo, handle);
  case 1 << CLOBJ_CLASS_CONTEXT:
    return ASK(clGetContextInfo, handle);
  case 1 << CLOBJ_CLASS_QUEUE:
    return ASK(clGetCommandQueueInfo, handle);
  case 1 << CLOBJ_CLASS_PROGRAM:
    return query->per_device ? ASK(clGetProgramBuildInfo, handle, clobj_handle(it->device))
                             : ASK(clGetProgramInfo, handle);
  case 1 << CLOBJ_CLASS_KERNEL:
    return query->per_device ? ASK(clGetKernelWorkGroupInfo, handle, clobj_handle(it->device))
                             : ASK(clGetKernelInfo, handle);
  case 1 << CLOBJ_CLASS_ARG:
    return ASK(clGetKernelArgInfo, clobj_handle(clobj_arg_kernel(it->object)),
               (cl_uint)clobj_arg_index(it->object));
  case 1 << CLOBJ_CLASS_IMAGE:
    return ASK(clGetImageInfo, handle);
  case 1 << CLOBJ_CLASS_PIPE:
    return ASK(clGetPipeInfo, handle);
  case 1 << CLOBJ_CLASS_SAMPLER:
    return ASK(clGetSamplerInfo, handle);
  case 1 << CLOBJ_CLASS_EVENT:
    return is_profiling(query) ? ASK(clGetEventProfilingInfo, handle) : ASK(clGetEventInfo, handle);
  default:
    return ASK(clGetMemObjectInfo, handle);
  }
#undef ASK
}

/* Drivers differ on the width of some numbers, so there is room for a wider reply. */
static clobj_status ask_fixed(const request *it, void *value, clobj_error *error) {
  cl_ulong reply[4] = {0};
  size_t size = unit_sizes[it->query->result];
  CLOBJ_TRY(ask(it, size < sizeof *reply ? sizeof *reply : size, reply, NULL, error));
  memcpy(value, reply, size);
  return CLOBJ_OK;
}

static clobj_status ask_variable(const request *it, void *value, clobj_error *error) {
  size_t size = 0;
  CLOBJ_TRY(ask(it, 0, NULL, &size, error));
  char *reply = clobj_allocate(size + 1, 1, error);
  if (!reply)
    return CLOBJ_ERROR_MEMORY;
  clobj_status status = size ? ask(it, size, reply, NULL, error) : CLOBJ_OK;
  if (status != CLOBJ_OK)
    free(reply);
  else if (it->query->result < CLOBJ_RESULT_BYTES)
    *(char **)value = reply;
  else
    *(clobj_list *)value = (clobj_list){reply, size / unit_sizes[it->query->result]};
  return status;
}

static clobj_status check_platform(const clobj_query *query, const clobj_platform *platform,
                                   clobj_error *error) {
  if (query->extension && !clobj_platform_has_extension(platform, query->extension))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "%s needs %s, which platform '%s' lacks",
                      query->name, query->extension, platform->facts.name);
  if (platform->facts.version < query->version)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                      "%s needs OpenCL %u.%u, which platform '%s' lacks", query->name,
                      query->version / 100, query->version / 10 % 10, platform->facts.name);
  return CLOBJ_OK;
}

static clobj_status check_device(const request *it, clobj_error *error) {
  const clobj_query *query = it->query;
  if (query->per_device)
    CLOBJ_TRY(clobj_context_check_device(clobj_context_of(it->object), it->device, error));
  /* Oclgrind answers with stray bytes. */
  if (query->constant == CL_KERNEL_ATTRIBUTES && it->device->facts.simulator)
    return clobj_device_require(it->device, 0, "the kernel attributes of OpenCL 1.2", query->name,
                                error);
  if (!query->version && !query->extension)
    return CLOBJ_OK;
  return clobj_device_require(it->device, query->version, query->extension, query->name, error);
}

static void explain(const clobj_query *query, clobj_error *error) {
  if (query->constant == CL_KERNEL_GLOBAL_WORK_SIZE && error->code == CL_INVALID_VALUE)
    clobj_error_prefix(error, "%s is only for built-in kernels and custom devices: ", query->name);
  else
    clobj_error_prefix(error, "%s: ", query->name);
}

/* A driver's own answer may call a failed command complete. */
static void correct_status(const clobj_event *event, cl_int *status) {
  cl_int known = *status == CL_COMPLETE ? clobj_event_status(event) : *status;
  if (known < CL_COMPLETE)
    *status = known;
}

/* Extensions gain queries as they are revised, and a driver may have an earlier revision. */
static clobj_status refuse_as_too_new(const request *it, clobj_error *error) {
  return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_UNSUPPORTED, CL_INVALID_VALUE,
                         "%s needs a part of %s which device '%s' lacks", it->query->name,
                         it->query->extension, it->device->facts.name);
}

clobj_status clobj_query_run(const clobj_query *query, const void *object,
                             const clobj_device *device, void *value, clobj_error *error) {
  clobj_class id = clobj_class_of(object);
  if (!(query->classes & 1u << id))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "%s has no member '%s'", clobj_class_name(id),
                      query->name);
  CLOBJ_TRY(clobj_fork_check(error));
  request it = {query, object, device};
  if (id == CLOBJ_CLASS_PLATFORM) {
    CLOBJ_TRY(check_platform(query, object, error));
  } else {
    if (!device || !query->per_device)
      it.device = id == CLOBJ_CLASS_DEVICE ? object : clobj_device_of(object);
    CLOBJ_TRY(check_device(&it, error));
  }
  bool is_status = id == CLOBJ_CLASS_EVENT && query->constant == CL_EVENT_COMMAND_EXECUTION_STATUS;
  if (is_status)
    clobj_event_advance(object);
  /* This waits for the command, before whose end Oclgrind answers 0 and others fail. */
  if (is_profiling(query)) {
    cl_ulong duration;
    CLOBJ_TRY(clobj_event_duration((clobj_event *)object, &duration, error));
  }

  clobj_error own;
  error = error ? error : &own;
  clobj_status status = query->result < CLOBJ_RESULT_TEXT ? ask_fixed(&it, value, error)
                                                          : ask_variable(&it, value, error);
  if (status == CLOBJ_OK && query->constant == CL_PROGRAM_BUILD_LOG)
    clobj_program_relocate_log(object, value);
  if (status == CLOBJ_OK && is_status)
    correct_status(object, value);
  if (status == CLOBJ_OK)
    return CLOBJ_OK;

  if (id == CLOBJ_CLASS_DEVICE && query->extension && error->code == CL_INVALID_VALUE)
    return refuse_as_too_new(&it, error);
  explain(query, error);
  return status;
}
