/* Runs an info query: checks that the device supports it, calls the driver's routine for its class,
 * and stores the reply. */
#include <clobj/event.h>
#include <clobj/info.h>
#include <clobj/kernel.h>

#include "discovery/platform.h"
#include "program/program.h"
#include "tracking/event_state.h"

#include <string.h>

/* How a result is given to the caller. */
typedef enum result_form {
  FORM_FIXED, /* a value of a fixed size */
  FORM_TEXT,  /* a string, which the caller frees */
  FORM_LIST   /* a clobj_list, whose items the caller frees */
} result_form;

static const struct {
  result_form form;
  size_t item_size; /* the bytes of a fixed result, or of one item of a list */
} results[CLOBJ_RESULT_COUNT] = {
    [CLOBJ_RESULT_BOOL] = {FORM_FIXED, sizeof(cl_bool)},
    [CLOBJ_RESULT_UINT] = {FORM_FIXED, sizeof(cl_uint)},
    [CLOBJ_RESULT_ULONG] = {FORM_FIXED, sizeof(cl_ulong)},
    [CLOBJ_RESULT_SIZE] = {FORM_FIXED, sizeof(size_t)},
    [CLOBJ_RESULT_ENUM] = {FORM_FIXED, sizeof(cl_uint)},
    [CLOBJ_RESULT_STATUS] = {FORM_FIXED, sizeof(cl_int)},
    [CLOBJ_RESULT_FLAGS] = {FORM_FIXED, sizeof(cl_bitfield)},
    [CLOBJ_RESULT_VERSION] = {FORM_FIXED, sizeof(cl_version)},
    [CLOBJ_RESULT_FORMAT] = {FORM_FIXED, sizeof(cl_image_format)},
    [CLOBJ_RESULT_TOPOLOGY] = {FORM_FIXED, sizeof(cl_device_topology_amd)},
    [CLOBJ_RESULT_HANDLE] = {FORM_FIXED, sizeof(void *)},
    [CLOBJ_RESULT_TEXT] = {FORM_TEXT, 1},
    [CLOBJ_RESULT_WORDS] = {FORM_TEXT, 1},
    [CLOBJ_RESULT_ITEMS] = {FORM_TEXT, 1},
    [CLOBJ_RESULT_BYTES] = {FORM_LIST, 1},
    [CLOBJ_RESULT_UUID] = {FORM_LIST, 1},
    [CLOBJ_RESULT_SIZES] = {FORM_LIST, sizeof(size_t)},
    [CLOBJ_RESULT_ULONGS] = {FORM_LIST, sizeof(cl_ulong)},
    [CLOBJ_RESULT_PROPERTIES] = {FORM_LIST, sizeof(intptr_t)},
    [CLOBJ_RESULT_SCHEMES] = {FORM_LIST, sizeof(cl_device_partition_property)},
    [CLOBJ_RESULT_PARTITION] = {FORM_LIST, sizeof(cl_device_partition_property)},
    [CLOBJ_RESULT_VERSIONS] = {FORM_LIST, sizeof(cl_name_version)},
    [CLOBJ_RESULT_HANDLES] = {FORM_LIST, sizeof(void *)},
    [CLOBJ_RESULT_UINTS] = {FORM_LIST, sizeof(cl_uint)},
    [CLOBJ_RESULT_ENUMS] = {FORM_LIST, sizeof(cl_uint)},
    [CLOBJ_RESULT_STRINGS] = {FORM_LIST, sizeof(const char *)},
    [CLOBJ_RESULT_PCI_BUS_INFO] = {FORM_LIST, sizeof(cl_device_pci_bus_info_khr)},
    [CLOBJ_RESULT_DOT_PRODUCT_ACCELERATION] =
        {FORM_LIST, sizeof(cl_device_integer_dot_product_acceleration_properties_khr)},
    [CLOBJ_RESULT_QUEUE_FAMILIES] = {FORM_LIST, sizeof(cl_queue_family_properties_intel)},
};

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

/* Calls the info routine of the query's class. */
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
  default: /* a query that buffers, images and pipes share */
    return ASK(clGetMemObjectInfo, handle);
  }
#undef ASK
}

