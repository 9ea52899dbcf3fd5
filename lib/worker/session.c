#include "worker/session.h"
#include "object/match.h"
#include "worker/environment.h"

#include <clobj/info.h>
#include <clobj/match.h>
#include <clobj/names.h>

#include <stdio.h>

static worker_session *sessions;
/* Whether the loader has started, and if so whether it was shown Oclgrind alone. */
static bool started, started_for_oclgrind;

/* The loader reads its list of drivers once, so the other list needs another process. */
static void start_loader(bool for_oclgrind) {
  const char *library = for_oclgrind ? sanitizer_library() : NULL;
  if (started && started_for_oclgrind != (library != NULL))
    job_restart(0);
  if (!started && library)
    setenv("OCL_ICD_VENDORS", library, 1);
  started = true;
  started_for_oclgrind = library != NULL;
}

static const char *type_name(cl_device_type type) {
  static const cl_device_type types[] = {CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU,
                                         CL_DEVICE_TYPE_ACCELERATOR};
  for (size_t i = 0; i < COUNT_OF(types); i++)
    if (type & types[i])
      return clobj_name_of(CLOBJ_NAMES_DEVICE_TYPE, types[i]);
  return "custom";
}

static clobj_status describe_versions(const clobj_device *device, json_object *description,
                                      clobj_error *error) {
  char *text;
  CLOBJ_TRY(clobj_device_get_version(device, &text, error));
  PUT(description, "version", string, text);
  free(text);
  CLOBJ_TRY(clobj_platform_get_version(clobj_device_platform(device), &text, error));
  PUT(description, "platform_version", string, text);
  free(text);
  PUT(description, "driver_version", string, clobj_device_facts_of(device)->driver_version);
  return CLOBJ_OK;
}

static clobj_status describe(const clobj_device *device, json_object *description,
                             clobj_error *error) {
  const clobj_device_facts *facts = clobj_device_facts_of(device);
  clobj_description place = clobj_device_describe(device);
  char id[48];
  snprintf(id, sizeof id, "%zu:%zu", place.platform_number, place.number);
  PUT(description, "id", string, started_for_oclgrind ? "oclgrind" : id);
  PUT_SIZE(description, "platform_index", place.platform_number);
  PUT_SIZE(description, "device_index", place.number);
  PUT(description, "name", string, place.name);
  PUT(description, "platform", string, place.platform);
  PUT(description, "type", string, type_name(facts->type));
  PUT(description, "simulator", boolean, facts->simulator);
  PUT(description, "image_support", boolean, facts->dialect.images);
  PUT_SIZE(description, "max_work_group_size", facts->max_group_size);
  json_object *sizes = PUT_LIST(description, "max_work_item_sizes");
  for (int i = 0; i < 3; i++)
    PUT_SIZE(sizes, NULL, facts->max_item_sizes[i]);
  PUT_SIZE(description, "local_mem_size", facts->local_memory);
  PUT_SIZE(description, "max_mem_alloc_size", facts->max_allocation);
  PUT_SIZE(description, "max_constant_buffer_size", facts->max_constant_size);
  if (environment_text())
    PUT(description, "build_environment", string, environment_text());
  cl_ulong memory;
  CLOBJ_TRY(clobj_device_get_global_mem_size(device, &memory, error));
  PUT_SIZE(description, "global_mem_size", memory);
  return describe_versions(device, description, error);
}

clobj_status session_list_devices(worker_job *job, clobj_error *error) {
  clobj_device *const *devices;
  size_t count;
  start_loader(false);
  CLOBJ_TRY(clobj_devices(&devices, &count, error));
  json_object *list = PUT_LIST(job->reply, "devices");
  for (size_t i = 0; i < count; i++)
    CLOBJ_TRY(describe(devices[i], PUT_RECORD(list, NULL), error));
  return CLOBJ_OK;
}

static clobj_status read_selector(json_object *choice, clobj_selector *selector,
                                  clobj_error *error) {
  *selector = (clobj_selector){.name = clobj_member_text(choice, "name"),
                               .platform = clobj_member_text(choice, "platform"),
                               .device = clobj_member_text(choice, "device")};
  const char *type = clobj_member_text(choice, "type");
  return type ? clobj_name_value(CLOBJ_NAMES_DEVICE_TYPE, type, "a device's type", &selector->type,
                                 error)
              : CLOBJ_OK;
}

static clobj_status choose(json_object *request, clobj_device **device, clobj_error *error) {
  clobj_selector selector = {.name = "oclgrind"};
  if (!clobj_member_flag(request, "sanitize"))
    CLOBJ_TRY(read_selector(clobj_member(request, "device"), &selector, error));
  bool oclgrind = clobj_selector_mentions(&selector, "oclgrind");
  start_loader(oclgrind);
  clobj_status status = clobj_device_find(&selector, device, error);
  if (status == CLOBJ_ERROR_LOOKUP && oclgrind && !started_for_oclgrind)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_LOOKUP, CL_DEVICE_NOT_FOUND,
                           "Oclgrind was not found; install the package oclgrind");
  return status;
}

static clobj_status start(worker_session *self, clobj_error *error) {
  self->facts = clobj_device_facts_of(self->device);
  self->description = job_need(json_object_new_object());
  CLOBJ_TRY(describe(self->device, self->description, error));
  if (self->facts->simulator)
    CLOBJ_TRY(sanitizer_open(&self->sanitizer, self->sanitize, error));
  CLOBJ_TRY(clobj_context_create(NULL, &self->device, 1, &self->context, error));
  return clobj_queue_create(self->context, NULL, CL_QUEUE_PROFILING_ENABLE, &self->queue, error);
}

clobj_status session_open(worker_job *job, worker_session **result, clobj_error *error) {
  clobj_device *device;
  bool sanitize = clobj_member_flag(job->request, "sanitize");
  CLOBJ_TRY(choose(job->request, &device, error));
  worker_session *self = sessions;
  while (self && !(self->device == device && self->sanitize == sanitize))
    self = self->next;
  if (!self) {
    if (!(self = clobj_allocate(1, sizeof *self, error)))
      return CLOBJ_ERROR_MEMORY;
    *self = (worker_session){.next = sessions, .device = device, .sanitize = sanitize};
    sessions = self;
    /* The process is replaced rather than go on with half a session. */
    PUT(job->reply, "damaged", boolean, true);
    CLOBJ_TRY(start(self, error));
    json_object_object_del(job->reply, "damaged");
  }
  job_need(clobj_put(job->reply, "device", json_object_get(self->description)));
  *result = self;
  return CLOBJ_OK;
}

cl_command_queue session_serial_queue(worker_session *self) {
  static const cl_device_partition_property one_unit[] = {
      CL_DEVICE_PARTITION_BY_COUNTS, 1, CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
  cl_device_id part;
  /* POCL lets a sub-device use its parent's context and programs; others refuse the queue. */
  if (!self->serial &&
      clCreateSubDevices(clobj_handle(self->device), one_unit, 1, &part, NULL) == CL_SUCCESS &&
      !(self->serial = clCreateCommandQueue(clobj_handle(self->context), part, 0, NULL)))
    clReleaseDevice(part);
  return self->serial;
}