/* Drivers differ on the width of some numbers, so there is room for a wider reply. */
static clobj_status ask_fixed(const request *it, void *value, clobj_error *error) {
  union {
    cl_ulong number;
    cl_device_topology_amd largest;
  } reply;
  memset(&reply, 0, sizeof reply);

  size_t size = results[it->query->result].item_size;
  size_t room = size < sizeof(cl_ulong) ? sizeof(cl_ulong) : size;
  CLOBJ_TRY(ask(it, room, &reply, NULL, error));
  memcpy(value, &reply, size);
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
  else if (results[it->query->result].form == FORM_TEXT)
    *(char **)value = reply;
  else
    *(clobj_list *)value = (clobj_list){reply, size / results[it->query->result].item_size};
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

  /* Oclgrind answers this query with bytes that mean nothing. */
  if (query->constant == CL_KERNEL_ATTRIBUTES && it->device->facts.simulator)
    return clobj_device_require(it->device, 0, "the kernel attributes of OpenCL 1.2", query->name,
                                error);

  if (!query->version && !query->extension)
    return CLOBJ_OK;
  return clobj_device_require(it->device, query->version, query->extension, query->name, error);
}

static void prefix_query_name(const clobj_query *query, clobj_error *error) {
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
static clobj_status refuse_as_unanswered(const request *it, clobj_error *error) {
  const clobj_platform *platform = it->object;
  bool of_platform = clobj_class_of(it->object) == CLOBJ_CLASS_PLATFORM;
  return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_UNSUPPORTED, CL_INVALID_VALUE,
                         "%s '%s' lists %s, but its driver does not answer the query %s",
                         of_platform ? "platform" : "device",
                         of_platform ? platform->facts.name : it->device->facts.name,
                         it->query->extension, it->query->name);
}

/* Fails unless the query is supported. It also chooses the device that the query is about. */
static clobj_status check_support(request *it, clobj_error *error) {
  clobj_class id = clobj_class_of(it->object);
  if (id == CLOBJ_CLASS_PLATFORM)
    return check_platform(it->query, it->object, error);

  if (id == CLOBJ_CLASS_DEVICE)
    it->device = it->object;
  else if (!it->device || !it->query->per_device)
    it->device = clobj_device_of(it->object);
  return check_device(it, error);
}

static bool is_event_status(const clobj_query *query) {
  return query->classes == 1 << CLOBJ_CLASS_EVENT &&
         query->constant == CL_EVENT_COMMAND_EXECUTION_STATUS;
}

/* What an event answers depends on how far its command has come. */
static clobj_status advance_event(const request *it, clobj_error *error) {
  if (is_event_status(it->query))
    clobj_event_advance(it->object);
  if (!is_profiling(it->query))
    return CLOBJ_OK;

  /* This waits for the command. Until that has ended, Oclgrind answers 0 and other drivers fail. */
  cl_ulong duration;
  return clobj_event_duration((clobj_event *)it->object, &duration, error);
}

static clobj_status read_reply(const request *it, void *value, clobj_error *error) {
  if (results[it->query->result].form == FORM_FIXED)
    CLOBJ_TRY(ask_fixed(it, value, error));
  else
    CLOBJ_TRY(ask_variable(it, value, error));

  if (it->query->constant == CL_PROGRAM_BUILD_LOG)
    clobj_program_relocate_log(it->object, value);
  if (is_event_status(it->query))
    correct_status(it->object, value);
  return CLOBJ_OK;
}

clobj_status clobj_query_run(const clobj_query *query, const void *object,
                             const clobj_device *device, void *value, clobj_error *error) {
  clobj_class id = clobj_class_of(object);
  if (!(query->classes & 1u << id))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "%s has no member '%s'", clobj_class_name(id),
                      query->name);

  request it = {query, object, device};
  CLOBJ_TRY(clobj_fork_check(error));
  CLOBJ_TRY(check_support(&it, error));
  CLOBJ_TRY(advance_event(&it, error));

  /* The driver's code is needed below, even if the caller wants no error record. */
  clobj_error local_error;
  if (!error)
    error = &local_error;
  clobj_status status = read_reply(&it, value, error);
  if (status == CLOBJ_OK)
    return CLOBJ_OK;

  if (query->extension && error->code == CL_INVALID_VALUE)
    return refuse_as_unanswered(&it, error);
  prefix_query_name(query, error);
  return status;
}
